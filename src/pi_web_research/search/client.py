"""Calling one provider, with its key, address, timeout and cooldown."""

import asyncio
import math
import re
import threading
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from pi_web_research.concurrency.imports import load_in_thread
from pi_web_research.config.settings import Key, Settings, variable_for
from pi_web_research.net.offline import OFFLINE, OfflineError
from pi_web_research.reading.parsing.extract import Parse
from pi_web_research.search.faults import COOLDOWNS, Cooldown, as_provider_error
from pi_web_research.search.merge import ProviderOutcome, clean, is_web_url
from pi_web_research.search.provider import Ability, Connection, Provider, ProviderError
from pi_web_research.search.queries import fit
from pi_web_research.search.results import Query
from pi_web_research.text.cleaning import one_line, without_controls
from pi_web_research.types.errors import ReadError, UsageError
from pi_web_research.types.page import Document, Meter, Page, ReadWeb
from pi_web_research.types.urls import host_of, is_http, is_loopback

if TYPE_CHECKING:
    import httpx2

T = TypeVar("T")

# A search waits for a cooldown of up to this many seconds when there is no other provider to ask.
SHORT_COOLDOWN = 2.0
# Importing an SDK takes seconds on a busy machine, never this long.
PREPARE_TIMEOUT = 30.0
# Tavily stops a crawl or a map at 150 s, and its research takes minutes.
CRAWL_TIMEOUT, RESEARCH_TIMEOUT = 160.0, 600.0
# An error's message becomes one line of the report.
MAX_MESSAGE_CHARS = 300


