"""The order in which a person reads the text boxes of a slide.

A file stores them in the order in which they were added, which says nothing of what belongs
together. They are read from the top down, and boxes that form a grid are read by row or by column.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import Literal

from pi_web_research.reading.parsing.grid import is_amount

Interval = tuple[float, float]
"""Where something starts and ends, along one axis."""
_Axis = Literal["across", "down"]

# Boxes are drawn larger than their text, so neighbours often overlap a little.
_OVERLAP_OF_ONE_LINE = 0.4
# "3.1 million", "24/7" or "2019", but not the label "2024 revenue".
_FIGURE = re.compile(r"(?!(?:19|20)\d\d )\W{0,3}\d\S*(?: \S+){0,2}")
_LARGEST_CARD = 3  # Boxes: a figure, with a label above it and a remark below.


@dataclass(frozen=True, eq=False)
class TextBox:
    across: Interval
    down: Interval
    html: str
    line: str = ""
    """Its words, if they are one paragraph and no list item."""
    font: tuple[str | None, ...] = ()

    @property
    def look(self) -> tuple[object, ...]:
        return is_amount(self.line), self.is_figure, *self.font

    @property
    def is_figure(self) -> bool:
        return is_amount(self.line) or bool(_FIGURE.fullmatch(self.line))


_Boxes = Sequence[TextBox]


def arranged(boxes: _Boxes) -> str:
    """The boxes' HTML, in reading order."""
    rows = _lines(boxes, "down")
    if len(rows) > 1:
        return "".join(map(_grid, _grids(rows)))
    columns = _lines(boxes, "across")
    if len(columns) > 1:
        return "".join(map(_labelled, columns))
    return "".join(box.html for box in sorted(boxes, key=lambda box: (box.down, box.across)))


def _lines(boxes: _Boxes, axis: _Axis) -> list[list[TextBox]]:
    """The boxes in rows (`down`) or in columns (`across`)."""
    lines: list[list[TextBox]] = []
    line_start = line_end = 0.0
    for box in sorted(boxes, key=lambda box: getattr(box, axis)):
        start, end = getattr(box, axis)
        shorter = min(end - start, line_end - line_start)
        if lines and min(end, line_end) - start > _OVERLAP_OF_ONE_LINE * shorter:
            lines[-1].append(box)
            line_end = max(line_end, end)
        else:
            lines.append([box])
            line_start, line_end = start, end
    return lines


def _grids(rows: list[list[TextBox]]) -> Iterator[list[list[TextBox]]]:
    """The rows, with neighbours that share their columns together."""
    grid = [rows[0]]
    for row in rows[1:]:
        widths = [len(_lines(boxes, "across")) for boxes in (grid[-1], row, grid[-1] + row)]
        is_aligned = min(widths) > 1 and widths[2] == max(widths[:2])
        # Figures, labels, and figures again are two rows of cards.
        starts_anew = _looks(row) == _looks(grid[0]) != _looks(grid[-1])
        if is_aligned and not starts_anew:
            grid.append(row)
        else:
            yield grid
            grid = [row]
    yield grid


def _looks(boxes: _Boxes) -> set[tuple[object, ...]]:
    return {box.look for box in boxes}


def _grid(rows: list[list[TextBox]]) -> str:
    columns = _lines([box for row in rows for box in row], "across")
    if len(rows) == 1 or len(columns) == 1:
        return "".join(map(_labelled, rows))
    if _is_table(rows, columns):
        return _table(rows, columns)
    # Boxes that look alike are peers, and a box belongs with the unlike one beside or below it.
    # Where looks do not tell, it belongs with the nearer one.
    in_rows = _likeness(rows), _gap(columns, "across")
    in_columns = _likeness(columns), _gap(rows, "down")
    return "".join(map(_labelled, columns if in_rows > in_columns else rows))


def _likeness(lines: list[list[TextBox]]) -> float:
    """The share of the lines whose boxes all look alike."""
    return sum(len(_looks(line)) == 1 for line in lines) / len(lines)


def _gap(lines: list[list[TextBox]], axis: _Axis) -> float:
    """The usual distance between the middles of neighbouring lines."""
    middles = [median(sum(getattr(box, axis)) / 2 for box in line) for line in lines]
    return median(after - before for before, after in pairwise(middles))


def _is_table(rows: list[list[TextBox]], columns: list[list[TextBox]]) -> bool:
    """Whether the grid is figures with names both above them and to their left."""
    names = {*rows[0], *columns[0]}
    boxes = [box for row in rows for box in row]
    return len(columns) > 2 and all(
        box.line and is_amount(box.line) != (box in names) for box in boxes
    )


def _table(rows: list[list[TextBox]], columns: list[list[TextBox]]) -> str:
    html = ""
    for row in rows:
        cells = ("".join(box.html for box in row if box in column) for column in columns)
        html += "<tr>" + "".join(f"<{'td' if html else 'th'}>{cell}" for cell in cells)
    return f"<table>{html}</table>"


def _labelled(boxes: _Boxes) -> str:
    """A row or a column. If it is one bare figure and its labels, they make one paragraph."""
    figures = sum(is_amount(box.line) for box in boxes) or sum(box.is_figure for box in boxes)
    is_card = all(box.line for box in boxes) and figures == 1
    if not (is_card and 1 < len(boxes) <= _LARGEST_CARD):
        return arranged(boxes)
    lines = (box for row in _lines(boxes, "down") for box in sorted(row, key=lambda b: b.across))
    html, before = "", ""
    for box in lines:
        joint = "; " if before[-1:].isdigit() and box.line[0].isdigit() else " "
        html += joint * bool(before) + box.html.removeprefix("<p>").removesuffix("</p>")
        before = box.line
    return f"<p>{html}</p>"
