"""The files of a local folder that may be read, and nothing outside it."""

import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from enum import Enum
from pathlib import Path

from pi_web_research.folder.kinds import FileKind, kind_of, media_type_of, suffix_of
from pi_web_research.folder.own_outputs import BATCH_SUFFIXES, is_own_output
from pi_web_research.folder.patterns import GitIgnore, IncludedPaths
from pi_web_research.reading.parsing.formats import size_limit
from pi_web_research.types.errors import ReadError, UsageError
from pi_web_research.types.page import MB, Document
from pi_web_research.types.urls import docs_path, docs_url, shown

# Any program that handles keys has this header in its code, so the key's base64 must follow.
_PRIVATE_KEY = re.compile(rb"PRIVATE KEY(?: BLOCK)?-----.{0,200}?[A-Za-z0-9+/]{40}", re.DOTALL)
_JUNCTION_TAG = 0xA0000003  # IO_REPARSE_TAG_MOUNT_POINT, which `stat` has only on Windows.


class SkipReason(Enum):
    """Why a file is left out, in words that fit after "it is"."""

    BINARY = "in a format that is not read"
    NOT_INCLUDED = "read only with --include"
    IGNORED = "named by .gitignore"
    KEY = "named like a file of keys or passwords"
    SECRETS = "named like a list of secrets, so read only with --include"
    OWN_OUTPUT = "written by pi-web-research"
    LINKED_FOLDER = "linked to a folder"
    MEDIA = "media"
    HIDDEN = "hidden or generated"
    EMPTY = "empty"


_NEVER_READ = {
    FileKind.KEY: SkipReason.KEY,
    FileKind.MEDIA: SkipReason.MEDIA,
    FileKind.BINARY: SkipReason.BINARY,
}
_NEEDS_INCLUDE = (SkipReason.NOT_INCLUDED, SkipReason.SECRETS)
# What `batch` keeps beside its output: the progress, SQLite's files for that, and a draft.
_WORKING_FILE = re.compile(r"\.\w+\.(?:progress(?:-\w+)?|part)$")


class ExcludedError(ReadError):
    """A file was asked for that a rule leaves out."""

    def __init__(self, url: str, reason: SkipReason) -> None:
        super().__init__(f"{shown(url)} is left out: it is {reason.value}.", "refused")


@dataclass(frozen=True, slots=True)
class Excluded:
    """A file or a subfolder that a rule leaves out."""

    path: str
    reason: SkipReason
    version: str | None = None
    """Set by `walk` if `--include` could bring the file in, so that the index may keep it."""


@dataclass(frozen=True, slots=True)
class File:
    """A file that may be read."""

    path: str
    """From the folder, with forward slashes."""
    real: str
    """Absolute, with every link resolved."""
    size: int
    version: str
    """Changes when the file does."""

    @property
    def url(self) -> str:
        return docs_url(self.path)

    def read(self) -> Document:
        """Its bytes, provided that it has not become a link since it was listed.

        Our own outputs raise `ExcludedError`.
        """
        url, real = self.url, Path(self.real)
        try:
            status = real.stat()
            if os.path.realpath(self.real) != self.real or not stat.S_ISREG(status.st_mode):
                raise ReadError(f"{url} is no longer an ordinary file.", "refused")
            with real.open("rb") as opened:
                if status.st_size > (limit := size_limit(opened.peek())):
                    raise ReadError(f"{url} is over {limit // MB} MB. Split it.", "too_large")
                body = opened.read(status.st_size)
        except OSError as error:
            raise _unreadable(self.path, error) from error
        # A manual may print a sample key, which is masked. Any other such file is left out whole.
        # Without its zero bytes, a key that was saved as UTF-16 looks like any other.
        if not media_type_of(real.name) and _PRIVATE_KEY.search(body.replace(b"\0", b"")):
            raise ReadError(f"{url} holds a private key, so it is not read.", "refused")
        if is_own_output(suffix_of(self.path), body):
            raise ExcludedError(url, SkipReason.OWN_OUTPUT)
        return Document(url, body, media_type_of(self.path), modified=_day_changed(status))


