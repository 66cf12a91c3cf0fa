import pytest
from httpx2 import URL, Headers

from pi_web_research import ReadError
from pi_web_research.reading.fetching.locations import moved_home, raw_file, refresh_target, web_url
from pi_web_research.types.urls import shown


@pytest.mark.parametrize(
    ("given", "fetched"),
    [
        (" HTTPS://A.Test:443 ", "https://a.test/"),
        ("http://a.test:81/a b?q=é&x=%2F#part", "http://a.test:81/a%20b?q=%C3%A9&x=%2F"),
        ("http://bücher.test./@me", "http://xn--bcher-kva.test/@me"),
        ("http://a.test/#/guide", "http://a.test/#/guide"),
        ("http://a.test/#!guide", "http://a.test/#!guide"),
        ("http://0177.1/", "http://127.0.0.1/"),
        ("http://[0::1]:81/", "http://[::1]:81/"),
    ],
)
def test_web_url(given, fetched):
    assert str(web_url(given)) == fetched


SCHEME = "only addresses that start with http:// or https:// are read."
INVALID = "it is not a valid URL. Check how it is written."


@pytest.mark.parametrize(
    ("url", "reason"),
    [
        *[(url, SCHEME) for url in ("a.test/x", "/notes.md", "ftp://a.test", "//a.test", "")],
        *[(f"http://{h}", INVALID) for h in ("", "[", "a.test:99999", "a b", "1.2.3.256", "a..b")],
        ("http://a.test\\.b.test", INVALID),
        ("http://127.0.0.1%2f.a.test", INVALID),
    ],
)
def test_refusals(url, reason):
    with pytest.raises(ReadError) as caught:
        web_url(url)
    assert (caught.value.cause, str(caught.value)) == (
        "refused",
        f"Refused to read {url}: {reason}",
    )


def test_credentials_are_refused_and_not_repeated():
    with pytest.raises(ReadError) as caught:
        web_url("https://me:p@ss@a.test/@x")
    assert str(caught.value) == (
        "Refused to read https://a.test/@x: it holds a user name or password. Give it without them."
    )


def test_a_shown_url_is_short_and_inert():
    assert shown("\x1b[2J" + "a" * 300) == "a" * 199 + "…"


@pytest.mark.parametrize(
    ("url", "raw"),
    [
        ("https://github.com/o/r/blob/v1/a/b.py?plain=1", "o/r/v1/a/b.py"),
        ("http://www.github.com/o/r/raw/main/a%23b", "o/r/main/a%23b"),
        ("https://github.com/o/r/tree/main/a", None),
        ("https://github.com/o/r/blob/main", None),
        ("https://github.com.a.test/o/r/blob/main/a", None),
    ],
)
def test_raw_file(url, raw):
    assert raw_file(URL(url)) == (raw and URL(f"https://raw.githubusercontent.com/{raw}"))


@pytest.mark.parametrize(
    ("asked", "final", "moved"),
    [
        ("/guide/old", "/", True),
        ("/guide/old", "/en-US/", True),
        ("/guide/old", "/index.html?from=404", True),
        ("/?p=7", "/", True),
        ("/guide/old", "/guide/", False),
        ("/guide/old", "/index.php?title=Old", False),
        ("/guide/old", "/#/guide", False),
        ("/", "/en/", False),
    ],
)
def test_moved_home(asked, final, moved):
    assert moved_home(URL(f"http://a.test{asked}"), URL(f"http://a.test{final}")) is moved


def meta(content):
    return f'<meta charset=utf-8><META HTTP-EQUIV="Refresh" content="{content}">'


@pytest.mark.parametrize(
    ("html", "target"),
    [
        (meta("0; url=/new?a=1&amp;b=é"), "/new?a=1&b=é"),
        (meta(" 5.0,URL = '/new' "), "/new"),
        (meta("0;/new"), "/new"),
        ('<meta http-equiv=refresh content="0;/café/X">', "/café/X"),
        ('<div http-equiv=refresh content="0;/new">', None),
        (meta("6; url=/new"), None),
        (meta("0"), None),
        ("<meta http-equiv=refresh>", None),
        (f"<noscript>{meta('0;/new')}</noscript>", None),
        (f"<template>{meta('0;/new')}</template>", None),
        (f"<!-- {meta('0;/new')} -->", None),
        (f"<pre>{meta('0;/new').replace('<', '&lt;')}</pre>", None),
        ("x" * 16_384 + meta("0;/new"), None),
    ],
    ids=range(13),
)
def test_meta_refresh(html, target):
    assert refresh_target(Headers(), html.encode()) == target


def test_refresh_by_header_and_never_from_plain_text():
    assert refresh_target(Headers({"Refresh": "0; url=/new"}), b"") == "/new"
    page = meta("0;/new").encode()
    assert refresh_target(Headers({"Content-Type": "text/plain"}), page) is None
    assert refresh_target(Headers({"Content-Type": "TEXT/HTML"}), page) == "/new"
