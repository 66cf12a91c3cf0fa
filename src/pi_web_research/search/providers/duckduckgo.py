"""DuckDuckGo's HTML page, parsed by ddgs.

The request is ours. The client in ddgs poses as a browser, cannot be cancelled, and reports a rate
limit as "no results".
"""

import asyncio
from functools import cache
from typing import Any
from urllib.parse import parse_qs, urlsplit

from pi_web_research.search.provider import Connection, Provider, ProviderError
from pi_web_research.search.queries import language_of, with_sites
from pi_web_research.search.results import Query, SearchResult
from pi_web_research.types.urls import in_domains


class DuckDuckGo(Provider):
    name = "duckduckgo"
    hint = "General keyword search."
    priority = 10
    base_url = "https://html.duckduckgo.com"
    extra = "ddgs"

    async def prepare(self, connection: Connection) -> None:
        await asyncio.to_thread(_engine)

    async def search(self, query: Query, connection: Connection) -> list[SearchResult]:
        form = _engine()().build_payload(
            with_sites(query, self.max_query_chars),
            region=_region(query),
            safesearch="moderate",
            timelimit="m" if query.recent else None,
        )
        response = await connection.http.post("/html/", data=form)
        if response.status_code == 202 or 'class="anomaly-modal' in response.text:
            raise ProviderError("it asked for a CAPTCHA", "rate_limited")
        return await asyncio.to_thread(_results, response.text)


@cache
def _engine() -> Any:
    from ddgs.engines.duckduckgo import Duckduckgo

    class Offline(Duckduckgo):
        def __init__(self) -> None:
            """Leaves out the HTTP client."""

    return Offline


def _region(query: Query) -> str:
    if not query.region:
        return "wt-wt"
    return f"{query.region.lower().replace('gb', 'uk')}-{language_of(query) or 'en'}"


def _results(page: str) -> list[SearchResult]:
    items = _engine()().extract_results(page) if page.strip() else []
    results = [
        SearchResult(url, item.title, item.body) for item in items if (url := _target(item.href))
    ]
    if not results and "no-results" not in page:
        raise ValueError("it is not a page of results")
    return results


def _target(href: str) -> str:
    """The page behind a click-counting link; empty for an advertisement."""
    if in_domains(href, ["duckduckgo.com"]) and urlsplit(href).path == "/l/":
        href = parse_qs(urlsplit(href).query).get("uddg", [""])[0]
    return "" if href.startswith("https://duckduckgo.com/y.js") else href
