"""One run: what it owns, and the few things that a strategy can do with it."""

from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial
from math import inf
from typing import Any

from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.models import Model
from pydantic_ai.usage import RunUsage

from pi_web_research.check.checker import Checker
from pi_web_research.check.judging import Judging
from pi_web_research.concurrency.tasks import gather
from pi_web_research.config.settings import Settings
from pi_web_research.funnel.classifier import Classifier, PassageClassifier
from pi_web_research.funnel.local import LocalClassifier
from pi_web_research.funnel.results import KeptResult, ResultPool, covering, interleave
from pi_web_research.models.choice import ResearchModel
from pi_web_research.reading.passages.ranking import Rerank
from pi_web_research.run.asking import Asker
from pi_web_research.run.budget import Budget, RefusedError
from pi_web_research.run.checking import DraftChecker
from pi_web_research.run.evidence import Evidence
from pi_web_research.run.judges import ChosenJudge, JudgeArgument
from pi_web_research.run.log import RunLog
from pi_web_research.run.queries import ranking_queries
from pi_web_research.run.reads import Reads
from pi_web_research.run.searches import Searches, SearchFailedError
from pi_web_research.run.services import Services
from pi_web_research.run.spending import Allowance, Spending
from pi_web_research.search.results import Query
from pi_web_research.types.errors import UsageError
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.request import Criterion, Request


@dataclass(frozen=True, kw_only=True)
class Parent:
    """What a calling agent gives a run: its model and its limits, but none of its conversation."""

    model: Model | None = None
    usage: RunUsage = field(default_factory=RunUsage)
    """The run adds its tokens and cost to this, however it ends."""
    allowance: Allowance = field(default_factory=Allowance)
    time_left: float | None = None
    instrumentation: Sequence[AbstractCapability[Any]] = ()
    endpoint: str | None = None
    """When its own answer is checked: the address of its model, which has seen that answer."""


