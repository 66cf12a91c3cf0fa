import pytest

from pi_web_research import Page
from pi_web_research.research.fallback import quote_pages
from pi_web_research.testing import FakeWeb
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.page import Passage
from tests.support.scripted import TERN, html, run


async def test_quotes_from_one_passage_keep_the_order_of_the_page():
    first, best = "The tern is a bird.", "The tern bird can weigh 4 kg."
    too_long = f"Gulls are {'very ' * 70}loud."
    web = FakeWeb({TERN: html("Sea", f"{first} {too_long} {best}")})
    report = await run(web, "none", settings={"max_report_chars": 500})
    assert report.answer == f"[1]\n> {first}\n>\n> {best}"


def read_page(number, text, heading=""):
    passages = (Passage(1, text, heading),)
    page = Page(url=f"https://s{number}.test/", title="", text=text, passages=passages)
    return ReadPage(number, page, set(), set())


async def test_pages_are_numbered_in_the_order_in_which_they_are_quoted():
    good, best = read_page(1, "A gull weighs 1 kg."), read_page(2, "A tern weighs 4 kg.")
    quoted, cited = await quote_pages([good, best], ["tern weighs kg"], 500)

    assert quoted == "[1]\n> A tern weighs 4 kg.\n\n[2]\n> A gull weighs 1 kg."
    assert [(read, [quote.text for quote in quotes]) for read, quotes in cited] == [
        (best, ["A tern weighs 4 kg."]),
        (good, ["A gull weighs 1 kg."]),
    ]


async def test_each_line_is_quoted_under_the_start_of_the_innermost_heading():
    read = read_page(1, "- A tern flies.\n- A tern dives.", f"Birds > Sea > {'h' * 101}")
    quoted, _ = await quote_pages([read], ["tern"], 500)
    assert quoted == f"[1] {'h' * 99}…\n> - A tern flies.\n> - A tern dives."


@pytest.mark.parametrize(("room", "pages"), [(83, 1), (84, 2)])
async def test_labels_and_quote_marks_count_against_the_room(room, pages):
    # Each takes 42 characters: 25 of text, 10 of marks and 7 for a label of up to two digits.
    reads = [
        read_page(1, "The\ntern\nflies\nvery\nhigh."),
        read_page(2, "One\ntern\ndives\ndown\ndeep."),
    ]
    _, cited = await quote_pages(reads, ["tern"], room)
    assert len(cited) == pages
