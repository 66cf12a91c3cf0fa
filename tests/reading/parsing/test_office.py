import subprocess
from datetime import date, time, timedelta

import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment
from openpyxl.styles import Font

from pi_web_research import Researcher, Settings
from tests.support.documents import URL, page_of, refusal_of
from tests.support.office import docx, edited, epub, paragraph, pptx, run, shape, xlsx, zipped
from tests.support.programs import program
from tests.support.server import Reply

PLANS = [("Plan", "Seats"), ("Pro", 5)]
PLANS_TEXT = "| Plan | Seats |\n| --- | --- |\n| Pro | 5 |"
OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
SYMBOL = '<w:rFonts w:ascii="Symbol"/>'
COLOURS = '<w:listEntry w:val="Red"/><w:listEntry w:val="Green"/>'


def field(kind, data):
    return (
        f'<w:r><w:fldChar w:fldCharType="begin"><w:ffData>{data}</w:ffData></w:fldChar></w:r>'
        f"<w:r><w:instrText> FORM{kind} </w:instrText></w:r>"
        '<w:r><w:fldChar w:fldCharType="end"/></w:r>'
    )


def math(tag, **arguments):
    inner = (f"<m:{k}><m:r><m:t>{v}</m:t></m:r></m:{k}>" for k, v in arguments.items())
    return f"<m:oMath><m:{tag}>{''.join(inner)}</m:{tag}></m:oMath>"


@pytest.mark.parametrize(
    ("runs", "text"),
    [
        (run("10") + run("6", '<w:vertAlign w:val="superscript"/>'), "10^6"),
        (run("10") + run("6", '<w:position w:val="8"/>'), "10^6"),
        (
            run("10") + run("6", '<w:rStyle w:val="Up"/>') + run("7", '<w:rStyle w:val="No"/>'),
            "10^6",
        ),
        (run("$50", "<w:strike/>") + run(" $35"), "~~$50~~ $35"),
        (run("Seen") + run(" not", "<w:vanish/>") + run(".", '<w:vanish w:val="0"/>'), "Seen."),
        (f"<w:del>{run('5')}</w:del><w:ins>{run('6')}</w:ins>", "6"),
        (f'{run("See table ")}<w:fldSimple w:instr="REF">{run("4")}</w:fldSimple>', "See table 4"),
        (run("Add 1") + math("f", num="3", den="4"), "Add 1 3/4"),
        (math("sSup", e="2", sup="n+1"), "2^(n+1)"),
        (math("rad", deg="", e="2"), "√2"),
        (math("rad", deg="3", e="2"), "2^(1/3)"),
        (math("nary", sub="0", sup="", e="x"), "∫_0 x"),
        (math("d", e="a+b"), "(a+b)"),
        (run("&lt;b&gt; [a](b)"), "\\<b> [a]\\(b)"),
        (run("5 ") + run("m", SYMBOL) + run("g ") + run("\uf0b3 2", SYMBOL), "5 μg ≥ 2"),
        (run("$50", "<w:dstrike/>"), "~~$50~~"),
        (run("5") + '<w:r><w:br w:type="page"/></w:r>' + run("6"), "5\n6"),
        (run("5") + "<w:r><w:tab/></w:r>" + run("200"), "5\n200"),
        (field("CHECKBOX", "<w:checkBox><w:checked/></w:checkBox>") + run(" Yes"), "☒ Yes"),
        (field("CHECKBOX", "<w:checkBox/>") + run(" No"), "☐ No"),
        (field("DROPDOWN", f'<w:ddList><w:result w:val="1"/>{COLOURS}</w:ddList>'), "Green"),
    ],
    ids=range(21),
)
def test_a_document_says_what_word_shows(runs, text):
    styles = "".join(
        f'<w:style w:type="character" w:styleId="{name}"><w:name w:val="{name}"/>'
        f"<w:rPr>{setting}</w:rPr></w:style>"
        for name, setting in {
            "Up": '<w:vertAlign w:val="superscript"/>',
            "No": "<w:vanish/>",
        }.items()
    )
    assert page_of(docx(f"<w:p>{runs}</w:p>", styles=styles)).text == text


