import asyncio

import pytest

from pi_web_research import UsageError
from pi_web_research.run.budget import RefusedError
from tests.support.runs import Sorter, run_maker
from tests.support.scripted import Scripted, birds, run, search

runs = pytest.fixture(run_maker)

A, B, C = (f"https://{site}.test/page" for site in "abc")


def urls(results):
    return [result.url for result in results]


async def test_searches_are_counted_and_free_ones_take_nothing_of_a_cost_cap(runs):
    searches = runs(settings={"max_cost": 0.01}).searches
    for left in (3, 2, 1):
        assert searches.left == left
        await searches.search("terns")
    with pytest.raises(RefusedError, match=r"^No searches are left\.$"):
        await searches.search("terns")


async def test_searches_in_flight_count_toward_the_cost_cap(runs):
    made = runs(cost=1, settings={"max_cost": 6, "max_searches": 9})
    await made.searches.search("first")
    at_once = (made.searches.search(f"query {n}") for n in range(4))
    outcomes = await asyncio.gather(*at_once, return_exceptions=True)
    assert [type(outcome) for outcome in outcomes] == [list, list, RefusedError, RefusedError]
    assert made.searches.spending.search == 3


async def test_a_search_can_narrow_the_sites_and_never_widen_them(runs):
    results = {"narrow": [A, B, C], "wide": [A, B, C]}
    made = runs(results=results, domains=["a.test", "b.test"])

    assert urls(await made.searches.search("narrow", domains=("b.test", "c.test"))) == [B]
    assert urls(await made.searches.search("wide", domains=("c.test",))) == [A, B]
    assert [query.domains for query in made.queries] == [("b.test",), ("a.test", "b.test")]


async def test_the_provider_gets_the_research_model_and_recency_only_if_asked(runs):
    web, model = birds(), Scripted(search("two", recent=True), "Nothing.")
    await run(web, "none")
    await run(web, model, "one")
    asked = [(query.model, query.recent) for query in web.queries[:3]]
    assert asked == [(None, False), (model, False), (model, True)]


@pytest.mark.parametrize("choice", ["provider", "vertical"])
async def test_a_provider_or_vertical_that_is_not_there_is_refused(runs, choice):
    with pytest.raises(UsageError, match="nonesuch"):
        await runs().searches.search("terns", **{choice: "nonesuch"})


async def test_progress_names_who_judged_the_results(runs):
    sorter = Sorter()
    made = runs(results={"q": [A, B]}, settings={"blocked_domains": ["b.test"]}, classifier=sorter)
    await made.searches.search("q")
    sorter.last_error = "it timed out"
    await made.searches.search("q")
    assert made.told == [
        ("search", "q"),
        ("results", "2 found, 1 kept by sorter"),
        ("search", "q"),
        ("results", "2 found, 1 kept by rules"),
    ]


async def test_a_result_found_again_is_judged_once_and_has_the_new_snippet(runs):
    made = runs(results={"one": [A, B], "two": [B, A]}, settings={"blocked_domains": ["b.test"]})
    await made.searches.search("one")
    [again] = await made.searches.search("two")

    assert (again.url, again.snippet) == (A, "two")
    assert [step.subject for step in made.log.trace if step.kind == "discard"] == [B]
    assert str(made.log.funnel) == "2 results → 1 after discard → 0 read"


async def test_results_are_spread_over_sites_unless_sites_were_asked_for(runs):
    same = [f"{A}{number}" for number in range(8)]
    searches = runs(results={"one": [*same, B], "two": [C]}).searches

    assert urls(await searches.search("one")) == [*same[:7], B]
    await searches.search("two")
    assert urls(searches.results.best) == [*same[:7], B, C, same[7]]
    assert urls(await searches.search("one", domains=("a.test", "b.test"))) == same
