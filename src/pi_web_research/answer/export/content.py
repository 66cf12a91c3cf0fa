"""What the Markdown and HTML exports both say about a report. They differ only in layout."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from pi_web_research.answer import wording
from pi_web_research.answer.markdown import AnswerBlock, renderer, without_code
from pi_web_research.answer.parsing import parse_published
from pi_web_research.answer.wording import ReportFields
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.report import TIER_NOTES, Quote, Source, Statement, Status, Verdict
from pi_web_research.types.urls import canonical

_STATUSES: dict[Status, tuple[str, str]] = {
    "verified": ("Verified", "The statements were checked against the pages that they cite."),
    "cited": ("Cited", "The sources were read, but the answer is not verified."),
    "partial": ("Partial", "A citation was removed, or a statement is unconfirmed."),
    "unverified": ("Unverified", "This answer cites no page that was read."),
    "no_synthesis": ("No answer", "No model wrote an answer."),
    "failed": ("Failed", "The research gave no answer."),
}
_MEANINGS_FOR_A_TEXT: dict[Status, str] = {
    "partial": "The pages do not bear out every statement.",
    "unverified": "The text cites no page that was read.",
}
_RULES_ALONE = (
    "Rules alone checked this report. They compared its citations and figures with the pages, "
    "and no judge read its statements."
)
_CLOSEST_PASSAGES = "These are the passages that come closest to the question."
# More than this would push the answer off the first screen, so they go to the end.
_MOST_WARNINGS_ON_TOP = 3
# Answers leave these unescaped, since a model reads them best so. Rendered, `2*3*4` would be 234.
_FALSE_EMPHASIS = re.compile(
    r"(?<=\w)\*(?=\w)|(?<=\d)\*\*(?=\d)|(?<!\\)\b__[a-z0-9_]{1,80}__\b", re.ASCII
)


class TextEdit(NamedTuple):
    """What to write in place of a stretch of the answer, which is empty for an insertion."""

    start: int
    end: int
    text: str


class Export:
    """A report, prepared once for either writer."""

    def __init__(self, report: ReportFields) -> None:
        self.report = report
        self.answer = parse_published(report.answer)
        # A report of `verify` has a date and no goal. One of the first release has neither.
        self.is_text_check = not report.goal and report.created is not None
        unnamed = "Citation check" if self.is_text_check else "Research report"
        self.title = one_line(report.title or report.goal) or unnamed
        self._by_rules_alone = _is_by_rules_alone(report)
        self.statements = [
            each.model_copy(update={"verdict": "unjudged"})
            if self._by_rules_alone and each.verdict in ("supported", "calculated")
            else each
            for each in report.statements
        ]
        self.by_verdict = wording.by_verdict(self.statements)
        is_demoted = self._by_rules_alone and report.status == "verified"
        self.status: Status = "cited" if is_demoted else report.status
        warnings = wording.warnings(report)
        self.top_warnings = warnings if len(warnings) <= _MOST_WARNINGS_ON_TOP else []
        self.end_warnings = [] if self.top_warnings else warnings
        quotes = [quote for source in report.sources for quote in source.quotes]
        self.passages = quotes if report.status == "no_synthesis" else []
        """With no model, the pages' own words, which stand in place of an answer."""
        shown = [*self.passages, *(quote for each in self.statements for quote in each.quotes)]
        self._shown = {(quote.url, quote.text) for quote in shown}
        self._titles = {canonical(s.url): one_line(s.title or s.url) for s in report.sources}

    def status_words(self) -> tuple[str, str]:
        """The status's name, and whole sentences on what it means."""
        report, (name, meaning) = self.report, _STATUSES[self.status]
        if self.is_text_check:
            meaning = _MEANINGS_FOR_A_TEXT.get(self.status, meaning)
        cause = one_line(report.reason or "").rstrip(".")
        if self.status in ("failed", "no_synthesis"):
            closest = _CLOSEST_PASSAGES if self.passages else ""
            parts = [meaning, cause and f"Cause: {cause}.", closest]
        else:
            note = _RULES_ALONE if self._by_rules_alone else wording.judging_note(report)
            is_explained = self.status == "cited" and note
            parts = ["" if is_explained else meaning, note]
        if report.answered is False:
            is_fault = self.status in ("partial", "failed")
            name = name if is_fault else "Not found"
            parts = [wording.NOT_ANSWERED, *(parts if is_fault or cause else [])]
            parts = [part for part in parts if is_fault or part != meaning]
        return name, " ".join(filter(None, parts))

    @property
    def answer_heading(self) -> str:
        return "The text" if self.is_text_check else "The answer"

    @property
    def stored_text(self) -> str:
        """For a stored report with no answer and no `reason`, the text, which gives the cause."""
        return "" if self.report.answer or self.report.reason else self.report.text

    def place(self, quote: Quote) -> str:
        """Where a quote stands, such as `Manual › Limits › p. 3`."""
        title = quote.title or self._titles.get(canonical(quote.url))
        parts = (title, quote.heading.rpartition(" > ")[2], wording.position(quote))
        return " › ".join(dict.fromkeys(one_line(p) for p in parts if p)) or one_line(quote.url)

    def other_quotes(self, source: Source) -> list[Quote]:
        """The source's quotes that are shown nowhere else."""
        return [quote for quote in source.quotes if (quote.url, quote.text) not in self._shown]

    def other_pages(self) -> list[Source]:
        """The pages that only failed statements cite, which are not among the sources."""
        quotes = (quote for statement in self.statements for quote in statement.against)
        pages = {
            canonical(q.url): Source(url=q.url.partition("#")[0], title=q.title) for q in quotes
        }
        return [page for key, page in pages.items() if key not in self._titles]

    def colophon(self) -> str:
        """How the report was made."""
        report, details = self.report, self.report.details
        read, found = details.funnel.read, details.funnel.results
        has_tiers = any(source.tier for source in report.sources)
        sentences = (
            "Made by pi-web-research.",
            f"Pages read: {read} of {found} {'cited' if self.is_text_check else 'found'}."
            if found
            else "",
            f"Written by {details.model}." if details.model and not self.passages else "",
            f"Judged by {details.judge or 'a model'}." if details.checked_by == "judge" else "",
            "Checked by rules alone." if details.checked_by == "rules" else "",
            "The kind of each source was told from its address."
            if has_tiers and set(TIER_NOTES) & set(report.warnings)
            else "",
        )
        return one_line(" ".join(sentences))


