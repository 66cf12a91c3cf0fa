import asyncio
import time
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

import pytest

from pi_web_research.reading import reader as reader_module
from pi_web_research.reading.fetching import politeness
from pi_web_research.types.errors import UsageError
from pi_web_research.types.page import Document
from pi_web_research.types.urls import DomainRules
from tests.support.clock import skipping
from tests.support.reading import PUBLIC, decode, failure, reader_maker, redirect, until
from tests.support.server import Reply

readers = pytest.fixture(reader_maker)

MOVED = "The address now leads to the site's home page, so the page asked for may be gone."


async def test_a_bad_allow_list_is_reported_at_once(readers):
    with pytest.raises(UsageError, match="'wiki:80' is not a host"):
        readers(allow_private="wiki:80")


async def test_a_deep_link_that_ends_at_the_home_page_says_so(readers, server):
    async def with_notice(document):
        return replace(await decode(document), notice="Some pages are scans.")

    server["/guide/old"], server["/"] = redirect("/"), "home"
    page = await readers().read(f"{server.url}/guide/old")
    assert (page.url, page.notice) == (f"{server.url}/", MOVED)
    page = await readers(parse=with_notice).read(f"{server.url}/guide/old")
    assert page.notice == f"{MOVED} Some pages are scans."


async def test_a_page_is_downloaded_once_unless_fresh(readers, server):
    server["/a"] = lambda _: f"visit {len(server.requests)}"
    reader, url = readers(), f"{server.url}/a"
    pages = await asyncio.gather(reader.read(url), reader.read(f"{url}#part"))
    pages += [await reader.read(url, fresh=fresh) for fresh in (False, True, False)]
    assert [page.text[-1] for page in pages] == list("11122")
    assert (await readers().read(url)).text == "visit 3"


async def test_walls_and_errors_are_not_kept(readers, server):
    replies = [Reply(status=500), "!blocked", "page"]
    server["/a"] = lambda _: replies.pop(0)
    reader, url = readers(), f"{server.url}/a"
    assert [(await failure(reader.read(url)))[0] for _ in "12"] == ["server", "blocked"]
    assert (await reader.read(url)).text == "page"


async def test_the_cache_is_bounded_by_size(readers, server, monkeypatch):
    monkeypatch.setattr(reader_module, "CACHE_BYTES", 50_000)
    server["*"] = "x" * 10_000
    reader = readers()
    for path in "abacab":
        await reader.read(f"{server.url}/{path}")
    assert [request.path for request in server.requests] == ["/a", "/b", "/c", "/b"]


async def test_a_pages_links_count_toward_the_size_of_the_cache(readers, server, monkeypatch):
    async def with_links(document):
        return replace(await decode(document), links=("x" * 30_000,))

    monkeypatch.setattr(reader_module, "CACHE_BYTES", 50_000)
    server["*"] = "page"
    reader = readers(parse=with_links)
    for path in "aaba":
        await reader.read(f"{server.url}/{path}")
    assert [request.path for request in server.requests] == ["/a", "/b", "/a"]


async def test_a_cached_page_does_not_slip_past_stricter_rules(readers, server):
    server["/hop"], server["/a"] = redirect(f"http://a.test:{server.port}/a"), "page"
    reader, url = readers(names={"a.test": "127.0.0.1"}), f"{server.url}/hop"
    await reader.read(url)
    assert (await failure(reader.read(url, domains=DomainRules(("a.test",)))))[0] == "refused"


async def test_a_page_that_the_user_asked_for_is_not_served_past_robots(readers, server):
    server["/robots.txt"], server["/a"] = Reply(b"User-agent: *\nDisallow: /"), "page"
    read = partial(readers().read, f"{server.url}/a")
    await read()
    assert (await failure(read(picked=True)))[0] == "robots"
    assert ((await read()).text, len(server.received("/a"))) == ("page", 1)


async def test_a_fresh_read_renews_the_page_for_reads_under_other_rules(readers, server):
    server["/a"] = lambda _: f"visit {len(server.received('/a'))}"
    read = partial(readers().read, f"{server.url}/a")
    await read()
    await read(fresh=True, picked=True, domains=DomainRules(("a.test",)))
    assert (await read()).text == "visit 2"


async def local(url, _read_web):
    if url == "docs:locked.md":
        raise PermissionError("it is locked")
    if url == "docs:slow.md":
        await asyncio.Event().wait()
    final = {"docs:a.md": "docs:a.md", "https://a.test/": "https://b.test/"}.get(url)
    return final and Document(final, b"local")


async def test_local_pages_come_first(readers, server):
    server["/a"] = "web"
    reader = readers(local=local)
    assert (await reader.read(" docs:a.md", domains=DomainRules(asked=("c.test",)))).text == "local"
    assert (await reader.read("https://a.test/")).url == "https://b.test/"
    assert (await reader.read(f"{server.url}/a")).text == "web"
    for blocked in ("a.test", "b.test"):
        read = reader.read("https://a.test/", domains=DomainRules((blocked,)))
        assert (await failure(read))[0] == "refused"


