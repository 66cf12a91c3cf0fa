"""The menu, driven by keystrokes through prompt_toolkit's own input."""

from types import SimpleNamespace

import pytest
from prompt_toolkit.application import create_app_session
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.output import DummyOutput

from pi_web_research.cli.config.menu import ask_for_key, run_menu
from tests.support.classifier import DecisionService
from tests.support.configuring import saved, serve_brave, write_state

ENTER, DOWN, UP, CTRL_C, CTRL_U = "\r", "\x1b[B", "\x1b[A", "\x03", "\x15"
KEYS, MODEL, MODE, FIRST, CLASSIFIER, JUDGE, BLOCKED, SHOW = (DOWN * n + ENTER for n in range(8))
BRAVE, KEEP, REPLACE, REMOVE, BACK = DOWN + ENTER, ENTER, DOWN + ENTER, DOWN * 2 + ENTER, UP + ENTER
NOT_SAVED = "The key was not saved, and any earlier one is kept."


@pytest.fixture
def press(capsys, server, monkeypatch):
    serve_brave(server, monkeypatch)
    # Each question builds hundreds of bindings that no test presses.
    for kind in ("vi", "vi_search", "emacs", "emacs_search", "emacs_shift_selection", "mouse"):
        monkeypatch.setattr(
            f"prompt_toolkit.key_binding.defaults.load_{kind}_bindings", KeyBindings
        )

    def pressed(*keys):
        """What is printed after the overview, when these keys are followed by "Done"."""
        with create_pipe_input() as keyboard, create_app_session(keyboard, DummyOutput()):
            keyboard.send_text("".join(keys) + BACK)
            keyboard.close()
            run_menu()
        overview, _, rest = capsys.readouterr().out.partition("\n\n")
        assert overview.startswith("File ")
        return [line for line in rest.splitlines() if line]

    return pressed


def test_after_a_refused_key_another_may_be_tried(home, press):
    lines = press(KEYS, BRAVE, "wrong\r", "y", "good\r")
    assert lines[0] == lines[2] == "Trying it on brave…"
    assert ("401" in lines[1], lines[3:]) == (True, ["The key works, and is saved for brave."])
    assert saved(home) == {"keys": {"brave": "good"}}


@pytest.mark.parametrize(
    "keys", [("wrong\r", "n"), ("wrong\r", CTRL_C), ("broke\r",), (ENTER,), ("goo", CTRL_C)]
)
def test_failing_or_cancelling_keeps_the_old_key(home, press, keys):
    write_state(home, keys={"brave": "old"})
    lines = press(KEYS, BRAVE, REPLACE, *keys, SHOW)
    assert lines[lines.index(NOT_SAVED) + 1].startswith("File ")
    assert saved(home)["keys"] == {"brave": "old"}


def test_a_key_is_kept_or_removed(home, press, server):
    write_state(home, keys={"brave": "old"})
    assert press(KEYS, BRAVE, KEEP, KEYS, BACK) == []
    assert press(KEYS, BRAVE, REMOVE) == ["Removed the saved key of brave."]
    assert (saved(home), server.requests) == ({}, [])


def test_each_preference_can_be_changed(home, press):
    write_state(home, blocked_domains=["old.org"])
    press(
        *(MODEL, DOWN, ENTER, "openai:gpt-4o\r"),
        *(MODE, DOWN, ENTER),
        *(FIRST, DOWN, ENTER),
        *(CLASSIFIER, DOWN * 5, ENTER),
        *(JUDGE, DOWN * 4, ENTER),
        *(BLOCKED, " https://New.com/x\r"),
    )
    assert saved(home) == {
        "model": "openai:gpt-4o",
        "search_mode": "economy",
        "first_provider": "anysearch",
        "classifier": "none",
        "judge": "none",
        "blocked_domains": ["old.org", "new.com"],
    }


def test_enter_keeps_and_ctrl_c_backs_out(home, press):
    fields = {"model": "openai:a", "search_mode": "economy", "first_provider": "exa"}
    write_state(home, **fields, blocked_domains=["a.com"])
    press(MODEL, DOWN, ENTER, ENTER, MODE, ENTER, FIRST, ENTER, BLOCKED, CTRL_U, CTRL_C)
    assert saved(home) == {**fields, "blocked_domains": ["a.com"]}
    assert press(BLOCKED, CTRL_U, ENTER) == ["Blocked domains: none."]


def test_a_mistake_is_explained_and_the_menu_goes_on(press):
    lines = press(BLOCKED, "[bold]\r", SHOW)
    assert lines[0] == "'[bold]' is not a domain. Write one like example.com."
    assert lines[-1] == "Blocked domains  none"