class Folder:
    """A folder of documents. Its methods block."""

    def __init__(self, path: Path, include: Iterable[str] = ()) -> None:
        if not os.path.isdir(path):  # noqa: PTH112 (`Path.is_dir` raises if it lacks permission)
            state = "is not a folder" if os.path.lexists(path) else "does not exist"
            raise UsageError(f"{path} {state}. Name a folder of documents.")
        self.root = path.resolve()
        self._include = IncludedPaths(include)

    def walk(self) -> Iterator[File | Excluded | ReadError]:
        """Every file: one to read, one that a rule leaves out, or why it cannot be reached."""
        directories = [("", GitIgnore.at(self.root))]
        while directories:
            prefix, rules = directories.pop()
            try:
                with os.scandir(self.root / prefix) as entries:
                    for entry in entries:
                        path = prefix + entry.name
                        if _is_hidden(entry.name):
                            yield Excluded(path, SkipReason.HIDDEN)
                        elif _is_junction(entry):
                            yield Excluded(path, SkipReason.LINKED_FOLDER)
                        elif entry.is_dir(follow_symlinks=False):
                            directories.append((f"{path}/", rules.inside(Path(entry))))
                        else:
                            yield self._listed(path, entry, rules)
            except OSError as error:
                yield _unreadable(prefix.rstrip("/"), error)

    def open(self, url: str) -> Document:
        """The file that `walk` would give this URL. Only the directories above it are looked at."""
        path = docs_path(url)
        missing = ReadError(
            f"{shown(url)} is not among the documents of the docs folder.", "not_found"
        )
        if "\0" in path or not all(path.split("/")) or Path(path).anchor:
            raise missing
        location = self.root / path
        try:
            if (
                any(map(_is_hidden, Path(path).parts))
                or location.parent.resolve() != location.parent
            ):
                raise missing
            found = self._resolved(path, self._rules_for(path))
        except (OSError, RuntimeError):  # Before Python 3.13, the latter is a loop of links.
            raise missing from None
        if isinstance(found, Excluded):
            raise ExcludedError(url, found.reason)
        return found.read()

    def _listed(
        self, path: str, entry: os.DirEntry[str], rules: GitIgnore
    ) -> File | Excluded | ReadError:
        try:
            if entry.is_symlink():
                return _with_version(self._resolved(path, rules), entry)
            if reason := self._exclusion(path, rules):
                return _with_version(Excluded(path, reason), entry)
            file = _file(path, entry.path, entry.stat())
        except OSError as error:
            return _unreadable(path, error)
        except ReadError as error:
            return error
        return file if file.size else Excluded(path, SkipReason.EMPTY)

    def _resolved(self, path: str, rules: GitIgnore) -> File | Excluded:
        """The file at a path that may be a link, which must not get round the rules."""
        real = Path(os.path.realpath(self.root / path))
        if (self.root / path).is_symlink() and real.is_dir():
            return Excluded(path, SkipReason.LINKED_FOLDER)
        if reason := self._exclusion(path, rules):
            return Excluded(path, reason)
        if not real.is_relative_to(self.root):
            raise ReadError(f"{docs_url(path)} is a link that leaves the folder.", "refused")
        file = _file(path, str(real), real.stat())
        target = real.relative_to(self.root).as_posix()
        reason = None if target == path else self._link_exclusion(path, target)
        return Excluded(path, reason) if reason else file

    def _link_exclusion(self, link: str, target: str) -> SkipReason | None:
        is_document, kind = kind_of(link) is FileKind.DOCUMENT, kind_of(target)
        # Tools such as git-annex keep documents in a dot-folder, and link to them.
        if is_document and kind is FileKind.DOCUMENT:
            return None
        if any(map(_is_hidden, target.split("/"))):
            return SkipReason.HIDDEN
        reason = self._exclusion(target, self._rules_for(target))
        # In `notes.md -> NOTES`, the link's name says what the target's does not.
        if is_document and kind is FileKind.UNKNOWN and reason is SkipReason.NOT_INCLUDED:
            return None
        return reason

    def _exclusion(self, path: str, rules: GitIgnore) -> SkipReason | None:
        kind = kind_of(path)
        if path.lower().endswith(BATCH_SUFFIXES) and os.path.lexists(
            f"{self.root / path}.progress"
        ):
            return SkipReason.OWN_OUTPUT
        if kind is FileKind.DOCUMENT or kind in _NEVER_READ:
            return _NEVER_READ.get(kind)
        if rules.ignores(path.rpartition("/")[2]):
            return SkipReason.IGNORED
        if kind is FileKind.SOURCE or path in self._include:
            return None
        return SkipReason.SECRETS if kind is FileKind.SECRETS else SkipReason.NOT_INCLUDED

    def _rules_for(self, path: str) -> GitIgnore:
        directory, rules = self.root, GitIgnore.at(self.root)
        for name in Path(path).parent.parts:
            directory /= name
            rules = rules.inside(directory)
        return rules


def _is_hidden(name: str) -> bool:
    # Office keeps `~$name.docx` beside a document that is open.
    is_generated = name in ("node_modules", "__pycache__") or _WORKING_FILE.search(name)
    return name.startswith((".", "~$")) or bool(is_generated)


def _is_junction(entry: os.DirEntry[str]) -> bool:
    """Windows' other link to a folder, which Python takes for a folder and not for a link."""
    if not entry.is_dir(follow_symlinks=False):
        return False
    return getattr(entry.stat(follow_symlinks=False), "st_reparse_tag", 0) == _JUNCTION_TAG


def _file(path: str, real: str, status: os.stat_result) -> File:
    if not stat.S_ISREG(status.st_mode):
        raise ReadError(f"{docs_url(path)} is not an ordinary file.", "refused")
    return File(path, real, status.st_size, _version(status))


def _with_version(found: File | Excluded, entry: os.DirEntry[str]) -> File | Excluded:
    if isinstance(found, Excluded) and found.reason in _NEEDS_INCLUDE:
        with suppress(OSError):
            return Excluded(found.path, found.reason, _version(entry.stat()))
    return found


def _version(status: os.stat_result) -> str:
    # The change time catches a copy that kept the old modification time.
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _day_changed(status: os.stat_result) -> date | None:
    # Reproducible builds, container images and Nix set every file's time to 0 or 1.
    with suppress(OverflowError, OSError, ValueError):
        return date.fromtimestamp(status.st_mtime) if status.st_mtime > 1 else None
    return None


def _unreadable(path: str, error: OSError) -> ReadError:
    return ReadError(f"{docs_url(path)} cannot be read: {error.strerror}.")
