import asyncio
import json
from decimal import Decimal

import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from pydantic_ai import (
    Agent,
    CapabilityNamespace,
    InstrumentationSettings,
    ModelMessagesTypeAdapter,
    ToolReturnPart,
)
from pydantic_ai.capabilities import Instrumentation
from pydantic_ai.models.test import TestModel
from pydantic_ai.usage import RequestUsage, RunUsage, UsageLimits

from pi_web_research import (
    ProgressEvent,
    Report,
    Researcher,
    ToolProgressEvent,
    UsageError,
    WebResearch,
    research_tool,
)
from pi_web_research.agent.allowance import share_of
from pi_web_research.run.spending import Allowance
from pi_web_research.testing import CannedResearcher, FakeWeb, canned_report
from tests.support.clock import skipping
from tests.support.scripted import GOAL, TERN, Scripted, birds, fetch, html, research

ANSWER = "A tern weighs 4 kg [S1.1]."


def subagent(**arguments):
    """Reads the tern's page and answers, however many runs share it."""
    return Scripted(lambda messages: fetch(TERN) if len(messages) == 1 else ANSWER, **arguments)


def as_capability(*arguments, **keywords):
    return {"capabilities": [WebResearch(*arguments, **keywords)]}


def as_tool(*arguments, **keywords):
    return {"tools": [research_tool(*arguments, **keywords)]}


def reports(messages):
    parts = [part for message in messages for part in message.parts]
    return [p.metadata for p in parts if isinstance(p, ToolReturnPart) and p.metadata]


both_ways = pytest.mark.parametrize("attach", [as_capability, as_tool])


@both_ways
async def test_the_parent_sees_one_tool_and_only_the_reports_text(attach):
    web = FakeWeb({TERN: html("Tern", "A tern can weigh 4 kg.", "<h2>More</h2>MARKER")})
    parent, child = Scripted(research(), "Done."), subagent()
    agent = Agent(parent, instructions="PRIVATE", **attach(child, settings=web.settings()))
    result = await agent.run("PRIVATE question")

    (tool,) = parent.infos[0].function_tools
    schema = tool.parameters_json_schema
    assert (tool.name, schema["required"]) == ("research", ["goal"])
    assert list(schema["properties"]) == ["goal", "focus", "depth", "criteria"]
    assert '"enum": ["quick", "deep"]' in json.dumps(schema)
    assert schema["properties"]["depth"]["default"] == "quick"
    assert all(field["description"] for field in schema["properties"].values())

    (report,) = reports(result.all_messages())
    assert (report.status, parent.told()) == ("verified", [report.text])
    assert "MARKER" in child.everything
    assert "MARKER" not in parent.everything
    assert "PRIVATE" not in child.everything

    (restored,) = reports(ModelMessagesTypeAdapter.validate_json(result.all_messages_json()))
    assert Report.model_validate(restored) == report


async def test_bad_input_is_a_retry_and_loose_input_is_accepted():
    canned = CannedResearcher()
    criteria = json.dumps([{"category": name, "description": "d"} for name in "ab"])
    parent = Scripted(
        research(" "),
        research(criteria="[1"),
        research(focus="kg", depth="DEEP", criteria=criteria),
        "Done.",
    )
    await Agent(parent, **as_capability(researcher=canned)).run("Go")

    assert "The goal is empty." in parent.told(1)[0]
    assert "Invalid criteria: they are not JSON" in parent.told(2)[0]
    (request,) = canned.requests
    assert (request.focus, request.depth, len(request.criteria)) == ("kg", "deep", 2)


@pytest.mark.parametrize(
    ("attach", "kind"), [(as_capability, ProgressEvent), (as_tool, ToolProgressEvent)]
)
async def test_progress_is_on_the_parents_stream(attach, kind):
    agent = Agent(TestModel(), **attach("none", settings=FakeWeb({}).settings()))
    async with agent.run_stream_events("Go") as stream:
        events = [event async for event in stream if isinstance(event, kind)]
    assert [event.progress.stage for event in events] == ["search", "results", "fallback", "done"]


async def test_tokens_and_cost_count_for_the_parent_but_requests_do_not():
    def usage():
        return RequestUsage(input_tokens=100, output_tokens=10, cost=Decimal("0.01"))

    parent = Scripted([research(f"tern {n}") for n in range(10)], "Done.", usage=usage)
    agent = Agent(parent, **as_capability(subagent(usage=usage), settings=birds().settings()))
    result = await agent.run("Go", usage_limits=UsageLimits(request_limit=2, tool_calls_limit=10))

    assert [report.status for report in reports(result.all_messages())] == ["verified"] * 10
    assert (result.usage.requests, result.usage.input_tokens) == (2, 3_200)
    assert result.usage.cost == Decimal("0.32")
    assert reports(result.all_messages())[0].details.cost.model == 0.02


async def test_parallel_calls_share_the_parents_limit_and_leave_it_an_answer():
    child = Scripted(fetch(TERN), usage=lambda: RequestUsage(input_tokens=900, output_tokens=10))
    parent = Scripted([research(f"tern {n}") for n in range(5)], "Done.")
    agent = Agent(parent, **as_capability(child, settings=birds().settings()))
    result = await agent.run("Go", usage_limits=UsageLimits(total_tokens_limit=20_000))

    assert result.output == "Done."
    assert 5 * 910 < result.usage.total_tokens < 20_000
    for report in reports(result.all_messages()):
        assert report.text.startswith("No synthesis: the token or cost limit left too little")


