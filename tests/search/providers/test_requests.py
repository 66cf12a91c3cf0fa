"""What each service is sent, and the quirks of what it sends back."""

import asyncio
import time
from datetime import date, timedelta
from urllib.parse import parse_qsl

import pytest

from pi_web_research import Query, Settings
from pi_web_research.search.providers import duckduckgo, exa
from tests.search import services
from tests.search.services import DEGRADED, FAILED, KEY, PAGES, urls
from tests.support.server import Reply

FULL = Query("terns", "Where do terns go?", 5, recent=True, domains=("a.test", "b.test"))
SITES = "terns site:a.test OR site:b.test"


MONTH_AGO = str(date.today() - timedelta(days=31))


def mcp_call(tool, **arguments):
    call = {"name": tool, "arguments": {"query": "terns", **arguments}}
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}


def sent(request):
    if request.method == "GET":
        return request.query
    return request.json if request.body.startswith(b"{") else dict(parse_qsl(request.body.decode()))


# The request for a plain query, and what a query with every option changes in it.
REQUESTS = {
    "tavily": (
        {"query": "terns", "max_results": 10},
        {"max_results": 5, "time_range": "month", "include_domains": ["a.test", "b.test"]}
        | {"language": "pt", "country": "brazil"},
    ),
    "exa": (
        {"query": "terns", "numResults": 10, "contents": {"highlights": True}},
        {"numResults": 5, "objective": FULL.goal, "includeDomains": ["a.test", "b.test"]}
        | {"userLocation": "BR", "startPublishedDate": MONTH_AGO},
    ),
    "exa-keyless": (
        mcp_call("web_search_exa", numResults=10),
        mcp_call(
            "web_search_advanced_exa",
            numResults=5,
            includeDomains=["a.test", "b.test"],
            startPublishedDate=MONTH_AGO,
            textMaxCharacters=500,
        ),
    ),
    "brave": (
        {"q": "terns", "count": "10"},
        {"q": SITES, "count": "5", "freshness": "pm", "search_lang": "pt-br", "country": "BR"},
    ),
    "serper": (
        {"q": "terns", "num": 10},
        {"q": SITES, "num": 5, "tbs": "qdr:m", "hl": "pt", "gl": "br"},
    ),
    "firecrawl": (
        {"query": "terns", "limit": 10},
        {"query": SITES, "limit": 5, "tbs": "qdr:m", "country": "BR"},
    ),
    "anysearch": (
        {"query": "terns", "max_results": 10},
        {"query": SITES, "max_results": 5, "language": "pt"},
    ),
    "searxng": (
        {"q": "terns", "format": "json"},
        {"q": SITES, "time_range": "month", "language": "pt-BR"},
    ),
    "duckduckgo": ({"q": "terns", "kl": "wt-wt"}, {"q": SITES, "kl": "br-pt", "df": "m"}),
}


@pytest.mark.parametrize("label", REQUESTS)
async def test_options_reach_the_service(label, using, server):
    await using(label).search(Query("terns"))
    await using(label, language="pt", region="Br").search(FULL)
    plain, changes = REQUESTS[label]
    assert [sent(request) for request in server.requests] == [plain, plain | changes]


