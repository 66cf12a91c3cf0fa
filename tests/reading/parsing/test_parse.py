import random
import subprocess
import sys

import pytest

from pi_web_research.reading.parsing.formats import is_pdf
from tests.support.documents import URL, page_of, refusal_of


@pytest.mark.parametrize(
    ("body", "content_type", "url", "text"),
    [
        ("<!-- x -->\n<!DOCTYPE html><p>a", "", URL, "a"),
        ("<p>a", "text/plain", URL, "a"),
        ("a<br>b", "", "docs:a.HTM", "a\nb"),
        ("<html><p>a</p></html>", "application/xml", URL, "a"),
        ("<p>a", "text/plain", f"{URL}.html", "```html\n<p>a\n```"),
        ("*a* ![b](c)", "text/plain", f"{URL}.md?raw=1", "*a*"),
        ("# note\nif x:\n    y()", "text/plain", f"{URL}.py", "```py\n# note\nif x:\n    y()\n```"),
        ("[1]", "Application/JSON; charset=utf-8", URL, "```json\n[1]\n```"),
        ("\n  a\r\nb\x1b[31m\u202e\rc\x1a", "", URL, "  a\nb\nc"),
        ("5\xa0kg", "text/plain", URL, "5 kg"),
        ("5\xa0kg", "text/markdown", URL, "5 kg"),
        ("![a](docs:b)", "text/plain", URL, "![a]\\(docs:b)"),
        ("<p>a&#x202e;b&#27;", "text/html", URL, "ab"),
        (b"<meta charset=gbk>\xd6\xd0\xce\xc4", "text/html", URL, "中文"),
        ("<p>Café</p>".encode("utf-16"), "", URL, "Café"),
        (b"5 \xa4", "text/plain; charset=iso-8859-15", URL, "5 €"),
        (b"XML on OS X" + bytes(20), "text/plain", URL, "XML on OS X"),
        ("\n\nx = 1", "", "docs:a.py", "```py\nx = 1\n```"),
        ("<!-- a -->\n\nb", "text/markdown", URL, "b"),
        ("  <!DOCTYPE html><p>a", "text/markdown", URL, "a"),
        ("<span>a</span>", "application/xhtml+xml", URL, "a"),
        ("<p>a", "application/pdf", URL, "a"),
        ("a", "text/plain", f"{URL}.pdf", "a"),
    ],
)
def test_the_format_is_told_by_type_then_suffix_then_content(body, content_type, url, text):
    assert page_of(body, content_type, url).text == text


def test_plain_text_is_named_after_its_file_and_offers_its_urls():
    page = page_of("See https://b.test/x, or docs:y.", "", "docs:notes/read%20me.txt")
    assert (page.url, page.title) == ("docs:notes/read%20me.txt", "read me.txt")
    assert page.links == ("https://b.test/x",)


def test_plain_text_has_paragraphs_titles_and_listings_that_know_their_lines():
    source = "\nTerns\n=====\n\nThey *fly*\n  far: ``<a>``.\n \n## Use\n```sh\n# go\n\nls\n```\nEnd"
    page = page_of(source, "text/plain")
    assert (
        page.text
        == "# Terns\n\nThey *fly*\n  far: `<a>`.\n\n## Use\n\n```sh\n# go\n\nls\n```\n\nEnd"
    )
    assert [block.place.line for block in page.blocks] == [2, 5, 8, 9, 14]


def test_code_knows_the_line_that_it_starts_on():
    assert page_of("\n\nx = 1", "", "docs:a.py").passages[0].place.line == 3


def test_each_limit_stays_under_its_heading():
    page = page_of("<h1>v1</h1><p>Limit 5</p><h1>v2</h1><p>Limit 9</p>")
    assert page.text == "# v1\n\nLimit 5\n\n# v2\n\nLimit 9"
    assert [(p.heading, p.text) for p in page.passages] == [("v1", "Limit 5"), ("v2", "Limit 9")]


def test_a_data_uri_takes_no_room():
    page = page_of(f'<p>Start <img src="data:image/png;base64,{"A" * 2_000_000}"><p>The answer.')
    assert page.text == "Start\n\nThe answer."


@pytest.mark.parametrize(
    ("body", "content_type", "what"),
    [
        (b"\x89PNG\r\n", "text/html", "an image"),
        (b"{\\rtf1", "", "an RTF file"),
        (b"<svg/>", "image/svg+xml", "a binary file (image/svg+xml)"),
        (b"RIFF\n\0\0\0WEBP", "", "an image"),
        (b"#EXTM3U", "audio/mpegurl", "a binary file (audio/mpegurl)"),
        (b"YUV4MPEG2", "video/x-y4m", "a binary file (video/x-y4m)"),
        (b"wOF2", "font/woff2", "a binary file (font/woff2)"),
        (b"a", f"image/{'x' * 95}", f"a binary file (image/{'x' * 93}…)"),
        (random.Random(1).randbytes(4000), "", "a binary file"),
        (b"\x7fELF\x02\x01\x01" + bytes(9) + b"\x03\x00>", "a/b", "a binary file (a/b)"),
    ],
    ids=range(10),
)
def test_a_binary_file_is_refused(body, content_type, what):
    message = f"{URL} is {what}. Only web pages, text, PDF, .docx, .xlsx, .pptx and EPUB are read."
    assert refusal_of(body, content_type) == ("unsupported", message)


@pytest.mark.parametrize("body", ["", " \n", "<html><body></body></html>", "<!-- a -->"])
def test_an_empty_page_is_an_error(body):
    assert refusal_of(body) == ("unreadable", f"{URL} has no text.")


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        (b"%PDF-", True),
        (b"\xef\xbb\xbf%PDF-1.7\n", True),
        (b"Warning: x\n%PDF-1.4\r", True),
        (b"<pre>\n%PDF-1.4\n", False),
        (b"A PDF starts with %PDF-1.4 and ends", False),
        (b"", False),
    ],
)
def test_is_pdf(head, expected):
    assert is_pdf(head) is expected


def test_importing_is_light():
    code = (
        "import sys, pi_web_research.reading.parsing.parse;"
        "print({'pydantic', 'pydantic_ai', 'lxml', 'pypdfium2'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_file_named_as_a_pdf_that_is_none_is_broken():
    message = "docs:a.pdf is a broken or incomplete PDF. Try another copy."
    assert refusal_of("oops", "", "docs:a.pdf") == ("unreadable", message)


def test_an_empty_file_of_code_has_no_text():
    assert refusal_of("\n", "", "docs:a.py") == ("unreadable", "docs:a.py has no text.")


def test_a_long_file_name_is_cut_short_as_a_title():
    assert page_of("Text", url=f"https://a.test/{'a' * 301}").title == "a" * 299 + "…"
