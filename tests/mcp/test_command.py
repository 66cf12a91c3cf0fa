"""The real command, with the official client."""

import asyncio
import json
import os
import re
import signal
import sys
import time
from contextlib import asynccontextmanager
from functools import partial
from subprocess import PIPE

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from pi_web_research.cli import main
from pi_web_research.concurrency.tasks import cancel
from pi_web_research.run.repeats import REPEATED
from tests.support.scripted import html

COMMAND = [sys.executable, "-m", "pi_web_research", "mcp"]
QUESTION = "Which SQLite version added UPSERT?"
ASK = {"goal": QUESTION, "user_message": QUESTION}


@asynccontextmanager
async def over_http():
    process = await asyncio.create_subprocess_exec(*COMMAND, "--http", "--port=0", stderr=PIPE)
    try:
        yield process, re.search(r"http://\S+", (await process.stderr.readline()).decode())[0]
    finally:
        if process.returncode is None:
            process.terminate()
        _, log = await process.communicate()
    assert log == b""


async def use_every_tool(client, sites):
    """Returns the warnings of a repeated request."""
    steps = asyncio.Queue()
    found = await client.call_tool("research", ASK, progress_callback=lambda *step: steps.put(step))
    assert steps.get_nowait()[2].startswith("search: ")
    assert found.structured_content["status"] == "no_synthesis"
    assert "3.24.0" in found.content[0].text
    url = found.structured_content["sources"][0]["url"]
    assert url.startswith(sites)
    page = await client.call_tool("read_url", {"url": url})
    assert f"\nURL: {url}\n" in page.content[0].text
    analysed = await client.call_tool("analyze_urls", {"urls": [url], "request": QUESTION})
    assert [source["url"] for source in analysed.structured_content["sources"]] == [url]
    return (await client.call_tool("research", ASK)).structured_content["warnings"]


@pytest.mark.slow
@pytest.mark.testbed
async def test_stdio(testbed):
    server = StdioServerParameters(command=COMMAND[0], args=COMMAND[1:], env=dict(os.environ))
    async with Client(server) as client:
        assert REPEATED in await use_every_tool(client, testbed.SITES)


@pytest.mark.slow
@pytest.mark.testbed
async def test_http(testbed, monkeypatch):
    monkeypatch.setenv("PI_WEB_RESEARCH_MCP_TOKEN", "secret")
    http = httpx2.AsyncClient(headers={"authorization": "Bearer secret"}, timeout=60)
    async with over_http() as (_, url), http:
        for mode in ("auto", "legacy"):
            async with Client(streamable_http_client(url, http_client=http), mode=mode) as client:
                assert REPEATED not in await use_every_tool(client, testbed.SITES)


@pytest.mark.slow
async def test_the_judge_is_named_on_the_command_line(server):
    server["/tern"] = html("Tern", "A tern can weigh 4 kg.")
    environment = {"PI_WEB_RESEARCH_ALLOW_PRIVATE": "127.0.0.1", "PI_WEB_RESEARCH_OFFLINE": "true"}
    arguments = [*COMMAND[1:], "--judge", "none"]
    command = StdioServerParameters(command=COMMAND[0], args=arguments, env=environment)
    async with Client(command) as client:
        text = f"A tern can [weigh 4 kg]({server.url}/tern)."
        checked = (await client.call_tool("verify", {"text": text})).structured_content
    assert checked["status"] == "cited"
    assert "The judge is turned off" in checked["reason"]


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_call_in_hand_is_answered_after_sigterm(mode, server, monkeypatch):
    def slow_page(_request):
        os.kill(process.pid, signal.SIGTERM)
        time.sleep(1.5)
        return html("Tern", "A tern can weigh 4 kg.")

    server["/tern"] = slow_page
    monkeypatch.setenv("PI_WEB_RESEARCH_ALLOW_PRIVATE", "127.0.0.1")
    monkeypatch.setenv("PI_WEB_RESEARCH_PROVIDERS", "searxng")
    monkeypatch.setenv("SEARXNG_URL", server.url)
    async with over_http() as (process, url), Client(url, mode=mode) as client:
        await client.list_tools()  # The client would ask for these after the call, too late.
        page = await client.call_tool("read_url", {"url": f"{server.url}/tern"})
        await process.wait()
    assert "A tern can weigh 4 kg." in page.content[0].text


