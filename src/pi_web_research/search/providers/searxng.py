"""SearXNG: a metasearch engine that you run yourself."""

from typing import Any

from pi_web_research.search.outcome import DEGRADED
from pi_web_research.search.provider import Connection, Provider, ProviderError
from pi_web_research.search.providers.fields import results_from
from pi_web_research.search.queries import given, language_of, with_sites
from pi_web_research.search.results import Query, SearchResult


class SearXNG(Provider):
    name = "searxng"
    hint = "Keyword search over several engines at once."
    verticals = ("news", "science", "it")
    priority = 60
    url_variable = "SEARXNG_URL"
    needs_url = True

    async def search(self, query: Query, connection: Connection) -> list[SearchResult]:
        parameters = given(
            q=_without_commands(with_sites(query, self.max_query_chars)),
            format="json",
            time_range=query.recent and "month",
            language=_locale(query),
            categories=query.vertical,
        )
        # People paste the address of the search page as often as that of the instance.
        url = connection.base_url.removesuffix("/search") + "/search"
        try:
            response = await connection.http.get(url, params=parameters)
        except ProviderError as error:
            if error.response is not None and error.response.status_code == 403:
                raise ProviderError(
                    "HTTP 403. Add `json` to `search.formats` in the instance's settings.yml"
                ) from None
            raise
        reply = response.json()
        results = results_from(reply["results"], published="publishedDate")
        if down := _engines_down(reply):
            if not results:
                raise ProviderError(f"its engines are down ({down})")
            connection.warnings.append(f"{DEGRADED} Most of SearXNG's engines are down ({down}).")
        return results


def _locale(query: Query) -> str | None:
    if query.language and query.region:
        return f"{language_of(query)}-{query.region.upper()}"
    return query.language and query.language.replace("_", "-")


def _without_commands(text: str) -> str:
    # SearXNG takes `!word` for a choice of engine, `!!word` for a redirect, `:word` for a language.
    return " ".join(f'"{word}"' if word[0] in "!:" else word for word in text.split())


def _engines_down(reply: dict[str, Any]) -> str:
    """The names of the engines that failed, if they outnumber those that gave results."""
    down = {str(engine[0]) for engine in reply.get("unresponsive_engines") or ()}
    items = (item for item in reply["results"] if isinstance(item, dict))
    up = {engine for item in items for engine in item.get("engines") or [item.get("engine")]}
    return ", ".join(sorted(down)) if len(down) > len(up) else ""
