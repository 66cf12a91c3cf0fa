import asyncio
import itertools
import socket
from importlib.metadata import version

import pytest

from pi_web_research.types.urls import DomainRules
from tests.support.reading import failure, gzip_bomb, reader_maker, redirect, until
from tests.support.server import Reply, Server

readers = pytest.fixture(reader_maker)

MB = 2**20
PRODUCT = f"pi-web-research/{version('pi-web-research')}"


async def test_a_request_is_honest_and_asks_for_markdown_first(readers, server):
    server["/a"] = Reply(b"# Hi", headers={"content-type": "text/markdown; charset=utf-8"})
    page = await readers().read(f"{server.url}/a?b=1&utm_source=x#part")
    assert (page.url, page.text) == (f"{server.url}/a?b=1&utm_source=x", "# Hi")
    assert (page.title, page.notice) == ("text/markdown; charset=utf-8", None)
    (request,) = server.requests
    assert request.method == "GET"
    assert dict(request.headers) == {
        "Host": f"127.0.0.1:{server.port}",
        "User-Agent": f"{PRODUCT} (automated research assistant)",
        "Accept": "text/markdown, text/html;q=0.9, application/xhtml+xml;q=0.9, */*;q=0.8",
        "Accept-Encoding": "gzip, deflate",
    }


@pytest.mark.parametrize("contact", ["me@example.org", "https://example.org/bot"])
async def test_a_contact_is_named_in_the_user_agent(readers, server, contact):
    server["/a"] = "page"
    await readers(contact=f" {contact}").read(f"{server.url}/a", picked=True)
    sent = [request.headers["user-agent"] for request in server.requests]
    assert sent == [f"{PRODUCT} ({contact}; automated research assistant)"] * 2


@pytest.mark.parametrize(
    "hop",
    [
        *[redirect("new", status) for status in (301, 302, 303, 307, 308)],
        '<meta http-equiv="refresh" content="0; url=new">',
    ],
)
async def test_redirects_lead_to_the_final_url(readers, server, hop):
    server["/a/old"], server["/a/new"] = hop, b"here"
    page = await readers().read(f"{server.url}/a/old")
    assert (page.url, page.text, page.title) == (f"{server.url}/a/new", "here", "")


@pytest.mark.parametrize("target", ["/a", "#top", "app://open"])
async def test_a_refresh_to_no_other_page_is_ignored(readers, server, target):
    server["/a"] = html = f'<meta http-equiv="refresh" content="0; url={target}">'
    assert (await readers().read(f"{server.url}/a")).text == html
    assert len(server.requests) == 1


async def test_ten_redirects_and_no_more(readers, server):
    server["*"] = lambda request: redirect(f"/{int(request.path[1:]) - 1}")
    server["/0"] = "end"
    assert (await readers().read(f"{server.url}/10")).text == "end"
    assert await failure(readers().read(f"{server.url}/11")) == (
        "server",
        f"{server.url}/11 redirects more than 10 times. Use another source.",
    )


@pytest.mark.parametrize(
    "hop", [redirect, '<meta http-equiv="refresh" content="0; url={}">'.format]
)
async def test_the_guard_and_the_domain_rules_hold_on_every_hop(readers, server, hop):
    with Server() as inner:
        reader = readers(allow_private="a.test", names={"a.test": "127.0.0.1"})
        server["/private"] = hop(f"http://0x7f.1:{inner.port}/x")
        assert await failure(reader.read(f"http://a.test:{server.port}/private", picked=True)) == (
            "refused",
            f"Refused to read {inner.url}/x: 127.0.0.1 is not a public address. If you trust it, "
            "add 127.0.0.1 or its address range to PI_WEB_RESEARCH_ALLOW_PRIVATE.",
        )
        server["/spam"] = hop(spam := f"http://www.spam.test:{inner.port}/x")
        reader = readers(names={"www.spam.test": "127.0.0.1"})
        rules = DomainRules(blocked=("spam.test",))
        assert await failure(reader.read(f"{server.url}/spam", domains=rules, picked=True)) == (
            "refused",
            f"Refused to read {spam}: blocked domain. "
            "Use another source, or change the domain lists.",
        )
    assert inner.requests == []


async def test_files_are_never_opened(readers, server, tmp_path):
    (file := tmp_path / "notes.txt").write_text("private")
    server["/file"], server["/docs"] = redirect(file.as_uri()), redirect("docs:notes.txt")
    server["/login"] = redirect(f"http://me:secret@127.0.0.1:{server.port}/")
    for url in (str(file), file.as_uri(), *(server.url + path for path in server.routes)):
        assert (await failure(readers().read(url)))[0] == "refused"


async def test_a_cookie_lasts_for_one_read_and_one_host(readers, server):
    server["/in"] = redirect("/check", **{"set-cookie": "seen=1"})
    server["/check"] = redirect(f"http://a.test:{server.port}/other")
    server["/other"] = server["/next"] = "page"
    reader = readers(names={"a.test": "127.0.0.1"})
    await reader.read(f"{server.url}/in")
    await reader.read(f"{server.url}/next")
    assert [r.headers["cookie"] for r in server.requests] == [None, "seen=1", None, None]


