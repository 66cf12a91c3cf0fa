"""Holding an answer to the pages that it cites."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Container, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from pi_web_research.citations.evidence import Evidence
from pi_web_research.citations.figures import Figure, figures_in, keys_of_date
from pi_web_research.citations.markers import (
    HELD_URL,
    OWN_NUMBER,
    TOKEN,
    UNREAD_URL,
    defuse,
)
from pi_web_research.citations.quotes import Sentence, quote_of
from pi_web_research.citations.resolving import Resolver
from pi_web_research.citations.sanitising import visible
from pi_web_research.citations.statements import (
    CALCULATED,
    MARK,
    Statement,
    parse,
    words_of,
)
from pi_web_research.citations.writing import written
from pi_web_research.text.cleaning import one_line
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
_NOT_READ = "it cites a page that was not read"
_NO_ID = "it cites a number, not a passage id"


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

    statement: Statement
    words: str
    figures: list[Figure]
    references: list[str]
    """The sound ones, its own or borrowed. Emptied when they fail to confirm it."""
    reasons: list[str]
    support: dict[int, list[Sentence]] = field(default_factory=dict)

    def pages(self) -> list[int]:
        return list(dict.fromkeys(int(ref.partition(".")[0]) for ref in self.references))

    def reject(self, reason: str) -> None:
        self.reasons.append(reason)
        self.references = []


async def check_draft(
    answer: str, pages: Sequence[ReadPage], *, today: date, judge: Supports | None = None
) -> Checked:
    """Check each statement's citations and figures, then ask `judge` about those that passed."""
    resolver = Resolver(pages)
    text = await asyncio.to_thread(resolver.resolve, answer)
    claims = await asyncio.to_thread(_claims, text, resolver.citable, today)
    cites_a_read_page = any(claim.references for claim in claims)
    evidence = {read.number: Evidence(read, today) for read in pages}
    for number, page in evidence.items():
        await page.look_for([f for c in claims if number in c.pages() for f in c.figures])
    await asyncio.to_thread(_apply_rules, claims, evidence)
    if judge:
        await _apply_verdicts(claims, evidence, judge)
    faults = [(url, "no page that was read holds this URL") for url in resolver.removed_from_code]
    return await asyncio.to_thread(_result, text, claims, evidence, faults, cites_a_read_page)


def _claims(text: str, citable: Container[str], today: date) -> list[_Claim]:
    statements = [statement for block in parse(text) for statement in block.statements]
    return [_claim(statement, citable, today) for statement in statements if statement.text]


def _claim(statement: Statement, citable: Container[str], today: date) -> _Claim:
    offered = statement.references or [r for lender in statement.lenders for r in lender.references]
    sound = [reference for reference in dict.fromkeys(offered) if reference in citable]
    reasons = [_why_not(ref, bool(sound)) for ref in statement.references if ref not in citable]
    figures = figures_in(TOKEN.sub(" ; ", statement.text))
    figures = [figure for figure in figures if not figure.is_in({str(statement.count)})]
    if not statement.references or not sound:
        figures = [figure for figure in figures if figure.needs_citation]
    if sound and CALCULATED.search(statement.text):
        figures = []
    claim = _Claim(statement, words_of(statement.text), figures, sound, list(filter(None, reasons)))
    if MARK in statement.text:
        claim.references, claim.figures = [], []
    elif not sound and not claim.reasons and (loose := _not_today(figures, today)):
        claim.reject(f"it gives {_listing(loose)} with no citation")
    return claim


def _not_today(figures: list[Figure], today: date) -> list[Figure]:
    """The figures other than today's date. A bare year is too common to be taken for it."""
    keys = keys_of_date(today) - {str(today.year)}
    return [figure for figure in figures if not figure.is_in(keys)]


def _why_not(reference: str, has_sound_citation: bool) -> str | None:
    """Beside a sound citation, a page's own URL or footnote number is only copied text."""
    if reference in (HELD_URL, OWN_NUMBER):
        return None if has_sound_citation else _NOT_READ if reference == HELD_URL else _NO_ID
    if reference == UNREAD_URL:
        return _NOT_READ
    return f"S{reference} is not a {'passage that was shown' if '.' in reference else 'read page'}"


def _apply_rules(claims: list[_Claim], evidence: dict[int, Evidence]) -> None:
    for claim in claims:
        cited = [evidence[number] for number in claim.pages()]
        missing = [f for f in claim.figures if not any(f.is_in(page.keys) for page in cited)]
        if cited and missing:
            names = " or ".join(f"S{number}" for number in claim.pages())
            claim.reject(f"{_listing(missing)} not found in {names}")
        elif (meaning := claim.statement.context or claim.words) and _needs_support(claim):
            claim.support = {
                page.read.number: page.support(meaning, claim.figures, claim.references)
                for page in cited
            }


def _needs_support(claim: _Claim) -> bool:
    statement = claim.statement
    if statement.references or claim.figures:
        return True
    # A citation on a line of its own has no words, so those that it covers speak for it.
    is_sole_use = any(not (lender.context or words_of(lender.text)) for lender in statement.lenders)
    return not statement.is_outline and (is_sole_use or len(claim.words) >= _SHORTEST_JUDGED)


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
        statement = claim.statement
        is_exempt = claim.reasons or statement.is_outline or CALCULATED.search(statement.text)
        if claim.support and not is_exempt:
            question = (statement.context or claim.words, _cited_text(claim, evidence))
            questions.setdefault(question, []).append(claim)
    return questions


def _cited_text(claim: _Claim, evidence: dict[int, Evidence]) -> str:
    parts = []
    for number, sentences in claim.support.items():
        page = evidence[number]
        passages = page.cited_passages(claim.references) + [s.passage for s in sentences]
        parts.append(page.read.page.title)
        parts += [f"{passage.heading}\n{passage.text}".strip() for passage in passages]
    return defuse(visible("\n\n".join(filter(None, dict.fromkeys(parts)))[:_LONGEST_EVIDENCE]))


def _result(
    text: str,
    claims: list[_Claim],
    evidence: dict[int, Evidence],
    faults_in_code: list[tuple[str, str]],
    cites_a_read_page: bool,
) -> Checked:
    outcomes = {
        c.statement: (c.pages() if c.support or c.statement.references else [], bool(c.reasons))
        for c in claims
    }
    final, order = written(text, outcomes)
    faults = [
        (
            claim.statement.context or claim.words or "The list of sources",
            "; ".join(dict.fromkeys(claim.reasons)),
        )
        for claim in claims
        if claim.reasons
    ]
    faults = [
        (one_line(subject, _LONGEST_QUOTED), one_line(reason, _LONGEST_QUOTED))
        for subject, reason in faults + faults_in_code
    ]
    status: Literal["verified", "partial"] = "partial" if faults or MARK in text else "verified"
    return Checked(
        text=final,
        status=status if cites_a_read_page else "unverified",
        cited=[(evidence[n].read, _quotes(evidence[n], claims)) for n in order],
        correction=_correction(faults) if faults else None,
        faults=faults,
        uncited=sum(map(_is_uncited, claims)),
    )


def _is_uncited(claim: _Claim) -> bool:
    statement = claim.statement
    is_settled = claim.references or claim.reasons or MARK in statement.text
    is_prose = not statement.is_outline and not statement.context
    return bool(not is_settled and is_prose and re.search(r"\w", claim.words))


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
