"""Reading CSV as people type it and spreadsheets save it."""

import csv
import io
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from pi_web_research.text.cleaning import without_controls

_DELIMITERS = ",;\t|"
_SAMPLE = 16_384  # Characters enough to tell the delimiter, and few enough to be quick.
# A long cell says nothing of the delimiter, and CleverCSV can take many seconds over it.
_LONG_STRETCH = re.compile(f'[^{_DELIMITERS}"\n]{{60,}}')
_LONGEST_HEADER = 2000
# Short names, with no space after a comma as prose would have.
_NAMES = re.compile(r"(?:[^,;\t\n]{0,40}+[,;\t](?! ))++[^,;\t\n]{1,40}+(?<![.{])")
_END = "end"
# A code fence around a pasted table, and the line on which Excel names its delimiter.
_NO_ROW = re.compile(r"\A(?:```\w*|sep=.)$|^```\s*\Z", re.MULTILINE)


class TableError(ValueError):
    """Text that is no table. The message names the line and the fix."""


@dataclass(frozen=True)
class Row:
    line: int
    """The line of the text that the row starts on, from 1."""
    cells: tuple[str, ...]


@dataclass(frozen=True)
class Records:
    """A header, and the rows under it. Each row has one cell for each column."""

    columns: tuple[str, ...]
    rows: tuple[Row, ...]


def read_rows(text: str) -> list[Row]:
    """Every row that holds anything, without the empty cells and the spaces around the data."""
    text = _cleaned(text)
    return _rows(text, _delimiter(text))


def is_table(start: str) -> bool:
    """Whether text that starts so is a table: names on the first line, and as many cells below."""
    header = start.partition("\n")[0]
    if len(header) > _LONGEST_HEADER or not _NAMES.fullmatch(header):
        return False
    try:
        rows = read_rows(start.rpartition("\n")[0])
    except TableError:  # The start may end inside a cell.
        return False
    widths = [len(row.cells) for row in rows]
    is_even = len(widths) > 2 and widths.count(widths[0]) > 0.8 * len(widths)
    return is_even and max(widths) == widths[0] > 1


def read_records(text: str, wanted: Collection[str]) -> Records:
    """The table whose header names the most of the `wanted` columns, in any case.

    A title above the header, empty rows and repeats of the header are no rows of it.
    """
    text = _cleaned(text)
    delimiter = _delimiter(text)
    if not (rows := _rows(text, delimiter)):
        return Records((), ())
    names = {name.casefold() for name in wanted}
    header = max(
        rows, key=lambda row: (len(names & set(map(str.casefold, row.cells))), len(row.cells) > 1)
    )
    header_line = text.split("\n")[header.line - 1]
    if len(header.cells) == 1 and delimiter not in header_line:
        rows = _rows(text, "\x1f")  # One column has no delimiter, so a cell may hold any.
    # In a single column, a value may well be the column's own name.
    repeat = header.cells if len(header.cells) > 1 else None
    body = [row for row in rows if row.line > header.line and row.cells != repeat]
    # A spreadsheet saves a last column that has no name as a delimiter with nothing after it.
    has_unnamed = header_line.rstrip('" ').endswith(delimiter)
    width = max(len(row.cells) for row in [header, *(body if has_unnamed else ())])
    if long := next((row for row in body if len(row.cells) > width), None):
        raise TableError(
            f"Line {long.line} has more cells than the header. "
            f"Put quotes around a cell that holds {delimiter!r}."
        )
    filled = (Row(row.line, _padded(row.cells, width)) for row in body)
    return Records(_padded(header.cells, width), tuple(filled))


def _padded(cells: tuple[str, ...], width: int) -> tuple[str, ...]:
    return cells + ("",) * (width - len(cells))


def _cleaned(text: str) -> str:
    return _NO_ROW.sub("", without_controls(text).replace("\xa0", " "))


def _delimiter(text: str) -> str:
    from clevercsv import Detector  # Slow to import.

    sample = _LONG_STRETCH.sub("x", text[:_SAMPLE])
    dialect = Detector().detect(sample, delimiters=list(_DELIMITERS))
    return (dialect and dialect.delimiter) or ","


def _rows(text: str, delimiter: str) -> list[Row]:
    # An open quote takes in all that follows, and so the line that is added here too.
    lines = io.StringIO(f"{text}\n{_END}")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows, line = [], 1
    try:
        for cells in reader:
            rows.append(Row(line, tuple(cell.strip() for cell in cells)))
            line = reader.line_num + 1
    except csv.Error as error:
        raise TableError(f"Line {line} is not CSV: {error}. Check its quotes.") from None
    if (last := rows.pop()).cells != (_END,):
        raise TableError(f"Line {last.line} opens a quote that is never closed. Close it.")
    rows = [row for row in rows if any(row.cells)]
    margin = min((list(map(bool, row.cells)).index(True) for row in rows), default=0)
    return [Row(row.line, trimmed(row.cells[margin:])) for row in rows]


def trimmed(cells: Sequence[str]) -> tuple[str, ...]:
    """The cells up to the last that holds anything."""
    return tuple(cells[: max((n for n, cell in enumerate(cells, 1) if cell), default=0)])
