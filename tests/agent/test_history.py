import gc
import weakref
from datetime import timedelta

import pytest
from pydantic_ai import Agent, ModelMessagesTypeAdapter, ToolCallPart
from pydantic_ai.capabilities import PrefixTools
from pydantic_ai.usage import RequestUsage

from pi_web_research import WebResearch, research_tool
from pi_web_research.agent.history import turns_in
from pi_web_research.run.repeats import ADVICE, REPEATED
from pi_web_research.testing import CannedResearcher, canned_report
from tests.support.scripted import GOAL, TERN, Scripted, birds, fetch, research


async def converse(researcher, *turns, history=None):
    agent = Agent(Scripted(*turns, "Done."), capabilities=[WebResearch(researcher=researcher)])
    return await agent.run("Go", message_history=history)


def reports(result):
    return [p.metadata for m in result.new_messages() for p in m.parts if hasattr(p, "metadata")]


def reloaded(result):
    return ModelMessagesTypeAdapter.validate_json(result.all_messages_json())


@pytest.mark.parametrize("bare", [False, True])
async def test_repeats_in_a_step_and_across_steps_are_billed_once(bare):
    child = Scripted(
        fetch(TERN), "A tern weighs 4 kg [S1.1].", usage=lambda: RequestUsage(output_tokens=10)
    )
    parent = Scripted(
        [research(), research(GOAL.upper())],
        research(f"Please, {GOAL}"),
        "Done.",
        usage=lambda: RequestUsage(input_tokens=1, output_tokens=1),
    )
    settings = birds().settings()
    if bare:
        agent = Agent(parent, tools=[research_tool(child, settings=settings)])
    else:
        agent = Agent(parent, capabilities=[WebResearch(child, settings=settings)])
    result = await agent.run("Go")

    assert sorted(r.details.output_tokens for r in reports(result)) == [0, 0, 30]
    assert (len(child.calls), result.usage.output_tokens) == (2, 33)
    assert parent.told()[0].startswith(f"Warning: {REPEATED}\n\nA tern weighs 4 kg [1].")


async def test_a_reloaded_history_remembers_and_another_conversation_does_not():
    first = await converse(CannedResearcher(), [research(focus="kg"), research(depth="DEEP")])
    other = CannedResearcher()
    calls = [research(focus="KG"), research(depth="deep"), research()]
    again = await converse(other, calls, history=reloaded(first))
    assert [report.warnings for report in reports(again)] == [[REPEATED], [REPEATED], []]
    assert reports(await converse(other, research()))[0].warnings == []


async def test_a_failed_report_and_a_lost_one_are_researched_again():
    canned = CannedResearcher(canned_report("Down.", status="failed"), canned_report())
    history = reloaded(await converse(canned, research(), research()))
    assert len(canned.requests) == 2
    history[-2].parts[0].metadata = None
    await converse(canned, research(), history=history)
    assert len(canned.requests) == 3


async def test_two_research_tools_do_not_answer_for_each_other():
    one, two = CannedResearcher(), CannedResearcher()
    prefixed = ToolCallPart("my_research", {"goal": GOAL})
    capabilities = [PrefixTools(WebResearch(researcher=two), "my")]
    parent = Scripted(research(), prefixed, prefixed, "Done.")
    await Agent(parent, tools=[research_tool(researcher=one)], capabilities=capabilities).run("Go")
    assert (len(one.requests), len(two.requests)) == (1, 1)


async def test_no_report_outlives_its_history():
    tool = research_tool("none", settings=birds().settings())
    agent = Agent(Scripted(research(), "Done."), tools=[tool])
    report = weakref.ref(reports(await agent.run("Go"))[0])
    agent.model.calls.clear()
    gc.collect()
    gc.collect()
    assert report() is None


@pytest.mark.parametrize("lost", ["the call", "its goal"])
async def test_a_report_whose_request_was_trimmed_away_is_forgotten(lost):
    canned = CannedResearcher()
    messages = reloaded(await converse(canned, research()))
    assert len(list(turns_in(messages, "research"))) == 1
    if lost == "the call":
        del messages[:2]
    else:
        messages[1].parts[0].args = {}
    assert list(turns_in(messages, "research")) == []


async def test_a_run_needs_no_prompt_from_a_user():
    capability = WebResearch(researcher=CannedResearcher())
    parent = Scripted(research(), research(), "Done.")
    result = await Agent(parent, instructions="Research.", capabilities=[capability]).run()
    assert [report.warnings for report in reports(result)] == [[], [REPEATED]]


def braking():
    canned = CannedResearcher()
    canned.settings = birds().settings(brake=True)
    return canned


async def test_the_brake_is_opt_in_and_lets_go_when_the_user_speaks():
    calls = [research(f"tern {n}") for n in range(5)]
    assert [r.warnings for r in reports(await converse(CannedResearcher(), *calls))] == [[]] * 5

    result = await converse(canned := braking(), *calls)
    assert [r.warnings for r in reports(result)[:4]] == [[], [], [ADVICE], [ADVICE]]
    assert (reports(result)[4].status, len(canned.requests)) == ("failed", 4)
    (report,) = reports(await converse(canned, calls[4], history=reloaded(result)))
    assert (report.status, report.warnings) == ("verified", [])


async def test_parallel_calls_and_slow_ones_are_no_chain():
    calls = [research(f"tern {n}") for n in range(6)]
    assert [r.warnings for r in reports(await converse(braking(), calls))] == [[]] * 6

    def after_a_pause(messages):
        for dated in (item for m in messages for item in (m, *m.parts)):
            if getattr(dated, "timestamp", None):
                dated.timestamp -= timedelta(seconds=31)
        return calls[2]

    result = await converse(braking(), *calls[:2], after_a_pause)
    assert [r.warnings for r in reports(result)] == [[]] * 3
