"""Parsing away from the event loop: small pages in a thread, the rest in killable processes."""

import asyncio
import contextvars
import math
import os
import pickle
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, TypeVarTuple

from pi_web_research.reading.parsing.formats import is_binary_document
from pi_web_research.reading.parsing.parse import parse
from pi_web_research.reading.parsing.worker_loop import attempt, unparsable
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
# At least two, so that one crawling page holds up no other; each takes some 50 MB.
MAX_WORKERS = min(max(os.cpu_count() or 2, 2), 4)

_SAMPLE = Document("https://example.com/", b"<title>Sample</title><p>Some text.", "text/html")
_BOOT = (
    "import sys; sys.path[:] = sys.argv[1:]; "
    "from pi_web_research.reading.parsing.worker_loop import serve; serve()"
)


class WorkerError(Exception):
    """A process died, or could not start, and so gave no result."""


class Parsers:
    """Runs `parser`, a module-level function, on documents."""

    def __init__(self, parser: Callable[[Document], Page] = parse) -> None:
        self._parser = parser
        self._workers = Workers()
        # One page at a time: more threads would parse no faster, and all compete for the GIL.
        self._thread = ThreadPoolExecutor(1)
        self._thread_turn = asyncio.Lock()
        self._thread_job: Future[Page | ReadError] | None = None

    async def parse(self, document: Document) -> Page:
        """The page, or a `ReadError`. Cancelling kills the process that was parsing it."""
        outcome = await self._in_thread(document) if is_small(document.body) else None
        outcome = outcome or await self._in_process(document)
        if isinstance(outcome, ReadError):
            raise outcome
        return outcome

    async def warm_up(self) -> None:
        """Load the parser here and in one process; worth doing while a search is under way."""
        if not self._workers.is_started:
            await asyncio.gather(self._in_thread(_SAMPLE), self._in_process(_SAMPLE))

    async def aclose(self) -> None:
        """End every process."""
        await self._workers.aclose()
        self._thread.shutdown(wait=False)
        self._thread = ThreadPoolExecutor(1)

    async def _in_thread(self, document: Document) -> Page | ReadError | None:
        """The outcome; `None` when the loop is busy, or the thread is stuck on an earlier page."""
        async with queued(self._thread_turn):
            is_stuck = self._thread_job and not self._thread_job.done()
            if is_stuck or len(asyncio.all_tasks()) > MAX_TASKS_BESIDE_THREAD:
                return None
            self._thread_job = self._thread.submit(attempt, self._parser, document)
            outcome = asyncio.wrap_future(self._thread_job)
            await asyncio.wait([outcome], timeout=THREAD_PATIENCE_SECONDS)
        return await outcome

    async def _in_process(self, document: Document) -> Page | ReadError:
        try:
            return await self._workers.run(attempt, self._parser, document)
        except WorkerError:
            return unparsable(document, "the parser's process failed")


class Workers:
    """Up to `size` processes, by default `MAX_WORKERS`, which start when needed and are used again.

    They end with `aclose`, with their event loop, or with this object, whichever comes first.
    """

    def __init__(self, size: int | None = None) -> None:
        self._size = size or MAX_WORKERS
        self._turns = asyncio.Semaphore(self._size)
        self._all: set[_Worker] = set()
        self._idle: list[_Worker] = []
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
            worker = self._idle.pop() if self._idle else _Worker()
            self._all.add(worker)
            try:
                job = self._threads.submit(worker.run, function, arguments)
                result: T = await asyncio.wrap_future(job)
            except BaseException as error:
                await self._end(worker)
                if isinstance(error, Exception):
                    raise WorkerError from error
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

    async def _end(self, worker: "_Worker") -> None:
        if worker in self._all:
            self._all.remove(worker)
            # Shielded, since a second cancellation would withdraw the kill before it is sent.
            await asyncio.shield(asyncio.wrap_future(self._threads.submit(worker.end)))


def _waiting_threads(processes: int) -> ThreadPoolExecutor:
    """A thread to wait on each process and one to end each, so that nothing queues."""
    return ThreadPoolExecutor(2 * processes)


def _end_all(workers: "set[_Worker]", idle: "list[_Worker]") -> None:
    idle.clear()
    while workers:
        workers.pop().end()


class _Worker:
    """One process. Both methods block, and `end` may be called while `run` is under way."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._ended = False
        self._lock = threading.Lock()

    def run(self, function: Callable[..., Any], arguments: tuple[object, ...]) -> Any:
        with self._lock:
            if self._ended:
                raise EOFError
            # The system may have killed it while it was idle.
            if not self._process or self._process.poll() is not None:
                self._stop()
                self._process = _start()
            jobs, outcomes = self._process.stdin, self._process.stdout
        assert jobs and outcomes
        pickle.dump((function, arguments), jobs)
        jobs.flush()
        return pickle.load(outcomes)

    def end(self) -> None:
        with self._lock:
            self._ended = True
            self._stop()

    def _stop(self) -> None:
        if self._process:
            # Leaving the block closes the pipes and reaps the process.
            with suppress(OSError), self._process:
                self._process.kill()


def is_small(body: bytes) -> bool:
    """Whether a document is safe to parse in a thread."""
    return (
        len(body) <= MAX_THREAD_BYTES
        and body.count(b"<") <= MAX_THREAD_TAGS
        and not is_binary_document(body)
    )


def _import_path() -> list[str]:
    """Our import path without the working directory, unless this package is installed there."""
    try:
        working = Path.cwd().resolve()
        kept = [entry for entry in sys.path if (working / entry).resolve() != working]
    except FileNotFoundError:  # The working directory has been deleted.
        kept = [entry for entry in sys.path if Path(entry).is_absolute()]
    return [*kept, str(Path(__file__).parents[3])]


def _start() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _BOOT, *_import_path()],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env={name: value for name, value in os.environ.items() if name != "PYTHONPATH"},
    )
