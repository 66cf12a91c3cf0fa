"""One run, from top to bottom: search, read, write, check; or else the raw fallback."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from pi_web_research.funnel.curation import Result
from pi_web_research.reading.reader import Reader
from pi_web_research.research.budget import now
from pi_web_research.research.failures import cannot_drive_tools, explain, is_callers_mistake
from pi_web_research.research.from_passages import answer_from_every_page, answer_from_excerpts
from pi_web_research.research.guided import Guide, covering
from pi_web_research.research.listing import Listing
from pi_web_research.research.log import logger
from pi_web_research.research.queries import first_query
from pi_web_research.research.reads import Reads
from pi_web_research.research.reporting import Reporter
from pi_web_research.research.searches import Searches, SearchFailedError
from pi_web_research.research.state import Run
from pi_web_research.research.subagent import run_subagent
from pi_web_research.research.writer import EmptyAnswerError, Writer
from pi_web_research.search.searcher import Searcher
from pi_web_research.types.report import Report

# The fallback quotes a few thousand characters, which more pages would only thin out.
_FALLBACK_PAGES = {"quick": 4, "deep": 8}


class Pipeline:
    """Carries out one `Run`. Only the caller's own mistakes are raised."""

    def __init__(self, run: Run, searcher: Searcher, reader: Reader) -> None:
        self._run = run
        self._searches = Searches(run, searcher)
        self._reads = Reads(run, reader, self._searches)
        self._writer = Writer(run, run.model, self._reads) if run.model else None
        self._reporter = Reporter(run, self._searches, self._reads)

    async def research(self) -> Report:
        try:
            first = await self._first_search()
        except SearchFailedError as error:
            if not self._reads.given:
                return await self._reporter.failed(str(error))
            self._run.log.warn(f"The search failed: {error}")
            first = []

        return await self._conclude(lambda writer: self._synthesise(writer, first))

    async def analyze(self, urls: Sequence[str]) -> Report:
        run, reads = self._run, self._reads
        reads.given = list(urls)
        await reads.read_first(urls, len(urls), until=run.budget.stop_looking_at)
        run.log.funnel.results = run.log.funnel.kept = len(urls)
        run.log.warn(*reads.mishaps(urls))
        if not reads.pages:
            return await self._reporter.failed("None of the pages could be read.")

        return await self._conclude(lambda writer: answer_from_every_page(run, writer, reads))

    async def list_results(self, *, provider: str | None, vertical: str | None) -> Listing:
        log, goal = self._run.log, self._run.request.goal
        try:
            results = await self._searches.search(goal, provider=provider, vertical=vertical)
        except SearchFailedError as error:
            return Listing(funnel=log.funnel, failure=str(error))
        return Listing(results=results, funnel=log.funnel, warnings=log.warnings)

    async def aclose(self) -> None:
        await self._reads.aclose()

    async def _first_search(self) -> list[Result]:
        """Searching before the first model call saves that call."""
        run = self._run
        guided = run.model is not None and run.model.strategy == "guided"
        try:
            async with asyncio.timeout_at(run.budget.stop_model_at):
                results = await self._searches.search(first_query(run.request, as_keywords=guided))
        except TimeoutError:
            raise SearchFailedError(
                f"The search did not answer within the deadline of {run.budget.seconds:.3g} s. "
                "PI_WEB_RESEARCH_DEADLINE gives it more."
            ) from None
        self._reads.prefetch([*self._reads.given, *(result.url for result in results)])
        return results

    async def _conclude(self, write: Callable[[Writer], Awaitable[None]]) -> Report:
        """The model's answer, else quotes from the pages, else why there are none."""
        reason = self._run.no_model
        if writer := self._writer:
            reason = await self._attempt(writer, write)
            # Quotes from the results are worth more than an answer that rests on no page.
            if writer.answer and (self._reads.pages or not self._searches.kept):
                return await self._reporter.answered(writer.answer, cut_off=writer.cut_off)

        await self._run.log.tell("fallback", reason)
        await self._read_top_results()
        if self._reads.pages or self._searches.kept:
            return await self._reporter.unsynthesised(reason)
        return await self._reporter.failed(self._why_nothing())

    async def _synthesise(self, writer: Writer, first: Sequence[Result]) -> None:
        run, reads = self._run, self._reads
        if writer.model.strategy == "agent":
            await run.log.tell("write", f"researching with {writer.model.name}")
            try:
                await run_subagent(run, writer, self._searches, reads, first)
            except Exception as error:
                if not (self._worth_guiding() and cannot_drive_tools(error)):
                    raise
                run.log.note("model", writer.model.name, explain(error))
            if not self._worth_guiding():
                return
            run.log.note("model", writer.model.name, "read nothing, so code guides it")
            run.model = writer.model = replace(writer.model, strategy="guided")
            writer.start_over()

        await Guide(run, writer, self._searches, reads).find_and_read(first)
        if reads.pages:
            await answer_from_excerpts(run, writer, reads)

    def _worth_guiding(self) -> bool:
        leads = self._searches.kept or self._reads.given
        in_time = now() < self._run.budget.stop_looking_at
        return bool(leads) and in_time and not self._reads.pages

    async def _attempt(self, writer: Writer, write: Callable[[Writer], Awaitable[None]]) -> str:
        """Give the model its time. Returns what to say if that left no answer."""
        try:
            async with asyncio.timeout_at(self._run.budget.stop_model_at):
                await write(writer)
        except Exception as error:
            if is_callers_mistake(error):
                raise
            logger.debug("The research model failed", exc_info=True)
            self._run.log.note("model", writer.model.name, explain(error))
            return explain(error)
        return explain(EmptyAnswerError()) if self._reads.pages else "the model read no page"

    async def _read_top_results(self) -> None:
        run, reads = self._run, self._reads
        if not reads.pages:
            results = covering(run, self._searches.best)
            urls = [*reads.given, *(result.url for result in results)]
            pages = _FALLBACK_PAGES[run.request.depth]
            await reads.read_first(urls, pages, until=run.budget.stop_reading_at)

    def _why_nothing(self) -> str:
        if self._reads.failures:
            return " ".join(self._reads.mishaps(self._reads.given))
        if self._searches.discarded:
            reasons = "; ".join(sorted(set(self._searches.discarded.values()))[:3])
            return (
                f"Every result was discarded ({reasons}). "
                "Reword the goal, or loosen the criteria or the domain lists."
            )
        return "The search worked, but found no results. Reword the goal, or widen it."
