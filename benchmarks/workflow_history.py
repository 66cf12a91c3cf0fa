"""How many researches in turn a Temporal workflow holds. Needs `temporal` on the PATH."""

import argparse
import asyncio
import os
import re
import shutil

from pydantic_ai import Agent, ModelMessage, ModelResponse, RunContext, TextPart, ToolCallPart
from pydantic_ai.durable_exec.temporal import AgentPlugin, PydanticAIPlugin, TemporalDurability
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.usage import UsageLimits
from temporalio import workflow
from temporalio.client import WorkflowFailureError
from temporalio.testing import WorkflowEnvironment
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

from pi_web_research import Report, Source, WebResearch
from pi_web_research.testing import CannedResearcher, canned_report

AGENTS: list[Agent] = []


def report(number: int) -> Report:
    """Six statements from three pages of its own, each with a quote of 300 characters."""
    sentences = [f"Bird {number} is seen on coast {n} all through the winter" for n in range(6)]
    sources = [
        Source(
            url=(url := f"https://birds.test/{number}/{page}"),
            title=f"Bird {number}",
            quotes=[{"text": f"{each}. {'It flies far. ' * 18}", "url": url} for each in quoted],
        )
        for page, quoted in enumerate([sentences[:2], sentences[2:4], sentences[4:]])
    ]
    answer = " ".join(f"{sentence} [{n // 2 + 1}]." for n, sentence in enumerate(sentences))
    return canned_report(answer, sources=sources)


def carry_on(ctx: RunContext) -> None:
    """The user's prompt, and the latest 30 steps."""
    workflow.continue_as_new(ctx.messages[:1] + ctx.messages[1:][-60:])


def agent(researches: int, *, continues: bool) -> Agent:
    def parent(messages, _info) -> ModelResponse:
        latest = messages[-1].parts[0].content
        sentence = re.search(r"Bird (\d+) .*?\]\.", latest)
        if (done := int(sentence[1]) + 1 if sentence else 0) < researches:
            return ModelResponse([ToolCallPart("research", {"goal": f"Where is bird {done}?"})])
        return ModelResponse([TextPart(sentence[0])])

    researcher = CannedResearcher(*map(report, range(researches)))
    capabilities = [
        WebResearch(researcher=researcher, check_output=True),
        TemporalDurability(continue_as_new=carry_on if continues else None),
    ]
    return Agent(FunctionModel(parent), name="parent", capabilities=capabilities)


@workflow.defn
class Long:
    @workflow.run
    async def run(self, messages: list[ModelMessage]) -> str:
        prompt, limits = None if messages else "Survey the birds.", UsageLimits(request_limit=None)
        return (await AGENTS[0].run(prompt, message_history=messages, usage_limits=limits)).output


async def measure(researches: int, *, continues: bool) -> None:
    AGENTS.append(agent(researches, continues=continues))
    sample = report(0)
    print(f"A report: {len(sample.text):,} characters, {len(sample.model_dump_json()):,} as JSON")
    async with await WorkflowEnvironment.start_local(
        dev_server_existing_path=shutil.which("temporal"),
        dev_server_log_level="never",
        plugins=[PydanticAIPlugin()],
    ) as server:
        async with Worker(
            server.client,
            task_queue="long",
            workflows=[Long],
            plugins=[AgentPlugin(AGENTS[0])],
            workflow_runner=UnsandboxedWorkflowRunner(),
            debug_mode=True,  # A busy machine must not pass for a deadlock.
        ):
            job = await server.client.start_workflow(Long.run, [], id="long", task_queue="long")
            try:
                print("Finished:", await job.result())
            except WorkflowFailureError as error:
                print("Ended:", error.cause)
        events = (await job.fetch_history()).events
    inputs = [event.activity_task_scheduled_event_attributes for event in events]
    done = sum(each.activity_type.name.endswith("call_tool") for each in inputs)
    history, largest = sum(e.ByteSize() for e in events), max(i.input.ByteSize() for i in inputs)
    print(f"The last history: {done} researches, {history / 1e6:.1f} MB")
    print(f"Its largest input to an activity: {largest:,} bytes")


if __name__ == "__main__":
    os.environ.update(PYDANTIC_AI_NO_BANNER="1", PYDANTIC_AI_NO_VERSION_CHECK="1")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("researches", type=int)
    parser.add_argument("--continue-as-new", action="store_true")
    arguments = parser.parse_args()
    asyncio.run(measure(arguments.researches, continues=arguments.continue_as_new))
