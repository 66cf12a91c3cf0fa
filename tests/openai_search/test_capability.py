"""Real agents and real OpenAI model classes, against a stand-in on loopback."""

import asyncio
import gzip
import json
import tempfile
import threading
import time
from pathlib import Path

import httpx2
import pytest
from openai import AsyncOpenAI
from pydantic_ai import (
    Agent,
    ApprovalRequired,
    CapabilityNamespace,
    DeferredToolRequests,
    DeferredToolResults,
)
from pydantic_ai.capabilities import Hooks, ModelFallback
from pydantic_ai.messages import ModelMessagesTypeAdapter, ToolReturnPart
from pydantic_ai.models.concurrency import ConcurrencyLimitedModel
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.models.openai_codex import OpenAICodexModel
from pydantic_ai.models.test import TestModel
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.providers.openai_codex import OpenAICodexCredentials, OpenAICodexProvider

from pi_web_research import OpenAISearch
from tests.support.clock import skipping
from tests.support.reading import until
from tests.support.server import Reply, Server

KEY = "sk-stand-in-key"
SEARCH = "/v1/alpha/search"
TERNS = {"search_query": [{"q": "terns"}]}
HIT = {"type": "text_result", "ref_id": "turn0search0", "url": "https://a.test/", "title": "A"}
LACKS = (
    "The model's service does not offer /alpha/search, which ordinary OpenAI-compatible servers "
    "lack. Use a connection that has it, or another search tool."
)


def chat(request):
    """Calls the tool once for each item of the prompt, which is JSON, and then answers."""
    if "revoked" in request.headers["authorization"]:
        return Reply({"error": {}}, 401)
    last = request.json["messages"][-1]
    message = {"role": "assistant", "content": "Done"}
    if last["role"] == "user":
        message["tool_calls"] = [
            {
                "id": f"call_{len(request.json['messages'])}_{number}",
                "type": "function",
                "function": {"name": "openai_search", "arguments": json.dumps(commands)},
            }
            for number, commands in enumerate(json.loads(last["content"]))
        ]
    choice = {"index": 0, "message": message, "finish_reason": "stop"}
    return {
        "id": "1",
        "object": "chat.completion",
        "created": 1,
        "model": "x-1",
        "choices": [choice],
    }