def test_shares():
    limits = UsageLimits(
        total_tokens_limit=101_000,
        input_tokens_limit=8_800,
        output_tokens_limit=1_200,
        cost_limit=Decimal(3),
    )
    used = RunUsage(input_tokens=800, output_tokens=200, cost=Decimal(1))
    assert share_of(limits, used, calls=2, history=1_000) == Allowance(35_000, 2_500, 350, 0.7)
    assert share_of(limits, used, calls=2, history=9_000).input_tokens == 0
    for no_limits in (None, UsageLimits()):
        assert share_of(no_limits, used, calls=2, history=1) == Allowance()


async def test_the_research_ends_within_the_parents_timeout(monkeypatch):
    # Of the parent's 100 s the research gets 70, and its model 62.
    skip = skipping(monkeypatch)
    child = Scripted(lambda _: skip(62) or asyncio.Event().wait())
    agent = Agent(
        Scripted(research(), "Done."), **as_capability(child, settings=birds().settings())
    )
    result = await agent.run("Go", timeout=100)
    assert reports(result.all_messages())[0].status == "no_synthesis"


@both_ways
async def test_the_subagent_is_in_the_parents_trace(attach):
    spans, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(spans))
    tracing = Instrumentation(settings=InstrumentationSettings(tracer_provider=provider))
    agent = Agent(Scripted(research(), "Done."), **attach(subagent(), settings=birds().settings()))
    await agent.run("Go", capabilities=[tracing])

    by_name = {span.name: span for span in spans.get_finished_spans()}
    child = by_name["invoke_agent researcher"]
    assert child.parent.span_id == by_name["execute_tool research"].context.span_id
    assert by_name["execute_tool fetch_url"].context.trace_id == child.context.trace_id


async def test_with_no_model_given_the_parents_does_the_research():
    model = Scripted(research(), fetch(TERN), ANSWER, "Done.")
    result = await Agent(model, **as_capability(settings=birds().settings())).run("Go")
    assert reports(result.all_messages())[0].status == "verified"


@pytest.mark.parametrize(("attach", "searches"), [(as_capability, 2), (as_tool, 4)])
async def test_a_researcher_lives_for_a_run_or_a_call_and_is_closed(attach, searches, monkeypatch):
    closed, aclose = [], Researcher.aclose
    monkeypatch.setattr(Researcher, "aclose", lambda self: closed.append(self) or aclose(self))
    web = birds()
    turns = [research(focus="kg"), research(focus="lb"), "Done."]
    agent = Agent(Scripted(*turns, *turns), **attach("none", settings=web.settings()))
    await agent.run("Go")
    await agent.run("Go")
    assert (len(web.queries), len(closed)) == (searches, searches)


@both_ways
async def test_each_tenant_can_have_its_own_researcher(attach):
    tenants = {name: CannedResearcher(canned_report(f"For {name} [1].")) for name in "ab"}

    async def choose(ctx):
        return tenants[ctx.deps]

    for name, chooser in (("a", choose), ("b", lambda ctx: tenants[ctx.deps])):
        parent = Scripted(research(), "Done.")
        await Agent(parent, **attach(researcher=chooser)).run("Go", deps=name)
        assert parent.told()[0].startswith(f"For {name} [1].")


@both_ways
def test_a_researcher_and_its_settings_cannot_both_be_given(attach):
    for extra in ({"model": "none"}, {"settings": birds().settings()}):
        with pytest.raises(UsageError, match="Pass them to the Researcher instead"):
            attach(researcher=CannedResearcher(), **extra)


async def test_the_users_words_are_passed_on_when_asked():
    web, child = birds(), subagent()
    settings = web.settings(pass_user_message=True)
    agent = Agent(Scripted(research(), "Done."), **as_capability(child, settings=settings))
    await agent.run(["Quanto pesa o Trinta-Réis?"])

    assert web.queries[0].text == f"Trinta-Réis {GOAL}"
    assert "their names): Quanto pesa o Trinta-Réis?" in child.told(0)[0]


async def test_it_loads_from_a_yaml_spec(tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/tern.md").write_text("# Tern\n\nA tern can weigh 4 kg.")
    spec = tmp_path / "agent.yaml"
    spec.write_text(
        "model: test\ncapabilities:\n  - WebResearch:\n      model: none\n"
        f"      settings:\n        docs: {tmp_path / 'docs'}\n"
    )
    namespace = CapabilityNamespace(entry_points="pydantic_ai.capabilities")
    agent = Agent.from_file(spec, capability_namespace=namespace)
    result = await agent.run("Go", model=Scripted(research(), "Done."))
    assert [source.url for source in reports(result.all_messages())[0].sources] == ["docs:tern.md"]


def test_its_toolset_goes_by_the_id_in_the_spec():
    assert WebResearch.from_spec(id="mine").get_toolset().wrapped.id == "mine"
