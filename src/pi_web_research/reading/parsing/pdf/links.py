"""A page's hyperlinks, which are rectangles laid over its words."""

from collections.abc import Iterator
from ctypes import byref, c_int, create_string_buffer
from typing import Any

import pypdfium2
from pypdfium2 import raw

from pi_web_research.reading.parsing.hrefs import resolve
from pi_web_research.reading.parsing.pdf.glyphs import Glyphs
from pi_web_research.reading.parsing.pdf.runs import Box


def links_on(page: pypdfium2.PdfPage, glyphs: Glyphs, url: str) -> Iterator[tuple[Box, str]]:
    """Each rectangle that leads out of the file, with its target. `url` is the file's own."""
    position, link, document = c_int(0), raw.FPDF_LINK(), page.pdf.raw
    while raw.FPDFLink_Enumerate(page.raw, byref(position), byref(link)):
        action = raw.FPDFLink_GetAction(link)
        if action and (length := raw.FPDFAction_GetURIPath(document, action, None, 0)):
            address = create_string_buffer(length)
            raw.FPDFAction_GetURIPath(document, action, address, length)
            if target := resolve(url, address.value.decode("utf-8", "replace")):
                yield from ((glyphs.turn(*edges), target) for edges in _rectangles(link))


def _rectangles(link: Any) -> Iterator[tuple[float, float, float, float]]:
    """A link that wraps may give a rectangle for each line, inside one that covers other words."""
    count, corners, whole = raw.FPDFLink_CountQuadPoints(link), raw.FS_QUADPOINTSF(), raw.FS_RECTF()
    for index in range(count):
        raw.FPDFLink_GetQuadPoints(link, index, corners)
        xs, ys = (corners.x1, corners.x2, corners.x3), (corners.y1, corners.y2, corners.y3)
        yield min(xs), min(ys), max(xs), max(ys)
    if not count and raw.FPDFLink_GetAnnotRect(link, whole):
        xs2, ys2 = sorted((whole.left, whole.right)), sorted((whole.bottom, whole.top))
        yield xs2[0], ys2[0], xs2[1], ys2[1]
