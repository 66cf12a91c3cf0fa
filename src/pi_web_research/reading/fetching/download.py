"""The first way to fetch a page: our own download, with each redirect checked."""

import asyncio
import string
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from urllib.parse import quote

import httpx2

from pi_web_research.concurrency.cache import Cache
from pi_web_research.net.connections import Connections
from pi_web_research.net.responses import TooLargeError, read_bounded, read_start, retry_after
from pi_web_research.reading.fetching.failures import status_error, transfer_error
from pi_web_research.reading.fetching.fetcher import Fetcher, Visit
from pi_web_research.reading.fetching.locations import raw_file, refresh_target, web_url
from pi_web_research.reading.fetching.politeness import SiteLimits
from pi_web_research.reading.parsing.formats import size_limit
from pi_web_research.types.errors import ReadError
from pi_web_research.types.page import MAX_PAGE_BYTES, MAX_PDF_BYTES, MB, Document
from pi_web_research.types.urls import public_suffixes, shown, site_of

# The body of a redirect or an error is not wanted, but a connection can be used again only once
# it has been read. For a short body, that is cheaper than a new connection.
DRAIN_BYTES, DRAIN_SECONDS = 65_536, 0.05

_REDIRECTS = (301, 302, 303, 307, 308)
_BUSY = (429, 503)
_HEADERS = {
    "Accept": "text/markdown, text/html;q=0.9, application/xhtml+xml;q=0.9, */*;q=0.8",
    "Accept-Encoding": "gzip, deflate",
}

BodyReader = Callable[[httpx2.Response], Awaitable[bytes]]


class Downloader(Fetcher):
    """Fetches a page and runs no scripts. Its `open` also carries the browser's requests."""

    def __init__(self, connections: Connections) -> None:
        self._connections = connections
        self._sites = SiteLimits()
        # Reads that start together wait for one thread to load the list of public suffixes.
        self._suffixes: Cache[object] = Cache(1)

    def is_needed(self, visit: Visit) -> bool:
        return visit.page is None

    async def fetch(self, visit: Visit, read: BodyReader | None = None) -> Document:
        """The document at the end of the redirects. `read` replaces the size limits of a page."""
        await self._suffixes.get(None, lambda: asyncio.to_thread(public_suffixes))
        while True:
            await visit.rules.check(visit.url)
            response, body = await self._get(visit, read or read_page)
            if _pause_asked(response) is not None and not visit.throttled:
                visit.throttled = True  # One more try, which waits out a short pause.
            elif target := _next_hop(visit.url, response, body):
                visit.follow(target)
            else:
                content_type = response.headers.get("content-type", "")
                visit.is_html = "html" in content_type.lower()
                return Document(str(visit.url), body, content_type)

    @asynccontextmanager
    async def open(self, request: httpx2.Request) -> AsyncIterator[httpx2.Response]:
        """Send one request, under the address guard and its site's limits. Raises `ReadError`."""
        site = site_of(str(request.url))
        async with self._sites.slot(site):
            try:
                async with self._connections.open(request) as response:
                    if (seconds := _pause_asked(response)) is not None:
                        self._sites.pause(site, seconds)
                    yield response
            except ReadError:
                raise
            except Exception as error:  # httpcore2, h11, socksio and ssl share no base class.
                raise transfer_error(request.url, error) from error

    def is_paused(self, url: httpx2.URL) -> bool:
        """Whether the URL's site has asked for a pause that still lasts."""
        return self._sites.pause_left(site_of(str(url))) > 0

    async def _get(self, visit: Visit, read: BodyReader) -> tuple[httpx2.Response, bytes]:
        url = raw_file(visit.url) or visit.url
        visit.requested = True
        request = httpx2.Request("GET", url, headers=_HEADERS, cookies=visit.cookies)
        async with self.open(request) as response:
            visit.status = response.status_code
            if "set-cookie" in response.headers:
                _keep_cookies(visit.cookies, response)
            if response.is_success:
                return response, await read(response)
            with suppress(Exception):
                async with asyncio.timeout(DRAIN_SECONDS):
                    await read_start(response, DRAIN_BYTES)
            return response, b""


async def read_page(response: httpx2.Response) -> bytes:
    """The body, if it is within the size limit for its format, which its first bytes show."""
    try:
        return await read_bounded(response, MAX_PDF_BYTES, limit_for=size_limit)
    except TooLargeError:
        raise ReadError(
            f"{shown(response.url)} is too large: the limit is {MAX_PAGE_BYTES // MB} MB, or "
            f"{MAX_PDF_BYTES // MB} MB for a PDF, an Office file, an EPUB or a notebook. "
            "Look for a version in smaller parts.",
            "too_large",
        ) from None


def _pause_asked(response: httpx2.Response) -> float | None:
    return retry_after(response.headers) if response.status_code in _BUSY else None


def _keep_cookies(cookies: httpx2.Cookies, response: httpx2.Response) -> None:
    cookies.extract_cookies(response)
    for cookie in list(cookies.jar):
        # With a cookie beyond ASCII in the jar, httpx2 refuses to build the next request.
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
