"""`--record`, against stand-ins on loopback, and the replay of what it wrote.

To record tests/recordings/loopback-stand-ins.yaml again, delete it and run this file.
"""

import gzip
import json
import os
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from pi_web_research.cli.recording.scrubbing import Scrubber
from tests.support.browsing import app
from tests.support.chat import completion
from tests.support.classifier import DecisionService, agreeable
from tests.support.cli import command
from tests.support.documents import lines, pdf
from tests.support.programs import program
from tests.support.reading import gzip_bomb, redirect
from tests.support.replay import findings, replay
from tests.support.scripted import html
from tests.support.server import Reply

SAMPLE = Path(__file__).parents[1] / "recordings" / "loopback-stand-ins.yaml"
GOAL = "How much can a tern weigh?"
KEYS = {
    "TAVILY_API_KEY": "hush/tavily+key",
    "PI_WEB_RESEARCH_MODEL_API_KEY": "hush-model-key",
    "TYPESAFE_API_KEY": "hush-classifier-key",
}


def packed(body, **headers):
    return Reply(gzip.compress(body.encode()), headers={"content-encoding": "gzip"} | headers)


@pytest.fixture
def services(server, monkeypatch):
    """Two search services, a site, a model and a classifier, which echo their secrets."""

    def tavily(request):
        results = [{"url": f"{server.url}/old?token=hush-link", "title": "Tern", "content": "Tern"}]
        reply = {"results": results, "echo": request.headers["authorization"]}
        return packed(json.dumps(reply), **{"x-account": "hush-account"})

    def model(request):
        if b"F1: A tern" in request.body:
            return completion("F1: A tern can weigh 4 kg [S1.1].")
        return completion("A tern can weigh 9 kg [S1.1].")

    def decide(question, item):
        return 0.1 if "9 kg" in item.get("statement", "") else agreeable(question, item)

    server["/search"], server["/v1/chat/completions"] = tavily, model
    server["/sx/search"] = {"results": [{"url": f"{server.url}/gull", "title": "Gull"}]}
    server["/old"] = redirect("/tern", **{"set-cookie": "session=hush-cookie"})
    server["/tern"] = packed(
        html("Tern", "A tern can weigh 4 kg."), **{"content-type": "text/html"}
    )
    server["/gull"] = html("Gull", "A gull can live for 30 years.")
    server["/v1/models"] = {"data": [{"id": "served", "max_model_len": 32_000}]}
    DecisionService(server, decide).install(monkeypatch, "typesafe")
    environment = KEYS | {
        "TAVILY_BASE_URL": server.url,
        "SEARXNG_URL": f"http://user:hush-password@127.0.0.1:{server.port}/sx",
        "PI_WEB_RESEARCH_MODEL_BASE_URL": f"{server.url}/v1",
        "PI_WEB_RESEARCH_STRATEGY": "agent",
        "PI_WEB_RESEARCH_ALLOW_PRIVATE": "127.0.0.1",
        "UNRELATED_API_KEY": "hush-unrelated",
    }
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    return server


@pytest.fixture
def file(tmp_path):
    return tmp_path / "run.yaml"


@pytest.fixture
def replayed(server, file, monkeypatch, tmp_path):
    """Replays the file as another machine would, and checks that nothing was sent."""

    def run():
        for name in list(os.environ):
            if name.startswith("PI_WEB_") or name.endswith(("_API_KEY", "_URL", "_API_TOKEN")):
                monkeypatch.delenv(name)
        monkeypatch.setenv("PI_WEB_RESEARCH_HOME", str(tmp_path / "elsewhere"))
        sent = len(server.requests)
        reports = replay(file, monkeypatch)
        assert len(server.requests) == sent
        return reports

    return run


def test_a_run_is_recorded_without_its_secrets_and_replays(services, file, replayed, capsys):
    ended = command(capsys, GOAL, "--record", file)
    assert (ended.code, ended.out.splitlines()[0]) == (0, "A tern can weigh 4 kg [1].")
    assert f"recorded in {file}" in ended.err
    assert "every page that was read" in ended.err

    text = file.read_text()
    exchanges = yaml.safe_load(text)["interactions"]
    assert "not from live services" in text.splitlines()[0]
    assert len(exchanges) == len(services.requests)
    assert "Bearer REDACTED" in str(exchanges)
    assert not any(word in str(yaml.safe_load(text)) for word in ("hush", "UNRELATED", "/tmp"))

    recorded, report = replayed()
    assert findings(report) == findings(recorded)
    assert (report.status, report.details.checked_by) == ("verified", "judge")
    assert report.details.providers == recorded.details.providers
    if not SAMPLE.exists():
        shutil.copy(file, SAMPLE)


