"""Hosted readers, and Tavily's crawl, site map and research."""

import pytest

from pi_web_research import Document, Page, ProviderError, Settings
from pi_web_research.search import transport
from pi_web_research.search.providers import tavily
from pi_web_research.types.errors import UsageError
from tests.search.services import KEY
from tests.support.server import Reply

URL, FINAL = "https://a.test/app?id=1", "https://a.test/app/1"
MARKDOWN = "text/markdown; charset=utf-8"
ABOUT = {"url": FINAL, "title": "Terns"}
# The path, the request and the reply.
READERS = {
    "tavily": (
        "/extract",
        {"urls": [URL], "format": "markdown", "timeout": 30},
        {"results": [ABOUT | {"raw_content": "They fly."}]},
    ),
    "jina": ("/https://a.test/app", None, {"data": ABOUT | {"content": "They fly."}}),
    "anysearch": (
        "/v1/extract",
        {"url": URL},
        {"code": 0, "data": ABOUT | {"content": "They fly."}},
    ),
    "exa": (
        "/contents",
        {"urls": [URL], "text": True},
        {"results": [ABOUT | {"text": "They fly."}]},
    ),
    "firecrawl": (
        "/v2/scrape",
        {"url": URL, "formats": ["markdown"], "proxy": "basic", "maxAge": 0},
        {"data": {"markdown": "They fly.", "metadata": ABOUT | {"statusCode": 200}}},
    ),
}


@pytest.fixture
def reading(searcher, server):
    def make(*names, **arguments):
        urls = {name: f"{server.url}/{name}" for name in names}
        keys = dict.fromkeys(names, KEY)
        return searcher(providers=[], readers=names, base_urls=urls, api_keys=keys, **arguments)

    return make


@pytest.mark.parametrize("name", READERS)
async def test_a_reader_gives_markdown(name, reading, server):
    path, body, server[f"/{name}{READERS[name][0]}"] = READERS[name]
    assert await reading(name).read_hosted(URL) == Document(
        FINAL, b"# Terns\n\nThey fly.", MARKDOWN
    )
    [request] = server.requests
    assert request.json == body if body else request.target == f"/jina{path}?id=1"
    assert (
        request.headers["authorization"] == f"Bearer {KEY}" or request.headers["x-api-key"] == KEY
    )
    assert name != "jina" or request.headers["accept"] == "application/json"


@pytest.mark.parametrize(
    ("name", "reply", "text"),
    [
        ("anysearch", {"code": 0, "data": {"content": "They fly."}}, b"They fly."),
        ("firecrawl", {"data": {"markdown": "They fly."}}, b"They fly."),
        ("exa", {"results": [{"url": URL, "text": "They fly."}]}, b"They fly."),
        ("exa", {"results": [ABOUT]}, None),
        ("tavily", {"results": [ABOUT | {"raw_content": None}]}, None),
    ],
)
async def test_a_page_needs_text_but_no_title(name, reply, text, reading, server):
    server["*"] = reply
    assert await reading(name).read_hosted(URL) == (text and Document(URL, text, MARKDOWN))


async def test_a_readers_failure_is_logged_without_the_address(reading, server, caplog):
    caplog.set_level("INFO", "pi_web_research.search")
    server["*"] = Reply({}, 429)
    await reading("jina").read_hosted(URL)
    assert caplog.messages == ["A hosted reader failed: jina (rate_limited)"]


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (Reply({}, 403), "jina: HTTP 403."),
        ({"data": {"warning": "CAPTCHA", "content": ""}}, "jina: The site answered HTTP 403."),
    ],
)
async def test_checking_a_reader_blames_no_key_for_a_forbidden_page(reply, said, reading, server):
    server["*"] = reply
    with pytest.raises(ProviderError) as raised:
        await reading("jina").check("jina")
    assert str(raised.value) == said


@pytest.mark.parametrize("name", READERS)
async def test_a_readers_fault_gives_nothing(name, reading, server, monkeypatch):
    monkeypatch.setattr(transport, "MAX_REPLY_BYTES", 1000)
    oversize = READERS[name][2] | {"padding": " " * 1000}
    for reply in (Reply({}, 401), Reply({}, 429), Reply({}, 500), {"results": []}, "<p>", oversize):
        server["*"] = reply
        assert await reading(name).read_hosted(URL) is None
    server["*"] = server.stall
    assert await reading(name, read_timeout=0.02).read_hosted(URL) is None


