"""A bounded, short-lived cache that joins identical requests in flight."""

import asyncio
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Coroutine, Hashable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pi_web_research.concurrency.tasks import cancel

T = TypeVar("T")

# Long enough for one conversation's follow-up questions, short enough for news.
LIFETIME = 600.0


# Guards the kept values of every cache. A lock of its own would stop a cache from being pickled.
_lock = threading.Lock()


@dataclass(frozen=True)
class _Entry(Generic[T]):
    value: T
    weight: int
    expires: float


@dataclass
class _Flight(Generic[T]):
    task: asyncio.Task[T]
    waiters: int = 0


class Cache(Generic[T]):
    """Keeps the most recently used values, up to `capacity` as measured by `weigh`.

    Errors are never kept, nor is a value for which `keep` is false. Any number of event loops and
    threads may share the kept values; a load is joined only on its own loop.
    """

    def __init__(
        self,
        capacity: int,
        *,
        weigh: Callable[[T], int] | None = None,
        keep: Callable[[T], bool] | None = None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._capacity = self._room = capacity
        self._weigh = weigh
        self._keep = keep
        self._clock = clock
        self._kept: OrderedDict[Hashable, _Entry[T]] = OrderedDict()
        self._flights: dict[Hashable, _Flight[T]] = {}

    async def get(
        self,
        key: Hashable,
        load: Callable[[], Coroutine[Any, Any, T]],
        *,
        fresh: bool = False,
        accept: Callable[[T], bool] = lambda _: True,
        variant: Hashable = None,
    ) -> T:
        """The kept value unless `fresh`, else that of a load in flight, else of a new load.

        A load outlives a cancelled caller only while another caller waits for it.

        Args:
            accept: Whether a kept value will do for this caller.
            variant: Tells apart loads of one key that may end differently, and so are not joined.
        """
        with _lock:
            if entry := self._kept.get(key):
                if fresh or self._clock() >= entry.expires:
                    self._drop(key)
                elif accept(entry.value):
                    self._kept.move_to_end(key)
                    return entry.value
        flight_key = (key, variant, asyncio.get_running_loop())
        if flight_key not in self._flights:
            self._flights[flight_key] = _Flight(asyncio.create_task(self._load(key, load)))
        flight = self._flights[flight_key]
        flight.waiters += 1
        try:
            return await asyncio.shield(flight.task)
        finally:
            flight.waiters -= 1
            if not flight.waiters:
                del self._flights[flight_key]
                await cancel([flight.task])

    async def _load(self, key: Hashable, load: Callable[[], Coroutine[Any, Any, T]]) -> T:
        value = await load()
        self.put(key, value)
        return value

    def put(self, key: Hashable, value: T) -> None:
        """Keep a value, in place of any that the key has."""
        weight = self._weigh(value) if self._weigh else 1
        # A value too heavy to keep must not push out all the others on its way through.
        is_kept = weight <= self._capacity and (not self._keep or self._keep(value))
        with _lock:
            self._drop(key)
            if is_kept:
                self._kept[key] = _Entry(value, weight, self._clock() + LIFETIME)
                self._room -= weight
            while self._room < 0:
                self._drop(next(iter(self._kept)))

    def _drop(self, key: Hashable) -> None:
        if entry := self._kept.pop(key, None):
            self._room += entry.weight
