"""PDF. A file only says where each character is drawn, so its structure is inferred from that."""

import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from itertools import takewhile

import pypdfium2
from pypdfium2.raw import FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY, FPDF_PAGEOBJ_IMAGE

from pi_web_research.reading.parsing.dates import parse_date
from pi_web_research.reading.parsing.extract import Extract
from pi_web_research.reading.parsing.pdf.forms import fill_in
from pi_web_research.reading.parsing.pdf.glyphs import Glyphs
from pi_web_research.reading.parsing.pdf.invisible import hide_invisible_text
from pi_web_research.reading.parsing.pdf.margins import Sheet, take_running_lines
from pi_web_research.reading.parsing.pdf.paragraphs import blocks_of, typography_of
from pi_web_research.reading.parsing.pdf.runs import lines_of
from pi_web_research.reading.parsing.pdf.text_layer import TextLayer
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.blocks import Block, Heading, Place, Prose, Text
from pi_web_research.types.errors import ReadError
from pi_web_research.types.page import Document

_FILE_NAME = re.compile(
    r"(?i)^untitled|^\(anonymous\)|^microsoft word - |\.(?:docx?|pdf|dvi|tex|indd|html?)$"
)
_MAX_TITLE = 200
_SYMBOL_FONT = re.compile(rb"Symbol(?<=[/+]Symbol)(?:MT)?(?![a-zA-Z])")
_PACKED_OBJECTS = re.compile(rb"/ObjStm.{0,200}?stream\r?\n", re.DOTALL)
_LONGEST_PACK = 2**18  # Bytes. One holds a few hundred small objects.
# Pages. A longer file with no fields is no form, and looking through its links for text is slow.
_LONGEST_FORM = 50
_STAMP = 30  # A scan often has this much real text a page: its number, or the scanner's stamp.


def read_pdf(document: Document) -> Extract:
    """The content, or a `ReadError` that says whether the file is encrypted, scanned or broken."""
    url, has_symbol_font = document.url, _names_symbol_font(document.body)
    try:
        with closing(pypdfium2.PdfDocument(document.body)) as pdf:
            pdf.init_forms()
            sheets = [_read_page(pdf, n, has_symbol_font) for n in range(len(pdf))]
            title, created = (pdf.get_metadata_value(key) for key in ("Title", "CreationDate"))
    except (pypdfium2.PdfiumError, UnicodeError) as error:
        if getattr(error, "err_code", None) in (FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY):
            raise ReadError(f"{url} is an encrypted PDF. Use a copy with no password.") from None
        raise ReadError(f"{url} is a broken or incomplete PDF. Try another copy.") from None
    scanned = sum(sheet.is_scan for sheet in sheets)
    if scanned and all(sheet.is_scan or not (sheet.runs or sheet.turned) for sheet in sheets):
        raise ReadError(f"{url} is a scanned PDF: its pages are images. Run OCR on it first.")
    if not (blocks := tuple(_blocks(sheets))):
        raise ReadError(f"{url} is a PDF with no text.")
    if not title.strip() or _FILE_NAME.search(title):
        title = _title(blocks, sheets)
    counts = {
        "Pages that are images were not read": scanned,
        "Pages with invisible or cut-off text, which was not read": sum(
            n.has_unseen for n in sheets
        ),
    }
    notices = [f"{what}: {count} of {len(sheets)}." for what, count in counts.items() if count]
    return Extract(
        blocks=blocks,
        title=one_line(title, _MAX_TITLE),
        published=parse_date(created.removeprefix("D:")[:8]),
        notice=" ".join(notices) or None,
    )


def _names_symbol_font(body: bytes) -> bool:
    """Looking up each letter's font is slow, so it is done only in a file that names this one."""
    for packed in _PACKED_OBJECTS.finditer(body):
        with suppress(zlib.error):
            start = memoryview(body)[packed.end() :][:_LONGEST_PACK]
            if _SYMBOL_FONT.search(zlib.decompressobj().decompress(start, _LONGEST_PACK)):
                return True
    return bool(_SYMBOL_FONT.search(body))


def _read_page(pdf: pypdfium2.PdfDocument, index: int, has_symbol_font: bool) -> Sheet:
    with closing(pdf[index]) as page:  # Its text pages close with it.
        layer = TextLayer(glyphs := Glyphs(page.get_textpage(), has_symbol_font))
        if has_invisible := layer.has_invisible_text() and hide_invisible_text(page):
            layer = TextLayer(glyphs := Glyphs(page.get_textpage(), has_symbol_font))
        _, top, _, bottom = edges = glyphs.turn(*page.get_bbox())
        runs, turned, is_cut = layer.runs(edges)
        if pdf.formenv or len(pdf) <= _LONGEST_FORM:
            fill_in(runs, page, glyphs)
        length = sum(len(run.text) for run in runs) + sum(map(len, turned))
        is_scan = length <= _STAMP and any(page.get_objects([FPDF_PAGEOBJ_IMAGE]))
    return Sheet(runs, turned, top, bottom, is_scan, has_invisible or is_cut)


def _blocks(sheets: Sequence[Sheet]) -> Iterator[Block]:
    style = typography_of(sheet.runs for sheet in sheets)
    running = take_running_lines(sheets, style.size)
    for number, (sheet, new_lines) in enumerate(zip(sheets, running, strict=True), 1):
        place = Place(page=number)
        yield from blocks_of(sheet.runs, style, place)
        if sheet.turned:
            yield Prose(Text(style.unwrap(sheet.turned)), place=place)
        yield from (Prose(Text(line), place=place, marginal=True) for line in new_lines)


def _title(blocks: Sequence[Block], sheets: Sequence[Sheet]) -> str:
    """The largest heading on the first page with text, or else its first line."""
    first = takewhile(lambda block: block.place == blocks[0].place, blocks)
    if headings := [block for block in first if isinstance(block, Heading)]:
        return min(headings, key=lambda heading: heading.level).text.plain
    return next((lines_of(sheet.runs)[0][0].text for sheet in sheets if sheet.runs), "")
