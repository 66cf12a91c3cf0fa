"""A table of questions, spread over Temporal workers. See docs/batch.md.

Start workers on any machines:  python temporal_batch.py
Then send the rows:             python temporal_batch.py ROWS.csv "GOAL with {column}" [SCHEMA.json]
"""

import asyncio
import csv
import hashlib
import json
import os
import sys
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

from temporalio import activity, workflow
from temporalio.client import Client, WorkflowFailureError
from temporalio.common import RetryPolicy, WorkflowIDReusePolicy
from temporalio.exceptions import ApplicationError, WorkflowAlreadyStartedError
from temporalio.worker import Worker

# Temporal imports this file anew for each workflow, in a sandbox. These need not come along.
with workflow.unsafe.imports_passed_through():
    from pi_web_research import Researcher

QUEUE = "research-rows"
ROWS_PER_WORKER = 4
SILENCE = timedelta(seconds=15)  # After this long with no heartbeat, a row goes to another worker.


@dataclass
class Question:
    goal: str
    schema: dict[str, Any] | None


class Activities:
    """A worker's rows share one researcher, and so its connections and caches."""

    def __init__(self, researcher: Researcher) -> None:
        self.researcher = researcher

    @activity.defn
    async def research(self, question: Question) -> dict[str, Any]:
        run = asyncio.create_task(
            self.researcher.research(question.goal, output_type=question.schema)
        )
        try:
            while not run.done():
                activity.heartbeat()
                await asyncio.wait([run], timeout=SILENCE.total_seconds() / 5)
        finally:
            run.cancel()
        report = run.result()
        if report.status == "failed":
            raise ApplicationError(report.text)
        return report.model_dump(mode="json", exclude={"details"})


@workflow.defn
class ResearchRow:
    @workflow.run
    async def run(self, question: Question) -> dict[str, Any]:
        return await workflow.execute_activity_method(
            Activities.research,
            question,
            start_to_close_timeout=timedelta(hours=1),
            heartbeat_timeout=SILENCE,
            retry_policy=RetryPolicy(maximum_attempts=3, non_retryable_error_types=["UsageError"]),
        )


async def work(client: Client) -> None:
    async with Researcher() as researcher:
        await Worker(
            client,
            task_queue=QUEUE,
            workflows=[ResearchRow],
            activities=[Activities(researcher).research],
            max_concurrent_activities=ROWS_PER_WORKER,
        ).run()


async def start(client: Client, question: Question) -> str:
    """The workflow is named after the question, so that only a failed one is ever run again."""
    name = f"row-{hashlib.sha256(repr(question).encode()).hexdigest()}"
    with suppress(WorkflowAlreadyStartedError):
        await client.start_workflow(
            ResearchRow.run,
            question,
            id=name,
            task_queue=QUEUE,
            id_reuse_policy=WorkflowIDReusePolicy.ALLOW_DUPLICATE_FAILED_ONLY,
        )
    return name


async def send(client: Client, table: str, goal: str, schema_file: str | None = None) -> None:
    """Print a line of JSON for each row, in the rows' order."""
    rows, schema = read_files(table, schema_file)
    names = [await start(client, Question(goal.format_map(row), schema)) for row in rows]
    for row, name in zip(rows, names, strict=True):
        try:
            report = await client.get_workflow_handle(name).result()
        except WorkflowFailureError as error:
            report = {"status": "failed", "reason": str(error.cause.__cause__ or error.cause)}
        print(json.dumps({"row": row, **report}), flush=True)


def read_files(table: str, schema_file: str | None) -> tuple[list[dict[str, str]], Any]:
    with Path(table).open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    return rows, json.loads(Path(schema_file).read_bytes()) if schema_file else None


async def main(arguments: list[str]) -> None:
    client = await Client.connect(os.environ.get("TEMPORAL_ADDRESS", "127.0.0.1:7233"))
    await (send(client, *arguments) if arguments else work(client))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1:]))
