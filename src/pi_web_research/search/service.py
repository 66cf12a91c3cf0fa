"""A provider with its key and address, called under the one fault policy."""

import asyncio
import math
import re
import threading
import time
from collections.abc import Awaitable, Callable
from importlib.util import find_spec
from typing import TYPE_CHECKING, TypeVar

from pi_web_research.config.settings import Key, Settings, variable_for
from pi_web_research.net.proxies import proxy_for
from pi_web_research.reading.parsing.extract import Parse
from pi_web_research.search.provider import (
    Ability,
    Connection,
    Fault,
    Provider,
    ProviderError,
)
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.errors import ReadError, UsageError, missing_extra
from pi_web_research.types.urls import is_http

if TYPE_CHECKING:
    import httpx2

T = TypeVar("T")

# Seconds of rest when the service names none. Rate limits are mostly by the second or the minute;
# a key or a quota needs a person, and a server that runs for weeks must notice the repair.
RESTS: dict[Fault, float] = {"rate_limited": 30, "out_of_quota": 900, "key_refused": 900}
# Quotas renew daily, so a longer `Retry-After` is taken for a mistake.
MAX_REST = 86_400
# A rest this short is waited out when no other provider could serve.
SHORT_REST = 2.0
# Importing an SDK takes seconds on a busy machine, never this long.
PREPARE_TIMEOUT = 30.0
# A failure is a line of the report.
MAX_MESSAGE_CHARS = 300


