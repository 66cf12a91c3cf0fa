import pytest

from pi_web_research.answer.markdown import inline
from pi_web_research.answer.markers import defuse
from tests.support.read_pages import check, read_page

ONE = [
    *("[S1.2]", "[s1.2]", "(S1.2)", "【S1.2】", "［Ｓ１．２］", "（S1.2）", "[^S1.2]", "[[S1.2]]"),
    *("\\[S1.2\\]", "[ S 1.2 ]", "[Source: S1.2]", "(see S1.2)", "【S1.2†L1-L3】", "`[S1.2]`"),
    *("**[S1.2]**", "<sup>[S1.2]</sup>", "S1.2", "([S1.2])"),
]
SEVERAL = {
    "[S1.2, S3.1]": "1.2 3.1",
    "[S1.2; 3.1 and S4]": "1.2 3.1 4",
    "【S1.2、S3.1】": "1.2 3.1",
    "[S1.2][s3]": "1.2 3",
    "[S1.2, 5]": "1.2 1.5",
    "[S1.2-4]": "1.2 1.3 1.4",
    "[S1.2–S1.4]": "1.2 1.3 1.4",
    "[S1 to S3]": "1 2 3",
    "[S1.2-S2.5]": "1.2 2.5",
    "[S1.1-42]": "1.1 1.42",
    "[S1-42]": "1 42",
    "（Ｓ１．２）": "1.2",
    "[S1.2, S2.1, 4]": "1.2 2.1 2.4",
    "[S1, S4-6]": "1 4 5 6",
    "[S1-S3.2]": "1 3.2",
    "[S1.2-S4]": "1.2 4",
    "so [s1]": "1",
    "row[S1]": "1",
    "row[s1.2]": "1.2",
}


def references(text):
    return " ".join(str(cite)[1:] for piece in inline(text) for cite in piece.cites)


@pytest.mark.parametrize("marker", ONE)
async def test_each_spelling_cites_until_it_is_defused(marker):
    assert (await check(f"It flies {marker}.")).text == "It flies [1]."
    assert references(defuse(marker)) == ""


@pytest.mark.parametrize(("marker", "expected"), SEVERAL.items())
def test_lists_and_ranges(marker, expected):
    assert references(marker) == expected
    assert references(defuse(marker)) == ""


@pytest.mark.parametrize(
    "text", ["Storage (S3)", "row[s1]", "a[1]", "it's 1.2", "TLS1.2", "S1.2.3"]
)
def test_other_text_is_left_alone(text):
    assert references(text) == ""
    assert defuse(text) == text


async def test_a_bare_id_or_one_among_code_is_no_citation():
    page = read_page("Table S5.1 has x[S1.2] and [S1].")
    checked = await check("Table S5.1, `x[S1.2]`, `[S1]` [S1.1]", page)
    assert checked.text == "Table S5.1, `x[S1.2]`, `[S1]` [1]"


def test_a_defused_id_stays_readable():
    assert defuse("\x1b[31m[S\u200d1.2, s3] in `[S\x002.1]`") == "[S-1.2, s-3] in `[S-2.1]`"


def test_a_range_of_forty_is_filled_in():
    assert references("[S10-50]").split() == [str(page) for page in range(10, 51)]
    assert references("[S1.10-50]").split() == [f"1.{passage}" for passage in range(10, 51)]


def test_a_lower_case_id_is_defused_through_a_character_without_width():
    assert defuse("[s\u200d1.2]") == "[s-1.2]"


async def test_a_name_that_looks_like_an_id_stays_in_the_answer():
    checked = await check("It uses storage (S3) and row[s1] [S1.1].", read_page("It uses S3, s1."))
    assert checked.text == "It uses storage (S3) and row[s1] [1]."
