"""`Researcher`: research with no parent agent, and the owner of all that runs share."""

import asyncio
import os
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any, Self

from pydantic_ai.models import Model

from pi_web_research.answer.report import Report
from pi_web_research.concurrency.forks import renew_after_fork
from pi_web_research.concurrency.tasks import gather, in_background
from pi_web_research.config.settings import Settings
from pi_web_research.drafts.files import DraftError, DraftList, DraftLocation, LinkedFiles
from pi_web_research.drafts.reader import DraftReader
from pi_web_research.reading.passages.ranking import best_passages, render
from pi_web_research.reading.passages.relevance import QueryTerms
from pi_web_research.reading.reader import PageCache
from pi_web_research.run.asking import OnTranscript, TranscriptKeeper
from pi_web_research.run.budget import Budget, budget_for
from pi_web_research.run.judges import JudgeArgument, parse_judge
from pi_web_research.run.log import RunLog
from pi_web_research.run.opening import opened
from pi_web_research.run.queries import has_parts
from pi_web_research.run.run import Parent, Run
from pi_web_research.run.services import Services
from pi_web_research.run.spending import Allowance, Spending
from pi_web_research.strategies.final_answer import (
    AgentResult,
    FinalAnswer,
    answer_in,
    final_answer,
)
from pi_web_research.strategies.given_pages import given_pages
from pi_web_research.strategies.listing import Listing, listing
from pi_web_research.strategies.research import research
from pi_web_research.strategies.verify import DRAFTS_AT_ONCE, MAX_LINKS, submit, verify
from pi_web_research.types.errors import ReadError, UsageError
from pi_web_research.types.page import Page
from pi_web_research.types.progress import OnProgress
from pi_web_research.types.request import Criteria, Depth, Request, parse_request, parse_urls
from pi_web_research.types.urls import DomainRules


