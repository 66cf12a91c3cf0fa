"""What earlier releases stored still opens. They wrote the files in stored/: never refresh them.

The files at its top are from the first release, except for batch.progress, which is from the second
and is resumed in batch/test_reruns.py.
"""

import json
from pathlib import Path

import pytest
from pydantic_ai import Agent, ModelMessagesTypeAdapter, ModelResponse, ToolReturnPart
from pydantic_ai.durable_exec.temporal import AgentPlugin, PydanticAIPlugin
from temporalio.client import WorkflowHistory
from temporalio.worker import Replayer, UnsandboxedWorkflowRunner

from pi_web_research import Report, Settings, WebResearch, check_answer
from pi_web_research.cli import main
from pi_web_research.run.repeats import REPEATED
from pi_web_research.strategies.final_answer import FinalAnswer, by_rules
from tests.support.scripted import GULL, TERN, Scripted, birds, research, run
from tests.support.stored_agent import AGENTS, FINAL, Stored

STORED = Path(__file__).with_name("stored")
SECOND = STORED / "second-release"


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


def test_a_state_with_a_key_is_kept_whole_when_a_setting_is_saved(home):
    home.mkdir()
    (home / "state.json").write_bytes(stored := (SECOND / "state.json").read_bytes())
    assert (Settings().model, Settings().first_provider) == ("openai:gpt-5.4-mini", "exa")
    with pytest.raises(SystemExit, match="0"):
        main(["config", "judge", "none"])
    assert json.loads((home / "state.json").read_bytes()) == json.loads(stored) | {"judge": "none"}


@pytest.mark.parametrize(
    "file", [STORED / "report.json", SECOND / "report.json", SECOND / "typed-report.json"]
)
async def test_a_report_opens_and_is_exported_and_followed_up(file):
    stored = file.read_text("utf-8")
    report = Report.model_validate_json(stored)
    assert holds(report.model_dump(mode="json"), json.loads(stored))
    assert all(
        "A tern can weigh 4 kg." in text for text in (report.to_markdown(), report.to_html())
    )
    follow_up = await run(birds(), Scripted("A tern can weigh 4 kg [S1.1]."), after=report)
    assert (follow_up.status, follow_up.sources[0].url) == ("verified", TERN)


def stored_messages(folder):
    history = ModelMessagesTypeAdapter.validate_json((folder / "messages.json").read_bytes())
    for message in history:  # As if it had just been stored, so that a report may be reused.
        message.timestamp = ModelResponse([]).timestamp
    return history


@pytest.mark.parametrize("folder", [STORED, SECOND])
def test_each_report_of_a_conversation_opens_whole(folder):
    parts = [p for m in stored_messages(folder) for p in m.parts if isinstance(p, ToolReturnPart)]
    reports = [Report.model_validate(part.metadata).model_dump(mode="json") for part in parts]
    assert len(reports) == 3
    assert holds(reports, [part.metadata for part in parts])


@pytest.mark.parametrize("folder", [STORED, SECOND])
async def test_a_conversation_goes_on(folder):
    parent = Scripted(research(), research("gull"), f"{FINAL} A gull lives for 30 years [2].")
    subagent = Scripted("A gull lives for 30 years [S1.1].")
    agent = Agent(parent, capabilities=[WebResearch(subagent, settings=birds().settings())])
    result = await agent.run("And the gull?", message_history=stored_messages(folder))

    parts = (part for message in result.new_messages() for part in message.parts)
    repeat, new = (part for part in parts if isinstance(part, ToolReturnPart))
    opening, _, rest = repeat.content.partition("\n\n")
    assert (repeat.metadata.status, opening[:20]) == ("cited", "Cited, not verified.")
    assert {statement.verdict for statement in repeat.metadata.statements} <= {"unjudged"}
    assert rest.startswith(f"Warning: {REPEATED}\n\n{FINAL}\n\nSources\n[1] Tern: ")
    assert f"[2] Gull: {GULL}" in new.content
    assert [statement.verdict for statement in check_answer(result).statements] == ["unjudged"] * 2
    async with birds().researcher() as researcher:
        assert (await researcher.check_answer(result)).status == "verified"


@pytest.mark.slow
@pytest.mark.parametrize(
    "file",
    [STORED / "temporal-history.json", *(SECOND / f"{name}.json" for name in AGENTS)],
    ids=lambda file: f"{file.parent.name}/{file.stem}",
)
async def test_a_temporal_history_replays(file):
    replayer = Replayer(
        workflows=[Stored],
        plugins=[PydanticAIPlugin(), AgentPlugin(AGENTS[file.stem])],
        workflow_runner=UnsandboxedWorkflowRunner(),
    )
    history = WorkflowHistory.from_json(file.stem, file.read_text())
    assert (await replayer.replay_workflow(history)).replay_failure is None


@pytest.mark.parametrize(("weight", "verdict"), [(4, "unjudged"), (9, "unconfirmed")])
def test_a_replay_decides_about_an_uncited_figure_as_the_release_did(weight, verdict):
    history = ModelMessagesTypeAdapter.validate_json((SECOND / "messages.json").read_bytes())
    report = by_rules(FinalAnswer.of(f"A tern can weigh {weight} kg.", history), is_replay=True)
    assert [statement.verdict for statement in report.statements] == [verdict]
