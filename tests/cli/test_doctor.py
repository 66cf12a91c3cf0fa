import pytest

from tests.support.classifier import DecisionService
from tests.support.configuring import run, serve_brave, write_state
from tests.support.server import Reply

COMPLETION = {
    "id": "1",
    "object": "chat.completion",
    "created": 1,
    "model": "tiny",
    "choices": [
        {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": "OK"}}
    ],
}


@pytest.fixture
def service(home, server, monkeypatch):
    """Every part of a run, on one server."""
    serve_brave(server, monkeypatch)
    server["/v1/models"] = {"data": [{"id": "tiny"}]}
    server["/v1/chat/completions"] = COMPLETION
    write_state(home, keys={"brave": "good"})
    monkeypatch.setenv("PI_WEB_RESEARCH_MODEL_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("PI_WEB_RESEARCH_ALLOW_PRIVATE", "127.0.0.1")
    return DecisionService(server).install(monkeypatch, "typesafe")


def texts(*arguments, status=0):
    return [line[16:] for line in run("doctor", *arguments, status=status)]


def checks(status):
    lines = run("doctor", "--check", status=status)
    outcomes = lines[lines.index("") + 1 :]
    assert [line[:7].strip() for line in outcomes] == ["Check"] + [""] * (len(outcomes) - 1)
    return [line[7:] for line in outcomes]


def problems():
    """Each marked line of a failing `doctor`, after the subject that it is listed under."""
    found, subject = [], ""
    for line in run("doctor", status=1):
        subject = line[:16].strip() or subject
        if line[16:].startswith("✗ "):
            found.append(f"{subject}: {line[18:]}")
    return found


def test_it_says_what_a_run_would_use_without_a_request(home, service, server):
    lines = run("doctor")
    assert lines.pop(6).startswith("Not in use      anysearch, docs, ")
    assert lines == [
        f"File            {home}/state.json",
        f"Research model  the model at {server.url}/v1 "
        "(address set by PI_WEB_RESEARCH_MODEL_BASE_URL)",
        "Classifier      typesafe:jev-latest (there is a key from TYPESAFE_API_KEY): "
        "configured but untested",
        "Judge           the classifier (automatic; `verify` uses it only if it is named)",
        "Search mode     aggregated (from the default)",
        "Providers       brave (search): It has a key, from state.json.",
        "Proxy           none",
        "Browser         off (from the default)",
        "Settings        allow_private: 127.0.0.1 (from PI_WEB_RESEARCH_ALLOW_PRIVATE)",
    ]
    assert server.requests == []


def test_a_new_user_has_no_problem(home):
    lines = run("doctor")
    assert lines[0] == f"File            {home}/state.json (nothing saved yet)"
    assert (
        lines[5]
        == "Providers       tavily (search, read): It needs no key, and nothing else is set up."
    )


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("", "openai:gpt-6-luna (a cheap one whose vendor has a key)"),
        ("openai:gpt-4o", "openai:gpt-4o (set by PI_WEB_RESEARCH_MODEL)"),
        ("None", "none (set by PI_WEB_RESEARCH_MODEL)"),
    ],
)
def test_why_this_model(server, monkeypatch, name, line):
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("PI_WEB_RESEARCH_MODEL", name)
    assert (texts()[1], server.requests) == (line, [])


def test_secrets_are_hidden(home, monkeypatch):
    write_state(
        home,
        keys={"brave": "hidden"},
        providers=["brave"],
        base_urls={"brave": "http://me:hid@den@127.0.0.1:1/?token=hidden"},
        model_base_url="http://me:hidden@127.0.0.1:1",
        model_api_key="hidden",
        extra_body={"token": "hidden"},
        site_headers={"Wiki.corp": {"Authorization": "Bearer hidden", "Cookie": "a=hidden"}},
    )
    monkeypatch.setenv("HTTPS_PROXY", "me:hidden@127.0.0.1:1")
    lines = texts()
    assert "hid" not in "".join(lines[1:])
    assert set(lines) >= {
        "brave (search): It is named by `providers`, from state.json. Its key is from state.json.",
        "http://***@127.0.0.1:1",
        "site_headers: wiki.corp (Authorization, Cookie) (from state.json)",
        "extra_body: token=… (from state.json)",
        "base_urls: brave=http://***@127.0.0.1:1/?*** (from state.json)",
    }


