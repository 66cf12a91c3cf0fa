import json
from contextlib import aclosing

import pytest
from pydantic_ai import Agent

from pi_web_research import Settings, UsageError
from pi_web_research.models import building
from pi_web_research.models.choice import Models
from tests.models.test_choice import choose
from tests.support.chat import completion
from tests.support.scripted import birds, run
from tests.support.server import Server


@pytest.mark.parametrize(
    ("name", "message"),
    [("nonsense", "Unknown model: nonsense"), ("openai:gpt-5.4-mini", "OPENAI_API_KEY")],
)
async def test_a_bad_model_name_is_the_callers_mistake(name, message):
    web = birds()
    with pytest.raises(
        UsageError, match=f"The model '{name}' cannot be used: .*{message}"
    ) as raised:
        await run(web, name)
    advice = ". A model is named as in `anthropic:claude-haiku-5-5`, or is `none`."
    assert str(raised.value).endswith(advice)
    assert not str(raised.value).endswith(f".{advice}")
    assert web.queries == []


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("google-cloud:x", r'pip install "\.\[google\]"'),
        ("anthropic:claude-x:1", "^The model 'anthropic:claude-x:1' needs the `anthropic` extra"),
        ("groq:x", "needs a package. install groq"),
    ],
)
async def test_a_missing_sdk_gives_the_install_command(name, message, monkeypatch):
    def missing(_):
        raise ImportError("install groq")

    monkeypatch.setattr(building, "infer_model", missing)
    with pytest.raises(UsageError, match=message):
        await choose(name)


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


async def test_the_listing_and_the_model_both_go_through_the_proxy(server):
    with Server() as proxy:
        proxy["/v1/models"] = {"data": [{"id": "small", "n_ctx": 8192}]}
        proxy["/v1/chat/completions"] = completion("By proxy")
        settings = Settings(model_base_url=f"{server.url}/v1", proxy=proxy.url)
        async with aclosing(Models(None, settings)) as chooser:
            result = await Agent((await chooser.choose()).model).run("Hi")
    assert (result.output, server.requests) == ("By proxy", [])
