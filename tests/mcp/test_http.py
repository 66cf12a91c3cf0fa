import asyncio
import re
import signal
import socket
from contextlib import asynccontextmanager

import httpx2
import pytest
import uvicorn
from mcp import Client
from sse_starlette.sse import AppStatus

from pi_web_research import UsageError
from pi_web_research.mcp.access import TOKEN_VARIABLE, Access, parse_access
from pi_web_research.mcp.http import listen, make_app, serve_http
from pi_web_research.mcp.server import make_server
from pi_web_research.testing import CannedResearcher
from tests.mcp.test_server import ASK, Stuck
from tests.support.reading import until
from tests.support.scripted import html

LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
APP = "https://app.example.com"
ACCEPT = {"accept": "application/json, text/event-stream"}
CALL = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "tools/call",
    "params": {"name": "research", "arguments": ASK},
}


@asynccontextmanager
async def calling(researcher, names=(), origins=()):
    """An HTTP client of the app itself, which saves a server's start and stop."""
    server = await make_server(researcher, max_runs=1)
    transport = httpx2.ASGITransport(make_app(server, parse_access(None, 0, names, origins)))
    async with (
        server.session_manager.run(),
        httpx2.AsyncClient(
            transport=transport, base_url="http://127.0.0.1", headers=ACCEPT
        ) as http,
    ):
        yield http


@asynccontextmanager
async def serving(researcher):
    access = parse_access(None, 0, [], [])
    app = make_app(await make_server(researcher, max_runs=1), access)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None))
    with listen(access) as listener:
        task = asyncio.create_task(server.serve([listener]))
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            await task


async def test_the_token_host_and_origin_are_checked_and_no_session_is_needed(monkeypatch):
    monkeypatch.setenv(TOKEN_VARIABLE, " secret\n")
    cases = [
        ({}, 200),
        ({"authorization": "bearer  secret"}, 200),
        ({"authorization": ""}, 401),
        ({"authorization": "Bearer secre"}, 401),
        ({"authorization": "Basic secret"}, 401),
        ({"host": "mcp.example.com"}, 200),
        ({"host": "localhost:9"}, 200),
        ({"host": "other.example.com"}, 421),
        ({"origin": APP}, 200),
        ({"origin": f"{APP}:8443"}, 403),
        ({"origin": "http://localhost:3000"}, 403),
    ]
    usual = {"authorization": "Bearer secret"}
    async with calling(canned := CannedResearcher(), ["mcp.example.com"], [APP]) as http:
        replies = [await http.post("/mcp", json=CALL, headers=usual | h) for h, _ in cases]
        health = await http.get("/health")
        asking = {"access-control-request-method": "POST", "origin": APP}
        asking["access-control-request-headers"] = "authorization"
        preflight = await http.options("/mcp", headers=asking)

    assert [reply.status_code for reply in replies] == [status for _, status in cases]
    assert len(canned.requests) == 5
    assert replies[2].headers["www-authenticate"] == "Bearer"
    assert replies[2].text == "Send the server's token, as `Authorization: Bearer TOKEN`."
    assert (health.status_code, health.text) == (200, "ok")
    assert (preflight.status_code, preflight.headers["access-control-allow-origin"]) == (200, APP)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_client_that_gives_up_ends_its_run(mode):
    async with (
        serving(stuck := Stuck()) as url,
        asyncio.timeout(60),
        Client(f"{url}/mcp", mode=mode) as client,
    ):
        call = asyncio.create_task(client.call_tool("research", ASK))
        await stuck.started.wait()
        call.cancel()
        await asyncio.wait([call])
        await stuck.cleaned.wait()


async def test_an_older_client_cancels_only_its_own_call_and_any_copy_serves_it():
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}
    async with calling(stuck := Stuck()) as http, calling(CannedResearcher()) as other_copy:

        def post(message, label=None, to=http):
            return to.post("/mcp", json=message, headers=label and {"mcp-session-id": label})

        handshake = CALL | {"method": "initialize", "params": hello}
        mine, theirs = [(await post(handshake)).headers["mcp-session-id"] for _ in "12"]
        call = asyncio.create_task(post(CALL, mine))
        await stuck.started.wait()
        await post(cancel, theirs)
        await post(cancel | {"method": "notifications/initialized"}, mine)
        assert "canned answer" in (await post(CALL, mine, other_copy)).text
        await asyncio.sleep(0.05)
        assert not stuck.cleaned.is_set()
        await post(cancel, mine)
        assert '"code":-32800,"message":"The call was cancelled."' in (await call).text
        assert stuck.cleaned.is_set()


@pytest.mark.parametrize(
    "header", [{"mcp-session-id": "a"}, {"mcp-protocol-version": "2025-06-18"}]
)
async def test_only_a_handshake_is_given_a_label(header):
    async with calling(CannedResearcher()) as http:
        reply = await http.post("/mcp", json=CALL, headers=header)
    assert "canned answer" in reply.text
    assert "mcp-session-id" not in reply.headers


