"""Text that is drawn with no ink."""

from collections.abc import Iterator
from ctypes import byref, c_float
from typing import Any

import pypdfium2
from pypdfium2 import raw

from pi_web_research.reading.parsing.pdf.calls import unchecked

_get_object = unchecked(raw.FPDFPage_GetObject)
_get_type = unchecked(raw.FPDFPageObj_GetType)
_get_bounds = unchecked(raw.FPDFPageObj_GetBounds)
_get_render_mode = unchecked(raw.FPDFTextObj_GetTextRenderMode)


def hide_invisible_text(page: pypdfium2.PdfPage) -> bool:
    """Keep invisible text out of the page's next text layer. Gives whether there was any.

    It stays where it may be what OCR made of an image, or of letters that are drawn as shapes.
    """
    invisible, images, other_kinds = [], [], set()
    for index in range(raw.FPDFPage_CountObjects(page)):
        whole = _get_object(page.raw, index)
        for part, kind in _parts(whole):
            if kind == raw.FPDF_PAGEOBJ_IMAGE:
                images.append(_bounds(whole))
            elif _get_render_mode(part) == raw.FPDF_TEXTRENDERMODE_INVISIBLE:
                invisible.append((part, whole))
            else:
                other_kinds.add(kind)
    if other_kinds == {raw.FPDF_PAGEOBJ_PATH}:
        return False
    hidden = [part for part, whole in invisible if not _overlaps(_bounds(whole), images)]
    for part in hidden:
        raw.FPDFPageObj_SetIsActive(part, False)
    return bool(hidden)


def _parts(whole: Any) -> Iterator[tuple[Any, int]]:
    """The object and its kind, or for a group all that it holds."""
    if (kind := _get_type(whole)) != raw.FPDF_PAGEOBJ_FORM:
        yield whole, kind
        return
    for index in range(raw.FPDFFormObj_CountObjects(whole)):
        yield from _parts(raw.FPDFFormObj_GetObject(whole, index))


def _bounds(whole: Any) -> list[float]:
    edges = [c_float() for _ in range(4)]
    _get_bounds(whole, *map(byref, edges))
    return [edge.value for edge in edges]


def _overlaps(box: list[float], others: list[list[float]]) -> bool:
    left, bottom, right, top = box
    return any(a <= right and b <= top and c >= left and d >= bottom for a, b, c, d in others)
