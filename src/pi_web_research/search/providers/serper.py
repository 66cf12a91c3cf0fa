"""Serper: Google's results."""

from pi_web_research.search.provider import Connection, Provider
from pi_web_research.search.providers.fields import results_from
from pi_web_research.search.queries import given, google_dates, language_of, with_sites
from pi_web_research.search.results import Query, SearchResult


class Serper(Provider):
    name = "serper"
    hint = "Google's results, good for exact phrases and error messages."
    priority = 65
    key_variable = "SERPER_API_KEY"
    needs_key = True
    base_url = "https://google.serper.dev"

    async def search(self, query: Query, connection: Connection) -> list[SearchResult]:
        response = await connection.http.post(
            "/search",
            headers={"X-API-KEY": connection.key},
            json=given(
                q=with_sites(query, self.max_query_chars),
                num=query.max_results,
                tbs=google_dates(query),
                hl=language_of(query),
                gl=query.region and query.region.lower(),
            ),
        )
        items = response.json()["organic"]
        return results_from(items, url="link", snippet=["snippet"], published="date")
