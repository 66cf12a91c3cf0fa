"""Stamps and watermarks that are laid over a page as annotations, such as "RETRACTED"."""

from contextlib import closing

import pypdfium2
from pypdfium2 import raw

from pi_web_research.text.cleaning import one_line

_KINDS = (raw.FPDF_ANNOT_STAMP, raw.FPDF_ANNOT_WATERMARK)
UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW


def stamped_words(page: pypdfium2.PdfPage, index: int) -> str:
    """What the stamps on the page with this index say.

    PDFium reads no annotation's text, so they are printed onto a copy of the page.
    """
    if not any(_is_stamp(page, n) for n in range(raw.FPDFPage_GetAnnotCount(page))):
        return ""
    with closing(pypdfium2.PdfDocument.new()) as copy:
        copy.import_pages(page.pdf, [index])
        with closing(copy[0]) as plain:
            before = plain.get_textpage().get_text_range().splitlines()
            for number in reversed(range(raw.FPDFPage_GetAnnotCount(plain))):
                if not _is_stamp(plain, number):
                    raw.FPDFPage_RemoveAnnot(plain, number)
            raw.FPDFPage_Flatten(plain, raw.FLAT_NORMALDISPLAY)
        with closing(copy[0]) as printed:
            text = printed.get_textpage().get_text_range()
    for line in before:
        text = text.replace(line, "", 1)
    return one_line(text)


def _is_stamp(page: pypdfium2.PdfPage, index: int) -> bool:
    note = raw.FPDFPage_GetAnnot(page, index)
    is_stamp = (
        raw.FPDFAnnot_GetSubtype(note) in _KINDS and not raw.FPDFAnnot_GetFlags(note) & UNSEEN
    )
    raw.FPDFPage_CloseAnnot(note)
    return is_stamp
