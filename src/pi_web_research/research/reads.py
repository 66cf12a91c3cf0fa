"""One run's reads: only of URLs that it was shown, counted, and fetched ahead of need."""

import asyncio
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count

from pi_web_research.concurrency.tasks import cancel, gather
from pi_web_research.funnel.tiers import tier_of
from pi_web_research.reading.reader import Reader
from pi_web_research.research.searches import Searches
from pi_web_research.research.state import RefusedError, Run
from pi_web_research.types.errors import ReadError
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.page import Page
from pi_web_research.types.report import Tier
from pi_web_research.types.urls import canonical, find_urls

# Models nearly always pick from the top of the list; further down, a download is mostly waste.
_PREFETCHED = 4


@dataclass(frozen=True)
class Label:
    tier: Tier
    category: str | None


class Reads:
    """Reads within a run's budget, under parallel calls too."""

    def __init__(self, run: Run, reader: Reader, searches: Searches) -> None:
        self.pages: list[ReadPage] = []
        """In the order of their numbers, which is the order they were asked for."""
        self.labels: dict[int, Label] = {}
        self.failures: dict[str, str] = {}
        """Why a URL could not be read."""
        request = run.request
        words = (request.goal, request.focus, request.user_message)
        self.given = find_urls("\n".join(filter(None, words)))
        """The URLs that the caller wrote."""
        self._run = run
        self._reader = reader
        self._searches = searches
        self._attempts = 0
        self._downloads: dict[str, asyncio.Task[Page]] = {}
        self._by_key: dict[str, ReadPage] = {}
        self._pending: dict[str, int] = {}
        self._settled = asyncio.Event()

    @property
    def left(self) -> int:
        return self._run.budget.reads - len(self.pages)

    def prefetch(self, urls: Iterable[str]) -> None:
        """Start downloading the first few. None counts as a read until it is asked for."""
        if self._run.settings.prefetch:
            for url in list(urls)[: min(self.left, _PREFETCHED)]:
                self._download(url)

    async def read(self, asked: str) -> ReadPage:
        """The page at a URL that the run was shown. Raises `RefusedError` or `ReadError`."""
        url = self._as_shown(asked.strip())
        key = canonical(url)
        # A read in flight may yet fail and free its place, so wait for it rather than refuse.
        while key not in self._by_key and (
            key in self._pending or 0 < self.left <= len(self._pending)
        ):
            await self._settled.wait()
        if key in self._by_key:
            return self._by_key[key]
        if not self.left or self._attempts >= self._run.budget.attempts:
            raise RefusedError("No reads are left.")
        self._attempts += 1
        taken = {*self.labels, *self._pending.values()}
        self._pending[key] = number = next(n for n in count(1) if n not in taken)
        try:
            self._by_key[key] = await self._admit(url, number)
        except ReadError as error:
            self.failures[url] = str(error)
            self._run.log.note("read", url, str(error))
            await self._run.log.tell("skip", f"{url}: {error}")
            raise
        finally:
            del self._pending[key]
            self._settled.set()
            self._settled = asyncio.Event()
        await self._run.log.tell("read", self._by_key[key].page.title or url)
        return self._by_key[key]

    async def read_first(self, urls: Sequence[str], pages: int, *, until: float) -> None:
        """Read in order until the run has this many pages; a dead link gives way to the next."""
        reserves = iter(urls)

        async def read_one() -> None:
            for url in reserves:
                before = list(self.pages)
                with suppress(ReadError, RefusedError):
                    page = await self.read(url)
                    if not any(page is earlier for earlier in before):
                        return

        with suppress(TimeoutError):
            async with asyncio.timeout_at(until):
                await gather(read_one() for _ in range(pages - len(self.pages)))

    def found_by(self, page: ReadPage) -> list[str]:
        """The queries whose results held the page."""
        queries = (self._searches.found_by.get(canonical(url)) for url in sorted(page.aliases))
        return [query for query in queries if query]

    def mishaps(self, urls: Sequence[str]) -> list[str]:
        """A sentence for each of these URLs that was not read, or that led somewhere else."""
        notes = []
        for url in urls:
            if (read := self._by_key.get(canonical(url))) is None:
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
        if key in self._searches.discarded:
            raise RefusedError("That page was discarded.")
        if key in self._searches.kept:
            return self._searches.kept[key].url
        if key in self._by_key:
            return self._by_key[key].page.url
        for read in self.pages:
            if link := _link_to(url, read.page):
                return link
        if self._run.settings.allow_any_url:
            return url
        self._run.log.note("read", url, "refused: not shown to the subagent")
        raise RefusedError("Fetch only URLs from search results, from pages read or from the goal.")

    def _download(self, url: str) -> asyncio.Task[Page]:
        if (key := canonical(url)) not in self._downloads:
            run = self._run
            self._downloads[key] = asyncio.create_task(
                self._reader.read(
                    url, domains=run.domains, picked=url not in self.given, fresh=run.request.recent
                )
            )
        return self._downloads[key]

    async def _admit(self, url: str, number: int) -> ReadPage:
        # Shielded, so that a download outlives a subagent that ran out of time, for the fallback.
        page = await asyncio.shield(self._download(url))
        label = await self._label(url, page)
        if same := self._by_key.get(canonical(page.url)):
            same.aliases.add(url)
            return same
        read = self._by_key[canonical(page.url)] = ReadPage(number, page, set(), {url})
        self.pages = sorted([*self.pages, read], key=lambda read: read.number)
        self.labels[number] = label
        self._run.log.funnel.read = len(self.pages)
        self._run.log.note("read", url, f"read as S{number}. {page.notice or ''}".rstrip(". "))
        return read

    async def _label(self, url: str, page: Page) -> Label:
        run, final = self._run, canonical(page.url)
        if url not in self.given and final in self._searches.discarded:
            raise ReadError("It leads to a page that was discarded.", "refused")
        if result := self._searches.kept.get(final):
            return Label(result.tier, result.category)
        if not (run.classifier and run.request.criteria):
            return Label(tier_of(page.url, run.request.goal), None)
        label = Label(
            *await run.classifier.classify_page(run.request, page.url, page.title, page.text)
        )
        unwanted = {criterion.category for criterion in run.request.criteria if criterion.discard}
        if url not in self.given and label.category in unwanted:
            raise ReadError(f"It is of the discarded category {label.category!r}.", "refused")
        return label


def _link_to(url: str, page: Page) -> str | None:
    """The page's link to this URL, whatever the fragment of either."""
    wanted = url.partition("#")[0]
    if wanted in page.links or any(link.startswith(f"{wanted}#") for link in page.links):
        return wanted
    return None
