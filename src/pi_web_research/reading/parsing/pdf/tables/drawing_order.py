"""What the order in which a table is drawn tells about its rows.

Most programs draw a row cell by cell, with all the lines of one cell before the next cell. That
shows which lines form a row, whether its cells stand at its top, its middle or its foot.
"""

from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from pi_web_research.reading.parsing.pdf.runs import TextRun
from pi_web_research.reading.parsing.pdf.tables.cells import WRAPPED, Row


class _Drawn(NamedTuple):
    """A run, with the numbers of its column and its line."""

    column: int
    line: int
    run: TextRun


def row_starts(lines: list[Row]) -> dict[int, bool]:
    """Whether a line starts a row, by its number, for each line of which the order tells that."""
    sweeps = _sweeps(lines)
    owners = Counter(line for sweep in sweeps for line in {each.line for each in sweep})
    starts: dict[int, bool] = {}
    most_label_lines = max(2, 0.7 * sum(bool(line[0]) for line in lines))
    labelled, is_drawn_by_cell = [], False
    for sweep in sweeps:
        labels = [each for each in sweep if each.column == 0]
        others = [each.line for each in sweep if each.column]
        top, bottom = min(each.line for each in sweep), max(each.line for each in sweep)
        # A label that spans rows shares its lines with the sweeps of those rows.
        if not others or any(owners[line] > 1 for line in range(top, bottom + 1)):
            continue
        # Labels above the other cells may head a section, unless as many lines hang below them.
        hanging = sum(each.line > max(others) for each in labels)
        first = max(top, min(others) - hanging)
        own = [each.run for each in labels if each.line >= first]
        if len(own) > most_label_lines or _are_far_apart(own):
            continue  # These are the labels of several rows, in a table that is drawn by columns.
        if any(after.line < before.line for before, after in pairwise(sweep)):
            is_drawn_by_cell = True
            starts |= dict.fromkeys(range(first + 1, bottom + 1), False)
        if labels and not labels[0].run.text[0].islower():
            labelled.append(top)
    return starts | dict.fromkeys(labelled if is_drawn_by_cell else (), True)


def _sweeps(lines: list[Row]) -> list[list[_Drawn]]:
    """The runs in the order of drawing. A new sweep starts wherever that goes back to the left."""
    drawn = (
        _Drawn(column, number, run)
        for number, line in enumerate(lines)
        for column, cell in enumerate(line)
        for run in cell
    )
    sweeps: list[list[_Drawn]] = []
    for each in sorted(drawn, key=lambda each: each.run.start):
        if not sweeps or each[:2] < sweeps[-1][-1][:2]:
            sweeps.append([])
        sweeps[-1].append(each)
    return sweeps


def _are_far_apart(runs: list[TextRun]) -> bool:
    return any(b.baseline - a.baseline > WRAPPED * b.size for a, b in pairwise(runs))
