"""What a classifier is asked, how it is cut into requests, and what its answers mean."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import cast

from pi_web_research.funnel.sites import TIERS
from pi_web_research.search.results import SearchResult
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.page import Passage
from pi_web_research.types.report import Tier
from pi_web_research.types.request import Request

# The goal is sent with every request, and its opening is enough to tell the topic.
_GOAL_CHARS = 2_000
# The most that is sent of a title, an address or a category's description. More would only cost.
_LINE_CHARS = 300
# What a page is about shows in its first few sentences.
_EXCERPT_CHARS = 600
# English takes about four bytes a token and Chinese three, so this errs on the safe side.
_BYTES_PER_TOKEN = 3
_NO_CATEGORY = "none of these"

ItemFields = dict[str, str]
ItemAnswers = dict[str, float | str]
"""An item's answers by question: the probability of yes, or the chosen option."""


@dataclass(frozen=True)
class ItemQuestion:
    """Asked of every item: yes or no, or with `options` a choice among described labels."""

    text: str
    options: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Task:
    """The same questions about each of several untrusted items."""

    questions: Mapping[str, ItemQuestion]
    items: Sequence[ItemFields]
    goal: str = ""

    def tokens(self) -> int:
        """An estimate of the request's size."""
        return _tokens(self.goal) + sum(map(self.tokens_for, self.items))

    def tokens_for(self, item: ItemFields) -> int:
        """An estimate for one item, with the questions about it."""
        return _tokens(item) + _tokens([[q.text, dict(q.options)] for q in self.questions.values()])


@dataclass(frozen=True)
class Classification:
    """A classifier's view of one page. `None` is a question that it left to the rules."""

    off_topic: float | None = None
    tier: Tier | None = None
    category: str | None = None


def page_task(request: Request, pages: Iterable[SearchResult]) -> Task:
    """Whether each page is off topic, its tier, and with criteria its category."""
    questions = {
        "off_topic": ItemQuestion("Is this page about something unrelated to the goal?"),
        "tier": ItemQuestion("What kind of source is this page?", cast(Mapping[str, str], TIERS)),
    }
    if request.criteria:
        options = {c.category: one_line(c.description, _LINE_CHARS) for c in request.criteria}
        options.setdefault(_NO_CATEGORY, "it fits no other category")
        questions["category"] = ItemQuestion("Which category fits this page best?", options)
    items = [
        {
            "url": one_line(page.url, _LINE_CHARS),
            "title": one_line(page.title, _LINE_CHARS),
            "excerpt": one_line(page.snippet, _EXCERPT_CHARS),
        }
        for page in pages
    ]
    return Task(questions, items, one_line(request.goal, _GOAL_CHARS))


def passage_task(goal: str, passages: Iterable[Passage]) -> Task:
    """Whether each passage helps with the goal."""
    question = ItemQuestion("Does this passage hold information that helps to answer the goal?")
    items = [{"heading": passage.heading, "passage": passage.text} for passage in passages]
    return Task({"relevant": question}, items, one_line(goal, _GOAL_CHARS))


def batches(task: Task, max_tokens: int, max_questions: int | None) -> list[list[int]]:
    """The items' indexes, a list for each request. An item too large for any is left out."""
    room = max_tokens - _tokens(task.goal)
    most = max_questions // len(task.questions) if max_questions else len(task.items)
    groups: list[list[int]] = []
    left = 0
    for index, item in enumerate(task.items):
        size = task.tokens_for(item)
        if size > room:
            continue
        if size > left or len(groups[-1]) == most:
            groups.append([])
            left = room
        groups[-1].append(index)
        left -= size
    return groups


def valid_answers(questions: Mapping[str, ItemQuestion], given: object) -> ItemAnswers:
    """Those of an item's answers that fit their questions."""
    if not isinstance(given, dict):
        return {}
    read = {name: _answer(question, given.get(name)) for name, question in questions.items()}
    return {name: answer for name, answer in read.items() if answer is not None}


def classification_of(answers: ItemAnswers, request: Request) -> Classification:
    """The meaning of a page's valid answers."""
    category = next(
        (c.category for c in request.criteria if c.category == answers.get("category")), None
    )
    return Classification(
        cast(float | None, answers.get("off_topic")),
        cast(Tier | None, answers.get("tier")),
        category,
    )


def reordered(passages: Sequence[Passage], scores: Mapping[int, float]) -> list[Passage]:
    """The passages, highest score first. One whose index has no score keeps its place."""
    moves = dict(zip(sorted(scores), sorted(scores, key=lambda n: -scores[n]), strict=True))
    return [passages[moves.get(place, place)] for place in range(len(passages))]


def _answer(question: ItemQuestion, given: object) -> float | str | None:
    if question.options:
        labels = {label.casefold(): label for label in question.options}
        return labels.get(str(given).strip().casefold()) if given is not None else None
    if isinstance(given, str):
        # Chat models answer in words, or put the number in quotes.
        word = given.strip().lower()
        try:
            given = float({"yes": 1, "true": 1, "no": 0, "false": 0}.get(word, word))
        except ValueError:
            return None
    return float(given) if isinstance(given, int | float) and 0 <= given <= 1 else None


def _tokens(value: object) -> int:
    text = json.dumps(value, ensure_ascii=False)
    return len(text.encode(errors="replace")) // _BYTES_PER_TOKEN + 1
