"""A model in a process of its own, which every run, thread and event loop shares.

Importing PyTorch holds the interpreter's lock for long stretches, so a thread would not do.
"""

import asyncio
import atexit
import json
import logging
import os
import subprocess
import sys
import threading
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Literal

logger = logging.getLogger("pi_web_research")

Role = Literal["judge", "reranker"]
Pair = tuple[str, str]

COMMAND = [sys.executable, "-P", str(Path(__file__).with_name("worker.py"))]


@dataclass(frozen=True)
class Score:
    """What a model made of two texts."""

    value: float | str
    """A number, or why there is none, in words that fit after "the model"."""
    seconds: float
    """Of CPU time."""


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
        self._jobs: SimpleQueue[tuple[Pair, Future[Score]] | None] = SimpleQueue()
        self._lock = threading.Lock()
        self._process = subprocess.Popen(
            [*COMMAND, role, name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            # Threads that spin as they wait make a model several times slower on a busy machine.
            env={"OMP_WAIT_POLICY": "PASSIVE", **os.environ, **environment},
            start_new_session=True,  # Ctrl-C is meant for a run, not for what all runs share.
        )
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
        """Even if it ended while idle, which sets no `error` until the next pair."""
        return bool(self.error) or self._process.poll() is not None

    def stop(self) -> None:
        """End the process. It may take a moment more, to delete a partial download."""
        self._process.terminate()
        self._jobs.put(None)

    def _serve(self) -> None:
        job, fault = None, "stopped; it may have run out of memory"
        try:
            # Leaving the block closes the pipes and reaps the process.
            with suppress(OSError, ValueError), self._process:
                while "progress" in (reply := self._reply()):
                    if not self.download:  # For a program that listens to no progress.
                        logger.warning("Downloading the %s %s, once.", self.role, self.name)
                    self.download = reply["progress"]
                if "error" in reply:
                    fault = reply["error"]
                    return
                self.is_loaded = True
                for pair, job in iter(self._jobs.get, None):
                    if job.set_running_or_notify_cancel():
                        job.set_result(self._score(pair))
        finally:
            self._fail(fault, job)

    def _score(self, pair: Pair) -> Score:
        assert self._process.stdin
        # A tokenizer refuses lone surrogates.
        line = json.dumps(pair, ensure_ascii=False).encode(errors="replace")
        self._process.stdin.write(line + b"\n")
        self._process.stdin.flush()
        return Score(**self._reply())

    def _reply(self) -> Any:
        """Raises `ValueError` once the process has ended."""
        assert self._process.stdout
        return json.loads(self._process.stdout.readline())

    def _fail(self, fault: str, current: Future[Score] | None) -> None:
        with self._lock:
            self.error = fault
        if current and current.running():
            current.set_exception(ModelError(fault))
        while not self._jobs.empty():
            if (waiting := self._jobs.get()) and waiting[1].set_running_or_notify_cancel():
                waiting[1].set_exception(ModelError(fault))


# By process id too: a forked child has the pipes of its parent's models, but not their threads.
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
