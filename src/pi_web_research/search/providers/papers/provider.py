"""Searching both catalogues, and reading the most complete text of a paper that is open."""

import asyncio
import html
import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from itertools import zip_longest
from urllib.parse import unquote

from cachetools import FIFOCache

from pi_web_research.search.faults import as_provider_error
from pi_web_research.search.merge import DEGRADED, is_web_url
from pi_web_research.search.provider import Connection, Provider, ProviderError
from pi_web_research.search.providers.papers.catalogues import (
    OPENALEX_URL,
    EuropePMC,
    OpenAlex,
    Paper,
    doi_url,
    plain,
)
from pi_web_research.search.providers.papers.jats import body_as_html
from pi_web_research.search.queries import date_range, start_of
from pi_web_research.search.results import Query, SearchResult
from pi_web_research.text.words import keywords
from pi_web_research.types.errors import ReadError
from pi_web_research.types.page import Document, Page
from pi_web_research.types.urls import canonical

RETRACTED = "This paper has been retracted, so do not rely on its findings."
ABSTRACT_ONLY = "Only the abstract of this paper was read, not its full text."
MAYBE_PARTIAL = "This paper was read from a web page, which may not hold its full text."
UNCHECKED = "Whether this paper has been retracted could not be checked."

# Shares of the time limit of a search or a read. What is left is enough to use what has arrived.
_CATALOGUE_SHARE, _LOOK_UP_SHARE, _FULL_TEXT_SHARE = 0.7, 0.2, 0.8
_COPIES_TRIED = 3
# Addresses of the latest few hundred papers, at about 2 KB a paper.
_REMEMBERED = 4000
_DOI = re.compile(
    r"(?:https?://(?:dx\.|www\.)?doi\.org/|doi:)?(10\.\d{4,9}/[^\s\"#?]+)", re.IGNORECASE
)
_EUROPE_PMC = EuropePMC()
_CATALOGUES = (OpenAlex(), _EUROPE_PMC)

Catalogue = OpenAlex | EuropePMC


class Papers(Provider):
    name = "papers"
    hint = "Scholarly papers of every field. Search with a few keywords, since all must occur."
    only_when_named = True
    key_variable = "OPENALEX_API_KEY"
    base_url = OPENALEX_URL

    def __init__(self) -> None:
        self._by_address: FIFOCache[str, Paper] = FIFOCache(_REMEMBERED)

    async def search(self, query: Query, connection: Connection) -> list[SearchResult]:
        words, doi, start = _words(query.text), _doi_in(query.text), start_of(query)
        days = date_range(query) or ((start, date.today()) if start else None)

        async def ask(catalogue: Catalogue) -> list[Paper]:
            if doi:
                return await catalogue.look_up(doi, connection)
            return await catalogue.search(words, days, query.max_results, connection)

        if not words:  # Without any, OpenAlex would list papers at random.
            return []
        limit = (connection.settings.search_timeout_ms or 1000 * self.timeout) / 1000
        papers, errors = await _ask_each(_CATALOGUES, ask, _CATALOGUE_SHARE * limit)
        causes = "; ".join(map(str, errors))
        if len(errors) == len(_CATALOGUES):
            faults = {error.fault for error in errors}
            raise ProviderError(causes, faults.pop() if len(faults) == 1 else "failed")
        if errors:
            connection.warnings.append(f"{DEGRADED} {causes}.")
        known = {paper.url: self._remember(paper) for paper in papers if is_web_url(paper.url)}
        return [
            SearchResult(paper.url, _title(paper), plain(paper.abstract), paper.published)
            for paper in known.values()
        ]

    async def open(self, url: str, connection: Connection) -> Page | None:
        """The paper at a DOI or a result's address, and a retracted one at any known address."""
        limit = connection.settings.read_timeout
        deadline = asyncio.get_running_loop().time() + _FULL_TEXT_SHARE * limit
        paper = self._known_at(url)
        doi = paper.doi if paper else _doi_in(url)
        # The other catalogue may have the full text, or know of a retraction.
        unasked = [c for c in _CATALOGUES if doi and not (paper and c.name in paper.catalogues)]
        records, errors = await _ask_each(
            unasked, lambda each: each.look_up(doi, connection), _LOOK_UP_SHARE * limit
        )
        for record in records:
            paper = self._remember(record)
        if not paper:
            return (await connection.read_web(url)).with_warning(UNCHECKED) if errors else None
        if _doi_in(url) or canonical(url) == canonical(paper.url):
            page = await _read(paper, connection, deadline)
            self._remember(replace(paper, addresses=(page.url,)))
        elif paper.is_retracted:
            page = await connection.read_web(url)
        else:
            return None
        # The parser may have found the publisher's own notice already.
        if page.retracted or not paper.is_retracted:
            return page
        return replace(page.with_warning(RETRACTED), retracted=True)

    def _known_at(self, url: str) -> Paper | None:
        """The paper that was listed with this address, or whose DOI ends it."""
        found = _DOI.search(unquote(url.partition("#")[0].partition("?")[0]))
        by_doi = found and self._by_address.get(canonical(doi_url(found[1].lower())))
        return self._by_address.get(canonical(url)) or by_doi

    def _remember(self, paper: Paper) -> Paper:
        """The paper with all that is known of it, which is now found at each of its addresses."""
        known = self._by_address.get(canonical(paper.url))
        paper = known.merged(paper) if known and known.url == paper.url else paper
        for address in map(canonical, (*paper.addresses, *paper.open_copies, paper.url)):
            other = self._by_address.pop(address, paper)
            # A preprint and its journal version list each other's addresses.
            keeps_it = other.url != paper.url and address != canonical(paper.url)
            self._by_address[address] = other if keeps_it and not paper.is_retracted else paper
        return paper


