"""The progress file: each row's result, all that was spent, and the user's edits."""

import hashlib
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from pi_web_research.batch.results import RowResult
from pi_web_research.batch.sources import digest_of
from pi_web_research.types.errors import UsageError

# The exclusive lock is held until the file is closed, so two commands cannot pay for one row.
_SET_UP = """
PRAGMA locking_mode = EXCLUSIVE;
BEGIN EXCLUSIVE;
CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, result TEXT);
CREATE TABLE IF NOT EXISTS costs (attempt TEXT PRIMARY KEY, dollars REAL);
CREATE TABLE IF NOT EXISTS outputs (digest TEXT, key TEXT, content BLOB);
CREATE TABLE IF NOT EXISTS edits (key TEXT, name TEXT, text TEXT, PRIMARY KEY (key, name));
COMMIT;
"""
_OWNER_MAY_WRITE = 0o600


class Journal:
    """Results by goal, whichever row it is in. Each change is on disk when its call returns.

    `options` is all else that shapes an answer, such as the schema and the folder. What was saved
    with other options stays in the file, but is not seen.
    """

    def __init__(self, database: sqlite3.Connection, options: str) -> None:
        self._database = database
        self._options = options

    def result(self, goal: str) -> RowResult:
        query = "SELECT result FROM results WHERE key = ?"
        row = self._database.execute(query, (self._key(goal),)).fetchone()
        return RowResult.model_validate_json(row[0]) if row else RowResult(status="pending")

    def save(self, goal: str, result: RowResult) -> None:
        row = (self._key(goal), result.model_dump_json())
        self._database.execute("REPLACE INTO results VALUES (?, ?)", row)

    def adopt(self, goals: list[str], old_options: str) -> None:
        """Take over the results that version 0.1 saved, whose options named no sources."""
        keys = ((self._key(goal), _key(old_options, goal)) for goal in goals)
        with self._transaction():
            self._database.executemany("UPDATE OR IGNORE results SET key = ? WHERE key = ?", keys)

    def charge(self, attempt: str, dollars: float) -> None:
        """Record what one attempt at a row has spent so far."""
        self._database.execute("REPLACE INTO costs VALUES (?, ?)", (attempt, dollars))

    def spent(self) -> float:
        """US dollars, in this run and all earlier ones."""
        return float(self._database.execute("SELECT total(dollars) FROM costs").fetchone()[0])

    def edits(self, row: str) -> dict[str, str]:
        """What the user typed into a row of the output, by column."""
        query = "SELECT name, text FROM edits WHERE key = ? ORDER BY rowid"
        return dict(self._database.execute(query, (self._key(row),)))

    def save_edits(self, edits: list[tuple[str, str, str]]) -> None:
        """Each is a row, a column and its new text. An empty text withdraws the earlier edit."""
        keyed = ((self._key(row), column, text) for row, column, text in edits)
        with self._transaction():
            self._database.executemany("REPLACE INTO edits VALUES (?, ?, ?)", keyed)
            self._database.execute("DELETE FROM edits WHERE text = ''")

    @contextmanager
    def replacing_output(self, new: Path, template: str) -> Iterator[None]:
        """Keep a copy of the file that is about to become the output, to tell edits by.

        The earlier copy is dropped only afterwards, so a crash leaves the output known either way.
        """
        with self._transaction(), new.open("rb") as file:
            row = (digest_of(new), self._key(template), new.stat().st_size)
            added = self._database.execute("INSERT INTO outputs VALUES (?, ?, zeroblob(?))", row)
            with self._database.blobopen("outputs", "content", added.lastrowid or 0) as copy:
                shutil.copyfileobj(file, copy)
        try:
            yield
        except OSError:
            self._database.execute("DELETE FROM outputs WHERE rowid = ?", (added.lastrowid,))
            raise
        self._database.execute("DELETE FROM outputs WHERE rowid < ?", (added.lastrowid,))

    def knows_output(self, digest: str) -> bool:
        query = "SELECT 1 FROM outputs WHERE digest = ?"
        return self._database.execute(query, (digest,)).fetchone() is not None

    def last_output(self, template: str) -> bytes | None:
        """The output as it was last seen, if it answered the same questions."""
        query = "SELECT content FROM outputs WHERE key = ? ORDER BY rowid DESC"
        row = self._database.execute(query, (self._key(template),)).fetchone()
        return bytes(row[0]) if row else None

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        self._database.execute("BEGIN")
        with self._database:
            yield

    def _key(self, text: str) -> str:
        return _key(self._options, text)


def _key(options: str, text: str) -> str:
    return hashlib.sha256(f"{options}\n{text}".encode(errors="replace")).hexdigest()


def journal_path(output: Path) -> Path:
    return output.with_name(f"{output.name}.progress")


def make_as_private(path: Path, output: Path) -> None:
    """Create the file if need be, and let nobody read it who cannot read the output."""
    if output.exists():
        allowed = output.stat().st_mode & 0o666 | _OWNER_MAY_WRITE
        if not path.exists():
            path.touch(allowed)
        if (mode := path.stat().st_mode & 0o777) & ~allowed:
            path.chmod(mode & allowed)


@contextmanager
def open_journal(output: Path, options: str) -> Iterator[Journal]:
    path = journal_path(output)
    try:
        make_as_private(path, output)
    except OSError as error:
        raise UsageError(f"Cannot keep the progress in {path}: {error.strerror}.") from None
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
