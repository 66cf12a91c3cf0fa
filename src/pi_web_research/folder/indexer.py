"""A folder with its index: refreshed in the background, searched meanwhile, replaced if damaged."""

import asyncio
import sqlite3
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TypeVar

from pi_web_research.concurrency.tasks import cancel
from pi_web_research.config.settings import Settings
from pi_web_research.folder.coverage import IndexCoverage, RefreshStatus
from pi_web_research.folder.entries import checksum
from pi_web_research.folder.files import Folder
from pi_web_research.folder.index import FileMatch, FolderIndex, index_path, is_damage
from pi_web_research.folder.ranking import copies_last, newest_first
from pi_web_research.folder.refresh import Refresh
from pi_web_research.types.errors import ReadError
from pi_web_research.types.urls import docs_url

T = TypeVar("T")

# How long after a refresh began a search still waits for it: a third of a quick run.
WAIT_SECONDS = 30.0
# A search ranks this many files for each one that is wanted, as some may be copies of others.
_SPARE_FOR_COPIES = 4


@dataclass(frozen=True)
class _Running:
    refresh: Refresh
    task: asyncio.Task[None]
    started: float


class Indexer:
    """Any number of searches may share one. Raises `UsageError` for a folder that is too large."""

    def __init__(self, folder: Folder, settings: Settings) -> None:
        self.folder = folder
        self.path = index_path(folder.root, settings)
        """Where the index is saved; `None` when it is in memory."""
        self.why_not_saved: str | None = None
        """Set when the index is in memory although it had a cache folder."""
        self._read_timeout = settings.read_timeout
        self._index: FolderIndex | None = None
        self._opening = asyncio.Lock()
        self._running: _Running | None = None

    @property
    def status(self) -> RefreshStatus:
        """How far the latest refresh has come."""
        return self._running.refresh.status if self._running else RefreshStatus()

    async def build(self) -> IndexCoverage:
        """Index all that is new or changed, and try again the files that could not be read."""

        async def work(index: FolderIndex) -> IndexCoverage:
            await asyncio.to_thread(index.forget_problems)
            running = self._refresh(index)
            await running.task
            return await _coverage(index, running.refresh.status)

        return await self._with_index(work)

    async def search(
        self, terms: Sequence[str], limit: int, *, seconds: float = WAIT_SECONDS
    ) -> tuple[list[FileMatch], IndexCoverage]:
        """The best files among those that are indexed within `seconds`."""
        deadline = time.monotonic() + min(seconds, WAIT_SECONDS)

        async def work(index: FolderIndex) -> tuple[list[FileMatch], IndexCoverage]:
            # A refresh that began earlier may have listed the folder before its last change.
            await self._wait(index, deadline)
            running = self._refresh(index)
            await self._wait(index, deadline)
            if running.task.done():
                running.task.result()
            # Counted first, so that nothing counts as indexed which the search did not see.
            coverage = await _coverage(index, running.refresh.status)
            matches, stale = await asyncio.to_thread(self._checked_matches, index, terms, limit)
            return matches, replace(coverage, waiting=coverage.waiting + stale)

        return await self._with_index(work)

    def _refresh(self, index: FolderIndex) -> _Running:
        """The refresh that is under way, or else a new one."""
        if self._running is None or self._running.task.done():
            refresh = Refresh(self.folder, index, self._read_timeout)
            task = asyncio.create_task(refresh.run())
            # If it fails with nobody waiting, the next search meets the same error.
            task.add_done_callback(lambda ended: ended.cancelled() or ended.exception())
            self._running = _Running(refresh, task, time.monotonic())
        return self._running

    async def _wait(self, index: FolderIndex, deadline: float) -> None:
        """Give the refresh that is under way its time, if there is one."""
        if (running := self._running) and not running.task.done():
            until = min(deadline, running.started + WAIT_SECONDS)
            await asyncio.wait([running.task], timeout=until - time.monotonic())
        if index is not self._index:
            raise sqlite3.OperationalError("the index was closed in the meantime")

    def _checked_matches(
        self, index: FolderIndex, terms: Sequence[str], limit: int
    ) -> tuple[list[FileMatch], int]:
        """The matches whose files are as they were indexed, and how many others were dropped."""
        found = index.search(terms, limit * _SPARE_FOR_COPIES) if terms else []
        terms_of = cache(index.terms_of)
        matches = copies_last(newest_first(found, terms, terms_of), terms, terms_of)[:limit]
        current = []
        for match in matches:
            # A file that cannot be opened keeps its entry, as another `--include` may want it.
            with suppress(ReadError):
                if checksum(self.folder.open(docs_url(match.path))) == match.checksum:
                    current.append(match)
                else:
                    index.forget([match.path])
        return current, len(matches) - len(current)

    async def _with_index(self, work: Callable[[FolderIndex], Awaitable[T]]) -> T:
        """Do the work on the saved index; if that fails, on a new one; and then in memory."""
        may_rebuild = True
        while True:
            index = None
            try:
                async with self._opening:
                    index = self._index = self._index or await asyncio.to_thread(
                        FolderIndex, self.path
                    )
                return await work(index)
            except sqlite3.DatabaseError as error:
                async with self._opening:
                    if index is not self._index:
                        continue  # Another search has replaced it.
                    if self.path is None:
                        raise
                    rebuilds, may_rebuild = may_rebuild and is_damage(error), False
                    if not rebuilds:
                        self.why_not_saved = _why_not_saved(self.path, error)
                        self.path = None
                    await self.aclose(delete=rebuilds)

    async def aclose(self, *, delete: bool = False) -> None:
        """Stop indexing, and close the index."""
        index, running = self._index, self._running
        self._index = self._running = None
        if running:
            await cancel([running.task])
        if index:
            await asyncio.to_thread(index.close, delete=delete)


async def _coverage(index: FolderIndex, status: RefreshStatus) -> IndexCoverage:
    return IndexCoverage(status, status.due - status.done, await asyncio.to_thread(index.problems))


def _why_not_saved(path: Path, error: Exception) -> str:
    return (
        f"The folder's index cannot be saved in {path.parents[1]} ({error}). "
        "Set PI_WEB_RESEARCH_CACHE to a folder that can be written."
    )
