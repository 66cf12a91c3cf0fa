"""One run's searches: counted, paid for, and sent through the funnel."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field, replace

from pi_web_research.concurrency.tasks import Turnstile, cancel
from pi_web_research.funnel.curation import Result
from pi_web_research.research.budget import Budget, RefusedError, now
from pi_web_research.research.log import RunLog
from pi_web_research.research.results import Results
from pi_web_research.research.spending import Spending
from pi_web_research.search.results import Query, SearchOutcome
from pi_web_research.search.searcher import Searcher


class SearchFailedError(Exception):
    """No provider answered. The message names the cause and the fix."""


@dataclass(kw_only=True)
class Searches:
    """Searches within a run's budget."""

    searcher: Searcher
    results: Results
    scope: Query
    """The request's goal, sites, recency and model, which each search starts from."""
    budget: Budget
    spending: Spending
    log: RunLog
    turnstile: Turnstile
    spent: int = field(default=0, init=False)
    failures: list[str] = field(default_factory=list, init=False)
    """The cause and the fix, for each search that no provider answered."""
    _opening: list[asyncio.Task[list[Result]]] = field(default_factory=list, init=False)
    _in_flight: int = field(default=0, init=False)
    _dearest: float = field(default=0, init=False)

    @property
    def left(self) -> int:
        """None are once the next, beside those in flight, would take too much of a cost cap."""
        cost = self._dearest * (self._in_flight + 1)
        if cost and not self.spending.may_spend(cost=cost):
            return 0
        return self.budget.searches - self.spent

    @property
    def outage(self) -> str | None:
        """Why the first search failed, if all of them did."""
        return self.failures[0] if 0 < self.spent == len(self.failures) else None

    async def search(
        self,
        text: str,
        *,
        recent: bool = False,
        domains: tuple[str, ...] = (),
        provider: str | None = None,
        vertical: str | None = None,
        until: float | None = None,
    ) -> list[Result]:
        """The best results of one search, which can narrow the request and never widen it."""
        if not self.left:
            raise RefusedError("No searches are left.")
        self.spent += 1
        domains = tuple(d for d in domains if not self.results.domains.refusal(f"https://{d}/"))
        query = replace(
            self.scope,
            text=text,
            recent=recent or self.scope.recent,
            domains=domains or self.scope.domains,
            vertical=vertical,
            time_left=self.budget.stop_looking_at - now(),
        )
        self._in_flight += 1
        try:
            async with asyncio.timeout_at(until):
                await self.log.tell("search", text)
                await self.turnstile.pass_through()
                outcome = await self.searcher.search(query, provider=provider)
        except TimeoutError:
            outcome = SearchOutcome(
                failure=f"The search did not answer within the deadline of "
                f"{self.budget.seconds:.3g} s. PI_WEB_RESEARCH_DEADLINE gives it more."
            )
        finally:
            self._in_flight -= 1
        self._record(text, outcome)
        if outcome.failure:
            self.failures.append(outcome.failure)
            raise SearchFailedError(outcome.failure)
        await self.turnstile.pass_through()
        return await self.results.add(query, outcome.hits)

    async def open_with(self, text: str, *, wait_until: float) -> list[Result] | None:
        """The first search's results; `None` if it fails or is late. A late one goes on."""
        task = asyncio.create_task(self.search(text, until=self.budget.stop_model_at))
        self._opening.append(task)
        await asyncio.wait([task], timeout=max(wait_until - now(), 0))
        if not task.done():
            self.log.warn("The first search was slow, so the research began without it.")
            return None
        with suppress(SearchFailedError):
            return task.result()
        return None

    async def settle(self) -> None:
        """Wait for a late first search, whose results then join the others."""
        for task in self._opening:
            with suppress(SearchFailedError):
                await asyncio.shield(task)

    async def aclose(self) -> None:
        await cancel(self._opening)

    def _record(self, text: str, outcome: SearchOutcome) -> None:
        self.log.note("search", text, outcome.failure or f"{len(outcome.hits)} results")
        self.log.providers.update(outcome.providers)
        self.log.warn(*outcome.warnings)
        self.spending.add_search(outcome.cost)
        self.spending.unpriced.update(outcome.unpriced)
        self._dearest = max(self._dearest, outcome.cost or 0)
