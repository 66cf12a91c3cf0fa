"""Reading a tree into blocks."""

from collections.abc import Mapping
from typing import TypedDict

from pi_web_research.reading.parsing.hrefs import resolve
from pi_web_research.reading.parsing.html.chrome import (
    is_callout_title,
    is_short_menu,
    is_signature,
)
from pi_web_research.reading.parsing.html.code import is_gutter, language_of, source_of
from pi_web_research.reading.parsing.html.content import Content
from pi_web_research.reading.parsing.html.inline import InlineText
from pi_web_research.reading.parsing.html.lists import letters_of, numbered
from pi_web_research.reading.parsing.html.notes import note_text, with_unlinked_notes
from pi_web_research.reading.parsing.html.tables import grid_of, is_layout, split_header
from pi_web_research.reading.parsing.html.tree import (
    ASIDES,
    BLOCKS,
    HEADINGS,
    REMOVED,
    Element,
    text_of,
)
from pi_web_research.reading.parsing.html.typography import are_apart
from pi_web_research.reading.passages.markdown import write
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
    joined,
)
from pi_web_research.types.urls import DRAFT_SCHEME

_STYLES: dict[str, Style] = {
    **dict.fromkeys(("b", "strong"), "strong"),
    **dict.fromkeys(("i", "em"), "emphasis"),
    **dict.fromkeys(("del", "s", "strike"), "struck"),
}
_CODE = ("code", "kbd", "samp", "tt")
_MAX_DEPTH = 8  # Deeper lists are read as flat, or indentation would outgrow the text.
_NO_TEXT = Text("")
_PERMALINKS = ("¶", "#", "§", "🔗", "↩", "↑", "")


def blocks_of(
    root: Element,
    base: str,
    content: Content,
    notes: Mapping[Element, Element],
    tab_labels: Mapping[Element, str],
) -> tuple[Block, ...]:
    """All the page's blocks. `notes` has the footnote that each mark links to."""
    is_draft = base.startswith(DRAFT_SCHEME)
    spell = write if is_draft else note_text
    words = {n: spell(_TreeReader(base, Content(n), {}, {}).read(n)) for n in {*notes.values()}}
    for note in words if is_draft else ():
        note.tag = REMOVED
    reader = _TreeReader(
        base, content, {mark: words[note] for mark, note in notes.items()}, tab_labels
    )
    blocks = reader.read(root)
    return tuple(blocks if is_draft else with_unlinked_notes(blocks, reader.sources))


class _Where(TypedDict):
    place: Place
    depth: int
    quoted: bool
    marginal: bool


