"""What every provider that speaks HTTP must do. Goose has the same cases in its own file."""

import asyncio
from importlib.metadata import entry_points

import pytest

from pi_web_research import Query
from pi_web_research.search import transport
from tests.search.services import EXAMPLES, FAILED, KEY, PAGES, STAND_INS
from tests.support.clock import skipping
from tests.support.server import Reply

ALL = STAND_INS | EXAMPLES


@pytest.fixture(params=ALL)
def label(request, monkeypatch):
    if request.param in EXAMPLES:
        monkeypatch.syspath_prepend(request.getfixturevalue("example_target"))
    return request.param


def test_every_built_in_service_has_a_stand_in():
    entries = entry_points(group="pi_web_research.providers")
    names = {e.name for e in entries if e.module.startswith("pi_web_research.search.")}
    assert names - {each.name for each in STAND_INS.values()} == {"docs", "goose", "jina", "papers"}


async def test_good(label, using, server):
    stand_in = ALL[label]
    outcome = await using(label).search(Query("terns"))
    assert [(hit.url, hit.title, hit.snippet) for hit in outcome.hits] == [
        (url, title, snippet if stand_in.has_snippets else "") for url, title, snippet in PAGES
    ]
    assert (outcome.providers, outcome.warnings) == ({stand_in.name: "2 results"}, ())
    assert outcome.unpriced == ((stand_in.name,) if stand_in.key_header else ())
    [request] = server.requests
    with_key = [name.lower() for name, value in request.headers.items() if KEY in value]
    assert with_key == ([stand_in.key_header] if stand_in.key_header else [])
    assert KEY not in request.target + request.body.decode()
    assert "terns" in request.target + request.body.decode()
    assert request.headers["user-agent"].startswith("pi-web-research/")


async def test_empty(label, using):
    outcome = await using(label, ALL[label].reply([])).search(Query("terns"))
    assert (outcome.hits, outcome.failure, outcome.warnings) == ((), None, ())
    assert outcome.providers == {ALL[label].name: "0 results"}


async def test_401_is_asked_once_and_names_the_key(label, using, server):
    searcher = using(label, Reply({"error": f"bad key {KEY}"}, 401))
    outcomes = [await searcher.search(Query(text)) for text in ("terns", "gulls")]
    name = ALL[label].name
    said = "the key from the `api_keys` argument was refused (HTTP 401). Replace it."
    if not ALL[label].key_header:
        said = "access was refused (HTTP 401)."
        if "keyless" in label:
            said += " It has no key. Pass one in `api_keys`."
    assert [outcome.failure for outcome in outcomes] == [f"{FAILED}{name}: {said}"] * 2
    assert len(server.requests) == 1


async def test_429_cools_down_for_as_long_as_asked(label, using, server):
    searcher = using(label, Reply("Slow down", 429, {"Retry-After": "120"}))
    first = await searcher.search(Query("terns"))
    second = await searcher.search(Query("gulls"))
    assert "rate limited (HTTP 429), paused for 120 s." in first.failure
    assert second.providers == {ALL[label].name: "rate limited"}
    assert len(server.requests) == 1


async def test_500_is_retried_twice_and_causes_no_cooldown(label, using, server):
    searcher = using(label, Reply("Oops", 500))
    outcome = await searcher.search(Query("terns"))
    assert outcome.failure == f"{FAILED}{ALL[label].name}: HTTP 500."
    assert len(server.requests) == 3
    replies = iter([Reply("Oops", 503), ALL[label].reply(PAGES)])
    server[ALL[label].path] = lambda _: next(replies)
    assert len((await searcher.search(Query("terns"))).hits) == 2


async def test_malformed(label, using, server):
    searcher = using(label)
    for body in ("<html>Welcome to the hotel's Wi-Fi", b'{"results": [', {"a": 1}, [1], b""):
        server[ALL[label].path] = Reply(body)
        outcome = await searcher.search(Query("terns"))
        assert ("not understood" in outcome.failure, body) == (True, body)


async def test_oversize(label, using, monkeypatch):
    monkeypatch.setattr(transport, "MAX_REPLY_BYTES", 10_000)
    outcome = await using(label, Reply(iter([b" " * 4000] * 3))).search(Query("terns"))
    assert outcome.failure == f"{FAILED}{ALL[label].name}: the reply is larger than 10,000 bytes."


async def test_stalled(label, using, server, monkeypatch):
    loop, skip = asyncio.get_running_loop(), skipping(monkeypatch)

    def stall(request):
        loop.call_soon_threadsafe(skip, 30.5)
        return server.stall(request)

    outcome = await using(label, stall, search_timeout_ms=30_500).search(Query("terns"))
    assert outcome.failure == f"{FAILED}{ALL[label].name}: no answer within 30.5 s."
    assert outcome.providers == {ALL[label].name: "timed out"}


async def test_a_redirect_is_not_followed(label, using, server):
    outcome = await using(label, Reply(b"", 307, {"Location": "/else"})).search(Query("terns"))
    assert outcome.failure.endswith(
        "HTTP 307, a redirect, which is not followed. Set the service's final address."
    )
    assert len(server.requests) == 1


async def test_a_450_character_query_is_shortened(label, using, server):
    await using(label).search(Query("abcdefghi " * 45))
    [request] = server.requests
    words = (request.target + request.body.decode()).count("abcdefghi")
    assert words == (10 if label == "doubao" else 40)
