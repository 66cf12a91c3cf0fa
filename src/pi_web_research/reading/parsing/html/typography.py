"""What a page says by the position or the look of its text, written out in plain characters."""

import re
from itertools import islice

from lxml import etree

from pi_web_research.reading.parsing.html.declarations import Look, look_in
from pi_web_research.reading.parsing.html.formulas import grouped
from pi_web_research.reading.parsing.html.styles import Styles
from pi_web_research.reading.parsing.html.tree import (
    Element,
    Index,
    remove,
    replace_text,
    storable,
    text_after,
    text_before,
    text_of,
    vocabulary,
)

_CURRENCY = r"(?:[$€£¥₹₩₽₺₪]|\b(?:USD|EUR|GBP|CHF|CAD|AUD|kr|zł|Kč)\b)"
_PRICE = re.compile(rf"{_CURRENCY} ?\d[\d.,]*\Z")
_STARTS_AS_PRICE = re.compile(rf"{_CURRENCY} ?\d")
_CENTS = re.compile(rf"({_CURRENCY})?[.,]?(\d\d) ?({_CURRENCY})?")
_PRICE_IN_PARTS = re.compile(rf"{_CURRENCY} ?\d[\d.,]* ?[.,]? ?\d\d")
_CENTS_CLASSES = (".cents", "-cents", "_cents", "decimal", "decimals", "-fraction", ".align-top")
_MOST_PRICE_PARTS = 4
_DISCOUNT = re.compile(r"[-−]\d\d?%")
_EXPONENT = re.compile(r"[-−–+]?\d{1,3}")
_OWN_LINE = re.compile(r"(?:display: ?|(?<!\S)(?:d-)?)(?:block|flex)(?![\w-])")
_ORDINAL = re.compile(r"st|nd|rd|th|è?me|[eè]re?s?|nde|[oa]s")
# In other languages, one raised letter after a figure is the mark of a note, or a power.
_ORDINAL_LETTERS = {"fr": "e", "nl": "e", **dict.fromkeys(("es", "pt", "it", "gl"), "oa")}
_ABBREVIATION = re.compile(r"SM|MD|MC|[^\W\d_]{4,}.*|\[.*\]|[\W_]+")
_LONGEST_SCRIPT = 20  # Longer raised or lowered text is small print.
_LONGEST_LABEL = 40  # Longer text is part of a sentence.
_SLASHES = ("/", "⁄", "∕")
_STRUCTURAL = vocabulary("html body table thead tbody ul ol dl pre sup sub")
_EMPHASES = ("b", "strong", "i", "em", "u", "mark", "font", "wbr")
_CONTROLS = ("a", "button", "label")


def _looks(index: Index, styles: Styles) -> dict[Element, Look]:
    """The elements whose size, position or line has a meaning, by their tag, class or style."""
    named = index.named
    cents = (e for name in index.names if name.endswith(_CENTS_CLASSES) for e in named(name))
    looks: dict[Element, Look] = dict.fromkeys([*index.root.iter("small"), *cents], "cents")
    stacks = (e for e in named(".fraction") + named(".frac") if len(e) == 2)
    lower = [*named(".den"), *named(".denominator"), *(stack[1] for stack in stacks)]
    looks |= dict.fromkeys(lower, "denominator")
    return looks | {e: look for e, style in styles.items() if (look := look_in(style))}


def apply_looks(index: Index, styles: Styles) -> None:
    """Give text that CSS strikes, raises or lowers the tag that does the same."""
    for element, look in _looks(index, styles).items():
        if element.tag in _STRUCTURAL or not (len(element) or element.text):
            continue
        if look == "cents":
            _write_cents(element)
        elif look == "shifted":
            if _EXPONENT.fullmatch(text_of(element)) and text_before(element)[-1:].isdigit():
                element.tag = "sup"
        elif look == "denominator":
            _write_fraction(element)
        elif look == "s" or 0 < len(text_of(element)) <= _LONGEST_SCRIPT:
            for part in list(element) if element.tag == "tr" else [element]:
                wrapper = etree.Element(look)
                wrapper.text, part.text = storable(part.text or ""), None
                wrapper.extend(part)
                part.append(wrapper)


def _write_cents(element: Element) -> None:
    """A price is often a row of boxes, and the white space between those is not drawn."""
    row = element.getparent()
    if row is None or not _CENTS.fullmatch(text := text_of(element)):
        return
    is_row = element.tag != "small" and len(row) <= _MOST_PRICE_PARTS
    if is_row and _PRICE_IN_PARTS.fullmatch(text_of(row)) and text_of(row[-1]) == text:
        row.text = storable((row.text or "").strip())
        for part in row:
            part.tail = storable((part.tail or "").strip())
            if part.tag in ("div", "span") and not len(part):
                part.tag, part.text = "span", storable(text_of(part))
    if price := _as_cents(text, text_before(element), text_after(element)):
        replace_text(element, price)


def _write_fraction(denominator: Element) -> None:
    """A stacked fraction's bar is a border, and its slash is hidden, if it has one."""
    numerator = next(filter(text_of, islice(denominator.itersiblings(preceding=True), 3)), None)
    if numerator is None or text_of(numerator) in _SLASHES or text_of(denominator)[:1] in _SLASHES:
        return
    slash = "" if text_before(denominator).endswith(_SLASHES) else "/"
    space = " " if text_before(numerator)[-1:].isdigit() else ""
    replace_text(numerator, space + grouped(text_of(numerator)))
    replace_text(denominator, slash + grouped(text_of(denominator)))


