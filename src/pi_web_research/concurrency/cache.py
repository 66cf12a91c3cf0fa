"""A bounded, short-lived cache that joins identical requests in flight."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Callable, Coroutine, Hashable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pi_web_research.concurrency.tasks import cancel

T = TypeVar("T")

# Long enough for one conversation's follow-up questions, short enough for news.
LIFETIME = 600.0


@dataclass
class _Flight(Generic[T]):
    task: asyncio.Task[T]
    waiters: int = 0


class Cache(Generic[T]):
    """Keeps the most recently used values, up to `capacity` as measured by `weigh`.

    Errors are never kept, nor is a value for which `keep` is false.
    """

    def __init__(
        self,
        capacity: int,
        *,
        weigh: Callable[[T], int] = lambda _: 1,
        keep: Callable[[T], bool] = lambda _: True,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._capacity = self._room = capacity
        self._weigh = weigh
        self._keep = keep
        self._clock = clock
        self._kept: OrderedDict[Hashable, tuple[float, T]] = OrderedDict()
        self._flights: dict[Hashable, _Flight[T]] = {}

    async def get(
        self, key: Hashable, load: Callable[[], Coroutine[Any, Any, T]], *, fresh: bool = False
    ) -> T:
        """The kept value unless `fresh`, else that of a load in flight, else of a new load.

        A load outlives a cancelled caller only while another caller waits for it.
        """
        if key in self._kept:
            expires, value = self._kept[key]
            if not fresh and self._clock() < expires:
                self._kept.move_to_end(key)
                return value
            self._drop(key)
        if key not in self._flights:
            self._flights[key] = _Flight(asyncio.create_task(self._load(key, load)))
        flight = self._flights[key]
        flight.waiters += 1
        try:
            return await asyncio.shield(flight.task)
        finally:
            flight.waiters -= 1
            if not flight.waiters:
                del self._flights[key]
                await cancel([flight.task])

    async def _load(self, key: Hashable, load: Callable[[], Coroutine[Any, Any, T]]) -> T:
        value = await load()
        self.put(key, value)
        return value

    def put(self, key: Hashable, value: T) -> None:
        """Keep a value, in place of any that the key has."""
        if key in self._kept:
            self._drop(key)
        # A value too heavy to keep must not push out all the others on its way through.
        if self._keep(value) and self._weigh(value) <= self._capacity:
            self._kept[key] = (self._clock() + LIFETIME, value)
            self._room -= self._weigh(value)
            while self._room < 0:
                self._drop(next(iter(self._kept)))

    def _drop(self, key: Hashable) -> None:
        self._room += self._weigh(self._kept.pop(key)[1])
