"""Writing a tree as compact Markdown, in which the page's own text cannot pass for markup."""

import re

from pi_web_research.reading.parsing.escaping import code_span, literal_lines, literal_words
from pi_web_research.reading.parsing.hrefs import resolve
from pi_web_research.reading.parsing.html.code import code_block, is_gutter
from pi_web_research.reading.parsing.html.tables import is_layout, write_table
from pi_web_research.reading.parsing.html.tree import BLOCKS, HEADINGS, Element, text_of

_MARKS = {"b": "**", "strong": "**", "i": "*", "em": "*", "del": "~~", "s": "~~", "strike": "~~"}
_CODE = ("code", "kbd", "samp", "tt")
_MAX_INDENT = 8  # Deeper lists and quotes are written flat, or indentation would outgrow the text.
_PERMALINKS = ("¶", "#", "§", "🔗", "")


def write(element: Element, base: str) -> tuple[str, tuple[str, ...]]:
    """The element as Markdown, and the targets of the links in it."""
    writer = _Writer(base)
    writer.element(element)
    writer.end_paragraph()
    return "\n\n".join(writer.blocks), tuple(writer.links)


class _Writer:
    def __init__(self, base: str) -> None:
        self.blocks: list[str] = []
        self.links: dict[str, None] = {}
        self._base = base
        self._line: list[str] = []
        self._link: tuple[str, int] | None = None
        """The open link's target, and where in the line its text starts."""
        self._open_marks: set[str] = set()
        self._indent = 0
        self._flat = False
        """Inside a heading or a cell, where all must fit on one line."""

    def element(self, element: Element) -> None:
        tag = element.tag
        if tag in BLOCKS:
            self._block(element)
        elif tag == "a":
            self._anchor(element)
        elif tag in _CODE and element.find(".//pre") is None:
            self._code(element)
        elif tag in _MARKS:
            self._marked(element, _MARKS[tag])
        elif tag == "br":
            self._line.append(" " if self._flat else "\n")
        elif tag == "sup" and (power := _exponent(element)):
            self._line.append(f"^{power}")  # 10³ must not read as 103.
        elif tag == "math" and (tex := element.get("alttext") or element.findtext(".//annotation")):
            self._text(f"${tex.strip()}$")
        else:
            self._children(element)

    def end_paragraph(self) -> None:
        if self._flat:
            self._line.append(" ")
        elif self._line and (text := self._take_line()):
            self.blocks.append(literal_lines(text))

    def _take_line(self) -> str:
        self._close_link()
        lines = (" ".join(line.split()) for line in "".join(self._line).split("\n"))
        self._line = []
        return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()

    def _text(self, text: str | None) -> None:
        if not text:
            return
        if text[0] == "(" and self._line and self._line[-1].endswith("]"):
            self._line.append("\\")
        self._line.append(" " if text.isspace() else literal_words(text.replace("\n", " ")))

    def _children(self, element: Element) -> None:
        self._text(element.text)
        for child in element:
            self.element(child)
            self._text(child.tail)

    def _block(self, element: Element) -> None:
        tag = element.tag
        self.end_paragraph()
        if tag == "td" and is_gutter(element):
            return
        if tag == "pre":
            self._listing(element)
        elif self._flat:
            self._children(element)
        elif tag in HEADINGS:
            if text := self._on_one_line(element):
                self.blocks.append(f"{'#' * int(tag[1])} {text}")
        elif tag == "table" and not is_layout(element):
            self._table(element)
        elif tag in ("ul", "ol") and self._indent < _MAX_INDENT:
            self._list(element)
        elif tag == "blockquote" and self._indent < _MAX_INDENT:
            if quoted := "\n\n".join(self._indented(element)):
                self.blocks.append("\n".join(f"> {s}" if s else ">" for s in quoted.split("\n")))
        else:
            self._children(element)
        self.end_paragraph()

    def _listing(self, pre: Element) -> None:
        if self._flat:
            self._code(pre)
        elif block := code_block(pre):
            self.blocks.append(block)

    def _table(self, table: Element) -> None:
        for caption in table.iterchildren("caption"):
            self._block(caption)
        if text := write_table(table, self._on_one_line):
            self.blocks.append(text)

    def _on_one_line(self, element: Element) -> str:
        self._flat = True
        self._children(element)
        self._flat = False
        return self._take_line()

    def _indented(self, element: Element) -> list[str]:
        outer, self.blocks = self.blocks, []
        self._indent += 1
        if element.tag in ("li", "blockquote"):
            self._children(element)
        else:
            self.element(element)
        self.end_paragraph()
        self._indent -= 1
        inner, self.blocks = self.blocks, outer
        return inner

    def _list(self, element: Element) -> None:
        if any((text or "").strip() for text in [element.text, *(c.tail for c in element)]):
            self._children(element)  # Not a list, but a way to indent text.
            return
        start = element.get("start", "")[:9]
        number = int(start) if start.isdecimal() else 1
        items = []
        for child in element:
            if blocks := self._indented(child):
                items.append(_item(f"{number}. " if element.tag == "ol" else "- ", blocks))
                number += 1
        if items:
            self.blocks.append("\n".join(items))

    def _anchor(self, element: Element) -> None:
        href = element.get("href", "")
        if "#" in href and text_of(element).strip("\u200b") in _PERMALINKS:
            return
        if self._link is None and (url := resolve(self._base, href)):
            self._link = (url, len(self._line))
            self._children(element)
            self._close_link()
            self._link = None
        else:
            self._children(element)

    def _close_link(self) -> None:
        """A link around several blocks goes on the first that has text."""
        if self._link is None:
            return
        url, start = self._link
        label = "".join(self._line[start:]).replace("\n", " ")
        if not label.strip():
            self._link = (url, 0)
            return
        if label.count("[") != label.count("]"):
            label = re.sub(r"[\[\]]", r"\\\g<0>", label)
        if start and self._line[start - 1].endswith("!"):
            label = f" {label}"  # Or the link would become an image.
        self._line[start:] = [_wrapped(label, "[", f"]({url})")]
        self.links[url] = None
        self._link = None

    def _marked(self, element: Element, mark: str) -> None:
        if mark in self._open_marks:
            self._children(element)
            return
        line, start = self._line, len(self._line)
        self._open_marks.add(mark)
        self._children(element)
        self._open_marks.remove(mark)
        text = "".join(line[start:])
        if text and line is self._line and "\n" not in text.strip():
            line[start:] = [_wrapped(text, mark, mark)]

    def _code(self, element: Element) -> None:
        text = "".join(element.itertext())
        if not self._flat and element.find(".//br") is not None:
            self.end_paragraph()
            self._listing(element)
        elif words := text.split():
            before, after = (" " * end.isspace() for end in (text[0], text[-1]))
            self._line.append(before + code_span(" ".join(words)) + after)
        else:
            self._text(text)


def _exponent(sup: Element) -> str | None:
    """The number in a superscript, however it is styled. A link there is a footnote."""
    text = "".join(sup.itertext()).strip()
    return text if re.fullmatch(r"[-+−]?\d+", text) and sup.find(".//a") is None else None


def _wrapped(text: str, opener: str, closer: str) -> str:
    """Markdown wants the spaces outside the marks."""
    core = text.strip()
    return text.replace(core, f"{opener}{core}{closer}", 1) if core else text


def _item(bullet: str, blocks: list[str]) -> str:
    # A fence on a line of its own is found by readers that go line by line.
    text = "\n" + blocks[0] if blocks[0].startswith(("```", "| ")) else blocks[0]
    for block in blocks[1:]:
        text += ("\n" if block.startswith(("- ", "1. ")) else "\n\n") + block
    first, *rest = text.split("\n")
    indent = " " * len(bullet)
    return "\n".join([(bullet + first).rstrip(), *(indent + s if s else "" for s in rest)])
