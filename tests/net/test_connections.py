"""TLS and proxies, through a `Reader`. Every proxy here leads only to the test's own server."""

import asyncio
import base64
import ssl
from contextlib import asynccontextmanager, suppress

import pytest
import trustme

from pi_web_research import Settings
from pi_web_research.net import clients, connections
from pi_web_research.net.clients import tls_context, trusted_client
from pi_web_research.reading.fetching import download
from pi_web_research.types.urls import DomainRules
from tests.support.reading import failure, reader_maker
from tests.support.server import Reply, Server

readers = pytest.fixture(reader_maker)

BLOB = "https://github.com/owner/repo/blob/main/docs/a%20b.md"


@pytest.fixture(scope="module")
def authority():
    return trustme.CA()


def https_server(serving, authority, monkeypatch):
    trusting = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    authority.configure_trust(trusting)
    for module in (clients, connections):
        monkeypatch.setattr(module, "tls_context", lambda: trusting)
    server = Server()
    server._httpd.socket = serving.wrap_socket(server._httpd.socket, server_side=True)
    return server


@pytest.fixture
def secure(authority, monkeypatch):
    """An HTTPS server for loopback, a.test and GitHub's raw files, whose authority is trusted."""
    serving = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("a.test", "127.0.0.1", "raw.githubusercontent.com").configure_cert(serving)
    with https_server(serving, authority, monkeypatch) as server:
        server["*"] = "secure"
        server["/robots.txt"] = b""
        yield server


async def http_greeting(incoming, outgoing):
    head = await incoming.readuntil(b"\r\n\r\n")
    outgoing.write(b"HTTP/1.1 200 OK\r\n\r\n")
    return head.split()[1].decode()


async def socks_greeting(incoming, outgoing):
    await incoming.readexactly(3)
    outgoing.write(b"\x05\x00")
    name = await incoming.readexactly((await incoming.readexactly(5))[4])
    port = int.from_bytes(await incoming.readexactly(2))
    outgoing.write(b"\x05\x00\x00\x01" + bytes(6))
    return f"{name.decode()}:{port}"


@asynccontextmanager
async def tunnel(scheme, server):
    """A proxy's URL, and the list of the targets that it is asked for."""
    asked, ends, handlers = [], [], []

    async def pipe(source, sink):
        with suppress(ConnectionError):
            while data := await source.read(65536):
                sink.write(data)
        sink.close()

    async def serve(incoming, outgoing):
        greeting = http_greeting if scheme == "http" else socks_greeting
        asked.append(await greeting(incoming, outgoing))
        replies, requests = await asyncio.open_connection("127.0.0.1", server.port)
        ends.append(outgoing)
        handlers.append(asyncio.current_task())
        await asyncio.gather(pipe(incoming, requests), pipe(replies, outgoing))

    proxy = await asyncio.start_server(serve, "127.0.0.1", 0)
    yield f"{scheme}://127.0.0.1:{proxy.sockets[0].getsockname()[1]}", asked
    for end in (proxy, *ends):
        end.close()
    await asyncio.gather(*handlers)


async def test_a_pinned_connection_checks_the_certificate_against_the_name(readers, secure):
    reader = readers(names={"a.test": "127.0.0.1", "b.test": "127.0.0.1"})
    page = await reader.read(f"https://a.test:{secure.port}/x")
    assert (page.url, page.text) == (f"https://a.test:{secure.port}/x", "secure")
    assert secure.requests[0].headers["host"] == f"a.test:{secure.port}"
    assert await failure(reader.read(f"https://b.test:{secure.port}/x")) == (
        "network",
        f"Could not read https://b.test:{secure.port}/x: its certificate is not trusted (Hostname "
        "mismatch, certificate is not valid for 'b.test'). If your network has its own authority, "
        "name that file in SSL_CERT_FILE.",
    )


def test_the_context_is_built_once_and_verifies():
    assert tls_context() is tls_context()
    assert (tls_context().verify_mode, tls_context().check_hostname) == (ssl.CERT_REQUIRED, True)


@pytest.mark.parametrize("scheme", ["http", "socks5"])
async def test_https_proxy_with_no_local_dns(readers, secure, monkeypatch, scheme):
    async with tunnel(scheme, secure) as (proxy, asked):
        monkeypatch.setenv("HTTPS_PROXY", proxy)
        reader = readers(Settings(), names={"inside.test": "127.0.0.1"})
        assert (await reader.read("https://a.test/1")).text == "secure"
        assert (await reader.read("https://a.test/2")).text == "secure"
        for host in ("127.0.0.1", "0x7f.1", "localhost", "wiki", "inside.test"):
            cause, message = await failure(reader.read(f"https://{host}:{secure.port}/"))
            assert cause == "refused"
            assert message.endswith("PI_WEB_RESEARCH_ALLOW_PRIVATE.")
    assert asked == ["a.test:443"]


async def test_a_proxy_that_speaks_tls_is_trusted_as_a_site_is(readers, secure):
    reader = readers(proxy=f"https://127.0.0.1:{secure.port}")
    assert (await reader.read("http://a.test/x")).text == "secure"
    assert secure.requests[-1].target == "http://a.test/x"


