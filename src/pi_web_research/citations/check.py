"""Holding an answer to the pages that it cites."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from pi_web_research.citations.evidence import Evidence
from pi_web_research.citations.figures import Figure, figures_in, keys_of_date
from pi_web_research.citations.markdown import parse
from pi_web_research.citations.markers import Fault, Reference, defuse
from pi_web_research.citations.quotes import Sentence, quote_of
from pi_web_research.citations.resolving import Resolver
from pi_web_research.citations.sanitising import safe_code, without_funnel
from pi_web_research.citations.statements import Segment, segments_of
from pi_web_research.citations.thinking import without_thinking
from pi_web_research.citations.writing import Outcome, write
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.blocks import plain_text
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.report import Quote

Supports = Callable[[Sequence[tuple[str, str]]], Awaitable[Sequence[bool | None]]]

# The request for correction stays near 2,500 characters, which a small model can still act on.
_MOST_FAULTS = 8
_LONGEST_QUOTED = 150
# A shorter sentence with no figure or citation of its own, such as "Yes.", is not worth a verdict.
_SHORTEST_JUDGED = 30
# About two reads' worth of passages.
_LONGEST_EVIDENCE = 10_000
_WRAPPED_ANSWER = re.compile(r"(?s)\A(`{3,})(?:markdown|md)\n(.*)\n\1\Z")


@dataclass(frozen=True)
class Checked:
    """An answer after the check."""

    text: str
    """The answer as it stands if no correction follows."""
    status: Literal["verified", "partial", "unverified"]
    cited: list[tuple[ReadPage, list[Quote]]]
    """`[1]` in `text` is the first."""
    correction: str | None
    """What to ask of the subagent; `None` when nothing failed."""
    faults: list[tuple[str, str]]
    """Each failing statement, and why."""
    uncited: int
    """The statements that have no figure and no citation."""

    @property
    def has_words(self) -> bool:
        """False for nothing but citations, which pass every check and answer nothing."""
        return bool(re.sub(r"(?m)^Source (?=\[)|\[\d+\]|[\s.,]", "", self.text))


@dataclass
class _Claim:
    """A statement on its way through the check."""

    segment: Segment
    figures: list[Figure]
    references: list[Reference]
    """The sound ones, its own or those that cover it. Emptied when they fail to confirm it."""
    reasons: list[str]
    support: dict[int, list[Sentence]] = field(default_factory=dict)

    @property
    def meaning(self) -> str:
        return (
            "" if self.segment.block.kind == "code" else self.segment.context or self.segment.words
        )

    def pages(self) -> list[int]:
        return list(dict.fromkeys(reference.page for reference in self.references))

    def reject(self, reason: str) -> None:
        self.reasons.append(reason)
        self.references = []


async def check_draft(
    answer: str, pages: Sequence[ReadPage], *, today: date, judge: Supports | None = None
) -> Checked:
    """Check each statement's citations and figures, then ask `judge` about those that passed."""
    resolver = Resolver(pages)
    claims = await asyncio.to_thread(_claims, answer, resolver, today)
    cites_a_read_page = any(claim.references for claim in claims)
    evidence = {read.number: Evidence(read, today) for read in pages}
    for number, page in evidence.items():
        await page.look_for([f for c in claims if number in c.pages() for f in c.figures])
    await asyncio.to_thread(_apply_rules, claims, evidence)
    if judge:
        await _apply_verdicts(claims, evidence, judge)
    faults = [(url, "no page that was read holds this URL") for url in resolver.removed_from_code]
    return await asyncio.to_thread(_result, claims, evidence, faults, cites_a_read_page)


def _claims(answer: str, resolver: Resolver, today: date) -> list[_Claim]:
    text = without_funnel(_WRAPPED_ANSWER.sub(r"\2", without_thinking(answer)))
    blocks = resolver.resolve(list(safe_code(parse(text))))
    return [_claim(segment, today) for segment in segments_of(blocks)]


def _claim(segment: Segment, today: date) -> _Claim:
    offered = segment.cites or [cite for cover in segment.covered_by for cite in cover.cites]
    sound = [cite for cite in dict.fromkeys(offered) if isinstance(cite, Reference)]
    faults = [cite for cite in segment.cites if isinstance(cite, Fault)]
    reasons = [fault.reason for fault in faults if not (sound and fault.may_be_copied)]
    figures = figures_in(" ; ".join(p.text for p in segment.pieces if p.kind == "prose"))
    figures = [figure for figure in figures if not figure.is_in({str(segment.count)})]
    if not segment.cites or not sound:
        figures = [figure for figure in figures if figure.needs_citation]
    claim = _Claim(segment, [] if sound and segment.is_calculated else figures, sound, reasons)
    if segment.is_marked:
        claim.references, claim.figures = [], []
    elif not sound and not claim.reasons and (loose := _not_today(figures, today)):
        claim.reject(f"it gives {_listing(loose)} with no citation")
    return claim


def _not_today(figures: list[Figure], today: date) -> list[Figure]:
    """The figures other than today's date. A bare year is too common to be taken for it."""
    keys = keys_of_date(today) - {str(today.year)}
    return [figure for figure in figures if not figure.is_in(keys)]


