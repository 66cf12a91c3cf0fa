"""From the cells of a sheet or a CSV file to titles, notes and tables."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise, takewhile, zip_longest

from pi_web_research.reading.parsing.extract import Extract
from pi_web_research.text.tables import read_rows
from pi_web_research.types.blocks import Block, Place, Prose, Table, Text, joined

Grid = dict[int, dict[int, Text]]
"""The cells that hold anything, by row and column."""
_Cells = dict[int, Text]

# A number with its sign, currency or short unit. A year is left out, since it may head a column.
_AMOUNT = re.compile(
    r"(?!(?:19|20)\d\d(?: |[a-zA-Z]*$))(?:[A-Z]{3} )?\W*+\d[\d\s.,]*+"
    r"(?!st|nd|rd|th)(?:[^\W\d]{1,3}(?:/\w{1,3})?)?\W*"
)
_SPACE_TO_FOLD = re.compile(r"\s{2,}|[^\S ]")


def read_csv(source: str) -> Extract:
    """Raises `TableError` when the text is no table."""
    rows = read_rows(source)
    # An empty row may part two tables, but some programs write one after every row.
    is_double_spaced = all(row.follows_gap for row in rows[1:])
    grid: Grid = {}
    number = 0
    for row in rows:
        number += 2 if row.follows_gap and not is_double_spaced else 1
        grid[number] = {at: folded(Text(cell)) for at, cell in enumerate(row.cells) if cell}
    return Extract(blocks=tuple(blocks_of_grid(grid, Place())))


def is_amount(text: str) -> bool:
    """Whether the text is a number and little else: 42%, $1,200, 47 kg."""
    return bool(_AMOUNT.fullmatch(text))


def folded(text: Text) -> Text:
    """The text on one line. 5 above 200 becomes "5; 200", since "5 200" would be one figure."""
    if not _SPACE_TO_FOLD.search(text.plain) and text.plain == text.plain.strip():
        return text
    text = text.strip()
    changes = []
    for space in _SPACE_TO_FOLD.finditer(text.plain):
        start, end = space.span()
        # One no-break or thin space groups the digits of a single figure.
        is_break = end - start > 1 or space[0] in "\t\n\r\v\f\u2028\u2029"
        parts_figures = is_break and text.plain[start - 1].isdigit() and text.plain[end].isdigit()
        changes.append((start, end, "; " if parts_figures else " "))
    return text.replaced(changes)


def blocks_of_grid(grid: Grid, place: Place) -> Iterator[Block]:
    """The grid's titles, notes and tables. Of two tables side by side, the left comes first."""
    grid = {number: cells for number, cells in grid.items() if cells}
    for side in _side_by_side(grid):
        # Tables may also stand side by side only above or below a wider one.
        stretches = map(_side_by_side, _stretches(side))
        for is_whole, run in groupby(stretches, key=lambda parts: len(parts) == 1):
            parts = [part for parts in run for part in parts]
            if is_whole:
                parts = [{number: cells for part in parts for number, cells in part.items()}]
            for part in parts:
                yield from _stacked_blocks(part, place)


def _side_by_side(grid: Grid) -> list[Grid]:
    """The grid, cut at each empty column that has a table of its own on either side."""
    columns: dict[int, _Cells] = {}
    for number in sorted(grid):
        for column, text in grid[number].items():
            columns.setdefault(column, {})[number] = text
    bands = _stretches(columns)
    starts: list[int] = []
    width = 0  # Columns since the last cut.
    for before, band in pairwise(bands):
        width += len(before)
        if width > 1 and _is_own_table(band, before):
            starts.append(min(band))
            width = 0
    if not starts:
        return [grid]
    sides: list[Grid] = [{} for _ in range(len(starts) + 1)]
    for number, cells in grid.items():
        for column, text in cells.items():
            sides[bisect(starts, column)].setdefault(number, {})[column] = text
    return sides


