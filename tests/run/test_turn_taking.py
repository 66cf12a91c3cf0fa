from pydantic_ai import Agent

from pi_web_research.run.asking import TurnTaking
from tests.support.scripted import Scripted


async def test_an_agent_waits_its_turn_before_a_request_and_again_before_it_handles_the_reply():
    events = []

    class Turnstile:
        async def pass_through(self):
            events.append("turn")

    model = Scripted(lambda _: events.append("request") or "Done.")
    result = await Agent(model, capabilities=[TurnTaking(Turnstile())]).run("Go.")
    assert (events, result.output) == (["turn", "request", "turn"], "Done.")
