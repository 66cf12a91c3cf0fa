"""Choosing the few sentences, out of several pages, that answer a question."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import groupby, islice
from typing import TypeVar

from pi_web_research.reading.passages.context import defines, is_term, name_of
from pi_web_research.reading.passages.markdown import without_links, write
from pi_web_research.reading.passages.pieces import part_of
from pi_web_research.reading.passages.relevance import QueryTerms
from pi_web_research.reading.passages.scoring import (
    Ranking,
    Rerank,
    Scored,
    discounted,
    in_turn,
    rank_pages,
    reranked,
)
from pi_web_research.reading.passages.units import (
    Unit,
    asks_for_figure,
    has_figure,
    is_fragment,
    units_of,
    weight_of,
    words_of,
)
from pi_web_research.types.blocks import Block, Code, Prose, Table, Text
from pi_web_research.types.page import Page, Passage

_OVERHEAD = 12  # What the caller spends on each excerpt besides its text and nearest title.
_USUAL_SENTENCE = 25  # In terms.
# Sentences are weighed in one passage for every so many characters of the limit, and a few more.
_CHARACTERS_PER_PASSAGE = 100
_SPARE_PASSAGES = 10
# A query term elsewhere in the passage counts this much for a sentence, which may just say "it".
_IN_PASSAGE = 0.2
_PASSAGE_SHARE = 0.5  # A sentence gains this share of its passage's score.
_DEFINITION_LIFT = 1.15  # The paragraph right after a term says the most about it.
# Shares of the best score. Below them, a sentence or a passage's paragraph would only be padding.
_FLOOR, _PASSAGE_FLOOR = 0.55, 0.6
_AS_GOOD = 0.9  # A passage gives its best sentence, and those with this share of that one's score.
# An answer opens with this many best sentences, then a paragraph from as many best passages.
_LEADING = 3
_CHARACTERS_PER_FURTHER_SENTENCE = 500
# A term only names its definition, unless it is a signature with default values.
_SIGNATURE = re.compile(r"\([^()=]*=")
T = TypeVar("T")
# A sentence that opens with one of these words makes no sense without the one before it.
_REFERS_BACK = re.compile(r"\(?(?:It|Its|They|Their|This|These|That|Such|He|She|However|But)\b")


@dataclass(frozen=True)
class Excerpt:
    """A run of a passage's whole sentences, items, rows or lines of code."""

    source: int
    """The index of its page."""
    passage: Passage
    start: int
    """Where it starts among the passage's units."""
    end: int
    passage_units: Sequence[Unit] = field(repr=False, compare=False)

    @property
    def units(self) -> Sequence[Unit]:
        """Its sentences, items, rows or lines."""
        return self.passage_units[self.start : self.end]

    @cached_property
    def blocks(self) -> tuple[Block, ...]:
        """Its blocks, without links."""
        runs = (list(run) for _, run in groupby(self.units, key=lambda unit: unit.index))
        whole = self.passage.blocks
        return without_links(part_of(whole[r[0].index], r[0].start, r[-1].end) for r in runs)

    @property
    def text(self) -> str:
        """The page's own words, with no markup."""
        return "\n".join(map(words_of, self.blocks)).strip("\n")

    @property
    def title(self) -> str:
        """The nearest heading above it."""
        return self.passage.heading.rpartition(" > ")[2]

    @property
    def lead_in(self) -> str:
        """The term that it defines or the line that introduces it, unless that is its heading."""
        lines = self.units[0].lead_in.split("\n")
        return "\n".join(line for line in lines if f", {name_of(line)}," not in f", {self.title},")

    @cached_property
    def markdown(self) -> str:
        """The words with their markup: after their lead-in, and rows under their header."""
        return write([Prose(Text(self.lead_in)), *self.blocks] if self.lead_in else self.blocks)


