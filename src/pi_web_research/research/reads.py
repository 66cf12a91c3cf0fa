"""One run's reads: only of URLs that it was shown, counted, and fetched ahead of need."""

import asyncio
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count

from pi_web_research.concurrency.tasks import cancel, gather
from pi_web_research.config.settings import Settings
from pi_web_research.reading.reader import Reader
from pi_web_research.research.budget import Budget, RefusedError
from pi_web_research.research.evidence import Evidence
from pi_web_research.research.log import RunLog
from pi_web_research.research.results import Label, Results
from pi_web_research.types.errors import ReadError
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.page import Page
from pi_web_research.types.urls import canonical

# Models nearly always pick from the top of the list; further down, a download is mostly waste.
_PREFETCHED = 4


@dataclass
class Reads:
    """Reads pages into the evidence within a run's budget, under parallel calls too."""

    reader: Reader
    results: Results
    evidence: Evidence
    given: Sequence[str]
    """The URLs that the caller wrote."""
    fresh: bool
    """Whether to pass over the cache."""
    settings: Settings
    budget: Budget
    log: RunLog
    labels: dict[int, Label] = field(default_factory=dict, init=False)
    """By the page's number."""
    failures: dict[str, str] = field(default_factory=dict, init=False)
    """Why a URL could not be read."""
    _attempts: int = field(default=0, init=False)
    _downloads: dict[str, asyncio.Task[Page]] = field(default_factory=dict, init=False)
    _pending: dict[str, int] = field(default_factory=dict, init=False)
    _settled: asyncio.Event = field(default_factory=asyncio.Event, init=False)

    @property
    def left(self) -> int:
        return self.budget.reads - len(self.labels)

    def prefetch(self, urls: Iterable[str]) -> None:
        """Start downloading the first few. None counts as a read until it is asked for."""
        if self.settings.prefetch:
            for url in list(urls)[: min(self.left, _PREFETCHED)]:
                self._download(url)

    async def read(self, asked: str) -> ReadPage:
        """The page at a URL that the run was shown. Raises `RefusedError` or `ReadError`."""
        url = self._as_shown(asked.strip())
        key = canonical(url)
        # A read in flight may yet fail and free its place, so wait for it rather than refuse.
        while not self.evidence.find(url) and (
            key in self._pending or 0 < self.left <= len(self._pending)
        ):
            await self._settled.wait()
        if read := self.evidence.find(url):
            return read
        if not self.left or self._attempts >= self.budget.attempts:
            raise RefusedError("No reads are left.")
        self._attempts += 1
        taken = {*self.labels, *self._pending.values()}
        self._pending[key] = number = next(n for n in count(1) if n not in taken)
        try:
            read = await self._admit(url, number)
        except ReadError as error:
            self.failures[url] = str(error)
            self.log.note("read", url, str(error))
            await self.log.tell("skip", f"{url}: {error}")
            raise
        finally:
            del self._pending[key]
            self._settled.set()
            self._settled = asyncio.Event()
        await self.log.tell("read", read.page.title or url)
        return read

    async def read_first(self, urls: Sequence[str], pages: int, *, until: float) -> None:
        """Read in order until the run has this many pages; a dead link gives way to the next."""
        reserves = iter(urls)

        async def read_one() -> None:
            for url in reserves:
                before = set(self.labels)
                with suppress(ReadError, RefusedError):
                    if (await self.read(url)).number not in before:
                        return

        with suppress(TimeoutError):
            async with asyncio.timeout_at(until):
                await gather(read_one() for _ in range(pages - len(self.labels)))

    def found_by(self, page: ReadPage) -> list[str]:
        """The queries whose results held the page."""
        queries = (self.results.found_by.get(canonical(url)) for url in sorted(page.aliases))
        return [query for query in queries if query]

    def problems(self, urls: Sequence[str]) -> list[str]:
        """A sentence for each of these URLs that was not read, or that led somewhere else."""
        notes = []
        for url in urls:
            if (read := self.evidence.find(url)) is None:
                notes.append(f"{url} was not read: {self.failures.get(url, 'it ran out of time.')}")
            elif canonical(read.page.url) != canonical(url):
                notes.append(f"{url} moved to {read.page.url}")
        return notes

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
        if known := self.evidence.find(url):
            return known.page.url
        for read in self.evidence.pages:
            if link := _link_to(url, read.page):
                return link
        if self.settings.allow_any_url:
            return url
        self.log.note("read", url, "refused: not shown to the subagent")
        raise RefusedError("Fetch only URLs from search results, from pages read or from the goal.")

    def _download(self, url: str) -> asyncio.Task[Page]:
        if (key := canonical(url)) not in self._downloads:
            self._downloads[key] = asyncio.create_task(
                self.reader.read(
                    url,
                    domains=self.results.domains,
                    picked=url not in self.given,
                    fresh=self.fresh,
                )
            )
        return self._downloads[key]

    async def _admit(self, url: str, number: int) -> ReadPage:
        # Shielded, so that a download outlives a subagent that ran out of time, for the fallback.
        page = await asyncio.shield(self._download(url))
        label = await self.results.label(page, given=url in self.given)
        read = self.evidence.add_page(number, page, url)
        if read.number == number:
            self.labels[number] = label
            self.log.funnel.read = len(self.labels)
            self.log.note("read", url, f"read as S{number}. {page.notice or ''}".rstrip(". "))
        return read


def _link_to(url: str, page: Page) -> str | None:
    """The page's link to this URL, whatever the fragment of either."""
    wanted = url.partition("#")[0]
    if wanted in page.links or any(link.startswith(f"{wanted}#") for link in page.links):
        return wanted
    return None
