import json
from contextlib import aclosing

import pytest
from pydantic_ai import Agent
from pydantic_ai.exceptions import ModelHTTPError
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.instrumented import InstrumentedModel
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.providers.openai import OpenAIProvider

from pi_web_research import Settings, UsageError
from pi_web_research.models import building, cheap
from pi_web_research.models.cheap import cheap_model_name, cheap_sibling
from pi_web_research.models.choice import Models, model_settings
from pi_web_research.models.local_server import Loaded, choose_loaded
from tests.support.chat import completion
from tests.support.scripted import Scripted, birds, run
from tests.support.server import Reply


async def choose(given=None, parent=None, **settings):
    async with aclosing(Models(given, Settings(**settings))) as chooser:
        return await chooser.choose(parent)


def at(server, name="gpt-6.3-astra", kind=OpenAIChatModel):
    provider = OpenAIProvider(base_url=f"{server.url}/v1", api_key="parents-key")
    return kind(name, provider=provider, settings={"max_retries": 0})


async def test_the_order_of_choice(monkeypatch):
    given, parent = Scripted(model_name="given"), Scripted(model_name="parent")
    assert await choose() is None
    monkeypatch.setenv("OPENAI_API_KEY", "key")

    assert (await choose(given, parent, model="test")).name == "function:given"
    assert (await choose(None, parent, model="test")).name == "test:test"
    assert (await choose(None, parent)).name == "function:parent"
    assert (await choose()).name == "openai:gpt-5.4-mini"
    assert await choose("None", parent, model="test") is None


def test_the_cheap_model_is_haiku_then_flash_then_mini(monkeypatch):
    monkeypatch.setattr(cheap, "_installed", lambda _: True)
    for variable, name in [
        ("OPENROUTER_API_KEY", "openrouter:anthropic/claude-haiku-5.5"),
        ("OPENAI_API_KEY", "openai:gpt-5.4-mini"),
        ("GEMINI_API_KEY", "google:gemini-3.8-flash"),
        ("ANTHROPIC_API_KEY", "anthropic:claude-haiku-5-5"),
    ]:
        monkeypatch.setenv(variable, "key")
        assert cheap_model_name(Settings()) == name
    assert cheap_model_name(Settings.isolated()) is None


def test_a_vendor_whose_sdk_is_missing_is_passed_over():
    assert cheap._installed("openai")
    assert not cheap._installed("no_such_package")
    assert not cheap._installed("no_such_package.module")


@pytest.mark.parametrize(
    ("name", "message"),
    [("nonsense", "Unknown model: nonsense"), ("openai:gpt-5.4-mini", "OPENAI_API_KEY")],
)
async def test_a_bad_model_name_is_the_callers_mistake(name, message):
    web = birds()
    with pytest.raises(UsageError, match=f"The model '{name}' cannot be used: .*{message}"):
        await run(web, name)
    assert web.queries == []


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("google-cloud:x", r'pip install "\.\[google\]"'),
        ("groq:x", "needs a package. install groq"),
    ],
)
async def test_a_missing_sdk_gives_the_install_command(name, message, monkeypatch):
    def missing(_):
        raise ImportError("install groq")

    monkeypatch.setattr(building, "infer_model", missing)
    with pytest.raises(UsageError, match=message):
        await choose(name)


async def test_under_a_parent_the_cheap_model_is_asked_at_the_parents_endpoint(server, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "another vendor's")
    server["/v1/chat/completions"] = completion("Hi")
    await Agent((await choose(None, InstrumentedModel(at(server)))).model).run("Hi")

    (request,) = server.requests
    assert request.json["model"] == "gpt-5.4-mini"
    assert request.headers["authorization"] == "Bearer parents-key"


@pytest.mark.parametrize("status", [400, 403, 404])
async def test_once_it_is_refused_the_parents_model_serves(server, status):
    server["/v1/chat/completions"] = lambda request: (
        Reply({}, status) if "mini" in request.json["model"] else completion("Hi")
    )
    chooser, parent = Models(None, Settings()), at(server)
    for _ in range(2):
        chosen = await chooser.choose(parent)
        await Agent(chosen.model).run("Hi")

    asked = [request.json["model"] for request in server.requests]
    assert asked == ["gpt-5.4-mini", "gpt-6.3-astra", "gpt-6.3-astra"]
    assert chosen.name == "openai:gpt-6.3-astra"


