"""What is read in a real browser, and when one is used."""

import asyncio
import time
from types import SimpleNamespace

import pytest

from pi_web_research import Researcher, Settings
from pi_web_research.types.page import Document
from tests.support.browsing import PROSE, app, css, javascript
from tests.support.reading import PUBLIC, failure, redirect
from tests.support.server import Reply

pytestmark = pytest.mark.slow


async def test_vue_and_react_apps_are_read_with_their_data(server, builds, chromium):
    for name, build in builds.items():
        server[f"/{name}.js"] = javascript(build)
    server["/plans"] = [{"name": "Team", "price": 49}, {"name": "Firm", "price": 199}]
    server["/graphql"] = lambda request: {"weight": request.json["pump"] * 47}
    server["/vue"] = app(
        """import { createApp } from "/vue.js";
        createApp({
          data: () => ({ plans: null, route: location.hash }),
          async mounted() { this.plans = await (await fetch("/plans")).json() },
          template: `<p v-if="!plans">Loading…</p><main v-else><h1>Plans at {{ route }}</h1>
            <table><tr><th>Plan</th><th>Price</th></tr>
            <tr v-for="p in plans"><td>{{ p.name }}</td><td>\\${{ p.price }}</td></tr></table>
            <p v-show="false">Old price</p></main>`,
        }).mount("#app")"""
    )
    server["/react"] = app(
        """function Pump() {
          const [weight, setWeight] = React.useState(0);
          React.useEffect(() => {
            fetch("/graphql", { method: "POST", body: '{"pump": 2}' })
              .then((reply) => reply.json()).then((data) => setWeight(data.weight));
          }, []);
          return React.createElement("p", null, "Two pumps weigh ", weight, " kg.");
        }
        ReactDOM.createRoot(document.getElementById("app")).render(React.createElement(Pump))""",
        head='<script src="/react.js"></script><script src="/react-dom.js"></script>',
    )
    settings = Settings.isolated(browser="auto", allow_private="127.0.0.1", read_timeout=60)
    async with Researcher(settings=settings) as researcher:
        vue, react = await asyncio.gather(
            researcher.read(f"{server.url}/vue#/pricing"), researcher.read(f"{server.url}/react")
        )
    assert vue.url == f"{server.url}/vue#/pricing"
    assert "Plans at #/pricing" in vue.text
    assert "| Team | $49 |\n| Firm | $199 |" in vue.text
    assert "Old price" not in vue.text
    assert react.text == "Two pumps weigh 94 kg."
    assert vue.notice is react.notice is None


async def test_a_price_that_comes_after_a_wait_replaces_its_placeholder(browsing, server):
    server["/price"] = {"monthly": 49}
    server["/"] = f"""<title>Plans</title><main><h1>Plans</h1>{PROSE}
        <p>The Team plan costs $<span id=p>0</span> per month.</p><p id=l>Loading plans...</p>
        </main><script>setTimeout(async () => {{
          p.textContent = (await (await fetch("/price")).json()).monthly; l.remove();
        }}, 1200)</script>"""
    page = await browsing().read(server.url)
    assert "costs $49 per month" in page.text
    assert (page.notice, page.needs_script) == (None, False)


UNSEEN = [
    "display:none",
    "visibility:hidden",
    "opacity:0",
    "opacity:0; transition:opacity 1s",
    "font-size:0",
    "color:transparent",
    "color:#fefefe",
    "color:oklch(0 0 0); background:black",
    "position:absolute; left:-500px; width:300px",
    "position:absolute; top:-300px",
    "position:absolute; left:20000px",
    "text-indent:-9999px",
    "position:absolute; clip:rect(0,0,0,0)",
    "clip-path:inset(50%)",
    "height:0; overflow:hidden",
    "transform:scale(0)",
    "content-visibility:hidden",
]
SEEN = [
    "color:white; background:navy",
    "color:white; background:linear-gradient(navy,black)",
    "color:transparent; background:linear-gradient(red,blue); background-clip:text",
    "opacity:0; animation:appear 60s forwards",
    "height:0",
    "display:contents",
]


