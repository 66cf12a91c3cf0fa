"""A whole report as one HTML file, which loads nothing and runs no script."""

from collections.abc import Iterable
from html import escape
from importlib.resources import files

from pi_web_research.answer import wording
from pi_web_research.answer.export import content
from pi_web_research.answer.export.content import Export
from pi_web_research.answer.export.html_answer import answer_html, citation_link, direction
from pi_web_research.answer.wording import VERDICT_SIGNS, ReportFields
from pi_web_research.text.cleaning import one_line, without_controls
from pi_web_research.types.report import Quote, Source, Statement, Verdict
from pi_web_research.types.urls import is_http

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
<body{with_cards}>
{body}
</body>
</html>
"""


def to_html(report: ReportFields) -> str:
    """The failed statements, the answer with each statement's evidence at hand, and the rest."""
    return _HtmlWriter(Export(report)).page()


class _HtmlWriter:
    def __init__(self, export: Export) -> None:
        self._export, self._report = export, export.report
        self._numbers: dict[int, int] = {}
        """For the `id` of each statement that is marked in the answer, its number there."""

    def page(self) -> str:
        export, report = self._export, self._report
        answer = self._answer()  # First, since the lists link to the statements that it marks.
        lists = {verdict: self._list(verdict) for verdict in export.by_verdict}
        failures = lists.pop("unconfirmed", "")
        sources = [self._source(n, each) for n, each in enumerate(report.sources, 1)]
        others = [f"<li>{_page_link(page)}</li>" for page in export.other_pages()]
        leads = (f"{lead.title}: {lead.url}" for lead in report.leads)
        parts = [
            self._header(),
            "<main>",
            failures,
            *(f'<p class="warning"><b>Warning:</b> {_prose(w)}</p>' for w in export.top_warnings),
            self._contents(),
            f'<h2 id="answer">{export.answer_heading}</h2>' if failures else "",
            f"<article>{answer}</article>",
            _section("Not found", _items(wording.not_found(report))),
            _section("Sources", sources, "ol"),
            _section("Cited only by unconfirmed statements", others),
            _section("Warnings", _items(export.end_warnings)),
            *lists.values(),
            _section("Not read", _items(leads)),
            "</main>",
            f"<footer>{_text(export.colophon())}</footer>",
        ]
        return _PAGE.format(
            title=_text(export.title),
            style=files(__package__).joinpath("report.css").read_text("utf-8"),
            with_cards=' class="with-cards"' if self._numbers else "",
            body="\n".join(filter(None, parts)),
        )

    def _header(self) -> str:
        export, created = self._export, self._report.created
        name, meaning = export.status_words()
        tone = "not-found" if name == "Not found" else export.status
        links = [
            f'<a class="{verdict}" href="#{verdict}-statements">'
            f'<i class="sign" aria-hidden="true">{VERDICT_SIGNS[verdict]}</i> '
            f"{len(group)} {verdict}</a>"
            for verdict, group in export.by_verdict.items()
        ]
        if export.end_warnings:
            links.append(f'<a href="#warnings">{len(export.end_warnings)} warnings</a>')
        if "unconfirmed" in export.by_verdict:
            links.append(f'<a class="hint" href="#answer">{export.answer_heading} ↓</a>')
        hint = '<p class="hint">Click or tap a statement to see what its source says.</p>'
        return (
            f"<header>{f'<time>{content.moment(created)}</time>' if created else ''}"
            f"{_block('h1', export.title)}"
            f'<p><b class="status {tone}">{name}</b> {_prose(meaning)}</p>'
            + (f'<p class="tally">{"".join(links)}</p>' if links else "")
            + (hint if self._numbers else "")
            + "</header>"
        )

    def _contents(self) -> str:
        titles = [section.title for section in self._report.sections]
        items = "".join(
            f'<li><a href="#section-{n}">{_prose(title)}</a></li>'
            for n, title in enumerate(titles, 1)
        )
        way = direction(" ".join(titles))
        return items and f'<nav id="contents"><h2>Contents</h2><ol dir="{way}">{items}</ol></nav>'

    def _answer(self) -> str:
        if self._export.passages:
            return "".join(map(self._quote, self._export.passages))
        if not self._report.answer:
            return f'<p class="verbatim">{_text(self._export.stored_text)}</p>'
        return without_controls(answer_html(self._export, self._around))

    def _around(self, statement: Statement) -> tuple[str, str]:
        """The statement is the label of a button that opens its card, which needs no script.

        The card opens on the click, so the tap that opens it cannot also follow a link in it.
        """
        n = self._numbers[id(statement)] = len(self._numbers) + 1
        verdict, way = statement.verdict, direction(statement.text)
        return (
            f'<span class="statement {verdict}" id="statement-{n}"><label dir="{way}">',
            f'<button class="sign" popovertarget="card-{n}" aria-label="{verdict}">'
            f"{VERDICT_SIGNS[verdict]}</button></label>"
            f'<span class="card" id="card-{n}" popover="auto" dir="ltr">'
            f'<button class="close" popovertarget="card-{n}" popovertargetaction="hide" '
            f'aria-label="Close">×</button><b class="verdict">{verdict.capitalize()}</b>'
            f"{self._evidence(statement)}</span></span>",
        )

    def _list(self, verdict: Verdict) -> str:
        items = []
        for statement in self._export.by_verdict[verdict]:
            words = content.plain_words(statement)
            cited = "".join(map(citation_link, statement.sources))
            place, n = wording.location(statement).capitalize(), self._numbers.get(id(statement))
            link = f'<a class="hint" href="#statement-{n}">Show in the text</a>' if n else ""
            place += "." * bool(place)
            items.append(
                f'<li class="{verdict}"><p dir="{direction(words)}">{_text(words)} {cited}</p>'
                f'{self._evidence(statement)}<small class="place">{place} {link}</small></li>'
            )
        return _section(content.group_heading(verdict), items, kind="statements")

    def _source(self, number: int, source: Source) -> str:
        facts = " · ".join(map(_text, content.source_facts(source)))
        quotes = "".join(map(self._quote, self._export.other_quotes(source)))
        return f'<li id="source-{number}">{_page_link(source)}<small>{facts}</small>{quotes}</li>'

    # A card stands inside a paragraph, where HTML allows only inline elements.
    def _evidence(self, statement: Statement) -> str:
        why = wording.why(statement)
        if statement.verdict == "uncited":
            why = why or "It was not checked against a source."
        parts = [f'<span class="reason">{_prose(why)}</span>'] if why else []
        for caption, quotes in wording.evidence(statement):
            parts += [f'<small class="caption">{caption}:</small>'] if caption else []
            parts += map(self._quote, quotes)
        return "".join(parts)

    def _quote(self, quote: Quote) -> str:
        context, place = content.quote_context(quote), self._export.place(quote)
        return (
            f'<span class="quote" dir="{direction(quote.text or place)}">'
            + (_block("small", context) if context else "")
            + (f"<q>{_text(quote.text)}</q>" if quote.text else "")
            + f'<cite data-address="{_text(content.address(quote))}">'
            f"{_link(place, quote.url)}</cite></span>"
        )


