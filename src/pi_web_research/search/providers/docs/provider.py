"""Search in a local folder of HTML, Markdown, text and PDF files."""

import asyncio
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pi_web_research.reading.parsing.extract import Parse
from pi_web_research.search.provider import Connection, Provider, ProviderError
from pi_web_research.search.providers.docs.folder import PDF, File, list_files, read_file
from pi_web_research.search.providers.docs.index import Index, rough_text
from pi_web_research.search.results import Query, SearchResult
from pi_web_research.types.errors import ReadError
from pi_web_research.types.page import Document
from pi_web_research.types.urls import DOCS_SCHEME, canonical

# A search of a huge folder answers from what it could index in this time, leaving a quick run
# the rest of its 90 seconds. The next search goes on from there.
INDEXING_SECONDS = 45.0
_PROBLEMS_SHOWN = 3  # Warnings share the report's few characters with the answer.


@dataclass
class _Shelf:
    """What is known of one folder."""

    index: Index = field(default_factory=Index)
    unreadable: dict[File, str] = field(default_factory=dict)
    indexing: asyncio.Lock = field(default_factory=asyncio.Lock)


class Docs(Provider):
    """The folder that `Settings.docs` names. Its pages are `docs:relative/path`."""

    name = "docs"
    hint = "The user's own folder of documents."
    only_when_named = True
    timeout = 70.0

    def __init__(self) -> None:
        self._shelves: dict[Path, _Shelf] = {}

    async def search(self, query: Query, connection: Connection) -> Sequence[SearchResult]:
        """Bring the index up to date with the folder, and search it."""
        connection.cost = 0.0
        folder = connection.settings.docs
        if folder is None:
            raise ProviderError("No folder to search. Name one with --docs DIR or `docs=`.")
        deadline = time.monotonic() + INDEXING_SECONDS
        if folder not in self._shelves:
            self._shelves[folder] = _Shelf()
        shelf = self._shelves[folder]
        async with shelf.indexing:
            files, problems = await asyncio.to_thread(_documents, folder)
            await asyncio.to_thread(shelf.index.keep_only, files)
            waiting = await _index(shelf, files, connection.parse, deadline)
        problems += [shelf.unreadable[file] for file in files if file in shelf.unreadable]
        if all(file in shelf.unreadable for file in files):
            advice = f"The folder {folder} has no HTML, Markdown, text or PDF file to read."
            raise ProviderError(" ".join([advice, *problems[:_PROBLEMS_SHOWN]]))
        connection.warnings += _warnings(problems, waiting, len(files))
        return await asyncio.to_thread(shelf.index.search, query.text, query.max_results)

    async def open(self, url: str, connection: Connection) -> Document | None:
        """A file that the folder lists. The URL is only ever a key, never a path."""
        folder = connection.settings.docs
        if folder is None or not url.startswith(DOCS_SCHEME):
            return None
        files, _ = await asyncio.to_thread(list_files, folder)
        if file := files.get(canonical(url)):
            return await asyncio.to_thread(read_file, file)
        raise ReadError(f"{url} is not among the documents of the docs folder.", "not_found")

    async def aclose(self) -> None:
        """Free the indexes."""
        while self._shelves:
            await asyncio.to_thread(self._shelves.popitem()[1].index.close)


def _documents(folder: Path) -> tuple[list[File], list[str]]:
    if not folder.is_dir():
        state = "is not a folder" if folder.exists() else "does not exist"
        raise ProviderError(f"{folder} {state}. Give --docs a folder of documents.")
    files, problems = list_files(folder)
    return list(files.values()), problems


async def _index(shelf: _Shelf, files: Iterable[File], parse: Parse, deadline: float) -> int:
    """Index the new files one by one, so that cancelling stops it. Returns how many are left."""
    new = [file for file in files if file not in shelf.index and file not in shelf.unreadable]
    # PDFs take longest, so they are the ones to miss the deadline.
    for done, file in enumerate(sorted(new, key=lambda file: file.content_type == PDF)):
        if time.monotonic() >= deadline:
            return len(new) - done
        try:
            if file.content_type == PDF:
                async with asyncio.timeout(deadline - time.monotonic()):
                    page = await parse(await asyncio.to_thread(read_file, file))
                title = "" if page.title == file.url else page.title
                await asyncio.to_thread(shelf.index.add, file, title, page.text)
            else:
                await asyncio.to_thread(_add_text, shelf.index, file)
        except TimeoutError:
            if done:
                return len(new) - done
            # It had all the time that there is, and would take it again at every search.
            shelf.unreadable[file] = f"{file.url} takes too long to read."
        except ReadError as error:
            message = str(error)
            shelf.unreadable[file] = message if file.url in message else f"{file.url}: {message}"
    return 0


def _add_text(index: Index, file: File) -> None:
    index.add(file, *rough_text(read_file(file)))


def _warnings(problems: Sequence[str], waiting: int, total: int) -> list[str]:
    warnings = []
    if problems:
        shown = " ".join(problems[:_PROBLEMS_SHOWN])
        warnings.append(f"Skipped {len(problems)} of the folder's files. {shown}")
    if waiting:
        warnings.append(
            f"There was no time to index {waiting} of the folder's {total} files. "
            "Name a smaller folder, or search again with the same Researcher."
        )
    return warnings
