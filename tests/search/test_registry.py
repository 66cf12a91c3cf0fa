import os
import sys
from pathlib import Path

import pytest

from pi_web_research import Query, Settings
from pi_web_research.search.registry import Registry
from pi_web_research.types.errors import UsageError
from tests.search.services import EXAMPLES, FAILED, KEY, PAGES, gemini, items, urls
from tests.support.server import Reply

Q = Query("terns")
PLUGIN = """
from __future__ import annotations
from dataclasses import dataclass
from pi_web_research import Provider, SearchResult

@dataclass
class Mine(Provider):
    name = "{name}"
    {extra}
    async def search(self, query, connection):
        return [SearchResult("http://{site}/")]
"""


def plugin(name, site="drop-in", extra=""):
    return PLUGIN.format(name=name, site=site, extra=extra)


@pytest.fixture
def drop_in(home, on_loopback):
    def write(name, source=None, encoding="utf-8"):
        file = home / "providers" / f"{name}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(source or plugin(name), encoding)
        return file

    return write


@pytest.fixture
def package(tmp_path, monkeypatch, on_loopback):
    def write(name, source):
        info = tmp_path / "team-1.dist-info"
        info.mkdir()
        (info / "METADATA").write_text("Name: team\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[pi_web_research.providers]\n{name} = team:Mine\n")
        (tmp_path / "team.py").write_text(source)

    monkeypatch.syspath_prepend(tmp_path)
    # Long ago, so that an install changes the folder's time however coarse the clock is.
    os.utime(tmp_path, (0, 0))
    yield write
    sys.modules.pop("team", None)


async def test_a_drop_in_is_used_in_place_of_the_defaults(searcher, drop_in):
    file = drop_in("wiki", plugin("wiki").replace("\n", "\r\n"), "utf-8-sig")
    drop_in("_shared", "1 / 0")
    outcome = await searcher(Settings()).search(Q)
    assert (outcome.providers, outcome.warnings) == ({"wiki": "1 result"}, ())
    [status] = await searcher(Settings()).active()
    assert (status.source, status.reason) == (str(file), "Its file is in the providers folder.")


@pytest.mark.parametrize(
    "extra", ["only_when_named = True", "needs_key = True", "needs_url = True"]
)
async def test_a_drop_in_that_is_not_ready_waits(extra, searcher, drop_in):
    drop_in("wiki", plugin("wiki", extra=extra))
    assert "wiki" not in [status.name for status in await searcher(Settings()).active()]


async def test_no_drop_in_when_isolated_nor_from_the_working_directory(
    searcher, drop_in, home, monkeypatch
):
    drop_in("wiki")
    assert await searcher(home=home).active() == ()
    monkeypatch.chdir(home)
    with pytest.raises(UsageError, match="There is no provider 'wiki'"):
        await searcher(Settings(home=home / "other", providers="wiki")).active()


async def test_a_drop_in_replaces_a_package_which_replaces_a_built_in(searcher, drop_in, package):
    package("brave", plugin("brave", site="package"))
    assert urls(await searcher(Settings(providers="brave")).search(Q)) == ["http://package/"]
    drop_in("brave")
    assert urls(await searcher(Settings(providers="brave")).search(Q)) == ["http://drop-in/"]


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("import nowhere", "ModuleNotFoundError: No module named 'nowhere'"),
        ("raise SystemExit('no\\nway')", "SystemExit: no way"),
        ("raise OSError('x' * 999)", f"OSError: {'x' * 190}…"),
        ("x = 1", "TypeError: it should define one subclass of Provider, not 0"),
        (
            plugin("b"),
            "ValueError: its `name` should be 'bad', as its file or entry point is called",
        ),
        (
            plugin("bad").replace('name = "bad"', ""),
            "ValueError: its `name` should be 'bad', as its file or entry point is called",
        ),
        (
            plugin("bad", extra="abilities = 'search'"),
            "TypeError: its `abilities` should be like the default, ('search',)",
        ),
    ],
)
async def test_a_broken_plugin_is_reported_and_skipped(source, reason, searcher, drop_in):
    drop_in("wiki")
    file = drop_in("bad", source)
    said = f"The provider plugin bad ({file}) is broken and was skipped: {reason}"
    outcome = await searcher(Settings()).search(Q)
    assert (urls(outcome), outcome.warnings) == (["http://drop-in/"], (said,))
    assert (await searcher(Settings(providers="wiki")).search(Q)).warnings == ()
    assert (await searcher(Settings(providers="wiki")).inventory()).broken == (said,)
    with pytest.raises(UsageError) as raised:
        await searcher(Settings(providers="bad")).search(Q)
    assert str(raised.value) == f"Invalid `providers`, from an argument. {said}"


