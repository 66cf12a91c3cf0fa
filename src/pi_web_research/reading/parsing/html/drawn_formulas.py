"""Formulas that KaTeX or MathJax drew with neither MathML nor their source beside them.

Their boxes are in the order of drawing, not of reading: KaTeX's three quarters is 4, then 3.
"""

import re
from collections.abc import Iterator
from itertools import zip_longest
from unicodedata import normalize

from lxml import etree

from pi_web_research.reading.parsing.html.formulas import (
    ACCENTS,
    IsHidden,
    grouped,
    linear,
    set_off,
)
from pi_web_research.reading.parsing.html.tree import (
    Element,
    Index,
    replace_text,
    storable,
    text_of,
    vocabulary,
)

_TOP = re.compile(r"(?:^|;)\s*top:\s*(-?\d*\.?\d+)em")
_NEEDLESS_SPACE = re.compile(r"(?<![\w)]) | (?![\w(√])")
_NEGATION = "\ue020"  # The stroke that KaTeX draws through the next sign.
_TOKENS = vocabulary("mi mn mo mtext ms")
_NODES = _TOKENS | vocabulary(
    """mrow texatom mstyle mfrac msqrt mroot msup msub msubsup mover munder munderover mtable mtr
    mtd mspace mphantom"""
)
# Where MathML has the operand that MathJax puts in a box of this name.
_PLACES = {"sub": 1, "under": 1, "sup": 2, "over": 2, "root": 2}
_GLYPH = re.compile(r"(?:^|\bmjx-c)([0-9A-F]{2,4}|1[0-9A-F]{4})\b")
_MATH_LETTER = re.compile(r"[ℎ\U0001d400-\U0001d7ff]")


def write_drawn_formulas(index: Index, is_hidden: IsHidden) -> None:
    """Call this after `write_formulas`, which leaves only text of the drawings that it can read."""
    for drawing in index.named(".katex-html") or index.named(".katex"):
        if len(drawing):
            text = _tidied(_katex(drawing, is_hidden))
            text = normalize("NFC", re.sub(f"{_NEGATION}(.)", "\\1\u0338", text))
            replace_text(drawing, set_off(drawing, text))
    for drawing in [
        *index.root.iter("mjx-container"),
        *index.named(".MathJax"),
        *index.named(".mjx-chtml"),
    ]:
        math = etree.Element("math")
        math.extend(node for _, node in _operands(drawing, is_hidden))
        if len(math):
            replace_text(drawing, set_off(drawing, linear(math, lambda _: False)))


def _katex(box: Element, is_hidden: IsHidden) -> str:
    """The box's text, with a space wherever one may be needed."""
    names = box.get("class", "").replace("katex-", "").split()
    if is_hidden(box) or "mathml" in names or "transparent" in box.get("style", ""):
        return " "
    if "mtable" in names:
        columns = filter(None, (_stack(column, is_hidden, from_top=True) for column in box))
        rows = (",\xa0".join(row) for row in zip_longest(*columns, fillvalue=""))
        return " " + ";\xa0".join(rows) + " "
    if "sqrt" in names:
        *degree, radicand = ("".join(_stack(part, is_hidden)) for part in box[:] or [box])
        return f" {_term(radicand)}^(1/{_term(degree[0])}) " if degree else f" √{_term(radicand)} "
    if "accent-body" in names:
        return ACCENTS.get(text_of(box), "")
    if "mfrac" in names:
        has_bar = any("frac-line" in inner.get("class", "") for inner in box.iter())
        terms = map(_term, reversed(_stack(box, is_hidden)))
        return f" {('/' if has_bar else ' choose ').join(terms)} "
    if "msupsub" in names or "op-limits" in names:
        return _scripts(box, is_hidden, has_base="op-limits" in names)
    inner = (_katex(child, is_hidden) + (child.tail or "") for child in box)
    text = (box.text or "").replace("\u200b", "") + "".join(inner)
    return f" {text} " if "mspace" in names or "vlist" in names else text


