"""Importing from several threads.

Python locks each module by itself. When one thread imports `package` while another imports
`package.module`, either can be handed a half-run module, and fails with `ImportError` or
`KeyError`. So a thread holds `import_lock` while it runs code that imports a package on first use.
"""

import asyncio
import os
import threading
from collections.abc import Callable
from typing import TypeVar, TypeVarTuple

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

import_lock = threading.RLock()
"""Never wait for it on an event loop: a vendor's SDK takes a second to import."""

# A forked child would otherwise inherit the lock from a thread that it does not have.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=import_lock.acquire,
        after_in_parent=import_lock.release,
        after_in_child=import_lock.release,
    )


async def load_in_thread(function: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    """Like `asyncio.to_thread`, for a function that may import a package."""

    def locked() -> T:
        with import_lock:
            return function(*arguments)

    return await asyncio.to_thread(locked)
