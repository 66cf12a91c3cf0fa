import io
import subprocess
import sys
from datetime import date

import pytest

from pi_web_research.cli.config import checks
from pi_web_research.cli.config.changes import clean_key, is_model_name, parse_domains
from tests.support.classifier import DecisionService, agreeable
from tests.support.cli import command as cli
from tests.support.configuring import refusal, run, saved, serve_brave, write_state
from tests.support.server import Reply

NOT_SAVED = "The key was not saved, and any earlier one is kept."
STAND_IN = "Classifier  system-one:stand-in (set by PI_WEB_RESEARCH_CLASSIFIER): "


@pytest.fixture
def brave(server, monkeypatch):
    serve_brave(server, monkeypatch)
    return server


@pytest.fixture
def service(server, monkeypatch):
    return DecisionService(server).install(monkeypatch)


@pytest.mark.parametrize(
    "piped", [b"good\n", b'\xef\xbb\xbf "good"\r\n', "good\r\n".encode("utf-16")]
)
def test_a_piped_key_is_tried_and_then_saved(home, brave, piped):
    assert run("config", "key", " Brave", stdin=piped) == ["The key works, and is saved for brave."]
    assert [request.headers["x-subscription-token"] for request in brave.requests] == ["good"]
    assert saved(home) == {"keys": {"brave": "good"}}


def test_saving_a_key_says_what_it_displaces_and_why_it_is_not_in_use(brave, monkeypatch):
    monkeypatch.setenv("BRAVE_API_KEY", "exported")
    monkeypatch.setenv("PI_WEB_RESEARCH_PROVIDERS", "exa")
    assert run("config", "key", "brave", stdin="good")[1:] == [
        "It is used in place of the one in BRAVE_API_KEY.",
        "To use brave, name it in PI_WEB_RESEARCH_PROVIDERS or `providers`.",
    ]


def test_a_refused_key_keeps_the_old_one(home, brave, capsys, monkeypatch):
    write_state(home, keys={"brave": "good"})
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"wrong-secret")))
    ended = cli(capsys, "config", "key", "brave")
    assert (ended.code, ended.out) == (1, "")
    cause, outcome = ended.err.splitlines()
    assert ("401" in cause, "wrong-secret" in cause, outcome) == (True, False, NOT_SAVED)
    assert saved(home) == {"keys": {"brave": "good"}}


@pytest.mark.parametrize(
    ("piped", "problem"),
    [
        ("\n", "The key is empty."),
        ("Bearer good", "A key has no spaces and is plain ASCII: paste it alone."),
        ("good…", "A key has no spaces and is plain ASCII: paste it alone."),
    ],
)
def test_what_is_no_key_is_not_sent(brave, piped, problem):
    assert refusal("config", "key", "brave", stdin=piped) == f"{problem} {NOT_SAVED}"
    assert brave.requests == []


def test_only_the_quotes_around_a_key_are_dropped():
    assert clean_key("'Xa-1_bX'") == "Xa-1_bX"


def test_a_provider_that_is_gone_takes_no_new_key(home):
    write_state(home, keys={"gone": "old"})
    assert refusal("config", "key", "gone", stdin="new").startswith("Name a provider that takes")
    assert refusal("config", "key", "never", "--remove").startswith("Name a provider that takes")


def test_a_models_own_name_may_hold_a_colon():
    assert is_model_name("openai:ft:gpt-4o:mine")


def test_a_key_as_an_argument_is_refused_and_not_repeated():
    assert run("config", "key", "brave", "secret", status=2)[-1] == (
        "Error: A key is never an argument. Paste it at the prompt, or pipe it in."
    )
    message = refusal("config", "key", "secret")
    assert message.startswith("Name a provider that takes a key: anysearch, brave, exa, ")


def test_removing_a_key_says_when_another_stays_active(home, monkeypatch):
    write_state(home, keys={"brave": "a", "exa": "b"}, first_provider="brave")
    monkeypatch.setenv("BRAVE_API_KEY", "exported")
    stays = "The key in BRAVE_API_KEY stays active. Unset it to stop that."
    assert run("config", "key", "brave", "--remove") == ["Removed the saved key of brave.", stays]
    assert run("config", "key", "brave", "--remove") == ["No key is saved for brave.", stays]
    assert saved(home) == {"keys": {"exa": "b"}, "first_provider": "brave"}


