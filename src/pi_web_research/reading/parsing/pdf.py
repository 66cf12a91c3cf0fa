"""The text of a PDF, page by page."""

import re
from contextlib import closing

import pypdfium2
from pypdfium2.raw import FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY, FPDF_PAGEOBJ_IMAGE

from pi_web_research.reading.parsing.dates import parse_date
from pi_web_research.reading.parsing.extract import Extract
from pi_web_research.text.cleaning import one_line, without_controls
from pi_web_research.types.blocks import Place, Prose, Text
from pi_web_research.types.errors import ReadError
from pi_web_research.types.page import Document

# PDFium marks a hyphen at a line's end with this or with U+0002.
_BREAK = "\ufffe"
# Ligatures would defeat a search.
_SPELLED_OUT = str.maketrans(
    {"\x02": _BREAK, "\xad": "", "\xa0": " "}
    | {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"}
)
_BROKEN_WORD = re.compile(rf"(?<!\S)[^\s{_BREAK}]*+{_BREAK}\S*+")
_PLAIN_HALVES = re.compile(rf"\W*+([^\W\d_]++){_BREAK}([^\W\d_]++)(?:['’]s)?\W*+")
_COMPOUND = re.compile(r"\b\w++-\w++")
# The dots that lead to a page number are most of a table of contents.
_LEADER = re.compile(r" ?\.(?: ?\.){4,}+")
_FILE_NAME = re.compile(r"(?i)^untitled|^microsoft word - |\.(?:docx?|pdf|dvi|tex|indd)$")
_MAX_TITLE = 200
_STAMP = 30  # A scan often has this much real text a page: its number, or the scanner's stamp.


def read_pdf(document: Document) -> Extract:
    """The page, or a `ReadError` that says whether the file is encrypted, scanned or broken."""
    url = document.url
    try:
        with closing(pypdfium2.PdfDocument(document.body)) as pdf:
            read = [_read_page(pdf, index) for index in range(len(pdf))]
            title, created = (pdf.get_metadata_value(key) for key in ("Title", "CreationDate"))
    except (pypdfium2.PdfiumError, UnicodeError) as error:
        if getattr(error, "err_code", None) in (FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY):
            raise ReadError(f"{url} is an encrypted PDF. Use a copy with no password.") from None
        raise ReadError(f"{url} is a broken or incomplete PDF. Try another copy.") from None
    compounds = {word.lower() for text, _ in read for word in _COMPOUND.findall(text)}
    pages = [_rejoined(text, compounds) for text, _ in read]
    scanned = sum(is_scan for _, is_scan in read)
    if scanned and all(is_scan or not text for text, is_scan in read):
        raise ReadError(f"{url} is a scanned PDF: its pages are images. Run OCR on it first.")
    if not (text := "\n\n".join(filter(None, pages))):
        raise ReadError(f"{url} is a PDF with no text.")
    if not title.strip() or _FILE_NAME.search(title):
        title = text.partition("\n")[0]
    notice = f"Pages that are images were not read: {scanned} of {len(pages)}."
    blocks = (Prose(Text(text), place=Place(page=n)) for n, text in enumerate(pages, 1))
    return Extract(
        title=one_line(title, _MAX_TITLE),
        published=parse_date(created.removeprefix("D:")[:8]),
        notice=notice if scanned else None,
        blocks=tuple(blocks),
    )


def _read_page(pdf: pypdfium2.PdfDocument, index: int) -> tuple[str, bool]:
    """The page's text, and whether it is a scan."""
    with closing(pdf[index]) as page, closing(page.get_textpage()) as layer:
        text = without_controls(layer.get_text_range().translate(_SPELLED_OUT)).strip()
        is_scan = len(text) <= _STAMP and any(page.get_objects([FPDF_PAGEOBJ_IMAGE]))
    return _LEADER.sub(" …", text), is_scan


def _rejoined(text: str, compounds: set[str]) -> str:
    """A hyphen at a line's end stays in a URL, a code, or a word that has it elsewhere too."""

    def rejoin(word: re.Match[str]) -> str:
        halves = _PLAIN_HALVES.fullmatch(word[0])
        is_one_word = halves and "-".join(halves.groups()).lower() not in compounds
        return word[0].replace(_BREAK, "" if is_one_word else "-")

    return _BROKEN_WORD.sub(rejoin, text) if _BREAK in text else text