def _is_by_rules_alone(report: ReportFields) -> bool:
    """Earlier releases called a statement supported when rules found nothing wrong with it."""
    details = report.details
    if not report.statements:  # The first release stored none, and only a classifier could judge.
        return report.status == "verified" and not (details.checked_by or details.classifier)
    passed = any(each.verdict in ("supported", "calculated") for each in report.statements)
    return passed and details.checked_by == "rules" and not details.judge


def moment(when: datetime) -> str:
    """To the minute, and in UTC if its time zone is known."""
    if when.tzinfo is None:
        return f"{when:%Y-%m-%d %H:%M}"
    return f"{when.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def address(quote: Quote) -> str:
    """The quote's link without the words to highlight, which are of no use on paper."""
    return quote.url.partition(":~:")[0].removesuffix("#")


def source_facts(source: Source) -> list[str]:
    facts = (
        source.category,
        source.tier,
        f"dated {source.published}" if source.published else "undated",
        source.retrieved and f"read {moment(source.retrieved)}",
    )
    return [one_line(fact) for fact in facts if fact]


def quote_context(quote: Quote) -> str:
    """The lead-in and column names without which an item or a row means little."""
    return one_line(f"{quote.lead_in} {' | '.join(quote.columns)}")


def group_heading(verdict: Verdict) -> str:
    return f"{verdict.capitalize()} statements"


def plain_words(statement: Statement) -> str:
    """The statement, after a cell's row and column, without its emphasis and backticks."""
    tree = parse_published(f"x {one_line(wording.with_cell(statement))}")  # "x" makes it prose.
    (line,) = renderer().parseInline(edited(tree.text, list(false_emphasis(tree.blocks))))
    return one_line("".join(part.content for part in line.children or ())[1:])


def code_and_prose(text: str) -> Iterator[tuple[bool, str]]:
    """The parts of a reason or a warning, each with whether it stood in backticks."""
    done = 0
    for code in re.finditer(r"(?<!`)(`{1,2}+)(.+?)(?<!`)\1(?!`)", text):
        yield from ((False, text[done : code.start()]), (True, code[2].strip()))
        done = code.end()
    yield False, text[done:]


def false_emphasis(blocks: Sequence[AnswerBlock]) -> Iterator[TextEdit]:
    """A backslash for each sign of `2*3*4`, `2**10` and `__init__`, except in code."""
    masked = without_code(blocks)
    for found in _FALSE_EMPHASIS.finditer(masked):
        signs = (at for at in range(*found.span()) if masked[at] in "*_")
        yield from (TextEdit(at, at, "\\") for at in signs)


def edited(text: str, edits: Sequence[TextEdit]) -> str:
    """The text with the edits made. Insertions at one place keep their order."""
    parts, done = [], 0
    for start, end, new in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        parts += [text[done:start], new]
        done = max(done, end)
    return "".join(parts) + text[done:]
