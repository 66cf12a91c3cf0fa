"""A checked text's report as a list: each statement's verdict, beside its quote or its reason."""

from math import inf

from pi_web_research.answer.export.content import tally, with_cell
from pi_web_research.answer.report import Report
from pi_web_research.answer.sanitising import inert
from pi_web_research.answer.text import source_line, warning_lines
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.report import Statement

_LEFT_OUT = "({} more statements are in the full report.)"


def verdicts_text(report: Report, limit: float = inf) -> str:
    """In the text's order. Within a limit, the unconfirmed statements are the last to go."""
    counts = ", ".join(f"{count} {verdict}" for verdict, count in tally(report).items())
    opening = [f"Statements: {counts or 'none'}.", "\n".join(warning_lines(report.warnings, limit))]
    room = limit - len("\n\n".join([*opening, _LEFT_OUT, "Sources"])) - len("99999")
    sources = {n: source_line(n, source) for n, source in enumerate(report.sources, 1)}
    entries: dict[int, str] = {}
    cited: set[int] = set()
    statements = list(enumerate(report.statements))
    for place, statement in sorted(statements, key=lambda pair: pair[1].verdict != "unconfirmed"):
        entry, new = _entry(statement), set(statement.sources) - cited
        if (cost := len(entry) + 2 + sum(len(sources[n]) + 1 for n in new)) <= room:
            entries[place], room = entry, room - cost
            cited |= new
    left_out = len(statements) - len(entries)
    blocks = [
        *opening,
        *(entries[place] for place in sorted(entries)),
        _LEFT_OUT.format(left_out) if left_out else "",
        "\n".join(["Sources", *(sources[n] for n in sorted(cited))]) if cited else "",
    ]
    return "\n\n".join(filter(None, blocks))


def _entry(statement: Statement) -> str:
    cites = "".join(f"[{number}]" for number in statement.sources)
    text = inert(one_line(with_cell(statement)))
    lines = [f"{statement.verdict.capitalize()}: {text} {cites}".rstrip()]
    lines += [f"  Why: {inert(one_line(statement.reason))}"] if statement.reason else []
    lines += [f"  > {inert(one_line(quote.text))}" for quote in statement.quotes]
    return "\n".join(lines)
