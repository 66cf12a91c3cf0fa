"""Parsing HTML into a tree of bounded depth, and the few operations that every stage needs."""

import re
from collections.abc import Mapping
from functools import lru_cache
from html import escape
from typing import Any

from lxml import etree
from lxml.html import HtmlElement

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

# Browsers read on past these, while libxml2 drops the rest of the page.
_EARLY_END = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)
# libxml2 stops at 256 levels. A page that deep first loses its bare wrappers, which leaves room
# for the tables and code inside them, and then every tag.
_WRAPPER_DEPTH = 40
_MAX_DEPTH = 80
_WRAPPERS = frozenset({"div", "span", "section", "font", "b", "i", "blockquote", "center"})
_RAW_TEXT = ("script", "style")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# `has-sidebar` is no sidebar, `tag-social` is a post's subject, and `md:pt-[nav]` is a style.
_NOT_A_PURPOSE = re.compile(r"^(?:tag|category)-|(?:^|[-_])(?:has|with|no|not)[-_]|[:\[]")


def load(html: str) -> Element:
    """The page's tree, with all of its text however deep it was nested."""
    source = _EARLY_END.sub("", html).encode()
    parser = _parser(huge=False)
    root = etree.fromstring(source, parser)
    if any(error.type_name == "ERR_RESOURCE_LIMIT" for error in parser.error_log):
        target: Any = _Flattener()  # lxml's stubs ask for methods that a target may leave out.
        flattener = etree.HTMLParser(encoding="utf-8", huge_tree=True, target=target)
        flat = etree.fromstring(source, flattener)
        root = etree.fromstring(flat, _parser(huge=True))
    return etree.Element("html") if root is None else root


def _parser(*, huge: bool) -> etree.HTMLParser:
    parser = etree.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=huge
    )
    # Readability needs this class, which lxml.html's own parser would look up in Python each time.
    parser.set_element_class_lookup(etree.ElementDefaultClassLookup(element=HtmlElement))
    return parser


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


class _Flattener:
    """A parser target that writes the page again without its deepest tags."""

    def __init__(self) -> None:
        self._out: list[str] = []
        self._closers: list[tuple[str, int, bool]] = []
        self._depth = 0
        self._muted = False

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        hidden = is_concealed(attributes)
        bare = tag in _WRAPPERS and not hidden
        if self._depth < (_WRAPPER_DEPTH if bare else _MAX_DEPTH):
            pairs = "".join(f' {name}="{escape(value)}"' for name, value in attributes.items())
            self._out.append(f"<{tag}{pairs}>")
            self._closers.append((f"</{tag}>", self._depth, self._muted))
            self._depth += 1
            self._muted |= tag in _RAW_TEXT
        else:
            gap = "<br>" if tag in BLOCKS or tag == "br" else ""
            self._out.append(gap)
            self._closers.append((gap, self._depth, self._muted))
            self._muted |= hidden or tag in _RAW_TEXT

    def end(self, tag: str) -> None:
        closer, self._depth, self._muted = self._closers.pop()
        self._out.append(closer)

    def data(self, text: str) -> None:
        if not self._muted:
            self._out.append(escape(text))

    def close(self) -> bytes:
        return "".join(self._out).encode()


_CONCEALING = re.compile(
    r"(?:^|;)(?:display:none|visibility:(?:hidden|collapse)"
    r"|(?:left|top|text-indent):-\d{4,}[a-z]*)(?:!important)?(?:;|$)"
)


def conceals(style: str) -> bool:
    """Whether the CSS declarations put an element out of sight."""
    return bool(style) and bool(_CONCEALING.search("".join(style.lower().split())))


def is_concealed(attributes: Mapping[str, str]) -> bool:
    """Whether an element's own attributes put it out of sight."""
    hidden = attributes.get("hidden") not in (None, "until-found")
    return hidden or conceals(attributes.get("style", ""))