async def test_local_faults(readers):
    reader = readers(local=local, read_timeout=0.05)
    for either in (reader, readers()):
        assert await failure(either.read("docs:../b.md")) == (
            "refused",
            "Refused to read docs:../b.md: it is not a page of the `--docs` folder. "
            "Search the folder for it.",
        )
    assert await failure(reader.read("docs:locked.md")) == (
        "unreadable",
        "Could not open docs:locked.md: it is locked",
    )
    cause, message = await failure(reader.read("docs:slow.md"))
    assert (cause, message.split(" took")[0]) == ("timeout", "Reading docs:slow.md")


async def test_each_megabyte_adds_a_tenth_to_the_time(readers, server, monkeypatch):
    async def slow(document):
        skip(int(document.url[-4:]))
        await asyncio.sleep(0.001)
        return await decode(document)

    skip = skipping(monkeypatch)
    server["*"] = b"x" * 2**20
    reader = readers(parse=slow, read_timeout=2000)
    assert len((await reader.read(f"{server.url}/2150")).text) == 2**20
    assert (await failure(reader.read(f"{server.url}/2201")))[0] == "timeout"


class Hosted:
    def __init__(self, body=b"hosted", url=None):
        self.body, self.url, self.asked = body, url, []

    async def __call__(self, url, _meter):
        self.asked.append(url)
        await asyncio.sleep(0.01)
        if isinstance(self.body, Exception):
            raise self.body
        return self.body and Document(self.url or url, self.body)


@pytest.fixture
def web(readers, server):
    """Readers for which `server`, as their proxy, plays every site."""
    names = {"a.test": PUBLIC, "named.test": PUBLIC, "inside.test": "127.0.0.1"}
    allowed = "127.0.0.1,named.test"
    return lambda hosted, **options: readers(
        hosted=hosted, proxy=server.url, names=names, allow_private=allowed, **options
    )


@pytest.mark.parametrize("host", ["a.test", "unresolved.test"])
async def test_a_hosted_reader_takes_over_a_script_shell(web, server, host):
    server["/old"], server["/app"] = redirect("/app"), "!needs_script"
    reader = web(hosted := Hosted())
    pages = [await reader.read(f"http://{host}/old", picked=True) for _ in "12"]
    assert [page.text for page in pages] == ["hosted", "hosted"]
    assert hosted.asked == [f"http://{host}/app"]


@pytest.fixture
def time_out(monkeypatch):
    """Runs a read whose time is up as soon as a condition holds, however slow the machine."""
    limits = []

    def limit(_seconds):
        limits.append(asyncio.timeout(None))
        return limits[-1]

    async def run(read, condition):
        limits.clear()
        task = asyncio.create_task(read)
        await until(lambda: len(limits) > 1 and condition())
        limits[-1].reschedule(0)
        return await task

    monkeypatch.setattr(reader_module, "time_limit", limit)
    return run


async def test_a_hosted_reader_has_its_own_time_after_a_timeout(web, server, time_out):
    server["/old"], server["/slow"] = redirect("/slow"), server.stall
    page = await time_out(web(Hosted()).read("http://a.test/old"), lambda: server.received("/slow"))
    assert (page.url, page.text) == ("http://a.test/slow", "hosted")


@pytest.mark.parametrize(
    "reply",
    [*(Reply(status=s) for s in (401, 403, 404, 429, 500)), "!blocked", "!login", "!unreadable"],
)
async def test_no_hosted_reader_after_any_other_failure(web, server, reply):
    server["/a"] = reply
    await failure(web(hosted := Hosted()).read("http://a.test/a"))
    assert hosted.asked == []


async def test_no_hosted_reader_for_a_site_that_has_not_agreed(web, server, time_out, monkeypatch):
    monkeypatch.setattr(politeness, "MAX_WAIT_SECONDS", 600)
    hosted = Hosted()
    server["/robots.txt"] = b"User-agent: *\nDisallow: /"
    assert (await failure(web(hosted).read("http://a.test/a", picked=True)))[0] == "robots"

    server["/robots.txt"] = server.stall
    server["/busy"] = Reply(status=429, headers={"retry-after": 600})
    reader = web(hosted)
    read = reader.read("http://a.test/a", picked=True)
    assert (await failure(time_out(read, lambda: len(server.requests) == 2)))[0] == "timeout"
    paused = partial(reader._fetchers[0].is_paused, "http://a.test")
    for path in ("busy", "waiting"):
        read = reader.read(f"http://a.test/{path}")
        assert (await failure(time_out(read, paused)))[0] == "timeout"

    replies = [Reply(status=429, headers={"retry-after": 0}), "!needs_script"]
    server["/throttled"] = lambda _: replies.pop(0)
    assert (await failure(web(hosted).read("http://a.test/throttled")))[0] == "needs_script"
    assert hosted.asked == []


