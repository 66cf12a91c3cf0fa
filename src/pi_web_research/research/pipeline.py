"""One run, from top to bottom: search, read, write, check; or else the raw fallback."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import inf

from pi_web_research.answer.report import Report
from pi_web_research.funnel.curation import Result
from pi_web_research.funnel.local.classifier import LocalClassifier
from pi_web_research.reading.passages.ranking import Rerank
from pi_web_research.research import head_start
from pi_web_research.research.budget import Budget, now
from pi_web_research.research.checking import Answer, Checker
from pi_web_research.research.drafting import Content, Drafter
from pi_web_research.research.failures import (
    NoAnswerError,
    WrittenCallError,
    cannot_drive_tools,
    explain,
    note_failure,
)
from pi_web_research.research.guided import Guide
from pi_web_research.research.listing import Listing
from pi_web_research.research.log import RunLog
from pi_web_research.research.prompts import Assignment
from pi_web_research.research.queries import first_query
from pi_web_research.research.reads import Reads
from pi_web_research.research.reporting import Reporter
from pi_web_research.research.results import covering
from pi_web_research.research.searches import Searches, SearchFailedError
from pi_web_research.research.writer import Draft, Writer

Strategy = Callable[[Writer], Awaitable[Draft[Content]]]
Outcome = Answer | Exception
First = Sequence[Result] | None
"""The first search's results; `None` when it failed, or was not needed."""


