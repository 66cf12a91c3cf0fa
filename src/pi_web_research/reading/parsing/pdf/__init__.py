"""PDF. A file only says where each character is drawn, so its structure is inferred from that.

`glyphs` and `drawings` read a page from PDFium, and `text_layer` makes runs of its characters.
`margins`, `line_numbers` and `stamps` take out what is no part of the text, and `layout` makes
blocks of the rest.
"""

import re
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import date
from itertools import takewhile

import pypdfium2
from pypdfium2.raw import FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY, FPDF_PAGEOBJ_IMAGE

from pi_web_research.reading.parsing.dates import parse_date
from pi_web_research.reading.parsing.extract import Extract
from pi_web_research.reading.parsing.pdf.drawings import Drawing
from pi_web_research.reading.parsing.pdf.forms import fields_on, fill_in
from pi_web_research.reading.parsing.pdf.glyphs import Glyphs
from pi_web_research.reading.parsing.pdf.invisible import hide_invisible_text
from pi_web_research.reading.parsing.pdf.layout import blocks_of
from pi_web_research.reading.parsing.pdf.line_numbers import take_line_numbers
from pi_web_research.reading.parsing.pdf.links import links_on
from pi_web_research.reading.parsing.pdf.margins import PrintedPage, take_running_lines
from pi_web_research.reading.parsing.pdf.runs import lines_of
from pi_web_research.reading.parsing.pdf.stamps import stamped_words, take_stamps
from pi_web_research.reading.parsing.pdf.text_layer import TextLayer
from pi_web_research.reading.parsing.pdf.tick_boxes import add_tick_boxes
from pi_web_research.reading.parsing.pdf.typography import typography_of
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.blocks import Block, Heading, Place, Prose, Text
from pi_web_research.types.errors import ReadError
from pi_web_research.types.page import Document

_FILE_NAME = re.compile(
    r"(?i)^untitled|^\(anonymous\)|^microsoft word - |\.(?:docx?|pdf|dvi|tex|indd|html?)$"
)
_MAX_TITLE = 200
_SYMBOL_FONT = re.compile(rb"Symbol(?<=[/+]Symbol)(?:MT)?(?![a-zA-Z])")
_STAMP = re.compile(rb"/Subtype\s*/(?:Stamp|Watermark)")
_TEXT_BOX = re.compile(rb"/FreeText")
_LINK = re.compile(rb"/URI")
_XMP_DATE = re.compile(rb"xmp:CreateDate(?:>|=[\"'])([\d-]{10})")
# Programs write these so that the same input always gives the same bytes.
_PLACEHOLDER_DATE = re.compile(r"D:(?:1980|2000)0101000000")
_PACKED_OBJECTS = re.compile(rb"/ObjStm.{0,200}?stream\r?\n", re.DOTALL)
_LONGEST_PACK = 2**18  # Bytes. One holds a few hundred small objects.
_BATCH_PAGES, _BATCH_SECONDS = 32, 0.1
_SCANNERS_TEXT = 30  # Characters of real text, such as a page number, that a scan may carry.


@dataclass(frozen=True)
class _Mentions:
    """The rare features that a file may use. Checking for them on every page would be slow."""

    symbol_font: bool
    stamps: bool
    text_boxes: bool
    links: bool


def read_pdf(document: Document) -> Extract:
    """The content, or a `ReadError` that says whether the file is encrypted, scanned or broken."""
    url = document.url
    try:
        with closing(pypdfium2.PdfDocument(document.body)) as pdf:
            pdf.init_forms()
            pages = list(_printed_pages(pdf, url, _mentions(document.body)))
            title, published = pdf.get_metadata_value("Title"), _date(pdf, document.body)
    except (pypdfium2.PdfiumError, UnicodeError) as error:
        if getattr(error, "err_code", None) in (FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY):
            raise ReadError(f"{url} is an encrypted PDF. Use a copy with no password.") from None
        raise ReadError(f"{url} is a broken or incomplete PDF. Try another copy.") from None
    scanned = sum(page.is_scan for page in pages)
    if scanned and all(page.is_scan or not (page.runs or page.turned) for page in pages):
        raise ReadError(f"{url} is a scanned PDF: its pages are images. Run OCR on it first.")
    blocks, labels = _content(pages)
    if not blocks:
        raise ReadError(f"{url} is a PDF with no text.")
    if not title.strip() or _FILE_NAME.search(title):
        title = _title(blocks, pages)
    partly_unseen = sum(page.has_unseen for page in pages)
    counts = {
        "Pages that are images were not read": scanned,
        "Pages with invisible or cut-off text, which was not read": partly_unseen,
    }
    notices = [f"{what}: {count} of {len(pages)}." for what, count in counts.items() if count]
    return Extract(
        blocks=blocks,
        title=one_line(title, _MAX_TITLE),
        published=published,
        labels=labels,
        notice=" ".join(notices) or None,
    )


def _date(pdf: pypdfium2.PdfDocument, body: bytes) -> date | None:
    """When the file was made. Its last change comes second, since a download may count as one."""
    created, changed = (pdf.get_metadata_value(key) for key in ("CreationDate", "ModDate"))
    if _PLACEHOLDER_DATE.match(created):
        return None
    # PDF 2.0 keeps its dates only in XMP. An embedded picture may have its own, which is older.
    return (
        _day(created)
        or parse_date(max(_XMP_DATE.findall(body), default=b"").decode())
        or _day(changed)
    )


