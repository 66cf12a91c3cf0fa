"""No public call makes a bare child run, so these tests hold a `Run` themselves."""

import asyncio

import pytest
from pydantic_ai.usage import RunUsage

from pi_web_research.run.spending import Allowance, Spending
from pi_web_research.types.page import Passage
from tests.support.runs import page, run_maker

runs = pytest.fixture(run_maker)

A, B, C = (f"https://{site}.test/page" for site in "abc")


async def test_children_share_page_numbers_and_each_may_cite_only_what_it_was_shown(runs):
    pages = {url: page(url) for url in (A, B, C)}
    run = runs(results={"one": [A, C], "two": [B, C]}, pages=pages).run

    async def part(query, passage):
        async with run.child(run.budget, 0.5) as child:
            await child.read(await child.search([query]), 2, until=run.budget.stop_looking_at)
            child.evidence.add_passages(child.evidence.find(C).number, [Passage(passage, "Text.")])
            return child.evidence

    one, two = await asyncio.gather(part("one", 1), part("two", 2))

    numbers = {read.page.url: read.number for read in run.evidence.pages}
    assert sorted(numbers.values()) == [1, 2, 3]
    assert all(numbers[read.page.url] == read.number for read in [*one.pages, *two.pages])
    assert [each.find(C).shown for each in (one, two, run.evidence)] == [{1}, {2}, {1, 2}]
    assert (one.find(B), run.searches.spent, run.reads.spent, run.log.funnel.read) == (
        None,
        2,
        3,
        3,
    )


def test_shares_never_promise_more_than_the_cap_and_what_they_spend_is_counted_at_once():
    whole = Spending(Allowance(tokens=1_000))
    with whole.share(1 / 2) as first, whole.share(1) as second:
        assert (first.left().tokens, second.left().tokens) == (500, 500)
        first.model.incr(RunUsage(input_tokens=100))
        first.add_search(0.25)
        assert (whole.left().tokens, whole.cost) == (900, 0.25)
    assert (whole.left().tokens, whole.model.input_tokens, whole.search) == (900, 100, 0.25)


def test_shares_shrink_when_the_classifier_has_spent_what_was_promised():
    whole = Spending(Allowance(tokens=1_000))
    with whole.share(1 / 2) as first, whole.share(1) as second:
        whole.classifier.incr(RunUsage(input_tokens=400))
        assert (first.left().tokens, second.left().tokens) == (300, 300)