async def test_what_a_linked_style_sheet_hides_stays_out(browsing, server):
    rules = [*UNSEEN, *SEEN]
    server["/site.css"] = css(
        "".join(f"@media (min-width:900px) {{ .c{n} {{{rule}}} }}" for n, rule in enumerate(rules))
        + """@keyframes appear { to {opacity:1} }  .hidden {display:block}
        .outer {visibility:hidden; font-size:0} .inner {visibility:visible; font-size:16px}
        .was {text-decoration:line-through} .usd::before {content:"$"} .gap {visibility:hidden}
        .hero {position:relative; color:white} .hero i {position:absolute; inset:0; z-index:-1;
        background:black} [role=tabpanel] {display:none}"""
    )
    cases = "".join(f"<p class=c{n}>Case {n}.</p>" for n in range(len(rules)))
    server["/"] = f"""<link rel=stylesheet href=/site.css><main>{PROSE}{cases}
        <p class=hidden>Shown by the sheet.</p><p class=hero><i></i>White on a layer.</p>
        <p class=outer>Planted <b class=inner>Inner text.</b></p>
        <p>Was <span class=was>$50</span>, now <span class=usd>40</span>.</p>
        <table><tr><th>A<th>B<tr><td class=gap>Planted<td>7</table>
        <div role=tabpanel><p>A closed tab.</p><p class=c0>Planted</p></div>
        <details><summary>More</summary><p>An answer.</p></details>
        <noscript><p>{"Planted. " * 50}</p></noscript></main>"""
    page = await browsing(browser="always").read(server.url)
    everything = " ".join(passage.text for passage in page.passages)
    assert [rule for n, rule in enumerate(rules) if f"Case {n}." in everything] == SEEN
    assert "Planted" not in everything
    for text in ("Shown by the sheet.", "White on a layer.", "Inner text.", "A closed tab."):
        assert text in page.text
    assert "An answer." in page.text
    assert "Was ~~$50~~, now $40." in page.text
    assert "| | 7 |" in " ".join(page.text.split())


async def test_components_frames_workers_and_lazy_parts_are_read(browsing, server):
    server["/part/frame"] = '<p>In a <a href="next">frame</a>.</p>'
    server["/worker.js"] = javascript('fetch("/data").then(r => r.text()).then(postMessage)')
    server["/data"] = b"From a worker."
    server["/"] = app(
        """show(`<x-card><b slot=kg>47</b><i>Unslotted</i></x-card><iframe src=/part/frame></iframe>
          <span id=low style="display:block; margin-top:3000px"></span>`);
        const card = document.querySelector("x-card").attachShadow({ mode: "closed" });
        card.innerHTML = "It weighs <slot name=kg>?</slot> kg.";
        new IntersectionObserver(([seen]) => { if (seen.isIntersecting) low.append("Far down.") })
          .observe(low);
        new Worker("/worker.js").onmessage = ({ data }) => low.after(data);
        alert("A dialog does not stop it.")"""
    )
    page = await browsing().read(server.url)
    text = page.text.replace("**", "")
    for part in ("It weighs 47 kg.", "In a", "Far down.", "From a worker."):
        assert part in text
    assert "Unslotted" not in text
    assert page.links == (f"{server.url}/part/next",)


async def test_a_script_may_lead_to_a_page_or_a_file_but_submits_no_form(browsing, server):
    server["/old"] = app("if (Date.now()) location.href = '/mo' + 'ved'")
    server["/moved"], server["/new"] = redirect("/new"), app("show('Arrived.')")
    server["/get"] = app("if (Date.now()) location.href = '/no' + 'tes'")
    server["/notes"] = Reply(b"Plain notes.", headers={"content-disposition": "attachment"})
    server["/form"] = app(
        "show('Stays. <form method=post action=/buy>'); document.forms[0].submit()"
    )
    reader = browsing()
    pages = await asyncio.gather(
        *(reader.read(f"{server.url}/{p}") for p in ("old", "get", "form"))
    )
    assert [(page.url.removeprefix(server.url), page.text) for page in pages] == [
        ("/new", "Arrived."),
        ("/notes", "Plain notes."),
        ("/form", "Stays."),
    ]
    assert server.received("/buy") == []


