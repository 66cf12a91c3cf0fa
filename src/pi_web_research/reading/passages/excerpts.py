"""Choosing the few sentences, out of several pages, that answer a question."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby

from pi_web_research.reading.passages.context import is_term
from pi_web_research.reading.passages.markdown import without_links, write
from pi_web_research.reading.passages.pieces import part_of
from pi_web_research.reading.passages.relevance import Question, Scale
from pi_web_research.reading.passages.units import Unit, units_of, words_of
from pi_web_research.types.blocks import Block
from pi_web_research.types.page import Page, Passage

_OVERHEAD = 12  # What the caller spends on each excerpt besides its text and nearest title.
_LONGEST_TERM = 100  # A longer one is a signature, which can be an answer by itself.
_USUAL_SENTENCE = 25  # In terms.
# Sentences are weighed in one passage for every so many characters of the limit, and a few more.
_CHARACTERS_PER_PASSAGE = 50
_SPARE_PASSAGES = 10

# A sentence leaves unsaid what its page and passage have said, so their terms count for it too.
_IN_PAGE_TITLE = 0.5
_IN_PASSAGE = 0.3
_PASSAGE_SHARE = 0.5
_RANK_DISCOUNT = 0.1  # The search engine saw more than we do.
_FIGURE_LIFT = 1.3
_FLOOR = 0.3  # Of the best score. Below it, a sentence would only be padding.

_ASKS_FIGURE = re.compile(
    r"\b(?:how (?:many|much|long|large|big|deep|often|old|far|fast)|when|version|release|year|date"
    r"|default|maximum|minimum|limit|size|number|value|price|cost|(?:larg|small|long|high|low)est"
    r"|[qc]u[aá]n(?:t[oa]s?|do)|combien|quand|wann|wie (?:viele?|lange)|сколько|когда)\b"
    r"|多少|[几幾]|いくつ|いつ",
    re.IGNORECASE,
)
_FIGURE = re.compile(
    r"(?<!\w)\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|hundred|thousand|million)\b"
)


@dataclass(frozen=True)
class Excerpt:
    """A run of a passage's whole sentences, items, rows or lines of code."""

    source: int
    """The index of its page."""
    passage: Passage
    start: int
    """How many of the passage's units come before it."""
    units: tuple[Unit, ...] = field(repr=False)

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

    @cached_property
    def markdown(self) -> str:
        """The words with their markup: rows under their header, and code in fences."""
        return write(self.blocks)

    @property
    def end(self) -> int:
        """Where the unit after it would start."""
        return self.start + len(self.units)


@dataclass(frozen=True, slots=True)
class _Candidate:
    excerpt: Excerpt
    score: float
    stands_alone: bool
    """Otherwise it is worth quoting only beside one that does."""


def best_excerpts(pages: Sequence[Page], queries: Sequence[str], *, limit: int) -> list[Excerpt]:
    """The best excerpts of pages given in search-rank order, best first.

    When no word of the queries occurs, they are the pages' openings.
    """
    question = Question(queries)
    titles = [question.in_text(f"{page.title} {page.url}").counts for page in pages]
    about = [dict.fromkeys(title, _IN_PAGE_TITLE) for title in titles]
    found = [(source, passage) for source, page in enumerate(pages) for passage in page.passages]
    found.sort(key=lambda pair: pair[1].number)
    matches = [question.in_passage(passage).plus(about[source]) for source, passage in found]
    scale = Scale(question, matches)
    best = sorted(
        zip(found, matches, strict=True),
        key=lambda pair: -_discounted(scale.score(pair[1]), pair[0][0]),
    )
    wants_figure = any(map(_ASKS_FIGURE.search, queries))
    scored = []
    for (source, passage), match in best[: limit // _CHARACTERS_PER_PASSAGE + _SPARE_PASSAGES]:
        context = (
            about[source],
            question.in_heading(passage.heading),
            dict.fromkeys(match.counts, _IN_PASSAGE),
        )
        shared = _PASSAGE_SHARE * scale.score(match)
        for excerpt in _smallest_excerpts(source, passage):
            words = "\n".join(unit.text for unit in excerpt.units)
            own = question.in_text(words)
            score = shared + scale.score(own.plus(*context), _USUAL_SENTENCE)
            answers = wants_figure and bool(_FIGURE.search(words))
            score = _discounted(score * (_FIGURE_LIFT if answers else 1), source)
            alone = bool(own.counts) or answers or excerpt.start == 0
            scored.append(_Candidate(excerpt, score, alone))
    scored.sort(key=lambda candidate: -candidate.score)
    return _fill((each for each in scored if each.score >= _FLOOR * scored[0].score), limit)


def _discounted(score: float, source: int) -> float:
    return score / (1 + _RANK_DISCOUNT * source)


def _smallest_excerpts(source: int, passage: Passage) -> Iterator[Excerpt]:
    """Each unit alone, but a term goes with the unit after it."""
    units = tuple(units_of(passage))
    start = 0
    for end, unit in enumerate(units, 1):
        is_name = is_term(passage.blocks[unit.index]) and len(unit.text) <= _LONGEST_TERM
        if not is_name or end == len(units):
            yield Excerpt(source, passage, start, units[start:end])
            start = end


def _fill(candidates: Iterable[_Candidate], limit: int) -> list[Excerpt]:
    """The first candidates that fit, with neighbours joined and repeats left out."""
    chosen: list[Excerpt] = []
    seen = set()
    for candidate in candidates:
        excerpt = candidate.excerpt
        near = [other for other in chosen if _touches(excerpt, other)]
        said = (excerpt.text, excerpt.passage.heading)
        if not (near or (candidate.stands_alone and said not in seen and _has_words(said[0]))):
            continue
        parts = sorted([excerpt, *near], key=lambda part: part.start)
        joined = replace(parts[0], units=tuple(unit for part in parts for unit in part.units))
        cost = _cost(joined) - sum(map(_cost, near))
        if cost <= limit:
            place = chosen.index(near[0]) if near else len(chosen)
            chosen = [other for other in chosen if other not in near]
            chosen.insert(place, joined)
            seen.add(said)
            limit -= cost
    return chosen


def _touches(one: Excerpt, other: Excerpt) -> bool:
    is_beside = one.start == other.end or one.end == other.start
    return is_beside and one.source == other.source and one.passage is other.passage


def _has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def _cost(excerpt: Excerpt) -> int:
    return len(excerpt.markdown) + len(excerpt.passage.heading.rpartition(" > ")[2]) + _OVERHEAD