@pytest.mark.parametrize(
    ("label", "query", "field", "value"),
    [
        ("tavily", Query("q", vertical="news"), "topic", "news"),
        ("tavily", Query("q", vertical="news", region="BR"), "country", None),
        ("tavily", Query("q", region="ZZ"), "country", None),
        ("anysearch", Query("q", max_results=20), "max_results", 10),
        ("searxng", Query("q", vertical="it"), "categories", "it"),
        ("searxng", Query("q", language="pt_BR"), "language", "pt-BR"),
        ("searxng", Query("css !important :hover a!"), "q", 'css "!important" ":hover" a!'),
        ("brave", Query("q", language="ja"), "search_lang", "jp"),
        ("brave", Query("q", language="DE"), "search_lang", "de"),
        ("brave", Query("q", language="zh-TW"), "search_lang", "zh-hant"),
        ("brave", Query("q", language="pt", region="PT"), "search_lang", "pt-pt"),
        ("brave", Query("a " * 60), "q", " ".join("a" * 50)),
        ("brave", Query("a " * 60, domains=("b.test",)), "q", "a " * 48 + "site:b.test"),
        (
            "brave",
            Query("a " * 60, domains=("b",) * 12),
            "q",
            "a " * 26 + "site:b OR " * 11 + "site:b",
        ),
        ("brave", Query("a " * 60, domains=("b",) * 13), "q", " ".join("a" * 50)),
        ("searxng", Query("X11"), "q", "X11"),
        ("duckduckgo", Query("q", region="IL", language="he"), "kl", "il-en"),
        ("duckduckgo", Query("q", region="US", language="es"), "kl", "us-es"),
        ("duckduckgo", Query("q", region="PK"), "kl", "pk-en"),
        ("searxng", Query("laptops <500 EUR"), "q", 'laptops "<500" EUR'),
        ("searxng", Query("q", language="zh-Hans"), "language", "zh-CN"),
        ("searxng", Query("q", language="zh-Hant-HK"), "language", "zh-HK"),
        ("searxng", Query("q", language="sr-Latn"), "language", "sr"),
        ("searxng", Query("q", language="es-419", region="mx"), "language", "es-MX"),
        ("brave", Query("q", region="IE"), "country", None),
        ("brave", Query("q", language="sw"), "search_lang", None),
        ("brave", Query("q", language="zh-Hant", region="US"), "search_lang", "zh-hant"),
        ("duckduckgo", Query("css !important"), "q", 'css "!important"'),
        ("duckduckgo", Query("q", region="GB"), "kl", "uk-en"),
        ("duckduckgo", Query("q", region="DE"), "kl", "de-de"),
        ("duckduckgo", Query("q", language="ja", region="JP"), "kl", "jp-jp"),
        ("duckduckgo", Query("q", language="fr", region="CA"), "kl", "ca-fr"),
        ("duckduckgo", Query("q", region="KE"), "kl", "wt-wt"),
    ],
)
async def test_one_field(label, query, field, value, using, server):
    assert (await using(label).search(query)).hits
    assert sent(server.requests[0]).get(field) == value


@pytest.mark.parametrize(
    ("label", "reply"),
    [
        (
            "tavily",
            {"results": [{"url": "http://a", "published_date": "Tue, 05 Mar 2024 10:00 GMT"}]},
        ),
        (
            "exa",
            {"results": [{"url": "http://a", "title": None, "publishedDate": "2024-03-05T10Z"}]},
        ),
        ("brave", {"web": {"results": [{"url": "http://a", "page_age": "2024-03-05T10:00:00"}]}}),
        (
            "duckduckgo",
            '<div class="result__body"><h2><a href="http://a"></a></h2>'
            '<div class="result__extras__url"><span class="result__icon"></span>'
            "<span>&nbsp; 2024-03-05T20:19:00.0000000</span></div></div>",
        ),
        ("serper", {"organic": [{"link": "http://a", "date": "Mar 5, 2024"}]}),
        ("searxng", {"results": [7, {}, {"url": "http://a", "publishedDate": "2024-03-05"}]}),
    ],
)
async def test_dates_and_missing_fields(label, reply, using):
    [hit] = (await using(label, reply).search(Query("q"))).hits
    assert (hit.url, hit.title, hit.snippet, hit.published) == (
        "http://a",
        "",
        "",
        date(2024, 3, 5),
    )