@pytest.mark.parametrize(
    ("variable", "value", "start"),
    [
        (
            "PI_WEB_RESEARCH_MODEL",
            "nobody:x",
            "Research model: The model 'nobody:x' cannot be used",
        ),
        ("PI_WEB_RESEARCH_PROVIDERS", "brave", "Providers: brave needs a key."),
        ("PI_WEB_RESEARCH_CLASSIFIER", "model", "Classifier: failing: The classifier is `model`"),
        ("HTTPS_PROXY", "ftp://x", "Proxy: The proxy in HTTPS_PROXY is not usable."),
        (
            "PI_WEB_RESEARCH_PROVIDER",
            "exa",
            "Settings: PI_WEB_RESEARCH_PROVIDER is no setting. "
            "Did you mean PI_WEB_RESEARCH_PROVIDERS?",
        ),
        (
            "PI_WEB_RESEARCH_GOOSE_PATH",
            "goose",
            "Settings: PI_WEB_RESEARCH_GOOSE_PATH is no setting. Did you mean PI_GOOSE_PATH?",
        ),
    ],
)
def test_a_problem_is_marked_and_fails_the_command(monkeypatch, variable, value, start):
    monkeypatch.setenv(variable, value)
    [problem] = problems()
    assert problem.startswith(start)


def test_with_no_classifier_the_research_model_judges(service, monkeypatch):
    monkeypatch.setenv("PI_WEB_RESEARCH_CLASSIFIER", "none")
    assert "the research model (automatic; `verify` uses it only on this machine)" in texts()


def test_a_named_judge_is_tried(service, server, monkeypatch):
    monkeypatch.setenv("PI_WEB_RESEARCH_CLASSIFIER", "none")
    monkeypatch.setenv("PI_WEB_RESEARCH_JUDGE", "typesafe:jev-latest")
    assert "typesafe:jev-latest (set by PI_WEB_RESEARCH_JUDGE)" in texts()
    assert server.requests == []
    assert "✓ judge: ruled" in checks(status=0)
    server["/v1/systemone"] = Reply(status=401)
    assert any(line.startswith("✗ judge: it ") for line in checks(status=1))


@pytest.mark.posix
def test_the_browser_is_named_tried_or_missed(home, service, tmp_path):
    program = tmp_path / "chrome"
    write_state(home, keys={"brave": "good"}, browser="auto", browser_path=str(program))
    fault = f"Invalid `browser_path`, from state.json: {program} is not a program that can be run"
    assert problems() == [f"Browser: {fault}."]
    assert checks(status=1)[-1] == f"✗ browser: {fault}"
    assert run("config", "show")
    program.touch(0o755)
    assert any(line.startswith(f"auto (from state.json): {program}, ") for line in texts())


def test_a_saved_field_that_nothing_reads_is_a_problem(home, monkeypatch):
    monkeypatch.setenv("PI_WEB_RESEARCH_MCP_TOKEN", "secret")
    unread = {"searchMode": "economy", "api_keys": {"exa": "k"}, "key": "k", "Home": "~"}
    write_state(home, deadline=9, note="mine", **unread)
    assert problems() == [
        "Settings: `searchMode` in state.json is no setting. Did you mean `search_mode`?",
        "Settings: `api_keys` in state.json is no setting. Did you mean `keys`?",
        "Settings: `key` in state.json is no setting. Did you mean `keys`?",
        "Settings: `Home` in state.json is no setting. Did you mean `PI_WEB_RESEARCH_HOME`?",
    ]


@pytest.mark.posix
def test_an_open_file_and_a_broken_plugin_are_problems(home):
    write_state(home)
    (home / "state.json").chmod(0o640)
    (home / "providers").mkdir()
    (home / "providers" / "mine.py").write_text("1 / 0")
    file, plugin = problems()
    assert file == f"File: {home}/state.json is open to other users. Run chmod 600 on it."
    assert plugin.startswith("Providers: The provider plugin mine ")