def _day(stamp: str) -> date | None:
    return parse_date(stamp.removeprefix("D:")[:8]) or parse_date(stamp)


def _mentions(body: bytes) -> _Mentions:
    """Searches compressed objects too. If one cannot be read whole, it may hold any annotation."""
    patterns = {_SYMBOL_FONT, _STAMP, _TEXT_BOX, _LINK}
    found = {pattern for pattern in patterns if pattern.search(body)}
    for packed in _PACKED_OBJECTS.finditer(body):
        objects = b""
        with suppress(zlib.error):
            start = memoryview(body)[packed.end() :][:_LONGEST_PACK]
            objects = zlib.decompressobj().decompress(start, _LONGEST_PACK)
        found |= {pattern for pattern in patterns - found if pattern.search(objects)}
        if not 0 < len(objects) < _LONGEST_PACK:
            found |= {_STAMP, _TEXT_BOX, _LINK}
    return _Mentions(_SYMBOL_FONT in found, _STAMP in found, _TEXT_BOX in found, _LINK in found)


def _printed_pages(
    pdf: pypdfium2.PdfDocument, url: str, mentions: _Mentions
) -> Iterator[PrintedPage]:
    """Each step is done for several pages in a row, which keeps it in the processor's caches."""
    index = 0
    for pages in _batches(pdf):
        texts = [page.get_textpage() for page in pages]
        layers = [TextLayer(Glyphs(text, mentions.symbol_font)) for text in texts]
        for page, layer in zip(pages, layers, strict=True):
            printed = _printed_page(page, layer, url, mentions)
            if mentions.stamps and (words := stamped_words(page, index)):
                printed.stamps.append(words)
            yield printed
            index += 1
        for page in pages:
            page.close()  # With its text pages.


def _batches(pdf: pypdfium2.PdfDocument) -> Iterator[list[pypdfium2.PdfPage]]:
    """The pages, a few at a time. One that loads slowly takes much memory, so it ends a batch."""
    pages, started = [], time.thread_time()
    for page in pdf:
        pages.append(page)
        if len(pages) == _BATCH_PAGES or time.thread_time() - started > _BATCH_SECONDS:
            yield pages
            pages, started = [], time.thread_time()
    yield pages


def _printed_page(
    page: pypdfium2.PdfPage, layer: TextLayer, url: str, mentions: _Mentions
) -> PrintedPage:
    if has_invisible := layer.has_invisible_text() and hide_invisible_text(page):
        layer = TextLayer(Glyphs(page.get_textpage(), mentions.symbol_font))
    glyphs = layer.glyphs
    _, top, _, bottom = edges = glyphs.turn(*page.get_bbox())
    drawing = Drawing(page, glyphs.turn)
    links = list(links_on(page, glyphs, url)) if mentions.links else []
    runs, turned, is_cut = layer.runs(edges, drawing.linework, links)
    fields = list(fields_on(page, glyphs)) if page.formenv or mentions.text_boxes else []
    if drawing.shapes:
        add_tick_boxes(runs, drawing.shapes, [field.box for field in fields])
    if fields:
        fill_in(runs, fields)
    length = sum(len(run.text) for run in (*runs, *turned))
    is_scan = length <= _SCANNERS_TEXT and any(page.get_objects([FPDF_PAGEOBJ_IMAGE]))
    has_unseen = has_invisible or is_cut
    return PrintedPage(runs, drawing.linework, turned, [], top, bottom, is_scan, has_unseen)


def _content(pages: Sequence[PrintedPage]) -> tuple[tuple[Block, ...], tuple[str, ...]]:
    """The blocks, and the stamps and running lines, which may say that the work is retracted."""
    take_line_numbers([page.runs for page in pages])
    style = typography_of(page.runs for page in pages)
    stamps = [take_stamps(page, style.size) for page in pages]
    running = take_running_lines(pages, style.size)
    blocks: list[Block] = []
    labels: list[str] = []
    for index, own in enumerate(blocks_of(pages, style)):
        place = Place(page=index + 1)
        blocks += own
        if turned := [run.text for run in pages[index].turned]:
            blocks.append(Prose(Text(style.unwrap(turned)), place=place))
        new_stamps = [stamp for stamp in stamps[index] if stamp not in labels]
        blocks += (Prose(Text(stamp), place=place) for stamp in new_stamps)
        blocks += (Prose(Text(line), place=place, marginal=True) for line in running[index])
        labels += new_stamps + running[index]
    return tuple(blocks), tuple(labels)


def _title(blocks: Sequence[Block], pages: Sequence[PrintedPage]) -> str:
    """The largest heading on the first page with text, or else its first line."""
    first = takewhile(lambda block: block.place == blocks[0].place, blocks)
    if headings := [block for block in first if isinstance(block, Heading)]:
        return min(headings, key=lambda heading: heading.level).text.plain
    return next((lines_of(page.runs)[0][0].text for page in pages if page.runs), "")
