"""Excel workbooks, through openpyxl."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import openpyxl
from lxml import etree
from openpyxl.utils.cell import range_boundaries
from openpyxl.utils.escape import unescape

from pi_web_research.reading.parsing.extract import Extract
from pi_web_research.reading.parsing.grid import Grid, blocks_of_grid
from pi_web_research.reading.parsing.html.tree import Element
from pi_web_research.reading.parsing.office.cells import shown
from pi_web_research.reading.parsing.office.markup import text_of, value_of
from pi_web_research.reading.parsing.office.package import Package
from pi_web_research.reading.parsing.office.symbols import spell_symbols
from pi_web_research.types.blocks import Block, Heading, Place, Prose, Text

_TRUE = ("1", "true")
_LARGEST_MERGE = 1000  # Cells. A larger one is decoration.
# The built-in formats of East Asian dates and times, which openpyxl takes for plain numbers,
# and the Western ones that stand in for them.
_ASIAN_FORMATS = {str(n): "14" for n in (*range(27, 37), *range(50, 59))} | {"32": "20", "33": "21"}


def read_xlsx(package: Package, main: str) -> Extract:
    """Each sheet under its name, with its cells as they are shown."""
    sheets = {
        sheet.get("name", ""): package.target(main, sheet)
        for sheet in package.xml(main).iter("{*}sheet")
    }
    for part in (*package.related(main, "sharedStrings"), *sheets.values()):
        _mark_superscripts(package.xml(part))
        spell_symbols(package.xml(part))
    for part in package.related(main, "styles"):
        _replace_asian_formats(package.xml(part))
    uncalculated = _show_bare_formulas(package.xml(main), map(package.xml, sheets.values()))
    blocks: list[Block] = []
    hidden: Counter[str] = Counter()
    with warnings.catch_warnings(action="ignore"):  # About features that it could not save again.
        book = openpyxl.load_workbook(
            package.zipped(), read_only=True, data_only=True, keep_links=False
        )
        for sheet in book.worksheets:
            if sheet.sheet_state != "visible":
                hidden["sheets"] += 1
                continue
            part, place = sheets[sheet.title], Place(sheet=sheet.title)
            grid = _grid(sheet)
            _fill_merged(grid, package.xml(part))
            hidden += _drop_hidden(grid, package.xml(part))
            if content := [*blocks_of_grid(grid, place), *_notes(package, part, place)]:
                blocks += [Heading(Text(sheet.title), 1, place=place), *content]
    notices = [f"Hidden {what} were not read: {count}." for what, count in hidden.items()]
    if uncalculated:
        notices.append(f"Formulas that have no saved result are shown as written: {uncalculated}.")
    return Extract(blocks=tuple(blocks), notice=" ".join(notices) or None)


def _mark_superscripts(root: Element) -> None:
    for run in root.iter("{*}r"):
        if value_of(run, "*/{*}vertAlign") == "superscript":
            for text in run.iter("{*}t"):
                text.text = f"^{text.text or ''}"


def _replace_asian_formats(styles: Element) -> None:
    defined = {each.get("numFmtId") for each in styles.iter("{*}numFmt")}
    for style in styles.iter("{*}xf"):
        if (number := style.get("numFmtId", "")) in _ASIAN_FORMATS and number not in defined:
            style.set("numFmtId", _ASIAN_FORMATS[number])


def _show_bare_formulas(book: Element, sheets: Iterable[Element]) -> int:
    """Programs that write workbooks do not calculate them. Gives how many formulas are so.

    They leave the result out, or write 0 and ask for the workbook to be calculated when opened.
    """
    is_stale = value_of(book, "{*}calcPr", "fullCalcOnLoad") in _TRUE
    no_results = ("", "0") if is_stale else ("",)
    cells = [
        cell
        for sheet in sheets
        for cell in sheet.iterfind(".//{*}c[{*}f]")
        if cell.findtext("{*}v", "") in no_results and cell.get("t") != "str"
    ]
    for cell in cells:
        result = etree.Element(etree.QName(etree.QName(cell).namespace, "v"))
        result.text = f"={cell.findtext('{*}f') or '…'}"
        cell.set("t", "str")
        cell[:] = [result]
    return len(cells)


def _grid(sheet: Any) -> Grid:
    sheet.reset_dimensions()  # Some programs state them wrongly.
    grid: Grid = {}
    for row in sheet.iter_rows():
        for cell in row:
            if cell.value is not None and (words := shown(cell.value, cell.number_format)):
                text = Text(" ".join(unescape(words).split()))  # Excel writes CR as _x000D_.
                is_struck = cell.has_style and cell.font.strike
                grid.setdefault(cell.row, {})[cell.column] = (
                    text.styled("struck") if is_struck else text
                )
    return grid


def _fill_merged(grid: Grid, sheet: Element) -> None:
    """A merged cell holds for each row and column that it spans, unless it is a title."""
    for merge in sheet.iter("{*}mergeCell"):
        left, top, right, bottom = range_boundaries(merge.get("ref"))
        row = grid.get(top, {})
        if (
            left in row
            and len(row) > 1
            and (right - left + 1) * (bottom - top + 1) <= _LARGEST_MERGE
        ):
            for number in range(top, bottom + 1):
                grid.setdefault(number, {}).update(dict.fromkeys(range(left, right + 1), row[left]))


def _drop_hidden(grid: Grid, sheet: Element) -> Counter[str]:
    """Gives how many rows and columns that held anything were dropped."""
    rows = {int(row.get("r", 0)) for row in sheet.iter("{*}row") if row.get("hidden") in _TRUE}
    spans = [
        range(int(column.get("min", 0)), int(column.get("max", 0)) + 1)
        for column in sheet.iter("{*}col")
        if column.get("hidden") in _TRUE
    ]
    rows &= grid.keys()
    used = {column for cells in grid.values() for column in cells}
    columns = {column for column in used if any(column in span for span in spans)}
    for number, cells in grid.items():
        for column in list(cells) if number in rows else columns & cells.keys():
            del cells[column]
    return Counter(rows=len(rows), columns=len(columns))


def _notes(package: Package, part: str, place: Place) -> Iterator[Block]:
    """What floats over a sheet: its text boxes, and its comments, which are marginal."""
    for name in package.related(part, "drawing"):
        spell_symbols(drawing := package.xml(name))
        etree.strip_elements(drawing, "{*}Fallback")
        for shape in drawing.iter("{*}sp"):
            if value_of(shape, "*/{*}cNvPr", "hidden") not in _TRUE:
                yield from (
                    Prose(Text(text_of(each)), place=place)
                    for each in shape.iter("{*}p")
                    if text_of(each)
                )
    for name in package.related(part, "comments"):
        for comment in package.xml(name).iter("{*}comment"):
            words = f"Comment on {comment.get('ref')}: {text_of(comment)}"
            yield Prose(Text(words), place=place, marginal=True)
