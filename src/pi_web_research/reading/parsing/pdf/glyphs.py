"""A page's characters and their places, from PDFium."""

import math
import re
import sys
import unicodedata
from array import array
from collections import Counter
from collections.abc import Iterable
from ctypes import byref, c_double, c_ulong, c_void_p, create_string_buffer
from functools import lru_cache, partial
from itertools import compress, repeat

import pypdfium2
from pypdfium2 import raw

from pi_web_research.reading.parsing.pdf.calls import unchecked
from pi_web_research.reading.parsing.pdf.runs import WORD_GAP, Box
from pi_web_research.reading.parsing.symbol_font import BY_CODE, BY_PRIVATE_CODE

# Stands in for a character that is taken out, so that the others keep their indexes.
_GONE = "\0"
VISIBLE = re.compile(r"[^\s\0]")
_BLANK = re.compile("_____*")  # A line to write on.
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
# TeX overprints a slash to negate a relation. Its code is that of 6 if the font does not name it.
_NEGATED = re.compile("[\u0338/6][=<>≤≥∈⊂⊆≡∼≈]")
_PRIVATE = re.compile("[\uf020-\uf0ff]")
_ARABIC_WORD = re.compile("[\u0621-\u064a\u0671-\u06d3]{2,}")
_LETTER = "[0-9A-Za-zÀ-ӿ]"  # Latin, Greek or Cyrillic, or a digit.
_LONE_LETTERS = re.compile(rf" (?<=\s{_LETTER} ){_LETTER}\s")
# Kerning may keep two letters together, as in "To w n".
_SPACED_OUT = re.compile(rf"(?<!\S)(?:\S\S? )*{_LETTER} {_LETTER}(?: \S\S?)*(?!\S)")
_SPACED_WORD = re.compile(r"(?:[^\W\d] ){5}")
_NARROWEST_SPACE, _WIDEST_TRACKING = 0.21, 0.3  # In ems.
_TICK_BOXES = str.maketrans("□⊠☑", "☐☒☒")
_LEVEL = 0.15  # The sine of the steepest angle at which a line is only askew, as in a scan.
# Word's tick boxes and ticks, by the private codes that it gives them.
_WINGDINGS = dict(zip("\uf06f\uf0a8\uf078\uf0fd\uf0fe\uf0fb\uf0fc", "☐☐☒☒☒✗✓", strict=True))
_OTHER_WINGDINGS = re.compile(rb"Wingdings\W?[23]")
_SYMBOL_FONT = re.compile(rb"(?:\w{6}\+)?Symbol(?:MT)?(?![a-zA-Z])")
# The Symbol font has these characters too, so they may be what it shows and not what is stored.
_ALSO_SYMBOLS = "°±×·¬®"
# Read as its code, a rightly named micro sign would become "proportional to".
_STORED = re.compile(
    f"[{''.join(chr(code) for code in BY_CODE if code < 256 and chr(code) != 'µ')}]"
)
_NATIVE_UTF_32 = f"utf-32-{sys.byteorder[0]}e"
_LONGEST_FONT = 128  # Bytes in its name.
_BOLD = re.compile(rb"bold|black|heavy|demi|-medi(?!um)|(?:cm|sf)(?:ss)?bx|cmb10", re.IGNORECASE)
_MONOSPACED = re.compile(
    rb"mono(?!type)|monl|courier|consol|menlo|(?:cm|sf)(?:sl|i)?tt", re.IGNORECASE
)

_count_rects = unchecked(raw.FPDFText_CountRects)
_get_rect = unchecked(raw.FPDFText_GetRect)
_get_origin = unchecked(raw.FPDFText_GetCharOrigin)
_get_loose_box = unchecked(raw.FPDFText_GetLooseCharBox)
_get_tight_box = unchecked(raw.FPDFText_GetCharBox)
_get_matrix = unchecked(raw.FPDFText_GetMatrix)
_get_angle = unchecked(raw.FPDFText_GetCharAngle)
_get_font_size = unchecked(raw.FPDFText_GetFontSize)
_get_font_info = unchecked(raw.FPDFText_GetFontInfo)
_get_unicode = unchecked(raw.FPDFText_GetUnicode)
_is_generated = unchecked(raw.FPDFText_IsGenerated)
_is_hyphen = unchecked(raw.FPDFText_IsHyphen)
_get_text_object = unchecked(raw.FPDFText_GetTextObject)
_get_object_address = unchecked(raw.FPDFText_GetTextObject, c_void_p)
_get_render_mode = unchecked(raw.FPDFTextObj_GetTextRenderMode)