async def test_no_hosted_reader_for_a_private_host_on_any_hop(web, server):
    server["/app"], server["/out"] = "!needs_script", redirect("http://a.test/app")
    reader = web(hosted := Hosted())
    for host in (server.url, "http://inside.test", "http://named.test"):
        for path in ("/app", "/out"):
            assert (await failure(reader.read(host + path)))[0] == "needs_script"
    assert hosted.asked == []


async def test_no_hosted_reader_for_a_name_that_never_resolved(readers, time_out):
    asked = []

    async def silent_at_first(host):
        asked.append(host)
        return [] if asked[1:] else await asyncio.Event().wait()

    reader = readers(hosted=(hosted := Hosted()), resolver=silent_at_first)
    assert (await failure(time_out(reader.read("http://a.test/"), lambda: asked)))[0] == "timeout"
    assert hosted.asked == []


@pytest.mark.parametrize(
    "hosted",
    [
        None,
        Hosted(None),
        Hosted(TimeoutError()),
        Hosted(b"!blocked"),
        Hosted(url="http://spam.test/"),
        Hosted(url="docs:a.md"),
    ],
)
async def test_when_hosted_readers_fail_our_own_error_stands(web, server, hosted):
    server["/app"] = "!needs_script"
    reader = web(hosted)
    read = reader.read("http://a.test/app", domains=DomainRules(("spam.test",)))
    assert await failure(read) == ("needs_script", f"rejected {reader_module.USE_BROWSER}")


async def test_a_stalled_hosted_reader_is_timed_too(web, server, monkeypatch):
    async def stalled(url, _meter):
        skipping(monkeypatch)(100)
        await asyncio.sleep(0.005)
        return Document(url, b"too late")

    server["/app"] = "!needs_script"
    read = web(stalled, read_timeout=100).read("http://a.test/app")
    assert await failure(read) == ("needs_script", f"rejected {reader_module.USE_BROWSER}")


async def test_a_link_to_githubs_view_of_a_file_is_no_way_around_a_blocked_host(web, server):
    rules = DomainRules(blocked=("githubusercontent.com",))
    cause, message = await failure(web(None).read("https://github.com/a/b/blob/c/d", domains=rules))
    assert (cause, server.requests) == ("refused", [])
    assert "https://raw.githubusercontent.com/a/b/c/d: blocked domain" in message


@pytest.mark.parametrize(("named", "asked"), [(None, []), ("jina", ["http://a.test/app"])])
async def test_a_private_url_goes_only_to_readers_that_were_named(web, server, named, asked):
    server["/app"] = "!needs_script"
    reader = web(hosted := Hosted(), readers=named)
    await asyncio.gather(reader.read("http://a.test/app", private=True), return_exceptions=True)
    assert hosted.asked == asked


async def test_a_private_read_does_not_deny_another_its_hosted_reader(web, server):
    server["/app"] = "!needs_script"
    read = partial(web(Hosted()).read, "http://a.test/app")
    refusal, page = await asyncio.gather(failure(read(private=True)), read())
    assert (refusal[0], page.text) == ("needs_script", "hosted")


async def test_a_page_keeps_the_time_of_its_download(readers, server):
    server["/a"] = "page"
    read, before = partial(readers(local=local).read, f"{server.url}/a"), datetime.now(UTC)
    first, cached, fresh = await read(), await read(), await read(fresh=True)
    assert before <= first.retrieved == cached.retrieved < fresh.retrieved
    assert (await readers(local=local).read("docs:a.md")).retrieved >= before


async def test_a_page_is_cached_under_its_final_url_too(readers, server):
    server["/guide/old"], server["/"] = redirect("/"), "home"
    reader = readers()
    moved = await reader.read(f"{server.url}/guide/old")
    home = await reader.read(moved.url)
    assert (home.text, home.notice, len(server.requests)) == ("home", None, 2)


async def test_a_hosted_reader_cannot_fill_the_cache_for_another_url(web, server):
    server["/app"], server["/other"] = "!needs_script", "the real page"
    reader = web(Hosted(url="http://a.test/other"))
    await reader.read("http://a.test/app")
    assert (await reader.read("http://a.test/other")).text == "the real page"


@pytest.mark.parametrize("picked", [False, True])
async def test_time_in_a_sites_queue_is_not_counted(readers, server, monkeypatch, picked):
    """Each reply takes 100 s of the loop's time, and the last read waits for 24 of them."""

    def slow(_request):
        loop.call_soon_threadsafe(skip, 100)
        time.sleep(0.002)
        return "page"

    loop, skip = asyncio.get_running_loop(), skipping(monkeypatch)
    monkeypatch.setattr(politeness, "MAX_REQUESTS_PER_SITE", 1)
    server["*"] = slow
    reader = readers(read_timeout=350)
    reads = [reader.read(f"{server.url}/{n}", picked=picked and n > 20) for n in range(25)]
    assert [page.text for page in await asyncio.gather(*reads)] == ["page"] * 25
