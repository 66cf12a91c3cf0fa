"""Reading a document that is Markdown already."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from html import unescape
from itertools import takewhile
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin

from pi_web_research.reading.parsing.dates import parse_date
from pi_web_research.reading.parsing.extract import Extract
from pi_web_research.reading.parsing.hrefs import resolve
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
)

_FRONT_MATTER = re.compile(r"(---|\+\+\+) *\n(?=[\w#])(.{0,10000}?)\n\1 *(?:\n|\Z)", re.DOTALL)
_FIELD = re.compile(r"^(\w+) *[:=](.*)", re.MULTILINE)
_CONTAINERS = ("list_item", "ordered_list", "bullet_list", "blockquote", "footnote_reference")
# Editors put these after the mark of a heading or an item, where Markdown wants a space.
_ODD_SPACE = re.compile(r"\xa0|(?<=#)\u3000")
_BREAKS = {"hardbreak": "\n", "softbreak": " "}
_STYLES: dict[str, Style] = {"a": "link", "strong": "strong", "em": "emphasis", "s": "struck"}
# An element that hides its content, which may be Markdown that runs over many blocks.
_HIDING = re.compile(
    r"<(?=(script|style|template)\b|(\w++)\s[^<>]{0,500}?(?:display: ?none|(?<![\w\"'-])hidden\b))",
    re.IGNORECASE,
)
# Any other word in angle brackets is more likely meant as text: `List<String>`, `<name>`.
_HTML_TAG = re.compile(
    r"<[!?]|</?(?:a|abbr|b|big|center|cite|code|del|details|div|em|font|i|img|ins|kbd|li|mark|ol|p"
    r"|picture|s|samp|small|source|span|strike|strong|sub|summary|sup|tt|u|ul|var|wbr)[\s/>]"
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
        published=next(filter(None, dates), None),
    )


def markdown_blocks(source: str, url: str) -> tuple[Block, ...]:
    """The blocks of some Markdown, each with the line on which it starts."""
    tokens = _parser().parse(_ODD_SPACE.sub(" ", source))
    return tuple(_Reader(url, _notes(tokens, url)).blocks(iter(tokens)))


def _notes(tokens: list[Token], url: str) -> dict[str, str]:
    """The first paragraph of each footnote, by its label."""
    return {
        opening.meta["label"]: _Reader(url, {}).text(inline).plain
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


class _Reader:
    """Turns markdown-it's flat tokens into blocks."""

    def __init__(self, url: str, notes: dict[str, str]) -> None:
        self._url = url
        self._notes = notes
        self._open: list[Token] = []
        """The lists, items, quotes and footnotes around the current token."""
        self._hidden_until = ""
        """The closing tag that ends the hidden element which is open."""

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
            if token.type == "list_item_open" and not self._hidden_until:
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
            if not self._hidden_until:
                yield Table(tuple(rows), named, **position)
        elif token.type == "html_block":
            for block in self._html(token.content):
                yield replace(block, **position | {"depth": position["depth"] + block.depth})
        elif token.type in ("fence", "code_block") and not self._hidden_until:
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
                cells.append(self.text(token))
            elif token.type == "tr_close":
                yield tuple(cells)
                cells = []

    def _html(self, html: str) -> tuple[Block, ...]:
        from pi_web_research.reading.parsing.html import read_fragment

        shown = self._after_hidden(html)
        for hiding in _HIDING.finditer(shown):
            closing = f"</{hiding[1] or hiding[2]}>".lower()
            if closing not in shown[hiding.end() :].lower() and not _is_void(closing):
                self._hidden_until = closing
                break
        if not shown.strip():
            return ()
        return read_fragment(shown, self._url).blocks

    def _after_hidden(self, html: str) -> str:
        """What follows the end of the hidden element; all, if none is open."""
        end = html.lower().find(self._hidden_until)
        if end < 0:
            return ""
        shown, self._hidden_until = html[end + len(self._hidden_until) :], ""
        return shown

    def text(self, inline: Token) -> Text:
        plain = ""
        spans: list[Span] = []
        opened: dict[Style, tuple[int, str]] = {}
        for child in inline.children or ():
            token = self._tag(child) if child.type == "html_inline" else child
            start = len(plain)
            if self._hidden_until or token.type == "image":
                continue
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
            else:
                plain += _BREAKS.get(token.type, token.content)
                if token.type == "code_inline":
                    spans.append(Span(start, len(plain), "code"))
        return Text(plain, tuple(spans)).strip()

    def _tag(self, token: Token) -> Token:
        """The Markdown token that means what this HTML tag does."""
        tag = token.content
        name = re.split(r"[\s/>]", tag.lstrip("</"), maxsplit=1)[0].lower()
        nothing = Token("text", "", 0)
        if self._hidden_until:
            self._after_hidden(tag)
            return nothing
        if _HIDING.match(tag) and not _is_void(f"</{name}>"):
            self._hidden_until = f"</{name}>"
        if name == "br" or tag in ("<li>", "<p>"):
            return Token("hardbreak", "br", 0)
        if tag == "<sup>":
            return Token("text", "", 0, content="^")
        if name in ("a", "s", "del", "strike"):
            href = re.search(r"""\shref=["']?([^"'\s>]+)""", tag)
            attrs: dict[str, str | int | float] = {"href": unescape(href[1]) if href else ""}
            return Token("html", "a" if name == "a" else "s", -1 if "</" in tag else 1, attrs=attrs)
        return nothing if _HTML_TAG.match(tag) else token


def _is_void(closing: str) -> bool:
    return closing in ("</img>", "</input>", "</br>", "</hr>", "</source>")
