"""From a file to what the index keeps of it. This is the work of the indexing processes."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from pi_web_research.folder.files import ExcludedError, File, SkipReason
from pi_web_research.folder.kinds import HTML, suffix_of
from pi_web_research.reading.parsing.parse import parse
from pi_web_research.reading.parsing.worker_jobs import ParserFaultError, attempt
from pi_web_research.text.cleaning import one_line
from pi_web_research.text.words import terms
from pi_web_research.types.blocks import plain_text
from pi_web_research.types.errors import ReadError
from pi_web_research.types.page import Document, Page

_LONGEST_TITLE = 200


class IndexRow(NamedTuple):
    """A passage: three fields of terms that are matched, and the text that is shown."""

    name: str
    heading: str
    body: str
    text: str


@dataclass(frozen=True)
class IndexEntry:
    """A file's passages, or the reason why it has none."""

    path: str
    version: str
    checksum: int = 0
    title: str = ""
    published: date | None = None
    rows: Sequence[IndexRow] = ()
    problem: str | None = None
    retry_after: float | None = None
    """For a problem that may not be the file's own: the seconds after which to try it again."""


def entries_of(files: Iterable[File]) -> list[IndexEntry]:
    """An entry for each file."""
    return [_entry(file) for file in files]


def checksum(document: Document) -> int:
    """Tells whether a file still has the bytes that were indexed."""
    return zlib.crc32(document.body)


def _entry(file: File) -> IndexEntry:
    try:
        document = file.read()
    except ExcludedError:
        return IndexEntry(file.path, file.version, problem=SkipReason.OWN_OUTPUT.value)
    except ReadError as error:
        return _unreadable(file, error)
    page = attempt(_page, document)
    if isinstance(page, ReadError):
        return _unreadable(file, page)
    # A page with no title of its own is called by its file's name, which the path says better.
    title = "" if page.title in (file.url, file.path.rpartition("/")[2]) else page.title
    title = one_line(title, _LONGEST_TITLE)
    name = _terms(f"{title} {file.path[: -len(suffix_of(file.path)) or None]}")
    rows = []
    for passage in page.passages:
        text = "\n\n".join(plain_text([block]) for block in passage.blocks)
        rows.append(IndexRow(name, _terms(passage.heading), _terms(text), text))
    return IndexEntry(
        file.path,
        file.version,
        checksum(document),
        title=title or one_line(file.path, _LONGEST_TITLE),
        published=page.published,
        rows=rows or [IndexRow(name, "", "", "")],
    )


def _unreadable(file: File, error: ReadError) -> IndexEntry:
    problem = str(error) if file.url in str(error) else f"{file.url}: {error}"
    # A share that is down, a locked file or a fault of ours may be gone by the next search.
    may_pass = isinstance(error, ParserFaultError) or isinstance(error.__cause__, OSError)
    return IndexEntry(file.path, file.version, problem=problem, retry_after=0 if may_pass else None)


def _page(document: Document) -> Page:
    if document.content_type != HTML:
        return parse(document)
    from pi_web_research.folder.skimming import skim

    return skim(document) or parse(document)


def _terms(text: str) -> str:
    return " ".join(terms(text))
