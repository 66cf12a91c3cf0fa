"""From a URL to a page: local sources, the cache, then each way of fetching in turn."""

import sys
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import httpx2

from pi_web_research.concurrency.cache import Cache
from pi_web_research.concurrency.tasks import Turnstile
from pi_web_research.config.settings import Settings
from pi_web_research.net.connections import Connections
from pi_web_research.net.pinning import Resolver, system_resolver
from pi_web_research.reading.browser.rendering import Renderer
from pi_web_research.reading.fetching.download import Downloader
from pi_web_research.reading.fetching.failures import login_advice
from pi_web_research.reading.fetching.fetcher import Fetcher, ReadRules, Visit
from pi_web_research.reading.fetching.hosted_readers import HostedReaders, ReadHosted
from pi_web_research.reading.fetching.locations import (
    check_domains,
    moved_home,
    refused,
    web_url,
)
from pi_web_research.reading.fetching.robots import Robots
from pi_web_research.reading.parsing.extract import NEEDS_SCRIPT, Parse
from pi_web_research.reading.time_limit import extend, time_limit
from pi_web_research.types.errors import ReadError, UsageError
from pi_web_research.types.page import MB, Document, Meter, Page, ReadWeb
from pi_web_research.types.urls import DOCS_SCHEME, DomainRules, shown

OpenLocal = Callable[[str, ReadWeb], Awaitable[Document | Page | None]]

# About a thousand ordinary pages.
CACHE_BYTES = 64 * MB
# Estimates of the memory that a cached page, and each of its blocks, takes beside its text.
ENTRY_BYTES, BLOCK_BYTES = 2048, 500
# The share of the time limit that each MB adds: 2 s by default, where parsing takes about 1 s.
EXTRA_TIME_PER_MB = 0.1

MOVED_HOME = "The address now leads to the site's home page, so the page asked for may be gone."
EMPTY_IN_BROWSER = "It showed no content in the browser either."
SET_CONTACT = "Some sites, such as Wikipedia, allow more requests once you set `contact`."
USE_BROWSER = "Or install the extra `browser`, and set `browser=auto` (`--browser auto`)."


@dataclass(frozen=True)
class _CachedPage:
    """A page and how it was reached, so that no read gets a page that its own rules forbid."""

    page: Page
    hops: tuple[httpx2.URL, ...]
    passed_robots: bool

    def is_allowed_by(self, rules: ReadRules) -> bool:
        try:
            for url in self.hops:
                rules.check_domains(url)
        except ReadError:
            return False
        return self.passed_robots or not rules.check_robots


class PageCache(Cache[_CachedPage]):
    """Pages that were read. Readers with the same settings may share it across event loops."""

    def __init__(self, size: int | None = None) -> None:
        super().__init__(CACHE_BYTES if size is None else size, weigh=_weight)


