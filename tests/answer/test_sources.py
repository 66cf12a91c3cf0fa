"""Sources of one title can be told apart."""

import pytest

from pi_web_research.testing import FakeWeb
from tests.support.scripted import GULL, TERN, birds

LONG = "The long and winding manual of the product, in which every page has the very same title"


async def titles(pages):
    web = FakeWeb({url: f"<html>{head}<p>It weighs 4 kg." for url, head in pages.items()})
    async with web.researcher() as researcher:
        report = await researcher.verify("\n\n".join(f"It weighs 4 kg ({url})." for url in pages))
    return [source.title for source in report.sources]


@pytest.mark.parametrize(
    ("first", "second", "marks"),
    [
        ("a.test/x/one", "a.test/x/two%20b/", ("one", "two b")),
        ("a.test/x/y/one", "a.test/x/y/two", ("one", "two")),
        ("a.test/x", "b.test/x", ("a.test", "b.test")),
        ("a.test/15/wal", "a.test/16/wal", ("15/wal", "16/wal")),
        ("a.test/x?v=1", "a.test/x?v=2", ("v=1", "v=2")),
        ("a.test/x", "a.test/x?v=2", ("https://a.test/x", "https://a.test/x?v=2")),
        (f"a.test/{'n' * 50}1", f"a.test/{'n' * 50}2", (f"{'n' * 39}1", f"{'n' * 39}2")),
    ],
)
async def test_by_the_first_part_of_their_addresses_that_differs(first, second, marks):
    pages = {"https://c.test/": "<title>Other</title>"}
    pages |= {f"https://{url}": "<title>Manual</title>" for url in (first, second)}
    assert await titles(pages) == ["Other", *(f"Manual ({mark})" for mark in marks)]


async def test_by_their_first_heading_of_their_own_which_a_long_title_makes_room_for():
    found = await titles(
        {
            f"https://a.test/{n}": f"<title>{LONG}</title><h1>manual</h1><h2>Part {n}</h2>"
            for n in "12"
        }
    )
    assert found == [f"{LONG[:70]}… (Part 1)", f"{LONG[:70]}… (Part 2)"]


async def test_a_long_heading_takes_half_of_a_title_and_a_page_without_one_is_told_by_address():
    pages = {f"https://a.test/{n}": f"<title>A</title><h1>{n}{'h' * 40}</h1>" for n in "12"}
    pages |= {"https://a.test/X3X": "<title>B</title><h1>Own</h1>"}
    pages |= {"https://a.test/4": "<title>B</title>"}
    assert await titles(pages) == [*(f"A ({n}{'h' * 38}…)" for n in "12"), "B (X3X)", "B (4)"]


async def test_titles_that_differ_only_past_what_is_shown_are_told_apart():
    found = await titles({f"https://a.test/{n}": f"<title>{LONG} {n}</title>" for n in "12"})
    assert found == [f"{LONG[:75].rstrip()}… ({n})" for n in "12"]


async def test_sources_are_numbered_from_one_in_the_order_of_use():
    async with birds().researcher() as researcher:
        report = await researcher.verify(f"It is a bird ({GULL}). It is a bird ({TERN}).")
    assert [(source.number, source.url) for source in report.sources] == [(1, GULL), (2, TERN)]
