import asyncio
import logging

import pytest
from pydantic_ai import Agent
from pydantic_ai.exceptions import ModelHTTPError

from pi_web_research import ProviderError, Researcher, Settings
from pi_web_research.run import prompts
from pi_web_research.testing import FakeWeb
from pi_web_research.types.request import parse_request
from tests.support.clock import skipping
from tests.support.runs import Index
from tests.support.scripted import GOAL, GULL, TERN, Scripted, fetch, run, search

ANSWER = "A tern weighs 4 kg [S1.1]."
PAGES = {TERN: "A tern can weigh 4 kg."}
GUIDED = {"strategy": "guided", "prefetch": False}
NO_SCHEMAS = {"supports_json_schema_output": False}


class Down(FakeWeb):
    async def search(self, query, connection):
        raise ProviderError("It broke.")


@pytest.fixture
async def take(monkeypatch):
    """Takes so many seconds, of a quick run's 90, and then gives a result."""
    skip = skipping(monkeypatch)

    async def take(seconds, result=None):
        skip(seconds)
        await asyncio.sleep(0.001)
        return result

    return take


async def test_the_first_search_has_to_answer_within_the_deadline(take):
    def slow(progress):
        return take(83) if progress.stage == "search" else None

    report = await run(FakeWeb(PAGES), "none", on_progress=slow)
    assert report.text.startswith(
        "Research failed. The search did not answer within the deadline of 90 s. "
        "PI_WEB_RESEARCH_DEADLINE gives it more.\n"
    )


async def test_a_model_that_runs_out_of_time_gives_way_to_quotes(take):
    report = await run(FakeWeb(PAGES), Scripted(fetch(TERN), lambda _: take(83, ANSWER)))
    assert report.text.startswith("No synthesis: the model ran out of time")


async def test_the_fallback_reads_nothing_past_the_deadline(take):
    def slow(progress):
        return take(90) if progress.stage == "fallback" else None

    report = await run(FakeWeb(PAGES), "none", settings={"prefetch": False}, on_progress=slow)
    assert (report.status, report.details.reads) == ("no_synthesis", 0)


async def test_a_subagent_that_looks_too_long_is_told_to_answer(take):
    def slow(progress):
        return take(60) if progress.message == "slow" else None

    web, model = FakeWeb(PAGES), Scripted(fetch(TERN), search("slow"), fetch(TERN), ANSWER)
    report = await run(web, model, on_progress=slow)
    assert model.told(2) == model.told(3) == [prompts.ANSWER_NOW]
    assert (report.status, len(web.queries)) == ("verified", 1)


async def test_a_slow_plan_is_given_up(take):
    web, model = FakeWeb(PAGES), Scripted(lambda _: take(19, '{"queries": ["tern"]}'))
    report = await run(web, model, "Sterna?", settings=GUIDED)
    assert (report.status, len(web.queries)) == ("failed", 1)


async def test_a_guided_run_stops_searching_in_time(take):
    def slow(progress):
        return take(60) if progress.message == "slow" else None

    model = Scripted('{"queries": ["slow"]}')
    report = await run(FakeWeb(PAGES), model, "Sterna?", settings=GUIDED, on_progress=slow)
    assert report.warnings[0].startswith("A search failed: The search did not answer within")


async def test_a_page_of_the_goal_is_read_though_every_search_fails():
    model = Scripted(search("more"), ANSWER)
    report = await run(Down(PAGES), model, f"{GOAL} {TERN}")
    [warning] = report.warnings
    assert (report.status, warning[:17], "It broke." in warning) == (
        "verified",
        "A search failed: ",
        True,
    )


async def test_a_change_of_strategy_and_a_correction_are_told_and_traced():
    refusal, told = ModelHTTPError(400, "m", "no tools"), []
    model = Scripted(refusal, "It weighs 9 kg [S1.1].", ANSWER, profile=NO_SCHEMAS)
    report = await run(FakeWeb(PAGES), model, on_progress=told.append)

    assert [(p.stage, p.message) for p in told if p.stage in ("write", "check")] == [
        ("write", f"researching with {report.details.model}"),
        ("write", f"writing with {report.details.model}"),
        ("check", "checking the statements"),
        ("check", "asking for a correction"),
        ("check", "checking the statements"),
    ]
    assert [s.outcome for s in report.details.trace if s.subject == report.details.model] == [
        f"the model answered HTTP 400: {refusal}",
        "read nothing, so code guides it",
    ]


async def test_a_guided_answer_earns_a_correction_though_the_subagents_had_one():
    uncited, wrong = "It weighs 9 kg.", "It weighs 9 kg [S1.1]."
    model = Scripted(uncited, uncited, wrong, ANSWER, profile=NO_SCHEMAS)
    assert (await run(FakeWeb(PAGES), model)).answer == "A tern weighs 4 kg [1]."


async def test_a_models_failure_is_logged_with_its_traceback(caplog):
    error = RuntimeError("Broken.")
    with caplog.at_level(logging.DEBUG, "pi_web_research"):
        await run(FakeWeb({}), Scripted(error))
    logged = [record for record in caplog.records if record.message == "The research model failed"]
    assert [record.exc_info[1] for record in logged] == [error]


async def test_when_every_result_is_discarded_the_report_says_why_and_what_to_do():
    web = Index({GOAL: [TERN, "https://other.test/"]})
    domains = {"blocked_domains": ["birds.test"], "allowed_domains": ["gulls.test"]}
    async with Researcher("none", settings=Settings.isolated(providers=[web], **domains)) as it:
        report = await it.research(GOAL)
    assert report.text.startswith(
        "Research failed. Every result was discarded (blocked domain; outside the allowed domains)."
        " Reword the goal, or loosen the criteria or the domain lists.\n"
    )


