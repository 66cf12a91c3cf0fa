import asyncio
import io
import json
import os
import signal
import socket
import subprocess
import sys
from functools import partial
from importlib.metadata import version

import pytest

from pi_web_research import Progress, Report
from pi_web_research.cli.live import live_funnel
from pi_web_research.types.report import Funnel
from tests.support.classifier import DecisionService
from tests.support.cli import command
from tests.support.reporters import Reporter
from tests.support.scripted import GOAL, html
from tests.support.server import Reply


@pytest.fixture
def cli(capsys, server, monkeypatch):
    monkeypatch.setenv("PI_WEB_RESEARCH_PROVIDERS", "searxng")
    monkeypatch.setenv("SEARXNG_URL", server.url)
    monkeypatch.setenv("PI_WEB_RESEARCH_ALLOW_PRIVATE", "127.0.0.1")
    result = {"url": f"{server.url}/tern", "title": "Tern", "content": "A bird."}
    server["/search"] = {"results": [result]}
    server["/tern"] = html("[red]Tern\x1b[2J", "A tern can weigh 4 kg.")
    return partial(command, capsys)


def test_ask_is_the_default_and_progress_goes_to_stderr(cli, server):
    ended = cli(*GOAL.split())
    assert "time_range" not in server.received("/search")[0].query
    assert ended.code == 0
    assert ended.out.startswith("No synthesis: no model was used.")
    assert "“" not in ended.out
    assert ended.err.splitlines() == [
        f"search   {GOAL}",
        "results  1 found, 1 kept by rules",
        "fallback no model was used",
        "read     [red]Tern",
        "1 result → 1 after discard → 1 read",
    ]


def test_json_is_the_report(cli, server):
    ended = cli("--model", "none", "--json", "--recent", "--domain", "127.0.0.1", GOAL)
    assert Report.model_validate_json(ended.out).sources[0].url == f"{server.url}/tern"
    assert server.received("/search")[0].query["time_range"]


def test_quotes_and_the_trace_on_request(cli, server, monkeypatch):
    DecisionService(server).install(monkeypatch)
    ended = cli("ask", GOAL, "--quotes", "-v")

    assert f"\n\n[1] “A tern can weigh 4 kg.”\n    {server.url}/tern#:~:text=" in ended.out
    assert f"\nread     {server.url}/tern: read as S1\nprovider searxng: 1 result\n" in ended.err
    assert "system-one:stand-in: 1 succeeded, 0 failed, 0 fell back to rules\n" in ended.err
    assert "\nno model · 1000 tokens in, 10 out · " in ended.err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_criteria_file_however_it_was_saved(cli, server, monkeypatch, tmp_path, encoding):
    DecisionService(server).install(monkeypatch)
    criteria = [{"category": name, "description": "d"} for name in ("référence", "étude")]
    text = json.dumps(criteria, indent=1, ensure_ascii=False)
    (tmp_path / "c.json").write_text(text, encoding, newline="\r\n")
    ended = cli(GOAL, "--criteria", tmp_path / "c.json")
    assert "Not found\n- référence: d\n- étude: d\n" in ended.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([" "], "The goal is empty."),
        ([GOAL, "--depth", "medium"], "Unknown depth 'medium'."),
        ([GOAL, "--criteria", "missing.json"], "Cannot read missing.json: No such file"),
        ([GOAL, "--criteria", os.devnull], f"{os.devnull} is empty."),
        ([GOAL, "--max-cost", "-1"], "Invalid `max_cost`"),
        ([GOAL, "--model", "nonsense"], "The model 'nonsense' cannot be used"),
        ([GOAL, "--domain", "!"], "'!' is not a domain."),
        (["search", GOAL, "--domain", "!"], "'!' is not a domain."),
        (["search", GOAL, "--provider", "nobody"], "nobody"),
        (["analyze", "docs:a.md", GOAL, "--max-cost", "-1"], "Invalid `max_cost`"),
        (["analyze", "docs:a.md", GOAL, "--model", "nonsense"], "The model 'nonsense' cannot"),
        ([GOAL, "--nonsense"], "No such option"),
        (["analyze", "https://a.test/"], "Error: Say what to do with the pages: analyze URL..."),
        (["analyze", "Compare"], "Give 1 to 8 URLs"),
        (["analyze", "Compare https://a.test/ with it"], "Give 1 to 8 URLs"),
    ],
)
def test_misuse_exits_2_and_costs_no_search(cli, server, arguments, message):
    ended = cli(*arguments)
    assert (ended.code, ended.out, server.requests) == (2, "", [])
    assert message in ended.err


@pytest.mark.parametrize("verb", ["ask", "search"])
def test_with_no_network_it_fails_and_mentions_docs(capsys, monkeypatch, verb):
    monkeypatch.setattr("pi_web_research.search.transport.BACKOFF", (0, 0))
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        monkeypatch.setenv("TAVILY_BASE_URL", f"http://127.0.0.1:{unused.getsockname()[1]}")
        monkeypatch.setenv("PI_WEB_RESEARCH_PROVIDERS", "tavily")
        ended = command(capsys, verb, GOAL)
    assert ended.code == 1
    assert "network" in ended.out
    assert "--docs" in ended.out