class ProviderClient:
    """One researcher's use of one provider. Its `ProviderError`s are fit to show."""

    def __init__(
        self, provider: Provider, settings: Settings, parse: Parse, key: Key | None = None
    ) -> None:
        self.provider = provider
        self.name = provider.name
        self.key = key or settings.key(self.name, provider.key_variable)
        self.abilities = (*provider.abilities, *(provider.keyed_abilities if self.key else ()))
        self.holds_pages = type(provider).open is not Provider.open
        self.is_prepared = False
        """Whether `Provider.prepare`, which may import a slow SDK, has finished once."""
        self._settings = settings
        self._parse = parse
        self._url_variable = provider.url_variable or variable_for(self.name, "BASE_URL")
        self.given_url = settings.base_urls.get(self.name) or settings.variable(self._url_variable)
        self._base_url = (self.given_url or provider.base_url).rstrip("/")
        self._http: httpx2.AsyncClient | None = None
        self._opening = threading.Lock()
        self._cooldown = Cooldown()

    @property
    def is_barred_offline(self) -> bool:
        """Whether the settings are offline, and the provider is not known to stay on this machine.

        One that declares no address, such as Goose, makes its own connections.
        """
        has_address = self.provider.base_url or self.provider.needs_url
        is_local = self.provider.local or (has_address and is_loopback(host_of(self._base_url)))
        return self._settings.offline and not is_local

    def setup_problem(self) -> str | None:
        """What it needs before it can be called, and how to supply that."""
        if self.provider.needs_key and not self.key:
            return f"{self.name} needs a key. {self._how_to_set_key()}."
        if self.provider.needs_url and not self.given_url:
            where = "`base_urls`" if self._settings.is_isolated else self._url_variable
            return f"{self.name} needs its address. Set {where}."
        return self.url_problem()

    def url_problem(self) -> str | None:
        """What is wrong with the address that was set for it."""
        if not self.given_url or is_http(self.given_url):
            return None
        return f"{self._url_variable} should be an address that starts with http:// or https://."

    async def search(self, query: Query, *, wait_for_cooldown: bool = False) -> ProviderOutcome:
        """The cleaned results, or the error. `wait_for_cooldown` retries after a short one."""
        outcome = await self._search_once(query)
        if not (wait_for_cooldown and outcome.error):
            return outcome
        left = self._cooldown.seconds_left
        if left > SHORT_COOLDOWN or not (left or outcome.error.retry_after):
            return outcome
        # A timer can fire a little early.
        while 0 < (left := self._cooldown.seconds_left) <= SHORT_COOLDOWN:  # noqa: ASYNC110
            await asyncio.sleep(left)
        return await self._search_once(query)

    async def open(self, url: str, read_web: ReadWeb) -> Document | Page | None:
        """A page that the provider holds itself."""

        def work(connection: Connection) -> Awaitable[Document | Page | None]:
            return self.provider.open(url, replace(connection, read_web=read_web))

        # Every URL is offered to the provider first, so heeding its cooldown would fail every read.
        return await self._call("read", work, heed_cooldown=False)

    async def read(self, url: str, meter: Meter | None = None) -> Document | None:
        """A public page as the provider's hosted reader renders it; `None` if it has no text."""
        return await self._call("read", partial(self._read, url, meter))

    async def crawl(self, url: str, instructions: str = "") -> Sequence[Page]:
        """A site's pages."""
        return await self._call("crawl", partial(self.provider.crawl, url, instructions))

    async def site_map(self, url: str, instructions: str = "") -> Sequence[str]:
        """A site's addresses."""
        return await self._call("site_map", partial(self.provider.site_map, url, instructions))

    async def research(self, question: str) -> str:
        """The provider's own report, whose citations nobody has checked."""
        return await self._call("research", partial(self.provider.research, question))

    async def aclose(self) -> None:
        """Close the connections. A later call opens new ones."""
        http, self._http = self._http, None
        if http:
            await http.aclose()

    def redact(self, text: str) -> str:
        """A provider's words as one short line, with no key and no password of an address."""
        text = text.replace(self.key.value, "***") if self.key and self.key.value else text
        return one_line(re.sub(r"://[^/\s]{1,500}@", "://***@", text), MAX_MESSAGE_CHARS)

    async def _search_once(self, query: Query) -> ProviderOutcome:
        warnings: list[str] = []
        work = partial(self._search, fit(query, self.provider), warnings)
        try:
            outcome = await self._call("search", work)
        except ProviderError as error:
            outcome = ProviderOutcome(self.name, error=error)
        except ReadError as error:
            outcome = ProviderOutcome(self.name, error=self._explain(ProviderError(str(error))))
        return replace(outcome, warnings=tuple(map(self.redact, warnings)))

    async def _search(
        self, query: Query, warnings: list[str], connection: Connection
    ) -> ProviderOutcome:
        if not query.text:
            raise ProviderError("it takes only the caller's own goal, and this search has none")
        try:
            results = await self.provider.search(query, connection)
        finally:
            warnings.extend(connection.warnings)
        return ProviderOutcome(
            self.name,
            clean(results, query.max_results, holds_pages=self.holds_pages),
            cost=None if connection.cost is None else float(connection.cost),
            unpriced=connection.cost is None and bool(self.key),
        )

    async def _read(self, url: str, meter: Meter | None, connection: Connection) -> Document | None:
        page = await self.provider.read(url, connection)
        if meter and (self.key or connection.cost is not None):
            meter.add_read(self.name, connection.cost)
        text, title = without_controls(page.text).strip(), one_line(page.title)
        if not text:
            return None
        if title and not text.startswith("# "):
            text = f"# {title}\n\n{text}"
        final = page.url if is_web_url(page.url) and page.url == one_line(page.url) else url
        return Document(final, text.encode(), "text/markdown; charset=utf-8")

    async def _call(
        self,
        ability: Ability,
        work: Callable[[Connection], Awaitable[T]],
        *,
        heed_cooldown: bool = True,
    ) -> T:
        if self.is_barred_offline:
            raise OfflineError(f"{self.name} is not on this machine, and {OFFLINE}.")
        if heed_cooldown and (cause := self._cooldown.cause):
            raise self._explain(cause)
        try:
            connection = await self._connect()
            async with asyncio.timeout(self._timeout(ability)):
                return await work(connection)
        except (UsageError, ReadError):
            raise
        except (Exception, SystemExit, asyncio.CancelledError) as raised:
            # A plugin may let the cancellation of one of its own tasks escape. That is its failure.
            task = asyncio.current_task()
            if isinstance(raised, asyncio.CancelledError) and task and task.cancelling():
                raise
            error = as_provider_error(raised, ability, self._timeout(ability))
        self._cooldown.record(error)
        # Raised outside `except`, so that it is not chained to the original, which may hold a key.
        raise self._explain(error)

    async def _connect(self) -> Connection:
        if self.key and not re.fullmatch(r"[ -~]*", self.key.value):
            raise ProviderError("it holds a character that no key has", "key_refused")
        connection = Connection(
            key=self.key.value if self.key else "",
            base_url=self._base_url,
            http=self._http or await load_in_thread(self._open_http),
            settings=self._settings,
            parse=self._parse,
        )
        try:
            async with asyncio.timeout(PREPARE_TIMEOUT):
                await self.provider.prepare(connection)
        except TimeoutError:
            raise ProviderError(f"not ready within {PREPARE_TIMEOUT:g} s", "timed_out") from None
        self.is_prepared = True
        return connection

    def _open_http(self) -> "httpx2.AsyncClient":
        from pi_web_research.search.transport import make_client

        with self._opening:
            self._http = self._http or make_client(self._base_url, self._settings)
            return self._http

    def _timeout(self, ability: Ability) -> float:
        if ability == "search":
            given = self._settings.search_timeout_ms
            return given / 1000 if given and not self.provider.local else self.provider.timeout
        if ability == "read":
            return self._settings.read_timeout
        return RESEARCH_TIMEOUT if ability == "research" else CRAWL_TIMEOUT

    def _how_to_set_key(self) -> str:
        if self._settings.is_isolated or not self.provider.key_variable:
            return "Pass one in `api_keys`"
        return f"Set {self.provider.key_variable}, or run `pi-web-research config`"

    def _explain(self, error: ProviderError) -> ProviderError:
        text = self.redact(str(error)).rstrip(".")
        if error.fault == "key_refused" and self.key:
            text = f"the key from {self.key.origin} was refused ({text}). Replace it"
        elif error.fault == "key_refused":
            text = f"access was refused ({text})"
        elif error.fault in COOLDOWNS:
            text = f"{error.fault.replace('_', ' ')} ({text})"
        if error.fault != "key_refused" and (left := self._cooldown.seconds_left):
            text += f", paused for {math.ceil(left):,} s"
        if error.fault in COOLDOWNS and not self.key and self.provider.key_variable:
            text += f". It has no key. {self._how_to_set_key()}"
        return ProviderError(f"{self.name}: {text}.", error.fault, retry_after=error.retry_after)
