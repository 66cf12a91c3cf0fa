"""Parsing away from the event loop: small pages in a thread, the rest in killable processes."""

import asyncio
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import TypeVar

from pi_web_research.reading.parsing.parse import is_pdf, parse
from pi_web_research.reading.parsing.worker_loop import attempt, unparsable
from pi_web_research.reading.time_limit import uncounted
from pi_web_research.types.errors import ReadError
from pi_web_research.types.page import Document, Page

T = TypeVar("T")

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


class Parsers:
    """Runs `parser`, a module-level function. Processes start when needed and are used again."""

    def __init__(self, parser: Callable[[Document], Page] = parse) -> None:
        self._parser = parser
        self._threads: ThreadPoolExecutor | None = None
        # One page at a time: more threads would parse no faster, and all compete for the GIL.
        self._thread_turn = asyncio.Lock()
        self._thread_job: Future[Page | ReadError] | None = None
        self._worker_turns = asyncio.Semaphore(MAX_WORKERS)
        self._workers: set[_Worker] = set()
        self._idle: list[_Worker] = []

    async def parse(self, document: Document) -> Page:
        """The page, or a `ReadError`. Cancelling kills the process that was parsing it."""
        outcome = await self._in_thread(document) if is_small(document.body) else None
        outcome = outcome or await self._in_process(document)
        if isinstance(outcome, ReadError):
            raise outcome
        return outcome

    async def warm_up(self) -> None:
        """Load the parser here and in one process; worth doing while a search is under way."""
        if not self._workers:
            await asyncio.gather(self._in_thread(_SAMPLE), self._in_process(_SAMPLE))

    async def aclose(self) -> None:
        """End every process."""
        self._idle.clear()
        await asyncio.gather(*map(self._end, list(self._workers)))
        if self._threads:
            self._threads.shutdown(wait=False)
            self._threads = None

    async def _in_thread(self, document: Document) -> Page | ReadError | None:
        """The outcome; `None` when the loop is busy, or the thread is stuck on an earlier page."""
        async with _turn(self._thread_turn):
            is_stuck = self._thread_job and not self._thread_job.done()
            if is_stuck or len(asyncio.all_tasks()) > MAX_TASKS_BESIDE_THREAD:
                return None
            self._thread_job = self._submit(lambda: attempt(self._parser, document))
            outcome = asyncio.wrap_future(self._thread_job)
            await asyncio.wait([outcome], timeout=THREAD_PATIENCE_SECONDS)
        return await outcome

    async def _in_process(self, document: Document) -> Page | ReadError:
        async with _turn(self._worker_turns):
            worker = self._idle.pop() if self._idle else _Worker()
            self._workers.add(worker)
            try:
                job = self._submit(lambda: worker.run(self._parser, document))
                outcome = await asyncio.wrap_future(job)
            except BaseException as error:
                await self._end(worker)
                if not isinstance(error, Exception):
                    raise
                return unparsable(document, "the parser's process failed")
            if worker in self._workers:
                self._idle.append(worker)
            return outcome

    async def _end(self, worker: "_Worker") -> None:
        if worker in self._workers:
            self._workers.remove(worker)
            # Shielded, since a second cancellation would withdraw the kill before it is sent.
            await asyncio.shield(asyncio.wrap_future(self._submit(worker.end)))

    def _submit(self, work: Callable[[], T]) -> Future[T]:
        # A thread to wait on each process, one to end each, and one to parse: nothing queues.
        self._threads = self._threads or ThreadPoolExecutor(2 * MAX_WORKERS + 1)
        return self._threads.submit(work)


class _Worker:
    """One process. Both methods block, and `end` may be called while `run` is under way."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._ended = False
        self._lock = threading.Lock()

    def run(self, parser: Callable[[Document], Page], document: Document) -> Page | ReadError:
        with self._lock:
            if self._ended:
                raise EOFError
            # The system may have killed it while it was idle.
            if not self._process or self._process.poll() is not None:
                self._stop()
                self._process = _start()
            jobs, outcomes = self._process.stdin, self._process.stdout
        assert jobs and outcomes
        pickle.dump((parser, document), jobs)
        jobs.flush()
        outcome: Page | ReadError = pickle.load(outcomes)
        return outcome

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
        len(body) <= MAX_THREAD_BYTES and body.count(b"<") <= MAX_THREAD_TAGS and not is_pdf(body)
    )


def import_path(entries: list[str], working: Path, own: Path) -> list[str]:
    """Our import path without the working directory, unless this package is installed there."""
    kept = [entry for entry in entries if (working / entry).resolve() != working]
    return [*kept, str(own)]


def _start() -> subprocess.Popen[bytes]:
    path = import_path(sys.path, Path.cwd().resolve(), Path(__file__).parents[3])
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _BOOT, *path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env={name: value for name, value in os.environ.items() if name != "PYTHONPATH"},
    )


@asynccontextmanager
async def _turn(turns: asyncio.Lock | asyncio.Semaphore) -> AsyncIterator[None]:
    with uncounted():
        await turns.acquire()
    try:
        yield
    finally:
        turns.release()
