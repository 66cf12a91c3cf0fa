"""The agent and workflow whose histories are in tests/stored/. It uses only released names."""

from pydantic_ai import Agent
from pydantic_ai.durable_exec.temporal import TemporalDurability
from temporalio import workflow

from pi_web_research import WebResearch
from tests.support.scripted import TERN, Scripted, birds, fetch, research

FINAL = "A tern can weigh 4 kg [1]."


def subagent():
    return Scripted(lambda m: fetch(TERN) if len(m) == 1 else "A tern can weigh 4 kg [S1.1].")


def agent(*capabilities):
    """It makes two calls at once, repeats one, and answers."""
    turns = [research(), research("What is a tern?")], research(), FINAL
    own = WebResearch(subagent(), settings=birds().settings())
    return Agent(Scripted(*turns), name="stored", capabilities=[own, *capabilities])


DURABLE = agent(TemporalDurability())


@workflow.defn
class Stored:
    @workflow.run
    async def run(self) -> str:
        return (await DURABLE.run("How heavy is a tern?")).output
