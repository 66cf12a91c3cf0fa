"""Progress notifications, which keep a client from timing out while a call runs."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from itertools import count
from typing import Any, TypeVar

import anyio

from pi_web_research.types.progress import OnProgress

T = TypeVar("T")

# Well inside the idle timeouts of clients and proxies, the shortest of which are about 10 s.
_SECONDS = 5.0


async def with_heartbeat(
    work: Callable[[OnProgress], Coroutine[Any, Any, T]],
    report: Callable[[float, None, str], Awaitable[None]],
) -> T:
    """Run `work`, and `report` each of its steps, or a heartbeat when there is none."""
    messages: asyncio.Queue[str | None] = asyncio.Queue()
    task = asyncio.create_task(
        work(lambda step: messages.put_nowait(f"{step.stage}: {step.message}"))
    )
    task.add_done_callback(lambda _: messages.put_nowait(None))
    beats = count(1)
    try:
        while message := await _next(messages):
            await report(next(beats), None, message)
        return task.result()
    finally:
        # Once a call is cancelled, the SDK cancels every further `await` in this task. The work has
        # a task of its own, which is cancelled only once, so it can still close its connections.
        task.cancel()
        with anyio.CancelScope(shield=True):
            await asyncio.gather(task, return_exceptions=True)


async def _next(messages: asyncio.Queue[str | None]) -> str | None:
    # Not anyio's timeout, which swallows a cancellation that comes in the same turn of the loop.
    try:
        async with asyncio.timeout(_SECONDS):
            return await messages.get()
    except TimeoutError:
        return "still working"
