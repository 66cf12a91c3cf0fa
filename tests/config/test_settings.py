"""`python -m tests.config.test_settings` rewrites the table of settings in docs/settings.md."""

import json
import re
from pathlib import Path

import pytest

from pi_web_research.config.settings import Key, Settings, default_home, variable_of
from pi_web_research.types.errors import UsageError

DOCS = Path(__file__).parents[2] / "docs" / "settings.md"
TABLE = re.compile(r"^\| Setting \| Variable \|.*\n(?:\|.*\n)*", re.MULTILINE)


def settings_table():
    rows = ["| Setting | Variable | Default | Meaning |", "|---|---|---|---|"]
    for name, field in Settings.model_fields.items():
        variable = f"`{variable_of(name)}`" if variable_of(name) else "each service's own"
        unset = field.default in (None, (), {})
        default = "" if unset else f"`{json.dumps(field.default).strip(chr(34))}`"
        rows.append(f"| `{name}` | {variable} | {default} | {field.description} |")
    return "\n".join(rows) + "\n"


def save(home, /, **fields):
    home.mkdir(exist_ok=True)
    (home / "state.json").write_text(json.dumps(fields))


def test_the_docs_list_every_setting():
    assert all(field.description for field in Settings.model_fields.values())
    assert TABLE.search(DOCS.read_text("utf-8"))[0] == settings_table(), __doc__


def test_argument_then_environment_then_file_then_default(home, monkeypatch):
    def mode(**arguments):
        settings = Settings(**arguments)
        return settings.classifier, settings.origin("classifier")

    assert mode() == ("auto", "the default")
    save(home, classifier="saved")
    monkeypatch.setenv("PI_WEB_RESEARCH_CLASSIFIER", "  ")
    assert mode() == ("saved", "state.json")
    monkeypatch.setenv("PI_WEB_RESEARCH_CLASSIFIER", " exported\r")
    assert mode() == mode(classifier=None) == ("exported", "PI_WEB_RESEARCH_CLASSIFIER")
    assert mode(classifier="given") == ("given", "an argument")


def test_a_key_is_the_argument_then_the_saved_one_then_the_environments(home, monkeypatch):
    def key(**arguments):
        return Settings(**arguments).key("exa", "EXA_API_KEY")

    assert key() is None
    monkeypatch.setenv("EXA_API_KEY", "exported")
    save(home, keys={"exa": " "})
    assert key() == Key("exported", "EXA_API_KEY")
    assert Settings().key("exa", None) is None
    save(home, keys={"exa": "saved\n"})
    assert key() == key(api_keys={"exa": ""}) == Key("saved", "state.json")
    assert key(api_keys={"Exa": " given"}) == Key("given", "the `api_keys` argument")


def test_the_file_may_hold_any_setting_even_a_false_one(home):
    save(home, obey_robots=False, temperature=0, classifier="", home="/x", api_keys={"a": "b"})
    settings = Settings()
    assert (settings.obey_robots, settings.temperature, settings.classifier) == (False, 0, "auto")
    assert (settings.home, settings.api_keys) == (home, {})
    assert settings.origin("blocked_domains") == "the default"


@pytest.mark.posix
def test_the_home_folder(home, tmp_path, monkeypatch):
    save(home.parent / "mine", model="a:b")
    assert Settings(home="~/mine").model == "a:b"
    assert Settings(home="~/mine").home == home.parent / "mine"
    assert Settings(docs="~no-such-user").docs == Path("~no-such-user")
    monkeypatch.delenv("PI_WEB_RESEARCH_HOME")
    assert Settings().home == default_home()
    assert default_home().name == "pi-web-research"


