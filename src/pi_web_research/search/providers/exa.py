"""Exa: through its SDK with a key, and through its public MCP server without one."""

import json
import re
from importlib import import_module
from typing import Any

from pi_web_research.concurrency.imports import load_in_thread
from pi_web_research.search.faults import Pacer
from pi_web_research.search.provider import Connection, Provider, ProviderError
from pi_web_research.search.providers.fields import day, results_from
from pi_web_research.search.queries import given, shorten, start_of
from pi_web_research.search.results import Query, SearchResult
from pi_web_research.types.page import Page

KEYLESS_URL = "https://mcp.exa.ai/mcp"
SNIPPET_CHARS = 500
# Without a key it takes two calls a second.
KEYLESS_INTERVAL = 0.5

_FIELD = re.compile(r"^(Title|URL|Published)(?: Date)?:(.*)", re.MULTILINE)
_EXCERPT = re.compile(r"^(?:Highlights|Text):", re.MULTILINE)


class Exa(Provider):
    name = "exa"
    hint = "Search by meaning, good for papers, code, companies and describing the page you want."
    keyed_abilities = ("read",)
    priority = 80
    key_variable = "EXA_API_KEY"
    base_url = "https://api.exa.ai"

    def __init__(self) -> None:
        self._pacer = Pacer()

    async def prepare(self, connection: Connection) -> None:
        if connection.key:
            await load_in_thread(import_module, "exa_py")

    async def search(self, query: Query, connection: Connection) -> list[SearchResult]:
        if not connection.key:
            await self._pacer.wait(KEYLESS_INTERVAL)
            return await _search_keyless(query, connection)
        options = given(
            num_results=query.max_results,
            objective=shorten(query.goal, self.max_query_chars),
            include_domains=list(query.domains),
            start_published_date=_since(query),
            end_published_date=_until(query),
            user_location=query.region and query.region.upper(),
        )
        reply = await _sdk(connection).search(query.text, contents={"highlights": True}, **options)
        connection.cost = reply.cost_dollars.total if reply.cost_dollars else None
        return [
            SearchResult(
                item.url, item.title, " … ".join(item.highlights or ()), day(item.published_date)
            )
            for item in reply.results
        ]

    async def read(self, url: str, connection: Connection) -> Page:
        reply = await _sdk(connection).get_contents([url], text=True)
        connection.cost = reply.cost_dollars.total if reply.cost_dollars else None
        if not reply.results:
            raise ProviderError("it could not read the page")
        item = reply.results[0]
        return Page(url=item.url, title=item.title or "", text=item.text or "")


async def _search_keyless(query: Query, connection: Connection) -> list[SearchResult]:
    arguments = {"query": query.text, "numResults": query.max_results}
    filters = given(
        includeDomains=list(query.domains),
        startPublishedDate=_since(query),
        endPublishedDate=_until(query),
    )
    if not filters:
        return _keyless_results(await _call_tool("web_search_exa", arguments, connection))
    # Only this tool filters. It answers with the API's JSON, by default with each whole page.
    arguments |= filters | {"textMaxCharacters": SNIPPET_CHARS}
    text = await _call_tool("web_search_advanced_exa", arguments, connection)
    # With no hits, the server leaves `results` out.
    items = [] if _says_none_found(text) else json.loads(text).get("results", [])
    return results_from(items, snippet=["text"], published="publishedDate")


async def _call_tool(name: str, arguments: dict[str, Any], connection: Connection) -> str:
    call = {"name": name, "arguments": arguments}
    response = await connection.http.post(
        # An address that was set for Exa takes all of its traffic.
        KEYLESS_URL if connection.base_url == Exa.base_url else "/mcp",
        params={"tools": name},
        headers={"Accept": "application/json, text/event-stream"},
        json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call},
    )
    return _tool_text(_message(response.text))


def _since(query: Query) -> str | None:
    start = start_of(query)
    return str(start) if start else None


def _until(query: Query) -> str | None:
    """A bare date would mean the day's first instant, and so leave the day out."""
    return f"{query.until}T23:59:59.999Z" if query.until else None


def _says_none_found(text: str) -> bool:
    return not text.strip() or text.lower().startswith("no ")


def _sdk(connection: Connection) -> Any:
    from exa_py import AsyncExa

    from pi_web_research.search.sdk_client import sdk_client

    class Client(AsyncExa):
        client = sdk_client(connection)

    return Client(connection.key, base_url=connection.base_url)


def _message(body: str) -> Any:
    """The JSON-RPC reply, sent bare or among the events of a stream."""
    if body.lstrip().startswith("{"):
        return json.loads(body)
    for event in body.replace("\r\n", "\n").split("\n\n"):
        data = "".join(line[5:] for line in event.split("\n") if line.startswith("data:"))
        if data.strip() and "id" in (message := json.loads(data)):
            return message
    raise ValueError("it holds no JSON-RPC reply")


def _tool_text(message: dict[str, Any]) -> str:
    if "error" in message:
        text = str(message["error"]["message"])
    else:
        text = "\n---\n".join(part.get("text", "") for part in message["result"]["content"])
        if not message["result"].get("isError"):
            return text
    limited = re.search(r"rate.?limit|\b429\b", text, re.IGNORECASE)
    raise ProviderError(text, "rate_limited" if limited else "failed")


def _keyless_results(text: str) -> list[SearchResult]:
    results = []
    for block in re.split(r"\n---\n+(?=Title:)", text):
        head, *excerpt = _EXCERPT.split(block, maxsplit=1)
        fields = {name: value.strip() for name, value in _FIELD.findall(head)}
        if "URL" in fields:
            title = "" if fields.get("Title") == "N/A" else fields.get("Title", "")
            published = day(fields.get("Published"))
            results.append(SearchResult(fields["URL"], title, "".join(excerpt), published))
    if not results and not _says_none_found(text):
        raise ValueError("it lists no result")
    return results
