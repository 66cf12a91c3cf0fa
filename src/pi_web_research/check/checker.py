"""The check itself: an answer's assertions and its pages in, a checked answer out.

It knows nothing of runs. The rules go first, off the event loop, and then the judge.
"""

import asyncio
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cache, cached_property
from math import inf
from typing import Literal

from pi_web_research.answer.publishing import Published, publish
from pi_web_research.answer.quotes import Quoter
from pi_web_research.answer.statements import Segment
from pi_web_research.answer.tree import Answer, Outcome
from pi_web_research.check import grounds
from pi_web_research.check.judging import Judging
from pi_web_research.check.rules.assertions import Assertion
from pi_web_research.check.rules.background import Background
from pi_web_research.check.rules.evidence import PageEvidence, PageSection, Sentence
from pi_web_research.check.rules.repeats import CitedFigures
from pi_web_research.check.rules.review import Review, review
from pi_web_research.check.rules.search import review_citations
from pi_web_research.check.statements import MARKED_BY_WRITER
from pi_web_research.check.verdicts import Hearing, Quoting, not_reached, outcome_of
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.judging import Claim, Ruling
from pi_web_research.types.report import Quote, Statement

Writer = Literal["researcher", "parent", "other"]
"""Who wrote an answer: our research model, the agent that called it, or someone else."""

# A thread cannot be stopped, so it works this many seconds and then the deadline is checked.
_SLICE_SECONDS = 0.05
_GOAL_CHARS, _ANSWER_CHARS = 1_000, 6_000
_SOURCE_NUMBERS = re.compile(r"(?m)^Source (?=\[)|\[\d+\]|[\s.,]")


@dataclass(frozen=True)
class Failure:
    """A segment that failed, with what a correction needs."""

    segment: Segment
    words: str
    outcome: Outcome
    sections: Sequence[PageSection] = ()
    """The passages that it was checked against."""


@dataclass(frozen=True)
class Checked:
    """An answer after the check."""

    answer: Answer
    published: Published
    failures: Sequence[Failure]
    """What a correction may mend: not the statements that the writer marked as unconfirmed."""
    cites_a_page: bool
    unruled: int
    """How many statements needed a ruling and have none."""
    has_rulings: bool
    answered: bool | None

    @classmethod
    def joined(cls, answer: Answer, parts: Sequence["Checked"], answered: bool | None) -> "Checked":
        """A tree that was made of these parts, each of which was checked alone."""
        return cls(
            answer=answer,
            published=publish(answer),
            failures=[failure for part in parts for failure in part.failures],
            cites_a_page=any(part.cites_a_page for part in parts),
            # A part that cites nothing gave the judge no evidence to rule on.
            unruled=sum(part.unruled if part.cites_a_page else part.uncited for part in parts),
            has_rulings=any(part.has_rulings for part in parts),
            answered=answered,
        )

    @property
    def text(self) -> str:
        return self.published.text

    @property
    def statements(self) -> list[Statement]:
        return self.published.statements

    @property
    def cited(self) -> list[tuple[ReadPage, list[Quote]]]:
        return self.published.cited

    @property
    def status(self) -> Literal["verified", "cited", "partial", "unverified"]:
        if not self.cites_a_page:
            return "unverified"
        if self.answer.removed_urls or any(each.failed for each in self.answer.outcomes.values()):
            return "partial"
        is_whole = self.has_rulings and not self.unruled and self.answered is not False
        return "verified" if is_whole else "cited"

    @property
    def checked_by(self) -> Literal["rules", "judge"]:
        return "judge" if self.has_rulings else "rules"

    @property
    def uncited(self) -> int:
        """The sentences that have no citation and need none."""
        return sum(
            outcome.verdict == "uncited" and outcome.is_statement and not segment.context
            for segment, outcome in self.answer.outcomes.items()
        )

    @property
    def has_words(self) -> bool:
        """False for nothing but citations, which pass every check and answer nothing."""
        return bool(_SOURCE_NUMBERS.sub("", self.text))