def _is_own_table(band: dict[int, _Cells], before: dict[int, _Cells]) -> bool:
    """Whether some columns are a table, and not more figures for the rows to their left.

    Accounts often leave one empty column between two years. Those columns start with amounts, and
    have them only in rows that have something to their left.
    """
    first, first_before = band[min(band)], before[min(before)]
    top, *body = first
    rows_before = {number for cells in before.values() for number in cells}
    if not rows_before.issuperset(body[1:]) and (len(band) > 1 or _has_no_amount(*first.values())):
        return True
    is_far = min(band) - max(before) > 2
    has_labels = not any(is_amount(first[number].plain) for number in body)
    repeats_header = first[top] == first_before.get(top)
    return len(band) > 1 and bool(body) and (is_far or has_labels or repeats_header)


def _stretches(lines: dict[int, _Cells]) -> list[dict[int, _Cells]]:
    """Rows or columns, in the groups that empty ones part."""
    groups: list[dict[int, _Cells]] = []
    for number in sorted(lines):
        if number - 1 not in lines:
            groups.append({})
        groups[-1][number] = lines[number]
    return groups


def _stacked_blocks(grid: Grid, place: Place) -> Iterator[Block]:
    """A row with one cell is a title or a note, unless it is inside a table or all rows are so."""
    is_one_column = all(len(cells) == 1 for cells in grid.values())
    table: list[_Cells] = []
    for stretch in _stretches(grid):
        rows = list(stretch.values())
        is_list = is_one_column and len(rows) > 2
        notes = [] if is_list else list(takewhile(lambda cells: len(cells) == 1, rows))
        rows = rows[len(notes) :]
        if table and (notes or _starts_anew(rows, table)):
            yield _table(table, place)
            table = []
        yield from (Prose(note, place=place) for cells in notes for note in cells.values())
        table += rows
    if table:
        yield _table(table, place)


def _starts_anew(rows: list[_Cells], table: list[_Cells]) -> bool:
    """Whether the rows below an empty one are another table, and not just more of this one."""
    row = rows[0]
    has_other_columns = not row.keys() <= table[0].keys() | table[-1].keys()
    follows_amounts = not _has_no_amount(*table[-1].values())
    return has_other_columns or (
        len(rows) > 1 and follows_amounts and _has_no_amount(*row.values())
    )


def _has_no_amount(*cells: Text) -> bool:
    return not any(is_amount(cell.plain) for cell in cells)


def _table(rows: list[_Cells], place: Place) -> Table:
    columns = sorted({column for cells in rows for column in cells})
    # A row ends with its last cell, or one very wide row would widen all the others.
    texts = tuple(
        tuple(cells.get(column, Text("")) for column in columns[: bisect(columns, max(cells))])
        for cells in rows
    )
    return with_header(Table(texts, place=place))


def with_header(table: Table) -> Table:
    """For a table that marks no header: its first row is one, unless it reads as data."""
    if table.header or len(table.rows) < 2:
        return table
    header, *rows = table.rows
    is_name_and_values = _is_bold(header[0]) and not any(map(_is_bold, header[1:]))
    if not _has_no_amount(*header) or (is_name_and_values and len(header) > 1):
        return table
    may_have_two = len(rows) > 1 and _has_no_amount(*rows[0]) and not _has_no_amount(*rows[1])
    if may_have_two and (names := _grouped_names(header, rows[0])):
        header, rows = names, rows[1:]
    return replace(table, header=header, rows=tuple(rows))


def _grouped_names(upper: Sequence[Text], lower: Sequence[Text]) -> tuple[Text, ...] | None:
    """The names in a header of two rows: "Price" over "Monthly" and "Yearly" is part of both.

    A merged name is in each of its columns. In CSV it is in the first, and the others are empty.
    """
    names: list[Text] = []
    group, has_groups = Text(""), False
    for above, below in zip_longest(upper, lower, fillvalue=Text("")):
        if group.plain and below.plain and above.plain in ("", group.plain):
            has_groups = True
        else:
            group = above
        names.append(joined(dict.fromkeys(name for name in (group, below) if name.plain), " "))
    return tuple(names) if has_groups else None


def _is_bold(text: Text) -> bool:
    return any(span.style == "strong" and not span.start for span in text.spans)
