"""On a real Temporal dev server, with real worker processes."""

import asyncio
import json
import os
import shutil
import socket
import subprocess
import sys
import time
import uuid
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from decimal import Decimal
from pathlib import Path

import pytest
from pydantic_ai import Agent, ModelRequest, ModelResponse, RunContext, ToolCallPart, ToolReturnPart
from pydantic_ai.capabilities import SetToolMetadata
from pydantic_ai.durable_exec.temporal import AgentPlugin, PydanticAIPlugin, TemporalDurability
from pydantic_ai.exceptions import UserError
from pydantic_ai.usage import RequestUsage, RunUsage, UsageLimits
from temporalio import workflow
from temporalio.client import Client, WorkflowFailureError
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

from pi_web_research import Report, Source, UsageError, WebResearch, research_tool
from pi_web_research.agent.durable import usage_in
from pi_web_research.run.repeats import REPEATED
from pi_web_research.testing import CannedResearcher, canned_report
from pi_web_research.types.report import Cost, Details
from tests.support.judges import is_for_the_judge, judge_reply
from tests.support.programs import missing
from tests.support.scripted import GOAL, TERN, Scripted, birds, fetch, html, research
from tests.support.testbed import is_up

EXAMPLE = Path(__file__).parents[2] / "examples/temporal_worker.py"
ANSWER = "A tern weighs 4 kg [S1.1]."
NO_MODEL = (
    "A durable run cannot borrow the parent's model. Name the research model, as in "
    'WebResearch(model="anthropic:claude-haiku-5-5"), or pass model="none".'
)
AGENTS = {}


@contextmanager
def process(*command, **arguments):
    with subprocess.Popen(command, **arguments) as running:
        try:
            yield running
        finally:
            running.kill()


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture(scope="module")
def temporal():
    if not shutil.which("temporal"):
        missing("put conda-forge's temporalio-cli on PATH")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = f"temporal server start-dev --headless --ip 127.0.0.1 --port {port} --log-level never"
    with process(*command.split(), stdout=subprocess.PIPE) as running:
        running.stdout.readline()  # It prints its addresses once it is ready.
        assert is_up(f"//127.0.0.1:{port}")
        yield f"127.0.0.1:{port}"


def completion(message):
    return {
        "id": "c",
        "object": "chat.completion",
        "created": 1,
        "model": "scripted",
        "choices": [
            {"index": 0, "finish_reason": "stop", "message": {"role": "assistant"} | message}
        ],
        "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
    }


