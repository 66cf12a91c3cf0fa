"""Working on in a process that was forked after a run, as a preloading server's workers are."""

import asyncio
import os
from concurrent.futures import ThreadPoolExecutor
from weakref import WeakSet

_used: WeakSet[asyncio.AbstractEventLoop] = WeakSet()


def renew_after_fork(loop: asyncio.AbstractEventLoop) -> None:
    """A child inherits a loop's thread pool without its threads, and would wait on it for ever."""
    _used.add(loop)


def _renew() -> None:
    loops = [loop for loop in _used if not loop.is_closed()]
    for loop in loops:
        loop.set_default_executor(ThreadPoolExecutor(thread_name_prefix="asyncio"))
    # The loop's sockets are shared with the parent too. From 3.12, Python forgets it by itself.
    if loops and not any(loop.is_running() for loop in loops):
        asyncio.set_event_loop_policy(type(asyncio.get_event_loop_policy())())


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew)