class Service:
    """One researcher's use of one provider."""

    def __init__(self, provider: Provider, settings: Settings, key: Key | None = None) -> None:
        self.provider = provider
        self.name = provider.name
        self.key = key or settings.key(self.name, provider.key_variable)
        self.abilities = (*provider.abilities, *(provider.keyed_abilities if self.key else ()))
        self.is_warm = False
        """Whether its imports are behind it."""
        self._settings = settings
        self._url_variable = provider.url_variable or variable_for(self.name, "BASE_URL")
        self.given_url = settings.base_urls.get(self.name) or settings.variable(self._url_variable)
        self._base_url = (self.given_url or provider.base_url).rstrip("/")
        self._http: httpx2.AsyncClient | None = None
        self._opening = threading.Lock()
        self._rest: tuple[float, ProviderError] | None = None

    def lack(self) -> str | None:
        """What it needs before it can be called, and how to supply that."""
        if self.provider.needs_key and not self.key:
            return f"{self.name} needs a key. {self._how_to_set_key()}."
        if self.provider.needs_url and not self.given_url:
            where = "`base_urls`" if self._settings.is_isolated else self._url_variable
            return f"{self.name} needs its address. Set {where}."
        if self.provider.extra and not find_spec(self.provider.extra):
            return str(missing_extra(self.provider.extra, self.name))
        return self.bad_url()

    def bad_url(self) -> str | None:
        """What is wrong with the address that was set for it."""
        url = self.given_url
        if not url or is_http(url):
            return None
        return f"{self._url_variable} should be an address that starts with http:// or https://."

    def timeout(self, ability: Ability) -> float:
        """Seconds for one call."""
        if ability == "search":
            given = self._settings.search_timeout_ms
            return given / 1000 if given else self.provider.timeout
        # Tavily stops a crawl at 150 s, and its research takes minutes.
        return {"read": self._settings.read_timeout, "research": 600.0}.get(ability, 160.0)

    async def connect(self, parse: Parse) -> Connection:
        """A connection for one call. All of them share one pool."""
        return Connection(
            key=self.key.value if self.key else "",
            base_url=self._base_url,
            http=self._http or await asyncio.to_thread(self._open_client),
            settings=self._settings,
            parse=parse,
        )

    async def call(
        self,
        ability: Ability,
        work: Callable[[Connection], Awaitable[T]],
        parse: Parse,
        *,
        patient: bool = False,
    ) -> T:
        """The result of `work`, or a `ProviderError` fit to show. `patient` waits out a rest."""
        try:
            return await self._call_once(ability, work, parse)
        except ProviderError as error:
            left = self._rest_left()
            if not (patient and (left or error.retry_after) and left <= SHORT_REST):
                raise
        # A timer can fire a little early.
        while 0 < (left := self._rest_left()) <= SHORT_REST:  # noqa: ASYNC110
            await asyncio.sleep(left)
        return await self._call_once(ability, work, parse)

    async def aclose(self) -> None:
        """Close the connections. A later call opens new ones."""
        http, self._http = self._http, None
        if http:
            await http.aclose()

    def redact(self, text: str) -> str:
        """A provider's words as one short line, with no key and no password of an address."""
        text = text.replace(self.key.value, "***") if self.key and self.key.value else text
        return one_line(re.sub(r"://[^/\s]{1,500}@", "://***@", text), MAX_MESSAGE_CHARS)

    async def _call_once(
        self, ability: Ability, work: Callable[[Connection], Awaitable[T]], parse: Parse
    ) -> T:
        if self._rest and self._rest_left():
            raise self._explain(self._rest[1])
        try:
            if self.key and not re.fullmatch(r"[ -~]*", self.key.value):
                raise ProviderError("it holds a character that no key has", "key_refused")
            connection = await self.connect(parse)
            await self._prepare(connection)
            async with asyncio.timeout(self.timeout(ability)):
                return await work(connection)
        except (UsageError, ReadError):
            raise
        except (Exception, SystemExit, asyncio.CancelledError) as raised:
            # A plugin can leak the cancellation of a task of its own.
            task = asyncio.current_task()
            if isinstance(raised, asyncio.CancelledError) and task and task.cancelling():
                raise
            error = as_provider_error(raised, ability, self.timeout(ability))
        if seconds := rest_after(error):
            self._rest = (time.monotonic() + max(seconds, self._rest_left()), error)
        # Raised out here so that it has no context: the original may hold a key.
        raise self._explain(error)

    async def _prepare(self, connection: Connection) -> None:
        try:
            async with asyncio.timeout(PREPARE_TIMEOUT):
                await self.provider.prepare(connection)
        except TimeoutError:
            raise ProviderError(f"not ready within {PREPARE_TIMEOUT:g} s", "timed_out") from None
        self.is_warm = True

    def _open_client(self) -> "httpx2.AsyncClient":
        from pi_web_research.search.transport import make_client

        with self._opening:
            if not self._http:
                proxy = proxy_for(self._base_url or "https://", self._settings, search=True)
                self._http = make_client(self._base_url, proxy)
            return self._http

    def _rest_left(self) -> float:
        return max(self._rest[0] - time.monotonic(), 0) if self._rest else 0

    def _how_to_set_key(self) -> str:
        if self._settings.is_isolated or not self.provider.key_variable:
            return "Pass one in `api_keys`"
        return f"Set {self.provider.key_variable}, or run `pi-web-research config`"

    def _explain(self, error: ProviderError) -> ProviderError:
        text = self.redact(str(error)).rstrip(".")
        keyless = not self.key and self.provider.key_variable
        if error.fault == "key_refused" and self.key:
            text = f"the key from {self.key.origin} was refused ({text}). Replace it"
        elif error.fault == "key_refused":
            text = f"access was refused ({text})"
        elif error.fault in RESTS:
            text = f"{error.fault.replace('_', ' ')} ({text})"
        if error.fault != "key_refused" and (left := self._rest_left()):
            text += f", resting for {math.ceil(left):,} s"
        if error.fault in RESTS and keyless:
            text += f". It has no key. {self._how_to_set_key()}"
        return ProviderError(f"{self.name}: {text}.", error.fault, retry_after=error.retry_after)


def as_provider_error(error: BaseException, ability: Ability, timeout: float) -> ProviderError:
    """Whatever a provider raised, as one of our faults."""
    if isinstance(error, ProviderError):
        # A reader's 403 is about that one page, and says nothing of the key.
        if ability == "read" and error.response is not None and error.response.status_code == 403:
            return ProviderError(str(error))
        return error
    if isinstance(error, TimeoutError):
        return ProviderError(f"no answer within {timeout:g} s", "timed_out")
    described = f"{type(error).__name__}: {error}"
    if isinstance(error, ValueError | LookupError | TypeError | AttributeError | RecursionError):
        return ProviderError(f"its reply was not understood ({described})", "bad_reply")
    return ProviderError(described)


def rest_after(error: ProviderError) -> float:
    """Seconds for which a provider is left alone after this error."""
    if error.retry_after is not None:
        return min(error.retry_after, MAX_REST)
    return RESTS.get(error.fault, 0)
