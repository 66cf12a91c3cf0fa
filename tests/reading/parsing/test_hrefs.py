import pytest

from pi_web_research.reading.parsing.hrefs import resolve

WEB, DOCS = "https://a.test/x/y", "docs:my%20guide/start.md"


@pytest.mark.parametrize(
    ("base", "href", "target"),
    [
        (WEB, " ../z?q=1#top\n", "https://a.test/z?q=1#top"),
        (WEB, "//b.test/a b|c", "https://b.test/a%20b%7Cc"),
        (WEB, "http://b.test/Tern_(bird)", "http://b.test/Tern_(bird)"),
        (WEB, "/a)(b", "https://a.test/a%29%28b"),
        (WEB, "/" + "a" * 1999, "https://a.test/" + "a" * 1999),
        (DOCS, "next.md#top", "docs:my%20guide/next.md"),
        (WEB, "http://b.test/a\n\tb", "http://b.test/ab"),
        (DOCS, "../caf%C3%A9 1.md?x", "docs:café%201.md"),
        (DOCS, "https://b.test/", "https://b.test/"),
    ],
    ids=lambda value: value[:20],
)
def test_a_link_is_made_absolute(base, href, target):
    assert resolve(base, href) == target


@pytest.mark.parametrize("base", [WEB, DOCS])
def test_other_targets_are_dropped(base):
    cases = [
        "",
        "#top",
        "docs:a.md",
        "file:///a",
        "java\nscript:x",
        "data:,a",
        "ftp://b.test/a",
        "http://[",
        "a" * 2001,
    ]
    for href in cases:
        assert resolve(base, href) is None, href


@pytest.mark.parametrize(
    "href", ["../../a", "%2e%2e/%2e%2e/a", "..\\..\\a", "/a", "//b/a", "?q", ".."]
)
def test_a_link_cannot_leave_the_folder(href):
    assert resolve(DOCS, href) is None
