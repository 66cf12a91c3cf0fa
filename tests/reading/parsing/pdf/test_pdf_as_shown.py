"""A PDF reads as it is shown, where that is not what it stores."""

import zlib

import pytest

from tests.support.documents import SCAN, drawn, lines, page_of, pdf

SHOWN = "Terns fly far, and they rest little on the way."
NOTICE = "Pages with invisible or cut-off text, which was not read: 1 of 2."
INKLESS = f"q 3 Tr {drawn((50, 600, 'Owls swim.'))} Q"


@pytest.mark.parametrize(
    "unseen",
    [
        INKLESS,
        f"q 3 Tr {drawn((290, 700, 'Owls swim.'))} Q",
        f"q 40 0 0 40 400 50 cm {SCAN} Q {INKLESS}",
        drawn((700, 700, "Owls swim.")),
        drawn((-200, 600, "Owls swim.")),
        drawn((50, -30, "Owls swim.")),
        drawn((50, 900, "Owls swim.")),
        "BT /F 12 Tf 0 1 -1 0 700 300 Tm (Owls swim.) Tj ET",
    ],
)
def test_text_that_nobody_sees_stays_out_with_a_notice(unseen):
    page = page_of(pdf(f"{lines(SHOWN)} {unseen}", lines("Gulls stay.")))
    assert (page.text, page.notice) == (f"{SHOWN}\n\nGulls stay.", NOTICE)


def test_invisible_text_stays_out_of_a_group_too():
    group = f"/Subtype/Form/BBox[0 0 612 792]/Length {len(INKLESS)}>>stream\n{INKLESS}\nendstream"
    body = pdf(f"{lines(SHOWN)} /G Do", fields=["/Rect[0 0 0 0]"])
    body = body.replace(b"/Type/Annot/Subtype/Widget/Rect[0 0 0 0]>>", group.encode())
    page = page_of(body.replace(b"/Resources<<", b"/Resources<</XObject<</G 6 0 R>>"))
    assert (page.text, bool(page.notice)) == (SHOWN, True)


@pytest.mark.parametrize("under", [f"q 612 0 0 792 0 0 cm {SCAN} Q", "50 600 60 9 re f"])
def test_what_ocr_made_of_an_image_or_of_shapes_is_read(under):
    page = page_of(pdf(f"{under} 3 Tr {lines(SHOWN)}"))
    assert (page.text, page.notice) == (SHOWN, None)


def test_a_line_that_runs_over_the_edge_is_read_whole():
    page = page_of(pdf(drawn((500, 700, SHOWN))))
    assert (page.text, page.notice) == (SHOWN, None)


def in_font(font, commands):
    """A file whose font M is the given one."""
    body = pdf(f"BT /F 12 Tf 50 700 Td {commands} ET")
    return body.replace(b"/Type1/BaseFont/Courier/Encoding/WinAnsiEncoding", font.encode())


DOSE = r"(Take 5 ) Tj /M 12 Tf (m) Tj /F 12 Tf (g if x ) Tj /M 12 Tf (\263 2) Tj"


@pytest.mark.parametrize(
    ("font", "text"),
    [
        ("/TrueType/BaseFont/Symbol", "Take 5 μg if x ≥ 2"),
        ("/TrueType/BaseFont/ABCDEF+SymbolMT/Encoding/WinAnsiEncoding", "Take 5 μg if x ≥ 2"),
        ("/Type1/BaseFont/Symbol", "Take 5 \N{MICRO SIGN}g if x ≥ 2"),
        ("/TrueType/BaseFont/SegoeUISymbol/Encoding/WinAnsiEncoding", "Take 5 mg if x ³ 2"),
    ],
)
def test_the_symbol_font_reads_as_shown(font, text):
    assert page_of(in_font(font, DOSE)).text == text


def test_the_symbol_font_may_be_named_among_packed_objects():
    packed = zlib.compress(b"9 0 <</BaseFont/Symbol>>")
    stream = b"8 0 obj<</Type/ObjStm/Length %d>>stream\n%b\nendstream endobj\n" % (
        len(packed),
        packed,
    )
    # PDFium reads the escaped name, which leaves the packed one as the only plain mention.
    body = in_font("/TrueType/BaseFont/S#79mbol", DOSE).replace(b"xref\n0", stream + b"xref\n0")
    assert page_of(body).text == "Take 5 μg if x ≥ 2"


def test_a_private_code_that_starts_a_word_is_no_bullet():
    font = "/Type1/BaseFont/OpenSymbol/Encoding<</Differences[109/uniF06D]>>"
    # Where the font is not installed, PDFium drops a string that holds only its missing glyph.
    assert page_of(in_font(font, "/M 12 Tf (mg) Tj /F 12 Tf ( a day) Tj")).text == "μg a day"
