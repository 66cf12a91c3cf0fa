"""Which of a table's lines form one row, and which rows a label spans."""

import re
from dataclasses import dataclass
from functools import partial
from itertools import chain, groupby, pairwise

from pi_web_research.reading.parsing.pdf.drawings import Linework
from pi_web_research.reading.parsing.pdf.runs import TextRun
from pi_web_research.reading.parsing.pdf.tables.cells import (
    WRAPPED,
    Cell,
    Extent,
    Row,
    is_figure,
    is_year,
)
from pi_web_research.reading.parsing.pdf.tables.drawing_order import row_starts

_OVERLAPPING = 0.85  # Lines this close are side by side, as when cells are centred in their row.
_UNFINISHED = re.compile(r"(?:[,/&-]| (?:and|or|of|for|in|to|the|with|by))$")
_OPEN_RANGE = re.compile(r"\d ?[-–]$|\([^)]*$")  # "5.0 (0.9-" goes on in the next line.
_TOTAL = re.compile(r"(?i)(?:sub-?|grand )?total|all\b|overall|sum\b|average|mean\b")

_Stacked = tuple[int, TextRun, TextRun]
"""A column's number, its last run in a row, and the run just below that."""


@dataclass
class TableRow:
    """The cells of one row, with the lines that they were put together from."""

    cells: Row
    lines: list[Row]
    ruled_above: list[bool]
    """For each column, whether a ruled line parts this row from the one above."""

    @property
    def baseline(self) -> float:
        """Of the middle of the row's text, apart from its label."""
        runs = list(chain.from_iterable(self.cells[1:])) or self.cells[0]
        return _middle(runs)


def rows_of(lines: list[Row], columns: list[Extent], linework: Linework) -> list[TableRow]:
    """The rows, from what each line has in each column."""
    heights = [_height(line) for line in lines]
    ruled = [[False] * len(columns)]
    ruled += [_ruled(columns, linework, above, below) for above, below in pairwise(heights)]
    joiner = _LineJoiner(lines, columns, ruled, has_walls=bool(linework.vertical))
    rows = [TableRow(lines[0], lines[:1], ruled[0])]
    for number, line in enumerate(lines[1:], 1):
        row = rows[-1]
        if any(ruled[number]) or not joiner.continues(row.cells, number):
            rows.append(TableRow(line, [line], ruled[number]))
        else:
            row.cells = [above + below for above, below in zip(row.cells, line, strict=True)]
            row.lines.append(line)
    return rows


def _height(line: Row) -> float:
    """The middle of its letters."""
    return next(filter(None, line))[0].middle


def _middle(runs: list[TextRun]) -> float:
    baselines = [run.baseline for run in runs]
    return (min(baselines) + max(baselines)) / 2


def _ruled(columns: list[Extent], linework: Linework, above: float, below: float) -> list[bool]:
    """For each column, whether a line is ruled across it. An underline is too short to count."""
    if not (lines := linework.between(above, below)):
        return [False] * len(columns)
    covered = [
        any(line.start < left + 1 and line.end > right - 1 for line in lines)
        for left, right in columns
    ]
    is_underline = sum(covered) == 1 and all(
        min(abs(line.start - left) + abs(line.end - right) for left, right in columns) < 3
        for line in lines
    )
    return [False] * len(columns) if is_underline else covered


