"""PowerPoint presentations. Each slide is written as HTML, which has a form for all that it holds.

python-pptx would bring in Pillow, which is larger than all the other readers together.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from html import escape

from pi_web_research.reading.parsing.extract import Extract
from pi_web_research.reading.parsing.grid import with_header
from pi_web_research.reading.parsing.html import read_fragment
from pi_web_research.reading.parsing.html.tree import Element
from pi_web_research.reading.parsing.office.markup import formula, graphics, name_of, value_of
from pi_web_research.reading.parsing.office.package import Package
from pi_web_research.reading.parsing.office.symbols import spell_symbols
from pi_web_research.types.blocks import Block, Heading, Place, Table, Text

_TRUE, _FALSE = ("1", "true"), ("0", "false")
_TITLES = ("title", "ctrTitle")
# What every slide repeats: its number, the date, a header or footer, or its picture in the notes.
_REPEATED = ("sldNum", "dt", "hdr", "ftr", "sldImg")


def read_pptx(package: Package, main: str) -> Extract:
    """Each slide under its title, with the speaker's notes."""
    blocks: list[Block] = []
    hidden = 0
    for number, entry in enumerate(package.xml(main).iterfind("{*}sldIdLst/{*}sldId"), 1):
        part, place = package.target(main, entry), Place(slide=number)
        if package.xml(part).get("show") in _FALSE:
            hidden += 1
            continue
        html = _Slide(package, part).html()
        for name in package.related(part, "notesSlide"):
            if (notes := _Slide(package, name).html(has_bullets=False)).strip():
                html += f"<h2>Speaker's notes</h2>{notes}"
        found = list(read_fragment(html, "").blocks)
        if found and not (isinstance(found[0], Heading) and found[0].level == 1):
            found.insert(0, Heading(Text(f"Slide {number}"), 1))
        tidied = (with_header(block) if isinstance(block, Table) else block for block in found)
        blocks += (replace(block, place=place) for block in tidied)
    notice = f"Hidden slides were not read: {hidden}." if hidden else None
    return Extract(blocks=tuple(blocks), notice=notice)


@dataclass(frozen=True)
class _Slide:
    package: Package
    part: str

    def html(self, *, has_bullets: bool = True) -> str:
        """The title, then the other shapes in the order that a screen reader takes them."""
        spell_symbols(root := self.package.xml(self.part))
        shapes = _shapes(root)
        html = ""
        for shape in sorted(shapes, key=lambda shape: _role(shape) not in _TITLES):
            role, paragraphs = _role(shape), shape.findall("{*}txBody/{*}p")
            if role in _TITLES:
                html += f"<h1>{' '.join(map(self._inline, paragraphs))}</h1>"
            elif role not in _REPEATED:
                html += self._paragraphs(paragraphs, has_bullets and role in ("body", "obj"))
                html += "".join(map(self._table, shape.iter("{*}tbl")))
                html += "".join(graphics(self.package, self.part, shape))
        return html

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
        html = ""
        for row in table.iter("{*}tr"):
            html += "<tr>"
            for cell in row.iter("{*}tc"):
                if cell.get("hMerge") not in _TRUE and cell.get("vMerge") not in _TRUE:
                    columns, rows = (int(cell.get(span, 1)) for span in ("gridSpan", "rowSpan"))
                    words = "<br>".join(map(self._inline, cell.iter("{*}p")))
                    html += f"<td colspan={columns} rowspan={rows}>{words}"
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


def _shapes(group: Element) -> Iterator[Element]:
    """The visible shapes, out of their groups. A `Fallback` repeats what stands before it."""
    for child in group:
        if name_of(child) == "Fallback" or value_of(child, "*/{*}cNvPr", "hidden") in _TRUE:
            continue
        if name_of(child) in ("sp", "graphicFrame"):
            yield child
        else:
            yield from _shapes(child)


def _role(shape: Element) -> str | None:
    """Which of the layout's placeholders the shape fills, if any."""
    placeholder = shape.find("*/{*}nvPr/{*}ph")
    return None if placeholder is None else placeholder.get("type", "obj")
