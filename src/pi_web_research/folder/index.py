"""A full-text index of a folder's passages, on SQLite's FTS5, and where it is saved."""

import hashlib
import os
import shutil
import sqlite3
import threading
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date
from functools import cache
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_cache_path

from pi_web_research.config.settings import Settings
from pi_web_research.folder.entries import IndexEntry
from pi_web_research.folder.files import Excluded, File
from pi_web_research.types.errors import UsageError

# Raise this when a file would be indexed differently. Each release starts anew by itself.
_FORMAT = 2
# A passage's row number is its file's id, and then this many bits for its place in the file.
_PLACE_BITS = 24
# Another process holds the write lock for one batch at a time, which takes far less than this.
_LOCK_SECONDS = 20
# An index that is not saved stays in memory up to this size, and then spills to an unnamed file.
_MEMORY_KIB = 256 * 1024

# Paths are bytes, since a file's name need not be valid Unicode.
_SCHEMA = (
    """create table if not exists files (
        id integer primary key, path blob unique, version, checksum, title, published, problem,
        retry_at
    )""",
    # `terms` has done the tokenizing, so SQLite only splits at spaces.
    """create virtual table if not exists passages using fts5(
        name, heading, body, text unindexed, tokenize="ascii tokenchars '._-+#'"
    )""",
)
# The files that the folder has now. Each connection has its own, which SQLite keeps on disk.
_LISTING = (
    "create temp table listing (path blob primary key, real blob, size, version)",
    "create index temp.by_size on listing (size)",
    # Files that only another `--include` brings in. Their entries are kept, but not searched.
    "create temp table unwanted (path blob primary key)",
)
_SAME_FILE = "listing.path = files.path and listing.version = files.version"
_ADD_PASSAGE = "insert into passages (rowid, name, heading, body, text) values (?, ?, ?, ?, ?)"
# A file ranks as its best passage does. `limit -1` makes SQLite score before it groups.
_SEARCH = f"""
    select path, checksum, title, published, passage from (
        select passage, min(score) as score from (
            select rowid as passage, bm25(passages, 3, 2, 1) as score
            from passages where passages match ? limit -1
        ) group by passage >> {_PLACE_BITS}
    ) join files on id = passage >> {_PLACE_BITS}
    where path not in unwanted order by score, path limit ?
"""
_TERMS = f"""
    select name || ' ' || heading || ' ' || body from files join passages
    on passages.rowid >= id << {_PLACE_BITS} and passages.rowid < (id + 1) << {_PLACE_BITS}
    where path = ?
"""


@dataclass(frozen=True)
class FileMatch:
    """A file that a search found, with its best passage."""

    path: str
    checksum: int
    title: str
    published: date | None
    text: str


