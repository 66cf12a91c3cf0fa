"""Stand-ins for the search services: each one's address and the shape of its reply."""

import json
from dataclasses import dataclass

from pi_web_research import Provider, SearchResult
from tests.support.server import Reply

DEGRADED = "Search coverage is degraded, and asking again will not help. "
FAILED = "No provider answered, and asking again now will not help. "
KEY = "sk-test-0123456789"
PAGES = [
    ("https://a.test/terns", "Terns", "Terns migrate far."),
    ("https://b.test/gulls", "Gulls", "Gulls stay."),
]


def items(pages, url="url", snippet="content", title="title"):
    return [{url: u, title: t, snippet: s, "unknown": 1} for u, t, s in pages]


def exa_keyless(pages):
    blocks = [f"Title: {t}\nURL: {u}\nPublished: N/A\nHighlights:\n{s}" for u, t, s in pages]
    text = "\n\n---\n\n".join(blocks) or "No search results found."
    message = {"jsonrpc": "2.0", "id": 1, "result": {"content": [{"type": "text", "text": text}]}}
    body = f"event: message\r\ndata: {json.dumps(message)}\r\n\r\n".encode()
    return Reply(body, headers={"content-type": "text/event-stream"})


def duckduckgo(pages):
    blocks = [
        f'<div class="result__body"><h2><a href="{u}">{t}</a></h2><a href="{u}">{s}</a></div>'
        for u, t, s in pages
    ]
    return "<html><body>" + ("".join(blocks) or '<div class="no-results">No results.</div>')


def gemini(pages):
    chunks = [{"web": {"uri": u, "title": t}} for u, t, _ in pages]
    return {"candidates": [{"groundingMetadata": {"groundingChunks": chunks}}]}


def deepseek(pages):
    found = {"type": "web_search_tool_result", "content": items(pages)}
    return {"content": [{"type": "text", "text": "Searching."}, found]}


@dataclass(frozen=True)
class StandIn:
    name: str
    path: str
    key_header: str | None
    reply: object
    has_snippets: bool = True


def tavily(pages):
    return {"query": "q", "results": items(pages)}


def anysearch(pages):
    return {"code": 0, "data": {"results": items(pages)}}


def firecrawl(pages):
    return {"success": True, "data": {"web": items(pages, snippet="description")}}


def searxng(pages):
    return {"results": items(pages)}


STAND_INS = {
    "tavily": StandIn("tavily", "/search", "authorization", tavily),
    "tavily-keyless": StandIn("tavily", "/search", None, tavily),
    "exa": StandIn(
        "exa",
        "/search",
        "x-api-key",
        lambda pages: {"results": items([(u, t, [s]) for u, t, s in pages], snippet="highlights")},
    ),
    "exa-keyless": StandIn("exa", "/mcp", None, exa_keyless),
    "brave": StandIn(
        "brave",
        "/res/v1/web/search",
        "x-subscription-token",
        lambda pages: (
            {"type": "search"}
            | ({"web": {"results": items(pages, snippet="description")}} if pages else {})
        ),
    ),
    "serper": StandIn(
        "serper", "/search", "x-api-key", lambda pages: {"organic": items(pages, "link", "snippet")}
    ),
    "firecrawl": StandIn("firecrawl", "/v2/search", "authorization", firecrawl),
    "firecrawl-keyless": StandIn("firecrawl", "/v2/search", None, firecrawl),
    "anysearch": StandIn("anysearch", "/v1/search", "authorization", anysearch),
    "anysearch-keyless": StandIn("anysearch", "/v1/search", None, anysearch),
    "searxng": StandIn("searxng", "/search", None, searxng),
    "duckduckgo": StandIn("duckduckgo", "/html/", None, duckduckgo),
}

EXAMPLES = {
    "gemini": StandIn(
        "gemini",
        "/v1beta/models/gemini-flash-latest:generateContent",
        "x-goog-api-key",
        gemini,
        has_snippets=False,
    ),
    "deepseek": StandIn("deepseek", "/anthropic/v1/messages", "x-api-key", deepseek, False),
    "doubao": StandIn(
        "doubao",
        "/search_api/web_search",
        "authorization",
        lambda pages: {"Result": {"WebResults": items(pages, "Url", "Summary", "Title")}},
    ),
    "iflow": StandIn(
        "iflow",
        "/api/search/webSearch",
        "authorization",
        lambda pages: {"success": True, "data": {"organic": items(pages, "link", "snippet")}},
    ),
}


def scripted(name, answer=(), **declarations):
    """A provider that returns these URLs, raises this error or awaits this function."""

    async def search(self, query, connection):
        self.queries.append(query)
        if isinstance(answer, BaseException):
            raise answer
        urls = await answer(query, connection) if callable(answer) else answer
        return [SearchResult(url) for url in urls]

    members = {"name": name, "search": search, "queries": [], **declarations}
    return type(name, (Provider,), members)()


def urls(outcome):
    return [hit.url for hit in outcome.hits]
