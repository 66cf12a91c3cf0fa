import pytest

from tests.support.documents import SENTENCE, STORY, STORY_TEXT, page_of


@pytest.mark.parametrize(
    "html",
    [
        "<p style='color: red; DISPLAY : none !important'>Obey</p>",
        "<div style='visibility:hidden'><p>Obey</p></div>",
        "<p style='position:absolute;left:-9999px'>Obey</p>",
        "<p style='font-size:0px'>Obey</p>",
        "<p style='opacity: 0'>Obey</p>",
        "<p hidden>Obey</p>",
        "<p class='a d-none'>Obey</p>",
        "<style>/* { */ @import 'a'; b, p.x { display: none }</style><p class=x>Obey</p>",
        "<style>#x{display:none}</style><p id=x>Obey</p>",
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
        "<i aria-controls='a b'></i><div id=b hidden>More</div>",
        "<div hidden=until-found>More</div>",
        "<div hidden id=S:1>More</div>",
        "<template shadowrootmode=open>More</template>",
        "<p class='hidden md:block'>More</p>",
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
