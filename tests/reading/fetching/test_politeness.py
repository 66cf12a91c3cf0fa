import asyncio
import threading
import time

import pytest

from pi_web_research.reading.fetching.politeness import SiteLimits
from tests.support.reading import failure, reader_maker, until
from tests.support.server import Reply

readers = pytest.fixture(reader_maker)

NAMES = dict.fromkeys(["a.example.com", "b.example.com", "example.org"], "127.0.0.1")


async def test_a_site_gets_four_requests_at_once_and_holds_up_no_other(readers, server):
    release = threading.Event()
    server["*"] = lambda request: release.wait(60) and request.path
    server["/other"] = "other"
    reader = readers(names=NAMES)
    urls = [f"http://{'ab'[n % 2]}.example.com:{server.port}/{n}" for n in range(9)]
    reads = asyncio.gather(*map(reader.read, urls))
    await until(lambda: len(server.requests) >= 4)
    assert (await reader.read(f"http://example.org:{server.port}/other")).text == "other"
    assert len(server.requests) == 5
    release.set()
    assert [page.text for page in await reads] == [f"/{n}" for n in range(9)]


async def test_a_short_pause_is_sat_out_once(readers, server):
    times = []

    def busy_at_first(_request):
        times.append(time.monotonic())
        return "page" if times[1:] else Reply(status=503, headers={"retry-after": "0.05"})

    server["/a"], server["/b"] = busy_at_first, Reply(status=429, headers={"retry-after": "0"})
    assert (await readers().read(f"{server.url}/a")).text == "page"
    assert times[1] - times[0] >= 0.05
    assert (await failure(readers().read(f"{server.url}/b")))[0] == "blocked"
    assert len(server.received("/b")) == 2


async def test_a_long_pause_closes_that_site_alone(readers, server):
    server["/busy"] = Reply(status=429, headers={"retry-after": "3600"})
    server["/page"] = Reply("page", headers={"retry-after": "3600"})
    reader = readers(names=NAMES)
    for url in ("a.example.com:{}/busy", "b.example.com:{}/page"):
        cause, message = await failure(reader.read("http://" + url.format(server.port)))
        assert cause == "blocked"
        assert message.startswith("example.com asked for a pause in requests")
    assert len(server.requests) == 1
    assert (await reader.read(f"http://example.org:{server.port}/page")).text == "page"


async def test_pauses_run_out_and_are_never_shortened():
    now = 100
    sites = SiteLimits(lambda: now)
    sites.pause("a", 60)
    sites.pause("a", 1)
    sites.pause("b", 1e9)
    assert [sites.pause_left(site) for site in "abc"] == [60, 86_400, 0]
    now = 154.5
    assert await failure(sites.slot("a").__aenter__()) == (
        "blocked",
        "a asked for a pause in requests (Retry-After). Try again in 6 s, or use another source.",
    )
    now = 161
    assert sites.pause_left("a") == 0
