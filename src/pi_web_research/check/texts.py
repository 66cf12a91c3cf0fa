"""Checking what someone else wrote: against the pages that it links, or against stored quotes."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date

from pi_web_research.answer.markers import (
    Reference,
)
from pi_web_research.answer.parsing import ParsedText, resolve_text
from pi_web_research.answer.quotes import page_of_quotes
from pi_web_research.check.check import claims_of
from pi_web_research.check.checked import Checked, assemble
from pi_web_research.check.rules.background import Background
from pi_web_research.check.rules.claims import Claim
from pi_web_research.check.rules.evidence import Sentence
from pi_web_research.check.verdicts import Judge, check_claims, check_claims_now
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.report import Quote, Source, Statement

# A statement repeats another if it has this share of its terms.
_REPEATS = 0.8


async def check_text(
    text: ParsedText,
    pages: Sequence[ReadPage],
    *,
    today: date,
    failures: Mapping[str, str] | None = None,
    for_uncited: Sequence[int] = (),
    judge: Judge | None = None,
) -> Checked:
    """Check each statement against the whole of the pages that it links.

    Args:
        pages: Each with the URLs by which the text names it among its `aliases`.
        failures: Why each other URL could not be read.
        for_uncited: The numbers of the pages against which uncited statements are checked.
    """
    answer = await asyncio.to_thread(resolve_text, text, pages, failures or {})
    claims = await asyncio.to_thread(claims_of, answer.segments)
    earlier: dict[int, list[int]] = {}  # The pages that each block has cited so far.
    for segment, claim in claims.items():
        cited = earlier.setdefault(id(segment.block), [])
        cited += [reference.page for reference in claim.references if reference.page not in cited]
        # People link a source once, and go on from it.
        if claim.meaning or claim.figures:
            claim = _held_to(claim, [*for_uncited, *(cited if claim.figures else ())])
        claims[segment] = claim
    background = Background("", today)
    findings = await check_claims(list(claims.values()), pages, background, judge, whole_pages=True)
    return await asyncio.to_thread(assemble, dict(zip(claims, findings, strict=True)), pages)


def check_against_quotes(
    text: ParsedText,
    sources: Sequence[Source],
    *,
    today: date,
    goal: str = "",
    earlier: Sequence[Statement] = (),
) -> Checked:
    """Check a text whose `[n]` is a `Source.number`, with the sources' quotes as its evidence.

    The sources have one number each, which is also that of their `ReadPage` in the result. What
    repeats an `earlier` statement that was unconfirmed or calculated keeps that verdict.
    """
    numbered = {source.number or n: source for n, source in enumerate(sources, 1)}
    pages = [ReadPage(number, page_of_quotes(source)) for number, source in numbered.items()]
    claims = claims_of(resolve_text(text, pages, {}, numbered=True).segments)
    background = Background(goal, today)
    settled = [(Claim(s.text), s) for s in earlier if s.verdict in ("unconfirmed", "calculated")]
    for segment, claim in claims.items():
        claim = _held_to(claim, list(numbered)) if background.in_need(claim) else claim
        claims[segment] = _as_before(claim, settled)
    findings = check_claims_now(list(claims.values()), pages, background)

    def stored(sentence: Sentence) -> Quote:
        section = sentence.section
        return numbered[section.page.read.number].quotes[section.passage.number - 1]

    return assemble(dict(zip(claims, findings, strict=True)), pages, quote=stored)


def _held_to(claim: Claim, pages: Sequence[int]) -> Claim:
    if claim.references or claim.faults:
        return claim
    return replace(claim, references=tuple(map(Reference, pages)))


def _as_before(claim: Claim, settled: Sequence[tuple[Claim, Statement]]) -> Claim:
    numbers = {number for each in claim.figures for number in each.figure.numbers}
    for other, statement in settled:
        has_figures = all(each.figure.numbers & numbers for each in other.figures)
        shared, fewest = other.terms & claim.terms, min(len(other.terms), len(claim.terms))
        if not has_figures or not shared or len(shared) < _REPEATS * fewest:
            continue
        if statement.verdict == "unconfirmed":
            return replace(claim, references=(), faults=("the research did not confirm it",))
        known = {number for each in other.figures for number in each.figure.numbers}
        if other.figures and all(each.figure.numbers & known for each in claim.figures):
            claim = replace(claim, is_calculated=True)
    return claim
