"""Asking OpenAlex and Europe PMC about papers, and reading their records."""

import html
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import date
from typing import Any
from urllib.parse import quote

from pi_web_research.search.provider import Connection, ProviderError
from pi_web_research.search.providers.fields import day
from pi_web_research.search.queries import bearer, given

OPENALEX_URL = "https://api.openalex.org"
EUROPE_PMC_URL = "https://www.ebi.ac.uk"

Days = tuple[date, date]

# A whole record of OpenAlex lists every author and reference, and can reach a megabyte.
_OPENALEX_FIELDS = (
    "id,doi,title,publication_date,is_retracted,abstract_inverted_index,open_access,"
    "best_oa_location,locations"
)
# Titles and abstracts hold a few tags, and also a bare "<", as in "p<0.05".
_TAG = re.compile(r"(</?(?:b|i|u|p|br|em|strong|su[bp]|h\d|scp?|italic|bold|span)\s?/?>)")


@dataclass(frozen=True, kw_only=True)
class Paper:
    """What the catalogues know of one paper."""

    url: str
    """Its address at doi.org or, with no DOI, that of its record."""
    title: str
    abstract: str = ""
    """HTML."""
    published: date | None = None
    doi: str = ""
    pmcid: str = ""
    """Its id in PubMed Central, if Europe PMC may hand out its full text."""
    is_retracted: bool = False
    open_copies: tuple[str, ...] = ()
    """Addresses at which it can be read for free, PDFs first."""
    addresses: tuple[str, ...] = ()
    """Other known addresses, free or not."""
    catalogues: tuple[str, ...] = ()
    """The names of the catalogues that have been asked about it."""

    def merged(self, other: "Paper") -> "Paper":
        """Two records of one paper as one. It is retracted if either says so."""
        values: dict[str, Any] = {}
        for each in fields(self):
            ours, theirs = getattr(self, each.name), getattr(other, each.name)
            is_list = isinstance(ours, tuple)
            values[each.name] = tuple(dict.fromkeys(ours + theirs)) if is_list else ours or theirs
        return Paper(**values)


class OpenAlex:
    """Papers of every field, with the addresses of their open copies."""

    name = "OpenAlex"

    async def search(
        self, words: str, days: Days | None, count: int, connection: Connection
    ) -> list[Paper]:
        """The papers that hold all the words, best first."""
        dates = days and "from_publication_date:{},to_publication_date:{}".format(*days)
        reply = await self._get("/works", connection, search=words, filter=dates, per_page=count)
        return [self._paper(work) for work in reply["results"]]

    async def look_up(self, doi: str, connection: Connection) -> list[Paper]:
        """The paper with this DOI, if it has one."""
        try:
            return [self._paper(await self._get(f"/works/doi:{quote(doi)}", connection))]
        except ProviderError as error:
            if error.response is not None and error.response.status_code == 404:
                return []
            raise

    async def _get(self, path: str, connection: Connection, **parameters: object) -> Any:
        sent = given(**parameters, select=_OPENALEX_FIELDS)
        response = await connection.http.get(path, params=sent, headers=bearer(connection.key))
        return response.json()

    def _paper(self, work: Mapping[str, Any]) -> Paper:
        doi = (work.get("doi") or "").removeprefix("https://doi.org/").lower()
        best = work.get("best_oa_location") or {}
        places = [best, *(work.get("locations") or ())]
        pdfs = [place.get("pdf_url") for place in places if place is best or place.get("is_oa")]
        everywhere = [
            place.get(kind) for place in places for kind in ("pdf_url", "landing_page_url")
        ]
        return Paper(
            url=doi_url(doi) if doi else work["id"],
            title=plain(work.get("title") or ""),
            abstract=_as_html(_in_order(work.get("abstract_inverted_index") or {})),
            published=day(work.get("publication_date")),
            doi=doi,
            is_retracted=bool(work.get("is_retracted")),
            open_copies=_distinct([*pdfs, (work.get("open_access") or {}).get("oa_url")]),
            addresses=_distinct([work.get("id"), *everywhere]),
            catalogues=(self.name,),
        )


