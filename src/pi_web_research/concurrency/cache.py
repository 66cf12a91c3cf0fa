"""Bounded memory for a long-lived server: recent results, and each conversation's state."""

import asyncio
import threading
import time
from collections.abc import Callable, Coroutine, Hashable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from cachetools import LRUCache, TTLCache

from pi_web_research.concurrency.tasks import cancel

T = TypeVar("T")

# Long enough for one conversation's follow-up questions, short enough for news.
LIFETIME = 600.0
# More than one process serves at a time, and a few megabytes at most.
MAX_CONVERSATIONS = 4096

# Guards the kept values of every cache. A lock of its own would stop a cache from being pickled.
_lock = threading.Lock()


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
        self._keep = keep
        self._kept: TTLCache[Hashable, T] = TTLCache(capacity, LIFETIME, clock, weigh)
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
        with _lock, suppress(KeyError):
            if fresh:
                del self._kept[key]
            elif accept(value := self._kept[key]):
                return value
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
        # cachetools raises `ValueError` for a value that is heavier than the whole capacity.
        with _lock, suppress(ValueError):
            self._kept.pop(key, None)
            if not self._keep or self._keep(value):
                self._kept[key] = value


class Conversations(Generic[T]):
    """The state of the conversations that were used most recently."""

    def __init__(self, new: Callable[[], T]) -> None:
        self._new = new
        self._states: LRUCache[str | None, T] = LRUCache(MAX_CONVERSATIONS)

    def use(self, conversation_id: str | None) -> T:
        """A conversation's state, which is made and kept if there is none."""
        with _lock:
            return self._states.setdefault(conversation_id, self._new())

    def peek(self, conversation_id: str | None) -> T:
        """A conversation's state, or a new one that is not kept."""
        with _lock:
            return self._states.get(conversation_id) or self._new()
