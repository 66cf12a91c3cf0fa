import pytest

from pi_web_research.check.fields import Leaf, check_leaves
from tests.support.read_pages import GULLS, TODAY, checker, faults, read_page, recording

PAGE = read_page(
    "| Plan | Price | Seats |\n|-|-|-|\n| Free | $0 | 1 |\n| Pro | $29.50 | 10 |",
    "A page is 8 kB. It was released on 4 June 2018. See [the guide](https://b.test/guide).",
)


async def check(*leaves):
    return await check_leaves(leaves, [PAGE], checker())


async def test_each_leaf_is_a_statement_about_its_own_record():
    checked = await check(
        Leaf("plans[0].name", "Pro", ["S1.1"]),
        Leaf("plans[0].price", 29.5, ["S1.1"]),
        Leaf("plans[1].name", "Free", ["S1.1"]),
        Leaf("plans[1].seats", 10, ["S1.1"]),
    )
    assert [(s.field, s.value, checked.text[slice(*s.span)]) for s in checked.statements] == [
        ("plans[0].name", "Pro", "`plans[0].name`: Pro [1]"),
        ("plans[0].price", 29.5, "`plans[0].price`: 29.5 [1]"),
        ("plans[1].name", "Free", "`plans[1].name`: Free [1]"),
        ("plans[1].seats", 10, "`plans[1].seats`: 10 (unconfirmed)"),
    ]
    assert [quote.text for quote in checked.statements[1].quotes] == ["Pro | $29.50 | 10"]
    assert (checked.status, [read for read, _ in checked.cited]) == ("partial", [PAGE])
    assert "Plan: Free; Price: $0; Seats: 1" in checked.statements[3].reason


@pytest.mark.parametrize(
    ("leaf", "verdict"),
    [
        (Leaf("page_bytes", 8192, ["S1.2"]), "supported"),
        (Leaf("page", 8, ["S1.2"], "The size in MB"), "unconfirmed"),
        (Leaf("page", "8 kB"), "supported"),
        (Leaf("page", "9 kB"), "unconfirmed"),
        (Leaf("page", "8 kB", ["S1.9"]), "unconfirmed"),
        (Leaf("released", "2018-06-04", ["S1.2"]), "supported"),
        (Leaf("released", "2018-06-05", ["S1.2"]), "unconfirmed"),
        (Leaf("plans[0]", "Enterprise", ["S1.1"]), "unconfirmed"),
        (Leaf("name", "---", ["S1.1"]), "unconfirmed"),
        (Leaf("price", 10, ["S1.1"]), "unconfirmed"),
        (Leaf("", 10, ["S1.1"]), "supported"),
        (Leaf("has_free_plan", True, ["S1.1"]), "supported"),
        (Leaf("guide", "https://b.test/guide", ["S1.2"]), "supported"),
        (Leaf("guide", "![a](https://e.test/secret)", ["S1.2"]), "unconfirmed"),
    ],
)
async def test_a_value_is_read_by_its_field(leaf, verdict):
    checked = await check(leaf)
    (statement,) = checked.statements
    assert (statement.verdict, bool(statement.quotes)) == (verdict, verdict == "supported")
    assert "e.test" not in checked.text


@pytest.mark.parametrize(("value", "verdict"), [(125, "supported"), (99, "unconfirmed")])
async def test_a_fields_short_word_stands_for_the_pages_long_one(value, verdict):
    page = read_page(
        "Attached files are limited to MAX_ATTACHED which is set to 10 by default. "
        "The maximum number of attached files cannot be increased above 125."
    )
    checked = await check_leaves(
        [Leaf("max_attached_top", value, ["S1.1"])], [page], checker=checker()
    )
    assert checked.statements[0].verdict == verdict


