"""What becomes of a statement: its verdict and sources, and what a judge reads."""

import pytest

from tests.support.read_pages import (
    TERNS,
    check,
    faults,
    read_page,
    recording,
)


@pytest.mark.parametrize(
    ("answer", "meanings"),
    [
        ("The **`tern`** flies [S1.1].", ["The tern flies."]),
        ("Facts:\n- It flies. [S1.1]\n- grey [S1.1]", ["Facts:", "It flies.", "Facts: grey"]),
        ("Yes. It flies [S1.1].", ["Yes.", "It flies."]),
        ("It is 4 kg. It flies [S1.1].", ["It is 4 kg.", "It flies."]),
        ("It flies.\n\n[S1.1]", ["It flies."]),
        ("# Terns never fly\nIt flies [S1.1].", ["Terns never fly", "It flies."]),
        ("It flies [S1.1].\n\nIt swims well.", ["It flies.", "It swims well."]),
        ("It is 8 kg [CALC][S1.1].", ["It is 8 kg."]),
        ("It is 4 km [S1.1]. It flies [S9.1]. It is [S1.1].", ["It is."]),
        ("| | Tern | Gull |\n|-|-|-|\n| kg | 4 [S1] | 7 [S2] |", ["kg; Tern: 4", "kg; Gull: 7"]),
    ],
)
async def test_a_judge_reads_each_statement_that_the_rules_did_not_disprove(answer, meanings):
    await check(answer, judge=(judge := recording()))
    assert [claim.text for claim in judge.claims] == meanings


async def test_a_judge_reads_each_sentence_with_its_place_and_no_forged_id():
    page = read_page(
        "## Size\n\nSee [S1.2].\n\n| A | B |\n|-|-|\n| a | b |", "Fish.", title="Terns"
    )
    await check(
        "# Birds\nSo. It flies [S1.1][S1.2].", page, judge=(judge := recording()), goal="Why?"
    )
    assert judge.claims[-1].evidence == (
        "Terns (a.test/x) > Size\nSee [S-1.2].",
        "Terns (a.test/x) > Size\nA: a; B: b",
        "Terns (a.test/x)\nFish.",
    )
    assert (
        judge.claims[-1].context == "Goal: Why?\nUnder the heading: Birds\nThe sentence before: So."
    )


@pytest.mark.parametrize(
    ("answer", "verdict", "sources"),
    [
        ("It is 4 kg [S1.1][S2.2].\n\nSo it is 4 kg.", "supported", [1]),
        ("It is 4 kg [S1.1]. A gull is 7 kg [S2.1].\n\nSo 4 kg or 7 kg.", "supported", [1, 2]),
        ("It is 4 kg [S1.1].\n\nSo 4 kg or 7 kg.", "unconfirmed", []),
        ("It is 4 kg [S1.1][S9.1].\n\nSo it is 4 kg.", "unconfirmed", []),
        ("It is 4 kg [S1.1].\n\nSo `mass` is 4 kg.", "unconfirmed", []),
        ("It is 4 kg [S1.1].\n\nSo it is 4 kg [S9.1].", "unconfirmed", []),
        ("It is 4 kg in weight [S1.1].\n\nSo it has 4 weights.", "supported", [1]),
        (
            "It is 8 kg [CALC][S1.1]. A gull is 7 kg [S2.1].\n\nSo 8 kg or 7 kg.",
            "calculated",
            [1, 2],
        ),
        ("It is 7 kg [CALC][S1.1]. A gull is 7 kg [S2.1].\n\nSo a gull is 7 kg.", "supported", [2]),
    ],
)
async def test_a_repeat_has_the_verdict_and_sources_of_what_it_repeats(answer, verdict, sources):
    last = (await check(answer)).statements[-1]
    assert (last.verdict, last.sources) == (verdict, sources)


async def test_each_cited_page_stays_a_source_and_only_what_bears_it_out_is_quoted():
    other = read_page("Rain falls. Snow falls.", number=2, url="https://b.test/")
    checked = await check("It weighs 4 kg [S1.1][S2.1].", TERNS, other)
    assert checked.statements[0].sources == [1, 2]
    assert [each.text for each in checked.statements[0].quotes] == ["It weighs 4 kg."]


