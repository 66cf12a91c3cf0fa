"""Bringing an index up to date with its folder."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import aclosing
from dataclasses import dataclass, field
from itertools import islice

from pi_web_research.concurrency.imports import load_in_thread
from pi_web_research.concurrency.processes import WorkerError
from pi_web_research.concurrency.tasks import gather
from pi_web_research.folder.coverage import RefreshStatus
from pi_web_research.folder.entries import IndexEntry, entries_of
from pi_web_research.folder.files import Excluded, File, Folder
from pi_web_research.folder.index import FolderIndex
from pi_web_research.folder.kinds import suffix_of
from pi_web_research.reading.parsing.formats import BINARY_SUFFIXES
from pi_web_research.reading.parsing.workers import MAX_THREAD_BYTES, Workers, is_small
from pi_web_research.reading.reader import EXTRA_TIME_PER_MB
from pi_web_research.types.errors import ReadError, UsageError
from pi_web_research.types.page import MB

# Every search lists the folder first, and at this size that alone takes seconds.
MAX_FILES = 200_000
# One process writes the index, and it cannot keep up with more than this many that parse.
_PROCESSES = min(os.cpu_count() or 1, 8)
# A batch is about a second's work, which is the most that an interruption loses.
_BATCH_FILES, _BATCH_BYTES = 200, MB // 2
_LISTED_AT_ONCE = 1_000
# A file may have timed out because the machine was busy. But every search would wait for the next
# attempt at one that is really too slow, so attempts are this many seconds apart.
_RETRY_AFTER_TIMEOUT = 3600


@dataclass
class Refresh:
    """One pass over a folder. Cancelling it keeps every batch that was finished."""

    folder: Folder
    index: FolderIndex
    read_timeout: float
    status: RefreshStatus = field(default_factory=RefreshStatus)

    async def run(self) -> None:
        """Raises `UsageError` for a folder with too many files."""
        await asyncio.to_thread(self.index.clear_listing)
        walk = self.folder.walk()
        while await asyncio.to_thread(self._list_some, walk):
            if self.status.files > MAX_FILES:
                raise UsageError(
                    f"{self.folder.root} has over {MAX_FILES:,} files to index, the limit. "
                    "Name one of its subfolders."
                )
        outdated = iter(await asyncio.to_thread(self.index.outdated))
        while paths := list(islice(outdated, _BATCH_FILES)):
            await asyncio.to_thread(self.index.forget, paths)
        self.status.due = await asyncio.to_thread(self.index.trim_listing)
        self.status.is_listed = True
        if self.status.due:
            async with aclosing(Workers(_PROCESSES)) as workers:
                await gather(self._index_batches(workers) for _ in range(_PROCESSES))

    def _list_some(self, walk: Iterator[File | Excluded | ReadError]) -> bool:
        """Returns whether there was anything left to list."""
        found = list(islice(walk, _LISTED_AT_ONCE))
        files = [each for each in found if isinstance(each, File)]
        excluded = [each for each in found if isinstance(each, Excluded)]
        self.index.add_to_listing(files, [each for each in excluded if each.version])
        self.status.files += len(files)
        self.status.excluded.update((each.reason, suffix_of(each.path)) for each in excluded)
        self.status.unreachable += [str(each) for each in found if isinstance(each, ReadError)]
        return bool(found)

    async def _index_batches(self, workers: Workers) -> None:
        while batch := await asyncio.to_thread(self.index.take, _BATCH_FILES, _BATCH_BYTES):
            files = await asyncio.to_thread(self.index.lacking, batch)
            # A few small files are done sooner than a process would have started.
            if len(batch) == self.status.due and await asyncio.to_thread(_are_small, files):
                await asyncio.to_thread(self.index.add, await load_in_thread(entries_of, files))
            else:
                for job in _jobs(files):
                    await self._index_in_process(workers, job)
            self.status.done += len(batch)

    async def _index_in_process(self, workers: Workers, files: list[File]) -> None:
        """The files get the time that a read would have. If they fail, each is tried alone."""
        megabytes = sum(file.size for file in files) / MB
        try:
            async with asyncio.timeout(self.read_timeout * (1 + EXTRA_TIME_PER_MB * megabytes)):
                entries = await workers.run(entries_of, files)
        except (TimeoutError, WorkerError) as error:
            if len(files) > 1:
                for file in files:
                    await self._index_in_process(workers, [file])
                return
            entries = [_failed(files[0], error)]
        await asyncio.to_thread(self.index.add, entries)


def _jobs(files: list[File]) -> list[list[File]]:
    """Text files together, and then each PDF or Office file alone, as one may take very long."""
    texts = [file for file in files if suffix_of(file.path) not in BINARY_SUFFIXES]
    others = [[file] for file in files if suffix_of(file.path) in BINARY_SUFFIXES]
    return [texts, *others] if texts else others


def _are_small(files: list[File]) -> bool:
    try:
        is_little = sum(file.size for file in files) <= MAX_THREAD_BYTES
        return is_little and all(is_small(file.read().body) for file in files)
    except ReadError:
        return False


def _failed(file: File, error: Exception) -> IndexEntry:
    if isinstance(error, WorkerError):  # The system may have killed the process, or not started it.
        problem, wait = "broke the parser.", 0
    else:
        problem = "takes too long to read. `pi-web-research index DIR` tries it again."
        wait = _RETRY_AFTER_TIMEOUT
    return IndexEntry(file.path, file.version, problem=f"{file.url} {problem}", retry_after=wait)
