"""DuckDuckGo, through its page for browsers without JavaScript."""

import asyncio
from urllib.parse import parse_qs, urlsplit

from pi_web_research.search.provider import Connection, Provider, ProviderError
from pi_web_research.search.queries import given, language_of, with_sites
from pi_web_research.search.results import Query, SearchResult
from pi_web_research.types.urls import in_domains


class DuckDuckGo(Provider):
    name = "duckduckgo"
    hint = "General keyword search."
    priority = 10
    base_url = "https://html.duckduckgo.com"

    async def search(self, query: Query, connection: Connection) -> list[SearchResult]:
        form = given(
            q=with_sites(query, self.max_query_chars), l=_region(query), df=query.recent and "m"
        )
        # An empty `b` asks for the first page.
        response = await connection.http.post("/html/", data=form | {"b": ""})
        if response.status_code == 202 or 'class="anomaly-modal' in response.text:
            raise ProviderError("it asked for a CAPTCHA", "rate_limited")
        return await asyncio.to_thread(_results, response.text)


def _region(query: Query) -> str:
    if not query.region:
        return "wt-wt"
    return f"{query.region.lower().replace('gb', 'uk')}-{language_of(query) or 'en'}"


def _results(page: str) -> list[SearchResult]:
    from bs4 import BeautifulSoup

    results = []
    for body in BeautifulSoup(page, "lxml").select(".result__body"):
        link, snippet = body.select_one("h2 a[href]"), body.select_one(":scope > a")
        if link and (url := _target(str(link["href"]))):
            results.append(SearchResult(url, link.text, snippet.text if snippet else ""))
    if not results and "no-results" not in page:
        raise ValueError("it is not a page of results")
    return results


def _target(href: str) -> str:
    """The page behind a click-counting link; empty for an advertisement."""
    if in_domains(href, ["duckduckgo.com"]) and urlsplit(href).path == "/l/":
        href = parse_qs(urlsplit(href).query).get("uddg", [""])[0]
    return "" if href.startswith("https://duckduckgo.com/y.js") else href