class _TreeReader:
    def __init__(
        self,
        base: str,
        content: Content,
        notes: Mapping[Element, str],
        tab_labels: Mapping[Element, str],
    ) -> None:
        self.sources: list[Element] = []
        """For each block, the element that it is in."""
        self._container = content.top
        self._blocks: list[Block] = []
        self._base = base
        self._is_draft = base.startswith(DRAFT_SCHEME)
        self._top = content.top
        self._around_top = set(content.top.iterancestors())
        self._margins = content.margins
        self._notes = notes
        self._tab_labels = tab_labels
        self._level = 0
        """The level of the heading above the block that is being read."""
        self._level_shift = 0
        """What is added to the level of a heading in a tab's panel, to put it under the label."""
        self._marginal = True
        self._asides: list[Element] = []
        """Marginal parts of the open block, which are read after it so as not to cut it in two."""
        self._line = InlineText()
        self._place = Place()
        self._anchor: str | None = None
        """The id that a heading or a term would be known by, if it came next."""
        self._depth = 0
        self._quoted = False
        self._item: Item | None = None
        """The open list item, until it has its first block. Its text is its letter, if any."""
        self._flat = False
        """Inside a heading, a term or a cell, where all must fit on one line."""

    def read(self, element: Element) -> list[Block]:
        """The blocks in the main content's element, or in one that holds it."""
        if element is self._top:
            self._read_as(element, marginal=False)
            return self._blocks
        self._add_text(element.text)
        for child in element:
            if child is self._top or child in self._around_top:
                self.read(child)
            else:
                self._element(child)
            self._add_text(child.tail)
        self._end_paragraph()
        return self._blocks

    def _read_as(self, element: Element, *, marginal: bool) -> None:
        self._end_paragraph()
        outer = self._marginal, self._item
        self._marginal, self._item = marginal, None
        self._element(element)
        self._end_paragraph()
        self._marginal, self._item = outer

    def _element(self, element: Element) -> None:
        tag = element.tag
        if not self._marginal and (element in self._margins or tag in ASIDES):
            self._asides.append(element)
            if tag in BLOCKS:
                self._end_paragraph()
        elif label := self._tab_labels.get(element):
            self._panel(element, label)
        elif tag in BLOCKS:
            self._block(element)
        elif tag != REMOVED:
            self._inline(element, str(tag))

    def _inline(self, element: Element, tag: str) -> None:
        if not self._anchor and tag in ("a", "span"):
            self._anchor = element.get("id") or element.get("name")
        if tag == "a":
            self._link(element)
        elif tag in _CODE and element.find(".//pre") is None:
            self._code(element)
        elif tag in _STYLES:
            self._styled(element, _STYLES[tag])
        elif tag == "br":
            self._line.fold() if self._flat else self._line.line_break()
        else:
            if tag in ("option", "rt"):
                self._line.next_item()
            self._children(element)

    def _end_paragraph(self) -> None:
        if self._flat:
            self._line.fold()
            return
        if self._line.parts:
            item, self._item = self._item, None
            text, where = self._line.take(), self._where()
            if item:
                where["depth"], where["quoted"] = item.depth, item.quoted
                text = joined([item.text, text], " ") if item.text.plain else text
            self._add(Item(text, item.number, **where) if item else Prose(text, **where))
        if self._asides:
            asides, self._asides = self._asides, []
            for aside in asides:
                self._read_as(aside, marginal=True)

    def _where(self) -> _Where:
        return {
            "place": Place(line=self._container.sourceline) if self._is_draft else self._place,
            "depth": self._depth,
            "quoted": self._quoted,
            "marginal": self._marginal,
        }

    def _add(self, block: Block) -> None:
        self._start_item(bullet=not isinstance(block, Heading))
        self._anchor = None
        self._blocks.append(block)
        self.sources.append(self._container)

    def _start_item(self, *, bullet: bool) -> None:
        """An item that opens with anything but a paragraph has no text of its own."""
        if self._item and (bullet or self._item.number is not None or self._item.text.plain):
            self._blocks.append(self._item)
            self.sources.append(self._container)
        self._item = None

    def _add_text(self, text: str | None) -> None:
        if text:
            self._line.add(text)

    def _children(self, element: Element) -> None:
        line = self._line
        neighbour = None
        if text := element.text:
            line.add(text)
        for child in element[:]:  # Quicker than lxml's iterator.
            if (left := line.open_end) and child.tag not in BLOCKS:
                right = next(child.itertext(), "")
                if right and are_apart(left, right, child, neighbour):
                    line.part(right)
            self._element(child)
            neighbour = child
            if text := child.tail:
                if (
                    not text[0].isspace()
                    and (left := line.open_end)
                    and are_apart(left, text, child, None)
                ):
                    line.part(text)
                line.add(text)
                neighbour = None

    def _block(self, element: Element) -> None:
        tag = element.tag
        self._end_paragraph()
        self._anchor = element.get("id") or self._anchor
        if tag == "td" and is_gutter(element):
            return
        outer, self._container = self._container, element
        if tag == "div":  # By far the commonest, and never more than a container.
            self._children(element)
        else:
            self._content_of(element)
        self._end_paragraph()
        self._container = outer

    def _panel(self, panel: Element, label: str) -> None:
        """A tab's panel, under its label. An empty heading after it ends the label's section."""
        self._end_paragraph()
        if self._flat:
            self._line.add(f"{label}: ")
            self._block(panel)
            return
        outer = self._level, self._level_shift
        self._level = level = max(self._level + 1, 2)
        highest = min((int(str(e.tag)[1]) for e in panel.iter(*HEADINGS)), default=level + 1)
        self._level_shift = max(level + 1 - highest, 0)
        self._add(Heading(Text(label), level, **self._where()))
        self._block(panel)
        self._add(Heading(_NO_TEXT, level, **self._where()))
        self._level, self._level_shift = outer

    def _content_of(self, element: Element) -> None:
        tag = element.tag
        if tag == "pre":
            self._listing(element)
        elif self._flat:
            if tag == "li" and (self._marginal or element.getprevious() is not None):
                self._line.next_item()
            self._children(element)
        elif tag in HEADINGS or _is_term(element):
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
            self._end_paragraph()
            self._quoted = False
        else:
            self._children(element)

    def _title(self, element: Element) -> None:
        if not (text := self._on_one_line(element)).plain:
            return
        if element.tag not in HEADINGS:
            self._place = Place(self._anchor or self._place.anchor)
            self._add(Term(text, **self._where()))
        elif is_callout_title(element):
            colon = ":" * text.plain[-1].isalnum()
            self._add(Prose(joined([text.styled("strong"), colon]), **self._where()))
        else:
            self._place = Place(self._anchor)
            level = int(element.tag[1]) + self._level_shift
            self._level = self._level if self._marginal else level
            self._add(Heading(text, level, **self._where()))

    def _listing(self, pre: Element) -> None:
        if self._flat:
            self._code(pre)
        elif source := source_of(pre):
            self._add(Code(source, language_of(pre), **self._where()))

    def _table(self, table: Element) -> None:
        for caption in table.iterchildren("caption"):
            self._block(caption)
        if grid := grid_of(table, self._on_one_line):
            header, rows = split_header(table, grid)
            self._add(Table(rows, header, **self._where()))

    def _on_one_line(self, element: Element) -> Text:
        self._flat = True
        self._children(element)
        self._flat = False
        return self._line.take()

    def _indented(self, element: Element) -> None:
        self._depth += 1
        self._children(element)
        self._end_paragraph()
        self._depth -= 1

    def _list(self, element: Element) -> None:
        if self._marginal and is_short_menu(element):
            if (text := self._on_one_line(element)).plain:
                self._add(Prose(text, **self._where()))
            return
        if any((text or "").strip() for text in [element.text, *(c.tail for c in element)]):
            self._children(element)  # Not a list, but a way to indent text.
            return
        self._start_item(bullet=False)
        for child, number in numbered(element):
            letters = "" if number is None else letters_of(child, number)
            label = Text(f"{letters}.") if letters else _NO_TEXT
            self._item = Item(label, None if letters else number, **self._where())
            self._depth += 1
            self._element(child)
            self._end_paragraph()
            self._depth -= 1
            self._item = None

    def _link(self, element: Element) -> None:
        href = element.get("href", "")
        if note := self._notes.get(element):
            self._styled(element, "note", note)
        elif "#" in href and text_of(element).strip("\u200b\ufe0e\ufe0f") in _PERMALINKS:
            return
        elif (self._is_draft or not self._marginal) and (url := resolve(self._base, href)):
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
            self._end_paragraph()
            self._listing(element)
        elif text := "".join(element.itertext()):
            self._line.open("code")
            self._line.add(text)
            self._line.close("code")


def _is_term(element: Element) -> bool:
    is_named = element.tag == "dt" or (element.tag == "p" and is_signature(element))
    return is_named and element.find(".//pre") is None
