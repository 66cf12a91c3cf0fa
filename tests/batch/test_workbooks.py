"""`batch` with an Excel workbook as its input or its output."""

import json
from datetime import datetime
from pathlib import Path

import openpyxl
import pytest

from pi_web_research import Researcher
from tests.support.batch import GOAL, MODEL, SCHEMA
from tests.support.cli import command
from tests.support.office import docx, paragraph, xlsx


def written():
    header, *rows = openpyxl.load_workbook("out.xlsx").active.iter_rows()
    return [{name.value: cell for name, cell in zip(header, row, strict=True)} for row in rows]


def test_the_sheet_with_the_goals_column_is_read_and_its_numbers_stay_numbers(table, capsys):
    def change(book):
        book["Birds"]["C4"].number_format = "0%"
        book["Birds"].merge_cells("B4:B5")

    rows = [["Our birds"], [], ["Bird", "Coast", "Share", "Day", "Code"]]
    rows += [["tern", "North", 0.125, datetime(2024, 3, 5), "00501"], ["gull"]]
    Path("in.xlsx").write_bytes(xlsx(change, About=[["Read me"]], Birds=rows))
    ended = command(capsys, "batch", "in.xlsx", GOAL + " {share} {coast}", "-o", "out.jsonl")
    assert "Only the sheet 'Birds' is read.\nLines above the header are left out" in ended.err
    line = json.loads(Path("out.jsonl").read_text().splitlines()[0])
    assert line["goal"] == "How much does the tern weigh? 13% North"

    assert command(capsys, "batch", "in.xlsx", GOAL, "-o", "out.xlsx").code == 0
    tern, gull = written()
    values = [tern[name].value for name in ("Share", "Day", "Code")]
    assert values == [0.125, datetime(2024, 3, 5), "00501"]
    assert (gull["Coast"].value, "7 kg" in gull["answer"].value) == ("North", True)


def test_text_stays_text_and_a_typed_number_is_a_number(table):
    texts = ["=1+1", "+1", "@SUM(1)", "#N/A", "007"]
    table.fill(*(f"tern,{text}" for text in texts), header="bird,=2+2")
    Path("s.json").write_text(json.dumps(SCHEMA))
    table.run("--model", MODEL, "--schema", "s.json", out="out.xlsx")
    cells = [row["=2+2"] for row in written()]
    assert [(cell.value, cell.data_type) for cell in cells] == [(text, "s") for text in texts]
    assert written()[0]["kg"].value == 4


def test_an_edit_of_the_workbook_is_kept(table):
    table.run(out="out.xlsx")
    book = openpyxl.load_workbook("out.xlsx")
    book.active["H1"], book.active["H3"] = "owner", "Ada"
    book.create_sheet("Mine")["A1"] = "A plan"
    book.save("out.xlsx")
    table.run(out="out.xlsx")
    assert [row["owner"].value for row in written()] == [None, "Ada", None]
    assert openpyxl.load_workbook("out.edited-1.xlsx")["Mine"]["A1"].value == "A plan"


@pytest.mark.parametrize("word", ["tern ", "🐦"])
def test_an_answer_too_long_for_a_cell_is_whole_and_says_so(table, monkeypatch, word):
    real, answer = Researcher.run, word * 17_000 + "end"

    async def run(self, request, **more):
        return (await real(self, request, **more)).model_copy(update={"answer": answer})

    monkeypatch.setattr(Researcher, "run", run)
    table.fill("tern")
    table.run(out="out.xlsx")
    (row,) = written()
    parts = [cell.value for name, cell in row.items() if name.startswith("answer")]
    assert "".join(parts) == answer
    assert max(len(part.encode("utf-16-le")) for part in parts) <= 2 * 32_767
    assert "It goes on in answer_continued." in row["notes"].value

    table.run()
    assert table.rows[0]["answer"] == answer
    assert "more characters than Excel holds" in table.rows[0]["notes"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (docx(paragraph("bird")), "has no sheet with a table"),
        (xlsx(A=[]), "has no sheet with a table"),
        (b"\xd0\xcf\x11\xe0" + "Workbook\0".encode("utf-16-le"), "Save it as .xlsx"),
    ],
    ids=["word", "empty", "xls"],
)
def test_a_file_with_no_table_is_named(table, content, message):
    Path("rows.csv").write_bytes(content)
    ended = table.run()
    assert (ended.code, message in ended.err) == (2, True)
