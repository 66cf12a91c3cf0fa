import asyncio
import json

import pytest

from pi_web_research import Report, Researcher, Settings, Source, UsageError
from pi_web_research.testing import FakeWeb
from tests.support.clock import skipping
from tests.support.scripted import GOAL, GULL, TERN, Scripted, birds, html, run, search
from tests.support.server import Reply

ANSWER = "A tern weighs 4 kg [S1.1]."


def earlier(*urls):
    sources = [Source(url=url, title="SECRET title") for url in urls]
    return Report(text="SECRET", answer="SECRET", status="verified", goal=GOAL, sources=sources)


async def test_a_follow_up_starts_from_the_cited_pages_and_costs_no_request(server):
    server["/search"] = {"results": [{"url": f"{server.url}/tern", "title": "Tern"}]}
    server["/tern"] = html("Tern", "A tern can weigh 4 kg. It eats fish.")
    settings = Settings.isolated(
        providers=["searxng"], base_urls={"searxng": server.url}, allow_private=["127.0.0.1"]
    )
    model = Scripted(ANSWER, "It eats fish [S1.1].")
    async with Researcher(model, settings=settings) as researcher:
        first = await researcher.research(GOAL)
        second = await researcher.research("And what does it eat?", after=first)

    assert (second.status, second.details.searches) == ("verified", 0)
    assert str(second.details.funnel) == "1 result → 1 after discard → 1 read"
    assert GOAL in model.told()[0]
    assert [len(server.received(path)) for path in ("/search", "/tern", "/robots.txt")] == [1, 1, 1]


async def test_only_the_goal_and_the_urls_cross_and_the_subagent_may_search():
    web, model = birds(), Scripted(search("gull"), ANSWER)
    await run(web, model, "And the gull?", after=earlier(TERN))
    assert "SECRET" not in model.everything
    assert [query.text for query in web.queries] == ["gull"]


async def test_the_pages_are_read_under_this_researchers_rules(server):
    server["/robots.txt"] = Reply(b"User-agent: *\nDisallow: /")
    urls = [f"{server.url}/tern", "https://blocked.test/", "file:///etc/hostname"]
    settings = Settings.isolated(allow_private=["127.0.0.1"], blocked_domains=["blocked.test"])
    server["/search"] = {"results": []}
    settings = settings.model_copy(
        update={"providers": ("searxng",), "base_urls": {"searxng": server.url}}
    )
    async with Researcher("none", settings=settings) as researcher:
        report = await researcher.research("And its food?", after=earlier(*urls))

    assert (report.status, server.received("/tern")) == ("failed", [])
    assert report.text.count("was not read") == 3
    assert {"food?", "tern"} <= set(server.received("/search")[0].query["q"].split())


async def test_a_goal_that_names_a_page_starts_from_it():
    web, model = birds(), Scripted("It lives for 30 years [S1.1].")
    report = await run(web, model, f"How long does it live, by {GULL}?")
    assert (report.status, web.queries, web.opened) == ("verified", [], [GULL])


async def test_a_guided_model_that_finds_no_answer_there_gets_a_search():
    replies = [
        {"answer": "", "passages": []},
        {"answer": "A tern weighs 4 kg.", "passages": ["S2.1"]},
    ]
    model = Scripted(*map(json.dumps, replies), profile={"supports_json_schema_output": True})
    report = await run(birds(), model, after=earlier(GULL), settings={"strategy": "guided"})
    assert (report.status, report.sources[0].url) == ("verified", TERN)


async def test_after_must_be_a_report():
    with pytest.raises(UsageError, match="`after` must be an earlier Report, not str"):
        await run(birds(), "none", after="the last one")


async def test_each_page_of_the_goal_that_was_not_read_is_named():
    report = await run(birds(), "none", f"Compare {TERN} with {GULL}", settings={"max_reads": 1})
    assert report.warnings == [f"{GULL} was not read: the run's reads went to other pages."]


async def test_a_named_page_that_hangs_leaves_time_for_a_search(monkeypatch):
    class Hanging(FakeWeb):
        async def open(self, url, connection):
            if url == GULL:
                skipping(monkeypatch)(5)
                await asyncio.Event().wait()
            return await super().open(url, connection)

    web = Hanging({TERN: "A tern can weigh 4 kg."})
    report = await run(web, Scripted(ANSWER), f"{GOAL} {GULL}", settings={"deadline": 12})
    assert (report.status, report.warnings[0]) == (
        "verified",
        f"{GULL} was not read: it ran out of time.",
    )
