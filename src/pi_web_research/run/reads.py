"""One run's reads: only of URLs that it was shown, counted, and fetched ahead of need."""

import asyncio
from collections.abc import Collection, Coroutine, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from math import inf
from typing import Any

from pi_web_research.concurrency.tasks import cancel, gather
from pi_web_research.config.settings import Settings
from pi_web_research.funnel.results import ResultPool
from pi_web_research.reading.passages.padding import is_index
from pi_web_research.reading.reader import Reader
from pi_web_research.run.budget import Budget, RefusedError, now
from pi_web_research.run.evidence import Evidence
from pi_web_research.run.log import RunLog
from pi_web_research.search.results import Query
from pi_web_research.types.errors import ReadError
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.page import Meter, Page
from pi_web_research.types.urls import canonical

# Waits are counted in steps of this many seconds, which take longer on a busy machine.
_TICK = 0.1
# Once a first page is in, a second spent on parsing another counts as this many.
_WHILE_PARSING = 0.2


@dataclass(kw_only=True)
class Reads:
    """Reads pages into the evidence within a run's budget, under parallel calls too."""

    reader: Reader
    results: ResultPool
    evidence: Evidence
    given: Sequence[str]
    """The URLs that the caller wrote."""
    cited_before: Sequence[str]
    """The links of an earlier report, or of a text to verify. They are checked as results are."""
    scope: Query
    """The dates that a page must lie between, and whether to pass over the cache."""
    parsing: Collection[str] = ()
    """The addresses that this machine is parsing just now."""
    settings: Settings
    budget: Budget
    log: RunLog
    meter: Meter | None = None
    """Pays for hosted reads."""
    private: bool = False
    """Whether to keep the URLs from hosted readers that the user did not name."""
    failures: dict[str, str] = field(default_factory=dict, init=False)
    """Why a URL could not be read."""
    _paid: set[int] = field(default_factory=set, init=False)
    _attempts: int = field(default=0, init=False)
    _downloads: dict[str, asyncio.Task[Page]] = field(default_factory=dict, init=False)
    _pending: set[str] = field(default_factory=set, init=False)
    _settled: asyncio.Event = field(default_factory=asyncio.Event, init=False)

    @property
    def named(self) -> list[str]:
        """The URLs that the run starts from."""
        return [*self.given, *self.cited_before]

    @property
    def spent(self) -> int:
        """The pages that count against the budget: not those that only the head start drew on."""
        return len(self._paid)

    @property
    def left(self) -> int:
        return self.budget.reads - self.spent

    async def read(self, asked: str) -> ReadPage:
        """The page at a URL that the run was shown. Raises `RefusedError` or `ReadError`."""
        url = self._as_shown(asked.strip())
        key = canonical(url)
        # A read in flight may yet fail and free its place, so wait for it rather than refuse.
        while not self._is_paid(url) and (
            key in self._pending or 0 < self.left <= len(self._pending)
        ):
            await self._settled.wait()
        if not self._is_paid(url) and (not self.left or self._attempts >= self.budget.attempts):
            raise RefusedError("No reads are left.")
        if read := self.evidence.find(url):
            self._paid.add(read.number)
            return read
        self._attempts += 1
        self._pending.add(key)
        try:
            read = await self._admit(url)
            self._paid.add(read.number)
            return read
        finally:
            self._pending.remove(key)
            self._settled.set()
            self._settled = asyncio.Event()

    async def read_all(self, urls: Iterable[str], *, until: float) -> None:
        """Read all of these at once, numbered in this order. `problems` names those that fail."""

        async def read_one(url: str) -> None:
            with suppress(ReadError, RefusedError):
                await self.read(url)

        with suppress(TimeoutError):
            async with asyncio.timeout_at(until):
                await gather(map(read_one, urls))

    async def read_first(
        self,
        urls: Iterable[str],
        pages: int,
        *,
        until: float,
        patience: float = inf,
        grace: float = inf,
        counted: bool = True,
    ) -> None:
        """Read at once until the run has this many pages, which are numbered in this order.

        The sites have `patience` seconds to send a first page, and then `grace` seconds for the
        others. Pages that are not `counted` leave the subagent its whole budget.
        """
        new = (url for url in urls if url not in self.failures and not self.evidence.find(url))
        wanted = pages - len(self.evidence.pages)
        wanted = min(wanted, self.left) if counted else wanted
        spare = min(wanted, self.left - wanted) if counted else wanted
        for url in await self._arrivals(new, wanted, spare, until, patience, grace):
            with suppress(ReadError):
                read = await self._admit(url)
                self._paid.update([read.number] if counted else [])

    def provide(self, url: str, page: Coroutine[Any, Any, Page]) -> None:
        """Have a read of the URL get this page, in place of a download."""
        self._downloads[canonical(url)] = asyncio.create_task(page)

    def found_by(self, page: ReadPage) -> list[str]:
        """The queries whose results held the page."""
        queries = (self.results.found_by.get(canonical(url)) for url in sorted(page.aliases))
        return [query for query in queries if query]

    def problems(self, urls: Sequence[str]) -> list[str]:
        """A sentence for each of these URLs that was not read, or that led somewhere else."""
        notes = []
        for url in urls:
            if (read := self.evidence.find(url)) is None:
                is_late = canonical(url) in self._downloads
                cause = "it ran out of time." if is_late else "the run's reads went to other pages."
                notes.append(f"{url} was not read: {self.failures.get(url, cause)}")
            elif canonical(read.page.url) != canonical(url):
                notes.append(f"{url} moved to {read.page.url}")
        return notes

    async def skip(self, url: str, cause: str) -> None:
        """Record why a URL was not read."""
        self.failures[url] = cause
        self.log.note("read", url, cause)
        await self.log.tell("skip", f"{url}: {cause}")

    def absorb(self, child: "Reads") -> None:
        """Count a child run's reads as this run's own."""
        self._paid |= child._paid
        self.failures |= child.failures

    async def aclose(self) -> None:
        await cancel(self._downloads.values())

    def _as_shown(self, url: str) -> str:
        """Our own copy of the URL: the model's spelling could carry data out in a parameter."""
        key = canonical(url)
        if given := next((given for given in self.given if canonical(given) == key), None):
            return given
        if key in self.results.discarded:
            raise RefusedError("That page was discarded.")
        if key in self.results.kept:
            return self.results.kept[key].url
        if cited := next((cited for cited in self.cited_before if canonical(cited) == key), None):
            return cited
        if known := self.evidence.find(url):
            return known.page.url
        for read in self.evidence.pages:
            if link := _link_to(url, read.page):
                return link
        if self.settings.allow_any_url:
            return url
        self.log.note("read", url, "refused: not shown to the subagent")
        raise RefusedError(
            "Fetch only URLs from search results, from pages read or from the goal. "
            "Search for any other page first."
        )

    def _download(self, url: str) -> asyncio.Task[Page]:
        if (key := canonical(url)) not in self._downloads:
            self._downloads[key] = asyncio.create_task(self.page_at(url))
        return self._downloads[key]

    async def page_at(self, url: str) -> Page:
        """The page, read under this run's rules. It is not yet counted or among the evidence."""
        picked = url not in self.given
        page = await self.reader.read(
            url,
            domains=self.results.domains,
            picked=picked,
            fresh=self.scope.recent,
            private=self.private,
            meter=self.meter,
        )
        if picked and not self.scope.admits(page.published):
            self.results.discard(url, "published outside the dates asked for")
            cause = f"It was published on {page.published}, outside the dates asked for."
            raise ReadError(cause, "refused")
        return page

    async def _arrivals(
        self,
        urls: Iterable[str],
        wanted: int,
        spare: int,
        until: float,
        patience: float,
        grace: float,
    ) -> list[str]:
        """The URLs whose downloads ended in time. A dead link or a copy gives way to the next.

        A table of contents is kept, and the next URL is read as well, at most `spare` times.
        """
        reserves = islice(urls, self.budget.attempts)
        started: list[str] = []
        seen = {canonical(read.page.url) for read in self.evidence.pages}
        seconds_left, has_page = patience, False

        async def one_page() -> None:
            nonlocal seconds_left, has_page, spare
            for url in reserves:
                started.append(url)
                with suppress(ReadError):
                    page = await asyncio.shield(self._download(url))
                    if (key := canonical(page.url)) in seen:
                        continue
                    seen.add(key)
                    seconds_left, has_page = seconds_left if has_page else grace, True
                    if not (spare and is_index(page)):
                        return
                    spare -= 1

        work = [asyncio.create_task(one_page()) for _ in range(wanted)]
        try:
            while not all(task.done() for task in work) and seconds_left > 0 and now() < until:
                await asyncio.wait(work, timeout=min(_TICK, until - now()))
                # Only a slow site uses up the wait. Giving up on a page that this machine is slow
                # to parse gains nothing, as a later fetch would wait just as long.
                if not any(canonical(url) in self.parsing for url in started):
                    seconds_left -= _TICK
                elif has_page:
                    seconds_left -= _TICK * _WHILE_PARSING
        finally:
            await cancel(work)
        return [url for url in started if self._download(url).done()]

    async def _admit(self, url: str) -> ReadPage:
        number = self.evidence.reserve()
        try:
            # Shielded: a download outlives a subagent that ran out of time, for the fallback.
            page = await asyncio.shield(self._download(url))
            tier, category = await self.results.label(page, given=url in self.given)
            read = self.evidence.add_page(ReadPage(number, page, tier=tier, category=category), url)
        except ReadError as error:
            await self.skip(url, str(error))
            raise
        finally:
            self.evidence.release(number)
        if read.number == number:
            self.log.funnel.read += 1
            self.log.note("read", url, f"read as S{number}. {page.notice or ''}".rstrip(". "))
            await self.log.tell("read", page.title or url)
        return read

    def _is_paid(self, url: str) -> bool:
        return (read := self.evidence.find(url)) is not None and read.number in self._paid


def _link_to(url: str, page: Page) -> str | None:
    """The page's link to this URL, whatever the fragment of either."""
    wanted = url.partition("#")[0]
    links = (*page.links, page.next_page or "")
    return wanted if wanted and any(link.partition("#")[0] == wanted for link in links) else None
