import pytest

from pi_web_research.reading.parsing.encoding import decode, is_text

RUSSIAN = "Привет, мир! Это проверка кодировки."


@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_unicode_reads_with_or_without_a_mark(codec, mark):
    cases = ["Limit", "Café 5 €\n", RUSSIAN, "一个中文网页\n第二行\n"]
    for text in cases:
        assert decode((mark + text).encode(codec)) == text


@pytest.mark.parametrize(
    ("codec", "text"),
    [
        ("cp1252", "Café “menu” costs 5 €."),
        ("cp1252", "Größe: 5 µm"),
        ("cp1252", "São Paulo não é uma ação"),
        ("cp1252", "Price £5 – ½ off"),
        ("cp1252", "Crème brûlée with Señor Müller in Århus"),
        ("cp1252", "plain " * 2000 + "naïve"),
        ("cp1252", "ÉCOLE FRANÇAISE, À CÔTÉ"),
        ("cp1252", "Señor Müller visited Besançon"),
        ("cp1250", "Była mała, ale miła."),
        ("cp1250", "Może jutro, może dziś."),
        ("cp1250", "ŁÓDŹ I GDAŃSK SĄ DUŻE"),
        ("cp1250", "Ten stół był biały."),
        ("cp1252", "Area: 5 m³, or 2 cm³ each"),
        ("cp1252", "Add ¼cup and ¾cup"),
        ("cp1250", "Zażółć gęślą jaźń, proszę pana."),
        ("cp1250", "Příliš žluťoučký kůň úpěl ďábelské ódy."),
        ("cp1254", "İstanbul çok güzel bir şehir, değil mı?"),
        ("cp1257", "Lietuvių kalba yra labai graži, ačiū už žodžius."),
        ("cp1251", RUSSIAN),
        ("koi8-r", RUSSIAN),
        ("cp1253", "Αυτό είναι ένα ελληνικό κείμενο για δοκιμή."),
        ("cp1255", "זהו טקסט בעברית לבדיקת הקידוד"),
        ("cp1256", "هذا نص باللغة العربية لاختبار الترميز"),
        ("cp874", "นี่คือข้อความภาษาไทยสำหรับทดสอบ"),
        ("gbk", "中文网页的编码检测是一个常见的问题。"),
        ("big5", "這是一個繁體中文的網頁，用來測試編碼。"),
        ("cp932", "これは日本語のテキストです。"),
        ("iso2022_jp", "これは日本語です。"),
        ("euc-kr", "한국어 웹 페이지의 인코딩을 확인합니다."),
    ],
    ids=lambda value: value[:10],
)
def test_an_undeclared_code_page_is_detected(codec, text):
    assert decode(text.encode(codec)) == text


@pytest.mark.parametrize(
    ("body", "content_type", "end"),
    [
        (b"<meta charset=gbk>\xd6\xd0\xce\xc4", "text/html", "中文"),
        (b"x<meta charset=gbk>\xd6\xd0\xce\xc4", "text/html", "中文"),
        (b'<?xml version="1.0" encoding="koi8-r"?>\xc4\xc1', "", "да"),
        (b"<meta charset=gbk>\xe4\xe0", 'text/html; Charset="windows-1251"', "да"),
        (b"<meta charset=gbk>\xd6\xd0", "text/html; charset=nonsense", "中"),
        (b"<!-- <meta charset=gbk> --><meta charset=koi8-r>\xc4\xc1", "", "да"),
        (b"\xef\xbb\xbf\xc3\xa9", "text/html; charset=gbk", "é"),
        (b"\x93a\x94", "text/plain; charset=iso-8859-1", "“a”"),
        ("😀".encode("gb18030"), "text/plain; charset=gb2312", "😀"),
        ("中文".encode("utf-16-le"), "text/plain; charset=utf-16", "中文"),
        (b"<meta charset=utf-16>caf\xc3\xa9", "", "café"),
        (b"Write <meta charset=gbk> in a caf\xe9.", "", "café."),
        (b"<meta charset=utf-8>caf\xe9", "", "café"),
        (b"<meta charset=latin1>caf\xc3\xa9", "", "café"),
        (f"<meta charset=koi8-r>{RUSSIAN}".encode(), "", RUSSIAN),
        (b"<meta charset=gbk>\xc3\xa9", "", "茅"),
        (b"caf\xc3\xa9 \xff", "", "café \ufffd"),
        (b"abc", "text/plain; charset=hz-gb-2312", "abc"),
        (b"\xef\xbb\xbfa\xff", "", "a\ufffd"),
        (b"caf\xe9", "text/plain; charset=x-user-defined", "café"),
        (b"\n  <meta charset=koi8-r>\xc4\xc1", "", "да"),
        ("проверка".encode(), "text/plain; charset=koi8-r", "проверка"),
        (b"\x1b$ and \x1b(0q", "", "\x1b$ and \x1b(0q"),
    ],
)
def test_the_mark_then_the_header_then_the_page_decide_unless_the_bytes_disagree(
    body, content_type, end
):
    assert decode(body, content_type).endswith(end)


@pytest.mark.parametrize("text", ["a b c\0\nd e\n", "a b cd\0\nd e\n", "abcde\0", "ab\0\0\0\0"])
def test_a_stray_zero_does_not_make_text_wide(text):
    assert decode(text.encode()) == text


def test_a_declaration_is_found_after_a_long_head():
    head = b"<head>" + b"<link rel=preload href=a.css>" * 100
    assert decode(head + b"<meta charset=koi8-r>\xc4\xc1").endswith("да")


def test_text_may_have_one_control_character_or_three_in_a_hundred():
    cases = [(10, 1, True), (10, 2, False), (1000, 30, True), (1000, 31, False)]
    for length, controls, expected in cases:
        assert is_text(("\x01" * controls).ljust(length, "a")) is expected
