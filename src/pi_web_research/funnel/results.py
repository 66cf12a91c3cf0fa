"""From a search's hits to the few labelled results that are worth showing."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

from pi_web_research.config.settings import Settings
from pi_web_research.funnel.classifier import Classifier
from pi_web_research.funnel.questions import Classification
from pi_web_research.funnel.sites import domain_rules, tier_of
from pi_web_research.search.results import Hit, Query
from pi_web_research.types.errors import ReadError
from pi_web_research.types.page import Page
from pi_web_research.types.report import Funnel, Tier
from pi_web_research.types.request import Criterion, Request
from pi_web_research.types.urls import DOCS_SCHEME, DomainRules, canonical, site_of

# More results cost the subagent's context, and it reads only a few of them anyway.
MAX_SHOWN = 8
# A site's third page rarely says what its first two do not; another site's first may.
MAX_PER_SITE = 2


@dataclass(frozen=True)
class KeptResult(Hit):
    """A hit that passed the funnel."""

    tier: Tier | None = None
    category: str | None = None

    @property
    def label(self) -> str:
        """Such as `[benchmark · official · tavily+exa]`."""
        parts = (self.category, self.tier, "+".join(self.providers))
        return f"[{' · '.join(part for part in parts if part)}]"


@dataclass(frozen=True)
class Curated:
    """What the funnel made of one search."""

    kept: list[KeptResult]
    """Best first, which is the order of the search."""
    discarded: list[tuple[Hit, str]]
    """Each with the reason."""


async def curate(
    hits: Sequence[Hit],
    request: Request,
    *,
    domains: DomainRules,
    classifier: Classifier | None,
    threshold: float,
) -> Curated:
    """Discard hits on a barred site, off topic or of an unwanted category, and label the rest."""
    discarded = [(hit, reason) for hit in hits if (reason := domains.refusal(hit.url))]
    allowed = [hit for hit in hits if not domains.refusal(hit.url)]
    classified = (
        await classifier.classify(request, allowed)
        if classifier
        else [Classification() for _ in allowed]
    )
    kept = []
    for hit, classification in zip(allowed, classified, strict=True):
        if reason := _objection(classification, request, threshold):
            discarded.append((hit, reason))
        else:
            tier = classification.tier or tier_of(hit.url, request.goal)
            kept.append(
                replace(KeptResult(**vars(hit)), tier=tier, category=classification.category)
            )
    return Curated(kept, discarded)


def shortlist(results: Sequence[KeptResult], *, spread: bool = True) -> list[KeptResult]:
    """The best few, in their order.

    Places go first to the best of each category, then to the user's folder, then to as many sites
    as possible, and last to any result.
    """
    sites = [site_of(result.url) for result in results]
    first_of_category: dict[str, int] = {}
    for index, result in enumerate(results):
        if result.category:
            first_of_category.setdefault(result.category, index)
    # Merging favours pages that several providers found, which a local file never is. So places
    # are reserved for the folder's best files.
    own = [index for index, result in enumerate(results) if result.url.startswith(DOCS_SCHEME)]
    chosen = list(dict.fromkeys([*first_of_category.values(), *own[:MAX_PER_SITE]]))
    shown = Counter(sites[index] for index in chosen)
    for index, site in enumerate(sites):
        if spread and index not in chosen and shown[site] < MAX_PER_SITE:
            chosen.append(index)
            shown[site] += 1
    chosen += [index for index in range(len(results)) if index not in chosen]
    return [results[index] for index in sorted(chosen[:MAX_SHOWN])]


def _objection(classification: Classification, request: Request, threshold: float) -> str | None:
    if classification.off_topic is not None and classification.off_topic > threshold:
        return f"off topic ({classification.off_topic:.2f})"
    if any(c.discard and c.category == classification.category for c in request.criteria):
        return f"discarded category: {classification.category}"
    return None


class ResultPool:
    """All the results of one run. Each is classified once, so it is paid for once."""

    def __init__(
        self, request: Request, settings: Settings, classifier: Classifier | None, counts: Funnel
    ) -> None:
        self.domains = domain_rules(settings, request.domains)
        self.classifier = classifier
        self.kept: dict[str, KeptResult] = {}
        """By canonical URL, in the order found."""
        self.discarded: dict[str, str] = {}
        """The reason, by canonical URL."""
        self.found_by: dict[str, str] = {}
        """The first query that found a result, by canonical URL."""
        self._shortlisted: dict[str, KeptResult] = {}
        self._named: set[str] = set()
        self._request = request
        self._threshold = settings.off_topic_threshold
        self._counts = counts

    @property
    def best(self) -> list[KeptResult]:
        """Everything kept, led by the results that were good enough to show."""
        return list({**self._shortlisted, **self.kept}.values())

    async def add(self, query: Query, hits: Sequence[Hit]) -> Curated:
        """Put a search's hits through the funnel. Gives all that are kept, and the new discards."""
        by_url = {canonical(hit.url): hit for hit in hits}
        known = self.kept.keys() | self.discarded.keys()
        new = await curate(
            [hit for key, hit in by_url.items() if key not in known],
            self._request,
            domains=self.domains,
            classifier=self.classifier,
            threshold=self._threshold,
        )
        # A parallel search may have decided about the same page meanwhile.
        discarded = [
            (hit, why) for hit, why in new.discarded if canonical(hit.url) not in self.kept
        ]
        self.discarded |= {canonical(hit.url): why for hit, why in discarded}
        for result in new.kept:
            if (key := canonical(result.url)) not in self.discarded:
                self.kept.setdefault(key, result)
                self.found_by.setdefault(key, query.text)
        self._count()
        # Not every provider can filter by domain.
        wanted = DomainRules(asked=query.domains)
        kept = [
            replace(self.kept[key], snippet=hit.snippet)
            for key, hit in by_url.items()
            if key in self.kept and not wanted.refusal(hit.url)
        ]
        self._shortlisted |= {
            canonical(r.url): r for r in shortlist(kept, spread=not query.domains)
        }
        return Curated(kept, discarded)

    def discard(self, url: str, reason: str) -> None:
        """Throw a result away for what its page turned out to be."""
        self.discarded[key := canonical(url)] = reason
        self.kept.pop(key, None)
        self._shortlisted.pop(key, None)
        self._count()

    def add_named(self, urls: Iterable[str]) -> None:
        """Count pages that the run starts from as results that were kept."""
        self._named.update(map(canonical, urls))
        self._count()

    async def label(self, page: Page, *, given: bool) -> tuple[Tier | None, str | None]:
        """A page's tier and category.

        Raises `ReadError` for a page that the funnel discards, unless the caller gave it.
        """
        request, key = self._request, canonical(page.url)
        if not given and key in self.discarded:
            raise ReadError("It leads to a page that was discarded.", "refused")
        if result := self.kept.get(key):
            return result.tier, result.category
        if not (self.classifier and request.criteria):
            return tier_of(page.url, request.goal), None
        tier, category = await self.classifier.classify_page(
            request, page.url, page.title, page.text
        )
        if not given and any(c.discard and c.category == category for c in request.criteria):
            raise ReadError(f"It is of the discarded category {category!r}.", "refused")
        return tier, category

    def _count(self) -> None:
        self._counts.kept = len(self.kept.keys() | self._named)
        self._counts.results = len(self.kept.keys() | self.discarded.keys() | self._named)


def interleave(*lists: Sequence[KeptResult]) -> list[KeptResult]:
    """The first of each list, then the second of each, and so on, with no page twice."""
    merged: dict[str, KeptResult] = {}
    for result in filter(None, chain.from_iterable(zip_longest(*lists))):
        merged.setdefault(canonical(result.url), result)
    return list(merged.values())


def covering(wanted: Sequence[Criterion], results: Sequence[KeptResult]) -> list[KeptResult]:
    """The same results, led by the best of each wanted category."""
    leaders = (
        next((result for result in results if result.category == criterion.category), None)
        for criterion in wanted
    )
    return interleave([*filter(None, leaders), *results])
