import pytest
from pydantic_ai import ModelRequest, ModelResponse, ToolCallPart, ToolDefinition, UserPromptPart
from pydantic_ai.models import ModelRequestContext, ModelRequestParameters

from pi_web_research.run.spending import (
    Allowance,
    OverspendError,
    Spending,
    SpendingCap,
    prompt_tokens,
)
from tests.support.scripted import Scripted


def request(*messages, settings=None, tools=()):
    return ModelRequestContext(
        model=Scripted(),
        messages=list(messages),
        model_settings=settings,
        model_request_parameters=ModelRequestParameters(function_tools=list(tools)),
    )


def asking(tokens, instructions=None):
    return ModelRequest([UserPromptPart("x" * int(tokens * 3.5))], instructions=instructions)


async def capped(tokens, settings=None):
    """The settings that a prompt of 100 tokens is sent with."""
    cap = SpendingCap(Spending(Allowance(tokens=tokens)))
    sent = await cap.before_model_request(None, request(asking(100), settings=settings))
    return sent.model_settings


def test_a_prompt_counts_its_instructions_and_tools():
    tool = ToolDefinition(name="look", description="d" * 68, parameters_json_schema={})
    assert prompt_tokens(request(asking(100, "i" * 35), tools=[tool])) == 100 + 10 + 20


def test_a_history_that_the_vendor_did_not_measure_is_estimated():
    reply = ModelResponse([ToolCallPart("look")])
    assert prompt_tokens(request(asking(100), reply, asking(20))) == 120


async def test_a_request_with_no_room_for_a_short_reply_is_not_sent():
    assert await capped(164) == {"max_tokens": 64}
    with pytest.raises(OverspendError):
        await capped(163)


@pytest.mark.parametrize(("own", "sent"), [(200, 200), (900, 500)])
async def test_a_cap_only_lowers_the_length_of_a_reply_and_keeps_other_settings(own, sent):
    settings = await capped(600, {"max_tokens": own, "temperature": 0})
    assert settings == {"max_tokens": sent, "temperature": 0}


def test_what_takes_nothing_fits_in_the_least_that_is_left():
    assert Spending(Allowance(tokens=1, output_tokens=1, cost=0.01)).may_spend()
