"""Brave Search: an index of its own."""

import html
import re
from dataclasses import replace

from pi_web_research.search.provider import Connection, Provider
from pi_web_research.search.providers.fields import results_from
from pi_web_research.search.queries import date_range, given, subtags_of, with_sites
from pi_web_research.search.results import Query, SearchResult

# Brave refuses a query with more.
MAX_WORDS = 50
# It also refuses, with a 422, any country or language but these.
_COUNTRIES = """
    AR AT AU BE BR CA CH CL CN DE DK ES FI FR GB HK ID IN IT JP KR MX MY NL NO NZ PH PL PT RU SA
    SE TR TW US ZA
"""
_LANGUAGES = """
    ar bg bn ca cs da de en es et eu fi fr gl gu he hi hr hu is it kn ko lt lv ml mr ms nb nl pa
    pl ro ru sk sl sr sv ta te th tr uk vi
"""
# The languages for which it has codes of its own.
_OWN_CODES = {
    "en-gb": "en-gb", "ja": "jp", "no": "nb", "pt": "pt-br", "pt-pt": "pt-pt", "zh": "zh-hans",
    "zh-hans": "zh-hans", "zh-hant": "zh-hant", "zh-hk": "zh-hant", "zh-tw": "zh-hant",
}  # fmt: skip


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
        country = (query.region or "").upper()
        days = date_range(query)
        response = await connection.http.get(
            "/res/v1/web/search",
            headers={"X-Subscription-Token": connection.key, "Accept": "application/json"},
            params=given(
                q=with_sites(replace(query, text=text, domains=sites), self.max_query_chars),
                count=query.max_results,
                freshness="{}to{}".format(*days) if days else query.recent and "pm",
                search_lang=_language(query),
                country=country in _COUNTRIES.split() and country,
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
    if not query.language:
        return None
    language, *others = subtags_of(query)
    variants = [f"{language}-{tag}" for tag in (*others, (query.region or "").lower())]
    own = next(filter(None, map(_OWN_CODES.get, [*variants, language])), None)
    return own or (language if language in _LANGUAGES.split() else None)


def _plain(text: str) -> str:
    return html.unescape(re.sub(r"</?strong>", "", text))
