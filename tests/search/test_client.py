"""The fault policy of one provider's calls: time limits, rests and explanations."""

import asyncio
from types import SimpleNamespace

import pytest

from pi_web_research import Document, Page, Provider, ProviderError, Query, Settings
from pi_web_research.search import client, faults
from tests.search.services import FAILED, scripted, urls
from tests.support.clock import count_only_waits, skipping
from tests.support.providers import Providers

URL = "http://a/"
Q = Query("terns")
CALLS = {
    "search": lambda searcher: searcher.search(Q),
    "read": lambda searcher: searcher.read_hosted(URL),
    "open": lambda searcher: searcher.open(URL),
    "crawl": lambda searcher: searcher.crawl(URL),
    "site_map": lambda searcher: searcher.site_map(URL),
    "research": lambda searcher: searcher.research("How far?"),
}


def doing(method, work):
    """A provider whose one method awaits `work(connection)`."""

    async def call(self, *arguments):
        return await work(arguments[-1])

    members = {"name": "x", "abilities": (method,), "timeout": 7, method: call}
    return type("Doing", (Provider,), members)()


async def let_timers_fire():
    for _ in range(5):
        await asyncio.sleep(0)


@pytest.mark.parametrize(
    ("method", "arguments", "limit"),
    [
        ("search", {}, 7),
        ("search", {"search_timeout_ms": 900_000}, 900),
        ("read", {"read_timeout": 33, "search_timeout_ms": 1000}, 33),
        ("open", {"read_timeout": 33}, 33),
        ("crawl", {}, 160),
        ("site_map", {}, 160),
        ("research", {}, 600),
    ],
)
async def test_each_kind_of_call_has_its_own_time(method, arguments, limit, searcher, monkeypatch):
    count_only_waits(monkeypatch)
    skip, reached = skipping(monkeypatch), []

    async def work(_):
        for moment, seconds in [("just before", limit - 0.1), ("just after", 0.2)]:
            skip(seconds)
            await let_timers_fire()
            reached.append(moment)

    call = CALLS[method](searcher(providers=[doing(method, work)], **arguments))
    [outcome] = await asyncio.gather(call, return_exceptions=True)
    assert reached == ["just before"]
    assert outcome is None if method == "read" else f"no answer within {limit} s." in str(outcome)


async def test_getting_ready_has_a_limit_too(searcher, monkeypatch):
    skip = skipping(monkeypatch)

    async def prepare(*_):
        skip(31)
        await let_timers_fire()

    outcome = await searcher(providers=[scripted("x", [URL], prepare=prepare)]).search(Q)
    assert outcome.failure == f"{FAILED}x: not ready within 30 s."


@pytest.mark.parametrize("method", ["search", "read", "crawl"])
async def test_a_provider_is_handed_the_parser(method):
    parsed = []

    async def parse(document):
        parsed.append(document.body)
        return Page(url=URL, title="", text="Terns")

    async def work(connection):
        page = await connection.parse(Document(URL, b"<p>Terns"))
        return page if method == "read" else []

    searcher = Providers(Settings.isolated(providers=[doing(method, work)]), parse)
    await CALLS[method](searcher)
    await searcher.aclose()
    assert parsed == [b"<p>Terns"]


@pytest.fixture
def limited_once(monkeypatch):
    """Work that meets a rate limit once, for the longest rest that counts as short."""
    now, calls = [0.0], []
    monkeypatch.setattr(faults, "time", SimpleNamespace(monotonic=lambda: now[-1]))
    monkeypatch.setattr(client, "SHORT_COOLDOWN", 0.001)
    monkeypatch.setitem(faults.COOLDOWNS, "rate_limited", 0.001)

    async def work(_):
        calls.append(now[-1])
        if len(calls) == 1:
            asyncio.get_running_loop().call_soon(now.append, 1.0)
            raise ProviderError("busy", "rate_limited")
        return []

    return work


async def test_a_search_waits_out_a_short_cooldown_that_the_service_did_not_name(
    limited_once, searcher
):
    outcome = await searcher(providers=[doing("search", limited_once)]).search(Q)
    assert outcome.providers == {"x": "0 results"}


async def test_a_cooldown_is_waited_out_even_if_the_timer_fires_early(searcher, monkeypatch):
    now, calls = [0.0], []

    async def half_asleep(seconds):
        now.append(now[-1] + max(seconds / 2, 0.25))

    async def work(_):
        calls.append(now[-1])
        if len(calls) == 1:
            raise ProviderError("busy", "rate_limited", retry_after=1)
        return []

    monkeypatch.setattr(faults, "time", SimpleNamespace(monotonic=lambda: now[-1]))
    monkeypatch.setattr(
        client, "asyncio", SimpleNamespace(**vars(asyncio) | {"sleep": half_asleep})
    )
    outcome = await searcher(providers=[doing("search", work)]).search(Q)
    assert (outcome.providers, calls) == ({"x": "0 results"}, [0, 1])


@pytest.mark.parametrize(
    ("method", "call"), [("crawl", CALLS["crawl"]), ("search", lambda each: each.check("x"))]
)
async def test_other_calls_do_not_wait(method, call, limited_once, searcher):
    with pytest.raises(ProviderError, match=r"^x: rate limited \(busy\), paused for 1 s\.$"):
        await call(searcher(providers=[doing(method, limited_once)]))


@pytest.mark.parametrize(
    ("raised", "said", "fault", "retry_after"),
    [
        (ProviderError(".NET broke."), "x: .NET broke.", "failed", None),
        (ProviderError("it is a TeX"), "x: it is a TeX.", "failed", None),
        (
            ProviderError("busy", "rate_limited", retry_after=60),
            "x: rate limited (busy), paused for 60 s.",
            "rate_limited",
            60,
        ),
        (KeyError("a"), "x: its reply was not understood (KeyError: 'a').", "bad_reply", None),
    ],
)
async def test_an_error_is_one_sentence_and_keeps_its_details(
    raised, said, fault, retry_after, searcher
):
    with pytest.raises(ProviderError) as caught:
        await searcher(providers=[scripted("x", raised)]).check("x")
    error = caught.value
    assert (str(error), error.fault, error.retry_after) == (said, fault, retry_after)


async def test_a_cancelled_call_is_not_reported_as_the_providers_fault(searcher):
    async def work(_):
        task.cancel()
        await let_timers_fire()

    task = asyncio.create_task(searcher(providers=[doing("crawl", work)]).crawl(URL))
    with pytest.raises(asyncio.CancelledError):
        await task


async def test_a_provider_with_no_address_uses_the_https_proxy(searcher, server, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", server.url)
    server["/terns"] = URL

    async def answer(_, connection):
        return [(await connection.http.get(f"{server.url}/terns")).text]

    assert urls(await searcher(Settings(providers=[scripted("x", answer)])).search(Q)) == [URL]
    assert [request.target for request in server.requests] == [f"{server.url}/terns"]


async def test_an_address_loses_only_its_final_slash(searcher, monkeypatch):
    monkeypatch.setenv("X_BASE_URL", "http://a/X/")

    async def answer(_, connection):
        return [f"{connection.base_url}/terns"]

    outcome = await searcher(Settings(providers=[scripted("x", answer)])).search(Q)
    assert urls(outcome) == ["http://a/X/terns"]
