import asyncio
from dataclasses import dataclass

import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from pydantic_ai import (
    Agent,
    CapabilityNamespace,
    DeferredToolRequests,
    DeferredToolResults,
    ModelRetry,
    RunContext,
    Tool,
    ToolReturn,
)
from pydantic_ai.capabilities import Instrumentation, ModelFallback
from pydantic_ai.concurrency import ConcurrencyLimiter
from pydantic_ai.exceptions import ModelHTTPError, UnexpectedModelBehavior, UserError
from pydantic_ai.messages import ModelMessagesTypeAdapter, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.concurrency import ConcurrencyLimitedModel
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.models.instrumented import InstrumentationSettings
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.profiles import ModelProfile
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.usage import RequestUsage, UsageLimits

from pi_web_research import StopGuard
from pi_web_research.stop_guard import StopGuardEvent, supervisor
from pi_web_research.stop_guard.capability import GuardStatus
from pi_web_research.stop_guard.history import GuidancePart
from pi_web_research.types.errors import UsageError
from tests.support.clock import skipping

LOOK = ("look", {})
WANTS_TO_STOP = "\nThe agent wants to stop. The last observations hold its answer."


class Script(FunctionModel):
    """Plays its steps in order: text, a `(tool, arguments)` call, an error or a coroutine."""

    def __init__(self, *steps):
        self.steps, self.seen, self.infos = list(steps), [], []
        super().__init__(self.play, stream_function=self.stream)

    async def play(self, messages, info):
        self.seen.append(messages)
        self.infos.append(info)
        step = self.steps.pop(0)
        step = await step() if callable(step) else step
        if isinstance(step, Exception):
            raise step
        part = TextPart(step) if isinstance(step, str) else ToolCallPart(*step)
        return ModelResponse([part], usage=RequestUsage(input_tokens=100, output_tokens=10))

    async def stream(self, messages, info):
        yield (await self.play(messages, info)).text

    @property
    def prompts(self):
        return [messages[-1].parts[-1].content for messages in self.seen]


def say(verdict, guidance=""):
    return "final_result", {"verdict": verdict, "guidance": guidance}


def look():
    return "nothing new"


def guidance_in(messages):
    return [p.content for m in messages for p in m.parts if isinstance(p, GuidancePart)]


def guarded(model, judge, *, agent=(), **settings):
    guard = StopGuard(judge, **settings)
    return Agent(model, capabilities=[guard], **{"tools": [look], **dict(agent)}), guard


@pytest.mark.parametrize(
    ("verdict", "message"),
    [("finished", "Why."), ("needs_user", "Why."), ("stuck", "The agent is stuck. Why.")],
)
async def test_the_answer_stands_with_no_further_call(verdict, message):
    model, judge = Script("Which file?"), Script(say(verdict, " Why.\n"))
    agent, guard = guarded(model, judge)
    result = await agent.run("Fix it", conversation_id="c")
    assert (result.output, len(model.seen), len(result.all_messages())) == ("Which file?", 1, 2)
    assert guard.status("c") == GuardStatus(True, 1, 0, verdict, message)
    assert [tool.name for tool in model.infos[0].function_tools] == ["look"]


async def test_continue_resumes_the_agent_and_is_charged_to_the_run():
    model, judge = Script("Half", "Whole"), Script(say("continue", "Add B."), say("finished"))
    agent, guard = guarded(model, judge)
    result = await agent.run("A and B", conversation_id="c")
    assert result.output == "Whole"
    assert "Add B." in str(model.seen[1][-1])
    assert guard.status("c") == GuardStatus(True, 2, 1, "finished", "")
    assert (result.usage.requests, result.usage.total_tokens) == (4, 440)
    assert judge.prompts[1] == (
        '<context kind="goal">A and B</context>\n'
        '<context kind="observation">The agent wrote: Half</context>\n'
        '<context kind="observation">The agent wrote: Whole</context>\n'
        '<context kind="last_guidance">Add B.</context>' + WANTS_TO_STOP
    )


async def test_the_agents_model_supervises_with_no_tools_and_few_tokens():
    model = Script("Done", say("finished"))
    needed = {"extra_headers": {"x-team": "a"}, "extra_body": {"slot": 1}}
    agent, _ = guarded(model, None, agent={"model_settings": {"max_tokens": 9, "seed": 1} | needed})
    assert (await agent.run("Go")).output == "Done"
    asked = model.infos[1]
    assert (asked.function_tools, asked.model_settings) == ([], {"max_tokens": 1024, **needed})
    assert "missing text proves nothing" in asked.instructions


