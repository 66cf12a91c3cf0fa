"""The XML that Office formats share: settings, formulas, charts and diagrams."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from html import escape

from lxml import etree

from pi_web_research.reading.parsing.grid import with_header
from pi_web_research.reading.parsing.html import read_fragment
from pi_web_research.reading.parsing.html.formulas import grouped
from pi_web_research.reading.parsing.html.tree import Element
from pi_web_research.reading.parsing.office.cells import shown
from pi_web_research.reading.parsing.office.package import Package
from pi_web_research.reading.parsing.symbol_font import BY_CODE, BY_PRIVATE_CODE
from pi_web_research.types.blocks import Block, Place, Table

TRUE, FALSE = ("1", "true", "on"), ("0", "false", "off")

_TAB_IN_FIGURES = re.compile(r"(?<=\d)((?:<[^<>]*+>| )*+)\t\s*+(?=(?:<[^<>]*+>)*+\d)")
# The elements that name a run's font: Word's, Excel's, and PowerPoint's two.
_FONTS = {"rFonts": BY_CODE, "rFont": BY_CODE, "latin": BY_CODE, "sym": BY_PRIVATE_CODE}
# Each kind of formula, and where its arguments go on one line.
_LAYOUTS = {
    "sSup": "{e}^{sup}",
    "sSub": "{e}_{sub}",
    "sSubSup": "{e}_{sub}^{sup}",
    "sPre": "_{sub}^{sup} {e}",
    "limLow": "{e}_{lim}",
    "limUpp": "{e}^{lim}",
    "func": "{fName} {e}",
}


def name_of(element: Element) -> str:
    """The tag without its namespace, which differs between the editions of the standard."""
    return str(element.tag).rpartition("}")[2]


def value_of(element: Element | None, path: str = ".", attribute: str = "val") -> str | None:
    """An attribute, in any namespace, of the element at the path."""
    found = None if element is None else element.find(path)
    items = found.items() if found is not None else ()
    return next((value for key, value in items if key.rpartition("}")[2] == attribute), None)


def is_on(setting: Element | None) -> bool:
    """Whether a switch such as `<strike/>` is there, and does not say that it is off."""
    return setting is not None and value_of(setting) not in FALSE


def text_of(element: Element) -> str:
    """The element's words, with a line end for each break or tab among them."""
    pieces = element.iter("{*}t", "{*}br", "{*}tab")
    return "".join((each.text or "") if name_of(each) == "t" else "\n" for each in pieces)


def new_element(like: Element, name: str, *content: Element | str, **attributes: str) -> Element:
    """An element with children or a text, in the namespace of another."""
    namespace = etree.QName(like).namespace
    element = etree.Element(f"{{{namespace}}}{name}")
    element.attrib.update({f"{{{namespace}}}{key}": value for key, value in attributes.items()})
    for each in content:
        if isinstance(each, str):
            element.text = each
        else:
            element.append(each)
    return element


def spell_symbols(root: Element) -> None:
    """Rewrite each run that is set in the Symbol font as the characters that it shows."""
    for font in root.iter(*(f"{{*}}{name}" for name in _FONTS)):
        names = (v for key, v in font.items() if key.endswith(("ascii", "val", "typeface")))
        if "Symbol" in names and (run := next(font.iterancestors("{*}r"), None)) is not None:
            for text in run.iterchildren("{*}t"):
                text.text = (text.text or "").translate(_FONTS[name_of(font)])


def blocks_of_html(html: str, place: Place, url: str = "") -> list[Block]:
    """The blocks of the HTML that a document or a slide was written as."""
    html = _TAB_IN_FIGURES.sub(r"\1<br>", html)  # With a space, 5 and 200 would read as 5 200.
    blocks = (replace(block, place=place) for block in read_fragment(html, url).blocks)
    return [with_header(block) if isinstance(block, Table) else block for block in blocks]


