"""The check itself: claims and pages in, a finding for each claim out. It knows nothing of runs."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from pi_web_research.answer.markers import defuse
from pi_web_research.check.figures.comparing import confirms
from pi_web_research.check.rules.background import Background
from pi_web_research.check.rules.claims import Asserted, Claim
from pi_web_research.check.rules.evidence import PageEvidence, Section, Sentence
from pi_web_research.check.rules.review import Objection, Review, closest, review
from pi_web_research.check.rules.search import find_passages, mend
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.report import Verdict

Reviews = dict[Claim, Review | None]
"""`None` for a claim that cites nothing."""

# About two reads' worth of passages.
_LONGEST_PREMISE = 10_000
_LONGEST_INSTEAD = 300
# A thread cannot be stopped, so it is given only as much work as takes a moment.
_STEPS_AT_ONCE = 50
# Among this many earlier statements with the same figure is the one that it repeats.
_MOST_EARLIER = 20


@dataclass(frozen=True)
class Judge:
    """A model that reads a statement beside what it cites."""

    ask: Callable[[Sequence[tuple[str, str]]], Awaitable[Sequence[float | None]]]
    """For each statement and its premise, how likely it is supported; `None` if not judged."""
    fails_below: float = 0.5
    rescues_above: float | None = None
    """From here up it overrules the rules. With `None` it is not asked about what they flag."""


@dataclass(frozen=True)
class Finding:
    """What the check made of a claim."""

    verdict: Verdict
    reason: str | None = None
    support: Sequence[Sentence] = ()
    """The sentences to quote. An unconfirmed claim has some if only one of its citations failed."""
    pages: Sequence[int] = ()
    """The pages that it may cite."""
    is_statement: bool = True
    """False for what claims nothing: a plain heading, an example, a citation alone."""
    cites_a_page: bool = False
    is_judged: bool = False


async def check_claims(
    claims: Sequence[Claim],
    pages: Sequence[ReadPage],
    background: Background,
    judge: Judge | None = None,
    *,
    whole_pages: bool = False,
) -> list[Finding]:
    """A finding for each claim: by the rules, which run off the event loop, and then the judge.

    The evidence is the shown passages, any of which may stand in for a cited one. With
    `whole_pages` it is all of each page, and a claim is held to the pages that it cites.
    """
    reviews: Reviews = {}
    steps = _apply_rules(claims, pages, background, reviews, whole_pages=whole_pages)
    while await asyncio.to_thread(list, islice(steps, _STEPS_AT_ONCE)):
        pass
    judged = await _apply_judge(reviews, judge) if judge else set()
    return await asyncio.to_thread(_findings, reviews, background, judged)


def check_claims_now(
    claims: Sequence[Claim], pages: Sequence[ReadPage], background: Background
) -> list[Finding]:
    """`check_claims` by the rules alone, against whole pages that are small."""
    reviews: Reviews = {}
    list(_apply_rules(claims, pages, background, reviews, whole_pages=True))
    return _findings(reviews, background, set())


def _apply_rules(
    claims: Sequence[Claim],
    pages: Sequence[ReadPage],
    background: Background,
    reviews: Reviews,
    *,
    whole_pages: bool,
) -> Iterator[object]:
    """Fill `reviews`, yielding after each small step."""
    evidence = {read.number: PageEvidence(read, is_whole=whole_pages) for read in pages}
    for page in {ref.page for claim in claims for ref in claim.references if ref.passage is None}:
        yield from (section.terms for section in evidence[page].sections.values())
    for claim in claims:
        result = None
        if claim.references and not (claim.borrows and claim.is_admission):
            result = _review(claim, evidence, background)
        if result and result.objections and not whole_pages:
            result = mend(claim, result, list(evidence.values()), background) or result
        reviews[claim] = result
        yield claim
    passed = _Passed(reviews)
    for claim in claims:
        if not claim.references and not claim.faults:
            reviews[claim] = passed.repeated_by(claim, background)
            yield claim


def _review(claim: Claim, evidence: dict[int, PageEvidence], background: Background) -> Review:
    named = [evidence[page].sections[n] for page, n in claim.references if n is not None]
    whole = [evidence[page] for page, n in claim.references if n is None]
    if not whole:
        return review(claim, named, background)
    return find_passages(claim, named, whole, background)


class _Passed:
    """The claims that passed, which a later one may repeat without citing again."""

    def __init__(self, reviews: Reviews) -> None:
        self._by_number: dict[object, list[tuple[Claim, Review]]] = {}
        for claim, result in reviews.items():
            if result and not result.objections and not claim.faults:
                for key in {key for each in claim.figures for key in each.figure.numbers}:
                    self._by_number.setdefault(key, []).append((claim, result))

    def repeated_by(self, claim: Claim, background: Background) -> Review | None:
        """The claim beside the passages of those that it repeats, if they bear it out."""
        sections: dict[Section, None] = {}
        is_calculated = False
        for asserted in background.in_need(claim):
            earlier = [
                (other, result)
                for key in asserted.figure.numbers
                for other, result in self._by_number.get(key, ())[:_MOST_EARLIER]
                if any(_repeats(asserted, each) for each in other.figures)
            ]
            if not earlier:
                return None
            other, result = max(earlier, key=lambda pair: len(pair[0].terms & claim.terms))
            sections |= dict.fromkeys(result.sections)
            is_calculated |= other.is_calculated
        if not sections:
            return None
        result = review(
            replace(claim, is_calculated=is_calculated, borrows=True), list(sections), background
        )
        return None if result.objections else result


def _repeats(later: Asserted, earlier: Asserted) -> bool:
    """Whether it is the same figure, as "63 valves" after "63 kg" is not."""
    noun = frozenset() if later.figure.dimensions else later.around.after
    counts_another = noun and earlier.figure.dimensions and not noun & earlier.around.clause
    return confirms(earlier.figure, later.figure) and not counts_another


async def _apply_judge(reviews: Reviews, judge: Judge) -> set[Claim]:
    """Let the judge add an objection, or overrule those of the rules. Returns whom it judged."""
    asked: dict[tuple[str, str], list[tuple[Claim, Review]]] = {}
    may_rescue = judge.rescues_above is not None
    for claim, result in reviews.items():
        is_settled = claim.faults or not claim.meaning
        if is_settled or not result or not result.sections or result.is_calculated:
            continue
        if all(may_rescue and objection.kind != "other unit" for objection in result.objections):
            asked.setdefault((claim.meaning, _premise(result.sections)), []).append((claim, result))
    judged = set()
    answers = await judge.ask(list(asked)) if asked else []
    for pairs, likelihood in zip(asked.values(), answers, strict=False):
        if likelihood is None:
            continue
        for claim, result in pairs:
            judged.add(claim)
            if not result.objections and likelihood < judge.fails_below:
                what = "the cited passage does not support it"
                result.objections = [Objection(what, closest(claim, result.sections))]
            elif judge.rescues_above is not None and likelihood >= judge.rescues_above:
                result.objections = []
    return judged


def _premise(sections: Sequence[Section]) -> str:
    parts = [part for s in sections for part in (s.page.read.page.title, s.premise)]
    return defuse("\n\n".join(filter(None, dict.fromkeys(parts)))[:_LONGEST_PREMISE])


def _findings(reviews: Reviews, background: Background, judged: set[Claim]) -> list[Finding]:
    return [
        replace(
            _finding(claim, result, background),
            is_statement=bool(re.search(r"\w", claim.text)),
            cites_a_page=bool(claim.references),
            is_judged=claim in judged,
        )
        for claim, result in reviews.items()
    ]


def _finding(claim: Claim, result: Review | None, background: Background) -> Finding:
    reasons = list(claim.faults)
    if result is None:
        if not reasons and (figures := background.in_need(claim)):
            listed = ", ".join(dict.fromkeys(f'"{each.figure.written}"' for each in figures))
            reasons.append(f"it gives {listed} with no citation")
        return Finding("unconfirmed", "; ".join(reasons)) if reasons else Finding("uncited")
    if result.objections:
        reason = "; ".join(dict.fromkeys(reasons + [each.what for each in result.objections]))
        if instead := next((each.instead for each in result.objections if each.instead), None):
            said = defuse(one_line(instead.unit.reading, _LONGEST_INSTEAD))
            reason += f". The passage says: “{said}”"
        return Finding("unconfirmed", reason)
    support = list(result.support)
    quoted = [sentence.section for sentence in support]
    cited = quoted if claim.borrows and support else [*quoted, *result.sections]
    pages = list(dict.fromkeys(section.page.read.number for section in cited))
    for page in sorted(set(pages) - {section.page.read.number for section in quoted}):
        sections = [section for section in result.sections if section.page.read.number == page]
        # What the subagent itself chose is worth a quote even if it shares no word.
        chosen = [] if sections[0].page.is_whole else sections[0].sentences[:1]
        support += [nearest] if (nearest := closest(claim, sections)) else chosen
    if reasons:
        return Finding("unconfirmed", "; ".join(reasons), support, pages)
    return Finding("calculated" if result.is_calculated else "supported", None, support, pages)
