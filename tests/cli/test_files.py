"""What the commands read from files, stdin and the environment, and what they save."""

import io
import json
import os
import sys
from functools import partial
from pathlib import Path

import pytest
from pydantic_ai import ModelMessagesTypeAdapter

from pi_web_research import Report
from tests.agent.test_durable import calling, completion
from tests.support.classifier import DecisionService
from tests.support.cli import command
from tests.support.judges import is_for_the_judge, judge_reply
from tests.support.scripted import GOAL, html


@pytest.fixture
def cli(capsys, server, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", dict(os.environ))
    os.environ.update(
        PI_WEB_RESEARCH_PROVIDERS="searxng",
        SEARXNG_URL=server.url,
        PI_WEB_RESEARCH_ALLOW_PRIVATE="127.0.0.1",
    )
    server["/search"] = {"results": [{"url": f"{server.url}/tern", "title": "Tern"}]}
    server["/tern"] = html("Tern", "A tern can weigh 4 kg.")
    Path("notes").mkdir()
    Path("notes/tern.md").write_text("A tern can weigh 4 kg.")
    return partial(command, capsys)


def serve_model(server, answer):
    def chat(request):
        first, *_, last = request.json["messages"]
        if is_for_the_judge(first["content"]):
            return completion({"content": judge_reply(last["content"])})
        has_read = last["role"] == "tool"
        return answer(request) if has_read else calling("fetch_url", url=f"{server.url}/tern")

    server["/v1/chat/completions"] = chat
    os.environ.update(OPENAI_API_KEY="key", OPENAI_BASE_URL=f"{server.url}/v1")
    os.environ["PI_WEB_RESEARCH_MODEL"] = "openai-chat:m"


@pytest.mark.parametrize("verb", ["ask", "analyze"])
def test_a_report_is_saved_as_its_files_name_says(cli, server, verb):
    words = [verb, f"{server.url}/tern", GOAL]
    for name, export in (("r.md", Report.to_markdown), ("r.HTML", Report.to_html)):
        report = Report.model_validate_json(cli(*words, "--json", "-o", name).out)
        assert Path(name).read_text("utf-8") == export(report)
        assert GOAL in export(report)
    printed = cli(*words, "-o", "r.json").out
    assert printed == Report.model_validate_json(Path("r.json").read_bytes()).text + "\n"


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["-o", "r.pdf"], "end its name with .md or .html or .json"),
        (["-o", "no/r.md"], "there is no folder no."),
        (["--transcript", "notes"], "it is a folder"),
        (["-o", "s.json", "--schema", "./s.json"], "the command also uses it"),
        (["-o", "t.json", "--transcript", "t.json"], "the command also uses it"),
        (["--schema", "s.json"], "s.json is no JSON Schema."),
        (["--schema", "bad.json"], "Cannot read bad.json. Line 2 is not JSON"),
        (["--criteria", "two.json"], "Line 2 starts a second JSON value"),
        (["--env-file", "missing.env"], "Cannot read missing.env"),
        (["--include", "*.yaml"], "--include needs --docs"),
        (["--env-file"], "--env-file needs a file"),
    ],
)
def test_a_wrong_file_is_refused_before_any_search(cli, server, more, message):
    for name, text in {"s": "[]", "bad": '{"a":\n“b”}', "two": "[]\n[]"}.items():
        Path(f"{name}.json").write_text(text, "utf-8")
    ended = cli(GOAL, *more)
    assert (ended.code, server.requests, Path("s.json").read_text()) == (2, [], "[]")
    assert message in ended.err


def test_criteria_as_people_paste_them(cli, server, monkeypatch):
    DecisionService(server).install(monkeypatch)
    Path("c.json").write_text(
        "```json\n// Ours.\n[\n"
        '  {"category": "a", "description": "see https://a.test/, ]"}, /* first */\n'
        '  {"category": "b", "description": "d",},\n'
        "]\n```\n"
    )
    report = json.loads(cli(GOAL, "--criteria", "c.json", "--json").out)
    assert report["categories"] == {"a": "see https://a.test/, ]", "b": "d"}