async def test_an_entry_point_must_be_a_provider(searcher, package):
    package("odd", "Mine = print")
    assert (await searcher().inventory()).broken == (
        "The provider plugin odd (the package team) is broken and was skipped: "
        "TypeError: it should be a subclass of pi_web_research.Provider",
    )


async def test_a_package_is_imported_only_once_it_is_set_up(searcher, package, monkeypatch):
    package("my-wiki", plugin("my-wiki", "package", "key_variable = 'MY_WIKI_API_KEY'"))
    await searcher(Settings()).active()
    assert "team" not in sys.modules
    monkeypatch.setenv("MY_WIKI_API_KEY", KEY)
    assert urls(await searcher(Settings()).search(Q)) == ["http://package/"]


def test_a_package_installed_later_in_the_same_folder_is_found(package):
    assert Registry(Settings.isolated()).load("wiki") is None
    package("wiki", plugin("wiki"))
    registry = Registry(Settings.isolated())
    assert [registry.load(name).source for name in ("wiki", "brave")] == [
        "the package team",
        "built in",
    ]


async def test_a_package_is_set_up_by_its_address(searcher, package, monkeypatch):
    package("wiki", plugin("wiki", "package", "needs_url = True"))
    monkeypatch.setenv("WIKI_BASE_URL", "http://wiki.test")
    assert urls(await searcher(Settings()).search(Q)) == ["http://package/"]


async def test_a_drop_in_that_does_not_search_joins_the_defaults(searcher, drop_in):
    drop_in("wiki", plugin("wiki", extra="abilities = ('crawl',)"))
    names = [status.name for status in await searcher(Settings()).active()]
    assert names == ["tavily", "exa", "anysearch", "duckduckgo", "wiki", "jina"]


async def test_a_plugin_that_fails_to_close_is_logged(searcher, drop_in, caplog):
    drop_in("wiki", plugin("wiki", extra="async def aclose(self): raise OSError('secret')"))
    closing = searcher(Settings())
    await closing.active()
    await closing.aclose()
    assert caplog.messages == ["wiki did not close: OSError"]


@pytest.fixture
def examples(example_target, monkeypatch):
    monkeypatch.syspath_prepend(example_target)


async def test_the_installed_examples_run_only_when_named(examples, searcher, server, monkeypatch):
    for name, stand_in in EXAMPLES.items():
        monkeypatch.setenv(f"{name.upper()}_API_KEY", KEY)
        monkeypatch.setenv(f"{name.upper()}_BASE_URL", server.url)
        server[stand_in.path] = stand_in.reply(PAGES)
    assert not EXAMPLES.keys() & {status.name for status in await searcher(Settings()).active()}
    named = searcher(Settings(providers="gemini,deepseek,doubao,iflow"))
    assert [hit.providers for hit in (await named.search(Q)).hits] == [tuple(EXAMPLES)] * 2
    assert {status.source for status in await named.active()} == {"the package more-providers"}


async def test_gemini_resolves_its_redirects_without_the_key(examples, using, server):
    server["/redirect"] = Reply(b"", 302, {"Location": "https://a.test/terns"})
    searcher = using("gemini", gemini([(f"{server.url}/redirect", "a.test", "")]))
    assert urls(await searcher.search(Q)) == ["https://a.test/terns"]
    assert KEY not in str(server.received("/redirect")[0].headers)


@pytest.mark.parametrize(
    ("name", "reply"),
    [
        ("iflow", {"success": False, "message": "busy"}),
        ("doubao", {"ResponseMetadata": {"Error": {"Message": "busy"}}}),
        (
            "deepseek",
            {"content": [{"type": "web_search_tool_result", "content": {"error_code": "busy"}}]},
        ),
    ],
)
async def test_an_examples_error_in_a_200(name, reply, examples, using):
    assert (await using(name, reply).search(Q)).failure == f"{FAILED}{name}: busy."


async def test_the_tutorials_provider_works_as_a_file(searcher, drop_in, server, monkeypatch):
    tutorial = (Path(__file__).parents[2] / "docs" / "plugins.md").read_text("utf-8")
    source = tutorial.split("```python\n")[1].split("```")[0]
    drop_in("wiki", source)
    monkeypatch.setenv("WIKI_API_KEY", KEY)
    monkeypatch.setenv("WIKI_BASE_URL", server.url)
    server["/api/search"] = {"pages": items(PAGES, snippet="excerpt")}
    hits = (await searcher(Settings()).search(Q)).hits
    assert [(hit.url, hit.title, hit.snippet) for hit in hits] == PAGES
    assert len(source.splitlines()) <= 20
