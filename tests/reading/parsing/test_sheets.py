"""What a spreadsheet shows of formats, merged and hidden cells, and several tables on a sheet."""

import csv
import io

import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment
from openpyxl.utils.datetime import MAC_EPOCH

from pi_web_research.types.blocks import Table, plain_text
from tests.support.documents import page_of
from tests.support.office import edited, xlsx

DAY = 45000  # 15 March 2023, a Wednesday.


def formatted(value, code, *, is_1904=False):
    def change(book):
        book["A"]["A1"].number_format = code
        if is_1904:
            book.epoch = MAC_EPOCH

    return xlsx(change, A=[[value]])


def text_of(file):
    return plain_text(page_of(file).blocks[1:])


@pytest.mark.parametrize(
    ("value", "code", "text"),
    [
        (DAY, '[$-411]ggge"年"m"月"d"日"', "令和5年3月15日"),
        (43585, "[$-411]gee.m.d", "H31.4.30"),
        (DAY, '[$-ja-JP-x-gannen]gge"年"', "令5年"),
        (DAY, "[$-404]e/m/d", "112/3/15"),
        (DAY, "e/m/d", "2023/3/15"),
        (DAY, "d/m/bbbb", "15/3/2566"),
        (DAY, "[$-107041E]d/m/yyyy", "15/3/2566"),
        (DAY, "[$-th-TH,107]d/m/yy", "15/3/66"),
        (DAY, "[$-1060401]dd/mm/yyyy", "2023-03-15"),
        (DAY, "B2dd/mm/yyyy", "2023-03-15"),
        (DAY, "[$-411]aaaa", "Wednesday"),
        (DAY, "dd.mm.yyyy", "15.03.2023"),
        (DAY + 0.5, "d.m.yy hh:mm:ss.0", "15.3.23 12:00:00.0"),
        (DAY, "[$-F800]dddd, mmmm dd, yyyy", "Wednesday, March 15, 2023"),
        (-3, "yyyy-mm-dd", "-3"),
        (1e30, "yyyy-mm-dd", "1e+30"),
        (-5, "0;[Color3]0", "-5"),
        (-5, "0;[Blue]0", "-5"),
        (-5, '0" up";0" down"', "5 down"),
        (5, "[$-409]#,##0.00", "5.00"),
        (5, "[$$-409]#,##0.00", "$5.00"),
        (12345678901234, "@", "12345678901234"),
        (1234.5, "0.00E+00", "1.23E+03"),
        ("47", '@" kg"', "47 kg"),
        (CellRichText(TextBlock(InlineFont(strike=True), "$50"), " $35"), "@", "~~$50~~ $35"),
    ],
    ids=range(25),
)
def test_a_cell_reads_as_it_is_shown(value, code, text):
    assert page_of(formatted(value, code)).passages[0].text == text


@pytest.mark.parametrize(
    ("value", "code", "text"),
    [
        (-0.25, "h:mm", "-6:00"),
        (-1.25, "[h]:mm", "-30:00"),
        (-1.25, "[h]:mm;[Red]-[h]:mm", "-30:00"),
        (DAY - 1462, "[$-411]ge/m/d", "R5/3/15"),
    ],
)
def test_a_workbook_that_counts_from_1904_shows_negative_times(value, code, text):
    assert text_of(formatted(value, code, is_1904=True)) == text


@pytest.mark.parametrize(
    ("number", "text"), [(44, "$45,000.00"), (61, "45,000"), (71, "2023-03-15"), (81, "2023-03-15")]
)
def test_a_format_may_be_only_a_number(number, text):
    assert text_of(edited(formatted(DAY, "0%"), b'numFmtId="9"', b'numFmtId="%d"' % number)) == text


def test_a_merged_label_holds_for_every_row_however_many():
    rows = [("Region", "Site", "Vans"), ("North",), *((None, f"S{n}", n) for n in range(1200))]
    text = text_of(xlsx(lambda book: book["A"].merge_cells("A2:A1202"), A=rows))
    assert text.splitlines()[-1200:] == [f"North | S{n} | {n}" for n in range(1200)]


