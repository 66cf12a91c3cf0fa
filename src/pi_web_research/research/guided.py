"""The `guided` strategy: code searches and reads, and the model only suggests and picks."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, TypeVar

from pydantic import BaseModel, Field
from pydantic_ai import NativeOutput, PromptedOutput

from pi_web_research.concurrency.tasks import gather
from pi_web_research.funnel.curation import Result, shortlist
from pi_web_research.research import prompts
from pi_web_research.research.budget import Budget, RefusedError, now
from pi_web_research.research.failures import explain, is_callers_mistake
from pi_web_research.research.log import RunLog
from pi_web_research.research.prompts import Assignment
from pi_web_research.research.queries import first_query, follow_up
from pi_web_research.research.reads import Reads
from pi_web_research.research.results import covering, interleave
from pi_web_research.research.searches import Searches, SearchFailedError
from pi_web_research.research.writer import Writer
from pi_web_research.text.cleaning import one_line

M = TypeVar("M", bound=BaseModel)

# Either step is worth less than the answer, so it gets a small share of the time and few tokens.
_STEP_SHARE, _STEP_TOKENS = 0.2, 150
_VARIANTS = 3

_PLANNING = """\
Write up to three short web search queries for the goal, keeping its names as they are. \
`recent` is true only if the goal asks for news or for the latest of something. \
Reply on one line, like {"queries":["Forth Bridge length"],"recent":false}"""
_PICKING = """\
Give the numbers of the search results most likely to answer the goal, best first. \
Reply on one line, like {"numbers":[3,1]}"""


class Plan(BaseModel):
    queries: Annotated[list[Annotated[str, Field(max_length=100)]], Field(max_length=_VARIANTS)]
    recent: bool


class Picks(BaseModel):
    numbers: Annotated[list[int], Field(max_length=3)]


@dataclass(frozen=True)
class Guide:
    """Finds and reads pages for a model that cannot drive tools. Rules stand in for each step."""

    assignment: Assignment
    writer: Writer
    searches: Searches
    reads: Reads
    budget: Budget
    log: RunLog

    async def find_and_read(self, first: Sequence[Result]) -> None:
        """Widen the first search, read the best results, and look once more for a missing name."""
        results = await self._widen(first)
        urls = [result.url for result in await self._pick(results)]
        await self._read([*self.reads.given, *urls], self.budget.reads - 1)

        pages = [read.page for read in self.reads.evidence.pages]
        titles = [result.title for result in self.searches.results.kept.values()]
        query = await asyncio.to_thread(follow_up, self.assignment.request, pages, titles)
        if query:
            urls = [*(result.url for result in await self._search(query)), *urls]
        kept = [result.url for result in self.searches.results.kept.values()]
        await self._read([*urls, *kept], self.budget.reads)

    async def _widen(self, first: Sequence[Result]) -> list[Result]:
        request, wanted = self.assignment.request, self.assignment.categories
        # Categories come first; failing those, one search is kept back for a missing name.
        room = max(self.searches.left - 1, min(self.searches.left, len(wanted)))
        goal = first_query(request, as_keywords=True)
        queries = [f"{goal} {criterion.category}" for criterion in wanted]
        recent = False
        if room > len(queries) and (
            plan := await self._step(_PLANNING, prompts.task(self.assignment), Plan)
        ):
            queries += map(one_line, plan.queries)
            recent = plan.recent
        fresh = [
            query for query in dict.fromkeys(queries) if query.lower() not in ("", goal.lower())
        ]
        if recent and not fresh:
            fresh = [goal]
        found = await gather(self._search(query, recent) for query in fresh[:room])
        return shortlist(interleave(first, *found), spread=not request.domains)

    async def _pick(self, results: Sequence[Result]) -> list[Result]:
        self.reads.prefetch(result.url for result in results)
        picked: list[Result] = []
        if len(results) > self.budget.reads:
            prompt = prompts.task(self.assignment, prompts.results(results, urls=False))
            if picks := await self._step(_PICKING, prompt, Picks):
                picked = [results[n - 1] for n in picks.numbers if 0 < n <= len(results)]
        return covering(self.assignment.request.wanted, [*picked, *results])

    async def _step(self, instructions: str, prompt: str, output: type[M]) -> M | None:
        model = self.writer.model
        if not self.writer.spending.may_look():
            return None
        until = min(now() + self.budget.seconds * _STEP_SHARE, self.budget.stop_looking_at)
        try:
            async with asyncio.timeout_at(until):
                draft = await self.writer.ask(
                    output.__name__.lower(),
                    instructions,
                    prompt,
                    NativeOutput(output) if model.takes_schema else PromptedOutput(output),
                    max_tokens=model.reply_tokens(_STEP_TOKENS),
                )
        except Exception as error:
            if is_callers_mistake(error):
                raise
            self.log.note("model", output.__name__.lower(), f"left to rules: {explain(error)}")
            return None
        return draft.content

    async def _search(self, query: str, recent: bool = False) -> list[Result]:
        try:
            async with asyncio.timeout_at(self.budget.stop_looking_at):
                return await self.searches.search(query, recent=recent)
        except RefusedError:
            return []
        except (SearchFailedError, TimeoutError) as error:
            self.log.warn(f"A search failed: {str(error) or 'it ran out of time.'}")
            return []

    async def _read(self, urls: Sequence[str], pages: int) -> None:
        untried = [url for url in dict.fromkeys(urls) if url not in self.reads.failures]
        await self.reads.read_first(untried, pages, until=self.budget.stop_looking_at)
