"""The few operations on a tree that every stage needs."""

import re
from functools import lru_cache

from lxml import etree

Element = etree._Element


def vocabulary(words: str) -> frozenset[str]:
    """A set of words, written as they would be read."""
    return frozenset(words.split())


REMOVED = "removed"
HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
BLOCKS = vocabulary(
    """address article aside blockquote body caption center dd details dialog div dl dt fieldset
    figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav
    noscript ol p pre section summary table tbody td tfoot th thead tr ul"""
)


_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# `has-sidebar` is no sidebar, `tag-social` is a post's subject, and `md:pt-[nav]` is a style.
_NOT_A_PURPOSE = re.compile(r"^(?:tag|category)-|(?:^|[-_])(?:has|with|no|not)[-_]|[:\[]")


def remove(element: Element) -> None:
    """Empty the element in place. Unlinking it would copy the text that follows, every time."""
    tag = "div" if element.tag in BLOCKS else REMOVED
    element.clear(keep_tail=True)
    element.tag = tag


def text_of(element: Element) -> str:
    """All the text inside the element, on one line."""
    text = etree.tostring(element, method="text", encoding="unicode", with_tail=False)
    return " ".join(text.split())


def spaced_text(element: Element) -> str:
    """As `text_of`, with a space at every tag, so that blocks do not run together."""
    return " ".join(" ".join(element.itertext()).split())


def names_of(element: Element) -> frozenset[str]:
    """The words in the element's class and id."""
    return words_of(f"{element.get('class', '')} {element.get('id', '')}")


def _words_of(names: str) -> frozenset[str]:
    """The lower-case words in class names: `sideBar top-ad` has four."""
    kept = (name for name in names.split() if not _NOT_A_PURPOSE.search(name))
    return frozenset(word.lower() for word in _WORD.findall(" ".join(kept)))


words_of = lru_cache(maxsize=1024)(_words_of)
