"""Reading the JSON that search services send."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from pi_web_research.reading.parsing.dates import parse_date
from pi_web_research.search.results import SearchResult
from pi_web_research.types.errors import ReadError


def results_from(
    items: Any, *, url: str = "url", snippet: Sequence[str] = ("content",), published: str = ""
) -> list[SearchResult]:
    """Results from a list of objects with these fields and a `title`. Odd items are skipped."""
    if not isinstance(items, list):
        raise TypeError("the results are not a list")
    results = [
        SearchResult(
            item[url],
            item.get("title") or "",
            next(filter(None, map(item.get, snippet)), ""),
            day(item.get(published)),
        )
        for item in items
        if isinstance(item, dict) and item.get(url)
    ]
    if items and not results:
        raise ValueError("no result has an address")
    return results


def day(given: object) -> date | None:
    """The date in a field that should hold one."""
    return parse_date(given) if isinstance(given, str) else None


def check_origin(status: int | None) -> None:
    """Raise `ReadError` if a site answered a hosted reader with an error page."""
    if status and status >= 400:
        raise ReadError(f"The site answered HTTP {status}.", "blocked")
