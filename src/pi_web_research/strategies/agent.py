"""The agent strategy: the model answers from the head start, or searches and reads for itself."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from math import inf
from typing import Any

from pydantic_ai import RunContext, Tool
from pydantic_ai.capabilities import AbstractCapability

from pi_web_research.answer.markers import defuse
from pi_web_research.answer.report import Report
from pi_web_research.funnel.results import KeptResult
from pi_web_research.reading.passages.navigation import section, share_shown
from pi_web_research.reading.passages.ranking import READ_CHARS
from pi_web_research.run import prompts
from pi_web_research.run.asking import ModelDraft
from pi_web_research.run.budget import RefusedError, now
from pi_web_research.run.checking import CheckedAnswer, DraftContent
from pi_web_research.run.failures import WrittenCallError, cannot_drive_tools
from pi_web_research.run.looks import FetchOptions, choose, what_is_left
from pi_web_research.run.run import Run
from pi_web_research.run.searches import SearchFailedError
from pi_web_research.run.spending import reply_room, tokens_in
from pi_web_research.strategies.drafting import (
    Attempt,
    attempt,
    how_to_answer,
    length_limit,
    output_for,
)
from pi_web_research.strategies.guided import guided
from pi_web_research.strategies.head_start import (
    SEARCH_PAGES,
    SEARCH_REPLY_CHARS,
    best_for,
    fitting,
    read_in_passing,
    show,
    top_pages,
    unseen,
)
from pi_web_research.strategies.quotes import answer_or_quotes
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.errors import ReadError, UsageError
from pi_web_research.types.urls import parse_domain

# The head start is paid for again in each call, and more of it seldom adds the answer.
_HEAD_START_CHARS = 2_800
# With their frames and the list of results, a search's passages stay within 5,000 characters.
_SEARCH_CHARS = 3_800
# Search services cut a query well before this.
_QUERY_CHARS = 1_000
# Beyond a call for each search and look: the answer, its correction, and a few refused calls.
_SPARE_REQUESTS = 4
# What a supervisor reads beside the history so far: its schema, a guidance and a last tool result.
_SUPERVISOR_EXTRA_TOKENS = 1_200

_schemas: dict[object, Any] = {}


async def agent(run: Run) -> Report:
    """A model that turns out to be unable to use tools is handed to the guided strategy."""
    tools = SubagentTools(run)
    outcome = await attempt(run, _draft(run, tools))
    if not run.evidence.pages:
        await run.searches.settle()
    if not _needs_guiding(run, outcome, tools):
        return await answer_or_quotes(run, outcome)
    run.log.note("model", run.model.name, "read nothing, so code guides it")
    run.research_model = replace(run.model, strategy="guided")
    return await guided(run)


async def _draft(run: Run, tools: "SubagentTools") -> ModelDraft[DraftContent]:
    budget, first = run.budget, run.searches.first
    await read_in_passing(run, first or (), top_pages(run))
    limit = fitting(run, _HEAD_START_CHARS if run.searches.spent else READ_CHARS)
    chosen = await best_for(run, run.evidence.pages, run.queries, limit)
    await run.log.tell("write", f"researching with {run.model.name}")
    shown = show(run, chosen, can_fetch=True)
    if first is not None:
        material = f"A search for the goal found:\n{tools.listed(first)}"
    elif run.searches.spent:
        material = "A search for the goal failed. Try a query of your own."
    else:
        material = "No search has been made."
    material += f"\nThe best passages of the pages read so far:\n{shown}" if shown else ""
    lines = [prompts.task(run.request, run.today, material)]
    if run.categories:
        lines.append("Search for each of these categories, and read a page of each:")
        lines += [f"- {c.category}: {c.description}" for c in run.categories]
    left = f"You have {run.searches.left} more searches and {budget.reads} reads."
    return await run.ask(
        "researcher",
        prompts.RESEARCHING + how_to_answer(run),
        "\n".join([*lines, f"{left} {length_limit(run)}"]).rstrip(),
        output_for(run),
        requests=budget.searches + budget.looks + _SPARE_REQUESTS,
        tools=[_tool(tools.web_search), _tool(tools.fetch_url)],
        capabilities=[_supervisor(run)] if run.settings.stop_guard else [],
    )


def _tool(method: Any) -> Tool[Any]:
    """A method as a tool. Its schema is made once, since that would be a tenth of a run's CPU."""
    if (function := method.__func__) not in _schemas:
        _schemas[function] = replace(Tool(method).function_schema, function=function)
    return Tool(method, function_schema=replace(_schemas[function], function=method))


def _needs_guiding(run: Run, outcome: Attempt, tools: "SubagentTools") -> bool:
    """Whether the model works, but not as an agent."""
    if not (run.results.kept or run.evidence.pages) or now() >= run.budget.stop_looking_at:
        return False
    if isinstance(outcome, CheckedAnswer):
        # A model that searched and says that it found nothing has done its work.
        looked = tools.calls and not outcome.checked.failures
        return outcome.ignores_evidence and not (run.reads.spent or looked)
    unable = not run.reads.spent and cannot_drive_tools(outcome)
    return unable or isinstance(outcome, WrittenCallError)


