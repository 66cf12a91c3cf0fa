"""A stand-in for `models/local/worker.py`. A model's name says how it behaves.

As the reranker it likes a passage with "kilos". As the judge it believes a statement unless that
has "never". It knows no text with an "ã", and writes what it is asked to the file in `LOCAL_LOG`.
"""

import json
import os
import sys
import time
from pathlib import Path

from pi_web_research.concurrency.processes import report_progress
from pi_web_research.models.local.worker import DownloadProgress, Score

role = name = None


def record(**fields):
    with Path(os.environ["LOCAL_LOG"]).open("a") as log:
        log.write(json.dumps({"role": role, **fields}) + "\n")


def load(*model):
    global role, name
    role, name = model
    record(waiting=os.getenv("OMP_WAIT_POLICY"))
    record(pid=os.getpid(), offline=os.getenv("HF_HUB_OFFLINE"), proxy=os.getenv("https_proxy"))
    if name in ("downloaded", "downloading"):
        partial = Path(os.environ["LOCAL_LOG"]).with_name("weights.incomplete")
        partial.touch()
        report_progress(DownloadProgress("1 of 9 MB", [partial]))
        time.sleep(0.5 if name == "downloaded" else 60)
        report_progress(DownloadProgress(None, []))
    return "is not on this machine" if name == "absent" else None


def score(first, second):
    record(pair=[first, second])
    if name == "crashing":
        sys.exit(1)
    if name == "slow" and "slowly" in second:
        time.sleep(60)
    if "ã" in first + second:
        return Score("knows no language but en", 0.1)
    return Score(float("kilos" in second if role == "reranker" else "never" not in second), 0.1)
