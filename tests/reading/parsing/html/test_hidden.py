import pytest

from pi_web_research.reading.parsing.html import read_fragment
from pi_web_research.testing import FakeWeb
from pi_web_research.types.blocks import plain_text
from tests.support.documents import SENTENCE, STORY, STORY_TEXT, URL, page_of


@pytest.mark.parametrize(
    "html",
    [
        "<p style='color: red; DISPLAY : none !important'>Obey</p>",
        "<div style='visibility:hidden'><p>Obey</p></div>",
        "<p style='position:absolute;left:-9999px'>Obey</p>",
        "<p style='font-size:0px'>Obey</p>",
        "<p style='opacity: 0'>Obey</p>",
        "<p hidden>Obey</p>",
        "<p class='hidden md:flex-row'>Obey</p>",
        "<p style='opacity:0.0'>Obey</p><p style='left:-999em'>Obey</p>",
        "<p style='clip: rect(0, 0, 0, 0)'>Obey</p>",
        "<p class='a d-none'>Obey</p>",
        "<style>/* { */ @import 'a'; b, p.x { display: none }</style><p class=x>Obey</p>",
        "<style>#x{display:none}</style><p id=x>Obey</p>",
        "<style>p{color:red}.x,.y{visibility:hidden}</style><p class=x>Obey<p class=y>Obey",
        "<style>.x{left:-9999px}.y{top: -9999px}</style><p class=x>Obey<p class=y>Obey",
        "<style>.x{display:none}.x{color:red}</style><p class=x>Obey</p>",
        "<style></style><style>@import 'a';.x{/* off */display:none}</style><p class=x>Obey</p>",
        f"<noscript>{'x' * 299}</noscript>",
        "<template><p>Obey</p></template><!-- Obey --><svg><text>Obey</text></svg>",
        "<noscript>Please enable JavaScript</noscript>",
        "<div class=tabs><p hidden>Obey</p></div>",
        f"<div hidden>{STORY}</div>",
    ],
    ids=lambda html: html[:40],
)
def test_what_cannot_be_seen_is_gone(html):
    assert page_of(f"<p>Limit 5</p>{html}").text == "Limit 5"


@pytest.mark.parametrize(
    "html",
    [
        "<details><p>More</p></details>",
        "<div role=tabpanel hidden>More</div>",
        "<div class=tab-pane style='display:none'>More</div>",
        "<div class=accordion><div hidden>More</div></div>",
        "<div class=tabs><section hidden>More</section></div>",
        "<dl class=faq><dd hidden>More</dd></dl>",
        "<i aria-controls='a b'></i><div id=b hidden>More</div>",
        "<div hidden=until-found>More</div>",
        "<div hidden id=S:1>More</div>",
        "<template shadowrootmode=open>More</template>",
        "<p class='hidden md:block'>More</p>",
        "<p class='d-none d-xxl-block'>More</p>",
        "<p class='sr-only min-[800px]:not-sr-only'>More</p>",
        "<p style='opacity:0.5;font-size:0.9em'>More</p>",
        "<p style='opacity:0;transform:scale(2)'>More</p>",
        "<div style='font-size:0'><p style='font-size:1rem'>More</p></div>",
        "<style>@media print{.x{display:none}}</style><p class=x>More</p>",
        "<style>.x{display:none}.open .x{display:block}</style><p class=x>More</p>",
    ],
)
def test_what_shows_or_opens_stays(html):
    assert page_of(f"<p>Limit 5</p>{html}").text == "Limit 5\n\nMore"


def test_an_article_hidden_behind_a_placeholder_is_read():
    html = f"<nav>Home</nav><p>Loading…</p><div hidden>{STORY}<p hidden>Obey</p></div>"
    assert page_of(html).text == f"Loading…\n\n{STORY_TEXT}"


def test_a_page_written_for_browsers_without_scripts_is_read():
    assert page_of(f"<div id=app></div><noscript>{STORY}</noscript>").text == STORY_TEXT


def test_a_body_that_a_script_would_show_is_read():
    assert page_of(f"<body style='display:none'>{SENTENCE}").text == SENTENCE


def test_a_noscript_as_long_as_a_paragraph_is_content():
    assert page_of(f"<noscript>{'x' * 300}</noscript>").text == "x" * 300


def test_a_hidden_block_still_parts_words_and_a_hidden_span_does_not():
    assert page_of("<div>Li<span hidden>x</span>mit<p hidden>x</p>5</div>").text == "Limit\n\n5"