@dataclass(frozen=True, kw_only=True)
class Pipeline:
    """The stages of one run, in their order. Only the caller's own mistakes are raised."""

    assignment: Assignment
    budget: Budget
    log: RunLog
    searches: Searches
    reads: Reads
    rerank: Rerank | None
    local: LocalClassifier | None
    guide: Guide
    writer: Writer | None
    no_writer: str
    """What the fallback says when `writer` is `None`."""
    drafter: Drafter
    checker: Checker
    reporter: Reporter

    async def research(self) -> Report:
        await self._warm_up()
        first = None if await self._read_named_pages() else await self._first_search()
        if (writer := self.writer) is None:
            return await self._fall_back(self.no_writer, self.reporter)

        if writer.model.strategy == "agent":
            outcome = await self._attempt(writer, partial(self._as_agent, first))
            if not self.reads.evidence.pages:
                await self.searches.settle()
            if not self._worth_guiding(outcome):
                return await self._conclude(writer, outcome)
            self.log.note("model", writer.model.name, "read nothing, so code guides it")
            writer = replace(writer, model=replace(writer.model, strategy="guided"))
        outcome = await self._attempt(writer, partial(self._guided, first))
        if _found_nothing(outcome) and not self.searches.spent:
            # That the named pages hold no answer is this model's way of asking for a search.
            outcome = await self._attempt(writer, partial(self._guided, await self._first_search()))
        return await self._conclude(writer, outcome)

    async def analyze(self) -> Report:
        """Answer from the pages that the caller gave, with no search."""
        await self._warm_up()
        urls = self.reads.given
        await self.reads.read_given(until=self.budget.stop_looking_at)
        self.searches.results.add_named(urls)
        self.log.warn(*self.reads.problems(urls))
        if not (pages := self.reads.evidence.pages):
            return await self.reporter.failed("None of the pages could be read.")
        if self.writer is None:
            return await self.reporter.unsynthesised(self.no_writer)

        async def from_each(writer: Writer) -> Draft[Content]:
            selection = await head_start.share_of_each(self.assignment, writer, pages, self.rerank)
            return await self.drafter.without_tools(writer, selection)

        return await self._conclude(self.writer, await self._attempt(self.writer, from_each))

    async def list_results(self, *, provider: str | None, vertical: str | None) -> Listing:
        log, goal = self.log, self.assignment.request.goal
        try:
            results = await self.searches.search(goal, provider=provider, vertical=vertical)
        except SearchFailedError as error:
            return Listing(funnel=log.funnel, failure=str(error))
        return Listing(results=results, funnel=log.funnel, warnings=log.warnings)

    @property
    def _strategy(self) -> str | None:
        return self.writer.model.strategy if self.writer else None

    async def _warm_up(self) -> None:
        """The local models load while the run searches and reads."""
        if self.local:
            await self.local.start("reranker")
            if self.writer:
                await self.local.start("judge")

    async def _read_named_pages(self) -> bool:
        """Read what the caller named or follows up. Says whether that can stand for a search."""
        request, budget = self.assignment.request, self.budget
        urls = [*self.reads.given, *self.reads.cited_before]
        # A subagent can still fetch a page that is slow, or is one too many.
        grace = head_start.GRACE if self._strategy == "agent" else inf
        await self.reads.read_first(
            urls, budget.reads, until=budget.step_ends_at(), grace=grace, counted=not self.writer
        )
        self.searches.results.add_named(filter(self.reads.evidence.find, urls))
        return any(map(self.reads.evidence.find, [*request.goal_urls, *self.reads.cited_before]))

    async def _first_search(self) -> First:
        """Searching before the first model call saves that call."""
        request, budget = self.assignment.request, self.budget
        query = first_query(request, as_keywords=self._strategy == "guided")
        # A model needs time to try queries of its own.
        until = budget.step_ends_at() if self.writer else budget.stop_reading_at
        first = await self.searches.open_with(query, wait_until=until)
        if first is not None and not (self.writer or self.searches.results.discarded or first):
            return await self.guide.search(list({first_query(request, as_keywords=True)} - {query}))
        return first

    async def _as_agent(self, first: First, writer: Writer) -> Draft[Content]:
        request, reads = self.assignment.request, self.reads
        if first and reads.settings.prefetch:
            await reads.read_first(
                [result.url for result in covering(request.wanted, first)],
                min(head_start.PAGES[request.depth], self.budget.reads),
                until=self.budget.step_ends_at(head_start.PATIENCE),
                grace=head_start.GRACE,
                counted=False,
            )
        return await self.drafter.with_tools(writer, await self._selection(writer), first)

    async def _guided(self, first: First, writer: Writer) -> Draft[Content]:
        await self.guide.look(writer, first)
        return await self.drafter.without_tools(writer, await self._selection(writer))

    async def _selection(self, writer: Writer) -> head_start.Selection:
        pages = self.reads.evidence.pages
        return await head_start.best_of_all(self.assignment, writer, pages, self.rerank)

    def _worth_guiding(self, outcome: Outcome) -> bool:
        """Whether the model works, but not as an agent."""
        leads = self.searches.results.kept or self.reads.evidence.pages
        if not leads or now() >= self.budget.stop_looking_at:
            return False
        if isinstance(outcome, Answer):
            # A model that searched and says that it found nothing has done its work.
            looked = self.drafter.tools.calls and not outcome.checked.faults
            return outcome.ignores_evidence and not (self.reads.spent or looked)
        unable = not self.reads.spent and cannot_drive_tools(outcome)
        return unable or isinstance(outcome, WrittenCallError)

    async def _attempt(self, writer: Writer, strategy: Strategy) -> Outcome:
        """Give the model its time, and check what it drafts."""
        name, until = writer.model.name, self.budget.stop_model_at
        try:
            async with asyncio.timeout_at(until):
                draft = await strategy(writer)
            return await self.checker.answer(draft, writer.model, until=until)
        except Exception as error:
            note_failure(self.log, name, error)
            return error

    async def _conclude(self, writer: Writer, outcome: Outcome) -> Report:
        reporter = replace(self.reporter, model=writer.model)
        if isinstance(outcome, Exception):
            return await self._fall_back(explain(outcome), reporter)
        # Quotes, or the cause of an outage, are worth more than an answer that rests on no page.
        if not self.reads.evidence.pages and (self.searches.results.kept or self.searches.outage):
            return await self._fall_back("the model read no page", reporter)
        return await reporter.answered(outcome)

    async def _fall_back(self, reason: str, reporter: Reporter) -> Report:
        """Quotes from the pages, or else why there are none."""
        request, reads, results = self.assignment.request, self.reads, self.searches.results
        if not reads.evidence.pages:
            await self.searches.settle()
        if self.searches.outage and not reads.evidence.pages:
            return await reporter.failed(" ".join([self.searches.outage, *self._unread_named()]))
        await self.log.tell("fallback", reason)
        if not (self.writer and reads.spent):
            urls = [result.url for result in covering(request.wanted, results.best)]
            pages = min(head_start.PAGES[request.depth], self.budget.reads)
            # Pages in hand are worth more than a long wait for one that was slow before.
            grace = head_start.GRACE if self.writer and reads.evidence.pages else inf
            until = min(now() + grace, self.budget.stop_reading_at)
            await reads.read_first(urls, pages, until=until)
        if reads.evidence.pages or results.kept:
            return await reporter.unsynthesised(reason)
        return await reporter.failed(self._why_nothing())

    def _unread_named(self) -> list[str]:
        return self.reads.problems([*self.reads.given, *self.reads.cited_before])

    def _why_nothing(self) -> str:
        if problems := self._unread_named():
            return " ".join(problems)
        if discarded := self.searches.results.discarded:
            reasons = "; ".join(sorted(set(discarded.values()))[:3])
            return (
                f"Every result was discarded ({reasons}). "
                "Reword the goal, or loosen the criteria or the domain lists."
            )
        return "The search worked, but found no results. Reword the goal, or widen it."


def _found_nothing(outcome: Outcome) -> bool:
    if isinstance(outcome, Answer):
        return not outcome.checked.cited
    return isinstance(outcome, NoAnswerError)
