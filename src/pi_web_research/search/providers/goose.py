"""Goose: a local agent that is asked to search. It may run scripts, and may guess its URLs."""

import asyncio
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from pi_web_research.config.settings import Settings
from pi_web_research.net.proxies import proxy_for
from pi_web_research.search.provider import Connection, Provider, ProviderError
from pi_web_research.search.providers.fields import results_from
from pi_web_research.search.results import Query, SearchResult

# Its output is the whole conversation, with what its tools fetched.
MAX_OUTPUT_BYTES = 5_000_000
# Goose needs the environment for its own model, but has no use for our keys.
_WITHHELD = (
    "PI_WEB_",
    "TAVILY_",
    "EXA_",
    "BRAVE_",
    "SERPER_",
    "FIRECRAWL_",
    "ANYSEARCH_",
    "JINA_",
    "OPENALEX_",
)
_NO_TOOL = (
    "Goose made no search, so its links are its model's guesses. Current versions of Goose have "
    "no web tool: use another provider."
)


class Goose(Provider):
    name = "goose"
    hint = "A local agent that searches for the whole goal. It is slow, and its links are leads."
    priority = 0
    only_when_named = True
    goal_only = True
    timeout = 60.0
    max_query_chars = 2000

    async def search(self, query: Query, connection: Connection) -> list[SearchResult]:
        settings = connection.settings
        program = await asyncio.to_thread(_find, settings.goose_path)
        prompt = (
            f"Search the web for up to {query.max_results} pages that help with the goal below. "
            'Reply with only a JSON array of objects with "title", "url" and "summary".\n\n'
            f"Goal: {query.text}"
        )
        command = [
            *(program, "run", "--no-session", "--no-profile"),
            *("--with-builtin", "computercontroller", "--max-turns", str(settings.goose_max_turns)),
            *("--max-tool-repetitions", "1", "--quiet", "--output-format", "json", "-t", prompt),
        ]
        messages = _messages(await _run(command, _environment(settings)))
        parts = (part for message in messages for part in message["content"])
        if not any(part.get("type") == "toolRequest" for part in parts):
            connection.warnings.append(_NO_TOOL)
        return _results(messages)


def _find(path: str) -> str:
    if not (program := shutil.which(Path(path).expanduser() if path.startswith("~") else path)):
        raise ProviderError(f"there is no program {path!r}. Install Goose, or set PI_GOOSE_PATH")
    return str(Path(program).absolute())


def _environment(settings: Settings) -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if not name.startswith(_WITHHELD)}
    if proxy := proxy_for("https://", settings, search=True):
        for name in ("http_proxy", "https_proxy", "all_proxy"):
            kept[name] = kept[name.upper()] = proxy
    return kept


async def _run(command: list[str], environment: dict[str, str]) -> str:
    # An empty folder, so that it neither reads the hints of the user's project nor writes to it.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        # Not asyncio's subprocesses, which the event loop of Jupyter on Windows cannot start.
        process = subprocess.Popen(  # noqa: ASYNC220
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=folder,
            env=environment,
            start_new_session=True,
        )
        try:
            return await asyncio.to_thread(_output, process)
        finally:
            _kill(process)
            await asyncio.to_thread(process.wait)


def _output(process: subprocess.Popen[bytes]) -> str:
    assert process.stdout
    with process.stdout:
        output = process.stdout.read(MAX_OUTPUT_BYTES + 1)
    if len(output) > MAX_OUTPUT_BYTES:
        raise ProviderError(f"the reply is larger than {MAX_OUTPUT_BYTES:,} bytes", "bad_reply")
    if status := process.wait():
        raise ProviderError(f"it exited with status {status}. Try `goose configure`")
    return output.decode(errors="replace")


def _kill(process: subprocess.Popen[bytes]) -> None:
    """End it and, where there are process groups, the scripts that it started."""
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)


def _messages(output: str) -> Any:
    # A banner may come before the JSON.
    return json.JSONDecoder().raw_decode(output, output.index("{"))[0]["messages"]


def _results(messages: Any) -> list[SearchResult]:
    last = [message for message in messages if message["role"] == "assistant"][-1]
    text = "".join(part.get("text", "") for part in last["content"])
    # There may be prose or a code fence around the array.
    if not (array := re.search(r"\[\s*[{\]]", text)):
        raise ProviderError("its answer holds no list of results", "bad_reply")
    return results_from(json.JSONDecoder().raw_decode(text, array.start())[0], snippet=["summary"])