class EuropePMC:
    """Papers and preprints of the life sciences, with the full text of the open ones."""

    name = "Europe PMC"

    async def search(
        self, words: str, days: Days | None, count: int, connection: Connection
    ) -> list[Paper]:
        """The papers that hold all the words, best first."""
        query = "({}) AND FIRST_PDATE:[{} TO {}]".format(words, *days) if days else words
        parameters = given(query=query, format="json", resultType="core", pageSize=count)
        response = await connection.http.get(self._url("search", connection), params=parameters)
        return [self._paper(record) for record in response.json()["resultList"]["result"]]

    async def look_up(self, doi: str, connection: Connection) -> list[Paper]:
        """The paper with this DOI, if it has one."""
        found = await self.search(f'DOI:"{doi}"', None, 1, connection)
        return [paper for paper in found if paper.doi == doi]

    async def full_text(self, pmcid: str, connection: Connection) -> bytes:
        """An open paper as JATS, the XML format of journal articles."""
        url = self._url(f"{quote(pmcid, safe='')}/fullTextXML", connection)
        return (await connection.http.get(url)).content

    def _url(self, path: str, connection: Connection) -> str:
        # An address that was set for the provider takes the traffic of both catalogues.
        host = EUROPE_PMC_URL if connection.base_url == OPENALEX_URL else connection.base_url
        return f"{host}/europepmc/webservices/rest/{path}"

    def _paper(self, record: Mapping[str, Any]) -> Paper:
        doi, pmid, pmcid = (record.get(name) or "" for name in ("doi", "pmid", "pmcid"))
        own_url = f"https://europepmc.org/article/{record['source']}/{record['id']}"
        types = (record.get("pubTypeList") or {}).get("pubType") or ()
        notices = (record.get("commentCorrectionList") or {}).get("commentCorrection") or ()
        marks = {str(each).lower() for each in (*types, *(each.get("type") for each in notices))}
        links = (record.get("fullTextUrlList") or {}).get("fullTextUrl") or ()
        at_the_nih = [
            pmid and f"https://pubmed.ncbi.nlm.nih.gov/{pmid}",
            pmcid and f"https://pmc.ncbi.nlm.nih.gov/articles/{pmcid}",
            pmcid and f"https://www.ncbi.nlm.nih.gov/pmc/articles/{pmcid}",
        ]
        return Paper(
            url=doi_url(doi.lower()) if doi else own_url,
            title=plain(record.get("title") or ""),
            abstract=_as_html(record.get("abstractText") or ""),
            published=day(record.get("firstPublicationDate")),
            doi=doi.lower(),
            pmcid="" if record.get("isOpenAccess") == "N" else pmcid,
            is_retracted=not marks.isdisjoint({"retracted publication", "retraction in"}),
            addresses=_distinct([own_url, *at_the_nih, *(link.get("url") for link in links)]),
            catalogues=(self.name,),
        )


def doi_url(doi: str) -> str:
    """The address that leads to the paper's publisher."""
    return f"https://doi.org/{quote(doi, safe='/:;')}"


def plain(markup: str) -> str:
    """A title or an abstract without its tags. Some records escape them."""
    text = re.sub(r"</(?:p|h\d)>", " ", html.unescape(markup))
    return _TAG.sub("", text.replace("<sup>", "^")).strip()


def _as_html(abstract: str) -> str:
    """The abstract with its tags kept, and every other "<" and "&" escaped."""
    parts = _TAG.split(html.unescape(abstract))
    return "".join(part if _TAG.fullmatch(part) else html.escape(part) for part in parts)


def _in_order(positions: Mapping[str, Sequence[int]]) -> str:
    """OpenAlex gives an abstract only as each word's positions."""
    words = sorted((at, word) for word, places in positions.items() for at in places)
    return " ".join(word for _, word in words)


def _distinct(urls: Sequence[str | None]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, urls)))
