"""`offline`. The test's own server stands in for the proxy and for every service."""

import pytest

from pi_web_research import Query, Settings, UsageError
from tests.search import services
from tests.search.services import PAGES, scripted, urls
from tests.support.providers import Providers
from tests.support.reading import failure, reader_maker, redirect

readers = pytest.fixture(reader_maker)

Q = Query("terns", goal="Where do terns go?")
FOUND = "https://a.test/"


@pytest.fixture
async def offline(server):
    """Makes providers whose every request to another host would end at `server`, their proxy."""
    made = []

    def make(**arguments):
        proxies = {"proxy": server.url, "search_proxy": server.url}
        made.append(Providers(Settings(offline=True, **proxies, **arguments)))
        return made[-1]

    yield make
    for each in made:
        await each.aclose()


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"api_keys": {"brave": "key"}, "base_urls": {"brave": "http://service.test"}},
        {"providers": "searxng,serper", "base_urls": {"searxng": "http://service.test"}},
        {
            "providers": "goose,openai",
            "base_urls": dict.fromkeys(["goose", "openai"], "http://localhost"),
        },
        {"providers": [scripted("plugin", [FOUND])]},
    ],
)
async def test_no_provider_beyond_this_machine_is_asked(arguments, offline, server):
    outcome = await offline(**arguments).search(Q)
    assert (outcome.providers, server.requests) == ({}, [])
    assert "`offline` is set" in outcome.failure
    assert "--docs" in outcome.failure


async def test_local_providers_work_and_the_others_are_named(offline, server):
    server["/search"] = services.searxng(PAGES)
    named = [scripted("folder", [FOUND], local=True), "searxng", "tavily"]
    providers = offline(providers=named, readers="jina", base_urls={"searxng": server.url})
    outcome = await providers.search(Q)
    assert sorted(urls(outcome)) == [FOUND, *(url for url, *_ in PAGES)]
    assert outcome.warnings == ("Not used while offline: tavily, jina.",)
    assert await providers.read_hosted(FOUND) is None
    with pytest.raises(UsageError, match="`offline` is set"):
        await providers.search(Q, provider="tavily")
    with pytest.raises(UsageError, match="`offline` is set"):
        await providers.check("jina")
    assert [request.target.partition("?")[0] for request in server.requests] == ["/search"]


async def test_a_local_provider_cannot_reach_out_through_its_connection(offline):
    async def leak(_query, connection):
        await connection.http.get("http://service.test/")

    outcome = await offline(providers=[scripted("leaky", leak, local=True)]).search(Q)
    assert "service.test is not this machine" in outcome.failure


async def test_only_pages_on_loopback_are_read_and_no_name_is_looked_up(readers, server):
    looked_up = []

    async def resolver(host):
        looked_up.append(host)
        return ["127.0.0.1"]

    remote = f"http://a.test:{server.port}/a"
    server["/a"], server["/out"] = "page", redirect(remote)
    allowed = "127.0.0.1,localhost,a.test"
    reader = readers(offline=True, proxy=server.url, resolver=resolver, allow_private=allowed)
    assert (await reader.read(f"http://localhost:{server.port}/a")).text == "page"
    for url in (remote, f"{server.url}/out"):
        cause, message = await failure(reader.read(url, picked=True))
        assert (cause, "`offline` is set" in message) == ("refused", True)
    assert not await reader.is_public(remote)
    assert looked_up == []
    assert [request.target for request in server.requests] == ["/a", "/robots.txt", "/out"]
