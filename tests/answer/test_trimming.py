import pytest

from pi_web_research.answer.parsing import parse_published
from pi_web_research.answer.trimming import cited_numbers
from tests.support.read_pages import check
from tests.support.reports import trimmed

TABLE = "| a | b |\n|-|-|\n| 1 | [1] |"


@pytest.mark.parametrize(
    ("text", "limit", "kept"),
    [
        ("One [1]. Two [2].", 17, "One [1]. Two [2]."),
        ("One [1]. Two [2].", 16, "One [1]."),
        ("One [1]. Two [2].", 8, "One [1]."),
        ("One. [1] Two. [2]", 14, "One. [1]"),
        ("One [1]. Two. (unconfirmed) Three.", 20, "One [1]."),
        ("One. Two. Three words [2].", 13, "One. Two [2]."),
        ("One. Two. Three words [2].", 12, "One [2]."),
        ("一[1]。二[2]。", 9, "一[1]。"),
        ("One.\n\n## Next\n\nThese:\n- Two [1]", 25, "One."),
        ("- One [1]\n- Two [1]\n- Three [1]", 25, "- One [1]\n- Two [1]"),
        (TABLE + "\n| 2 | [1] |", 36, TABLE),
        ("One.\n\n" + TABLE, 30, "One."),
        ("One.\n```\na\n\nb\n```\nTwo.", 16, "One."),
        ("One.\n~~~\na\n~~~\nTwo.", 16, "One.\n~~~\na\n~~~"),
        ("```\naaaa\nbbbb\ncccc\n```", 18, "```\naaaa\n```\n…"),
        ("```\naaaa\nbbbb\ncccc\n```", 19, "```\naaaa\nbbbb\n```\n…"),
        ("It weighs about 12345 kg or so [1][2].", 27, "It weighs about… [1][2]"),
        ("It is a long thing (unconfirmed).", 22, "It is a… (unconfirmed)"),
        ("It is eight or nine (calculated) [1].", 23, "It is… [1] (calculated)"),
        ("Use a[2] `a b c d e` here [1].", 20, "Use a[2]… [1]"),
        ("重量是12345公斤[1]。", 10, "重量是… [1]"),
        ("Something [1].", 5, ""),
        ("一二三四五六七[1]。", 6, "一… [1]"),
        ("One [1].\n\n## Next", 17, "One [1]."),
        ("It flies [1] far over the sea [1].", 22, "It flies far over… [1]"),
        ("It is (unconfirmed) a very long thing.", 27, "It is a very… (unconfirmed)"),
        ("It flies over oceans [1].", 21, "It flies over… [1]"),
        ("It is about 12 kilograms [1].", 19, "It is about 12… [1]"),
        ("Use the `a b` call for it [1].", 18, "Use the `a b`… [1]"),
        ("Is 1234567890 kg [1].", 14, "Is… [1]"),
        ("Run:\n```\naaaa\nbbbb\ncccc\n```", 23, "Run:\n```\naaaa\n```\n…"),
    ],
)
def test_trim(text, limit, kept):
    assert trimmed(text, limit) == kept


def test_numbers_in_code_and_data_are_no_citations():
    answer = 'A [2][1]. `[3]` {"a": [4]} b[5]\n\n~~~\n[6]\n~~~\n\n| a |\n|-|\n| 一[7] |\n'
    assert cited_numbers(answer) == [2, 1, 7]
    assert parse_published(answer, {n: n + 10 for n in range(2, 8)}).text == (
        answer.replace("[2]", "[12]").replace("[7]", "[17]")
    )


@pytest.mark.parametrize(
    "answer",
    [
        *('{"source": [S1.1]}', '{"source":[S1.1]}', "It flies[S1.2]"),
        "It flies [S1.2], as `a[2]` does.\n\nA|B\n-|-\n`List<T>|None`|",
    ],
)
async def test_every_citation_that_was_written_is_found_again(answer):
    assert cited_numbers((await check(answer)).text) == [1]


@pytest.mark.parametrize(
    ("text", "limit", "kept"),
    [
        ("| a |\n|-|\n| 1 |\n| 222222222 |\n\n[1]", 30, "| a |\n|-|\n| 1 |\n\nSource [1]"),
        ("```\na\n```\n\nSome more words.\n\n[1]", 22, "```\na\n```\n\nSource [1]"),
        ("From [1]:\n- One\n- Two", 16, "From [1]:\n- One"),
        ("One [1]. Two. Three words [2].", 14, "One [1]."),
        ("It flies far over the sea. So [1].", 20, "It flies far… [1]"),
        ("It flies far over the sea [1]. So (unconfirmed).", 20, "It flies far… [1]"),
        ("It flies far over the sea [1]. So (calculated).", 20, "It flies far… [1]"),
        ("# Birds\n\nThey fly far over the sea [1].", 24, "# Birds\n\nThey fly… [1]"),
        ("# Birds of the open sea", 12, "# Birds of…"),
        ("A seabird-of-prey flies [1].", 16, "A seabird-o… [1]"),
        ("Terns fly-by-night [1].", 15, "Terns fly-… [1]"),
        ("Terns fly-by-night [1].", 14, "Terns… [1]"),
        ("Is 1,234.5678 kg [1].", 15, "Is… [1]"),
        ("Is 1234567 kg or so [1].", 15, "Is 1234567… [1]"),
        ("Use `a b` now or never [1].", 14, "Use `a b`… [1]"),
        ("Use `a b`, now or never [1].", 13, "Use… [1]"),
        ("Run:\n```\naaaa\nbbbb\n```", 15, "Run:…"),
        ("| a | b |\n|-|-|\n| 1 | 2 |\nA remark on it.", 26, "| a | b |\n|-|-|\n| 1 | 2 |"),
    ],
)
def test_what_is_kept_has_its_own_citation_and_marks_and_no_others(text, limit, kept):
    assert trimmed(text, limit) == kept
