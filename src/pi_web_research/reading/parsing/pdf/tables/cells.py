"""A table's cells, and the columns that they stand in."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise

from pi_web_research.reading.parsing.pdf.drawings import Linework
from pi_web_research.reading.parsing.pdf.runs import (
    LEFT,
    RIGHT,
    TIGHT_GAP,
    WORD_GAP,
    TextLine,
    TextRun,
    are_digit_groups,
    joined,
)

Extent = tuple[float, float]
"""Where a column's text starts and ends."""
Cell = list[TextRun]
"""Its lines, from the top."""
Row = list[Cell]

# A number or a range, with any sign, brackets, short unit or footnote mark. "95% CI" is a heading.
is_figure = re.compile(r"\W*+\d[\d\W]*+(?:(?!CI)[a-zA-Z]{1,2}\W*)?").fullmatch
is_year = re.compile(r"(?:19|20)\d\d(?:[-–/]\d\d(?:\d\d)?)?(?: ?\^\S+|\W*)").fullmatch
WRAPPED = 1.5  # In ems between baselines: the lines of one cell are no farther apart than this.
_SIGNS = "$€£¥<>≤≥±"
_BULLET = re.compile("[•◦▪▫‣●○■∙·\ue000-\uf8ff]")  # Symbol fonts give theirs private codes.
_CLOSES_A_CELL = re.compile(r"[%)…]|\*{1,3}")
_WIDEST_SPACE = 1.3  # In ems, between the words of a justified cell.


def has_amount(line: TextLine) -> bool:
    """Whether a figure follows the line's first run. Years do not count: they may head columns."""
    return any(is_figure(run.text) and not is_year(run.text) for run in line[1:])


def pieces(line: TextLine) -> TextLine:
    """The line as it was before runs that nearly touch were joined."""
    return [part for run in line for part in run.parts or [run]]


def lines_up(run: TextRun, others: list[TextRun]) -> bool:
    """Whether it starts or ends where another does."""
    left, right = run.left, run.right
    for other in others:
        if (-1 < other.left - left < 1 or -1 < other.right - right < 1) and other is not run:
            return True
    return False


def touched(run: TextRun, columns: Sequence[Extent]) -> list[int]:
    """The columns that the run reaches into."""
    start, end = run.left, run.right
    return [n for n, (left, right) in enumerate(columns) if left <= end and start <= right]


def in_columns(lines: Sequence[TextLine], linework: Linework) -> tuple[list[Extent], list[Row]]:
    """The table's columns, and for each line what it has in each of them."""
    lines = [_with_signs_joined(line) for line in _with_tight_cells_parted(lines)]
    # Headings may span columns or stand off centre, so the lines of figures decide.
    first = next((n for n, line in enumerate(lines[:-1]) if has_amount(line)), 0)
    if max(map(len, lines[first:])) < max(map(len, lines)) / 2:
        first = 0
    walls = sorted({line.at for line in linework.vertical})
    columns = _walled_columns(lines, first, walls) if walls else _open_columns(lines, first)
    return columns, [_placed(line, columns, is_body=n >= first) for n, line in enumerate(lines)]


def _with_tight_cells_parted(lines: Sequence[TextLine]) -> list[TextLine]:
    """Cut a run at a narrow gap, or an overlap, if what follows it lines up with other cells."""
    everything = pieces(list(chain.from_iterable(lines)))

    def starts_cell(before: TextRun, part: TextRun) -> bool:
        gap = abs(part.left - before.right) / part.size
        is_amount = before.baseline == part.baseline and is_figure(part.text)
        if gap < WORD_GAP or (gap < TIGHT_GAP and not is_amount) or are_digit_groups(before, part):
            return False
        if not lines_up(part, everything):
            return False
        # Longer cells in other rows reach into the gap from one side, as the column is aligned.
        edges = part.left - 1, min(before.right + 1, part.left - 1)
        return any(
            len([n for n in everything if n.left < x < n.right]) <= len(lines) / 4 for x in edges
        )

    def cells(run: TextRun) -> list[TextRun]:
        cuts = [n for n, pair in enumerate(pairwise(run.parts), 1) if starts_cell(*pair)]
        bounds = pairwise([0, *cuts, len(run.parts)])
        return [joined(list(run.parts[start:end])) for start, end in bounds] if cuts else [run]

    return [
        [cell for run in line for cell in (cells(run) if run.parts else [run])] for line in lines
    ]


