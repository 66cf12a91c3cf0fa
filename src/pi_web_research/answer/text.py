"""A report's `text`: all that the parent's model sees, within its limit."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from pi_web_research.answer.publishing import TITLE_CHARS
from pi_web_research.answer.report import Report
from pi_web_research.answer.sanitising import inert
from pi_web_research.answer.trimming import cited_numbers, renumber, trim
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.report import Lead, Source

TIERS_BY_RULES = "No classifier was used, so tiers come from domain rules."
TIERS_BESIDE_LOCAL = "The classifier `local` judges no results, so tiers come from domain rules."
TIER_NOTES = (TIERS_BY_RULES, TIERS_BESIDE_LOCAL)
"""A warning for the developer alone. It holds for most runs, so the text leaves it out."""

_URL_CHARS = 200
# Warnings and "Not found" may each take this share of the text; the report keeps them whole.
_ASIDE_SHARE = 0.2
_SHORTEST_ASIDE = 80
# Unread results get little of the room, unless nothing was read.
_LEADS_SHARE, _LEADS_ALONE_SHARE = 0.1, 0.4
_LEAD_ORDER = ("official", "docs", None, "blog", "forum")
_PLACES = {"page": "p.", "sheet": "sheet", "slide": "slide", "line": "line"}
TRIMMED = "(Trimmed to fit the report.)"


def with_text(report: Report, limit: int) -> Report:
    """The report with its `text` written from its other fields, in at most `limit` characters."""
    changed = {n: shown for n, shown in _numbers(report.sources).items() if n != shown}
    answer = renumber(report.answer, changed) if changed else report.answer
    return report.model_copy(update={"text": _layout(report, limit).write(answer)})


def is_laid_out(report: Report) -> bool:
    """Whether its text can be written again. One made by hand may have nothing but its text."""
    return bool(report.answer or report.reason)


def room_for_answer(report: Report, limit: int) -> int:
    """How long the report's answer can be, and still be whole in its text."""
    return _layout(report, limit).room()


def status_line(report: Report) -> str:
    """What a reader has to know before the answer; nothing for `verified`. Not yet inert."""
    reason = report.reason or ""
    match report.status:
        case "verified":
            return ""
        case "cited":
            return f"Cited, not verified. {reason}"
        case "partial":
            return "Partial: a citation was removed, or a statement is marked (unconfirmed)."
        case "unverified":
            return "Unverified: this answer cites no page that was read."
        case "no_synthesis":
            has_quotes = any(source.quotes for source in report.sources)
            quotes = " These are quotes from the pages." if has_quotes else ""
            return f"No synthesis: {reason or 'no model answered'}.{quotes}"
        case "failed":
            return f"Research failed. {reason}"


def _layout(report: Report, limit: int) -> "Layout":
    funnel, described = report.details.funnel, report.categories
    share = _LEADS_SHARE if funnel.read else _LEADS_ALONE_SHARE
    return Layout(
        limit=limit,
        status=status_line(report),
        warnings=[warning for warning in report.warnings if warning not in TIER_NOTES],
        sources=report.sources,
        others=_lead_lines(report.leads, limit * share),
        not_found=[
            f"{name}: {described[name]}" if name in described else name for name in report.not_found
        ],
        footer=f"{funnel} · {report.created.date()}" if report.created else str(funnel),
    )


def _numbers(sources: Sequence[Source]) -> dict[int, int]:
    """For each source's number in the answer, its number in the text."""
    return {place: source.number or place for place, source in enumerate(sources, 1)}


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
    sources: Sequence[Source] = ()
    others: Sequence[str] = ()
    not_found: Sequence[str] = ()
    footer: str

    def room(self) -> int:
        """How long an answer can be with no trimming."""
        return self.limit - len(self._around("x", len(self.sources))) + 1

    def write(self, answer: str) -> str:
        """The text, with as much of the answer as fits beside the sources which that part cites."""
        if len(answer) <= self.room():
            return self._around(answer, len(self.sources))
        best, listed = "", 0
        # Sources are in the order of first use, so the start of the answer cites the first few.
        for count in range(len(self.sources) + 1):
            room = self.limit - len(self._around(f"\n\n{TRIMMED}", count))
            part = trim(answer, room) if room > 0 else ""
            if len(part) > len(best) and (needed := self._sources_needed(part)) <= count:
                best, listed = part, needed
        return self._around(f"{best}\n\n{TRIMMED}".lstrip(), listed)[: self.limit]

    def _sources_needed(self, part: str) -> int:
        cited = cited_numbers(part)
        return max((n for n, shown in _numbers(self.sources).items() if shown in cited), default=0)

    def _around(self, answer: str, sources: int) -> str:
        blocks = (
            _shortened(self.status, self.limit // 2),
            "\n".join(warning_lines(self.warnings, self.limit)),
            answer,
            _section("Sources", [source_line(*s) for s in enumerate(self.sources[:sources], 1)]),
            _section("Other results, not read", self.others),
            _section("Not found", _within(self.not_found, self.limit * _ASIDE_SHARE, "- ")),
            self.footer,
        )
        return "\n\n".join(filter(None, blocks))


def warning_lines(warnings: Sequence[str], limit: float) -> list[str]:
    """A line for each, within their share of a text of this length."""
    return _within(warnings, limit * _ASIDE_SHARE, "Warning: ")


def source_line(number: int, source: Source) -> str:
    title = inert(one_line(source.title, TITLE_CHARS))
    label = inert(" · ".join(filter(None, (source.category, source.tier))))
    notes = [
        f"{word} {', '.join(inert(one_line(str(place), 40)) for place in sorted(places))}"
        for name, word in _PLACES.items()
        if (places := {getattr(quote, name) for quote in source.quotes} - {None})
    ]
    notes += [str(source.published)] if source.published else []
    parts = (
        f"[{source.number or number}]",
        title and f"{title}:",
        _address(source.url),
        notes and f"({'; '.join(notes)})",
        label and f"[{label}]",
    )
    return " ".join(part for part in parts if isinstance(part, str) and part)


def url_as_code(url: str) -> str:
    """A URL that no renderer makes a link of."""
    return f"`{one_line(_escaped(url), _URL_CHARS)}`"


def _address(url: str) -> str:
    # Shortened, it would be a link to some other page.
    return url_as_code(url) if len(_escaped(url)) > _URL_CHARS else _escaped(url)


def _escaped(url: str) -> str:
    """The same address, with nothing in it that Markdown or HTML would act on."""
    url = re.sub(r"[ <>`\"]", lambda match: f"%{ord(match[0]):02X}", one_line(url))
    return url.replace("](", "%5D(").replace("![", "!%5B")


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
