"""AnySearch: search, vertical search and reading, with or without a key."""

from typing import Any

from pi_web_research.search.provider import Connection, Provider, ProviderError
from pi_web_research.search.providers.fields import results_from
from pi_web_research.search.queries import bearer, given, with_sites
from pi_web_research.search.results import Query, SearchResult
from pi_web_research.types.page import Page


class AnySearch(Provider):
    name = "anysearch"
    hint = "General web search, with verticals for specialist sources."
    abilities = ("search", "read")
    verticals = ("academic", "business", "code", "finance", "health", "legal", "security", "travel")
    priority = 40
    key_variable = "ANYSEARCH_API_KEY"
    base_url = "https://api.anysearch.com"

    async def search(self, query: Query, connection: Connection) -> list[SearchResult]:
        request = given(
            query=with_sites(query, self.max_query_chars),
            max_results=query.max_results,
            # Its "domains" are subjects, not sites.
            domains=query.vertical and [query.vertical],
            language=query.language,
        )
        data = await _post(connection, "/v1/search", request)
        return results_from(data["results"], snippet=["snippet", "description", "content"])

    async def read(self, url: str, connection: Connection) -> Page:
        data = await _post(connection, "/v1/extract", {"url": url})
        return Page(url=data.get("url") or url, title=data.get("title") or "", text=data["content"])


async def _post(connection: Connection, path: str, request: dict[str, Any]) -> Any:
    response = await connection.http.post(path, headers=bearer(connection.key), json=request)
    reply = response.json()
    if reply["code"] != 0:
        raise ProviderError(f"error {reply['code']} ({reply.get('message') or 'no reason given'})")
    return reply["data"]