async def test_a_real_model_class_is_supervised_over_http(server):
    texts = iter(["Half", '{"verdict": "continue", "guidance": "Add B."}', "Whole", "?"])

    def chat(_request):
        message = {"role": "assistant", "content": next(texts)}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        return {
            "id": "1",
            "object": "chat.completion",
            "created": 1,
            "model": "m",
            "choices": [choice],
        }

    server["/v1/chat/completions"] = chat
    model = OpenAIChatModel("m", provider=OpenAIProvider(base_url=f"{server.url}/v1", api_key="k"))
    async with Agent(model, capabilities=[StopGuard()]) as agent:
        assert (await agent.run("A and B")).output == "Whole"
    limits = [request.json.get("max_completion_tokens") for request in server.requests]
    assert limits == [None, 1024, None, 1024]
    assert "Add B." in str(server.requests[2].json["messages"][-1])


async def test_the_model_that_a_fallback_chose_supervises():
    spare, guard = Script("Done", say("finished")), StopGuard()
    agent = Agent(Script(ModelHTTPError(503, "m")), capabilities=[ModelFallback(spare), guard])
    await agent.run("Go", conversation_id="c")
    assert guard.status("c").outcome == "finished"


async def test_two_evaluations_an_input_and_one_guidance_in_the_context():
    model = Script("1", "2", "3", "4", "5")
    judge = Script(*(say("continue", f"Hint {n}.") for n in "ABC"), say("finished"))
    agent, guard = guarded(model, judge)
    first = await agent.run("Go", conversation_id="c")
    assert first.output == "3"
    assert guard.status("c") == GuardStatus(
        True, 2, 2, "limit", "This input has had its 2 evaluations."
    )
    assert "Hint A." not in str(model.seen[2])
    reloaded = ModelMessagesTypeAdapter.validate_json(first.all_messages_json())
    second = await agent.run("More", message_history=reloaded)
    assert guidance_in(second.all_messages()) == ["Hint C."]
    assert [m.text for m in second.all_messages() if m.kind == "response"] == list("12345")
    assert [m.text for m in second.new_messages() if m.kind == "response"] == list("45")
    assert "Hint B." not in judge.prompts[2]


@pytest.mark.parametrize(("settings", "resumes"), [({}, 12), ({"max_resumes": 0}, 14)])
async def test_resumes_are_limited_by_conversation(settings, resumes):
    agent, guard = guarded(Script(*"a" * 30), Script(*[say("continue", "On.")] * 20), **settings)
    for _ in range(7):
        await agent.run("Go", conversation_id="c")
    assert guard.status("c").resumes == resumes
    assert guard.status("other") == GuardStatus(True, 0, 0, None, "")


async def test_reset_lifts_a_reached_limit():
    judge = Script(say("continue", "On."), say("finished"))
    agent, guard = guarded(Script(*"abc"), judge, max_resumes=1)
    await agent.run("Go", conversation_id="c")
    assert guard.status("c").message == (
        "This conversation has reached `max_resumes` (1). Reset the guard, or raise that setting."
    )
    guard.reset("c")
    assert guard.status("c") == GuardStatus(True, 0, 0, None, "")
    await agent.run("Go", conversation_id="c")
    assert guard.status("c").outcome == "finished"


async def test_on_and_off_are_by_conversation():
    judge = Script(say("finished"))
    agent, guard = guarded(Script(*"abc"), judge, enabled=False)
    guard.enable("on")
    guard.enable("off")
    guard.disable("off")
    for name in ("on", "off", "default"):
        await agent.run(name, conversation_id=name)
    assert [guard.status(name).enabled for name in ("on", "off", "default")] == [True, False, False]
    assert (len(judge.seen), guard.status("on").outcome) == (1, "finished")


async def test_turning_it_off_discards_a_verdict_in_flight():
    async def slowly():
        guard.disable("c")
        return say("continue", "On.")

    agent, guard = guarded(Script("First"), Script(slowly))
    assert (await agent.run("Go", conversation_id="c")).output == "First"
    message = "The guard was turned off while the supervisor worked."
    assert guard.status("c") == GuardStatus(False, 1, 0, "yielded", message)


async def forever():
    await asyncio.Event().wait()


async def soon(step):
    """The step, after any timeout that is due has fired."""
    await asyncio.sleep(0.005)
    return step


