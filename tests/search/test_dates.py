"""`since` and `until`: what each service is sent, and what is kept of its reply."""

from datetime import date, timedelta

import pytest

from pi_web_research import Provider, Query, SearchResult
from pi_web_research.types.errors import UsageError
from tests.search.providers.test_requests import sent
from tests.search.services import scripted, urls

SINCE, UNTIL = date(2021, 3, 5), date(2022, 11, 30)
TODAY = date.today()
GOOGLE = {"tbs": "cdr:1,cd_min:03/05/2021,cd_max:11/30/2022"}
EXA = {"startPublishedDate": "2021-03-05", "endPublishedDate": "2022-11-30T23:59:59.999Z"}


def ago(days):
    return TODAY - timedelta(days=days)


def dated(name, **dates):
    async def search(self, query, connection):
        return [SearchResult(f"http://{host}/", published=day) for host, day in dates.items()]

    return type(name, (Provider,), {"name": name, "search": search})()


@pytest.mark.parametrize(
    ("label", "dates", "fields"),
    [
        ("tavily", (SINCE, UNTIL), {"start_date": "2021-03-04", "end_date": "2022-12-01"}),
        ("tavily", (None, UNTIL), {"start_date": "1969-12-31", "end_date": "2022-12-01"}),
        ("tavily", (SINCE, SINCE), {"start_date": "2021-03-04", "end_date": "2021-03-06"}),
        ("exa", (SINCE, UNTIL), EXA),
        ("brave", (SINCE, UNTIL), {"freshness": "2021-03-05to2022-11-30"}),
        ("brave", (SINCE, None), {"freshness": f"{ago(31)}to{ago(-1)}"}),
        ("brave", (ago(3), None), {"freshness": f"{ago(3)}to{ago(-1)}"}),
        ("serper", (SINCE, UNTIL), GOOGLE),
        ("firecrawl", (SINCE, UNTIL), GOOGLE),
        ("duckduckgo", (SINCE, UNTIL), {"df": "2021-03-05..2022-11-30"}),
        ("duckduckgo", (ago(6), None), {"df": "w"}),
        ("searxng", (ago(7), None), {"time_range": "month"}),
        ("searxng", (ago(100), ago(50)), {"time_range": "year"}),
        ("searxng", (SINCE, UNTIL), {"time_range": None}),
        ("searxng", (None, UNTIL), {"time_range": None}),
    ],
)
async def test_dates_reach_the_service_and_recent_only_narrows_them(
    label, dates, fields, using, server
):
    query = Query("terns", recent=True, since=dates[0], until=dates[1])
    assert (await using(label).search(query)).hits
    assert {name: sent(server.requests[0]).get(name) for name in fields} == fields


async def test_both_days_count_and_an_undated_result_is_kept(searcher):
    day = timedelta(days=1)
    provider = dated("x", a=SINCE - day, b=SINCE, c=None, d=UNTIL, e=UNTIL + day)
    outcome = await searcher(providers=[provider]).search(Query("q", since=SINCE, until=UNTIL))
    assert urls(outcome) == ["http://b/", "http://c/", "http://d/"]


async def test_a_date_that_one_provider_knows_counts_for_all(searcher):
    providers = [dated("x", a=None), dated("y", a=SINCE)]
    outcome = await searcher(providers=providers).search(Query("q", since=UNTIL))
    assert (outcome.hits, outcome.failure) == ((), None)
    assert "outside the dates" in outcome.warnings[0]


async def test_the_next_provider_is_asked_when_all_results_are_out_of_range(searcher):
    economy = searcher(providers=[dated("x", a=SINCE), dated("y", b=UNTIL)], search_mode="economy")
    assert urls(await economy.search(Query("q", since=UNTIL))) == ["http://b/"]


async def test_other_dates_are_another_search(searcher):
    provider = scripted("x", ["http://a/"])
    cached = searcher(providers=[provider])
    for dates in ({}, {"since": SINCE}, {"until": SINCE}, {"until": SINCE}):
        await cached.search(Query("q", **dates))
    assert len(provider.queries) == 3


async def test_reversed_dates_are_refused(searcher):
    with pytest.raises(UsageError, match=r"`since` \(2022-11-30\) is after `until`"):
        await searcher(providers=[scripted("x")]).search(Query("q", since=UNTIL, until=SINCE))
