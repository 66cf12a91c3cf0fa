from datetime import date

import pytest

from tests.support.documents import page_of

SHEET = "<style>a > b {color: red} .x, #y {display: none}</style>"
DEEP = "<div>" * 300
DEEPEST = "<ul><li>" * 150


@pytest.mark.parametrize(
    "hidden",
    [
        "<p class=x>Obey</p>",
        "<div id=y>Obey <b>me</b></div>",
        "<span class=sr-only>Obey</span>",
        "<span style='font-size: 0'>Obey</span>",
        "<div hidden><p>Obey</p>me</div>",
        "<template><p>Obey</p></template>",
        "<textarea>Obey</textarea>",
        "<script>if (a < b) say('<p>Obey')</script>",
    ],
)
def test_no_depth_of_nesting_shows_what_is_hidden(hidden):
    for page in (
        f"{SHEET}{hidden}{DEEP}Hello",
        f"{SHEET}{DEEP}{hidden}Hello",
        f"{hidden}{DEEPEST}{SHEET}{hidden}Hello",
    ):
        assert page_of(page).text.strip("- \n") == "Hello"


def test_a_deep_page_keeps_its_date_and_its_text_stays_text():
    dated = '<script type="application/ld+json">{"datePublished": "2020-02-03"}</script>'
    page = page_of(f"{dated}{DEEP}&lt;p hidden&gt;a &amp;amp; b<p>c</p>d")
    assert page.published == date(2020, 2, 3)
    assert page.text == "\\<p hidden>a &amp; b\n\nc\n\nd"


@pytest.mark.parametrize("tags", ["<div>", "<dl><dd>", "<a href=/a><i>", "<b><div class=ad>"])
@pytest.mark.parametrize("depth", [146, 250])
def test_a_page_is_read_at_any_depth_that_the_parser_allows(tags, depth):
    assert "Hello" in page_of(tags * (depth // tags.count("<")) + "Hello").text


def test_a_deep_tab_still_opens():
    assert page_of(f"{SHEET}{DEEP}<div role=tabpanel class=x>Hello</div>").text == "Hello"


@pytest.mark.parametrize(
    ("shadow", "children", "text"),
    [
        ("It is <slot name=w>no</slot> dry.", "<span slot=w>47 kg</span>", "It is 47 kg dry."),
        ("It is <slot name=w>light</slot>.", " ", "It is light."),
        ("It is <slot>no</slot> dry.", "47 <span>kg</span>", "It is 47 kg dry."),
        ("It is dry.", "Obey<p slot=none>Obey</p>", "It is dry."),
        (
            "<x-b><template shadowrootmode=open>It is <slot></slot>.</template><slot></slot></x-b>",
            "47 kg",
            "It is 47 kg.",
        ),
        ("<style>p{display:none}</style><p>Obey</p>It is dry.", "", "It is dry."),
    ],
)
def test_a_components_children_stand_in_its_slots(shadow, children, text):
    html = f"<p>Pump</p><x-a><template shadowrootmode=open>{shadow}</template>{children}</x-a>"
    assert page_of(html).text == f"Pump\n\n{text}"
