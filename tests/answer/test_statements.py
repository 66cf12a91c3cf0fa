from unittest.mock import ANY

import pytest

from tests.support.read_pages import check, faults, recording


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
    assert (checked.status, faults(checked)) == ("verified", [])


@pytest.mark.parametrize(
    ("answer", "uncovered"),
    [
        ("From [S1]:\n- Fish\n# Weight\n- 4 kg", "4 kg"),
        ("- From [S1]:\n  - Fish\n- Weight:\n  - 4 kg", "Weight: 4 kg"),
        ("- From [S1]:\n\nIt is 4 kg.", "It is 4 kg."),
        ("It is 4 kg. It eats:\n- Fish [S1.3]", "It is 4 kg."),
        ("| A | B [S1] |\n|-|-|\n| 4 | b |", "A: 4"),
        ("| A |\n|-|\n| See [S1]: |\n| 4 |", "A: 4"),
        ("It is 4 kg. Fish | krill.\n\nSo [S1].", "It is 4 kg."),
        ("It flies [S1.2].\n\n| Tern | 4 |", "| Tern | 4 |"),
    ],
)
async def test_a_citation_reaches_no_further(answer, uncovered):
    figure = "4 kg" if "kg" in uncovered else "4"
    assert faults(await check(answer)) == [(uncovered, f'it gives "{figure}" with no citation')]


async def test_a_lead_in_that_is_an_item_does_not_end_the_list_above_it():
    checked = await check("From [S1]:\n- Weight:\n  - 4 kg")
    assert faults(checked) == []


async def test_a_first_cell_is_named_by_its_column():
    checked = await check("| Age | Tern | Gull |\n|-|-|-|\n| 9 | 4 [S1] | 7 [S2] |")
    assert faults(checked) == [("Age: 9", ANY)]


@pytest.mark.parametrize(
    ("answer", "statements"),
    [
        ("**It flies. It eats** [S1].", ["It flies.", "It eats."]),
        ("It is `a**b` [S1].", ["It is `a**b`."]),
        ("**Step 1: fly** with `a**b` [S1].", ["fly with `a**b`."]),
        ("It **flies** (far [S1]) , yes.", ["It **flies** (far), yes."]),
        ("> It flies\n> far [S1]. It eats\n> fish [S1].", ["It flies far.", "It eats fish."]),
        ("It flies [S1]. npm eats [S1].", ["It flies.", "npm eats."]),
        ("It flies. [S1]. It eats [S1].", ["It flies..", "It eats."]),
        ("It is 4. Terns fly [S1].", ["It is 4.", "Terns fly."]),
        ("It flies [S1]\n• It eats [S1]\n(2) It dives [S1]", ["It flies", "It eats", "It dives"]),
        ("It flies [S1]\n**Food**\nIt eats [S1]", ["It flies", "It eats"]),
        ("So [S1].\n\n    It eats [S1.3].", ["So.", "It eats."]),
        ("| A |\n|-|\n| Tern [S1] |\nIt eats. It flies [S1].", ["It eats.", "It flies."]),
        ("| A | B |\n|-|-|\n| Tern | a \\| b [S1] |", ["a \\| b"]),
        ("| A | Source |\n|-|-|\n| Tern | [Top 10](https://a.test/x) |", []),
    ],
)
async def test_an_answer_is_divided_into_its_statements(answer, statements):
    found = (await check(answer)).statements
    assert [each.text for each in found if each.text != "Tern"] == statements


