import asyncio
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest

from pi_web_research import Document, ProviderError, Query, ReadError, Settings
from pi_web_research.search import client, faults
from pi_web_research.search import searcher as module
from pi_web_research.types.errors import UsageError
from tests.search import services
from tests.search.services import DEGRADED, FAILED, KEY, PAGES, scripted, urls
from tests.support.clock import count_only_waits
from tests.support.server import Reply, Server

A, B, C = "http://a/", "http://b/", "http://c/"
Q = Query("terns")


async def test_aggregated_asks_all_at_once_and_agreement_lifts(searcher):
    barrier = asyncio.Barrier(2)

    def together(*found):
        async def answer(*_):
            await barrier.wait()
            return found

        return answer

    providers = [scripted("x", together(A, B)), scripted("y", together(C, "https://www.b"))]
    outcome = await searcher(providers=providers).search(Q)
    assert [(h.url, h.providers) for h in outcome.hits] == [
        (B, ("x", "y")),
        (A, ("x",)),
        (C, ("y",)),
    ]
    assert (outcome.warnings, outcome.failure, outcome.cost) == ((), None, None)


async def test_economy_goes_on_only_after_an_error_or_an_empty_list(searcher):
    providers = [
        scripted("w", OSError("down")),
        scripted("x"),
        scripted("y", [A]),
        scripted("z", [B]),
    ]
    outcome = await searcher(providers=providers, search_mode="economy").search(Q)
    assert outcome.providers == {"w": "failed", "x": "0 results", "y": "1 result"}
    assert outcome.warnings == (DEGRADED + "w: OSError: down.",)
    assert providers[3].queries == []


async def test_keyless_rounds(searcher, server, on_loopback):
    server["/tavily/search"] = Reply({}, 429)
    server["/exa/mcp"] = services.exa_keyless([])
    server["/duckduckgo/html/"] = services.duckduckgo(PAGES)
    keyless = searcher(Settings())
    outcome = await keyless.search(Q)
    assert list(outcome.providers.values()) == ["rate limited", "0 results", "failed", "2 results"]
    assert outcome.warnings == (
        f"{DEGRADED}tavily: rate limited (HTTP 429), paused for 30 s. It has no key. "
        "Set TAVILY_API_KEY, or run `pi-web-research config`. anysearch: HTTP 404.",
    )
    server["/exa/mcp"] = services.exa_keyless(PAGES)
    assert (await keyless.search(Q)).providers == {"tavily": "rate limited", "exa": "2 results"}


async def test_every_search_answers_401(searcher, server, on_loopback, monkeypatch):
    server["*"] = Reply({}, 401)
    monkeypatch.setenv("BRAVE_API_KEY", KEY)
    outcome = await searcher(Settings(api_keys={"serper": KEY})).search(Q)
    assert outcome.failure == (
        f"{FAILED}brave: the key from BRAVE_API_KEY was refused (HTTP 401). Replace it. "
        "serper: the key from the `api_keys` argument was refused (HTTP 401). Replace it."
    )
    assert (len(server.requests), outcome.warnings) == (2, ())


async def test_no_network(searcher):
    with Server() as gone:
        pass
    outcome = await searcher(base_urls={"searxng": f"http://me:pw@127.0.0.1:{gone.port}"}).search(Q)
    assert outcome.failure == (
        "No search service could be reached. Check the network, the proxy and the addresses, "
        "or search a local folder with `--docs DIR`. "
        f"searxng: cannot reach 127.0.0.1:{gone.port} (All connection attempts failed)."
    )


async def test_no_provider(searcher):
    assert (await searcher().search(Q)).failure == (
        "No search provider is in use. Name one in `providers` (PI_WEB_RESEARCH_PROVIDERS), "
        "or give one its key."
    )


