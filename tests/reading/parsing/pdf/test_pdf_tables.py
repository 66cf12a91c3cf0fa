"""Tables: their rows, their columns' names, and what is no table."""

import pytest

from tests.support.documents import drawn, page_of, pdf

HEADER = ["Bird", "Habit", "Pairs"]


def rows_of(*pages):
    """The rows of all tables, headers included."""
    text = page_of(pdf(*pages)).text
    lines = [line for line in text.splitlines() if line.startswith("|") and "---" not in line]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]


def cells(rows, xs=(50, 150, 330), top=700, step=20):
    return [
        (x, top - step * number, text)
        for number, row in enumerate(rows)
        for x, text in zip(xs, row, strict=True)
        if text
    ]


def across(*heights, left=45, right=400):
    return " ".join(f"{left} {y} m {right} {y} l S" for y in heights)


def down(*xs, top, bottom):
    return " ".join(f"{x} {top} m {x} {bottom} l S" for x in xs)


@pytest.mark.parametrize("sink", [0, 14, 28], ids=["top", "middle", "foot"])
@pytest.mark.parametrize("ruling", ["", across(715, 693, 590)], ids=["bare", "three rules"])
def test_a_row_is_whole_wherever_its_short_cells_stand(sink, ruling):
    habit = ["Flies very far and rests", "Little on its way to", "The southern ice"]
    pieces = cells([HEADER])
    for top, bird, pairs in (680, "Tern", "120"), (630, "Skua", "45"):
        pieces.append((50, top - sink, bird))
        pieces += [(150, top - 14 * number, line) for number, line in enumerate(habit)]
        pieces.append((330, top - sink, pairs))
    whole = " ".join(habit)
    expected = [HEADER, ["Tern", whole, "120"], ["Skua", whole, "45"]]
    assert rows_of(f"{ruling} {drawn(*pieces)}") == expected


def test_a_ruled_line_parts_cells_that_are_only_a_space_apart():
    rows = [["Bird", "Home"], ["Arctic tern", "North coast"], ["Arctic skua", "West coast"]]
    grid = across(714, 694, 674, 654, right=200) + " " + down(45, 112, 200, top=714, bottom=654)
    assert rows_of(f"{grid} {drawn(*cells(rows, (50, 114)))}")[-3:] == rows


def test_walls_in_the_header_alone_do_not_part_it_from_its_rows():
    rows = [HEADER, ["Tern", "Flies", "120"], ["Owl", "Sits", "45"]]
    grid = across(714, 694, 674, 654) + " " + down(45, 145, 325, 400, top=714, bottom=694)
    assert rows_of(f"{grid} {drawn(*cells(rows))}") == rows


def test_a_label_in_a_box_of_two_rows_is_in_both():
    grid = [across(714, 694, 654, 634), across(674, left=145)]
    grid.append(down(45, 145, 325, 400, top=714, bottom=634))
    rows = [HEADER, ["", "Flies", "120"], ["", "Dives", "30"], ["Owl", "Sits", "45"]]
    assert rows_of(f"{' '.join(grid)} {drawn(*cells(rows), (50, 670, 'Tern'))}")[1:] == [
        ["Tern", "Flies", "120"],
        ["Tern", "Dives", "30"],
        ["Owl", "Sits", "45"],
    ]


def test_a_space_between_thousands_parts_no_cells():
    pieces = [(50, 700, "Bird"), (150, 700, "Pairs")]
    for y, bird, thousands, rest in (680, "Tern", "74", "442"), (660, "Owl", "85", "293"):
        pieces += [(50, y, bird), (150, y, thousands), (167, y, rest)]
    assert rows_of(drawn(*pieces))[1:] == [["Tern", "74 442"], ["Owl", "85 293"]]


def test_a_range_may_wrap_inside_its_cell():
    rows = [["Bird", "Mass", "Pairs"], ["Tern", "5.0 (0.9-", "120"], ["", "17.2)", ""]]
    rows.append(["Owl", "8.4 (1.0-9.8)", "45"])
    assert rows_of(drawn(*cells(rows, step=14)))[1] == ["Tern", "5.0 (0.9-17.2)", "120"]


@pytest.mark.parametrize("count", [1, 3])
def test_rows_on_the_next_page_keep_their_column_names(count):
    rows = [[f"Tern {letter}", "Flies", f"{ord(letter)}"] for letter in "abcde"]
    first, second = cells([HEADER, *rows[:2]], top=300), cells(rows[2:][:count], top=600)
    assert rows_of(drawn(*first), drawn(*second)) == [HEADER, *rows[:2], HEADER, *rows[2:][:count]]


def test_columns_on_a_facing_page_keep_their_row_labels():
    birds = ["Tern", "Owl", "Skua"]
    left = [["Bird", "Pairs", "Nests"], *([bird, "10", "20"] for bird in birds)]
    right = [["Eggs", "Young", "Rings"], *([f"{n}1", f"{n}2", f"{n}3"] for n in (3, 4, 5))]
    found = rows_of(drawn(*cells(left, top=500)), drawn(*cells(right, top=500)))
    assert found[4:6] == [["Bird", "Eggs", "Young", "Rings"], ["Tern", "31", "32", "33"]]


@pytest.mark.parametrize(
    "rows",
    [
        [["void init (int size)", "", "[Function]"], ["void reset (void)", "", "[Function]"]],
        [["a = b + c", "", "(1)"], ["d = e + f", "", "(2)"]],
        [[f"{n}00", "Terns" * (n == 4), f"{n}0"] for n in range(6, 0, -1)],
    ],
    ids=["signatures", "equations", "a chart's axes"],
)
def test_what_only_lines_up_is_no_table(rows):
    assert rows_of(drawn(*cells(rows))) == []


def test_years_that_count_down_are_no_axis():
    rows = [
        ["Year", "Habit", "Pairs"],
        *([f"202{n}", "Flies", f"{n * n}"] for n in range(5, 0, -1)),
    ]
    assert rows_of(drawn(*cells(rows))) == rows


def test_a_wide_heading_of_a_section_does_not_end_the_table():
    heading = "Birds that stay at home for the whole of the year"
    rows = [HEADER, ["Tern", "12", "120"], [heading, "", ""], ["Owl", "7", "45"]]
    assert rows_of(drawn(*cells(rows))) == rows


def test_turned_headings_name_their_columns():
    grid = across(760, 694, 674, 654, right=155) + " " + down(45, 95, 125, 155, top=760, bottom=654)
    turned = " ".join(
        f"BT /F 12 Tf 0 1 -1 0 {x} 698 Tm ({text}) Tj ET"
        for x, text in [(114, "Pairs"), (144, "Nests")]
    )
    rows = [["Bird", "", ""], ["Tern", "12", "3"], ["Owl", "7", "4"]]
    found = rows_of(f"{grid} {turned} {drawn(*cells(rows, (50, 100, 130)))}")
    assert found == [["Bird", "Pairs", "Nests"], *rows[1:]]


def test_a_first_row_that_is_like_the_others_names_no_column():
    rows = [["Tern", "Flies", "Coast"], ["Owl", "Sits", "Wood"], ["Skua", "Dives", "Sea"]]
    assert rows_of(drawn(*cells(rows))) == [["", "", ""], *rows]