@pytest.mark.parametrize(
    ("answer", "is_covered"),
    [
        ("- 4 kg\n\nSee the manual [S1].", True),
        ("- 4 kg\n\nSee " + "a" * 95 + " [S1].", True),
        ("- 4 kg\n\nSee " + "a" * 96 + " [S1].", False),
        ("- 4 kg\n\nSo. See the manual [S1].", False),
        ("- 4 kg\n- See the manual [S1].", False),
        ("It is 4 kg.\n\nSee the manual [S1].", False),
        ("- 4 kg\n\n## Food\n\n- Fish\n\nSee the manual [S1].", False),
        ("It is 4 kg.\n\n[S1].", True),
        ("It is 4 kg.\n\n[S1]。", True),
        ("It is 4 kg.\n\n- [S1]", False),
        ("- It is 4 kg. So.\n  - [S1]", True),
        ("- It is 4 kg.\n- [S1]", False),
        ("- It is 4 kg.\n- Fish\n  - [S1]", False),
        ("- It is 4 kg.\n  - Fish [S1]", False),
        ("From [S1]:\n- Fish\n\n  It is 4 kg.", True),
        ("From [S1]:\n\nIt is 4 kg.", False),
        ("- From [S1]:\n  - Weight:\n    - 4 kg", True),
        ("- From [S1]:\n- 4 kg", True),
        ("From [S1]:\n\n| Tern |\n|-|\n| 4 kg |", True),
        ("# Terns [S1]\n\nIt is 4 kg.", True),
        ("# Terns [S1]\n\nSo.\n\n# Gulls\n\nIt is 4 kg.", False),
        ("| At 4 kg |\n|-|\n| Tern |\n\nIt flies [S1].", False),
        ("**At 4 kg.**\n\nIt flies [S1].", False),
        ("- **At 4 kg**\n\nIt flies [S1].", False),
        ("It is 4 kg.\n\n| Bird |\n|-|\n| Tern [S1] |", False),
    ],
)
async def test_how_far_a_citation_reaches(answer, is_covered):
    reasons = [reason for _, reason in faults(await check(answer))]
    assert reasons == ([] if is_covered else ['it gives "4 kg" with no citation'])


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ("## 8. Birds\n## Notes\n### 8.5 Terns\nSo [S1].", "verified"),
        ("8. Birds\n\n### 8.5 Terns\nSo [S1].", "partial"),
        ("## 8. Birds\n8.5 terns fly [S1].", "partial"),
        ("A | B\n-|-\nExample 9: a | b [S1]", "partial"),
        ("Example 9: a | B\n-|-\na | b [S1]", "partial"),
        ("Two birds:\n- A [S1]\n\n  So.\n- B [S2]", "verified"),
        ("Two birds:\nStep 1: A [S1]\nStep 2: B [S2]", "verified"),
    ],
)
async def test_only_the_layouts_own_numbers_need_no_source(answer, status):
    assert (await check(answer)).status == status


async def test_each_table_counts_its_own_rows():
    table = "| # | Bird |\n|-|-|\n| 1 | Tern [S1.3] |\n| 2 | Tern [S1.3] |\n\n"
    assert faults(await check(table * 2)) == []
    assert faults(await check(table.replace("2", "3"))) == [("#: 3", ANY)]


@pytest.mark.parametrize(
    ("table", "cells"),
    [
        ("| Bird | kg |\n|-|-|\n| Tern [S1] | 4 [S1] |", ["Tern; kg"]),
        ("| Bird | |\n|-|-|\n| Tern | 4 [S1] |", ["Tern"]),
        ("| Bird | kg |\n|-|-|\n| | 4 [S1] |", ["kg"]),
        ("> | Bird | kg |\n> |-|-|\n> | Tern | 4 [S1] |", ["Tern; kg"]),
    ],
)
async def test_a_cell_names_its_row_and_column(table, cells):
    assert [each.cell for each in (await check(table)).statements][-len(cells) :] == cells


@pytest.mark.parametrize(
    ("answer", "asked"),
    [
        ("So. Terns:\n- Food:\n  - fish [S1.3]", ["Food: fish"]),
        ("- Food:\n  - fish [S1.3]", ["Food: fish"]),
        ("# Food\n- fish [S1.3]", ["fish"]),
        ("| | Food | Home |\n|-|-|-|\n| Tern | fish [S1.3] | |", ["Tern; Food: fish"]),
        ("| A | B | C |\n|-|-|-|\n| x | y [S1.3] | z |", ["x; B: y", "x; C: z"]),
    ],
)
async def test_the_judge_reads_a_fragment_with_what_it_is_about(answer, asked):
    await check(answer, judge=(judge := recording()))
    assert [claim.text for claim in judge.claims if claim.needs_support] == asked
