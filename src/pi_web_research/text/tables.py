"""Reading CSV as people type it and spreadsheets save it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from math import inf

from pi_web_research.text.cleaning import without_controls

# If two delimiters fit equally well, the earlier wins: cells hold commas far more often than tabs.
_DELIMITERS = "\t;|,"
# The delimiter for reading a single column. It is a control character, so no cleaned text has it.
_NO_DELIMITER = "\x1f"
_SAMPLE_ROWS = 200
# In `a;"b, c"`, parted at commas, the start of a quoted cell is left inside another.
_UNPARTED = re.compile(f'[{_DELIMITERS}]"')
_LONGEST_HEADER = 2000
# Short names, with no space after a comma as prose would have.
_NAMES = re.compile(r"(?:[^,;\t\n]{0,40}+[,;\t](?! ))++[^,;\t\n]{1,40}+(?<![.{])")
_END = "end"
# A code fence around a pasted table, and the line on which Excel names its delimiter.
_NO_ROW = re.compile(r"\A(?:```\w*|sep=.)$|^```\s*\Z", re.MULTILINE)


class TableError(ValueError):
    """Text that is no table. The message names the line and the fix."""


@dataclass(frozen=True)
class CsvRow:
    line: int
    """The line of the text that the row starts on, from 1."""
    cells: tuple[str, ...]
    follows_gap: bool = False
    """Whether the row above it is empty."""


@dataclass(frozen=True)
class Records:
    """A header, and the rows under it. Each row has one cell for each column."""

    columns: tuple[str, ...]
    rows: tuple[CsvRow, ...]
    titles: tuple[CsvRow, ...] = ()
    """What stands above the header."""


def read_rows(text: str) -> list[CsvRow]:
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
    """The table in a CSV text whose header names the most of the `wanted` columns."""
    text = _cleaned(text)
    # Prefer the delimiter under which the header has the most of the wanted names.
    delimiter = max(
        dict.fromkeys(_delimiter(text) + _DELIMITERS),
        key=lambda each: max((_named(cells, wanted) for cells in _sample(text, each)), default=0),
    )
    if not (rows := _rows(text, delimiter)):
        return Records((), ())
    header = _header(rows, wanted)
    header_line = text.split("\n")[header.line - 1]
    if len(header.cells) == 1 and delimiter not in header_line:
        rows = _rows(text, _NO_DELIMITER)  # In a single column, a cell may hold any character.
    # A spreadsheet saves a last column that has no name as a delimiter with nothing after it.
    elif not header_line.rstrip('" ').endswith(delimiter):
        below = (row for row in rows if row.line > header.line)
        if long := next((row for row in below if len(row.cells) > len(header.cells)), None):
            raise TableError(
                f"Line {long.line} has more cells than the header. "
                f"Put quotes around a cell that holds {delimiter!r}."
            )
    return _records(rows, header)


def records_of(rows: Sequence[CsvRow], wanted: Collection[str]) -> Records:
    """As `read_records`, for rows that are parted into cells already."""
    return _records(rows, _header(rows, wanted)) if rows else Records((), ())


def _header(rows: Sequence[CsvRow], wanted: Collection[str]) -> CsvRow:
    """The first row that names the most of the columns, unless that row is only a title."""
    most = most_named(rows, wanted)
    naming = [row for row in rows if _named(row.cells, wanted) == most]
    first, wide = naming[0], next((row for row in naming if len(row.cells) > 1), None)
    if wide is None or wide is first or not most:
        return wide or first
    # "Department" may be a title above the header "Department,Budget". Or it heads a single
    # column, in which "Department, Finance" is one of the values.
    below = [row for row in rows if row.line > wide.line]
    wide_share = sum(len(row.cells) > 1 for row in below) / max(len(below), 1)
    if wide.follows_gap and wide_share >= 0.5:
        return wide
    if wide_share <= 0.5:
        return first
    raise TableError(
        f"Line {first.line} and line {wide.line} could each be the header. If line {first.line} "
        f"is a title, delete it. If it is the header, put quotes around line {wide.line}."
    )


def most_named(rows: Sequence[CsvRow], wanted: Collection[str]) -> int:
    """How many of the wanted columns the best header among the rows names."""
    return max(_named(row.cells, wanted) for row in rows)


def _named(cells: Sequence[str], wanted: Collection[str]) -> int:
    """How many of the wanted columns the cells name, in any case."""
    return len({name.casefold() for name in wanted} & {cell.strip().casefold() for cell in cells})


def _records(rows: Sequence[CsvRow], header: CsvRow) -> Records:
    # Long reports repeat their header. In a single column, though, a value may be its name.
    repeat = header.cells if len(header.cells) > 1 else None
    body = [row for row in rows if row.line > header.line and row.cells != repeat]
    width = max(len(row.cells) for row in [header, *body])
    return Records(
        _padded(header.cells, width),
        tuple(replace(row, cells=_padded(row.cells, width)) for row in body),
        tuple(row for row in rows if row.line < header.line),
    )


def _padded(cells: tuple[str, ...], width: int) -> tuple[str, ...]:
    return cells + ("",) * (width - len(cells))


def _cleaned(text: str) -> str:
    return _NO_ROW.sub("", without_controls(text).replace("\xa0", " "))


def _delimiter(text: str) -> str:
    """The delimiter that gives the most rows the same number of cells."""

    def even_rows(delimiter: str) -> float:
        rows = _sample(text, delimiter)
        widths = Counter(len(row) for row in rows if not any(map(_UNPARTED.search, row)))
        if any(width > 1 and count == len(rows) > 1 for width, count in widths.items()):
            return inf
        # Two cells a row come about by chance more easily than ten do.
        return max((count * (1 - 1 / width) for width, count in widths.items()), default=0)

    best = max(_DELIMITERS, key=even_rows)
    return best if even_rows(best) else ","


def _sample(text: str, delimiter: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):  # A broken row is reported later, when all rows are read.
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        rows.extend(islice(filter(None, reader), _SAMPLE_ROWS))
    return rows


def _rows(text: str, delimiter: str) -> list[CsvRow]:
    # We add a last line to detect a quote that is never closed, which would swallow that line.
    lines = io.StringIO(f"{text}\n{_END}")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows, line = [], 1
    try:
        for cells in reader:
            rows.append(CsvRow(line, tuple(cell.strip() for cell in cells)))
            line = reader.line_num + 1
    except csv.Error as error:
        raise TableError(f"Line {line} is not CSV: {error}. Check its quotes.") from None
    if (last := rows.pop()).cells != (_END,):
        raise TableError(f"Line {last.line} opens a quote that is never closed. Close it.")
    return without_margins(rows)


def without_margins(rows: Sequence[CsvRow]) -> list[CsvRow]:
    """The rows that hold anything, without the empty columns before and after their cells."""
    filled = [n for n, row in enumerate(rows) if any(row.cells)]
    margin = min((list(map(bool, rows[n].cells)).index(True) for n in filled), default=0)
    return [
        CsvRow(rows[n].line, trimmed(rows[n].cells[margin:]), n > 0 and not any(rows[n - 1].cells))
        for n in filled
    ]


def trimmed(cells: Sequence[str]) -> tuple[str, ...]:
    """The cells up to the last that holds anything."""
    return tuple(cells[: max((n for n, cell in enumerate(cells, 1) if cell), default=0)])
