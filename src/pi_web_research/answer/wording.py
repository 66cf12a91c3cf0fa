"""The words in which a report's text, the terminal and the exports all give its results."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Protocol

from pi_web_research.answer.markers import UNJUDGED
from pi_web_research.answer.publishing import marks_unjudged
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.report import (
    PASSAGE_SAYS,
    TIER_NOTES,
    Details,
    Lead,
    Problem,
    Quote,
    Section,
    Source,
    Statement,
    Status,
    Verdict,
)

NOT_ANSWERED = "What was asked was not found, or only in part."
VERDICT_SIGNS: dict[Verdict, str] = {
    "unconfirmed": "!",
    "unjudged": "?",
    "supported": "✓",
    "calculated": "=",
    "uncited": "–",
}
"""The verdicts that need attention come first. A sign serves those who cannot tell its colour."""

_PROBLEMS: dict[Problem, str] = {
    "contradicted": "The source says otherwise.",
    "not_stated": "The source does not say this.",
    "no_citation": "It has no source.",
    "unreadable_source": "Its source could not be read.",
}
_GET_A_JUDGE = "To get a judge, set PI_WEB_RESEARCH_JUDGE or pass --judge."


class ReportFields(Protocol):
    """What the writers read of a `Report`. It imports them, so they cannot import it."""

    text: str
    answer: str
    status: Status
    reason: str | None
    answered: bool | None
    title: str
    goal: str
    created: datetime | None
    statements: list[Statement]
    sections: list[Section]
    sources: list[Source]
    leads: list[Lead]
    categories: dict[str, str]
    not_found: list[str]
    warnings: list[str]
    details: Details


def judging_note(report: ReportFields) -> str:
    """Why an answer, or part of it, has no judge's ruling, and how to get one. It may be empty."""
    verdicts = {statement.verdict for statement in report.statements}
    if report.reason or "unjudged" not in verdicts:
        return one_line(report.reason or "")
    if marks_unjudged(verdicts):
        return f"The judge gave no ruling on the statements marked {UNJUDGED}."
    which = "the other statements" if "unconfirmed" in verdicts else "the statements"
    return f"No judge ruled on {which}. {'' if report.details.judge else _GET_A_JUDGE}".strip()


def warnings(report: ReportFields) -> list[str]:
    """The warnings for a reader, without the note on tiers that holds for most runs."""
    return [warning for warning in report.warnings if warning not in TIER_NOTES]


def not_found(report: ReportFields) -> list[str]:
    """The categories and fields that were wanted, and then what each section lacks."""
    described = report.categories
    wanted = [f"{n}: {described[n]}" if n in described else n for n in report.not_found]
    return wanted + [f"{s.title}: {gap}" for s in report.sections for gap in s.not_found]


def by_verdict(statements: Sequence[Statement]) -> dict[Verdict, list[Statement]]:
    """The statements under each verdict that occurs."""
    groups = {v: [each for each in statements if each.verdict == v] for v in VERDICT_SIGNS}
    return {verdict: group for verdict, group in groups.items() if group}


def with_cell(statement: Statement) -> str:
    """Away from its table, a cell means nothing without its row and column."""
    return f"{statement.cell}: {statement.text}" if statement.cell else statement.text


def why(statement: Statement) -> str:
    """A statement's `problem` and `reason` as whole sentences. It is empty if it has neither."""
    problem = _PROBLEMS[statement.problem] if statement.problem else ""
    reason = one_line(statement.reason or "")
    if any(quote.text for quote in statement.against):  # `evidence` gives those words whole.
        reason = reason.partition(PASSAGE_SAYS)[0]
    if re.match(r"[a-z]+ ", reason):  # A name such as `max_wal_size` or `iOS` keeps its case.
        reason = reason[0].upper() + reason[1:]
    if reason and not re.search(r"[.!?。…][”\"]?\Z", reason):
        reason += "."
    is_repeated = reason.startswith(problem.rstrip("."))
    return reason if is_repeated else f"{problem} {reason}".strip()


def evidence(statement: Statement) -> list[tuple[str, list[Quote]]]:
    """A statement's quotes in groups, each with a caption where one is needed."""
    captions = {"unjudged": "The closest sentences", "unconfirmed": "It also cites"}
    groups = [
        ("The page says", [quote for quote in statement.against if quote.text]),
        ("It cites", [quote for quote in statement.against if not quote.text]),
        (captions.get(statement.verdict, ""), statement.quotes),
    ]
    return [(caption, quotes) for caption, quotes in groups if quotes]


def location(statement: Statement) -> str:
    """Where a statement of a verified text stands in it, such as `line 12`. It may be empty."""
    places = {"page": statement.page, "paragraph": statement.paragraph, "line": statement.line}
    return next((f"{word} {number}" for word, number in places.items() if number), "")


def position(quote: Quote) -> str:
    """A quote's page, sheet, slide or line, if its source has those."""
    parts = {"p.": quote.page, "sheet": quote.sheet, "slide": quote.slide, "line": quote.line}
    return one_line(", ".join(f"{word} {place}" for word, place in parts.items() if place))
