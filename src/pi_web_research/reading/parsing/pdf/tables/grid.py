"""A table as cells on a page, and how it goes on from one page to the next."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from pi_web_research.reading.parsing.pdf.drawings import Linework
from pi_web_research.reading.parsing.pdf.runs import TextLine, TextRun
from pi_web_research.reading.parsing.pdf.tables.cells import (
    Cell,
    Extent,
    Row,
    has_amount,
    in_columns,
    is_figure,
    touched,
)
from pi_web_research.reading.parsing.pdf.tables.headers import header_length, header_of, runs_of
from pi_web_research.reading.parsing.pdf.tables.rows import TableRow, rows_of, spread_labels
from pi_web_research.types.blocks import Place, Table, Text

_EMPTY = Text("")
_PLAIN_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")


@dataclass(eq=False)
class PrintedTable:
    """A table whose cells still know where they are printed."""

    columns: list[Extent]
    rows: list[TableRow]
    """With those of the header."""
    header_length: int
    header: Row
    has_walls: bool

    @property
    def body(self) -> list[TableRow]:
        return self.rows[self.header_length :]

    @property
    def is_chart(self) -> bool:
        """Whether the cells are a chart's scattered labels, beside the scale of its axis."""
        columns = [
            list(filter(None, each)) for each in zip(*(n.cells for n in self.rows), strict=True)
        ]
        others = [column for column in columns if not _is_scale(column)]
        if len(others) == len(columns):
            return False
        is_full = all(len(column) >= 0.8 * len(self.rows) for column in columns)
        return not is_full and all(len(column) < 0.6 * len(self.rows) for column in others)

    def as_block(self, text_of: Callable[[Sequence[TextRun]], Text], place: Place) -> Table:
        """`text_of` makes one text of a cell's lines."""

        def text(cell: Cell) -> Text:
            if not cell:
                return _EMPTY
            whole = text_of(cell)
            is_led = whole.plain.endswith(" …")  # Dots that lead to the next cell.
            return whole.cut(0, len(whole.plain) - 2) if is_led else whole

        spread_labels(self.body, has_walls=self.has_walls)
        rows = tuple(tuple(map(text, row.cells)) for row in self.body)
        return Table(rows, tuple(map(text, self.header)), place=place)

    def fits(self, line: TextLine) -> bool:
        """Whether a line at the top of the next page is one more of this table's rows."""
        found = [touched(run, self.columns) for run in line]
        return found == [[n] for n in range(len(self.columns))]

    def carry_on_from(self, before: "PrintedTable") -> None:
        """Take the row labels or the column names of the table that ends the page before."""
        if self._faces(before):
            for row, other in zip(self._filled_rows(), before._filled_rows(), strict=True):
                row.cells.insert(0, other.cells[0])
            for row in self.body:
                row.cells[:0] = [[]] * (len(self.columns) + 1 - len(row.cells))
                row.ruled_above.insert(0, row.ruled_above[0])
            self.header = [before.header[0] if before.header else [], *self.header] * bool(
                self.header
            )
            self.columns = [(-1e9, -1e9), *self.columns]
        elif before.header and not self._has_own_header(before) and (at := self._under(before)):
            for row in self.rows:
                cells, ruled = dict(zip(at, row.cells, strict=True)), any(row.ruled_above)
                rules = dict(zip(at, row.ruled_above, strict=True))
                row.cells = [cells.get(n, []) for n in range(len(before.columns))]
                row.ruled_above = [rules.get(n, ruled) for n in range(len(before.columns))]
            self.columns, self.header, self.header_length = before.columns, before.header, 0

    def _filled_rows(self) -> list[TableRow]:
        return [row for row in self.body if any(row.cells[1:])]

    def _faces(self, left: "PrintedTable") -> bool:
        """Whether these are more columns of the other's rows: level with them, with no labels."""
        mine, theirs = self._filled_rows(), left._filled_rows()
        if len(mine) != len(theirs) or len(mine) < 3:
            return False
        return _share_of_figures(mine, 0) > 0.5 > _share_of_figures(theirs, 0) and all(
            abs(a.baseline - b.baseline) < 3 for a, b in zip(mine, theirs, strict=True)
        )

    def _has_own_header(self, before: "PrintedTable") -> bool:
        """A first row of words passes for a header, but may be only the next row of words."""
        if not self.header:
            return False
        mine, theirs = runs_of(self.header), runs_of(before.header)
        if mine[-1].text == theirs[-1].text or all(run.is_bold for run in mine):
            return True
        has_figures = any(has_amount(runs_of(row.cells)) for row in self.body)
        return has_figures or self.header_length > 1

    def _under(self, before: "PrintedTable") -> list[int]:
        """For each column, the other table's that it stands under; none if any is in doubt."""
        # The margins of left and right pages may differ.
        for shift in (0, before.columns[0][0] - self.columns[0][0]):
            found = [
                [
                    n
                    for n, (a, b) in enumerate(before.columns)
                    if a < right + shift and left + shift < b
                ]
                for left, right in self.columns
            ]
            at = [each[0] for each in found if len(each) == 1]
            if len(set(at)) == len(found) > len(before.columns) / 2 and all(
                abs(_share_of_figures(self.rows, n) - _share_of_figures(before.body, other)) < 0.9
                or not any(row.cells[other] for row in before.body)
                for n, other in enumerate(at)
            ):
                return at
        return []


def _share_of_figures(rows: list[TableRow], column: int) -> float:
    cells = [row.cells[column] for row in rows if row.cells[column]]
    return sum(len(n) == 1 and bool(is_figure(n[0].text)) for n in cells) / max(len(cells), 1)


def _is_scale(column: list[Cell]) -> bool:
    """Whether the column is mostly figures that count down in equal steps."""
    if len(column) < 4:  # Too few for three steps.
        return False
    texts = [cell[0].text.replace(",", "").rstrip("%") for cell in column]
    values = [float(text) for text in texts if _PLAIN_NUMBER.fullmatch(text)]
    steps = Counter(round(above - below, 6) for above, below in pairwise(values))
    return any(step > 0 and count >= max(3, len(column) / 2) for step, count in steps.items())


def _is_in_doubt(body: list[TableRow], columns: list[Extent]) -> bool:
    """Whether so many cells stand astride two columns that a name could be the wrong one."""
    rows = [row.cells for row in body if any(row.cells[1:])]
    astride = [
        any(
            cell and cell[0].right > left + 1
            for cell, (left, _) in zip(row, columns[1:], strict=False)
        )
        for row in rows
    ]
    return sum(astride) > max(len(rows) / 2, 1)


def read_table(lines: Sequence[TextLine], linework: Linework) -> PrintedTable:
    """The table that these lines form. `linework` holds the lines that are drawn inside it."""
    columns, placed = in_columns(lines, linework)
    rows = rows_of(placed, columns, linework)
    count = header_length(rows, columns, linework)
    if count and _is_in_doubt(rows[count:], columns):
        count = 0
    header = header_of(rows[:count], columns, linework) if count else []
    return PrintedTable(columns, rows, count, header, bool(linework.vertical))
