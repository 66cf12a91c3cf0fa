"""When the browser is started, and how. A script stands in for its program."""

import asyncio
import os
import sys

import pytest

from pi_web_research import UsageError
from pi_web_research.reading.browser import chromium
from tests.support.browsing import PROSE, app
from tests.support.reading import failure
from tests.support.server import Reply

pytestmark = pytest.mark.posix


@pytest.fixture
def program(tmp_path):
    """Writes its arguments and variables to `started`, beside itself, and fails."""
    script = tmp_path / "chromium"
    script.write_text(f'#!/bin/sh\n{{ echo "$@"; export; }} > {tmp_path}/started\nexit 1\n')
    script.chmod(0o755)
    return script


@pytest.mark.parametrize(
    ("mode", "reply"),
    [
        ("off", app("show('Read.')")),
        ("auto", f"{PROSE}<script src=/analytics.js></script>"),
        ("always", Reply(b"# Notes", headers={"content-type": "text/markdown"})),
        ("always", Reply(app(""), 403)),
        ("always", "<title>Just a moment...</title><script src=/check.js></script>"),
    ],
)
async def test_it_is_not_started_for_nothing_or_to_get_round_a_refusal(
    parsing_readers, server, program, mode, reply
):
    server["/"] = reply
    reader = parsing_readers(browser=mode, browser_path=program)
    await asyncio.gather(reader.read(server.url), return_exceptions=True)
    assert not program.with_name("started").exists()
    assert len(server.requests) == 1


async def test_an_empty_shell_names_the_setting(parsing_readers, server):
    server["/"] = app("show('Read.')")
    cause, message = await failure(parsing_readers().read(server.url))
    assert (cause, "`--browser auto`" in message) == ("needs_script", True)


@pytest.mark.slow
@pytest.mark.parametrize(("user", "is_sandboxed"), [(0, False), (1000, True)])
async def test_it_gets_a_sandbox_a_new_profile_and_no_keys(
    parsing_readers, server, program, monkeypatch, user, is_sandboxed
):
    monkeypatch.setattr(os, "geteuid", lambda: user)
    monkeypatch.setenv("TAVILY_API_KEY", "s3cret")
    server["/"] = app("")
    await failure(parsing_readers(browser="auto", browser_path=program).read(server.url))
    started = program.with_name("started").read_text()
    assert ("--no-sandbox" not in started) == is_sandboxed
    assert "playwright_chromiumdev_profile" in started
    assert "s3cret" not in started


async def test_a_missing_program_or_extra_is_named_at_once(readers, program, monkeypatch):
    monkeypatch.setattr(chromium, "_usual_places", lambda: ["no-such-browser"])
    with pytest.raises(UsageError, match="needs Chromium, Chrome or Edge"):
        readers(browser="auto")
    monkeypatch.setitem(sys.modules, "playwright", None)
    with pytest.raises(UsageError, match="needs the `browser` extra"):
        readers(browser="auto", browser_path=program)