def calling(name, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return completion({"tool_calls": [{"id": "1", "type": "function", "function": function}]})


@pytest.mark.slow
def test_a_worker_is_killed_in_mid_research_and_another_finishes(temporal, server):
    page, asked = f"{server.url}/tern", []

    def model(request):
        who = "child" if request.json["model"].endswith("mini") else "parent"
        last = request.json["messages"][-1]
        if is_for_the_judge(request.json["messages"][0]["content"]):
            return completion({"content": judge_reply(last["content"])})
        asked.append(who)
        if last["role"] != "tool":
            return (
                calling("fetch_url", url=page) if who == "child" else calling("research", goal=GOAL)
            )
        if asked == ["parent", "child", "child"]:
            return server.stall(request)
        return completion({"content": ANSWER if who == "child" else last["content"]})

    server["/v1/chat/completions"] = model
    server["/search"] = {"results": [{"url": page, "title": "Tern", "content": "A tern's weight"}]}
    server["/tern"] = html("Tern", "The tern is a bird. A tern can weigh 4 kg.")
    environment = os.environ | {
        "TEMPORAL_ADDRESS": temporal,
        "OPENAI_BASE_URL": f"{server.url}/v1",
        "OPENAI_API_KEY": "key",
        "SEARXNG_URL": server.url,
        "PI_WEB_RESEARCH_PROVIDERS": "searxng",
        "PI_WEB_RESEARCH_CLASSIFIER": "none",
        "PI_WEB_RESEARCH_ALLOW_PRIVATE": "127.0.0.1",
    }

    with ExitStack() as exits:

        def start(*arguments, **more):
            command = process(sys.executable, EXAMPLE, *arguments, env=environment, **more)
            return exits.enter_context(command)

        first, job = start(), start(GOAL, stdout=subprocess.PIPE, text=True)
        wait_until(lambda: len(asked) == 3)
        first.kill()
        start()
        output, _ = job.communicate(timeout=90)

    assert output.startswith(f"A tern weighs 4 kg [1].\n\nSources\n[1] Tern: {page}")
    # The research starts over, and the parent's first request does not.
    assert asked == ["parent", "child", "child", "child", "child", "parent"]
    assert len(server.received("/search")) == 2
    assert output.endswith("\n550 tokens, research included\n")


@workflow.defn
class Job:
    @workflow.run
    async def run(
        self, name: str, tokens: int, returns_reports: bool
    ) -> tuple[list[Report], RunUsage]:
        limits = UsageLimits(total_tokens_limit=tokens)
        result = await AGENTS[name].run("Quanto pesa o Trinta-Réis?", usage_limits=limits)
        parts = [
            part for message in result.all_messages() for part in message.parts if returns_reports
        ]
        return [p.metadata for p in parts if getattr(p, "metadata", None)], result.usage


async def durably(address, parent, *capabilities, tools=(), tokens=10**6, returns_reports=True):
    name = uuid.uuid4().hex
    agent = AGENTS[name] = Agent(
        parent, name=name, tools=tools, capabilities=[*capabilities, TemporalDurability()]
    )
    client = await Client.connect(address, plugins=[PydanticAIPlugin()])
    async with Worker(
        client,
        task_queue=name,
        workflows=[Job],
        plugins=[AgentPlugin(agent)],
        workflow_runner=UnsandboxedWorkflowRunner(),
        max_cached_workflows=0,  # Each step replays all before it.
    ):
        job = client.execute_workflow(
            Job.run, args=[name, tokens, returns_reports], id=name, task_queue=name
        )
        return await asyncio.wait_for(job, 40)


def usage():
    return RequestUsage(input_tokens=100, output_tokens=10, cost=Decimal("0.01"))


def subagent():
    return Scripted(lambda messages: fetch(TERN) if len(messages) == 1 else ANSWER, usage=usage)


@pytest.mark.slow
async def test_repeats_are_researched_and_billed_once_however_often_it_is_replayed(temporal):
    web = birds()
    parent = Scripted(research(" "), [research(), research()], research(), "Done.", usage=usage)
    capability = WebResearch(subagent(), settings=web.settings(pass_user_message=True))
    reports, spent = await durably(temporal, parent, capability)

    assert [report.warnings[:1] == [REPEATED] for report in reports] == [False, True, True]
    assert [query.text for query in web.queries] == [f"Trinta-Réis {GOAL}"]
    assert (spent.requests, spent.total_tokens, spent.cost) == (4, 770, Decimal("0.07"))


@pytest.mark.slow
async def test_numbers_run_on_and_the_output_is_checked_however_often_it_is_replayed(temporal):
    def cite(messages):
        return "A gull [S1.1]." if "Goal: gull" in messages[0].parts[0].content else ANSWER

    turns = [research("tern"), research("gull")], research("gull"), "It weighs 64 kg [3].", "Done."
    parent = Scripted(*turns)
    capability = WebResearch(Scripted(cite), settings=birds().settings(), check_output=True)
    reports, _ = await durably(temporal, parent, capability)

    tern, gull, again = (report.sources[0].number for report in reports)
    assert ({tern, gull}, again) == ({1, 2}, gull)
    assert f"A gull [{gull}]." in parent.told(2)[0]
    assert "failed a check against the research" in parent.told(3)[0]


@pytest.mark.slow
async def test_the_judge_reads_the_parents_answer_in_an_activity_once(temporal):
    def reading(prompt):
        return judge_reply(prompt, lambda text: "contradicted" if "never" in text else "supported")

    child = Scripted(ANSWER, judge=reading, usage=usage)
    parent = Scripted(research(), "A tern is never a bird [1].", "A tern weighs 4 kg [1].")
    capability = WebResearch(child, settings=birds().settings(), check_output=True)
    await durably(temporal, parent, capability)

    assert "A tern is never a bird." in parent.told(2)[0]
    assert len(child.judged) == 3  # The research, and the parent's two answers.


@pytest.mark.slow
async def test_a_report_is_stored_once_and_not_again_with_each_model_request(temporal):
    parent = Scripted(research("tern"), research("a tern bird"), "Done.")
    capability = WebResearch(subagent(), settings=birds().settings())
    reports, _ = await durably(temporal, parent, capability)

    sent = [p for m in parent.calls[-1] for p in m.parts if isinstance(p, ToolReturnPart)]
    assert [(p.content, p.metadata) for p in sent] == [(report.text, None) for report in reports]
    assert [r.statements[0].quotes[0].url.partition("#")[0] for r in reports] == [TERN] * 2


@pytest.mark.slow
async def test_an_answer_is_checked_when_the_conversations_quotes_exceed_a_payload(temporal):
    def report(number):
        url, fact = f"https://birds.test/{number}", f"Bird {number} can weigh 4 kg."
        quotes = [{"text": fact, "url": url}, {"text": "Tweet", "url": f"{url}#{'a' * 300_000}"}]
        source = Source(url=url, title="Bird", quotes=quotes)
        return canned_report("It flies.", sources=[source])

    reports = [report(number) for number in range(1, 9)]
    for each in reports:
        each.details.judge = "stand-in"
    wrong = "Bird 1 can weigh 4 kg (https://birds.test/1). "
    wrong += "Bird 2 can weigh 9 kg (https://birds.test/2)."
    parent = Scripted([research(f"bird {n}") for n in range(1, 9)], wrong, "Done.")
    capability = WebResearch(researcher=CannedResearcher(*reports), check_output=True)
    await durably(temporal, parent, capability, returns_reports=False)

    (correction,) = parent.told()
    assert "Bird 2 can weigh 4 kg." in correction
    assert "Bird 1" not in correction


@pytest.mark.slow
async def test_parallel_activities_share_the_parents_limit(temporal):
    child = Scripted(fetch(TERN), usage=lambda: RequestUsage(input_tokens=900, output_tokens=10))
    parent = Scripted([research(f"tern {n}") for n in range(3)], "Done.")
    capability = WebResearch(child, settings=birds().settings())
    _, spent = await durably(temporal, parent, capability, tokens=12_000)
    assert 3 * 910 < spent.total_tokens < 12_000


@pytest.mark.slow
async def test_the_bare_tool_works_too(temporal):
    tool = research_tool(subagent(), settings=birds().settings())
    (report,), _ = await durably(temporal, Scripted(research(), "Done."), tools=[tool])
    assert report.status == "verified"


@pytest.mark.slow
async def test_the_activitys_options_can_be_replaced(temporal):
    options = {
        "start_to_close_timeout": timedelta(seconds=1),
        "retry_policy": {"maximum_attempts": 1},
    }
    stuck = WebResearch(Scripted(lambda _: asyncio.sleep(3)), settings=birds().settings())
    with pytest.raises(WorkflowFailureError) as raised:
        await durably(
            temporal,
            Scripted(research()),
            stuck,
            SetToolMetadata(tools=["research"], temporal=options),
        )
    assert raised.value.cause.cause.type.name == "START_TO_CLOSE"


@pytest.mark.slow
async def test_with_no_model_the_workflow_fails_at_once_and_says_why(temporal):
    with pytest.raises(WorkflowFailureError) as raised:
        await durably(temporal, Scripted(research()), WebResearch(settings=birds().settings()))
    assert raised.value.cause.retry_state.name == "NON_RETRYABLE_FAILURE"
    assert raised.value.cause.cause.message == NO_MODEL


@pytest.mark.parametrize(
    ("cost", "billed"),
    [
        (Cost(model=0.1, classifier=0.2, judge=0.4, search=5), Decimal("0.7")),
        (Cost(model=0), Decimal(0)),
        (Cost(search=5), None),
    ],
)
def test_the_parent_is_billed_for_the_models_alone(cost, billed):
    details = Details(input_tokens=7, output_tokens=3, cost=cost)
    assert usage_in(details) == RunUsage(input_tokens=7, output_tokens=3, cost=billed)


class InAWorkflow(RunContext):
    """The workflow's side with no server, calling the tool directly."""

    in_durable_context = True


async def test_the_workflow_bills_a_research_once_and_briefs_it():
    web = birds()
    capability = WebResearch(subagent(), settings=web.settings(pass_user_message=True))
    ctx = InAWorkflow(deps=None, model=Scripted(), usage=RunUsage(), prompt="And the Noddy?")
    ctx.messages.append(ModelResponse([research()]))
    toolset = capability.get_toolset()
    tool = (await toolset.get_tools(ctx))["research"]
    first, again = [await toolset.call_tool("research", {"goal": GOAL}, ctx, tool) for _ in "12"]

    assert first.return_value == first.metadata.text
    assert again.return_value == f"Warning: {REPEATED}\n\n{first.return_value}"
    assert [query.text for query in web.queries] == [f"Noddy {GOAL}"]
    assert ctx.usage == RunUsage(input_tokens=300, output_tokens=30, cost=Decimal("0.03"))


async def test_a_workflow_tells_requests_apart_and_has_no_brake():
    canned = CannedResearcher()
    canned.settings = birds().settings(brake=True)
    toolset = WebResearch(researcher=canned).get_toolset()
    ctx = InAWorkflow(deps=None, model=Scripted(), usage=RunUsage(), tool_call_id="1")
    tool = (await toolset.get_tools(ctx))["research"]
    for goal in ("tern", "gull", "swan"):
        call = ToolCallPart("research", {"goal": goal}, "1")
        ctx.messages.append(ModelResponse([call]))
        result = await toolset.call_tool("research", call.args, ctx, tool)
        returned = ToolReturnPart("research", result.return_value, "1", metadata=result.metadata)
        ctx.messages.append(ModelRequest([returned]))
        assert result.metadata.warnings == []


class InAnActivity(RunContext):
    """The activity's side with no server: the parent's history and model stay behind."""

    def __getattribute__(self, name):
        if name in ("messages", "model", "capabilities"):
            raise UserError(f"{name} is not available in an activity.")
        return super().__getattribute__(name)


async def in_an_activity(tool):
    ctx = InAnActivity(deps=None, model=None, usage=RunUsage())
    return (await tool.function(ctx, GOAL)).metadata


async def test_an_activity_needs_a_research_model_of_its_own():
    web = birds()
    with pytest.raises(UsageError) as error:
        await in_an_activity(research_tool(settings=web.settings()))
    assert (str(error.value), web.queries) == (NO_MODEL, [])


@pytest.mark.parametrize(
    ("model", "settings"),
    [("none", {}), (None, {"model": "none"}), (None, {"model_base_url": "http://models.test/v1"})],
)
async def test_an_activitys_model_can_be_named_in_any_way(model, settings):
    canned = CannedResearcher()
    canned.model, canned.settings = model, birds().settings(**settings)
    assert (await in_an_activity(research_tool(researcher=canned))).status == "verified"


def test_temporal_is_told_not_to_retry_a_wrong_setting():
    policy = research_tool().metadata["temporal"]["retry_policy"]
    assert policy["non_retryable_error_types"] == ["UsageError"]
