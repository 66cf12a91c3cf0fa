import pytest

from tests.support.read_pages import check, read_page


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        ("[S1.1]: It is 4 kg.", "It is 4 kg [1]."),
        ("[S1.1] X is 4 kg.", "X is 4 kg [1]."),
        ("[S1.1] It is 4 kg [S1.1].", "It is 4 kg [1]."),
        ("It is 4 kg.\n\n[S1.1]\n\nBye.", "It is 4 kg [1].\n\nBye."),
        ("# At 4 kg\n```\nx\n```\n[S1.1]", "# At 4 kg\n```\nx\n```\nSource [1]"),
        ("It is 9 kg [S1.1] .", "It is 9 kg (unconfirmed)."),
    ],
)
async def test_a_citation_or_mark_is_written_once_at_the_end(answer, text):
    assert (await check(answer)).text == text


@pytest.mark.parametrize(
    "answer",
    [
        '{"default": [128], "range": [1, 2]} [S1.1]',
        '{\n    "default": [128],\n    "grid": [\n        [1, 2],\n        [2, 1]\n    ]\n} [S1.1]',
        "1. Run it [S1.1]:\n\n   ```py\n   if a:\n       b[1](c)\n\n\n   ```\n2. Stop",
        "- Run it [S1.1]:\n  - Like so:\n\n    ~~~\n    a\n      b\n    ~~~",
        "Run it [S1.1]:\n\n    if a:\n        b[1]",
        "> It is 128 [S1.1].\n> It is `a|b`.\n\n***\n\nDone\n====",
        "  a | b\n  :-|-:\n  128 | [S1.1]",
    ],
)
async def test_data_code_and_layout_stay_as_written(answer):
    checked = await check(answer, read_page("The default is 128, in a range from 1 to 2."))
    assert (checked.text, checked.failures) == (answer.strip().replace("[S1.1]", "[1]"), [])


async def test_a_value_in_brackets_is_not_taken_for_a_footnote():
    checked = await check("The default is [128] [S1.1].", read_page("The default is 128."))
    assert checked.text == "The default is `[128]` [1]."


ITEMS = "- A [S1]\n- B [S1]\n- C [S1]"
BARE = "- A\n- B\n- C"


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        (ITEMS, f"{BARE}\n\nSource [1]"),
        (f"So.\n\n{ITEMS}\n\nBye.", f"So.\n\n{BARE}\n\nSource [1]\n\nBye."),
        (f"# Birds\n{ITEMS}", f"# Birds [1]\n{BARE}"),
        (f"Birds [S1]:\n{ITEMS}", f"Birds [1]:\n{BARE}"),
        (f"Birds [S2]:\n{ITEMS}", f"Birds [1]:\n{BARE}\n\nSource [2]"),
        (f"At 9 kg:\n{ITEMS}", f"At 9 kg (unconfirmed):\n{BARE}\n\nSource [1]"),
        (f"| H |\n|-|\n\n{ITEMS}", f"| H |\n|-|\n\n{BARE}\n\nSource [1]"),
        (f"- Birds:\n{ITEMS}", f"- Birds:\n{BARE}\n\nSource [1]"),
        ("- A [S1]. So [S1].\n- B [S1]", "- A [1]. So [1].\n- B [1]"),
        ("A [S1].\n\nB [S1].\n\nC [S1].", "A [1].\n\nB [1].\n\nC [1]."),
        (
            f"{ITEMS}\n\nSo.\n\n{ITEMS.replace('1', '2')}",
            f"{BARE}\n\nSource [1]\n\nSo.\n\n{BARE}\n\nSource [2]",
        ),
        (
            f"- D [S2]\n\nSo.\n\n{ITEMS}\n- D [S2]\n\nIt:\n{ITEMS}",
            f"- D [1]\n\nSo.\n\n- A [2]\n- B [2]\n- C [2]\n- D [1]\n\nIt [2]:\n{BARE}",
        ),
        (f"{ITEMS}\n- D\n\nIt:\n{ITEMS}", f"- A [1]\n- B [1]\n- C [1]\n- D\n\nIt [1]:\n{BARE}"),
    ],
)
async def test_where_a_list_shows_the_citation_of_all_its_items(answer, text):
    assert (await check(answer)).text == text


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        ("Sources: [S9]\n\nIt flies [S1].", "It flies [1]."),
        ("It is 9 kg.\n\n[S1.1]", "It is 9 kg (unconfirmed)."),
        ("It is 9 `kg` [S1.1]", "It is 9 `kg` (unconfirmed)"),
        ("It is 9 kg of `a`", "It is 9 kg of `a` (unconfirmed)"),
        ("It is 9 kg of R&amp;", "It is 9 kg of R& (unconfirmed)"),
        ("It is 9 kg of R&amp;.", "It is 9 kg of R& (unconfirmed)."),
        ("It is 9 kg;", "It is 9 kg (unconfirmed);"),
        ("It is 9 kg (unconfirmed) [S1.1].", "It is 9 kg (unconfirmed)."),
        ("[S9.1] it flies.", "it flies (unconfirmed)."),
        ("[S1.1] `a` flies.", "`a` flies [1]."),
        ("[S1.1]`a` flies.", "Source [1]`a` flies."),
        ("It flies\n[S1.1] far.", "It flies\nSource [1] far."),
        ('Say "a": [S1.1]', 'Say "a":  [1]'),
        ('Say "a":[S1.1]', 'Say "a":  [1]'),
        ("Terns (birds)[S1.1] fly.", "Terns (birds)[1] fly."),
        ("So [S1]. Warning: it bites.", "So [1]. Warning: it bites."),
        ("So [S1].\n\n> Warning: it bites.", "So [1].\n\n> “Warning”: it bites."),
        ("So [S1].\n~~~\nWarning: a\n Sources\n~~~", "So [1].\n~~~\nWarning: a\n “Sources”\n~~~"),
        ("So [S1].\n```\nWarning: a\n```", "So [1].\n```\nWarning: a\n```"),
        ("```\na\n```\n\n[S1]", "```\na\n```\n\nSource [1]"),
        ("So [S1]:\n```json\n[9]\n```", "So [1]:\n```json\n[9]\n```\n\n(unconfirmed)"),
        ("| A | B |\n|-|-|\n| x | 4 |\n\n[S1]", "| A | B |\n|-|-|\n| x | 4 [1] |"),
        ("| A | B |\n|-|-|\n| x [S1] | 4 [S1] |", "| A | B |\n|-|-|\n| x [1] | 4 [1] |"),
        ("| A |\n|-|\n| 4 |\n| 4 |\n\n[S1]", "| A |\n|-|\n| 4 [1] |\n| 4 [1] |"),
        ("A|B\n-|-\n| `x|<i>` [S1] |", "A|B\n-|-\n| \\`x|\\<i>\\` [1] |"),
        ("\n\nIt flies [S1].  \n\n\n\nBye.", "It flies [1].\n\nBye."),
    ],
)
async def test_marks_and_citations_fit_in_where_they_are_put(answer, text):
    assert (await check(answer)).text == text
