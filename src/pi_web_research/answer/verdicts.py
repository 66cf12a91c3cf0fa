"""A checked text's report as a list: each statement's verdict, beside its quote or its reason."""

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


def verdicts_text(report: Report, limit: float = inf) -> str:
    """In the text's order. Within a limit, the unconfirmed statements are the last to go."""
    groups = wording.by_verdict(report.statements)
    counts = ", ".join(f"{len(groups[v])} {v}" for v in get_args(Verdict) if v in groups)
    summary = f"Statements: {counts or 'none'}. {inert(wording.judging_note(report))}".rstrip()
    opening = [summary, "\n".join(warning_lines(report.warnings, limit))]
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
    text = inert(one_line(wording.with_cell(statement)))
    lines = [f"{statement.verdict.capitalize()}: {text} {cites}".rstrip()]
    lines += [f"  Why: {inert(why)}"] if (why := wording.why(statement)) else []
    for caption, quotes in wording.evidence(statement):
        lines += [f"  {caption}:"] if caption else []
        for quote in quotes:
            lines += [f"  > {inert(one_line(quote.text))}"] if quote.text else []
            # The page of a failed statement is not among the numbered sources.
            lines += [f"  {_link(quote)}"] if quote in statement.against else []
    return "\n".join(lines)


def _link(quote: Quote) -> str:
    """The page's title and the link to the place, or to the section if that would be cut."""
    url = quote.url if len(quote.url) <= URL_CHARS else quote.url.partition(":~:")[0]
    title = inert(one_line(quote.title, TITLE_CHARS))
    return f"{title and f'{title}: '}{address(url.removesuffix('#'))}"
