"""Drafts on disk, and the files that their relative links may open. Everything here blocks."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.request import url2pathname

from pi_web_research.folder.files import Excluded, ExcludedError, File, Folder, SkipReason
from pi_web_research.folder.kinds import FileKind, kind_of, media_type_of, suffix_of
from pi_web_research.reading.parsing import formats
from pi_web_research.types.errors import ReadError, UsageError
from pi_web_research.types.page import MAX_PDF_BYTES, MB, Document
from pi_web_research.types.urls import DOCS_SCHEME, DRAFT_SCHEME, docs_url, is_http

# Tables, data and code in a folder are what drafts cite. They are checked only when named.
DRAFT_SUFFIXES = (formats.TEXT_SUFFIXES | formats.BINARY_SUFFIXES) - {
    *formats.TABLE_SUFFIXES,
    ".xlsx",
    ".xlsm",
}
_FILE_URL = re.compile(r"(?i)file:(?://([^/]*))?([^?#]*)")
# Nobody takes these for drafts, so leaving them out is not worth a word.
_UNREMARKABLE = (SkipReason.MEDIA, SkipReason.HIDDEN, SkipReason.EMPTY)


class DraftError(UsageError):
    """A draft is missing or past a limit. Any others can still be checked."""


class NothingToCheckError(DraftError):
    """A draft is refused, but it cites nothing either. Among several drafts, that is no failure."""


@dataclass(frozen=True)
class DraftLocation:
    """Where a draft is."""

    name: str
    """Its path or its URL, as the user would write it."""
    listed: File | None = None
    """Set if it was found in a folder, and so is under the folder's rules."""

    @property
    def folder(self) -> Path:
        return Path(self.name).expanduser().parent

    def file_url(self) -> str:
        return (self.folder.resolve() / Path(self.name).name).as_uri()

    def read(self) -> Document:
        """The file's bytes. A file that the user named is read whatever its name, a pipe too."""
        path = Path(self.name).expanduser()
        url = DRAFT_SCHEME + docs_url(path.name).removeprefix(DOCS_SCHEME)
        if self.listed:
            try:
                return replace(self.listed.read(), url=url)
            except ExcludedError as error:  # One of our own reports.
                raise NothingToCheckError(str(error)) from None
            except ReadError as error:
                raise ReadError(str(error).replace(self.listed.url, self.name, 1)) from None
        try:
            with path.open("rb") as file:
                body = file.read(MAX_PDF_BYTES + 1)
        except IsADirectoryError:
            raise DraftError(
                f"{self.name} is a folder. Give each file, or use the command `verify`."
            ) from None
        except OSError as error:
            raise DraftError(f"Cannot read {self.name}: {error.strerror}.") from None
        if len(body) > (limit := formats.size_limit(body)):
            raise DraftError(f"{self.name} is over {limit // MB} MB. Verify it in parts.")
        return Document(url, body, media_type_of(path.name))


@dataclass
class DraftList:
    """The drafts among some paths and URLs."""

    drafts: list[DraftLocation] = field(default_factory=list)
    folders: list[Path] = field(default_factory=list)
    """The folders that were given, and those that the given files are in."""
    errors: list[str] = field(default_factory=list)
    """Why a part of a folder could not be listed."""
    skipped: Counter[str] = field(default_factory=Counter)
    """How many files of the folders are left out for each reason."""


def find_drafts(names: Iterable[str]) -> DraftList:
    """Each file and URL, and the documents in each folder, in order and once."""
    found = DraftList()
    drafts: dict[str, DraftLocation] = {}
    for name in names:
        path = Path(name).expanduser()
        if is_http(name):
            drafts.setdefault(name, DraftLocation(name))
        elif os.path.isdir(path):  # noqa: PTH112 (`Path.is_dir` raises if it lacks permission)
            found.folders.append(path)
            for file in _documents_in(path, found):
                drafts.setdefault(file.real, DraftLocation(str(path / file.path), file))
        else:
            found.folders.append(path.parent)
            drafts.setdefault(os.path.realpath(path), DraftLocation(name))
    found.drafts += drafts.values()
    return found


def _documents_in(folder: Path, found: DraftList) -> list[File]:
    files = []
    for entry in Folder(folder).walk():
        if isinstance(entry, ReadError):
            found.errors.append(str(entry).replace(DOCS_SCHEME, f"{folder}{os.sep}", 1))
        elif isinstance(entry, File) and suffix_of(entry.path) in DRAFT_SUFFIXES:
            files.append(entry)
        elif isinstance(entry, File) or entry.reason is SkipReason.NOT_INCLUDED:
            found.skipped["code or data"] += 1
        elif isinstance(entry, Excluded) and entry.reason not in _UNREMARKABLE:
            found.skipped[entry.reason.value.partition(",")[0]] += 1
    return sorted(files, key=lambda file: file.path)


class LinkedFiles:
    """Opens the files that drafts link, inside these folders and the working folder."""

    def __init__(self, folders: Iterable[Path], include: Sequence[str] = ()) -> None:
        self._here = Path.cwd().resolve()
        # The innermost comes first, so that a hidden folder can be read when it was given.
        roots = {self._here, *(folder.resolve() for folder in folders)}
        self._roots = sorted(roots, key=lambda root: -len(root.parts))
        self._include = include

    def target(self, url: str) -> Path | None:
        """The file that a `file:` URL means. `None` for a picture or a folder, which cites nothing.

        As on a published site, `/guide` may start at the working folder and mean `guide.md`.
        """
        host, spelled = _FILE_URL.findall(url)[0]
        if host.lower() not in ("", "localhost"):  # On Windows, a look at it would reach a server.
            return Path(f"//{host}{spelled}")
        # Word on Windows writes a relative link with backslashes.
        path = Path(os.path.normpath(url2pathname(spelled).replace("\\", "/")))
        if kind_of(path.name) is FileKind.MEDIA:
            return None
        places = [path, self._here / path.relative_to(path.anchor)]
        places = [place for place in places if self._root_of(place)]
        names = (
            name
            for place in places
            for name in (place, f"{place}.md", f"{str(place).removesuffix('.html')}.md")
        )
        indexes = (place / name for place in places for name in ("index.md", "README.md"))
        # `Path.is_file` raises for a name that is too long.
        if file := next(filter(os.path.isfile, [*names, *indexes]), None):
            return Path(file)
        return None if any(map(os.path.isdir, places)) else path

    def url_of(self, path: Path) -> str:
        """The address under which a report shows the file."""
        shown = path.relative_to(self._here) if path.is_relative_to(self._here) else path
        return docs_url(shown.as_posix())

    def read(self, path: Path) -> Document:
        """The file, under a folder's rules for secrets and for symbolic links."""
        url = self.url_of(path)
        if not (root := self._root_of(path)):
            raise ReadError(
                f"{url} is outside the paths given and the working folder, so it is not read.",
                "refused",
            )
        if not os.path.lexists(path):
            raise ReadError(f"{url} does not exist.", "not_found")
        inner = docs_url(path.relative_to(root).as_posix())
        try:
            return replace(Folder(root, self._include).open(inner), url=url)
        except ReadError as error:
            if error.cause == "not_found":
                raise ReadError(f"{url} is hidden or behind a link, so it is not read.") from None
            raise ReadError(str(error).replace(inner, url), error.cause) from None

    def _root_of(self, path: Path) -> Path | None:
        return next((root for root in self._roots if path.is_relative_to(root)), None)
