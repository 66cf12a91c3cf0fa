"""The saved progress of a table: each row's result, and all that was spent."""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from pi_web_research.batch.results import Result
from pi_web_research.types.errors import UsageError

# The exclusive lock is held until the file is closed, so two commands cannot pay for one row.
_SET_UP = """
PRAGMA locking_mode = EXCLUSIVE;
BEGIN EXCLUSIVE;
CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, result TEXT);
CREATE TABLE IF NOT EXISTS costs (attempt TEXT PRIMARY KEY, dollars REAL);
COMMIT;
"""


class Journal:
    """Results by goal, whichever row it is in. Each change is on disk when its call returns."""

    def __init__(self, database: sqlite3.Connection, options: str) -> None:
        self._database = database
        self._options = options

    def result(self, goal: str) -> Result:
        query = "SELECT result FROM results WHERE key = ?"
        row = self._database.execute(query, (self._key(goal),)).fetchone()
        return Result.model_validate_json(row[0]) if row else Result(status="pending")

    def save(self, goal: str, result: Result) -> None:
        row = (self._key(goal), result.model_dump_json())
        self._database.execute("REPLACE INTO results VALUES (?, ?)", row)

    def charge(self, attempt: str, dollars: float) -> None:
        """Record what one attempt at a row has spent so far."""
        self._database.execute("REPLACE INTO costs VALUES (?, ?)", (attempt, dollars))

    def spent(self) -> float:
        """US dollars, in this run and all earlier ones."""
        return float(self._database.execute("SELECT total(dollars) FROM costs").fetchone()[0])

    def _key(self, goal: str) -> str:
        return hashlib.sha256(f"{self._options}\n{goal}".encode(errors="replace")).hexdigest()


def journal_path(output: Path) -> Path:
    return output.with_name(f"{output.name}.progress")


@contextmanager
def open_journal(path: Path, options: str) -> Iterator[Journal]:
    """`options` is all but the goal that makes a question; results for other options are unseen."""
    try:
        with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as database:
            database.executescript(_SET_UP)
            yield Journal(database, options)
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise UsageError(f"Another batch is using {path}. Wait for it, or stop it.") from None
        raise UsageError(
            f"Cannot keep the progress in {path}: {error}. "
            "If it is damaged, delete it, and every row is researched again."
        ) from None