class Reader:
    """Reads pages for any number of runs at once.

    Args:
        parse: Turns a document into a page.
        local: Is asked first, and gives `None` for a URL that is not its own.
        hosted: Is asked last, for a public page that needs JavaScript or timed out.
        resolver: Replaces the system's DNS.
        pages: A cache to share with other readers.
    """

    def __init__(
        self,
        settings: Settings,
        parse: Parse,
        *,
        local: OpenLocal | None = None,
        hosted: ReadHosted | None = None,
        resolver: Resolver | None = None,
        pages: PageCache | None = None,
    ) -> None:
        self._settings = settings
        self._parser = parse
        self._local = local
        self._turnstile = Turnstile()
        self._connections = Connections(settings, resolver or system_resolver)
        downloader = Downloader(self._connections)
        self._robots = Robots(
            downloader,
            DomainRules(settings.blocked_domains, settings.allowed_domains),
            settings.read_timeout,
        )
        # The ways to fetch a page, in the order in which they are tried.
        self._fetchers: list[Fetcher] = [
            downloader,
            Renderer(settings, self._connections, downloader),
        ]
        if hosted:
            self._fetchers.append(HostedReaders(hosted, self._connections, downloader))
        self._pages = pages or PageCache()

    def limit_cache(self, size: int) -> None:
        """Start again with a cache of pages that holds this many bytes."""
        self._pages = PageCache(size)

    async def read(
        self,
        url: str,
        *,
        domains: DomainRules = DomainRules(),  # noqa: B008
        picked: bool = False,
        fresh: bool = False,
        private: bool = False,
        meter: Meter | None = None,
    ) -> Page:
        """The page, or a `ReadError`.

        Args:
            url: A web address, or that of a local document.
            domains: Checked at every hop.
            picked: Research chose the URL and not the user, so robots.txt applies.
            fresh: Pass over the cache.
            private: Tell no hosted reader of the URL, unless the settings name the readers.
            meter: Pays for a hosted read.
        """
        await self._turnstile.pass_through()
        rules = ReadRules(
            domains,
            check_robots=self._robots.check if picked and self._settings.obey_robots else None,
            use_hosted=not private or self._settings.readers is not None,
        )

        async def read_web(address: str) -> Page:
            start = web_url(address)
            cached = await self._pages.get(
                start,
                lambda: self._read_web(Visit([start], rules, meter)),
                fresh=fresh,
                accept=lambda kept: kept.is_allowed_by(rules),
                variant=rules,
            )
            return cached.page

        return await self._read_local(url.strip(), domains, read_web) or await read_web(url)

    async def is_public(self, url: str) -> bool:
        """Whether a service may be told of the URL. Raises `ReadError` if it is not a web URL."""
        return await self._connections.may_share(web_url(url))

    async def aclose(self) -> None:
        """Close the browser and the connections."""
        async with AsyncExitStack() as closing:
            closing.push_async_callback(self._connections.aclose)
            for fetcher in self._fetchers:
                closing.push_async_callback(fetcher.aclose)

    async def _read_local(self, url: str, domains: DomainRules, read_web: ReadWeb) -> Page | None:
        try:
            async with time_limit(self._settings.read_timeout):
                if self._local and (document := await self._local(url, read_web)):
                    check_domains(url, domains)
                    check_domains(document.url, domains)
                    if isinstance(document, Page):
                        return replace(document, retrieved=document.retrieved or datetime.now(UTC))
                    return await self._parse(document)
        except TimeoutError:
            raise self._timed_out(url) from None
        except (OSError, UsageError) as error:
            raise ReadError(f"Could not open {shown(url)}: {error}") from error
        if url.startswith(DOCS_SCHEME):
            raise refused(url, "it is not a page of the `--docs` folder. Search the folder for it.")
        return None

    async def _read_web(self, visit: Visit) -> _CachedPage:
        for fetcher in self._fetchers:
            visit.return_to_script_page()
            if fetcher.is_needed(visit):
                await self._try(fetcher, visit)
        if not (page := visit.page):
            assert visit.error, "the download leaves a page or an error"
            raise visit.error
        start, final = visit.hops[0], web_url(page.url)
        passed_robots = visit.rules.check_robots is not None
        # A follow-up asks for the address that was cited, so the page is cached under that too.
        # An address that we did not request, such as one that a hosted reader reports, is not.
        if final in visit.hops and final != start:
            self._pages.put(final, _CachedPage(page, (final,), passed_robots))
        if moved_home(start, final):
            page = page.with_warning(MOVED_HOME)
        return _CachedPage(page, (*visit.hops, final), passed_robots)

    async def _try(self, fetcher: Fetcher, visit: Visit) -> None:
        """Update the visit's `page` or `error` with what the fetcher gets."""
        try:
            page = await self._fetch_and_parse(fetcher, visit)
        except Exception as error:
            if not fetcher.is_first_hand:
                return
            if not isinstance(error, ReadError):
                raise
            explained = await self._explained(error, visit)
            if visit.page:
                visit.page = _with_gap(visit.page, f"The page may be incomplete. {explained}")
            else:
                visit.error = explained
        else:
            visit.page = _with_gap(page, visit.gap) if visit.gap else page
            visit.error = None

    async def _fetch_and_parse(self, fetcher: Fetcher, visit: Visit) -> Page:
        try:
            async with time_limit(self._settings.read_timeout):
                while True:
                    visit.gap = None
                    document = await fetcher.fetch(visit)
                    try:
                        return await self._parse(document)
                    except ReadError as error:
                        if not fetcher.is_first_hand:
                            raise
                        if document.rendered and error.cause == "needs_script":
                            visit.gap = visit.gap or EMPTY_IN_BROWSER
                        _follow_or_raise(visit, error)
        except TimeoutError:
            raise self._timed_out(visit.url) from None

    async def _explained(self, error: ReadError, visit: Visit) -> ReadError:
        """The error, followed by what the visit knows of its cause or its cure."""
        # Many sites answer an expired token with 403, or with 404 to hide that the page exists.
        is_denied = visit.status in (403, 404) and self._connections.has_login(visit.url)
        if error.cause == "login" or visit.status == 401 or is_denied:
            more = await login_advice(visit.hops, self._connections)
        elif visit.status == 429 and not self._settings.contact:
            more = SET_CONTACT
        elif visit.gap:
            more = visit.gap
        elif error.cause == "needs_script" and self._settings.browser == "off":
            more = USE_BROWSER
        else:
            return error
        return ReadError(f"{error} {more}", error.cause)

    async def _parse(self, document: Document) -> Page:
        retrieved = datetime.now(UTC)
        extend(self._settings.read_timeout * EXTRA_TIME_PER_MB * len(document.body) / MB)
        return replace(await self._parser(document), retrieved=retrieved)

    def _timed_out(self, url: object) -> ReadError:
        return ReadError(
            f"Reading {shown(url)} took more than {self._settings.read_timeout:g} s. "
            "Use another source, or raise PI_WEB_RESEARCH_READ_TIMEOUT.",
            "timeout",
        )


def _with_gap(page: Page, gap: str) -> Page:
    """The page with this warning. The advice to turn the browser on goes, since it is on."""
    notice = " ".join((page.notice or "").replace(NEEDS_SCRIPT, "").split()) or None
    warnings = tuple(warning for warning in page.warnings if warning != NEEDS_SCRIPT)
    return replace(page, notice=notice, warnings=warnings).with_warning(gap)


def _follow_or_raise(visit: Visit, error: ReadError) -> None:
    """Go on to where a page with no text of its own leads: by a frame, a refresh or a script."""
    if error.cause == "needs_script":
        visit.script_page = visit.script_page or visit.url
    if not error.redirect or (target := web_url(error.redirect, visit.url)) in visit.hops:
        raise error
    visit.follow(target)


def _weight(cached: _CachedPage) -> int:
    page = cached.page
    # The passages hold the text again, as Markdown and as blocks, the marginal content included.
    passages = sum(sys.getsizeof(passage.text) for passage in page.passages)
    strings = 2 * (sys.getsizeof(page.text) + passages) + sum(map(sys.getsizeof, page.links))
    return ENTRY_BYTES + strings + BLOCK_BYTES * len(page.blocks)
