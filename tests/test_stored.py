"""What the first release stored still opens. It wrote the files in stored/; never refresh them."""

import json
from pathlib import Path

import pytest
from pydantic_ai import Agent, ModelMessagesTypeAdapter, ModelResponse, ToolReturnPart
from pydantic_ai.durable_exec.temporal import AgentPlugin, PydanticAIPlugin
from temporalio.client import WorkflowHistory
from temporalio.worker import Replayer, UnsandboxedWorkflowRunner

from pi_web_research import Report, Settings, WebResearch, check_answer
from pi_web_research.run.repeats import REPEATED
from tests.support.scripted import GULL, Scripted, birds, research
from tests.support.stored_agent import DURABLE, FINAL, Stored

STORED = Path(__file__).with_name("stored")


def holds(new, old):
    """Whether every field of the old value is in the new one."""
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def test_state(home):
    home.mkdir()
    (home / "state.json").write_bytes((STORED / "state.json").read_bytes())
    settings = Settings()
    assert (settings.model, settings.search_mode, settings.classifier) == (
        "none",
        "economy",
        "none",
    )
    assert (settings.first_provider, settings.blocked_domains) == ("exa", ("spam.test",))


def test_a_report():
    stored = (STORED / "report.json").read_text("utf-8")
    report = Report.model_validate_json(stored)
    assert holds(report.model_dump(mode="json"), json.loads(stored))
    assert all(
        "A tern can weigh 4 kg." in text for text in (report.to_markdown(), report.to_html())
    )


async def test_a_conversation_goes_on():
    history = ModelMessagesTypeAdapter.validate_json((STORED / "messages.json").read_bytes())
    for message in history:  # As if it had just been stored, so that a report may be reused.
        message.timestamp = ModelResponse([]).timestamp
    parent = Scripted(research(), research("gull"), f"{FINAL} A gull lives for 30 years [2].")
    subagent = Scripted("A gull lives for 30 years [S1.1].")
    agent = Agent(parent, capabilities=[WebResearch(subagent, settings=birds().settings())])
    result = await agent.run("And the gull?", message_history=history)

    parts = (part for message in result.new_messages() for part in message.parts)
    repeat, new = (part for part in parts if isinstance(part, ToolReturnPart))
    opening, _, rest = repeat.content.partition("\n\n")
    assert (repeat.metadata.status, opening[:20]) == ("cited", "Cited, not verified.")
    assert rest.startswith(f"Warning: {REPEATED}\n\n{FINAL}\n\nSources\n[1] Tern: ")
    assert f"[2] Gull: {GULL}" in new.content
    assert [statement.verdict for statement in check_answer(result).statements] == ["unjudged"] * 2


@pytest.mark.slow
async def test_a_temporal_history_replays():
    history = WorkflowHistory.from_json("stored", (STORED / "temporal-history.json").read_text())
    replayer = Replayer(
        workflows=[Stored],
        plugins=[PydanticAIPlugin(), AgentPlugin(DURABLE)],
        workflow_runner=UnsandboxedWorkflowRunner(),
    )
    assert (await replayer.replay_workflow(history)).replay_failure is None