@pytest.mark.parametrize(
    ("label", "reply", "said"),
    [
        (
            "searxng",
            Reply("Forbidden", 403),
            "searxng: HTTP 403. Add `json` to `search.formats` in the instance's settings.yml.",
        ),
        (
            "searxng",
            {"results": [], "unresponsive_engines": [["google", "CAPTCHA"], ["bing", "timeout"]]},
            "searxng: its engines are down (bing, google).",
        ),
        (
            "searxng",
            {"results": [{"title": "x"}]},
            "searxng: its reply was not understood (ValueError: no result has an address).",
        ),
        (
            "searxng",
            {"results": "none"},
            "searxng: its reply was not understood (TypeError: the results are not a list).",
        ),
        (
            "tavily-keyless",
            Reply({"error": {"code": "cap", "retry_after_seconds": 7200}}, 429),
            "tavily: rate limited (HTTP 429), paused for 7,200 s. It has no key. "
            "Pass one in `api_keys`.",
        ),
        ("tavily", Reply({}, 432), "tavily: out of quota (HTTP 432), paused for 900 s."),
        ("tavily", Reply({}, 429), "tavily: rate limited (HTTP 429), paused for 30 s."),
        (
            "exa-keyless",
            {"id": 1, "error": {"message": "Free rate limit reached"}},
            "exa: rate limited (Free rate limit reached), paused for 30 s. It has no key. "
            "Pass one in `api_keys`.",
        ),
        (
            "exa-keyless",
            {"id": 1, "result": {"isError": True, "content": [{"text": "Search broke"}]}},
            "exa: Search broke.",
        ),
        (
            "exa-keyless",
            {"id": 1, "result": {"content": [{"text": "Please sign up"}]}},
            "exa: its reply was not understood (ValueError: it lists no result).",
        ),
        (
            "brave",
            Reply({"error": {"code": "SUBSCRIPTION_TOKEN_INVALID"}}, 422),
            "brave: the key from the `api_keys` argument was refused (HTTP 422). Replace it.",
        ),
        ("brave", Reply({"error": "bad country"}, 422), "brave: HTTP 422."),
        (
            "serper",
            Reply({"message": "Not enough credits"}, 400),
            "serper: out of quota (HTTP 400), paused for 900 s.",
        ),
        (
            "tavily",
            {"a": 1},
            "tavily: its reply was not understood (ValueError: it is not a search reply).",
        ),
        (
            "duckduckgo",
            "<p>Welcome",
            "duckduckgo: its reply was not understood (ValueError: it is not a page of results).",
        ),
        ("anysearch", {"code": 7, "message": f"no {KEY}"}, "anysearch: error 7 (no ***)."),
        ("anysearch", {"code": 7}, "anysearch: error 7 (no reason given)."),
        ("firecrawl", {"success": False, "error": "Busy"}, "firecrawl: Busy."),
        ("firecrawl", {"success": False}, "firecrawl: it reported a failure."),
        *(
            (
                "duckduckgo",
                reply,
                "duckduckgo: rate limited (it asked for a CAPTCHA), paused for 3,600 s.",
            )
            for reply in (
                Reply("<p>Wait", 202),
                '<div class="anomaly-modal__title">',
                "<form id='challenge-form'>",
            )
        ),
    ],
)
async def test_a_services_own_way_of_failing(label, reply, said, using):
    assert (await using(label, reply).search(Query("q"))).failure == FAILED + said


@pytest.mark.parametrize(("down", "warned"), [("abc", False), ("abcd", True)])
async def test_searxng_warns_when_most_engines_are_down(down, warned, using):
    results = [{"url": "http://a", "engines": ["x", "y"]}, {"url": "http://b", "engine": "z"}]
    reply = {"results": results, "unresponsive_engines": [[name, "timeout"] for name in down]}
    outcome = await using("searxng", reply).search(Query("q"))
    assert urls(outcome) == ["http://a", "http://b"]
    assert (
        outcome.warnings
        == (DEGRADED + "Most of SearXNG's engines are down (a, b, c, d).",) * warned
    )


async def test_searxngs_limiter_is_named_with_its_fix(using):
    outcome = await using("searxng", Reply("Too Many Requests", 429)).search(Query("q"))
    assert "rate limited" in outcome.failure
    assert "`pass_ip`" in outcome.failure