def write_scripts(root: Element) -> None:
    """Write superscripts and subscripts so that 10³ does not read as 103."""
    for element in reversed(list(root.iter("sup", "sub"))):  # The inner ones first.
        text = text_of(element)
        if not text:
            continue
        before, after = text_before(element), text_after(element)
        if len(text) > _LONGEST_SCRIPT or element.find(".//a") is not None:
            if before[-1:].isdigit() and text[0].isdigit():
                element.text = storable(f" {element.text or ''}")
            continue
        if element.tag == "sub":
            written = _lowered(text, before, after)
        elif text.isdigit() and _is_numerator(element, before):
            written = f" {text}" if before[-1:].isdigit() else text
        else:
            written = _raised(text, before, after, root.get("lang", "")[:2].lower())
        is_open = written[-1].isalnum() and written.startswith(("^", "_"))
        runs_on = after[:1].isalnum() if is_open else (text[-1] + after[:1]).isdigit() and after
        padded = "".join(element.itertext())
        lead = " " * (written == text and padded[0].isspace())
        replace_text(element, lead + written + " " * bool(runs_on or padded[-1].isspace()))


def _is_numerator(sup: Element, before: str) -> bool:
    """As in 1 ¹/₂, and unlike 10⁶/100 ml, whose slash is followed by nothing lowered."""
    tail = (sup.tail or "").strip()
    is_stacked = tail in _SLASHES and sup.getnext() is not None
    return is_stacked or (tail.startswith(_SLASHES) and not before[-1:].isalnum())


def _raised(text: str, before: str, after: str, language: str) -> str:
    if price := _as_cents(text, before, after):
        return price
    if text == "TM":
        return "™"
    if text in ("o", "O") and re.match(r" ?[CF]\b", after):
        return "°"
    is_ordinal = _ORDINAL.fullmatch(text) or (
        before[-1:].isdigit() and text in _ORDINAL_LETTERS.get(language, "o")
    )
    is_power = text in ("+", "-", "−") or (before[-1:].isdigit() and text.isalpha())
    if is_ordinal or (_ABBREVIATION.fullmatch(text) and not is_power):
        return text
    return f"^{grouped(text)}"


def _lowered(text: str, before: str, after: str) -> str:
    if price := _as_cents(text, before, after):
        return price
    # H2O is how people write it, and search for it.
    is_plain = not before[-1:].isdigit() and (text.isdigit() or not before[-1:].isalnum())
    return text if is_plain or not text[0].isalnum() else f"_{grouped(text)}"


def _as_cents(text: str, before: str, after: str) -> str | None:
    """The two small digits that end a price, with a decimal mark before them."""
    cents = _CENTS.fullmatch(text)
    whole = re.search(r"\d[\d.,]*\Z", before)
    if not cents or not whole or re.search(r"[.,]\d\d\Z", before):
        return None
    currency = cents[1] or cents[3] or ""
    is_marked = currency or text[0] in ".," or re.match(rf"\s?{_CURRENCY}", after)
    if not (is_marked or _PRICE.search(before)):
        return None
    has_comma = text[0] == "," or re.search(r"\.\d{3}\Z", whole[0])
    mark = "" if whole[0][-1] in ".," else "," if has_comma else "."
    return f"{mark}{cents[2]} {currency}".rstrip()


def gather_readings(root: Element) -> None:
    """Move each ruby's readings behind its base text, which they would otherwise cut in pieces."""
    for ruby in list(root.iter("ruby")):
        parts = list(ruby.iter("rt"))
        reading = "".join(map(text_of, parts))
        for part in parts:
            remove(part)
        if reading:
            etree.SubElement(ruby, "rt").text = storable(f"{text_of(ruby)} ({reading})")


def _has_own_line(element: Element) -> bool:
    return bool(_OWN_LINE.search(f"{element.get('class')} {element.get('style')}"))


def are_apart(left: str, right: str, element: Element, neighbour: Element | None) -> bool:
    """Whether two texts with no space between them in the markup are two things on the screen.

    They meet at an edge of `element`, and `neighbour` is the element that touches it there. The
    style sheet that parts them is seldom at hand, so the texts themselves must tell.
    """
    if _STARTS_AS_PRICE.match(right):
        return left[-1].isdigit() or neighbour is not None
    if not right[0].isalnum():
        return bool(_DISCOUNT.fullmatch(right) and _PRICE.search(left))
    if left[-1] in "%€" and left[:-1].rstrip()[-1:].isdigit() and right[0].isdigit():
        return True
    tags = {element.tag, element.tag if neighbour is None else neighbour.tag}
    are_figures = left[-1].isdigit() and right[0].isdigit()
    if are_figures and not tags.isdisjoint(("s", "del", "strike", "ins")):
        return True
    if are_figures and any(e is not None and _has_own_line(e) for e in (element, neighbour)):
        return True
    if neighbour is None:
        is_label = element.tag not in _EMPHASES or bool(_PRICE.search(left))
        is_whole = " " in right or "badge" in element.get("class", "")
        return are_figures and is_label and is_whole and len(left) <= _LONGEST_LABEL
    parent = next(element.iterancestors())
    in_sentence = len(left) > _LONGEST_LABEL or bool((parent.text or "").strip())
    if tags.issubset(_CONTROLS):
        return True
    if are_figures and (left + right).isdigit():
        return not in_sentence and not (len(left + right) == 2 and bool(parent[2:3]))  # A counter.
    if are_figures:
        return len(left) <= _LONGEST_LABEL
    is_new_word = left[-1].isalpha() != right[0].isalpha() or (
        left[-1].islower() and right[0].isupper()
    )
    return is_new_word and not in_sentence and len(left) > 1 and len(right) > 1
