from contextlib import aclosing

import pytest

from pi_web_research import Settings, UsageError
from pi_web_research.models.choice import Models
from pi_web_research.models.local_server import LoadedModel, ServerError, choose_loaded
from tests.models.test_choice import choose
from tests.support.chat import completion
from tests.support.clock import stalling
from tests.support.scripted import birds, run
from tests.support.server import Reply


@pytest.mark.parametrize(
    ("listed", "running", "name", "loaded"),
    [
        (
            [{"id": "a", "meta": {"n_ctx": 8192, "n_ctx_train": 99}}],
            [],
            None,
            LoadedModel("a", 8192),
        ),
        ([{"id": "a", "meta": {"n_ctx_train": 131072}}], [], None, LoadedModel("a", 4096)),
        ([{"id": "a", "context_length": 0, "n_ctx": 2048}, {}], [], None, LoadedModel("a", 2048)),
        ([{"id": "a", "max_model_len": 32768}], [], "alias", LoadedModel("alias", 32768)),
        (
            [{"id": "a", "context_length": 0}, {"id": "Nomic-Embed"}],
            [],
            None,
            LoadedModel("a", 4096),
        ),
        (
            [{"id": "a"}, {"id": "b", "status": {"value": "loaded"}}],
            [],
            None,
            LoadedModel("b", 4096),
        ),
        ([{"id": "a", "n_ctx": 2048}, {"id": "b", "n_ctx": 9}], [], "c", LoadedModel("c", 4096)),
        (
            [{"id": "a:latest"}, {"id": "b"}],
            [{"name": "a:latest", "context_length": 2048}],
            "a",
            LoadedModel("a", 2048),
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


async def test_a_server_that_is_down_gives_the_fallback(server):
    report = await run(birds(), None, settings={"model_base_url": server.url})
    assert report.text.startswith(
        "No synthesis: the model server listed no model. Check that it is running, and that "
        "PI_WEB_RESEARCH_MODEL_BASE_URL (which usually ends in /v1) and its key are right"
    )


def test_a_gateways_long_list_of_models_is_cut():
    with pytest.raises(UsageError, match=r"several models: model-0, .{290}…\. Name one"):
        choose_loaded([{"id": f"model-{n}"} for n in range(100)], [], None)


async def test_a_listing_that_never_comes_is_given_up(server, monkeypatch):
    server["*"] = stalling(server, monkeypatch, 6)
    with pytest.raises(ServerError, match="listed no model"):
        await choose(model_base_url=f"{server.url}/v1")
    assert server.received("/v1/models") and server.received("/api/ps")


async def served(server, **settings):
    async with birds().researcher(None, model_base_url=f"{server.url}/v1", **settings) as it:
        return await it.research("How much does the tern bird weigh?")


def answer(figure):
    return completion(f'{{"answer": "A tern weighs {figure} kg.", "passages": ["S1.1"]}}')


async def test_a_server_that_takes_one_system_message_gets_through_retries(server):
    replies = iter([completion(""), answer(4)])

    def strict(request):
        late = [m for m in request.json["messages"][1:] if m["role"] == "system"]
        return (
            Reply({"error": "System message must be at the beginning"}, 400)
            if late
            else next(replies)
        )

    server["/v1/models"], server["/v1/chat/completions"] = {"data": [{"id": "qwen3"}]}, strict
    report = await served(server)
    assert report.status == "verified"
    assert [step for step in report.details.trace if step.kind == "model"] == []


@pytest.mark.parametrize(("reasoning", "effort"), [(None, "none"), (False, "none"), ("low", "low")])
async def test_ollamas_models_think_only_when_asked(server, reasoning, effort):
    server["/v1/models"], server["/api/ps"] = {"data": [{"id": "qwen3"}]}, {"models": []}
    server["/v1/chat/completions"] = answer(4)
    assert (await served(server, reasoning=reasoning)).status == "verified"
    assert server.received("/v1/chat/completions")[0].json["reasoning_effort"] == effort


async def test_lm_studios_loaded_model_is_found_with_its_context(server):
    def listed(key, kind, *sizes):
        instances = [{"id": key, "config": {"context_length": size}} for size in sizes]
        return {
            "key": key,
            "type": kind,
            "max_context_length": 10**6,
            "loaded_instances": instances,
        }

    server["/v1/models"] = {"data": [{"id": "a"}, {"id": "b"}, {"id": "bge"}]}
    server["/api/ps"] = {"error": "Unexpected endpoint or method. (GET /api/ps)"}
    server["/api/v1/models"] = {
        "models": [listed("a", "llm"), listed("b", "llm", 16_384), listed("bge", "embedding", 512)]
    }
    chosen = await choose(None, model_base_url=f"{server.url}/v1")
    assert (chosen.model.model_name, chosen.context) == ("b", 16_384)
