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
