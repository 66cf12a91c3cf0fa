"""A report's `text`: all that the parent's model sees, within its limit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

from pi_web_research.answer import wording
from pi_web_research.answer.parsing import parse_published
from pi_web_research.answer.publishing import TITLE_CHARS
from pi_web_research.answer.report import Report
from pi_web_research.answer.sanitising import URL_CHARS, address_as_text, inert, url_as_code
from pi_web_research.answer.trimming import cited_sources, trim
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.report import Lead, Source, Statement

# Each list beside the answer, such as the warnings, may take this share of the text.
_ASIDE_SHARE = 0.2
_SHORTEST_ASIDE = 80
# Unread results get little of the room, unless nothing was read.
_LEADS_SHARE, _LEADS_ALONE_SHARE = 0.1, 0.4
_FAILURE_CHARS, _AGAINST_CHARS = 50, 200
_UNLIMITED = 10**9
_LEAD_ORDER = ("official", "docs", None, "blog", "forum")
_PLACES = {"page": "p.", "sheet": "sheet", "slide": "slide", "line": "line"}
TRIMMED = "(Trimmed to fit the report.)"


def with_text(report: Report, limit: int) -> Report:
    """The report with its `text` written from its other fields, in at most `limit` characters.

    The text of a long report holds its summary, which is all that comes before its sections.
    """
    summary = report.answer[: report.sections[0].span[0]].rstrip() if report.sections else ""
    spans = [statement.span for statement in report.statements]
    text = _layout(report, limit).write(summary or report.answer, spans, is_part=bool(summary))
    return report.model_copy(update={"text": text})


def whole_text(report: Report) -> str:
    """Like `text`, but of a long report it holds every section, and not just the summary."""
    if not report.sections:
        return report.text
    return replace(_layout(report, _UNLIMITED), sections=()).write(report.answer)


def is_laid_out(report: Report) -> bool:
    """Whether its text can be written again. One made by hand may have nothing but its text."""
    return bool(report.answer or report.reason)


def room_for_answer(report: Report, limit: int) -> int:
    """How long the report's answer can be, and still be whole in its text."""
    return _layout(report, limit).room()


def status_line(report: Report) -> str:
    """What a reader has to know before the answer; nothing for `verified`. Not yet inert."""
    reason, note = report.reason or "", wording.judging_note(report)
    is_missing = report.answered is False
    has_failure = any(each.verdict == "unconfirmed" for each in report.statements)
    match report.status:
        case "verified":
            line = ""
        case "cited":
            line = note if is_missing else f"Cited, not verified. {note}"
        case "partial" if report.sections and reason and not has_failure:
            line = f"Partial. {note}"
        case "partial":
            line = (
                f"Partial: a citation was removed, or a statement is marked (unconfirmed). {note}"
            )
        case "unverified":
            line = "" if is_missing else "Unverified: this answer cites no page that was read."
        case "no_synthesis":
            has_quotes = any(source.quotes for source in report.sources)
            quotes = " These are quotes from the pages." if has_quotes else ""
            line = f"No synthesis: {reason or 'no model answered'}.{quotes}"
        case "failed":
            line = f"Research failed. {reason}"
    return f"{wording.NOT_ANSWERED if is_missing else ''} {line}".strip()


def _layout(report: Report, limit: int) -> "Layout":
    funnel = report.details.funnel
    share = _LEADS_SHARE if funnel.read else _LEADS_ALONE_SHARE
    return Layout(
        limit=limit,
        status=status_line(report),
        warnings=wording.warnings(report),
        failures=[_failure(statement) for statement in report.statements if statement.problem],
        sections=[section.title for section in report.sections],
        sources=report.sources,
        marks_undated=bool(report.sections or report.since or report.until),
        others=_lead_lines(report.leads, limit * share),
        not_found=wording.not_found(report),
        footer=f"{funnel} · {report.created.date()}" if report.created else str(funnel),
    )


def _failure(statement: Statement) -> str:
    """Its first words, why it failed, and what the page says instead."""
    words = one_line(statement.field or wording.with_cell(statement), _FAILURE_CHARS)
    parts = [f"“{words}”", wording.why(statement)]
    for quote in statement.against[:1]:
        page, said = one_line(quote.title, TITLE_CHARS), one_line(quote.text, _AGAINST_CHARS)
        url = quote.url.partition("#")[0]
        link = f"{page}: {url}" if page else url
        parts.append(f"The page says: “{said}” ({link})" if said else f"It cites {link}")
    return " ".join(filter(None, parts))


