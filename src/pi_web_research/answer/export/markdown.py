"""A whole report as a Markdown document."""

import re
from collections.abc import Iterable
from dataclasses import replace
from textwrap import indent
from urllib.parse import quote as percent_encoded

from pi_web_research.answer import wording
from pi_web_research.answer.export import content
from pi_web_research.answer.export.content import Export
from pi_web_research.answer.parsing import parse_published
from pi_web_research.answer.sanitising import safe_code, url_as_code
from pi_web_research.answer.wording import ReportFields
from pi_web_research.text.cleaning import one_line
from pi_web_research.text.escaping import code_span
from pi_web_research.types.report import Quote, Source, Statement
from pi_web_research.types.urls import is_http

# What CommonMark or GitHub would act on within a line, bare addresses and formulas included.
_INLINE_MARKUP = re.compile(
    r"[\\`*\[\]<|~$@]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|:(?=//)|(?<=www)\.|#(?=#*$)",
    re.IGNORECASE,
)
# The place for a backslash in a line that would otherwise open a list, heading, quote or rule.
_BLOCK_MARKUP = re.compile(r"^(?:\d+(?=[.)](?: |$))|(?=[-+=#>]))")


def to_markdown(report: ReportFields) -> str:
    """The failed statements, the whole answer, the sources, and the other statements' quotes."""
    export = Export(report)
    name, meaning = export.status_words()
    facts = [content.moment(report.created)] if report.created else []
    lists = {}
    for verdict, group in export.by_verdict.items():
        heading = content.group_heading(verdict)
        facts.append(f"[{len(group)} {verdict}]({_anchor(heading)})")
        lists[verdict] = _section(heading, [_statement(each, export) for each in group])
    if export.end_warnings:
        facts.append(f"[{len(export.end_warnings)} warnings](#warnings)")
    failures = lists.pop("unconfirmed", "")
    contents = "\n".join(f"- [{_prose(s.title)}]({_anchor(s.title)})" for s in report.sections)
    sources = [_source(n, each, export) for n, each in enumerate(report.sources, 1)]
    others = [f"- {_page_link(page)}" for page in export.other_pages()]
    leads = [f"- {_literal(lead.title)}: {url_as_code(lead.url)}" for lead in report.leads]
    blocks = [
        f"# {_literal(export.title)}",
        f"**{name}.** {_prose(meaning)}",
        " · ".join(facts),
        failures,
        *(f"> **Warning:** {_prose(warning)}" for warning in export.top_warnings),
        _section("Contents", [contents] if contents else []),
        f"## {export.answer_heading}" if failures or contents else "",
        _answer(export),
        _section("Not found", [f"- {_prose(missing)}" for missing in wording.not_found(report)]),
        _section("Sources", sources),
        _section("Cited only by unconfirmed statements", others),
        _section("Warnings", [f"- {_prose(warning)}" for warning in export.end_warnings]),
        *lists.values(),
        _section("Not read", leads),
        "---",
        _literal(export.colophon()),
    ]
    return _paragraphs(blocks) + "\n"


def _answer(export: Export) -> str:
    if export.passages:
        return _paragraphs(_quote(quote, export) for quote in export.passages)
    tree = parse_published(export.stored_text) if export.stored_text else export.answer
    # A block of code that was never closed would take in the rest of the document.
    tree = replace(tree, blocks=list(safe_code(tree.blocks)))
    return content.edited(tree.text, list(content.false_emphasis(tree.blocks)))


def _statement(statement: Statement, export: Export) -> str:
    cited = "".join(f"[{number}]" for number in statement.sources)
    place = wording.location(statement).capitalize()
    words = _literal(content.plain_words(statement))
    blocks = [
        f"{place and f'**{place}:** '}{words} {cited}".rstrip(),
        _prose(wording.why(statement)),
    ]
    for caption, quotes in wording.evidence(statement):
        blocks += [caption and f"{caption}:", *(_quote(quote, export) for quote in quotes)]
    return _item("- ", blocks)


def _source(number: int, source: Source, export: Export) -> str:
    line = " · ".join([_page_link(source), *map(_literal, content.source_facts(source))])
    return _item(f"{number}. ", [line, *(_quote(q, export) for q in export.other_quotes(source))])


def _page_link(page: Source) -> str:
    link = _link(page.title or page.url, page.url)
    shows_address = is_http(page.url) or not page.title
    return link if shows_address else f"{link} · {_literal(page.url)}"


def _quote(quote: Quote, export: Export) -> str:
    lines = [content.quote_context(quote), *quote.text.splitlines()]
    words = "\\\n".join(filter(None, map(_literal, lines)))
    place = _link(export.place(quote), quote.url)
    return f"{indent(words, '> ')}\n>\n> — {place}" if words else place


def _anchor(heading: str) -> str:
    """The link to a heading, as GitHub and most other renderers name it."""
    return "#" + re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def _link(label: str, url: str) -> str:
    if not is_http(url):  # `docs:` leads nowhere, and other schemes can run code.
        return _literal(label)
    target = percent_encoded(one_line(url), safe="%/:?#[]@!$&'*+,;=")
    return f"[{_literal(label)}]({target})"


def _literal(text: str) -> str:
    """Text on one line, which a renderer shows as it is."""
    return _BLOCK_MARKUP.sub(r"\g<0>\\", _escaped(one_line(text)))


def _escaped(words: str) -> str:
    return _INLINE_MARKUP.sub(r"\\\g<0>", words)


def _prose(text: str) -> str:
    """As `_literal`, but what stands in backticks stays code."""
    parts = content.code_and_prose(one_line(text))
    line = "".join(code_span(part) if is_code else _escaped(part) for is_code, part in parts)
    return _BLOCK_MARKUP.sub(r"\g<0>\\", line)


def _item(marker: str, blocks: Iterable[str]) -> str:
    return marker + indent(_paragraphs(blocks), " " * len(marker)).lstrip()


def _section(heading: str, blocks: list[str]) -> str:
    return _paragraphs([f"## {heading}", *blocks]) if blocks else ""


def _paragraphs(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks))
