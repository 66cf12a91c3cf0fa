import json

import pytest

from pi_web_research import Provider, Settings
from pi_web_research.search.selection import Selection
from pi_web_research.types.errors import UsageError
from tests.search.services import scripted

SEARXNG = {"SEARXNG_URL": "http://127.0.0.1:9"}
KEYS = {
    f"{n}_API_KEY": "k"
    for n in ["TAVILY", "EXA", "BRAVE", "SERPER", "FIRECRAWL", "ANYSEARCH", "JINA"]
}
KEYLESS, FREE_READERS = "tavily exa | anysearch | duckduckgo", "tavily jina anysearch"


def shape(settings):
    selection = Selection(settings, None)
    assert selection.problems == []
    rounds = " | ".join(" ".join(each.name for each in group) for group in selection.rounds)
    return rounds, " ".join(reader.name for reader in selection.readers)


@pytest.mark.parametrize(
    ("variables", "arguments", "rounds", "readers"),
    [
        ({}, {}, KEYLESS, FREE_READERS),
        ({"JINA_API_KEY": "k", "DOCS_URL": "x"}, {}, KEYLESS, FREE_READERS),
        ({"BRAVE_BASE_URL": "http://127.0.0.1:9"}, {}, KEYLESS, FREE_READERS),
        ({}, {"search_mode": "economy"}, "tavily | exa | anysearch | duckduckgo", FREE_READERS),
        ({}, {"first_provider": "AnySearch"}, "anysearch tavily exa | duckduckgo", FREE_READERS),
        ({}, {"readers": "None"}, KEYLESS, ""),
        ({"EXA_API_KEY": "k"}, {}, "exa", "exa"),
        (SEARXNG, {}, "searxng", ""),
        (SEARXNG, {"readers": "jina,tavily,jina"}, "searxng", "jina tavily"),
        (SEARXNG, {"first_provider": "goose"}, "goose searxng", ""),
        (
            KEYS | SEARXNG,
            {},
            "tavily exa brave serper searxng firecrawl anysearch",
            "tavily jina anysearch exa firecrawl",
        ),
        (KEYS, {"providers": "Serper,brave,serper", "first_provider": "exa"}, "serper brave", ""),
        (KEYS, {"providers": "serper,brave", "first_provider": "brave"}, "brave serper", ""),
        ({}, {"providers": "exa,jina"}, "exa", "jina"),
        (KEYS, {"providers": []}, "", ""),
        (KEYS, {"docs": ".", "first_provider": "exa"}, "docs", ""),
        (KEYS, {"docs": ".", "providers": "brave"}, "brave docs", ""),
    ],
)
def test_who_is_asked(variables, arguments, rounds, readers, monkeypatch):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert shape(Settings(**arguments)) == (rounds, readers)


def test_isolated_settings_have_no_default_and_no_variables(monkeypatch):
    monkeypatch.setenv("TAVILY_API_KEY", "k")
    assert shape(Settings.isolated()) == ("", "")
    assert shape(Settings.isolated(api_keys={"exa": "k"})) == ("exa", "exa")


BAD_URL = "should be an address that starts with http:// or https://."
NOT_A_PROVIDER = (
    "Invalid `providers`, from an argument: give names, or Provider instances with a name."
)


@pytest.mark.parametrize(
    ("variables", "arguments", "said"),
    [
        (
            {},
            {"first_provider": "brave"},
            "brave needs a key. Set BRAVE_API_KEY, or run `pi-web-research config`.",
        ),
        ({}, {"providers": "searxng"}, "searxng needs its address. Set SEARXNG_URL."),
        ({"SEARXNG_URL": "localhost:8080"}, {}, f"SEARXNG_URL {BAD_URL}"),
        ({"TAVILY_BASE_URL": "http://"}, {}, f"TAVILY_BASE_URL {BAD_URL}"),
        ({}, {"providers": [7]}, NOT_A_PROVIDER),
        ({}, {"providers": [Provider()]}, NOT_A_PROVIDER),
        ({}, {"readers": "exa"}, "exa cannot read pages without a key. Change `readers`."),
        ({}, {"readers": "goose"}, "goose cannot read pages. Change `readers`."),
    ],
)
async def test_mistakes(variables, arguments, said, searcher, monkeypatch):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    mistaken = searcher(Settings(**arguments))
    with pytest.raises(UsageError) as raised:
        await mistaken.active()
    assert str(raised.value) == said
    assert (await mistaken.inventory()).problems == (said,)


def test_an_unknown_name_lists_the_known(monkeypatch):
    monkeypatch.setenv("PI_WEB_RESEARCH_PROVIDERS", "tavly")
    [problem] = Selection(Settings(), None).problems
    assert problem.startswith(
        "Invalid `providers`, from PI_WEB_RESEARCH_PROVIDERS. "
        "There is no provider 'tavly'. Choose from: anysearch, brave, "
    )


@pytest.mark.parametrize(
    ("setting", "value", "name"), [("docs", ".", "docs"), ("first_provider", "goose", "goose")]
)
def test_the_reason_names_the_setting(setting, value, name):
    [status] = Selection(Settings.isolated(**{setting: value}), None).active()
    assert (status.name, status.reason) == (name, f"It is named by `{setting}`, from an argument.")


async def test_several_mistakes_are_told_together(searcher):
    with pytest.raises(UsageError) as raised:
        await searcher(providers="searxng,brave").active()
    assert str(raised.value) == (
        "searxng needs its address. Set `base_urls`. brave needs a key. Pass one in `api_keys`."
    )


def test_isolated_advice_names_arguments():
    assert Selection(Settings.isolated(providers="searxng"), None).problems == [
        "searxng needs its address. Set `base_urls`."
    ]


async def test_the_inventory_says_why(searcher, home, monkeypatch):
    home.mkdir()
    (home / "state.json").write_text(json.dumps({"keys": {"tavily": "saved-secret"}}))
    monkeypatch.setenv("SEARXNG_URL", "http://127.0.0.1:9")
    inventory = await searcher(Settings(readers="jina")).inventory()
    rows = [(s.name, s.abilities, s.reason, s.key_origin, s.source) for s in inventory.providers]
    everything = ("search", "crawl", "site_map", "research")
    unnamed = "To use anysearch, name it in PI_WEB_RESEARCH_PROVIDERS or `providers`."
    no_key = "brave needs a key. Set BRAVE_API_KEY, or run `pi-web-research config`."
    assert rows[:5] == [
        ("tavily", everything, "It has a key, from state.json.", "state.json", "built in"),
        ("searxng", ("search",), "Its address is set.", None, "built in"),
        ("jina", ("read",), "It is named by `readers`, from an argument.", None, "built in"),
        ("anysearch", (), unnamed, None, "built in"),
        ("brave", (), no_key, None, "built in"),
    ]
    assert "saved-secret" not in repr(inventory)


async def test_active_providers(searcher):
    active = await searcher(Settings()).active()
    assert [status.name for status in active] == [
        "tavily",
        "exa",
        "anysearch",
        "duckduckgo",
        "jina",
    ]
    assert {status.reason for status in active} == {"It needs no key, and nothing else is set up."}
    mine = scripted("mine")
    [status] = await searcher(providers=[mine]).active()
    assert (status.provider, status.source) == (mine, "an argument")
