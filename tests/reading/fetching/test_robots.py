import asyncio

import pytest

from tests.support.reading import failure, reader_maker, redirect
from tests.support.server import Reply, Server

readers = pytest.fixture(reader_maker)

CLOSED = b"User-agent: *\nDisallow: /"


@pytest.fixture
def site(server):
    server["*"] = "page"
    server["/robots.txt"] = (
        b"\xef\xbb\xbfUser-agent: pi-web-research\nDisallow: /closed\nDisallow: /*?print\n#\xff\n"
        + CLOSED
    )
    return server


async def test_rules_hold_on_every_hop_and_are_fetched_once(readers, site):
    site["/hop"] = redirect("/closed")
    reader = readers()
    pages = await asyncio.gather(*(reader.read(f"{site.url}/{n}", picked=True) for n in range(5)))
    assert [page.text for page in pages] == ["page"] * 5
    assert await failure(reader.read(f"{site.url}/hop", picked=True)) == (
        "robots",
        f"The site's robots.txt does not allow reading {site.url}/closed. "
        "Use another source, or ask for this URL yourself.",
    )
    assert (await failure(reader.read(f"{site.url}/a?print", picked=True)))[0] == "robots"
    assert (len(site.received("/robots.txt")), site.received("/closed")) == (1, [])


async def test_each_origin_has_its_own(readers, site):
    with Server() as other:
        other["/robots.txt"], site["/hop"] = CLOSED, redirect(f"{other.url}/a")
        assert (await failure(readers().read(f"{site.url}/hop", picked=True)))[0] == "robots"


async def test_the_users_own_url_and_the_setting_skip_it(readers, site):
    reader, url = readers(), f"{site.url}/closed"
    assert (await reader.read(url)).text == "page"
    assert (await readers(obey_robots=False).read(url, picked=True)).text == "page"
    assert site.received("/robots.txt") == []
    assert (await failure(reader.read(url, picked=True)))[0] == "robots"


@pytest.mark.parametrize(
    "reply", [Reply(CLOSED, 404), Reply(CLOSED, 403), redirect("/robots.txt"), "<h1>Home</h1>"]
)
async def test_no_file_means_no_rules(readers, site, reply):
    site["/robots.txt"] = reply
    assert (await readers().read(f"{site.url}/a", picked=True)).text == "page"


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply(status=500), "server"),
        (Reply(status=503), "server"),
        (Reply(status=429), "blocked"),
        (Reply(status=429, headers={"retry-after": 60}), "blocked"),
        (lambda _: Reply(iter([b"User"]), headers={"content-length": 99}), "network"),
    ],
)
async def test_unknown_rules_keep_the_page_unread(readers, site, reply, cause):
    site["/robots.txt"] = reply
    assert (await failure(readers().read(f"{site.url}/a", picked=True)))[0] == cause
    assert site.received("/a") == []


@pytest.mark.parametrize(
    "limits",
    [{"allow_private": "a.test"}, {"blocked_domains": "b.test"}, {"allowed_domains": "a.test"}],
)
async def test_its_redirects_are_guarded(readers, site, limits):
    site["/robots.txt"], site["/rules"] = redirect(f"http://b.test:{site.port}/rules"), CLOSED
    names, url = {"a.test": "127.0.0.1", "b.test": "127.0.0.1"}, f"http://a.test:{site.port}/a"
    assert (await readers(names=names, **limits).read(url, picked=True)).text == "page"
    assert site.received("/rules") == []
    assert (await failure(readers(names=names).read(url, picked=True)))[0] == "robots"


async def test_a_huge_file_is_read_to_its_last_whole_line_within_the_limit(readers, site):
    start = b"User-agent: *\nDisallow: /closed\n#".ljust(500 * 1024 - len(b"\nDisallow: /"))
    site["/robots.txt"] = start + b"\nDisallow: /a\n"
    reader = readers()
    assert (await reader.read(f"{site.url}/a", picked=True)).text == "page"
    assert (await failure(reader.read(f"{site.url}/closed", picked=True)))[0] == "robots"


@pytest.mark.parametrize(
    ("agent", "is_ours"),
    [
        *((agent, True) for agent in ("PI-Web-Research", "pi-web-research/0.1 # us")),
        *((agent, False) for agent in ("pi", "pi-web", "research", "pi-web-researcher")),
    ],
)
async def test_a_group_applies_only_by_our_whole_name(readers, server, agent, is_ours):
    server["*"] = "page"
    server["/robots.txt"] = f"User-agent: *\rDisallow: /all\rUser-agent: {agent}\rDisallow: /own"
    reader = readers()
    closed, other = ("own", "all") if is_ours else ("all", "own")
    assert (await failure(reader.read(f"{server.url}/{closed}", picked=True)))[0] == "robots"
    assert (await reader.read(f"{server.url}/{other}", picked=True)).text == "page"


async def test_a_stalled_robots_file_times_out_every_read_that_waits_for_it(readers, server):
    server["/robots.txt"] = server.stall
    reader = readers(read_timeout=0.2)
    reads = [failure(reader.read(f"{server.url}/{n}", picked=True)) for n in range(3)]
    assert [cause for cause, _ in await asyncio.gather(*reads)] == ["timeout"] * 3


@pytest.mark.parametrize("record", ["Crawl-delay: 5", "Content-Signal: ai=no", "Sitemap: /s.xml"])
async def test_no_other_record_ends_a_group(readers, site, record):
    site["/robots.txt"] = f"User-agent: pi-web-research\n{record}\nUser-agent: b\nDissallow: /a"
    assert (await failure(readers().read(f"{site.url}/a", picked=True)))[0] == "robots"


async def test_an_allowed_index_file_does_not_open_its_folder(readers, site):
    site["/robots.txt"] = "User-agent: *\nDisallow: /d/\nAllow: /d/index.html # the only one"
    reader = readers()
    assert (await reader.read(f"{site.url}/d/index.html", picked=True)).text == "page"
    assert (await failure(reader.read(f"{site.url}/d/", picked=True)))[0] == "robots"
