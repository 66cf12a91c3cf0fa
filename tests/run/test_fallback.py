import pytest

from pi_web_research.strategies.quotes import quote_pages
from pi_web_research.testing import FakeWeb
from pi_web_research.types.evidence import ReadPage
from tests.support.markdown_pages import markdown_page
from tests.support.scripted import TERN, html, run


def reads(*texts):
    return [
        ReadPage(number, markdown_page(text, url=f"https://s{number}.test/"))
        for number, text in enumerate(texts, 1)
    ]


async def quoted(query, *texts, room=2000):
    return (await quote_pages(reads(*texts), [query], room))[0]


async def test_quotes_from_one_passage_keep_the_order_of_the_page():
    first, best = "The tern can weigh 3 kg in the spring.", "The tern can weigh 4 kg."
    too_long = f"Gulls are {'very ' * 70}loud."
    web = FakeWeb({TERN: html("Sea", f"{first} {too_long} {best}")})
    report = await run(web, "none", settings={"max_report_chars": 500})
    assert report.answer == f"[1]\n> {first}\n>\n> {best}"


async def test_pages_are_numbered_in_the_order_in_which_they_are_quoted():
    good, best = reads("A tern weighs little.", "A tern weighs 4 kg.")
    text, cited = await quote_pages([good, best], ["How much does a tern weigh?"], 500)

    assert text == "[1]\n> A tern weighs 4 kg.\n\n[2]\n> A tern weighs little."
    assert [(read, [quote.text for quote in quotes]) for read, quotes in cited] == [
        (best, ["A tern weighs 4 kg."]),
        (good, ["A tern weighs little."]),
    ]


async def test_each_line_is_quoted_under_the_innermost_heading():
    text = await quoted("tern", "# Birds\n## Sea\n- A tern flies.\n- A tern dives.")
    assert text == "[1] Sea\n> - A tern flies.\n> - A tern dives."


async def test_no_heading_is_given_twice():
    one = "# A\n## Notes\nA tern flies.\n# B\n## Notes\nA tern dives."
    text = await quoted("tern", one, "# Notes\nA tern rests.")
    assert text == "[1] Notes\n> A tern flies.\n>\n> A tern dives.\n\n[2]\n> A tern rests."


async def test_a_term_is_not_also_the_heading_of_its_own_quote():
    text = await quoted("tern_size", f"# Options\n`tern_size`\n\nSets it.\n\n{'Other. ' * 60}")
    assert text == "[1] Options\n> `tern_size`\n>\n> Sets it."


async def test_rows_that_stand_apart_share_one_header():
    table = "Sizes:\n\n| Bird | cm |\n|---|---|\n| tern | 30 |\n| gull | 60 |\n| tern | 35 |"
    assert (await quoted("tern", table)).split("\n> ")[1:] == [
        "Sizes:\n>",
        "| Bird | cm |",
        "| --- | --- |",
        "| tern | 30 |",
        "| tern | 35 |",
    ]


@pytest.mark.parametrize(
    ("source", "answer"),
    [
        (
            "~~~\ntern[name](event)\n\n\n  b[1]\n~~~",
            "> ```\n> tern[name](event)\n>\n>\n>   b[1]\n> ```",
        ),
        ("The tern has  \nfailed.", "> The tern has\n> failed."),
    ],
)
async def test_a_quote_is_the_pages_own_words(source, answer):
    report = await run(FakeWeb({"https://a.test/tern.md": source}), "none", "Tern?")
    assert report.answer == f"[1]\n{answer}"


@pytest.mark.parametrize(("room", "pages"), [(79, 1), (80, 2)])
async def test_labels_and_quote_marks_count_against_the_room(room, pages):
    texts = ["The tern flies very high.", "One tern dives down deep."]
    text, cited = await quote_pages(reads(*(t.replace(" ", "  \n") for t in texts)), ["tern"], room)
    assert len(cited) == pages
    assert len(text) <= room


async def test_quotes_are_gathered_by_section_with_the_best_first():
    text = "# Size\nA small tern.\n# Food\nA gull eats.\n# Size\nA tern is small in size."
    assert await quoted("tern is small in size", text) == (
        "[1] Size\n> A tern is small in size.\n>\n> A small tern."
    )


async def test_the_paragraph_that_answers_best_leads_its_section():
    text = await quoted("barn terns", "Some barn terns, it is said, fly.\n\nBarn terns dive.")
    assert text == "[1]\n> Barn terns dive.\n>\n> Some barn terns, it is said, fly."


async def test_a_term_is_not_repeated_below_the_heading_that_it_gives():
    opening = f"**Terns**\n\nTheir size varies. {'Other words. ' * 40}"
    text = await quoted("terns size cm", f"{opening}\n\nTheir size is 30 cm. {'More words. ' * 9}")
    assert text.startswith("[1] Terns\n> Their size is 30 cm.")
    assert "Their size varies." in text
    assert text.count("Terns") == 1