def _page_link(page: Source) -> str:
    return f"{_link(one_line(page.title or page.url), page.url)}<small>{_text(page.url)}</small>"


def _link(label: str, url: str) -> str:
    if not is_http(url):  # `docs:` leads nowhere, and other schemes can run code.
        return f"<bdi>{_text(label)}</bdi>"
    way = direction(label)
    return f'<a href="{_text(url)}" dir="{way}" rel="noopener noreferrer">{_text(label)}</a>'


def _section(heading: str, items: list[str], tag: str = "ul", kind: str = "list") -> str:
    name, listed = heading.lower().replace(" ", "-"), "\n".join(items)
    opening = f'<section id="{name}" class="{kind}"><h2>{heading}</h2>'
    return listed and f"{opening}<{tag}>\n{listed}\n</{tag}></section>"


def _items(texts: Iterable[str]) -> list[str]:
    return [f'<li dir="{direction(text)}">{_prose(text)}</li>' for text in texts]


def _block(tag: str, text: str) -> str:
    return f'<{tag} dir="{direction(text)}">{_text(text)}</{tag}>'


def _prose(text: str) -> str:
    parts = content.code_and_prose(text)
    return "".join(f"<code>{_text(p)}</code>" if is_code else _text(p) for is_code, p in parts)


def _text(text: str) -> str:
    return escape(without_controls(text))
