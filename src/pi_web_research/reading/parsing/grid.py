"""From the cells of a sheet or a CSV file to titles, notes and tables."""

import re
from bisect import bisect
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from pi_web_research.reading.parsing.extract import Extract
from pi_web_research.text.tables import read_rows
from pi_web_research.types.blocks import Block, Place, Prose, Table, Text

Grid = dict[int, dict[int, Text]]
"""The cells that hold anything, by row and column."""
_Cells = dict[int, Text]

# An amount, with its sign, currency or unit. A year is left out, since it may head a column.
_AMOUNT = re.compile(r"(?!(?:19|20)\d\d$)\W*\d[\d\s.,]*\W*")


def read_csv(source: str) -> Extract:
    """Raises `TableError` when the text is no table."""
    rows = enumerate(read_rows(source))
    grid = {n: {at: Text(cell) for at, cell in enumerate(row.cells) if cell} for n, row in rows}
    return Extract(blocks=tuple(blocks_of_grid(grid, Place())))


def blocks_of_grid(grid: Grid, place: Place) -> Iterator[Block]:
    """A row with one cell is a title or a note, unless it is inside a table or all rows are so."""
    is_one_column = all(len(cells) <= 1 for cells in grid.values())
    table: list[_Cells] = []
    for rows in _stretches(grid):
        is_list = is_one_column and len(rows) > 2
        notes = [] if is_list else list(takewhile(lambda cells: len(cells) == 1, rows))
        rows = rows[len(notes) :]
        if table and (notes or _starts_anew(rows[0], table)):
            yield _table(table, place)
            table = []
        yield from (Prose(note, place=place) for cells in notes for note in cells.values())
        table += rows
    if table:
        yield _table(table, place)


def _stretches(grid: Grid) -> Iterator[list[_Cells]]:
    """The rows, in the stretches that empty rows part. A hidden row is there, but has no cells."""
    rows: list[_Cells] = []
    for number in sorted(grid):
        if rows and number - 1 not in grid:
            yield rows
            rows = []
        if grid[number]:
            rows.append(grid[number])
    if rows:
        yield rows


def _starts_anew(row: _Cells, table: list[_Cells]) -> bool:
    """Whether a row below an empty one heads another table, and is not just more of this one."""
    has_other_columns = not row.keys() <= table[0].keys() | table[-1].keys()
    return has_other_columns or (_is_header(row) and not _is_header(table[-1]))


def _is_header(row: _Cells) -> bool:
    return not any(_AMOUNT.fullmatch(cell.plain) for cell in row.values())


def _table(rows: list[_Cells], place: Place) -> Table:
    columns = sorted({column for cells in rows for column in cells})
    # A row ends with its last cell, or one very wide row would widen all the others.
    texts = tuple(
        tuple(cells.get(column, Text("")) for column in columns[: bisect(columns, max(cells))])
        for cells in rows
    )
    return with_header(Table(texts, place=place))


def with_header(table: Table) -> Table:
    """For formats that mark no header: the first row is one, unless it holds an amount."""
    if table.header or len(table.rows) < 2:
        return table
    first = dict(enumerate(table.rows[0]))
    return replace(table, header=table.rows[0], rows=table.rows[1:]) if _is_header(first) else table
