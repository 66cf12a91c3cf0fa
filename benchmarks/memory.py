"""The memory of a process that researches again and again, with new pages each time."""

import argparse
import asyncio
import gc
import multiprocessing
import os
import tempfile
from collections import Counter

import psutil

from benchmarks.generated_web import generated_web, goal

SAMPLES = 10


async def research(runs: int, *, is_shared: bool, cache_seconds: float | None) -> None:
    from pi_web_research import Researcher
    from pi_web_research.concurrency import cache

    cache.LIFETIME = cache_seconds or cache.LIFETIME
    statuses: Counter[str] = Counter()
    print("| Runs | Resident MB | Python objects | Threads | Open files |")
    async with Researcher() as shared:
        for number in range(1, runs + 1):
            if is_shared:
                report = await shared.research(goal(number))
            else:
                async with Researcher() as own:
                    report = await own.research(goal(number))
            statuses[report.status] += 1
            if number % (runs // SAMPLES) == 0:
                gc.collect()
                me = psutil.Process()
                memory, objects = me.memory_info().rss / 1e6, len(gc.get_objects())
                row = f"{memory:.1f} | {objects:,} | {me.num_threads()} | {me.num_fds()}"
                print(f"| {number:,} | {row} |", flush=True)
    print(dict(statuses))


def measured_process(runs: int, is_shared: bool, cache_seconds: float | None) -> None:
    asyncio.run(research(runs, is_shared=is_shared, cache_seconds=cache_seconds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("researcher", choices=["shared", "one-for-each-run"])
    parser.add_argument("--runs", type=int, default=5000)
    parser.add_argument("--cache-seconds", type=float, help="keep pages for less than ten minutes")
    arguments = parser.parse_args()
    with generated_web() as variables, tempfile.TemporaryDirectory() as home:
        os.environ.update(variables, PI_WEB_RESEARCH_HOME=home)
        # A process of its own, so that the stand-ins' memory is not counted.
        process = multiprocessing.get_context("spawn").Process(
            target=measured_process,
            args=(arguments.runs, arguments.researcher == "shared", arguments.cache_seconds),
        )
        process.start()
        process.join()


if __name__ == "__main__":
    main()