async def _ask_each(
    catalogues: Sequence[Catalogue],
    ask: Callable[[Catalogue], Awaitable[list[Paper]]],
    seconds: float,
) -> tuple[list[Paper], list[ProviderError]]:
    """The catalogues' papers, taken in turn from each, and the errors of those that failed."""
    errors: list[ProviderError] = []

    async def answer(catalogue: Catalogue) -> list[Paper]:
        try:
            async with asyncio.timeout(seconds):
                return await ask(catalogue)
        except Exception as raised:
            error = as_provider_error(raised, "search", seconds)
            errors.append(ProviderError(f"{catalogue.name}: {error}", error.fault))
            return []

    rankings = await asyncio.gather(*map(answer, catalogues))
    papers = [paper for rank in zip_longest(*rankings) for paper in rank if paper]
    return papers, sorted(errors, key=str)


async def _read(paper: Paper, connection: Connection, deadline: float) -> Page:
    """The full text if it can be had before the deadline, and otherwise the abstract."""
    with suppress(TimeoutError):
        async with asyncio.timeout_at(deadline):
            if page := await _from_europe_pmc(paper, connection):
                return _labelled(page, paper, "full text")
            if page := await _from_open_copies(paper, connection):
                return page
    if not paper.abstract:
        return _from_web_page(await connection.read_web(paper.url), paper)
    page = await _parsed(paper, f"<h2>Abstract</h2><div>{paper.abstract}</div>", connection)
    return _labelled(page, paper, "abstract only").with_warning(ABSTRACT_ONLY)


async def _from_europe_pmc(paper: Paper, connection: Connection) -> Page | None:
    with suppress(ProviderError, ReadError, SyntaxError):  # lxml's error for broken XML.
        xml = await _EUROPE_PMC.full_text(paper.pmcid, connection) if paper.pmcid else b""
        if xml and (body := await asyncio.to_thread(body_as_html, xml)):
            return await _parsed(paper, body, connection)
    return None


async def _from_open_copies(paper: Paper, connection: Connection) -> Page | None:
    for url in paper.open_copies[:_COPIES_TRIED]:
        with suppress(ReadError):
            page = await connection.read_web(url)
            if any(passage.page for passage in page.passages):  # Only a PDF has numbered pages.
                return _labelled(page, paper, "full text")
            # A link to a paper often leads to a page with the abstract, or with a login form.
            if len(page.text) > 2 * len(paper.abstract) and _is_about(page, paper):
                return _from_web_page(page, paper)
    return None


def _is_about(page: Page, paper: Paper) -> bool:
    wanted, text = keywords(paper.title.casefold()), f"{page.title} {page.text}".casefold()
    return 2 * sum(word in text for word in wanted) > len(wanted)


def _from_web_page(page: Page, paper: Paper) -> Page:
    return _labelled(page, paper, "web page").with_warning(MAYBE_PARTIAL)


async def _parsed(paper: Paper, body: str, connection: Connection) -> Page:
    source = f"<!doctype html><main><h1>{html.escape(paper.title)}</h1>{body}</main>"
    return await connection.parse(Document(paper.url, source.encode(), "text/html; charset=utf-8"))


def _labelled(page: Page, paper: Paper, extent: str) -> Page:
    """The page under the catalogue's title and date. The title says how much of it was read."""
    title = f"{_title(paper) or page.title} ({extent})"
    return replace(page, title=title, published=paper.published or page.published)


def _title(paper: Paper) -> str:
    is_marked = paper.title.lower().startswith("retracted")
    return f"RETRACTED: {paper.title}" if paper.is_retracted and not is_marked else paper.title


def _words(query: str) -> str:
    """The query's content words, with nothing that either catalogue would take for an operator."""
    return " ".join(re.findall(r"\w+(?:[.-]\w+)*", " ".join(keywords(query)).lower()))


def _doi_in(text: str) -> str:
    """The DOI that the whole text is, or is the address of."""
    found = _DOI.fullmatch(unquote(text.partition("#")[0].partition("?")[0].strip()))
    return found[1].lower() if found else ""
