import pytest

from pi_web_research.text.decoding import decode, is_text
from tests.support.documents import page_of

RUSSIAN = "Привет, мир! Это проверка кодировки."


@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_outranks_the_header(codec):
    assert decode("\ufeffCafé 中文".encode(codec), "text/plain; charset=gbk") == "Café 中文"


def test_what_windows_tools_put_at_the_ends_is_no_text():
    assert decode("\ufeff\ufeffX=TeX\x1a".encode()) == "X=TeX"


@pytest.mark.parametrize(
    ("codec", "text"),
    [
        ("utf-8", "Café 5 €, 一个中文网页"),
        ("cp1252", "Café “menu” costs 5 €."),
        ("cp1252", "plain " * 2000 + "São Paulo não é uma ação"),
        ("cp1250", "Zażółć gęślą jaźń, proszę pana."),
        ("cp1254", "İstanbul çok güzel bir şehir, değil mı?"),
        ("cp1251", RUSSIAN),
        ("koi8-r", RUSSIAN),
        ("cp1253", "Αυτό είναι ένα ελληνικό κείμενο για δοκιμή."),
        ("cp1256", "هذا نص باللغة العربية لاختبار الترميز"),
        ("gbk", "中文网页的编码检测是一个常见的问题。"),
        ("big5", "這是一個繁體中文的網頁，用來測試編碼。"),
        ("cp932", "これは日本語のテキストです。"),
        ("euc-kr", "한국어 웹 페이지의 인코딩을 확인합니다."),
    ],
    ids=lambda value: value[:10],
)
def test_an_undeclared_code_page_is_guessed(codec, text):
    assert page_of(text.encode(codec), "text/plain").text == text


@pytest.mark.parametrize(
    ("body", "content_type", "expected"),
    [
        (b"<meta charset=gbk>\xd6\xd0\xce\xc4", "text/html", "中文"),
        (b'<?xml version="1.0" encoding="koi8-r"?><a>\xc4\xc1', "", "да"),
        (b"<meta charset=gbk>\xe4\xe0", 'text/html; Charset="windows-1251"', "да"),
        (b"<meta charset=gbk>\xd6\xd0", "text/html; charset=nonsense", "中"),
        (b"<!-- <meta charset=gbk> --><meta charset=koi8-r>\xc4\xc1", "", "да"),
        (b"<head>" + b"<link href=a.css>" * 200 + b"<meta charset=koi8-r>\xc4\xc1", "", "да"),
        (b"\x93a\x94", "text/plain; charset=iso-8859-1", "“a”"),
        ("😀".encode("gb18030"), "text/plain; charset=gb2312", "😀"),
        ("中文".encode("utf-16-le"), "text/plain; charset=utf-16", "中文"),
        (b"<meta charset=utf-16>caf\xc3\xa9", "", "café"),
        (b"caf\xc3\xa9 \xff", "text/plain; charset=utf-8", "café \ufffd"),
    ],
    ids=range(11),
)
def test_the_header_decides_and_then_the_markup(body, content_type, expected):
    assert expected in page_of(body, content_type).text


@pytest.mark.parametrize("name", ["a.md", "a.txt", "a.py", "a.json"])
def test_only_html_and_xml_declare_a_charset(name):
    assert "café" in page_of('"Write `<meta charset=gbk>` in a café"', "", f"docs:{name}").text


def test_the_country_of_a_site_weighs_in_the_guess():
    assert page_of(b"na\xefve", "text/plain", "https://a.fr/").text == "naïve"


def test_text_may_have_one_control_character_or_three_in_a_hundred():
    cases = [(10, 1, True), (10, 2, False), (1000, 30, True), (1000, 31, False)]
    for length, controls, expected in cases:
        assert is_text(("\x01" * controls).ljust(length, "a")) is expected
