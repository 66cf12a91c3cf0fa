"""What is laid over a page or beside its text: links, stamps, tick boxes and line numbers."""

import pytest

from tests.support.documents import drawn, lines, page_of, pdf

PROSE = [
    "Terns fly far and rest little, and every year they",
    "come back to the very same beach, where some",
    "pairs have nested for three decades. The owls",
    "stay at home for all of the year, and hunt there.",
]
BODY = lines(*PROSE)
RETRACTED = "The page says that it has been retracted, so do not rely on what it reports."


def link(target):
    return f"<</Subtype/Link/Rect[81 697 115 712]/A<</S/URI/URI({target})>>>>"


@pytest.mark.parametrize(
    ("target", "text"),
    [
        ("https://b.test/x", "Terns [fly far](https://b.test/x) and rest."),
        ("annex.pdf", "Terns [fly far](https://a.test/guide/annex.pdf) and rest."),
        ("javascript:alert", "Terns fly far and rest."),
    ],
)
def test_a_link_annotation_links_the_words_under_it(target, text):
    assert page_of(pdf(lines("Terns fly far and rest."), annotations=[link(target)])).text == text


@pytest.mark.parametrize("matrix", ["1 0 0 1", ".97 .26 -.26 .97", ".7 .7 -.7 .7", "0 1 -1 0"])
def test_a_watermark_at_any_angle_warns_and_leaves_the_text_whole(matrix):
    mark = f"BT /B 40 Tf {matrix} 60 400 Tm (RETRACTED) Tj ET"
    body = f"q 1 0 0 1 0 -270 cm {BODY} Q"
    page = page_of(pdf(f"{body} {mark}", f"{mark} {body}"))
    assert page.warnings == (RETRACTED,)
    assert page.text.split("\n\n") == [" ".join(PROSE), "RETRACTED", " ".join(PROSE)]


@pytest.mark.parametrize(
    ("flags", "warnings"), [(4, (RETRACTED,)), (2, ())], ids=["seen", "hidden"]
)
def test_a_stamp_annotation_warns(flags, warnings):
    words = "BT /F 30 Tf 5 10 Td (RETRACTED) Tj ET"
    font = "/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>"
    stamp = f"<</Subtype/Stamp/F {flags}/Rect[100 300 350 350]/AP<</N 7 0 R>>>>"
    look = (
        f"<</Subtype/Form/BBox[0 0 250 50]/Resources<<{font}>>/Length {len(words)}>>"
        f"stream\n{words}\nendstream"
    )
    assert page_of(pdf(BODY, annotations=[stamp, look])).warnings == warnings


def test_a_running_footer_may_say_that_the_work_is_retracted():
    page = f"q 1 0 0 1 0 -270 cm {BODY} Q {drawn((50, 30, 'RETRACTED ARTICLE'))}"
    assert page_of(pdf(page, page, page)).warnings == (RETRACTED,)


def test_a_turned_column_heading_is_no_stamp():
    assert page_of(pdf(f"{BODY} BT /F 12 Tf 0 1 -1 0 60 400 Tm (Withdrawn) Tj ET")).warnings == ()


@pytest.mark.parametrize(
    "mark",
    ["150 698 m 160 708 l S 150 708 m 160 698 l S", "153 701 4 4 re f", drawn((152, 699, "X", 9))],
    ids=["cross", "dot", "typed"],
)
def test_a_drawn_box_is_ticked_or_not(mark):
    boxes = "50 698 10 10 re S 150 698 10 10 re S"
    text = page_of(pdf(f"{boxes} {mark} {drawn((66, 699, 'Present'), (166, 699, 'Absent'))}")).text
    assert text == "☐ Present ☒ Absent"


@pytest.mark.parametrize("x", [25, 400], ids=["left", "right"])
def test_line_numbers_stay_out(x):
    numbers = drawn(*((x, 700 - 14 * n, str(41 + n), 8) for n in range(len(PROSE))))
    assert page_of(pdf(f"{numbers} {BODY}")).text == " ".join(PROSE)


def test_a_tables_ranks_are_no_line_numbers():
    birds = enumerate(["Tern", "Owl", "Skua", "Gull"], 1)
    rows = [cell for n, bird in birds for cell in ((50, -14 * n, str(n)), (90, -14 * n, bird))]
    assert "| 3 | Skua |" in page_of(pdf(f"1 0 0 1 0 500 cm {drawn(*rows)}")).text