@pytest.mark.slow
async def test_cancelling_over_stdio_frees_the_calls_place(server):
    server["/search"], server["/tern"] = server.stall, html("Tern", "A tern can weigh 4 kg.")
    environment = {
        "PI_WEB_RESEARCH_PROVIDERS": "searxng",
        "SEARXNG_URL": server.url,
        "PI_WEB_SEARCH_TIMEOUT_MS": "300000",
        "PI_WEB_RESEARCH_DEADLINE": "300",
        "PI_WEB_RESEARCH_ALLOW_PRIVATE": "127.0.0.1",
    }
    arguments = [*COMMAND[1:], "--max-runs=1"]
    command = StdioServerParameters(command=COMMAND[0], args=arguments, env=environment)
    async with Client(command) as client, asyncio.timeout(60):
        call = asyncio.create_task(client.call_tool("research", ASK))
        while not server.requests:  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        await cancel([call])
        # Well before the search would time out by itself.
        async with asyncio.timeout(30):
            read = partial(client.call_tool, "read_url", {"url": f"{server.url}/tern"})
            while "The server is busy" in (page := await read()).content[0].text:  # noqa: ASYNC110
                await asyncio.sleep(0.05)
    assert "A tern can weigh 4 kg." in page.content[0].text


NOISY = """
import atexit, os
from pi_web_research import Provider

class Noisy(Provider):
    name = "noisy"

    async def search(self, query, connection):
        print("printed")
        os.write(1, b"written\\n")
        atexit.register(print, "at exit")
        return []
"""


@pytest.mark.slow
async def test_stdout_holds_only_protocol_messages(home, monkeypatch):
    (home / "providers").mkdir(parents=True, mode=0o700)
    (home / "providers/noisy.py").write_text(NOISY)
    monkeypatch.setenv("PI_WEB_RESEARCH_PROVIDERS", "noisy")
    server = await asyncio.create_subprocess_exec(*COMMAND, stdin=PIPE, stdout=PIPE, stderr=PIPE)
    client = {"name": "test", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    for message in (
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "research", "arguments": ASK}},
    ):
        server.stdin.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")
    replies = [json.loads(await server.stdout.readline()) for _ in range(2)]
    server.stdin.close()
    rest, log = await server.communicate()

    assert ([reply["id"] for reply in replies], rest, server.returncode) == ([1, 2], b"", 0)
    assert set(log.decode().splitlines()) == {"printed", "written", "at exit"}


FROZEN = """
import gc
from pi_web_research import Document, Provider

class Frozen(Provider):
    name = "frozen"

    async def search(self, query, connection):
        return []

    async def open(self, url, connection):
        return Document(url, f"Frozen: {gc.get_freeze_count() > 10_000}".encode(), "text/plain")
"""


@pytest.mark.slow
async def test_the_collector_skips_what_the_server_imported(home, monkeypatch):
    (home / "providers").mkdir(parents=True, mode=0o700)
    (home / "providers/frozen.py").write_text(FROZEN)
    monkeypatch.setenv("PI_WEB_RESEARCH_PROVIDERS", "frozen")
    stdio = StdioServerParameters(command=COMMAND[0], args=COMMAND[1:], env=dict(os.environ))
    async with over_http() as (_, url):
        for server in (url, stdio):
            async with Client(server) as client:
                page = await client.call_tool("read_url", {"url": "https://gc.test/"})
            assert "Frozen: True" in page.content[0].text


@pytest.mark.parametrize(
    "option", ["--host=::1", "--port=0", "--allow-host=a", "--allow-origin=http://a"]
)
def test_http_options_need_http(option, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["mcp", option])
    assert capsys.readouterr().err == (
        "Error: --host, --port, --allow-host and --allow-origin need --http.\n"
    )


def test_without_the_extra(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "mcp", None)
    with pytest.raises(SystemExit, match="2"):
        main(["mcp"])
    assert "The MCP server needs the `mcp` extra." in capsys.readouterr().err
