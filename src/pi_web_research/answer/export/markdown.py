"""A whole report as a Markdown document."""

import re
from collections.abc import Iterable
from textwrap import indent
from urllib.parse import quote as percent_encoded

from markdown_it import MarkdownIt

from pi_web_research.answer.export import content as labels
from pi_web_research.answer.export.emphasis import without_false_emphasis
from pi_web_research.answer.report import Report
from pi_web_research.answer.text import url_as_code
from pi_web_research.text.cleaning import one_line, without_controls
from pi_web_research.types.report import Quote, Source, Statement

# What CommonMark or GitHub would act on within a line, bare addresses and formulas included.
_INLINE_MARKUP = re.compile(
    r"[\\`*\[\]<|~$@]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|:(?=//)|(?<=www)\.|#(?=#*$)",
    re.IGNORECASE,
)
# The place for a backslash in a line that would otherwise open a list, heading, quote or rule.
_BLOCK_MARKUP = re.compile(r"^(?:\d+(?=[.)](?: |$))|(?=[-+=#>]))")


def to_markdown(report: Report) -> str:
    """The goal, the date, the whole answer, each statement's verdict and quotes, the sources."""
    name, meaning = labels.status(report)
    counts = [f"{count} {verdict}" for verdict, count in labels.tally(report).items()]
    facts = [labels.moment(report.created)] if report.created else []
    leads = [f"- {_literal(lead.title)}: {url_as_code(lead.url)}" for lead in report.leads]
    answer = without_controls(report.answer or labels.fallback_text(report))
    blocks = [
        f"# {_literal(labels.title(report))}",
        f"**{name}.** {_literal(meaning)}",
        " · ".join([*facts, *counts]),
        *(f"> **Warning:** {_literal(warning)}" for warning in labels.warnings(report)),
        _with_fence_closed(without_false_emphasis(answer)),
        _section("Not found", [f"- {_literal(missing)}" for missing in labels.not_found(report)]),
        _section("Sources", [_source(n, each, report) for n, each in enumerate(report.sources, 1)]),
        _section("Statements", [_statement(each, report) for each in report.statements]),
        _section("Not read", leads),
        "---",
        _literal(" · ".join(labels.run_facts(report))),
    ]
    return _paragraphs(blocks) + "\n"


def _statement(statement: Statement, report: Report) -> str:
    cited = "".join(f"[{number}]" for number in statement.sources)
    words = _literal(labels.claim(statement))
    claim = f"**{statement.verdict.capitalize()}**: {words} {cited}"
    quotes = (_quote(quote, report) for quote in statement.quotes)
    return _item("- ", [claim.rstrip(), _literal(statement.reason or ""), *quotes])


def _source(number: int, source: Source, report: Report) -> str:
    address = [] if labels.is_web_address(source.url) or not source.title else [source.url]
    facts = map(_literal, [*address, *labels.source_facts(source)])
    line = " · ".join([_link(labels.source_name(source), source.url), *facts])
    quotes = (_quote(quote, report) for quote in labels.other_quotes(source, report))
    return _item(f"{number}. ", [line, *quotes])


def _quote(quote: Quote, report: Report) -> str:
    lines = [labels.quote_context(quote), *quote.text.splitlines()]
    words = "\\\n".join(filter(None, map(_literal, lines)))
    place = _link(labels.quote_place(quote, report), quote.url)
    return f"{indent(words, '> ')}\n>\n> — {place}"


def _link(label: str, url: str) -> str:
    if not labels.is_web_address(url):
        return _literal(label)
    target = percent_encoded(one_line(url), safe="%/:?#[]@!$&'*+,;=")
    return f"[{_literal(label)}]({target})"


def _literal(text: str) -> str:
    """Text on one line, which a renderer shows as it is."""
    return _BLOCK_MARKUP.sub(r"\g<0>\\", _INLINE_MARKUP.sub(r"\\\g<0>", one_line(text)))


def _with_fence_closed(markdown: str) -> str:
    """An answer that was cut off inside a code block would take the rest of the document in."""
    last = MarkdownIt().parse(f"{markdown}\n\nmore")[-1]
    return f"{markdown}\n{last.markup}" if last.type == "fence" else markdown


def _item(marker: str, blocks: Iterable[str]) -> str:
    return marker + indent(_paragraphs(blocks), " " * len(marker)).lstrip()


def _section(heading: str, blocks: list[str]) -> str:
    return _paragraphs([f"## {heading}", *blocks]) if blocks else ""


def _paragraphs(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks))
