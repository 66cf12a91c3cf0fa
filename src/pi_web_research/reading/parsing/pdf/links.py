"""A page's hyperlinks, which are rectangles laid over its words."""

from collections.abc import Iterator
from ctypes import byref, c_int, c_ulong, create_string_buffer
from typing import Any

import pypdfium2
from pypdfium2 import raw

from pi_web_research.reading.parsing.hrefs import resolve
from pi_web_research.reading.parsing.pdf.calls import unchecked
from pi_web_research.reading.parsing.pdf.glyphs import Glyphs
from pi_web_research.reading.parsing.pdf.runs import Box

_LONGEST_ADDRESS = 8192  # Bytes.

_enumerate = unchecked(raw.FPDFLink_Enumerate)
_get_action = unchecked(raw.FPDFLink_GetAction)
_get_address = unchecked(raw.FPDFAction_GetURIPath)
_count_quads = unchecked(raw.FPDFLink_CountQuadPoints)
_get_quad = unchecked(raw.FPDFLink_GetQuadPoints)
_get_rectangle = unchecked(raw.FPDFLink_GetAnnotRect)


def links_on(page: pypdfium2.PdfPage, glyphs: Glyphs, url: str) -> Iterator[tuple[Box, str]]:
    """Each rectangle that leads out of the file, with its target. `url` is the file's own."""
    position, link, document = c_int(0), raw.FPDF_LINK(), page.pdf.raw
    address, room = create_string_buffer(_LONGEST_ADDRESS), c_ulong(_LONGEST_ADDRESS)
    while _enumerate(page.raw, byref(position), byref(link)):
        action = _get_action(link)
        if not action or not 0 < _get_address(document, action, address, room) <= _LONGEST_ADDRESS:
            continue
        if target := resolve(url, address.value.decode("utf-8", "replace")):
            yield from ((glyphs.turn(*edges), target) for edges in _rectangles(link))


def _rectangles(link: Any) -> Iterator[tuple[float, float, float, float]]:
    """A link that wraps may give a rectangle for each line, inside one that covers other words."""
    if count := _count_quads(link):
        quad = raw.FS_QUADPOINTSF()
        for index in range(count):
            _get_quad(link, index, byref(quad))
            xs, ys = (quad.x1, quad.x2, quad.x3), (quad.y1, quad.y2, quad.y3)
            yield min(xs), min(ys), max(xs), max(ys)
    elif _get_rectangle(link, byref(whole := raw.FS_RECTF())):
        (left, right), (bottom, top) = (
            sorted((whole.left, whole.right)),
            sorted((whole.bottom, whole.top)),
        )
        yield left, bottom, right, top