async def test_each_page_starts_with_no_cookie_or_storage_and_no_disguise(browsing, server):
    server["/echo"] = lambda request: str(request.headers["cookie"]).encode()
    server["*"] = Reply(
        app(
            """show(`Visit ${localStorage.visits = +(localStorage.visits ?? 0) + 1}.`);
            show(`Sent ${await (await fetch("/echo")).text()}. Robot ${navigator.webdriver}.`);
            document.cookie = "own=1" """
        ),
        headers={"set-cookie": "site=1; HttpOnly"},
    )
    reader = browsing()
    for path in "ab":
        page = await reader.read(f"{server.url}/{path}")
        assert page.text == "Visit 1.\n\nSent site=1. Robot true."
    assert {r.headers["user-agent"].partition("/")[0] for r in server.requests} == {
        "pi-web-research"
    }


async def test_a_page_that_lacks_a_part_says_so(browsing, server, monkeypatch):
    server["/api"], server["/poll"] = Reply(status=500), server.stall
    server["/broken"] = app("show('Half of it.'); fetch('/api?key=s3cret')")
    server["/waiting"] = app("show('Half of it.'); fetch('/poll')")
    server["/ticking"] = app(
        "show('<b id=t></b> Ticks.'); setInterval(() => t.className += 'a', 50)"
    )
    reader = browsing()
    broken, ticking = await asyncio.gather(
        *(reader.read(f"{server.url}/{path}") for path in ("broken", "ticking"))
    )
    # The time to wait runs out as soon as the page makes the request that is never answered.
    clock = SimpleNamespace(monotonic=lambda: time.monotonic() + 60 * len(server.received("/poll")))
    monkeypatch.setattr("pi_web_research.reading.browser.rendering.time", clock)
    waiting = await reader.read(f"{server.url}/waiting")
    assert broken.text == waiting.text == "Half of it."
    (warning,) = broken.warnings
    assert "1 of its requests failed" in warning
    assert f"{server.url}/api?*** answered HTTP 500" in warning
    assert "still loading" in waiting.warnings[0]
    assert (ticking.text, ticking.warnings) == ("Ticks.", ())


async def test_a_foreign_frame_a_401_and_a_page_that_stays_empty_are_explained(browsing, server):
    foreign = f"http://localhost:{server.port}/inner"
    server["/inner"], server["/api"], server["/empty"] = PROSE, Reply(status=401), app("")
    for path, height in ("/embeds", 900), ("/advert", 250):
        server[path] = app(f"show('Around it. <iframe width=900 height={height} src={foreign}>')")
    server["/locked"] = app("show('Half of it.'); fetch('/api')")
    reader = browsing(names={"localhost": "127.0.0.1"})
    embeds, advert, locked, empty = await asyncio.gather(
        *(reader.read(f"{server.url}/{path}") for path in ("embeds", "advert", "locked")),
        failure(reader.read(f"{server.url}/empty")),
    )
    assert embeds.warnings == (f"The page shows {foreign} in a frame, which was not read.",)
    assert (advert.text, advert.warnings) == ("Around it.", ())
    assert locked.notice.endswith("in `site_headers` (PI_WEB_RESEARCH_SITE_HEADERS).")
    assert empty[1].endswith("It showed no content in the browser either.")


async def test_the_browser_comes_before_a_hosted_reader(browsing, server):
    async def hosted(url, _meter):
        asked.append(url)
        return Document(url, b"Hosted.", "text/markdown")

    asked = []
    server["/works"], server["/blank"] = app("show('Rendered.')"), app("")
    server["/login"] = app("show(`<h1>Sign in</h1><form><input type=${'password'}></form>`)")
    reader = browsing(hosted=hosted, proxy=server.url, names={"a.test": PUBLIC})
    works, blank, login = await asyncio.gather(
        reader.read("http://a.test/works"),
        reader.read("http://a.test/blank"),
        failure(reader.read("http://a.test/login")),
    )
    assert (works.text, blank.text, login[0]) == ("Rendered.", "Hosted.", "login")
    assert asked == ["http://a.test/blank"]
