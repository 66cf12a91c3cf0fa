"""Choosing the passages of a page that answer a question, and laying them out."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar
from weakref import WeakValueDictionary

from pi_web_research.concurrency.tasks import Turnstile
from pi_web_research.reading.passages.markdown import without_links, write
from pi_web_research.reading.passages.pieces import as_prose
from pi_web_research.reading.passages.relevance import Match, Question, Scale, with_neighbours
from pi_web_research.types.blocks import Text, links_of
from pi_web_research.types.page import Passage

Rerank = Callable[[Sequence[Passage]], Awaitable[Sequence[Passage]]]
_Result = TypeVar("_Result")

# A few reads' worth: enough for a reranker to find what word matching put low, at a bounded cost.
_RERANKED = 24
# After this many passages that did not fit, what might still fit is too far down to matter.
_MISSES = 20
# Link targets, which a model needs in order to follow a link, get this share of a read.
_LINK_SHARE = 0.08
# Characters that are matched in one turn of the event loop: a few milliseconds' work.
_SLICE = 10_000
_SCORED_IN_A_TURN = 1_000  # Passages. A page with more is rare enough to be given a thread.
# All the rankings on a loop take turns, or a hundred short slices would add up to one long stall.
# A thread for each would be no better: every one takes the interpreter's lock from the loop.
_turns: WeakValueDictionary[asyncio.AbstractEventLoop, Turnstile] = WeakValueDictionary()


async def best_passages(
    passages: Sequence[Passage],
    queries: Sequence[str],
    *,
    limit: int = 5000,
    skip: Collection[int] = (),
    rerank: Rerank | None = None,
) -> list[Passage]:
    """The best passages that `render` within `limit` characters, in document order.

    Unless everything fits, they keep only the link targets that there is room for.
    """
    unseen = [passage for passage in passages if passage.number not in skip]
    if sum(len(passage.text) for passage in unseen) <= limit and len(render(unseen)) <= limit:
        return unseen
    question = await _in_turn(lambda: Question(queries))
    ranked = await rank(passages, question)
    candidates = [passage for passage, _ in ranked if passage.number not in skip]
    if rerank and len(_fill(candidates, limit)) < len(candidates):
        candidates = await _reranked(candidates, rerank)
    return await _in_turn(lambda: _choose(candidates, question, limit))


async def rank(passages: Sequence[Passage], question: Question) -> list[tuple[Passage, float]]:
    """Every passage with its score, best first."""
    matches = await _matches(passages, question)

    def ranked() -> list[tuple[Passage, float]]:
        scores = with_neighbours(map(Scale(question, matches).score, matches))
        return sorted(zip(passages, scores, strict=True), key=lambda pair: pair[1], reverse=True)

    return await (asyncio.to_thread if len(passages) > _SCORED_IN_A_TURN else _in_turn)(ranked)


def render(passages: Sequence[Passage]) -> str:
    """The passages as Markdown, with their headings and PDF pages, and a mark at each gap."""
    parts = []
    before = None
    for passage in passages:
        label = _label(passage)
        if label and (before is None or label != _label(before)):
            parts.append(f"## {label}")
        elif before and passage.number != before.number + 1:
            parts.append("…")
        parts.append(passage.text)
        before = passage
    return "\n\n".join(parts)


def _label(passage: Passage) -> str:
    page = f"Page {passage.page}" if passage.page else ""
    return " > ".join(filter(None, [page, passage.heading]))


async def _in_turn(work: Callable[[], _Result]) -> _Result:
    await _turns.setdefault(asyncio.get_running_loop(), Turnstile()).pass_through()
    return work()


async def _matches(passages: Sequence[Passage], question: Question) -> list[Match]:
    matches: list[Match] = []

    def match_slice() -> None:
        room = _SLICE
        while room > 0 and len(matches) < len(passages):
            passage = passages[len(matches)]
            matches.append(question.in_passage(passage))
            room -= len(passage.text) + len(passage.heading)

    while len(matches) < len(passages):
        await _in_turn(match_slice)
    return matches


async def _reranked(candidates: Sequence[Passage], rerank: Rerank) -> list[Passage]:
    """What the reranker leaves out comes after what it returns."""
    remaining = {passage.number: passage for passage in candidates}
    order = await rerank([_bare(passage) for passage in candidates[:_RERANKED]])
    first = [remaining.pop(passage.number) for passage in order if passage.number in remaining]
    return [*first, *remaining.values()]


def _choose(candidates: Sequence[Passage], question: Question, limit: int) -> list[Passage]:
    chosen = _fill(candidates, limit)
    if not chosen:
        return _clipped(candidates[0], limit) if candidates else []
    if len(chosen) < len(candidates):
        link_room = sum(len(passage.text) - len(_bare(passage).text) for passage in chosen)
        chosen = _fill(candidates, limit - min(link_room, int(limit * _LINK_SHARE))) or chosen
    return _with_links(chosen, question, limit)


def _fill(candidates: Iterable[Passage], limit: int) -> list[Passage]:
    """The first candidates that fit together when they have no link targets."""
    chosen: list[Passage] = []
    shown: list[Passage] = []
    misses = 0
    for passage in candidates:
        trial = sorted([*shown, _bare(passage)], key=lambda each: each.number)
        if len(render(trial)) <= limit:
            chosen.append(passage)
            shown = trial
        elif (misses := misses + 1) == _MISSES:
            break
    return chosen


def _with_links(chosen: Sequence[Passage], question: Question, limit: int) -> list[Passage]:
    """Spend what room is left on link targets: first on links whose words match the question."""
    in_order = sorted(chosen, key=lambda passage: passage.number)
    room = limit - len(render([_bare(passage) for passage in in_order]))
    links = [(passage.number, *link) for passage in chosen for link in links_of(passage.blocks)]
    homes: dict[str, int] = {}
    for number, _, target in sorted(links, key=lambda link: not question.in_text(link[1]).counts):
        cost = len(f"[]({target})")
        if target not in homes and cost <= room:
            homes[target] = number
            room -= cost
    return [
        _bare(passage, [target for target, home in homes.items() if home == passage.number])
        for passage in in_order
    ]


def _clipped(passage: Passage, limit: int) -> list[Passage]:
    """For a limit below the size of a passage, the start of one is better than nothing."""
    room = limit - len(render([replace(passage, text="…")]))
    text = _bare(passage).text[:room] + "…"
    start = replace(passage, text=text, blocks=(as_prose(passage.blocks[0], Text(text)),))
    return [start] if room > 0 else []


def _bare(passage: Passage, keep: Collection[str] = ()) -> Passage:
    if not links_of(passage.blocks):
        return passage
    blocks = without_links(passage.blocks, keep)
    return replace(passage, text=write(blocks), blocks=blocks)