def _with_signs_joined(line: TextLine) -> TextLine:
    """A bullet, or a currency sign set at its column's edge, is no cell of its own."""
    cells = line[:1]
    for run in line[1:]:
        before = cells[-1]
        opens = len(before.text) == 1 and (
            is_figure(run.text) if before.text in _SIGNS else _is_bullet_of(before, run)
        )
        is_close = run.text == "…" or run.left - before.right < run.size
        closes = is_close and _CLOSES_A_CELL.fullmatch(run.text)
        if (opens or closes) and run.wall < before.left:
            cells[-1] = joined([before, run])
        else:
            cells.append(run)
    return cells


def _is_bullet_of(mark: TextRun, run: TextRun) -> bool:
    is_near = run.left - mark.right < 3 * run.size
    return (
        bool(_BULLET.match(mark.text)) and is_near and not is_figure(run.text) and len(run.text) > 1
    )


def _open_columns(lines: Sequence[TextLine], first: int) -> list[Extent]:
    """The columns where no vertical line is drawn. The table's body starts at the line `first`."""
    columns: list[Extent] = []
    body = lines[first:]
    for line in sorted(body, key=len, reverse=True):  # The cells of shorter lines may span.
        for run in line:
            if not (found := touched(run, columns)):
                columns = sorted([*columns, (run.left, run.right)])
            elif len(found) == 1:
                left, right = columns[found[0]]
                if run.left < left or run.right > right:
                    columns[found[0]] = min(left, run.left), max(right, run.right)
    for line in reversed(lines[:first]):
        columns = sorted([*columns, *_empty_columns(line, columns)])
    whole = columns[:1]
    for column in columns[1:]:
        if _are_one_column(whole[-1], column, lines, first):
            whole[-1] = whole[-1][0], column[1]
        else:
            whole.append(column)
    return whole


def _empty_columns(line: TextLine, columns: list[Extent]) -> Iterator[Extent]:
    """Headings with nothing under them, unless a column beside them has no heading."""
    taken = {-1, len(columns), *(n for run in line for n in touched(run, columns))}
    for run in line:
        after = bisect(columns, (run.left, run.right))
        if not touched(run, columns) and {after - 1, after} <= taken:
            yield run.left, run.right


def _pairs(one: Extent, other: Extent, lines: Sequence[TextLine]) -> list[tuple[TextRun, TextRun]]:
    """The runs that face each other across the gap between two columns."""
    return [
        (a, b)
        for line in lines
        for a, b in pairwise(line)
        if one[0] <= a.right < other[0] and one[1] < b.left <= other[1]
    ]


def _crossings(one: Extent, other: Extent, lines: Sequence[TextLine]) -> int:
    return sum(run.left <= one[1] and run.right >= other[0] for line in lines for run in line)


def _are_one_column(one: Extent, other: Extent, lines: Sequence[TextLine], first: int) -> bool:
    """Whether the gap between them is only a wide space, or comes from how cells are aligned."""
    body = [line for line in lines[first:] if len(line) > 1]
    if not (pairs := _pairs(one, other, body)):
        return not _pairs(one, other, lines) and (
            _crossings(one, other, body) > 0 or _has_one_heading(one, other, lines)
        )
    if any(is_figure(a.text) and is_figure(b.text) for a, b in pairs):
        return False
    are_spaces = all(
        b.left - a.right < _WIDEST_SPACE * b.size and b.text[0].islower() for a, b in pairs
    )
    is_headed = bool(_pairs(one, other, lines[: first or 1]))
    return not is_headed and (are_spaces or _crossings(one, other, body) >= len(pairs))


def _has_one_heading(one: Extent, other: Extent, lines: Sequence[TextLine]) -> bool:
    """Whether one of the two holds nothing but the first line's text, which the other lacks."""
    used = [
        {n for n, line in enumerate(lines) for run in line if touched(run, [column])}
        for column in (one, other)
    ]
    return {0} in used and not used[0] & used[1]


