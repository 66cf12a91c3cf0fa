"""Asking the providers in use, and merging what they answer."""

import asyncio
import logging
import threading
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from pi_web_research.concurrency.cache import Cache
from pi_web_research.concurrency.tasks import cancel
from pi_web_research.config.settings import Key, Settings
from pi_web_research.reading.parsing.extract import Parse
from pi_web_research.search.answers import Answer, summarize
from pi_web_research.search.lineup import Inventory, Lineup, ProviderStatus
from pi_web_research.search.merge import clean, is_web_url
from pi_web_research.search.provider import Ability, Connection, Provider, ProviderError
from pi_web_research.search.queries import fit
from pi_web_research.search.results import Query, SearchOutcome
from pi_web_research.search.service import Service
from pi_web_research.text.cleaning import one_line, without_controls
from pi_web_research.types.errors import ReadError, UsageError
from pi_web_research.types.page import Document, Page

T = TypeVar("T")
logger = logging.getLogger(__name__)

# A provider has answered well with this many results: enough to choose pages to read from.
GOOD_ANSWER = 3
# The others then get this many more seconds, or as long again as that answer took.
GRACE = 1.5
# An answer is at most some 20 KB, so this is a few MB.
CACHED_ANSWERS = 256


@dataclass
class _Bought:
    """An answer in the cache. The first to take it reports its cost."""

    answer: Answer

    def take(self) -> Answer:
        answer, self.answer = self.answer, replace(self.answer, cost=None, unpriced=False)
        return answer


class Searcher:
    """Searches for one researcher, and owns the connections, rests and cache that this needs."""

    def __init__(self, settings: Settings, parse: Parse) -> None:
        self._settings = settings
        self._parse = parse
        self._lineup: Lineup | None = None
        self._loading = threading.Lock()
        # An empty or degraded answer may be an outage in disguise.
        self._cache: Cache[_Bought] = Cache(
            CACHED_ANSWERS, keep=lambda kept: bool(kept.answer.results) and not kept.answer.warnings
        )

    async def search(self, query: Query, *, provider: str | None = None) -> SearchOutcome:
        """Ask the providers in use, or only the one named. Raises `UsageError` alone."""
        if not one_line(query.text):
            raise UsageError("The query is empty. Say what to search for.")
        lineup = await self._ready()
        query = replace(
            query,
            domains=tuple(query.domains) or self._settings.allowed_domains,
            language=query.language or self._settings.language,
            region=query.region or self._settings.region,
        )
        rounds = [[await self._named(provider)]] if provider else lineup.rounds
        rounds = _for_vertical(rounds, query.vertical)
        answers: list[Answer] = []
        for services in rounds:
            answers += await self._race(services, query, patient=rounds == [services[:1]])
            if any(answer.results for answer in answers):
                break
        return summarize(answers, lineup.warnings)

    async def open(self, url: str) -> Document | None:
        """The page, if a provider in use holds it. Raises `ReadError` if it cannot give it."""
        for service in (await self._loaded()).in_use:
            if not _holds_pages(service.provider):
                continue
            try:
                document = await self._call(service, "read", partial(service.provider.open, url))
            except ProviderError as error:
                raise ReadError(str(error)) from None
            if document:
                return document
        return None

    async def read_hosted(self, url: str) -> Document | None:
        """The page from the first hosted reader that can read it, as Markdown."""
        for service in (await self._ready()).readers:
            try:
                document = await self._call(service, "read", partial(_read, service.provider, url))
            except ReadError:
                # The site turned the reader away, and trying the next would be evading that.
                return None
            except ProviderError as error:
                logger.info("A hosted reader failed: %s (%s)", service.name, error.fault)
                continue
            if document:
                return document
        return None

    async def crawl(self, url: str, instructions: str = "") -> Sequence[Page]:
        """A site's pages, from a provider that can crawl. Raises `ProviderError`."""
        service = await self._able("crawl")
        return await self._call(
            service, "crawl", partial(service.provider.crawl, url, instructions)
        )

    async def site_map(self, url: str, instructions: str = "") -> Sequence[str]:
        """A site's addresses, from a provider that can map it. Raises `ProviderError`."""
        service = await self._able("site_map")
        work = partial(service.provider.site_map, url, instructions)
        return await self._call(service, "site_map", work)

    async def research(self, question: str) -> str:
        """A provider's own report, whose citations nobody has checked. Raises `ProviderError`."""
        service = await self._able("research")
        return await self._call(service, "research", partial(service.provider.research, question))

    async def active(self) -> tuple[ProviderStatus, ...]:
        """The providers in use. Those with `search` among their abilities come first, in order."""
        return (await self._ready()).active()

    async def inventory(self) -> Inventory:
        """Every known provider and broken plugin. It makes no request and raises nothing."""
        return await self._in_thread(Lineup.inventory)

    async def check(self, name: str, key: str | None = None) -> None:
        """Make one real call, with `key` in place of the configured one.

        Raises `ProviderError`, whose `fault` is `key_refused` for a bad key.
        """
        given = Key(key.strip(), "your input") if key and key.strip() else None
        known = await self._in_thread(lambda lineup: lineup.find(name))
        # Apart from the one in use, so that a rest neither hides the answer nor follows from it.
        service = Service(known.provider, self._settings, given)
        if lack := await asyncio.to_thread(service.lack):
            raise UsageError(lack)
        try:
            if "search" in service.abilities:
                query = Query("Python", goal="Find the home page of Python.", max_results=1)
                await self._buy(service, fit(query, service.provider), patient=False)
            else:
                work = partial(_read, service.provider, "https://example.com/")
                await self._call(service, "read", work)
        except ReadError as error:
            raise ProviderError(f"{service.name}: {service.redact(str(error))}") from None
        finally:
            await service.aclose()

    async def aclose(self) -> None:
        """Close the connections, and the providers that this searcher made."""
        for service in self._lineup.loaded() if self._lineup else ():
            await service.aclose()
            if not any(service.provider is given for given in self._settings.providers or ()):
                try:
                    await service.provider.aclose()
                except Exception as error:
                    logger.warning("%s did not close: %s", service.name, type(error).__name__)

    async def _race(self, services: list[Service], query: Query, patient: bool) -> list[Answer]:
        started = time.monotonic()
        tasks = [asyncio.create_task(self._ask(each, query, patient)) for each in services]
        try:
            for finished in asyncio.as_completed(tasks):
                if len((await finished).results or ()) >= min(GOOD_ANSWER, query.max_results):
                    await _wait_for_others(services, tasks, max(GRACE, time.monotonic() - started))
                    break
        finally:
            await cancel(tasks)
        return [
            Answer(service.name, unpriced=bool(service.key)) if task.cancelled() else task.result()
            for service, task in zip(services, tasks, strict=True)
        ]

    async def _ask(self, service: Service, query: Query, patient: bool) -> Answer:
        fitted = fit(query, service.provider)
        try:
            buy = partial(self._buy, service, fitted, patient)
            return (await self._cache.get((service.name, fitted), buy, fresh=query.recent)).take()
        except ProviderError as error:
            return Answer(service.name, error=error)
        except ReadError as error:
            message = f"{service.name}: {service.redact(str(error))}"
            return Answer(service.name, error=ProviderError(message))

    async def _buy(self, service: Service, query: Query, patient: bool) -> _Bought:
        work = partial(_search, service, query)
        return _Bought(await service.call("search", work, self._parse, patient=patient))

    async def _call(
        self, service: Service, ability: Ability, work: Callable[[Connection], Awaitable[T]]
    ) -> T:
        return await service.call(ability, work, self._parse)

    async def _named(self, name: str) -> Service:
        service = await self._in_thread(lambda lineup: lineup.find(name))
        status = (await self._ready()).status(service)
        if "search" not in service.abilities:
            raise UsageError(f"{service.name} cannot search.")
        if "search" not in status.abilities:
            raise UsageError(f"{service.name} is not in use for search. {status.reason}")
        return service

    async def _able(self, ability: Ability) -> Service:
        for service in (await self._ready()).in_use:
            if ability in service.abilities:
                return service
        raise UsageError(f"No provider in use offers `{ability}`. Tavily does, with a key.")

    async def _ready(self) -> Lineup:
        lineup = await self._loaded()
        if lineup.problems:
            raise UsageError(" ".join(lineup.problems))
        return lineup

    async def _loaded(self) -> Lineup:
        return self._lineup or await self._in_thread(lambda lineup: lineup)

    async def _in_thread(self, use: Callable[[Lineup], T]) -> T:
        def locked() -> T:
            with self._loading:
                self._lineup = self._lineup or Lineup(self._settings)
                return use(self._lineup)

        return await asyncio.to_thread(locked)


