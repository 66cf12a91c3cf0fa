import httpx2
import pytest
from pydantic_ai import Agent
from pydantic_ai.exceptions import ModelHTTPError, UserError
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.instrumented import InstrumentedModel
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.providers.ollama import OllamaProvider
from pydantic_ai.providers.openai import OpenAIProvider

from pi_web_research import Settings
from pi_web_research.models import cheap
from pi_web_research.models.cheap import cheap_model_name, cheap_sibling
from pi_web_research.models.choice import Models
from tests.models.test_choice import choose
from tests.support.chat import completion
from tests.support.scripted import Scripted, birds, run
from tests.support.server import Reply


def http():
    """Loads no certificates, which plain HTTP does not need, and keeps no socket open."""
    return httpx2.AsyncClient(verify=False, limits=httpx2.Limits(max_keepalive_connections=0))


def at(server, name="gpt-6.3-astra", kind=OpenAIChatModel):
    provider = OpenAIProvider(
        base_url=f"{server.url}/v1", api_key="parents-key", http_client=http()
    )
    return kind(name, provider=provider, settings={"max_retries": 0, "seed": 7})


def test_the_cheap_model_is_haiku_then_flash_then_luna(monkeypatch):
    monkeypatch.setattr(cheap, "_installed", lambda _: True)
    for variable, name in [
        ("OPENROUTER_API_KEY", "openrouter:anthropic/claude-haiku-5.5"),
        ("OPENAI_API_KEY", "openai:gpt-6-luna"),
        ("GEMINI_API_KEY", "google:gemini-3.5-flash-lite"),
        ("ANTHROPIC_API_KEY", "anthropic:claude-haiku-5-5"),
    ]:
        monkeypatch.setenv(variable, "key")
        assert cheap_model_name(Settings()) == name
    assert cheap_model_name(Settings.isolated()) is None


def test_a_vendor_whose_sdk_is_missing_is_passed_over():
    assert cheap._installed("openai")
    assert not cheap._installed("no_such_package")
    assert not cheap._installed("no_such_package.module")


async def test_under_a_parent_the_cheap_model_is_asked_at_the_parents_endpoint(server, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "another vendor's")
    server["/v1/chat/completions"] = completion("Hi")
    await Agent((await choose(None, InstrumentedModel(at(server)))).model).run("Hi")

    (request,) = server.requests
    assert (request.json["model"], request.json["seed"]) == ("gpt-6-luna", 7)
    assert request.headers["authorization"] == "Bearer parents-key"


@pytest.mark.parametrize("status", [400, 403, 404])
async def test_once_it_is_refused_the_parents_model_serves(server, status):
    server["/v1/chat/completions"] = lambda request: (
        Reply({}, status) if "luna" in request.json["model"] else completion("Hi")
    )
    chooser, parent = Models(None, Settings()), at(server)
    for _ in range(2):
        chosen = await chooser.choose(parent)
        await Agent(chosen.model).run("Hi", model_settings={"max_tokens": 50})

    asked = [request.json["model"] for request in server.requests]
    assert asked == ["gpt-6-luna", "gpt-6.3-astra", "gpt-6.3-astra"]
    assert [request.json["max_completion_tokens"] for request in server.requests] == [50] * 3
    assert chosen.name == "openai:gpt-6.3-astra"


async def test_an_outage_is_no_refusal(server):
    server["/v1/chat/completions"] = Reply({}, 500, {"x-should-retry": "false"})
    with pytest.raises(ModelHTTPError):
        await Agent((await choose(None, at(server))).model).run("Hi")
    assert {request.json["model"] for request in server.requests} == {"gpt-6-luna"}


def test_a_parent_that_is_cheap_wrapped_or_custom_is_used_as_it_is(server):
    class Custom(OpenAIChatModel):
        def __init__(self):
            super().__init__("big", provider=big.provider)

    big = at(server)
    for parent in (at(server, "GPT-5-Mini"), WrapperModel(big), FallbackModel(big, big), Custom()):
        assert cheap_sibling(parent) is None


def test_a_parent_from_another_vendor_has_no_cheap_sibling(server):
    provider = OllamaProvider(base_url=server.url, http_client=http())
    assert cheap_sibling(OpenAIChatModel("big", provider=provider)) is None


async def test_the_cheap_model_takes_tools_and_none_of_the_parents_own_settings(server):
    server["/v1/chat/completions"] = completion("Hi")
    own = {"thinking": "high", "openai_reasoning_effort": "high", "max_tokens": 64_000}
    parent = OpenAIChatModel("gpt-6.3-astra", provider=at(server).provider, settings=own)
    await Agent((await choose(None, parent)).model, tools=[http]).run("Hi")

    sent = server.requests[0].json
    assert (sent["model"], sent["reasoning_effort"]) == ("gpt-6-luna", "none")
    assert "max_completion_tokens" not in sent


async def test_a_request_that_the_cheap_model_cannot_make_goes_to_the_parents():
    both = cheap.CheapFirst(Scripted(UserError("Not supported.")), Scripted("Hi"))
    assert (await Agent(both).run("Hi")).output == "Hi"


async def test_claude_is_asked_to_cache_the_subagents_turns(server):
    # Imported here, since it takes seconds and every worker collects this file.
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    server["/v1/messages"] = Reply({"error": {"type": "api_error"}}, 400)
    provider = AnthropicProvider(base_url=server.url, api_key="-", http_client=http())
    await run(birds(), AnthropicModel("claude-haiku-5-5", provider=provider))
    assert "cache_control" in str(server.requests[0].json)
