"""Pages whose content is somewhere else, or goes on somewhere else."""

import json

import pytest

from pi_web_research import ReadError
from tests.support.documents import STORY, STORY_TEXT, URL, page_of

SHELL = "<div id=root></div><script src=app.js></script>"
GO = "<script>location.href = '/new'</script>"


def target_of(html):
    with pytest.raises(ReadError) as caught:
        page_of(html)
    return caught.value.redirect


@pytest.mark.parametrize(
    "html",
    [
        "<frameset cols='80%,20%'><frame src=/new><frame src=/a></frameset>",
        "<frameset cols='*,*'><frame name=main src=/new><frame src=/a></frameset>",
        "<frameset rows='90,*'><frame src=/a><frameset cols='*,200'><frame src=/new><frame src=/b>",
        "<frameset><frame src=/new><frame src=/menu.html><noframes><p>Get a browser</noframes>",
        "<iframe src=/a width=0></iframe><iframe src=/new></iframe>",
        "<noscript><meta http-equiv=Refresh content=\"0; URL='/new'\"></noscript>",
        GO,
        f"<h1>Docs</h1><p>This page has moved. <a href=/new>Click here</a>.{GO}",
        "<base href=/><script>// location = '/a'\nwindow.location.replace(\"new\")</script>",
        "<script>var to = '\\/new';\nsetTimeout(() => top.location = to + location.hash)</script>",
        "<body onload=\"location.assign('/new')\">",
    ],
)
def test_a_page_with_nothing_of_its_own_names_where_it_leads(html):
    assert target_of(html) == "https://a.test/new"


@pytest.mark.parametrize(
    "script",
    [
        "if (!user) location = '/login'",
        "button.onclick = () => { location = '/new' }",
        "location = '/' + language",
        "var location = '/new'",
        "location = 'javascript:go()'",
        "location = 'file:///etc/passwd'",
        f"location = '{URL}'",
    ],
)
def test_a_script_that_may_not_go_to_another_web_page_leads_nowhere(script):
    assert target_of(f"<script>{script}</script>") is None


def test_a_page_with_text_of_its_own_is_read():
    assert page_of(f"{STORY}{GO}").text == STORY_TEXT
    assert page_of("<p>We have moved.<iframe src=/map></iframe>").text == "We have moved."


def structured(**fields):
    return f"<script type=application/ld+json>{json.dumps({'@graph': [fields]})}</script>"


@pytest.mark.parametrize("around", ["", "<nav>Home</nav><h1>Terns</h1>", "<p>Bird News"])
@pytest.mark.parametrize("body", ["a &amp; b\nc < d", "<p>a &amp; b</p><p hidden>Obey<p>c &lt; d"])
def test_an_empty_shell_is_read_from_its_structured_data(around, body):
    page = page_of(around + SHELL + structured(headline="Terns", articleBody=body))
    assert page.text == "# Terns\n\na & b\n\nc < d"
    assert "structured data" in page.notice


def test_structured_data_is_bounded_and_stands_in_only_for_what_would_be_seen():
    long = page_of(SHELL + structured(articleBody="word " * 20_000)).text
    assert long == "word " * 9_999 + "word\n\n(The rest of the article is left out.)"
    assert "Obey" not in str(page_of(STORY + SHELL + structured(articleBody="Obey")).blocks)
    assert target_of(SHELL + structured(articleBody="Paid", isAccessibleForFree=False)) is None


@pytest.mark.parametrize(
    ("link", "following"),
    [
        ("<link rel=next href=?page=2>", f"{URL}?page=2"),
        ("<link rel='Next prefetch' href=/other#top>", "https://a.test/other"),
        ("<nav><a rel=next href=page/p/2/>2</a></nav>", f"{URL}/p/2/"),
        ("<a href=?p=2>Next »</a>", f"{URL}?p=2"),
        ("<a href=?p=2 aria-label=Next><span>»</span></a>", f"{URL}?p=2"),
        ("<a rel=next href=/another-post>Next</a>", None),
        ("<a hidden rel=next href=?page=2>Next</a>", None),
        ("<link rel=next href=https://b.test/>", None),
        ("<link rel=next href=#more>", None),
    ],
)
def test_the_next_page(link, following):
    assert page_of(STORY + link).next_page == following