def test_a_document_has_headings_tables_notes_and_margins():
    rows = ("".join(f"<w:tc>{paragraph(cell)}</w:tc>" for cell in row) for row in PLANS)
    body = paragraph("Costs", '<w:pStyle w:val="K"/>')
    body += f'<w:p>{run("It is cheap.")}<w:r><w:footnoteReference w:id="2"/></w:r></w:p>'
    body += f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in rows)}</w:tbl>"
    style = '<w:name w:val="Kapitel"/><w:pPr><w:outlineLvl w:val="1"/></w:pPr>'
    file = docx(
        body,
        styles=f'<w:style w:type="paragraph" w:styleId="K">{style}</w:style>',
        footnotes=f'<w:footnote w:id="2">{paragraph("Not on Sundays.")}</w:footnote>',
        header=paragraph("Draft") + paragraph("1"),
    )
    page = page_of(file)
    assert page.title == "Costs"
    assert page.text == f"## Costs\n\nIt is cheap.[1]\n\n{PLANS_TEXT}\n\n1. Not on Sundays."
    assert [each.text for each in page.passages if each.marginal] == ["Draft"]


def test_clauses_have_the_numbers_that_word_shows():
    def numbered(text, level=0, series=1):
        settings = f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{series}"/></w:numPr>'
        return paragraph(text, settings)

    levels = "".join(
        f'<w:lvl w:ilvl="{n}"><w:start w:val="{start}"/><w:numFmt w:val="{form}"/>'
        f'<w:lvlText w:val="{label}"/></w:lvl>'
        for n, (start, form, label) in enumerate(
            [(4, "decimal", "%1."), (1, "lowerLetter", "(%2)"), (14, "upperRoman", "%1.%3")]
        )
    )
    scheme = '<w:abstractNumId w:val="0"/>'
    numbering = (
        f'<w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>'
        f'<w:num w:numId="1">{scheme}</w:num><w:num w:numId="2">{scheme}'
        '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride></w:num>'
    )
    body = numbered("Pay") + numbered("Soon", 1) + numbered("Cash", 1) + paragraph("Then:")
    body += numbered("Go") + numbered("Far", 1) + numbered("Now", 2) + paragraph("Anew:")
    body += numbered("One", series=2) + numbered("Two", series=2)
    assert page_of(docx(body, numbering=numbering)).text == (
        "4. Pay\n   - (a) Soon\n   - (b) Cash\n\nThen:\n\n"
        "5. Go\n   - (a) Far\n     - 5.XIV Now\n\nAnew:\n\n1. One\n2. Two"
    )


def test_a_chart_reads_as_its_numbers():
    chart = (
        "<c:title><a:t>Sales</a:t></c:title><c:ser><c:tx><c:v>Share</c:v></c:tx>"
        '<c:cat><c:pt idx="1"><c:v>West</c:v></c:pt></c:cat>'
        '<c:val><c:formatCode>0%</c:formatCode><c:pt idx="1"><c:v>0.75</c:v></c:pt></c:val></c:ser>'
    )
    body = '<w:p><w:r><w:drawing><c:chart r:id="chart.xml"/></w:drawing></w:r></w:p>'
    assert page_of(docx(body, chart=chart)).text == (
        "Sales\n\n| Series | Category | Value |\n| --- | --- | --- |\n| Share | West | 75% |"
    )


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (0.125, "0.0%", "12.5%"),
        (1200, '"$"#,##0.00', "$1,200.00"),
        (-3.5, "#,##0.00 [$€-407];[Red]-#,##0.00 [$€-407]", "-3.50 €"),
        (date(2024, 3, 5), "d mmm yyyy", "5 Mar 2024"),
        (date(2024, 3, 5), "mm-dd-yy", "2024-03-05"),
        (time(14, 30), "h:mm AM/PM", "2:30 PM"),
        (timedelta(hours=30), "[h]:mm", "30:00"),
        (0.1 + 0.2, "General", "0.3"),
        (1234567890123, "General", "1234567890123"),
        (501, "00000", "00501"),
        (True, "General", "TRUE"),
        (CellRichText("10", TextBlock(InlineFont(vertAlign="superscript"), "6")), "@", "10^6"),
        (CellRichText("5 ", TextBlock(InlineFont(rFont="Symbol"), "m"), "g"), "@", "5 μg"),
        (-5, "0.0;[Red]0.0", "-5.0"),
        (-5, "0;[Red](0)", "(5)"),
        ("one_x000D_two", "General", "one two"),
    ],
    ids=range(16),
)
def test_a_cell_reads_as_it_is_shown(value, number_format, text):
    def change(book):
        book["A"]["A1"].number_format = number_format

    assert page_of(xlsx(change, A=[[value]])).passages[0].text == text


