"""Finding the tables that ruled lines mark out: a grid, or a stack of lines of one length."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, pairwise
from math import inf
from statistics import median

from pi_web_research.reading.parsing.pdf.drawings import TOUCHING, Linework, RuledLine
from pi_web_research.reading.parsing.pdf.runs import (
    LEFT,
    MIDDLE,
    RIGHT,
    Box,
    TextLine,
    TextRun,
    lines_of,
    stands_under,
    with_parts,
)
from pi_web_research.reading.parsing.pdf.tables.aligned import (
    CAPTIONS,
    is_contents_entry,
    is_prose,
    shares_a_gap,
)
from pi_web_research.reading.parsing.pdf.tables.cells import has_amount, is_figure, pieces
from pi_web_research.reading.parsing.pdf.tables.grid import PrintedTable, read_table

_MOST_LINES = 600  # A page with more ruled lines in one direction is a plot or graph paper.
_NARROWEST = 60  # Points.
_TALLEST_ROW = 12  # Lines of text.
_TALLEST_CELL = 30


def ruled_tables(
    runs: list[TextRun], linework: Linework
) -> Iterator[tuple[PrintedTable, list[TextLine]]]:
    """Each table, with the lines of text that it holds. No run is in two of them."""
    if not 1 < len(linework.horizontal) < _MOST_LINES or len(linework.vertical) > _MOST_LINES:
        return
    runs = sorted(runs, key=MIDDLE)
    # A grid of one line is a header with no vertical lines below it. `_stacks` finds that table.
    areas = [area for area in _grids(runs, linework) if len(lines_of(_inside(area, runs))) > 1]
    areas.sort(key=lambda box: (box[2] - box[0]) * (box[3] - box[1]))
    free = runs
    for area in chain(areas, _stacks(runs, linework, areas)):
        if len(lines := lines_of(_inside(area, free))) < 2:
            continue
        others = [other for other in areas if other is not area]
        lines = _with_unruled_parts(lines, area, free, others, has_walls=area in areas)
        held = list(chain.from_iterable(lines))
        left, right = min(map(LEFT, held)), max(map(RIGHT, held))
        top, bottom = lines[0][0].baseline - lines[0][0].size / 2, lines[-1][0].baseline
        table = read_table(lines, linework.within((left, top, right, bottom)))
        if _is_table(table):
            yield table, lines
            taken = with_parts(held)
            free = [run for run in free if run not in taken]


def _inside(area: Box, runs: list[TextRun]) -> list[TextRun]:
    """Those of the runs whose middles are in the area. They must be sorted from the top."""
    left, top, right, bottom = area
    level = runs[bisect(runs, top, key=MIDDLE) : bisect(runs, bottom, key=MIDDLE)]
    return [run for run in level if left < (run.left + run.right) / 2 < right]


def _grids(runs: list[TextRun], linework: Linework) -> Iterator[Box]:
    """The areas in which vertical lines stand inside a set of lines that meet."""
    for across, down in _meeting(linework):
        left, right = min(n.start for n in across), max(n.end for n in across)
        inner = sorted((n.start, n.end) for n in down if left + 5 < n.at < right - 5)
        if not inner or right - left < _NARROWEST:
            continue
        # A frame may also hold a title, notes, or several tables with text between them.
        top, bottom = inner[0]
        for start, end in inner:
            if start > bottom and len(lines_of(_inside((left, bottom, right, start), runs))) > 1:
                yield left, top, right, bottom
                top = start
            bottom = max(bottom, end)
        yield left, top, right, bottom


def _meeting(linework: Linework) -> list[tuple[set[RuledLine], list[RuledLine]]]:
    """The sets of horizontal and vertical lines that are connected."""
    sets: list[tuple[set[RuledLine], list[RuledLine]]] = []
    for wall in linework.vertical:
        level = linework.between(wall.start - TOUCHING, wall.end + TOUCHING)
        across = {n for n in level if n.start - TOUCHING < wall.at < n.end + TOUCHING}
        if across:
            down = [wall]
            for other in [each for each in sets if not across.isdisjoint(each[0])]:
                sets.remove(other)
                across |= other[0]
                down += other[1]
            sets.append((across, down))
    return sets


def _stacks(runs: list[TextRun], linework: Linework, grids: list[Box]) -> Iterator[Box]:
    """The areas between lines of one length, where the text between them is rows of cells."""
    stacks: dict[tuple[float, float], list[float]] = defaultdict(list)
    for at, start, end in (n for n in linework.horizontal if n.end - n.start > _NARROWEST):
        if not any(a - 3 < start < c and b - 3 < at < d + 3 for a, b, c, d in grids):
            same = (ends for ends in stacks if abs(ends[0] - start) + abs(ends[1] - end) < 6)
            stacks[next(same, (start, end))].append(at)
    for (left, right), heights in sorted(stacks.items(), key=lambda each: each[0][0] - each[0][1]):
        bands: list[tuple[float, float, list[TextLine]]] = []
        for top, bottom in pairwise(heights):
            inside = _inside((left, top, right, bottom), runs)
            is_within = all(left - n.size < n.left and n.right < right + n.size for n in inside)
            lines = lines_of(inside)
            if is_within and _may_be_rows(lines, left, right, bottom - top):
                bands.append((top, bottom, lines))
            else:
                yield from _stack(bands, left, right)
                bands = []
        yield from _stack(bands, left, right)


def _may_be_rows(lines: list[TextLine], left: float, right: float, height: float) -> bool:
    """Whether the text between two ruled lines may be rows, and is not prose or a caption."""
    if not lines:
        return height < 12
    size = lines[0][0].size
    baselines = [line[0].baseline for line in lines]
    has_hole = any(below - above > 4 * size for above, below in pairwise(baselines))
    lone = [line[0] for line in lines if len(pieces(line)) == 1]
    wide = [n for n in lone if n.width > 0.6 * (right - left) and n.left < left + 2 * size]
    is_contents = sum(map(is_contents_entry, lines)) > len(lines) / 2
    if has_hole or wide or is_contents or height > (3 * len(lines) + 2) * size:
        return False
    if len(lone) == len(lines):
        return len(lines) == 1 and not lone[0].text.startswith(CAPTIONS)
    has_figures = sum(map(has_amount, lines)) > len(lines) / 3
    if has_figures:
        # Two columns of a page may lie between the lines, with a table in only one of them.
        return all(
            sum(n[side].width > 15 * size and n[side].text[0].islower() for n in lines)
            < max(3, len(lines) / 3)
            for side in (0, -1)
        )
    return len(lines) <= _TALLEST_ROW and not is_prose(lines)


def _stack(
    bands: list[tuple[float, float, list[TextLine]]], left: float, right: float
) -> Iterator[Box]:
    """The area of the bands, without those at its ends that hold only a title or a note."""
    filled = [n for n, (_, _, lines) in enumerate(bands) if any(len(line) > 1 for line in lines)]
    lines = [line for _, _, each in bands for line in each]
    if len(filled) > 1 or sum(has_amount(n) and len(n) > 2 for n in lines) > len(lines) / 2:
        yield left, bands[filled[0]][0], right, bands[filled[-1]][1]


def _with_unruled_parts(
    lines: list[TextLine], area: Box, runs: list[TextRun], others: list[Box], *, has_walls: bool
) -> list[TextLine]:
    """Labels may stand to the left of a table's lines, and its header or last rows outside them."""
    left, top, right, bottom = area
    if others:
        taken = {run for other in others for run in _inside(other, runs)}
        runs = [run for run in runs if run not in taken]
    beside = _inside((-inf, top, left, bottom), runs)
    if beside and _are_labels(beside, lines):
        lines = lines_of([*beside, *chain.from_iterable(lines)])
        left = min(map(LEFT, beside))
    fullest = max(lines, key=len)
    above, below = (
        lines_of(n for n in _inside((-inf, a, inf, b), runs) if n.right > left and n.left < right)
        for a, b in ((top - 6 * lines[0][0].size, top), (bottom, inf))
    )

    def is_row(line: TextLine, neighbour: TextLine) -> bool:
        size = line[0].size
        return (
            len(line) > 1
            and abs(line[0].baseline - neighbour[0].baseline) < 3 * size
            and left - size < line[0].left
            and line[-1].right < right + size
            and shares_a_gap(line, fullest)
        )

    if above and (has_amount(lines[0]) or (not has_walls and stands_under(above[-1], fullest))):
        while above and is_row(above[-1], lines[0]) and above[-1][-1].width < (right - left) / 2:
            lines = [above.pop(), *lines]
    for number, line in enumerate(below):
        following = below[number + 1] if number + 1 < len(below) else line
        is_label = len(line) == 1 and line[0].right < fullest[-1].left and len(following) > 2
        row = following if is_label and line[0].baseline - lines[-1][0].baseline < 20 else line
        is_like_rows = has_amount(row) or (
            not has_walls and not number and stands_under(row, fullest)
        )
        if not (is_like_rows and is_row(row, line if row is following else lines[-1])):
            break
        if len(row) < len(fullest) / 2:
            break
        lines = [*lines, line]
    return lines


def _are_labels(runs: list[TextRun], lines: list[TextLine]) -> bool:
    """Whether the runs name the rows of a table that has only figures inside its lines."""
    rows = [line for line in lines if is_figure(line[0].text)]
    level = [any(abs(run.baseline - row[0].baseline) < 2 for run in runs) for row in rows]
    are_short = median(run.width / run.size for run in runs) < 15
    is_one_column = len(lines_of(runs)) == len(runs)
    return len(rows) > len(lines) / 2 and all(level) and are_short and is_one_column


def _is_table(table: PrintedTable) -> bool:
    """Charts and diagrams have lines too, and so may a page that is set in two columns."""
    counts = [sum(map(bool, row.cells)) for row in table.rows]
    cells = [cell for row in table.rows for cell in row.cells]
    if sum(count > 1 for count in counts) < 2 or max(map(len, cells)) > _TALLEST_CELL:
        return False
    if table.is_chart:
        return False
    is_full_grid = table.has_walls and all(any(n.ruled_above) for n in table.rows[1:])
    return sum(counts) > len(cells) * (0.2 if is_full_grid else 0.4)