async def test_with_nothing_configured_the_chain_is_tavily_jina_anysearch(
    searcher, server, on_loopback
):
    server["/tavily/extract"] = {"results": [], "failed_results": [{"url": URL}]}
    server["/jina/https://a.test/app"] = {"data": {"content": " "}}
    data = {"url": "file:///etc/hosts", "title": "T", "content": "# Own\x1b[2J title"}
    server["/anysearch/v1/extract"] = {"code": 0, "data": data}
    assert await searcher(Settings()).read_hosted(URL) == Document(URL, b"# Own title", MARKDOWN)
    assert [r.path.split("/")[1] for r in server.requests] == ["tavily", "jina", "anysearch"]
    assert [r.headers["authorization"] for r in server.requests] == [None] * 3


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("jina", {"warning": "Target URL returned error 403: Forbidden", "content": "Go away"}),
        ("jina", {"content": "Warning: Target URL returned error 400\n\nGo away"}),
        ("jina", {"warning": "This page maybe requiring CAPTCHA", "content": "Prove it"}),
        ("firecrawl", {"markdown": "Go away", "metadata": {"statusCode": 429}}),
    ],
)
async def test_a_sites_refusal_is_no_page_and_ends_the_chain(name, data, reading, server):
    server["*"] = {"data": data}
    assert await reading(name, "anysearch").read_hosted(URL) is None
    assert len(server.requests) == 1


async def test_a_page_about_errors_still_reads(reading, server):
    server["*"] = {"data": {"content": "Why it returned error 403"}}
    assert (await reading("jina").read_hosted(URL)).body == b"Why it returned error 403"


@pytest.mark.parametrize(("status", "requests"), [(403, 2), (401, 1)])
async def test_one_forbidden_page_does_not_cooldown_a_reader(status, requests, reading, server):
    server["*"] = Reply({}, status)
    searcher = reading("firecrawl")
    assert [await searcher.read_hosted(URL) for _ in range(2)] == [None, None]
    assert len(server.requests) == requests


async def test_crawl_and_site_map(using, server):
    server["/crawl"] = {"results": [{"url": FINAL, "raw_content": "They fly."}]}
    server["/map"] = {"results": [URL, FINAL]}
    searcher = using("tavily")
    assert await searcher.crawl(URL, "birds") == [Page(url=FINAL, title="", text="They fly.")]
    assert await searcher.site_map(URL, "nests") == [URL, FINAL]
    common = {"url": URL, "allow_external": False, "timeout": 150}
    assert [request.json for request in server.requests] == [
        common | {"instructions": "birds", "limit": 20, "format": "markdown"},
        common | {"instructions": "nests", "limit": 200},
    ]
    await searcher.crawl(URL)
    await searcher.site_map(URL)
    assert ["instructions" in request.json for request in server.requests[2:]] == [False, False]


@pytest.fixture
def researching(using, server, monkeypatch):
    monkeypatch.setattr(tavily, "POLL_SECONDS", 0)
    server["/research"] = Reply({"request_id": "r1", "status": "pending"})
    return using("tavily")


async def test_research_is_polled_until_it_ends(researching, server):
    done = {"status": "completed", "content": "Far [1].", "sources": [ABOUT]}
    replies = iter([Reply({"status": "in_progress"}, 202), Reply({}, 502), done])
    server["/research/r1"] = lambda _: next(replies)
    assert await researching.research("How far?") == f"Far [1].\n\n[1] Terns: {FINAL}"
    assert [request.json["input"] for request in server.received("/research")] == ["How far?"]


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ({"status": "failed"}, "tavily: its research failed."),
        (Reply({}, 433), "tavily: out of quota (HTTP 433), paused for 900 s."),
    ],
)
async def test_research_that_fails(reply, said, researching, server):
    server["/research/r1"] = reply
    with pytest.raises(ProviderError) as raised:
        await researching.research("How far?")
    assert str(raised.value) == said


async def test_crawling_needs_a_key(using):
    with pytest.raises(UsageError) as raised:
        await using("tavily-keyless").crawl(URL)
    assert str(raised.value) == "No provider in use offers `crawl`. Tavily does, with a key."


class Meter:
    def __init__(self, dollars):
        self.dollars, self.reads = dollars, []

    def may_spend(self):
        return self.dollars > 0

    def add_read(self, service, cost):
        self.reads.append((service, cost))
        self.dollars -= cost or 0


@pytest.mark.parametrize(("name", "cost", "reads"), [("exa", 0.5, 2), ("firecrawl", None, 3)])
async def test_paid_reads_are_counted_and_stop_when_the_money_is_spent(
    name, cost, reads, reading, server
):
    path, _, reply = READERS[name]
    server[f"/{name}{path}"] = reply | {"costDollars": {"total": 0.5}}
    searcher, meter = reading(name), Meter(1.0)
    for _ in range(3):
        await searcher.read_hosted(URL, meter)
    assert (meter.reads, len(server.requests)) == ([(name, cost)] * reads, reads)


async def test_a_reader_with_no_key_needs_no_money(searcher, server):
    path, _, reply = READERS["jina"]
    server[path] = reply
    free, meter = searcher(readers="jina", base_urls={"jina": server.url}), Meter(0)
    assert (await free.read_hosted(URL, meter)).url == FINAL
    assert meter.reads == []
