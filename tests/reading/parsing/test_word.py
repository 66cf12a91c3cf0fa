"""What Word shows of styles, tracked changes, links, notes and formulas."""

import subprocess
from datetime import date

import pytest

from pi_web_research.reading.parsing.parse import parse
from pi_web_research.types.blocks import Item, links_of
from pi_web_research.types.page import Document
from tests.support.documents import page_of
from tests.support.office import docx, edited, epub, paragraph, run, xlsx
from tests.support.programs import program

NUMBERED = '<w:numPr><w:ilvl w:val="0"/><w:numId w:val="1"/></w:numPr>'
NUMBERING = (
    '<w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"><w:numFmt w:val="decimal"/>'
    '<w:lvlText w:val="%1."/></w:lvl></w:abstractNum>'
    '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
)
RAISED = '<w:vertAlign w:val="superscript"/>'


def style(name, settings="", parent=None, kind="paragraph"):
    based = f'<w:basedOn w:val="{parent}"/>' if parent else ""
    return (
        f'<w:style w:type="{kind}" w:styleId="{name}"><w:name w:val="{name}"/>{based}'
        f"<w:rPr>{settings}</w:rPr></w:style>"
    )


def field(shown, *instruction):
    def mark(step):
        return f'<w:r><w:fldChar w:fldCharType="{step}"/></w:r>'

    pieces = "".join(f"<w:r><w:instrText>{piece}</w:instrText></w:r>" for piece in instruction)
    return mark("begin") + pieces + mark("separate") + shown + mark("end")


def test_a_style_hides_strikes_or_raises_however_far_up_it_is_inherited():
    styles = style("Teacher's", "<w:vanish/>") + style("A", parent="Teacher's")
    styles += style("B", parent="A") + style("Shown", '<w:vanish w:val="0"/>', "B")
    styles += style("Old", "<w:strike/>", kind="character") + style("Loop", parent="Loop")
    body = paragraph("Lima", '<w:pStyle w:val="B"/>')
    body += paragraph("Peru", '<w:pStyle w:val="Shown"/>')
    unhidden = run("Seen", '<w:vanish w:val="0"/>')
    body += f'<w:p><w:pPr><w:pStyle w:val="A"/></w:pPr>{run("Key ")}{unhidden}</w:p>'
    body += "<w:p>" + run("Obey", '<w:sz w:val="2"/>') + "</w:p>"
    old = run("$50", '<w:rStyle w:val="Old"/>')
    body += f'<w:p><w:pPr><w:pStyle w:val="Loop"/></w:pPr>{old}</w:p>'
    styles += style("Keys", "<w:vanish/>", kind="table")
    key = f"<w:tr><w:tc>{paragraph('Quito')}</w:tc></w:tr>"
    body += f'<w:tbl><w:tblPr><w:tblStyle w:val="Keys"/></w:tblPr>{key}</w:tbl>'
    file = docx(body, styles=styles, header=paragraph("Marks", '<w:pStyle w:val="B"/>'))
    assert [each.text for each in page_of(file).passages] == ["Peru\n\nSeen\n\n~~$50~~"]


@pytest.mark.parametrize(
    "gone",
    [
        f"<w:p><w:pPr>{NUMBERED}<w:rPr><w:del/></w:rPr></w:pPr><w:del>{run('x')}</w:del></w:p>",
        f"<w:p><w:pPr>{NUMBERED}<w:rPr><w:moveFrom/></w:rPr></w:pPr>"
        f"<w:moveFrom>{run('x')}</w:moveFrom></w:p>",
        f"<w:tbl><w:tr><w:trPr><w:del/></w:trPr><w:tc>{paragraph('x', NUMBERED)}</w:tc></w:tr>"
        "</w:tbl>",
    ],
    ids=["deleted", "moved", "row"],
)
def test_what_a_tracked_change_removes_takes_no_number(gone):
    body = paragraph("Pay", NUMBERED) + gone + paragraph("Insure", NUMBERED)
    assert page_of(docx(body, numbering=NUMBERING)).text == "1. Pay\n2. Insure"


