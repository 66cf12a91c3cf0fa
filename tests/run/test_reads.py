from math import inf

import pytest

from pi_web_research import ReadError
from pi_web_research.run.budget import RefusedError, now
from tests.support.reading import failure
from tests.support.runs import CRITERIA, Sorter, page, run_maker

runs = pytest.fixture(run_maker)

A, B, C, D = (f"https://{site}.test/page" for site in "abcd")
STUDY, ADVERT = "https://s.test/study", "https://s.test/advert"


def labels(made):
    return {read.number: (read.tier, read.category) for read in made.run.evidence.pages}


def trace(made):
    return [(step.subject, step.outcome) for step in made.log.trace if step.kind == "read"]


async def test_urls_are_found_in_all_that_the_caller_wrote(runs):
    assert runs(f"See {A}", focus=B, user_message=C).reads.given == [A, B, C]


async def test_each_read_is_numbered_traced_and_told(runs):
    pages = {A: page(A, "Terns"), B: page(B, notice="Pages 2 to IX.")}
    made = runs(f"{A} {B} {C}", pages=pages)
    assert [(await made.reads.read(url)).number for url in (A, B, A)] == [1, 2, 1]
    _, why = await failure(made.reads.read(C))

    assert trace(made) == [(A, "read as S1"), (B, "read as S2. Pages 2 to IX"), (C, why)]
    assert made.told == [("read", "Terns"), ("read", B), ("skip", f"{C}: {why}")]
    assert (made.log.funnel.read, made.reads.left) == (2, 2)


async def test_dead_links_cost_no_read_but_are_not_free_without_end(runs):
    reads = runs(settings={"max_reads": 1, "allow_any_url": True}).reads
    for number in range(4):
        with pytest.raises(ReadError):
            await reads.read(f"{A}{number}")
    assert reads.left == 1
    with pytest.raises(RefusedError, match=r"^No reads are left\.$"):
        await reads.read(B)


async def test_only_a_url_that_was_shown_is_read_and_without_its_fragment(runs):
    made = runs(A, pages={A: page(A, links=(B,)), B: page(B), C: page(C)})
    await made.reads.read(A)
    assert (await made.reads.read(f"{B}#data")).page.url == B
    with pytest.raises(RefusedError, match="Fetch only URLs from search results"):
        await made.reads.read(C)
    assert trace(made)[1:] == [(B, "read as S2"), (C, "refused: not shown to the subagent")]


async def test_two_urls_of_one_page_are_one_read_found_by_both_queries(runs):
    made = runs(results={"one": [A], "two": [A, B]}, pages={A: page(C), B: page(C)})
    for query in ("one", "two"):
        await made.searches.search(query)
    await made.reads.read(A)
    read = await made.reads.read(B)

    assert (made.reads.evidence.pages, read.aliases, read.shown) == ([read], {A, B}, set())
    assert made.reads.found_by(read) == ["one", "two"]


async def test_reading_the_first_few_passes_over_dead_links_and_copies(runs):
    dead, spare = "https://dead.test/", "https://spare.test/"
    urls = [A, dead, B, C, D, spare]
    pages = {A: page(A), B: page(A), C: page(C), D: page(D), spare: page(spare)}
    reads = runs(" ".join(urls), pages=pages).reads
    await reads.read_first(urls, 1, until=inf)
    await reads.read_first(urls, 3, until=inf)
    assert {read.page.url for read in reads.evidence.pages} == {A, C, D}


async def test_a_page_that_is_late_is_given_up_and_named(runs):
    reads = runs(A, pages={A: None}, settings={"read_timeout": 1}).reads
    await reads.read_first([A], 1, until=now() + 0.01)
    assert reads.problems([A]) == [f"{A} was not read: it ran out of time."]


async def test_a_redirect_to_a_blocked_site_is_refused(runs):
    reads = runs(A, pages={A: page(B)}, settings={"blocked_domains": ["b.test"]}).reads
    assert (await failure(reads.read(A)))[0] == "refused"


async def test_a_discarded_page_is_reached_only_by_the_callers_own_url(runs):
    pages = {A: page(ADVERT), B: page(ADVERT)}
    made = runs(B, results={"q": [A, ADVERT]}, pages=pages, criteria=CRITERIA, classifier=Sorter())
    await made.searches.search("q")

    with pytest.raises(RefusedError, match=r"^That page was discarded\.$"):
        await made.reads.read(ADVERT)
    assert await failure(made.reads.read(A)) == (
        "refused",
        "It leads to a page that was discarded.",
    )
    assert (await made.reads.read(B)).page.url == ADVERT


async def test_a_linked_page_is_classified_and_refused_if_of_a_discarded_category(runs):
    pages = {A: page(A, links=(STUDY, ADVERT)), STUDY: page(STUDY), ADVERT: page(ADVERT)}
    made = runs(A, pages=pages, criteria=CRITERIA, classifier=Sorter())
    for url in (A, STUDY):
        await made.reads.read(url)

    assert labels(made)[2] == ("docs", "study")
    assert await failure(made.reads.read(ADVERT)) == (
        "refused",
        "It is of the discarded category 'advert'.",
    )


async def test_without_criteria_a_result_keeps_its_label_and_rules_label_other_pages(runs):
    home = "https://terns.org/"
    pages = {STUDY: page(STUDY, links=(home,)), home: page(home)}
    made = runs("Terns", results={"q": [STUDY]}, pages=pages, classifier=Sorter())
    await made.searches.search("q")
    for url in (STUDY, home):
        await made.reads.read(url)
    assert labels(made) == {1: ("docs", "study"), 2: ("official", None)}
