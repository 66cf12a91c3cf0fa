"""The same search, as a provider for `research`."""

from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from pi_web_research.search.provider import Connection, Provider, ProviderError
from pi_web_research.search.queries import start_of
from pi_web_research.search.results import Query, SearchResult
from pi_web_research.types.urls import find_urls

if TYPE_CHECKING:
    from pi_web_research.openai_search.exchange import SearchReply


class OpenAI(Provider):
    """Searches over the research model's connection, so it has no key or address of its own."""

    name = "openai"
    hint = "General web search."
    only_when_named = True
    timeout = 60.0

    async def search(self, query: Query, connection: Connection) -> Sequence[SearchResult]:
        """One query under an id of its own: research reads by URL, and keeps no reference."""
        if query.model is None:
            raise ProviderError(
                "It searches over the research model's connection, and there is no model. Set "
                "PI_WEB_RESEARCH_MODEL to an OpenAI or Codex model."
            )
        # Imported late, so that listing the providers does not load pydantic-ai.
        from pi_web_research.openai_search.connection import candidates, endpoint_of
        from pi_web_research.openai_search.exchange import send
        from pi_web_research.openai_search.options import checked, request_body

        endpoint = await endpoint_of(candidates(query.model)[0], {})
        options = checked({"user_location": {"country": query.region}} if query.region else {})
        body = request_body(str(uuid4()), endpoint.model, _commands(query), options)
        return _results(await send(endpoint, body, connection.settings))[: query.max_results]


def _commands(query: Query) -> dict[str, Any]:
    search: dict[str, Any] = {"q": query.text}
    if start := start_of(query):
        search["recency"] = max((date.today() - start).days, 0) + bool(query.since)
    if query.domains:
        search["domains"] = list(query.domains)
    return {"search_query": [search]}


def _results(reply: "SearchReply") -> list[SearchResult]:
    if reply.results is None:
        return [SearchResult(url) for url in dict.fromkeys(find_urls(reply.output))]
    return [
        SearchResult(each["url"], str(each.get("title") or ""), str(each.get("snippet") or ""))
        for each in reply.results
        if each.get("type", "text_result") == "text_result" and isinstance(each.get("url"), str)
    ]
