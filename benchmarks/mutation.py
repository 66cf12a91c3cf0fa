"""The mutation score of each folder, from a random sample of mutmut's mutants.

    python -m benchmarks.mutation [--size N] [FOLDER ...]

`mutmut run` starts pytest anew for each mutant and gives a survivor every test that reaches it,
which would take a day for the whole source. Here the tests are collected once, and each mutant
meets the nearest of them in a fork, for a limited time. So a score is a lower bound.
"""

import argparse
import json
import os
import random
import resource
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir, suppress
from itertools import accumulate, pairwise
from multiprocessing import get_context
from pathlib import Path

import pytest
from mutmut.mutation.data import SourceFileMutationData
from mutmut.mutation.diff_apply import get_diff_for_mutant
from mutmut.mutation.trampoline import set_mutant_under_test

PACKAGE = Path("src/pi_web_research")
MUTANTS = Path("mutants").resolve()
MEMORY_BYTES = 4 << 30

# Module state, since forks inherit it and pytest's items cannot be sent to them.
items: dict[str, pytest.Item] = {}
durations: dict[str, float] = {}


def mutants_in(folder: Path) -> list[tuple[str, Path]]:
    """The name and file of each mutant under a folder, or at the package's top."""
    found = []
    for path in sorted(folder.glob("*.py" if folder == PACKAGE else "**/*.py")):
        results = SourceFileMutationData(path=path)
        results.load()
        found += [(name, path) for name in results.exit_code_by_key]
    return found


def nearest(tests: list[str], source: Path, seconds: float) -> list[str]:
    """The tests that fit in the time: the module's own, then its folders', then the others.

    Files that are equally near take turns, each with its quickest test.
    """
    mirror = Path("tests", source.relative_to(PACKAGE)).with_name(f"test_{source.name}")
    turns: Counter[str] = Counter()
    places = {}
    for test in sorted(items.keys() & tests, key=lambda test: (durations[test], test)):
        file = test.partition("::")[0]
        turns[file] += 1
        places[test] = (-len(os.path.commonpath([mirror, file])), turns[file])
    ordered = sorted(places, key=places.__getitem__)
    spent = accumulate((durations[test] for test in ordered), initial=0.0)
    return [test for test, before in zip(ordered, spent, strict=False) if before < seconds]


def run_tests(mutant: str, tests: list[str], scratch: Path) -> None:
    """In a fork: run tests until one fails, and keep the name of the current one in a file."""
    os.setsid()
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    for stream in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    tempfile.tempdir = str(scratch)
    set_mutant_under_test(mutant)
    for test, following in pairwise([*tests, ""]):
        (scratch / "current").write_text(test)
        signal.alarm(round(5 + 5 * durations[test]))
        item = items[test]
        item.ihook.pytest_runtest_protocol(item=item, nextitem=items.get(following))
        if item.session.testsfailed:
            return
    (scratch / "current").write_text("")


def first_failure(mutant: str, tests: list[str]) -> str:
    """The first test that fails, hangs or crashes with a mutant, or an empty string."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        if (child := os.fork()) == 0:
            try:
                run_tests(mutant, tests, Path(scratch))
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        with suppress(ProcessLookupError):
            os.killpg(child, signal.SIGKILL)
        return Path(scratch, "current").read_text()


def caught(mutant: str, tests: list[str]) -> bool:
    """Whether a test fails with the mutant, does so again alone, and passes without it."""
    while failed := first_failure(mutant, tests):
        if first_failure(mutant, [failed]) and not first_failure("", [failed]):
            return True
        tests = tests[tests.index(failed) + 1 :]
    return False


class Sample:
    """A pytest plugin that tries mutants in place of the usual run."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments
        stats = json.loads((MUTANTS / "mutmut-stats.json").read_text("utf-8"))
        durations.update(stats["duration_by_test"])
        self.reach = stats["tests_by_mangled_function_name"]
        folders = arguments.folders or [PACKAGE, *sorted(PACKAGE.glob("*/"))]
        self.mutants = {folder: found for folder in folders if (found := mutants_in(folder))}

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        items.update({item.nodeid: item for item in session.items})
        with ProcessPoolExecutor(self.arguments.workers, get_context("fork")) as pool:
            for folder, mutants in self.mutants.items():
                size = min(self.arguments.size, len(mutants))
                sample = sorted(random.Random(self.arguments.seed).sample(mutants, size))
                plans = [self.tests_for(*mutant) for mutant in sample]
                verdicts = list(pool.map(caught, [name for name, _ in sample], plans))
                for (name, path), verdict in zip(sample, verdicts, strict=True):
                    if self.arguments.survivors and not verdict:
                        show(name, path)
                score = f"{sum(verdicts)} of {size} | {sum(verdicts) / size:.0%}"
                print(f"| `{folder.relative_to(PACKAGE)}/` | {len(mutants):,} | {score} |")
        return True

    def tests_for(self, name: str, path: Path) -> list[str]:
        function = name.partition("__mutmut_")[0]
        return nearest(self.reach.get(function, []), path, self.arguments.seconds)


def show(name: str, path: Path) -> None:
    with chdir(MUTANTS.parent):
        rows = get_diff_for_mutant(name, path=path).split("\n")[2:]
    print(
        name, *(f"  {row[0]} {row[1:].strip()}" for row in rows if row[:1] in ("-", "+")), sep="\n"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help=f"such as {PACKAGE}/net")
    parser.add_argument("--size", type=int, default=100, help="mutants from each folder")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seconds", type=float, default=15, help="of tests for each mutant")
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    parser.add_argument("--survivors", action="store_true", help="show each one's change")
    arguments = parser.parse_args()
    # Any run makes the mutants and learns which tests reach them. This is a short one.
    mutmut = [sys.executable, "-m", "mutmut", "run", "*.evaluation.grading.*__mutmut_1"]
    subprocess.run(mutmut, stdout=sys.stderr, check=True)
    plugin = Sample(arguments)
    os.chdir(MUTANTS)
    os.environ["PYTHONPATH"] = str(MUTANTS / "src")
    sys.path.insert(0, str(MUTANTS / "src"))
    return pytest.main(["-qq", "--capture=no", "--tb=no", "--ignore=tests/tools"], [plugin])


if __name__ == "__main__":
    sys.exit(main())