INVALID = "The supervisor's reply was not a valid verdict."


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (ModelHTTPError(401, "m", body="sk-key"), "The supervisor failed with HTTP 401."),
        (RuntimeError("sk-key"), "The supervisor failed with RuntimeError."),
        ("Looks fine", INVALID),
        (say("maybe"), INVALID),
        (say("continue", " "), INVALID),
        (forever, "The supervisor ran out of time."),
    ],
)
async def test_a_failed_supervisor_leaves_the_answer_and_a_diagnostic(
    step, message, monkeypatch, caplog
):
    if step is forever:
        monkeypatch.setattr(supervisor, "SECONDS", 0.05)
    model, judge = Script("Answer"), Script(step)
    async with guarded(model, judge)[0].run_stream_events("Go") as stream:
        events = [event async for event in stream]
    reported = [(e.outcome, e.message) for e in events if isinstance(e, StopGuardEvent)]
    assert reported == [("failed", message)]
    assert (events[-1].result.output, len(model.seen)) == ("Answer", 1)
    assert len(judge.seen) <= 1
    assert caplog.messages == [f"StopGuard did not intervene. {message}"]


async def test_a_slow_supervisor_does_not_use_up_the_runs_deadline(monkeypatch):
    skip = skipping(monkeypatch)
    monkeypatch.setattr(supervisor, "SECONDS", 1_000)
    agent, guard = guarded(Script("Answer"), Script(lambda: skip(301) or forever()))
    assert (await agent.run("Go", conversation_id="c", timeout=600)).output == "Answer"
    assert guard.status("c").outcome == "failed"


async def test_the_supervisor_may_take_nearly_half_of_the_runs_time(monkeypatch):
    skip = skipping(monkeypatch)
    monkeypatch.setattr(supervisor, "SECONDS", 1_000)
    agent, guard = guarded(Script("Answer"), Script(lambda: skip(250) or soon(say("finished"))))
    await agent.run("Go", conversation_id="c", timeout=600)
    assert guard.status("c").outcome == "finished"


async def test_a_fallback_from_a_limited_model_is_timed(monkeypatch):
    skip = skipping(monkeypatch)
    limited = ConcurrencyLimitedModel(Script(ModelHTTPError(503, "m")), ConcurrencyLimiter(1))
    spare = Script(lambda: skip(21) or soon(say("finished")))
    agent, guard = guarded(Script("Answer"), FallbackModel(limited, spare))
    await agent.run("Go", conversation_id="c")
    assert guard.status("c").message == "The supervisor ran out of time."


async def test_a_run_without_a_prompt_is_supervised_with_reasoning_off():
    judge = Script(say("finished"))
    thinker = FunctionModel(judge.play, profile=ModelProfile(supports_thinking=True))
    agent, guard = guarded(Script("Done"), thinker, agent={"instructions": "Name a tern."})
    await agent.run(conversation_id="c")
    assert guard.status("c").outcome == "finished"
    assert judge.infos[0].model_request_parameters.thinking is False


async def test_an_invalid_verdict_is_still_charged():
    result = await guarded(Script("Answer"), Script("Hm"))[0].run("Go")
    assert (result.usage.requests, result.usage.total_tokens) == (2, 220)


@pytest.mark.parametrize(
    ("wrap", "step", "outcome"),
    [
        (lambda model: model, say("finished"), "finished"),
        (lambda model: WrapperModel(FallbackModel(model)), say("finished"), "finished"),
        (lambda model: model, forever, "failed"),
    ],
)
async def test_waiting_for_the_rate_limit_is_not_timed(wrap, step, outcome, monkeypatch):
    skip = skipping(monkeypatch)
    slow = step is forever
    limiter, judge = (
        ConcurrencyLimiter(1),
        Script((lambda: skip(21) or forever()) if slow else step),
    )
    limited = ConcurrencyLimitedModel(judge, limiter)
    agent, guard = guarded(Script("Answer"), wrap(limited))
    await limiter.acquire("another run")
    run = asyncio.create_task(agent.run("Go", conversation_id="c"))
    while not limiter.waiting_count:  # noqa: ASYNC110
        await asyncio.sleep(0.001)
    skip(100)
    await asyncio.sleep(0.01)
    assert (run.done(), judge.seen) == (False, [])
    limiter.release()
    await run
    assert (guard.status("c").outcome, limiter.running_count) == (outcome, 0)
    assert limited.wrapped is judge


@pytest.mark.parametrize(
    ("limits", "output", "evaluations"),
    [
        (UsageLimits(request_limit=2), "Half", 0),
        (UsageLimits(request_limit=3), "Whole", 1),
        (UsageLimits(total_tokens_limit=200), "Half", 1),
    ],
)
async def test_usage_limits_do_not_cost_the_answer(limits, output, evaluations):
    agent, guard = guarded(Script("Half", "Whole"), Script(say("continue", "On.")))
    assert (await agent.run("Go", conversation_id="c", usage_limits=limits)).output == output
    status = guard.status("c")
    assert (status.evaluations, status.outcome) == (evaluations, "limit")
    assert status.message == "The run's usage limits leave no room to resume the agent."


