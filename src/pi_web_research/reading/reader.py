"""From a URL to a page: local sources, the cache, our own download, then hosted readers."""

import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial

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
from pi_web_research.reading.hosted import Meter, ReadHosted
from pi_web_research.reading.parsing.extract import Parse
from pi_web_research.reading.time_limit import extend, time_limit
from pi_web_research.types.errors import ReadError, UsageError
from pi_web_research.types.page import MB, Document, Page, ReadWeb
from pi_web_research.types.urls import DOCS_SCHEME, DomainRules, shown

OpenLocal = Callable[[str, ReadWeb], Awaitable[Document | Page | None]]

# About a thousand ordinary pages.
CACHE_BYTES = 64 * MB
ENTRY_BYTES, BLOCK_BYTES = 2048, 500
# Parsing takes about a second for each MB. With the default limit, this share allows two.
EXTRA_TIME_PER_MB = 0.1

MOVED_HOME = "The address now leads to the site's home page, so the page asked for may be gone."


@dataclass(frozen=True)
class _Rules:
    """What a read may do."""

    domains: DomainRules
    obey_robots: bool
    use_hosted: bool


@dataclass(frozen=True)
class _CachedPage:
    """A page and how it was reached, so that no read gets a page that its own rules forbid."""

    page: Page
    hops: tuple[httpx2.URL, ...]
    passed_robots: bool

    def is_allowed_by(self, rules: _Rules) -> bool:
        try:
            for url in self.hops:
                _check_hop_domains(url, rules.domains)
        except ReadError:
            return False
        return self.passed_robots or not rules.obey_robots


class PageCache(Cache[_CachedPage]):
    """For readers with the same settings to share. It holds no connection."""

    def __init__(self, size: int | None = None) -> None:
        super().__init__(CACHE_BYTES if size is None else size, weigh=_weight)


class Reader:
    """Reads pages for any number of runs at once.

    `local` is asked first, and gives `None` for a URL that is not its own.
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
        self._hosted = hosted
        self._turnstile = Turnstile()
        self._connections = Connections(settings, resolver or system_resolver)
        self._downloader = Downloader(self._connections)
        self._robots = Robots(
            self._downloader,
            DomainRules(settings.blocked_domains, settings.allowed_domains),
            settings.read_timeout,
        )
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
        rules = _Rules(
            domains,
            obey_robots=picked and self._settings.obey_robots,
            use_hosted=not private or self._settings.readers is not None,
        )

        async def read_web(address: str) -> Page:
            start = web_url(address)
            cached = await self._pages.get(
                start,
                lambda: self._read_web(start, rules, meter),
                fresh=fresh,
                accept=lambda kept: kept.is_allowed_by(rules),
                variant=rules,
            )
            return cached.page

        return await self._read_local(url.strip(), domains, read_web) or await read_web(url)

    async def is_public(self, url: str) -> bool:
        """Whether a service may be told of the URL. Raises `ReadError` if it is not a web URL."""
        return await self._connections.is_public(web_url(url))

    async def aclose(self) -> None:
        """Close the connections."""
        await self._connections.aclose()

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

    async def _read_web(self, start: httpx2.URL, rules: _Rules, meter: Meter | None) -> _CachedPage:
        visit = Visit([start])
        try:
            page = await self._read_directly(visit, rules)
        except ReadError as error:
            can_help = rules.use_hosted and error.cause in ("needs_script", "timeout")
            if not (can_help and (rescued := await self._read_hosted(visit, rules.domains, meter))):
                raise
            page = rescued
        final = web_url(page.url)
        # A follow-up asks for the address that was cited. One that only a hosted reader gave has
        # not passed our checks, and must not stand in for the page there.
        if final in visit.hops and final != start:
            self._pages.put(final, _CachedPage(page, (final,), rules.obey_robots))
        if moved_home(start, final):
            page = page.with_warning(MOVED_HOME)
        return _CachedPage(page, (*visit.hops, final), rules.obey_robots)

    async def _read_directly(self, visit: Visit, rules: _Rules) -> Page:
        check_hop = partial(self._check_hop, rules)
        try:
            async with time_limit(self._settings.read_timeout):
                while True:
                    document = await self._downloader.download(visit, check_hop, read_page)
                    try:
                        return await self._parse(document)
                    except ReadError as error:
                        _follow_or_raise(visit, error)
        except TimeoutError:
            raise self._timed_out(visit.url) from None

    async def _check_hop(self, rules: _Rules, url: httpx2.URL) -> None:
        _check_hop_domains(url, rules.domains)
        if rules.obey_robots:
            await self._robots.check(raw_file(url) or url)

    async def _read_hosted(
        self, visit: Visit, domains: DomainRules, meter: Meter | None
    ) -> Page | None:
        url = visit.script_page or visit.url
        if not self._hosted or not visit.is_accepted or self._downloader.is_paused(url):
            return None
        # If this fails too, our own error is the one that tells what is wrong with the page.
        with suppress(Exception):
            async with time_limit(self._settings.read_timeout):
                public = [await self._connections.is_public(hop) for hop in visit.hops]
                if all(public) and (document := await self._hosted(str(url), meter)):
                    check_domains(str(web_url(document.url)), domains)
                    return await self._parse(document)
        return None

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


def _check_hop_domains(url: httpx2.URL, domains: DomainRules) -> None:
    check_domains(str(url), domains)
    if raw := raw_file(url):
        # Allowing github.com allows its raw files too, unless their host is blocked.
        check_domains(str(raw), DomainRules(domains.blocked))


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
