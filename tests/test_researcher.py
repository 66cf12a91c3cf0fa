import asyncio
import logging
from datetime import date

import pytest
from pydantic_ai import models
from pydantic_ai.exceptions import ModelHTTPError

import pi_web_research
from pi_web_research import Report, Researcher, Settings, UsageError
from pi_web_research.testing import FakeWeb
from tests.support.clock import skipping
from tests.support.reading import until
from tests.support.scripted import GOAL, GULL, SWAN, TERN, Scripted, birds, fetch, flock, html, run
from tests.support.server import Reply


def searxng(server, *paths, **settings):
    server["/search"] = {"results": [{"url": server.url + path, "title": path} for path in paths]}
    return Settings.isolated(
        providers=["searxng"],
        base_urls={"searxng": server.url},
        allow_private=["127.0.0.1"],
        **settings,
    )


async def test_a_cited_answer_is_verified_and_laid_out():
    report = await run(birds(), Scripted(fetch(TERN), "A tern weighs 4 kg [S1.1]."))

    assert report.text == (
        "A tern weighs 4 kg [1].\n\n"
        f"Sources\n[1] Tern: {TERN}\n\n"
        f"3 results → 3 after discard → 3 read · {date.today()}"
    )
    assert (report.status, report.answer, str(report)) == (
        "verified",
        "A tern weighs 4 kg [1].",
        report.text,
    )
    assert [quote.text for quote in report.sources[0].quotes] == ["A tern can weigh 4 kg."]
    assert report.warnings == ["No classifier was used, so tiers come from domain rules."]
    assert Report.model_validate_json(report.model_dump_json()) == report


async def test_details_say_what_was_spent():
    model = Scripted(fetch(TERN), "A tern weighs 4 kg [S1.1].\n\nBirds are fine.")
    details = (await run(birds(), model)).details

    assert (details.searches, details.reads, details.uncited_statements) == (1, 1, 1)
    assert (details.model, details.strategy, details.classifier) == (
        "function:scripted",
        "agent",
        None,
    )
    assert details.providers == {"fake": "3 results"}
    assert details.input_tokens > details.output_tokens > 0
    assert details.cost.model_dump() == {
        "model": None,
        "classifier": None,
        "search": 0,
        "judge": None,
    }
    assert 0 < details.seconds < 60
    assert [(step.kind, step.subject, step.outcome) for step in details.trace] == [
        ("search", GOAL, "3 results"),
        ("read", TERN, "read as S1"),
        ("read", GULL, "read as S2"),
        ("read", SWAN, "read as S3"),
    ]


async def test_a_wrong_figure_earns_one_correction_and_then_a_mark():
    model = Scripted(fetch(TERN), "A tern weighs 9 kg [S1.1].")
    report = await run(birds(), model)

    assert len(model.calls) == 3
    assert "9" in model.told()[0]
    assert report.status == "partial"
    assert report.text.startswith("Partial: ")
    assert "(unconfirmed)" in report.answer
    assert [step.kind for step in report.details.trace].count("check") == 2


async def test_a_corrected_answer_is_verified():
    model = Scripted(fetch(TERN), "It weighs 4 kg [S2.1].", "It weighs 4 kg [S1.1].")
    assert (await run(birds(), model)).status == "verified"


async def test_an_answer_stands_when_the_model_fails_to_correct_it():
    model = Scripted(fetch(TERN), "It is a bird [S1.1]. It weighs 9 kg [S1.1].", RuntimeError())
    report = await run(birds(), model)
    assert (report.status, len(report.sources)) == ("partial", 1)


async def test_a_plausible_url_is_no_source_when_the_search_found_nothing():
    report = await run(FakeWeb({}), Scripted(f"It weighs 4 kg ({TERN})."))

    assert (report.status, report.sources) == ("unverified", [])
    assert report.text.startswith("Unverified: this answer cites no page that was read.\n")
    assert TERN not in report.text


STALL = object()


