"""Tables, known by cells that line up."""

import re
from collections.abc import Callable, Sequence
from itertools import chain, pairwise

from pi_web_research.reading.parsing.pdf.runs import TIGHT_GAP, WORD_GAP, Line, Run, joined
from pi_web_research.types.blocks import Place, Table, Text

_FARTHEST_ROW = 3.5  # In ems between baselines.
_WRAPPED = 1.5  # The lines of one cell are no farther apart than this.
_FIGURE = re.compile(r"\W*\d[\d\W]*")

_EMPTY = Text("")

_Column = tuple[float, float]
_Row = list[list[Run]]
"""For each column, the lines of its cell."""


def table_length(lines: Sequence[Line], start: int) -> int:
    """How many lines from `start` on are a table; 0 if none begins there."""
    if len(last := lines[start]) < 2:
        return 0
    end, rows = start + 1, 1
    for index in range(start + 1, len(lines)):
        line, above = lines[index], lines[index - 1]
        drop = (line[0].baseline - above[0].baseline) / line[0].size
        if drop > _FARTHEST_ROW or line[0].size > 1.15 * last[0].size:
            break
        if len(line) > 1 and _shares_a_gap(line, last):
            end, rows, last = index + 1, rows + 1, line
        elif _is_tight_row(line, last):
            end, rows, last = index + 1, rows + 1, _pieces(line)
        elif len(line) > 1 or (line[0].left < last[0].right and line[0].right > last[1].left):
            break
        elif end == index and drop < _WRAPPED and _is_part_of(line[0], last):
            end = index + 1
        elif index - end > 1 and drop > _WRAPPED:
            break
    return end - start if rows > 1 else 0


def read_table(lines: Sequence[Line], unwrap: Callable[[list[str]], str], place: Place) -> Table:
    """The rows. `unwrap` makes one text of a cell's lines."""
    lines = _with_tight_cells_parted(lines)
    columns = _columns(lines)
    by_line = [_cells(line, columns, spread=line is lines[0]) for line in lines]
    is_by_column = _is_drawn_by_column(by_line)
    rows = by_line[:1]
    for cells in by_line[1:]:
        row = rows[-1]
        if (not is_by_column and _are_drawn_together(cells, row)) or _wraps(row, cells, columns):
            rows[-1] = [above + below for above, below in zip(row, cells, strict=True)]
        else:
            rows.append(cells)
    if not all(rows[0]):
        rows = _with_headers_over_cells(rows)
    texts = [
        tuple([Text(unwrap([run.text for run in cell])) if cell else _EMPTY for cell in row])
        for row in rows
    ]
    if len(rows) > 1 and _is_header(rows[0], rows[1]):
        return Table(tuple(texts[1:]), texts[0], place=place)
    return Table(tuple(texts), place=place)


def _shares_a_gap(line: Line, other: Line) -> bool:
    """Whether white space runs down through both lines, and no cell of one spans all the other."""
    for a, b in pairwise(line):
        for c, d in pairwise(other):
            if max(a.right, c.right) + a.size / 3 < min(b.left, d.left):
                return True
    return line[0].left > other[0].right and len(other) > len(line)


def _is_tight_row(line: Line, other: Line) -> bool:
    """Whether the line's pieces, though some nearly touch, each line up with one of the other's."""
    if len(pieces := _pieces(line)) < 2:
        return False
    others = _pieces(other)
    has_figure = any(_FIGURE.fullmatch(piece.text) for piece in pieces[1:])
    return has_figure and all(_lines_up(piece, others) for piece in pieces)


def _pieces(line: Line) -> Line:
    return [part for run in line for part in run.parts or [run]]


def _is_part_of(run: Run, row: Line) -> bool:
    """Whether a lone run just below a row is the rest of one of its cells."""
    return run.left > row[0].right or run.start < row[-1].start or run.text[0].islower()


def _with_tight_cells_parted(lines: Sequence[Line]) -> list[Line]:
    """Cut a run at a narrow gap, or an overlap, if what follows it lines up with other cells."""
    pieces = _pieces(list(chain.from_iterable(lines)))

    def starts_cell(before: Run, part: Run) -> bool:
        gap = abs(part.left - before.right) / part.size
        if gap < WORD_GAP or (gap < TIGHT_GAP and not _is_amount_after(before, part)):
            return False
        if not _lines_up(part, pieces):
            return False
        # Longer cells in other rows reach into the gap from one side, as the column is aligned.
        edges = part.left - 1, min(before.right + 1, part.left - 1)
        return any(
            len([n for n in pieces if n.left < x < n.right]) <= len(lines) / 4 for x in edges
        )

    def cells(run: Run) -> list[Run]:
        cuts = [n for n, pair in enumerate(pairwise(run.parts), 1) if starts_cell(*pair)]
        bounds = pairwise([0, *cuts, len(run.parts)])
        return [joined(list(run.parts[start:end])) for start, end in bounds] if cuts else [run]

    return [
        [cell for run in line for cell in (cells(run) if run.parts else [run])] for line in lines
    ]


