"""A page's characters and their places, from PDFium."""

import math
import re
import sys
import unicodedata
from bisect import bisect_left
from collections import Counter
from ctypes import c_double, create_string_buffer
from functools import lru_cache, partial
from itertools import repeat

import pypdfium2
from pypdfium2 import raw

from pi_web_research.reading.parsing.pdf.runs import WORD_GAP

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, measured as a `Run` is."""

# Stands in for a character that is taken out, so that the others keep their indexes.
_GONE = "\0"
VISIBLE = re.compile(r"[^\s\0]")
_BLANK = re.compile("____+")  # A line to write on.
# TeX's bitmap fonts give their accents and ligatures the codes of control characters.
_ACCENTS = {
    accent: combining
    for combining, accents in {
        "\u0300": "`\x12",
        "\u0301": "´\x13",
        "\u0302": "ˆ^",
        "\u0303": "˜~",
        "\u0304": "¯ˉ\x16",
        "\u0306": "˘\x15",
        "\u0307": "˙",
        "\u0308": "¨\x7f",
        "\u030a": "˚\x17",
        "\u030b": "˝",
        "\u030c": "ˇ\x14",
        "\u0327": "¸\x18",
        "\u0328": "˛",
    }.items()
    for accent in accents
}
_ACCENT = re.compile(f"[{re.escape(''.join(_ACCENTS))}]")
_LIGATURES = dict(zip("\x0b\x0c\r\x0e\x0f\x1b\x1c\x1d\x1e\x1f", "ﬀﬁﬂﬃﬄ" * 2, strict=True))
_LIGATURE = re.compile(f"[{''.join(_LIGATURES)}](?:(?=[a-z])|(?<=[a-z]{{2}}.)(?!\n))")
_BOLD = re.compile(rb"bold|black|heavy|demi|-medi(?!um)|(?:cm|sf)(?:ss)?bx|cmb10", re.IGNORECASE)
_MONOSPACED = re.compile(
    rb"mono(?!type)|monl|courier|consol|menlo|(?:cm|sf)(?:sl|i)?tt", re.IGNORECASE
)


class Glyphs:
    """The characters of one page by index, turned so that most run from left to right."""

    def __init__(self, layer: pypdfium2.PdfTextPage) -> None:
        self._layer = layer
        self._handle = layer.raw
        self._matrix = raw.FS_MATRIX()
        self._rectangle = raw.FS_RECTF()
        self._doubles = c_double(), c_double(), c_double(), c_double()
        self._font = create_string_buffer(128)
        self.text = self._characters()
        samples = range(0, len(self.text), len(self.text) // 8 + 1)
        found = (VISIBLE.search(self.text, index) for index in samples)
        directions = Counter(self.type_at(each.start())[1] for each in found if each)
        self.direction = max(directions, key=directions.__getitem__, default=(1, 0))
        self.text = _BLANK.sub(lambda blank: " " * len(blank[0]), self.text)
        self.text = _LIGATURE.sub(lambda code: _LIGATURES[code[0]], self.text)
        if _ACCENT.search(self.text):
            self._compose_accents()

    def turn(self, left: float, bottom: float, right: float, top: float) -> Box:
        """A rectangle of the page, measured as runs are."""
        cos, sin = self.direction
        if cos == 1:
            return left, -top, right, -bottom
        x1, x2 = sorted((left * cos + bottom * sin, right * cos + top * sin))
        y1, y2 = sorted((left * sin - bottom * cos, right * sin - top * cos))
        return x1, y1, x2, y2

    def origin(self, index: int) -> tuple[float, float]:
        """Where a character starts on its baseline."""
        x, y, _, _ = self._doubles
        raw.FPDFText_GetCharOrigin(self._handle, index, x, y)
        cos, sin = self.direction
        if cos == 1:
            return x.value, -y.value
        return x.value * cos + y.value * sin, x.value * sin - y.value * cos

    def box(self, index: int) -> Box:
        """The room that a character takes in its line."""
        box = self._rectangle
        raw.FPDFText_GetLooseCharBox(self._handle, index, box)
        return self.turn(box.left, box.bottom, box.right, box.top)

    def drawn_boxes(self, start: int, end: int) -> list[Box]:
        """A tight box for each stretch of these characters that is drawn in one go, if several."""
        handle, (left, top, right, bottom) = self._handle, self._doubles
        count = raw.FPDFText_CountRects(handle, start, end - start)
        boxes = []
        for index in range(count if count > 1 else 0):
            raw.FPDFText_GetRect(handle, index, left, top, right, bottom)
            boxes.append(self.turn(left.value, bottom.value, right.value, top.value))
        return boxes

    def start_of_box(self, number: int, start: int, end: int) -> int:
        """The first character in a box of `drawn_boxes(start, end)`, which are numbered from 0."""
        count = partial(raw.FPDFText_CountRects, self._handle, start)
        return start + bisect_left(range(1, end - start), number + 1, key=count)

    def foot(self, index: int) -> float:
        """How far down a character's ink reaches."""
        left, right, bottom, top = self._doubles
        raw.FPDFText_GetCharBox(self._handle, index, left, right, bottom, top)
        return self.turn(left.value, bottom.value, right.value, top.value)[3]

    def type_at(self, index: int) -> tuple[float, tuple[int, int]]:
        """A character's size as shown, and the cosine and sine of its angle if that is square."""
        matrix = self._matrix
        raw.FPDFText_GetMatrix(self._handle, index, matrix)
        size = raw.FPDFText_GetFontSize(self._handle, index)
        a, b = matrix.a * size, matrix.b * size
        if a > 0 and not b:
            return max(abs(matrix.d * size), 1), (1, 0)
        along = math.hypot(a, b) or 1
        height = abs((a * matrix.d - b * matrix.c) * size) / along
        return max(height, 1), (round(a / along), round(b / along))

    def style_at(self, index: int) -> tuple[bool, bool]:
        """Whether a character is bold, and whether it is monospaced."""
        length = raw.FPDFText_GetFontInfo(self._handle, index, self._font, len(self._font), None)
        return _style_of(self._font.value if 0 < length <= len(self._font) else b"")

    def _characters(self) -> str:
        """The text, with each character at the index that PDFium knows it by."""
        count = self._layer.count_chars()
        text: str = self._layer.get_text_range()
        if len(text) == count:
            return text
        codes = map(raw.FPDFText_GetUnicode, repeat(self._handle), range(count))
        text = "".join([chr(code) if code <= sys.maxunicode else _GONE for code in codes])
        # Here U+0002 is a hyphen at a line's end, or else a symbol that its font does not name.
        is_hyphen = partial(raw.FPDFText_IsHyphen, self._handle)
        return re.sub("\x02", lambda mark: "\ufffe" if is_hyphen(mark.start()) else _GONE, text)

    def _compose_accents(self) -> None:
        """Make one character of a letter and the accent that is printed over or under it."""
        characters = list(self.text)
        for accent in _ACCENT.finditer(self.text):
            index, size = accent.start(), self.type_at(accent.start())[0]
            left, bottom, right, top = self._layer.get_charbox(index)
            y = top + size / 5 if accent[0] in "¸\x18˛" else bottom - size / 5
            under = self._layer.get_index((left + right) / 2, y, 0, 0)
            letter = (
                "" if under is None else characters[under].replace("ı", "i").replace("\x10", "i")
            )
            whole = unicodedata.normalize("NFC", letter + _ACCENTS[accent[0]])
            if letter.isalpha() and len(whole) == 1:
                characters[under] = whole
                self._take_out(characters, index, size)
        self.text = "".join(characters)

    def _take_out(self, characters: list[str], index: int, size: float) -> None:
        """Remove a character, and the spaces around it unless its neighbours stand apart."""
        start, end = index, index + 1
        while start and characters[start - 1] in f" \r\n{_GONE}":
            start -= 1
        while end < len(characters) and characters[end] in " \r\n":
            end += 1
        characters[start:end] = _GONE * (end - start)
        is_inside = start and end < len(characters)
        if is_inside and self.box(end)[0] - self.box(start - 1)[2] > WORD_GAP * size:
            characters[index] = " "


@lru_cache(maxsize=256)
def _style_of(font: bytes) -> tuple[bool, bool]:
    """Few PDFs state a font's weight or pitch rightly, but its name tells."""
    name = font.rpartition(b"+")[2]
    return bool(_BOLD.search(name)), bool(_MONOSPACED.search(name))