class _LineJoiner:
    """Tells whether a line goes on with the row above it."""

    def __init__(
        self, lines: list[Row], columns: list[Extent], ruled: list[list[bool]], *, has_walls: bool
    ) -> None:
        self._lines, self._columns, self._has_walls = lines, columns, has_walls
        self._starts = row_starts(lines)
        rules = sum(map(any, ruled))
        unruled_rows = sum(
            not any(rule) and bool(_stacked_figures(above, below))
            for (above, below), rule in zip(pairwise(lines), ruled[1:], strict=True)
        )
        self._rows_are_ruled = rules > max(unruled_rows, 1)

    def continues(self, row: Row, number: int) -> bool:
        """Whether the line with this number belongs to the row."""
        line = self._lines[number]
        if stacked := _stacked_figures(row, line):
            is_aside = all(run.text[0] in "([" for run in stacked)  # A share or a margin of error.
            return is_aside and self._rows_are_ruled and self._has_walls
        if number in self._starts:
            return not self._starts[number]
        run = next(cell[0] for cell in line if cell)
        drop = (_height(line) - _height(self._lines[number - 1])) / run.size
        pairs = [
            (n, a[-1], b[0]) for n, (a, b) in enumerate(zip(row, line, strict=True)) if a and b
        ]
        if drop < _OVERLAPPING and not pairs:
            return True
        if row[0] and line[0] and _starts_another_label(row, line, drop):
            return False
        if not self._rows_are_ruled:
            return self._wraps(row, number, pairs, drop)
        may_be_whole_row = row[0] and line[0] and any(row[1:]) and any(line[1:])
        return not may_be_whole_row or all(self._is_full(*pair) for pair in pairs)

    def _wraps(self, row: Row, number: int, pairs: list[_Stacked], drop: float) -> bool:
        """Whether the line holds the rest of the row's cells, where no ruled lines tell."""
        line = self._lines[number]
        if line[0]:
            return drop < WRAPPED and bool(row[0]) and self._label_goes_on(row, number, pairs)
        if not pairs:
            return drop < WRAPPED and not any(row[1:]) and not row[0][-1].is_bold
        return len(pairs) == sum(map(bool, line)) and all(
            below.baseline - above.baseline < WRAPPED * below.size
            and (
                _OPEN_RANGE.search(above.text)
                or (not is_figure(above.text) and self._is_full(n, above, below))
            )
            for n, above, below in pairs
        )

    def _is_full(self, n: int, above: TextRun, below: TextRun) -> bool:
        """Whether the first word below had no room on the line above."""
        left, right = self._columns[n]
        start = left if n == 0 and not self._has_walls else above.left
        return above.right - start + below.first_word_width > right - left

    def _label_goes_on(self, row: Row, number: int, pairs: list[_Stacked]) -> bool:
        """Whether the line's label is the rest of the row's, and its other cells are too."""
        line = self._lines[number]
        _, above, below = pairs[0]
        if above.text.endswith(":") or is_figure(above.text) or above.is_bold != below.is_bold:
            return False
        is_lowercase = below.text[0].islower() and not row[0][0].text[0].islower()
        if len(pairs) > 1:
            return is_lowercase and all(
                self._is_full(*pair) and not is_figure(pair[1].text) for pair in pairs
            )
        if is_lowercase or _UNFINISHED.search(above.text):
            return True
        if not self._is_full(0, above, below):
            return False
        # A wrapped label is indented by itself, where the rows of a section are indented together.
        following = next((each[0][0] for each in self._lines[number + 1 :] if each[0]), None)
        hangs = below.left > above.left + 1 and not (following and following.left > below.left - 1)
        return hangs or below.text[0] == "(" or (below.text[0].islower() and not any(line[1:]))


def _starts_another_label(row: Row, line: Row, drop: float) -> bool:
    """Whether the line's label is set apart from the row's, or the row's heads a section."""
    above, below = row[0][-1], line[0][0]
    is_apart = below.baseline - above.baseline > WRAPPED * below.size and drop > WRAPPED
    heads_section = above.is_bold and not below.is_bold and not any(row[1:])
    return (is_apart and any(line[1:])) or heads_section


def _stacked_figures(row: Row, line: Row) -> list[TextRun]:
    """The line's figures that stand under another. One cell never holds both."""
    return [
        below[0]
        for above, below in zip(row, line, strict=True)
        if below
        and above
        and is_figure(below[0].text)
        and is_figure(above[0].text)
        and is_figure(above[-1].text)
        and not _OPEN_RANGE.search(above[-1].text)
    ]


def spread_labels(rows: list[TableRow], *, has_walls: bool) -> None:
    """Repeat a cell that spans several rows in each of them, so that every row stands alone."""
    width = len(rows[0].cells)
    for column in range(width if has_walls else min(2, width - 1)):
        for group in _unruled_groups(rows, column):
            _spread_merged_cell(group, column, has_walls=has_walls)
    ruled = [row for row in rows[1:] if any(row.ruled_above)]
    is_grid = has_walls and len(ruled) >= len(rows) // 2
    for column in range(min(2, width - 2)):
        # Where each row has its own box, an empty one is meant to be empty.
        has_boxes = is_grid and all(row.ruled_above[column] for row in ruled)
        if has_boxes or not _has_labels(rows, column + 1):
            return
        # A section's heading ends a label's rows, and so does the next label to the left.
        for key, section in groupby(rows, key=partial(_section_key, column=column)):
            if key:
                _spread_open_labels(list(section), column)


def _section_key(row: TableRow, column: int) -> int:
    """The same for neighbouring rows under one outer label, and 0 for a section's heading."""
    if not row.cells[column + 1]:
        return 0
    return id(row.cells[0]) if column else 1


def _unruled_groups(rows: list[TableRow], column: int) -> list[list[TableRow]]:
    """The stretches of rows that are ruled apart in other columns, but not in this one."""
    groups: list[list[TableRow]] = []
    for row in rows:
        if groups and any(row.ruled_above) and not row.ruled_above[column]:
            groups[-1].append(row)
        else:
            groups.append([row])
    return [group for group in groups if len(group) > 1]


