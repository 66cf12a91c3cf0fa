"""Code, kept character for character."""

import re
from itertools import islice

from pi_web_research.reading.parsing.html.tree import BLOCKS, Element

_LANGUAGE = re.compile(r"(?:^|\s)(?:language|lang|highlight(?:-source)?)-([\w+#]{1,20})(?:\s|$)")
_NO_LANGUAGE = ("default", "none", "text", "plaintext")
_GUTTER = re.compile(r"(?:^|\s)(?:linenos?|linenodiv|gutter|line-?number|lnt?)(?:\s|$)")


def is_gutter(element: Element) -> bool:
    """Whether the element holds a listing's line numbers."""
    if not _GUTTER.search(element.get("class", "")):
        return False
    return "".join("".join(element.itertext()).split()).isdecimal()


def source_of(pre: Element) -> str:
    """The listing's lines, without their numbers."""
    parts: list[str] = []
    _collect(pre, parts)
    return "".join(parts).replace("\xa0", " ").rstrip().lstrip("\n")


def _collect(element: Element, parts: list[str]) -> None:
    if element.text:
        parts.append(element.text)
    for child in element:
        if child.tag == "br":
            parts.append("\n")
        elif not is_gutter(child):
            _collect(child, parts)
        # Some highlighters put each line in a block of its own, with no line feed.
        ended = not parts or parts[-1].endswith("\n") or (child.tail or "").startswith("\n")
        if child.tag in BLOCKS and not ended:
            parts.append("\n")
        if child.tail:
            parts.append(child.tail)


def language_of(pre: Element) -> str:
    """The language that the listing's highlighter names, if any."""
    around = reversed(list(islice(pre.iterancestors(), 2)))
    nearby = (element.get("class", "") for element in (*around, pre, *pre.iterchildren("code")))
    names = (match[1].lower() for classes in nearby if (match := _LANGUAGE.search(classes)))
    return next((name for name in names if name not in _NO_LANGUAGE), "")