@pytest.mark.parametrize(
    ("name", "first", "demoted"),
    [
        ("brave", "brave", True),
        ("gone", "gone", True),
        ("exa", "exa", False),
        ("brave", "exa", False),
    ],
)
def test_a_provider_that_loses_a_key_it_needs_is_no_longer_first(home, name, first, demoted):
    write_state(home, keys={name: "key"}, first_provider=first)
    notes = run("config", "key", name, "--remove")[1:]
    assert notes == ([f"{name} is no longer asked first."] if demoted else [])
    assert saved(home) == ({} if demoted else {"first_provider": first})


@pytest.mark.parametrize(
    ("command", "typed", "line", "fields"),
    [
        ("model", "None", "Research model: none.", {"model": "none"}),
        ("mode", " Economy", "Search mode: economy.", {"search_mode": "economy"}),
        ("first", "EXA", "Asked first: exa.", {"first_provider": "exa"}),
        (
            "block",
            "*.A.com, a.com, X.org",
            "Blocked domains: a.com, x.org.",
            {"blocked_domains": ["a.com", "x.org"]},
        ),
    ],
)
def test_a_preference_is_saved_with_no_request(home, brave, command, typed, line, fields):
    write_state(home, keys={"brave": "good"})
    assert run("config", command, typed) == [line]
    assert (saved(home), brave.requests) == ({"keys": {"brave": "good"}, **fields}, [])


def test_auto_and_an_empty_list_clear(home):
    write_state(home, model="none", first_provider="exa", classifier="none", blocked_domains=["a"])
    for command in ("model", "first", "classifier"):
        run("config", command, "Auto")
    assert run("config", "block", "") == ["Blocked domains: none."]
    assert saved(home) == {}


def test_a_variable_that_overrides_the_change_is_named(monkeypatch):
    monkeypatch.setenv("PI_WEB_RESEARCH_SEARCH_MODE", "aggregated")
    assert run("config", "mode", "economy")[1:] == [
        "PI_WEB_RESEARCH_SEARCH_MODE is set, and overrides this until it is unset."
    ]


def test_a_model_whose_key_is_not_set_yet_is_saved_with_a_note(home):
    done, note = run("config", "model", "openai:GPT-x")
    assert (done, "OPENAI_API_KEY" in note) == ("Research model: openai:GPT-x.", True)
    assert saved(home) == {"model": "openai:GPT-x"}


def test_a_server_of_ones_own_takes_any_model_name(home, server, monkeypatch):
    monkeypatch.setenv("PI_WEB_RESEARCH_MODEL_BASE_URL", server.url)
    assert run("config", "model", "[red]q\x1b[2Jwen") == ["Research model: [red]qwen."]
    assert server.requests == []


@pytest.mark.parametrize(
    ("command", "typed", "message"),
    [
        (
            "model",
            "haiku",
            "'haiku' is not a model that pydantic-ai knows. "
            "Use `auto`, `none`, or a name like `anthropic:claude-haiku-5-5`.",
        ),
        (
            "classifier",
            "typesafe:",
            "'typesafe:' is not a model that pydantic-ai knows. "
            "Use `auto`, `none`, `local`, `model`, or a name like `typesafe:jev-latest`.",
        ),
        ("mode", "fast", "Unknown search mode 'fast'. Use `aggregated` or `economy`."),
        ("block", "a.com !", "'!' is not a domain. Write one like example.com."),
    ],
)
def test_a_bad_value_saves_nothing(home, command, typed, message):
    assert (refusal("config", command, typed), saved(home)) == (message, {})


@pytest.mark.parametrize("name", ["brave", "jina", "docs", "nobody"])
def test_only_a_provider_that_can_search_may_be_first(name):
    message = refusal("config", "first", name)
    assert message.startswith(
        f"'{name}' is not a provider that is ready to search. Use `auto` or one of: anysearch, "
    )
    assert message.endswith("tavily. Others first need a key or an address.")


@pytest.mark.parametrize(
    ("typed", "domains"),
    [
        (' HTTPS://WWW.A.com/x ,*.b.org;\n"c.net"，d.cn', ["a.com", "b.org", "c.net", "d.cn"]),
        ("https://a.com/maps/@1.5,2.5z,https://b.org", ["a.com", "b.org"]),
        ("https://a.com/,b.org", ["a.com", "b.org"]),
        ("https://a.com/page,b.org,c.net/x", ["a.com", "b.org", "c.net"]),
        ("https://a.com,intranet", ["a.com", "intranet"]),
        ("bücher.de", ["xn--bcher-kva.de"]),
    ],
)
def test_domains_as_people_paste_them(typed, domains):
    assert parse_domains(typed) == domains


