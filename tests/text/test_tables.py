import pytest

from pi_web_research.text.tables import CsvRow, Records, TableError, read_records, read_rows


@pytest.mark.parametrize(
    "text",
    [
        'City,Size\n"Paris, TX","1,5"\nRome,\n',
        "City;Size\r\nParis, TX;1,5\r\nRome\r\n",
        "sep=;\nCity;Size;;\nParis, TX;1,5;;\n;;;\nRome;;;",
        "Cities, March 2024\r\rCity\tSize\rParis, TX\t1,5\rCity\tSize\rRome\t\r",
        'City\n\n"City" | "Size"\n Paris, TX | 1,5 \nRome |\n',
        "```csv\nCity;Size\nParis,\xa0TX;1,5\n\x1b[32mRome\0\n```\n",
        ',,\n,City,Size\n,"Paris, TX","1,5"\n,Rome,\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text):
    table = read_records(text, ["city"])
    assert table.columns == ("City", "Size")
    assert [row.cells for row in table.rows] == [("Paris, TX", "1,5"), ("Rome", "")]


def test_a_row_knows_the_line_that_it_starts_on():
    assert read_rows('a,b\n\n"two\r\nlines",""""\nc\n') == [
        CsvRow(1, ("a", "b")),
        CsvRow(3, ("two\nlines", '"'), follows_gap=True),
        CsvRow(5, ("c",)),
    ]


def test_one_column_has_no_delimiter():
    table = read_records('city\nParis, TX\na;\n"5"" x; y"', ["city"])
    assert [row.cells for row in table.rows] == [("Paris, TX",), ("a;",), ('5" x; y',)]


def test_with_no_wanted_column_the_header_is_the_first_row_of_several_cells():
    assert read_records("Title\na,b\n1,2", ["c"]).columns == ("a", "b")
    assert read_records("\n", ["c"]) == Records((), ())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n3,4,5", "Line 3 has more cells than the header. Put quotes around"),
        ('a,b\n1,2\n3,"4\n5,6\n', "Line 3 opens a quote that is never closed."),
    ],
)
def test_a_bad_row_is_named(text, message):
    with pytest.raises(TableError, match=message):
        read_records(text, ["a"])


def test_a_last_column_may_have_no_name():
    table = read_records("bird,\ntern,note\ngull,\n", ["bird"])
    assert table.columns == ("bird", "")
    assert [row.cells for row in table.rows] == [("tern", "note"), ("gull", "")]


def test_a_single_column_keeps_a_value_that_is_its_name():
    records = read_records("word\nbird\nword\n", ["word"])
    assert [row.cells for row in records.rows] == [("bird",), ("word",)]


@pytest.mark.parametrize("place", range(4))
def test_a_value_that_starts_with_its_columns_name_is_no_header(place):
    values = ["Sales", "Legal", "People"]
    values.insert(place, "Department, Finance")
    table = read_records("\n".join(["Department", *values]), ["Department"])
    assert [row.cells for row in table.rows] == [(value,) for value in values]


def test_when_two_lines_could_be_the_header_both_are_named():
    with pytest.raises(TableError, match="Line 1 and line 2 could each be the header"):
        read_records("Team\nTeam, East\nSales, West", ["team"])


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("1,5;2,5\n3,5;4,5", ("3,5", "4,5")),
        ('a,b\n1,"x;y;z"\n2,"u;v;w"', ("2", "u;v;w")),
        ("Name,Tags\nAda,a|b\nBo,c|d", ("Bo", "c|d")),
        ('Size\tNote\n5\t"6"" nail, steel"', ("5", '6" nail, steel')),
    ],
)
def test_a_delimiter_inside_cells_is_not_taken_for_the_tables(text, last):
    assert read_rows(text)[-1].cells == last