def _walled_columns(lines: Sequence[TextLine], first: int, walls: list[float]) -> list[Extent]:
    """A column between each two vertical lines, or several where the text plainly forms them."""
    # For each bay, the space between two vertical lines, what each line of text has in it.
    bays: list[list[TextLine]] = [[[] for _ in lines] for _ in range(len(walls) + 1)]
    for number, line in enumerate(lines):
        for run in line:
            index = bisect(walls, run.left + run.size / 4)
            if index >= bisect(walls, run.right - run.size / 4):
                bays[index][number].append(run)
    columns: list[Extent] = []
    for bay in bays:
        if runs := list(chain.from_iterable(bay)):
            is_parted = sum(len(line) > 1 for line in bay[first:]) > 1
            inner = _columns_in_bay(bay, first) if is_parted else []
            columns += inner if len(inner) > 1 else [(min(map(LEFT, runs)), max(map(RIGHT, runs)))]
    return columns or _open_columns(lines, first)


def _columns_in_bay(bay: list[TextLine], first: int) -> list[Extent]:
    """Between two vertical lines, only figures or a clear gap in many rows make more columns."""
    found, body = _open_columns(bay, first), bay[first:]
    columns = found[:1]
    for column in found[1:]:
        pairs = _pairs(columns[-1], column, body)
        seconds = [b for _, b in pairs]
        are_figures = sum(bool(is_figure(b.text)) and b.text[0] not in "([" for b in seconds)
        is_headed = bool(_pairs(columns[-1], column, bay[:first]))
        is_clear = not _crossings(columns[-1], column, bay) and len(pairs) > 2
        if len(pairs) > 1 and (
            are_figures > len(pairs) / 2
            or (is_headed and all(is_figure(b.text) for b in seconds[:2]))
            or (is_clear and len(pairs) > sum(map(bool, body)) / 3)
        ):
            columns.append(column)
        else:
            columns[-1] = columns[-1][0], column[1]
    return columns


def _placed(line: TextLine, columns: list[Extent], *, is_body: bool) -> Row:
    """Each run in the first column that it reaches into, or else in the nearest that is free."""
    row: Row = [[] for _ in columns]
    strays = []
    for run in line:
        if not (found := touched(run, columns)):
            strays.append(run)
        elif len(found) == 1:
            row[found[0]].append(run)
        else:
            cells = _parted(run, columns, found, may_cut_text=is_body and len(line) > 1)
            for number, cell in cells:
                row[number].append(cell)
    for run in strays:
        after = bisect(columns, (run.left, run.right))
        beside = [n for n in (after - 1, after) if 0 <= n < len(columns)]
        distances = {n: max(columns[n][0] - run.right, run.left - columns[n][1]) for n in beside}
        row[min(beside, key=lambda n: (bool(row[n]), distances[n]))].append(run)
    return [[joined(sorted(cell, key=LEFT))] if len(cell) > 1 else cell for cell in row]


def _parted(
    run: TextRun, columns: list[Extent], found: list[int], *, may_cut_text: bool
) -> list[tuple[int, TextRun]]:
    """A run that reaches into several columns, as one cell or as one for each of them."""
    parts = list(run.parts)
    are_apart = all(b.left - a.right > TIGHT_GAP * b.size for a, b in pairwise(parts))
    if are_apart and [touched(part, columns) for part in parts] == [[n] for n in found]:
        return list(zip(found, parts, strict=True))
    words = run.text.rsplit(maxsplit=len(found) - 1)
    if may_cut_text and len(words) == len(found) and all(map(is_figure, words[1:])):
        # The last figure must be about as wide as the part of the run that is in its column.
        width = run.width * len(words[-1]) / len(run.text)
        if run.right - width > columns[found[-1]][0] - run.size:
            return [
                (n, replace(run, text=word, left=columns[n][0], right=columns[n][1], parts=()))
                for n, word in zip(found, words, strict=True)
            ]
    return [(found[0], run)]
