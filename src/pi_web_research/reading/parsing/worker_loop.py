"""The inside of a parser process: jobs come pickled on stdin, and outcomes leave on stdout."""

import copyreg
import faulthandler
import gc
import os
import pickle
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, get_args

from pi_web_research.types.blocks import Block, Place
from pi_web_research.types.errors import ReadError
from pi_web_research.types.page import Document, Page, Passage
from pi_web_research.types.urls import shown

# Far above what the largest file allowed needs, and below what would sink the machine.
MAX_MEMORY_BYTES = 2 * 2**30
# Ends a crawling worker whose parent was killed, and so cannot end it.
MAX_JOB_SECONDS = 600


def serve() -> None:
    """Run jobs until stdin closes."""
    # Ctrl-C reaches the terminal's every process, and would pass for a fault in the document.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Whatever a library prints must not land among the outcomes.
    outcomes = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    with suppress(ImportError, ValueError, OSError):  # Not every system has this limit.
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    # A parser makes many objects and few cycles, so frequent collections would only cost time.
    gc.set_threshold(50_000)
    with suppress(EOFError):
        while True:
            function, arguments = pickle.load(sys.stdin.buffer)
            faulthandler.dump_traceback_later(MAX_JOB_SECONDS, exit=True)
            _send(function(*arguments), outcomes)
            faulthandler.cancel_dump_traceback_later()


def _send(outcome: object, file: IO[bytes]) -> None:
    """Pickle gives each object a `__dict__`, where its constructor gives it none.

    With many pages in memory, those would add a third to each pause for garbage collection.
    """
    pickler = pickle.Pickler(file)
    constructed = dict.fromkeys([*get_args(Block), Place, Passage], _by_constructor)
    pickler.dispatch_table = copyreg.dispatch_table | constructed
    pickler.dump(outcome)
    file.flush()


def _by_constructor(value: object) -> tuple[Any, ...]:
    return _construct, (type(value), vars(value))


def _construct(kind: type, fields: dict[str, object]) -> object:
    return kind(**fields)


def attempt(parse: Callable[[Document], Page], document: Document) -> Page | ReadError:
    """The page, or why there is none."""
    try:
        return parse(document)
    except ReadError as error:
        # A redirect lets the site choose the URL.
        message = str(error).replace(document.url, shown(document.url))
        return ReadError(message, error.cause, redirect=error.redirect)
    except BaseException as error:  # A panic in a Rust extension is no `Exception`.
        return unparsable(document, type(error).__name__)


def unparsable(document: Document, fault: str) -> ReadError:
    """The error for a document that broke the parser."""
    return ReadError(f"Could not parse {shown(document.url)} ({fault}). Use another source.")