class FolderIndex:
    """An index at `path`, or else in memory. Methods block, and may be called from any thread.

    Any of them raises `sqlite3.DatabaseError` if the saved index is damaged, out of date or out
    of reach.
    """

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._lock = threading.Lock()
        try:
            if path:
                _create_private(path)
                _delete_older_indexes(path)
        except OSError as error:
            raise sqlite3.OperationalError(error.strerror) from error
        self._identity = _identity(path)
        self._database = sqlite3.connect(
            path or "", _LOCK_SECONDS, check_same_thread=False, isolation_level=None
        )
        try:
            self._prepare()
        except sqlite3.DatabaseError as error:
            self.close(delete=is_damage(error))
            if "no such module" in str(error):
                raise UsageError(
                    "Searching a folder needs SQLite's FTS5, which this Python was built without. "
                    "Use one from python.org, uv or conda-forge."
                ) from None
            raise

    def clear_listing(self) -> None:
        """Start a new listing of the folder."""
        self._query("delete from listing")

    def add_to_listing(self, files: Iterable[File], unwanted: Iterable[Excluded]) -> None:
        """Note the files to index, and the `unwanted` ones that another `--include` brings in."""
        rows = [
            *((os.fsencode(f.path), os.fsencode(f.real), f.size, f.version) for f in files),
            *((os.fsencode(f.path), None, None, f.version) for f in unwanted),
        ]
        with self._transaction("deferred") as database:
            database.executemany("insert or replace into listing values (?, ?, ?, ?)", rows)

    def outdated(self) -> list[str]:
        """The indexed files that are not in the listing, have changed, or are due another try."""
        rows = self._query(
            "select path from files where retry_at <= ? "
            f"or not exists (select 1 from listing where {_SAME_FILE})",
            time.time(),
        )
        return [os.fsdecode(path) for (path,) in rows]

    def trim_listing(self) -> int:
        """Leave only the files that have yet to be indexed in the listing. Returns how many."""
        with self._transaction("deferred") as database:
            database.execute("delete from unwanted")
            database.execute("insert into unwanted select path from listing where size is null")
            database.execute(
                "delete from listing "
                f"where size is null or exists (select 1 from files where {_SAME_FILE})"
            )
        return int(self._query("select count(*) from listing")[0][0])

    def take(self, most_files: int, most_bytes: int) -> list[File]:
        """Take the smallest files out of the listing: at least one, unless it is empty."""
        taken: list[File] = []
        with self._transaction("deferred") as database:
            rows = database.execute("select * from listing order by size limit ?", [most_files])
            for path, real, size, file_version in rows.fetchall():
                if (most_bytes := most_bytes - size) < 0 and taken:
                    break
                taken.append(File(os.fsdecode(path), os.fsdecode(real), size, file_version))
                database.execute("delete from listing where path = ?", [path])
        return taken

    def lacking(self, files: Iterable[File]) -> list[File]:
        """Those of the files that no process has indexed in the meantime."""
        query = "select 1 from files where path = ? and version = ?"
        return [f for f in files if not self._query(query, os.fsencode(f.path), f.version)]

    def add(self, entries: Iterable[IndexEntry]) -> None:
        """Store the entries, all or none, in place of any earlier ones for their files."""
        with self._transaction() as database:
            for entry in entries:
                _delete(database, entry.path)
                path, day = os.fsencode(entry.path), entry.published and entry.published.toordinal()
                retry_at = None if entry.retry_after is None else time.time() + entry.retry_after
                facts = (entry.version, entry.checksum, entry.title, day, entry.problem, retry_at)
                added = database.execute(
                    "insert into files values (null, ?, ?, ?, ?, ?, ?, ?)", (path, *facts)
                )
                first = (added.lastrowid or 0) << _PLACE_BITS
                database.executemany(
                    _ADD_PASSAGE,
                    [(number, *row) for number, row in enumerate(entry.rows, first)],
                )

    def forget(self, paths: Iterable[str]) -> None:
        """Delete the entries of these files."""
        with self._transaction() as database:
            for path in paths:
                _delete(database, path)

    def forget_problems(self) -> None:
        """Have the files that could not be read tried again."""
        self._query("delete from files where problem is not null")

    def problems(self) -> dict[str, str]:
        """For each file that has no passages, why not."""
        rows = self._query(
            "select path, problem from files where problem is not null and path not in unwanted "
            "order by +path"
        )
        return {os.fsdecode(path): problem for path, problem in rows}

    def search(self, terms: Sequence[str], limit: int) -> list[FileMatch]:
        """The files that hold any of the terms, best first."""
        # One Chinese character can be a word, but is indexed as the start of a pair.
        query = " OR ".join(
            f'"{t}"*' if len(t) == 1 and not t.isascii() else f'"{t}"' for t in terms
        )
        matches = []
        with self._transaction("deferred") as database:
            for path, checksum, title, day, passage in database.execute(_SEARCH, [query, limit]):
                found = database.execute("select text from passages where rowid = ?", [passage])
                published = date.fromordinal(day) if day else None
                matches.append(
                    FileMatch(os.fsdecode(path), checksum, title, published, *found.fetchone())
                )
        return matches

    def terms_of(self, path: str) -> set[str]:
        """Every term in a file's name, headings and text."""
        rows = self._query(_TERMS, os.fsencode(path))
        return {term for (text,) in rows for term in text.split()}

    def close(self, *, delete: bool = False) -> None:
        """`delete` removes the file too, unless another process has put a new one in its place."""
        is_ours = self._identity == _identity(self._path)
        with self._lock:
            self._database.close()
        if self._path and delete and is_ours:
            with suppress(OSError):
                self._path.unlink()

    def _prepare(self) -> None:
        # Not waiting for the disk risks only a damaged cache, and only in a power cut.
        for statement in ("pragma synchronous = off", "pragma secure_delete = on", *_LISTING):
            self._query(statement)
        if not self._path:
            self._query(f"pragma cache_size = -{_MEMORY_KIB}")
        stamp, saved = _stamp(), self._query("pragma user_version")[0][0]
        if not saved:
            with self._transaction() as database:
                for statement in (*_SCHEMA, f"pragma user_version = {stamp}"):
                    database.execute(statement)
        elif saved != stamp:
            raise sqlite3.DatabaseError("another version wrote it")

    def _query(self, statement: str, *values: object) -> list[sqlite3.Row]:
        with self._lock, _garbage_as_damage():
            return self._database.execute(statement, values).fetchall()

    @contextmanager
    def _transaction(self, mode: str = "immediate") -> Iterator[sqlite3.Connection]:
        with self._lock, _garbage_as_damage(), self._database:
            self._database.execute(f"begin {mode}")
            yield self._database