def test_check_tries_each_part_and_outweighs_an_old_failure(home, service, server):
    failed = {"name": "typesafe:jev-latest", "on": "2026-01-02", "error": "it was down"}
    write_state(home, keys={"brave": "good"}, classifier_test=failed)
    assert checks(status=0) == [
        "✓ model: openai:tiny answered",
        "✓ classifier: answered",
        "✓ brave: 1 result",
        f"✓ reading: {server.url}/page",
    ]
    asked = server.received("/v1/chat/completions")[0].json
    assert asked["messages"] == [{"role": "user", "content": "Reply with the word OK."}]
    assert asked.get("max_tokens") or asked.get("max_completion_tokens")


@pytest.mark.posix
def test_checks_that_pass_do_not_hide_another_problem(home, service):
    (home / "state.json").chmod(0o640)
    assert [line[0] for line in checks(status=1)] == ["✓"] * 4


def test_check_judges_each_provider_by_its_own_answer(service, server, monkeypatch):
    monkeypatch.setenv("PI_WEB_RESEARCH_PROVIDERS", "brave,searxng")
    monkeypatch.setenv("SEARXNG_URL", server.url)
    monkeypatch.setenv("PI_WEB_RESEARCH_READERS", "jina")
    monkeypatch.setenv("JINA_BASE_URL", f"{server.url}/jina")
    server["/search"] = server["/jina/https://example.com/"] = Reply(status=401)
    brave, reader, searxng = sorted(checks(status=1)[2:5])
    assert brave == "✓ brave: 1 result"
    assert reader.startswith("✗ jina: access was refused (")
    assert searxng.startswith("✗ searxng: ")
    assert len(server.received("/res/v1/web/search")) == 1


def test_check_names_each_part_that_fails(home, service, server):
    write_state(home, keys={"brave": "wrong"})
    server["/v1/chat/completions"] = service.failure = Reply(status=401)
    model, classifier, search, reading = checks(status=1)
    assert model == "✗ model: the model answered HTTP 401 (check its key)"
    assert classifier == "✗ classifier: it answered HTTP 401; check the key from TYPESAFE_API_KEY"
    assert (search.count("brave: "), "401" in search) == (1, True)
    assert search.startswith("✗ brave: ")
    assert reading == "reading: not tried, as no search found a page"


def test_check_with_a_slow_model_a_hosted_reader_and_a_missing_page(service, server, monkeypatch):
    monkeypatch.setattr("pi_web_research.cli.config.checks.MODEL_SECONDS", 0.01)
    server["/v1/models"], server["/page"] = server.stall, Reply(status=404)
    server["/jina/https://example.com/"] = {"data": {"title": "Example", "content": "Text"}}
    monkeypatch.setenv("JINA_BASE_URL", f"{server.url}/jina")
    monkeypatch.setenv("PI_WEB_RESEARCH_READERS", "jina")
    model, _, _, reader, reading = checks(status=1)
    assert (model, reader) == ("✗ model: it did not answer within 0.01 s", "✓ jina: answered")
    assert (reading.startswith("✗ reading: "), "404" in reading) == (True, True)


@pytest.mark.parametrize(("chat", "status"), [(COMPLETION, 0), (Reply(status=400), 1)])
def test_check_searches_over_the_models_connection(service, server, monkeypatch, chat, status):
    monkeypatch.setenv("PI_WEB_RESEARCH_PROVIDERS", "openai")
    server["/v1/chat/completions"] = chat
    server["/v1/alpha/search"] = {"output": "", "results": [{"url": f"{server.url}/page"}]}
    assert checks(status)[2] == "✓ openai: 1 result"


def test_check_does_not_try_what_is_set_up_wrongly(monkeypatch):
    monkeypatch.setenv("PI_WEB_RESEARCH_MODEL", "nobody:x")
    monkeypatch.setenv("PI_WEB_RESEARCH_PROVIDERS", "nobody")
    assert checks(status=1) == [
        "✗ model: not tried until its settings are mended",
        "✗ search: not tried until its settings are mended",
    ]
