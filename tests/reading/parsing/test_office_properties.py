"""For generated Office files: no crash, no visible word lost, and no figure invented."""

import csv
import io
import itertools
import re
import zipfile
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from pi_web_research.types.blocks import Heading, plain_text
from pi_web_research.types.errors import ReadError
from tests.support.documents import page_of
from tests.support.office import docx, epub, paragraph, pptx, run, shape, xlsx, zipped

seeded = settings(max_examples=30, derandomize=True, deadline=None, database=None)
# Every figure has three digits, so two that run together, as in "120 450", make a new one.
words = st.sampled_from(["tern", "Küste", "海鳥", "Gull"]) | st.integers(100, 999).map(str)
lines = st.lists(words, min_size=1, max_size=2)
TOKEN = re.compile(r"\d+(?: \d{3})*|[^\W\d]+")


def assert_reads(page, shown):
    """The page has the words and figures that are shown, and no others."""
    body = plain_text(block for block in page.blocks if not isinstance(block, Heading))
    assert set(TOKEN.findall(body)) == set(shown)


@st.composite
def word_paragraphs(draw):
    """A paragraph's XML, and the words that it shows."""
    xml, shown = "", []
    for word in draw(lines):
        visible = run(word, draw(st.sampled_from(["", "<w:b/>", "<w:i/>", "<w:strike/>"])))
        wrapper = draw(st.sampled_from(["ins", "moveTo", "smartTag", "hyperlink", "fldSimple"]))
        xml += draw(st.sampled_from([visible, f"<w:{wrapper}>{visible}</w:{wrapper}>"]))
        xml += draw(st.sampled_from(["", run("7", "<w:vanish/>"), f"<w:del>{run('8')}</w:del>"]))
        xml += draw(st.sampled_from([f"<w:r><w:{gap}/></w:r>" for gap in ("tab", "br", "cr")]))
        shown.append(word)
    return f"<w:p>{xml}</w:p>", shown


@seeded
@given(st.lists(st.lists(word_paragraphs(), min_size=1, max_size=2), min_size=1, max_size=4))
def test_word(groups):
    cells = ["".join(xml for xml, _ in group) for group in groups]
    row = "".join(f"<w:tc>{cell}</w:tc>" for cell in cells[1:])
    page = page_of(docx(f"{cells[0]}<w:tbl><w:tr>{row}</w:tr></w:tbl>"))
    assert_reads(page, [word for group in groups for _, shown in group for word in shown])


@seeded
@given(st.dictionaries(st.tuples(*[st.integers(0, 5)] * 2), lines, min_size=1, max_size=20))
def test_excel_and_csv(cells):
    rows = [["\n".join(cells.get((y, x), ())) or None for x in range(6)] for y in range(6)]
    csv.writer(file := io.StringIO()).writerows(rows)
    for page in page_of(xlsx(A=rows)), page_of(file.getvalue(), "text/csv"):
        assert_reads(page, itertools.chain(*cells.values()))


@seeded
@given(st.lists(st.tuples(lines, st.tuples(*[st.integers(0, 6)] * 4)), min_size=1, max_size=9))
def test_powerpoint(boxes):
    page = page_of(pptx("".join(shape(*texts, at=place) for texts, place in boxes)))
    assert_reads(page, [word for texts, _ in boxes for word in texts])


@seeded
@given(st.lists(lines, min_size=1, max_size=3))
def test_epub(chapters):
    page = page_of(epub(*(f"<p>{'<br/>'.join(chapter)}</p>" for chapter in chapters)))
    assert_reads(page, itertools.chain(*chapters))


FILES = docx(paragraph("Tern")), xlsx(A=[["Tern", 5]]), pptx(shape("Tern")), epub("<p>Tern")


@seeded
@given(st.sampled_from(range(len(FILES))), st.data())
def test_a_damaged_file_is_read_or_refused(number, data):
    with zipfile.ZipFile(io.BytesIO(FILES[number])) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    name = data.draw(st.sampled_from(sorted(parts)))
    start = data.draw(st.integers(0, len(parts[name])))
    parts[name] = parts[name][:start] + parts[name][start + data.draw(st.integers(1, 30)) :]
    with suppress(ReadError):
        assert page_of(zipped(parts)).text
