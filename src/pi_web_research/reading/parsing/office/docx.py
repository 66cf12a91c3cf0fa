"""Word documents, through mammoth. What it would drop or get wrong is rewritten for it first."""

import re
from collections.abc import Iterator
from dataclasses import replace

import mammoth
from lxml import etree

from pi_web_research.reading.parsing.extract import Extract
from pi_web_research.reading.parsing.grid import folded
from pi_web_research.reading.parsing.html.tree import Element
from pi_web_research.reading.parsing.office.markup import (
    blocks_of_html,
    formula,
    graphics,
    is_on,
    new_element,
    spell_symbols,
    text_of,
    value_of,
)
from pi_web_research.reading.parsing.office.numbering import Numbering
from pi_web_research.reading.parsing.office.package import Package
from pi_web_research.reading.parsing.office.word_fields import rewrite_fields
from pi_web_research.reading.parsing.office.word_styles import WordStyles
from pi_web_research.types.blocks import Block, Item, Place, Prose, Text

_STYLES = """
p[style-name='Title'] => h1:fresh
p[style-name='Quote'] => blockquote > p:fresh
p[style-name='Preformatted Text'] => pre:separator('\\n')
p[style-name='HTML Preformatted'] => pre:separator('\\n')
p[style-name='Source Code'] => pre:separator('\\n')
"""
# Mammoth does not know these elements, and would drop the text inside them.
_WRAPPERS = ("oMathPara", "dir", "bdo", "ruby", "rubyBase", "customXml", "moveTo")
_DELETED = ("{*}del", "{*}moveFrom")
_NOTE_MARK = re.compile(r'<a href="(#\w+note-\d+)" id="[^"]*">(\[\d+\])</a>')
_REPEATED_NOTE_MARK = re.compile(r'<a href="(#(?:foot|end)note-\d+)">.*?</a>')
# LibreOffice saves a note's mark inside the link that it follows.
_NOTE_MARK_IN_LINK = re.compile(r'((?:<sup><a href="#\w+note-\d+"[^<>]*>\[\d+\]</a></sup>)+)</a>')
_WAY_BACK = re.compile(r' <a href="#(?:foot|end)note-ref-\d+">↑</a>')
_TICK_BOX = re.compile(r'<input (?=[^>]*type="checkbox")[^>]*>')
# Private-use characters hold the place of a chart, and mark where the body ends and notes begin.
_GRAPHIC = re.compile("\ue000(\\d+)\ue000")
_END_OF_BODY = "\ue000end\ue000"
_DEEPEST_HEADING = 6
_WIDEST_TABLE = 63  # Columns: Word's own limit.


def read_docx(package: Package, main: str) -> Extract:
    """The body and its notes. Headers, footers and comments are marginal."""
    styles, body = WordStyles(package, main), package.xml(main)
    notes = package.related(main, "footnotes") + package.related(main, "endnotes")
    comments = _comment_ids(body)
    for root in (body, *map(package.xml, notes)):
        _simplify(root, styles)
    _write_numbers_and_headings(body, Numbering(package, main, styles), styles)
    margins = _margins(package, main, styles, unseen_comments=comments - _comment_ids(body))

    blocks = blocks_of_html(_html(package, main), Place(), package.url)
    ends = (n for n, block in enumerate(blocks) if block == Prose(Text(_END_OF_BODY)))
    end = next(ends, len(blocks))
    return Extract(
        blocks=(*map(_with_own_number, blocks[:end]), *blocks[end + 1 :], *margins),
        labels=tuple(_stamps(package, main)),
    )


def _html(package: Package, main: str) -> str:
    body = package.xml(main)
    charts: list[str] = []
    for drawing in list(body.iter("{*}drawing")):
        # Mammoth reads a text box only in its older wrapper, `pict`.
        parts = [new_element(body, "pict", box) for box in drawing.findall(".//{*}txbxContent")]
        if html := "".join(graphics(package, main, drawing)):
            parts.append(new_element(body, "t", f"\ue000{len(charts)}\ue000"))
            charts.append(html)
        _replace(drawing, *parts)
    body[-1].append(new_element(body, "p", _run(body, _END_OF_BODY)))
    html = mammoth.convert_to_html(
        package.zipped(),
        style_map=_STYLES,
        include_embedded_style_map=False,
        convert_image=lambda image: [],
    ).value
    marks = dict(_NOTE_MARK.findall(html))
    html = _REPEATED_NOTE_MARK.sub(
        lambda link: f'<a href="{link[1]}">{marks.get(link[1], "")}</a>', html
    )
    html = _NOTE_MARK_IN_LINK.sub(r"</a>\1", html)
    html = _TICK_BOX.sub(lambda box: "☒" if "checked" in box[0] else "☐", html)
    return _GRAPHIC.sub(lambda mark: charts[int(mark[1])], _WAY_BACK.sub("", html))


def _simplify(root: Element, styles: WordStyles) -> None:
    """Rewrite a part so that its plain runs say what Word shows."""
    for both in root.findall(".//{*}AlternateContent"):  # One drawing, for new and old programs.
        _replace(both, *both[0] if len(both) else ())
    _accept_changes(root)
    etree.strip_elements(root, "{*}rt")  # The reading aid above a word.
    spell_symbols(root)
    for math in list(root.iter("{*}oMath")):
        _replace(math, _run(root, formula(math)))
    etree.strip_tags(root, *(f"{{*}}{name}" for name in _WRAPPERS))
    for run in list(root.iter("{*}r")):
        _apply_styles(run, styles)
    rewrite_fields(root)
    for space in root.iter("{*}cr", "{*}ptab", "{*}br"):  # Mammoth drops all but a line break.
        space.tag = new_element(root, "br").tag
        space.attrib.clear()
    # A row may skip its first columns. Without empty cells there, mammoth would shift it left.
    for row in list(root.iter("{*}tr")):
        skipped = min(int(value_of(row, "{*}trPr/{*}gridBefore") or 0), _WIDEST_TABLE)
        row[:0] = [new_element(root, "tc") for _ in range(skipped)]