def test_a_cell_may_be_struck_out_or_hold_an_east_asian_date():
    def change(book):
        book["A"]["A1"].font = Font(strike=True)
        book["A"]["B1"].number_format = "0%"

    file = edited(xlsx(change, A=[[50, 45356]]), b'numFmtId="9"', b'numFmtId="31"')
    assert page_of(file).text.endswith("| ~~50~~ | 2024-03-05 |")


@pytest.mark.parametrize(("is_stale", "text"), [(True, "=1+2"), (False, "0")])
def test_a_zero_that_waits_to_be_calculated_is_no_result(is_stale, text):
    def change(book):
        book.calculation.fullCalcOnLoad = is_stale

    file = edited(xlsx(change, A=[["=1+2"]]), b"</f><v ?/?>(</v>)?", b"</f><v>0</v>")
    assert page_of(file).passages[0].text == text


def test_a_row_that_starts_late_keeps_its_columns():
    cells = [f"<w:tc>{paragraph(text)}</w:tc>" for text in ("Plan", "Seats", "5")]
    late = f'<w:tr><w:trPr><w:gridBefore w:val="1"/></w:trPr>{cells[2]}</w:tr>'
    file = docx(f"<w:tbl><w:tr>{cells[0]}{cells[1]}</w:tr>{late}</w:tbl>")
    assert page_of(file).text.endswith("|  | 5 |")


def test_a_charts_categories_keep_their_groups():
    def points(*values):
        return "".join(f'<c:pt idx="{n}"><c:v>{v}</c:v></c:pt>' for n, v in enumerate(values))

    levels = f"<c:lvl>{points('Q1', 'Q2')}</c:lvl><c:lvl>{points(2024)}</c:lvl>"
    chart = f"<c:ser><c:cat>{levels}</c:cat><c:val>{points(7, 8)}</c:val></c:ser>"
    body = '<w:p><w:r><w:drawing><c:chart r:id="chart.xml"/></w:drawing></w:r></w:p>'
    assert page_of(docx(body, chart=chart)).text.endswith("| 2024 Q1 | 7 |\n|  | 2024 Q2 | 8 |")


def test_every_sheet_is_read_with_its_titles_and_tables():
    def change(book):
        book["Sites"].merge_cells("A1:C1")
        book["Sites"].merge_cells("A4:A5")
        book["Plans"]["B2"].comment = Comment("Estimated", "")

    sites = [["Counts"], [], ["Coast", "Bay", 2024], ["North", "A", 1], [None, "B", 2], []]
    sites += [["South", "C", 3], [], *PLANS, [], ["Source: a survey."]]
    page = page_of(xlsx(change, Plans=PLANS, Empty=[], Sites=sites), url="docs:a.xlsx")
    assert page.text == (
        f"# Plans\n\n{PLANS_TEXT}\n\n# Sites\n\nCounts\n\n"
        "| Coast | Bay | 2024 |\n| --- | --- | --- |\n"
        f"| North | A | 1 |\n| North | B | 2 |\n| South | C | 3 |\n\n{PLANS_TEXT}\n\n"
        "Source: a survey."
    )
    assert [each.place.sheet for each in page.passages] == ["Plans", "Sites", "Plans"]
    assert (page.title, page.passages[2].text) == ("a.xlsx", "Comment on B2: Estimated")


