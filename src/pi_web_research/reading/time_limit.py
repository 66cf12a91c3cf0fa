"""A read's time limit, which stands still while the read waits in one of our own queues."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar

_current: ContextVar[asyncio.Timeout | None] = ContextVar("time limit of a read", default=None)


@asynccontextmanager
async def time_limit(seconds: float) -> AsyncIterator[None]:
    """As `asyncio.timeout`, but for the time spent in `uncounted`."""
    async with asyncio.timeout(seconds) as limit:
        token = _current.set(limit)
        try:
            yield
        finally:
            _current.reset(token)


def extend(seconds: float) -> None:
    """Give the read more time."""
    limit = _current.get()
    if limit and not limit.expired() and (end := limit.when()) is not None:
        limit.reschedule(end + seconds)


@contextmanager
def uncounted() -> Iterator[None]:
    """Stop the clock, so that a burst of reads delays good pages instead of failing them."""
    limit, now = _current.get(), asyncio.get_running_loop().time
    if not limit or limit.expired() or (end := limit.when()) is None:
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
