"""A run's classifier: it sorts results and passages, and leaves the rest to rules."""

from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from math import inf
from typing import TYPE_CHECKING, Protocol

from pi_web_research.concurrency.imports import load_in_thread
from pi_web_research.config.settings import Settings
from pi_web_research.funnel.questions import (
    Classification,
    ItemAnswers,
    Task,
    batches,
    classification_of,
    page_task,
    passage_task,
    reordered,
)
from pi_web_research.funnel.selection import RESEARCH_MODEL, select
from pi_web_research.funnel.sites import tier_of
from pi_web_research.search.results import SearchResult
from pi_web_research.types.page import Passage
from pi_web_research.types.report import ClassifierCalls, Tier
from pi_web_research.types.request import Request
from pi_web_research.types.urls import canonical

if TYPE_CHECKING:
    from pydantic_ai import RunUsage

    from pi_web_research.funnel.model import ClassifierModel
    from pi_web_research.models.choice import ResearchModel

# Each failure can cost a whole timeout, out of a deadline that the research needs.
MAX_FAILURES_IN_A_ROW = 2
# A read shows about five passages, and word matching rarely ranks a useful one below 20th.
MAX_RERANKED = 20
# Only a page's opening is sent to be classified. Cutting it first saves cleaning the whole page.
_OPENING_CHARS = 5_000

MaySpend = Callable[[int, float], bool]
"""Whether the run can spare so many tokens and US dollars."""


class PassageClassifier(Protocol):
    """What reorders a run's passages: a `Classifier`, or the reranker on this machine."""

    name: str
    calls: ClassifierCalls
    last_error: str | None
    """Why rules took over, in words that fit after "because"."""

    async def rerank(self, goal: str, passages: Sequence[Passage]) -> Sequence[Passage]:
        """The passages, most useful first."""


class Classifier:
    """One run's classifier. If its service fails, rules decide in its place, and nothing raises."""

    def __init__(
        self,
        name: str,
        model: "ClassifierModel",
        may_spend: MaySpend,
        time_left: Callable[[], float],
        connections: AsyncExitStack,
    ) -> None:
        self.name = name
        self.calls = ClassifierCalls()
        self.usage: RunUsage = model.usage
        self.last_error: str | None = None
        """Why rules last took over, in words that fit after "because"."""
        self.model = model
        self._may_spend = may_spend
        self._time_left = time_left
        self._tokens_in_flight = 0
        self._failures = 0
        self._given_up = False
        self._classified: dict[str, Classification] = {}
        self._connections = connections

    async def aclose(self) -> None:
        """Close the connections that it opened. A research model's stay open."""
        await self._connections.aclose()

    async def classify(
        self, request: Request, pages: Sequence[SearchResult]
    ) -> list[Classification]:
        """Classify each page. One with every question answered is not asked about again."""
        keys = [canonical(page.url) for page in pages]
        new = {
            key: page for key, page in zip(keys, pages, strict=True) if key not in self._classified
        }
        task = page_task(request, new.values())
        fresh = {}
        for key, answers in zip(new, await self.ask(task), strict=True):
            fresh[key] = classification_of(answers, request)
            if len(answers) == len(task.questions):
                self._classified[key] = fresh[key]
        return [self._classified.get(key) or fresh[key] for key in keys]

    async def classify_page(
        self, request: Request, url: str, title: str, text: str
    ) -> tuple[Tier | None, str | None]:
        """The tier and category of a page that was read but was never a search result."""
        [classification] = await self.classify(
            request, [SearchResult(url, title, text[:_OPENING_CHARS])]
        )
        return classification.tier or tier_of(url, request.goal), classification.category

    async def rerank(self, goal: str, passages: Sequence[Passage]) -> Sequence[Passage]:
        """The passages, most useful first. One that got no score keeps its place."""
        if len(passages) < 2:
            return passages
        answers = await self.ask(passage_task(goal, passages[:MAX_RERANKED]))
        scores = {index: float(given["relevant"]) for index, given in enumerate(answers) if given}
        return reordered(passages, scores)

    async def ask(self, task: Task) -> list[ItemAnswers]:
        """Each item's answers, which are empty where rules have to decide."""
        answers: dict[int, ItemAnswers] = {}
        groups = batches(task, self.model.max_tokens, self.model.max_questions)
        if sum(map(len, groups)) < len(task.items):
            self._fall_back("an item was too long for it")
        for group in groups:
            part = replace(task, items=[task.items[index] for index in group])
            answers.update(zip(group, await self._request(part), strict=False))
        return [answers.get(index, {}) for index in range(len(task.items))]

    async def _request(self, task: Task) -> list[ItemAnswers]:
        from pi_web_research.funnel.model import ClassifierError

        if self._given_up:
            self.calls.fell_back += 1
            return []
        tokens = task.tokens()
        # Count the requests in flight too, or parallel ones would each spend all that is left.
        wanted = self._tokens_in_flight + tokens
        price = float(self.usage.cost or 0) / max(self.usage.total_tokens, 1)
        if not self._may_spend(wanted, wanted * price):
            self._fall_back("the token or cost limit left too little for it")
            return []
        self._tokens_in_flight += tokens
        try:
            answers = await self.model.ask(task, self._time_left())
        except ClassifierError as error:
            self.calls.failed += 1
            self._failures += 1
            self._given_up |= error.final or self._failures >= MAX_FAILURES_IN_A_ROW
            self._fall_back(str(error))
            return []
        finally:
            self._tokens_in_flight -= tokens
        self.calls.succeeded += 1
        self._failures = 0
        asked, answered = len(task.items) * len(task.questions), sum(map(len, answers))
        if answered < asked:
            self._fall_back(f"it answered only {answered} of {asked} questions")
        return answers

    def _fall_back(self, reason: str) -> None:
        self.calls.fell_back += 1
        self.last_error = reason


async def choose_classifier(
    settings: Settings,
    *,
    research_model: "ResearchModel | None",
    under_parent: bool,
    has_criteria: bool,
    may_spend: MaySpend = lambda _tokens, _cost: True,
    time_left: Callable[[], float] = lambda: inf,
) -> Classifier | None:
    """The classifier for one run, or `None` for rules alone. Close it with `aclose`."""
    selection = select(
        settings,
        model_vendor=research_model.model.system if research_model else None,
        under_parent=under_parent,
        has_criteria=has_criteria,
    )
    if selection.name is None:
        return None

    def build() -> "ClassifierModel":
        from pi_web_research.funnel.vendors import build_model

        return build_model(selection, settings, research_model)

    model = await load_in_thread(build)
    name = model.model.model_id if selection.name == RESEARCH_MODEL else selection.name
    connections = AsyncExitStack()
    if model.owned:
        await connections.enter_async_context(model.owned)
    return Classifier(name, model, may_spend, time_left, connections)
