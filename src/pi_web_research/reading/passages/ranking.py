"""Choosing the passages of one page, or of several, that answer a question."""

from collections.abc import Collection, Iterable, Sequence

from pi_web_research.reading.passages.layout import bare, clipped, render
from pi_web_research.reading.passages.padding import without_padding
from pi_web_research.reading.passages.relevance import QueryTerms
from pi_web_research.reading.passages.scoring import (
    Rerank,
    Scored,
    in_turn,
    rank,
    rank_pages,
    reranked,
    without_stalling,
)
from pi_web_research.types.blocks import links_of
from pi_web_research.types.page import Page, Passage

__all__ = ["READ_CHARS", "Rerank", "best_of_pages", "best_passages", "render"]

READ_CHARS = 5000
# Shares of the best score. A passage below that has only a stray word of the question.
_RELEVANT = 0.4
_RELEVANT_AMONG_PAGES = 0.6
# After this many passages that did not fit, what might still fit is too far down to matter.
_MISSES = 20
# Link targets, which a model needs in order to follow a link, get this share of a read.
_LINK_SHARE = 0.08


async def best_passages(
    passages: Sequence[Passage],
    queries: Sequence[str],
    *,
    limit: int = READ_CHARS,
    skip: Collection[int] = (),
    rerank: Rerank | None = None,
    only_relevant: bool = False,
) -> list[Passage]:
    """The best passages that `render` within `limit` characters, in document order.

    Main content fills the room that is left, unless `only_relevant`. Marginal passages never do.
    Unless everything fits, the passages keep only the link targets that there is room for.
    """
    question = await in_turn(lambda: QueryTerms(queries))
    scored = (await rank(passages, question)).scored
    floor = _RELEVANT * scored[0].score if scored else 0
    candidates = [
        each
        for each in scored
        if each.passage.number not in skip
        and (
            (each.match.counts and each.score >= floor)
            or not (only_relevant or each.passage.marginal)
        )
    ]
    if rerank and len(await in_turn(lambda: _fill(candidates, limit))) < len(candidates):
        candidates = await reranked(candidates, rerank)
    return await in_turn(lambda: _choose(candidates, question, limit))


async def best_of_pages(
    pages: Sequence[Page],
    queries: Sequence[str],
    *,
    limit: int = 6000,
    rerank: Rerank | None = None,
) -> list[list[Passage]]:
    """The best passages of pages given in search-rank order: for each page, in document order.

    Together they `render` within `limit` characters, and in fewer when the rest is not relevant.
    They keep the targets of those links alone whose words match the question.
    """
    question = await in_turn(lambda: QueryTerms(queries))
    ranked = (await rank_pages(pages, question)).scored
    scored = await without_stalling(lambda: without_padding(ranked, pages), len(ranked))
    best = scored[0].score if scored else 0
    relevant = [each for each in scored if each.score >= _RELEVANT_AMONG_PAGES * best > 0]
    # A reranker may find the answer on a page that word matching would leave out.
    sources = {each.source for each in (scored if rerank else relevant or scored)}
    others = (each for each in scored[len(relevant) :] if each.source in sources)
    candidates = [*relevant, *(each for each in others if not each.passage.marginal)]
    # With no match at all, as for a page in another language, the openings get half of the room.
    size = await in_turn(lambda: _length(_fill(relevant, limit))) or limit // 2
    if rerank and len(candidates) > 1:
        candidates = await reranked(candidates, rerank)
    chosen = await in_turn(lambda: _fill(candidates, size))
    links = [link for link in _links(chosen) if question.in_text(link[1]).counts]
    room = min(limit - _length(chosen), int(limit * _LINK_SHARE))
    linked = _with_links(chosen, links, room)
    return [linked.get(source, []) for source in range(len(pages))]


def _choose(candidates: Sequence[Scored], question: QueryTerms, limit: int) -> list[Passage]:
    chosen = _fill(candidates, limit)
    if not chosen:
        return clipped(candidates[0].passage, limit) if candidates else []
    if len(chosen) < len(candidates):
        link_room = sum(len(f"[]({target})") for _, _, target in _links(chosen))
        chosen = _fill(candidates, limit - min(link_room, int(limit * _LINK_SHARE))) or chosen
    links = sorted(_links(chosen), key=lambda link: not question.in_text(link[1]).counts)
    return _with_links(chosen, links, limit - _length(chosen))[0]


def _fill(candidates: Iterable[Scored], limit: int) -> list[Scored]:
    """The first candidates that fit together when they have no link targets."""
    chosen: list[Scored] = []
    misses = 0
    for candidate in candidates:
        if _length([*chosen, candidate]) <= limit:
            chosen.append(candidate)
        elif (misses := misses + 1) == _MISSES:
            break
    return chosen


def _length(chosen: Iterable[Scored]) -> int:
    return sum(len(render([each.bare for each in page])) for page in _by_page(chosen).values())


def _by_page(chosen: Iterable[Scored]) -> dict[int, list[Scored]]:
    pages: dict[int, list[Scored]] = {}
    for each in sorted(chosen, key=lambda each: each.passage.number):
        pages.setdefault(each.source, []).append(each)
    return pages


def _links(chosen: Iterable[Scored]) -> list[tuple[Scored, str, str]]:
    return [(each, *link) for each in chosen for link in links_of(each.passage.blocks)]


def _with_links(
    chosen: Iterable[Scored], links: Iterable[tuple[Scored, str, str]], room: int
) -> dict[int, list[Passage]]:
    """Each page's passages, with the targets of the first links that fit the room."""
    homes: dict[str, Scored] = {}
    for home, label, target in links:
        # A label's brackets may need escapes.
        cost = len(f"[]({target})") + label.count("[") + label.count("]")
        if target not in homes and cost <= room:
            homes[target] = home
            room -= cost
    return {
        source: [
            bare(each.passage, [target for target, home in homes.items() if home is each])
            for each in page
        ]
        for source, page in _by_page(chosen).items()
    }
