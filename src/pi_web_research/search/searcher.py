"""Asking the providers in use, and merging their results."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, replace

from pi_web_research.concurrency.cache import Cache
from pi_web_research.concurrency.tasks import cancel
from pi_web_research.search.client import ProviderClient
from pi_web_research.search.merge import NO_LOCAL_PROVIDER, ProviderOutcome, summarize
from pi_web_research.search.pool import ProviderPool
from pi_web_research.search.queries import fit
from pi_web_research.search.results import Query, SearchOutcome
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.errors import UsageError

# With this many results from one provider, there are enough pages to choose from.
ENOUGH_RESULTS = 3
# The other providers then get this many more seconds, or as long again as that one took.
GRACE_SECONDS = 1.5
# One provider's results are at most some 20 KB, so this is a few MB.
CACHE_ENTRIES = 256


@dataclass
class _CacheEntry:
    outcome: ProviderOutcome

    def take(self) -> ProviderOutcome:
        """The outcome. Only the first caller is told of its cost, which was paid once."""
        outcome, self.outcome = self.outcome, replace(self.outcome, cost=None, unpriced=False)
        return outcome

    def is_worth_keeping(self) -> bool:
        """No results, or a warning, may come from an outage that will soon be over."""
        return bool(self.outcome.results) and not self.outcome.warnings


class Searcher:
    """Searches several providers at once, and caches the results of each."""

    def __init__(self, providers: ProviderPool) -> None:
        self._providers = providers
        self._cache = Cache(CACHE_ENTRIES, keep=_CacheEntry.is_worth_keeping)

    async def search(self, query: Query, *, provider: str | None = None) -> SearchOutcome:
        """Ask the providers in use, or only the one named. Raises only `UsageError`."""
        if not one_line(query.text):
            raise UsageError("The query is empty. Say what to search for.")
        if query.since and query.until and query.since > query.until:
            raise UsageError(f"`since` ({query.since}) is after `until` ({query.until}).")
        settings, selection = self._providers.settings, await self._providers.valid_selection()
        query = replace(
            query,
            domains=tuple(query.domains) or settings.allowed_domains,
            language=query.language or settings.language,
            region=query.region or settings.region,
        )
        rounds = [[await self._named(provider)]] if provider else selection.rounds
        if settings.offline and not rounds:
            return SearchOutcome(failure=NO_LOCAL_PROVIDER, warnings=selection.warnings)
        rounds = _for_vertical(rounds, query.vertical)
        is_alone = sum(map(len, rounds)) == 1
        outcomes: list[ProviderOutcome] = []
        for clients in rounds:
            outcomes += await self._ask_together(clients, query, is_alone)
            if summarize(outcomes, query).hits:
                break
        return summarize(outcomes, query, selection.warnings)

    async def _ask_together(
        self, clients: list[ProviderClient], query: Query, is_alone: bool
    ) -> list[ProviderOutcome]:
        tasks = {each: asyncio.create_task(self._ask(each, query, is_alone)) for each in clients}
        remote = {client: task for client, task in tasks.items() if not client.provider.local}
        local = [task for client, task in tasks.items() if client not in remote]
        # Local results must not be lost at the run's deadline because a service is silent.
        limit = query.time_left / 2 if local and query.time_left else None
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(limit):
                    await _wait_for_enough(remote, query)
            await asyncio.gather(*local)
        finally:
            await cancel(tasks.values())
        return [
            ProviderOutcome(client.name, unpriced=bool(client.key))
            if task.cancelled()
            else task.result()
            for client, task in tasks.items()
        ]

    async def _ask(self, client: ProviderClient, query: Query, is_alone: bool) -> ProviderOutcome:
        async def load() -> _CacheEntry:
            return _CacheEntry(await client.search(query, wait_for_cooldown=is_alone))

        # Local files may change or go at any time, and searching them again costs nothing.
        if client.provider.local:
            return (await load()).outcome
        key = (client.name, fit(query, client.provider))
        return (await self._cache.get(key, load, fresh=query.recent)).take()

    async def _named(self, name: str) -> ProviderClient:
        client = await self._providers.named(name)
        status = (await self._providers.selection()).status(client)
        if "search" not in client.abilities:
            raise UsageError(f"{client.name} cannot search.")
        if "search" not in status.abilities:
            raise UsageError(f"{client.name} is not in use for search. {status.reason}")
        return client


async def _wait_for_enough(
    tasks: dict[ProviderClient, asyncio.Task[ProviderOutcome]], query: Query
) -> None:
    """Wait until one provider has enough results, and then give the others a grace period."""
    started = time.monotonic()
    for finished in asyncio.as_completed(tasks.values()):
        usable = sum(query.admits(each.published) for each in (await finished).results or ())
        if usable >= min(ENOUGH_RESULTS, query.max_results):
            break
    else:
        return
    grace = max(GRACE_SECONDS, time.monotonic() - started)
    # The grace starts once the SDKs are imported, or a first search would always miss those.
    while any(not (client.is_prepared or task.done()) for client, task in tasks.items()):
        await asyncio.wait(tasks.values(), timeout=grace)
    await asyncio.wait(tasks.values(), timeout=grace)


def _for_vertical(
    rounds: list[list[ProviderClient]], vertical: str | None
) -> list[list[ProviderClient]]:
    if not vertical:
        return rounds
    able = [[each for each in group if vertical in each.provider.verticals] for group in rounds]
    if not any(able):
        known = {name for group in rounds for each in group for name in each.provider.verticals}
        choices = f"Choose from: {', '.join(sorted(known))}." if known else "Search without one."
        raise UsageError(f"The vertical {vertical!r} is not offered. {choices}")
    return [group for group in able if group]
