"""AnySearch: search, vertical search and reading, with or without a key."""

from typing import Any

from pi_web_research.search.provider import Connection, Provider, ProviderError
from pi_web_research.search.providers.fields import results_from
from pi_web_research.search.queries import bearer, given, with_sites
from pi_web_research.search.results import Query, SearchResult
from pi_web_research.types.page import Page

MAX_RESULTS = 10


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
            max_results=min(query.max_results, MAX_RESULTS),
            language=query.language,
        )
        if query.vertical:
            request |= await _route(query.vertical, connection)
        data = await _call(connection, "POST", "/v1/search", json=request)
        return results_from(data["results"], snippet=["snippet", "description", "content"])

    async def read(self, url: str, connection: Connection) -> Page:
        data = await _call(connection, "POST", "/v1/extract", json={"url": url})
        return Page(url=data.get("url") or url, title=data.get("title") or "", text=data["content"])


async def _route(vertical: str, connection: Connection) -> dict[str, Any]:
    """The `tag` and `params` of the vertical's source that needs the least beside a query.

    The tags change, so they are looked up, which takes nothing from the quota.
    """
    data = await _call(connection, "GET", "/v1/sub-domains", params={"domain": vertical})
    sources = [source for domain in data["domains"] for source in domain["sub_domains"]]
    if not sources:
        raise ProviderError(f"it no longer offers the vertical {vertical!r}")
    source = min(sources, key=lambda source: len(_required(source)))
    # A required parameter with no value is to be sent empty.
    return given(tag=source["sub_domain"], params=dict.fromkeys(_required(source), ""))


def _required(source: dict[str, Any]) -> list[str]:
    return [name for name, about in (source.get("params") or {}).items() if about.get("required")]


async def _call(connection: Connection, method: str, path: str, **request: Any) -> Any:
    headers = bearer(connection.key)
    response = await connection.http.request(method, path, headers=headers, **request)
    reply = response.json()
    if reply["code"] != 0:
        raise ProviderError(f"error {reply['code']} ({reply.get('message') or 'no reason given'})")
    return reply["data"]