@dataclass(frozen=True, kw_only=True)
class Checker:
    """The settings of a check: the day, the goal, the judge and the deadline."""

    today: date
    goal: str = ""
    last_question: str = ""
    """If `goal` is all that a user said in a conversation, the part that is now being answered."""
    judging: Judging | None = None
    until: float | None = None
    """When the rules and the judge must be done, on the event loop's clock."""
    asks_if_answered: bool = True

    async def check(
        self,
        answer: Answer,
        assertions: Mapping[Segment, Assertion],
        writer: Writer,
        quote: Quoting | None = None,
    ) -> Checked:
        """Give each segment its verdict. What the deadline does not reach is `unjudged`."""
        case = _Case(self, answer, assertions, writer, quote)
        steps, loop = case.hear(), asyncio.get_running_loop()
        until, has_steps = self.until or inf, True
        rulings: dict[Claim, Ruling | None] = {}
        while has_steps:
            # The judge gets at least half of the time, and the rules get back what it leaves.
            rules_end = (loop.time() + until) / 2 if self.judging else until
            while has_steps := await asyncio.to_thread(_work_for_a_while, steps):
                if loop.time() >= rules_end:
                    break
            if self.judging and (claims := case.claims()):
                ruled = await self.judging.rule(claims, self.until)
                rulings = dict(zip(claims, ruled, strict=True))
            has_steps = has_steps and loop.time() < until
        return await asyncio.to_thread(case.conclude, rulings)

    def check_by_rules(
        self,
        answer: Answer,
        assertions: Mapping[Segment, Assertion],
        writer: Writer,
        quote: Quoting | None = None,
    ) -> Checked:
        """`check` for code with no event loop: it asks no judge, and has no deadline."""
        case = _Case(replace(self, judging=None), answer, assertions, writer, quote)
        list(case.hear())
        return case.conclude({})


def _work_for_a_while(steps: Iterator[None]) -> bool:
    """Take steps for one slice of time, and say whether there may be more."""
    stop_at = time.monotonic() + _SLICE_SECONDS
    return any(time.monotonic() >= stop_at for _ in steps)


def _both_ends(text: str, limit: int) -> str:
    """The text on one line. A long one loses its middle, since its question often comes last."""
    line = one_line(text)
    return line if len(line) <= limit else f"{line[: limit // 2]} … {line[-limit // 2 :]}"


