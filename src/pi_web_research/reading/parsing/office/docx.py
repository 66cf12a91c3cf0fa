"""Word documents, through mammoth. What it would drop or get wrong is rewritten for it first."""

import re
from collections.abc import Iterator
from dataclasses import replace

import mammoth
from lxml import etree

from pi_web_research.reading.parsing.extract import Extract
from pi_web_research.reading.parsing.grid import with_header
from pi_web_research.reading.parsing.html import read_fragment
from pi_web_research.reading.parsing.html.tree import Element
from pi_web_research.reading.parsing.office.markup import formula, graphics, text_of, value_of
from pi_web_research.reading.parsing.office.numbering import Numbering
from pi_web_research.reading.parsing.office.package import Package
from pi_web_research.reading.parsing.office.symbols import spell_symbols
from pi_web_research.types.blocks import Block, Item, Place, Prose, Table, Text

_STYLES = """
p[style-name='Title'] => h1:fresh
p[style-name='Quote'] => blockquote > p:fresh
p[style-name='Preformatted Text'] => pre:separator('\\n')
p[style-name='HTML Preformatted'] => pre:separator('\\n')
p[style-name='Source Code'] => pre:separator('\\n')
"""
_WRAPPERS = ("fldSimple", "dir", "bdo", "ruby", "rubyBase")
_WAY_BACK = re.compile(r' <a href="#(?:foot|end)note-ref-\d+">↑</a>')
_GRAPHIC = re.compile("\ue000(\\d+)\ue000")  # Holds a chart's place, in private-use characters.
_TICK_BOX = re.compile(r'<input (?=[^>]*type="checkbox")[^>]*>')
_TAB_IN_FIGURES = re.compile(r"(?<=\d)\t+(?=\d)")  # As a space, 5 and 200 would read as 5 200.
_DEEPEST_HEADING = 6
_WIDEST_TABLE = 63  # Columns: Word's own limit.


def read_docx(package: Package, main: str) -> Extract:
    """The body and its notes. Headers, footers and comments are marginal."""
    styles = {
        value_of(style, attribute="styleId"): style
        for name in package.related(main, "styles")
        for style in package.xml(name).iter("{*}style")
    }
    body = package.xml(main)
    notes = package.related(main, "footnotes") + package.related(main, "endnotes")
    for root in (body, *map(package.xml, notes)):
        _simplify(root)
    _write_choices(body)
    _fill_indented_rows(body)
    _write_numbers(body, Numbering(package, main, styles))
    charts: list[str] = []
    for drawing in list(body.iter("{*}drawing")):
        if html := "".join(graphics(package, main, drawing)):
            _replace(drawing, _element(body, "t", f"\ue000{len(charts)}\ue000"))
            charts.append(html)
    html = mammoth.convert_to_html(
        package.zipped(),
        style_map=_STYLES + "\n".join(_style_rules(styles)),
        include_embedded_style_map=False,
        convert_image=lambda image: [],
    ).value
    html = _TICK_BOX.sub(lambda box: "☒" if "checked" in box[0] else "☐", html)
    html = _TAB_IN_FIGURES.sub("<br>", html)
    html = _GRAPHIC.sub(lambda mark: charts[int(mark[1])], _WAY_BACK.sub("", html))
    blocks = map(_finished, read_fragment(html, "").blocks)
    return Extract(blocks=(*blocks, *_margins(package, main)))


def _simplify(root: Element) -> None:
    """Drop hidden text and ruby, mark raised text, write formulas as text, and unwrap fields."""
    spell_symbols(root)
    for mark in root.iter("{*}dstrike"):
        mark.tag = _element(root, "strike").tag
    for mark in list(root.iterfind(".//{*}r/{*}rPr/{*}vanish")):
        if _is_on(mark):
            next(mark.iterancestors("{*}r")).clear()
    for mark in root.iterfind(".//{*}r/{*}rPr/{*}position"):
        if re.fullmatch(r"[4-9]|\d\d+", value_of(mark) or ""):  # Raised by so many half points.
            mark.tag = _element(root, "vertAlign").tag
            mark.attrib.update(dict.fromkeys(mark.keys(), "superscript"))
    etree.strip_elements(root, "{*}rt")
    for math in list(root.iter("{*}oMath")):
        run = _element(root, "r")
        run.append(_element(root, "t", formula(math)))
        _replace(math, run)
    etree.strip_tags(root, "{*}oMathPara", *(f"{{*}}{name}" for name in _WRAPPERS))
    for space in root.iter("{*}cr", "{*}ptab", "{*}br"):  # Mammoth drops all but a line break.
        space.tag = _element(root, "br").tag
        space.attrib.clear()