def _spread_merged_cell(rows: list[TableRow], column: int, *, has_walls: bool) -> None:
    """Give all the rows the column's text, if it reads as one cell."""
    cells = [row.cells[column] for row in rows]
    runs = list(chain.from_iterable(cells))
    if not has_walls and not all(_is_label(row.cells[column + 1]) for row in rows):
        return  # Accounts rule a line over a sum, under the figures only.
    filled = [cell for cell in cells if cell]
    is_one_text = all(
        below[0].baseline - above[-1].baseline < WRAPPED * below[0].size
        and not is_figure(above[-1].text)
        and (len(filled) < len(cells) or _is_rest_of(above, below))
        for above, below in pairwise(filled)
    )
    if is_one_text:
        for row in rows:
            row.cells[column] = runs


def _is_rest_of(above: Cell, below: Cell) -> bool:
    """Whether one label wraps from the cell above into the one below."""
    is_drawn_next = 0 < below[0].start - above[-1].end < 4  # Only a line break lies between.
    is_lowercase = below[0].text[0].islower() and not above[0].text[0].islower()
    return is_drawn_next or is_lowercase


def _is_label(cell: Cell) -> bool:
    return bool(cell) and not is_figure(cell[0].text)


def _has_labels(rows: list[TableRow], column: int) -> bool:
    """Whether the column tells rows apart: by words, or by values that come again, as years do."""
    texts = [row.cells[column][0].text for row in rows if row.cells[column]]
    words = sum(text[0].isalpha() for text in texts)
    is_recurring = len(set(texts)) <= len(texts) / 2 and all(a != b for a, b in pairwise(texts))
    return words > len(texts) / 2 or is_recurring


def _spread_open_labels(rows: list[TableRow], column: int) -> None:
    """With no box around it, a label stands level with its first row or in the middle of its rows.

    If the labels fit neither way, the rows with none are left so.
    """
    if all(row.cells[column] for row in rows):
        return
    labels: list[tuple[int, Cell]] = []
    for number, row in enumerate(rows):
        if cell := row.cells[column]:
            if labels and labels[-1][1] is cell:
                return
            wraps = number and rows[number - 1].cells[column] and cell[0].text[0].islower()
            if wraps and _is_rest_of(labels[-1][1], cell) and labels[-1][1][0].text[0].isupper():
                labels[-1] = labels[-1][0], labels[-1][1] + cell
            else:
                labels.append((number, cell))
    if not labels or not all(_is_label(cell) or is_year(cell[0].text) for _, cell in labels):
        return
    heights = [_middle(row.cells[column + 1]) for row in rows]
    for label, group in _centred(labels, heights) or _hanging(labels, rows, column):
        for number in group:
            rows[number].cells[column] = label


def _centred(labels: list[tuple[int, Cell]], heights: list[float]) -> list[tuple[Cell, range]]:
    """Each label with the rows that it is centred on, if that accounts for all the rows."""
    groups, start = [], 0
    for _, label in labels:
        middle, reach = _middle(label), label[0].size / 3
        ends = range(start, len(heights))
        end = next((n for n in ends if abs((heights[start] + heights[n]) / 2 - middle) < reach), -1)
        if end < 0:
            return []
        groups.append((label, range(start, end + 1)))
        start = end + 1
    is_total_left = start == len(heights) - 1 and len(groups[0][1]) > 1
    return groups if start == len(heights) or is_total_left else []


def _hanging(
    labels: list[tuple[int, Cell]], rows: list[TableRow], column: int
) -> list[tuple[Cell, range]]:
    """Each label with its own row and those below it, up to the next label or ruled line."""
    start, first = labels[0]
    if start or first[0].baseline > rows[0].cells[column + 1][0].baseline + first[0].size / 3:
        return []
    names = [row.cells[column + 1][0].text for row in rows]
    has_figures = any(cell and is_figure(cell[0].text) for cell in rows[0].cells[column + 2 :])
    # In a list of options, `--version` is not `-h` for having no short form of its own.
    are_groups = has_figures and len(labels) <= 0.75 * len(rows) and first[0].text[0].isalnum()
    if not are_groups and len(set(names)) == len(names):
        return []
    every_row_is_ruled = all(row.ruled_above[column] for row in rows[1:])
    groups = []
    for (start, label), (end, _) in pairwise([*labels, (len(rows), [])]):
        ruled = (n for n in range(start + 1, end) if rows[n].ruled_above[column])
        stop = end if every_row_is_ruled else next(ruled, end)
        if (
            stop == len(rows) > start + 1
            and _TOTAL.match(names[-1])
            and names[-1] not in names[:-1]
        ):
            stop -= 1  # A total at the foot is of the whole table, not of the last label's rows.
        groups.append((label, range(start, stop)))
    return groups