@pytest.mark.parametrize(
    ("status", "cause", "words"),
    [
        (403, "blocked", "the site refuses this client. Use another source."),
        (404, "not_found", "there is no such page. Check the address."),
        (410, "not_found", "there is no such page. Check the address."),
        (429, "blocked", "the site is limiting requests. Try later, or use another source."),
        (451, "blocked", "it is withheld for legal reasons. Use another source."),
        (302, "server", "the site failed. Try later, or use another source."),
        (503, "server", "the site failed. Try later, or use another source."),
    ],
)
async def test_statuses(readers, server, status, cause, words):
    server["/a"] = Reply("An error page", status)
    expected = (cause, f"{server.url}/a answered HTTP {status}: {words}")
    assert await failure(readers(contact="me@example.org").read(f"{server.url}/a")) == expected
    assert len(server.requests) == 1


async def test_a_site_that_limits_unknown_clients_leads_to_the_contact_setting(readers, server):
    server["/a"] = lambda request: (
        "Read." if "@" in request.headers["user-agent"] else Reply("", 429)
    )
    assert "once you set `contact`" in (await failure(readers().read(f"{server.url}/a")))[1]
    assert (await readers(contact="me@example.org").read(f"{server.url}/a")).text == "Read."


async def test_an_error_pages_body_is_not_waited_for(readers, server):
    server["/a"] = Reply((b"" for _ in iter(server.closing.wait, True)), 403)
    assert (await failure(readers().read(f"{server.url}/a")))[0] == "blocked"


async def test_network_faults(readers, server):
    server["/cut"] = Reply(iter([b"half"]), headers={"content-length": 9})
    server["/gzip"] = Reply(b"not gzip", headers={"content-encoding": "gzip"})
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        faults = {
            f"http://127.0.0.1:{deaf.getsockname()[1]}/": (
                "network",
                "no connection could be made. Check the network and any proxy.",
            ),
            "http://a.test/": (
                "network",
                "the name a.test was not found. Check the address and the network.",
            ),
            f"{server.url}/cut": (
                "network",
                "the transfer broke off (peer closed connection without sending complete message "
                "body (received 4 bytes, expected 9)). Try again, or use another source.",
            ),
            f"{server.url}/gzip": (
                "unreadable",
                "its compressed data is broken. Use another source.",
            ),
        }
        for url, (cause, words) in faults.items():
            assert await failure(readers().read(url)) == (cause, f"Could not read {url}: {words}")


@pytest.mark.parametrize(
    ("start", "limit"),
    [
        (b"<p>", 10 * MB),
        *((start, 30 * MB) for start in (b"%PDF-1.7\n", b"PK\3\4", b'{"cells": [')),
    ],
)
async def test_the_size_limit_follows_the_content(readers, server, start, limit):
    server["/fits"] = start.ljust(limit)
    server["/over"] = Reply(iter([start.ljust(4096)]), headers={"content-length": limit + 1})
    assert len((await readers().read(f"{server.url}/fits")).text) == limit
    assert await failure(readers().read(f"{server.url}/over")) == (
        "too_large",
        f"{server.url}/over is too large: the limit is 10 MB, or 30 MB for a PDF, an Office file, "
        "an EPUB or a notebook. Look for a version in smaller parts.",
    )


async def test_endless_and_exploding_bodies_are_stopped_and_reading_goes_on(readers, server):
    server["/fast"] = Reply(itertools.repeat(b"x" * 65536))
    server["/bomb"] = gzip_bomb()
    server["/slow"] = Reply(b"x" for _ in iter(lambda: server.closing.wait(0.01), True))
    server["/fine"] = "fine"
    reader = readers()
    for path in ("/fast", "/bomb"):
        assert (await failure(reader.read(server.url + path)))[0] == "too_large"
    assert await failure(readers(read_timeout=0.1).read(f"{server.url}/slow")) == (
        "timeout",
        f"Reading {server.url}/slow took more than 0.1 s. "
        "Use another source, or raise PI_WEB_RESEARCH_READ_TIMEOUT.",
    )
    assert (await reader.read(f"{server.url}/fine")).text == "fine"


async def test_cancelling_stalled_reads_leaves_nothing_and_frees_the_site(readers, server):
    server["*"], server["/fine"] = server.stall, "fine"
    reader, before = readers(), asyncio.all_tasks()
    reads = [asyncio.create_task(reader.read(f"{server.url}/{n}")) for n in range(6)]
    await until(lambda: len(server.requests) == 4)
    for read in reads:
        read.cancel()
    await asyncio.wait(reads)
    assert all(read.cancelled() for read in reads)
    assert asyncio.all_tasks() == before
    assert (await reader.read(f"{server.url}/fine")).text == "fine"