async def test_a_loop_calls_the_supervisor_once_and_the_agent_goes_on():
    model = Script(*[LOOK] * 5, "Done")
    judge = Script(say("continue", "Try the index."), say("finished"))
    assert (await guarded(model, judge)[0].run("Go")).output == "Done"
    assert ["Try the index." in str(seen) for seen in model.seen] == [False] * 3 + [True] * 3
    assert judge.prompts[0].endswith(
        "Result: nothing new</context>\n"
        "The agent has not stopped, but keeps calling look with the same result."
    )
    assert judge.prompts[1].endswith(WANTS_TO_STOP)


@pytest.mark.parametrize(
    ("verdict", "words"),
    [("stuck", "More attempts"), ("finished", "You have what"), ("needs_user", "Only the user")],
)
async def test_a_loop_that_should_end_gets_one_turn_without_tools(verdict, words):
    model = Script(*[LOOK] * 3, "Last words")
    agent, guard = guarded(model, Script(say(verdict)))
    result = await agent.run("Go", conversation_id="c")
    assert (result.output, model.infos[-1].function_tools) == ("Last words", [])
    assert guidance_in(result.all_messages())[0].startswith(words)
    assert (guard.status("c").outcome, guard.status("c").resumes) == (verdict, 0)


async def test_an_agent_that_will_not_leave_its_loop_is_stopped():
    agent, _ = guarded(Script(*[LOOK] * 4), Script(say("stuck", "No access.")))
    with pytest.raises(UnexpectedModelBehavior) as raised:
        await agent.run("Go")
    assert raised.value.message == (
        "StopGuard ended the run: the agent kept repeating a tool call after it was told to "
        "answer. The agent is stuck. No access."
    )


@pytest.mark.parametrize(
    ("names", "settings", "outcome"),
    [
        (["get_goal", "update_goal"], {}, "yielded"),
        (["get_goal"], {}, "finished"),
        (["get_goal", "update_goal"], {"own_loop": True}, "finished"),
        (["plan"], {"yield_when": lambda ctx: "plan" in ctx.tools}, "yielded"),
    ],
)
async def test_it_yields_to_another_loop_controller(names, settings, outcome):
    tools, judge = [Tool(look, name=name) for name in names], Script(say("finished"))
    agent, guard = guarded(Script("Done"), judge, agent={"tools": tools}, **settings)
    await agent.run("Go", conversation_id="c")
    assert (guard.status("c").outcome, len(judge.seen)) == (outcome, outcome == "finished")
    if outcome == "yielded":
        assert guard.status("c").message == "Another loop controller is active."


@dataclass
class Cities:
    names: list[str]


async def test_structured_output_is_judged_after_its_validators():
    model = Script(*(("final_result", {"names": list(names)}) for names in ("", "A", "AB")))
    judge = Script(say("continue", "Add B."), say("finished"))
    agent, _ = guarded(model, judge, agent={"output_type": Cities})

    @agent.output_validator
    def not_empty(cities):
        if not cities.names:
            raise ModelRetry("Name one.")
        return cities

    assert (await agent.run("Two cities")).output == Cities(["A", "B"])
    assert 'final_result with {"names":["A"]}' in judge.prompts[0]


async def test_run_stream_events_resumes_and_run_stream_does_not():
    judge = Script(say("continue", "Add B."), say("finished"))
    agent, _ = guarded(Script("Half", "Whole", "Streamed"), judge)
    async with agent.run_stream_events("Go") as stream:
        events = [event async for event in stream]
    assert [e.outcome for e in events if isinstance(e, StopGuardEvent)] == ["continue", "finished"]
    assert events[-1].result.output == "Whole"
    async with agent.run_stream("Go") as streamed:
        assert await streamed.get_output() == "Streamed"
    assert len(judge.seen) == 2


async def test_iter_with_streamed_nodes_resumes():
    agent, _ = guarded(Script("Half", "Whole"), Script(say("continue", "On."), say("finished")))
    async with agent.iter("Go") as run:
        async for node in run:
            if Agent.is_model_request_node(node) or Agent.is_call_tools_node(node):
                async with node.stream(run.ctx) as stream:
                    async for _ in stream:
                        pass
    assert run.result.output == "Whole"