@dataclass(kw_only=True)
class Run:
    """A budget, the spending, the evidence and the log, and the verbs that use them.

    The verbs are `search`, `read`, `ask`, `check` and `child`. `opening.opened` starts a run.
    """

    request: Request
    settings: Settings
    services: Services
    budget: Budget
    log: RunLog
    spending: Spending
    capabilities: Sequence[AbstractCapability[Any]] = ()
    """For every agent of the run: the parent's instrumentation, and the transcript."""
    given: Sequence[str] = ()
    """The URLs that the caller wrote."""
    verifying: bool = False
    """Whether the run checks someone's text, which may be private, and writes nothing."""
    interruptible: bool = False
    """Whether a cancellation is the user's Ctrl-C, after which finished work is still wanted."""
    today: date = field(default_factory=date.today)
    evidence: Evidence = field(default_factory=Evidence)
    research_model: ResearchModel | None = None
    no_model: str = "no model was used"
    """Why `research_model` is `None`."""
    classifier: Classifier | None = None
    local: LocalClassifier | None = None
    wanted_judge: JudgeArgument = "auto"
    judge: ChosenJudge | None = None
    no_judge: str = ""
    """Why `judge` is `None`, and how to get one."""
    judging: Judging | None = field(init=False)
    searches: Searches = field(init=False)
    reads: Reads = field(init=False)

    @property
    def model(self) -> ResearchModel:
        """The research model, for a strategy that is chosen only when there is one."""
        if self.research_model is None:
            raise UsageError(f"This needs a research model, and {self.no_model}.")
        return self.research_model

    @property
    def results(self) -> ResultPool:
        return self.searches.results

    @property
    def queries(self) -> list[str]:
        """What passages are ranked for, most important first."""
        return ranking_queries(self.request)

    @property
    def categories(self) -> Sequence[Criterion]:
        """The kinds of source to cover. Only a classifier can tell a page's kind."""
        return self.request.wanted if self.classifier else ()

    @property
    def passage_classifier(self) -> PassageClassifier | None:
        return self.local or self.classifier

    def reranker(self, query: str = "") -> Rerank | None:
        """What reorders passages for a query, by default the goal; `None` for rules alone."""
        classifier = self.passage_classifier
        return partial(classifier.rerank, query or self.queries[0]) if classifier else None

    async def search(self, queries: Sequence[str]) -> list[KeptResult]:
        """The results of as many queries as the budget allows, interleaved. A failure is logged."""

        async def one(query: str) -> list[KeptResult]:
            try:
                return await self.searches.search(query, until=self.budget.stop_looking_at)
            except (RefusedError, SearchFailedError):
                return []

        return interleave(*await gather(map(one, queries[: self.searches.left])))

    async def read(
        self,
        results: Iterable[KeptResult],
        pages: int,
        *,
        until: float,
        patience: float = inf,
        grace: float = inf,
        counted: bool = True,
    ) -> list[ReadPage]:
        """Read the top `pages` of the results, led by the best of each wanted category.

        Gives all of the results' pages that the run now has, best first. The other arguments are
        those of `Reads.read_first`.
        """
        urls = [result.url for result in covering(self.request.wanted, list(results))]
        total = len(self.evidence.pages) + pages - len(self.evidence.at(urls[:pages]))
        await self.reads.read_first(
            urls, total, until=until, patience=patience, grace=grace, counted=counted
        )
        return self.evidence.at(urls)

    @property
    def ask(self) -> Asker:
        """Call it to ask the research model, within the run's caps."""
        extra = self.settings.extra_instructions
        return Asker(self.model, self.spending, self.services.turnstile, self.capabilities, extra)

    @property
    def check(self) -> DraftChecker:
        """Call it to check a draft against the evidence, and to have what fails corrected."""
        return DraftChecker(self.request, self.checker, self.budget, self.evidence, self.log)

    @property
    def checker(self) -> Checker:
        """The rules and the judge, for any text."""
        goal, until = self.request.goal, self.budget.stop_reading_at
        is_whole = self.evidence.whole is self.evidence  # A child answers only a part of the goal.
        return Checker(
            today=self.today,
            goal=goal,
            judging=self.judging,
            until=until,
            asks_if_answered=is_whole,
        )

    @asynccontextmanager
    async def child(self, budget: Budget, share: float) -> AsyncIterator["Run"]:
        """A run for a part of the work, with a share of the tokens and money that are still free.

        It has this run's request, models, log and results, and starts with the pages read so far.
        It may cite only the passages that it is shown itself. All of that joins this evidence.
        """
        with self.spending.share(share) as spending:
            part = Evidence(self.evidence)
            child = replace(self, budget=budget, spending=spending, evidence=part)
            child.equip(self.results)
            try:
                yield child
            finally:
                self.searches.absorb(child.searches)
                self.reads.absorb(child.reads)
                await child.aclose()

    async def warm_up(self) -> None:
        """Start loading the local models, which then load while the run searches and reads."""
        if self.local and not self.verifying:
            await self.local.model.start()
        if self.judge and self.judge.local and (self.research_model or self.verifying):
            await self.judge.local.start()

    def equip(self, results: ResultPool) -> None:
        """Set up the run's judging, and its searches and reads, which `aclose` ends."""
        request = self.request
        self.judging = self.judge.for_run(self.spending) if self.judge else None
        self.searches = Searches(
            searcher=self.services.searcher,
            results=results,
            scope=Query(
                request.goal,
                goal=request.goal,
                recent=request.recent,
                since=request.since,
                until=request.until,
                domains=request.domains or self.settings.allowed_domains,
                model=self.research_model.model if self.research_model else None,
            ),
            budget=self.budget,
            spending=self.spending,
            log=self.log,
            turnstile=self.services.turnstile,
        )
        self.reads = Reads(
            reader=self.services.reader,
            results=results,
            evidence=self.evidence,
            given=self.given,
            cited_before=request.earlier.urls if request.earlier else (),
            scope=self.searches.scope,
            parsing=self.services.parsing,
            private=self.verifying,
            settings=self.settings,
            budget=self.budget,
            log=self.log,
            meter=self.spending,
        )

    async def aclose(self) -> None:
        async with aclosing(self.searches):
            await self.reads.aclose()
