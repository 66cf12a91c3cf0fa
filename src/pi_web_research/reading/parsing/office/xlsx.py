"""Excel workbooks: each visible sheet as its titles, tables and notes."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from lxml import etree
from openpyxl.utils.cell import range_boundaries

from pi_web_research.reading.parsing.extract import Extract
from pi_web_research.reading.parsing.grid import Grid, blocks_of_grid, folded
from pi_web_research.reading.parsing.html.tree import Element
from pi_web_research.reading.parsing.office.markup import TRUE, spell_symbols, text_of, value_of
from pi_web_research.reading.parsing.office.package import Package
from pi_web_research.reading.parsing.office.workbook import Workbook, numbered_rows, rich_text
from pi_web_research.types.blocks import Block, Heading, Place, Prose, Text, joined

T = TypeVar("T")

_LAST_COLUMN = 16_384  # Excel's own limit.
# A merged cell is repeated in each row and column that it spans. These bound what that adds.
_WIDEST_MERGE = 50
_LONGEST_REPEAT = 200


@dataclass(frozen=True)
class _Hidden:
    """The rows and columns that a sheet hides, or has shrunk to nothing."""

    rows: frozenset[int]
    columns: frozenset[int]

    def covers(self, address: str) -> bool:
        column, row, *_ = range_boundaries(address)
        return row in self.rows or column in self.columns


def read_xlsx(package: Package, main: str) -> Extract:
    """Each sheet under its name, with its cells as they are shown."""
    book = Workbook(package, main)
    blocks: list[Block] = []
    unread: Counter[str] = Counter()
    uncalculated = 0
    for sheet in book.sheets:
        if not sheet.is_visible:
            unread["sheets"] += 1
            continue
        root, place = package.xml(sheet.part), Place(sheet=sheet.name)
        hidden = _hidden(root)
        grid: Grid = {}
        for cell in book.cells(sheet):
            grid.setdefault(cell.row, {})[cell.column] = folded(cell.text)
            uncalculated += cell.is_uncalculated
        used = {column for cells in grid.values() for column in cells}
        unread += Counter(rows=len(hidden.rows & grid.keys()), columns=len(hidden.columns & used))
        fill_merged(grid, root, lambda text: text.shortened(_LONGEST_REPEAT))
        content = [
            *blocks_of_grid(_visible(grid, hidden), place),
            *_text_boxes(package, sheet.part, place),
            *_comments(package, sheet.part, place, hidden),
        ]
        if content:
            blocks += [Heading(Text(sheet.name), 1, place=place), *content]
    notices = [f"Hidden {what} were not read: {count}." for what, count in unread.items()]
    if uncalculated:
        notices.append(f"Formulas that have no saved result are shown as written: {uncalculated}.")
    return Extract(blocks=tuple(blocks), notice=" ".join(notices) or None)


def _hidden(sheet: Element) -> _Hidden:
    def is_hidden(line: Element, size: str) -> bool:
        return line.get("hidden") in TRUE or float(line.get(size) or 1) == 0

    columns: set[int] = set()
    for each in sheet.iterfind("{*}cols/{*}col"):
        if is_hidden(each, "width"):
            last = min(int(each.get("max", 0)), _LAST_COLUMN)
            columns.update(range(max(int(each.get("min", 0)), 1), last + 1))
    rows = (number for number, row in numbered_rows(sheet) if is_hidden(row, "ht"))
    return _Hidden(frozenset(rows), frozenset(columns))


def _visible(grid: Grid, hidden: _Hidden) -> Grid:
    """The cells that show. A hidden row or column leaves no gap, which would part two tables."""
    if not (hidden.rows or hidden.columns):
        return grid
    rows, columns = sorted(hidden.rows), sorted(hidden.columns)
    return {
        row - bisect_left(rows, row): {
            column - bisect_left(columns, column): text
            for column, text in cells.items()
            if column not in hidden.columns
        }
        for row, cells in grid.items()
        if row not in hidden.rows
    }


def fill_merged(
    grid: dict[int, dict[int, T]], sheet: Element, abridge: Callable[[T], T] = lambda cell: cell
) -> None:
    """Repeat a merged cell beside each cell that it labels. With none beside it, it is a title."""
    used_rows = sorted(grid)
    used_columns = sorted({column for cells in grid.values() for column in cells})
    for merge in sheet.iterfind("{*}mergeCells/{*}mergeCell"):
        left, top, right, bottom = range_boundaries(merge.get("ref"))
        if not (top and left) or (merged := grid.get(top, {}).get(left)) is None:
            continue
        repeats = dict.fromkeys(
            _between(used_columns, left, right)[:_WIDEST_MERGE], abridge(merged)
        )
        for row in _between(used_rows, top, bottom):
            beside = {at: cell for at, cell in grid[row].items() if not left <= at <= right}
            grid[row] = beside | repeats if beside else {}
        grid[top][left] = merged


def _between(numbers: list[int], first: int, last: int) -> list[int]:
    return numbers[bisect_left(numbers, first) : bisect_right(numbers, last)]


def _text_boxes(package: Package, part: str, place: Place) -> Iterator[Block]:
    for name in package.related(part, "drawing"):
        spell_symbols(drawing := package.xml(name))
        etree.strip_elements(drawing, "{*}Fallback")
        for shape in drawing.iter("{*}sp"):
            if value_of(shape, "*/{*}cNvPr", "hidden") not in TRUE:
                lines = filter(None, map(text_of, shape.iter("{*}p")))
                yield from (Prose(folded(Text(line)), place=place) for line in lines)


def _comments(package: Package, part: str, place: Place, hidden: _Hidden) -> Iterator[Block]:
    """The comments on the cells that show. They are marginal."""
    for name in package.related(part, "comments"):
        for comment in package.xml(name).iter("{*}comment"):
            if not hidden.covers(address := comment.get("ref", "")):
                words = joined(map(rich_text, comment.iterchildren("{*}text")))
                text = joined([f"Comment on {address}: ", folded(words)])
                yield Prose(text, place=place, marginal=True)
