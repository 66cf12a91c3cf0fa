"""A read's time limit, which stands still while the read waits in one of our own queues."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar

# The limit, and the task that it is for. A task that the read starts inherits this variable, and
# must not move the read's limit.
_current: ContextVar[tuple[object, asyncio.Timeout]] = ContextVar("time limit of a read")


@asynccontextmanager
async def time_limit(seconds: float) -> AsyncIterator[None]:
    """Like `asyncio.timeout`, except that time spent in `uncounted` does not count."""
    async with asyncio.timeout(seconds) as limit:
        token = _current.set((asyncio.current_task(), limit))
        try:
            yield
        finally:
            _current.reset(token)


def extend(seconds: float) -> None:
    """Give the read more time."""
    if (limit := _own_limit()) and (end := limit.when()) is not None:
        limit.reschedule(end + seconds)


@contextmanager
def uncounted() -> Iterator[None]:
    """Stop the clock, so that a burst of reads delays good pages instead of failing them."""
    limit, now = _own_limit(), asyncio.get_running_loop().time
    if not limit or (end := limit.when()) is None:
        yield
        return
    left = end - now()
    limit.reschedule(None)
    try:
        yield
    finally:
        limit.reschedule(now() + left)


@asynccontextmanager
async def queued(slots: asyncio.Lock | asyncio.Semaphore) -> AsyncIterator[None]:
    """Hold a slot. The wait for it is not counted."""
    with uncounted():
        await slots.acquire()
    try:
        yield
    finally:
        slots.release()


def _own_limit() -> asyncio.Timeout | None:
    """The limit of the current task, unless it has run out."""
    task, limit = _current.get((None, None))
    return limit if limit and task is asyncio.current_task() and not limit.expired() else None