@pytest.mark.parametrize(
    ("variable", "text", "name", "value"),
    [
        ("PI_WEB_RESEARCH_PROVIDERS", ",tavily, exa ", "providers", ("tavily", "exa")),
        (
            "PI_WEB_RESEARCH_BLOCKED_DOMAINS",
            "*.A.com https://b.org/x",
            "blocked_domains",
            ("a.com", "b.org"),
        ),
        ("PI_WEB_RESEARCH_STRATEGY", "Guided", "strategy", "guided"),
        ("PI_WEB_RESEARCH_REASONING", "False", "reasoning", False),
        ("PI_WEB_RESEARCH_REASONING", "LOW", "reasoning", "low"),
        ("PI_WEB_RESEARCH_EXTRA_BODY", '{"top_k": 1}', "extra_body", {"top_k": 1}),
        ("PI_WEB_RESEARCH_MODEL_BASE_URL", "HTTP://a:1/v1/", "model_base_url", "HTTP://a:1/v1"),
        ("PI_WEB_RESEARCH_MODEL_BASE_URL", "http://a/MLX", "model_base_url", "http://a/MLX"),
        ("PI_WEB_RESEARCH_PREFETCH", "0", "prefetch", False),
        ("PI_WEB_SEARCH_TIMEOUT_MS", "500", "search_timeout_ms", 500),
        ("PI_GOOSE_PATH", "/bin/goose", "goose_path", "/bin/goose"),
        ("PI_WEB_SEARCH_MAX_TURNS", "2", "goose_max_turns", 2),
        ("PI_WEB_RESEARCH_API_KEYS", "x", "api_keys", {}),
    ],
)
def test_variables_as_people_write_them(monkeypatch, variable, text, name, value):
    monkeypatch.setenv(variable, text)
    assert getattr(Settings(), name) == value


@pytest.mark.parametrize(
    ("name", "text", "problem"),
    [
        ("deadline", "0", "Input should be greater than 0"),
        ("deadline", "inf", "Input should be a finite number"),
        ("reasoning", "max", "it should be true, false, minimal, low, medium or high"),
        (
            "model_base_url",
            "me:secret@host",
            "it should be an address that starts with http:// or https://",
        ),
        ("allowed_domains", "a.com,!", "'!' is not a domain. Write one like example.com"),
        (
            "extra_body",
            "{",
            "Expecting property name enclosed in double quotes: line 1 column 2 (char 1)",
        ),
    ],
)
def test_a_bad_value_is_named_with_its_origin(monkeypatch, name, text, problem):
    monkeypatch.setenv(variable_of(name), text)
    with pytest.raises(UsageError) as error:
        Settings()
    assert str(error.value) == f"Invalid `{name}`, from {variable_of(name)}: {problem}."


def test_a_bad_saved_value_is_named_with_the_files_path(home):
    save(home, deadline=0)
    with pytest.raises(UsageError) as error:
        Settings()
    assert str(error.value) == (
        f"Invalid `deadline`, from {home / 'state.json'}: Input should be greater than 0."
    )


@pytest.mark.parametrize("make", [Settings, Settings.isolated])
def test_an_unknown_argument_is_refused(make):
    with pytest.raises(UsageError) as error:
        make(dead_line=3)
    assert str(error.value) == "There is no setting 'dead_line'. Did you mean 'deadline'?"


def test_isolated_settings_see_only_their_arguments(home, monkeypatch):
    save(home, model="a:b", keys={"exa": "saved"})
    monkeypatch.setenv("EXA_API_KEY", "exported")
    monkeypatch.setenv("PI_WEB_RESEARCH_DEADLINE", "5")
    settings = Settings.isolated(home=home, classifier=None)
    assert (settings.model, settings.deadline, settings.classifier) == (None, None, "auto")
    assert settings.key("exa", "EXA_API_KEY") is settings.variable("EXA_API_KEY") is None
    assert (settings.origin("home"), settings.origin("model")) == ("an argument", "the default")
    assert (settings.is_isolated, Settings().is_isolated) == (True, False)


def test_spaces_part_names_but_not_globs():
    settings = Settings(allow_private="10.0.0.1 wiki.corp", include="my notes/*.txt,*.ini")
    assert settings.allow_private == ("10.0.0.1", "wiki.corp")
    assert settings.include == ("my notes/*.txt", "*.ini")


def test_the_environment_is_read_once(monkeypatch):
    monkeypatch.setenv("EXA_BASE_URL", "first")
    settings = Settings()
    monkeypatch.setenv("EXA_BASE_URL", "second")
    assert settings.variable("EXA_BASE_URL") == "first"


def test_secrets_stay_out_of_reprs(home, monkeypatch):
    save(home, keys={"exa": "hidden"})
    monkeypatch.setenv("TAVILY_API_KEY", "hidden")
    settings = Settings(
        api_keys={"a": "hidden"},
        model_api_key="hidden",
        proxy="http://me:hidden@host",
        search_proxy="http://me:hidden@host",
        extra_body={"token": "hidden"},
    )
    assert "hidden" not in f"{settings!r} {settings} {settings.key('exa', None)!r}"


if __name__ == "__main__":
    DOCS.write_text(TABLE.sub(lambda _: settings_table(), DOCS.read_text("utf-8")), "utf-8")