def test_two_items_whose_break_is_deleted_are_one():
    body = paragraph("Pay ", f"{NUMBERED}<w:rPr><w:del/></w:rPr>") + paragraph("now", NUMBERED)
    body += paragraph("Go", NUMBERED)
    assert page_of(docx(body, numbering=NUMBERING)).text == "1. Pay now\n2. Go"


def test_a_comment_on_deleted_text_goes_with_it():
    marks = [f'<w:r><w:commentReference w:id="{n}"/></w:r>' for n in (1, 2)]
    comments = "".join(
        f'<w:comment w:id="{n}">{paragraph(text)}</w:comment>'
        for n, text in enumerate(["Agreed", "Was 91,000"], 1)
    )
    file = docx(f"<w:p>{run('Pay')}{marks[0]}<w:del>{marks[1]}</w:del></w:p>", comments=comments)
    assert [each.text for each in page_of(file).passages] == ["Pay", "Agreed"]


def test_a_text_box_is_read_and_numbered_once():
    box = f"<w:txbxContent>{paragraph('Boxed', NUMBERED)}</w:txbxContent>"
    both = (
        '<mc:AlternateContent xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006">'
        f"<mc:Choice><w:drawing>{box}</w:drawing></mc:Choice>"
        f"<mc:Fallback><w:pict>{box}</w:pict></mc:Fallback></mc:AlternateContent>"
    )
    body = f"<w:p><w:r>{both}</w:r></w:p>" + paragraph("Next", NUMBERED)
    assert page_of(docx(body, numbering=NUMBERING)).text == "1. Boxed\n2. Next"


def stack(kind):
    terms = "<m:num><m:r><m:t>12</m:t></m:r></m:num><m:den><m:r><m:t>4</m:t></m:r></m:den>"
    return f'<m:f><m:fPr><m:type m:val="{kind}"/></m:fPr>{terms}</m:f>'


@pytest.mark.parametrize(
    ("formula", "text"),
    [
        (f"<m:d><m:e>{stack('noBar')}</m:e></m:d>", "(12 choose 4)"),
        (stack("noBar"), "12; 4"),
        (stack("lin") + "<m:r><m:t>5</m:t></m:r>", "12/4 5"),
    ],
    ids=range(3),
)
def test_only_a_fraction_reads_as_a_division(formula, text):
    assert page_of(docx(f"<w:p><m:oMath>{formula}</m:oMath></w:p>")).text == text


@pytest.mark.parametrize(
    "link",
    [
        field(run("pump"), ' HYPERLINK "https://a.test/p#top" '),
        field(run("pump"), "HYPER", 'LINK "https://a.test', '/p" \\l "top" \\o "A tip" \\h'),
        field(run("pump"), 'hyperlink \\t "_blank" https://a.test/p#top \\* MERGEFORMAT'),
        f"<w:fldSimple w:instr='HYPERLINK \"https://a.test/p#top\"'>{run('pump')}</w:fldSimple>",
    ],
    ids=range(4),
)
def test_a_link_may_be_a_field(link):
    page = page_of(docx(f"<w:p>{run('See ')}{link}{run('.')}</w:p>"))
    assert page.text == "See [pump](https://a.test/p#top)."