def test_the_judge_is_saved_shown_and_cleared(home):
    assert run("config", "judge", " NONE") == [
        "Judge: none.",
        "Judge  none (set by state.json, so an answer is `cited` at best)",
    ]
    assert saved(home) == {"judge": "none"}
    assert "is not a model that pydantic-ai knows" in refusal("config", "judge", "haiku")
    assert "no research model can be used" in run("config", "judge", "model")[1]
    no_key = "Judge  ✗ Cannot use the judge 'typesafe:x': it has no key; set TYPESAFE_API_KEY."
    assert run("config", "judge", "typesafe:x")[1:] == run("config", "judge") == [no_key]
    run("config", "judge", "auto")
    assert saved(home) == {}


def test_classifier_statuses_without_a_test():
    assert run("config", "classifier") == [
        "Classifier  not configured (no decision model has a key)"
    ]
    assert refusal("config", "classifier", "--test") == (
        "There is no classifier to test (no decision model has a key). Name one first."
    )
    assert run("config", "classifier", "NONE") == [
        "Classifier: none.",
        "Classifier  off (set by state.json)",
    ]
    no_key = "Cannot use the classifier 'typesafe:x': it has no key; set TYPESAFE_API_KEY."
    assert run("config", "classifier", "typesafe:x")[1] == f"Classifier  ✗ failing: {no_key}"
    assert refusal("config", "classifier", "--test") == no_key


def test_a_passed_test_is_remembered_for_that_classifier(service, monkeypatch):
    assert run("config", "classifier") == [f"{STAND_IN}configured but untested"]
    tested = [f"{STAND_IN}tested on {date.today()}"]
    assert run("config", "classifier", "--test") == run("config", "classifier") == tested
    assert [list(request.json["questions"]) for request in service.requests] == [
        ["off_topic_1", "tier_1", "category_1"]
    ]
    monkeypatch.setenv("PI_WEB_RESEARCH_CLASSIFIER", "system-one:other")
    assert run("config", "classifier")[0].endswith("configured but untested")


def test_an_incomplete_answer_is_no_pass(service):
    service.decide = lambda question, item: (
        None if question == "tier" else agreeable(question, item)
    )
    line = f"{STAND_IN}failing on {date.today()}, as it answered only 2 of 3 questions"
    expected = [line.replace("  ", "  ✗ ")]
    assert (
        run("config", "classifier", "--test", status=1) == run("config", "classifier") == expected
    )


def test_the_test_has_a_time_limit(service, server, monkeypatch):
    monkeypatch.setattr(checks, "CLASSIFIER_SECONDS", 0.1)
    service.failure = server.stall
    [line] = run("config", "classifier", "--test", status=1)
    assert line.endswith("as it did not answer within 0.1 s")


def test_testing_a_research_model_whose_server_fails(server, monkeypatch):
    server["*"] = Reply(status=500)
    monkeypatch.setenv("PI_WEB_RESEARCH_MODEL_BASE_URL", server.url)
    _, line = run("config", "classifier", "model", "--test", status=1)
    assert line.startswith(
        f"Classifier  ✗ the research model, the model at {server.url} (set by state.json): failing"
    )


def test_show_names_each_origin_and_no_key(home, monkeypatch):
    write_state(home, keys={"brave": "k", "exa": "k"}, blocked_domains=["a.com", "b.org"])
    monkeypatch.setenv("EXA_API_KEY", "k")
    monkeypatch.setenv("JINA_API_KEY", "k")
    lines = run("config", "show")
    assert lines[0] == f"File             {home}/state.json"
    assert lines[1] == "Keys             anysearch: no key (optional)"
    assert {line.removeprefix(" " * 17) for line in lines} >= {
        "brave: key from state.json",
        "exa: key from state.json, in place of EXA_API_KEY",
        "jina: key from JINA_API_KEY",
        "serper: no key",
    }
    assert lines[-6:] == [
        "Research model   none (none is set and no vendor has a key, so a report quotes its pages)",
        "Search mode      aggregated (from the default)",
        "Asked first      automatic",
        "Classifier       not configured (no decision model has a key)",
        "Judge            none (there is no research model and no classifier)",
        "Blocked domains  a.com, b.org (from state.json)",
    ]


def test_the_menu_needs_a_terminal():
    assert run("config", status=2)[-1] == (
        "Error: The menu needs a terminal. In a script, use one of the subcommands."
    )


def test_the_commands_import_nothing_heavy_until_they_run():
    code = (
        "import sys, pi_web_research.cli.config.commands, pi_web_research.cli.doctor;"
        "sys.exit('pydantic' in sys.modules or 'questionary' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