class Researcher:
    """Researches, analyses, verifies and reads. Any number of calls may run on one at once.

    Args:
        model: A pydantic-ai model or its name; `"none"` for quotes with no model.
        settings: By default, from the environment and `state.json`.
        judge: Who reads each statement beside its source: `"auto"`, `"model"`, `"local"`, `"none"`,
            a pydantic-ai model or its name, or a function from `Claim`s to `Ruling`s. By default
            the setting `judge`.
        on_progress: Called, and awaited if async, with each `Progress` of every run.
        on_transcript: Called as each run ends, with all that its research model saw and wrote.
    """

    def __init__(
        self,
        model: Model | str | None = None,
        *,
        settings: Settings | None = None,
        judge: JudgeArgument | None = None,
        on_progress: OnProgress | None = None,
        on_transcript: OnTranscript | None = None,
    ) -> None:
        self.settings = settings or Settings()
        self.model = model
        self.judge = parse_judge(judge)
        self._on_progress = on_progress
        self._on_transcript = on_transcript
        self._services: dict[tuple[int, asyncio.AbstractEventLoop], Services] = {}
        self._pages = PageCache()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        """Close the connections and stop the workers. A later call opens new ones.

        Pages that were read stay cached for their ten minutes.
        """
        if services := self._services.pop((os.getpid(), asyncio.get_running_loop()), None):
            await services.aclose()

    @property
    def services(self) -> Services:
        """For our front ends. Each event loop of each process has connections of its own."""
        key = process, loop = os.getpid(), asyncio.get_running_loop()
        if key not in self._services:
            renew_after_fork(loop)
            for owner, other in list(self._services):
                if owner == process and other.is_closed():
                    self._services.pop((owner, other), None)
            self._services[key] = Services(self.model, self.settings, self._pages)
        return self._services[key]

    async def research(
        self,
        goal: str,
        focus: str | None = None,
        depth: Depth = "quick",
        criteria: Criteria | None = None,
        *,
        recent: bool = False,
        domains: Sequence[str] | None = None,
        output_type: Any = None,
        after: Report | None = None,
        words: int | None = None,
        since: date | str | None = None,
        until: date | str | None = None,
        on_progress: OnProgress | None = None,
    ) -> Report:
        """Find something out. Only the caller's own mistakes raise; any other failure is a report.

        Args:
            goal: What to find out, as a full question.
            focus: What matters to the caller, or the form of the answer.
            depth: `quick` for a fact, `deep` for a comparison or a survey, `report` for a long
                report in sections.
            criteria: 2 to 8 kinds of source to look for or to discard, in priority order.
            recent: Fresh results only, and nothing from the cache.
            domains: Only these sites.
            output_type: Whatever pydantic validates, or a JSON Schema, for `Report.output`.
            after: An earlier report to follow up, starting from the pages that it cited.
            words: The length of a report: 2,000 by default, and 10,000 at most.
            since: Only sources published on or after this day. Undated ones are kept, and marked.
            until: Only sources published on or before this day.
            on_progress: Called for this run alone, beside the researcher's own.
        """
        request = parse_request(
            goal,
            focus,
            depth,
            criteria,
            recent=recent,
            domains=domains,
            output_type=output_type,
            after=after,
            words=words,
            since=since,
            until=until,
        )
        return await self.run(request, on_progress=on_progress)

    def research_sync(
        self,
        goal: str,
        focus: str | None = None,
        depth: Depth = "quick",
        criteria: Criteria | None = None,
        *,
        recent: bool = False,
        domains: Sequence[str] | None = None,
        output_type: Any = None,
        after: Report | None = None,
        words: int | None = None,
        since: date | str | None = None,
        until: date | str | None = None,
    ) -> Report:
        """`research` for code with no event loop. It leaves nothing open.

        After Ctrl-C, a long report that has finished sections is returned with those.
        """
        request = parse_request(
            goal,
            focus,
            depth,
            criteria,
            recent=recent,
            domains=domains,
            output_type=output_type,
            after=after,
            words=words,
            since=since,
            until=until,
        )

        async def once() -> Report:
            async with self:
                return await self.run(request, interruptible=True)

        try:
            asyncio.get_running_loop()
        except RuntimeError:
            pass
        else:
            raise UsageError("An event loop is running here. Use `await researcher.research(...)`.")
        return asyncio.run(once())

    async def analyze(
        self,
        urls: Sequence[str],
        request: str,
        *,
        output_type: Any = None,
        on_progress: OnProgress | None = None,
    ) -> Report:
        """Answer `request` from 1 to 8 pages, with no search. Warnings name any that failed."""
        pages = parse_urls(urls)
        asked = parse_request(request, depth="deep", output_type=output_type)
        budget = replace(budget_for("deep", self.settings), reads=len(pages))
        async with self._open(asked, budget, on_progress, given=pages) as run:
            return await given_pages(run)

    async def verify(
        self,
        text: str | os.PathLike[str],
        urls: Sequence[str] | None = None,
        *,
        on_progress: OnProgress | None = None,
    ) -> Report:
        """Check a text's statements against the pages that it cites, with no search.

        Args:
            text: Markdown that names its sources, or the `Path` of a file in any format that is
                read. Only a file's relative links are followed. A broken file raises `ReadError`.
            urls: Pages to check its uncited statements against.
            on_progress: Called for this check alone, beside the researcher's own.
        """
        source = DraftLocation(str(Path(text))) if isinstance(text, os.PathLike) else text
        folders = [source.folder] if isinstance(source, DraftLocation) else []
        async with aclosing(await self._draft_reader(folders)) as reader:
            return await self._verify(source, urls, reader, on_progress)

    async def verify_drafts(
        self,
        found: DraftList,
        urls: Sequence[str] | None = None,
        *,
        on_progress: OnProgress | None = None,
    ) -> dict[str, Report | UsageError | ReadError]:
        """For our front ends: each draft's report, or why it was not read, by the draft's name.

        Each draft has a deadline of its own, and each page is read once for all of them.
        """
        turns = asyncio.Semaphore(DRAFTS_AT_ONCE)

        async def one(location: DraftLocation) -> tuple[str, Report | UsageError | ReadError]:
            try:
                async with turns:
                    return location.name, await self._verify(location, urls, reader, on_progress)
            except (DraftError, ReadError) as error:
                return location.name, error

        async with aclosing(await self._draft_reader(found.folders)) as reader:
            return dict(await gather(map(one, found.drafts)))

    async def _draft_reader(self, folders: Sequence[Path]) -> DraftReader:
        files = await asyncio.to_thread(LinkedFiles, folders, self.settings.include)
        return DraftReader(self.settings, self.services.parsers, files)

    async def _verify(
        self,
        source: str | DraftLocation,
        urls: Sequence[str] | None,
        reader: DraftReader,
        on_progress: OnProgress | None,
    ) -> Report:
        budget = replace(budget_for("deep", self.settings), reads=MAX_LINKS)
        submission = await submit(source, urls, reader, budget.stop_looking_at)
        request, given = Request(goal="", depth="deep"), submission.given
        async with self._open(request, budget, on_progress, given=given, verifying=True) as run:
            return await verify(run, submission, reader)

    async def check_answer(self, result: AgentResult) -> Report:
        """An agent's final answer as a `Report`, with the judge's verdict on each statement.

        The evidence is the quotes of the conversation's reports, so nothing is read again. Unless
        you name the judge, only a model on this machine or at the agent's own endpoint is asked.

        Args:
            result: What `Agent.run` or `Agent.run_stream` gave. Of a structured output, the texts
                are checked.
        """
        return await self.check_final_answer(await answer_in(result))

    async def check_final_answer(self, answer: FinalAnswer, parent: Parent | None = None) -> Report:
        """For our front ends: `check_answer` while the agent still runs."""
        parent = replace(parent or Parent(), endpoint=answer.endpoint)
        budget = budget_for("quick", self.settings, time_left=parent.time_left)
        async with self._open(Request(goal=""), budget, None, parent, verifying=True) as run:
            return await final_answer(run, answer)

    async def read(self, url: str, *, query: str | None = None) -> Page:
        """A page as Markdown; with `query`, only its best passages. Raises `ReadError`."""
        rules = DomainRules(self.settings.blocked_domains, self.settings.allowed_domains)
        page = await self.services.reader.read(url, domains=rules)
        if not query:
            return page
        passages = await best_passages(page.passages, [query])
        text, notices = render(passages), [page.notice]
        if not QueryTerms([query]).in_text(text).counts:
            notices.append("No passage has a word of the query, so this is the page's opening.")
        notice = " ".join(filter(None, notices)) or None
        return replace(page, text=text, passages=tuple(passages), notice=notice)

    async def run(
        self,
        request: Request,
        *,
        parent: Parent | None = None,
        spending: Spending | None = None,
        on_progress: OnProgress | None = None,
        interruptible: bool = False,
    ) -> Report:
        """For our front ends: `research` for a checked request, perhaps under a parent agent.

        With `spending`, the caller sets the run's caps and sees what it has spent, however it ends.
        With `interruptible`, a long report that is cancelled returns its finished sections.
        """
        time_left = parent.time_left if parent else None
        budget = budget_for(request.depth, self.settings, time_left=time_left)
        if request.depth == "quick" and not self.settings.max_searches and has_parts(request):
            # A comparison of three things needs three searches after the one for the goal.
            budget = replace(budget, searches=budget.searches + 1)
        async with self._open(request, budget, on_progress, parent, spending=spending) as run:
            run.interruptible = interruptible
            return await research(run)

    async def search(
        self,
        request: Request,
        *,
        parent: Parent | None = None,
        provider: str | None = None,
        vertical: str | None = None,
    ) -> Listing:
        """For our front ends: one search for the goal as it is, through the funnel."""
        budget = budget_for("quick", self.settings)
        async with self._open(request, budget, None, parent) as run:
            return await listing(run, provider, vertical)

    @asynccontextmanager
    async def _open(
        self,
        request: Request,
        budget: Budget,
        on_progress: OnProgress | None,
        parent: Parent | None = None,
        *,
        given: Sequence[str] | None = None,
        spending: Spending | None = None,
        verifying: bool = False,
    ) -> AsyncIterator[Run]:
        listeners = [listener for listener in (self._on_progress, on_progress) if listener]
        keeper = TranscriptKeeper() if self._on_transcript and not verifying else None
        run = Run(
            request=request,
            settings=self.settings,
            services=self.services,
            budget=budget,
            log=RunLog(listeners, self.settings.secrets()),
            spending=spending or Spending(parent.allowance if parent else Allowance()),
            capabilities=[*(parent.instrumentation if parent else ()), *filter(None, [keeper])],
            given=request.urls if given is None else given,
            verifying=verifying,
            wanted_judge=self.settings.judge if self.judge is None else self.judge,
        )
        try:
            async with in_background(self.services.warm_up), opened(run, parent):
                yield run
        finally:
            if keeper and self._on_transcript:
                keeper.hand_to(self._on_transcript)