@pytest.fixture
def process_state(monkeypatch):
    """Puts back what serving changes, and takes the signal that uvicorn raises again at its end."""
    monkeypatch.setattr(AppStatus, "enable_automatic_graceful_drain", True)
    monkeypatch.setattr(AppStatus, "should_exit", False)
    monkeypatch.setitem(uvicorn.config.LOGGING_CONFIG, "loggers", {})
    before = signal.signal(signal.SIGTERM, lambda *_: None)
    yield
    signal.signal(signal.SIGTERM, before)


@pytest.mark.posix
@pytest.mark.usefixtures("process_state")
async def test_it_says_where_it_serves_and_stops_at_a_signal(server, monkeypatch, capsys):
    server["/tern"] = html("Tern", "A tern can weigh 4 kg.")
    monkeypatch.setenv("PI_WEB_RESEARCH_ALLOW_PRIVATE", "127.0.0.1")
    monkeypatch.setenv("PI_WEB_RESEARCH_PROVIDERS", "searxng")
    monkeypatch.setenv("SEARXNG_URL", server.url)
    read = CALL | {"params": {"name": "read_url", "arguments": {"url": f"{server.url}/tern"}}}
    idle = signal.getsignal(signal.SIGTERM)
    async with asyncio.timeout(60), asyncio.TaskGroup() as tasks:
        tasks.create_task(serve_http(parse_access(None, 0, [], []), 1))
        await until(lambda: signal.getsignal(signal.SIGTERM) is not idle)
        said = capsys.readouterr().err
        url = re.search(r"http://127\.0\.0\.1:\d+/mcp", said)[0]
        async with httpx2.AsyncClient(headers=ACCEPT, verify=False, timeout=None) as http:
            reply = await http.post(url, json=read)
        signal.raise_signal(signal.SIGTERM)
    assert said == f"Serving MCP at {url} (Host: 127.0.0.1, localhost, [::1])\n"
    assert "A tern can weigh 4 kg." in reply.text


def test_an_ipv6_address_can_be_listened_on():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("there is no IPv6 loopback")
    with listen(parse_access("[::1]", 0, [], [])) as listener:
        assert listener.getsockname()[0] == "::1"


def test_the_defaults_and_what_people_paste(monkeypatch):
    assert parse_access(None, None, [], []) == Access("127.0.0.1", 8765, LOOPBACK, (), "")
    assert parse_access("LocalHost", 1, [], []) == Access("localhost", 1, LOOPBACK, (), "")
    assert parse_access("[::1]", 1, [], []) == Access("::1", 1, LOOPBACK, (), "")

    monkeypatch.setenv(TOKEN_VARIABLE, "secret")
    origins = ["HTTPS://App.example.com:443/", " http://localhost:3000", "moz-extension://abc"]
    access = parse_access("0.0.0.0", 1, ["https://MCP.example.com:8443/mcp"], origins)
    assert access.names == (*LOOPBACK, "0.0.0.0", "mcp.example.com")
    assert access.origins == (APP, "http://localhost:3000", "moz-extension://abc")
    assert "secret" not in repr(access)


@pytest.mark.parametrize(
    ("host", "names", "origins", "message"),
    [
        ("0.0.0.0", [], [], f"Serving on 0.0.0.0 needs a bearer token. Set {TOKEN_VARIABLE}, "),
        ("::", [], [], "Serving on [::] needs a bearer token."),
        (None, ["mcp.example.com"], [], "Serving on mcp.example.com needs a bearer token."),
        (None, ["*"], [], "Invalid --allow-host '*'. Give one name, such as mcp.example.com."),
        (None, [], ["*"], "Invalid --allow-origin '*'. Give one origin with no path or wildcard"),
        (None, [], ["https://*.example.com"], "Invalid --allow-origin"),
        (None, [], ["null"], "Invalid --allow-origin"),
    ],
)
def test_refusals(host, names, origins, message):
    with pytest.raises(UsageError) as raised:
        parse_access(host, None, names, origins)
    assert str(raised.value).startswith(message)


def test_a_token_that_no_client_could_send(monkeypatch):
    monkeypatch.setenv(TOKEN_VARIABLE, "sé cret")
    with pytest.raises(UsageError, match=r"TOKEN has to be ASCII with no spaces"):
        parse_access(None, None, [], [])


def test_a_port_in_use(server):
    with pytest.raises(UsageError) as raised:
        listen(parse_access(None, server.port, [], []))
    assert str(raised.value) == (
        f"Cannot listen on 127.0.0.1:{server.port}: Address already in use. "
        "Choose another --host or --port."
    )
