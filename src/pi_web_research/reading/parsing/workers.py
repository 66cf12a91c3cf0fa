"""Parsing away from the event loop: small pages in a thread, the rest in killable processes."""

import asyncio
import contextvars
import math
import os
import sys
import weakref
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar, TypeVarTuple

from pi_web_research.concurrency.imports import import_lock
from pi_web_research.concurrency.processes import Worker, WorkerError
from pi_web_research.reading.parsing.formats import is_binary_document
from pi_web_research.reading.parsing.parse import parse
from pi_web_research.reading.parsing.worker_jobs import (
    MAX_MEMORY_BYTES,
    attempt,
    parser_fault,
    within_limits,
)
from pi_web_research.reading.time_limit import queued
from pi_web_research.types.errors import ReadError
from pi_web_research.types.page import Document, Page

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

# A thread cannot be killed, so it gets only what is too small to keep a parser busy for long.
MAX_THREAD_BYTES = 64 * 1024
MAX_THREAD_TAGS = 3000
# Beside a parsing thread, the loop waits 5 ms for the GIL after each system call. That is nothing
# to a few runs, and adds up to long stalls for many.
MAX_TASKS_BESIDE_THREAD = 50
# Longer than any ordinary small page takes. Past it, the pages behind go to the processes.
THREAD_PATIENCE_SECONDS = 0.5
# At least two, so that one slow page holds up no other; each takes some 50 MB.
MAX_WORKERS = min(max(os.cpu_count() or 2, 2), 4)
# Only Linux lets a process limit its own memory. Elsewhere it is measured this often.
MEMORY_CHECK_SECONDS = None if sys.platform == "linux" else 0.1

_SAMPLE = Document("https://example.com/", b"<title>Sample</title><p>Some text.", "text/html")


class Parsers:
    """Runs `parser`, a module-level function, on documents."""

    def __init__(self, parser: Callable[[Document], Page] = parse) -> None:
        self._parser = parser
        self._workers = Workers()
        # One page at a time: more threads would parse no faster, and all compete for the GIL.
        self._thread = ThreadPoolExecutor(1)
        self._thread_turn = asyncio.Lock()
        self._thread_job: Future[Any] | None = None

    async def parse(self, document: Document) -> Page:
        """The page, or a `ReadError`. Cancelling kills the process that was parsing it."""
        return await self.parse_with(self._parser, document)

    async def parse_with(self, parser: Callable[[Document], T], document: Document) -> T:
        """As `parse`, with another module-level function."""
        outcome = await self._in_thread(parser, document) if is_small(document.body) else None
        outcome = outcome or await self._in_process(parser, document)
        if isinstance(outcome, ReadError):
            raise outcome
        return outcome

    async def warm_up(self) -> None:
        """Load the parser here and in one process; worth doing while a search is under way."""
        if not self._workers.is_started:
            ways = self._in_thread(self._parser, _SAMPLE), self._in_process(self._parser, _SAMPLE)
            await asyncio.gather(*ways)

    async def aclose(self) -> None:
        """End every process."""
        await self._workers.aclose()
        self._thread.shutdown(wait=False)
        self._thread = ThreadPoolExecutor(1)

    async def _in_thread(
        self, parser: Callable[[Document], T], document: Document
    ) -> T | ReadError | None:
        """The outcome; `None` when the loop is busy, or the thread is held up by other work."""
        async with queued(self._thread_turn):
            is_stuck = self._thread_job and not self._thread_job.done()
            if is_stuck or len(asyncio.all_tasks()) > MAX_TASKS_BESIDE_THREAD:
                return None
            self._thread_job = job = self._thread.submit(self._attempt_in_turn, parser, document)
            outcome = asyncio.wrap_future(job)
            await asyncio.wait([outcome], timeout=THREAD_PATIENCE_SECONDS)
        return await outcome

    def _attempt_in_turn(
        self, parser: Callable[[Document], T], document: Document
    ) -> T | ReadError | None:
        """A parser imports each format's libraries when it first meets that format."""
        if not import_lock.acquire(timeout=THREAD_PATIENCE_SECONDS):
            return None
        try:
            return attempt(parser, document)
        finally:
            import_lock.release()

    async def _in_process(
        self, parser: Callable[[Document], T], document: Document
    ) -> T | ReadError:
        try:
            return await self._workers.run(attempt, parser, document)
        except WorkerError:
            return parser_fault(document, "the parser's process failed")


