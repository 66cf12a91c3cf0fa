"""Tables, known by cells that line up."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise

from pi_web_research.reading.parsing.pdf.runs import TIGHT_GAP, Line, Run, joined
from pi_web_research.types.blocks import Place, Table, Text

_FARTHEST_ROW = 3.5  # In ems between baselines.
_WRAPPED = 1.5  # The lines of one cell are no farther apart than this.
_FIGURE = re.compile(r"\W*\d[\d\W]*")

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
        if len(line) > 1:
            if not _shares_a_gap(line, last):
                break
            end, rows, last = index + 1, rows + 1, line
        elif line[0].left < last[0].right and line[0].right > last[1].left:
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
    texts = [tuple(Text(unwrap([run.text for run in cell])) for cell in row) for row in rows]
    if len(rows) > 1 and _is_header(rows[0], rows[1]):
        return Table(tuple(texts[1:]), texts[0], place=place)
    return Table(tuple(texts), place=place)


def _shares_a_gap(line: Line, other: Line) -> bool:
    """Whether white space runs down through both lines, and no cell of one spans all the other."""
    return any(
        max(a.right, c.right) + a.size / 3 < min(b.left, d.left)
        for a, b in pairwise(line)
        for c, d in pairwise(other)
    ) or (line[0].left > other[0].right and len(other) > len(line))


def _is_part_of(run: Run, row: Line) -> bool:
    """Whether a lone run just below a row is the rest of one of its cells."""
    return run.left > row[0].right or run.start < row[-1].start or run.text[0].islower()


def _with_tight_cells_parted(lines: Sequence[Line]) -> list[Line]:
    """Cut a run at a narrow gap, or an overlap, if what follows it lines up with other cells."""
    pieces = [part for line in lines for run in line for part in run.parts or [run]]

    def starts_cell(before: Run, part: Run) -> bool:
        if abs(part.left - before.right) < TIGHT_GAP * part.size:
            return False
        x = part.left - 1
        crossing = sum(other.left < x < other.right for other in pieces)
        beside = sum(_lines_up(other, part) for other in pieces)
        return beside > 1 and crossing <= len(lines) / 4

    def cells(run: Run) -> list[Run]:
        cuts = [n for n, pair in enumerate(pairwise(run.parts), 1) if starts_cell(*pair)]
        bounds = pairwise([0, *cuts, len(run.parts)])
        return [joined(list(run.parts[start:end])) for start, end in bounds] if cuts else [run]

    return [[cell for run in line for cell in cells(run)] for line in lines]


def _lines_up(one: Run, other: Run) -> bool:
    return abs(one.left - other.left) < 1 or abs(one.right - other.right) < 1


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
                columns[touched[0]] = min(left, run.left), max(right, run.right)
    return columns


def _touched(run: Run, columns: list[_Column]) -> list[int]:
    return [n for n, (left, right) in enumerate(columns) if left <= run.right and run.left <= right]


def _cells(line: Line, columns: list[_Column], *, spread: bool) -> _Row:
    """With `spread`, a run that spans columns stands in each, as a header's should."""
    cells: _Row = [[] for _ in columns]
    for run in line:
        for column in _touched(run, columns)[: None if spread else 1]:
            cells[column].append(run)
    return cells


def _is_drawn_by_column(rows: list[_Row]) -> bool:
    columns = zip(*rows, strict=True)
    first, *others = ([run.start for cell in column for run in cell] for column in columns)
    return len(first) > 1 and not any(min(first) < n < max(first) for each in others for n in each)


def _are_drawn_together(cells: _Row, row: _Row) -> bool:
    """Whether the drawing goes back and forth between the line and the row above it."""
    below, above = ([run.start for cell in each for run in cell] for each in (cells, row))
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
    figures = [bool(_FIGURE.fullmatch(run.text)) for run in top]
    are_years = all(re.fullmatch(r"(?:19|20)\d\d", run.text) for run in top[1:])
    if any(figures):
        return are_years and len(top) > 1 and not figures[0]
    return len(first) > 2 or (_has_digit(below) and not _has_digit(top))


def _has_digit(runs: list[Run]) -> bool:
    return any(re.search(r"\d", run.text) for run in runs)