def _apply_rules(claims: list[_Claim], evidence: dict[int, Evidence]) -> None:
    for claim in claims:
        cited = [evidence[number] for number in claim.pages()]
        missing = [f for f in claim.figures if not any(f.is_in(page.keys) for page in cited)]
        if cited and missing:
            names = " or ".join(f"S{number}" for number in claim.pages())
            claim.reject(f"{_listing(missing)} not found in {names}")
        elif claim.meaning and _needs_support(claim):
            claim.support = {
                page.read.number: page.support(claim.meaning, claim.figures, claim.references)
                for page in cited
            }


def _needs_support(claim: _Claim) -> bool:
    segment = claim.segment
    if segment.cites or claim.figures:
        return True
    # A citation on a line of its own has no words, so those that it covers speak for it.
    is_sole_use = any(cover.only_cites for cover in segment.covered_by)
    return not segment.is_outline and (is_sole_use or len(segment.words) >= _SHORTEST_JUDGED)


async def _apply_verdicts(
    claims: list[_Claim], evidence: dict[int, Evidence], judge: Supports
) -> None:
    questions = await asyncio.to_thread(_questions, claims, evidence)
    if not questions:
        return
    verdicts = await judge(list(questions))
    for asked, verdict in zip(questions.values(), verdicts, strict=False):
        if verdict is False:
            for claim in asked:
                claim.reject("the cited passage does not support it")


def _questions(
    claims: list[_Claim], evidence: dict[int, Evidence]
) -> dict[tuple[str, str], list[_Claim]]:
    """Each pair of a statement and what it cites, with the claims that hang on its verdict."""
    questions: dict[tuple[str, str], list[_Claim]] = {}
    for claim in claims:
        is_exempt = claim.reasons or claim.segment.is_outline or claim.segment.is_calculated
        if claim.support and not is_exempt:
            question = (claim.meaning, _cited_text(claim, evidence))
            questions.setdefault(question, []).append(claim)
    return questions


def _cited_text(claim: _Claim, evidence: dict[int, Evidence]) -> str:
    parts = []
    for number, sentences in claim.support.items():
        page = evidence[number]
        passages = page.cited_passages(claim.references) + [s.passage for s in sentences]
        parts.append(page.read.page.title)
        parts += [f"{p.heading}\n{plain_text(p.blocks)}".strip() for p in passages]
    return defuse("\n\n".join(filter(None, dict.fromkeys(parts)))[:_LONGEST_EVIDENCE])


def _result(
    claims: list[_Claim],
    evidence: dict[int, Evidence],
    faults_in_code: list[tuple[str, str]],
    cites_a_read_page: bool,
) -> Checked:
    written = write(
        {
            c.segment: Outcome(c.pages() if c.support or c.segment.cites else [], bool(c.reasons))
            for c in claims
        }
    )
    faults = [
        (claim.meaning or "The list of sources", "; ".join(dict.fromkeys(claim.reasons)))
        for claim in claims
        if claim.reasons
    ]
    faults = [
        (one_line(subject, _LONGEST_QUOTED), one_line(reason, _LONGEST_QUOTED))
        for subject, reason in faults + faults_in_code
    ]
    status: Literal["verified", "partial"] = (
        "partial" if faults or any(c.segment.is_marked for c in claims) else "verified"
    )
    return Checked(
        text=written.text,
        status=status if cites_a_read_page else "unverified",
        cited=[(evidence[n].read, _quotes(evidence[n], claims)) for n in written.pages],
        correction=_correction(faults) if faults else None,
        faults=faults,
        uncited=sum(map(_is_uncited, claims)),
    )


def _is_uncited(claim: _Claim) -> bool:
    segment = claim.segment
    is_settled = claim.references or claim.reasons or segment.is_marked
    is_prose = not segment.is_outline and not segment.context
    return bool(not is_settled and is_prose and re.search(r"\w", claim.meaning))


def _quotes(page: Evidence, claims: list[_Claim]) -> list[Quote]:
    read = page.read
    sentences = [s for c in claims if c.references for s in c.support.get(read.number, ())]
    # A citation under a block of code has no statement to choose by.
    sentences = sentences or page.support("", [], [r for c in claims for r in c.references])
    return [quote_of(read.page, s.passage, s.text) for s in dict.fromkeys(sentences)]


def _correction(faults: list[tuple[str, str]]) -> str:
    lines = [f'- "{statement}": {reason}.' for statement, reason in faults[:_MOST_FAULTS]]
    if len(faults) > _MOST_FAULTS:
        lines.append(f"- And {len(faults) - _MOST_FAULTS} more.")
    return (
        "These statements failed the citation check:\n"
        + "\n".join(lines)
        + "\nWrite the whole answer again. Cite only the ids of passages that you were shown, and "
        "give figures as the page gives them. Put (calculated) after a figure that you worked out "
        "from cited ones. Leave out what no passage supports. Do not mention this check."
    )


def _listing(figures: Sequence[Figure]) -> str:
    return ", ".join(dict.fromkeys(f'"{figure.written}"' for figure in figures))
