"""Quick calls to PDFium, for the functions that are called thousands of times a page."""

from ctypes import PYFUNCTYPE, cast
from typing import Any


def unchecked(function: Any, result: Any = None) -> Any:
    """A C function without ctypes' conversion of arguments, which takes most of a call's time.

    It must be given only ints and ctypes' own objects, with `byref` where it takes a pointer.
    It keeps the interpreter's lock, since it returns sooner than that could be handed over.
    `result` replaces the type that it returns.
    """
    return cast(function, PYFUNCTYPE(result or function.restype))
