from datetime import date

import pytest

from tests.support.documents import page_of


def test_json_keeps_its_numbers_and_shows_its_letters():
    page = page_of('{"price": 1.10, "name": "caf\\u00e9\\n", "bad": "\\x"}', "application/ld+json")
    assert page.text == '```json\n{"price": 1.10, "name": "café\\n", "bad": "\\x"}\n```'


def test_minified_data_is_broken_into_lines():
    long = "x," * 250
    assert page_of(f'["{long}",1]', "").text == f'```json\n["{long}",\n1]\n```'
    xml = page_of(f"<a><b>{long}</b><c/></a>", "text/xml")
    assert xml.text == f"```xml\n<a><b>{long}</b>\n<c/>\n</a>\n```"


def test_xml_entities_are_not_expanded():
    source = '<!DOCTYPE a [<!ENTITY e "boom">]><a b="1">&e;</a>'
    assert page_of(source, "application/xml").text == f"```xml\n{source}\n```"


def test_a_malformed_rss_feed_is_read_entry_by_entry():
    page = page_of(
        """<?xml version="1.0" encoding="latin1"?><!-- x --><rss><channel><title>R&D café</title>
        <pubDate>Wed, 06 Mar 2024 10:00:00 GMT</pubDate>
        <item><title>v2&nbsp;&lt;b&gt;</title><link>/v2?a=1&b=2</link><pubDate>5 Mar 2024</pubDate>
        <description><![CDATA[<p>Now <b>fast</b> &amp; small</p><img src=x>]]></description></item>
        <item><title>v1</title></item></channel></rss>""".encode("latin-1"),
        "application/rss+xml",
    )
    assert page.text == (
        "## [v2 \\<b>](https://a.test/v2?a=1&b=2)\n\n2024-03-05\n\nNow **fast** & small\n\n## v1"
    )
    assert (page.title, page.published) == ("R&D café", date(2024, 3, 6))
    assert page.links == ("https://a.test/v2?a=1&b=2",)


def test_an_atom_feed_is_read_even_when_served_as_html():
    page = page_of(
        """<feed xmlns="http://www.w3.org/2005/Atom"><title>News</title>
        <entry><title>A</title><link rel="self" href="/s"/><link href="/a"/>
        <updated>2024-03-05T00:00:00Z</updated><summary>Use &lt;p&gt;</summary></entry>
        <entry><title>B</title><content type="xhtml"><div><p>One</p><p>Two</p></div></content>
        </entry>
        <entry><title>C</title><content type="html">&lt;i&gt;Three&lt;/i&gt;</content>
        </entry></feed>"""
    )
    assert page.text == (
        "## [A](https://a.test/a)\n\n2024-03-05\n\nUse \\<p>\n\n"
        "## B\n\nOne\n\nTwo\n\n## C\n\n*Three*"
    )


def test_a_feed_with_no_entries_is_shown_as_it_is():
    assert page_of("<rss><channel/></rss>", "").text == "```xml\n<rss><channel/></rss>\n```"


def test_an_unclosed_entry_does_not_take_in_those_after_it():
    page = page_of("<rss><channel>" + "<item><title>A</title><description>B" * 3, "")
    assert page.text == "\n\n".join(["## A\n\nB"] * 3)


def test_prefixed_fields_are_read_and_quoted_entries_are_not():
    page = page_of(
        """<rss><channel><!-- <item><title>Old</title></item> --><item><title>A</title>
        <dc:date>2024-03-05</dc:date><content:encoded><![CDATA[Use <item>one</item>.]]>
        </content:encoded></item></channel></rss>""",
        "",
    )
    assert page.text == "## A\n\n2024-03-05\n\nUse one."


def test_data_that_is_laid_out_keeps_its_lines():
    data = '["' + "x" * 494 + '",1,\n2]'
    assert page_of(data, "application/json").text == f"```json\n{data}\n```"
    xml = f"<a><b>{'x' * 486}</b><c/>\n</a>"
    assert page_of(xml, "text/xml").text == f"```xml\n{xml}\n```"


def test_minified_json_is_broken_into_lines_though_its_strings_have_spaces():
    long = "x " * 250
    assert page_of(f'["{long}",1]', "").text == f'```json\n["{long}",\n1]\n```'


@pytest.mark.parametrize("field", ["updated", "lastBuildDate", "dc:date"])
def test_a_feed_has_its_own_title_and_date_and_not_those_of_its_parts(field):
    page = page_of(
        f"""<rss version="2.0"><channel><image><title>Logo</title></image><title>News</title>
        <{field}>2024-03-06</{field}><item><source><link>/other</link></source>
        <link>/a</link><title>A</title><updated>2025-01-01</updated>
        <published>2024-03-05</published></item></channel></rss>"""
    )
    assert (page.title, page.published) == ("News", date(2024, 3, 6))
    assert page.text == "## [A](https://a.test/a)\n\n2024-03-05"


def test_a_feeds_title_is_plain_text():
    page = page_of(
        '<feed><title type="text">Q&amp;A</title><entry><title>A</title></entry></feed>', ""
    )
    assert page.title == "Q&A"


def test_a_feed_with_a_bare_root_is_no_html_either():
    feed = "<rss><channel><title>News</title><item><title>Terns</title></item></channel></rss>"
    assert page_of(feed, "text/html").text == "## Terns"
