"""From a table, and a goal with `{column}` in it, to a question for each row."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from pi_web_research.batch.table_files import read_table
from pi_web_research.text.cleaning import one_line
from pi_web_research.text.tables import CsvRow
from pi_web_research.types.errors import UsageError
from pi_web_research.types.request import parse_request

# `{{` and `}}` stand for braces themselves.
_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{([^{}]+)\}")


@dataclass(frozen=True)
class RowQuestion:
    cells: tuple[str, ...]
    goal: str
    problem: str | None = None
    """Why the row cannot be researched."""


@dataclass(frozen=True)
class QuestionTable:
    template: str
    columns: tuple[str, ...]
    rows: tuple[RowQuestion, ...]
    asked_columns: tuple[int, ...]
    """The places of the columns that the goal names."""
    notices: tuple[str, ...]
    """What the user should know of how the file was read."""


def read_questions(content: bytes, file_name: str, template: str) -> QuestionTable:
    """Raises `UsageError` for what is wrong with the whole table; a row has its own `problem`."""
    names = [name.strip() for name in _PLACEHOLDER.findall(template) if name]
    table, notices = read_table(content, file_name, names)
    if not table.columns:
        raise UsageError(f"{file_name} is empty.")
    places = {name: _place_of(name, table.columns) for name in names}
    if not places:
        raise UsageError(f"The goal names no column. Put in one of {_listed(table.columns)}.")
    if not table.rows:
        raise UsageError("The table has a header and no rows. Add one row for each question.")
    if table.titles:
        notices.append(f"Lines above the header are left out as its title: {len(table.titles)}.")
    rows = tuple(_question(row, template, places) for row in table.rows)
    return QuestionTable(template, table.columns, rows, tuple(places.values()), tuple(notices))


def _place_of(name: str, columns: Sequence[str]) -> int:
    exact = [place for place, column in enumerate(columns) if column == name]
    places = exact or [p for p, column in enumerate(columns) if _loose(column) == _loose(name)]
    if not places:
        raise UsageError(
            f"The table has no column {{{name}}}. It has {_listed(columns)}. "
            "For a brace that names no column, write two."
        )
    if len(places) > 1:
        raise UsageError(f"The table has {len(places)} columns {{{name}}}. Rename all but one.")
    return places[0]


def _question(row: CsvRow, template: str, places: dict[str, int]) -> RowQuestion:
    def fill(found: re.Match[str]) -> str:
        return row.cells[places[found[1].strip()]] if found[1] else found[0][0]

    goal = _PLACEHOLDER.sub(fill, template)
    if empty := [name for name, place in places.items() if not row.cells[place]]:
        return RowQuestion(row.cells, goal, f"Line {row.line} has nothing in {_listed(empty)}.")
    try:
        return RowQuestion(row.cells, parse_request(goal).goal)
    except UsageError as error:
        return RowQuestion(row.cells, goal, f"Line {row.line}: {error}")


def _loose(name: str) -> str:
    return unicodedata.normalize("NFC", one_line(name)).casefold()


def _listed(columns: Sequence[str]) -> str:
    return ", ".join(f"{{{one_line(column)}}}" for column in columns if column)