async def best_excerpts(
    pages: Sequence[Page], queries: Sequence[str], *, limit: int, rerank: Rerank | None = None
) -> list[Excerpt]:
    """The best excerpts of pages given in search-rank order, best first.

    They stop short of the limit when the rest is not relevant. When no word of the queries occurs,
    they are the pages' openings.
    """
    question = await in_turn(lambda: QueryTerms(queries))
    ranking = await rank_pages(pages, question)
    # A menu or a footer is quoted only when it beats all of the main content.
    passages = [each for n, each in enumerate(ranking.scored) if not (n and each.passage.marginal)]
    passages = passages[: limit // _CHARACTERS_PER_PASSAGE + _SPARE_PASSAGES]
    weigh = partial(_weighed, question, ranking, wants_figure=asks_for_figure(queries))
    weighed = {each: _best(await in_turn(partial(weigh, each)), _AS_GOOD) for each in passages}
    matching = [each for each in passages if each.match.counts] or passages
    answers = _answers([pair for each in matching for pair in weighed[each]], limit)
    if rerank and len(passages) > 1:
        leading = _one_of_each(weighed[each] for each in await reranked(passages, rerank))
        first = [*leading[:1], *answers[:_LEADING]]
    else:
        relevant = _best(((each.score, each) for each in matching), _PASSAGE_FLOOR)
        leading = _one_of_each(weighed[each] for _, each in relevant)
        first = answers[:_LEADING]
    paragraphs = [
        excerpt
        for each in map(_paragraph, [*first[:1], *leading])
        for excerpt in (each, *_with_listing(each, pages[each.source]))
    ]
    return await in_turn(lambda: _fill([*first, *paragraphs, *answers], limit))


def _answers(weighed: Sequence[tuple[float, Excerpt]], limit: int) -> list[Excerpt]:
    """The few best sentences, and all the others that score about as well as the first."""
    few = _LEADING + limit // _CHARACTERS_PER_FURTHER_SENTENCE
    count = max(few, len(_best(weighed, _AS_GOOD)))
    best = [excerpt for _, excerpt in _best(weighed, _FLOOR)[:count]]
    return best[:1] + [each for each in best[1:] if not is_fragment(each.units[-1])]


def _best(scored: Iterable[tuple[float, T]], floor: float) -> list[tuple[float, T]]:
    """Those with at least this share of the best score, best first."""
    ordered = sorted(scored, key=lambda pair: -pair[0])
    return [pair for pair in ordered if pair[0] >= floor * ordered[0][0]]


def _one_of_each(passages: Iterable[list[tuple[float, Excerpt]]]) -> list[Excerpt]:
    """The best sentence of each of the first few passages."""
    best = (weighed[0][1] for weighed in passages if weighed)
    return list(islice((each for each in best if not is_fragment(each.units[-1])), _LEADING))


def _weighed(
    question: QueryTerms, ranking: Ranking, scored: Scored, *, wants_figure: bool
) -> list[tuple[float, Excerpt]]:
    """Each unit of the passage that may be an answer, with its score and what it needs beside."""
    source, passage = scored.source, scored.passage
    context = (
        ranking.titles[source],
        question.in_heading(passage.heading),
        dict.fromkeys(scored.match.counts, _IN_PASSAGE),
    )
    is_under_heading = bool(context[1]) or not scored.match.counts
    units = units_of(passage)
    found = []
    for at, unit in enumerate(units):
        is_name = is_term(passage.blocks[unit.index]) and not _SIGNATURE.search(unit.text)
        if (is_name and unit is not units[-1]) or not any(map(str.isalnum, unit.text)):
            continue
        own, lead_in = question.in_text(unit.text), question.in_text(unit.lead_in).counts
        is_definition = _follows_its_term(passage, unit)
        # A sentence with no word of the question may still answer it: the first one under a heading
        # or a term that matches, or "The default is 100" when a figure was asked for.
        opens = (not at and is_under_heading) or (is_definition and lead_in and not unit.start)
        if own.counts or opens or (wants_figure and has_figure(unit) and _is_running_text(unit)):
            score = ranking.scale.score(own.plus(lead_in, *context), _USUAL_SENTENCE)
            score = discounted(score, source) + _PASSAGE_SHARE * scored.score
            score *= weight_of(unit, wants_figure=wants_figure)
            score *= _DEFINITION_LIFT if is_definition else 1
            found.append((score, _self_contained(Excerpt(source, passage, at, at + 1, units))))
    return found


def _self_contained(excerpt: Excerpt) -> Excerpt:
    """The excerpt with the sentence that it refers back to, its term, and what it announces."""
    units, start, end = excerpt.passage_units, excerpt.start, excerpt.end
    first = units[start]
    if first.start and _is_running_text(first) and _REFERS_BACK.match(first.text):
        start -= 1
    if not units[start].start and _follows_its_term(excerpt.passage, units[start]):
        while start and is_term(excerpt.passage.blocks[units[start - 1].index]):
            start -= 1
    if end < len(units) and units[end - 1].text.endswith(tuple(":：?？")):
        series = units[end].block.series
        end += 1
        while series and end < len(units) and units[end].block.series == series:
            end += 1
    return replace(excerpt, start=start, end=end)


def _paragraph(excerpt: Excerpt) -> Excerpt:
    """The excerpt with the rest of its paragraph."""
    last = excerpt.units[-1]
    if not _is_running_text(last):
        return excerpt
    same = [at for at, unit in enumerate(excerpt.passage_units) if unit.index == last.index]
    start = min(excerpt.start, same[0])
    return _self_contained(replace(excerpt, start=start, end=same[-1] + 1))


def _with_listing(excerpt: Excerpt, page: Page) -> list[Excerpt]:
    """A paragraph with the code below it, or code with the sentence above it, if there is any."""
    units, start, end = excerpt.passage_units, excerpt.start, excerpt.end
    if isinstance(units[start].block, Code):
        is_introduced = start and not units[start].start and _is_running_text(units[start - 1])
        return [replace(excerpt, start=start - 1)] if is_introduced else []
    if not _is_running_text(units[end - 1]):
        return []
    # Passages are numbered from 1, so this is the next one.
    following = page.passages[excerpt.passage.number : excerpt.passage.number + 1]
    if end == len(units) and following and following[0].heading == excerpt.passage.heading:
        units, end = units_of(following[0]), 0
        excerpt = Excerpt(excerpt.source, following[0], 0, 0, units)
    code = [u for u in units[end:] if isinstance(u.block, Code) and u.index == units[end].index]
    return [replace(excerpt, end=end + len(code))] if code else []


def _follows_its_term(passage: Passage, unit: Unit) -> bool:
    return unit.index > 0 and defines(passage.blocks[unit.index], passage.blocks[unit.index - 1])


def _is_running_text(unit: Unit) -> bool:
    return not isinstance(unit.block, Table | Code)


def _fill(candidates: Iterable[Excerpt], limit: int) -> list[Excerpt]:
    """The first candidates that fit, with neighbours joined and repeats left out."""
    chosen: list[Excerpt] = []
    said = set()
    for excerpt in candidates:
        near = [other for other in chosen if _touches(excerpt, other)]
        # By words alone, since a page and its source have one text in two kinds of markup.
        words = tuple(re.findall(r"\w+", f"{excerpt.title} {excerpt.lead_in} {excerpt.text}"))
        if not near and words in said:
            continue
        start = min(each.start for each in [excerpt, *near])
        joined = replace(excerpt, start=start, end=max(each.end for each in [excerpt, *near]))
        cost = _cost(joined) - sum(map(_cost, near))
        if cost <= limit:
            place = chosen.index(near[0]) if near else len(chosen)
            chosen = [other for other in chosen if other not in near]
            chosen.insert(place, joined)
            said.add(words)
            limit -= cost
    return chosen


def _touches(one: Excerpt, other: Excerpt) -> bool:
    """Whether they overlap, or meet inside one paragraph, list or table."""
    if one.source != other.source or one.passage is not other.passage:
        return False
    first, second = sorted([one, other], key=lambda each: each.start)
    if first.end != second.start:
        return first.end > second.start
    last, following = first.units[-1], second.units[0]
    series = last.block.series
    return last.index == following.index or (
        series is not None and series == following.block.series
    )


def _cost(excerpt: Excerpt) -> int:
    return len(excerpt.markdown) + len(excerpt.title) + _OVERHEAD
