"""What the Markdown and HTML exports both say about a report, as plain text."""

from collections import Counter
from datetime import UTC, datetime

from markdown_it import MarkdownIt

from pi_web_research.answer.export.emphasis import without_false_emphasis
from pi_web_research.answer.report import Report
from pi_web_research.answer.text import TIER_NOTES
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.report import Quote, Source, Statement, Status, Verdict

_STATUSES: dict[Status, tuple[str, str]] = {
    "verified": ("Verified", "The citations were checked against the pages that were read."),
    "cited": ("Cited", "The sources were read, but no judge confirmed the answer."),
    "partial": ("Partial", "A citation was removed, or a statement is unconfirmed."),
    "unverified": ("Unverified", "This answer cites no page that was read."),
    "no_synthesis": ("No synthesis", "No model wrote an answer."),
    "failed": ("Failed", "The research gave no answer."),
}
_TEXT_CHECK_MEANINGS: dict[Status, str] = {
    "partial": "The pages do not bear out every statement that cites them.",
    "unverified": "The text cites no page that was read.",
}

VERDICTS: dict[Verdict, str] = {
    "supported": "✓",
    "unconfirmed": "!",
    "calculated": "=",
    "unjudged": "?",
    "uncited": "–",
}
"""Each verdict's sign, for readers who cannot tell its colour."""


def status(report: Report) -> tuple[str, str]:
    """The status's name, and what it means or why the run ended so."""
    name, meaning = _STATUSES[report.status]
    if _is_text_check(report):
        meaning = _TEXT_CHECK_MEANINGS.get(report.status, meaning)
    reason = one_line(report.reason or "").rstrip(".")
    return name, f"Cause: {reason}." if reason else meaning


def not_found(report: Report) -> list[str]:
    described = report.categories
    return [f"{n}: {described[n]}" if n in described else n for n in report.not_found]


def warnings(report: Report) -> list[str]:
    """Without the note on tiers that holds for most runs, which is among the `run_facts`."""
    return [warning for warning in report.warnings if warning not in TIER_NOTES]


def fallback_text(report: Report) -> str:
    """For a stored report with no answer and no `reason`, the text, which alone gives the cause."""
    return "" if report.answer or report.reason else report.text


def title(report: Report) -> str:
    if _is_text_check(report):
        return "Citation check"
    return one_line(report.goal) or "Research report"


def _is_text_check(report: Report) -> bool:
    """`verify` has no goal. Nor has a stored report of an earlier version, but that has no date."""
    return not report.goal and report.created is not None


def moment(when: datetime) -> str:
    """To the minute, and in UTC if its time zone is known."""
    if when.tzinfo is None:
        return f"{when:%Y-%m-%d %H:%M}"
    return f"{when.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def tally(report: Report) -> dict[Verdict, int]:
    """How many statements have each verdict that occurs."""
    counts = Counter(statement.verdict for statement in report.statements)
    return {verdict: counts[verdict] for verdict in VERDICTS if counts[verdict]}


def with_cell(statement: Statement) -> str:
    """Away from its table, a cell means nothing without its row and column."""
    return f"{statement.cell}: {statement.text}" if statement.cell else statement.text


def claim(statement: Statement) -> str:
    """The statement's words, after a cell's row and column, without emphasis and backticks."""
    parser = MarkdownIt("zero").enable(["backticks", "emphasis", "entity", "escape"])
    (line,) = parser.parseInline(without_false_emphasis(with_cell(statement)))
    return one_line("".join(part.content for part in line.children or ()))


def is_web_address(url: str) -> bool:
    """Whether this may become a link. `docs:` leads nowhere, and other schemes can run code."""
    return url.lower().startswith(("http://", "https://"))


def source_name(source: Source) -> str:
    return one_line(source.title) or one_line(source.url)


def source_facts(source: Source) -> list[str]:
    facts = (
        source.category,
        source.tier,
        source.published and f"dated {source.published}",
        source.retrieved and f"read {moment(source.retrieved)}",
    )
    return [one_line(fact) for fact in facts if fact]


def quote_place(quote: Quote, report: Report) -> str:
    """Where a quote stands, such as `Manual › Limits › p. 3`."""
    page = next((source_name(s) for s in report.sources if quote in s.quotes), None)
    parts = (
        page,
        quote.heading.rpartition(" > ")[2],
        quote_position(quote),
    )
    return " › ".join(dict.fromkeys(one_line(p) for p in parts if p)) or one_line(quote.url)


def quote_position(quote: Quote) -> str:
    """Its page, sheet, slide or line, if its source has those."""
    parts = {"p.": quote.page, "sheet": quote.sheet, "slide": quote.slide, "line": quote.line}
    return one_line(", ".join(f"{word} {place}" for word, place in parts.items() if place))


def quote_context(quote: Quote) -> str:
    """The lead-in and column names without which an item or a row means little."""
    return one_line(f"{quote.lead_in} {' | '.join(quote.columns)}")


def other_quotes(source: Source, report: Report) -> list[Quote]:
    """The source's quotes that no statement shows: all of them, if there are no statements."""
    return [q for q in source.quotes if not any(q in s.quotes for s in report.statements)]


def run_facts(report: Report) -> list[str]:
    details, funnel = report.details, report.details.funnel
    pages = f"{funnel.read} of {funnel.results} pages read" if _is_text_check(report) else funnel
    checker = {"rules": "checked by rules alone", "judge": "checked by rules and a judge", None: ""}
    facts = (
        "pi-web-research",
        str(pages) if funnel.results else "",
        details.model and f"written by {details.model}",
        checker[details.checked_by],
        "tiers from domain rules" if set(TIER_NOTES) & set(report.warnings) else "",
    )
    return [one_line(fact) for fact in facts if fact]
