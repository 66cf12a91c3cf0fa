"""Calling functions in a subprocess, which can be killed where a thread cannot.

A call goes to the process's stdin as a pickled function with its arguments. On its stdout come any
number of `_Interim` messages, and then the pickled result. `multiprocessing` would not do: it
forks, or runs the user's script again in the child.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeVar, TypeVarTuple

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

_BOOT = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
_replies: IO[bytes]


class WorkerError(Exception):
    """A process died, or could not start, and so gave no result."""


class _Interim(NamedTuple):
    value: object


class Worker:
    """One process, started by its first call. `kill` may come from another thread at any time."""

    def __init__(
        self,
        environment: Mapping[str, str] | None = None,
        on_progress: Callable[[Any], object] = lambda _: None,
    ) -> None:
        self._environment = environment or {}
        self._on_progress = on_progress
        self._process: subprocess.Popen[bytes] | None = None
        self._is_killed = False
        self._lock = threading.Lock()

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process else None

    @property
    def has_ended(self) -> bool:
        """Whether it was killed, by us or by the system."""
        return self._is_killed or bool(self._process and self._process.poll() is not None)

    def call(self, function: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
        """Run a module-level function in the process, and block until it returns.

        The function should return its errors: raising ends the process, with a `WorkerError` here.
        """
        try:
            with self._lock:
                if self._is_killed:
                    raise EOFError
                process = self._process = self._process or _start(self._environment)
            assert process.stdin and process.stdout
            _send((function, arguments), process.stdin)
            while isinstance(reply := pickle.load(process.stdout), _Interim):
                self._on_progress(reply.value)
        except Exception as error:
            raise WorkerError from error
        result: T = reply
        return result

    def kill(self) -> None:
        """End the process, and block until it is gone."""
        with self._lock:
            self._is_killed = True
            if self._process:
                # Leaving the block closes the pipes and reaps the process.
                with suppress(OSError), self._process:
                    self._process.kill()


def _start(environment: Mapping[str, str]) -> subprocess.Popen[bytes]:
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _BOOT, *_import_path()],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env={**inherited, **environment},
    )


def _import_path() -> list[str]:
    """Our import path without the working directory, unless this package is installed there."""
    try:
        working = Path.cwd().resolve()
        kept = [entry for entry in sys.path if (working / entry).resolve() != working]
    except FileNotFoundError:  # The working directory has been deleted.
        kept = [entry for entry in sys.path if Path(entry).is_absolute()]
    return [*kept, str(Path(__file__).parents[2])]


def serve() -> None:
    """Inside the process: answer calls until stdin closes."""
    global _replies
    # Ctrl-C reaches every process of a terminal or a Windows console. It is meant for the parent.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Whatever a library prints must not land among the replies.
    _replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    with suppress(EOFError):
        while True:
            function, arguments = pickle.load(sys.stdin.buffer)
            _send(function(*arguments), _replies)


def report_progress(value: object) -> None:
    """Inside the process: hand a value to the `on_progress` of the call that is under way."""
    _send(_Interim(value), _replies)


def _send(message: object, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe)
    pipe.flush()
