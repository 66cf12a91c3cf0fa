"""The score of a run, and its survivors, for people and for programs."""

import json
from dataclasses import dataclass
from pathlib import Path
from textwrap import indent

from .mutants import Mutant

CAUGHT = ("killed", "timeout", "segfault")
UNTRIED = "not checked"


@dataclass(frozen=True)
class Report:
    statuses: dict[Mutant, str]
    unmutated: list[str]
    """The functions in scope that have no mutant there."""
    minimum: float

    @property
    def caught(self) -> int:
        return sum(status in CAUGHT for status in self.statuses.values())

    @property
    def untried(self) -> int:
        return list(self.statuses.values()).count(UNTRIED)

    @property
    def survivors(self) -> list[Mutant]:
        return [m for m, status in self.statuses.items() if status not in (*CAUGHT, UNTRIED)]

    @property
    def score(self) -> float | None:
        """A percentage, rounded down so that a near miss never reads as the minimum."""
        if self.untried or not self.statuses:
            return None
        return 1000 * self.caught // len(self.statuses) / 10

    @property
    def passed(self) -> bool:
        """Whether the minimum is met, or would be if every untried mutant were caught."""
        return 100 * (self.caught + self.untried) >= self.minimum * len(self.statuses)

    def summary(self) -> str:
        if not self.statuses:
            return "Passed with no score: the scope has no mutants."
        counts = f"{self.caught} of {len(self.statuses)} mutants caught"
        if self.untried:
            outcome = "CI decides" if self.passed else "Failed: too many have survived already"
            return f"Stopped at the time limit: {counts}, {self.untried} untried. {outcome}."
        outcome = "Passed" if self.passed else "Failed"
        return f"{outcome}: score {self.score}%, minimum {self.minimum:g}%. {counts}."

    def text(self) -> str:
        sections = {
            "Survivors": [
                "\n  ".join([f"{m.path}:{m.line} {m.name} ({self.statuses[m]})", *m.diff()])
                for m in self.survivors
            ],
            "Functions with no mutant in scope": self.unmutated,
        }
        parts = [f"{k}:\n" + indent("\n".join(rows), "  ") for k, rows in sections.items() if rows]
        return "\n\n".join([*parts, self.summary()])

    def save(self, folder: Path) -> None:
        survivors = [
            {"file": str(m.path), "line": m.line, "name": m.name, "status": self.statuses[m]}
            for m in self.survivors
        ]
        data = {
            "passed": self.passed,
            "score": self.score,
            "minimum": self.minimum,
            "mutants": len(self.statuses),
            "caught": self.caught,
            "untried": self.untried,
            "survivors": survivors,
        }
        folder.mkdir(exist_ok=True)
        (folder / "report.json").write_text(json.dumps(data, indent=2) + "\n")
        (folder / "report.txt").write_text(self.text() + "\n", "utf-8")
