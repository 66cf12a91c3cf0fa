"""`serve_stdio` in this process, with pipes for its stdin and stdout."""

import json
import os
import sys
import threading
from contextlib import contextmanager

from pi_web_research.mcp.stdio import serve_stdio
from pi_web_research.run.repeats import REPEATED
from tests.mcp.test_server import ASK
from tests.support.scripted import html

NOISY = """
import os
from pi_web_research import Provider, SearchResult

class Noisy(Provider):
    name = "noisy"

    async def search(self, query, connection):
        print("printed", flush=True)
        os.write(1, b"written\\n")
        return [SearchResult({url!r}, "Tern", "A tern bird")]
"""
CLIENT = {"name": "test", "version": "1"}
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": CLIENT}
RESEARCH = {"method": "tools/call", "params": {"name": "research", "arguments": ASK}}


@contextmanager
def client_that_sends(messages, monkeypatch):
    """The replies. It waits for each in turn, and closes stdin after the last."""
    (stdin, to_server), (from_server, stdout), replies = os.pipe(), os.pipe(), []

    def talk():
        with os.fdopen(to_server, "w") as requests, os.fdopen(from_server) as lines:
            for message in messages:
                print(json.dumps({"jsonrpc": "2.0"} | message), file=requests, flush=True)
                if "id" in message:
                    replies.append(json.loads(lines.readline()))

    before = os.dup(1)
    os.dup2(stdout, 1)
    threading.Thread(target=talk, daemon=True).start()
    try:
        with os.fdopen(stdin) as file, monkeypatch.context() as patch:
            patch.setattr(sys, "stdin", file)
            yield replies
    finally:
        os.dup2(before, 1)
        os.close(before)
        os.close(stdout)


def test_its_one_client_is_remembered_and_gets_no_stray_output(home, server, monkeypatch, capfd):
    server["/tern"] = html("Tern", "A tern can weigh 4 kg.")
    (home / "providers").mkdir(parents=True, mode=0o700)
    (home / "providers/noisy.py").write_text(NOISY.format(url=f"{server.url}/tern"))
    monkeypatch.setenv("PI_WEB_RESEARCH_PROVIDERS", "noisy")
    monkeypatch.setenv("PI_WEB_RESEARCH_ALLOW_PRIVATE", "127.0.0.1")
    messages = [
        {"id": 1, "method": "initialize", "params": HELLO},
        {"method": "notifications/initialized"},
        RESEARCH | {"id": 2},
        RESEARCH | {"id": 3},
    ]
    with client_that_sends(messages, monkeypatch) as replies:
        serve_stdio(1)

    _, first, second = (reply["result"] for reply in replies)
    assert "A tern can weigh 4 kg." in first["content"][0]["text"]
    assert REPEATED in second["structuredContent"]["warnings"]
    assert capfd.readouterr() == ("", "printed\nwritten\n")