@pytest.fixture(autouse=True)
def stand_in(server, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    server["/v1/chat/completions"] = chat
    server[SEARCH] = {"output": "Terns fly.", "results": [HIT], "encrypted_output": "opaque"}


def http(**options):
    """Loads no certificates, which plain HTTP does not need, and keeps no socket open."""
    limits = httpx2.Limits(max_keepalive_connections=0)
    return httpx2.AsyncClient(verify=False, limits=limits, **options)


def model_at(server, key=KEY, name="gpt-x", kind=OpenAIChatModel, settings=None, **client):
    client.setdefault("http_client", http())
    client = AsyncOpenAI(**{"base_url": f"{server.url}/v1", "api_key": key, **client})
    return kind(name, provider=OpenAIProvider(openai_client=client), settings=settings)


async def ask(model, search=None, calls=(TERNS,), also=(), **run):
    agent = Agent(model, capabilities=[*also, search or OpenAISearch()])
    return await agent.run(json.dumps(calls), **run)


def returned(result):
    parts = [part for message in result.new_messages() for part in message.parts]
    return [part.content for part in parts if isinstance(part, ToolReturnPart)]


def failure(message):
    return dict(output="", results=[], truncated=False, full_output_path=None, error=message)  # noqa: C408


def ids(server):
    return [request.json["id"] for request in server.received(SEARCH)]


async def test_a_search_follows_the_models_connection(server):
    model = model_at(
        server,
        organization="org-1",
        default_headers={"x-client": "1"},
        http_client=http(headers={"x-http": "2"}),
        settings={"extra_headers": {"x-model": "3"}},
    )
    search = OpenAISearch()
    run = {"conversation_id": "c", "model_settings": {"extra_headers": {"x-run": "4"}}}
    assert returned(await ask(model, search, **run)) == [
        {
            "output": "Terns fly.",
            "results": [HIT],
            "truncated": False,
            "full_output_path": None,
            "error": None,
        }
    ]
    [request], status = server.received(SEARCH), search.status("c")
    assert (status.url, status.model, status.error) == (server.url + SEARCH, "gpt-x", None)
    assert request.method == "POST"
    assert request.json == {
        "id": status.search_id,
        "model": "gpt-x",
        "commands": TERNS,
        "settings": {"allowed_callers": ["direct"]},
        "max_output_tokens": 4_000,
    }
    names = ["authorization", "openai-organization", "content-type"]
    assert [request.headers[n] for n in names] == [f"Bearer {KEY}", "org-1", "application/json"]
    names = ["x-client", "x-http", "x-model", "x-run"]
    assert [request.headers[name] for name in names] == list("1234")
    [tool] = server.requests[0].json["tools"]
    assert "cite URLs, never internal references" in tool["function"]["description"]
    assert len(server.requests) == 3
    assert KEY not in repr((status, search))


async def test_every_command_and_setting_reaches_the_service(server):
    commands = {
        "search_query": [{"q": "燕鸥", "recency": 7, "domains": ["a.test"]}],
        "image_query": [{"q": "tern"}],
        "open": [{"ref_id": "https://a.test/", "lineno": 0}],
        "click": [{"ref_id": "turn0view0", "id": 0}],
        "find": [{"ref_id": "turn0view0", "pattern": "wing"}],
        "screenshot": [{"ref_id": "turn0view1", "pageno": 0}],
        "finance": [{"ticker": "BTC", "type": "crypto", "market": ""}],
        "weather": [{"location": "Oslo", "start": "2026-01-02", "duration": 3}],
        "sports": [{"fn": "standings", "league": "nba"}],
        "time": [{"utc_offset": "+03:00"}],
        "response_length": "long",
    }
    settings = {
        "external_web_access": "live",
        "search_context_size": "high",
        "filters": {"allowed_domains": ["a.test"], "blocked_domains": ["b.test"]},
        "user_location": {"type": "approximate", "city": "Oslo"},
        "image_settings": {"max_results": 2, "caption": True},
        "allowed_callers": ["shell"],
    }
    await ask(model_at(server), OpenAISearch(max_output_tokens=128, **settings), [commands])
    sent = server.received(SEARCH)[0].json
    commands["sports"][0]["tool"] = "sports"
    assert (sent["commands"], sent["settings"]) == (commands, settings)
    assert sent["max_output_tokens"] == 128


@pytest.mark.parametrize("as_capability", [False, True])
async def test_behind_a_fallback_it_follows_the_model_that_answered(server, as_capability):
    first, second = model_at(server, "sk-revoked"), ConcurrencyLimitedModel(model_at(server), 1)
    if as_capability:
        await ask(first, also=[ModelFallback(second)])
    else:
        await ask(FallbackModel(first, second, model_at(server, "sk-unused")))
    assert [r.headers["authorization"] for r in server.received(SEARCH)] == [f"Bearer {KEY}"]


async def approve_under(first, second, **run):
    """Pause the search for approval under one model, and resume it under another."""
    hooks = Hooks()

    @hooks.on.before_tool_execute
    async def approval(ctx, *, call, tool_def, args):
        if not ctx.tool_call_approved:
            raise ApprovalRequired
        return args

    agent = Agent(capabilities=[hooks, OpenAISearch()], output_type=[str, DeferredToolRequests])
    paused = await agent.run(json.dumps([TERNS]), model=first, **run)
    results = DeferredToolResults(approvals={paused.output.approvals[0].tool_call_id: True})
    history = paused.all_messages()
    return await agent.run(
        message_history=history, deferred_tool_results=results, model=second, **run
    )


async def test_an_approved_call_follows_the_model_that_made_it(server):
    model = FallbackModel(model_at(server, "sk-revoked"), model_at(server))
    await approve_under(model, model, model_settings={"extra_headers": {"x-run": "1"}})
    [request] = server.received(SEARCH)
    assert (request.headers["authorization"], request.headers["x-run"]) == (f"Bearer {KEY}", "1")


async def test_a_call_resumed_under_another_connection_is_not_sent(server):
    with Server() as other:
        other["/v1/chat/completions"] = chat
        result = await approve_under(model_at(server), model_at(other))
    assert returned(result) == [
        failure(
            "The call came from another connection than this run's model has, so there is none "
            "to follow. Ask the agent again."
        )
    ]
    assert server.received(SEARCH) + other.received(SEARCH) == []


async def test_a_codex_login_is_refused_at_another_address(server):
    login = OpenAICodexCredentials(access_token="token", refresh_token="r", account_id="acct")
    provider = OpenAICodexProvider(login, base_url=f"https://127.0.0.1:{server.port}/v1")
    result = await OpenAISearch().test(OpenAICodexModel("gpt-x", provider=provider))
    assert result["error"].startswith("A ChatGPT login is only sent to")


async def test_it_never_switches_to_another_connection(server):
    server[SEARCH] = Reply(status=404)
    with Server() as spare:
        result = await ask(FallbackModel(model_at(server), model_at(spare)))
    assert (returned(result), spare.requests) == ([failure(f"HTTP 404: {LACKS}")], [])


async def test_a_model_of_another_kind_is_an_error():
    assert await OpenAISearch().test(TestModel()) == failure(
        "test is not served through OpenAI's API, so it has no /alpha/search. Use an OpenAI or "
        "Codex model, or another search tool."
    )


class Login(httpx2.Auth):
    """Adds its token as a login does, and would send again after a 401."""

    def auth_flow(self, request):
        request.headers["authorization"] = "Bearer login-token"
        if (yield request).status_code == 401:
            yield request


async def test_keys_from_a_function_or_a_login_are_used_once(server):
    async def key():
        return "sk-from-a-vault"

    server[SEARCH] = Reply(status=401)
    await OpenAISearch().test(model_at(server, key, kind=OpenAIResponsesModel))
    await OpenAISearch().test(model_at(server, http_client=http(auth=Login())))
    sent = [request.headers["authorization"] for request in server.requests]
    assert sent == ["Bearer sk-from-a-vault", "Bearer login-token"]


async def test_a_key_that_cannot_be_loaded_is_an_error(server):
    async def key():
        raise PermissionError(KEY)

    assert await OpenAISearch().test(model_at(server, key)) == failure(
        "The model's credentials could not be loaded (PermissionError). Check its key or login."
    )


@pytest.mark.parametrize("how", ["default_query", "base_url"])
async def test_nothing_is_sent_to_an_address_with_a_query(server, how):
    given = {"default_query": {"key": "1"}, "base_url": f"{server.url}/v1?key=1"}
    result = await OpenAISearch().test(model_at(server, **{how: given[how]}))
    assert result["error"].startswith("The model's address holds credentials, a query")
    assert server.requests == []


async def test_proxy_variables_work(server, monkeypatch):
    model = model_at(server)
    with Server() as proxy:
        proxy[SEARCH] = {"output": "By proxy"}
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        assert (await OpenAISearch().test(model))["output"] == "By proxy"
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        assert (await OpenAISearch().test(model))["output"] == "Terns fly."
    assert [request.target for request in proxy.requests] == [server.url + SEARCH]


async def test_the_search_id_lasts_as_long_as_the_conversation_and_its_connection(server):
    model, search = model_at(server), OpenAISearch()
    first = await ask(model, search, conversation_id="c")
    history = ModelMessagesTypeAdapter.validate_json(first.all_messages_json())
    await ask(model, search, conversation_id="c")
    await search.test(model)
    await ask(model, OpenAISearch(), message_history=history)
    await ask(model, search, message_history=history, conversation_id="fork")
    search.reset("c")
    assert search.status("c").search_id is None
    await ask(model, search, message_history=history)
    await ask(model, search, message_history=history)
    await ask(model_at(server, "sk-another-key"), search, message_history=history)
    seen = ids(server)
    assert [seen.index(each) for each in seen] == [0, 0, 2, 0, 4, 5, 5, 7]
    assert KEY.encode() not in first.all_messages_json()


async def test_a_conversations_requests_go_one_at_a_time(server):
    log = []

    def slowly(_request):
        log.append("in")
        time.sleep(0.03)
        log.append("out")
        return {"output": ""}

    server[SEARCH] = slowly
    await ask(model_at(server), calls=[TERNS] * 3)
    assert (log, len(set(ids(server)))) == (["in", "out"] * 3, 1)


async def test_conversations_do_not_wait_for_each_other(server):
    both = threading.Barrier(2, timeout=30)
    server[SEARCH] = lambda _request: {"output": str(both.wait())}
    model, search = model_at(server), OpenAISearch()
    results = await asyncio.gather(ask(model, search), ask(model, search))
    assert {returned(result)[0]["output"] for result in results} == {"0", "1"}


async def test_the_timeout_covers_the_wait(server, monkeypatch):
    server[SEARCH], skip = server.stall, skipping(monkeypatch)
    run = asyncio.create_task(ask(model_at(server), OpenAISearch(timeout=30), [TERNS] * 2))
    await until(lambda: server.received(SEARCH))
    skip(30)
    assert returned(await asyncio.wait_for(run, 20))[1] == failure(
        "No reply within 30 s, the wait for earlier searches included. The request was not sent "
        "again. Ask for less, or raise `timeout`."
    )


async def test_a_cancelled_search_frees_its_conversation(server):
    arrived = threading.Event()
    server[SEARCH] = lambda request: arrived.set() or server.stall(request)
    model, search = model_at(server), OpenAISearch()
    run = asyncio.create_task(ask(model, search, conversation_id="c"))
    await asyncio.to_thread(arrived.wait, 10)
    run.cancel()
    with pytest.raises(asyncio.CancelledError):
        await run
    server[SEARCH] = {"output": "Next"}
    assert returned(await ask(model, search, conversation_id="c"))[0]["output"] == "Next"
    assert len(ids(server)) == 2


REFUSED = "The service refused the model's credentials for search. Check its key or login."
REJECTED = "The service refused the request. Check the commands and the settings."
NOT_A_RESULT = f"The reply is not a search result. {LACKS}"
LOST = {"error": {"code": "search_session_affinity_lost"}}
TOO_LARGE = "The reply is larger than 2 MiB. Ask for less at a time."
ECHO = {"error": {"message": f"bad key {KEY}"}}


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        *((Reply(ECHO, code), f"HTTP {code}: {REFUSED}") for code in (401, 403)),
        *((Reply(ECHO, code), f"HTTP {code}: {LACKS}") for code in (404, 405, 501)),
        *((Reply(ECHO, code), f"HTTP {code}: {REJECTED}") for code in (400, 409)),
        (Reply(LOST, 422), f"HTTP 422: {REJECTED}"),
        (Reply(b" " * 70_000, 409), f"HTTP 409: {REJECTED}"),
        (
            Reply(LOST, 409),
            "HTTP 409: The service no longer knows that reference. Open the page by its URL "
            "instead.",
        ),
        (Reply(ECHO, 429), "HTTP 429: The service is limiting requests. Try again later."),
        (Reply(ECHO, 500), "HTTP 500: The service failed. Try again later."),
        (
            Reply(status=307, headers={"location": "/elsewhere"}),
            "HTTP 307: The service redirected, which is never followed. Correct the model's base "
            "URL.",
        ),
        (ECHO, "The service reported an error. Try again later."),
        (
            {"output": "Error parsing function call: x", "results": []},
            "The service could not parse the commands. Check them.",
        ),
        (
            {"output": "\n Internal Error ()"},
            "The service failed to run the commands. Try again, or open by URL.",
        ),
        *((body, NOT_A_RESULT) for body in ("<html>", [], {}, {"output": "", "results": "x"})),
        (Reply(b"[" * 100_000), NOT_A_RESULT),
        (Reply(gzip.compress(b" " * (2**21 + 1)), 200, {"content-encoding": "gzip"}), TOO_LARGE),
    ],
)
async def test_a_failure_is_an_error_in_our_words_and_is_not_sent_again(server, reply, message):
    server[SEARCH] = reply
    assert await OpenAISearch().test(model_at(server)) == failure(message)
    assert [request.json["commands"] for request in server.requests] == [
        {"search_query": [{"q": "OpenAI"}], "response_length": "short"}
    ]


