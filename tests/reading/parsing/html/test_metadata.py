from datetime import date

import pytest

from tests.support.documents import page_of

SITE = "<meta property=og:site_name content=Birds>"


@pytest.mark.parametrize(
    ("html", "title"),
    [
        ("<title> A &amp;\n B </title><h1>C</h1>", "A & B"),
        (f"<title>A - B | Birds</title>{SITE}", "A - B"),
        (f"<title>A | B</title>{SITE}", "A | B"),
        ("<meta property=og:title content=A><h1>C</h1>", "A"),
        ("<svg><title>Icon</title></svg><h1></h1><h1>C</h1>", "C"),
        ("", "page"),
        (f"<title>{'a' * 301}</title>", "a" * 299 + "…"),
    ],
    ids=range(7),
)
def test_title(html, title):
    assert page_of(f"{html}<p>Text").title == title


@pytest.mark.parametrize(
    "html",
    [
        "<meta name=date content=2020-01-01>"
        "<meta property=article:published_time content=2024-03-05>",
        "<meta name=DC.Date content=2024-03-05>",
        "<meta name=date content=2020-01-01><meta itemprop=datePublished content=2024-03-05>",
        "<span itemprop=datePublished content=2024-03-05>Yesterday</span>",
        '<script type=application/ld+json>{"datePublished": "2024-03-05T10:00",}</script>',
        "<span itemprop=datePublished>March 5, 2024</span>",
        "<article><time class=updated datetime=2025-01-01></time><time datetime=2024-03-05></time>",
    ],
)
def test_date(html):
    assert page_of(f"{html}<p>Text").published == date(2024, 3, 5)


def test_the_address_can_give_the_date():
    assert page_of("Text", url="https://a.test/2024/03/05/x").published == date(2024, 3, 5)


def test_a_date_that_is_only_mentioned_is_not_the_pages():
    assert page_of("<p>Due on <time datetime=2024-03-05>5 March</time>").published is None


def test_a_later_date_does_not_stand_in_for_an_unreadable_first():
    cases = [
        "<article><time>Today</time><time datetime=2020-01-01></time></article>",
        '<script type=application/ld+json>[{"datePublished": "n/a"},'
        ' {"datePublished": "2020-01-01"}]</script>',
    ]
    for html in cases:
        assert page_of(f"{html}<p>Text").published is None


def test_links_start_from_the_page_unless_it_names_a_base_on_the_web():
    cases = ["<base target=_blank>", "<base href=file:///x/>", "<link rel=icon href=/img/x>"]
    for head in cases:
        page = page_of(f"{head}<p><a href=?p=2>Next</a>")
        assert page.links == ("https://a.test/guide/page?p=2",)


LATER = "<time datetime=2026-11-02>2 Nov 2026</time>"
LINKED = "<script type=application/ld+json>{}</script>"


@pytest.mark.parametrize(
    "other",
    [
        f"<aside><a href=/x>Valves</a> {LATER}</aside>",
        f"<div class=related-posts>{LATER}</div>",
        f"<article><a href=/x>Valves</a> {LATER}</article>",
        "<div id=comments><time itemprop=datePublished datetime=2026-11-02></time></div>",
        "<div itemtype=/Review><meta itemprop=datePublished content=2026-11-02></div>",
        f"<p>The law takes effect on {LATER}.</p>",
        f"<p>It is a pump.</p><ul><li>{LATER} Launch</ul>",
        f"<table><tr><td>{LATER}<td>Launch</table>",
        f"<p>Updated {LATER}</p>",
        f"<div><span>Next open day:</span> {LATER}</div>",
        f"<div><a href=/x>New valves for old pumps</a> {LATER}</div>",
        "<ul class=latest><li><time class=published datetime=2026-11-02></time></ul>",
        f"<figure><figcaption>Taken {LATER}</figcaption></figure>",
        LINKED.format('{"@graph": [{"@type": "Comment", "datePublished": "2026-11-02"}]}'),
        LINKED.format('{"@type": "Article", "citation": {"datePublished": "2026-11-02"}}'),
    ],
)
def test_a_page_is_not_dated_by_something_else_on_it(other):
    article = "<article><h1>Pump</h1>{}<p>It weighs 47 kg.</p>{}</article>"
    assert page_of(article.format(other, "")).published is None
    own = "<footer>Posted <time datetime=2016-03-03>3 March</time>.</footer>"
    assert page_of(article.format(other, own)).published == date(2016, 3, 3)
