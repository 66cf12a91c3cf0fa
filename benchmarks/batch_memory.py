"""Peak memory of `batch` as the table grows, with pages of its own for each row.

python -m benchmarks.batch_memory [ROWS...]
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.server import Server


def page(request):
    bird = request.path.strip("/")
    filler = "".join(f"<p>Note {n} on {bird}: {'it flies far. ' * 20}</p>" for n in range(100))
    return f"<title>{bird}</title><main><p>The {bird} can weigh 4 kg.</p>{filler}</main>"


def measure(server, rows, folder):
    """The command's peak resident memory in MB, and its seconds of CPU."""
    table = folder / f"{rows}.csv"
    table.write_text("\n".join(["bird", *(f"bird{n}" for n in range(rows))]))
    environment = {
        "PI_WEB_RESEARCH_HOME": str(folder),
        "PI_WEB_RESEARCH_PROVIDERS": "searxng",
        "PI_WEB_RESEARCH_ALLOW_PRIVATE": "127.0.0.1",
        "SEARXNG_URL": server.url,
        "PYTHONPATH": os.environ.get("PYTHONPATH", ""),
    }
    batch = ["batch", table, "weigh {bird}", "--model", "none", "-o", folder / f"{rows}-out.csv"]
    command = [sys.executable, "-m", "pi_web_research", *batch]
    with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, "the batch left rows unfinished"
    return usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime


def main(sizes):
    with Server() as server, tempfile.TemporaryDirectory() as folder:
        server["*"], server["/robots.txt"] = page, b""
        server["/search"] = lambda request: {
            "results": [{"url": f"{server.url}/{request.query['q'].split()[-1]}", "title": "Bird"}]
        }
        for rows in sizes:
            memory, cpu = measure(server, rows, Path(folder))
            print(f"{rows:>6} rows  {memory:5.0f} MB  {cpu:5.1f} s of CPU", flush=True)


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [100, 1000])
