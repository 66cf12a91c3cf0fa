import re

import pytest

from pi_web_research.answer.publishing import cited_sentence
from pi_web_research.check.texts import check_draft
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.page import Page, Passage
from pi_web_research.types.report import Quote
from tests.support.read_pages import (
    GULLS,
    TERNS,
    TODAY,
    check,
    checker,
    faults,
    read_page,
)

TABLE = "| Bird | kg | Source |\n|---|---|---|\n"


def quoted(checked):
    return [[quote.text for quote in quotes] for _, quotes in checked.cited]


async def test_pages_are_numbered_by_first_use_and_quoted():
    checked = await check("A gull weighs 7 kg [S2.1]. A tern weighs four [S1.1]. I hope so.")
    assert checked.text == "A gull weighs 7 kg [1]. A tern weighs four [2]. I hope so."
    assert (checked.status, faults(checked)) == ("verified", [])
    assert checked.uncited == 1
    link = "https://a.test/x#:~:text=A%20gull%20weighs%207%20kg."
    assert checked.cited[0] == (GULLS, [Quote(text="A gull weighs 7 kg.", url=link, line=1)])
    assert checked.cited[1][0] is TERNS


async def test_a_wrong_figure_earns_a_mark():
    checked = await check("It weighs 9 kg [S1.1].")
    assert checked.text == "It weighs 9 kg (unconfirmed)."
    assert (checked.status, checked.cited, checked.uncited) == ("partial", [], 0)


async def test_a_plausible_url_with_nothing_read_is_no_source():
    checked = await check_draft("Terns fly (https://birds.test/tern).", [], checker=checker())
    assert checked.text == "Terns fly (unconfirmed)."
    assert (checked.status, checked.cited) == ("unverified", [])


async def test_a_link_from_a_bibliography_is_no_source():
    checked = await check("Terns fly far, says [Smith](https://b.test/paper) [S1.2].")
    assert checked.text == "Terns fly far, says Smith `https://b.test/paper` [1]."
    assert (checked.status, [read for read, _ in checked.cited]) == ("verified", [TERNS])


