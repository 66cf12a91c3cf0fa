import subprocess
import sys

import pytest

PROGRAM = """
import os, signal
from pydantic_ai import Agent, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from pi_web_research import WebResearch
from pi_web_research.testing import FakeWeb

def parent(messages, _):
    last = messages[-1].parts[0]
    call = ToolCallPart("research", {"goal": "What does a tern weigh?"})
    return ModelResponse([TextPart(last.content) if last.part_kind == "tool-return" else call])

web = FakeWeb({"https://birds.test/a": "<title>A</title><p>A tern weighs 120 g."})
own = WebResearch("none", settings=web.settings())
shared = WebResearch(researcher=web.researcher())
agents = [Agent(FunctionModel(parent), capabilities=[capability]) for capability in (own, shared)]
assert all("120 g" in agent.run_sync("Warm up").output for agent in agents)
children = []
for _ in range(2):
    if not (child := os.fork()):
        signal.alarm(20)
        os._exit(not all("120 g" in agent.run_sync("Go").output for agent in agents))
    children.append(child)
print([os.waitpid(child, 0)[1] for child in children], "120 g" in agents[1].run_sync("Go").output)
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_an_agent_that_ran_before_a_fork_runs_in_the_children_and_the_parent():
    ended = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    assert ended.stdout == "[0, 0] True\n", ended.stderr