def test_a_replay_whose_page_says_otherwise_gives_another_report(file, replayed):
    cassette = yaml.safe_load(SAMPLE.read_text())
    page = next(
        each for each in cassette["interactions"] if each["request"]["uri"].endswith("/tern")
    )
    page["response"]["body"]["string"] = html("Tern", "A tern can weigh 2 kg.")
    file.write_text(yaml.safe_dump(cassette))
    recorded, report = replayed()
    assert [each.statements[0].verdict for each in (recorded, report)] == [
        "supported",
        "unconfirmed",
    ]


def test_a_failed_run_is_recorded_too(services, file, replayed, home, monkeypatch, capsys):
    home.mkdir()
    (home / "state.json").write_text('{"keys": {"tavily": "hush-saved-key"}}')
    monkeypatch.delenv("TAVILY_API_KEY")
    monkeypatch.delenv("SEARXNG_URL")
    services["/search"] = Reply({"message": "Use your new key, hush-new"}, 402)
    file.write_text("an earlier recording")
    assert command(capsys, GOAL, "--record", file, "--model", "none").code == 1
    assert "hush" not in file.read_text()
    recorded, report = replayed()
    assert (report.status, report.reason) == ("failed", recorded.reason)
    assert "out of quota" in report.reason


def test_files_and_pages_that_failed_replay_as_they_went(services, file, replayed, capsys):
    urls = [f"{services.url}/{name}" for name in ("huge", "gone", "paper.pdf")]
    services["/search"] = {"results": [{"url": url, "title": "Tern"} for url in urls]}
    services["/huge"], services["/paper.pdf"] = gzip_bomb(), pdf(lines("A tern can weigh 4 kg."))
    ended = command(capsys, GOAL, "--record", file, "--model", "none", "--recent", "-v")
    assert "too large" in ended.err
    assert file.stat().st_size < 100_000
    recorded, report = replayed()
    assert findings(report) == findings(recorded)
    assert urls[-1] in [source.url for source in report.sources]


def test_a_vendors_model_replays_from_its_variables(services, file, replayed, monkeypatch, capsys):
    services["/v1/messages"] = {
        "id": "500000",
        "type": "message",
        "role": "assistant",
        "model": "claude",
        "content": [{"type": "text", "text": "A tern can weigh 4 kg [S1.1]."}],
        "usage": {"input_tokens": 100, "output_tokens": 10},
    }
    monkeypatch.delenv("PI_WEB_RESEARCH_MODEL_BASE_URL")
    monkeypatch.setenv("PI_WEB_RESEARCH_MAX_TOKENS", "500000")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "hush-anthropic")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", services.url)
    command(capsys, GOAL, "--record", file)
    assert "hush" not in file.read_text()
    assert '"id": "500000"' in file.read_text()
    recorded, report = replayed()
    assert findings(report) == findings(recorded)
    assert (report.status, report.details.model[:9]) == ("verified", "anthropic")


