"""Reading any number of drafts, and each page that they cite once for all of them."""

import asyncio
from collections.abc import Callable, Coroutine, Hashable
from contextlib import aclosing
from dataclasses import replace
from pathlib import Path
from typing import Any

from pi_web_research.concurrency.tasks import cancel
from pi_web_research.config.settings import Settings
from pi_web_research.drafts.draft import Draft, draft_of
from pi_web_research.drafts.files import DraftLocation, LinkedFiles
from pi_web_research.reading.parsing.workers import Parsers
from pi_web_research.reading.reader import Reader
from pi_web_research.types.errors import ReadError
from pi_web_research.types.page import Document, Page
from pi_web_research.types.urls import DomainRules, is_http, shown


class DraftReader:
    """Serves the checks of one set of drafts. Close it when they are done."""

    def __init__(self, settings: Settings, parsers: Parsers, files: LinkedFiles) -> None:
        self.files = files
        self._settings = settings
        self._parsers = parsers
        self._pages: dict[Hashable, asyncio.Task[Page]] = {}

    async def draft(self, location: DraftLocation) -> Draft:
        """Raises `DraftError` for a file that cannot be opened, and `ReadError` for the rest."""
        name = location.name
        if is_http(name):
            document = await self._download(name)
            draft = await self._parsers.parse_with(draft_of, document)
            return replace(draft, title=shown(name), address=document.url)
        document = await asyncio.to_thread(location.read)
        try:
            draft = await self._parsers.parse_with(draft_of, document)
        except ReadError as error:
            raise ReadError(str(error).replace(shown(document.url), name), error.cause) from None
        address = await asyncio.to_thread(location.file_url)
        return replace(draft, title=Path(name).name, address=address)

    async def file(self, path: Path) -> Page:
        """A file that a draft links. Raises `ReadError`."""
        return await self._parsers.parse(await asyncio.to_thread(self.files.read, path))

    async def once(self, key: Hashable, read: Callable[[], Coroutine[Any, Any, Page]]) -> Page:
        """What `read` gave or raised for the first draft that asked for this page."""
        if key not in self._pages:
            self._pages[key] = asyncio.create_task(read())
        return await asyncio.shield(self._pages[key])

    async def aclose(self) -> None:
        await cancel(self._pages.values())

    async def _download(self, url: str) -> Document:
        """The bytes of the page that a read of the URL ends at, past any redirect or wall."""
        documents: dict[str, Document] = {}

        async def parse(document: Document) -> Page:
            page = await self._parsers.parse(document)
            documents[page.url] = document
            return page

        domains = DomainRules(self._settings.blocked_domains, self._settings.allowed_domains)
        async with aclosing(Reader(self._settings, parse)) as reader:
            return documents[(await reader.read(url, domains=domains)).url]