async def test_an_outage_is_no_refusal(server):
    server["/v1/chat/completions"] = Reply({}, 500, {"x-should-retry": "false"})
    with pytest.raises(ModelHTTPError):
        await Agent((await choose(None, at(server))).model).run("Hi")
    assert {request.json["model"] for request in server.requests} == {"gpt-5.4-mini"}


def test_a_parent_that_is_cheap_wrapped_or_custom_is_used_as_it_is(server):
    class Custom(OpenAIChatModel):
        def __init__(self):
            super().__init__("big", provider=OpenAIProvider(base_url=server.url, api_key="k"))

    big = at(server)
    for parent in (at(server, "GPT-5-Mini"), WrapperModel(big), FallbackModel(big, big), Custom()):
        assert cheap_sibling(parent) is None


def test_model_settings():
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
        ({}, 3100),
        ({"reasoning": False}, 100),
    ],
)
async def test_a_model_that_may_reason_gets_tokens_for_it(settings, tokens):
    assert (await choose(Scripted(), **settings)).reply_tokens(100) == tokens


@pytest.mark.parametrize(
    ("listed", "running", "name", "loaded"),
    [
        ([{"id": "a", "meta": {"n_ctx": 8192, "n_ctx_train": 99}}], [], None, Loaded("a", 8192)),
        ([{"id": "a", "meta": {"n_ctx_train": 131072}}], [], None, Loaded("a", 4096)),
        ([{"id": "a", "max_model_len": 32768}], [], "alias", Loaded("alias", 32768)),
        ([{"id": "a", "context_length": 0}, {"id": "Nomic-Embed"}], [], None, Loaded("a", 4096)),
        ([{"id": "a"}, {"id": "b", "status": {"value": "loaded"}}], [], None, Loaded("b", 4096)),
        ([{"id": "a", "n_ctx": 2048}, {"id": "b", "n_ctx": 9}], [], "c", Loaded("c", 4096)),
        (
            [{"id": "a:latest"}, {"id": "b"}],
            [{"name": "a:latest", "context_length": 2048}],
            "a",
            Loaded("a", 2048),
        ),
    ],
)
def test_which_model_a_server_has_loaded(listed, running, name, loaded):
    assert choose_loaded(listed, running, name) == loaded


def test_several_models_need_a_name():
    with pytest.raises(UsageError, match=r"several models: a, b\. Name one with --model"):
        choose_loaded([{"id": "a"}, {"id": "b"}], [], None)


async def test_ollama_is_asked_at_each_run_what_is_running(server):
    server["/v1/models"] = {"data": [{"id": "a"}, {"id": "b"}, "junk"]}
    async with aclosing(Models(None, Settings(model_base_url=f"{server.url}/v1"))) as chooser:
        for name, context in (("a", 2048), ("b", 16384)):
            server["/api/ps"] = {"models": [{"name": name, "context_length": context}]}
            chosen = await chooser.choose()
            assert (chosen.model.model_name, chosen.context) == (name, context)


@pytest.mark.parametrize(("key", "sent"), [(None, "Bearer none"), ("local", "Bearer local")])
async def test_a_base_url_is_enough(server, monkeypatch, key, sent):
    monkeypatch.setenv("OPENAI_API_KEY", "not for this server")
    answer = {"answer": "It weighs 4 kg.", "passages": ["S1.1"]}
    server["/v1/models"] = {"data": [{"id": "small", "meta": {"n_ctx": 8192}}]}
    server["/v1/chat/completions"] = completion(f"<think>Hm.</think>{json.dumps(answer)}")
    settings = {"model_base_url": f"{server.url}/v1/", "model_api_key": key, "max_cost": 1}
    report = await run(birds(), None, settings=settings)

    assert (report.answer, report.details.strategy) == ("It weighs 4 kg [1].", "guided")
    assert "The cost limit leaves out what has no known price: the model." in report.text
    assert {request.headers["authorization"] for request in server.requests} == {sent}
    body = server.requests[-1].json
    assert (body["model"], body["temperature"], body["max_tokens"]) == ("small", 0, 360)
    assert body["response_format"]["type"] == "json_schema"
    assert "tools" not in body
    assert not server.received("/api/ps")


async def test_a_server_that_is_down_gives_the_fallback(server):
    report = await run(birds(), None, settings={"model_base_url": server.url})
    assert report.text.startswith("No synthesis: the model server listed no model. Check that")