async def test_a_cooldown_lasts_as_long_as_asked_while_others_serve(searcher, server, monkeypatch):
    now = [1000.0]
    monkeypatch.setattr(faults, "time", SimpleNamespace(monotonic=lambda: now[0]))
    server["/search"] = Reply({}, 429, {"Retry-After": "2"})
    both = searcher(providers=["searxng", scripted("x", [A])], base_urls={"searxng": server.url})
    for now[0], left in [(1000.0, 2), (1001.9, 1)]:
        outcome = await both.search(Q)
        assert urls(outcome) == [A]
        assert outcome.warnings == (
            f"{DEGRADED}searxng: rate limited (HTTP 429), paused for {left} s.",
        )
    assert len(server.requests) == 1
    now[0], server["/search"] = 1002.0, services.searxng(PAGES)
    assert (await both.search(Q)).providers == {"searxng": "2 results", "x": "1 result"}


@pytest.mark.parametrize("status", [429, 503])
async def test_the_only_provider_waits_out_a_short_cooldown(status, using):
    times = []

    def reply(_):
        times.append(time.monotonic())
        return services.searxng(PAGES) if times[1:] else Reply({}, status, {"Retry-After": "0.03"})

    assert len((await using("searxng", reply).search(Q)).hits) == 2
    assert times[1] - times[0] >= 0.03


async def test_an_absurd_retry_after_is_a_day(searcher):
    endless = scripted("x", ProviderError("busy", "rate_limited", retry_after=1e9))
    assert "paused for 86,400 s" in (await searcher(providers=[endless]).search(Q)).failure


@pytest.mark.parametrize(("found", "slow"), [([A, B, C], "too slow"), ([A, B], "1 result")])
async def test_a_slow_provider_is_left_behind_only_by_a_good_answer(
    found, slow, searcher, monkeypatch
):
    monkeypatch.setattr(module, "GRACE_SECONDS", 0.01)
    monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: 0))

    async def answer(*_):
        await (asyncio.sleep(0.04) if len(found) < 3 else asyncio.Event().wait())
        return [C]

    both = searcher(providers=[scripted("x", answer), scripted("y", found)], api_keys={"x": KEY})
    before = asyncio.all_tasks()
    outcome = await both.search(Q)
    assert (outcome.providers["x"], outcome.unpriced) == (slow, ("x",))
    assert outcome.warnings == ("Too slow, and left out of a search: x.",) * (slow == "too slow")
    assert asyncio.all_tasks() == before


async def test_a_slightly_slower_provider_still_counts(searcher, monkeypatch):
    count_only_waits(monkeypatch)

    async def answer(*_):
        await asyncio.sleep(0.02)
        return [C]

    both = searcher(providers=[scripted("x", answer), scripted("y", [A, B, C])])
    assert urls(await both.search(Q)) == [C, A, B]


async def test_a_slow_import_counts_against_no_limit_but_its_own(searcher, monkeypatch):
    count_only_waits(monkeypatch)
    monkeypatch.setattr(module, "GRACE_SECONDS", 0.01)
    monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: 0))
    monkeypatch.setattr(client, "PREPARE_TIMEOUT", 0.06)
    providers = [
        scripted("x", [C], prepare=lambda *_: asyncio.sleep(0.04), timeout=0.02),
        scripted("y", [A, B, C]),
        scripted("z", [C], prepare=lambda *_: asyncio.sleep(9)),
    ]
    outcome = await searcher(providers=providers).search(Q)
    assert outcome.providers == {"x": "1 result", "y": "3 results", "z": "timed out"}
    assert outcome.warnings == (DEGRADED + "z: not ready within 0.06 s.",)


async def test_cancelling_leaves_nothing_running(searcher):
    started = asyncio.Event()

    async def answer(*_):
        started.set()
        await asyncio.Event().wait()

    before = asyncio.all_tasks()
    task = asyncio.create_task(searcher(providers=[scripted("x", answer)]).search(Q))
    await started.wait()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert asyncio.all_tasks() == before


async def priced(_, connection):
    await asyncio.sleep(0.005)
    connection.cost = 0.25
    return [A]


