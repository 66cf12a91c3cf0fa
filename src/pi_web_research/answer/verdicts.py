"""A checked text's report as a list: each statement's verdict, beside its quote or its reason."""

from collections.abc import Container, Sequence
from math import inf
from typing import get_args

from pi_web_research.answer import wording
from pi_web_research.answer.publishing import TITLE_CHARS
from pi_web_research.answer.report import Report
from pi_web_research.answer.sanitising import URL_CHARS, inert
from pi_web_research.answer.text import address, source_line, warning_lines
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.report import Quote, Statement, Verdict

_LEFT_OUT = "({} more statements are in the full report.)"
# A shorter statement may fit where one did not, but trying thousands is slow. Stop after so many.
_MOST_MISSES = 30


def verdicts_text(report: Report, limit: float = inf) -> str:
    """The unconfirmed statements come first, and within a limit they are the last to go."""
    note = inert(wording.judging_note(report))
    summary = f"Statements: {tally(report.statements)}. {note}".rstrip()
    opening = [summary, "\n".join(warning_lines(report.warnings, limit))]
    room = limit - len("\n\n".join([*opening, _LEFT_OUT, "Sources"])) - len("99999")
    sources = {n: source_line(n, source) for n, source in enumerate(report.sources, 1)}
    entries, misses = list[str](), 0
    cited: set[int] = set()
    for statement in sorted(report.statements, key=lambda each: each.verdict != "unconfirmed"):
        text, new = entry(statement, report.title), set(statement.sources) - cited
        if (cost := len(text) + 2 + sum(len(sources[n]) + 1 for n in new)) <= room:
            entries.append(text)
            room -= cost
            cited |= new
        elif (misses := misses + 1) > _MOST_MISSES:
            break
    left_out = len(report.statements) - len(entries)
    blocks = [
        *opening,
        *entries,
        _LEFT_OUT.format(left_out) if left_out else "",
        source_list(report, cited),
    ]
    return "\n\n".join(filter(None, blocks))


def tally(statements: Sequence[Statement]) -> str:
    """How many have each verdict, such as `2 supported, 1 unconfirmed`."""
    groups = wording.by_verdict(statements)
    return ", ".join(f"{len(groups[v])} {v}" for v in get_args(Verdict) if v in groups) or "none"


def source_list(report: Report, only: Container[int] | None = None) -> str:
    """The sources, or those with these numbers, under their heading."""
    numbered = enumerate(report.sources, 1)
    lines = [source_line(n, source) for n, source in numbered if only is None or n in only]
    return "\n".join(["Sources", *lines]) if lines else ""


def entry(statement: Statement, path: str = "") -> str:
    """A statement with its verdict and evidence, after `path:line` if its text has a path."""
    cites = "".join(f"[{number}]" for number in statement.sources)
    text = inert(one_line(wording.with_cell(statement)))
    lines = [f"{_place(statement, path)}{statement.verdict.capitalize()}: {text} {cites}".rstrip()]
    lines += [f"  Why: {inert(why)}"] if (why := wording.why(statement)) else []
    for caption, quotes in wording.evidence(statement):
        lines += [f"  {caption}:"] if caption else []
        for quote in quotes:
            lines += [f"  > {inert(one_line(quote.text))}"] if quote.text else []
            # The page of a failed statement is not among the numbered sources.
            lines += [f"  - {_link(quote)}"] if quote in statement.against else []
    return "\n".join(lines)


def _place(statement: Statement, path: str) -> str:
    """Editors and terminals open `path:line` at a click."""
    if path and statement.line:
        return f"{one_line(path)}:{statement.line}: "
    parts = (one_line(path), wording.location(statement)) if path else ()
    return "".join(f"{part}: " for part in parts if part)


def _link(quote: Quote) -> str:
    """The page's title and the link to the place, or to the section if that would be cut."""
    url = quote.url if len(quote.url) <= URL_CHARS else quote.url.partition(":~:")[0]
    title = inert(one_line(quote.title, TITLE_CHARS))
    position = wording.position(quote)
    link = address(url.removesuffix("#")) + (position and f" ({inert(position)})")
    return f"{title}: {link}" if title else link
