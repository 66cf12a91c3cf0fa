"""The subagent's two tools."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from pi_web_research.answer.markers import defuse
from pi_web_research.funnel.classifier import PassageClassifier
from pi_web_research.reading.passages.navigation import section, share_shown
from pi_web_research.research import prompts
from pi_web_research.research.budget import Budget, RefusedError, now
from pi_web_research.research.looks import Look, choose, what_is_left
from pi_web_research.research.reads import Reads
from pi_web_research.research.searches import Searches, SearchFailedError
from pi_web_research.research.spending import Spending
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.errors import ReadError, UsageError
from pi_web_research.types.urls import parse_domain

# Search services cut a query well before this.
_QUERY_CHARS = 1_000


@dataclass
class Tools:
    """A refusal is an ordinary result, which the model can act on."""

    queries: Sequence[str]
    """What passages are ranked for, after the model's own query."""
    searches: Searches
    reads: Reads
    classifier: PassageClassifier | None
    budget: Budget
    spending: Spending
    calls: int = field(default=0, init=False)
    _looks: int = field(default=0, init=False)
    _last: dict[int, int] = field(default_factory=dict, init=False)
    """For each page that was fetched, the passage at which its latest look ended."""
    _locks: defaultdict[int, asyncio.Lock] = field(
        default_factory=lambda: defaultdict(asyncio.Lock), init=False
    )

    async def web_search(
        self, query: str, recent: bool = False, domains: list[str] | None = None
    ) -> str:
        """Search the web; `recent` for the last month only, `domains` for those sites only."""
        return await self._in_time(partial(self._search, query, recent, domains or []))

    async def fetch_url(
        self, url: str, query: str = "", section: str = "", more: bool = False
    ) -> str:
        """Read new passages of a page: the best for `query`, a whole `section`, or `more` to finish
        cut lists and read on. Looking again costs no read.
        """
        look = Look(one_line(query, _QUERY_CHARS), one_line(section, _QUERY_CHARS), more)
        return await self._in_time(partial(self._fetch, url, look))

    async def _in_time(self, work: Callable[[], Awaitable[str]]) -> str:
        self.calls += 1
        if now() >= self.budget.stop_looking_at or not self.spending.may_look():
            return prompts.ANSWER_NOW
        try:
            async with asyncio.timeout_at(self.budget.stop_looking_at):
                return await work()
        except TimeoutError:
            return prompts.ANSWER_NOW
        except RefusedError as refusal:
            return str(refusal)

    async def _search(self, query: str, recent: bool, domains: list[str]) -> str:
        if not (query := one_line(query, _QUERY_CHARS)):
            raise RefusedError("The query is empty.")
        try:
            sites = tuple(map(parse_domain, domains))
        except UsageError as error:
            raise RefusedError(str(error)) from None
        try:
            results = await self.searches.search(query, recent=recent, domains=sites)
        except SearchFailedError:
            return "Search is down, and asking again will not help. Use the results that you have."
        self.reads.prefetch(result.url for result in results)
        left = f"\n(Left: {self.searches.left} searches, {self.reads.left} reads.)"
        return prompts.results(results) + (left if results else "")

    async def _fetch(self, url: str, look: Look) -> str:
        try:
            number = (await self.reads.read(url)).number
        except ReadError as error:
            return f"Not read, at no cost: {defuse(one_line(str(error), 300))}"
        # Parallel looks at one page take turns, so that each knows what the others show.
        async with self._locks[number]:
            if self._looks >= self.budget.looks and number in self._last:
                raise RefusedError(prompts.ANSWER_NOW)
            self._looks += 1
            return await self._look(number, look)

    async def _look(self, number: int, look: Look) -> str:
        evidence, last = self.reads.evidence, self._last.get(number)
        read = evidence[number]
        queries = [*self.queries, *self.reads.found_by(read)]
        subject = look.query or queries[0]
        rerank = partial(self.classifier.rerank, subject) if self.classifier else None
        passages = await choose(read, look, queries, last, rerank)
        evidence.add_passages(number, passages)
        self._last[number] = passages[-1].number if passages else last or 0
        if not passages and share_shown(read.page.passages, read.shown) == 1:
            return "You have seen all of this page."
        is_unknown = look.section and not section(read.page.passages, look.section)
        note = what_is_left(evidence[number], passages, outline=last is None or bool(is_unknown))
        shown = prompts.passages(read, [(passage, passage.text) for passage in passages], note)
        if passages:
            return shown
        cause = "No section has that name." if is_unknown else "Nothing more there matches."
        return f"{cause}\n{shown}"
