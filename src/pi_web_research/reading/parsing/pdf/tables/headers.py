"""Which rows of a table are its header, and which columns each heading stands over."""

import re
from bisect import bisect
from itertools import chain

from pi_web_research.reading.parsing.pdf.drawings import Linework
from pi_web_research.reading.parsing.pdf.runs import TextLine, TextRun
from pi_web_research.reading.parsing.pdf.tables.cells import (
    WRAPPED,
    Cell,
    Extent,
    Row,
    has_amount,
    is_figure,
    touched,
)
from pi_web_research.reading.parsing.pdf.tables.rows import TableRow

_MOST_ROWS = 8
_VALUE = re.compile(r"\W*\d|\S$|(?i:yes|no)$")  # A figure, a tick or an answer.
_NO_HEADING = re.compile(r"…|[☐☒]|:$|: \S")  # Contents and forms have these, and headers do not.


def header_length(rows: list[TableRow], columns: list[Extent], linework: Linework) -> int:
    """How many rows at the top name the columns; 0 if it is not plain that any do."""
    if len(rows) < 2:
        return 0
    lines = [runs_of(row.cells) for row in rows[: _MOST_ROWS + 1]]
    ruled = [n for n, row in enumerate(rows) if all(row.ruled_above)]
    is_sparsely_ruled = bool(ruled) and len(ruled) < len(rows) / 3 and ruled[0] < len(lines)
    if is_sparsely_ruled and not any(map(_has_amounts, rows[: ruled[0] - 1])):
        # The first line across the whole table closes the header, if figures follow it.
        count = ruled[0]
        is_data = _has_amounts(rows[count - 1]) and not _are_figures_headings(
            rows, count, columns, linework
        )
        is_worded = count > 1 and not any(map(_has_amounts, rows[count:]))
        if not is_data and not is_worded and not _NO_HEADING.search(lines[0][0].text):
            # A ruled line may split the header, as between "Year ended" and the years below it.
            has_more = not rows[count].cells[0] and not _has_amounts(rows[count])
            is_cut = (
                has_more and count + 1 < len(rows) and _spans(rows[count - 1], columns, linework)
            )
            return count + is_cut
    count = 1
    while count < min(_MOST_ROWS, len(rows) - 1) and _goes_on(rows, count, columns, linework):
        count += 1
    return count if count > 1 or _is_header(rows, is_ruled_off=ruled == [1]) else 0


def runs_of(row: Row) -> TextLine:
    """All the runs in a row, column by column."""
    return list(chain.from_iterable(row))


def _has_amounts(row: TableRow) -> bool:
    cells = [cell[0] for cell in row.cells[1:] if len(cell) == 1]
    return has_amount([*cells[:1], *cells])


def _are_figures_headings(
    rows: list[TableRow], count: int, columns: list[Extent], linework: Linework
) -> bool:
    """Whether a row of figures is itself a header, as in a table with a column for each age."""
    row = rows[count - 1]
    is_bold = all(run.is_bold for run in runs_of(row.cells))
    return (
        not row.cells[0] or (count == 1 and is_bold) or _spans(rows[count - 2], columns, linework)
    )


def _spans(row: TableRow, columns: list[Extent], linework: Linework) -> bool:
    """Whether a heading in the row's last line stands over several columns."""
    line = runs_of(row.lines[-1])
    return any(
        len(_drawn_span(run, line, columns, linework) or touched(run, columns)) != 1 for run in line
    )


def _goes_on(rows: list[TableRow], count: int, columns: list[Extent], linework: Linework) -> bool:
    """Whether the row after the first `count` is part of the header too."""
    above, row = rows[count - 1], rows[count]
    if _has_amounts(above) or all(
        n.cells[0] and is_figure(n.cells[0][0].text) for n in (above, row)
    ):
        return False
    if not any(row.cells[1:]):
        # A label alone is a section's heading, unless more of the header follows it.
        following = rows[count + 1]
        is_unnamed = not any(each.cells[0] for each in rows[:count]) and not following.cells[0]
        return is_unnamed and not _has_amounts(following)
    named = [any(each.cells[n] for each in rows[:count]) for n in range(len(columns))]
    has_unnamed = any(
        cell and not name for cell, name in zip(row.cells[1:], named[1:], strict=True)
    )
    is_alone = sum(map(bool, row.cells)) == 1 and not has_unnamed
    if is_alone and (all(row.ruled_above) or _NO_HEADING.search(runs_of(row.cells)[0].text)):
        return False  # A section's heading, which is centred in the table.
    if _has_amounts(row):
        is_labelled_otherwise = not row.cells[0] or (
            not named[0] and not is_figure(row.cells[0][0].text) and sum(named) == 1
        )
        return has_unnamed and is_labelled_otherwise and bool(rows[count + 1].cells[0])
    has_figures_below = any(map(_has_amounts, rows[count + 1 : count + _MOST_ROWS]))
    is_bold = all(run.is_bold for run in runs_of(above.cells) + runs_of(row.cells))
    if has_figures_below:
        is_set_off = is_bold or not row.cells[0] or not named[0]
        is_worded = all(re.search(r"\w\w|%", cell[0].text) for cell in row.cells if cell)
        return has_unnamed or (is_worded and (is_set_off or _spans(above, columns, linework)))
    is_plain_below = not all(run.is_bold for run in runs_of(rows[count + 1].cells))
    return (is_bold and is_plain_below) or (has_unnamed and _spans(above, columns, linework))


