"""Decide which mutants still need a trial, against which tests, in which order."""

import ast
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from .mutants import Mutant
from .project import Project
from .suite import Reach
from .syntax import digest, functions
from .verdicts import Verdict

OWN_FILE, OWN_FOLDER, DISTANT = range(3)
# A survivor in much-used code would otherwise cost a run of nearly the whole suite.
BUDGET_SECONDS = {OWN_FILE: math.inf, OWN_FOLDER: 0.75, DISTANT: 0.25}
# The nearest tests that reach a statement are its main tests, wherever they lie.
NEAREST_FACTOR = 4


@dataclass(frozen=True)
class Job:
    mutant: Mutant
    tests: list[str]
    if_survived: Verdict


@dataclass(frozen=True)
class Plan:
    jobs: list[Job]
    seconds: dict[str, float]
    test_versions: dict[str, str]
    modules: list[str]
    ledger: Path


def file_of(test: str) -> str:
    return test.partition("::")[0]


def distance(source: str, test: str) -> int:
    """How far a test lies from a source file, given that tests/ mirrors the package."""
    module, file = PurePosixPath(source), PurePosixPath(file_of(test))
    folder, test_folder = module.parent.parts[2:], file.parent.parts[1:]
    if folder[:1] != test_folder[:1]:
        return DISTANT
    if module.stem in file.stem:
        return OWN_FILE
    return OWN_FOLDER if folder else DISTANT


def choose(source: str, seconds: Mapping[str, float], extra_seconds: float) -> list[str]:
    """The tests to try, nearest and then quickest first, within each group's budget."""
    ranked = sorted((distance(source, test), cost, test) for test, cost in seconds.items())
    left = dict(BUDGET_SECONDS)
    left[ranked[0][0]] *= NEAREST_FACTOR
    chosen = []
    for group, cost, test in ranked:
        if left[group] + extra_seconds > 0:
            left[group] -= cost
            chosen.append(test)
    return chosen


class Planner:
    def __init__(self, project: Project, reach: Reach) -> None:
        self.reach = reach
        files = {file_of(test) for test in reach.seconds}
        bodies = {
            f"{path}::{name.replace('.', '::')}": digest(path, ast.dump(node))
            for path in files
            if path.endswith(".py")
            for name, node in functions(ast.parse(project.text(path)))
        }
        self.test_versions = {
            test: bodies.get(test.partition("[")[0]) or digest(project.files.get(file_of(test)))
            for test in reach.seconds
        }

    def split(
        self, mutants: Iterable[Mutant], known: Mapping[str, Verdict], extra_seconds: float
    ) -> tuple[dict[str, Verdict], list[Job]]:
        """The verdicts that need no trial, and jobs for the other mutants."""
        settled, jobs = {}, []
        chosen: dict[tuple[object, ...], list[str]] = {}
        for mutant in mutants:
            reaching = self.reach.tests.get((mutant.path, mutant.statement), set())
            old = known.get(mutant.key, Verdict("unreached"))
            if old.caught and old.versions == [self.test_versions.get(old.killer)]:
                settled[mutant.key] = old
                continue
            faced = set(old.versions if old.status == "survived" else ())
            fresh = [test for test in reaching if self.test_versions[test] not in faced]
            if not fresh:
                settled[mutant.key] = old if reaching else Verdict("unreached")
                continue
            case = (mutant.path, mutant.statement, *sorted(faced))
            if case not in chosen:
                seconds = {test: self.reach.seconds[test] for test in fresh}
                chosen[case] = choose(mutant.path, seconds, extra_seconds)
            versions = sorted({self.test_versions[test] for test in reaching})
            untried = max(old.untried, len(fresh) - len(chosen[case]))
            jobs.append(Job(mutant, chosen[case], Verdict("survived", "", versions, untried)))
        return settled, jobs