async def test_an_answer_is_paid_for_once(searcher):
    providers = [scripted("x", priced), scripted("y", priced), scripted("z", [A])]
    cached = searcher(providers=providers, api_keys={"x": KEY, "z": KEY})
    await cached.active()
    outcomes = [*await asyncio.gather(cached.search(Q), cached.search(Q)), await cached.search(Q)]
    assert [urls(outcome) for outcome in outcomes] == [[A]] * 3
    assert sum(outcome.cost or 0 for outcome in outcomes) == 0.5
    assert sum((outcome.unpriced for outcome in outcomes), ()) == ("z",)
    assert [len(provider.queries) for provider in providers] == [1, 1, 1]


async def degraded(_, connection):
    connection.warnings.append(f"Half\nof it, {KEY}.")
    return [A]


@pytest.mark.parametrize(
    ("answer", "query"), [([A], Query("q", recent=True)), ([], Q), (OSError(), Q), (degraded, Q)]
)
async def test_what_is_not_served_from_the_cache(answer, query, searcher):
    provider = scripted("x", answer)
    uncached = searcher(providers=[provider])
    assert await uncached.search(query) == await uncached.search(query)
    assert len(provider.queries) == 2


async def test_a_providers_warning_is_one_line_with_no_key(searcher):
    outcome = await searcher(providers=[scripted("x", degraded)], api_keys={"x": KEY}).search(Q)
    assert outcome.warnings == ("Half of it, ***.",)


@pytest.mark.parametrize(
    ("error", "said"),
    [
        (RuntimeError(f"{KEY}\nat http://me:pw@h/"), "RuntimeError: *** at http://***@h/."),
        (SystemExit(2), "SystemExit: 2."),
        (asyncio.CancelledError("own"), "CancelledError: own."),
        (ReadError("No such page."), "No such page."),
        (ProviderError("x" * 999), "x" * 299 + "…."),
    ],
)
async def test_a_plugins_fault_is_reported(error, said, searcher):
    outcome = await searcher(providers=[scripted("x", error)], api_keys={"x": KEY}).search(Q)
    assert (outcome.failure, list(outcome.providers)) == (f"{FAILED}x: {said}", ["x"])


async def test_a_key_that_cannot_be_a_header_is_not_sent(searcher, server):
    outcome = await searcher(api_keys={"brave": "“a\nb”"}, base_urls={"brave": server.url}).search(
        Q
    )
    assert outcome.failure == (
        f"{FAILED}brave: the key from the `api_keys` argument was refused "
        "(it holds a character that no key has). Replace it."
    )
    assert server.requests == []


async def test_settings_fill_the_query(searcher):
    provider = scripted("x")
    filled = searcher(providers=[provider], language="pt", region="BR", allowed_domains="a.test")
    own = Query("q", domains=("b.a.test",), language="en", region="US")
    await filled.search(Query(" a\n b ", max_results=99))
    await filled.search(own)
    assert provider.queries == [Query("a b", "", 20, False, ("a.test",), None, "pt", "BR"), own]


async def test_a_named_provider_is_never_replaced(searcher):
    both = searcher(providers=[scripted("x", OSError("down")), scripted("y", [A])])
    assert (await both.search(Q, provider=" X ")).failure == f"{FAILED}x: OSError: down."


async def test_a_vertical_goes_only_to_those_that_have_it(searcher):
    providers = [scripted("x", [A]), scripted("y", [B], verticals=("news", "law"))]
    both = searcher(providers=providers, search_mode="economy")
    assert (await both.search(Query("q", vertical="news"))).providers == {"y": "1 result"}
    for name, advice in [(None, "Choose from: law, news."), ("x", "Search without one.")]:
        with pytest.raises(UsageError) as raised:
            await both.search(Query("q", vertical="art"), provider=name)
        assert str(raised.value) == f"The vertical 'art' is not offered. {advice}"


@pytest.mark.parametrize(
    ("text", "name", "said"),
    [
        (" \n", None, "The query is empty. Say what to search for."),
        ("q", "jina", "jina cannot search."),
        (
            "q",
            "brave",
            "brave is not in use for search. brave needs a key. Pass one in `api_keys`.",
        ),
        (
            "q",
            "goose",
            "goose is not in use for search. "
            "To use goose, name it in PI_WEB_RESEARCH_PROVIDERS or `providers`.",
        ),
    ],
)
async def test_misuse(text, name, said, searcher):
    with pytest.raises(UsageError) as raised:
        await searcher(providers=[scripted("x")]).search(Query(text), provider=name)
    assert str(raised.value) == said