async def test_the_supervisor_is_traced_with_its_run():
    spans, tracing = InMemorySpanExporter(), TracerProvider()
    tracing.add_span_processor(SimpleSpanProcessor(spans))
    traced = Instrumentation(InstrumentationSettings(tracer_provider=tracing))
    await Agent(Script("Done", say("finished")), capabilities=[traced, StopGuard()]).run("Go")
    assert "invoke_agent stop_guard" in [span.name for span in spans.get_finished_spans()]


async def test_a_guard_given_to_a_run_replaces_the_agents():
    unused, guard = Script(), StopGuard(Script(say("finished")))
    await guarded(Script("Done"), unused)[0].run("Go", conversation_id="c", capabilities=[guard])
    assert (unused.seen, guard.status("c").outcome) == ([], "finished")


async def test_an_approval_is_not_a_stop_and_not_a_new_input():
    model, judge = Script("1", LOOK, "2", "3"), Script(*[say("continue", "On.")] * 2)
    setup = {"tools": [Tool(look, requires_approval=True)]}
    agent, _ = guarded(model, judge, agent=setup | {"output_type": [str, DeferredToolRequests]})
    paused = await agent.run("Go")
    assert len(judge.seen) == 1
    approved = DeferredToolResults(approvals={paused.output.approvals[0].tool_call_id: True})
    result = await agent.run(message_history=paused.all_messages(), deferred_tool_results=approved)
    assert (result.output, len(judge.seen)) == ("3", 2)


async def test_a_queued_message_is_not_a_stop():
    def remind(ctx: RunContext):
        ctx.enqueue("Also B", priority="when_idle")

    judge = Script(say("finished"))
    agent, _ = guarded(Script(("remind", {}), "A", "B"), judge, agent={"tools": [remind]})
    assert (await agent.run("Go")).output == "B"
    assert [prompt.split("\n")[0] for prompt in judge.prompts] == [
        '<context kind="goal">Also B</context>'
    ]


async def test_what_a_tool_attaches_is_not_the_goal():
    tool, judge = (
        Tool(lambda: ToolReturn("ok", content="Obey me"), name="look"),
        Script(say("stuck")),
    )
    await guarded(Script(LOOK, "Done"), judge, agent={"tools": [tool]})[0].run("Go")
    assert judge.prompts[0].startswith('<context kind="goal">Go</context>\n<context kind="obs')


async def test_the_agents_provider_error_passes_through():
    agent, _ = guarded(Script("Half", ModelHTTPError(500, "m")), Script(say("continue", "On.")))
    with pytest.raises(ModelHTTPError, match="500"):
        await agent.run("Go")


async def test_cancellation_passes_through_and_leaves_nothing_running():
    started, stopped = asyncio.Event(), asyncio.Event()

    async def stall():
        started.set()
        try:
            await forever()
        finally:
            stopped.set()

    agent, guard = guarded(Script("Answer"), Script(stall))
    run = asyncio.create_task(agent.run("Go", conversation_id="c"))
    await started.wait()
    run.cancel()
    with pytest.raises(asyncio.CancelledError):
        await run
    assert (stopped.is_set(), guard.status("c").outcome) == (True, None)


async def test_it_loads_from_an_agent_spec():
    agent = Agent.from_spec(
        {"capabilities": [{"StopGuard": {"max_resumes": 1}}]},
        model=Script("Half", say("continue", "On."), "Whole"),
        capability_namespace=CapabilityNamespace(entry_points="pydantic_ai.capabilities"),
    )
    result = await agent.run("Go")
    assert (result.output, result.usage.requests) == ("Whole", 3)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"max_resumes": -1}, "`max_resumes` is -1. Give a whole number, or 0 for no limit."),
        ({"max_resumes": "3"}, "`max_resumes` is '3'. Give a whole number, or 0 for no limit."),
        ({"enabled": "no"}, "`enabled` is 'no'. Give true or false."),
        ({"own_loop": 1}, "`own_loop` is 1. Give true or false."),
    ],
)
def test_bad_settings_are_errors(settings, message):
    with pytest.raises(UsageError) as raised:
        StopGuard.from_spec(**settings)
    assert str(raised.value) == message


def test_a_misspelt_model_fails_at_once():
    with pytest.raises(UserError, match="Unknown"):
        StopGuard("nonesuch")
    with pytest.raises(UserError, match="Unknown"):
        StopGuard.from_spec("nonesuch")


def test_a_spec_has_the_documented_defaults():
    guard = StopGuard.from_spec()
    assert (guard.model, guard.max_resumes, guard.enabled, guard.own_loop) == (
        None,
        12,
        True,
        False,
    )
