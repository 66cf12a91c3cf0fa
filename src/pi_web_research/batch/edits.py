"""Keeping what the user typed into the output, when the command writes it again.

The changed file is copied aside whole, since it may have rows, sheets or formatting that we cannot
place. The text of its changed cells is also saved, and goes into each later table.
"""

import json
import re
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path

from pi_web_research.batch.journal import Journal, make_as_private
from pi_web_research.batch.questions import QuestionTable
from pi_web_research.batch.table_files import read_table
from pi_web_research.types.errors import UsageError

_CellsByColumn = dict[str, str]


def row_names(rows: Sequence[Sequence[str]], asked_columns: Sequence[int]) -> Iterator[str]:
    """A name by which each row is found again after the user has sorted the output.

    It is the cells that go into the row's goal, or all its cells if several rows have that goal.
    """

    def name(cells: Iterable[str]) -> str:
        return json.dumps(list(map(_comparable, cells)))

    goals = [name(cells[place] for place in asked_columns) for cells in rows]
    uses = Counter(goals)
    seen: Counter[str] = Counter()
    for goal, cells in zip(goals, rows, strict=True):
        seen[key := goal if uses[goal] == 1 else name(cells)] += 1
        yield f"{key} {seen[key]}"


def _comparable(cell: str) -> str:
    """The cell without what a spreadsheet changes by itself: `4.0` to `4`, `true` to `TRUE`."""
    cell = cell.removeprefix("'")  # We wrote this so that the text is no formula.
    if re.fullmatch(r"-?\d{1,15}(?:\.\d+)?", cell):
        return str(float(cell))
    return cell.upper() if cell in ("true", "false") else cell


def keep_edits(path: Path, questions: QuestionTable, journal: Journal) -> str:
    """Save the changes to an output that is not as we left it. Returns a notice that says so."""
    copy = _copied_aside(path)
    before = journal.last_output(questions.template)
    is_table = path.suffix.lower() in (".csv", ".xlsx")
    edits = _changed_cells(before, copy.read_bytes(), questions) if before and is_table else []
    # The edited file becomes the known output, so that a failed write does not copy it twice.
    with journal.replacing_output(copy, questions.template if before else ""):
        journal.save_edits(edits)
    notice = f"{path} may hold changes of yours, so it was copied to {copy} before it was written."
    if typed := sum(bool(text) for _, _, text in edits):
        notice += f" Cells that you typed are also in the new table: {typed}."
    return notice


def _copied_aside(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}.edited-{number}") for number in count(1))
    copy = next(name for name in names if not name.exists())
    make_as_private(copy, path)
    shutil.copyfile(path, copy)
    return copy


def _changed_cells(
    before: bytes, after: bytes, questions: QuestionTable
) -> list[tuple[str, str, str]]:
    """The row, column and new text of each cell that differs."""
    try:
        old, new = _rows(before, questions), _rows(after, questions)
    except UsageError:  # It is no longer our table. The copy has all of it.
        return []
    return [
        (row, column, text)
        for row, cells in new.items()
        for column, text in cells.items()
        if row in old and _comparable(text) != _comparable(old[row].get(column, ""))
    ]


def _rows(content: bytes, questions: QuestionTable) -> dict[str, _CellsByColumn]:
    asked = [questions.columns[place] for place in questions.asked_columns]
    table, _ = read_table(content, "", [*asked, "status", "notes"])
    header = distinct(table.columns)
    rows = [dict(zip(header, row.cells, strict=True)) for row in table.rows]
    inputs = [[cells.get(column, "") for column in distinct(questions.columns)] for cells in rows]
    return dict(zip(row_names(inputs, questions.asked_columns), rows, strict=True))


def distinct(names: Sequence[str]) -> list[str]:
    """The names, with a repeated one numbered: `status`, then `status_2`."""
    taken: dict[str, None] = {}
    for name in names:
        free, number = name, 1
        while free in taken:
            number += 1
            free = f"{name}_{number}"
        taken[free] = None
    return list(taken)
