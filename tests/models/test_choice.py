from contextlib import aclosing

import pytest
from pydantic_ai.models.test import TestModel

from pi_web_research import Settings
from pi_web_research.models import choice
from pi_web_research.models.choice import Models
from tests.support.scripted import Scripted


async def choose(given=None, parent=None, **settings):
    async with aclosing(Models(given, Settings(**settings))) as chooser:
        return await chooser.choose(parent)


async def test_the_order_of_choice(monkeypatch):
    given, parent = Scripted(model_name="given"), Scripted(model_name="parent")
    assert await choose() is None
    monkeypatch.setenv("OPENAI_API_KEY", "key")

    assert (await choose(given, parent, model="test")).name == "function:given"
    assert (await choose(None, parent, model="test")).name == "test:test"
    assert (await choose(None, parent)).name == "function:parent"
    assert (await choose()).name == "openai:gpt-6-luna"
    assert await choose("None", parent, model="test") is None


def test_model_settings():
    def model_settings(settings):
        return choice.model_settings(settings, TestModel(), "agent", is_ollama=False)

    local = {"model_base_url": "http://127.0.0.1:1/v1"}
    assert model_settings(Settings()) == {}
    assert model_settings(Settings(**local)) == {"temperature": 0}
    assert model_settings(Settings(temperature=0.5, reasoning="low", extra_body='{"a": 1}')) == {
        "temperature": 0.5,
        "thinking": "low",
        "extra_body": {"a": 1},
    }
    assert model_settings(Settings(**local, reasoning="false"))["extra_body"] == {
        "chat_template_kwargs": {"enable_thinking": False}
    }
    assert model_settings(Settings(**local, reasoning="high"))["extra_body"] == {
        "chat_template_kwargs": {"enable_thinking": True},
        "reasoning_effort": "high",
    }


@pytest.mark.parametrize(
    ("settings", "tokens"),
    [
        ({"context_size": 8192}, 100),
        ({"context_size": 8192, "reasoning": True}, 2148),
        ({"context_size": 8193}, 2148),
        ({}, 3100),
        ({"reasoning": False}, 100),
    ],
)
async def test_a_model_that_may_reason_gets_tokens_for_it(settings, tokens):
    assert (await choose(Scripted(), **settings)).reply_tokens(100) == tokens


async def test_a_named_model_at_ones_own_server_is_guided(server):
    server["/v1/models"] = {"data": [{"id": "a", "n_ctx": 2048}, {"id": "b", "n_ctx": 8192}]}
    chosen = await choose("b", model_base_url=f"{server.url}/v1")
    assert (chosen.model.model_name, chosen.context, chosen.strategy) == ("b", 8192, "guided")
