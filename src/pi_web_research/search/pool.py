"""A researcher's providers: loading, describing and closing them, and reading through them."""

import asyncio
import logging
import threading
from collections.abc import Callable
from typing import TypeVar

from pi_web_research.config.settings import Key, Settings
from pi_web_research.reading.parsing.extract import Parse
from pi_web_research.search.client import ProviderClient
from pi_web_research.search.provider import Ability, ProviderError
from pi_web_research.search.results import Query
from pi_web_research.search.selection import Inventory, ProviderStatus, Selection
from pi_web_research.types.errors import ReadError, UsageError
from pi_web_research.types.page import Document, Meter, Page, ReadWeb

T = TypeVar("T")
logger = logging.getLogger(__name__)

_TEST_QUERY = Query("Python", goal="Find the home page of Python.", max_results=1)
_TEST_URL = "https://example.com/"


class ProviderPool:
    """Owns one client for each provider, which all of a researcher's runs share."""

    def __init__(self, settings: Settings, parse: Parse) -> None:
        self.settings = settings
        self._parse = parse
        self._selection: Selection | None = None
        self._loading = threading.Lock()

    async def selection(self) -> Selection:
        """The providers that the settings choose, even if the settings hold mistakes."""
        return self._selection or await self._in_thread(lambda selection: selection)

    async def valid_selection(self) -> Selection:
        """The providers that the settings choose. Raises `UsageError` for any mistake in them."""
        selection = await self.selection()
        if selection.problems:
            raise UsageError(" ".join(selection.problems))
        return selection

    async def named(self, name: str) -> ProviderClient:
        """Any known provider, in use or not."""
        return await self._in_thread(lambda selection: selection.find(name))

    async def able_to(self, ability: Ability) -> ProviderClient:
        """The first provider in use that has this ability."""
        for client in (await self.valid_selection()).in_use:
            if ability in client.abilities:
                return client
        raise UsageError(f"No provider in use offers `{ability}`. Tavily does, with a key.")

    async def active(self) -> tuple[ProviderStatus, ...]:
        """The providers in use. Those with `search` among their abilities come first, in order."""
        return (await self.valid_selection()).active()

    async def inventory(self) -> Inventory:
        """Every known provider and broken plugin. It makes no request and raises nothing."""
        return await self._in_thread(Selection.inventory)

    async def check(self, name: str, key: str | None = None) -> None:
        """Make one real call, with `key` in place of the configured one.

        Raises `ProviderError`, whose `fault` is `key_refused` for a bad key.
        """
        given = Key(key.strip(), "your input") if key and key.strip() else None
        provider = (await self.named(name)).provider
        # A client of its own, so that the check neither meets a cooldown nor starts one.
        client = ProviderClient(provider, self.settings, self._parse, given)
        if problem := await asyncio.to_thread(client.setup_problem):
            raise UsageError(problem)
        try:
            if "search" not in client.abilities:
                await client.read(_TEST_URL)
            elif failure := (await client.search(_TEST_QUERY)).error:
                raise failure
        except ReadError as error:
            raise ProviderError(f"{client.name}: {client.redact(str(error))}") from None
        finally:
            await client.aclose()

    async def aclose(self) -> None:
        """Close the connections, and every provider but the instances given in the settings."""
        for client in self._selection.loaded() if self._selection else ():
            await client.aclose()
            if not any(client.provider is given for given in self.settings.providers or ()):
                try:
                    await client.provider.aclose()
                except Exception as error:
                    logger.warning("%s did not close: %s", client.name, type(error).__name__)

    async def _in_thread(self, use: Callable[[Selection], T]) -> T:
        def locked() -> T:
            with self._loading:
                self._selection = self._selection or Selection(self.settings, self._parse)
                return use(self._selection)

        return await asyncio.to_thread(locked)


async def open_local(
    providers: ProviderPool, url: str, read_web: ReadWeb
) -> Document | Page | None:
    """The page, if a provider in use holds it. Raises `ReadError` if it cannot give it."""
    for client in (await providers.selection()).in_use:
        try:
            if client.holds_pages and (document := await client.open(url, read_web)):
                return document
        except ProviderError as error:
            raise ReadError(str(error)) from None
    return None


async def read_hosted(
    providers: ProviderPool, url: str, meter: Meter | None = None
) -> Document | None:
    """The page as Markdown, from the first hosted reader that can read it and be paid."""
    for client in (await providers.valid_selection()).readers:
        if client.key and meter and not meter.may_spend():
            continue
        try:
            if document := await client.read(url, meter):
                return document
        except ReadError:
            # The site refused this reader. Trying another would be evading the refusal.
            return None
        except ProviderError as error:
            logger.info("A hosted reader failed: %s (%s)", client.name, error.fault)
    return None
