"""The numbers and letters that a browser puts before a list's items."""

import re
from collections.abc import Iterator

from pi_web_research.reading.parsing.html.tree import Element

_INTEGER = re.compile(r"\s*([-+]?\d{1,9})")
_STYLE = re.compile(r"list-style(?:-type)?\s*:[^;]*?(lower|upper)-(alpha|latin|roman)")
_ROMAN_DIGITS = ("", "a", "aa", "aaa", "ab", "b", "ba", "baa", "baaa", "ac")
_ROMAN_PLACES = ((1000, "m--"), (100, "cdm"), (10, "xlc"), (1, "ivx"))


def numbered(element: Element) -> Iterator[tuple[Element, int | None]]:
    """Each child of a list, with its number if it has one."""
    step = 1 if element.get("reversed") is None else -1
    number = _integer(element, "start", 1 if step > 0 else len(element.findall("li")))
    for child in element:
        # Sloppy pages put an inner list beside the items, or wrap each item in a link or a box.
        if element.tag == "ol" and (child.tag == "li" or _stands_for_item(child)):
            number = _integer(child, "value", number)
            yield child, number
            number += step
        else:
            yield child, None


def _stands_for_item(child: Element) -> bool:
    return child.tag not in ("ol", "ul") and any(map(str.strip, child.itertext()))


def letters_of(item: Element, number: int) -> str:
    """Such as `b` or `IV`, when the item is not shown with a number that Markdown can write."""
    kinds = (_kind(each) for each in (item, next(item.iterancestors())))
    kind = next(filter(None, kinds), "1")
    return numeral(number, kind) or (str(number) if number < 0 else "")


def numeral(number: int, kind: str) -> str:
    """The number in letters (the kinds `a` and `A`) or Roman (`i`, `I`); else an empty string."""
    text = ""
    if kind in ("a", "A") and number > 0:
        text = _alphabetic(number)
    elif kind in ("i", "I") and 0 < number < 4000:
        text = "".join(
            _ROMAN_DIGITS[number // value % 10].translate(str.maketrans("abc", signs))
            for value, signs in _ROMAN_PLACES
        )
    return text.upper() if kind.isupper() else text


def _kind(element: Element) -> str:
    if not (style := _STYLE.search(element.get("style", "").lower())):
        return element.get("type", "")
    kind = "i" if style[2] == "roman" else "a"
    return kind.upper() if style[1] == "upper" else kind


def _alphabetic(number: int) -> str:
    before, last = divmod(number - 1, 26)
    return (_alphabetic(before) if before else "") + chr(ord("a") + last)


def _integer(element: Element, attribute: str, default: int) -> int:
    found = _INTEGER.match(element.get(attribute, ""))
    return int(found[1]) if found else default