def test_the_classifier_can_be_tested(home, press, server, monkeypatch):
    DecisionService(server).install(monkeypatch)
    before, working, after = press(CLASSIFIER, ENTER)
    assert (before.endswith("untested"), working) == (True, "Making one classification…")
    assert after.endswith(f"tested on {saved(home)['classifier_test']['on']}")


def test_a_first_provider_that_is_gone_can_be_cleared(home, press):
    write_state(home, first_provider="gone")
    assert (press(FIRST, ENTER), saved(home)) == (["Asked first: auto."], {})


@pytest.fixture
def answer(server, monkeypatch):
    """Answers by label, and gives what each question offered. Keys typed ahead draw no choices."""
    serve_brave(server, monkeypatch)
    offered, replies = {}, []

    def select(message, choices, **_):
        values = {choice.title: choice.value for choice in choices}
        offered[message] = list(values)
        return SimpleNamespace(unsafe_ask=lambda: values[replies.pop(0)])

    def prompt(message, default=""):
        offered[message] = default
        return SimpleNamespace(unsafe_ask=lambda: replies.pop(0))

    monkeypatch.setattr("questionary.select", select)
    for kind in ("text", "password", "confirm"):
        monkeypatch.setattr(f"questionary.{kind}", prompt)

    def answered(*given):
        replies.extend(given)
        return offered

    return answered


def test_what_each_question_offers(home, answer):
    fields = {"keys": {"brave": "old"}, "model": "openai:a", "blocked_domains": ["a.com", "b.org"]}
    write_state(home, **fields)
    offered = answer(
        *("Providers and keys", "brave: key from state.json", "Replace it", "wrong", False),
        *("Research model", "Name one", ""),
        *("Search mode", "Back"),
        *("Provider asked first", "Back"),
        *("Classifier", "Back"),
        *("Blocked domains", None),
        "Done",
    )
    run_menu()

    assert "serper: no key" in offered.pop("Which provider?")
    assert offered.pop("Provider asked first")[:3] == ["Automatic", "anysearch", "brave"]
    assert offered == {
        "What would you like to change?": [
            "Providers and keys",
            "Research model",
            "Search mode",
            "Provider asked first",
            "Classifier",
            "Judge",
            "Blocked domains",
            "Show all",
            "Done",
        ],
        "A key is saved for brave.": ["Keep it", "Replace it", "Remove it", "Back"],
        "Paste the key for brave (empty cancels):": "",
        "Try another key?": "",
        "Research model": [
            "Automatic: a cheap model whose vendor has a key",
            "Name one",
            "None: quote the pages",
            "Back",
        ],
        "Its name, as vendor:model:": "openai:a",
        "Search mode": [
            "Aggregated: ask every provider at once",
            "Economy: ask one, and the next only if it fails",
            "Back",
        ],
        "Classifier": [
            "Test connection",
            "Automatic: the first decision model with a key in the environment",
            "Local: a judge and a reranker on this machine",
            "The research model",
            "Name one",
            "None: rules only",
            "Back",
        ],
        "Blocked domains (empty clears the list):": "a.com, b.org",
    }
    assert saved(home) == fields


def test_the_choices_that_need_no_name(home, answer, capsys):
    answer(
        *("Research model", "None: quote the pages"),
        *("Research model", "Automatic: a cheap model whose vendor has a key"),
        *("Classifier", "The research model"),
        *("Classifier", "Automatic: the first decision model with a key in the environment"),
        "Done",
    )
    run_menu()
    assert set(capsys.readouterr().out.splitlines()) >= {
        "Research model: none.",
        "Research model: auto.",
        "Classifier: model.",
        "Classifier: auto.",
    }
    assert saved(home) == {}


def test_naming_a_classifier_starts_from_the_saved_name(home, answer):
    write_state(home, classifier="typesafe:old")
    offered = answer("Classifier", "Name one", "typesafe:new", "Done")
    run_menu()
    assert offered["Its name, as vendor:model:"] == "typesafe:old"
    assert saved(home) == {"classifier": "typesafe:new"}


def test_ctrl_c_while_a_key_is_tried_returns_to_the_menu(home, answer, capsys, monkeypatch):
    def interrupted(work):
        work.close()
        raise KeyboardInterrupt

    def pasted():
        monkeypatch.setattr("asyncio.run", interrupted)
        return "good"

    answer("Providers and keys", "brave: no key", "Done")
    monkeypatch.setattr("questionary.password", lambda _: SimpleNamespace(unsafe_ask=pasted))
    run_menu()
    assert capsys.readouterr().out.endswith("Trying it on brave…\nCancelled.\n\n")
    assert saved(home) == {}


def test_asking_for_a_key_tells_whether_one_was_saved(answer):
    answer("", "good")
    assert [ask_for_key("brave"), ask_for_key("brave")] == [False, True]