async def test_a_trusted_client_shares_the_authorities_and_bounds_only_connecting(secure):
    async with trusted_client(None, connect=30) as client:
        assert (await client.get(f"https://127.0.0.1:{secure.port}/")).text == "secure"
    assert client.timeout.as_dict() == {"connect": 30, "read": None, "write": None, "pool": None}


async def test_a_github_link_is_read_raw_and_cited_as_given(readers, secure):
    async with tunnel("http", secure) as (proxy, asked):
        reader = readers(proxy=proxy)
        rules = DomainRules(allowed=("github.com",))
        page = await reader.read(f"{BLOB}#L3", domains=rules, picked=True)
        blocked = reader.read(BLOB, domains=DomainRules(blocked=("githubusercontent.com",)))
        assert (await failure(blocked))[0] == "refused"
    assert (page.url, page.text) == (BLOB, "secure")
    assert asked == ["raw.githubusercontent.com:443"]
    assert [r.target for r in secure.requests] == ["/robots.txt", "/owner/repo/main/docs/a%20b.md"]


async def test_a_proxy_gets_its_password_and_no_error_does(readers, server):
    server["*"] = Reply(status=407)
    reader = readers(proxy=f"http://me:s%40cret@127.0.0.1:{server.port}")
    assert await failure(reader.read("http://a.test/x")) == (
        "network",
        "http://a.test/x answered HTTP 407: the proxy wants a login. "
        "Put its user name and password in its URL.",
    )
    assert await failure(reader.read("https://a.test/x")) == (
        "network",
        "Could not read https://a.test/x: the proxy refused (407 Proxy Authentication Required). "
        "Check the proxy settings.",
    )
    assert [r.target for r in server.requests] == ["http://a.test/x", "a.test:443"]
    sent = {r.headers["proxy-authorization"] for r in server.requests}
    assert sent == {f"Basic {base64.b64encode(b'me:s@cret').decode()}"}


async def test_an_unusable_proxy_is_not_bypassed(readers, server):
    cause, message = await failure(readers(proxy="ftp://127.0.0.1").read(server.url))
    assert (cause, server.requests) == ("network", [])
    assert message.startswith(f"Could not read {server.url}/: The proxy in the `proxy` setting")


async def test_a_silent_dns_does_not_hold_up_a_proxy(readers, server, monkeypatch):
    monkeypatch.setattr(connections, "LOOKUP_SECONDS", 0.01)
    asked = []

    async def silent(host):
        asked.append(host)
        await asyncio.Event().wait()

    server["/x"] = "through"
    reader = readers(proxy=server.url, resolver=silent)
    assert (await reader.read("http://a.test/x", picked=True)).text == "through"
    assert asked == ["a.test"]


async def test_a_connection_is_used_again_replaced_when_dropped_and_closed(readers, monkeypatch):
    monkeypatch.setattr(download, "DRAIN_SECONDS", 60)
    served, closed = [], asyncio.Event()

    async def serve(incoming, outgoing):
        paths = []
        served.append(paths)
        with suppress(asyncio.IncompleteReadError):
            while len(paths) < 3:
                paths.append((await incoming.readuntil(b"\r\n\r\n")).split()[1].decode())
                status = b"404 No" if paths[-1] == "/robots.txt" else b"200 OK"
                if len(paths) < 3:
                    outgoing.write(b"HTTP/1.1 %s\r\ncontent-length: 2\r\n\r\nok" % status)
        outgoing.close()
        if len(served) == 2:
            closed.set()

    site = await asyncio.start_server(serve, "127.0.0.1", 0)
    reader = readers()
    for path in "12":
        url = f"http://127.0.0.1:{site.sockets[0].getsockname()[1]}/{path}"
        assert (await reader.read(url, picked=True)).text == "ok"
    await reader.aclose()
    await asyncio.wait_for(closed.wait(), 60)
    site.close()
    assert served == [["/robots.txt", "/1", "/2"], ["/2"]]


async def test_a_site_that_omits_its_intermediate_certificate(readers, authority, monkeypatch):
    leaf = authority.create_child_ca().issue_cert("127.0.0.1")
    serving = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with leaf.cert_chain_pems[0].tempfile() as alone, leaf.private_key_pem.tempfile() as key:
        serving.load_cert_chain(alone, key)
    with https_server(serving, authority, monkeypatch) as server:
        cause, message = await failure(readers().read(f"https://127.0.0.1:{server.port}/"))
    assert cause == "network"
    assert "the site's certificate chain is incomplete" in message


async def test_a_login_goes_over_https_to_a_host_that_is_not_in_allow_private(readers, secure):
    async with tunnel("http", secure) as (proxy, _):
        reader = readers(proxy=proxy, site_headers={"a.test": {"Authorization": "Bearer s3cret"}})
        await reader.read("https://a.test/page")
    assert secure.requests[0].headers["authorization"] == "Bearer s3cret"