def test_a_docs_folder_is_researched_searched_read_and_analysed(capsys, tmp_path):
    (tmp_path / "tern.md").write_text("# Tern\n\nA tern can weigh 4 kg.")
    for arguments in (
        [GOAL],
        ["search", GOAL],
        ["read", "docs:tern.md"],
        ["analyze", "docs:tern.md", GOAL],
    ):
        ended = command(capsys, *arguments, "--docs", tmp_path)
        assert (ended.code, "docs:tern.md" in ended.out, "4 kg" in ended.out) == (0, True, True)


def test_analyze_prints_as_ask_does(cli, server):
    url = f"{server.url}/tern"
    plain = cli("analyze", url, GOAL)
    assert (plain.out.startswith("No synthesis"), "“" in plain.out) == (True, False)
    assert ("read     [red]Tern\n" in plain.err, "tokens in" in plain.err) == (True, False)

    full = cli("analyze", url, GOAL, "--quotes", "-v")
    assert ("[1] “A tern can weigh 4 kg.”" in full.out, "tokens in" in full.err) == (True, True)
    assert Report.model_validate_json(cli("analyze", url, GOAL, "--json").out).sources[0].url == url
    assert server.received("/search") == []


def test_read_with_a_query_leaves_out_the_other_passages(cli, server):
    gulls = [f"<h2>Gull {n}</h2>{f'Gull {n} can fly. ' * 40}" for n in range(12)]
    server["/tern"] = html("Birds", *gulls, "<h2>Tern</h2>A tern can weigh 4 kg.")
    out = cli("read", f"{server.url}/tern", "--query", "tern weigh").out
    assert ("4 kg" in out, out.count("can fly") < 12 * 40) == (True, True)


def test_read(cli, server):
    url = f"{server.url}/tern"
    assert cli("read", url).out == f"Title: [red]Tern\nURL: {url}\n\nA tern can weigh 4 kg.\n"
    assert json.loads(cli("read", url, "--json", "--query", "weigh").out) == {
        "url": url,
        "title": "[red]Tern",
        "published": None,
        "notice": None,
        "text": "A tern can weigh 4 kg.",
    }


def test_a_page_that_cannot_be_read_exits_1(cli, server):
    server["/tern"] = Reply(status=404)
    ended = cli("read", f"{server.url}/tern")
    assert (ended.code, ended.out, ended.err[:7], "404" in ended.err) == (1, "", "Error: ", True)


def test_search(cli, server):
    assert cli("search", "tern", "bird").out == (
        f"1. [searxng] Tern\n   {server.url}/tern\n   A bird.\n\n1 result → 1 after discard\n"
    )
    listing = json.loads(cli("search", "tern", "--json", "--provider", "searxng", "--recent").out)
    assert (listing["results"][0]["title"], listing["funnel"]["kept"]) == ("Tern", 1)
    assert server.received("/search")[0].query["q"] == "tern bird"
    assert ["time_range" in each.query for each in server.received("/search")] == [False, True]


def test_help_and_version(cli):
    assert "Usage: pi-web-research" in cli().out
    assert cli("-h").out == cli("--help").out
    assert cli("--version").out == version("pi-web-research") + "\n"


def test_help_imports_nothing_heavy():
    ended = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "pi_web_research", "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in ended.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"pydantic", "pydantic_ai", "httpx2", "lxml", "questionary"}


def test_in_a_terminal_the_funnel_is_live_and_titles_are_not_markup(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setenv("TERM", "xterm")
    funnel = Funnel(results=32, kept=14, read=6)
    with live_funnel() as show:
        show(Progress("read", "[red]Tern[/]", funnel))
        show(Progress("done", str(funnel), funnel))

    assert "\x1b[32mread     \x1b[0m\x1b[2m[red]Tern[/]" in terminal.getvalue()
    assert "\x1b[1m32 results → 14 after discard → 6 read\x1b[0m\n" in terminal.getvalue()


def test_a_long_report_is_printed_whole_unless_it_goes_to_a_file(cli, monkeypatch, tmp_path):
    model = Reporter({"Weight": ["tern"]})
    monkeypatch.setattr("pi_web_research.models.choice.build", lambda *_: model)
    arguments = (GOAL, "--model", "any", "--depth", "report", "--words", "500")
    printed, saved = cli(*arguments), cli(*arguments, "-o", tmp_path / "r.md")

    assert "outline  1. Weight\n" in printed.err
    assert "about 450 words" in model.prompts["Weight"][0]
    texts = (printed.out, saved.out, (tmp_path / "r.md").read_text())
    assert ["## Weight" in text for text in texts] == [True, False, True]


@pytest.mark.posix
def test_ctrl_c_prints_the_finished_sections_of_a_long_report(cli, monkeypatch):
    async def interrupt(_prompt):
        os.kill(os.getpid(), signal.SIGINT)
        await asyncio.Event().wait()

    model = Reporter({"Weight": ["tern"]}, {"summary": interrupt})
    monkeypatch.setattr("pi_web_research.models.choice.build", lambda *_: model)
    ended = cli(GOAL, "--model", "any", "--depth", "report")

    assert ended.code == 130
    assert ended.out.startswith(
        "Partial. Not written, as the research was interrupted: the summary."
    )
    assert "## Weight\n\nA tern can weigh 4 kg [1]." in ended.out
