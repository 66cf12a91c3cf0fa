"""PDF. A file only says where each character is drawn, so its structure is inferred from that."""

import re
import time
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
_BATCH_PAGES, _BATCH_SECONDS = 32, 0.1
_STAMP = 30  # A scan often has this much real text a page: its number, or the scanner's stamp.


def read_pdf(document: Document) -> Extract:
    """The content, or a `ReadError` that says whether the file is encrypted, scanned or broken."""
    url, has_symbol_font = document.url, _names_symbol_font(document.body)
    try:
        with closing(pypdfium2.PdfDocument(document.body)) as pdf:
            pdf.init_forms()
            sheets = list(_sheets(pdf, has_symbol_font))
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


def _sheets(pdf: pypdfium2.PdfDocument, has_symbol_font: bool) -> Iterator[Sheet]:
    """Each step is done for several pages in a row, which keeps it in the processor's caches."""
    may_be_form = bool(pdf.formenv) or len(pdf) <= _LONGEST_FORM
    for pages in _batches(pdf):
        texts = [page.get_textpage() for page in pages]
        layers = [TextLayer(Glyphs(text, has_symbol_font)) for text in texts]
        for page, layer in zip(pages, layers, strict=True):
            has_invisible = layer.has_invisible_text() and hide_invisible_text(page)
            shown = (
                TextLayer(Glyphs(page.get_textpage(), has_symbol_font)) if has_invisible else layer
            )
            yield _sheet(page, shown, may_be_form=may_be_form, has_invisible=has_invisible)
        for page in pages:
            page.close()  # With its text pages.


def _batches(pdf: pypdfium2.PdfDocument) -> Iterator[list[pypdfium2.PdfPage]]:
    """A few pages at a time. One that is slow to load is large in memory, and ends its batch."""
    pages, started = [], time.thread_time()
    for page in pdf:
        pages.append(page)
        if len(pages) == _BATCH_PAGES or time.thread_time() - started > _BATCH_SECONDS:
            yield pages
            pages, started = [], time.thread_time()
    yield pages


def _sheet(
    page: pypdfium2.PdfPage, layer: TextLayer, *, may_be_form: bool, has_invisible: bool
) -> Sheet:
    _, top, _, bottom = edges = layer.glyphs.turn(*page.get_bbox())
    runs, turned, is_cut = layer.runs(edges)
    if may_be_form:
        fill_in(runs, page, layer.glyphs)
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
