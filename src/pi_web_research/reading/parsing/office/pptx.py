"""PowerPoint presentations. Each slide is written as HTML, which has a form for all that it holds.

python-pptx would bring in Pillow, which is larger than all the other readers together.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from html import escape

from pi_web_research.reading.parsing.extract import Extract
from pi_web_research.reading.parsing.html.tree import Element
from pi_web_research.reading.parsing.office.markup import (
    FALSE,
    TRUE,
    blocks_of_html,
    formula,
    graphics,
    name_of,
    spell_symbols,
    text_of,
    value_of,
)
from pi_web_research.reading.parsing.office.package import Package
from pi_web_research.reading.parsing.office.slide_layout import Interval, TextBox, arranged
from pi_web_research.types.blocks import Block, Heading, Place, Text

_TITLES = ("title", "ctrTitle")
# What every slide repeats: its number, the date, a header or footer, or its picture in the notes.
_REPEATED = ("sldNum", "dt", "hdr", "ftr", "sldImg")
_PLACEHOLDER = "*/{*}nvPr/{*}ph"


def read_pptx(package: Package, main: str) -> Extract:
    """Each slide under its title, with the speaker's notes."""
    blocks: list[Block] = []
    hidden = 0
    for number, entry in enumerate(package.xml(main).iterfind("{*}sldIdLst/{*}sldId"), 1):
        part, place = package.target(main, entry), Place(slide=number)
        if package.xml(part).get("show") in FALSE:
            hidden += 1
            continue
        html = _Slide(package, part).html()
        for name in package.related(part, "notesSlide"):
            if (notes := _Slide(package, name).html(has_bullets=False)).strip():
                html += f"<h2>Speaker's notes</h2>{notes}"
        found = blocks_of_html(html, place, package.url)
        if found and not (isinstance(found[0], Heading) and found[0].level == 1):
            blocks.append(Heading(Text(f"Slide {number}"), 1, place=place))
        blocks += found
    notice = f"Hidden slides were not read: {hidden}." if hidden else None
    return Extract(blocks=tuple(blocks), notice=notice)


