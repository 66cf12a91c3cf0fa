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
    assert (checked.text, checked.status) == (answer.strip().replace("[S1.1]", "[1]"), "verified")


async def test_a_value_in_brackets_is_not_taken_for_a_footnote():
    checked = await check("The default is [128] [S1.1].", read_page("The default is 128."))
    assert checked.text == "The default is `[128]` [1]."
