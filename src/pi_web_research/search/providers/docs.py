"""Search in a local folder."""

import asyncio
from collections.abc import Collection, Sequence
from pathlib import Path

from pi_web_research.config.settings import Settings
from pi_web_research.folder.coverage import warnings_for
from pi_web_research.folder.files import Folder
from pi_web_research.folder.indexer import WAIT_SECONDS, Indexer
from pi_web_research.search.provider import Connection, Provider, ProviderError
from pi_web_research.search.results import Query, SearchResult
from pi_web_research.text.cleaning import one_line
from pi_web_research.text.words import query_terms, sentences, terms
from pi_web_research.types.errors import UsageError
from pi_web_research.types.page import Document
from pi_web_research.types.urls import DOCS_SCHEME, docs_url

# Of a run's time for looking, what may go to waiting for the index. The rest is for reading.
_WAIT_SHARE = 0.5
_LONGEST_SNIPPET = 300


class Docs(Provider):
    """The folder that `Settings.docs` names. Its pages are `docs:relative/path`."""

    name = "docs"
    hint = "The user's own folder of documents."
    only_when_named = True
    local = True
    timeout = 70.0

    def __init__(self) -> None:
        self._indexers: dict[tuple[Path, tuple[str, ...]], Indexer] = {}

    async def search(self, query: Query, connection: Connection) -> Sequence[SearchResult]:
        """Bring the index up to date for as long as there is time, and search it."""
        connection.cost = 0.0
        wanted = list(dict.fromkeys(query_terms(query.text)))
        seconds = WAIT_SECONDS if query.time_left is None else query.time_left * _WAIT_SHARE
        try:
            indexer = await self._indexer(connection.settings)
            matches, coverage = await indexer.search(wanted, query.max_results, seconds=seconds)
        except UsageError as error:
            raise ProviderError(str(error)) from None
        warnings = warnings_for(coverage)
        if coverage.status.is_listed and not (coverage.indexed or coverage.waiting):
            empty = f"The folder {indexer.folder.root} has no file to read."
            raise ProviderError(" ".join([empty, *warnings]))
        connection.warnings += filter(None, [*warnings, indexer.why_not_saved])
        return [
            SearchResult(docs_url(m.path), m.title, _snippet(m.text, wanted), m.published)
            for m in matches
        ]

    async def open(self, url: str, connection: Connection) -> Document | None:
        """A file of the folder, whether or not it is indexed."""
        settings = connection.settings
        if settings.docs is None or not url.startswith(DOCS_SCHEME):
            return None
        folder = await asyncio.to_thread(Folder, settings.docs, settings.include)
        return await asyncio.to_thread(folder.open, url)

    async def aclose(self) -> None:
        """Stop indexing, and close the indexes."""
        while self._indexers:
            await self._indexers.popitem()[1].aclose()

    async def _indexer(self, settings: Settings) -> Indexer:
        if settings.docs is None:
            raise ProviderError("No folder to search. Name one with --docs DIR or `docs=`.")
        folder = await asyncio.to_thread(Folder, settings.docs, settings.include)
        return self._indexers.setdefault((folder.root, settings.include), Indexer(folder, settings))


def _snippet(passage: str, wanted: Collection[str]) -> str:
    """The first of the sentences with the most of the terms; of a table or code, the first line."""

    def best(texts: Sequence[str]) -> str:
        return max(texts, key=lambda text: len({*terms(text)} & {*wanted}), default="")

    sentence = best(sentences(passage))
    is_long = len(sentence) > _LONGEST_SNIPPET
    return one_line(best(sentence.splitlines()) if is_long else sentence, _LONGEST_SNIPPET)
