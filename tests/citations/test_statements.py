from unittest.mock import ANY

import pytest

from tests.support.read_pages import check


@pytest.mark.parametrize(
    "answer",
    [
        "- It is 4 kg. It flies [S1.2].",
        "- It is 4 kg,\n  and it flies [S1.2].",
        "# At 4 kg\n## Terns\nThey fly [S1.2].",
        "**At 4 kg:** \n- It flies [S1.2]",
        "It is *4 kg:*\n- It flies [S1.2]",
        "它重4公斤：\n- 它会飞 [S1.2]",
        "- Terns [S1]:\n  - 4 kg\n- Gulls [S2]:\n  - 7 kg",
        "- At 4 kg:\n\n| Bird |\n|-|\n| Tern [S1] |",
        "Two birds:\n\n| Bird |\n|-|\n| Tern [S1] |\n| Gull [S2] |",
        "| 4 kg | [S1.1] |",
        "  | 4 kg. | [S1.1] | Yes, 4. |",
        "It is 4 kg.\n\n[S1.1]\n\nIt is 7 kg.\n\n[S2.1]",
        "[S1.1] It is 4 kg. It is 7 kg [S2.1].",
    ],
)
async def test_a_citation_covers_what_the_layout_ties_to_it(answer):
    checked = await check(answer)
    assert (checked.status, checked.faults) == ("verified", [])


@pytest.mark.parametrize(
    ("answer", "uncovered"),
    [
        ("From [S1]:\n- Fish\n# Weight\n- 4 kg", "4 kg"),
        ("- From [S1]:\n  - Fish\n- Weight:\n  - 4 kg", "4 kg"),
        ("- From [S1]:\n\nIt is 4 kg.", "It is 4 kg."),
        ("It is 4 kg. It eats:\n- Fish [S1.3]", "It is 4 kg."),
        ("| A | B [S1] |\n|-|-|\n| 4 | b |", "A: 4; B: b"),
        ("| A |\n|-|\n| See [S1]: |\n| 4 |", "A: 4"),
        ("It is 4 kg. Fish | krill.\n\nSo [S1].", "It is 4 kg."),
        ("It flies [S1.2].\n\n| Tern | 4 |", "| Tern | 4 |"),
    ],
)
async def test_a_citation_reaches_no_further(answer, uncovered):
    figure = "4 kg" if "kg" in uncovered else "4"
    assert (await check(answer)).faults == [(uncovered, f'it gives "{figure}" with no citation')]


async def test_a_lead_in_that_is_an_item_does_not_end_the_list_above_it():
    checked = await check("From [S1]:\n- Weight:\n  - 4 kg")
    assert checked.faults == []


async def test_a_first_cell_is_named_by_its_whole_row():
    checked = await check("| Age | Tern | Gull |\n|-|-|-|\n| 9 | 4 [S1] | 7 [S2] |")
    assert checked.faults == [("Age: 9; Tern: 4; Gull: 7", ANY)]