def test_what_is_hidden_or_was_never_calculated_is_noted():
    def change(book):
        book["B"].sheet_state = "hidden"
        book["A"].row_dimensions[2].hidden = book["A"].column_dimensions["B"].hidden = True

    rows = [("Plan", "Cost", "Seats"), ("Old", 1, 1), ("Pro", 2, "=2+3")]
    page = page_of(xlsx(change, A=rows, B=PLANS))
    assert page.text == f"# A\n\n{PLANS_TEXT.replace('5', '=2+3')}"
    assert page.notice == (
        "Hidden rows were not read: 1. Hidden columns were not read: 1. "
        "Hidden sheets were not read: 1. "
        "Formulas that have no saved result are shown as written: 1."
    )


def test_slides_have_titles_lists_tables_and_notes():
    raised = '<a:r><a:t>10</a:t></a:r><a:r><a:rPr baseline="30000"/><a:t>6</a:t></a:r>'
    step = '<a:pPr><a:buAutoNum startAt="3"/></a:pPr><a:r><a:t>Go</a:t></a:r>'
    first = shape("Few", f'<a:pPr lvl="1"/>{raised}', "Many", role="body")
    first += shape("Terns", role="title") + shape("7", role="sldNum")
    rows = (
        "".join(f"<a:tc><a:p><a:r><a:t>{cell}</a:t></a:r></a:p></a:tc>" for cell in row)
        for row in PLANS
    )
    table = "".join(f"<a:tr>{row}</a:tr>" for row in rows)
    third = f"<p:grpSp>{shape('Grouped', step, step)}</p:grpSp>"
    third += f"<p:graphicFrame><a:tbl>{table}</a:tbl></p:graphicFrame>"
    notes = {1: shape("Say 4,200.", role="body") + shape("1", role="sldNum"), 3: shape("")}
    page = page_of(pptx(first, shape("Cut"), third, notes=notes, hidden=[2]))
    assert [(each.place.slide, each.heading, each.text) for each in page.passages] == [
        (1, "Terns", "- Few\n  - 10^6\n- Many"),
        (1, "Terns > Speaker's notes", "Say 4,200."),
        (3, "Slide 3", f"Grouped\n\n3. Go\n4. Go\n\n{PLANS_TEXT}"),
    ]
    assert (page.title, page.notice) == ("Terns", "Hidden slides were not read: 1.")


def test_a_book_is_read_in_its_own_order_and_with_its_styles():
    first = '<head><script/><link href="../a.css"/></head><h1>Terns</h1><p>10'
    first += '<span class="up">6</span><i class="gone">x</i> <a href="part%201.xhtml">birds</a></p>'
    last = '<?xml version="1.0" encoding="koi8-r"?><p>Совы</p>'.encode("koi8-r")
    css = ".up { position: relative; top: -0.33em } .gone { display: none }"
    page = page_of(epub(first, "", last, extra={"book/a.css": css}))
    assert (page.title, page.published) == ("Birds", date(2024, 3, 5))
    assert (page.text, page.links) == ("# Terns\n\n10^6 birds\n\nСовы", ())
    assert page.notice == "Chapters that are missing from the file: 1."


def locked(name):
    return {"META-INF/encryption.xml": f'<e><CipherReference URI="{name}"/></e>'}


def test_a_book_may_have_encrypted_fonts_and_large_images():
    extra = locked("book/a.otf") | {"book/a.png": bytes(31 * 2**20)}
    assert page_of(epub("<p>Terns", extra=extra)).text == "Terns"


def with_password(archive):
    flags = archive.index(b"PK\x01\x02") + 8
    return archive[:flags] + b"\x01" + archive[flags + 1 :]


