"""A page in the browser reaches only what we would request ourselves.

The "forbidden" host is a server of the test's own on 127.0.0.2, which `allow_private` leaves out.
"""

import asyncio
import json
import socket
from contextlib import suppress

import pytest

from pi_web_research.reading.browser import chromium, relay
from pi_web_research.types.urls import DomainRules
from tests.support.browsing import app, javascript
from tests.support.reading import PUBLIC, failure, redirect
from tests.support.server import Reply, Server

pytestmark = pytest.mark.slow

OPEN = {"access-control-allow-origin": "*"}
NAMES = dict.fromkeys(("a.test", "cdn.test", "wiki.test", "api.test"), "127.0.0.1")


def tries(**urls):
    """An app that shows what it could read of each URL."""
    return app(
        f"""for (const [name, url] of Object.entries({urls}))
          show(`${{name}}: ${{await fetch(url).then((r) => r.text(), () => "no")}}`)"""
    )


def lines(page):
    return page.text.split("\n\n")


@pytest.fixture
def forbidden():
    """A port for TCP and one for UDP, and a function that names those that anything reached."""
    with (
        socket.create_server(("127.0.0.2", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
    ):
        udp.bind(("127.0.0.2", 0))

        def reached():
            found = set()
            for name, listener, take in ("tcp", tcp, tcp.accept), ("udp", udp, lambda: udp.recv(1)):
                listener.setblocking(False)
                with suppress(BlockingIOError):
                    take()
                    found.add(name)
            return found

        yield f"127.0.0.2:{tcp.getsockname()[1]}", f"127.0.0.2:{udp.getsockname()[1]}", reached


def serve_every_way_out(server, tcp, udp):
    calls = f"""fetch("http://{tcp}/").catch(() => {{}}); new WebSocket("ws://{tcp}/");
        new WebTransport("https://{udp}/").ready.catch(() => {{}});"""
    speculations = {
        kind: [{"urls": [f"http://{tcp}/", "/hop"]}] for kind in ("prefetch", "prerender")
    }
    server["/worker.js"] = javascript(calls)
    server["/frame"] = f"<img src=http://{tcp}/><script>{calls}</script>"
    server["/hop"] = redirect(f"http://{tcp}/")
    server["/"] = Reply(
        app(
            f"""{calls}
            show(`Read. <img src=http://{tcp}/><iframe src=http://{tcp}/></iframe>
              <iframe name=f></iframe>
              <iframe src=/frame></iframe><iframe sandbox=allow-scripts src=/frame></iframe>
              <iframe src=http://localhost:{server.port}/frame></iframe><iframe src=/hop></iframe>
              <object data=http://{tcp}/></object><video src=http://{tcp}/></video>`);
            fetch("/hop").catch(() => {{}}); import("http://{tcp}/").catch(() => {{}});
            navigator.sendBeacon("http://{tcp}/"); new EventSource("http://{tcp}/");
            new Worker("/worker.js"); new SharedWorker("/worker.js"); open("http://{tcp}/");
            ServiceWorkerContainer.prototype.register
              .call(navigator.serviceWorker, "/worker.js").catch(() => {{}});
            new Worker(URL.createObjectURL(new Blob([`{calls}`])));
            const link = document.body.appendChild(document.createElement("a"));
            Object.assign(link, {{ href: "http://{tcp}/", ping: "http://{tcp}/", target: "f" }});
            link.click();
            const peer = new RTCPeerConnection({{ iceServers: [{{ urls: "stun:{udp}" }},
              {{ urls: "turn:{tcp}?transport=tcp", username: "a", credential: "b" }}] }});
            peer.createDataChannel(""); await peer.setLocalDescription();
            setTimeout(() => {{}}, 2000)""",
            head="".join(
                f"<link rel={rel} href=http://{tcp}/>"
                for rel in ("preconnect", "prefetch", "modulepreload", "manifest", "icon")
            )
            + f"<script type=speculationrules>{json.dumps(speculations)}</script>",
        ),
        headers={"link": f"<http://{tcp}/>; rel=preconnect"},
    )


async def test_nothing_gets_past_the_address_guard(browsing, server, forbidden):
    tcp, udp, reached = forbidden
    serve_every_way_out(server, tcp, udp)
    server["/leave"] = app(f"if (Date.now()) location.href = 'http:' + '//{tcp}/'")
    reader = browsing(names={"localhost": "127.0.0.1"})
    page = await reader.read(server.url)
    assert page.text.startswith("Read.")
    assert "127.0.0.2 is not a public address" in page.notice
    assert len(server.received("/frame")) == 3
    assert (await failure(reader.read(f"{server.url}/leave")))[0] == "refused"
    await reader.aclose()
    assert reached() == set()


async def test_that_page_does_get_out_of_a_browser_with_a_network(
    browsing, server, forbidden, monkeypatch
):
    """Shows that the test above can fail. Even here, only the test's own listeners resolve."""
    tcp, udp, reached = forbidden
    serve_every_way_out(server, tcp, udp)
    only_the_listeners = (
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.2",
        "--no-proxy-server",
        "--disable-features=WebRtcHideLocalIpsWithMdns,MediaRouter",
    )
    monkeypatch.setattr(chromium, "_NO_NETWORK", only_the_listeners)
    await browsing().read(server.url)
    assert reached() == {"tcp", "udp"}


async def test_the_domain_lists_and_robots_hold_for_a_pages_parts(browsing, server):
    server["/robots.txt"] = b"User-agent: *\nDisallow: /closed"
    server["/data"] = server["/closed"] = Reply(b"yes", headers=OPEN)
    server["/hop"] = Reply(status=302, headers=OPEN | {"location": "/closed"})
    cdn = f"http://cdn.test:{server.port}/data"
    server["/"] = tries(own="/data", cdn=cdn, closed="/closed", hop="/hop")
    server["/leave"] = app("if (Date.now()) location.href = '/clo' + 'sed'")
    reader, url = browsing(names=NAMES), f"http://a.test:{server.port}/"

    for domains, answer in (
        (DomainRules(blocked=("cdn.test",)), "no"),
        (DomainRules(allowed=("a.test",)), "no"),
        (DomainRules(asked=("a.test",)), "yes"),
    ):
        page = await reader.read(url, domains=domains, picked=True, fresh=True)
        assert lines(page) == ["own: yes", f"cdn: {answer}", "closed: no", "hop: no"]
    assert "robots.txt does not allow" in page.notice
    assert (await failure(reader.read(f"{url}leave", picked=True)))[0] == "robots"
    assert (len(server.received("/data")), server.received("/closed")) == (4, [])


async def test_offline_holds(browsing, server):
    server["/data"] = Reply(b"yes", headers=OPEN)
    server["/"] = tries(own="/data", other=f"http://a.test:{server.port}/data")
    page = await browsing(offline=True, names=NAMES).read(server.url)
    assert lines(page) == ["own: yes", "other: no"]
    assert "`offline` is set" in page.notice


async def test_a_public_page_goes_by_the_proxy_and_cannot_reach_the_intranet(browsing, server):
    server["/data"] = Reply(b"yes", headers=OPEN)
    server["/"] = tries(cdn="http://cdn.test/data", inside="http://wiki.test/data")
    names = {"a.test": PUBLIC, "cdn.test": PUBLIC, "wiki.test": "127.0.0.1"}
    page = await browsing(proxy=server.url, names=names).read("http://a.test/")
    assert lines(page) == ["cdn: yes", "inside: no"]
    assert [request.target for request in server.received("/data")] == ["http://cdn.test/data"]


async def test_origins_stay_apart_and_a_page_changes_nothing(browsing, server):
    with Server() as other:
        other["*"], server["/hop"] = b"private", redirect(f"{other.url}/data")
        server["/"] = tries(direct=f"{other.url}/data", hop="/hop")
        server["/writes"] = app(
            f"""show("Tried."); await fetch("/item", {{ method: "DELETE" }}).catch(() => {{}});
            fetch("{other.url}/item", {{ method: "POST", headers: {{ "x-asks-first": "1" }} }})"""
        )
        reader = browsing()
        assert lines(await reader.read(server.url)) == ["direct: no", "hop: no"]
        assert "may not send DELETE" in (await reader.read(f"{server.url}/writes")).notice
        assert other.received("/item") == server.received("/item") == []


async def test_a_login_goes_to_its_host_and_only_from_a_page_that_has_one(browsing, server):
    def at(host, path):
        return f"http://{host}.test:{server.port}{path}"

    server["/who"] = lambda r: Reply(str(r.headers["x-login"]).encode(), headers=OPEN)
    server["/away"] = Reply(status=302, headers=OPEN | {"location": at("cdn", "/who")})
    server["/"] = tries(
        wiki=at("wiki", "/who"), api=at("api", "/who"), cdn=at("cdn", "/who"), away="/away"
    )
    logins = {"wiki.test": {"X-Login": "ann"}, "api.test": {"X-Login": "bob"}}
    reader = browsing(names=NAMES, site_headers=logins)
    own, foreign = await asyncio.gather(reader.read(at("wiki", "/")), reader.read(at("a", "/")))
    assert lines(own) == ["wiki: ann", "api: bob", "cdn: None", "away: None"]
    assert lines(foreign) == ["wiki: None", "api: None", "cdn: None", "away: None"]
    pages = [r.headers["x-login"] for r in server.received("/") if "wiki" in r.headers["host"]]
    assert pages == ["ann", "ann"]


async def test_requests_and_bytes_are_bounded(browsing, server, monkeypatch):
    def endless():
        while not server.closing.is_set():
            yield b"x" * 65_536

    monkeypatch.setattr(relay, "MAX_REQUESTS", 5)
    server["/data"], server["/endless"] = b"x", lambda _: Reply(endless())
    server["/many"] = app("show('Many.'); for (let n = 0; n < 20; n++) fetch(`/data?${n}`)")
    server["/large"] = app("show('Large.'); fetch('/endless')")
    server["/huge"] = app("show('<b hidden>' + 'word '.repeat(2_200_000))")
    reader = browsing()
    for path in ("many", "large"):
        assert "limit of 5 requests or 30 MB" in (await reader.read(f"{server.url}/{path}")).notice
    assert 1 <= len(server.received("/data")) <= 5
    assert (await failure(reader.read(f"{server.url}/huge")))[0] == "too_large"
