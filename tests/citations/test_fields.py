import pytest

from pi_web_research.citations import Leaf, check_leaves
from tests.support.read_pages import TODAY, read_page

PAGE = read_page(
    "| Plan | Price | Seats |\n|-|-|-|\n| Free | $0 | 1 |\n| Pro | $29.50 | 10 |",
    "A page is 8 kB. It was released on 4 June 2018. See [the guide](https://b.test/guide).",
)


async def check(*leaves):
    return await check_leaves(leaves, [PAGE], today=TODAY)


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
    assert "plans[1].seats" in checked.correction
    assert "Plan: Free; Price: $0; Seats: 1" in checked.correction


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
        (Leaf("has_free_plan", True), "unconfirmed"),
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
    checked = await check_leaves([Leaf("max_attached_top", value, ["S1.1"])], [page], today=TODAY)
    assert checked.statements[0].verdict == verdict