@pytest.mark.parametrize(
    ("turn", "reason"),
    [
        (RuntimeError("sk-secret"), "the model failed with RuntimeError"),
        (ModelHTTPError(401, "m", "sk-secret"), "the model answered HTTP 401 (check its key)"),
        (ModelHTTPError(500, "m", "sk-secret"), "the model answered HTTP 500"),
        (STALL, "the model ran out of time (PI_WEB_RESEARCH_DEADLINE gives it more)"),
        (fetch(TERN), "the model kept calling tools and never answered"),
        ("<think>Hm.</think> ", "the model returned nothing"),
        ([], "the model gave no usable answer"),
    ],
)
async def test_a_subagent_that_fails_gives_the_raw_fallback(turn, reason, monkeypatch):
    async def stall(_):
        skipping(monkeypatch)(85)
        await asyncio.Event().wait()

    model = Scripted(fetch(TERN), stall if turn is STALL else turn)
    report = await run(birds(), model, settings={"prefetch": False})

    assert report.status == "no_synthesis"
    assert report.text.startswith(f"No synthesis: {reason}. These are quotes from the pages.\n")
    assert "> The tern is a bird. A tern can weigh 4 kg." in report.text
    assert [source.url for source in report.sources] == [TERN]
    assert f"Gull: `{GULL}`" in report.text
    assert "sk-secret" not in report.model_dump_json()
    assert report.details.trace[-1].outcome.startswith(reason)


async def test_with_no_model_code_reads_the_top_results():
    report = await run(birds(pages=flock(8)), "none")

    assert report.text.startswith("No synthesis: no model was used. These are quotes")
    assert report.answer.startswith("[1]\n> The tern is a bird. A tern can weigh 4 kg.")
    assert (report.details.reads, report.details.model) == (4, None)
    assert report.sources[0].quotes[0].url.startswith(f"{TERN}#:~:text=")


async def test_a_deep_fallback_reads_more():
    assert (await run(birds(pages=flock(8)), "none", depth="deep")).details.reads == 8


async def test_a_dead_link_gives_way_to_the_next_result(server):
    server["/b"] = html("Tern", "A tern can weigh 4 kg.")
    async with Researcher("none", settings=searxng(server, "/a", "/b", max_reads=1)) as researcher:
        report = await researcher.research(GOAL)
    assert [source.url for source in report.sources] == [f"{server.url}/b"]
    assert "/a" not in report.text


async def test_when_no_page_can_be_read_the_fallback_says_why(server):
    settings = searxng(server, "/a").model_copy(update={"allow_private": ()})
    async with Researcher("none", settings=settings) as researcher:
        report = await researcher.research(GOAL)

    assert (report.status, report.sources) == ("no_synthesis", [])
    assert report.text.startswith("No synthesis: no model was used.\n\nWarning: No page could be")
    assert "PI_WEB_RESEARCH_ALLOW_PRIVATE" in report.text
    assert f"`{server.url}/a`" in report.text.partition("Other results, not read")[2]


async def test_an_outage_fails_and_does_not_read_as_no_results(server):
    settings, model = searxng(server), Scripted("From memory, 9 kg.")
    server["/search"] = Reply(status=403)
    async with Researcher(model, settings=settings) as researcher:
        report = await researcher.research(GOAL)

    assert (report.status, report.answer, report.warnings) == ("failed", "", [])
    assert report.text.startswith("Research failed. ")
    assert "search.formats" in report.text


async def test_a_url_in_the_goal_is_read_through_an_outage_and_despite_robots(server):
    settings = searxng(server)
    server["/search"] = Reply(status=403)
    server["/robots.txt"] = Reply(b"User-agent: *\nDisallow: /")
    server["/tern"] = html("Tern", "A tern can weigh 4 kg.")
    async with Researcher("none", settings=settings) as researcher:
        report = await researcher.research(f"What does a tern weigh, by {server.url}/tern?")
        missing = await researcher.research(f"What does {server.url}/gone say?")

    assert (report.status, report.sources[0].title) == ("no_synthesis", "Tern")
    assert (report.warnings, report.details.searches) == ([], 0)
    assert missing.status == "failed"
    assert "/gone` was not read: " in missing.text


