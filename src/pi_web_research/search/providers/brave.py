"""Brave Search: an index of its own."""

import html
import re
from dataclasses import replace

from pi_web_research.search.provider import Connection, Provider
from pi_web_research.search.providers.fields import results_from
from pi_web_research.search.queries import given, language_of, with_sites
from pi_web_research.search.results import Query, SearchResult

# Brave refuses a query with more.
MAX_WORDS = 50
# It also refuses the usual codes of these languages.
_LANGUAGES = {"ja": "jp", "no": "nb", "pt": "pt-br", "zh": "zh-hans"}
_VARIANTS = {"en-gb": "en-gb", "pt-pt": "pt-pt", "zh-hk": "zh-hant", "zh-tw": "zh-hant"}


class Brave(Provider):
    name = "brave"
    hint = "Keyword search in an independent index."
    priority = 70
    key_variable = "BRAVE_API_KEY"
    needs_key = True
    base_url = "https://api.search.brave.com"

    async def search(self, query: Query, connection: Connection) -> list[SearchResult]:
        # Each domain takes two words, `site:…` and `OR`, and the question keeps at least half.
        sites = query.domains if 2 * len(query.domains) <= MAX_WORDS // 2 else ()
        text = " ".join(query.text.split()[: MAX_WORDS - 2 * len(sites)])
        response = await connection.http.get(
            "/res/v1/web/search",
            headers={"X-Subscription-Token": connection.key, "Accept": "application/json"},
            params=given(
                q=with_sites(replace(query, text=text, domains=sites), self.max_query_chars),
                count=query.max_results,
                freshness=query.recent and "pm",
                search_lang=_language(query),
                country=query.region and query.region.upper(),
            ),
        )
        reply = response.json()
        # With nothing found there is no `web` at all.
        if "web" not in reply and reply["type"] == "search":
            return []
        results = results_from(
            reply["web"]["results"], snippet=["description"], published="page_age"
        )
        return [replace(r, title=_plain(r.title), snippet=_plain(r.snippet)) for r in results]


def _language(query: Query) -> str | None:
    if not (language := language_of(query)):
        return None
    region = query.region or re.split(r"[-_]", query.language or "")[-1]
    return _VARIANTS.get(f"{language}-{region.lower()}") or _LANGUAGES.get(language, language)


def _plain(text: str) -> str:
    return html.unescape(re.sub(r"</?strong>", "", text))
