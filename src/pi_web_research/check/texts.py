"""Checking prose: the research model's draft, a parent's answer, or someone else's text."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from pi_web_research.answer.markers import BadCitation, Reference
from pi_web_research.answer.parsing import ParsedText, parse_draft, resolve_text
from pi_web_research.answer.quotes import page_of_quotes
from pi_web_research.answer.statements import Segment
from pi_web_research.answer.tree import Answer
from pi_web_research.answer.trimming import cited_sources
from pi_web_research.check.checker import Checked, Checker
from pi_web_research.check.pointers import set_aside_pointers
from pi_web_research.check.rules.assertions import Assertion
from pi_web_research.check.rules.evidence import Sentence
from pi_web_research.check.statements import assertions_of
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.report import Quote, Source, Statement

# A statement repeats another if it has this share of its terms.
_REPEATS = 0.8
# Writing a long text out again takes this many times as long as parsing it took.
_WRITING_TO_PARSING = 1.5
_FAILED_BEFORE = BadCitation("the research did not confirm it")


async def check_draft(draft: str | Answer, pages: Sequence[ReadPage], checker: Checker) -> Checked:
    """Check what the research model wrote against the passages that it cites."""
    answer = await asyncio.to_thread(parse_draft, draft, pages) if isinstance(draft, str) else draft
    assertions = await asyncio.to_thread(assertions_of, answer.segments)
    return await checker.check(answer, assertions, "researcher")


async def check_text(
    text: ParsedText,
    pages: Sequence[ReadPage],
    checker: Checker,
    *,
    failures: Mapping[str, str] | None = None,
    for_uncited: Sequence[int] = (),
) -> Checked:
    """Check someone else's text against the whole of the pages that it links.

    Args:
        pages: Each with the URLs by which the text names it among its `aliases`.
        failures: Why each other URL could not be read.
        for_uncited: The numbers of the pages against which uncited statements are checked.
    """
    started = time.monotonic()
    answer = await asyncio.to_thread(resolve_text, text, pages, failures or {})
    assertions = await asyncio.to_thread(_with_implied_sources, text, answer, for_uncited)
    if checker.until:
        reserve = _WRITING_TO_PARSING * (time.monotonic() - started)
        checker = replace(checker, until=checker.until - reserve)
    return await checker.check(answer, assertions, "other")


def _with_implied_sources(
    text: ParsedText, answer: Answer, given: Sequence[int]
) -> dict[Segment, Assertion]:
    """The assertions. An uncited one gets the `given` pages, and a figure its paragraph's links."""
    pointers = set_aside_pointers(text, answer.segments)
    assertions = assertions_of(answer.segments, is_reply=False)
    earlier: dict[int, list[int]] = {}  # The pages that each block has cited so far.
    for segment, assertion in assertions.items():
        if segment in pointers:
            assertions[segment] = Assertion("", meaning=assertion.meaning)
            continue
        cited = earlier.setdefault(id(segment.block), [])
        cited += [each.page for each in assertion.references if each.page not in cited]
        if assertion.meaning and not (assertion.references or assertion.faults):
            # People link a source once in a paragraph, and go on giving its figures.
            pages = [*given, *(cited if cited and assertion.figures else ())]
            assertions[segment] = replace(assertion, references=tuple(map(Reference, pages)))
    return assertions


@dataclass(frozen=True)
class ParentsAnswer:
    """An agent's own answer, whose `[n]` is a `Source.number`. Its evidence is stored quotes.

    The sources have one number each, which is also that of their `ReadPage` in the result. What
    repeats an `earlier` statement that was unconfirmed or calculated keeps that label.
    """

    text: ParsedText
    sources: Mapping[int, Source]
    earlier: Sequence[Statement] = ()

    async def check(self, checker: Checker) -> Checked:
        return await checker.check(*await asyncio.to_thread(self._read), "parent", self._stored)

    def check_by_rules(self, checker: Checker, *, lends_citations: bool = False) -> Checked:
        """With `lends_citations`, a figure that cites nothing is sought in every source."""
        answer, assertions = self._read()
        for segment, each in assertions.items():
            if lends_citations and each.figures and not (each.references or each.faults):
                assertions[segment] = replace(each, references=tuple(map(Reference, self.sources)))
        return checker.check_by_rules(answer, assertions, "parent", self._stored)

    def cited_numbers(self) -> list[int]:
        """The sources that it cites, by their numbers or by their addresses."""
        return cited_sources(self._read()[0].segments)

    def _read(self) -> tuple[Answer, dict[Segment, Assertion]]:
        pages = [ReadPage(n, page_of_quotes(source)) for n, source in self.sources.items()]
        answer = resolve_text(self.text, pages, {}, numbered=True)
        labelled = [s for s in self.earlier if s.verdict in ("unconfirmed", "calculated")]
        settled = [(Assertion(statement.text), statement) for statement in labelled]
        assertions = assertions_of(answer.segments)
        return answer, {segment: _as_before(each, settled) for segment, each in assertions.items()}

    def _stored(self, sentence: Sentence) -> Quote:
        section = sentence.section
        return self.sources[section.page.read.number].quotes[section.passage.number - 1]


def _as_before(assertion: Assertion, settled: Sequence[tuple[Assertion, Statement]]) -> Assertion:
    """The assertion as failed or calculated, if it repeats what the research marked so."""
    numbers = {number for each in assertion.figures for number in each.figure.numbers}
    for other, statement in settled:
        has_figures = all(each.figure.numbers & numbers for each in other.figures)
        shared, fewest = other.terms & assertion.terms, min(len(other.terms), len(assertion.terms))
        # Without a figure, the same words may as well deny what failed. That is for a judge.
        is_same = other.figures or other.plain == assertion.plain
        if not (has_figures and is_same and shared) or len(shared) < _REPEATS * fewest:
            continue
        if statement.verdict == "unconfirmed":
            return replace(assertion, references=(), faults=(_FAILED_BEFORE,))
        known = {number for each in other.figures for number in each.figure.numbers}
        if other.figures and all(each.figure.numbers & known for each in assertion.figures):
            assertion = replace(assertion, is_calculated=True)
    return assertion
