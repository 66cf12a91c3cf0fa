"""Running coroutines side by side."""

import asyncio
from collections.abc import AsyncIterator, Callable, Collection, Coroutine, Iterable
from contextlib import asynccontextmanager
from typing import Any, TypeVar

T = TypeVar("T")


async def gather(coroutines: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Like `asyncio.gather`, but the first error ends the others; unlike a task group's, it is
    raised as itself.
    """
    tasks = [asyncio.create_task(coroutine) for coroutine in coroutines]
    try:
        return await asyncio.gather(*tasks)
    finally:
        await cancel(tasks)


@asynccontextmanager
async def in_background(work: Callable[[], Coroutine[Any, Any, object]]) -> AsyncIterator[None]:
    """Run `work` for as long as the block lasts, and ignore how it ends."""
    task = asyncio.create_task(work())
    try:
        yield
    finally:
        await cancel([task])


async def cancel(tasks: Collection[asyncio.Task[Any]]) -> None:
    """End the tasks, and wait until they have."""
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


class Turnstile:
    """Lets tasks through one at a time. A millisecond of work is a stall when 300 do it at once."""

    def __init__(self) -> None:
        self._lock = asyncio.Lock()

    async def pass_through(self) -> None:
        """Return once the loop has made a pass since the task ahead went through."""
        async with self._lock:
            await asyncio.sleep(0)
