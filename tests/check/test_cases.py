"""Statements that once got the wrong verdict, citation or quote."""

import pytest

from pi_web_research.testing import FakeWeb
from tests.support.judges import denying
from tests.support.scripted import Scripted, html, run

URL = "https://a.test/page"
FILLER = [f"Upsert clause number {n} was designed to update a row. " * 12 for n in range(12)]


async def verified(page, statement, judge="none"):
    async with FakeWeb({URL: page}).researcher(judge=judge) as researcher:
        (found,) = (await researcher.verify(f"{statement} ({URL}).")).statements
    return found


@pytest.mark.parametrize(
    ("page", "statement"),
    [
        ("It was approved in Austria.", "It was approved in Australia"),
        ("A file may be at most 5 GB.", "A file may be at least 5 GB"),
        ("It opens at 9 am.", "It opens at 9 pm"),
        ("WAL does not work over a network.", "WAL works well over a network"),
    ],
)
async def test_words_get_no_tick_from_the_rules(page, statement):
    assert (await verified(html("T", page), statement)).verdict in ("unjudged", "unconfirmed")
    judged = await verified(html("T", page), statement, denying(statement))
    assert (judged.verdict, [quote.text for quote in judged.against]) == ("unconfirmed", [page])


@pytest.mark.parametrize(
    ("page", "statement", "verdict"),
    [
        ("It costs 20 USD.", "It costs 20 CAD", "unconfirmed"),
        ("It costs 20 CAD.", "It costs $20", "supported"),
        ("The link is 100 Mb/s.", "The link is 100 MB/s", "unconfirmed"),
        ("It is stable.", 'They write that "we would never trust it with money"', "unconfirmed"),
        (
            "They say it is stable, and fast.",
            'They write that "it is stable and fast"',
            "supported",
        ),
    ],
)
async def test_what_the_rules_prove_no_judge_overrules(page, statement, verdict):
    assert (await verified(html("T", page), statement, denying())).verdict == verdict


async def test_the_numbers_of_headings_are_no_figures():
    page = "<h2>5. Read-Only Databases</h2><p>Areas.<h2>10. Backwards Compatibility</h2><p>Time."
    assert (await verified(page, "It covers 5 areas in 10 minutes")).verdict == "unconfirmed"


@pytest.mark.parametrize(("times", "verdict"), [("2x", "unjudged"), ("3x", "unconfirmed")])
async def test_double_gives_two_times(times, verdict):
    page = html("T", "A rebuild needs as much as double the disk space.")
    assert (await verified(page, f"A rebuild can need {times} the disk space")).verdict == verdict


async def test_a_wrong_version_is_answered_with_the_sentence_that_has_the_right_one():
    right = "This syntax was added to SQLite with version 3.24.0."
    found = await verified(html("Upsert", *FILLER, right), "Upsert was added in SQLite 3.42.0")
    assert [quote.text for quote in found.against] == [right]
    assert "#:~:text=" in found.against[0].url


async def test_a_page_that_says_nothing_of_the_kind_is_not_quoted():
    page = f"<nav>Home | Format | Next</nav>{html('T', *FILLER)}"
    assert (await verified(page, "The jsonb format was invented at Instagram")).quotes == []


async def test_a_lead_in_that_names_its_source_claims_nothing():
    page = "<table><tr><th>Plan<th>Price<tr><td>Pro<td>$29<tr><td>Free<td>$0</table>"
    text = f"From [the list]({URL}):\n\n| Plan | Price |\n|-|-|\n| Pro | $29 |"
    async with FakeWeb({URL: page}).researcher(judge="none") as researcher:
        report = await researcher.verify(text)
    assert [(each.text, each.verdict) for each in report.statements] == [("$29", "unjudged")]


async def test_each_of_three_links_may_give_one_figure():
    facts = ["Plan A costs $5.", "The server has 16 GB.", "Delivery takes 3 days."]
    pages = {f"https://s{n}.test/": html("T", fact) for n, fact in enumerate(facts)}
    text = f"It costs $5, has 16 GB and comes in 3 days ({', '.join(pages)})."
    async with FakeWeb(pages).researcher() as researcher:
        (found,) = (await researcher.verify(text)).statements
    assert (found.verdict, found.sources, len(found.quotes)) == ("supported", [1, 2, 3], 3)


async def test_a_long_listing_is_found_to_its_last_number():
    listing = f"The values are {', '.join(str(1000 + 7 * n) for n in range(400))}"
    assert (await verified(html("T", f"{listing}."), listing)).verdict == "unjudged"
    assert (await verified(html("T", f"{listing}."), f"{listing}, 9")).verdict == "unconfirmed"


@pytest.mark.parametrize("judge", ["none", None])
async def test_what_speaks_of_the_research_itself_gains_no_citation(judge):
    page = html("Tern", "A tern has four calls. Look for nesting birds.")
    answer = (
        "This report covers four areas.\n\nA tern has four calls [S1.1].\n\n"
        "- [ ] Look for nesting birds [S1.1]\n\nNot found: the Tern 14 release notes"
    )
    report = await run(FakeWeb({URL: page}), Scripted(answer), settings={"judge": judge})
    assert [each.sources for each in report.statements] == [[], [1], [1], []]
    assert "unconfirmed" not in [each.verdict for each in report.statements]


async def test_a_name_that_the_page_lacks_is_not_stated_and_not_contradicted():
    found = await verified(
        html("T", "The limit is set by `max_size`."), "`top_size` sets the limit"
    )
    assert (found.verdict, found.problem) == ("unconfirmed", "not_stated")
