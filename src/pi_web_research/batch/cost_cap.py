"""One cost limit for rows that run at once."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from math import inf

from pi_web_research.run.spending import Allowance, Spending

# A research stops searching well before its allowance is spent, to leave room for the answer.
# So a row is given this many times what the most expensive row has cost.
_HEADROOM = 3


class CostCap:
    """Sets money aside for each row before it starts, so that together they cannot pass the cap.

    An even split would starve every row of a long table. Instead, the first row runs alone to
    show what one costs, and as many run at once as what is left can pay for in full.
    """

    def __init__(self, dollars: float, concurrency: int) -> None:
        self._unreserved = dollars
        self._concurrency = concurrency
        self._running = 0
        self._highest_cost: float | None = None
        self._changed = asyncio.Condition()

    @asynccontextmanager
    async def reserve(self) -> AsyncIterator[Spending | None]:
        """A row's allowance, or `None` once what is left would not pay for a row."""
        if self._unreserved == inf:
            yield Spending(Allowance())
            return
        async with self._changed:
            await self._changed.wait_for(lambda: not self._running or self._has_room())
        if self._unreserved <= (self._highest_cost or 0):
            yield None
            return
        even_share = self._unreserved / (self._concurrency - self._running)
        share = min(self._unreserved, max(even_share, self._full_share()))
        spending = Spending(Allowance(cost=share))
        self._unreserved -= share
        self._running += 1
        try:
            yield spending
        finally:
            self._unreserved += share - spending.cost
            self._running -= 1
            self._highest_cost = max(self._highest_cost or 0, spending.cost)
            async with self._changed:
                self._changed.notify_all()

    def _has_room(self) -> bool:
        return self._unreserved > self._full_share()

    def _full_share(self) -> float:
        return inf if self._highest_cost is None else _HEADROOM * self._highest_cost
