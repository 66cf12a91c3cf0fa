"""Stamps and watermarks that are laid over a page, such as "RETRACTED"."""

from contextlib import closing

import pypdfium2
from pypdfium2 import raw

from pi_web_research.reading.parsing.pdf.forms import shown_annotations
from pi_web_research.reading.parsing.pdf.margins import PrintedPage
from pi_web_research.reading.parsing.pdf.runs import TextRun
from pi_web_research.text.cleaning import one_line

_KINDS = (raw.FPDF_ANNOT_STAMP, raw.FPDF_ANNOT_WATERMARK)
_LARGE = 2  # Times the size of the body's type.
_SHORTEST = 4  # Characters. A drop cap or a large bracket lies beside other text too.


def take_stamps(page: PrintedPage, body_size: float) -> list[str]:
    """Take the watermarks off the page: large words that slant, or that lie over its text.

    Gives what they say, and what its annotations do.
    """
    least = _LARGE * body_size
    found = [run for run in page.turned if run.size > least]
    found += [run for run in page.runs if run.size > least and _lies_over(run, page.runs)]
    if found:
        page.runs = [run for run in page.runs if run not in found]
        page.turned = [run for run in page.turned if run not in found]
    return [*page.stamps, *filter(None, [" ".join(run.text for run in found)])]


def _lies_over(run: TextRun, others: list[TextRun]) -> bool:
    return len(run.text) >= _SHORTEST and any(
        other.size < run.size / _LARGE
        and run.baseline - 0.7 * run.size < other.baseline - other.size / 2 < run.baseline
        and other.left < run.right - run.size
        and run.left + run.size < other.right
        for other in others
    )


def stamped_words(page: pypdfium2.PdfPage, index: int) -> str:
    """What the stamps on the page with this index say.

    PDFium reads no annotation's text, so they are printed onto a copy of the page.
    """
    if not (stamps := {number for number, _, kind in shown_annotations(page) if kind in _KINDS}):
        return ""
    with closing(pypdfium2.PdfDocument.new()) as copy:
        copy.import_pages(page.pdf, [index])
        with closing(copy[0]) as plain:
            before = plain.get_textpage().get_text_range().splitlines()
            for number in reversed(range(raw.FPDFPage_GetAnnotCount(plain))):
                if number not in stamps:
                    raw.FPDFPage_RemoveAnnot(plain, number)
            raw.FPDFPage_Flatten(plain, raw.FLAT_NORMALDISPLAY)
        with closing(copy[0]) as printed:
            text = printed.get_textpage().get_text_range()
    for line in before:
        text = text.replace(line, "", 1)
    return one_line(text)
