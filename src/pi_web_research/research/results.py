"""What the funnel has decided, in one run, about each result and each page."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

from pi_web_research.config.settings import Settings
from pi_web_research.funnel.classifier import Classifier
from pi_web_research.funnel.curation import Result, curate, shortlist
from pi_web_research.funnel.spam import domain_rules
from pi_web_research.funnel.tiers import tier_of
from pi_web_research.research.log import RunLog
from pi_web_research.search.results import Hit, Query
from pi_web_research.types.errors import ReadError
from pi_web_research.types.page import Page
from pi_web_research.types.report import Tier
from pi_web_research.types.request import Criterion, Request
from pi_web_research.types.urls import DomainRules, canonical


@dataclass(frozen=True)
class Label:
    tier: Tier | None
    category: str | None


class Results:
    """A result is judged once a run, so that it is paid for once and keeps its label."""

    def __init__(
        self, request: Request, settings: Settings, classifier: Classifier | None, log: RunLog
    ) -> None:
        self.domains = domain_rules(settings, request.domains)
        self.kept: dict[str, Result] = {}
        """By canonical URL, in the order found."""
        self.discarded: dict[str, str] = {}
        """The reason, by canonical URL."""
        self.found_by: dict[str, str] = {}
        """The first query that found a result, by canonical URL."""
        self._shortlisted: dict[str, Result] = {}
        self._named: set[str] = set()
        self._request = request
        self._threshold = settings.off_topic_threshold
        self._classifier = classifier
        self._log = log

    @property
    def best(self) -> list[Result]:
        """Everything kept, led by the results that were good enough to show."""
        return list({**self._shortlisted, **self.kept}.values())

    async def add(self, query: Query, hits: Sequence[Hit]) -> list[Result]:
        """Put one search's hits through the funnel, and give the few that are worth showing."""
        keys = [canonical(hit.url) for hit in hits]
        known = self.kept.keys() | self.discarded.keys()
        await self._judge(query, [h for key, h in zip(keys, hits, strict=True) if key not in known])
        # Not every provider can filter by domain.
        wanted = DomainRules(asked=query.domains)
        kept = [
            replace(self.kept[key], snippet=hit.snippet)
            for key, hit in zip(keys, hits, strict=True)
            if key in self.kept and not wanted.refusal(hit.url)
        ]
        classifier = self._classifier
        judge = classifier.name if classifier and not classifier.last_error else "rules"
        await self._log.tell("results", f"{len(hits)} found, {len(kept)} kept by {judge}")
        shown = shortlist(kept, spread=not query.domains)
        self._shortlisted |= {canonical(result.url): result for result in shown}
        return shown

    def add_named(self, urls: Iterable[str]) -> None:
        """Count pages that the run starts from as results that were kept."""
        self._named.update(map(canonical, urls))
        self._count()

    async def label(self, page: Page, *, given: bool) -> Label:
        """Raises `ReadError` for a page that the funnel discards, unless the caller gave it."""
        request, key = self._request, canonical(page.url)
        if not given and key in self.discarded:
            raise ReadError("It leads to a page that was discarded.", "refused")
        if result := self.kept.get(key):
            return Label(result.tier, result.category)
        if not (self._classifier and request.criteria):
            return Label(tier_of(page.url, request.goal), None)
        label = Label(
            *await self._classifier.classify_page(request, page.url, page.title, page.text)
        )
        unwanted = {criterion.category for criterion in request.criteria if criterion.discard}
        if not given and label.category in unwanted:
            raise ReadError(f"It is of the discarded category {label.category!r}.", "refused")
        return label

    async def _judge(self, query: Query, hits: Sequence[Hit]) -> None:
        curated = await curate(
            hits,
            self._request,
            domains=self.domains,
            classifier=self._classifier,
            threshold=self._threshold,
        )
        # A parallel search may have decided about the same page meanwhile.
        for hit, reason in curated.discarded:
            if (key := canonical(hit.url)) not in self.kept:
                self.discarded[key] = reason
                self._log.note("discard", hit.url, reason)
        for result in curated.kept:
            if (key := canonical(result.url)) not in self.discarded:
                self.kept.setdefault(key, result)
                self.found_by.setdefault(key, query.text)
        self._count()

    def _count(self) -> None:
        self._log.funnel.kept = len(self.kept.keys() | self._named)
        self._log.funnel.results = len(self.kept.keys() | self.discarded.keys() | self._named)


def interleave(*lists: Sequence[Result]) -> list[Result]:
    """The first of each list, then the second of each, and so on, with no page twice."""
    merged: dict[str, Result] = {}
    for result in filter(None, chain.from_iterable(zip_longest(*lists))):
        merged.setdefault(canonical(result.url), result)
    return list(merged.values())


def covering(wanted: Sequence[Criterion], results: Sequence[Result]) -> list[Result]:
    """The same results, led by the best of each wanted category."""
    leaders = (
        next((result for result in results if result.category == criterion.category), None)
        for criterion in wanted
    )
    return interleave([*filter(None, leaders), *results])
