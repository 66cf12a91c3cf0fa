"""The agents and workflows whose histories are in tests/stored/. They use only released names."""

from pydantic_ai import Agent
from pydantic_ai.durable_exec.temporal import TemporalDurability
from temporalio import workflow

from pi_web_research import WebResearch
from tests.support.scripted import TERN, Scripted, birds, fetch, research

FINAL = "A tern can weigh 4 kg [1]."


def subagent():
    return Scripted(lambda m: fetch(TERN) if len(m) == 1 else "A tern can weigh 4 kg [S1.1].")


def agent(*capabilities, answers=(FINAL,), **options):
    """It makes two calls at once, repeats one, and answers."""
    turns = [research(), research("What is a tern?")], research(), *answers
    own = WebResearch(subagent(), settings=birds().settings(), **options)
    return Agent(Scripted(*turns), name="stored", capabilities=[own, *capabilities])


AGENTS = {
    "temporal-history": agent(TemporalDurability()),
    "temporal-output-passed": agent(TemporalDurability(), check_output=True),
    "temporal-output-corrected": agent(
        TemporalDurability(), answers=("A tern can weigh 9 kg [1].", FINAL), check_output=True
    ),
}
"""By the name of the history, which is also the id of its workflow."""


@workflow.defn
class Stored:
    @workflow.run
    async def run(self) -> str:
        return (await AGENTS[workflow.info().workflow_id].run("How heavy is a tern?")).output
