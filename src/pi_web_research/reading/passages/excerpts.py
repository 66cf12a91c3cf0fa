"""Choosing the few sentences, out of several pages, that answer a question."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from pi_web_research.reading.passages.blocks import FENCE, blocks_of
from pi_web_research.reading.passages.link_targets import without_targets
from pi_web_research.reading.passages.relevance import Question, Scale
from pi_web_research.reading.passages.splitting import short_spans
from pi_web_research.types.page import Page, Passage

_OVERHEAD = 12  # What the caller spends on each excerpt besides its text and nearest title.
_LONGEST_SENTENCE = 400  # Also the longest listing that is quoted only whole.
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
_LIST_NUMBER = re.compile(r"\A\d+\\?[.)] ")


@dataclass(frozen=True, slots=True)
class Excerpt:
    """A passage, or a run of its whole sentences or rows, without link targets."""

    source: int
    """The index of its page."""
    passage: Passage
    text: str
    start: int
    """Where it starts in the passage, not counting link targets."""


@dataclass(frozen=True, slots=True)
class _Run:
    """A stretch of `bare`, which is the passage's text without link targets."""

    source: int
    passage: Passage
    bare: str
    start: int
    end: int
    stands_alone: bool = True
    """Otherwise it is worth quoting only beside a run that does."""

    @property
    def text(self) -> str:
        return self.bare[self.start : self.end]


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
        for run in _sentences(source, passage):
            own = question.in_text(run.text)
            score = shared + scale.score(own.plus(*context), _USUAL_SENTENCE)
            answers = wants_figure and _has_figure(run.text)
            alone = bool(own.counts) or answers or run.start == 0
            score = _discounted(score * (_FIGURE_LIFT if answers else 1), source)
            scored.append((score, replace(run, stands_alone=alone)))
    chosen = _fill(_worthy(scored), limit)
    return [Excerpt(run.source, run.passage, run.text, run.start) for run in chosen]


def _discounted(score: float, source: int) -> float:
    return score / (1 + _RANK_DISCOUNT * source)


def _has_figure(text: str) -> bool:
    return bool(_FIGURE.search(_LIST_NUMBER.sub("", text)))


def _worthy(scored: Iterable[tuple[float, _Run]]) -> list[_Run]:
    ordered = sorted(scored, key=lambda pair: -pair[0])
    return [run for score, run in ordered if score >= _FLOOR * ordered[0][0]]


def _sentences(source: int, passage: Passage) -> list[_Run]:
    bare = without_targets(passage.text)
    return [_Run(source, passage, bare, start, end) for start, end in _spans(bare)]


def _spans(text: str) -> Iterator[tuple[int, int]]:
    """Where the sentences, rows and listings are. A term goes with the sentence after it."""
    end, term_start = 0, None
    for block in blocks_of(text):
        start = text.index(block.text, end)
        end = start + len(block.text)
        if block.kind == "term" and end < len(text) and len(block.text) <= _LONGEST_TERM:
            term_start = start if term_start is None else term_start
            continue
        if block.kind != "code":
            spans = short_spans(block.text, _LONGEST_SENTENCE)
        elif len(block.text) <= _LONGEST_SENTENCE:
            spans = [(0, len(block.text))]
        else:
            # Without the fences, so that no excerpt opens a listing that it does not close.
            lines = re.finditer(rf"\S.{{0,{_LONGEST_SENTENCE}}}", block.text)
            spans = [line.span() for line in lines if not FENCE.match(line[0])]
            term_start = None
        for first, last in spans:
            yield (start + first if term_start is None else term_start), start + last
            term_start = None


def _fill(candidates: Iterable[_Run], limit: int) -> list[_Run]:
    """The first candidates that fit, with neighbours joined and repeats left out."""
    chosen: list[_Run] = []
    seen = set()
    for run in candidates:
        near = [other for other in chosen if _touches(run, other)]
        said = (run.text, run.passage.heading)
        if not _has_words(run.text) or not (near or (run.stands_alone and said not in seen)):
            continue
        joined = replace(
            run,
            start=min(each.start for each in [run, *near]),
            end=max(each.end for each in [run, *near]),
        )
        cost = _cost(joined) - sum(map(_cost, near))
        if cost <= limit:
            place = chosen.index(near[0]) if near else len(chosen)
            chosen = [other for other in chosen if other not in near]
            chosen.insert(place, joined)
            seen.add(said)
            limit -= cost
    return chosen


def _touches(one: _Run, other: _Run) -> bool:
    if one.source != other.source or one.passage is not other.passage:
        return False
    gap = one.bare[min(one.end, other.end) : max(one.start, other.start)]
    return not (_has_words(gap) or "```" in gap or "~~~" in gap)


def _has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def _cost(run: _Run) -> int:
    return run.end - run.start + len(run.passage.heading.rpartition(" > ")[2]) + _OVERHEAD
