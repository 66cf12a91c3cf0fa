"""What runs inside a parser's process or thread. It imports little, so that one starts quickly."""

import copyreg
import faulthandler
import gc
import sys
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, get_args

from pi_web_research.types.blocks import Block, Place
from pi_web_research.types.errors import ReadError
from pi_web_research.types.page import Document, Passage
from pi_web_research.types.urls import shown

T = TypeVar("T")

# Far above what the largest file allowed needs, and below what would sink the machine.
MAX_MEMORY_BYTES = 2 * 2**30
# Ends a process that is stuck on a file after its parent was killed, and so cannot end it.
MAX_JOB_SECONDS = 600


class ParserFaultError(ReadError):
    """The parser itself broke, so the document may be sound and is worth another try."""


def attempt(parse: Callable[[Document], T], document: Document) -> T | ReadError:
    """What the parser makes of the document, or why it makes nothing."""
    try:
        return parse(document)
    except ReadError as error:
        # A format's parser may take any exception for a sign that the file is broken.
        if isinstance(error.__context__, ImportError | MemoryError):
            return parser_fault(document, type(error.__context__).__name__)
        # After a redirect the site has chosen the URL, so it is shortened and quoted.
        message = str(error).replace(document.url, shown(document.url))
        return ReadError(message, error.cause, redirect=error.redirect)
    except BaseException as error:  # A panic in a Rust extension is no `Exception`.
        return parser_fault(document, type(error).__name__)


def parser_fault(document: Document, fault: str) -> ParserFaultError:
    """The error for a document on which the parser broke."""
    return ParserFaultError(f"Could not parse {shown(document.url)} ({fault}). Use another source.")


def within_limits(function: Callable[..., T], arguments: tuple[object, ...]) -> T:
    """Call the function under the limits on this process's memory and time."""
    _prepare_process()
    faulthandler.dump_traceback_later(MAX_JOB_SECONDS, exit=True)
    result = function(*arguments)
    faulthandler.cancel_dump_traceback_later()
    return result


@cache
def _prepare_process() -> None:
    # Windows lacks this limit and macOS does not enforce it. There, the parent watches instead.
    if sys.platform == "linux":
        import resource

        _, most = resource.getrlimit(resource.RLIMIT_DATA)
        if most == resource.RLIM_INFINITY or most > MAX_MEMORY_BYTES:
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    # A parser makes many objects and few cycles, so frequent collections would only cost time.
    gc.set_threshold(50_000)
    # Unpickling gives each object a `__dict__`, where its constructor gives it none. With many
    # pages in the parent's memory, those would add a third to each pause for garbage collection.
    for kind in (*get_args(Block), Place, Passage):
        copyreg.pickle(kind, _by_constructor)


def _by_constructor(value: object) -> tuple[Any, ...]:
    return _construct, (type(value), vars(value))


def _construct(kind: type, fields: dict[str, object]) -> object:
    return kind(**fields)