def _accept_changes(root: Element) -> None:
    """Remove what tracked changes delete or move away, so that none of it is counted."""
    for mark in root.findall(".//{*}tcPr/{*}cellDel"):
        _replace(next(mark.iterancestors("{*}tc")))
    for mark in root.findall(".//{*}trPr/{*}del"):
        _replace(next(mark.iterancestors("{*}tr")))
    ends = (mark for tag in _DELETED for mark in root.iterfind(f".//{{*}}pPr/{{*}}rPr/{tag}"))
    unended = {next(mark.iterancestors("{*}p")) for mark in ends}
    etree.strip_elements(root, *_DELETED, "{*}pPrChange", "{*}rPrChange")
    # A paragraph whose end is deleted runs on into the next.
    for paragraph in [each for each in root.iter("{*}p") if each in unended]:
        following = next(paragraph.itersiblings("{*}p", "{*}tbl"), None)
        if following is not None and following.tag == paragraph.tag:
            settings = paragraph.find("{*}pPr")
            _prepend(following, *(child for child in paragraph if child is not settings))
        if not text_of(paragraph).strip():
            _replace(paragraph)


def _apply_styles(run: Element, styles: WordStyles) -> None:
    """Drop a hidden run, and state on any other whether it is struck out or raised."""
    if styles.hides(run):
        run[:] = run.findall("{*}fldChar") + run.findall("{*}instrText")  # A field's link stays.
        return
    if run.find("{*}t") is None:
        return
    settings = []
    if is_on(styles.of_run(run, "strike")) or is_on(styles.of_run(run, "dstrike")):
        settings.append(new_element(run, "strike"))
    half_points_up = value_of(styles.of_run(run, "position")) or ""
    is_raised = value_of(styles.of_run(run, "vertAlign")) == "superscript"
    if is_raised or re.fullmatch(r"[4-9]|\d\d+", half_points_up):
        settings.append(new_element(run, "vertAlign", val="superscript"))
    if settings:
        _settings_of(run, "rPr")[:0] = settings


def _write_numbers_and_headings(body: Element, numbering: Numbering, styles: WordStyles) -> None:
    """Mammoth would count each stretch of a list from 1, and knows a heading only by its name."""
    for paragraph in list(body.iter("{*}p")):
        if (label := numbering.label(paragraph)) and text_of(paragraph).strip():
            _prepend(paragraph, _run(body, f"{label} "))
        level = int(value_of(styles.of_paragraph(paragraph, "{*}outlineLvl")) or _DEEPEST_HEADING)
        if level < _DEEPEST_HEADING:
            style = new_element(body, "pStyle", val=f"Heading{level + 1}")
            _settings_of(paragraph, "pPr").insert(0, style)


def _with_own_number(block: Block) -> Block:
    """An item with the number that was written into its text, in place of mammoth's."""
    if isinstance(block, Item) and block.number is not None:
        if number := re.match(r"(\d+)\. ", block.text.plain):
            text = block.text.cut(number.end(), len(block.text.plain))
            return replace(block, number=int(number[1]), text=text)
        return replace(block, number=None)
    return block


def _comment_ids(body: Element) -> set[str | None]:
    return {value_of(mark, attribute="id") for mark in body.iter("{*}commentReference")}


def _margins(
    package: Package, main: str, styles: WordStyles, unseen_comments: set[str | None]
) -> Iterator[Block]:
    """Headers, footers, and the comments on text that is neither hidden nor deleted."""
    lines = []
    for kind in ("header", "footer", "comments"):
        for root in map(package.xml, package.related(main, kind)):
            for comment in root.findall("{*}comment"):
                if value_of(comment, attribute="id") in unseen_comments:
                    root.remove(comment)
            _simplify(root, styles)
            lines += [folded(Text(text_of(paragraph))) for paragraph in root.iter("{*}p")]
    return (
        Prose(line, marginal=True) for line in dict.fromkeys(lines) if not line.plain.isdecimal()
    )


def _stamps(package: Package, main: str) -> Iterator[str]:
    """What is printed on every page, such as "Withdrawn": headers, footers and watermarks."""
    for name in package.related(main, "header") + package.related(main, "footer"):
        yield from map(text_of, package.xml(name).iter("{*}p"))
        yield from (shape.get("string", "") for shape in package.xml(name).iter("{*}textpath"))


def _run(like: Element, text: str) -> Element:
    return new_element(like, "r", new_element(like, "t", text))


def _settings_of(element: Element, name: str) -> Element:
    if (settings := element.find(f"{{*}}{name}")) is None:
        element.insert(0, settings := new_element(element, name))
    return settings


def _prepend(paragraph: Element, *runs: Element) -> None:
    start = paragraph.index(_settings_of(paragraph, "pPr")) + 1
    paragraph[start:start] = runs


def _replace(old: Element, *new: Element) -> None:
    if (parent := old.getparent()) is not None:
        for each in new:
            old.addprevious(each)
        parent.remove(old)