async def _wait_for_others(
    services: list[Service], tasks: list[asyncio.Task[Answer]], grace: float
) -> None:
    """Time spent importing does not count, or a first search would always miss that provider."""
    while any(not (s.is_warm or t.done()) for s, t in zip(services, tasks, strict=True)):
        await asyncio.wait(tasks, timeout=grace)
    await asyncio.wait(tasks, timeout=grace)


def _for_vertical(rounds: list[list[Service]], vertical: str | None) -> list[list[Service]]:
    if not vertical:
        return rounds
    able = [[each for each in group if vertical in each.provider.verticals] for group in rounds]
    if not any(able):
        known = {name for group in rounds for each in group for name in each.provider.verticals}
        choices = f"Choose from: {', '.join(sorted(known))}." if known else "Search without one."
        raise UsageError(f"The vertical {vertical!r} is not offered. {choices}")
    return [group for group in able if group]


def _holds_pages(provider: Provider) -> bool:
    return type(provider).open is not Provider.open


async def _search(service: Service, query: Query, connection: Connection) -> Answer:
    if not query.text:
        raise ProviderError("it takes only the caller's own goal, and this search has none")
    results = await service.provider.search(query, connection)
    return Answer(
        service.name,
        clean(results, query.max_results, holds_pages=_holds_pages(service.provider)),
        warnings=tuple(map(service.redact, connection.warnings)),
        cost=None if connection.cost is None else float(connection.cost),
        unpriced=connection.cost is None and bool(service.key),
    )


async def _read(provider: Provider, url: str, connection: Connection) -> Document | None:
    page = await provider.read(url, connection)
    text, title = without_controls(page.text).strip(), one_line(page.title)
    if not text:
        return None
    if title and not text.startswith("# "):
        text = f"# {title}\n\n{text}"
    final = page.url if is_web_url(page.url) and page.url == one_line(page.url) else url
    return Document(final, text.encode(), "text/markdown; charset=utf-8")