async def test_a_statement_with_one_bad_citation_keeps_the_other():
    good, bad = (await check("It is 4 kg [S1.1][S9.1]. It is 9 kg [S1.1][S9.1].")).statements
    assert (good.sources, [quote.text for quote in good.quotes]) == ([1], ["It weighs 4 kg."])
    assert good.reason == "S-9.1 is not a passage that was shown"
    assert bad.reason.startswith(f'{good.reason}; "9 kg" is not in the passage. The')


async def test_a_writers_own_mark_stands_and_needs_no_correction():
    checked = await check("It flies [S1.2]. It is 4 kg (unconfirmed) [S1.1].")
    marked = checked.statements[1]
    assert (marked.reason, marked.sources) == ("its writer marked it so", [])
    assert (checked.status, faults(checked)) == ("partial", [])


async def test_a_reason_holds_nothing_live_and_is_bounded():
    page = read_page(f"It is 4 kg, see [S1.2] at https://e.test/a {'and on ' * 60}.")
    (statement,) = (await check("It is 9 kg [S1.1].", page)).statements
    said = statement.reason.partition("“")[2]
    assert said.startswith("It is 4 kg, see [S-1.2] at `https://e.test/a` and")
    assert 280 < len(said) < 310


@pytest.mark.parametrize(("answer", "has_words"), [("[S1.1].", False), ("No [S1.1].", True)])
async def test_citations_alone_answer_nothing(answer, has_words):
    assert (await check(answer)).has_words == has_words


@pytest.mark.parametrize(
    ("lead_in", "language", "data", "missing"),
    [
        ("", "json", '{"a": {"size_kg": [4, 9]}, "b": 8}', ["9", "8"]),
        ("", "JSON", "[9]", ["9"]),
        ("", "json", '{"size": 9,', ["9"]),
        ("", "yaml", "size: 9\nage: 8", ["9", "8"]),
        ("", "", "size: 9", []),
        ("", "", "9", []),
        ("", "python", "[9]", []),
        ("To be safe, set this:\n", "json", "[9]", []),
        ("```\nrun it\n```\n", "json", "[9]", ["9"]),
    ],
)
async def test_a_block_of_data_claims_its_figures(lead_in, language, data, missing):
    checked = await check(f"{lead_in}```{language}\n{data}\n```\n[S1.1]")
    reasons = "".join(reason for _, reason in faults(checked))
    assert reasons.partition(". The")[0] == "; ".join(
        f'"{n}" is not in the passage' for n in missing
    )


async def test_a_cell_is_named_by_its_row_and_column():
    checked = await check("| Bird | kg |\n|-|-|\n| Tern | 4 [S1.1] |")
    assert [(each.text, each.cell) for each in checked.statements] == [("4", "Tern; kg")]


async def test_a_line_of_citations_that_is_not_shown_adds_no_quote():
    checked = await check("- 4 kg\n- 1,000 km\n\n[S1.1][S1.2]")
    assert [each.text for each in checked.cited[0][1]] == [
        "It weighs 4 kg.",
        "It flies 1,000 km a day.",
    ]


async def test_a_cell_is_judged_with_what_its_rows_label_cites():
    table = "| Bird | kg |\n|-|-|\n| A gull, which nests on cliffs [S2.2] | 7 [S2.1] |"
    await check(table, judge=(judge := recording()))
    (claim,) = judge.claims
    assert claim.text == "A gull, which nests on cliffs; kg: 7"
    assert [each.rpartition("\n")[2] for each in claim.evidence] == [
        "A gull weighs 7 kg.",
        "Gulls nest on cliffs.",
    ]


async def test_bold_words_that_open_a_paragraph_are_a_heading():
    checked = await check("**Usual diet.** It eats fish [S1.3].", judge=(judge := recording()))
    assert [claim.needs_support for claim in judge.claims] == [False, True]
    assert [statement.text for statement in checked.statements] == ["It eats fish."]
