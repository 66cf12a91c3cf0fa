from decimal import Decimal

from pydantic_ai import ModelResponse, RunContext
from pydantic_ai.usage import RequestUsage, RunUsage, UsageLimits

from pi_web_research.agent.allowance import Briefing, briefing_of, share_of
from tests.support.scripted import Scripted, research


def test_a_briefing_has_the_users_words_and_what_the_step_holds():
    ctx = RunContext(deps=None, model=Scripted(), usage=RunUsage(), prompt=["Terns?", "Gulls?"])
    assert briefing_of(ctx) == Briefing(1, 0, "Terns?\nGulls?")
    ctx.messages.append(ModelResponse([research()], usage=RequestUsage(input_tokens=50)))
    assert briefing_of(ctx) == Briefing(1, 50, "Terns?\nGulls?")


def test_a_parent_that_has_spent_nothing_still_keeps_room_for_its_next_request():
    limits = UsageLimits(total_tokens_limit=5_000, cost_limit=Decimal(1))
    share = share_of(limits, RunUsage(), calls=1, history=3_000)
    assert (share.tokens, share.cost) == (1_000, 0.7)
