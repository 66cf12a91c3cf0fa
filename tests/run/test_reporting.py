from datetime import date
from decimal import Decimal

from pydantic_ai.usage import RequestUsage

from pi_web_research import SearchResult
from pi_web_research.testing import FakeWeb
from pi_web_research.types.report import Cost
from tests.support.clock import skipping
from tests.support.scripted import TERN, Scripted, fetch, run

ANSWER = "A tern weighs 4 kg [S1.1]."
PAGES = {TERN: "A tern can weigh 4 kg."}
GONE = [f"https://gone{n}.test/" for n in range(9)]


class Stale(FakeWeb):
    """Also finds pages that are gone."""

    async def search(self, query, connection):
        found = await super().search(query, connection)
        return [*found, *(SearchResult(url, f"Tern bird {n}") for n, url in enumerate(GONE))]


async def test_the_details_say_what_was_used_and_spent(monkeypatch):
    skip = skipping(monkeypatch)

    def answer(_):
        skip(20)
        return ANSWER

    def usage():
        return RequestUsage(input_tokens=100, output_tokens=7, cost=Decimal("0.25"))

    model = Scripted(fetch(TERN), answer, usage=usage)
    report = await run(FakeWeb(PAGES), model, settings={"max_cost": 5})

    details = report.details
    assert (details.model, details.providers) == ("function:scripted", {"fake": "1 result"})
    assert (details.input_tokens, details.output_tokens) == (200, 14)
    assert details.cost == Cost(model=0.5, search=0)
    assert 20 <= details.seconds < 90
    assert report.warnings == ["No classifier was used, so tiers come from domain rules."]


async def test_warnings_say_what_the_classifier_left_out_and_what_a_cost_limit_cannot_count():
    settings = {"max_cost": 5, "classifier": "model"}
    model = Scripted('{"1": {"tier": "docs"}}', fetch(TERN), ANSWER)
    report = await run(FakeWeb(PAGES), model, settings=settings)
    assert report.warnings == [
        "Rules stood in for the classifier on some items: it answered only 1 of 2 questions.",
        "The cost limit leaves out what has no known price: the model, the classifier, the judge.",
    ]


async def test_a_source_has_its_date_and_statements_with_no_source_are_counted():
    page = (
        '<!doctype html><meta property="article:published_time" content="2020-01-02">'
        "<title>Tern</title><main><p>A tern can weigh 4 kg.</p></main>"
    )
    model = Scripted(fetch(TERN), f"{ANSWER}\n\nMany people are fond of watching these birds.")
    report = await run(FakeWeb({TERN: page}), model)
    assert (report.sources[0].published, report.details.uncited_statements) == (date(2020, 1, 2), 1)


async def test_neither_a_page_read_nor_a_dead_link_is_offered_as_a_lead():
    report = await run(Stale(PAGES), "none")
    assert [source.url for source in report.sources] == [TERN]
    assert "Other results" not in report.text
    assert report.details.uncited_statements == 0


async def test_with_no_page_read_the_leads_get_more_room():
    report = await run(Stale({}), "none")
    assert [url for url in GONE if f"`{url}`" in report.text] == GONE
