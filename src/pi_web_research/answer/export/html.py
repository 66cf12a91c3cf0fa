"""A whole report as one HTML file, which loads nothing and runs no script."""

from collections.abc import Iterable
from html import escape
from importlib.resources import files

from pi_web_research.answer.export import content as labels
from pi_web_research.answer.export.html_answer import answer_html, citation_link
from pi_web_research.answer.report import Report
from pi_web_research.text.cleaning import without_controls
from pi_web_research.types.report import Quote, Source, Statement, Verdict

_PAGE = """\
<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
{style}</style>
</head>
<body>
{body}
</body>
</html>
"""


def to_html(report: Report) -> str:
    """The answer, whose statements show their evidence on hover, focus or tap, then all of it."""
    statements = [_listed_statement(each, report) for each in report.statements]
    sources = [_source(n, each, report) for n, each in enumerate(report.sources, 1)]
    parts = [
        _header(report),
        "<main>",
        *(f'<p class="warning"><b>Warning:</b> {_text(w)}</p>' for w in labels.warnings(report)),
        f'<article dir="auto">{_answer(report)}</article>',
        _section("Not found", "ul", _items(labels.not_found(report))),
        _section("Sources", "ol", sources),
        _section("Statements", "ul", statements),
        _section("Not read", "ul", _items(f"{lead.title}: {lead.url}" for lead in report.leads)),
        "</main>",
        f"<footer>{_facts(labels.run_facts(report))}</footer>",
    ]
    return _PAGE.format(
        title=_text(labels.title(report)),
        style=files(__package__).joinpath("report.css").read_text("utf-8"),
        body="\n".join(filter(None, parts)),
    )


def _header(report: Report) -> str:
    name, meaning = labels.status(report)
    created = f"<time>{labels.moment(report.created)}</time>" if report.created else ""
    counts = "".join(
        f'<span class="{verdict}">{_sign(verdict)} {count} {verdict}</span>'
        for verdict, count in labels.tally(report).items()
    )
    hint = '<span class="hint">Point at a statement, or tap it, for its quote.</span>'
    return (
        f'<header>{created}<h1 dir="auto">{_text(labels.title(report))}</h1>'
        f'<p><b class="status {report.status}">{name}</b> {_text(meaning)}</p>'
        + (f'<p class="tally">{counts}{hint}</p>' if counts else "")
        + "</header>"
    )


def _answer(report: Report) -> str:
    if not report.answer:
        return f'<p class="verbatim">{_text(labels.fallback_text(report))}</p>'

    def wrap(statement: Statement) -> tuple[str, str]:
        verdict = statement.verdict
        card = f'<span class="card">{_verdict(verdict)}{_evidence(statement, report)}</span>'
        return f'<span class="statement {verdict}" tabindex="0">', f"{_sign(verdict)}{card}</span>"

    return without_controls(answer_html(report, wrap))


def _listed_statement(statement: Statement, report: Report) -> str:
    cited = "".join(map(citation_link, statement.sources))
    return (
        f'<li class="{statement.verdict}">{_verdict(statement.verdict)}'
        f'<p dir="auto">{_text(labels.claim(statement))} {cited}</p>'
        f"{_evidence(statement, report)}</li>"
    )


def _source(number: int, source: Source, report: Report) -> str:
    quotes = "".join(_quote(quote, report) for quote in labels.other_quotes(source, report))
    return (
        f'<li id="source-{number}">{_link(labels.source_name(source), source.url)}'
        f"<small>{_facts([source.url, *labels.source_facts(source)])}</small>{quotes}</li>"
    )


# A card stands inside a paragraph, where HTML allows only inline elements.
def _evidence(statement: Statement, report: Report) -> str:
    reason = f'<span class="reason">{_text(statement.reason)}</span>' if statement.reason else ""
    return reason + "".join(_quote(quote, report) for quote in statement.quotes)


def _quote(quote: Quote, report: Report) -> str:
    context = labels.quote_context(quote)
    return (
        '<span class="quote">'
        + (f'<small dir="auto">{_text(context)}</small>' if context else "")
        + f'<q dir="auto">{_text(quote.text)}</q>'
        f"<cite>{_link(labels.quote_place(quote, report), quote.url)}</cite></span>"
    )


def _verdict(verdict: Verdict) -> str:
    return f'<b class="verdict">{verdict.capitalize()}</b>'


def _sign(verdict: Verdict) -> str:
    return f'<i class="sign" role="img" aria-label="{verdict}">{labels.VERDICTS[verdict]}</i>'


def _link(label: str, url: str) -> str:
    if not labels.is_web_address(url):
        return _text(label)
    return f'<a href="{_text(url)}" rel="noopener noreferrer">{_text(label)}</a>'


def _section(heading: str, tag: str, items: list[str]) -> str:
    name, listed = heading.lower().replace(" ", "-"), "\n".join(items)
    return (
        listed and f'<section id="{name}"><h2>{heading}</h2><{tag}>\n{listed}\n</{tag}></section>'
    )


def _items(texts: Iterable[str]) -> list[str]:
    return [f"<li>{_text(text)}</li>" for text in texts]


def _facts(facts: Iterable[str]) -> str:
    return " · ".join(map(_text, facts))


def _text(text: str) -> str:
    return escape(without_controls(text))
