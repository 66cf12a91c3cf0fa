"""Putting the passages of one page or several in order, without holding up the event loop."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import TypeVar
from weakref import WeakValueDictionary

from pi_web_research.concurrency.tasks import Turnstile
from pi_web_research.reading.passages.layout import bare
from pi_web_research.reading.passages.relevance import Match, QueryTerms, Scale
from pi_web_research.types.blocks import Code
from pi_web_research.types.page import Page, Passage

Rerank = Callable[[Sequence[Passage]], Awaitable[Sequence[Passage]]]
_Result = TypeVar("_Result")

# A query term in the page's title counts this much for each passage, as few repeat the title.
_IN_PAGE_TITLE = 0.5
# On a page whose title has all of the question, each passage gains this share of the best score.
_ON_TOPIC_PAGE = 0.6
# Shares that are taken off: for a menu or a footer, for a listing, whose names match without
# saying anything, and for each place further down the search results.
_MARGINAL_DISCOUNT, _CODE_DISCOUNT, _RANK_DISCOUNT = 0.5, 0.35, 0.05
# A few reads' worth: enough for a reranker to find what word matching put low, at a bounded cost.
_RERANKED = 24
# Characters that are matched in one turn of the event loop: a few milliseconds' work.
_SLICE = 10_000
_SCORED_IN_A_TURN = 1_000  # Passages. More are rare enough to be given a thread.
# All the rankings on a loop take turns, or a hundred short slices would add up to one long stall.
# A thread for each would be no better: every one takes the interpreter's lock from the loop.
_turns: WeakValueDictionary[asyncio.AbstractEventLoop, Turnstile] = WeakValueDictionary()


@dataclass(frozen=True, kw_only=True)
class _Tuning:
    """The figures that differ between a read of one page and a search of several."""

    rarity: float
    saturation: float
    neighbour: float
    """A passage gains this share of its better neighbour's score, since an answer often follows
    or precedes the words that were asked for."""
    opening: float
    """A page opens with what matters most, so its first passage gains this share of the best."""
    opening_chars: int
    """A passage this far into the page gains half as much."""


_ONE_PAGE = _Tuning(rarity=1, saturation=0.9, neighbour=0.35, opening=0.3, opening_chars=600)
# Among a search's results the subject's own words are common, and a rare word is often a stray one.
_SEVERAL = _Tuning(rarity=0.5, saturation=0.6, neighbour=0.3, opening=0.45, opening_chars=1500)


@dataclass(frozen=True, eq=False)
class Scored:
    """A passage, and how well it answers a question."""

    source: int
    """The index of its page."""
    passage: Passage
    match: Match
    """What it and its headings have of the question."""
    score: float

    @cached_property
    def bare(self) -> Passage:
        """The passage without link targets."""
        return bare(self.passage)


@dataclass(frozen=True)
class Ranking:
    """Passages in order, and what they were scored with."""

    scored: list[Scored]
    """Best first."""
    scale: Scale
    titles: Sequence[Mapping[str, float]]
    """What each page's title and address have of the question."""


async def rank(passages: Sequence[Passage], question: QueryTerms) -> Ranking:
    """The passages of one page."""
    return await _rank([passages], [{}], question, _ONE_PAGE)


async def rank_pages(pages: Sequence[Page], question: QueryTerms) -> Ranking:
    """The passages of pages that are given in the order of the search results."""
    named = (question.in_text(f"{page.title} {page.url}").counts for page in pages)
    titles = [dict.fromkeys(terms, _IN_PAGE_TITLE) for terms in named]
    return await _rank([page.passages for page in pages], titles, question, _SEVERAL)


async def reranked(scored: Sequence[Scored], rerank: Rerank) -> list[Scored]:
    """The best few in the reranker's order, then those that it left out, then the others."""
    remaining = dict(enumerate(scored, 1))
    # Numbered afresh, since each page has a passage 1.
    offered = [replace(each.bare, number=n) for n, each in enumerate(scored[:_RERANKED], 1)]
    order = await rerank(offered)
    first = [remaining.pop(passage.number) for passage in order if passage.number in remaining]
    return [*first, *remaining.values()]


def discounted(score: float, source: int) -> float:
    """The score, less what its page's place among the search results takes off."""
    return score / (1 + _RANK_DISCOUNT * source)


async def in_turn(work: Callable[[], _Result]) -> _Result:
    """Do a few milliseconds' work, once the loop has seen to its other tasks."""
    await _turns.setdefault(asyncio.get_running_loop(), Turnstile()).pass_through()
    return work()


async def without_stalling(work: Callable[[], _Result], passages: int) -> _Result:
    """Do some work on this many passages: in one turn of the loop, or for many in a thread."""
    return await (asyncio.to_thread if passages > _SCORED_IN_A_TURN else in_turn)(work)


async def _rank(
    pages: Sequence[Sequence[Passage]],
    titles: Sequence[Mapping[str, float]],
    question: QueryTerms,
    tuning: _Tuning,
) -> Ranking:
    matches = [await _matches(passages, question) for passages in pages]

    def ranking() -> Ranking:
        whole = [[match.plus(titles[n]) for match in page] for n, page in enumerate(matches)]
        every = list(chain(*whole))
        scale = Scale(question, every, rarity=tuning.rarity, saturation=tuning.saturation)
        own = [list(map(scale.score, page)) for page in whole]
        best = max(chain(*own), default=0)
        scored = []
        for source, page in enumerate(pages):
            topic = _ON_TOPIC_PAGE * question.share_in(titles[source])
            scores = _in_context(page, matches[source], own[source], best, topic, tuning)
            for passage, match, score in zip(page, matches[source], scores, strict=True):
                scored.append(Scored(source, passage, match, discounted(score, source)))
        scored.sort(key=lambda each: (-each.score, each.passage.marginal, each.passage.number))
        return Ranking(scored, scale, titles)

    return await without_stalling(ranking, sum(map(len, pages)))


def _in_context(
    passages: Sequence[Passage],
    matches: Sequence[Match],
    own: Sequence[float],
    best: float,
    topic: float,
    tuning: _Tuning,
) -> Iterator[float]:
    """The scores of one page's passages, with what their neighbours and their place add.

    Args:
        own: Each passage's score for its own words.
        best: The highest such score on any of the pages.
        topic: The share of `best` that the page's title earns for each passage.
    """
    main = [0.0, *(0.0 if p.marginal else own[n] for n, p in enumerate(passages)), 0.0]
    offset = 0
    for n, passage in enumerate(passages):
        if passage.marginal and not matches[n].is_verbatim:
            yield own[n] * (1 - _MARGINAL_DISCOUNT)
        elif passage.marginal:
            # A footer that holds the query word for word gets the most that main content could.
            yield own[n] * (1 + tuning.neighbour + tuning.opening + topic)
        else:
            neighbour = tuning.neighbour * max(main[n], main[n + 2])
            opening = tuning.opening / (1 + offset / tuning.opening_chars)
            offset += len(passage.text)
            code = sum(len(block.source) for block in passage.blocks if isinstance(block, Code))
            prose = 1 - _CODE_DISCOUNT * code / max(len(passage.text), code, 1)
            yield (own[n] + neighbour + best * (opening + topic)) * prose


async def _matches(passages: Sequence[Passage], question: QueryTerms) -> list[Match]:
    matches: list[Match] = []

    def match_slice() -> None:
        room = _SLICE
        while room > 0 and len(matches) < len(passages):
            passage = passages[len(matches)]
            matches.append(question.in_passage(passage))
            room -= len(passage.text) + len(passage.heading)

    while len(matches) < len(passages):
        await in_turn(match_slice)
    return matches
