"""SearXNG: a metasearch engine that you run yourself."""

from typing import Any

from pi_web_research.search.merge import DEGRADED
from pi_web_research.search.provider import Connection, Provider, ProviderError
from pi_web_research.search.providers.fields import results_from
from pi_web_research.search.queries import (
    given,
    period_of,
    quoting,
    start_of,
    subtags_of,
    with_sites,
)
from pi_web_research.search.results import Query, SearchResult

# `!word` chooses an engine, `!!word` redirects, `:word` sets the language and `<500` a timeout.
_COMMANDS = "!:<"
_SCRIPT_COUNTRIES = {"hans": "CN", "hant": "TW"}
# Few engines of these categories can filter by date: not arXiv, PubMed, Crossref or GitHub.
_UNFILTERED_VERTICALS = ("science", "it")
_MAY_BE_OLDER = "SearXNG could not search by date, so a result with no date may not be recent."


class SearXNG(Provider):
    name = "searxng"
    hint = "Keyword search over several engines at once."
    verticals = ("news", "science", "it")
    priority = 60
    url_variable = "SEARXNG_URL"
    needs_url = True

    async def search(self, query: Query, connection: Connection) -> list[SearchResult]:
        # Given a period, it silently skips each engine that has no date filter, which may be all.
        period = None if query.vertical in _UNFILTERED_VERTICALS else period_of(query)
        if period and (results := await _search(query, period, connection)):
            return results
        results = await _search(query, None, connection)
        if query.recent and (start := start_of(query)):
            results = [each for each in results if not each.published or each.published >= start]
            if not all(each.published for each in results):
                connection.warnings.append(_MAY_BE_OLDER)
        return results


async def _search(query: Query, period: str | None, connection: Connection) -> list[SearchResult]:
    parameters = given(
        q=quoting(with_sites(query, SearXNG.max_query_chars), _COMMANDS),
        format="json",
        time_range=period,
        language=_locale(query),
        categories=query.vertical,
    )
    # People paste the address of the search page as often as that of the instance.
    url = connection.base_url.removesuffix("/search") + "/search"
    # Its limiter takes a request with no `Accept-Language` for a bot's.
    headers = {"Accept-Language": _locale(query) or "*"}
    try:
        response = await connection.http.get(url, params=parameters, headers=headers)
    except ProviderError as error:
        raise _with_fix(error) from None
    reply = response.json()
    results = results_from(reply["results"], published="publishedDate")
    if down := _engines_down(reply):
        if not results:
            raise ProviderError(f"its engines are down ({down})")
        connection.warnings.append(f"{DEGRADED} Most of SearXNG's engines are down ({down}).")
    return results


def _with_fix(error: ProviderError) -> ProviderError:
    """Two statuses come from the instance's own settings."""
    match error.response.status_code if error.response is not None else None:
        case 403:
            fix = "Add `json` to `search.formats` in the instance's settings.yml"
            return ProviderError(f"{error}. {fix}")
        case 429 if error.retry_after is None:  # The limiter names no time, unlike a proxy.
            fix = "Its limiter allows 4 JSON searches an hour: add this machine to its `pass_ip`"
            return ProviderError(f"{error}. {fix}", error.fault)
    return error


def _locale(query: Query) -> str | None:
    """A language and perhaps a country. SearXNG refuses a script, as in `zh-Hans`."""
    if not query.language:
        return None
    language, *others = subtags_of(query)
    countries = [query.region, *(tag for tag in others if len(tag) == 2)]
    country = next(filter(None, [*countries, *map(_SCRIPT_COUNTRIES.get, others)]), None)
    return f"{language}-{country.upper()}" if country else language


def _engines_down(reply: dict[str, Any]) -> str:
    """The names of the engines that failed, if they outnumber those that gave results."""
    down = {str(engine[0]) for engine in reply.get("unresponsive_engines") or ()}
    items = (item for item in reply["results"] if isinstance(item, dict))
    up = {engine for item in items for engine in item.get("engines") or [item.get("engine")]}
    return ", ".join(sorted(down)) if len(down) > len(up) else ""
