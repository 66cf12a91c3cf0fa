"""One run, from top to bottom: search, read, write, check; or else the raw fallback."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from pi_web_research.funnel.curation import Result
from pi_web_research.research.budget import Budget, now
from pi_web_research.research.checking import Answer, Checker
from pi_web_research.research.failures import cannot_drive_tools, explain, note_failure
from pi_web_research.research.from_passages import draft_from_every_page, draft_from_excerpts
from pi_web_research.research.guided import Guide
from pi_web_research.research.listing import Listing
from pi_web_research.research.log import RunLog
from pi_web_research.research.prompts import Assignment
from pi_web_research.research.queries import first_query
from pi_web_research.research.reads import Reads
from pi_web_research.research.reporting import Reporter
from pi_web_research.research.results import covering
from pi_web_research.research.searches import Searches, SearchFailedError
from pi_web_research.research.subagent import Tools, draft_with_tools
from pi_web_research.research.writer import Draft, Writer
from pi_web_research.types.report import Report

Strategy = Callable[[Writer], Awaitable[Draft[str]]]

# The fallback quotes a few thousand characters, which more pages would only thin out.
_FALLBACK_PAGES = {"quick": 4, "deep": 8}


@dataclass(frozen=True, kw_only=True)
class Pipeline:
    """The stages of one run, in their order. Only the caller's own mistakes are raised."""

    assignment: Assignment
    budget: Budget
    log: RunLog
    searches: Searches
    reads: Reads
    tools: Tools
    writer: Writer | None
    no_writer: str
    """What the fallback says when `writer` is `None`."""
    stop_guard: bool
    checker: Checker
    reporter: Reporter

    async def research(self) -> Report:
        try:
            first = await self._first_search()
        except SearchFailedError as error:
            if not self.reads.given:
                return await self.reporter.failed(str(error))
            self.log.warn(f"The search failed: {error}")
            first = []
        if (writer := self.writer) is None:
            return await self._fall_back(self.no_writer, self.reporter)

        if writer.model.strategy == "agent":
            outcome = await self._attempt(writer, lambda agent: self._with_tools(agent, first))
            if not self._worth_guiding(outcome):
                return await self._conclude(writer, outcome)
            self.log.note("model", writer.model.name, "read nothing, so code guides it")
            writer = replace(writer, model=replace(writer.model, strategy="guided"))
        outcome = await self._attempt(writer, lambda guided: self._guided(guided, first))
        return await self._conclude(writer, outcome)

    async def analyze(self) -> Report:
        """Answer from the pages that the caller gave, with no search."""
        urls, evidence = self.reads.given, self.reads.evidence
        await self.reads.read_first(urls, len(urls), until=self.budget.stop_looking_at)
        self.log.funnel.results = self.log.funnel.kept = len(urls)
        self.log.warn(*self.reads.problems(urls))
        if not evidence.pages:
            return await self.reporter.failed("None of the pages could be read.")
        if self.writer is None:
            return await self._fall_back(self.no_writer, self.reporter)
        outcome = await self._attempt(
            self.writer,
            lambda writer: draft_from_every_page(self.assignment, writer, evidence, self.log),
        )
        return await self._conclude(self.writer, outcome)

    async def list_results(self, *, provider: str | None, vertical: str | None) -> Listing:
        log, goal = self.log, self.assignment.request.goal
        try:
            results = await self.searches.search(goal, provider=provider, vertical=vertical)
        except SearchFailedError as error:
            return Listing(funnel=log.funnel, failure=str(error))
        return Listing(results=results, funnel=log.funnel, warnings=log.warnings)

    async def _first_search(self) -> list[Result]:
        """Searching before the first model call saves that call."""
        guided = self.writer is not None and self.writer.model.strategy == "guided"
        query = first_query(self.assignment.request, as_keywords=guided)
        try:
            async with asyncio.timeout_at(self.budget.stop_model_at):
                results = await self.searches.search(query)
        except TimeoutError:
            raise SearchFailedError(
                f"The search did not answer within the deadline of {self.budget.seconds:.3g} s. "
                "PI_WEB_RESEARCH_DEADLINE gives it more."
            ) from None
        self.reads.prefetch([*self.reads.given, *(result.url for result in results)])
        return results

    async def _with_tools(self, writer: Writer, first: Sequence[Result]) -> Draft[str]:
        await self.log.tell("write", f"researching with {writer.model.name}")
        return await draft_with_tools(
            self.assignment, writer, self.tools, first, stop_guard=self.stop_guard
        )

    async def _guided(self, writer: Writer, first: Sequence[Result]) -> Draft[str]:
        guide = Guide(self.assignment, writer, self.searches, self.reads, self.budget, self.log)
        await guide.find_and_read(first)
        return await draft_from_excerpts(self.assignment, writer, self.reads.evidence, self.log)

    def _worth_guiding(self, outcome: Answer | Exception) -> bool:
        leads = self.searches.results.kept or self.reads.given
        in_time = now() < self.budget.stop_looking_at
        model_works = isinstance(outcome, Answer) or cannot_drive_tools(outcome)
        return bool(leads) and in_time and model_works and not self.reads.evidence.pages

    async def _attempt(self, writer: Writer, strategy: Strategy) -> Answer | Exception:
        """Give the model its time, and check what it drafts."""
        name, until = writer.model.name, self.budget.stop_model_at
        try:
            async with asyncio.timeout_at(until):
                draft = await strategy(writer)
            return await self.checker.answer(draft, model=name, until=until)
        except Exception as error:
            note_failure(self.log, name, error)
            return error

    async def _conclude(self, writer: Writer, outcome: Answer | Exception) -> Report:
        reporter = replace(self.reporter, model=writer.model)
        if isinstance(outcome, Exception):
            return await self._fall_back(explain(outcome), reporter)
        # Quotes from the results are worth more than an answer that rests on no page.
        if self.searches.results.kept and not self.reads.evidence.pages:
            return await self._fall_back("the model read no page", reporter)
        return await reporter.answered(outcome)

    async def _fall_back(self, reason: str, reporter: Reporter) -> Report:
        """Quotes from the pages, or else why there are none."""
        await self.log.tell("fallback", reason)
        request, reads, results = self.assignment.request, self.reads, self.searches.results
        if not reads.evidence.pages:
            urls = [*reads.given, *(r.url for r in covering(request.wanted, results.best))]
            pages = _FALLBACK_PAGES[request.depth]
            await reads.read_first(urls, pages, until=self.budget.stop_reading_at)
        if reads.evidence.pages or results.kept:
            return await reporter.unsynthesised(reason)
        return await reporter.failed(self._why_nothing())

    def _why_nothing(self) -> str:
        if self.reads.failures:
            return " ".join(self.reads.problems(self.reads.given))
        if discarded := self.searches.results.discarded:
            reasons = "; ".join(sorted(set(discarded.values()))[:3])
            return (
                f"Every result was discarded ({reasons}). "
                "Reword the goal, or loosen the criteria or the domain lists."
            )
        return "The search worked, but found no results. Reword the goal, or widen it."