def _supervisor(run: Run) -> AbstractCapability[Any]:
    from pi_web_research.stop_guard.capability import StopGuard
    from pi_web_research.stop_guard.history import briefing
    from pi_web_research.stop_guard.supervisor import INSTRUCTIONS, MAX_TOKENS

    def cannot_afford_a_verdict(ctx: RunContext[Any]) -> bool:
        """The supervisor is an agent of its own, which the run's `SpendingCap` does not see."""
        prompt = tokens_in(INSTRUCTIONS + briefing(ctx.messages, "")) + _SUPERVISOR_EXTRA_TOKENS
        return reply_room(run.spending.left(), prompt, run.model.model) < MAX_TOKENS

    return StopGuard(yield_when=cannot_afford_a_verdict)


@dataclass
class SubagentTools:
    """The subagent's two tools. A refusal is an ordinary result, which the model can act on."""

    run: Run
    calls: int = field(default=0, init=False)
    _listed: set[str] = field(default_factory=set, init=False)
    _looks: int = field(default=0, init=False)
    _last: dict[int, int] = field(default_factory=dict, init=False)
    """For each page that was fetched, the passage at which its latest look ended."""
    _locks: defaultdict[int, asyncio.Lock] = field(
        default_factory=lambda: defaultdict(asyncio.Lock), init=False
    )

    async def web_search(
        self, query: str, recent: bool = False, domains: list[str] | None = None
    ) -> str:
        """Search, and get the top pages' best passages. `recent`: the last month only."""
        return await self._in_time(partial(self._search, query, recent, domains or []))

    async def fetch_url(
        self, url: str, query: str = "", section: str = "", more: bool = False
    ) -> str:
        """Read new passages of a page: the best for `query`, a whole `section`, or `more` to finish
        cut lists and read on. Looking again costs no read.
        """
        look = FetchOptions(one_line(query, _QUERY_CHARS), one_line(section, _QUERY_CHARS), more)
        return await self._in_time(partial(self._fetch, url, look))

    def listed(self, results: Sequence[KeptResult], room: float = inf) -> str:
        """A search's results, short where the model has seen the page or the entry before."""
        urls = {result.url for result in results}
        opened = [read for read in self.run.evidence.citable if urls & set(read.aliases)]
        text = prompts.results(results, opened, self._listed)
        if len(text) > room and len(results) > SEARCH_PAGES:
            return self.listed(results[:-1], room)
        self._listed |= urls
        return text

    async def _in_time(self, work: Callable[[], Awaitable[str]]) -> str:
        self.calls += 1
        if now() >= self.run.budget.stop_looking_at or not self.run.spending.may_look():
            return prompts.ANSWER_NOW
        try:
            async with asyncio.timeout_at(self.run.budget.stop_looking_at):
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
            results = await self.run.searches.search(query, recent=recent, domains=sites)
        except SearchFailedError:
            return "Search is down, and asking again will not help. Use the results that you have."
        if not results:
            return prompts.results(results)
        run, chosen = self.run, {}
        if run.settings.prefetch:
            pages = await read_in_passing(run, results, SEARCH_PAGES)
            chosen = await best_for(run, pages, [query], fitting(run, _SEARCH_CHARS))
        new = unseen(run, chosen)
        shown = show(run, new, can_fetch=True)
        which = "its other" if new else "its"
        seen = f"You have seen {which} best passages. " if new != chosen else ""
        left = f"({seen}Left: {run.searches.left} searches, {run.reads.left} reads.)"
        rest = "\n".join(filter(None, [shown, left]))
        return f"{self.listed(results, SEARCH_REPLY_CHARS - len(rest) - 1)}\n{rest}"

    async def _fetch(self, url: str, look: FetchOptions) -> str:
        try:
            number = (await self.run.reads.read(url)).number
        except ReadError as error:
            return f"Not read, at no cost: {defuse(one_line(str(error), 300))}"
        # Parallel looks at one page take turns, so that each knows what the others show.
        async with self._locks[number]:
            if self._looks >= self.run.budget.looks and number in self._last:
                raise RefusedError(prompts.ANSWER_NOW)
            self._looks += 1
            return await self._look(number, look)

    async def _look(self, number: int, look: FetchOptions) -> str:
        evidence, last = self.run.evidence, self._last.get(number)
        read = evidence[number]
        queries = [*self.run.queries, *self.run.reads.found_by(read)]
        passages = await choose(read, look, queries, last, self.run.reranker(look.query))
        # A parallel search may have shown some of them meanwhile.
        passages = [each for each in passages if each.number not in evidence[number].shown]
        evidence.add_passages(number, passages)
        self._last[number] = passages[-1].number if passages else last or 0
        if not passages and share_shown(read.page.passages, evidence[number].shown) == 1:
            return "You have seen all of this page."
        is_unknown = look.section and not section(read.page.passages, look.section)
        outline = last is None or bool(is_unknown)
        note = what_is_left(evidence[number], passages, outline=outline, section=look.section)
        pieces = [(passage, passage.text) for passage in passages]
        shown = prompts.passages(evidence[number], pieces, note)
        if passages:
            return shown
        cause = "No section has that name." if is_unknown else "Nothing more there matches."
        return f"{cause}\n{shown}"
