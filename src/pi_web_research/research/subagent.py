"""The `agent` strategy: a fresh agent with two tools."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from pydantic_ai import RunContext, Tool

from pi_web_research.citations import defuse
from pi_web_research.funnel.classifier import Classifier
from pi_web_research.funnel.curation import Result
from pi_web_research.reading.passages.ranking import best_passages
from pi_web_research.research import prompts
from pi_web_research.research.budget import Budget, RefusedError, now
from pi_web_research.research.log import RunLog
from pi_web_research.research.prompts import Assignment
from pi_web_research.research.reads import Reads
from pi_web_research.research.searches import Searches, SearchFailedError
from pi_web_research.research.spending import Spending, reply_room, tokens_in
from pi_web_research.research.writer import Draft, Writer
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.errors import ReadError, UsageError
from pi_web_research.types.urls import parse_domain

# Beyond a call for each search and look: the answer, its correction, and a few refused calls.
_SPARE_REQUESTS = 4
# Search services cut a query well before this.
_QUERY_CHARS = 1_000
# What a supervisor reads beside the history so far: its schema, a guidance and a last tool result.
_SUPERVISOR_EXTRA_TOKENS = 1_200


async def draft_with_tools(
    assignment: Assignment,
    writer: Writer,
    tools: "Tools",
    first: Sequence[Result],
    *,
    stop_guard: bool,
) -> Draft[str]:
    """Let the model search, read and answer, starting from the results of the first search."""
    budget, guards = tools.budget, []
    if stop_guard:
        from pi_web_research.stop_guard.capability import StopGuard

        guards.append(StopGuard(yield_when=partial(_cannot_afford_a_verdict, writer)))
    return await writer.ask(
        "researcher",
        prompts.RESEARCHING,
        f"{prompts.task_with_budget(assignment, tools.searches.left, budget.reads)}\n\n"
        f"A search for the goal found:\n{prompts.results(first)}",
        str,
        requests=budget.searches + budget.looks + _SPARE_REQUESTS,
        tools=[Tool(tools.web_search), Tool(tools.fetch_url)],
        capabilities=guards,
    )


def _cannot_afford_a_verdict(writer: Writer, ctx: RunContext[Any]) -> bool:
    """The supervisor is an agent of its own, which the run's `SpendingCap` does not see."""
    from pi_web_research.stop_guard.history import briefing
    from pi_web_research.stop_guard.supervisor import INSTRUCTIONS, MAX_TOKENS

    prompt = tokens_in(INSTRUCTIONS + briefing(ctx.messages, "")) + _SUPERVISOR_EXTRA_TOKENS
    return reply_room(writer.spending.left(), prompt, writer.model.model) < MAX_TOKENS


@dataclass
class Tools:
    """The subagent's two tools. A refusal is an ordinary result, which the model can act on."""

    queries: Sequence[str]
    """What passages are ranked for, after the model's own query."""
    searches: Searches
    reads: Reads
    classifier: Classifier | None
    budget: Budget
    spending: Spending
    log: RunLog
    _looks: int = field(default=0, init=False)

    async def web_search(
        self, query: str, recent: bool = False, domains: list[str] | None = None
    ) -> str:
        """Search the web; `recent` for the last month only, `domains` for those sites only."""
        return await self._in_time(partial(self._search, query, recent, domains or []))

    async def fetch_url(self, url: str, query: str = "") -> str:
        """Read a page's best passages. Call again with a `query` for other ones; that is free."""
        return await self._in_time(partial(self._fetch, url, one_line(query, _QUERY_CHARS)))

    async def _in_time(self, work: Callable[[], Awaitable[str]]) -> str:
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
        except SearchFailedError as error:
            self.log.warn(f"A search failed: {error}")
            return "Search is down, and asking again will not help. Use the results that you have."
        self.reads.prefetch(result.url for result in results)
        return prompts.results(results)

    async def _fetch(self, url: str, query: str) -> str:
        try:
            read = await self.reads.read(url)
        except ReadError as error:
            return f"Not read, at no cost: {defuse(one_line(str(error), 300))}"
        if self._looks >= self.budget.looks and read.shown:
            raise RefusedError(prompts.ANSWER_NOW)
        self._looks += 1
        queries = [query, *self.queries] if query else self.queries
        passages = await best_passages(
            read.page.passages,
            list(dict.fromkeys([*queries, *self.reads.found_by(read)])),
            skip=read.shown,
            rerank=partial(self.classifier.rerank, queries[0]) if self.classifier else None,
        )
        if not passages:
            return "You have seen all of this page."
        self.reads.evidence.add_passages(read.number, passages)
        return prompts.passages(read, ((passage, passage.text) for passage in passages))
