"""From a URL to a page: local sources, the cache, our own download, then hosted readers."""

import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace

import httpx2

from pi_web_research.concurrency.cache import Cache
from pi_web_research.concurrency.tasks import Turnstile
from pi_web_research.config.settings import Settings
from pi_web_research.net.connections import Connections
from pi_web_research.net.pinning import Resolver, system_resolver
from pi_web_research.reading.fetching.download import Downloader, Visit, read_page
from pi_web_research.reading.fetching.locations import (
    check_domains,
    moved_home,
    raw_file,
    refused,
    web_url,
)
from pi_web_research.reading.fetching.robots import Robots
from pi_web_research.reading.parsing.extract import Parse
from pi_web_research.reading.time_limit import extend, time_limit
from pi_web_research.types.errors import ReadError, UsageError
from pi_web_research.types.page import MB, Document, Page
from pi_web_research.types.urls import DOCS_SCHEME, DomainRules, shown

Fetch = Callable[[str], Awaitable[Document | None]]

# About a thousand ordinary pages.
CACHE_BYTES = 64 * MB
ENTRY_BYTES = 2048
# Parsing takes about a second for each MB. With the default limit, this share allows two.
EXTRA_TIME_PER_MB = 0.1

MOVED_HOME = "The address now leads to the site's home page, so the page asked for may be gone."


class Reader:
    """Reads pages for any number of runs at once.

    `local` is asked first, and gives `None` for a URL that is not its own. `hosted` reads a public
    page that needs JavaScript or timed out, and gives `None` when it cannot.
    """

    def __init__(
        self,
        settings: Settings,
        parse: Parse,
        *,
        local: Fetch | None = None,
        hosted: Fetch | None = None,
        resolver: Resolver | None = None,
    ) -> None:
        self._settings = settings
        self._parser = parse
        self._local = local
        self._hosted = hosted
        self._turnstile = Turnstile()
        self._connections = Connections(settings, resolver or system_resolver)
        self._downloader = Downloader(self._connections)
        self._robots = Robots(
            self._downloader, DomainRules(settings.blocked_domains, settings.allowed_domains)
        )
        self._pages: Cache[Page] = Cache(CACHE_BYTES, weigh=_weight)

    async def read(
        self,
        url: str,
        *,
        domains: DomainRules = DomainRules(),  # noqa: B008
        picked: bool = False,
        fresh: bool = False,
    ) -> Page:
        """The page, or a `ReadError`. `picked` says that research chose the URL, not the user."""
        await self._turnstile.pass_through()
        if page := await self._read_local(url.strip(), domains):
            return page
        start = web_url(url)
        obey = picked and self._settings.obey_robots
        # The rules are part of the key, so that no run is served a page that they forbid.
        return await self._pages.get(
            (start, domains, obey), lambda: self._read_web(start, domains, obey), fresh=fresh
        )

    async def is_public(self, url: str) -> bool:
        """Whether a service may be told of the URL. Raises `ReadError` if it is not a web URL."""
        return await self._connections.is_public(web_url(url))

    async def aclose(self) -> None:
        """Close the connections."""
        await self._connections.aclose()

    async def _read_local(self, url: str, domains: DomainRules) -> Page | None:
        try:
            async with time_limit(self._settings.read_timeout):
                if self._local and (document := await self._local(url)):
                    check_domains(url, domains)
                    check_domains(document.url, domains)
                    return await self._parse(document)
        except TimeoutError:
            raise self._timed_out(url) from None
        except (OSError, UsageError) as error:
            raise ReadError(f"Could not open {shown(url)}: {error}") from error
        if url.startswith(DOCS_SCHEME):
            raise refused(url, "it is not a page of the `--docs` folder. Search the folder for it.")
        return None

    async def _read_web(self, start: httpx2.URL, domains: DomainRules, obey: bool) -> Page:
        visit = Visit([start])
        try:
            page = await self._read_directly(visit, domains, obey)
        except ReadError as error:
            can_help = error.cause in ("needs_script", "timeout")
            if not (can_help and (rescued := await self._read_hosted(visit, domains))):
                raise
            page = rescued
        if moved_home(start, visit.url):
            return replace(page, notice=f"{MOVED_HOME} {page.notice or ''}".strip())
        return page

    async def _read_directly(self, visit: Visit, domains: DomainRules, obey: bool) -> Page:
        async def check_hop(url: httpx2.URL) -> None:
            check_domains(str(url), domains)
            if raw := raw_file(url):
                # Allowing github.com allows its raw files too, unless their host is blocked.
                check_domains(str(raw), DomainRules(domains.blocked))
            if obey:
                await self._robots.check(raw or url)

        try:
            async with time_limit(self._settings.read_timeout):
                return await self._parse(
                    await self._downloader.download(visit, check_hop, read_page)
                )
        except TimeoutError:
            raise self._timed_out(visit.url) from None

    async def _read_hosted(self, visit: Visit, domains: DomainRules) -> Page | None:
        if not self._hosted or not visit.is_accepted or self._downloader.is_paused(visit.url):
            return None
        # If this fails too, our own error is the one that tells what is wrong with the page.
        with suppress(Exception):
            async with time_limit(self._settings.read_timeout):
                public = [await self._connections.is_public(hop) for hop in visit.hops]
                if all(public) and (document := await self._hosted(str(visit.url))):
                    check_domains(str(web_url(document.url)), domains)
                    return await self._parse(document)
        return None

    async def _parse(self, document: Document) -> Page:
        extend(self._settings.read_timeout * EXTRA_TIME_PER_MB * len(document.body) / MB)
        return await self._parser(document)

    def _timed_out(self, url: object) -> ReadError:
        return ReadError(
            f"Reading {shown(url)} took more than {self._settings.read_timeout:g} s. "
            "Use another source, or raise PI_WEB_RESEARCH_READ_TIMEOUT.",
            "timeout",
        )


def _weight(page: Page) -> int:
    # The passages hold the text a second time.
    return ENTRY_BYTES + 2 * sys.getsizeof(page.text) + sum(map(sys.getsizeof, page.links))
