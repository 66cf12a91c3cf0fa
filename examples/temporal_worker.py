"""A research agent as a Temporal workflow. See docs/durable.md.

Start as many workers as you like:  python temporal_worker.py
Then ask:                           python temporal_worker.py "Which SQLite version added UPSERT?"
"""

import asyncio
import os
import sys
import uuid

from temporalio import workflow
from temporalio.client import Client
from temporalio.worker import Worker

# Temporal imports this file anew for each workflow, in a sandbox. These need not come along.
with workflow.unsafe.imports_passed_through():
    import pydantic_ai.models.openai  # noqa: F401  Left to a workflow, this could time it out.
    from pydantic_ai import Agent
    from pydantic_ai.durable_exec.temporal import (
        PydanticAIPlugin,
        PydanticAIWorkflow,
        TemporalDurability,
    )

    from pi_web_research import WebResearch

QUEUE = "research"

agent = Agent(
    "openai-chat:gpt-5.4",
    name="assistant",
    capabilities=[WebResearch(model="openai-chat:gpt-5.4-mini"), TemporalDurability()],
)


@workflow.defn
class Ask(PydanticAIWorkflow):
    __pydantic_ai_agents__ = (agent,)

    @workflow.run
    async def run(self, question: str) -> str:
        result = await agent.run(question)
        return f"{result.output}\n\n{result.usage.total_tokens} tokens, research included"


async def main(question: str) -> None:
    address = os.environ.get("TEMPORAL_ADDRESS", "127.0.0.1:7233")
    client = await Client.connect(address, plugins=[PydanticAIPlugin()])
    if question:
        job = f"ask-{uuid.uuid4()}"
        print(await client.execute_workflow(Ask.run, question, id=job, task_queue=QUEUE))
    else:
        await Worker(client, task_queue=QUEUE, workflows=[Ask]).run()


if __name__ == "__main__":
    asyncio.run(main(" ".join(sys.argv[1:])))
