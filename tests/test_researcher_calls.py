import asyncio

import pytest

from pi_web_research import ReadError, UsageError
from pi_web_research.testing import FakeWeb
from tests.support.reading import failure
from tests.support.runs import CRITERIA
from tests.support.scripted import GOAL, GULL, SWAN, TERN, Scripted, birds, html, run


def test_research_sync_can_be_called_again():
    web = birds()
    researcher = web.researcher()
    first = researcher.research_sync(GOAL)
    second = researcher.research_sync("bird", "gull", "deep", recent=True, domains=["gulls.test"])

    assert (first.sources[0].url, second.sources[0].url) == (TERN, GULL)
    assert [(query.recent, query.domains) for query in web.queries] == [
        (False, ()),
        (True, ("gulls.test",)),
    ]


@pytest.mark.parametrize("sync", [False, True])
def test_the_focus_picks_quotes_too(sync):
    web = FakeWeb({TERN: "# Diet\n\nFish.\n\n# Nests\n\nOn sand.\n\n# Other\n\nA tern."})
    if sync:
        report = web.researcher().research_sync("tern", "nests")
    else:
        report = asyncio.run(run(web, "none", "tern", focus="nests"))

    assert "On sand." in report.answer
    assert "Fish." not in report.answer
    assert not web.queries[0].recent


def test_research_sync_checks_the_depth_and_the_criteria():
    with pytest.raises(UsageError, match="Unknown depth"):
        birds().researcher().research_sync(GOAL, depth="medium")
    with pytest.raises(UsageError, match="Invalid criteria"):
        birds().researcher().research_sync(GOAL, criteria=CRITERIA[:1])


async def test_criteria_make_the_research_model_the_classifier():
    report = await run(birds(), Scripted(RuntimeError()), criteria=CRITERIA)
    assert report.details.classifier == "function:scripted"


async def test_closing_drops_the_cache_and_a_later_call_still_works():
    web = birds()
    researcher = web.researcher()
    for _ in range(2):
        async with researcher:
            assert (await researcher.research("swan")).sources[0].url == SWAN
    assert len(web.queries) == 2


async def test_research_sync_in_an_event_loop_names_the_fix():
    with pytest.raises(UsageError, match=r"^An event loop .* Use `await researcher\.research"):
        birds().researcher().research_sync(GOAL)


async def test_read_gives_the_whole_page_or_its_best_passages():
    filler = [f"Paragraph {n} is about nothing at all. " * 12 for n in range(40)]
    web = FakeWeb({TERN: html("Tern", *filler, "A tern can weigh 4 kg.")})
    async with web.researcher(blocked_domains=["gulls.test"]) as researcher:
        whole = await researcher.read(TERN)
        best = await researcher.read(TERN, query="What does a tern weigh?")
        with pytest.raises(ReadError, match="not a page of this FakeWeb"):
            await researcher.read(SWAN)

    assert (whole.url, whole.title, whole.header) == (TERN, "Tern", f"Title: Tern\nURL: {TERN}")
    assert len(best.text) <= 5_000 < len(whole.text)
    assert "4 kg" in best.text
    assert len(best.passages) < len(whole.passages)


@pytest.mark.parametrize(
    "rule", [{"blocked_domains": ["gulls.test"]}, {"allowed_domains": ["birds.test"]}]
)
async def test_read_keeps_to_the_domain_lists(rule):
    async with birds().researcher(**rule) as researcher:
        assert (await researcher.read(TERN)).title == "Tern"
        assert (await failure(researcher.read(GULL)))[0] == "refused"
