from datetime import date

import pytest

from tests.support.documents import SCAN, URL, lines, page_of, pdf, refusal_of


@pytest.mark.parametrize("content_type", ["application/octet-stream", "text/html", ""])
def test_a_pdf_is_found_by_content_and_its_passages_know_their_page(content_type):
    page = page_of(pdf(lines("Terns", "fly far."), "", lines("They weigh 100 g.")), content_type)
    assert page.text == "Terns fly far.\n\nThey weigh 100 g."
    assert [passage.page for passage in page.passages] == [1, 3]
    assert (page.url, page.title, page.published, page.notice) == (URL, "Terns", None, None)


def test_title_and_date_come_from_the_metadata():
    page = page_of(pdf(lines("Hi"), info="/Title(On  terns)/CreationDate(D:20240305101500Z)"))
    assert (page.title, page.published) == ("On terns", date(2024, 3, 5))


@pytest.mark.parametrize(
    ("info", "published"),
    [
        ("/CreationDate(D:20210305)/ModDate(D:20240607)", date(2021, 3, 5)),
        ("/ModDate(D:20240607120000+02'00')", date(2024, 6, 7)),
        ("/X(<xmp:CreateDate>2022-08-09T10:00:00Z</xmp:CreateDate>)", date(2022, 8, 9)),
        ("/CreationDate(D:20000101000000+00'00')/ModDate(D:20000101000000+00'00')", None),
        ("/CreationDate(soon)", None),
    ],
)
def test_the_date_is_when_the_file_was_made(info, published):
    assert page_of(pdf(lines("Hi"), info=info)).published == published


@pytest.mark.parametrize("title", ["Untitled", "Microsoft Word - a", "draft3.docx", " "])
def test_a_file_name_is_no_title(title):
    assert page_of(pdf(lines("Terns", "fly"), info=f"/Title({title})")).title == "Terns"


def test_a_long_title_is_cut_short():
    assert page_of(pdf(lines("Hi"), info=f"/Title({'a' * 201})")).title == "a" * 199 + "…"


def test_a_word_broken_over_two_lines_is_whole():
    assert page_of(pdf(lines("The long migra-", "tion ends."))).text == "The long migration ends."


@pytest.mark.parametrize(
    ("texts", "whole"),
    [
        (["See a.test/tern-", "facts now."], "See a.test/tern-facts now."),
        (["Get fonts-sil-", "gentium now."], "Get fonts-sil-gentium now."),
        (["Net-tools, or net-", "tools."], "Net-tools, or net-tools."),
        (["A [migra-", "tion], then."], "A [migration], then."),
    ],
)
def test_a_hyphen_that_belongs_to_a_name_stays(texts, whole):
    assert page_of(pdf(lines(*texts))).text == whole


def test_the_dots_in_a_table_of_contents_are_cut_short():
    page = page_of(pdf(lines("Terns . . . . . 4", "Owls.........12", "And so on....")))
    assert page.text == "Terns … 4\nOwls …12\nAnd so on...."


def test_text_is_not_markup():
    assert page_of(pdf(lines("# [a](b)"))).text == "\\# [a]\\(b)"


def test_scanned_pages_among_others_are_noted():
    page = page_of(pdf(f"{SCAN} {lines('x' * 31)}", SCAN, lines("End")))
    assert page.notice == "Pages that are images were not read: 1 of 3."


LOCKED = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'11' * 32}>/U<{'22' * 32}>>>/ID[<01><01>]"
BROKEN = "is a broken or incomplete PDF. Try another copy."
SCANNED = "is a scanned PDF: its pages are images. Run OCR on it first."


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (pdf(lines("Hi"), trailer=LOCKED), "is an encrypted PDF. Use a copy with no password."),
        (pdf(SCAN, ""), SCANNED),
        (pdf(f"{SCAN} {lines('x' * 30)}"), SCANNED),
        (pdf(""), "is a PDF with no text."),
        (pdf(lines("Hi"))[:60], BROKEN),
        (b"oops", BROKEN),
    ],
    ids=["encrypted", "scanned", "stamped", "blank", "cut", "no signature"],
)
def test_an_unreadable_pdf_says_why(body, message):
    assert refusal_of(body, "application/pdf") == ("unreadable", f"{URL} {message}")


def test_every_page_of_a_long_file_is_read_once_and_in_order():
    texts = [f"Tern {number} flies." for number in range(70)]
    page = page_of(pdf(*(f"1 0 0 1 0 -300 cm {lines(text)}" for text in texts)))
    assert [(each.page, each.text) for each in page.passages] == list(enumerate(texts, 1))
