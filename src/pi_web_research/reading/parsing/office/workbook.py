"""An Excel workbook's sheets, and the text of their cells.

openpyxl's reader turns each number under a date format into a date, which loses negative times
and the dates of formats that it does not know. So the cells are taken from the XML.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils.cell import coordinate_to_tuple
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_ISO8601, to_excel
from openpyxl.utils.escape import unescape
from xlfmt import format_value

from pi_web_research.reading.parsing.html.tree import Element
from pi_web_research.reading.parsing.office.cells import shown
from pi_web_research.reading.parsing.office.markup import (
    TRUE,
    is_on,
    name_of,
    spell_symbols,
    value_of,
)
from pi_web_research.reading.parsing.office.package import Package
from pi_web_research.reading.parsing.symbol_font import BY_CODE
from pi_web_research.types.blocks import Text, joined

# The formats that a file gives only by number. Those of dates follow the reader's own locale
# (27 to 58 are East Asian, 59 to 81 Thai), so they are shown the unambiguous way.
_BUILT_IN_FORMATS = {
    **BUILTIN_FORMATS,
    **dict.fromkeys((14, *range(27, 37), *range(50, 59), 71, 72, 73, 74, 81), "yyyy-mm-dd"),
    **dict.fromkeys((22, 77), "yyyy-mm-dd hh:mm"),
    **dict.fromkeys((32, 75), "h:mm"),
    **dict.fromkeys((33, 76), "h:mm:ss"),
    **dict.fromkeys((47, 80), "mm:ss.0"),
    **{thai: BUILTIN_FORMATS[n] for thai, n in {59: 1, 60: 2, 61: 3, 62: 4, 67: 9}.items()},
    **{thai: BUILTIN_FORMATS[n] for thai, n in {68: 10, 69: 12, 70: 13, 78: 45, 79: 46}.items()},
    44: '"$"#,##0.00;"$"(#,##0.00);"$"-;@',  # openpyxl's copy lacks the semicolons.
}


@dataclass(frozen=True)
class Worksheet:
    name: str
    part: str
    is_visible: bool


class SheetCell(NamedTuple):
    row: int
    column: int
    text: Text
    is_uncalculated: bool = False
    """Whether it is a formula with no saved result, whose text is then the formula."""
    number: tuple[float, str] | None = None
    """The stored number and its format. Not set in a workbook that counts its days from 1904."""


class _CellStyle(NamedTuple):
    number_format: str = "General"
    is_struck: bool = False
    is_symbol: bool = False


class Workbook:
    def __init__(self, package: Package, main: str) -> None:
        book = package.xml(main)
        self._package = package
        self.sheets = [
            Worksheet(
                sheet.get("name", ""),
                package.target(main, sheet),
                sheet.get("state", "visible") == "visible",
            )
            for sheet in book.iter("{*}sheet")
        ]
        self._is_1904 = value_of(book, "{*}workbookPr", "date1904") in TRUE
        # Programs that write workbooks do not calculate them. They leave a formula's result out,
        # or write 0 and ask for the workbook to be calculated when it is opened.
        is_stale = value_of(book, "{*}calcPr", "fullCalcOnLoad") in TRUE
        self._no_results = ("", "0") if is_stale else ("",)
        self._strings = [
            rich_text(string)
            for part in package.related(main, "sharedStrings")
            for string in package.xml(part).iterchildren("{*}si")
        ]
        styles = package.related(main, "styles")
        self._styles = dict(enumerate(_cell_styles(package.xml(styles[0])))) if styles else {}

    def cells(self, sheet: Worksheet) -> Iterator[SheetCell]:
        """The cells that show anything, those of hidden rows and columns included."""
        for number, row in numbered_rows(self._package.xml(sheet.part)):
            column = 0
            for cell in row.iterchildren("{*}c"):
                address = cell.get("r")
                column = coordinate_to_tuple(address)[1] if address else column + 1
                parts = {name_of(child): child for child in cell}
                value = (parts["v"].text or "") if "v" in parts else ""
                if not parts:
                    continue
                kind = cell.get("t", "n")
                style = self._styles.get(int(cell.get("s") or 0), _CellStyle())
                if "f" in parts and value in self._no_results and kind != "str":
                    yield SheetCell(number, column, Text(f"={parts['f'].text or '…'}"), True)
                elif (text := self._text(kind, value, parts.get("is"), style)).plain.strip():
                    is_number = value and kind == "n" and not self._is_1904
                    behind = (float(value), style.number_format) if is_number else None
                    yield SheetCell(number, column, text, number=behind)

    def _text(self, kind: str, value: str, inline: Element | None, style: _CellStyle) -> Text:
        if inline is not None or (kind == "s" and value):
            text = self._strings[int(value)] if inline is None else rich_text(inline)
            text = _under_text_format(text, style.number_format)
        elif kind == "b" and value:
            text = Text("TRUE" if value in TRUE else "FALSE")
        elif kind in ("n", "d") and value:
            text = Text(self._shown(value, style.number_format, is_iso_date=kind == "d"))
        else:  # A formula's text, or an error such as #N/A.
            text = _under_text_format(Text(unescape(value)), style.number_format)
        if style.is_symbol:
            text = text.edited(lambda words: words.translate(BY_CODE))
        return text.styled("struck") if style.is_struck else text

    def _shown(self, value: str, code: str, *, is_iso_date: bool) -> str:
        if is_iso_date and code == "General":
            return value
        epoch: datetime = MAC_EPOCH if self._is_1904 else WINDOWS_EPOCH
        number = to_excel(from_ISO8601(value), epoch) if is_iso_date else float(value)
        return shown(number, code, is_1904=self._is_1904)


def numbered_rows(sheet: Element) -> Iterator[tuple[int, Element]]:
    """Each row with its number. A row that states none follows the one before it."""
    number = 0
    for row in sheet.iterfind("{*}sheetData/{*}row"):
        number = int(row.get("r") or number + 1)
        yield number, row


def rich_text(string: Element) -> Text:
    """A string that may be made of runs in several fonts, without its phonetic readings."""
    runs = list(string.iterchildren("{*}r"))
    text = Text(unescape(string.findtext("{*}t") or ""))  # Excel writes a line end as _x000D_.
    if not runs:
        return text
    spell_symbols(string)
    parts = [text]
    for run in runs:
        is_raised = value_of(run, "*/{*}vertAlign") == "superscript"
        text = Text("^" * is_raised + unescape(run.findtext("{*}t") or ""))
        parts.append(text.styled("struck") if is_on(run.find("*/{*}strike")) else text)
    return joined(parts)


def _under_text_format(text: Text, code: str) -> Text:
    """A format may add words to a text, as `@" kg"` does, or hide it, as `;;;` does."""
    if code == "General":
        return text
    formatted = format_value(text.plain, code)
    return text if formatted.strip() == text.plain.strip() else Text(str(formatted))


def _cell_styles(styles: Element) -> Iterator[_CellStyle]:
    formats = _BUILT_IN_FORMATS | {
        int(each.get("numFmtId", 0)): each.get("formatCode", "")
        for each in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    fonts = dict(enumerate(styles.iterfind("{*}fonts/{*}font")))
    for style in styles.iterfind("{*}cellXfs/{*}xf"):
        font = fonts.get(int(style.get("fontId", 0)))
        yield _CellStyle(
            formats.get(int(style.get("numFmtId", 0)), "General"),
            is_struck=font is not None and is_on(font.find("{*}strike")),
            is_symbol=value_of(font, "{*}name") == "Symbol",
        )
