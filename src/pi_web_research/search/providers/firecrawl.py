"""Firecrawl: search, and reading in a browser, with or without a key."""

from typing import Any

from pi_web_research.search.provider import Connection, Provider, ProviderError
from pi_web_research.search.providers.fields import check_origin, results_from
from pi_web_research.search.queries import bearer, given, google_dates, with_sites
from pi_web_research.search.results import Query, SearchResult
from pi_web_research.types.page import Page


class Firecrawl(Provider):
    name = "firecrawl"
    hint = "General web search."
    abilities = ("search", "read")
    priority = 55
    key_variable = "FIRECRAWL_API_KEY"
    base_url = "https://api.firecrawl.dev"

    async def search(self, query: Query, connection: Connection) -> list[SearchResult]:
        request = given(
            query=with_sites(query, self.max_query_chars),
            limit=query.max_results,
            tbs=google_dates(query),
            country=query.region and query.region.upper(),
        )
        data = await _post(connection, "/v2/search", request)
        return results_from(data.get("web", []), snippet=["description"])

    async def read(self, url: str, connection: Connection) -> Page:
        # `basic` keeps it from retrying a blocked page through stealth proxies.
        # With no `maxAge`, it would serve a copy that is up to two days old.
        request = {"url": url, "formats": ["markdown"], "proxy": "basic", "maxAge": 0}
        data = await _post(connection, "/v2/scrape", request)
        about = data.get("metadata") or {}
        check_origin(about.get("statusCode"))
        return Page(
            url=about.get("url") or url, title=about.get("title") or "", text=data["markdown"]
        )


async def _post(connection: Connection, path: str, request: dict[str, Any]) -> Any:
    response = await connection.http.post(path, headers=bearer(connection.key), json=request)
    reply = response.json()
    if reply.get("success") is False:
        raise ProviderError(str(reply.get("error") or "it reported a failure"))
    return reply["data"]