class _Case:
    """One answer on its way through the check."""

    def __init__(
        self,
        checker: Checker,
        answer: Answer,
        assertions: Mapping[Segment, Assertion],
        writer: Writer,
        quote: Quoting | None,
    ) -> None:
        self._checker, self._answer, self._assertions = checker, answer, assertions
        self._writer = writer
        self._background = Background(checker.goal, checker.today)
        self._pages = {read.number: PageEvidence(read, writer) for read in answer.pages}
        self._quoters = {read.number: Quoter(read.page) for read in answer.pages}
        self._quote = cache(quote or self._from_its_page)
        self._hearings: dict[Segment, Hearing] = {}
        self._by_rules: dict[Segment, Outcome] = {}

    def hear(self) -> Iterator[None]:
        """Apply the rules and gather the judge's evidence, yielding after each small step."""
        references = {each for one in self._assertions.values() for each in one.references}
        for page in {page for page, passage in references if passage is None}:
            for section in self._pages[page].sections.values():
                _ = section.terms  # Indexes a long page in steps that the deadline can stop.
                yield
        uncited = []
        for segment, assertion in self._assertions.items():
            if assertion.references and not (assertion.shares_citation and assertion.is_admission):
                self._enter(segment, review_citations(assertion, self._pages, self._background))
                yield
            else:
                uncited.append(segment)
        earlier = CitedFigures((each.assertion, each.review) for each in self._hearings.values())
        for segment in uncited:
            assertion = self._assertions[segment]
            is_open = not (assertion.faults or assertion.references)
            self._enter(
                segment, earlier.repeated_by(assertion, self._background) if is_open else None
            )
            yield

    def claims(self) -> list[Claim]:
        """The statements in their order, and last the question whether they answer the goal."""
        hearings = (self._hearings.get(segment) for segment in self._assertions)
        claims = [hearing.claim for hearing in hearings if hearing and hearing.claim]
        return claims + ([self._answer_claim] if self._answer_claim else [])

    def conclude(self, rulings: Mapping[Claim, Ruling | None]) -> Checked:
        outcomes, failures, unruled = {}, [], 0
        for segment, assertion in self._assertions.items():
            hearing = self._hearings.get(segment)
            ruling = rulings.get(hearing.claim) if hearing and hearing.claim else None
            if hearing and ruling:
                outcome = self._outcome(hearing, ruling)
            else:
                outcome = self._by_rules.get(segment) or not_reached(assertion)
            is_open = outcome.is_statement and outcome.verdict == "unjudged"
            is_unheard = hearing and hearing.claim and not ruling and not outcome.failed
            is_not_reached = hearing is None and assertion.meaning
            unruled += bool(is_open or is_unheard or is_not_reached)
            outcomes[segment] = outcome
            if hearing and outcome.failed and MARKED_BY_WRITER not in assertion.faults:
                sections = hearing.review.sections if hearing.review else ()
                words = assertion.meaning or "The list of sources"
                failures.append(Failure(segment, words, outcome, sections))
        answer = replace(self._answer, outcomes=outcomes)
        on_answer = rulings.get(self._answer_claim) if self._answer_claim else None
        return Checked(
            answer=answer,
            published=publish(answer),
            failures=failures,
            cites_a_page=any(each.references for each in self._assertions.values())
            or any(each.pages for each in outcomes.values())
            or bool(answer.fields and answer.pages),
            unruled=unruled,
            has_rulings=any(r for claim, r in rulings.items() if claim.kind == "statement"),
            answered=on_answer.verdict == "supported" if on_answer else None,
        )

    def _enter(self, segment: Segment, found: Review | None) -> None:
        """Record what the rules found for a segment, and its verdict if no judge should rule."""
        assertion = self._assertions[segment]
        needed = [] if found else self._background.in_need(assertion)
        hearing = Hearing(assertion, found, list(dict.fromkeys(f.figure.written for f in needed)))
        is_disproved = assertion.faults or (found and found.is_disproved)
        if self._checker.judging and assertion.meaning and not is_disproved:
            hearing = self._with_claim(hearing, self._checker.judging.room)
        self._hearings[segment] = hearing
        # Finding a quote's link takes a while too, so it is done here, before the deadline.
        self._by_rules[segment] = self._outcome(hearing, None)

    def _with_claim(self, hearing: Hearing, room: int) -> Hearing:
        """The hearing with what the judge is to read, in at most `room` characters of evidence."""
        assertion, found = hearing.assertion, hearing.review
        if found is None:
            # With no evidence, a judge can still say that a figure claims nothing: "two searches".
            sections = self._for_uncited if self._writer != "other" else []
            if not (sections or (hearing.uncited_figures and self._writer != "other")):
                return hearing
            evidence = grounds.best_sentences(assertion, sections, room=room)
            found = review(
                assertion, list(dict.fromkeys(s.section for s in evidence)), self._background
            )
        elif whole := [self._pages[n] for n, passage in assertion.references if passage is None]:
            instead = [each.instead for each in found.objections if each.instead]
            named = [self._pages[n].sections[p] for n, p in assertion.references if p is not None]
            first = [*found.support, *instead, *(s for each in named for s in each.sentences)]
            evidence = grounds.from_pages(assertion, list(dict.fromkeys(whole)), first, room)
        else:
            evidence = grounds.cited_passages(assertion, found.sections, room)
        if labels := [
            each for each in assertion.row_references if each not in assertion.references
        ]:
            for_label = grounds.for_row_label(assertion, labels, self._pages)
            evidence = list(dict.fromkeys([*evidence, *for_label]))
        objection = "; ".join(dict.fromkeys(each.what for each in found.objections))
        if self._writer == "researcher" and hearing.uncited_figures and not assertion.is_field:
            objection = objection or "it has a figure and no citation"
        is_aside = assertion.is_title or assertion.is_admission
        claim = Claim(
            text=assertion.meaning,
            evidence=tuple(sentence.for_judge for sentence in evidence),
            context="\n".join(filter(None, (self._goal, assertion.context))),
            objection=objection or None,
            needs_support=bool(
                assertion.is_field or hearing.uncited_figures or (hearing.review and not is_aside)
            ),
            closest=tuple(n for n, sentence in enumerate(evidence) if sentence in found.support),
        )
        return replace(hearing, claim=claim, evidence=evidence)

    @cached_property
    def _for_uncited(self) -> list[PageSection]:
        """What an uncited statement is judged against: the passages that the rest cites.

        For a parent's answer or typed output, it is all the evidence that there is.
        """
        if self._writer == "parent" or self._answer.fields:
            return [each for page in self._pages.values() for each in page.sections.values()]
        reviews = (hearing.review for hearing in self._hearings.values() if hearing.review)
        return list(dict.fromkeys(section for each in reviews for section in each.sections))

    @cached_property
    def _goal(self) -> str:
        goal, last = self._checker.goal, self._checker.last_question
        lines = [f"Goal: {_both_ends(goal, _GOAL_CHARS)}"] if goal else []
        if last and last != goal:
            lines.append(f"The user's last question: {_both_ends(last, _GOAL_CHARS)}")
        return "\n".join(lines)

    @cached_property
    def _answer_claim(self) -> Claim | None:
        if not (self._goal and self._checker.asks_if_answered):
            return None
        text = " ".join(a.meaning or segment.words for segment, a in self._assertions.items())
        text = one_line(text, _ANSWER_CHARS)
        return Claim(text=text, evidence=(), kind="answer", context=self._goal) if text else None

    def _outcome(self, hearing: Hearing, ruling: Ruling | None) -> Outcome:
        return outcome_of(hearing, ruling, self._quote, links_unread=self._writer == "other")

    def _from_its_page(self, sentence: Sentence) -> Quote:
        section, unit = sentence.section, sentence.unit
        return self._quoters[section.page.read.number].quote(section.passage, unit.text, unit)
