"""One run's searches: counted, paid for, and sent through the funnel."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field, replace

from pi_web_research.concurrency.tasks import Turnstile, cancel
from pi_web_research.funnel.results import KeptResult, ResultPool, shortlist
from pi_web_research.run.budget import Budget, RefusedError, now
from pi_web_research.run.log import RunLog
from pi_web_research.run.spending import Spending
from pi_web_research.search.results import Query, SearchOutcome
from pi_web_research.search.searcher import Searcher


class SearchFailedError(Exception):
    """No provider answered. The message names the cause and the fix."""


@dataclass(kw_only=True)
class Searches:
    """Searches within a run's budget."""

    searcher: Searcher
    results: ResultPool
    scope: Query
    """The request's goal, sites, recency and model, which each search starts from."""
    budget: Budget
    spending: Spending
    log: RunLog
    turnstile: Turnstile
    spent: int = field(default=0, init=False)
    failures: list[str] = field(default_factory=list, init=False)
    """The cause and the fix, for each search that no provider answered."""
    first: list[KeptResult] | None = field(default=None, init=False)
    """The results of the search for the goal; `None` if it failed, was late or was not made."""
    _opening: list[asyncio.Task[list[KeptResult]]] = field(default_factory=list, init=False)
    _in_flight: int = field(default=0, init=False)

    @property
    def left(self) -> int:
        """How many searches are left. None are if one more would take too much of a cost cap."""
        cost = self.spending.dearest_search * (self._in_flight + 1)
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
    ) -> list[KeptResult]:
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
        curated, classifier = await self.results.add(query, outcome.hits), self.results.classifier
        for hit, reason in curated.discarded:
            self.log.note("discard", hit.url, reason)
        by = classifier.name if classifier and not classifier.last_error else "rules"
        await self.log.tell(
            "results", f"{len(outcome.hits)} found, {len(curated.kept)} kept by {by}"
        )
        return shortlist(curated.kept, spread=not query.domains)

    async def open_with(self, text: str, *, wait_until: float) -> None:
        """Make the first search. One that is late goes on, and `settle` waits for it."""
        task = asyncio.create_task(self.search(text, until=self.budget.stop_model_at))
        self._opening.append(task)
        await asyncio.wait([task], timeout=max(wait_until - now(), 0))
        if not task.done():
            self.log.warn("The first search was slow, so the research began without it.")
            return
        with suppress(SearchFailedError):
            self.first = task.result()

    async def settle(self) -> None:
        """Wait for a late first search, whose results then join the others."""
        for task in self._opening:
            with suppress(SearchFailedError):
                await asyncio.shield(task)

    def absorb(self, child: "Searches") -> None:
        """Count a child run's searches as this run's own."""
        self.spent += child.spent
        self.failures += child.failures

    async def aclose(self) -> None:
        await cancel(self._opening)

    def _record(self, text: str, outcome: SearchOutcome) -> None:
        self.log.note("search", text, outcome.failure or f"{len(outcome.hits)} results")
        self.log.providers.update(outcome.providers)
        self.log.warn(*outcome.warnings)
        self.spending.add_search(outcome.cost)
        self.spending.unpriced.update(outcome.unpriced)
        self.spending.dearest_search = max(self.spending.dearest_search, outcome.cost or 0)