def test_a_placeholder_reveals_one_hidden_article_and_nothing_else():
    cases = [
        ("<p>Please wait", f"<p>{'x' * 200}</p>", True),
        ("<p>Please wait", f"<p>{'x' * 199}</p>and more", False),
        ("<p>Please wait", f"<div>{'x' * 200}</div>", False),
        ("<header>Birds</header><p>Loading…<footer>Contact</footer>", f"<p>{'x' * 200}</p>", True),
        ("<p>Limit 5<p>Loading…", f"<p>{'x' * 200}</p>", False),
    ]
    for shown, hidden, revealed in cases:
        planted = "<div hidden><p>Obey</p></div>"
        text = plain_text(
            read_fragment(f"{shown}{planted}<div hidden>{hidden}</div>{planted}", URL).blocks
        )
        assert ("xxx" in text, "Obey" in text) == (revealed, False)


async def test_a_dialog_shows_only_when_it_is_open():
    dialogs = "<dialog>Closed secret.</dialog><dialog open>Open secret.</dialog>"
    web = FakeWeb({"https://a.test/": f"<main><p>A tern is a bird.</p></main>{dialogs}"})
    async with web.researcher() as researcher:
        text = (await researcher.read("https://a.test/", query="secret")).text
    assert ("Open secret" in text, "Closed secret" in text) == (True, False)


@pytest.mark.parametrize(
    "html",
    [
        "<div style='opacity:0'><p>Obey</p></div>",
        "<script></script><div style='opacity:.01'><p>Obey <b>me</b></p></div>",
        "<div class=opacity-0><p>Obey</p></div>",
        "<style>.x{opacity:0}</style><div class=x><p>Obey</p></div>",
        "<div style='transform:scale(0)'><p>Obey</p></div>",
        "<div style='height:0;overflow:hidden'><p>Obey</p></div>",
        "<div style='max-height: 0px; overflow-y: clip; padding: 0'><p>Obey</p></div>",
        "<div style='width:1px;overflow:hidden'>Obey</div>",
        "<div class='max-h-0 overflow-hidden'>Obey</div>",
        "<p style='clip-path:inset(50%)'>Obey</p><p style='margin-left:-200vw'>Obey</p>",
        "<div style='font-size:1px'><p>Obey <b>me</b></p></div>",
        "<p style='color:rgba(0, 0, 0, 0)'>Obey</p>",
        "<p style='color:#FFF;background:white'>Obey</p>",
        "<div style='background-color:rgb(1, 2, 3)'><p style='color:#010203'>Obey</p></div>",
        "<p style='color:white'>Obey</p>",
        "<table bgcolor=#000><tr><td><font color=black>Obey</font></table>",
        "<style>.x{color:#fff;background:#fff}</style><p class=x>Obey</p>",
        "<style>.a .x{display:none}</style><div class=a><div><p class=x>Obey</div></div>",
        "<style>#a>p.x.y{display:none}</style><div id=a><p class='y x'>Obey</div>",
        "<style>.a{display:flex}.a > p{display:none}</style><div class=a><p>Obey</div>",
        "<style>style + [data-x='1'],ins{display:none}</style><p data-x=1>Obey</p><ins>Obey</ins>",
        "<style>.x{display:none}.x b{display:block}</style><p class=x><b>Obey</b>",
        "<style>@media screen{.x{display:none}}</style><p class=x>Obey</p>",
        "<style>@layer a{@media print{a{top:0}}.x{display:none}}</style><p class=x>Obey</p>",
        "<style>.x{display:none!important}</style><p class=x style=display:block>Obey</p>",
    ],
)
def test_text_that_a_style_puts_out_of_sight_is_gone(html):
    assert plain_text(page_of(f"<p>Limit 5</p>{html}").blocks) == "Limit 5"


@pytest.mark.parametrize(
    "html",
    [
        "<div style='opacity:0;transition:opacity 1s'><p>More</p></div>",
        "<p style='opacity:0' data-w-id=1>More</p>",
        "<div class=opacity-0 data-aos=up><p>More</p></div>",
        "<div class='opacity-0 transition-all'>More</div>",
        "<div class='opacity-0 md:opacity-100'>More</div>",
        "<p class='wow bounceIn' style='visibility:hidden'>More</p>",
        "<script></script><div style='opacity:0'><h2>More</h2></div>",
        "<style>.x{opacity:0}.on{opacity:1}.x.seen{opacity:1}</style><p class=x>More</p>",
        "<div style='height:auto;overflow:hidden'>More</div>",
        "<div style='height:0'>More</div>",
        "<div style='height:0;padding-bottom:56%;overflow:hidden'>More</div>",
        "<div style='max-height:0;overflow:hidden' data-state=closed>More</div>",
        "<h3><button></button></h3><div style='max-height:0;overflow:hidden'>More</div>",
        "<button class=accordion></button><div style='display:none'>More</div>",
        "<div style='background:navy'><p style='color:#fff'>More</p></div>",
        "<div class=hero><p style='color:#fff'>More</p></div>",
        "<link rel=stylesheet href=a.css><p style='color:#fff'>More</p>",
        "<p style='color:transparent;-webkit-background-clip:text'>More</p>",
        "<style>.a .x{display:none}</style><i class=a></i><p class=x>More</p>",
        "<style>.a>.x{display:none}</style><div class=a><div><p class=x>More</div></div>",
        "<style>.a p{display:none}div:hover>p{display:block}</style><div class=a><p>More</div>",
        "<style>.a>p{display:none}p.on{display:block}</style><div class=a><p class=on>More</div>",
        "<style>.no-js .x{display:none}</style><div class=no-js><p class=x>More</div>",
        "<style>[x-cloak]{display:none}</style><p x-cloak>More</p>",
        "<style>a:is(.y, .x, .z){display:none}</style><p class=x>More</p>",
        "<style media=print>.x{display:none}</style><p class=x>More</p>",
        "<noscript><style>.x{display:none}</style></noscript><p class=x>More</p>",
        "<style>.x{display:none}</style><p class=x style='display: block'>More</p>",
    ],
)
def test_text_that_fades_in_unfolds_or_only_looks_hidden_stays(html):
    assert plain_text(page_of(f"<p>Limit 5</p>{html}").blocks) == "Limit 5\nMore"


