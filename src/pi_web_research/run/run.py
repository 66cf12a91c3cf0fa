"""One run: what it owns, and the few things that a strategy can do with it."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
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
from pi_web_research.funnel.classifier import Classifier, PassageClassifier, choose_classifier
from pi_web_research.funnel.local import LocalClassifier
from pi_web_research.funnel.results import KeptResult, ResultPool, covering, interleave
from pi_web_research.funnel.selection import borrows_model, uses_local
from pi_web_research.models.choice import ResearchModel
from pi_web_research.models.local_server import ServerError
from pi_web_research.models.offline import is_local
from pi_web_research.reading.passages.ranking import Rerank
from pi_web_research.run.asking import Asker
from pi_web_research.run.budget import Budget, RefusedError
from pi_web_research.run.checking import DraftChecker
from pi_web_research.run.evidence import Evidence
from pi_web_research.run.failures import explain
from pi_web_research.run.judges import ChosenJudge, JudgeArgument, JudgeChooser, keyword_of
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
from pi_web_research.types.urls import public_suffixes


@dataclass(frozen=True, kw_only=True)
class Parent:
    """Limits and plumbing only: nothing of the parent's conversation is here."""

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

    The verbs are `search`, `read`, `ask`, `check` and `child`. Start with `open`.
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
    async def child(self, request: Request, budget: Budget, share: float) -> AsyncIterator["Run"]:
        """A run for a part of the work, with a share of the tokens and money that are still free.

        It has this run's models, log and results. What it reads and is shown joins this evidence.
        """
        with self.spending.share(share) as spending:
            part = Evidence(self.evidence)
            child = replace(self, request=request, budget=budget, spending=spending, evidence=part)
            child.equip(self.results)
            try:
                yield child
            finally:
                self.searches.absorb(child.searches)
                self.reads.absorb(child.reads)
                await child.aclose()

    @asynccontextmanager
    async def open(self, parent: Parent | None = None) -> AsyncIterator["Run"]:
        """Choose the models. On leaving, nothing is left running, and the parent is billed."""
        self.spending.allowance = self.spending.allowance.within(self.settings)
        async with AsyncExitStack() as exits:
            if parent:
                exits.callback(lambda: parent.usage.incr(self.spending.usage))
            await asyncio.to_thread(public_suffixes)
            await self._choose_models(parent)
            if self.classifier:
                exits.push_async_callback(self.classifier.aclose)
                self.spending.classifier = self.classifier.usage
            await self._choose_judge(parent, exits)
            self.equip(ResultPool(self.request, self.settings, self.classifier, self.log.funnel))
            async with aclosing(self):
                yield self
        await self.log.tell("done", str(self.log.funnel))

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

    async def _choose_models(self, parent: Parent | None) -> None:
        settings, budget = self.settings, self.budget
        if uses_local(settings):
            told = partial(self.log.tell, "download")
            time_left = budget.classifier_seconds
            self.local = LocalClassifier(settings, self.request.depth, time_left, told)
        judge = keyword_of(self.wanted_judge)
        is_named = borrows_model(settings) or judge == "model" or not self.verifying
        if is_named or (judge == "auto" and not self.local):
            try:
                await self._choose_research_model(parent, only_local=not (is_named or parent))
            except (ServerError, TimeoutError, UsageError) as error:
                if is_named and isinstance(error, UsageError):
                    raise
                self.no_model = explain(error)
                # A research model that is down is nobody's mistake, even as the classifier.
                if borrows_model(settings):
                    return
        # A text to verify may be private, so a key that happens to be set sends it nowhere.
        if not (self.verifying and settings.classifier.strip().lower() == "auto"):
            self.classifier = await choose_classifier(
                settings,
                research_model=self.research_model,
                under_parent=parent is not None,
                has_criteria=bool(self.request.criteria),
                may_spend=self.spending.may_spend,
                time_left=budget.classifier_seconds,
            )

    async def _choose_judge(self, parent: Parent | None, exits: AsyncExitStack) -> None:
        endpoint = parent.endpoint if parent else None

        def may_receive(model: Model) -> bool:
            """A text that is only being checked goes to no service that has not seen it."""
            is_parents = endpoint and (model.base_url or "").rstrip("/") == endpoint.rstrip("/")
            return not self.verifying or is_local(model) or bool(is_parents)

        model, classifier = self.research_model, self.classifier
        is_automatic = keyword_of(self.wanted_judge) == "auto"
        if is_automatic and model and parent and parent.model and not may_receive(model.model):
            model = ResearchModel.as_it_is(self.services.models.beside(parent.model))
        # Naming a classifier sends it the texts given to `verify`, but not a parent's conversation.
        if classifier and parent and not may_receive(classifier.model.model):
            classifier = None
        chosen = await JudgeChooser(
            wanted=self.wanted_judge,
            settings=self.settings,
            research_model=model,
            no_model=self.no_model,
            classifier=classifier.model if classifier else None,
            may_receive=may_receive,
            turnstile=self.services.turnstile,
            capabilities=self.capabilities,
            on_download=partial(self.log.tell, "download"),
            exits=exits,
        ).choose()
        self.judge, self.no_judge = (None, chosen) if isinstance(chosen, str) else (chosen, "")

    async def _choose_research_model(self, parent: Parent | None, *, only_local: bool) -> None:
        models, beside = self.services.models, parent.model if parent else None
        async with asyncio.timeout_at(self.budget.stop_looking_at):
            self.research_model = await models.choose(beside, only_local=only_local)
        if self.research_model is None and self.settings.offline and not models.is_none:
            self.no_model = "no model on this machine was named, and the run is offline"
        if self.research_model is None and self.request.output:
            raise UsageError(
                f"Typed output needs a model, and {self.no_model}. "
                "Name one with `model=`, --model or PI_WEB_RESEARCH_MODEL."
            )