@pytest.mark.parametrize(
    ("leaf", "reason"),
    [
        (Leaf("name", "---", ["S1.1"]), "it says nothing"),
        (Leaf("guide", "https://e.test/a", ["S1.2"]), "no page that was read holds this URL"),
        (Leaf("page", "8 kB", ["S1.2", "S1.9"]), "S-1.9 is not a passage that was shown"),
        (
            Leaf("name", "Big Gold Star Deal", ["S1.1"]),
            '"Big Gold Star Deal" is not in the passage',
        ),
        (Leaf("name", "The Who", ["S1.1"]), '"The Who" is not in the passage'),
        (Leaf("name", "no", ["S1.1"]), '"no" is not in the passage'),
        (Leaf("name", "A very big gold deal", ["S1.1"]), None),
        (Leaf("name", "`Pro`", ["S1.1"]), None),
        (Leaf("name", "the Pro", ["S1.1"]), None),
    ],
)
async def test_why_a_value_fails(leaf, reason):
    assert (await check(leaf)).statements[0].reason == reason


async def test_with_no_page_a_value_cites_nothing():
    checked = await check_leaves([Leaf("size", 8)], [], checker=checker())
    assert (checked.status, faults(checked)[0][1]) == ("unverified", "it cites no passage")


async def test_without_a_judge_a_value_gets_no_citation_that_it_did_not_give():
    checked = await check_leaves(
        [Leaf("is_free", False), Leaf("page", "8 kB")], [PAGE], checker(None)
    )
    assert [each.problem for each in checked.statements] == ["no_citation"] * 2


@pytest.mark.parametrize(
    ("leaf", "line", "text"),
    [
        (Leaf("", True, ["S1.1"]), "- `output`: yes [1]", "output: yes"),
        (Leaf("a", False, ["S1.1"]), "- `a`: no [1]", "a: no"),
        (Leaf("seats", 10.0, ["S1.1"]), "- `seats`: 10 [1]", "seats: 10"),
        (Leaf("a", "Pro\n| Free", ["S1.1"]), "- `a`: `Pro | Free` [1]", "a: `Pro | Free`"),
    ],
)
async def test_each_value_is_one_inert_line(leaf, line, text):
    checked = await check(leaf)
    assert (checked.text, checked.statements[0].text) == (line, text)


async def test_a_judge_reads_a_value_with_its_record_field_and_description():
    meanings = {
        Leaf("plans[0].name", "Pro", ("S1.1",)): "name: Pro",
        Leaf("plans[0].seat_count", 10, ("S1.1",), "At most"): "Pro, seat_count (At most): 10",
        Leaf("shop.best.is_paid", True, ("S1.1",)): "shop best is_paid: true",
        Leaf("tags[0]", "Free", ("S1.1",)): "tags: Free",
        Leaf("", 10, ("S1.1",)): "10",
    }
    await check_leaves([*meanings], [PAGE], checker(judge := recording()))
    assert [claim.text for claim in judge.claims] == [*meanings.values()]


@pytest.mark.parametrize(("goal", "day"), [("What of 3 May 2019?", "2019-05-03"), ("", str(TODAY))])
async def test_a_value_may_be_the_goals_date_or_todays(goal, day):
    checked = await check_leaves([Leaf("as_of", day, ["S1.1"])], [PAGE], checker(goal=goal))
    assert checked.status == "verified"


async def test_a_value_with_no_citation_cites_only_the_page_that_has_it():
    checked = await check_leaves([Leaf("gull_kg", 7)], [PAGE, GULLS], checker=checker())
    assert [read for read, _ in checked.cited] == [GULLS]


@pytest.mark.parametrize(("year", "verdict"), [(2021, "supported"), (2018, "unconfirmed")])
async def test_a_record_with_no_name_is_known_by_its_version(year, verdict):
    page = read_page("| Release | Year |\n|-|-|\n| 3.24 | 2018 |\n| 3.35 | 2021 |")
    leaves = [Leaf("found[0].release", "3.35", ["S1.1"]), Leaf("found[0].year", year, ["S1.1"])]
    checked = await check_leaves(leaves, [page], checker=checker())
    assert [each.verdict for each in checked.statements] == ["supported", verdict]
