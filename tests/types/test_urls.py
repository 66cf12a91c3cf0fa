from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pi_web_research.reading.fetching.locations import web_url
from pi_web_research.types.errors import UsageError
from pi_web_research.types.urls import (
    DomainRules,
    canonical,
    find_urls,
    host_of,
    in_domains,
    parse_domain,
    site_of,
)

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)
words = st.text("abcé中", min_size=1, max_size=5)
hosts = st.lists(st.text("abc", min_size=1, max_size=4), min_size=2, max_size=3).map(".".join)


@pytest.mark.parametrize(
    ("url", "host", "site"),
    [
        (" https://me@Docs.Python.ORG.:8/x ", "docs.python.org", "python.org"),
        ("http://a.b.co.uk", "a.b.co.uk", "b.co.uk"),
        ("http://me.github.io", "me.github.io", "me.github.io"),
        ("http://Bücher.de。", "xn--bcher-kva.de", "xn--bcher-kva.de"),
        ("http://faß.de", "xn--fa-hia.de", "xn--fa-hia.de"),
        ("http://127.0.0.1:80", "127.0.0.1", "127.0.0.1"),
        ("http://[::ffff:1.2.3.4]", "::ffff:1.2.3.4", "::ffff:1.2.3.4"),
        ("http://localhost", "localhost", "localhost"),
        ("http://a..é", "a..é", "a..é"),
        ("http://[", "", ""),
        ("docs:a.md", "", ""),
    ],
)
def test_host_and_site(url, host, site):
    assert (host_of(url), site_of(url)) == (host, site)


@pytest.mark.parametrize(
    ("url", "key"),
    [
        ("HTTPS://www.A.test:443/x/?b=2&utm_source=n&a=&gclid=1#top", "a.test/x?a=&b=2"),
        ("http://a.test:80/", "a.test"),
        ("http://a.test:81/X%7e%ff", "a.test:81/X~%FF"),
        ("http://a.test/?q=é", "a.test?q=%C3%A9"),
        ("http://a.test/?q=%ff", "a.test?q=%FF"),
        ("http://a.test/#/guide", "a.test#/guide"),
        ("http://a.test/#!guide", "a.test#!guide"),
        ("http://a.test/#/", "a.test"),
        ("http://a.test/UNIX/#/a", "a.test/UNIX#/a"),
        ("docs:a b.md#top", "docs:a%20b.md"),
        ("http://a.test:port/", "http://a.test:port/"),
    ],
)
def test_canonical(url, key):
    assert canonical(url) == key


@seeded
@given(hosts, words, words)
def test_spellings_of_a_page_share_a_key_and_other_pages_do_not(host, path, value):
    key = canonical(f"http://{host}/{path}?a={value}&b=1")
    other = f"https://WWW.{host.upper()}.:443/{quote(path)}/?b=1&fbclid=x&a={quote(value)}#top"
    assert canonical(other) == key
    assert canonical(f"http://{host}/{path}x?a={value}&b=1") != key
    assert canonical(f"http://{host}/{path}?a={value}x&b=1") != key


@seeded
@given(st.text(st.sampled_from([*"a1.:/[]%@?#=&é。 \x00\ud800\udc80"]), max_size=15))
def test_no_text_breaks_them(text):
    for url in (text, f"http://{text}", f"http://a.test/{text}"):
        assert isinstance(canonical(url), str)
        assert site_of(url) in host_of(url)
        assert all(found in url for found in find_urls(url))


@pytest.mark.parametrize(
    ("text", "urls"),
    [
        ("(https://a.test/Tern_(bird)).", ["https://a.test/Tern_(bird)"]),
        ("(https://a.test/a_(b_(c))/UNIX).", ["https://a.test/a_(b_(c))/UNIX"]),
        ("(https://a.test/x) and <HTTP://b.test>", ["https://a.test/x", "HTTP://b.test"]),
        ("[https://a.test](https://b.test/?a[]=1)", ["https://a.test", "https://b.test/?a[]=1"]),
        ("见https://a.test/中文。**https://b.test**!", ["https://a.test/中文", "https://b.test"]),
        ("See docs:guide/a.md, not the docs: page or mydocs:a", ["docs:guide/a.md"]),
        ("See docs:%28old%29.md.", ["docs:%28old%29.md"]),
    ],
)
def test_find_urls(text, urls):
    assert find_urls(text) == urls


@seeded
@given(hosts, st.sampled_from(["{}", " *.{} ", ".{}.", "HTTPS://www.{}:8/a?b"]))
def test_a_pasted_domain_covers_itself_and_its_subdomains_only(host, form):
    domains = [parse_domain(form.format(host.upper()))]
    assert domains == [host]
    assert in_domains(f"http://{host}", domains)
    assert in_domains(f"http://x.{host}./", domains)
    for url in ("http://x{}", "http://{}.x", "http://{}@x.x", "http://x.x/{}"):
        assert not in_domains(url.format(host), domains)


@pytest.mark.parametrize("domain", ["faß.de", "Bücher.de", "σοφός.gr"])
def test_a_rule_names_the_host_that_would_be_fetched(domain):
    assert in_domains(str(web_url(f"http://{domain}")), [parse_domain(domain)])


@pytest.mark.parametrize("pasted", ["", "two words", "a..b", "*", "..."])
def test_what_is_not_a_domain(pasted):
    with pytest.raises(UsageError) as caught:
        parse_domain(pasted)
    assert str(caught.value) == f"{pasted!r} is not a domain. Write one like example.com."


def test_a_request_narrows_the_rules_and_never_widens_them():
    rules = DomainRules(("x.a.test",), ("a.test", "b.test"), ("a.test", "c.test"))
    assert [rules.refusal(f"http://{name}.test") for name in ("a", "x.a", "b", "c")] == [
        None,
        "blocked domain",
        "outside the allowed domains",
        "outside the allowed domains",
    ]
    assert rules.refusal("docs:a.md") is DomainRules().refusal("http://c.test") is None