@pytest.mark.parametrize(
    ("answer", "fault"),
    [
        ("It lives long [S1.4].", ("It lives long.", "S-1.4 is not a passage that was shown")),
        ("It is big [S7].", ("It is big.", "S7 is not a read page")),
        ("It is big [1].", ("It is big.", "it cites a number, not a passage id")),
        ("It is big (www.c.test/a).", ("It is big.", "it cites a page that was not read")),
        (
            "See https://b.test/paper.",
            ("See https://b.test/paper.", "it cites a page that was not read"),
        ),
        ("It is 4 kg or 5.", ("It is 4 kg or 5.", 'it gives "4 kg", "5" with no citation')),
        ("It is from 2026.", ("It is from 2026.", 'it gives "2026" with no citation')),
        ("It is 8 (calculated).", ("It is 8.", 'it gives "8" with no citation')),
        ("It is 8 [S1.1][S2].", ("It is 8.", '"8" is not in the passage')),
        ("It is 7 [S1.1].", ("It is 7.", '"7" is not in the passage')),
        ("It uses UTF-8 [S1.1].", ("It uses UTF-8.", '"8" is not in the passage')),
        (
            "Big [S8.1, S9.1].",
            (
                "Big.",
                "S-8.1 is not a passage that was shown; S-9.1 is not a passage that was shown",
            ),
        ),
        (
            TABLE + "| Gull | 4 | [S2.1] |",
            (
                "Gull; kg: 4",
                '"4" is not in the passage. The passage says: “A gull weighs 7 kg.”',
            ),
        ),
        (
            "Big [S1.1].\n\nSources:\n- https://c.test/",
            ("The list of sources", "it cites a page that was not read"),
        ),
    ],
)
async def test_each_fault_is_named(answer, fault):
    checked = await check(answer)
    assert faults(checked) == [fault]
    assert checked.status != "verified"


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        ("A (https://a.test/Tern_(bird)). B (https://a.test/x)", "A [1]. B [2]"),
        ("A <http://www.a.test/x/?utm_source=z#top>. B https://short.test/g.", "A [1]. B [1]."),
        ("See [gulls](https://a.test/x 'Gulls').", "See gulls [1]."),
        ("A [3](https://a.test/x). B ([source](https://a.test/x)).", "A [1]. B [1]."),
        ("A [S1.1](https://a.test/Tern_(bird)). B [S2.1](#top).", "A [1]. B [2]."),
        ("It is 4 kg.[S1.1] A gull is 7 kg. [S2.1]", "It is 4 kg.[1] A gull is 7 kg. [2]"),
        ("It is 4 kg[S1.1], [S1.2]; [S2.1].", "It is 4 kg [1][2]."),
        ("It is 4 kg. It flies 1000 km [S1.2].", "It is 4 kg. It flies 1000 km [1]."),
        ("It is 4\nkg. It flies\nfar [S1.2].", "It is 4\nkg. It flies\nfar [1]."),
        ("[S1.1] It is 4 kg.\n[S2.1] It is 7 kg.", "It is 4 kg [1].\nIt is 7 kg [2]."),
        ("[S1.1] It is 4 kg. [S2.1] It is 7 kg.", "It is 4 kg [1]. It is 7 kg [2]."),
        ("[S1.1] says 4 kg.", "Source [1] says 4 kg."),
        ("它重4公斤【S1.1】。海鸥重七公斤。【S2.1】", "它重4公斤[1]。海鸥重七公斤。[2]"),
        ("It is 8 kg. (calculated) [S1.1]", "It is 8 kg. (calculated) [1]"),
        ("As of 25 December 2026, yes. So [S1].", "As of 25 December 2026, yes. So [1]."),
        ("So [S1]. Today is 2026-12-25.", "So [1]. Today is 2026-12-25."),
        ("So [S1]. Use UTF-8, IPv6 and 3D.", "So [1]. Use UTF-8, IPv6 and 3D."),
        ("Use `f(9)` [S1].\n```\nx = 9\n```", "Use `f(9)` [1].\n```\nx = 9\n```"),
        ("Use a[9], my_list[2] and argv[9] [S1].", "Use a[9], my_list[2] and `argv[9]` [1]."),
        ("It gives [4, 4] [S1].", "It gives `[4, 4]` [1]."),
        ("It is 4 kg [12] [S1.1].", "It is 4 kg [1]."),
        ("Use UTF-8. It is 4 kg [S1.1].", "Use UTF-8. It is 4 kg [1]."),
        ("8. Fish [S1.3]\n9) Rest\n\n**Step 5:** Fly", "8. Fish [1]\n9) Rest\n\n**Step 5:** Fly"),
        ("It can (8) fly and (9) swim [S1].", "It can (8) fly and (9) swim [1]."),
        ("## At 4 kg\n\nIt flies [S1.2].", "## At 4 kg\n\nIt flies [1]."),
        ("**At 4 kg**\n\nIt flies [S1.2].", "**At 4 kg**\n\nIt flies [1]."),
        ("Two birds:\n\n- A [S1]\n- B [S2]", "Two birds:\n\n- A [1]\n- B [2]"),
        ("From [S1.1]:\n- 4 kg\n- 1,000 km", "From [1]:\n- 4 kg\n- 1,000 km"),
        ("- 4 kg\n- 1,000 km\n\n[S1.1]", "- 4 kg [1]\n- 1,000 km [1]"),
        ("It is 4 kg.\n\nSource: https://a.test/Tern_(bird)", "It is 4 kg [1]."),
        ("It is 7 kg.\n\n### Quellen\n1. [Gulls](https://a.test/x)", "It is 7 kg [1]."),
        ("It is 7 kg[5].\n\n**References**\n[5] Gulls: https://a.test/x", "It is 7 kg [1]."),
        ("It is 7 kg [^5].\n\n[^5]: https://a.test/x", "It is 7 kg [1]."),
        (
            "So [S1].\n\n---\nSources:\n- Gulls [S2.1]\n- [S1.2] B\n- C\n\nBye.",
            "So [1].\n\nBye.",
        ),
        ("So [S1].\n\n---\n\nSources:\n- [S2]", "So [1]."),
        ("## Sources\n- Fish [S1.3]", "## “Sources”\n- Fish [1]"),
        ("<think>9 kg?</think>```markdown\nIt is 4 kg [S1.1].\n```", "It is 4 kg [1]."),
        (TABLE + "| Tern | 4 | [S1.1] |", TABLE + "| Tern | 4 | [1] |"),
        ("# | kg\n-|-\n1 | 7 [S2]\n2 | 4 [S1]", "# | kg\n-|-\n1 | 7 [1]\n2 | 4 [2]"),
        (
            "| | A [S1] | B [S2] |\n|-|-|-|\n| kg | 4 | 7 |",
            "| | A [1] | B [2] |\n|-|-|-|\n| kg | 4 | 7 |",
        ),
        ("| At 4 kg |\n|-|\n| Tern [S1] |", "| At 4 kg |\n|-|\n| Tern [1] |"),
    ],
)
async def test_sound_answers_pass_however_they_are_written(answer, text):
    checked = await check(answer)
    assert (checked.text, checked.status, faults(checked)) == (text, "verified", [])
    assert any(quotes for _, quotes in checked.cited)