@pytest.mark.parametrize("verb", ["ask", "analyze"])
def test_a_schema_gives_typed_output(cli, server, verb):
    def fill(request):
        names = {tool["function"]["name"] for tool in request.json["tools"]}
        evidence = [{"field": "kg", "passages": ["S1.1"]}]
        return calling(*names - {"web_search", "fetch_url"}, output={"kg": 4}, evidence=evidence)

    serve_model(server, fill)
    Path("s.json").write_text('{"type": "object", "properties": {"kg": {"type": "number"},}}')
    report = json.loads(cli(verb, f"{server.url}/tern", GOAL, "--schema", "s.json", "--json").out)
    assert (report["output"], report["status"]) == ({"kg": 4}, "verified")


def test_the_transcript_holds_what_the_subagent_saw_and_wrote(cli, server):
    serve_model(server, lambda _: completion({"content": "A tern weighs 4 kg [S1.1]."}))
    cli(GOAL, "--transcript", "t.json", "--judge", "none")
    *seen, written = ModelMessagesTypeAdapter.validate_json(Path("t.json").read_bytes())
    assert "A tern can weigh 4 kg." in repr(seen)
    assert written.text == "A tern weighs 4 kg [S1.1]."


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_dash_reads_the_goal_from_stdin(cli, monkeypatch, encoding):
    piped = io.BytesIO("Que pèse un tern ?\r\n".encode(encoding))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(piped))
    assert json.loads(cli("-", "--json").out)["goal"] == "Que pèse un tern ?"
    assert cli("ask", "-").err == "Error: The standard input is empty.\n"


@pytest.mark.parametrize(
    "arguments", [["--env-file", ".env", "doctor"], ["doctor", "--env-file=.env"]]
)
def test_an_env_file_adds_to_the_environment_for_any_command(cli, arguments):
    lines = '# Ours\nexport PI_WEB_RESEARCH_REGION="BR"\nPI_WEB_RESEARCH_PROVIDERS=nobody\n'
    Path(".env").write_text(lines, "utf-16", newline="\r\n")
    out = cli(*arguments).out
    assert ("region: BR" in out, "nobody" in out) == (True, False)


def test_an_env_file_may_be_empty(cli):
    Path(".env").touch()
    assert cli("--env-file", ".env", "--version").code == 0


@pytest.mark.parametrize(
    ("given", "meant"),
    [("BASE_URL", "MODEL_BASE_URL"), ("API_KEY", "MODEL_API_KEY"), ("TOKEN", "MCP_TOKEN")],
)
def test_a_variable_that_lacks_a_word_is_misspelt_too(cli, given, meant):
    os.environ[f"PI_WEB_RESEARCH_{given}"] = "x"
    assert f"Did you mean PI_WEB_RESEARCH_{meant}?" in cli("config", "show").err


def test_every_command_warns_once_of_a_misspelt_variable(cli, server):
    os.environ.update(PI_WEB_RESEARCH_MAX_COTS="1", PI_WEB_RESEARCH_MCP_TOKEN="t")
    warning = "PI_WEB_RESEARCH_MAX_COTS is no setting. Did you mean PI_WEB_RESEARCH_MAX_COST?"
    for arguments in ([GOAL], ["read", f"{server.url}/tern"], ["config", "show"], ["doctor"]):
        ended = cli(*arguments)
        said = ended.out + ended.err
        assert (said.count(warning), said.count("is no setting")) == (1, 1)


def test_who_gets_a_question_about_a_folder_is_said_first(cli, server):
    serve_model(server, lambda _: completion({"content": "No."}))
    providers, model, first_step, *_ = cli(GOAL, "--docs", "notes").err.splitlines()
    assert "goes to searxng (set by PI_WEB_RESEARCH_PROVIDERS)" in providers
    assert "your files go to openai:m (set by PI_WEB_RESEARCH_MODEL)" in model
    assert not first_step.startswith("Note")

    assert cli(GOAL, "--docs", "notes", "--model", "none").err.count("Note:") == 1
    assert cli("search", GOAL, "--docs", "notes").err.count("Note:") == 1
    assert "Note:" not in cli("read", "docs:tern.md", "--docs", "notes").err + cli(GOAL).err


def test_offline_asks_no_provider_whatever_is_set(cli, server):
    os.environ["SEARXNG_URL"] = "https://search.test"
    ended = cli(GOAL, "--docs", "notes", "--offline", "--json")
    report = json.loads(ended.out)
    assert ("4 kg" in report["answer"], list(report["details"]["providers"])) == (True, ["docs"])
    assert "Note:" not in ended.err