@dataclass(frozen=True)
class _Slide:
    package: Package
    part: str

    def html(self, *, has_bullets: bool = True) -> str:
        """The title, then the other shapes in reading order, then any that state no position."""
        spell_symbols(root := self.package.xml(self.part))
        titles, unplaced, boxes = "", "", []
        for shape in _shapes(root):
            role, paragraphs = _role(shape), shape.findall("{*}txBody/{*}p")
            if role in _TITLES:
                titles += f"<h1>{'<br>'.join(map(self._inline, paragraphs))}</h1>"
            elif role not in _REPEATED:
                html = self._paragraphs(paragraphs, has_bullets and role in ("body", "obj"))
                html += "".join(map(self._table, shape.iter("{*}tbl")))
                html += "".join(graphics(self.package, self.part, shape))
                if html and (frame := self._frame(shape)) is not None:
                    boxes.append(_text_box(shape, frame, html))
                else:
                    unplaced += html
        return titles + arranged(boxes) + unplaced

    def _frame(self, shape: Element) -> Element | None:
        """The shape's position and size. A placeholder may leave them to its layout or master."""
        models = [shape]
        if role := _role(shape):
            index = value_of(shape, _PLACEHOLDER, "idx")
            for layout in self.package.related(self.part, "slideLayout"):
                slots = filter(_role, _shapes(self.package.xml(layout)))
                models += (each for each in slots if value_of(each, _PLACEHOLDER, "idx") == index)
                for master in self.package.related(layout, "slideMaster"):
                    slots = filter(_role, _shapes(self.package.xml(master)))
                    models += (e for e in slots if _role(e) == role.replace("obj", "body"))
        frames = (frame for each in models for frame in each.iter("{*}xfrm"))
        return next((frame for frame in frames if frame.find("{*}off") is not None), None)

    def _paragraphs(self, paragraphs: list[Element], is_list: bool) -> str:
        html = ""
        open_lists: list[str] = []
        for paragraph in paragraphs:
            if not (words := self._inline(paragraph)).strip():
                continue
            settings = {name_of(each) for each in paragraph.iterfind("{*}pPr/*")}
            tag = "ol" if "buAutoNum" in settings else "ul"
            is_item = "buNone" not in settings and (is_list or settings & {"buChar", "buAutoNum"})
            depth = int(value_of(paragraph, "{*}pPr", "lvl") or 0) + 1 if is_item else 0
            while len(open_lists) > depth or (
                len(open_lists) == depth > 0 and open_lists[-1] != tag
            ):
                html += f"</li></{open_lists.pop()}>"
            if len(open_lists) < depth:
                start = value_of(paragraph, "{*}pPr/{*}buAutoNum", "startAt") or 1
                open_lists.append(tag)
                html += f"<{tag} start={int(start)}><li>{words}"
            else:
                html += f"</li><li>{words}" if depth else f"<p>{words}</p>"
        return html + "".join(f"</li></{tag}>" for tag in reversed(open_lists))

    def _table(self, table: Element) -> str:
        has_header = value_of(table, "{*}tblPr", "firstRow") in TRUE
        html = ""
        for row in table.iter("{*}tr"):
            tag = "th" if has_header and not html else "td"
            html += "<tr>"
            for cell in row.iter("{*}tc"):
                if cell.get("hMerge") not in TRUE and cell.get("vMerge") not in TRUE:
                    columns, rows = (int(cell.get(span, 1)) for span in ("gridSpan", "rowSpan"))
                    words = "<br>".join(map(self._inline, cell.iter("{*}p")))
                    html += f"<{tag} colspan={columns} rowspan={rows}>{words}"
        return f"<table>{html}</table>"

    def _inline(self, paragraph: Element) -> str:
        html = ""
        for run in paragraph:
            if name_of(run) == "br":
                html += "<br>"
            html += "".join(escape(formula(math)) for math in run.iter("{*}oMath"))
            if words := escape(run.findtext("{*}t") or ""):
                html += self._styled(words, run)
        return html.replace("</sup><sup>", "")

    def _styled(self, words: str, run: Element) -> str:
        if shift := float((value_of(run, "{*}rPr", "baseline") or "0").rstrip("%")):
            words = f"<sup>{words}</sup>" if shift > 0 else f"<sub>{words}</sub>"
        if value_of(run, "{*}rPr", "strike") in ("sngStrike", "dblStrike"):
            words = f"<s>{words}</s>"
        for link in run.iterfind("{*}rPr/{*}hlinkClick"):
            words = f'<a href="{escape(self.package.target(self.part, link))}">{words}</a>'
        return words


def _text_box(shape: Element, frame: Element, html: str) -> TextBox:
    is_one_paragraph = html.startswith("<p>") and html.index("</p>") == len(html) - len("</p>")
    font = (value_of(shape, ".//{*}rPr", setting) for setting in ("sz", "b"))
    return TextBox(
        across=_extent(shape, frame, "x"),
        down=_extent(shape, frame, "y"),
        html=html,
        line=text_of(shape).strip() if is_one_paragraph else "",
        font=tuple(font),
    )


def _extent(shape: Element, frame: Element, axis: str) -> Interval:
    """Where the shape is on the slide. Each group that it is in has coordinates of its own."""

    def read(frame: Element, offset: str, extent: str) -> tuple[float, float]:
        values = value_of(frame, offset, axis), value_of(frame, extent, f"c{axis}")
        return float(values[0] or 0), float(values[1] or 0)

    start, size = read(frame, "{*}off", "{*}ext")
    for group in shape.iterancestors("{*}grpSp"):
        for outer in group.iterfind("{*}grpSpPr/{*}xfrm"):
            outer_start, outer_size = read(outer, "{*}off", "{*}ext")
            inner_start, inner_size = read(outer, "{*}chOff", "{*}chExt")
            if inner_size:
                scale = outer_size / inner_size
                start, size = outer_start + (start - inner_start) * scale, size * scale
    return start, start + size


def _shapes(group: Element) -> Iterator[Element]:
    """The visible shapes, out of their groups. A `Fallback` repeats what stands before it."""
    for child in group:
        if name_of(child) == "Fallback" or value_of(child, "*/{*}cNvPr", "hidden") in TRUE:
            continue
        if name_of(child) in ("sp", "graphicFrame"):
            yield child
        else:
            yield from _shapes(child)


def _role(shape: Element) -> str | None:
    """Which of the layout's placeholders the shape fills, if any."""
    placeholder = shape.find(_PLACEHOLDER)
    return None if placeholder is None else placeholder.get("type", "obj")