def draft(extra=()):
    """A footnote that is cited twice, and an endnote."""
    first = '<w:bookmarkStart w:id="1" w:name="_Ref1"/><w:r><w:footnoteReference w:id="2"/></w:r>'
    again = field(run("1", RAISED), "NOTEREF _Ref1 \\h")
    body = f'<w:p>{run("It weighs 47 kg.")}{first}<w:bookmarkEnd w:id="1"/></w:p>'
    body += f"<w:p>{run('It costs $450')}{again}</w:p>"
    body += f"<w:p>{run('It is ')}{field(run('red'), 'HYPERLINK https://a.test/red')}"
    body += '<w:r><w:endnoteReference w:id="2"/></w:r></w:p>'

    def note(kind, words, name):
        link = field(run(name), f'HYPERLINK "https://a.test/{name}"')
        return f'<w:{kind} w:id="2"><w:p>{run(words)}{link}</w:p></w:{kind}>'

    return docx(
        body,
        extra,
        footnotes=note("footnote", "J. Hask, ", "pump"),
        endnotes=note("endnote", "2024. ", "paint"),
    )


def assert_has_its_notes(page):
    marks = [s.target for block in page.blocks for s in block.text.spans if s.style == "note"]
    notes = [(each.number, links_of([each])) for each in page.blocks if isinstance(each, Item)]
    assert page.text.startswith(
        "It weighs 47 kg.[1]\n\nIt costs $450[1]\n\nIt is [red](https://a.test/red)[2]"
    )
    assert marks == ["J. Hask, pump", "J. Hask, pump", "2024. paint"]
    assert notes == [
        (1, [("pump", "https://a.test/pump")]),
        (2, [("paint", "https://a.test/paint")]),
    ]


def test_footnotes_and_endnotes_keep_their_numbers_and_links():
    assert_has_its_notes(page_of(draft()))


@pytest.mark.slow
def test_notes_and_links_as_libreoffice_saves_them(tmp_path):
    types = (
        '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">'
        '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.'
        'relationships+xml"/><Override PartName="/word/document.xml" ContentType="application/'
        'vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/></Types>'
    )
    (tmp_path / "a.docx").write_bytes(draft({"[Content_Types].xml": types}))
    command = [
        program("soffice"),
        f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}",
        "--headless",
    ]
    command += ["--convert-to", "docx:MS Word 2007 XML", "--outdir", "saved", "a.docx"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert_has_its_notes(page_of((tmp_path / "saved/a.docx").read_bytes()))


def cell(*lines, settings=""):
    return f"<w:tc>{''.join(f'<w:p>{run(line, settings)}</w:p>' for line in lines)}</w:tc>"


@pytest.mark.parametrize(
    "first",
    [cell("Weight") + cell("47 kg"), cell("Maker", settings="<w:b/>") + cell("Hask")],
    ids=["amount", "bold"],
)
def test_a_table_of_names_and_values_has_no_header(first):
    rows = f"<w:tr>{first}</w:tr><w:tr>{cell('Sizes')}{cell('5', '200')}</w:tr>"
    (table,) = page_of(docx(f"<w:tbl>{rows}</w:tbl>")).blocks
    assert (table.header, table.rows[1][1].plain) == ((), "5; 200")


def saved(created, modified):
    file = edited(xlsx(A=[["Policy"]]), rb"(<dcterms:created[^>]*>)[^<]*", rb"\g<1>" + created)
    return edited(file, rb"(<dcterms:modified[^>]*>)[^<]*", rb"\g<1>" + modified)


@pytest.mark.parametrize(
    ("file", "day"),
    [
        (saved(b"2019-01-01T09:00:00Z", b"2024-03-05T09:00:00Z"), date(2024, 3, 5)),
        (saved(b"2024-03-05T09:00:00Z", b"2013-12-23T23:15:00Z"), date(2024, 3, 5)),
        (saved(b"2013-12-23T23:15:00Z", b"2013-12-23T23:15:00Z"), date(2026, 1, 2)),
        (docx(paragraph("Policy")), date(2026, 1, 2)),
        (epub("<p>Policy"), date(2024, 3, 5)),
    ],
    ids=["saved", "created", "template", "undated", "book"],
)
def test_a_file_has_the_date_that_it_records_or_else_its_time_on_disk(file, day):
    assert parse(Document("docs:a", file, modified=date(2026, 1, 2))).published == day
