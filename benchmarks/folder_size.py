"""Time and memory of `--docs` as a folder grows.

python -m benchmarks.folder_size WORK_DIR 10 1000 10000 100000 [--against OTHER_VENV/bin/python]

The folders are generated in WORK_DIR, and kept for the next run. Each command is a new process.
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import time
from itertools import accumulate
from pathlib import Path

QUESTION = "How many weeks of parental leave does an employee get?"
ANSWER = "Every employee gets 26 weeks of parental leave."
FILES_PER_DIRECTORY = 100
# A document, a heading and a paragraph in each format.
FORMATS = {
    "md": ("# {0}\n\n{1}", "## {}\n\n", "{}\n\n"),
    "html": ("<title>{0}</title><h1>{0}</h1>{1}", "<h2>{}</h2>", "<p>{}</p>"),
    "txt": ("{0}\n\n{1}", "{}\n\n", "{}\n\n"),
}


def generate(folder, count):
    """Files of about 2 KB, with words as unevenly common as a language's. One holds the answer."""
    chance = random.Random(0)
    syllables = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
    words = ["".join(chance.choices(syllables, k=chance.randint(1, 4))) for _ in range(20_000)]
    # Some of the question's words are in most files, so that a search has much to rank.
    words[20], words[60], words[200] = "employee", "weeks", "leave"
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))

    def phrase(length):
        return " ".join(chance.choices(words, cum_weights=weights, k=length)).capitalize()

    for number in range(count):
        suffix = list(FORMATS)[number % len(FORMATS)]
        document, heading, paragraph = FORMATS[suffix]
        texts = [" ".join(f"{phrase(14)}." for _ in range(4)) for _ in range(6)]
        texts[-1] += f" {ANSWER}" if number == count // 2 else ""
        body = "".join(
            (heading.format(phrase(3)) if place % 2 == 0 else "") + paragraph.format(text)
            for place, text in enumerate(texts)
        )
        path = folder / str(number // FILES_PER_DIRECTORY) / f"{number}.{suffix}"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(document.format(phrase(4), body))


def measure(python, arguments, environment):
    """Wall time, CPU time with the child processes', and the largest process's peak memory."""
    started = time.monotonic()
    with subprocess.Popen(
        [python, "-m", "pi_web_research", *map(str, arguments)],
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    notes = {
        "failed": status != 0,
        "answered": ANSWER in output,
        "partly indexed": "not yet indexed" in output or "no time to index" in output,
    }
    cells = (
        f"{time.monotonic() - started:.1f}",
        f"{usage.ru_utime + usage.ru_stime:.1f}",
        f"{megabytes:.0f}",
        f"{os.getloadavg()[0]:.1f}",
        ", ".join(note for note, holds in notes.items() if holds),
    )
    return " | ".join(cells)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("sizes", type=int, nargs="+")
    parser.add_argument("--against", type=Path, help="another version's Python, to run beside")
    options = parser.parse_args()
    print("| Files | Command | Wall s | CPU s | Peak MB | Load | |\n|---|---|---|---|---|---|---|")
    for size in options.sizes:
        folder, cache = options.work / str(size), options.work / f"{size}.cache"
        if not folder.exists():
            generate(folder.with_suffix(".new"), size)
            folder.with_suffix(".new").rename(folder)
        ask = [QUESTION, "--docs", folder, "--model", "none"]
        steps = {
            "`index`": ["index", folder],
            "a question": ask,
            "`read` of one file": ["read", "docs:0/0.md", "--docs", folder],
        }
        for version, python in {"": sys.executable, "other version: ": options.against}.items():
            shutil.rmtree(cache, ignore_errors=True)
            for name, arguments in steps.items() if python else ():
                figures = measure(python, arguments, {"PI_WEB_RESEARCH_CACHE": str(cache)})
                print(f"| {size:,} | {version}{name} | {figures} |", flush=True)
            if saved := sum(path.stat().st_size for path in cache.rglob("*.sqlite3")):
                print(f"| {size:,} | {version}the index takes {saved / 2**20:.1f} MB | | | | | |")


if __name__ == "__main__":
    main()