def _lead_lines(leads: Sequence[Lead], room: float) -> list[str]:
    """As many as fit, the most authoritative first."""
    lines = []
    for lead in sorted(leads, key=lambda lead: _LEAD_ORDER.index(lead.tier)):
        label = f"[{lead.tier}] " if lead.tier else ""
        line = f"- {label}{inert(one_line(lead.title, 60))}: {url_as_code(lead.url)}"
        if (room := room - len(line) - 1) < 0:
            break
        lines.append(line)
    return lines


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Everything around the answer, in the order in which it is written."""

    limit: int
    status: str = ""
    warnings: Sequence[str] = ()
    failures: Sequence[str] = ()
    sections: Sequence[str] = ()
    sources: Sequence[Source] = ()
    marks_undated: bool = False
    others: Sequence[str] = ()
    not_found: Sequence[str] = ()
    footer: str

    def room(self) -> int:
        """How long an answer can be with no trimming."""
        return self.limit - len(self._around("x", len(self.sources))) + 1

    def write(
        self, answer: str, statements: Sequence[tuple[int, int]] = (), *, is_part: bool = False
    ) -> str:
        """The text, with as much of the answer as fits beside the sources which that part cites.

        Sources are in the order of first use, so any start of the answer cites the first few.

        Args:
            statements: Their spans in the answer.
            is_part: Whether the answer is a summary, which need not cite every source.
        """
        numbers = {n: source.number or n for n, source in enumerate(self.sources, 1)}
        is_renumbered = list(numbers) != list(numbers.values())
        if not is_renumbered and not is_part and len(answer) <= self.room():
            return self._around(answer, len(self.sources))
        tree = parse_published(answer, numbers)
        listed = max(cited_sources(tree.segments), default=0) if is_part else len(self.sources)
        if len(whole := self._around(tree.text, listed)) <= self.limit:
            return whole
        room = cache(lambda count: self.limit - len(self._around(f"\n\n{TRIMMED}", count)))
        part, listed = trim(tree, room, statements)
        return self._around(f"{part}\n\n{TRIMMED}".lstrip(), listed)[: self.limit]

    def _around(self, answer: str, sources: int) -> str:
        above, below, source_lines, end = self._parts
        blocks = (*above, answer, *below, _section("Sources", source_lines[:sources]), *end)
        return "\n\n".join(filter(None, blocks))

    @cached_property
    def _parts(self) -> tuple[list[str], list[str], list[str], list[str]]:
        aside = self.limit * _ASIDE_SHARE
        sources = enumerate(self.sources, 1)
        return (
            [
                _shortened(self.status, self.limit // 2),
                "\n".join(warning_lines(self.warnings, self.limit)),
            ],
            [
                _section("Unconfirmed", _within(self.failures, aside, "- ")),
                _section("Sections of the full report", _within(self.sections, aside, "- ")),
            ],
            [source_line(n, source, marks_undated=self.marks_undated) for n, source in sources],
            [
                _section("Other results, not read", self.others),
                _section("Not found", _within(self.not_found, aside, "- ")),
                self.footer,
            ],
        )


def warning_lines(warnings: Sequence[str], limit: float) -> list[str]:
    """A line for each, within their share of a text of this length."""
    return _within(warnings, limit * _ASIDE_SHARE, "Warning: ")


def source_line(number: int, source: Source, *, marks_undated: bool = False) -> str:
    title = inert(one_line(source.title, TITLE_CHARS))
    label = inert(" · ".join(filter(None, (source.category, source.tier))))
    notes = [
        f"{word} {', '.join(inert(one_line(str(place), 40)) for place in sorted(places))}"
        for name, word in _PLACES.items()
        if (places := {getattr(quote, name) for quote in source.quotes} - {None})
    ]
    notes += [str(source.published)] if source.published else ["undated"] * marks_undated
    parts = (
        f"[{source.number or number}]",
        title and f"{title}:",
        address(source.url),
        notes and f"({'; '.join(notes)})",
        label and f"[{label}]",
    )
    return " ".join(part for part in parts if isinstance(part, str) and part)


def address(url: str) -> str:
    """A URL for a line of text. A very long one is shortened, and so must not be a link."""
    text = address_as_text(url)
    return url_as_code(url) if len(text) > URL_CHARS else text


def _section(heading: str, lines: Sequence[str]) -> str:
    return "\n".join([heading, *lines]) if lines else ""


def _within(lines: Sequence[str], room: float, opening: str) -> list[str]:
    """The lines, the longest ones shortened until all fit; or as many as can still be read."""
    whole = [opening + inert(one_line(line)) for line in lines]
    if sum(len(line) + 1 for line in whole) <= room:
        return whole
    most = max(int(room) // _SHORTEST_ASIDE, 2)
    more = [f"{opening}And {len(lines) - most + 1} more."] if len(lines) > most else []
    kept = lines[: most - len(more)]
    sizes, width = [len(line) for line in (*whole[: len(kept)], *more)], int(room)
    while width > 1 and sum(min(size, width) + 1 for size in sizes) > room:
        width -= 1
    return [*(opening + _shortened(line, width - len(opening)) for line in kept), *more]


def _shortened(text: str, width: int) -> str:
    """Cut first and made inert after, since a cut could open what `inert` has closed."""
    room = width
    while len(line := inert(one_line(text, max(room, 1)))) > width and room > 1:
        room -= len(line) - width
    return line
