"""Searching and reading for a model that cannot call tools."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, Field
from pydantic_ai import NativeOutput, PromptedOutput

from pi_web_research.concurrency.tasks import gather
from pi_web_research.funnel.curation import Result
from pi_web_research.research import head_start, prompts
from pi_web_research.research.budget import Budget, RefusedError, now
from pi_web_research.research.failures import note_failure
from pi_web_research.research.log import RunLog
from pi_web_research.research.prompts import Assignment
from pi_web_research.research.queries import first_query, missing_name_query
from pi_web_research.research.reads import Reads
from pi_web_research.research.results import covering, interleave
from pi_web_research.research.searches import Searches, SearchFailedError
from pi_web_research.research.writer import Writer
from pi_web_research.text.cleaning import one_line

# Queries are worth less than the answer, so they get a small share of the time and few tokens.
_PLANNING_SHARE, _PLANNING_TOKENS = 0.2, 150


class Plan(BaseModel):
    queries: Annotated[list[Annotated[str, Field(max_length=100)]], Field(max_length=3)]


@dataclass(frozen=True)
class Guide:
    """Does in code what a subagent does with its tools."""

    assignment: Assignment
    searches: Searches
    reads: Reads
    budget: Budget
    log: RunLog

    async def look(self, writer: Writer, first: Sequence[Result] | None) -> None:
        """Read the best result of each category and the top ones; then seek a name that is missing.

        The model suggests queries only if nothing was found.
        """
        request, evidence = self.assignment.request, self.reads.evidence
        goal = first_query(request, as_keywords=True)
        if first is not None or not evidence.pages:
            wanted = [f"{goal} {criterion.category}" for criterion in self.assignment.categories]
            results = interleave(first or self.searches.results.best, await self.search(wanted))
            results = results or await self.search(await self._suggested(writer))
            if not results:
                await self.searches.settle()
            await self.read(covering(request.wanted, results or self.searches.results.best))
        if not evidence.pages:
            return
        pages = [read.page for read in evidence.pages]
        titles = [result.title for result in self.searches.results.kept.values()]
        if query := await asyncio.to_thread(missing_name_query, request, pages, titles):
            urls = [result.url for result in await self.search([query])]
            await self.reads.read_first(urls, len(pages) + 1, until=self.budget.stop_looking_at)

    async def search(self, queries: Sequence[str]) -> list[Result]:
        """The results of as many of these as the budget allows, interleaved."""
        return interleave(*await gather(map(self._search, queries[: self.searches.left])))

    async def read(self, results: Sequence[Result]) -> None:
        """The model cannot fetch a page that came late, so there is no hurry."""
        more = min(head_start.PAGES[self.assignment.request.depth], self.budget.reads)
        named = filter(self.reads.evidence.find, [*self.reads.given, *self.reads.cited_before])
        await self.reads.read_first(
            [result.url for result in results],
            len(list(named)) + more,
            until=self.budget.stop_looking_at,
            counted=not self.reads.settings.prefetch,
        )

    async def _suggested(self, writer: Writer) -> list[str]:
        model, budget = writer.model, self.budget
        if not (self.searches.left and writer.spending.may_look()):
            return []
        until = min(now() + budget.seconds * _PLANNING_SHARE, budget.stop_looking_at)
        try:
            async with asyncio.timeout_at(until):
                plan = await writer.ask(
                    "plan",
                    prompts.PLANNING,
                    prompts.task(self.assignment),
                    NativeOutput(Plan) if model.takes_schema else PromptedOutput(Plan),
                    max_tokens=model.reply_tokens(_PLANNING_TOKENS),
                )
        except Exception as error:
            note_failure(self.log, "plan", error)
            return []
        return list(dict.fromkeys(filter(None, map(one_line, plan.content.queries))))

    async def _search(self, query: str) -> list[Result]:
        try:
            return await self.searches.search(query, until=self.budget.stop_looking_at)
        except (RefusedError, SearchFailedError):
            return []
