"""Reading a document that is Markdown already."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from html import escape, unescape
from itertools import takewhile
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin

from pi_web_research.reading.parsing.dates import parse_date
from pi_web_research.reading.parsing.extract import Extract
from pi_web_research.reading.parsing.grid import folded
from pi_web_research.reading.parsing.hrefs import resolve
from pi_web_research.reading.parsing.markdown_tabs import tabs_as_sections
from pi_web_research.types.blocks import (
    Block,
    Code,
    Heading,
    Item,
    Place,
    Prose,
    Span,
    Style,
    Table,
    Text,
    joined,
    texts_of,
)

_FRONT_MATTER = re.compile(r"(---|\+\+\+) *\n(?=[\w#])(.{0,10000}?)\n\1 *(?:\n|\Z)", re.DOTALL)
_FIELD = re.compile(r"^(\w+) *[:=](.*)", re.MULTILINE)
_CONTAINERS = ("list_item", "ordered_list", "bullet_list", "blockquote", "footnote_reference")
# Editors put these after the mark of a heading or an item, where Markdown wants a space.
_ODD_SPACE = re.compile(r"\xa0|(?<=#)\u3000")
_BREAKS = {"hardbreak": "\n", "softbreak": " "}
_STYLES: dict[str, Style] = {"a": "link", "strong": "strong", "em": "emphasis", "s": "struck"}
# An element that may hide its content, which may be Markdown that runs over many blocks.
_MAY_HIDE = re.compile(
    r"<(?:(script|style|template)\b|(?!(?:img|input|br|hr|source)\b)(\w++)"
    r"(?=\s[^<>]{0,500}?\b(?:style|class|hidden)\b)[^<>]*+>)",
    re.IGNORECASE,
)
_LINE_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
_CONTAINER_TAG = re.compile(r"<(/?)(?:math|ruby|svg)[\s>]", re.IGNORECASE)
_LONGEST_LABEL = 60  # A longer text describes a picture, and a reader does not see it.
# Any other word in angle brackets is more likely meant as text: `List<String>`, `<name>`.
_HTML_TAG = re.compile(
    r"<[!?]|</?(?:a|abbr|b|big|center|cite|code|del|details|div|em|font|i|img|ins|kbd|li|mark|ol|p"
    r"|picture|s|samp|small|source|span|strike|strong|sub|summary|sup|tt|u|ul|var|wbr)[\s/>]"
    r"|</?SU[BP]\b"
)


def read_markdown(source: str, url: str) -> Extract:
    """The document with its links made absolute, and without images, comments or front matter."""
    fields: dict[str, str] = {}
    if front := _FRONT_MATTER.match(source):
        fields = {key.lower(): value.strip(" \"'") for key, value in _FIELD.findall(front[2])}
        if fields:  # Blank lines in its place keep the numbers of the others.
            source = "\n" * front[0].count("\n") + source[front.end() :]
    blocks = markdown_blocks(source, url)
    titles = (each.text.plain for each in blocks if isinstance(each, Heading) and each.level == 1)
    dates = (parse_date(fields.get(key, "")) for key in ("date", "published", "pubdate"))
    return Extract(
        blocks=blocks,
        title=fields.get("title") or next(titles, ""),
        labels=(fields.get("status", ""), *(key for key in fields if fields[key] == "true")),
        published=next(filter(None, dates), None),
    )


def markdown_blocks(source: str, url: str) -> tuple[Block, ...]:
    """The blocks of some Markdown, each with the line on which it starts."""
    tokens = _parser().parse(tabs_as_sections(_ODD_SPACE.sub(" ", source)))
    return tuple(_TokenReader(url, _notes(tokens, url)).blocks(iter(tokens)))


def _notes(tokens: list[Token], url: str) -> dict[str, str]:
    """The first paragraph of each footnote, by its label."""
    return {
        opening.meta["label"]: _TokenReader(url, {}).text(inline).plain
        for opening, inline in zip(tokens, tokens[2:], strict=False)
        if opening.type == "footnote_reference_open"
    }


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("js-default", {"html": True})
    parser.use(footnote_plugin, inline=False, move_to_end=False, always_match_refs=True)
    # `resolve` decides which targets are kept, and how they are quoted.
    parser.validateLink = lambda url: True  # type: ignore[method-assign]
    parser.normalizeLink = lambda url: url  # type: ignore[method-assign]
    return parser


class _TokenReader:
    """Turns markdown-it's flat tokens into blocks."""

    def __init__(self, url: str, notes: dict[str, str]) -> None:
        self._url = url
        self._notes = notes
        self._open: list[Token] = []
        """The lists, items, quotes and footnotes around the current token."""
        self._hidden: list[str] = []
        """The tag of the hidden element that is open, and again for each like it inside it."""

    def blocks(self, tokens: Iterator[Token]) -> Iterator[Block]:
        item: Item | None = None  # Opened, and waiting for its first paragraph.
        for token in tokens:
            if token.type == "paragraph_open" and item:
                yield replace(item, text=self.text(next(tokens)))
                item = None
                continue
            if item:
                yield item
            item = None
            if token.type == "list_item_open" and not self._hidden:
                item = Item(Text(""), self._number(), **self._position(token))
            if token.type.startswith(_CONTAINERS):
                self._open = [*self._open, token] if token.nesting > 0 else self._open[:-1]
            elif token.nesting >= 0:
                yield from self._leaf(token, tokens)

    def _leaf(self, token: Token, rest: Iterator[Token]) -> Iterator[Block]:
        position = self._position(token)
        if token.type == "heading_open":
            yield Heading(self.text(next(rest)), int(token.tag[1]), **position)
        elif token.type == "paragraph_open":
            yield Prose(self._marked_as_note(self.text(next(rest))), **position)
        elif token.type == "table_open":
            header, *rows = self._rows(takewhile(lambda each: each.type != "table_close", rest))
            named = header if any(cell.plain for cell in header) else ()
            if not self._hidden:
                yield Table(tuple(rows), named, **position)
        elif token.type == "html_block":
            for block in self._html(token.content):
                yield replace(block, **position | {"depth": position["depth"] + block.depth})
        elif token.type in ("fence", "code_block") and not self._hidden:
            language = "".join(token.info.split()[:1])
            if token.type == "fence":  # The code starts below it.
                position["place"] = Place(line=position["place"].line + 1)
            yield Code(token.content.removesuffix("\n"), language, **position)

    def _position(self, token: Token) -> dict[str, Any]:
        return {
            "place": Place(line=token.map[0] + 1 if token.map else None),
            "depth": sum(each.type == "list_item_open" for each in self._open),
            "quoted": any(each.type == "blockquote_open" for each in self._open),
        }

    def _number(self) -> int | None:
        """The number that the next item is shown with, whatever its source has."""
        holder = self._open[-1]
        if holder.type != "ordered_list_open":
            return None
        number = int(holder.attrs.get("start", 1))
        holder.attrs["start"] = number + 1
        return number

    def _marked_as_note(self, text: Text) -> Text:
        label = self._open[-1].meta.get("label") if self._open else None
        return joined([f"[{label}]", text], " ") if label else text

    def _rows(self, tokens: Iterable[Token]) -> Iterator[tuple[Text, ...]]:
        cells = []
        for token in tokens:
            if token.type == "inline":
                cells.append(self._cell(token))
            elif token.type == "tr_close":
                yield tuple(cells)
                cells = []

    def _cell(self, inline: Token) -> Text:
        """An icon that fills the cell reads as its label, and 1 above 200 is not 1 200."""
        text = self.text(inline)
        if not text.plain and len(children := inline.children or []) == 1:
            alt = re.search(r"""\salt=("[^"]*"|'[^']*'|[^\s>]+)""", children[0].content)
            label = children[0].content if children[0].type == "image" else alt and alt[1]
            label = unescape(label or "").strip("\"'")
            is_shown = not re.search(r"hidden|display", children[0].content)
            return Text(label if is_shown and len(label) <= _LONGEST_LABEL else "")
        return folded(text)

    def _html(self, html: str) -> tuple[Block, ...]:
        from pi_web_research.reading.parsing.html import read_fragment

        shown = self._after_hidden(html)
        for tag in _MAY_HIDE.finditer(shown):
            if not self._hidden and _hides(tag):
                self._hidden = [tag[1] or tag[2]]
                self._after_hidden(shown, tag.end())
        return read_fragment(shown, self._url).blocks if shown.strip() else ()

    def _after_hidden(self, html: str, start: int = 0) -> str:
        """What follows the end of the hidden element; all, if none is open."""
        if not self._hidden:
            return html
        for tag in re.compile(rf"(?i)<(/?){self._hidden[0]}\b[^<>]*+>").finditer(html, start):
            if not tag[1]:
                self._hidden.append(self._hidden[0])
            elif self._hidden.pop() and not self._hidden:
                return html[tag.end() :]
        return ""

    def _as_html(self, tokens: Iterable[Token]) -> Iterator[str]:
        depth = 0  # Inside a formula, a ruby or a picture, every tag is one.
        closers = set()
        for token in tokens:
            if token.type == "html_inline":
                tag = token.content
                edge = _CONTAINER_TAG.match(tag)
                depth += 0 if not edge else -1 if edge[1] else 1
                if styled := _MAY_HIDE.match(tag):
                    closers.add(f"</{styled[1] or styled[2]}>")
                is_known = tag in closers or _is_html(tag) or _LINE_BREAK.match(tag)
                yield tag if depth > 0 or is_known else escape(tag)
            elif token.nesting:
                href = escape(str(token.attrs.get("href", "")))
                yield f'<{token.tag} href="{href}">' if token.nesting > 0 else f"</{token.tag}>"
            elif token.type == "code_inline":
                yield f"<code>{escape(token.content)}</code>"
            elif token.type == "footnote_ref":
                yield escape(f"[^{token.meta['label']}]")
            elif token.type != "image":
                yield escape(_BREAKS.get(token.type, token.content)).replace("\n", "<br>")

    def text(self, inline: Token) -> Text:
        """The words of a paragraph, heading or cell. If HTML is among them, all are read so."""
        children = inline.children or []
        tags = (child.content for child in children if child.type == "html_inline")
        if not (self._hidden or any(map(_is_html, tags))):
            return self._plain_markdown(children)
        blocks = (b for b in self._html("".join(self._as_html(children))) if not b.marginal)
        return self._with_notes(joined((text for b in blocks for text in texts_of(b)), "\n"))

    def _with_notes(self, text: Text) -> Text:
        return text.replaced(
            (*mark.span(), Text(f"[{mark[1]}]").styled("note", note))
            for mark in re.finditer(r"\[\^([^\s\[\]]++)\]", text.plain)
            if (note := self._notes.get(mark[1]))
        )

    def _plain_markdown(self, children: list[Token]) -> Text:
        plain = ""
        spans: list[Span] = []
        opened: dict[Style, tuple[int, str]] = {}
        for token in (child for child in children if child.type != "image"):
            start = len(plain)
            if token.nesting > 0:
                opened[_STYLES[token.tag]] = (start, str(token.attrs.get("href", "")))
            elif token.nesting < 0 and (style := _STYLES[token.tag]) in opened:
                first, href = opened.pop(style)
                target = resolve(self._url, href) if style == "link" else ""
                if target is not None and plain[first:].strip():
                    spans.append(Span(first, start, style, target))
            elif token.type == "footnote_ref":
                plain += f"[{token.meta['label']}]"
                if note := self._notes.get(token.meta["label"]):
                    spans.append(Span(start, len(plain), "note", note))
            elif token.type == "html_inline" and _LINE_BREAK.match(token.content):
                plain += "\n"
            else:
                plain += _BREAKS.get(token.type, token.content)
                if token.type == "code_inline":
                    spans.append(Span(start, len(plain), "code"))
        return Text(plain, tuple(spans)).strip()


def _is_html(tag: str) -> bool:
    is_known = _HTML_TAG.match(tag) or _CONTAINER_TAG.match(tag) or _MAY_HIDE.match(tag)
    return bool(is_known and not _LINE_BREAK.match(tag))


def _hides(tag: re.Match[str]) -> bool:
    from pi_web_research.reading.parsing.html.hidden import hides_content

    return bool(tag[1]) or hides_content(tag[0])