def _rows(box: Element) -> list[Element]:
    """The rows of the first stack in the box, from the bottom up."""
    stack = next((e for e in box.iter() if "vlist" in e.get("class", "").split()), box)
    rows = [row for row in stack if text_of(row).strip("\u200b")]
    return sorted(rows, key=_top, reverse=True)


def _stack(box: Element, is_hidden: IsHidden, *, from_top: bool = False) -> list[str]:
    return [_katex(row, is_hidden) for row in _rows(box)[:: -1 if from_top else 1]]


def _scripts(box: Element, is_hidden: IsHidden, *, has_base: bool) -> str:
    rows = _rows(box)
    texts = [_term(_katex(row, is_hidden)) for row in rows]
    if has_base:  # Its limits are in a smaller size.
        sizes = (any("mtight" in e.get("class", "") for e in row) for row in rows)
        base = next((n for n, is_small in enumerate(sizes) if not is_small), len(rows) // 2)
        marks = ["", *["_"] * base, "^"]
        texts = [*texts[base : base + 1], *texts[:base], *texts[base + 1 :]]
    else:  # Only a stack that reaches below the line has a second row in its table.
        reaches_below = len(box) and "vlist-t2" in box[0].get("class", "")
        is_lowered = len(rows) > 1 or (reaches_below and rows and _top(rows[0]) > -2.9)
        marks = ["_", "^"] if is_lowered else ["^"]
    return "".join(map("".join, zip(marks, texts, strict=False))) + " "


def _term(text: str) -> str:
    return grouped(_tidied(text))


def _tidied(text: str) -> str:
    return _NEEDLESS_SPACE.sub("", re.sub(" +", " ", text))


def _top(box: Element) -> float:
    found = _TOP.search(box.get("style", ""))
    return float(found[1]) if found else 0


def _operands(box: Element, is_hidden: IsHidden, place: int = 0) -> Iterator[tuple[int, Element]]:
    """The MathML that MathJax's boxes stand for, each node with its place among its parent's."""
    for child in box:
        name = _name(child)
        # With both limits, the base and the lower one are in a box that is no node of its own.
        is_inner = name == "munder" and _name(box) == "box"
        if name in _NODES and not is_inner and not is_hidden(child):
            yield place, _node(child, name, is_hidden)
        elif name != "surd" and not is_hidden(child):
            yield from _operands(child, is_hidden, _PLACES.get(name, place))


def _node(box: Element, name: str, is_hidden: IsHidden) -> Element:
    node = etree.Element(name)
    if name in _TOKENS:
        codes = (_GLYPH.search(e.get("data-c") or e.get("class", "")) for e in box.iter())
        text = text_of(box) or "".join(chr(int(code[1], 16)) for code in codes if code)
        text = _MATH_LETTER.sub(lambda letter: normalize("NFKC", letter[0]), text)
        node.text = storable(text.encode(errors="ignore").decode())
        return node
    placed = sorted(_operands(box, is_hidden), key=lambda each: each[0])
    parts = [part for _, part in placed if part.text != "√" or name not in ("msqrt", "mroot")]
    has_places = any(place for place, _ in placed)
    if name == "msubsup" and len(parts) == 2:  # MathJax 2 has this one name for all three.
        tops = [_top(row) for row in box.iterfind("*/*")] or [0]
        node.tag = "msub" if placed[1][0] == 1 or tops[-1] > tops[0] else "msup"
    elif name == "msubsup" and not has_places:
        parts[1:] = reversed(parts[1:])
    elif name == "mfrac" and _has_no_bar(box):
        node.set("linethickness", "0")
    node.extend(parts)
    return node


def _has_no_bar(fraction: Element) -> bool:
    is_svg = fraction.tag == "g"
    return fraction.find("rect") is None if is_svg else fraction.find("*[@atop]") is not None


def _name(box: Element) -> str:
    """MathJax names a box by an attribute in SVG, by its tag in version 3, and by a class in 2."""
    tag = str(box.tag)
    names = box.get("data-mml-node") or (tag if "-" in tag else box.get("class", ""))
    return names.partition(" ")[0].lower().removeprefix("mjx-")
