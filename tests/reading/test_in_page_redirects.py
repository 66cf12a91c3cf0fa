"""Frames, `<noscript>` refreshes and script redirects get every check of an HTTP redirect."""

import pytest

from pi_web_research import Document, ReadError
from pi_web_research.types.urls import DomainRules
from tests.support.reading import PUBLIC, decode, failure, reader_maker, redirect

readers = pytest.fixture(reader_maker)


async def parse(document):
    """A body of `>target` stands for a page that only leads there."""
    if document.body.startswith(b">"):
        raise ReadError("it needs JavaScript", "needs_script", redirect=document.body[1:].decode())
    return await decode(document)


@pytest.fixture
def web(readers, server):
    """Readers for which `server`, as their proxy, plays every site."""
    names = {"a.test": PUBLIC, "b.test": PUBLIC, "inside.test": "127.0.0.1"}
    return lambda **options: readers(
        parse=parse, proxy=server.url, names=names, allow_private=(), **options
    )


async def test_it_is_followed_among_http_redirects(web, server):
    server["/a"], server["/b"], server["/c"] = ">http://b.test/b", redirect("/c"), ">d"
    server["/d"] = "article"
    page = await web().read("http://a.test/a")
    assert (page.url, page.text) == ("http://b.test/d", "article")


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("http://inside.test/x", "refused"),
        ("http://spam.test/x", "refused"),
        ("http://me:pw@b.test/x", "refused"),
        ("ftp://b.test/x", "refused"),
        ("docs:x", "refused"),
        ("http://b.test/x", "robots"),
    ],
)
async def test_a_target_that_fails_a_check_is_not_requested(web, server, target, cause):
    async def hosted(url, _meter):
        return Document(url, b"evaded")

    server["/a"], server["/robots.txt"] = f">{target}", b"User-agent: *\nDisallow: /x"
    rules = DomainRules(blocked=("spam.test",))
    read = web(hosted=hosted).read("http://a.test/a", domains=rules, picked=True)
    assert (await failure(read))[0] == cause
    assert server.received("/x") == []


async def test_both_kinds_of_hop_count_toward_one_limit(web, server):
    def onward(request):
        number = int(request.path[1:]) + 1
        return f">/{number}" if number % 2 else redirect(f"/{number}")

    server["*"] = onward
    assert "redirects more than 10 times" in (await failure(web().read("http://a.test/0")))[1]
    assert len(server.requests) == 11


async def test_a_loop_ends_with_the_pages_own_error(web, server):
    server["/a"], server["/b"] = ">/b", ">/a"
    cause, message = await failure(web().read("http://a.test/a"))
    assert (cause, message.startswith("it needs JavaScript")) == ("needs_script", True)
    assert len(server.requests) == 2


async def test_a_hosted_reader_gets_the_app_and_not_its_plea_for_javascript(web, server):
    async def hosted(url, _meter):
        return Document(url, b"rendered")

    server["/app"], server["/nojs"] = ">/nojs", "!needs_script"
    page = await web(hosted=hosted).read("http://a.test/app")
    assert (page.url, page.text) == ("http://a.test/app", "rendered")


async def test_a_local_document_or_a_hosted_readers_output_leads_nowhere(web, server):
    async def local(url, _read_web):
        return Document(url, b">http://b.test/x") if url.startswith("docs:") else None

    async def hosted(url, _meter):
        return Document(url, b">http://b.test/x")

    server["/app"] = "!needs_script"
    reader = web(local=local, hosted=hosted)
    for url in ("docs:a.html", "http://a.test/app"):
        assert (await failure(reader.read(url)))[0] == "needs_script"
    assert server.received("/x") == []