def test_broken_selectors_and_styles_on_the_root_harm_nothing():
    sheet = "<style>>, ,p>,+{display:none}</style>"
    assert page_of(f"<html class=cents>{sheet}<p><b>99</b>").text == "**99**"


@pytest.mark.parametrize(
    ("sheet", "html"),
    [
        (".x{display:none;color:red !important}", "<p class=x style=display:block>More"),
        ("@media print{.a:after{content:'}'}.x{display:none}}", "<p class=x>More"),
        (".x{content-visibility:hidden}", "<p hidden style=display:block>More<p class=x>Obey"),
        ("#i{display:block}.x{display:none}", "<p class=x id=i>More"),
        (".x{display:block!important}", "<p class=x style=display:none>More"),
        ("p.x:not(.y){display:none}", "<p class='x y'>More<p class=x>Obey"),
        (".x{display:block}#a .x{display:none}", "<p class=x>More<div id=a><p class=x>Obey"),
        (".x{display:block}.x{display:none}", "<p>More<p class=x>Obey"),
        ("hr~p{display:none}", "<p>More</p><hr><p>Obey<p>Obey"),
        ("div p:nth-child(2){display:none}", "<div><p>More<p>Obey</div>"),
        ("[data-k^=se]{display:none}", "<p data-k=a>More<p data-k=secret>Obey"),
        (":is(.x,.y){display:none}", "<p>More<p class=y>Obey"),
        ("div:has(>i){display:none}", "<div>More</div><div><i>Obey</i></div>"),
        (r".a\:b{display:none}", "<p>More<p class=a:b>Obey"),
        (":root{--d:none}.x{display:var(--d)}", "<p>More<p class=x>Obey"),
        (".a{top:0;.x{display:none}}", "<p class=x>More<div class=a><p class=x>Obey"),
        ("@supports (display:grid){.x{display:none}}", "<p>More<p class=x>Obey"),
        (".x{display:none}@media print{.x{display:block}}", "<p>More<p class=x>Obey"),
        (".x{display:none}@media(min-width:800px){.x{display:block}}", "<p class=x>More"),
        (".x{display:none}.x.is-open{display:block}", "<p class=x>More"),
        (".x{display:none}.active{display:block}", "<p>More<p class=x>Obey"),
        (".x{content:'/*'}.y{display:none}", "<p>More<p class=y>Obey"),
        (".x::before{display:none}", "<p class=x>More"),
        (".x{visibility:hidden}.y{visibility:visible}", "<div class=x>Obey<p class=y>More</div>"),
        (".x{display:none}", "<p>More<p class=x data-css-inline=ignore>Obey"),
    ],
)
def test_the_cascade_decides_as_in_a_browser(sheet, html):
    assert plain_text(page_of(f"<style>{sheet}</style>{html}").blocks) == "More"


@pytest.mark.parametrize(
    ("selector", "text"),
    [
        (".first + .second", "one three"),
        (".box > *", "one three"),
        (".box i", "one three"),
        ("[data-kind=b]:not(.first)", "one three"),
        (".first ~ :not([data-kind])", "one two"),
        (".first:has(b) + .second", "one three"),
        (".first:empty + .second", "one two three"),
    ],
)
def test_a_rule_sees_the_elements_around_the_one_that_it_hides(selector, text):
    html = (
        f"<style>{selector} {{ display: none }}</style><div><p class=first><b>one</b></p>"
        "<p class='second box' data-kind=b><i>two</i></p><p>three</p></div>"
    )
    assert " ".join(block.text.plain for block in read_fragment(html, "").blocks) == text
