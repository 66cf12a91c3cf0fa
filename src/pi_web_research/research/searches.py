"""One run's searches: counted, and sent through the funnel."""

from collections.abc import Sequence
from dataclasses import replace

from pi_web_research.funnel.curation import Result, curate, shortlist
from pi_web_research.research.state import RefusedError, Run
from pi_web_research.search.results import Hit, Query, SearchOutcome
from pi_web_research.search.searcher import Searcher
from pi_web_research.types.urls import DomainRules, canonical


class SearchFailedError(Exception):
    """No provider answered. The message names the cause and the fix."""


class Searches:
    """Searches within a run's budget, and remembers what the funnel decided about each result."""

    def __init__(self, run: Run, searcher: Searcher) -> None:
        self.spent = 0
        self.unpriced: set[str] = set()
        self.kept: dict[str, Result] = {}
        """By canonical URL, in the order found."""
        self.discarded: dict[str, str] = {}
        """The reason, by canonical URL."""
        self.found_by: dict[str, str] = {}
        """The first query that found a result, by canonical URL."""
        self._shortlisted: dict[str, Result] = {}
        self._in_flight = 0
        self._dearest = 0.0
        self._run = run
        self._searcher = searcher

    @property
    def left(self) -> int:
        """None are once the next, beside those in flight, would take too much of a cost cap."""
        cost = self._dearest * (self._in_flight + 1)
        if cost and not self._run.spending.may_spend(cost=cost):
            return 0
        return self._run.budget.searches - self.spent

    @property
    def best(self) -> list[Result]:
        """Everything kept, led by the results that were good enough to show."""
        return list({**self._shortlisted, **self.kept}.values())

    async def search(
        self,
        text: str,
        *,
        recent: bool = False,
        domains: tuple[str, ...] = (),
        provider: str | None = None,
        vertical: str | None = None,
    ) -> list[Result]:
        """The best results of one search, which can narrow the request and never widen it."""
        if not self.left:
            raise RefusedError("No searches are left.")
        self.spent += 1
        run, request = self._run, self._run.request
        domains = tuple(d for d in domains if not run.domains.refusal(f"https://{d}/"))
        query = Query(
            text,
            goal=request.goal,
            recent=recent or request.recent,
            domains=domains or request.domains or run.settings.allowed_domains,
            vertical=vertical,
            model=run.model.model if run.model else None,
        )
        self._in_flight += 1
        try:
            await run.log.tell("search", text)
            await run.turnstile.pass_through()
            outcome = await self._searcher.search(query, provider=provider)
        finally:
            self._in_flight -= 1
        self._record(text, outcome)
        if outcome.failure:
            raise SearchFailedError(outcome.failure)

        await run.turnstile.pass_through()
        results = await self._curate(text, outcome.hits, query.domains)
        judge = run.classifier.name if run.classifier and not run.classifier.last_error else "rules"
        await run.log.tell("results", f"{len(outcome.hits)} found, {len(results)} kept by {judge}")
        results = shortlist(results, spread=not query.domains)
        self._shortlisted |= {canonical(result.url): result for result in results}
        return results

    def _record(self, text: str, outcome: SearchOutcome) -> None:
        log = self._run.log
        log.note("search", text, outcome.failure or f"{len(outcome.hits)} results")
        log.providers.update(outcome.providers)
        log.warn(*outcome.warnings)
        self._run.spending.add_search(outcome.cost)
        self._dearest = max(self._dearest, outcome.cost or 0)
        self.unpriced.update(outcome.unpriced)

    async def _curate(
        self, text: str, hits: Sequence[Hit], domains: tuple[str, ...]
    ) -> list[Result]:
        """A result is judged once a run, so that it is paid for once and keeps its label."""
        run = self._run
        keys = [canonical(hit.url) for hit in hits]
        known = self.kept.keys() | self.discarded.keys()
        curated = await curate(
            [hit for key, hit in zip(keys, hits, strict=True) if key not in known],
            run.request,
            domains=run.domains,
            classifier=run.classifier,
            threshold=run.settings.off_topic_threshold,
        )
        for hit, reason in curated.discarded:
            if (key := canonical(hit.url)) not in self.kept:
                self.discarded[key] = reason
                run.log.note("discard", hit.url, reason)
        for result in curated.kept:
            if (key := canonical(result.url)) not in self.discarded:
                self.kept.setdefault(key, result)
                self.found_by.setdefault(key, text)
        run.log.funnel.kept = len(self.kept)
        run.log.funnel.results = len(self.kept) + len(self.discarded)
        # Not every provider can filter by domain.
        wanted = DomainRules(asked=domains)
        return [
            replace(self.kept[key], snippet=hit.snippet)
            for key, hit in zip(keys, hits, strict=True)
            if key in self.kept and not wanted.refusal(hit.url)
        ]