async def test_only_the_provider_that_holds_a_page_may_list_and_open_it(searcher):
    async def open_page(self, url, connection):
        if url == "wiki:broken":
            raise OSError("disk")
        return Document(url, b"hi") if url == "wiki:a" else None

    holder = scripted("wiki", ["wiki:a"], open=open_page)
    both = searcher(providers=[scripted("x", ["wiki:b", "docs:secret.md"]), holder])
    assert urls(await both.search(Q)) == ["wiki:a"]
    assert [await both.open("wiki:a"), await both.open(A)] == [Document("wiki:a", b"hi"), None]
    with pytest.raises(ReadError, match=r"^wiki: OSError: disk\.$"):
        await both.open("wiki:broken")


async def test_check_tells_a_refused_key_from_an_outage(using, server):
    good = {"organic": []}
    serper = using("serper", lambda r: good if r.headers["x-api-key"] == KEY else Reply({}, 403))
    with pytest.raises(ProviderError) as refused:
        await serper.check("serper", " wrong\n")
    assert (
        str(refused.value) == "serper: the key from your input was refused (HTTP 403). Replace it."
    )
    assert (refused.value.fault, refused.value.__context__) == ("key_refused", None)
    await serper.check("serper")
    assert (await serper.search(Q)).failure is None
    assert [r.headers["x-api-key"] for r in server.requests] == ["wrong", KEY, KEY]
    assert server.requests[0].json == {"q": "Python", "num": 1}
    server["/search"] = Reply({}, 500)
    with pytest.raises(ProviderError) as down:
        await serper.check("serper")
    assert down.value.fault == "failed"


async def test_check_of_a_reader_and_of_one_with_no_key(searcher, server):
    server["*"] = {"data": {"content": "Example"}}
    checker = searcher(base_urls={"jina": server.url, "brave": server.url})
    await checker.check("jina", KEY)
    assert [request.path for request in server.requests] == ["/https://example.com/"]
    server["*"] = {"data": {"content": "Warning: returned error 503"}}
    with pytest.raises(ProviderError, match=r"^jina: The site answered HTTP 503\.$"):
        await checker.check("jina")
    with pytest.raises(UsageError, match=r"^brave needs a key"):
        await checker.check("brave", " ")
    with pytest.raises(UsageError, match=r"^There is no provider 'tavly'\. Choose from: "):
        await checker.check(" Tavly")


async def test_check_has_a_goal_for_a_provider_that_takes_nothing_else(searcher):
    provider = scripted("x", goal_only=True)
    await searcher(providers=[provider]).check("x")
    assert [query.text for query in provider.queries] == ["Find the home page of Python."]


async def test_closing_spares_a_given_instance_and_allows_reuse(searcher):
    clients, closed = [], []

    async def answer(_, connection):
        clients.append(connection.http)
        return []

    async def aclose(self):
        closed.append(self)

    reused = searcher(providers=[scripted("x", answer, aclose=aclose)])
    await reused.search(Q)
    await reused.search(Q)
    await reused.aclose()
    await reused.search(Q)
    assert clients[0] is clients[1]
    assert ([client.is_closed for client in clients], closed) == ([True, True, False], [])


@pytest.mark.slow
def test_nothing_heavy_or_unused_is_imported(server):
    server["/search"] = services.searxng(PAGES)
    program = f"""
import asyncio, sys
from pi_web_research import Query, Settings
from pi_web_research.search.searcher import Searcher
from pi_web_research.search.pool import ProviderPool
def seen():
    heavy = ["httpx2", "httpx", "tavily", "exa_py", "bs4", "pydantic_ai"]
    names = [name for name in sys.modules if name in heavy or ".search.providers." in name]
    print(*(name.rpartition(".")[2] for name in names))
searcher = Searcher(ProviderPool(Settings(base_urls={{"searxng": "{server.url}"}}), None))
seen()
asyncio.run(searcher.search(Query("q")))
seen()
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed == "\nfields searxng httpx2\n"