async def test_code_alone_has_no_words_for_a_judge():
    checked = await check("```\nx\n```\n[S1.1]")
    assert (checked.text, checked.status) == ("```\nx\n```\nSource [1]", "cited")


async def test_an_address_that_no_page_holds_is_taken_out_of_code():
    checked = await check("It flies [S1.2]. Run `get https://c.test/`.")
    assert (checked.text, checked.status) == ("It flies [1]. Run `get (URL removed)`.", "partial")


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        ("It is 4 kg [S1.1]. It is 30.", "It is 4 kg [1]. It is 30 (unconfirmed)."),
        ("It is 4 kg.\n\nSo [S1.1].", "It is 4 kg (unconfirmed).\n\nSo [1]."),
        ("- 4 kg\n- Fish [S1.3]", "- 4 kg (unconfirmed)\n- Fish [1]"),
        ("It is 9 kg. So [S1.1].", "It is 9 kg (unconfirmed). So [1]."),
        ("It is 4 kg. It is 9 kg. [S1.1]", "It is 4 kg [1]. It is 9 kg (unconfirmed)."),
        ("It is 7 [S1.1]. npm is 7 [S2.1].", "It is 7 (unconfirmed). npm is 7 [1]."),
        ("It is 7 C. [S1.1] It is 7 [S2.1].", "It is 7 C (unconfirmed). It is 7 [1]."),
        ("It is 4 kg [S1.1, S9.1].", "It is 4 kg [1] (unconfirmed)."),
        ("So [S1]. It is 9 (unconfirmed).", "So [1]. It is 9 (unconfirmed)."),
        ("它重九公斤。【S1.1】", "它重九公斤 (unconfirmed)。"),
        ("# At 9 kg\nSo [S1].", "# At 9 kg (unconfirmed)\nSo [1]."),
        ("# At 7 kg\nSo [S1].\n# B\nSo [S2].", "# At 7 kg (unconfirmed)\nSo [1].\n# B\nSo [2]."),
        ("Three birds:\n- A [S1]\n- B [S2]", "Three birds (unconfirmed):\n- A [1]\n- B [2]"),
        ("From [S1]:\n- 4\n\nAlso 1000.", "From [1]:\n- 4\n\nAlso 1000 (unconfirmed)."),
        ("So [S1]. It lives 30 years [S1.1].", "So [1]. It lives 30 years (unconfirmed)."),
        (
            TABLE + "| A | 7 [S1] | [S2] |\n| B | 4 | |",
            TABLE + "| A | 7 (unconfirmed) | [1] |\n| B | 4 (unconfirmed) | |",
        ),
    ],
)
async def test_only_the_failing_statement_is_marked(answer, text):
    checked = await check(answer)
    assert (checked.text, checked.status) == (text, "partial")


async def test_headings_and_cells_are_not_counted_as_uncited():
    checked = await check("# Birds\nThey fly. They swim.\n\n" + TABLE + "| A | b | |\n\n...")
    assert (checked.uncited, checked.status, faults(checked)) == (2, "unverified", [])


async def test_a_figure_may_come_from_the_title_url_or_date():
    read = read_page(
        "Text.",
        url="https://9.test:8080/log/3_24_0.html?id=77",
        title="Top 12",
        published=TODAY.replace(2018, 6, 4),
    )
    assert not faults(await check("Of 12, 77 and 3.24.0 are from June 4, 2018 [S1].", read))
    assert not faults(await check("It holds on 25 December 2026 [S1].", read))
    checked = await check("It is 9, 8080, 25 or 4 [S1].", read)
    assert re.findall(r"\d+", faults(checked)[0][1]) == ["9", "8080", "25", "4"]


