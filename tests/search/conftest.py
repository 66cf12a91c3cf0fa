"""Fixtures for searching against loopback."""

import subprocess
import sys
from pathlib import Path

import pytest

from pi_web_research import Settings
from pi_web_research.search import transport
from pi_web_research.search.providers import duckduckgo, exa
from tests.search.services import EXAMPLES, KEY, PAGES, STAND_INS
from tests.search.strictness import strict
from tests.support.programs import program
from tests.support.providers import Providers

EXAMPLE_PACKAGE = Path(__file__).parents[2] / "examples" / "provider-plugin"


@pytest.fixture
async def searcher(monkeypatch):
    """Makes searchers, from `Settings` or the arguments of isolated ones, and closes them."""
    monkeypatch.setattr(transport, "BACKOFF", (0, 0))
    monkeypatch.setattr(exa, "KEYLESS_INTERVAL", 0)
    monkeypatch.setattr(duckduckgo, "INTERVAL", 0)
    made = []

    def make(settings=None, **arguments):
        made.append(Providers(settings or Settings.isolated(**arguments)))
        return made[-1]

    yield make
    for each in made:
        await each.aclose()


@pytest.fixture
def using(searcher, server):
    """Makes a searcher whose one provider is a stand-in on `server`."""

    def make(label, reply=None, **arguments):
        stand_in = (STAND_INS | EXAMPLES)[label]
        server[stand_in.path] = strict(label, stand_in.reply(PAGES) if reply is None else reply)
        return searcher(
            providers=[stand_in.name],
            base_urls={stand_in.name: server.url},
            api_keys={stand_in.name: KEY} if stand_in.key_header else {},
            **arguments,
        )

    return make


@pytest.fixture
def on_loopback(server, monkeypatch):
    """Points every built-in service at `server`, under a path that is its name."""
    for name in [
        "tavily",
        "exa",
        "anysearch",
        "duckduckgo",
        "jina",
        "brave",
        "serper",
        "firecrawl",
    ]:
        monkeypatch.setenv(f"{name.upper()}_BASE_URL", f"{server.url}/{name}")


@pytest.fixture(scope="session")
def example_target(tmp_path_factory):
    """A folder into which the example package was really installed."""
    target = tmp_path_factory.getbasetemp() / "example-plugin"
    if not target.exists():
        uv = program("uv")
        options = ["--offline", "--no-cache", "--python", sys.executable, "--target", target]
        subprocess.run([uv, "pip", "install", "-q", *options, EXAMPLE_PACKAGE], check=True)
    return target
