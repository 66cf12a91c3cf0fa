"""From what the rules found and what the judge ruled, to a statement's verdict.

Rules can show that a statement is wrong. Only a judge's ruling makes it `supported`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from pi_web_research.answer.markers import defuse
from pi_web_research.answer.tree import Outcome
from pi_web_research.check.rules.assertions import Assertion
from pi_web_research.check.rules.evidence import PageSection, Sentence
from pi_web_research.check.rules.review import Objection, Review
from pi_web_research.check.statements import MARKED_BY_WRITER
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.judging import Claim, Ruling
from pi_web_research.types.report import PASSAGE_SAYS, Problem, Quote, Statement

Quoting = Callable[[Sentence], Quote]

_LONGEST_INSTEAD = 300
_NOT_REACHED = "the deadline came before it was checked"
_JUDGES_REASONS = {
    "contradicted": "the source says otherwise",
    "not_stated": "the source does not say this",
}


@dataclass(frozen=True)
class Hearing:
    """One statement, with all that is known of it before the judge rules."""

    assertion: Assertion
    review: Review | None = None
    """`None` if it cites nothing, or if time ran out before the rules reached it."""
    uncited_figures: Sequence[str] = ()
    claim: Claim | None = None
    """`None` if no judge is to be asked."""
    evidence: Sequence[Sentence] = ()
    """The sentences that are `claim.evidence`."""


def outcome_of(
    hearing: Hearing, ruling: Ruling | None, quote: Quoting, *, links_unread: bool
) -> Outcome:
    """A statement's verdict.

    Args:
        links_unread: Whether a failure may link a page that was not read. That is safe in a user's
            own text, and not in a model's, which may have invented the address.
    """
    assertion, review = hearing.assertion, hearing.review
    if assertion.faults:
        return _miscited(hearing, quote, links_unread=links_unread)
    named = [hearing.evidence[n] for n in ruling.evidence] if ruling else []
    objections = review.objections if review else []
    match ruling and ruling.verdict:
        case "supported":
            is_calculated = review.is_calculated if review else assertion.is_calculated
            pages, quotes = _pages(hearing, named), _quotes(named, quote)
            return Outcome("calculated" if is_calculated else "supported", True, pages, quotes)
        case "contradicted" | "not_stated" as problem:
            assert ruling
            reasons = [(ruling.reason or "").rstrip(".")] if ruling.reason else []
            reasons = reasons or [each.what for each in objections] or [_JUDGES_REASONS[problem]]
            against = (named or _instead(objections)) if problem == "contradicted" else []
            return _failed(hearing, problem, reasons, against, quote)
        # A field, and a wrong figure with a citation of its own, are claims whatever a judge says.
        case "no_claim" if not assertion.is_field and (assertion.shares_citation or not objections):
            own = [] if assertion.shares_citation else _pages(hearing, [])
            return Outcome("uncited", not assertion.is_title, own)
    return _without_ruling(hearing, quote)


def _without_ruling(hearing: Hearing, quote: Quoting) -> Outcome:
    assertion, review = hearing.assertion, hearing.review
    is_statement = bool(assertion.meaning)
    if assertion.is_field and review is None:
        return Outcome("unconfirmed", True, reason="it cites no passage", problem="no_citation")
    if hearing.uncited_figures:
        listed = ", ".join(f'"{figure}"' for figure in hearing.uncited_figures)
        reason = f"it gives {listed} with no citation"
        return Outcome("unconfirmed", True, reason=reason, problem="no_citation")
    if assertion.is_title and assertion.shares_citation:
        return Outcome()
    if review is None:
        return Outcome("uncited", is_statement)
    if objections := review.objections:
        against = _instead(objections)
        # A sentence that merely lacks a name is worth showing, but does not say otherwise.
        differs = any(
            each.instead and each.kind not in ("absent", "other name") for each in objections
        )
        problem: Problem = "contradicted" if differs else "not_stated"
        return _failed(hearing, problem, [each.what for each in objections], against, quote)
    pages = _pages(hearing, review.support)
    return Outcome("unjudged", is_statement, pages, _quotes(review.support, quote))


def not_reached(assertion: Assertion) -> Outcome:
    """The outcome of a statement for which there was no time. It keeps its citations."""
    if assertion.faults or assertion.references:
        pages = list(dict.fromkeys(reference.page for reference in assertion.references))
        return Outcome("unjudged", bool(assertion.meaning), pages, reason=_NOT_REACHED)
    return Outcome("uncited", bool(assertion.meaning))


def was_not_reached(statement: Statement) -> bool:
    """Whether the deadline came before even the rules had seen it."""
    return statement.reason == _NOT_REACHED


def _miscited(hearing: Hearing, quote: Quoting, *, links_unread: bool) -> Outcome:
    """A statement with a citation that names nothing which was read. It keeps any sound one."""
    faults, review = hearing.assertion.faults, hearing.review
    unread = [fault.unread_url for fault in faults if fault.unread_url]
    problem: Problem = "unreadable_source" if unread else "no_citation"
    problem = "not_stated" if MARKED_BY_WRITER in faults else problem
    objections = review.objections if review else []
    reasons = [*(fault.reason for fault in faults), *(each.what for each in objections)]
    failed = _failed(hearing, problem, reasons, _instead(objections), quote)
    failed = replace(failed, is_statement=bool(hearing.assertion.meaning))
    if links_unread and unread:
        failed = replace(failed, against=[Quote(text="", url=url) for url in unread])
    if review and not objections:
        support = review.support
        return replace(failed, pages=_pages(hearing, support), quotes=_quotes(support, quote))
    return failed


def _failed(
    hearing: Hearing,
    problem: Problem,
    reasons: Sequence[str],
    against: Sequence[Sentence],
    quote: Quoting,
) -> Outcome:
    reason = defuse("; ".join(dict.fromkeys(reasons)))
    for said in against[:1]:
        reason += f"{PASSAGE_SAYS}“{defuse(one_line(said.unit.reading, _LONGEST_INSTEAD))}”"
    quotes = [
        quote(each).model_copy(update={"title": each.section.page.read.page.title})
        for each in against
    ]
    cited = dict.fromkeys(section.page for section in _sections(hearing))
    links = [Quote(text="", url=each.read.page.url, title=each.read.page.title) for each in cited]
    return Outcome("unconfirmed", True, reason=reason, problem=problem, against=quotes or links)


def _instead(objections: Sequence[Objection]) -> list[Sentence]:
    """The sentences that give something else in the place of what was claimed."""
    found = (each.instead for each in objections if each.instead and each.kind != "absent")
    return list(dict.fromkeys(found))


def _sections(hearing: Hearing) -> Sequence[PageSection]:
    return hearing.review.sections if hearing.review else ()


def _pages(hearing: Hearing, quoted: Sequence[Sentence]) -> list[int]:
    """The numbers of the pages that bear a statement out, and of those that it cites itself."""
    sections = [sentence.section for sentence in quoted]
    if not (hearing.assertion.shares_citation and quoted):
        sections += _sections(hearing)
    pages = dict.fromkeys(section.page.read.number for section in sections)
    as_cited = (each.page for each in hearing.assertion.references if each.page in pages)
    return list(dict.fromkeys([*as_cited, *pages]))


def _quotes(sentences: Sequence[Sentence], quote: Quoting) -> list[tuple[int, Quote]]:
    return [(each.section.page.read.number, quote(each)) for each in sentences]