def test_a_hosted_read_and_typed_output_replay(services, file, replayed, monkeypatch, capsys):
    """The server is also the proxy, behind which the page's host counts as public."""
    url, schema = "http://terns.test/app", file.with_name("schema.json")
    schema.write_text('{"type": "object", "properties": {"kg": {"type": "number"}}}')
    services["/app"] = '<div id="root"></div><script src="/app.js"></script>'
    services["/extract"] = {"results": [{"url": url, "raw_content": "A tern can weigh 4 kg."}]}
    answer = {"output": {"kg": 4}, "evidence": [{"field": "kg", "passages": ["S1.1"]}]}
    services["/v1/chat/completions"] = completion(json.dumps(answer))
    monkeypatch.setenv("PI_WEB_RESEARCH_STRATEGY", "guided")
    monkeypatch.setenv("PI_WEB_RESEARCH_PROXY", f"http://me:hush@127.0.0.1:{services.port}")
    command(capsys, f"{GOAL} {url}", "--record", file, "--schema", schema)
    assert "hush" not in file.read_text()
    recorded, report = replayed()
    assert findings(report) == findings(recorded)
    assert (report.output, report.sources[0].url) == ({"kg": 4}, url)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--record", "run.txt"], "end its name with .yaml"),
        (["--record", "none/run.yaml"], "there is no folder"),
        (["--record", "run.yaml", "--transcript", "run.yaml"], "also uses it"),
        (["--record", "run.yaml", "--docs", "."], "cannot be used with a docs folder"),
        (["--record", "run.yaml", "--judge", "local"], "the `local` classifier or judge"),
    ],
)
def test_misuse_is_refused_before_any_request(
    arguments, message, services, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    ended = command(capsys, GOAL, *arguments)
    assert (ended.code, services.requests) == (2, [])
    assert message in ended.err


def test_without_vcrpy_the_extra_is_named(services, file, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "vcr", None)
    ended = command(capsys, GOAL, "--record", file)
    assert (ended.code, services.requests, file.exists()) == (2, [], False)
    assert '".[record]"' in ended.err


@pytest.mark.parametrize(
    "text",
    [
        "https://a.test/?q=tern&api_key={}&page=2",
        "https://a.test/file?X-Amz-Signature={}#top",
        '<a href="/file?a=1&amp;key={}">',
        r'{{"url": "https://a.test/?a=1\u0026sig={}"}}',
        "refresh_token={}&grant_type=refresh_token",
        '{{"access_token": "{}", "max_tokens": 5}}',
        r'{{"text": "{{\"apiKey\":\"{}\"}}"}}',
    ],
)
def test_a_value_that_is_named_as_a_secret_goes(text):
    assert Scrubber([]).scrub(text.format("hush")) == text.format("REDACTED")


@pytest.mark.parametrize(
    "secret",
    ["a/b+c=", "a%2Fb%2Bc%3D", r"a\/b+c=", "sk-proj-" + "x7" * 12, "eyJ" + ".".join(["x" * 9] * 3)],
)
def test_a_secret_goes_from_a_body_in_any_spelling(secret):
    body = b'\xff "Key:\\n%s is yours"'
    assert Scrubber(["a/b+c="]).scrub(body % secret.encode()) == body % b"REDACTED"


@pytest.mark.parametrize(
    "text",
    [
        "sorted(words, key=len)",
        "https://a.test/sk-hynix-opens-a-new-plant?q=token&page=2",
        "https://a.test/@writer, or mail me@a.test",
        '{"key": "qwen3", "max_tokens": 5, "task-0123456789abcdefghij": ""}',
    ],
)
def test_ordinary_text_stays(text):
    assert Scrubber([]).scrub(text) == text


def test_a_login_is_not_recorded_even_where_the_site_repeats_it(
    services, file, replayed, capsys, monkeypatch
):
    def tern(request):
        token = request.headers["authorization"].split()[1]
        cookie = request.headers["cookie"].split(";")[0].partition("=")[2]
        return html("Tern", "A tern can weigh 4 kg.") + f"<!-- {token} {cookie} -->"

    services["/tern"] = tern
    login = {"127.0.0.1": {"Authorization": "Basic hush-login", "Cookie": "id=hush-id; a=1"}}
    monkeypatch.setenv("PI_WEB_RESEARCH_SITE_HEADERS", json.dumps(login))
    ended = command(capsys, GOAL, "--record", file, "--verbose")
    recording = str(yaml.safe_load(file.read_text()))
    assert "<!-- REDACTED REDACTED -->" in recording
    assert "hush-login" not in recording + ended.err
    assert "hush-id" not in recording + ended.err
    recorded, report = replayed()
    assert findings(report) == findings(recorded)


@pytest.mark.slow
def test_a_page_that_the_browser_read_is_recorded_and_replays(
    services, file, replayed, capsys, monkeypatch
):
    program("chromium")
    monkeypatch.setenv("PI_WEB_RESEARCH_STRATEGY", "guided")  # Which waits for every page.
    services["/facts"] = lambda request: {"tern": "A tern can weigh 4 kg."}[request.json].encode()
    services["/tern"] = app(
        """show(await (await fetch("/facts", { method: "POST", body: '"tern"' })).text())"""
    )
    ended = command(capsys, GOAL, "--browser", "auto", "--record", file)
    assert ended.code == 0
    recorded, report = replayed()
    assert findings(report) == findings(recorded)
    assert report.sources[0].quotes[0].text == "A tern can weigh 4 kg."
