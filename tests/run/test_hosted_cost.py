"""Hosted reads are part of a run's cost. The test's server is the proxy, and plays every host."""

import pytest

from pi_web_research import Researcher, Settings
from pi_web_research.reading import reader
from tests.search.services import scripted
from tests.support.reading import dns

URL = "http://app.test/"
SHELL = '<title>App</title><div id="root"></div><script src="/app.js"></script>'
PAGE = {"url": URL, "title": "Terns", "text": "Arctic terns fly to Antarctica every year."}


@pytest.mark.parametrize("price", [0.25, None])
async def test_a_hosted_read_is_counted_or_said_to_be_unpriced(price, server, monkeypatch):
    monkeypatch.setattr(reader, "system_resolver", dns({}))
    server["/"] = SHELL
    server["/contents"] = {"results": [PAGE], "costDollars": price and {"total": price}}
    settings = Settings.isolated(
        providers=[scripted("index", [URL])],
        readers="exa",
        api_keys={"exa": "key"},
        base_urls={"exa": server.url},
        proxy=server.url,
        max_cost=1,
    )
    async with Researcher("none", settings=settings) as researcher:
        report = await researcher.research("Where do arctic terns fly?")
    assert "Antarctica" in report.text
    assert report.details.cost.search == price
    assert any("no known price: exa" in each for each in report.warnings) == (price is None)
