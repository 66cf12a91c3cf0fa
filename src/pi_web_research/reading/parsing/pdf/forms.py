"""What was filled in on a form."""

from collections.abc import Callable, Iterator
from ctypes import POINTER, cast, create_string_buffer
from dataclasses import dataclass
from typing import Any

import pypdfium2
from pypdfium2 import raw

from pi_web_research.reading.parsing.pdf.glyphs import Glyphs
from pi_web_research.reading.parsing.pdf.runs import Box, TextRun, prefixed
from pi_web_research.reading.parsing.pdf.tick_boxes import TICKED, UNTICKED, beside, label_of
from pi_web_research.text.cleaning import one_line

_TICK_BOXES = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_CHOICES = (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
_HIDDEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_USUAL_SIZE = 10.0


@dataclass(frozen=True)
class FormField:
    """A field of a form, or a text box that was typed onto the page."""

    name: str
    value: str
    box: Box


def fill_in(runs: list[TextRun], fields: list[FormField]) -> None:
    """Put each field's value with its printed label, or else in its place under its own name."""
    printed, labels = list(runs), list(runs)
    ticks = [field.box for field in fields if field.value in (TICKED, UNTICKED)]
    for field in sorted(fields, key=lambda field: field.box[0]):
        left, top, right, bottom = field.box
        row = [box for box in ticks if box[1] < (top + bottom) / 2 < box[3]]
        if field.box in row and (label := label_of(field.box, row, printed)) in labels and label:
            labels.remove(label)
            prefixed(label, f"{field.value} ")
            continue
        if label := _label(field.box, labels):
            labels.remove(label)
        if not field.value:
            continue
        if label:
            label.text = f"{label.text.rstrip(' :…')}: {field.value}".replace("?: ", "? ")
            label.is_bold, label.parts = False, ()
        else:
            text = f"{field.name}: {field.value}" if field.name else field.value
            baseline = min(top + _USUAL_SIZE, bottom)
            runs.append(TextRun(text, left, right, baseline, _USUAL_SIZE, 0, 0))


def _label(box: Box, runs: list[TextRun]) -> TextRun | None:
    """The nearest run to the left of the box, or else the one just above it."""
    left, top, right, _ = box
    before = (run for run in beside(box, runs) if run.left < left)
    above = (
        run
        for run in runs
        if abs(top - run.baseline) < run.size and left - run.size < run.left < right
    )
    return max(before, key=lambda run: run.right, default=None) or next(above, None)


def fields_on(page: pypdfium2.PdfPage, glyphs: Glyphs) -> Iterator[FormField]:
    """The form's fields, and the text boxes with which people fill in a form that has none."""
    form = page.formenv
    for _, note, kind in shown_annotations(page):
        if form and kind == raw.FPDF_ANNOT_WIDGET:
            name = _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, note)
            name = name or _string(raw.FPDFAnnot_GetFormFieldName, form, note)
            value = _value(form, note)
        elif kind == raw.FPDF_ANNOT_FREETEXT:
            name, value = "", _string(raw.FPDFAnnot_GetStringValue, note, b"Contents")
        else:
            continue
        raw.FPDFAnnot_GetRect(note, place := raw.FS_RECTF())
        yield FormField(name, value, glyphs.turn(place.left, place.bottom, place.right, place.top))


def shown_annotations(page: pypdfium2.PdfPage) -> Iterator[tuple[int, Any, int]]:
    """The index, the handle and the kind of each annotation that is not hidden."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        note = raw.FPDFPage_GetAnnot(page, index)
        if not raw.FPDFAnnot_GetFlags(note) & _HIDDEN:
            yield index, note, raw.FPDFAnnot_GetSubtype(note)
        raw.FPDFPage_CloseAnnot(note)


def _value(form: Any, field: Any) -> str:
    """The value as it is shown, so none for a password."""
    kind = raw.FPDFAnnot_GetFormFieldType(form, field)
    if kind in _TICK_BOXES:
        return TICKED if raw.FPDFAnnot_IsChecked(form, field) else UNTICKED
    if kind in _CHOICES:
        options = range(raw.FPDFAnnot_GetOptionCount(form, field))
        if chosen := [n for n in options if raw.FPDFAnnot_IsOptionSelected(form, field, n)]:
            return ", ".join(_string(raw.FPDFAnnot_GetOptionLabel, form, field, n) for n in chosen)
    elif raw.FPDFAnnot_GetFormFieldFlags(form, field) & raw.FPDF_FORMFLAG_TEXT_PASSWORD:
        return ""
    return _string(raw.FPDFAnnot_GetFormFieldValue, form, field)


def _string(getter: Callable[..., int], *arguments: object) -> str:
    """PDFium gives a string's length when asked without a buffer, and then fills one."""
    buffer = create_string_buffer(getter(*arguments, None, 0))
    getter(*arguments, cast(buffer, POINTER(raw.FPDF_WCHAR)), len(buffer))
    return one_line(buffer.raw.decode("utf-16-le", "replace"))