@pytest.mark.parametrize(
    ("body", "cause", "words"),
    [
        (docx(paragraph("Hi"))[:200], "unreadable", "broken or incomplete"),
        (docx("<w:p>"), "unreadable", "broken or incomplete"),
        (zipped({"[Content_Types].xml": "<a/>"}), "unreadable", "broken or incomplete"),
        (docx(""), "unreadable", "has no text"),
        (docx("", {"word/a.xml": b" " * (31 * 2**20)}), "too_large", "30 MB after unpacking"),
        (OLE + "EncryptedPackage\0".encode("utf-16-le"), "unreadable", "is encrypted"),
        (with_password(docx("")), "unreadable", "is encrypted"),
        (epub("x", extra=locked("book/text/part%201.xhtml")), "unreadable", "is encrypted"),
        (OLE + "Workbook\0".encode("utf-16-le"), "unsupported", "(.xls), which is not read. Save"),
        (OLE, "unsupported", "old binary or encrypted"),
        (zipped({"mimetype": "vnd.oasis.opendocument.text"}), "unsupported", "Save it as .docx"),
        (zipped({"a.txt": "Hi"}), "unsupported", "is a ZIP archive"),
    ],
    ids=range(12),
)
def test_a_file_that_cannot_be_read_says_why(body, cause, words):
    found, message = refusal_of(body)
    assert (found, message.startswith(URL), words in message) == (cause, True, True)


def test_a_file_that_is_only_named_as_a_document_is_broken():
    assert "is a broken or incomplete .docx file" in refusal_of("oops", "", "docs:a.docx")[1]


async def test_a_workbook_is_read_from_the_web_whatever_it_is_called(server):
    server["/download"] = Reply(xlsx(Plans=PLANS), headers={"content-type": "text/html"})
    async with Researcher(
        "none", settings=Settings.isolated(allow_private="127.0.0.1")
    ) as researcher:
        assert PLANS_TEXT in (await researcher.read(f"{server.url}/download")).text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "suffix", "expected"),
    [
        ("a.html", "docx:MS Word 2007 XML", ["## Costs", "10^6", PLANS_TEXT]),
        ("a.html", "epub", ["10^6", "| Pro | 5 |"]),
        ("a.html", "pdf", ["# Costs", "10^6", PLANS_TEXT]),
        ("a.csv", "xlsx", ["| Pro | 12.50% | 2024-03-05 |"]),
        ("a.fodp", "pptx", ["# Terns", "## Speaker's notes\n\nSay 4,200."]),
    ],
)
def test_files_saved_by_libreoffice(tmp_path, source, suffix, expected):
    names = {"office": "office", "draw": "drawing", "text": "text", "presentation": "presentation"}
    standard = "urn:oasis:names:tc:opendocument:xmlns"
    spaces = " ".join(f'xmlns:{prefix}="{standard}:{name}:1.0"' for prefix, name in names.items())
    frame = (
        '<draw:frame presentation:class="{}" presentation:style-name="a"><draw:text-box>'
        "<text:p>{}</text:p></draw:text-box></draw:frame>"
    )
    sources = {
        "a.html": "<p>Terns<h2>Costs</h2><p>We saw 10<sup>6</sup> birds on the beach last year."
        "<table width=300><tr><th>Plan<th>Seats<tr><td align=center>Pro<td align=center>5</table>",
        "a.csv": "Plan,Share,Day\nPro,12.5%,2024-03-05\n",
        "a.fodp": f'<?xml version="1.0"?><office:document {spaces} office:version="1.2" '
        'office:mimetype="application/vnd.oasis.opendocument.presentation"><office:body>'
        f"<office:presentation><draw:page>{frame.format('title', 'Terns')}<presentation:notes>"
        f"{frame.format('notes', 'Say 4,200.')}</presentation:notes></draw:page>"
        "</office:presentation></office:body></office:document>",
    }
    (tmp_path / source).write_text(sources[source])
    filters = {"a.html": "HTML (StarWriter)", "a.csv": "CSV:44,34,76,1,,1033,false,true"}
    command = [
        program("soffice"),
        f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}",
        "--headless",
    ]
    command += [f"--infilter={filters[source]}"] if source in filters else []
    subprocess.run([*command, "--convert-to", suffix, source], cwd=tmp_path, check=True)
    text = page_of((tmp_path / f"a.{suffix.partition(':')[0]}").read_bytes()).text
    assert [part for part in expected if part not in text] == []
