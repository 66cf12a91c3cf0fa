"""Following a URL to its bytes, one checked hop at a time."""

import asyncio
import string
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import quote

import httpx2

from pi_web_research.concurrency.cache import Cache
from pi_web_research.net.bounds import TooLargeError, read_bounded, read_start
from pi_web_research.net.connections import Connections
from pi_web_research.net.retries import retry_after
from pi_web_research.reading.fetching.failures import status_error, transfer_error
from pi_web_research.reading.fetching.locations import raw_file, refresh_target, web_url
from pi_web_research.reading.fetching.politeness import SiteLimits
from pi_web_research.reading.parsing.formats import size_limit
from pi_web_research.types.errors import ReadError
from pi_web_research.types.page import MAX_PAGE_BYTES, MAX_PDF_BYTES, MB, Document
from pi_web_research.types.urls import public_suffixes, shown, site_of

# A DOI link takes about five to get through a publisher's cookie checks.
MAX_REDIRECTS = 10
# Reading off a short unwanted body keeps the connection, which is cheaper than a new one.
DRAIN_BYTES, DRAIN_SECONDS = 65_536, 0.05

_REDIRECTS = (301, 302, 303, 307, 308)
_BUSY = (429, 503)
_HEADERS = {
    "Accept": "text/markdown, text/html;q=0.9, application/xhtml+xml;q=0.9, */*;q=0.8",
    "Accept-Encoding": "gzip, deflate",
}

BodyReader = Callable[[httpx2.Response], Awaitable[bytes]]


@dataclass
class Visit:
    """The progress of one download, which the caller can still inspect after a timeout."""

    hops: list[httpx2.URL]
    cookies: httpx2.Cookies = field(default_factory=httpx2.Cookies)
    """Some sites redirect until their cookie comes back. It goes no further than this visit."""
    requested: bool = False
    """Whether the last hop passed its checks and was sent."""
    status: int | None = None
    """What the last hop answered, once it has."""
    throttled: bool = False
    """Whether a site told this visit to slow down."""
    script_page: httpx2.URL | None = None
    """The first hop that needed JavaScript. Those after it may only ask to turn that on."""

    @property
    def url(self) -> httpx2.URL:
        """The last hop."""
        return self.hops[-1]

    @property
    def is_accepted(self) -> bool:
        """Whether the last hop was requested, and no site has refused or throttled us."""
        return self.requested and not self.throttled and (self.status or 200) < 300

    def follow(self, target: httpx2.URL) -> None:
        """Make the target the last hop. Raises `ReadError` when there are too many."""
        if len(self.hops) > MAX_REDIRECTS:
            raise ReadError(
                f"{shown(self.hops[0])} redirects more than {MAX_REDIRECTS} times. "
                "Use another source.",
                "server",
            )
        self.hops.append(target)
        self.requested, self.status = False, None


class Downloader:
    """Downloads through the guard, within each site's limits."""

    def __init__(self, connections: Connections) -> None:
        self._connections = connections
        self._sites = SiteLimits()
        # Reads that start together wait for one thread to load the list.
        self._suffixes: Cache[object] = Cache(1)

    async def download(
        self, visit: Visit, check_hop: Callable[[httpx2.URL], Awaitable[None]], read: BodyReader
    ) -> Document:
        """The document at the end of the redirects. `check_hop` may refuse each hop by raising."""
        await self._suffixes.get(None, lambda: asyncio.to_thread(public_suffixes))
        while True:
            await check_hop(visit.url)
            response, body = await self._get(visit, read)
            if not (target := _next_hop(visit.url, response, body)):
                return Document(str(visit.url), body, response.headers.get("content-type", ""))
            visit.follow(target)

    def is_paused(self, url: httpx2.URL) -> bool:
        """Whether the URL's site has asked for a pause that still lasts."""
        return self._sites.pause_left(site_of(str(url))) > 0

    async def _get(self, visit: Visit, read: BodyReader) -> tuple[httpx2.Response, bytes]:
        url = raw_file(visit.url) or visit.url
        site = site_of(str(url))
        async with self._sites.slot(site):
            visit.requested = True
            response, body = await self._exchange(visit, url, read)
            pause = retry_after(response.headers) if response.status_code in _BUSY else None
            if pause is None:
                return response, body
            self._sites.pause(site, pause)
        if visit.throttled:
            return response, body
        visit.throttled = True
        return await self._get(visit, read)

    async def _exchange(
        self, visit: Visit, url: httpx2.URL, read: BodyReader
    ) -> tuple[httpx2.Response, bytes]:
        try:
            request = httpx2.Request("GET", url, headers=_HEADERS, cookies=visit.cookies)
            async with self._connections.open(request) as response:
                visit.status = response.status_code
                if "set-cookie" in response.headers:
                    _keep_cookies(visit.cookies, response)
                if response.is_success:
                    return response, await read(response)
                with suppress(Exception):
                    async with asyncio.timeout(DRAIN_SECONDS):
                        await read_start(response, DRAIN_BYTES)
                return response, b""
        except ReadError:
            raise
        except Exception as error:  # httpcore2, h11, socksio and ssl share no base class.
            raise transfer_error(visit.url, error) from error


async def read_page(response: httpx2.Response) -> bytes:
    """A body that is within the limit for its kind, which its first bytes tell."""
    try:
        return await read_bounded(response, MAX_PDF_BYTES, limit_for=size_limit)
    except TooLargeError:
        raise ReadError(
            f"{shown(response.url)} is too large: the limit is {MAX_PAGE_BYTES // MB} MB, or "
            f"{MAX_PDF_BYTES // MB} MB for a PDF, an Office file, an EPUB or a notebook. "
            "Look for a version in smaller parts.",
            "too_large",
        ) from None


def _keep_cookies(cookies: httpx2.Cookies, response: httpx2.Response) -> None:
    cookies.extract_cookies(response)
    for cookie in list(cookies.jar):
        # httpx2 would refuse to send the next request at all.
        if not f"{cookie.name}{cookie.value}".isascii():
            cookies.jar.clear(cookie.domain, cookie.path, cookie.name)


def _next_hop(url: httpx2.URL, response: httpx2.Response, body: bytes) -> httpx2.URL | None:
    if response.status_code in _REDIRECTS and "location" in response.headers:
        # As in browsers, bytes beyond ASCII go back as they came, whatever their encoding.
        location = next(
            value for name, value in response.headers.raw if name.lower() == b"location"
        )
        return web_url(quote(location, safe=string.printable), response.url)
    if not response.is_success:
        raise status_error(url, response.status_code)
    if refresh := refresh_target(response.headers, body):
        # A page that reloads itself, or opens an app, is still the page to read.
        with suppress(ReadError):
            target = web_url(refresh, url)
            return target if target != url else None
    return None
