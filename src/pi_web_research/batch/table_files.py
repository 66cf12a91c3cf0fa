"""Reading a table of rows from a CSV file or an Excel workbook."""

from collections.abc import Collection
from typing import Self

from pi_web_research.reading.parsing.formats import OLE, ZIP
from pi_web_research.text.cleaning import without_controls
from pi_web_research.text.decoding import decode, is_text
from pi_web_research.text.tables import (
    CsvRow,
    Records,
    TableError,
    most_named,
    read_records,
    records_of,
    without_margins,
)
from pi_web_research.types.errors import ReadError, UsageError
from pi_web_research.types.page import Document


class ShownNumber(str):
    """A number or a date as its cell shows it. A workbook that we write gets the number back."""

    value: float
    number_format: str

    def __new__(cls, text: str, value: float, number_format: str) -> Self:
        number = super().__new__(cls, text)
        number.value, number.number_format = value, number_format
        return number


def read_table(content: bytes, name: str, wanted: Collection[str]) -> tuple[Records, list[str]]:
    """The table whose header names the most of the `wanted` columns, and notices for the user.

    Raises `UsageError` when the file holds no table.
    """
    try:
        if content.startswith((ZIP, OLE)):
            return _read_workbook(content, name, wanted)
        if not is_text(text := decode(content)):
            raise UsageError(f"{name} is not a table. Save it as CSV or .xlsx.")
        return read_records(text, wanted), []
    except (TableError, ReadError) as error:
        raise UsageError(str(error)) from None


def _read_workbook(content: bytes, name: str, wanted: Collection[str]) -> tuple[Records, list[str]]:
    # These import openpyxl, which is slow to load.
    from pi_web_research.reading.parsing.office import opened
    from pi_web_research.reading.parsing.office.workbook import Workbook
    from pi_web_research.reading.parsing.office.xlsx import fill_merged

    sheets: dict[str, list[CsvRow]] = {}
    uncalculated: dict[str, int] = {}
    with opened(Document(name, content)) as package:
        main = next(iter(package.related("", "officeDocument")), "")
        if not main.endswith(".xml"):
            raise ReadError(f"{name} is not an .xlsx workbook. Save it as one, or as CSV.")
        book = Workbook(package, main)
        for sheet in (each for each in book.sheets if each.is_visible):
            cells = list(book.cells(sheet))
            grid: dict[int, dict[int, str]] = {}
            for cell in cells:
                text = without_controls(cell.text.plain).replace("\xa0", " ").strip()
                value = ShownNumber(text, *cell.number) if cell.number else text
                grid.setdefault(cell.row, {})[cell.column] = value
            fill_merged(grid, package.xml(sheet.part))
            if rows := _rows(grid):
                sheets[sheet.name] = rows
                uncalculated[sheet.name] = sum(cell.is_uncalculated for cell in cells)
    if not sheets:
        raise UsageError(f"{name} has no sheet with a table. Save the rows as CSV or .xlsx.")
    chosen = max(sheets, key=lambda sheet: most_named(sheets[sheet], wanted))
    notices = [f"Only the sheet {chosen!r} is read."] if len(sheets) > 1 else []
    if count := uncalculated[chosen]:
        notices.append(f"Formulas that have no saved result are taken as written: {count}.")
    return records_of(sheets[chosen], wanted), notices


def _rows(grid: dict[int, dict[int, str]]) -> list[CsvRow]:
    rows = []
    for number in sorted({*grid, *(number - 1 for number in grid)}):  # With the gaps above rows.
        cells = grid.get(number, {})
        rows.append(CsvRow(number, tuple(cells.get(n, "") for n in range(max(cells or [0]) + 1))))
    return without_margins(rows)
