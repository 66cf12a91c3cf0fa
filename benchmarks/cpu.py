"""The CPU time of a quick research and of a whole command, beside that of other installations."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from statistics import median

from benchmarks.generated_web import generated_web, goal

WARM_RUNS = 9
# It runs under each installation's Python. The first research does the imports.
RESEARCHES = """
import asyncio, statistics, sys, time
from pi_web_research import Researcher

async def main():
    seconds = []
    async with Researcher() as researcher:
        for goal in sys.argv[1:]:
            start = time.process_time()
            report = await researcher.research(goal)
            seconds.append(time.process_time() - start)
            assert report.status in ("verified", "cited"), report.text
    print(statistics.median(seconds[1:]))

asyncio.run(main())
"""


def run(python: str, arguments: list[str], variables: dict[str, str]) -> tuple[str, float]:
    """What a process printed, and the CPU seconds of it and its children."""
    before = sum(os.times()[2:4])
    ended = subprocess.run(
        [python, "-P", *arguments], env=variables, capture_output=True, text=True, check=True
    )
    return ended.stdout, sum(os.times()[2:4]) - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("others", nargs="*", metavar="PYTHON", help="of another installation")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    installations = {
        "This one": (sys.executable, {}),
        "This one with no judge": (sys.executable, {"PI_WEB_RESEARCH_JUDGE": "none"}),
    } | {python: (python, {}) for python in arguments.others}
    warm, cold = defaultdict(list), defaultdict(list)
    with generated_web() as common, tempfile.TemporaryDirectory() as home:
        for _ in range(arguments.rounds):
            for name, (python, own) in installations.items():
                variables = common | own | {"PI_WEB_RESEARCH_HOME": home}
                goals = map(goal, range(WARM_RUNS + 1))
                warm[name].append(float(run(python, ["-c", RESEARCHES, *goals], variables)[0]))
                cold[name].append(run(python, ["-m", "pi_web_research", goal(0)], variables)[1])
    print("| Installation | A research, ms | A command, s |")
    for name in installations:
        print(f"| {name} | {median(warm[name]) * 1000:.0f} | {median(cold[name]):.2f} |")


if __name__ == "__main__":
    main()
