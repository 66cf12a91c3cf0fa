"""Reading a tree into blocks."""

import re
from dataclasses import replace
from typing import TypedDict

from pi_web_research.reading.parsing.hrefs import resolve
from pi_web_research.reading.parsing.html.code import is_gutter, language_of, source_of
from pi_web_research.reading.parsing.html.inline import Line
from pi_web_research.reading.parsing.html.tables import grid_of, has_header, is_layout
from pi_web_research.reading.parsing.html.tree import BLOCKS, HEADINGS, Element, text_of
from pi_web_research.types.blocks import (
    Block,
    Code,
    Heading,
    Item,
    Place,
    Prose,
    Style,
    Table,
    Term,
    Text,
)

_STYLES: dict[str, Style] = {
    **dict.fromkeys(("b", "strong"), "strong"),
    **dict.fromkeys(("i", "em"), "emphasis"),
    **dict.fromkeys(("del", "s", "strike"), "struck"),
}
_CODE = ("code", "kbd", "samp", "tt")
_MAX_DEPTH = 8  # Deeper lists are read as flat, or indentation would outgrow the text.
_PERMALINKS = ("¶", "#", "§", "🔗", "")


def blocks_of(top: Element, base: str) -> tuple[Block, ...]:
    """The blocks in the element, with links resolved against `base`."""
    reader = _Reader(base)
    reader.element(top)
    reader.end_paragraph()
    return tuple(reader.blocks)


class _Where(TypedDict):
    place: Place
    depth: int
    quoted: bool


class _Reader:
    def __init__(self, base: str) -> None:
        self.blocks: list[Block] = []
        self._base = base
        self._line = Line()
        self._place = Place()
        self._anchor: str | None = None
        """The id that a heading or a term would be known by, if it came next."""
        self._depth = 0
        self._quoted = False
        self._item: Item | None = None
        """The open list item, until it has its first block."""
        self._flat = False
        """Inside a heading, a term or a cell, where all must fit on one line."""

    def element(self, element: Element) -> None:
        tag = element.tag
        if tag in BLOCKS:
            self._block(element)
            return
        self._anchor = self._anchor or element.get("id") or element.get("name")
        if tag == "a":
            self._link(element)
        elif tag in _CODE and element.find(".//pre") is None:
            self._code(element)
        elif tag in _STYLES:
            self._styled(element, _STYLES[tag])
        elif tag == "br":
            self._line.space() if self._flat else self._line.line_break()
        elif tag == "sup" and (power := _exponent(element)):
            self._line.add(f"^{power}")  # 10³ must not read as 103.
        elif tag == "math" and (tex := element.get("alttext") or element.findtext(".//annotation")):
            self._line.add(f"${tex.strip()}$")
        else:
            self._children(element)

    def end_paragraph(self) -> None:
        if self._flat:
            self._line.space()
        elif self._line and self._item:
            item, self._item = self._item, None
            self._add(replace(item, text=self._line.take()))
        elif self._line:
            self._add(Prose(self._line.take(), **self._where()))

    def _where(self) -> _Where:
        return {"place": self._place, "depth": self._depth, "quoted": self._quoted}

    def _add(self, block: Block) -> None:
        self._start_item(bullet=not isinstance(block, Heading))
        self._anchor = None
        self.blocks.append(block)

    def _start_item(self, *, bullet: bool) -> None:
        """An item that opens with anything but a paragraph has no text of its own."""
        if self._item and (bullet or self._item.number is not None):
            self.blocks.append(self._item)
        self._item = None

    def _children(self, element: Element) -> None:
        if text := element.text:
            self._line.add(text)
        for child in element:
            self.element(child)
            if text := child.tail:
                self._line.add(text)

    def _block(self, element: Element) -> None:
        tag = element.tag
        self.end_paragraph()
        if tag == "td" and is_gutter(element):
            return
        self._anchor = element.get("id") or self._anchor
        if tag == "pre":
            self._listing(element)
        elif self._flat:
            self._children(element)
        elif tag in HEADINGS or (tag == "dt" and element.find(".//pre") is None):
            self._title(element)
        elif tag == "table" and not is_layout(element):
            self._table(element)
        elif tag in ("ul", "ol") and self._depth < _MAX_DEPTH:
            self._list(element)
        elif tag == "dd" and self._depth < _MAX_DEPTH:
            self._indented(element)
        elif tag == "blockquote" and not self._quoted:
            self._quoted = True
            self._children(element)
            self.end_paragraph()
            self._quoted = False
        else:
            self._children(element)
        self.end_paragraph()

    def _title(self, element: Element) -> None:
        if not (text := self._on_one_line(element)).plain:
            return
        if element.tag in HEADINGS:
            self._place = Place(self._anchor)
            self._add(Heading(text, int(element.tag[1]), **self._where()))
        else:
            self._place = Place(self._anchor or self._place.anchor)
            self._add(Term(text, **self._where()))

    def _listing(self, pre: Element) -> None:
        if self._flat:
            self._code(pre)
        elif source := source_of(pre):
            self._add(Code(source, language_of(pre), **self._where()))

    def _table(self, table: Element) -> None:
        for caption in table.iterchildren("caption"):
            self._block(caption)
        rows = grid_of(table, self._on_one_line)
        if len(rows) == 1 or (rows and has_header(table)):
            self._add(Table(rows[1:], rows[0], **self._where()))
        elif rows:
            self._add(Table(rows, **self._where()))

    def _on_one_line(self, element: Element) -> Text:
        self._flat = True
        self._children(element)
        self._flat = False
        return self._line.take()

    def _indented(self, element: Element) -> None:
        self._depth += 1
        self._children(element)
        self.end_paragraph()
        self._depth -= 1

    def _list(self, element: Element) -> None:
        if any((text or "").strip() for text in [element.text, *(c.tail for c in element)]):
            self._children(element)  # Not a list, but a way to indent text.
            return
        self._start_item(bullet=False)
        start = element.get("start", "")[:9]
        number = int(start) if start.isdecimal() else 1
        for child in element:
            count = len(self.blocks)
            self._item = Item(Text(""), number if element.tag == "ol" else None, **self._where())
            self._depth += 1
            self.element(child)
            self.end_paragraph()
            self._depth -= 1
            self._item = None
            number += len(self.blocks) > count

    def _link(self, element: Element) -> None:
        href = element.get("href", "")
        if "#" in href and text_of(element).strip("\u200b") in _PERMALINKS:
            return
        if url := resolve(self._base, href):
            self._styled(element, "link", url)
        else:
            self._children(element)

    def _styled(self, element: Element, style: Style, target: str = "") -> None:
        opened = self._line.open(style, target)
        self._children(element)
        if opened:
            self._line.close(style)

    def _code(self, element: Element) -> None:
        if not self._flat and element.find(".//br") is not None:
            self.end_paragraph()
            self._listing(element)
        elif text := "".join(element.itertext()):
            self._line.open("code")
            self._line.add(text)
            self._line.close("code")


def _exponent(sup: Element) -> str | None:
    """The number in a superscript, however it is styled. A link there is a footnote."""
    text = "".join(sup.itertext()).strip()
    return text if re.fullmatch(r"[-+−]?\d+", text) and sup.find(".//a") is None else None
