"""How often a cell reads as LibreOffice shows it, ours beside three formatters.

uv run --with ssf-coco --with ironcalc python -m benchmarks.cell_formats
"""

import csv
import subprocess
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

import ironcalc
import openpyxl
import ssf
import xlfmt
from openpyxl.styles.numbers import BUILTIN_FORMATS

from pi_web_research.reading.parsing.office.cells import shown

NUMBER_FORMATS = [
    *(BUILTIN_FORMATS[n] for n in (1, 2, 3, 4, 5, 7, 9, 10, 11, 12, 13, 37, 39, 41, 42, 43, 48)),
    *('0.0,,"M"', '#,##0,"k"', "0.0%", "[$€-407]#,##0.00", '#,##0.00\\ "€"', "000-0000"),
    *('0 "days"', "+0;-0;0", '[>1000]0.0,"k";0', "# ?/8", "0.000", "00000", "£#,##0"),
]
DATE_FORMATS = [
    *(BUILTIN_FORMATS[n] for n in (15, 16, 17, 18, 19, 20, 21, 45, 46)),
    *("yyyy-mm-dd", "dd.mm.yyyy", "d mmmm yyyy", "dddd, mmm d", "yyyy-mm-dd hh:mm", "[h]:mm"),
    "mmm yy",
]
CELLS = [
    *((value, code) for code in NUMBER_FORMATS for value in (1234567.891, -42.5, 0, 0.375)),
    *((value, code) for code in DATE_FORMATS for value in (45000.4375, 36527.5)),
]
AS_SHOWN_IN_ENGLISH = "csv:Text - txt - csv (StarCalc):44,34,76,1,,1033,false,true,true"


def shown_by_libreoffice(file: Path) -> list[str]:
    profile = f"-env:UserInstallation={(file.parent / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", AS_SHOWN_IN_ENGLISH, file.name]
    subprocess.run(command, cwd=file.parent, check=True, capture_output=True)
    return [row[0] for row in csv.reader(file.with_suffix(".csv").read_text("utf-8").splitlines())]


def main() -> None:
    book = openpyxl.Workbook()
    for row, (value, code) in enumerate(CELLS, 1):
        book.active.append([value, "No row is empty."])
        book.active.cell(row, 1).number_format = code
    with tempfile.TemporaryDirectory() as folder:
        book.save(file := Path(folder, "cells.xlsx"))
        expected = shown_by_libreoffice(file)
        model = ironcalc.load_from_xlsx(str(file), "en", "UTC")
    with redirect_stdout(None):  # ssf-coco prints as it works.
        formatter = ssf.SSF(locale="en-US")
        results = {
            "pi-web-research": [shown(*cell) for cell in CELLS],
            "xlfmt alone": [xlfmt.format_value(*cell) for cell in CELLS],
            "ssf-coco": [formatter.format(code, value) for value, code in CELLS],
            "IronCalc": [model.get_formatted_cell_value(0, n + 1, 1) for n in range(len(CELLS))],
        }
    for name, texts in results.items():
        pairs = zip(texts, expected, strict=True)
        same = sum("".join(text.split()) == "".join(right.split()) for text, right in pairs)
        print(f"| {name} | {same} of {len(CELLS)} |")


if __name__ == "__main__":
    main()
