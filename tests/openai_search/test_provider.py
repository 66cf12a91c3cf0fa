import httpx2
import pytest
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.openai import OpenAIResponsesModel
from pydantic_ai.providers.openai import OpenAIProvider

from pi_web_research import Settings
from pi_web_research.search.results import Query
from tests.support.providers import Providers
from tests.support.server import Reply, Server


@pytest.fixture
def model(server):
    http = httpx2.AsyncClient(verify=False)  # Plain HTTP needs no certificates, which load slowly.
    provider = OpenAIProvider(base_url=f"{server.url}/v1", api_key="sk-research", http_client=http)
    return FallbackModel(OpenAIResponsesModel("gpt-x", provider=provider), "test")


async def search(query, **settings):
    searcher = Providers(Settings.isolated(**{"providers": ["openai"], **settings}))
    try:
        return await searcher.search(query)
    finally:
        await searcher.aclose()


async def test_it_searches_over_the_research_models_connection(server, model):
    server["/v1/alpha/search"] = {
        "output": "text",
        "results": [
            {"type": "text_result", "url": "https://a.test/", "title": "A", "snippet": "Terns"},
            {"type": "image_result", "url": "https://a.test/tern.png"},
            {"type": "text_result", "ref_id": "turn0search2"},
            {"url": "https://a.test/b", "title": None},
        ],
    }
    query = Query("terns", "The goal", recent=True, domains=("a.test",), region="BR", model=model)
    outcome = await search(query)
    assert [(hit.url, hit.snippet) for hit in outcome.hits] == [
        ("https://a.test/", "Terns"),
        ("https://a.test/b", ""),
    ]
    assert [hit.title for hit in outcome.hits] == ["A", ""]
    [request] = server.requests
    assert request.headers["authorization"] == "Bearer sk-research"
    assert request.json | {"id": ""} == {
        "id": "",
        "model": "gpt-x",
        "commands": {"search_query": [{"q": "terns", "recency": 31, "domains": ["a.test"]}]},
        "settings": {
            "allowed_callers": ["direct"],
            "user_location": {"type": "approximate", "country": "BR"},
        },
        "max_output_tokens": 4_000,
    }


@pytest.mark.parametrize(("results", "urls"), [(None, ["https://a.test/x"]), ([], [])])
async def test_the_outputs_urls_serve_only_when_there_is_no_list(server, model, results, urls):
    server["/v1/alpha/search"] = {"output": "Terns (https://a.test/x)", "results": results}
    outcome = await search(Query("terns", model=model))
    assert ([hit.url for hit in outcome.hits], outcome.failure) == (urls, None)
    assert server.requests[0].json["commands"] == {"search_query": [{"q": "terns"}]}


async def test_a_rate_limited_search_is_not_sent_again(server, model):
    server["/v1/alpha/search"] = Reply(status=429, headers={"retry-after": 1})
    outcome = await search(Query("terns", model=model))
    assert "rate limited (HTTP 429" in outcome.failure
    assert "paused for 5 s" in outcome.failure
    assert len(server.requests) == 1


async def test_each_search_has_its_own_id_and_takes_the_search_proxy(server, model):
    with Server() as proxy:
        proxy["*"] = {"output": "", "results": []}
        for _ in range(2):
            await search(Query("terns", model=model), search_proxy=proxy.url)
    assert len({request.json["id"] for request in proxy.requests}) == 2
    assert server.requests == []


async def test_with_no_model_it_says_what_to_set():
    assert (
        "openai: It searches over the research model's connection, and there is no model. Set "
        "PI_WEB_RESEARCH_MODEL to an OpenAI or Codex model."
    ) in (await search(Query("terns"))).failure


async def test_it_is_unused_unless_named(server, model):
    server["/search"] = {"results": []}
    await search(Query("terns", model=model), providers=None, base_urls={"searxng": server.url})
    assert {request.path for request in server.requests} == {"/search"}
