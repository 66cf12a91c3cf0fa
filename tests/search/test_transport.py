import asyncio
import gzip
import json
import time

import httpx2
import pytest

from pi_web_research import Query, Settings
from pi_web_research.search import transport
from tests.search import services
from tests.search.services import FAILED, KEY, PAGES, STAND_INS
from tests.support.server import Reply, Server

Q = Query("terns")


@pytest.fixture
async def socks(server):
    """A SOCKS5 proxy that notes each target and connects it to `server`."""
    targets = []

    async def pipe(reader, writer):
        while data := await reader.read(65536):
            writer.write(data)
        writer.close()

    async def serve(reader, writer):
        await reader.readexactly((await reader.readexactly(2))[1])
        writer.write(b"\x05\x00")
        header = await reader.readexactly(5)
        assert header[:4] == b"\x05\x01\x00\x03", "a name, which the proxy resolves"
        targets.append((await reader.readexactly(header[4] + 2))[:-2].decode())
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", server.port)
        writer.write(b"\x05\x00\x00\x01" + bytes(6))
        await asyncio.gather(pipe(reader, far_writer), pipe(far_reader, writer))

    async with await asyncio.start_server(serve, "127.0.0.1") as proxy:
        yield f"socks5://127.0.0.1:{proxy.sockets[0].getsockname()[1]}", targets


@pytest.mark.parametrize("name", ["searxng", "tavily", "exa", "duckduckgo"])
async def test_search_goes_through_socks5_with_no_local_lookup(name, socks, searcher, server):
    address, targets = socks
    server["*"] = STAND_INS[name].reply(PAGES)
    proxied = searcher(
        providers=[name],
        api_keys={name: KEY},
        base_urls={name: "http://service.test"},
        search_proxy=address,
        proxy="http://127.0.0.1:9",
    )
    assert len((await proxied.search(Q)).hits) == 2
    assert targets == ["service.test"]
    await proxied.aclose()


async def test_an_http_proxy_from_the_environment(searcher, server, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", server.url)
    server["/search"] = services.searxng(PAGES)
    await searcher(Settings(base_urls={"searxng": "http://service.test"})).search(Q)
    assert server.requests[0].target == "http://service.test/search?q=terns&format=json"


async def test_a_dead_proxy_is_not_bypassed(using, server):
    with Server() as gone:
        pass
    outcome = await using("searxng", search_proxy=f"http://me:pw@127.0.0.1:{gone.port}").search(Q)
    assert outcome.failure.endswith(
        f"cannot reach 127.0.0.1:{server.port} through the proxy (All connection attempts failed)."
    )
    assert server.requests == []


async def test_compressed_replies_are_read_and_bounded_unpacked(using):
    def packed(padding):
        body = json.dumps(services.tavily(PAGES)).ljust(padding).encode()
        return Reply(gzip.compress(body, 1), headers={"Content-Encoding": "gzip"})

    assert len((await using("tavily", packed(5_000_000)).search(Q)).hits) == 2
    outcome = await using("tavily", packed(5_000_001)).search(Q)
    assert outcome.providers == {"tavily": "bad reply"}


async def test_a_broken_connection_is_retried_after_jittered_pauses(using, server, monkeypatch):
    times = []

    def broken(_request):
        times.append(time.monotonic())
        return Reply(iter([b"{"]), headers={"Content-Length": 9})

    searcher = using("searxng", broken)
    monkeypatch.setattr(transport, "BACKOFF", (0.04, 0.08))
    monkeypatch.setattr("random.random", lambda: 1)
    outcome = await searcher.search(Q)
    assert outcome.failure == f"{FAILED}searxng: the connection to 127.0.0.1:{server.port} broke."
    first, second, third = times
    assert (second - first >= 0.06, third - second >= 0.12) == (True, True)


@pytest.mark.parametrize(
    ("status", "headers", "fault", "requests"),
    [
        (400, {}, "failed", 1),
        (402, {}, "out of quota", 1),
        (408, {}, "failed", 3),
        (501, {}, "failed", 1),
        (503, {"Retry-After": "60"}, "failed", 1),
        (504, {}, "failed", 3),
    ],
)
async def test_statuses(status, headers, fault, requests, using, server):
    outcome = await using("serper", Reply({}, status, headers)).search(Q)
    assert (outcome.providers, len(server.requests)) == ({"serper": fault}, requests)
    assert "redirect" not in outcome.failure


@pytest.mark.parametrize("status", [400, 422])
@pytest.mark.parametrize(
    ("body", "fault"),
    [("API key not valid", "key refused"), ("Insufficient credits", "out of quota")],
)
async def test_a_bad_request_may_be_about_the_key_or_the_credit(status, body, fault, using):
    assert (await using("serper", Reply(body, status)).search(Q)).providers == {"serper": fault}


@pytest.mark.parametrize(("proxied", "seconds"), [(False, 4), (True, 12)])
async def test_only_connecting_has_a_limit_which_a_proxy_lengthens(proxied, seconds, server):
    settings = Settings.isolated(proxy=server.url if proxied else None)
    async with transport.make_client(server.url, settings) as client:
        assert client.timeout == httpx2.Timeout(None, connect=seconds)


async def test_a_plugin_gets_an_ordinary_unpacked_response(server):
    server["/a"] = Reply(gzip.compress(b"terns"), headers={"Content-Encoding": "gzip"})
    async with transport.make_client(server.url, Settings.isolated()) as client:
        response = (await client.get("/a")).raise_for_status()
    assert (response.text, response.headers["content-length"]) == ("terns", "5")