async def test_a_failure_names_each_page_of_the_goal_once():
    urls = ["https://a.test/", "https://b.test/"]
    report = await run(FakeWeb({}), "none", " ".join(urls))
    causes = " ".join(f"`{u}` was not read: `{u}` is not a page of this FakeWeb." for u in urls)
    assert report.text.startswith(f"Research failed. {causes}\n")
    assert report.warnings == []


async def test_a_bare_search_asks_the_provider_named_and_warns_of_one_that_failed():
    settings = Settings.isolated(providers=[Down({}), Index({GOAL: [TERN]})])
    async with Researcher("none", settings=settings) as researcher:
        any_one = await researcher.search(parse_request(GOAL))
        named = await researcher.search(parse_request(GOAL), provider="fake")

    assert [result.url for result in any_one.results] == [TERN]
    assert "It broke." in any_one.warnings[0]
    assert "It broke." in named.failure
    assert named.funnel.results == 0


async def test_an_analysis_goes_on_without_a_page_that_is_late(monkeypatch):
    class Stalling(FakeWeb):
        async def open(self, url, connection):
            if url == GULL:
                await asyncio.Event().wait()
            return await super().open(url, connection)

    def listen(progress):
        skip(7 if progress.stage == "read" else 0)

    skip = skipping(monkeypatch)
    async with Stalling(PAGES).researcher(deadline=10, read_timeout=60) as researcher:
        report = await researcher.analyze([TERN, GULL], GOAL, on_progress=listen)
    assert (report.status, report.reason) == ("no_synthesis", "no model was used")
    assert report.warnings[0] == f"{GULL} was not read: it ran out of time."
    assert (report.details.funnel.results, report.details.funnel.read) == (2, 1)


async def test_an_answer_stands_when_its_correction_fails_and_the_trace_says_both():
    model = Scripted("It weighs 9 kg [S1.1].", ModelHTTPError(429, "m"))
    report = await run(FakeWeb(PAGES), model)
    fault, failure = report.details.trace[-2:]

    assert (report.status, fault.kind, "9 kg" in fault.subject) == ("partial", "check", True)
    assert "4 kg" in fault.outcome
    assert (failure.kind, failure.subject) == ("model", "correction")
    assert failure.outcome.startswith("the model answered HTTP 429 (it is rate limited")
    assert [message.kind for message in model.calls[1]] == ["request"]
    assert "F1: It weighs 9 kg." in model.told()[0]


async def test_a_correction_that_comes_too_late_is_not_waited_for(take):
    model = Scripted("It weighs 9 kg [S1.1].", lambda _: take(83, ANSWER))
    assert (await run(FakeWeb(PAGES), model)).status == "partial"


@pytest.mark.parametrize(
    ("settings", "turns", "names"),
    [
        ({}, [search("tern"), fetch(TERN), ANSWER], ["researcher"]),
        (GUIDED, ['{"queries": ["tern"]}', ANSWER], ["plan", "writer"]),
    ],
)
async def test_each_agent_has_its_name_for_a_trace_and_the_users_instructions(
    settings, turns, names, monkeypatch
):
    named, agent_run = [], Agent.run
    monkeypatch.setattr(
        Agent, "run", lambda agent, *a, **k: named.append(agent.name) or agent_run(agent, *a, **k)
    )
    model = Scripted(*turns, profile=NO_SCHEMAS)
    await run(FakeWeb(PAGES), model, "Sterna?", settings=settings | {"extra_instructions": "Hi."})
    assert named == names
    assert all("\nHi." in info.instructions for info in model.infos)


async def test_an_answer_from_no_page_gives_way_to_quotes_when_no_time_is_left_to_guide(take):
    model = Scripted(lambda _: take(60, "It is light."))
    report = await run(FakeWeb(PAGES), model, settings={"prefetch": False})
    assert (report.status, report.reason) == ("no_synthesis", "the model read no page")
    assert (report.details.strategy, report.sources[0].url) == ("agent", TERN)


async def test_an_outage_is_followed_by_the_named_page_that_could_not_be_read():
    report = await run(Down({}), "none", f"{GOAL} {TERN}")
    assert "It broke." in report.reason
    assert report.reason.endswith(f". {TERN} was not read: {TERN} is not a page of this FakeWeb.")


@pytest.mark.parametrize(("model", "reads"), [("none", 1), (Scripted(ANSWER), 0)])
async def test_a_named_page_costs_a_model_none_of_its_reads(model, reads):
    assert (await run(FakeWeb(PAGES), model, f"{GOAL} {TERN}")).details.reads == reads


async def test_an_analysis_leaves_a_large_models_reply_unbounded():
    model = Scripted(ANSWER)
    async with FakeWeb(PAGES).researcher(model) as researcher:
        report = await researcher.analyze([TERN], GOAL)
    assert (report.status, report.details.strategy) == ("verified", "agent")
    assert "max_tokens" not in (model.infos[0].model_settings or {})


@pytest.mark.parametrize(
    ("goal", "profile", "calls"),
    [("Sterna?", NO_SCHEMAS, 1), (GOAL, {"supports_json_schema_output": True}, 2 + 1)],
)
async def test_a_plan_that_is_not_json_gets_no_second_try_and_an_answer_gets_one(
    goal, profile, calls
):
    model = Scripted(ANSWER, profile=profile)
    await run(FakeWeb(PAGES), model, goal, settings=GUIDED)
    assert len(model.calls) == calls
