"""A quote's link gives the fewest words that find its place on the page, and no other."""

from urllib.parse import unquote

import pytest

from pi_web_research.answer.quotes import Quoter
from pi_web_research.types.blocks import Code, Place, Prose, Text
from pi_web_research.types.page import Page, Passage

URL = "https://a.test/x"
LONG = "The arctic tern flies from pole to pole in every year of its long and busy life."
SAME = "It needs a restart."


def link(*lines, url=URL, anchor=None):
    """The fragment of the link to the line that opens with `>`. Each line is a passage."""
    place = Place(anchor=anchor)
    texts = [line.lstrip(">^") for line in lines]
    headings = tuple(line[1:] for line in lines if line.startswith("^"))
    blocks = [Prose(Text(text), place=place, headings=headings) for text in texts]
    passages = tuple(Passage(n, texts[n], blocks=(block,)) for n, block in enumerate(blocks))
    at = [line.startswith(">") for line in lines].index(True)
    page = Page(url=url, title="", text="\n".join(texts), passages=passages)
    return unquote(Quoter(page).quote(passages[at], texts[at]).url.removeprefix(URL))


@pytest.mark.parametrize(
    ("lines", "directive"),
    [
        ([f">{LONG}"], "The arctic tern flies from,of its long and busy life."),
        (
            ["THE ARCTIC TERN FLIES FROM here.", f">{LONG}"],
            LONG,
        ),
        ([">Terns weigh a lot[1] in spring."], "Terns weigh a,-in spring."),
        (["Tern | grey", ">Tern | a bird of the open sea"], "a bird of the open sea"),
        (["Wings", ">Grey."], "Grey."),
        (["The colour of its wings", ">Grey."], "The colour of its wings-,Grey."),
        ([">Grey.", "So are its two wings."], "Grey.,-So are its two wings."),
        (["Alpha", SAME, "^Beta", f">{SAME}"], f"Beta-,{SAME}"),
        (["^Alpha", f">{SAME}", "Beta", SAME], f"Alpha-,{SAME}"),
        (["Alpha", SAME, "Beta", SAME, "^Gamma", f">{SAME}"], f"Gamma-,{SAME}"),
        (["Note", SAME, "Red", "^Beta", "Note", f">{SAME}", "Blue"], f"{SAME},-Blue"),
        (
            ["A", SAME, "Red", "B", SAME, "Blue", "^Beta", "A", f">{SAME}", "Blue"],
            f"A-,{SAME},-Blue",
        ),
        (
            ["İzmir is a large city.", "Note", ">izmir is a large city."],
            "Note-,izmir is a large city.",
        ),
        (
            ["izmir is a large city.", "Note", ">İzmir is a large city."],
            "Note-,İzmir is a large city.",
        ),
    ],
)
def test_the_words_of_a_link(lines, directive):
    assert link(*lines) == f"#:~:text={directive}"


@pytest.mark.parametrize(
    ("url", "anchor", "fragment"),
    [(URL, "top", "#top"), (URL, None, ""), (f"{URL}#/app", "top", "#/app")],
)
@pytest.mark.parametrize("lines", [["A", f">{SAME}", "A", SAME, "A"], [">***"]])
def test_where_no_words_find_the_place_the_link_is_to_its_anchor(lines, url, anchor, fragment):
    assert link(*lines, url=url, anchor=anchor) == fragment


def test_words_that_the_page_lacks_are_linked_as_they_are():
    passage = Passage(1, "Terns fly.", blocks=(Prose(Text("Terns fly.")),))
    page = Page(url=URL, title="", text="", passages=(passage,))
    assert Quoter(page).quote(passage, "Gulls").url == f"{URL}#:~:text=Gulls"


def test_a_listing_is_quoted_as_code():
    passage = Passage(1, "", blocks=(Code("get('https://e.test/a')"),))
    page = Page(url=URL, title="", text="", passages=(passage,))
    assert (
        Quoter(page).quote(passage, "get('https://e.test/a')").text == "`get('https://e.test/a')`"
    )