class Glyphs:
    """The characters of one page by index, turned so that most run from left to right.

    Its methods are called thousands of times a page, so they pass over `turn` if that is upright.
    """

    def __init__(self, layer: pypdfium2.PdfTextPage, has_symbol_font: bool) -> None:
        self._layer = layer
        self._handle = byref(layer.raw.contents)
        self._matrix = raw.FS_MATRIX()
        self._rectangle = raw.FS_RECTF()
        self._doubles = self._x, self._y, _, _ = c_double(), c_double(), c_double(), c_double()
        self._to_doubles = self._to_x, self._to_y, _, _ = tuple(map(byref, self._doubles))
        self._to_matrix, self._to_rectangle = byref(self._matrix), byref(self._rectangle)
        self._font, self._font_length = create_string_buffer(_LONGEST_FONT), c_ulong(_LONGEST_FONT)
        self.text = self._characters()
        samples = range(0, len(self.text), len(self.text) // 8 + 1)
        found = (VISIBLE.search(self.text, index) for index in samples)
        sampled = (self.type_at(each.start())[1] for each in found if each)
        directions = Counter(direction for direction in sampled if 0 in direction)
        self.direction = max(directions, key=directions.__getitem__, default=(1, 0))
        self._is_upright = self.direction[0] == 1
        if has_symbol_font:
            self._spell_symbols()
        self.text = _BLANK.sub(lambda blank: " " * len(blank[0]), self.text)
        self.text = _LIGATURE.sub(lambda code: _LIGATURES[code[0]], self.text)
        if _ACCENT.search(self.text):
            self._compose_accents()
        self.text = _NEGATED.sub(self._negated, self.text)
        self.text = _PRIVATE.sub(self._symbol, self.text)
        if _LONE_LETTERS.search(self.text):
            self.text = _SPACED_OUT.sub(self._without_tracking, self.text)
        if "⊠" in self.text or "☒" in self.text or "☑" in self.text:
            self.text = self.text.translate(_TICK_BOXES)  # Without these, a square is a bullet.
        if not self.text.isascii():
            self.text = _ARABIC_WORD.sub(self._in_reading_order, self.text)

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
        _get_origin(self._handle, index, self._to_x, self._to_y)
        if self._is_upright:
            return self._x.value, -self._y.value
        x, y, (cos, sin) = self._x.value, self._y.value, self.direction
        return x * cos + y * sin, x * sin - y * cos

    def box(self, index: int) -> Box:
        """The room that a character takes in its line."""
        box = self._rectangle
        _get_loose_box(self._handle, index, self._to_rectangle)
        return self.turn(box.left, box.bottom, box.right, box.top)

    def centre(self, index: int) -> float:
        """Halfway across a character's box."""
        if not self._is_upright:
            left, _, right, _ = self.box(index)
            return (left + right) / 2
        _get_loose_box(self._handle, index, self._to_rectangle)
        return float(self._rectangle.left + self._rectangle.right) / 2

    def right(self, index: int) -> float:
        """Where a character's box ends."""
        if not self._is_upright:
            return self.box(index)[2]
        _get_loose_box(self._handle, index, self._to_rectangle)
        right: float = self._rectangle.right
        return right

    def widths(self, spaces: list[tuple[int, int]]) -> list[float]:
        """For each stretch, how far apart the characters before and after it are."""
        if not self._is_upright:
            return [self.origin(end)[0] - self.right(start - 1) for start, end in spaces]
        handle, box, to_box = self._handle, self._rectangle, self._to_rectangle
        x, to_x, to_y = self._x, self._to_x, self._to_y
        widths = []
        for start, end in spaces:
            _get_loose_box(handle, start - 1, to_box)
            _get_origin(handle, end, to_x, to_y)
            widths.append(x.value - box.right)
        return widths

    def drawn_boxes(self, start: int, end: int) -> list[Box]:
        """A tight box for each stretch of these characters that is drawn in one go, if several."""
        if (count := _count_rects(self._handle, start, end - start)) < 2:
            return []
        handle, (left, top, right, bottom) = self._handle, self._doubles
        to_left, to_top, to_right, to_bottom = self._to_doubles
        boxes = []
        for index in range(count):
            _get_rect(handle, index, to_left, to_top, to_right, to_bottom)
            boxes.append((left.value, -top.value, right.value, -bottom.value))
        return boxes if self._is_upright else [self.turn(a, -d, c, -b) for a, b, c, d in boxes]

    def start_of_box(self, number: int, start: int, end: int) -> int:
        """The first character in a box of `drawn_boxes(start, end)`, which are numbered from 0."""
        # Counting takes as long as the stretch is, and most boxes are short.
        handle, low, high, length = self._handle, number, end - start, number + 1
        while high - low > 1:
            if _count_rects(handle, start, length) > number:
                high = length
            else:
                low = length
            length = 4 * low if 8 * low < high else (low + high) // 2
        return start + high - 1

    def foot(self, index: int) -> float:
        """How far down a character's ink reaches."""
        left, right, bottom, top = self._doubles
        to_left, to_right, to_bottom, to_top = self._to_doubles
        _get_tight_box(self._handle, index, to_left, to_right, to_bottom, to_top)
        if self._is_upright:
            return -bottom.value
        return self.turn(left.value, bottom.value, right.value, top.value)[3]

    def type_at(self, index: int) -> tuple[float, tuple[int, int]]:
        """A character's size as shown, and its direction: (1, 0) is upright, and (1, 1) slants."""
        matrix = self._matrix
        _get_matrix(self._handle, index, self._to_matrix)
        size = _get_font_size(self._handle, index)
        a, b = matrix.a * size, matrix.b * size
        if a > 0 and not b and (height := abs(matrix.d * size)) > 1:
            return height, (1, 0)
        along = math.hypot(a, b) or 1
        height = abs((a * matrix.d - b * matrix.c) * size) / along
        cos, sin = (0 if abs(n) < _LEVEL * along else int(math.copysign(1, n)) for n in (a, b))
        return max(height, 1), (cos, sin)

    def may_turn_between(self, first: int, last: int) -> bool:
        """Whether two characters stand at different angles. Slanted type has an angle too."""
        return bool(_get_angle(self._handle, first) != _get_angle(self._handle, last))

    def style_at(self, index: int) -> tuple[bool, bool]:
        """Whether a character is bold, and whether it is monospaced."""
        return _style_of(self._font_at(index))

    def is_inferred(self, index: int) -> bool:
        """Whether a character is no part of the file, but a space that PDFium put in a gap."""
        return bool(_is_generated(self._handle, index) == 1)

    def any_invisible(self, indexes: Iterable[int]) -> bool:
        """Whether any of these characters is drawn with no ink."""
        objects = map(_get_text_object, repeat(self._handle), indexes)
        return raw.FPDF_TEXTRENDERMODE_INVISIBLE in map(_get_render_mode, objects)

    def _characters(self) -> str:
        """The text, with each character at the index that PDFium knows it by."""
        count = self._layer.count_chars()
        text: str = self._layer.get_text_range()
        if len(text) == count:
            return text
        codes = array("I", map(_get_unicode, repeat(self._handle), range(count)))
        try:
            text = codes.tobytes().decode(_NATIVE_UTF_32, "surrogatepass")
        except UnicodeError:
            text = "".join([chr(code) if code <= sys.maxunicode else _GONE for code in codes])
        # Here U+0002 is a hyphen at a line's end, or else a symbol that its font does not name.
        is_hyphen = partial(_is_hyphen, self._handle)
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

    def _font_at(self, index: int) -> bytes:
        length = _get_font_info(self._handle, index, self._font, self._font_length, None)
        return self._font.value if 0 < length <= _LONGEST_FONT else b""

    def _symbol(self, code: re.Match[str]) -> str:
        font, (start, end) = self._font_at(code.start()), code.span()
        if b"Wingdings" in font and code[0] in _WINGDINGS and not _OTHER_WINGDINGS.search(font):
            return _WINGDINGS[code[0]]
        # LibreOffice draws both Symbol's letters and Wingdings' bullets in its own OpenSymbol.
        is_bullet = (
            self.text[start - 1 : start] in ("", "\n") and self.text[end : end + 1].isspace()
        )
        is_symbol = _SYMBOL_FONT.match(font) if is_bullet else b"Symbol" in font
        return code[0].translate(BY_PRIVATE_CODE) if is_symbol else code[0]

    def _in_reading_order(self, word: re.Match[str]) -> str:
        """An Arabic word's letters from right to left, as they are drawn.

        PDFium reverses a line letter by letter, and so the letters of a ligature too. That turns
        لا, "not", into ال, "the". A ligature's letters are all drawn in one place.
        """
        indexes = sorted(range(*word.span()), key=self.centre)
        return "".join(self.text[index] for index in reversed(indexes))

    def _without_tracking(self, letters: re.Match[str]) -> str:
        """PDFium takes the gaps in letter-spaced text for spaces, so that 145 reads as "1 4 5"."""
        spaces = [letters.start() + space.start() for space in re.finditer(" ", letters[0])]
        inferred = list(filter(self.is_inferred, spaces))
        size, characters = self.type_at(letters.start())[0], list(letters[0])
        widest = _WIDEST_TRACKING if _SPACED_WORD.match(letters[0]) else _NARROWEST_SPACE
        for index, gap in zip(inferred, self.widths([(n, n + 1) for n in inferred]), strict=True):
            is_level = abs(self.origin(index - 1)[1] - self.origin(index + 1)[1]) < 0.1
            if 0 < gap < widest * size and is_level:
                characters[index - letters.start()] = _GONE
        return "".join(characters)

    def _spell_symbols(self) -> None:
        """The Symbol font has no Latin letters, so an "m" in it is a mu that the file misnames."""
        indexes = list(map(re.Match.start, _STORED.finditer(self.text)))
        # The characters of one text object share a font, so one of each is asked for it.
        objects = list(map(_get_object_address, repeat(self._handle), indexes))
        samples = dict(zip(objects, indexes, strict=True))
        symbols = {each for each, at in samples.items() if _SYMBOL_FONT.match(self._font_at(at))}
        found = list(compress(indexes, map(symbols.__contains__, objects))) if symbols else []
        if any(self.text[index] not in _ALSO_SYMBOLS for index in found):
            characters = list(self.text)
            for index in found:
                characters[index] = characters[index].translate(BY_CODE)
            self.text = "".join(characters)

    def _negated(self, pair: re.Match[str]) -> str:
        """A slash and a relation as one character, if they are printed in one place."""
        index = pair.start()
        if abs(self.origin(index + 1)[0] - self.origin(index)[0]) > self.type_at(index)[0] / 4:
            return pair[0]
        return _GONE + unicodedata.normalize("NFC", f"{pair[0][1]}\u0338")

    def _take_out(self, characters: list[str], index: int, size: float) -> None:
        """Remove a character, and the spaces around it unless its neighbours stand apart."""
        start, end = index, index + 1
        while start and characters[start - 1] in f" \r\n{_GONE}":
            start -= 1
        while end < len(characters) and characters[end] in " \r\n":
            end += 1
        characters[start:end] = _GONE * (end - start)
        is_inside = start and end < len(characters)
        if is_inside and self.box(end)[0] - self.right(start - 1) > WORD_GAP * size:
            characters[index] = " "


@lru_cache(maxsize=256)
def _style_of(font: bytes) -> tuple[bool, bool]:
    """Few PDFs state a font's weight or pitch rightly, but its name tells."""
    name = font.rpartition(b"+")[2]
    return bool(_BOLD.search(name)), bool(_MONOSPACED.search(name))
