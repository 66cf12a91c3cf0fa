"""All that a researcher's runs share."""

import asyncio
from contextlib import AsyncExitStack
from functools import partial

from pydantic_ai.models import Model

from pi_web_research.concurrency.tasks import Turnstile
from pi_web_research.config.settings import Settings
from pi_web_research.models.choice import Models
from pi_web_research.reading.parsing.workers import Parsers
from pi_web_research.reading.reader import PageCache, Reader
from pi_web_research.search.pool import ProviderPool, open_local, read_hosted
from pi_web_research.search.searcher import Searcher
from pi_web_research.types.page import Document, Page
from pi_web_research.types.urls import canonical

# A run that is over sooner than this met no network, and has no use for a parser process.
_WARM_UP_AFTER = 0.4


class Services:
    """Connections, caches, provider cooldowns, per-site limits and parser workers.

    They belong to one event loop, except for `pages`, which the researcher keeps.
    """

    def __init__(
        self, model: Model | str | None, settings: Settings, pages: PageCache | None = None
    ) -> None:
        self.parsers = parsers = Parsers()
        self.parsing: list[str] = []
        """The addresses of the pages that have been downloaded and are being parsed."""
        self.turnstile = Turnstile()
        self.models = Models(model, settings)
        self.providers = ProviderPool(settings, parsers.parse)
        self.searcher = Searcher(self.providers)
        self.reader = Reader(
            settings,
            self._parse,
            local=partial(open_local, self.providers),
            hosted=partial(read_hosted, self.providers),
            pages=pages,
        )
        self._exits = AsyncExitStack()
        for service in (parsers, self.models, self.providers, self.reader):
            self._exits.push_async_callback(service.aclose)

    async def warm_up(self) -> None:
        """Start the parsers while a run waits for its first search."""
        await asyncio.sleep(_WARM_UP_AFTER)
        await self.parsers.warm_up()

    async def _parse(self, document: Document) -> Page:
        self.parsing.append(key := canonical(document.url))
        try:
            return await self.parsers.parse(document)
        finally:
            self.parsing.remove(key)

    async def aclose(self) -> None:
        await self._exits.aclose()