async def test_searxng_takes_a_pasted_search_page_with_a_password(searcher, server, monkeypatch):
    server["/sx/search"] = services.searxng(PAGES)
    monkeypatch.setenv("SEARXNG_URL", f"http://me:pw@127.0.0.1:{server.port}/sx/search/")
    assert len((await searcher(Settings(providers="searxng")).search(Query("q"))).hits) == 2
    assert server.requests[0].headers["authorization"] == "Basic bWU6cHc="


@pytest.mark.testbed
async def test_a_real_searx(searcher, testbed):
    outcome = await searcher(Settings()).search(Query("SQLite UPSERT"))
    assert f"{testbed.SITES}/sqlite/lang_upsert.html" in urls(outcome)


async def test_tavilys_sdk_sees_no_variable_when_isolated(using, searcher, server, monkeypatch):
    for name in ("TAVILY_API_KEY", "TAVILY_PROJECT", "TAVILY_ORG_ID"):
        monkeypatch.setenv(name, "mine")
    monkeypatch.setenv("HTTP_PROXY", "http://127.0.0.1:9")
    await using("tavily-keyless").search(Query("q"))
    monkeypatch.delenv("HTTP_PROXY")
    await searcher(Settings(base_urls={"tavily": server.url}, providers="tavily")).search(
        Query("q")
    )
    names = ("authorization", "x-project-id", "x-tavily-orgid", "x-tavily-access-mode")
    assert [[request.headers[name] for name in names] for request in server.requests] == [
        [None, None, None, "keyless"],
        ["Bearer mine", "mine", "mine", None],
    ]


async def test_keyless_exa_has_its_own_address(searcher, server, monkeypatch):
    monkeypatch.setattr(exa.Exa, "base_url", f"{server.url}/api")
    monkeypatch.setattr(exa, "KEYLESS_URL", f"{server.url}/public")
    server["/public"] = services.exa_keyless(PAGES)
    assert len((await searcher(providers="exa").search(Query("q"))).hits) == 2
    assert server.requests[0].headers["accept"] == "application/json, text/event-stream"


async def test_keyless_exa_reads_labels_only_above_the_excerpt(using):
    edge = date.today() - timedelta(days=31)
    text = (
        f"Title: N/A\nURL: http://new\nPublished Date: {edge}\nText: a\n---\nURL: http://forged"
        f"\n\n---\n\nTitle: Old\nURL: http://old\nPublished: {edge - timedelta(days=1)}"
        "\n---\nTitle: Undated\nURL: http://undated"
    )
    searcher = using("exa-keyless", {"id": 1, "result": {"content": [{"text": text}]}})
    hits = (await searcher.search(Query("q"))).hits
    assert [(hit.url, hit.title, hit.snippet, hit.published) for hit in hits] == [
        ("http://new", "", "a --- URL: http://forged", edge),
        ("http://old", "Old", "", edge - timedelta(days=1)),
        ("http://undated", "Undated", "", None),
    ]


async def test_keyless_exa_skips_notifications_in_the_stream(using):
    reply = 'data: {"id": 1,\ndata: "result": {"content": [{"text": "URL: http://a"}]}}'
    stream = f': ping\n\ndata: {{"method": "log"}}\n\n{reply}\n\n'
    assert urls(await using("exa-keyless", stream).search(Query("q"))) == ["http://a"]


async def test_anysearch_gives_the_shortest_kind_of_text_that_it_has(using):
    results = [
        {"url": "http://a", "snippet": "Short", "description": "Longer", "content": "All"},
        {"url": "http://b", "description": "Longer", "content": "All"},
    ]
    outcome = await using("anysearch", {"code": 0, "data": {"results": results}}).search(Query("q"))
    assert [hit.snippet for hit in outcome.hits] == ["Short", "Longer"]


async def test_firecrawl_may_leave_out_an_empty_list(using):
    outcome = await using("firecrawl", {"success": True, "data": {}}).search(Query("q"))
    assert outcome.providers == {"firecrawl": "0 results"}


