import stat
from pathlib import Path

import pytest
from pydantic_ai import Agent, ToolCallPart

from pi_web_research import Page, Settings, WebTools
from pi_web_research.testing import FakeWeb
from tests.support.scripted import GULL, TERN, Scripted, birds, html
from tests.support.server import Reply


async def call(settings, name, **arguments):
    model = Scripted(ToolCallPart(name, arguments), "Done.")
    await Agent(model, capabilities=[WebTools(settings=settings)]).run("Go")
    return model.told()[0]


async def offered(settings):
    model = Scripted("Done.")
    await Agent(model, capabilities=[WebTools(settings=settings)]).run("Go")
    return {tool.name: tool.description for tool in model.infos[0].function_tools}


class Crawler(FakeWeb):
    name = "crawler"
    abilities = ("search", "crawl", "site_map", "research")
    verticals = ("news", "code")

    async def crawl(self, url, instructions, connection):
        return [Page(url=url, title="T", text=instructions), Page(url=GULL, title="G", text="No")]

    async def site_map(self, url, instructions, connection):
        return [url, GULL, f"{url}/{instructions}"]

    async def research(self, question, connection):
        return f"On {question}\x1b[0m"


async def test_the_description_comes_from_the_active_providers():
    tools = await offered(Settings.isolated(providers=[birds(), Crawler({})]))
    assert "\n- crawler: Pages in memory. Verticals: news, code." in tools["web_search"]
    assert {"Providers:", "- fake: Pages in memory."} <= set(tools["web_search"].splitlines())


@pytest.mark.parametrize(
    ("keys", "more"),
    [({}, []), ({"tavily": "key"}, ["web_crawl", "web_site_map", "web_hosted_research"])],
)
async def test_a_tavily_key_adds_three_tools(keys, more):
    tools = await offered(Settings.isolated(providers=["tavily"], api_keys=keys))
    assert list(tools) == ["web_search", "web_fetch", *more]


async def test_search_shows_labelled_results():
    told = await call(birds().settings(), "web_search", query="bird", domains=["gulls.test"])
    assert told == (
        f"<web_content>1. [fake] Gull\n   {GULL}\n"
        "   The gull is a bird that lives for 30 years.\n\n"
        "3 results → 1 after discard</web_content>"
    )


async def test_the_model_can_pick_a_provider_and_a_vertical():
    fake, crawler = birds(), Crawler({})
    settings = Settings.isolated(providers=[fake, crawler])
    await call(settings, "web_search", query="q", provider="crawler", vertical="news", recent=True)
    refused = await call(settings, "web_search", query="q", provider="duckduckgo")

    assert [(query.vertical, query.recent) for query in crawler.queries] == [("news", True)]
    assert fake.queries == []
    assert "There is no provider 'duckduckgo'. Use fake, crawler." in refused

    await call(settings, "web_search", query="q", provider="crawler")
    assert (crawler.queries[1].recent, fake.queries) == (False, [])


async def test_a_provider_can_search_over_the_agents_model():
    web = birds()
    await call(web.settings(), "web_search", query="bird")
    assert web.queries[0].model.model_name == "scripted"


async def test_an_outage_is_a_failed_call(server):
    server["/search"] = Reply(status=403)
    settings = Settings.isolated(providers=["searxng"], base_urls={"searxng": server.url})
    assert (await call(settings, "web_search", query="q")).startswith("Search failed. ")


async def test_fetch_reads_behind_the_guard(server):
    server["/tern"] = html("Tern", "A bird.")
    url = f"{server.url}/tern"
    refused = await call(searxng(), "web_fetch", url=url)
    assert "PI_WEB_RESEARCH_ALLOW_PRIVATE" in refused
    assert await call(searxng(allow_private=["127.0.0.1"]), "web_fetch", url=url) == (
        f"<web_content>Title: Tern\nURL: {url}\n\nA bird.</web_content>"
    )


def searxng(**more):
    return Settings.isolated(
        providers=["searxng"], base_urls={"searxng": "http://127.0.0.1"}, **more
    )


@pytest.mark.posix
@pytest.mark.parametrize("line", ["tern", "tern " * 100])
async def test_long_output_is_cut_and_kept_in_a_private_file(line, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    url = f"{TERN}.txt"
    web = FakeWeb({url: "\n".join([line] * (2_100 if len(line) < 9 else 150) + ["THE END"])})
    shown, _, path = (await call(web.settings(), "web_fetch", url=url)).partition(
        "</web_content>\nThe output was cut. The whole is in "
    )

    shown = shown.removeprefix("<web_content>")
    assert len(shown.splitlines()) == 2_000 or 50_000 < len(shown) <= 50 * 1024
    assert Path(path).read_text().endswith("THE END")  # noqa: ASYNC240
    assert stat.S_IMODE(Path(path).stat().st_mode) == 0o600  # noqa: ASYNC240
    assert "THE END" in await call(web.settings(), "web_fetch", url=url, query="the end")


async def test_services_are_told_only_of_public_urls_within_bounds():
    # An address from a literal needs no lookup, and the fake service never connects to it.
    public = "https://93.184.216.34"
    settings = Crawler({}).settings(blocked_domains=["gulls.test"], allow_private=["127.0.0.1"])

    assert await call(settings, "web_crawl", url=public, instructions="docs") == (
        f"<web_content>Title: T\nURL: {public}\n\ndocs</web_content>"
    )
    assert await call(settings, "web_site_map", url=public, instructions="x") == (
        f"<web_content>{public}\n{public}/x</web_content>"
    )
    assert await call(settings, "web_hosted_research", question="terns") == (
        "<web_content>On terns</web_content>"
    )
    for tool in ("web_crawl", "web_site_map"):
        assert "only public HTTP(S)" in await call(settings, tool, url="http://127.0.0.1/")
        assert "blocked domain" in await call(settings, tool, url=GULL)


def test_it_loads_from_a_spec():
    assert WebTools.from_spec(settings={"deadline": 5}).settings.deadline == 5
    assert WebTools.from_spec().settings is None
    assert WebTools.from_spec(id="mine").get_toolset().id == "mine"


async def test_every_tool_uses_the_tenants_own_researcher():
    public = "https://93.184.216.34"
    calls = [
        ToolCallPart("web_search", {"query": "tern"}),
        ToolCallPart("web_fetch", {"url": TERN}),
        ToolCallPart("web_crawl", {"url": public}),
        ToolCallPart("web_site_map", {"url": public}),
        ToolCallPart("web_hosted_research", {"question": "terns"}),
    ]
    model = Scripted(calls, "Done.")
    async with Crawler({TERN: html("Tern", "A tern is mine.")}).researcher() as researcher:
        tools = WebTools(researcher=lambda ctx: ctx.deps)
        await Agent(model, capabilities=[tools]).run("Go", deps=researcher)

    found, page, crawled, addresses, report = model.told()
    assert ("A tern is mine." in found, "A tern is mine." in page) == (True, True)
    assert crawled == (
        f"<web_content>Title: T\nURL: {public}\n\n\n\nTitle: G\nURL: {GULL}\n\nNo</web_content>"
    )
    assert addresses == f"<web_content>{public}\n{GULL}\n{public}/</web_content>"
    assert report == "<web_content>On terns</web_content>"


async def test_output_that_cannot_be_kept_is_cut_all_the_same(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "file"))
    told = await call(Crawler({}).settings(), "web_hosted_research", question="tern\n" * 2_100)
    assert told.endswith("</web_content>\nThe output was cut.")