def index_path(folder: Path, settings: Settings) -> Path | None:
    """The file of the folder's index; `None` when the settings have no cache folder.

    Each version has its own, since Windows cannot delete one that an older server has open.
    """
    if settings.is_isolated and not settings.cache:
        return None
    base = settings.cache or user_cache_path("pi-web-research", appauthor=False)
    name = hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:16]
    return base.absolute() / "indexes" / name / f"index-{_stamp():x}.sqlite3"


def remove_index(path: Path) -> bool:
    """Delete an index with its journal. Returns whether there was one."""
    try:
        shutil.rmtree(path.parent)
    except (FileNotFoundError, NotADirectoryError):
        return False
    except OSError as error:
        raise UsageError(f"Cannot delete {path.parent}: {error.strerror}.") from None
    return True


def _create_private(path: Path) -> None:
    """Create the file, if it is missing, so that only its owner can read it."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # An existing file is not opened: closing it would drop this process's SQLite locks on it.
    if not path.exists():
        path.touch(mode=0o600)


def _delete_older_indexes(path: Path) -> None:
    """Delete this folder's indexes of other versions, and all of 0.1, which masked no secrets."""
    for file in [*path.parent.glob("index-*"), *path.parents[1].glob("*/index.sqlite3*")]:
        if not file.name.startswith(path.name):
            with suppress(OSError):  # It is open elsewhere, and goes another time.
                file.unlink()


def is_damage(error: Exception) -> bool:
    """Whether a new file in the index's place might do better."""
    return getattr(error, "sqlite_errorname", "") not in ("SQLITE_BUSY", "SQLITE_FULL")


@contextmanager
def _garbage_as_damage() -> Iterator[None]:
    """SQLite has no checksums, so damage can show as a message or a row that makes no sense."""
    try:
        yield
    except (TypeError, ValueError, OverflowError) as error:
        raise sqlite3.DatabaseError(f"it is damaged: {error}") from error


def _identity(path: Path | None) -> int | None:
    with suppress(OSError):
        return path.stat().st_ino if path else None
    return None


def _delete(database: sqlite3.Connection, path: str) -> None:
    found = database.execute("select id from files where path = ?", [os.fsencode(path)])
    for (file,) in found.fetchall():
        rows = (file << _PLACE_BITS, (file + 1) << _PLACE_BITS)
        database.execute("delete from passages where rowid >= ? and rowid < ?", rows)
        database.execute("delete from files where id = ?", [file])


@cache
def _stamp() -> int:
    """Differs between versions that would index a file differently."""
    made_by = (_FORMAT, _SCHEMA, version("pi-web-research"), version("pystemmer"))
    return zlib.crc32(repr(made_by).encode()) >> 1
