"""The pages that a `Researcher` has read serve its later calls, on any event loop."""

import asyncio
import copy
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from pi_web_research import Researcher, Settings
from pi_web_research.concurrency import cache

GOAL = "How much can a tern weigh?"


@pytest.fixture
def researcher(server):
    server["/search"] = {"results": [{"url": f"{server.url}/tern", "title": "Tern"}]}
    server["/tern"] = "<title>Tern</title><p>A tern can weigh 4 kg. It eats fish.</p>"
    settings = Settings.isolated(
        providers=["searxng"], base_urls={"searxng": server.url}, allow_private=["127.0.0.1"]
    )
    return Researcher("none", settings=settings)


def closing(researcher, call):
    async def once():
        async with researcher:
            return await call

    return asyncio.run(once())


def test_a_sync_follow_up_downloads_nothing(researcher, server):
    first = researcher.research_sync(GOAL)
    sent = len(server.requests)
    second = researcher.research_sync("What does a tern eat?", after=first)
    assert "It eats fish" in second.text
    assert second.sources[0].retrieved == first.sources[0].retrieved
    assert [request.path for request in server.requests[sent:]] == []


def test_a_page_is_downloaded_again_once_its_time_is_up(researcher, server, monkeypatch):
    monkeypatch.setattr(cache, "LIFETIME", 0)
    researcher = Researcher("none", settings=researcher.settings)  # Its cache takes the lifetime.
    researcher.research_sync("What does a tern eat?", after=researcher.research_sync(GOAL))
    assert len(server.received("/tern")) == 2


def test_another_researcher_has_pages_of_its_own(researcher, server):
    researcher.research_sync(GOAL)
    Researcher("none", settings=researcher.settings).research_sync(GOAL)
    assert len(server.received("/tern")) == 2


def test_verify_and_read_take_the_page_that_a_research_read(researcher, server):
    researcher.research_sync(GOAL)
    claim, url = "A tern can weigh 4 kg", f"{server.url}/tern"
    assert closing(researcher, researcher.verify(f"{claim} ([source]({url})).")).status == "cited"
    assert closing(researcher, researcher.verify(f"{claim}.", [url])).status == "cited"
    assert claim in closing(researcher, researcher.read(url)).text
    assert len(server.received("/tern")) == 1


def test_two_threads_may_read_one_page_at_once(researcher, server):
    both = threading.Barrier(2, timeout=30)

    def page(_request):
        both.wait()
        return "<p>A gull can live for 30 years.</p>"

    server["/gull"] = page
    reads = [researcher.read(f"{server.url}/gull") for _ in "12"]
    with ThreadPoolExecutor() as threads:
        pages = list(threads.map(closing, [researcher] * 2, reads))
    assert [page.text for page in pages] == ["A gull can live for 30 years."] * 2


def test_a_researcher_that_holds_pages_can_be_copied(researcher):
    researcher.research_sync(GOAL)
    assert "4 kg" in copy.deepcopy(researcher).research_sync(GOAL).text
