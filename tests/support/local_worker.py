"""A stand-in for a local model's process. Its name says how it behaves.

As the reranker it likes a passage with "kilos". As the judge it believes a statement unless that
has "never". It knows no text with an "ã", and writes what it is asked to the file in `LOCAL_LOG`.
"""

import json
import os
import sys
import time

role, name = sys.argv[1:]


def reply(**fields):
    print(json.dumps(fields), flush=True)


def record(**fields):
    with open(os.environ["LOCAL_LOG"], "a") as log:  # noqa: PTH123
        log.write(json.dumps({"role": role, **fields}) + "\n")


record(waiting=os.getenv("OMP_WAIT_POLICY"))
record(pid=os.getpid(), offline=os.getenv("HF_HUB_OFFLINE"), proxy=os.getenv("https_proxy"))
if name == "absent":
    sys.exit(reply(error="is not on this machine"))
if name in ("downloaded", "downloading"):
    reply(progress="1 of 9 MB")
    time.sleep(0.5 if name == "downloaded" else 60)
    reply(progress=None)
reply()
for line in sys.stdin.buffer:
    first, second = json.loads(line)
    record(pair=[first, second])
    if name == "crashing":
        sys.exit(1)
    if name == "slow" and "slowly" in second:
        time.sleep(60)
    if "ã" in first + second:
        value = "knows no language but en"
    else:
        value = float("kilos" in second if role == "reranker" else "never" not in second)
    reply(value=value, seconds=0.1)
