"""DuckDuckGo, through its page for browsers without JavaScript."""

import asyncio
from urllib.parse import parse_qs, urlsplit

from pi_web_research.search.faults import Pacer
from pi_web_research.search.provider import Connection, Provider, ProviderError
from pi_web_research.search.providers.fields import day
from pi_web_research.search.queries import (
    date_range,
    given,
    language_of,
    period_of,
    quoting,
    with_sites,
)
from pi_web_research.search.results import Query, SearchResult
from pi_web_research.types.urls import in_domains

# Seconds between searches. A burst is what makes it take a caller for a bot.
INTERVAL = 1.0
# It blocks an address until that has been silent for about an hour, so asking sooner prolongs it.
BLOCK_SECONDS = 3600
# The choices in its own form, each a country and a language. A country's first is the default.
_REGIONS = """
    ar-es at-de au-en be-nl be-fr bg-bg br-pt ca-en ca-fr ch-de ch-fr cl-es cn-zh co-es
    cz-cs de-de dk-da ee-et es-es es-ca fi-fi fr-fr gr-el hk-tzh hr-hr hu-hu id-en ie-en il-en
    in-en it-it jp-jp kr-kr lt-lt lv-lv mx-es my-en nl-nl no-no nz-en pe-es ph-en pk-en
    pl-pl pt-pt ro-ro ru-ru se-sv sg-en sk-sk sl-sl th-en tr-tr tw-tzh ua-uk uk-en us-en us-es
    vn-en xa-ar za-en
"""
_OWN_COUNTRIES = {"gb": "uk", "sa": "xa", "si": "sl"}


class DuckDuckGo(Provider):
    name = "duckduckgo"
    hint = "General keyword search."
    priority = 10
    base_url = "https://html.duckduckgo.com"

    def __init__(self) -> None:
        self._pacer = Pacer()

    async def search(self, query: Query, connection: Connection) -> list[SearchResult]:
        # A `!word` would redirect to another site.
        text = quoting(with_sites(query, self.max_query_chars), "!")
        # An empty `b` asks for the first page.
        form = given(q=text, kl=_region(query), df=_dates(query)) | {"b": ""}
        await self._pacer.wait(INTERVAL)
        try:
            response = await connection.http.post("/html/", data=form)
        except ProviderError as error:
            # It redirects when it has no page of results to show.
            if error.response is not None and error.response.status_code == 303:
                return []
            raise
        return await asyncio.to_thread(_results, response.text, response.status_code)


def _dates(query: Query) -> str | None:
    """A period's initial, as its form offers; otherwise a range, as its main site takes."""
    if not query.until and (period := period_of(query)):
        return period[0]
    days = date_range(query)
    return "{}..{}".format(*days) if days else None


def _region(query: Query) -> str:
    country = (query.region or "").lower()
    country = _OWN_COUNTRIES.get(country, country)
    regions = [region for region in _REGIONS.split() if region.startswith(f"{country}-")]
    wanted = f"{country}-{language_of(query)}"
    return wanted if wanted in regions else next(iter(regions), "wt-wt")


def _results(page: str, status: int) -> list[SearchResult]:
    from bs4 import BeautifulSoup

    soup = BeautifulSoup(page, "lxml")
    if status == 202 or soup.select_one("form#challenge-form, [class^=anomaly-modal]"):
        raise ProviderError("it asked for a CAPTCHA", "rate_limited", retry_after=BLOCK_SECONDS)
    results = []
    for body in soup.select(".result__body"):
        link, snippet = body.select_one("h2 a[href]"), body.select_one(":scope > a")
        if link and (url := _target(str(link["href"]))):
            # The date, when there is one, stands in a bare `span` after the address.
            stamp = body.select_one(".result__extras__url > span:not([class])")
            published = day(stamp.text if stamp else None)
            results.append(SearchResult(url, link.text, snippet.text if snippet else "", published))
    if not results and "no-results" not in page:
        raise ValueError("it is not a page of results")
    return results


def _target(href: str) -> str:
    """The page behind a click-counting link; empty for an advertisement."""
    if in_domains(href, ["duckduckgo.com"]) and urlsplit(href).path == "/l/":
        href = parse_qs(urlsplit(href).query).get("uddg", [""])[0]
    return "" if href.startswith("https://duckduckgo.com/y.js") else href
