"""Cleaning each provider's results, and fusing them into one ranking."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime
from urllib.parse import urlsplit

from pi_web_research.search.results import Hit, SearchResult
from pi_web_research.text.cleaning import one_line, without_controls
from pi_web_research.types.urls import canonical, is_http

# Enough to judge a result by. The page itself is one read away.
MAX_TITLE_CHARS, MAX_SNIPPET_CHARS = 200, 500
# Servers refuse longer addresses.
MAX_URL_CHARS = 2048
# The constant of reciprocal rank fusion (Cormack, Clarke and Büttcher, 2009). With it, a page that
# two providers list outranks one that only a single provider does.
RANK_OFFSET = 60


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