def test_a_merge_of_the_whole_sheet_costs_nothing():
    file = xlsx(lambda book: book["A"].merge_cells("A1:B1"), A=[["Title"]])
    assert (
        text_of(edited(file, b'mergeCell ref="A1:B1"', b'mergeCell ref="A1:XFD1048576"')) == "Title"
    )


def test_a_header_of_two_rows_names_each_column():
    rows = [("Plan", "Price"), (None, "Monthly", "Yearly"), ("Pro", 5, 50)]
    file = xlsx(lambda book: book["A"].merge_cells("B1:C1"), A=rows)
    assert text_of(file) == "Plan | Price Monthly | Price Yearly\nPro | 5 | 50"


def test_a_comment_on_a_hidden_cell_is_hidden():
    def change(book):
        sheet = book["A"]
        sheet.row_dimensions[2].hidden = sheet.column_dimensions["B"].hidden = True
        for address in ("A2", "B3", "C3"):
            sheet[address].comment = Comment("5\n200", "")

    file = xlsx(change, A=[("Name", "Pay", "Age"), ("Ada", 1, 2), ("Bo", 3, 4)])
    assert text_of(file) == "Name | Age\nBo | 4\nComment on C3: 5; 200"


def as_csv(rows):
    csv.writer(file := io.StringIO()).writerows(rows)
    return page_of(file.getvalue(), "text/csv")


@pytest.mark.parametrize("read", [as_csv, lambda rows: page_of(xlsx(A=rows))], ids=["csv", "xlsx"])
@pytest.mark.parametrize(
    ("sheet", "tables"),
    [
        ("Town,Vans,,Firm,Bills/Ash,1,,Hask,7", ["Town,Vans/Ash,1", "Firm,Bills/Hask,7"]),
        (
            "Fleet,,,Costs/Town,Vans,,Year,Sum/Ash,1,,2023,7/,,,2024,8",
            ["Town,Vans/Ash,1", "Year,Sum/2023,7/2024,8"],
        ),
        (
            "A,B,C,D,E/a,1,2,3,4//Town,Vans,,Firm,Bills/Ash,1,,Hask,7",
            ["A,B,C,D,E/a,1,2,3,4", "Town,Vans/Ash,1", "Firm,Bills/Hask,7"],
        ),
        ("Cost,Q1,Q2,,Q3,Q4/Rent,1,2,,3,4", ["Cost,Q1,Q2,Q3,Q4/Rent,1,2,3,4"]),
        ("Town,Vans,,,Size,Sum/Ash,1,,,10,7", ["Town,Vans/Ash,1", "Size,Sum/10,7"]),
        ("Size,Sum,,Size,Sum/5,1,,10,7", ["Size,Sum/5,1", "Size,Sum/10,7"]),
        ("Town,Vans,,Firm/Ash,1,,Hask/,,,Jo", ["Town,Vans/Ash,1", "Firm/Hask/Jo"]),
        ("Cost,,Kind,Note/Rent,,Fixed,Due", ["Cost,Kind,Note/Rent,Fixed,Due"]),
        ("Plan,Price,/,Month,Year/Pro,5,50", ["Plan,Price Month,Price Year/Pro,5,50"]),
        (",Ash,Elm/Owner,Ada,Bo/Vans,1,2", [",Ash,Elm/Owner,Ada,Bo/Vans,1,2"]),
        ("Town,Vans/Ash,1//Firm,Bills/Hask,7", ["Town,Vans/Ash,1", "Firm,Bills/Hask,7"]),
        ("Town,Vans//Ash,1//Elm,none", ["Town,Vans/Ash,1/Elm,none"]),
        ("Item,Count/Big\nbolts,5\r\n200/Nuts,5\t6", ["Item,Count/Big bolts,5; 200/Nuts,5; 6"]),
    ],
    ids=range(13),
)
def test_each_table_of_a_sheet_keeps_its_own_cells(read, sheet, tables):
    rows = [[cell or None for cell in row.split(",")] for row in sheet.split("/")]
    found = (plain_text([block]) for block in read(rows).blocks if isinstance(block, Table))
    assert [text.replace(" | ", ",").replace("\n", "/") for text in found] == tables
