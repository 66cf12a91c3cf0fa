"""From a search's hits to the few labelled results that are worth showing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from pi_web_research.funnel.questions import Verdict
from pi_web_research.funnel.tiers import tier_of
from pi_web_research.search.results import Hit
from pi_web_research.types.report import Tier
from pi_web_research.types.request import Request
from pi_web_research.types.urls import DOCS_SCHEME, DomainRules, site_of

if TYPE_CHECKING:
    from pi_web_research.funnel.classifier import Classifier

# More results cost the subagent's context, and it reads only a few of them anyway.
MAX_SHOWN = 8
# A site's third page rarely says what its first two do not; another site's first may.
MAX_PER_SITE = 2


@dataclass(frozen=True)
class Result(Hit):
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

    kept: list[Result]
    """Best first, which is the order of the search."""
    discarded: list[tuple[Hit, str]]
    """Each with the reason."""


async def curate(
    hits: Sequence[Hit],
    request: Request,
    *,
    domains: DomainRules,
    classifier: "Classifier | None",
    threshold: float,
) -> Curated:
    """Discard what is out of bounds, off topic or unwanted, and label the rest."""
    discarded = [(hit, reason) for hit in hits if (reason := domains.refusal(hit.url))]
    allowed = [hit for hit in hits if not domains.refusal(hit.url)]
    verdicts = (
        await classifier.judge(request, allowed) if classifier else [Verdict() for _ in allowed]
    )
    kept = []
    for hit, verdict in zip(allowed, verdicts, strict=True):
        if reason := _objection(verdict, request, threshold):
            discarded.append((hit, reason))
        else:
            tier = verdict.tier or tier_of(hit.url, request.goal)
            kept.append(replace(Result(**vars(hit)), tier=tier, category=verdict.category))
    return Curated(kept, discarded)


def shortlist(results: Sequence[Result], *, spread: bool = True) -> list[Result]:
    """The best few, in their order: one a category, the folder's, then of many sites, then any."""
    sites = [site_of(result.url) for result in results]
    first_of_category: dict[str, int] = {}
    for index, result in enumerate(results):
        if result.category:
            first_of_category.setdefault(result.category, index)
    # Several web providers that agree outrank a folder, which only one provider knows.
    own = [index for index, result in enumerate(results) if result.url.startswith(DOCS_SCHEME)]
    chosen = list(dict.fromkeys([*first_of_category.values(), *own[:MAX_PER_SITE]]))
    shown = Counter(sites[index] for index in chosen)
    for index, site in enumerate(sites):
        if spread and index not in chosen and shown[site] < MAX_PER_SITE:
            chosen.append(index)
            shown[site] += 1
    chosen += [index for index in range(len(results)) if index not in chosen]
    return [results[index] for index in sorted(chosen[:MAX_SHOWN])]


def _objection(verdict: Verdict, request: Request, threshold: float) -> str | None:
    if verdict.off_topic is not None and verdict.off_topic > threshold:
        return f"off topic ({verdict.off_topic:.2f})"
    if any(c.discard and c.category == verdict.category for c in request.criteria):
        return f"discarded category: {verdict.category}"
    return None
