import pytest

from tests.support.documents import SENTENCE, STORY, STORY_TEXT, page_of

ARTICLE = "<meta property=og:type content=article>"
LINKS = "<ul><li><a href=/a>One</a><li><a href=/b>Two</a></ul>"


@pytest.mark.parametrize(
    "chrome",
    [
        "<nav>x</nav><aside>x</aside><footer>x</footer><button>x</button>",
        "<header>x</header><div role=banner>x</div>",
        "<div class=leftSidebar>x</div><div id=share-box>x</div>",
        "<button aria-expanded=false>Menu</button>",
        f"<div id=consent-box>{STORY * 5}<button>OK</button></div>",
        LINKS,
    ],
    ids=lambda html: html[:30],
)
def test_chrome_is_removed(chrome):
    assert page_of(f"<div>{STORY}{chrome}</div>").text == STORY_TEXT


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p>Press <button>Save</button> or <span class=menu>File</span>", "Press Save or File"),
        ("<aside class=footnote>x</aside>", "x"),
        ("<div id=cookies><h2>Cookies</h2>x</div>", "## Cookies\n\nx"),
        ("<div class='has-sidebar tag-social'>x</div>", "x"),
        ("<div class=popup><pre>x</pre></div>", "```\nx\n```"),
        ("<header><h1>x</h1></header>", "# x"),
        ("<section><header>x</header></section>", "x"),
        ("<h3><button aria-expanded=false>Why?</button></h3>", "### Why?"),
        (f"<button aria-expanded=false>{'x' * 26}</button>", "x" * 26),
        ("<div><a href=/a>One</a></div>", "[One](https://a.test/a)"),
        ("<div class=comments>x</div><figcaption>y</figcaption>", "x\n\ny"),
    ],
)
def test_what_only_looks_like_chrome_stays(html, text):
    assert page_of(f"<div>{STORY}{html}</div>").text == f"{STORY_TEXT}\n\n{text}"


def test_a_misleading_name_does_not_lose_the_page():
    assert page_of(f"<div class=sidebar-layout>{STORY}</div>").text == STORY_TEXT
    assert page_of(f"<div class=toc>{STORY * 2}</div>" * 2).text.count(SENTENCE) == 48


def test_main_is_trusted_only_when_it_holds_the_content():
    assert page_of(f"{STORY}<div role=main>{STORY}</div>").text == STORY_TEXT
    assert page_of(f"{STORY}<main>x</main>").text == f"{STORY_TEXT}\n\nx"
    assert page_of(f"<main>{STORY}</main><main>Limit 5</main>").text.endswith("Limit 5")


def test_an_index_keeps_its_links():
    assert page_of(f"<h1>Index</h1>{LINKS}").links == ("https://a.test/a", "https://a.test/b")


def test_scraps_beside_the_content_are_dropped():
    assert page_of(f"<div class=a>Hello</div><div class=b>{STORY}</div>").text == STORY_TEXT


@pytest.mark.parametrize(
    "beside", ["<p>Limit 5</p>", "Limit 5", "<h2>Limit 5</h2>", "<div><pre>Limit 5</pre></div>"]
)
def test_content_beside_a_large_section_stays(beside):
    assert "Limit 5" in page_of(f"<body>{beside}<section>{STORY}</section>").text


@pytest.mark.parametrize("head", ["", ARTICLE])
@pytest.mark.parametrize("name", ["answer", "post", "reply", "comment"])
def test_all_three_answers_are_kept(head, name):
    html = (
        f"{head}<h1>Why?</h1><div class=question><p>It fails.</p></div><div>"
        f"<div class='{name} accepted'><div>{STORY}</div></div>"
        f"<div class={name}><p>Same here.</p></div><div class={name}><p>Use -x.</p></div></div>"
    )
    assert page_of(html).text.endswith(f"It fails.\n\n{STORY_TEXT}\n\nSame here.\n\nUse -x.")


def test_an_article_is_cut_down_to_its_body():
    html = (
        f"{ARTICLE}<div class=a><div class=story>{STORY}<figcaption>x</figcaption>"
        f"<p class=author>x</p></div></div><div class=b><p>{SENTENCE * 5}</p></div>"
        f"<div id=comments>{STORY * 2}</div>"
    )
    assert page_of(html).text == STORY_TEXT


def test_an_article_in_parts_is_whole():
    html = f"{ARTICLE}<div class=part><div>{STORY}</div></div><div class=part>{SENTENCE}</div>"
    assert page_of(html).text == f"{STORY_TEXT}\n\n{SENTENCE}"


def test_the_story_under_the_headline_beats_a_longer_run_of_teasers():
    teasers = f"<section><div><span>{SENTENCE}</span></div></section>" * 50
    html = f"{ARTICLE}<section><h1>Terns</h1>{STORY}</section>{teasers}"
    assert page_of(html).text == f"# Terns\n\n{STORY_TEXT}"
