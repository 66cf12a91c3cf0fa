"""Politeness to each site: few requests at once, and none while it has asked for a pause."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary

from pi_web_research.reading.time_limit import queued
from pi_web_research.types.errors import ReadError

# Fewer than the six connections that a browser opens.
MAX_REQUESTS_PER_SITE = 4
# Past this, another source is quicker than waiting.
MAX_WAIT_SECONDS = 5.0
# A mistaken header must not shut a site out for the life of a server.
MAX_PAUSE_SECONDS = 86_400.0


class SiteLimits:
    """The concurrency limit and the `Retry-After` pause of each site."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._slots: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()
        self._paused_until: dict[str, float] = {}

    @asynccontextmanager
    async def slot(self, site: str) -> AsyncIterator[None]:
        """Wait for a slot in which to send one request. Raises `ReadError` during a long pause."""
        async with queued(self._slots.setdefault(site, asyncio.Semaphore(MAX_REQUESTS_PER_SITE))):
            await self._wait_out_pause(site)
            yield

    def pause(self, site: str, seconds: float) -> None:
        """Send the site nothing for this long."""
        now = self._clock()
        until = max(now + min(seconds, MAX_PAUSE_SECONDS), self._paused_until.get(site, now))
        self._paused_until = {name: end for name, end in self._paused_until.items() if end > now}
        self._paused_until[site] = until

    def pause_left(self, site: str) -> float:
        """The seconds until the site may be asked again."""
        now = self._clock()
        return max(self._paused_until.get(site, now) - now, 0.0)

    async def _wait_out_pause(self, site: str) -> None:
        while left := self.pause_left(site):
            if left > MAX_WAIT_SECONDS:
                raise ReadError(
                    f"{site} asked for a pause in requests (Retry-After). "
                    f"Try again in {math.ceil(left)} s, or use another source.",
                    "blocked",
                )
            await asyncio.sleep(left)
