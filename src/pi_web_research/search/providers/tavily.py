"""Tavily, through its SDK: search and reading with or without a key, and more with one."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import date
from importlib import import_module
from typing import Any

from pi_web_research.concurrency.imports import load_in_thread
from pi_web_research.search.provider import Connection, Provider, ProviderError
from pi_web_research.search.providers.fields import results_from
from pi_web_research.search.queries import date_range, given, language_of
from pi_web_research.search.results import Query, SearchResult
from pi_web_research.types.page import Page

# Each page of a crawl is billed, and more than this would not fit in a model's context.
MAX_CRAWLED, MAX_MAPPED = 20, 200
POLL_SECONDS = 2.0
# Tavily takes a country by name, and refuses a search with a name that it does not know.
_COUNTRIES = {
    "AR": "argentina", "AT": "austria", "AU": "australia", "BE": "belgium", "BR": "brazil",
    "CA": "canada", "CH": "switzerland", "CL": "chile", "CN": "china", "CO": "colombia",
    "DE": "germany", "DK": "denmark", "EG": "egypt", "ES": "spain", "FI": "finland",
    "FR": "france", "GB": "united kingdom", "GR": "greece", "ID": "indonesia", "IE": "ireland",
    "IL": "israel", "IN": "india", "IT": "italy", "JP": "japan", "KR": "south korea",
    "MX": "mexico", "NG": "nigeria", "NL": "netherlands", "NO": "norway", "NZ": "new zealand",
    "PL": "poland", "PT": "portugal", "RU": "russia", "SE": "sweden", "SG": "singapore",
    "TH": "thailand", "TR": "turkey", "TW": "taiwan", "UA": "ukraine", "US": "united states",
    "VN": "vietnam", "ZA": "south africa",
}  # fmt: skip
# The SDK reads these from the process's environment, which isolated settings must not see.
_VARIABLE_HEADERS = {"TAVILY_PROJECT": "X-Project-ID", "TAVILY_ORG_ID": "X-Tavily-Orgid"}


class Tavily(Provider):
    name = "tavily"
    hint = "General web search, good for facts and current events."
    abilities = ("search", "read")
    keyed_abilities = ("crawl", "site_map", "research")
    verticals = ("news", "finance")
    priority = 90
    key_variable = "TAVILY_API_KEY"
    base_url = "https://api.tavily.com"

    async def prepare(self, connection: Connection) -> None:
        await load_in_thread(import_module, "tavily")

    async def search(self, query: Query, connection: Connection) -> list[SearchResult]:
        options = given(
            max_results=query.max_results,
            topic=query.vertical,
            **_dates(query),
            include_domains=query.domains,
            language=language_of(query),
            # It is allowed with the general topic only.
            country=not query.vertical and _COUNTRIES.get((query.region or "").upper()),
        )
        async with _sdk(connection) as tavily:
            reply = await tavily.search(query.text, **options)
        # The SDK fills in an empty list, which would make any JSON at all read as "no results".
        if not reply["results"] and "query" not in reply:
            raise ValueError("it is not a search reply")
        return results_from(reply["results"], published="published_date")

    async def read(self, url: str, connection: Connection) -> Page:
        async with _sdk(connection) as tavily:
            reply = await tavily.extract([url], format="markdown")
        if not reply["results"]:
            raise ProviderError("it could not read the page")
        return _page(reply["results"][0])

    async def crawl(self, url: str, instructions: str, connection: Connection) -> list[Page]:
        options = given(instructions=instructions, limit=MAX_CRAWLED, format="markdown")
        async with _sdk(connection) as tavily:
            reply = await tavily.crawl(url, allow_external=False, **options)
        return [_page(item) for item in reply["results"]]

    async def site_map(self, url: str, instructions: str, connection: Connection) -> list[str]:
        options = given(instructions=instructions, limit=MAX_MAPPED)
        async with _sdk(connection) as tavily:
            reply = await tavily.map(url, allow_external=False, **options)
        return [str(address) for address in reply["results"]]

    async def research(self, question: str, connection: Connection) -> str:
        async with _sdk(connection) as tavily:
            job = await tavily.research(question)
            request_id = job["request_id"]
            while job["status"] not in ("completed", "failed"):
                await asyncio.sleep(POLL_SECONDS)
                job = await tavily.get_research(request_id)
        if job["status"] == "failed":
            raise ProviderError("its research failed")
        sources = results_from(job.get("sources") or [])
        lines = [f"[{n}] {source.title}: {source.url}" for n, source in enumerate(sources, 1)]
        return "\n".join([job["content"], "", *lines]).strip()


def _dates(query: Query) -> dict[str, str | None]:
    """Tavily refuses a period beside a range, so it gets one or the other."""
    if not (days := date_range(query)):
        return {"time_range": "month" if query.recent else None}
    # It gives what lies "after" and "before" its dates, and ours are inclusive.
    start = max(days[0].toordinal() - 1, date.min.toordinal())
    end = min(days[1].toordinal() + 1, date.max.toordinal())
    return {"start_date": str(date.fromordinal(start)), "end_date": str(date.fromordinal(end))}


def _page(item: dict[str, Any]) -> Page:
    return Page(url=item["url"], title=item.get("title") or "", text=item["raw_content"] or "")


@asynccontextmanager
async def _sdk(connection: Connection) -> AsyncIterator[Any]:
    try:
        yield _client(connection)
    except Exception as error:
        # `get_research` hides every error in a bare `Exception`.
        fault = error.__context__ if type(error) is Exception else error
        if not isinstance(fault, ProviderError):
            raise
        raise _with_keyless_wait(fault) from None


def _client(connection: Connection) -> Any:
    from tavily import AsyncTavilyClient

    from pi_web_research.search.sdk_client import sdk_client

    http = sdk_client(connection)
    tavily = AsyncTavilyClient(connection.key, api_base_url=connection.base_url, client=http)
    if not connection.key:
        # The SDK sets this only on a client of its own.
        http.headers["X-Tavily-Access-Mode"] = "keyless"
    for variable, header in _VARIABLE_HEADERS.items():
        if not connection.settings.variable(variable):
            http.headers.pop(header, None)
    return tavily


def _with_keyless_wait(error: ProviderError) -> ProviderError:
    if error.response is not None and error.retry_after is None:
        with suppress(ValueError, LookupError, TypeError):
            error.retry_after = float(error.response.json()["error"]["retry_after_seconds"])
    return error