async def test_robots_is_obeyed_for_results(server):
    server["/robots.txt"] = Reply(b"User-agent: *\nDisallow: /")
    async with Researcher("none", settings=searxng(server, "/tern")) as researcher:
        report = await researcher.research(GOAL)
    assert "robots.txt" in report.text
    assert not server.received("/tern")


async def test_a_stalled_search_ends_by_the_deadline(server, monkeypatch):
    settings = searxng(server, deadline=5)
    server["/search"] = server.stall
    async with Researcher("none", settings=settings) as researcher:
        task = asyncio.create_task(researcher.research(GOAL))
        await until(lambda: server.received("/search") or task.done())
        skipping(monkeypatch)(4)
        report = await task
    assert report.status == "failed"
    assert "did not answer within the deadline of 5 s" in report.text


async def test_no_results_and_all_discarded_are_told_apart():
    nothing = await run(FakeWeb({}), "none")
    blocked = await run(birds(), "none", settings={"blocked_domains": ["test"]})

    assert nothing.text.startswith("Research failed. The search worked, but found no results.")
    assert blocked.text.startswith("Research failed. Every result was discarded (")
    assert str(blocked.details.funnel) == "3 results → 0 after discard → 0 read"
    assert {step.subject for step in blocked.details.trace if step.kind == "discard"} == {
        TERN,
        GULL,
        SWAN,
    }


async def test_recent_and_domains_reach_the_provider_and_bound_the_results():
    web = birds()
    report = await run(web, "none", "Which bird?", recent=True, domains=["HTTPS://Gulls.test/"])

    assert (web.queries[0].recent, web.queries[0].domains) == (True, ("gulls.test",))
    assert web.queries[0].goal == "Which bird?"
    assert web.opened == [GULL]
    assert [source.url for source in report.sources] == [GULL]


async def test_recent_uses_no_cache(server):
    server["/tern"] = html("Tern", "A tern can weigh 4 kg.")
    async with Researcher("none", settings=searxng(server, "/tern")) as researcher:
        for recent in (False, False, True):
            await researcher.research(GOAL, recent=recent)
    assert (len(server.received("/search")), len(server.received("/tern"))) == (2, 2)


async def test_cancelling_a_stalled_fetch_leaves_nothing_running(server):
    server["/slow"] = server.stall
    model = Scripted(fetch(f"{server.url}/slow"), "Unasked.")
    async with Researcher(model, settings=searxng(server, "/slow", prefetch=False)) as researcher:
        before = asyncio.all_tasks()
        task = asyncio.create_task(researcher.research(GOAL))
        while not (server.received("/slow") and model.calls):  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        assert asyncio.all_tasks() == before
    assert len(model.calls) == 1


async def test_near_the_deadline_the_subagent_is_told_to_answer(server, monkeypatch):
    server["/slow"], server["/tern"] = server.stall, html("Tern", "A tern can weigh 4 kg.")
    calls = [fetch(f"{server.url}/tern"), fetch(f"{server.url}/slow")]
    model = Scripted(*calls, "A tern weighs 4 kg [S1.1].")
    settings = searxng(server, "/tern", "/slow", prefetch=False, deadline=100, read_timeout=200)
    async with Researcher(model, settings=settings) as researcher:
        task = asyncio.create_task(researcher.research(GOAL))
        await until(lambda: server.received("/slow"))
        skipping(monkeypatch)(65)
        report = await task

    assert model.told() == ["Stop searching and reading: answer now, with what you have."]
    assert report.status == "verified"


async def test_progress_goes_to_both_callbacks_and_a_broken_one_does_no_harm(caplog):
    seen = []

    async def note(progress):
        seen.append((progress.stage, progress.message, progress.funnel.read))

    model = Scripted(fetch(TERN), "A tern weighs 4 kg [S1.1].")
    settings = birds().settings(max_reads=1)
    async with Researcher(model, settings=settings, on_progress=note) as researcher:
        report = await researcher.research(GOAL, on_progress=lambda _: 1 / 0)

    assert seen == [
        ("search", GOAL, 0),
        ("results", "3 found, 3 kept by rules", 0),
        ("read", "Tern", 1),
        ("write", "researching with function:scripted", 1),
        ("check", "checking the statements", 1),
        ("done", "3 results → 3 after discard → 1 read", 1),
    ]
    assert report.status == "verified"
    assert caplog.messages == ["The progress callback failed"] * 6