async def test_quotes_are_the_sentences_that_hold_the_figures_and_words():
    assert quoted(await check("It flies 1000 km and weighs 4 kg [S1.2].")) == [
        ["It weighs 4 kg.", "It flies 1,000 km a day."]
    ]
    assert quoted(await check("Terns eat fish [S1]. They eat fish [S1.3]. It is 9 [S1.1].")) == [
        ["It eats fish."]
    ]
    read = read_page("Red green blue. Cats dogs. Ants bees wasps flies.")
    checked = await check("Red green blue cats dogs ants bees wasps flies [S1.1].", read)
    assert quoted(checked) == [["Red green blue.", "Ants bees wasps flies."]]
    read = read_page("It is 11. It is 12. It is 13. It is 14.")
    assert len(quoted(await check("11, 12, 13, 14 [S1.1].", read))[0]) == 4


async def test_a_quote_from_a_pdf_names_its_page():
    page = Page(
        url="https://a.test/a.pdf", title="", text="", passages=(Passage(1, "So 4.", page=7),)
    )
    checked = await check("It is 4 [S1.1].", ReadPage(1, page, {1}))
    assert checked.cited[0][1] == [Quote(text="So 4.", url="https://a.test/a.pdf#page=7", page=7)]


@pytest.mark.parametrize(
    "numbering",
    [
        "## 8. Birds\n\n### 8.5 Terns\n\n",
        "### Method 9: weigh it\n\n",
        "### Example 9\n\n",
        "**Schritt 9:** ",
        "Étape 9 : ",
        "第9步：",
        "手順9：",
        "9단계: ",
        "9️⃣ ",
    ],
)
async def test_the_numbering_of_an_answers_parts_is_no_figure(numbering):
    checked = await check(f"{numbering}It weighs 4 kg [S1.1].")
    assert (checked.status, checked.text) == ("verified", f"{numbering}It weighs 4 kg [1].")


@pytest.mark.parametrize(
    "heading",
    [
        "## 8.5 Terns",
        "## 7. Birds\n\n### 8.5 Terns",
        "## Version 9: terns",
        "## Fix 9.1",
        "## Fix 9 bugs",
    ],
)
async def test_a_version_in_a_heading_is_still_checked(heading):
    checked = await check(f"{heading}\n\nIt weighs 4 kg [S1.1].")
    assert checked.text == f"{heading} (unconfirmed)\n\nIt weighs 4 kg [1]."


async def test_a_german_date_does_not_end_its_sentence():
    page = read_page("It came on 2018-06-04.")
    assert (await check("Es kam am 4. Juni 2018 [S1.1].", page)).status == "verified"
    wrong = await check("Es kam am 5. Juni 2018 [S1.1].", page)
    assert wrong.text == "Es kam am 5. Juni 2018 (unconfirmed)."


async def test_an_exponent_needs_no_citation():
    assert (await check("It eats fish [S1.3].\n\n$$\na = b^2\n$$")).status == "verified"


async def test_a_row_shows_a_citation_from_under_its_table_once():
    checked = await check(f"{TABLE}| Tern | 4 | a book |\n| Tern | 9 | a tale |\n\nSource: [S1.1]")
    assert checked.text == (
        f"{TABLE}| Tern | 4 | a book [1] |\n| Tern | 9 (unconfirmed) | a tale [1] |"
    )


async def test_a_section_about_references_is_not_taken_for_a_source_list():
    checked = await check("Terns fly.\n\n## References\n\n- `&T` is shared\n- It eats fish [S1.3]")
    assert checked.text.endswith("- `&T` is shared\n- It eats fish [1]")


@pytest.mark.parametrize(
    ("text", "cited"),
    [
        (" It flies ", "It flies [S1.2]."),
        ("It flies.", "It flies [S1.2]."),
        ("它会飞。", "它会飞 [S1.2]。"),
        ("यह उड़ता है।", "यह उड़ता है [S1.2]।"),
    ],
)
def test_a_cited_sentence_keeps_its_own_full_stop(text, cited):
    assert cited_sentence(text, "S1.2") == cited


async def test_a_thinking_tag_that_is_only_mentioned_does_not_cut_the_answer():
    checked = await check("It emits <think> first [S1.1]. It eats fish [S1.3].")
    assert checked.text == "It emits `<think>` first [1]. It eats fish [1]."
    assert (await check("It eats fish [S1.3]. <think> or not")).text == "It eats fish [1]."


async def test_a_figure_in_the_cited_passage_is_quoted_from_there():
    read = read_page("It is 4.", "A grown tern weighs 4 kg.")
    assert quoted(await check("A grown tern weighs 4 kg [S1.1].", read)) == [["It is 4."]]