def _is_header(rows: list[TableRow], *, is_ruled_off: bool) -> bool:
    """Whether the first row differs from the others: in its type, or by words over figures."""
    first = rows[0].cells
    top = runs_of(first)
    below = runs_of(next((row for row in rows[1:] if any(row.cells[1:])), rows[1]).cells)
    if all(run.is_bold for run in top) and not all(run.is_bold for run in below):
        return True
    if any(_NO_HEADING.search(run.text) for run in top):
        return False
    if figures := [run for run in top if is_figure(run.text) and _is_alone(run, top)]:
        is_one_of_a_column = len(figures) == 1 and len(top) > 2
        return not (has_amount([top[0], *figures]) or is_one_of_a_column) and (
            len(top) < len(first) or not is_figure(top[0].text)
        )
    if is_ruled_off or (not first[0] and all(first[1:])):
        return True
    return any(_differs(cell, [row.cells[n] for row in rows[1:]]) for n, cell in enumerate(first))


def _differs(heading: Cell, column: list[Cell]) -> bool:
    """Whether words head mostly figures or ticks, or a word or two heads whole sentences."""
    texts = [" ".join(run.text for run in cell) for cell in column if cell]
    words = " ".join(run.text for run in heading)
    if not re.search(r"[^\W\d]|%", words):
        return False
    values = sum(bool(_VALUE.match(text)) for text in texts)
    sentences = sum(len(text) > max(3 * len(words), 25) for text in texts)
    return max(0 if _VALUE.match(words) else values, sentences) > len(texts) / 2


def _is_alone(run: TextRun, others: TextLine) -> bool:
    """Whether it is a whole cell, and not one line of a heading such as "Sales in 2024"."""
    return sum(other.left < run.right and run.left < other.right for other in others) <= 1


def header_of(rows: list[TableRow], columns: list[Extent], linework: Linework) -> Row:
    """Each column's name: all the headings that stand over it, from the top."""
    header: Row = [[] for _ in columns]
    lines = [line for row in rows for line in row.lines]
    for number, line in enumerate(lines):
        runs, is_last = runs_of(line), number == len(lines) - 1
        repeats = {} if is_last else _over_repeats(runs, lines[-1], columns)
        for column, cell in enumerate(line):
            for run in cell:
                span = _drawn_span(run, runs, columns, linework) or repeats.get(run)
                if not span and not is_last and not _wraps(run, column, lines[number + 1 :]):
                    span = _centred_span(run, runs, columns)
                if span and len({id(header[n][-1]) for n in span if header[n]}) > 1:
                    span = []  # A heading spans no more than the one above it.
                for each in span or touched(run, columns) or [column]:
                    header[each].append(run)
    return header


def _wraps(run: TextRun, column: int, lines: list[Row]) -> bool:
    """Whether the heading goes on just below, and so was drawn in one go with that line."""
    below = next((line[column][0] for line in lines[:2] if line[column]), None)
    if not below or below.baseline - run.baseline > WRAPPED * run.size:
        return False
    return 0 < below.start - run.end < 4


def _drawn_span(
    run: TextRun, line: TextLine, columns: list[Extent], linework: Linework
) -> list[int]:
    """The columns of the box that is ruled around a heading, or of the line ruled under it."""
    centre = (run.left + run.right) / 2
    bounds = []
    if walls := linework.walls(run.middle):
        at = bisect(walls, centre)
        bounds.append((walls[at - 1] if at else -1e9, walls[at] if at < len(walls) else 1e9))
    under = linework.between(run.baseline, run.baseline + run.size)
    bounds += [(each.start, each.end) for each in under if each.start < centre < each.end][:1]
    for left, right in bounds:
        span = [n for n, column in enumerate(columns) if left < sum(column) / 2 < right]
        is_alone = sum(left < (each.left + each.right) / 2 < right for each in line) == 1
        if is_alone and 0 < len(span) < len(columns):
            return span
    return []


def _over_repeats(line: TextLine, lowest: Row, columns: list[Extent]) -> dict[TextRun, list[int]]:
    """Where the lowest headings repeat, as in "Men Women Men Women", each set has one above it."""
    names = [cell[0].text if cell else "" for cell in lowest]
    upper = [run for run in line if run.left > columns[0][1]]
    if len(upper) < 2:
        return {}
    for first in range(1, len(names) - 3):
        size, rest = divmod(len(names) - first, len(upper))
        # A long heading may wrap differently over each set, so a few may differ.
        same = sum(a == b != "" for a, b in zip(names[first:], names[first + size :], strict=False))
        if size > 1 and not rest and same >= 0.75 * (len(names) - first - size):
            spans = [list(range(n, n + size)) for n in range(first, len(names), size)]
            if all(
                columns[span[0] - 1][1] < (run.left + run.right) / 2 < columns[span[-1]][1]
                for run, span in zip(upper, spans, strict=True)
            ):
                return dict(zip(upper, spans, strict=True))
    return {}


def _centred_span(run: TextRun, line: TextLine, columns: list[Extent]) -> list[int]:
    """The most columns that a heading is centred over, if it belongs to no single one."""
    found = touched(run, columns)
    if len(found) == 1 or 0 in found:
        return found
    centre, span = (run.left + run.right) / 2, found
    centres = [(each.left + each.right) / 2 for each in line]
    low = max([(centre + x) / 2 for x in centres if columns[0][1] < x < centre], default=-1e9)
    high = min([(centre + x) / 2 for x in centres if x > centre], default=1e9)
    free = [n for n, column in enumerate(columns) if n and low < sum(column) / 2 < high]
    for first in free:
        for last in free:
            is_centred = abs((columns[first][0] + columns[last][1]) / 2 - centre) < run.size
            if is_centred and last - first >= max(len(span), 1):
                span = list(range(first, last + 1))
    return span