def _write_choices(body: Element) -> None:
    """A form's drop-down list stores only the index of the entry that it shows."""
    for choices in list(body.iterfind(".//{*}fldChar/{*}ffData/{*}ddList")):
        entries = [value_of(entry) for entry in choices.iterchildren("{*}listEntry")]
        index = int(value_of(choices, "{*}result") or value_of(choices, "{*}default") or 0)
        if index < len(entries):
            next(choices.iterancestors("{*}fldChar")).addprevious(
                _element(body, "t", entries[index])
            )


def _fill_indented_rows(body: Element) -> None:
    """A row may leave out its first cells, and mammoth would move the rest to their columns."""
    for row in list(body.iter("{*}tr")):
        skipped = min(int(value_of(row, "{*}trPr/{*}gridBefore") or 0), _WIDEST_TABLE)
        row[:0] = [_element(body, "tc") for _ in range(skipped)]


def _write_numbers(body: Element, numbering: Numbering) -> None:
    """Mammoth would count each stretch of a list from 1, and leave out a heading's number."""
    for paragraph in body.iter("{*}p"):
        if label := numbering.label(paragraph):
            run = _element(body, "r")
            run.append(_element(body, "t", f"{label} "))
            paragraph.insert(0 if paragraph.find("{*}pPr") is None else 1, run)


def _style_rules(styles: dict[str | None, Element]) -> Iterator[str]:
    """Mammoth knows a style only by its name, so tell it which hide, raise or head their text."""
    for style in styles.values():
        name = value_of(style, "{*}name") or ""
        if not re.fullmatch(r"[\w .-]+", name):
            continue
        parent = styles.get(value_of(style, "{*}basedOn"))
        level = value_of(style, "*/{*}outlineLvl") or value_of(parent, "*/{*}outlineLvl")
        is_raised = value_of(style, "*/{*}vertAlign") == "superscript"
        if any(map(_is_on, style.iterfind("*/{*}vanish"))):
            yield from (f"{kind}[style-name='{name}'] => !" for kind in "pr")
        elif level and int(level) < _DEEPEST_HEADING:
            yield f"p[style-name='{name}'] => h{int(level) + 1}:fresh"
        elif is_raised and "note" not in name.lower():  # A note's mark is raised already.
            yield f"r[style-name='{name}'] => sup"


def _is_on(setting: Element) -> bool:
    return value_of(setting) not in ("0", "false")


def _finished(block: Block) -> Block:
    """Without mammoth's anchors, and with an item's own number in place of mammoth's."""
    block = replace(block, place=Place())
    if isinstance(block, Table):
        return with_header(block)
    if isinstance(block, Item) and block.number is not None:
        if number := re.match(r"(\d+)\. ", block.text.plain):
            text = block.text.cut(number.end(), len(block.text.plain))
            return replace(block, number=int(number[1]), text=text)
        if re.match(r"\(?\w+[.)][\w.)]* ", block.text.plain):
            return replace(block, number=None)
    return block


def _margins(package: Package, main: str) -> Iterator[Block]:
    lines = []
    for kind in ("header", "footer", "comments"):
        for root in map(package.xml, package.related(main, kind)):
            _simplify(root)
            for tab in root.iter("{*}tab", "{*}br"):
                tab.tag, tab.text = _element(root, "t").tag, " "
            lines += [text_of(paragraph).strip() for paragraph in root.iter("{*}p")]
    return (
        Prose(Text(line), marginal=True) for line in dict.fromkeys(lines) if not line.isdecimal()
    )


def _element(root: Element, name: str, text: str | None = None) -> Element:
    element = etree.Element(etree.QName(etree.QName(root).namespace, name))
    element.text = text
    return element


def _replace(old: Element, new: Element) -> None:
    if (parent := old.getparent()) is not None:
        parent.replace(old, new)
