from datetime import date, datetime

import pytest

from pi_web_research import Query, SearchResult
from pi_web_research.search.merge import ProviderOutcome, clean, fuse, summarize
from pi_web_research.search.providers.fields import day
from pi_web_research.search.queries import shorten, with_sites
from pi_web_research.search.results import Hit

DAY = date(2024, 3, 5)
LONGEST = "http://a/".ljust(2048, "x")


@pytest.mark.parametrize(
    "url",
    [None, 7, "", "javascript:x()", "file:///x", "docs:a.md", "//a.test", "http://", "http://[",
     "http://bank.test@a.test/", "http://a/\nb", "http://a/\tb", "http://a/\x1b[2J", LONGEST + "x"],
)  # fmt: skip
def test_unusable_addresses_are_dropped(url):
    assert clean([SearchResult(url)], 9, holds_pages=False) == []


def test_results_are_plain_distinct_and_bounded():
    results = [
        SearchResult(" HTTP://a/x y@z ", "A\n\x1b[1mB", "s" * 501, datetime(2024, 3, 5, 9)),
        SearchResult("https://a/x%20y@z/#top", "Again"),
        SearchResult(LONGEST, "t" * 201, None, "yesterday"),
        SearchResult("http://late/"),
    ]
    assert clean(results, 2, holds_pages=False) == [
        SearchResult("HTTP://a/x%20y@z", "A B", "s" * 499 + "…", DAY),
        SearchResult(LONGEST, "t" * 199 + "…"),
    ]


def test_fusion_keeps_the_first_address_and_the_best_of_each_field():
    x = [SearchResult("http://a"), SearchResult("http://b?utm_source=x", "", "short", DAY)]
    y = [SearchResult("https://b/", "B", "the longer"), SearchResult("http://c", "C")]
    z = [SearchResult("http://d"), SearchResult("http://b", "Other", "tiny")]
    assert fuse({"x": x, "y": y, "z": z}) == (
        Hit(x[1].url, "B", "the longer", DAY, ("x", "y", "z"), 1 / 62 + 1 / 61 + 1 / 62),
        Hit("http://a", providers=("x",), score=1 / 61),
        Hit("http://d", providers=("z",), score=1 / 61),
        Hit("http://c", "C", providers=("y",), score=1 / 62),
    )


@pytest.mark.parametrize(
    ("text", "short"),
    [("abcd efg", "abcd efg"), ("abcd efg h", "abcd efg"), ("abcd efgh", "abcd"),
     ("abc defgh", "abc defg"), ("中" * 9, "中" * 8)],
)  # fmt: skip
def test_shorten(text, short):
    assert shorten(text, 8) == short


def test_sites_fit_within_the_limit_or_are_left_out():
    query = Query("x" * 12, domains=("a.b",))
    assert with_sites(query, 16) == "xxxxxxx site:a.b"
    assert with_sites(query, 15) == query.text


@pytest.mark.parametrize("text", [None, 2024, "", "2 days ago", "2024-13-45"])
def test_no_date(text):
    assert day(text) is None


@pytest.mark.parametrize(
    ("costs", "total"), [([0.25, None, 0.5], 0.75), ([0.0, None], 0.0), ([None], None)]
)
def test_reported_costs_add_up_and_free_is_not_unknown(costs, total):
    answers = [ProviderOutcome(f"p{number}", [], cost=cost) for number, cost in enumerate(costs)]
    assert summarize(answers, Query("q")).cost == total
