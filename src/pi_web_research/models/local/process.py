"""A model in a process of its own, which every run, thread and event loop shares.

Importing PyTorch holds the interpreter's lock for long stretches, so a thread would not do.
"""

import asyncio
import atexit
import logging
import os
import threading
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue

from pi_web_research.concurrency.processes import Worker, WorkerError
from pi_web_research.models.local import worker
from pi_web_research.models.local.worker import DownloadProgress, Role, Score

__all__ = ["ModelError", "ModelProcess", "Pair", "Role", "shared_model", "stop_models"]

logger = logging.getLogger("pi_web_research")

Pair = tuple[str, str]


class ModelError(Exception):
    """The model cannot be used. The message fits after its name."""


class ModelProcess:
    """Starts loading at once, and then scores one pair at a time, in the order asked."""

    def __init__(self, role: Role, name: str, environment: Mapping[str, str]) -> None:
        self.role, self.name = role, name
        self.download: str | None = None
        """How far its download is, while there is one."""
        self.is_loaded = False
        self.error: str | None = None
        self._partial_files: list[Path] = []
        self._jobs: SimpleQueue[tuple[Pair, Future[Score]] | None] = SimpleQueue()
        self._lock = threading.Lock()
        # Threads that spin as they wait make a model several times slower on a busy machine.
        waiting = {"OMP_WAIT_POLICY": os.environ.get("OMP_WAIT_POLICY", "PASSIVE")}
        self._worker = Worker({**waiting, **environment}, self._note_download)
        # A daemon, or the program could not exit during a download.
        threading.Thread(target=self._serve, name=f"local {role}", daemon=True).start()

    async def score(self, first: str, second: str) -> Score:
        """Raises `ModelError`. If cancelled before its turn, the pair is never scored."""
        job: Future[Score] = Future()
        with self._lock:
            if self.error:
                raise ModelError(self.error)
            self._jobs.put(((first, second), job))
        return await asyncio.wrap_future(job)

    @property
    def has_failed(self) -> bool:
        """Also true of a process that ended while idle, whose `error` is not set yet."""
        return bool(self.error) or self._worker.has_ended

    def stop(self) -> None:
        """End the process, and delete a partial download, which the hub's client never resumes."""
        self._worker.kill()
        self._jobs.put(None)
        for file in self._partial_files:
            with suppress(OSError):
                file.unlink()

    def _note_download(self, progress: DownloadProgress) -> None:
        if not self.download:  # Logged too, since a program may have no progress callback.
            logger.warning("Downloading the %s %s, once.", self.role, self.name)
        self.download, self._partial_files = progress

    def _serve(self) -> None:
        job, fault = None, None
        with suppress(WorkerError):
            if not (fault := self._worker.call(worker.load, self.role, self.name)):
                self.is_loaded = True
                for pair, job in iter(self._jobs.get, None):
                    if job.set_running_or_notify_cancel():
                        job.set_result(self._worker.call(worker.score, *pair))
        self.stop()
        self._fail(fault or "stopped; it may have run out of memory", job)

    def _fail(self, fault: str, current: Future[Score] | None) -> None:
        with self._lock:
            self.error = fault
        if current and current.running():
            current.set_exception(ModelError(fault))
        while not self._jobs.empty():
            if (waiting := self._jobs.get()) and waiting[1].set_running_or_notify_cancel():
                waiting[1].set_exception(ModelError(fault))


# The key includes our process id. A forked child inherits these objects without the threads that
# serve them, and so needs its own.
_models: dict[tuple[int, Role, str], ModelProcess] = {}
_starting = threading.Lock()


def shared_model(role: Role, name: str, environment: Mapping[str, str]) -> ModelProcess:
    """The one process of this model, started anew only if it failed. Call it in a thread."""
    key = (os.getpid(), role, name)
    with _starting:
        if key in _models and _models[key].has_failed:
            _models.pop(key).stop()
        if key not in _models:
            _models[key] = ModelProcess(role, name, environment)
        return _models[key]


@atexit.register
def stop_models() -> None:
    """End every model's process."""
    for key in [key for key in _models if key[0] == os.getpid()]:
        _models.pop(key).stop()
