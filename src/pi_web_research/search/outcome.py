"""What each provider answered to one search, and the outcome that they add up to."""

from collections.abc import Sequence
from dataclasses import dataclass

from pi_web_research.net.offline import OFFLINE
from pi_web_research.search.merge import fuse
from pi_web_research.search.provider import ProviderError
from pi_web_research.search.results import Query, SearchOutcome, SearchResult

DEGRADED = "Search coverage is degraded, and asking again will not help."
NO_PROVIDER = (
    "No search provider is in use. Name one in `providers` (PI_WEB_RESEARCH_PROVIDERS), "
    "or give one its key."
)
NO_LOCAL_PROVIDER = (
    f"There is nothing to search on this machine, and {OFFLINE}. Name a folder with `--docs DIR`."
)
_NO_NETWORK = (
    "No search service could be reached. Check the network, the proxy and the addresses, "
    "or search a local folder with `--docs DIR`."
)


@dataclass(frozen=True)
class ProviderOutcome:
    """One provider's part in a search. With neither results nor an error, it was too slow."""

    provider: str
    results: Sequence[SearchResult] | None = None
    error: ProviderError | None = None
    warnings: tuple[str, ...] = ()
    cost: float | None = None
    unpriced: bool = False

    def __str__(self) -> str:
        if self.error:
            return self.error.fault.replace("_", " ")
        if self.results is None:
            return "too slow"
        return "1 result" if len(self.results) == 1 else f"{len(self.results)} results"


def summarize(
    outcomes: Sequence[ProviderOutcome], query: Query, warnings: Sequence[str] = ()
) -> SearchOutcome:
    """The outcome of a search. `warnings` are about the set-up."""
    rankings = {each.provider: each.results for each in outcomes if each.results is not None}
    errors = [outcome.error for outcome in outcomes if outcome.error]
    costs = [outcome.cost for outcome in outcomes if outcome.cost is not None]
    notes = [*warnings, *(warning for outcome in outcomes for warning in outcome.warnings)]
    if rankings and errors:
        notes.append(" ".join([DEGRADED, *map(str, errors)]))
    if slow := [each.provider for each in outcomes if each.results is None and not each.error]:
        notes.append(f"Too slow, and left out of a search: {', '.join(slow)}.")
    # After merging, because one provider may know the date of a page that another also lists.
    found = fuse(rankings)
    hits = tuple(hit for hit in found if query.admits(hit.published))
    if found and not hits:
        notes.append("All the results of a search were published outside the dates asked for.")
    return SearchOutcome(
        hits=hits,
        providers={outcome.provider: str(outcome) for outcome in outcomes},
        warnings=tuple(dict.fromkeys(notes)),
        failure=None if rankings else _failure(errors),
        cost=sum(costs) if costs else None,
        unpriced=tuple(outcome.provider for outcome in outcomes if outcome.unpriced),
    )


def _failure(errors: Sequence[ProviderError]) -> str:
    if not errors:
        return NO_PROVIDER
    unreachable = all(error.fault == "unreachable" for error in errors)
    opening = (
        _NO_NETWORK if unreachable else "No provider answered, and asking again now will not help."
    )
    return " ".join([opening, *map(str, errors)])