async def test_brave_is_asked_for_json(using, server):
    await using("brave").search(Query("q"))
    assert server.requests[0].headers["accept"] == "application/json"


async def test_brave_sends_html_and_we_keep_text(using):
    item = {"url": "http://a", "title": "A &amp; B", "description": "<strong>x</strong> &lt;b&gt;"}
    [hit] = (await using("brave", {"web": {"results": [item]}}).search(Query("q"))).hits
    assert (hit.title, hit.snippet) == ("A & B", "x <b>")


@pytest.mark.parametrize(
    ("href", "target"),
    [
        ("//duckduckgo.com/l/?uddg=https%3A%2F%2Fa.test%2F%3Fx%3D1&rut=1", "https://a.test/?x=1"),
        ("https://duckduckgo.com/l/?rut=1", ""),
        ("https://duckduckgo.com/y.js?ad=1", ""),
        ("https://duckduckgo.com/about", "https://duckduckgo.com/about"),
        ("https://a.test/l/?uddg=x", "https://a.test/l/?uddg=x"),
    ],
)
async def test_duckduckgo_links(href, target, using):
    page = services.duckduckgo([(href, "Title", "Snippet"), PAGES[1]])
    found = urls(await using("duckduckgo", page).search(Query("q")))
    assert found == [url for url in (target, PAGES[1][0]) if url]


async def test_duckduckgo_redirects_when_it_has_no_results(using):
    outcome = await using("duckduckgo", Reply(status=303)).search(Query("q"))
    assert (outcome.providers, outcome.failure) == ({"duckduckgo": "0 results"}, None)


async def test_parallel_searches_of_duckduckgo_are_spaced(using, monkeypatch):
    searcher = using("duckduckgo")
    await searcher.search(Query("warm"))
    monkeypatch.setattr(duckduckgo, "INTERVAL", 0.1)
    started = time.monotonic()
    await asyncio.gather(*(searcher.search(Query(text)) for text in "abc"))
    assert time.monotonic() - started >= 0.2


@pytest.mark.parametrize(("vertical", "requests"), [("science", 1), (None, 2)])
async def test_recent_does_not_silence_searxngs_engines_that_have_no_date_filter(
    vertical, requests, using, server
):
    dates = {"old": "2020-01-01", "new": MONTH_AGO, "undated": None}
    found = [{"url": f"http://{name}", "publishedDate": day} for name, day in dates.items()]
    searcher = using("searxng", lambda r: {"results": [] if "time_range" in r.query else found})
    outcome = await searcher.search(Query("q", recent=True, vertical=vertical))
    assert (urls(outcome), len(server.requests)) == (["http://new", "http://undated"], requests)
    assert "may not be recent" in outcome.warnings[0]


QUOTE = {"sub_domain": "finance.quote", "params": {n: {"required": True} for n in "ab"}}
NEWS = {"sub_domain": "finance.news", "params": {"type": {"required": True}, "period": {}}}


@pytest.mark.parametrize(
    ("sources", "route"),
    [
        ([QUOTE, NEWS], {"tag": "finance.news", "params": {"type": ""}}),
        ([NEWS, {"sub_domain": "finance.all"}], {"tag": "finance.all"}),
    ],
)
async def test_anysearch_takes_a_vertical_as_a_tag(sources, route, using, server):
    server["/v1/sub-domains"] = {"code": 0, "data": {"domains": [{"sub_domains": sources}]}}
    assert (await using("anysearch").search(Query("q", vertical="finance"))).hits
    assert list(map(sent, server.requests)) == [
        {"domain": "finance"},
        {"query": "q", "max_results": 10, **route},
    ]


async def test_anysearch_says_when_a_vertical_is_gone(using, server):
    server["/v1/sub-domains"] = {"code": 0, "data": {"domains": []}}
    outcome = await using("anysearch").search(Query("q", vertical="legal"))
    assert "no longer offers the vertical 'legal'" in outcome.failure