def formula(element: Element) -> str:
    """A formula on one line: 3/4, 10^6."""
    kind = name_of(element)
    if kind == "r":
        return text_of(element)
    if kind == "phant" and value_of(element, "*/{*}show") in FALSE:  # It only takes up room.
        return ""
    parts = [
        (name_of(child), formula(child)) for child in element if not name_of(child).endswith("Pr")
    ]
    texts = [text for _, text in parts]
    terms = {name: grouped(text) for name, text in parts}
    if kind == "f":
        has_bar = value_of(element, "*/{*}type") != "noBar"
        return " " + ("/" if has_bar else _stack_joint(element)).join(terms.values())
    if kind in _LAYOUTS:
        return _LAYOUTS[kind].format_map(terms)
    if kind == "rad":
        return f"{terms['e']}^(1/{terms['deg']})" if terms.get("deg") else f"√{terms['e']}"
    if kind == "nary":
        limits = (
            mark + terms[name] for mark, name in (("_", "sub"), ("^", "sup")) if terms.get(name)
        )
        return f"{value_of(element, '*/{*}chr') or '∫'}{''.join(limits)} {texts[-1]}"
    if kind == "d":
        start, end = (value_of(element, f"*/{{*}}{side}Chr") for side in ("beg", "end"))
        inside = ", ".join(map(str.strip, texts))
        return f"{'(' if start is None else start}{inside}{')' if end is None else end}"
    # With no space after it, the fraction 1/2 before a 5 would read as 1/25.
    spaced = (f"{text} " if name == "f" else text for name, text in parts)
    return {"m": "; ", "eqArr": "; ", "mr": ", "}.get(kind, "").join(spaced).rstrip()


def _stack_joint(stack: Element) -> str:
    """Two terms stacked with no bar are a binomial coefficient in round brackets, else a list."""
    brackets = next(stack.iterancestors("{*}d"), None)
    is_round = brackets is not None and value_of(brackets, "*/{*}begChr") in (None, "(")
    return " choose " if is_round else "; "


def graphics(package: Package, part: str, element: Element) -> Iterator[str]:
    """As HTML, the numbers behind each chart in the element, and the words of each diagram."""
    for graphic in element.iter("{*}chart", "{*}relIds"):
        is_chart = name_of(graphic) == "chart"
        name = package.target(part, graphic, "id" if is_chart else "dm")
        if name not in package.parts:
            continue
        if is_chart:
            yield _chart(package.xml(name))
        else:
            yield from (
                f"<p>{escape(text_of(each))}</p>" for each in package.xml(name).iter("{*}p")
            )


def _chart(chart: Element) -> str:
    """Its titles, and a row for each point of each series."""
    html = "".join(f"<p>{escape(text_of(title))}</p>" for title in chart.iter("{*}title"))
    rows = ""
    for series in chart.iter("{*}ser"):
        name = series.findtext("{*}tx//{*}v") or ""
        labels = _labels(series)
        for index, value in _points(series.iterchildren("{*}val", "{*}yVal")).items():
            cells = name, labels.get(index, ""), value
            rows += "<tr>" + "".join(f"<td>{escape(cell)}" for cell in cells)
    return html + (f"<table><tr><th>Series<th>Category<th>Value{rows}</table>" if rows else "")


def _labels(series: Element) -> dict[str | None, str]:
    """Each point's category, with the groups that it is in: "2024 Q1"."""
    axes = series.findall("{*}cat//{*}lvl") or series.iterchildren("{*}cat", "{*}xVal")
    labels, *outer = [_points([axis]) for axis in axes] or [{}]
    for groups in outer:
        group = ""
        for index, label in labels.items():
            group = groups.get(index, group)  # Only its first point names a group.
            labels[index] = f"{group} {label}"
    return labels


def _points(axes: Iterable[Element]) -> dict[str | None, str]:
    """Each point as it is shown, by its index."""
    points: dict[str | None, str] = {}
    for axis in axes:
        code = axis.findtext(".//{*}formatCode")
        for point in axis.iter("{*}pt"):
            value = point.findtext("{*}v") or ""
            with suppress(ValueError):
                value = shown(float(value), code) if code else value
            points.setdefault(point.get("idx"), value)
    return points
