"""What became of each mutant, kept a line at a time so that a stopped run loses nothing."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

Status = Literal["killed", "timeout", "survived", "unreached"]


@dataclass(frozen=True)
class Verdict:
    status: Status
    killer: str = ""
    versions: list[str] = field(default_factory=list)
    """Of the test that killed it, or of the tests that reach a survivor."""
    untried: int = 0
    """Tests that reach a survivor, but were left out to save time."""
    unreliable: list[str] = field(default_factory=list)
    """Tests that failed on it, but fail without it too when run alone."""

    @property
    def caught(self) -> bool:
        return self.status in ("killed", "timeout")


def append(ledger: Path, key: str, verdict: Verdict) -> None:
    # One unbuffered write keeps the lines of parallel workers apart. The newline comes first so
    # that a line cut short by a crash spoils no other.
    with ledger.open("ab", buffering=0) as file:
        file.write(b"\n" + json.dumps([key, asdict(verdict)]).encode())


def read(ledger: Path) -> dict[str, Verdict]:
    """The latest verdict on each mutant."""
    verdicts = {}
    for line in ledger.read_text().splitlines() if ledger.exists() else ():
        with suppress(json.JSONDecodeError):
            key, fields = json.loads(line)
            verdicts[key] = Verdict(**fields)
    return verdicts