class Workers:
    """Up to `size` processes, by default `MAX_WORKERS`, which start when needed and are used again.

    They end with `aclose`, with their event loop, or with this object, whichever comes first.
    """

    def __init__(self, size: int | None = None) -> None:
        self._size = size or MAX_WORKERS
        self._turns = asyncio.Semaphore(self._size)
        self._all: set[Worker] = set()
        self._idle: list[Worker] = []
        self._threads = _waiting_threads(self._size)
        self._loop_guard: weakref.finalize[..., asyncio.TimerHandle] | None = None
        weakref.finalize(self, _end_all, self._all, self._idle)

    @property
    def is_started(self) -> bool:
        """Whether there is any process."""
        return bool(self._all)

    async def run(self, function: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
        """Call a module-level function in a process, which is killed if this is cancelled.

        The function should return its errors: raising ends the process, with a `WorkerError` here.
        """
        self._end_with_loop()
        async with queued(self._turns):
            worker = self._idle.pop() if self._idle else Worker()
            if worker.has_ended:  # The system killed it while it was idle.
                await self._end(worker)
                worker = Worker()
            self._all.add(worker)
            job = asyncio.wrap_future(
                self._threads.submit(worker.call, within_limits, function, arguments)
            )
            try:
                while not (await asyncio.wait([job], timeout=MEMORY_CHECK_SECONDS))[0]:
                    if _memory_of(worker) > MAX_MEMORY_BYTES:
                        raise WorkerError
                result: T = job.result()
            except BaseException:
                job.cancel()
                await self._end(worker)
                raise
            if worker in self._all:
                self._idle.append(worker)
            return result

    async def aclose(self) -> None:
        """End every process."""
        self._idle.clear()
        await asyncio.gather(*map(self._end, list(self._all)))
        self._threads.shutdown(wait=False)
        self._threads = _waiting_threads(self._size)
        if self._loop_guard and (guarded := self._loop_guard.detach()):
            guarded[0].cancel()

    def _end_with_loop(self) -> None:
        """asyncio has no hook for a loop's closing, but closing drops the timers that it holds."""
        if not (self._loop_guard and self._loop_guard.alive):
            loop = asyncio.get_running_loop()
            timer = loop.call_later(math.inf, lambda: None, context=contextvars.Context())
            self._loop_guard = weakref.finalize(timer, _end_all, self._all, self._idle)

    async def _end(self, worker: Worker) -> None:
        if worker in self._all:
            self._all.remove(worker)
            # Shielded, since a second cancellation would withdraw the kill before it is sent.
            await asyncio.shield(asyncio.wrap_future(self._threads.submit(worker.kill)))


def _waiting_threads(processes: int) -> ThreadPoolExecutor:
    """A thread to wait on each process and one to end each, so that nothing queues."""
    return ThreadPoolExecutor(2 * processes)


def _end_all(workers: set[Worker], idle: list[Worker]) -> None:
    idle.clear()
    while workers:
        workers.pop().kill()


def _memory_of(worker: Worker) -> int:
    """Its resident bytes. On Windows, a virtual environment's Python is a launcher's child."""
    import psutil

    with suppress(psutil.Error):
        if worker.pid:
            process = psutil.Process(worker.pid)
            return sum(each.memory_info().rss for each in (process, *process.children()))
    return 0


def is_small(body: bytes) -> bool:
    """Whether a document is safe to parse in a thread."""
    return (
        len(body) <= MAX_THREAD_BYTES
        and body.count(b"<") <= MAX_THREAD_TAGS
        and not is_binary_document(body)
    )
