"""Ctrl-C, which ends a command with the exit code 130 and never with a traceback.

Python would raise `KeyboardInterrupt` wherever the program happens to be. In an import, a finalizer
or an event loop's clean-up, that gets printed or becomes another error. So the first Ctrl-C during
async work cancels that work, which may then save what it has, and any other one ends the process.
"""

import os
import signal
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")

_SHOW_CURSOR = b"\x1b[?25h"


def take_over() -> None:
    """Handle Ctrl-C from now on, unless it is ignored, as it is in a shell's background job."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _leave)


def run_async(work: Coroutine[Any, Any, T]) -> T:
    """`asyncio.run`. Raises `KeyboardInterrupt` once Ctrl-C has cancelled the work."""
    import asyncio

    if signal.getsignal(signal.SIGINT) is not _leave:
        return asyncio.run(work)
    with asyncio.Runner() as runner:
        loop = runner.get_loop()
        task = loop.create_task(work)

        def cancel(*_: object) -> None:
            signal.signal(signal.SIGINT, _leave)
            loop.call_soon_threadsafe(task.cancel)

        try:
            with _handled_by(cancel):
                return loop.run_until_complete(task)
        except asyncio.CancelledError:
            raise KeyboardInterrupt from None


@contextmanager
def as_exception() -> Iterator[None]:
    """Python's own handling, for a menu in which Ctrl-C only backs out of a step."""
    with _handled_by(signal.default_int_handler):
        yield


@contextmanager
def _handled_by(handler: Any) -> Iterator[None]:
    before = signal.signal(signal.SIGINT, handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


def _leave(*_: object) -> None:
    if os.isatty(2) and os.name == "posix":
        os.write(2, _SHOW_CURSOR + b"\n")  # A progress display may have hidden it.
    os._exit(130)