def _is_amount_after(before: Run, part: Run) -> bool:
    return before.baseline == part.baseline and bool(_FIGURE.fullmatch(part.text))


def _lines_up(run: Run, others: list[Run]) -> bool:
    """Whether it starts or ends where another does."""
    left, right = run.left, run.right
    for other in others:
        if (-1 < other.left - left < 1 or -1 < other.right - right < 1) and other is not run:
            return True
    return False


def _columns(lines: Sequence[Line]) -> list[_Column]:
    """Where each column lies. The fullest rows decide, since the cells of others may span."""
    columns: list[_Column] = []
    for line in sorted(lines, key=len, reverse=True):
        for run in line:
            touched = _touched(run, columns)
            if not touched:
                columns = sorted([*columns, (run.left, run.right)])
            elif len(touched) == 1:
                left, right = columns[touched[0]]
                if run.left < left or run.right > right:
                    columns[touched[0]] = min(left, run.left), max(right, run.right)
    return columns


def _touched(run: Run, columns: list[_Column]) -> list[int]:
    start, end, touched = run.left, run.right, []
    for number, (left, right) in enumerate(columns):
        if left <= end and start <= right:
            touched.append(number)
    return touched


def _cells(line: Line, columns: list[_Column], *, spread: bool) -> _Row:
    """With `spread`, a run that spans columns stands in each, as a header's should."""
    cells: _Row = [[] for _ in columns]
    for run in line:
        for column in _touched(run, columns):
            cells[column].append(run)
            if not spread:
                break
    return cells


def _with_headers_over_cells(rows: list[_Row]) -> list[_Row]:
    """A spreadsheet sets a header to the left of its column, and the figures to the right."""
    columns: list[tuple[list[Run], ...]] = []
    for column in zip(*rows, strict=True):
        if columns and not column[0] and not any(columns[-1][1:]):
            columns[-1] = columns[-1][0], *column[1:]
        else:
            columns.append(column)
    return [list(row) for row in zip(*columns, strict=True)]


def _is_drawn_by_column(rows: list[_Row]) -> bool:
    if len(first := [run.start for row in rows for run in row[0]]) < 2:
        return False
    start, end = min(first), max(first)
    return not any(start < run.start < end for row in rows for cell in row[1:] for run in cell)


def _are_drawn_together(cells: _Row, row: _Row) -> bool:
    """Whether the drawing goes back and forth between the line and the row above it."""
    for cell in row[1:] if cells[0] else ():
        if cell and cell[0].start < cells[0][0].start:
            return False  # The rest of a first cell would have been drawn before the other cells.
    below = [run.start for cell in cells for run in cell]
    above = [run.start for cell in row for run in cell]
    return min(below) < max(above) and min(above) < max(below)


def _wraps(row: _Row, cells: _Row, columns: list[_Column]) -> bool:
    """Whether each run of the line is text that had no room on the line above."""
    if cells[0] and (any(cells[1:]) or not cells[0][0].text[0].islower()):
        return False
    return all(
        above
        and below[0].baseline - above[-1].baseline < _WRAPPED * below[0].size
        and not _FIGURE.fullmatch(above[-1].text)
        and above[-1].width + below[0].first_word_width > right - left
        for above, below, (left, right) in zip(row, cells, columns, strict=True)
        if below
    )


def _is_header(first: _Row, second: _Row) -> bool:
    """A bold row above a plain one is a header, and so is a row of words that are no labels."""
    top, below = ([run for cell in row for run in cell] for row in (first, second))
    if all(run.is_bold for run in top) and not all(run.is_bold for run in below):
        return True
    if any(":" in run.text or "…" in run.text for run in top):
        return False
    if figures := [run.text for run in top if _FIGURE.fullmatch(run.text)]:
        are_years = all(re.fullmatch(r"(?:19|20)\d\d", figure) for figure in figures)
        is_one_of_a_column = len(figures) == 1 and len(top) > 2
        return are_years and not is_one_of_a_column and not _FIGURE.fullmatch(top[0].text)
    return len(first) > 2 or (_has_digit(below) and not _has_digit(top))


def _has_digit(runs: list[Run]) -> bool:
    return any(re.search(r"\d", run.text) for run in runs)