async def test_logs_hold_no_goal_or_page_text(caplog):
    caplog.set_level(logging.INFO, "pi_web_research")
    await run(birds(), Scripted(fetch(TERN), RuntimeError(GOAL)))
    assert "tern" not in caplog.text.lower()


async def test_bad_input_costs_no_search():
    web = birds()
    with pytest.raises(UsageError, match="Unknown depth"):
        await run(web, "none", depth="medium")
    assert web.queries == []


async def test_forbidden_model_requests_raise(monkeypatch):
    monkeypatch.setattr(models, "ALLOW_MODEL_REQUESTS", False)
    model = Scripted(lambda _: models.check_allow_model_requests())
    for strategy in ("agent", "guided"):
        with pytest.raises(RuntimeError, match="ALLOW_MODEL_REQUESTS"):
            await run(birds(), model, settings={"strategy": strategy})


async def test_analyze_cites_the_pages_and_names_those_that_failed_or_moved(server):
    server["/tern"] = html("Tern", "A tern can weigh 4 kg.")
    server["/old"] = Reply(status=301, headers={"location": "/gull"})
    server["/gull"] = html("Gull", "A gull can weigh 2 kg.")
    model = Scripted("Terns weigh 4 kg [S1.1], gulls 2 kg [S3.1].")
    urls = [f"{server.url}/{path}" for path in ("tern", "gone", "old")]
    async with Researcher(model, settings=searxng(server)) as researcher:
        report = await researcher.analyze(urls, "Compare the weights")

    assert (report.status, report.answer) == ("verified", "Terns weigh 4 kg [1], gulls 2 kg [2].")
    assert report.warnings[0].startswith(f"{urls[1]} was not read: ")
    assert report.warnings[1:] == [f"{urls[2]} moved to {server.url}/gull"]
    assert str(report.details.funnel) == "3 results → 3 after discard → 2 read"
    assert (model.infos[0].function_tools, server.received("/search")) == ([], [])


async def test_analyze_shares_a_small_context_among_the_pages():
    long = [f"Fact {n} about this bird is dull. " * 10 for n in range(100)]
    web = FakeWeb({TERN: html("T", *long), GULL: html("G", *long), SWAN: html("S", "Short.")})
    model = Scripted("Dull [S1.1].")
    async with web.researcher(model, context_size=4096) as researcher:
        await researcher.analyze([TERN, GULL, SWAN], "Compare the birds")

    tern, gull, swan = model.told(0)[0].split("</web_content>")[:3]
    assert 2_000 < len(tern) < 4_500
    assert 2_000 < len(gull) < 4_500
    assert "Short." in swan


async def test_analyze_without_a_model_or_a_page():
    seen = []
    async with birds().researcher(max_reads=1) as researcher:
        quoted = await researcher.analyze([TERN, GULL], "weigh", on_progress=seen.append)
        failed = await researcher.analyze(["https://gone.test/"], "weigh")
    assert (quoted.status, quoted.sources[0].url) == ("no_synthesis", TERN)
    assert (seen[-1].stage, seen[-1].funnel.read) == ("done", 2)
    assert failed.text.startswith("Research failed. None of the pages could be read.\n\nWarning:")


def test_the_public_names():
    assert sorted(pi_web_research.__all__) == [
        *("Claim", "Connection", "Criterion", "Document", "OpenAISearch", "Page", "Progress"),
        *("ProgressEvent", "Provider", "ProviderError", "Query", "ReadError", "Report"),
        *("Researcher", "Ruling", "SearchResult", "Settings", "Source", "Statement", "StopGuard"),
        *("ToolProgressEvent", "UsageError", "WebResearch", "WebTools"),
        *("check_answer", "discover_capabilities", "research_tool"),
    ]
    for name in dir(pi_web_research):
        assert getattr(pi_web_research, name).__name__ == name
    with pytest.raises(AttributeError, match="has no attribute 'Nothing'"):
        _ = pi_web_research.Nothing
