"""A provider that declares `local`, such as the docs folder, beside those of the web."""

import asyncio

import pytest

from pi_web_research import ProviderError, Query
from pi_web_research.search import searcher as module
from tests.search.services import scripted, urls

Q = Query("terns")
WEB, FILE = [f"https://{name}.test/" for name in "abc"], "https://file.test/"


def slow(found):
    async def answer(_query, _connection):
        await asyncio.sleep(0.3)
        return found

    return answer


@pytest.fixture(autouse=True)
def short_grace(monkeypatch):
    monkeypatch.setattr(module, "GRACE_SECONDS", 0.001)


@pytest.mark.parametrize("mode", ["aggregated", "economy"])
async def test_it_is_never_dropped(searcher, mode):
    providers = [scripted("web", WEB), scripted("folder", slow([FILE]), local=True)]
    outcome = await searcher(providers=providers, search_mode=mode, search_timeout_ms=200).search(Q)
    assert (outcome.providers, outcome.warnings) == ({"web": "3 results", "folder": "1 result"}, ())


async def test_its_speed_does_not_drop_the_web(searcher):
    providers = [scripted("web", slow([FILE])), scripted("folder", WEB, local=True)]
    assert FILE in urls(await searcher(providers=providers).search(Q))


async def test_it_is_never_cached(searcher):
    both = searcher(providers=[web := scripted("web", WEB), own := scripted("x", WEB, local=True)])
    await both.search(Q)
    await both.search(Q)
    assert (len(web.queries), len(own.queries)) == (1, 2)


@pytest.mark.parametrize("fails", [False, True])
async def test_its_warnings_are_kept_with_no_results(searcher, fails):
    async def answer(_query, connection):
        connection.warnings.append("Skipped 2 files.")
        if fails:
            raise ProviderError("nothing to read")
        return []

    outcome = await searcher(providers=[scripted("folder", answer, local=True)]).search(Q)
    assert (outcome.warnings, bool(outcome.failure)) == (("Skipped 2 files.",), fails)


async def test_a_silent_service_does_not_use_up_the_runs_time(searcher):
    silent = scripted("web", lambda *_: asyncio.Event().wait())
    both = searcher(providers=[silent, scripted("folder", [FILE], local=True)])
    outcome = await both.search(Query("terns", time_left=0.1))
    assert outcome.providers == {"web": "too slow", "folder": "1 result"}
