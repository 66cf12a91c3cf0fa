"""From each provider's reply to the outcome of a search: cleaning, merging and warnings."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from urllib.parse import urlsplit

from pi_web_research.net.offline import OFFLINE
from pi_web_research.search.provider import ProviderError
from pi_web_research.search.results import Hit, Query, SearchOutcome, SearchResult
from pi_web_research.text.cleaning import one_line, without_controls
from pi_web_research.types.urls import canonical, is_http

# Enough to judge a result by. The page itself is one read away.
MAX_TITLE_CHARS, MAX_SNIPPET_CHARS = 200, 500
# Servers refuse longer addresses.
MAX_URL_CHARS = 2048
# The constant of reciprocal rank fusion (Cormack, Clarke and Büttcher, 2009). With it, a page that
# two providers list outranks one that only a single provider does.
RANK_OFFSET = 60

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


def is_web_url(url: str) -> bool:
    """Whether this is an HTTP(S) address with a host and no credentials."""
    return is_http(url) and "@" not in urlsplit(url).netloc


def clean(results: Iterable[SearchResult], limit: int, *, holds_pages: bool) -> list[SearchResult]:
    """The first `limit` distinct and usable results, each field one bounded line."""
    kept: dict[str, SearchResult] = {}
    for result in results:
        if len(kept) >= limit:
            break
        if url := _url(result.url, holds_pages):
            title = _line(result.title, MAX_TITLE_CHARS)
            snippet = _line(result.snippet, MAX_SNIPPET_CHARS)
            kept.setdefault(
                canonical(url), SearchResult(url, title, snippet, _day(result.published))
            )
    return list(kept.values())


def fuse(rankings: Mapping[str, Sequence[SearchResult]]) -> tuple[Hit, ...]:
    """One ranking from each provider's. Ties go to the provider that comes first."""
    hits: dict[str, Hit] = {}
    for provider, results in rankings.items():
        for rank, result in enumerate(results, 1):
            key = canonical(result.url)
            hit = hits.get(key, Hit(result.url))
            hits[key] = replace(
                hit,
                title=hit.title or result.title,
                snippet=max(hit.snippet, result.snippet, key=len),
                published=hit.published or result.published,
                providers=(*hit.providers, provider),
                score=hit.score + 1 / (RANK_OFFSET + rank),
            )
    return tuple(sorted(hits.values(), key=lambda hit: -hit.score))


def _url(given: object, holds_pages: bool) -> str | None:
    url = given.strip() if isinstance(given, str) else ""
    if len(url) > MAX_URL_CHARS or url != without_controls(url) or "\n" in url or "\t" in url:
        return None
    if is_web_url(url):
        return url.replace(" ", "%20")
    return url if holds_pages else None


def _line(text: object, limit: int) -> str:
    # Cut first: some services send a whole page as the snippet.
    return one_line(text[: limit * 20], limit) if isinstance(text, str) else ""


def _day(value: object) -> date | None:
    if isinstance(value, datetime):
        return value.date()
    return value if isinstance(value, date) else None