async def test_a_broken_reply_is_not_sent_again_and_shows_in_the_status(server):
    server[SEARCH] = Reply(iter([b"{"]), headers={"content-length": 99})
    search = OpenAISearch()
    message = (
        f"The request to {server.url}{SEARCH} broke off (RemoteProtocolError) and was not sent "
        "again. Check the network and any proxy."
    )
    assert returned(await ask(model_at(server), search, conversation_id="c")) == [failure(message)]
    assert (len(ids(server)), search.status("c").error) == (1, message)


def read(path):
    return Path(path).read_text()


async def test_credentials_and_controls_are_scrubbed_everywhere(server):
    dirty = f"\x1b[31m{KEY[:4]}\x00{KEY[4:]}\n"
    results = [{"nested": [{KEY: dirty}], "rank": 1, "encrypted_content": "x"}, "stray"]
    server[SEARCH] = {"output": dirty * 1_001, "results": results}
    result = await OpenAISearch().test(model_at(server))
    assert result["results"] == [{"nested": [{"[redacted]": "[redacted]\n"}], "rank": 1}]
    assert result["output"] == "\n".join(["[redacted]"] * 1_000)
    assert read(result["full_output_path"]) == "[redacted]\n" * 1_001


@pytest.mark.parametrize("size", [16_000, 16_001, 2**21 - len('{"output": ""}')])
async def test_output_is_cut_at_16_kb(server, size):
    server[SEARCH] = {"output": "x" * size}
    result = await OpenAISearch().test(model_at(server))
    assert (result["output"], result["truncated"]) == ("x" * 16_000, size > 16_000)
    path = result["full_output_path"]
    assert (path and len(read(path))) == (size if size > 16_000 else None)


async def test_results_are_bounded_too(server):
    results = [{"title": "é" * 993 + "x"}] * 5
    server[SEARCH] = {"output": "Short", "results": results}
    result = await OpenAISearch().test(model_at(server))
    assert (result["output"], result["results"], result["truncated"]) == (
        "Short",
        results[:4],
        True,
    )
    assert read(result["full_output_path"]) == f"Short\n\n{json.dumps(results, ensure_ascii=False)}"


@pytest.mark.parametrize(
    ("entry", "tokens"),
    [("OpenAISearch", 4_000), ({"OpenAISearch": {"max_output_tokens": 200}}, 200)],
)
async def test_it_loads_from_an_agent_spec(server, entry, tokens):
    agent = Agent.from_spec(
        {"capabilities": [entry]},
        model=model_at(server),
        capability_namespace=CapabilityNamespace(entry_points="pydantic_ai.capabilities"),
    )
    await agent.run(json.dumps([TERNS]))
    assert server.received(SEARCH)[0].json["max_output_tokens"] == tokens
