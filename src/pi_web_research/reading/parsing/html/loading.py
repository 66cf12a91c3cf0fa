"""Parsing HTML into a tree of bounded depth, with web components put together."""

import re
from collections import defaultdict
from collections.abc import Mapping
from html import escape
from typing import Any

from lxml import etree

from pi_web_research.reading.parsing.html.hidden import is_hidden_tag
from pi_web_research.reading.parsing.html.styles import hiding_names
from pi_web_research.reading.parsing.html.tree import (
    BLOCKS,
    NEVER_TEXT,
    SHADOW_ROOT,
    Element,
    storable,
)

# Browsers read on past these, while libxml2 drops the rest of the page.
_EARLY_END = re.compile(rb"</(?:body|html)\s*>", re.IGNORECASE)
# libxml2 stops at 256 levels, and Python's stack a little sooner. A page that deep first loses its
# bare wrappers, which leaves room for the tables and code inside them, and then every tag.
_TOO_DEEP = f"boolean({'/*' * 150})"
_WRAPPER_DEPTH = 40
_MAX_DEPTH = 80
_WRAPPERS = frozenset({"div", "span", "section", "font", "b", "i", "blockquote", "center"})
_RAW_TEXT = ("script", "style")
_STYLE_SHEET = re.compile(r"<style\b[^<>]*+>(.*?)(?:</style|\Z)", re.IGNORECASE | re.DOTALL)


def load(html: str) -> Element:
    """The page's tree, with all of its text however deep it was nested."""
    root = _shallow_tree(html)
    shadows = [each for each in root.iter("template") if each.get("shadowrootmode") is not None]
    for number, shadow in enumerate(shadows):
        _fill_slots(shadow, number)
    if shadows and root.xpath(_TOO_DEEP):
        return _shallow_tree(etree.tostring(root, method="html", encoding="unicode"))
    return root


def _fill_slots(shadow: Element, number: int) -> None:
    """Move a component's children into the slots of its template. Those with no slot are unseen."""
    host = next(shadow.iterancestors())
    own = (s for s in shadow.iter("slot") if next(s.iterancestors("template"), None) is shadow)
    slots = {slot.get("name", ""): slot for slot in reversed(list(own))}
    shadow.tag = SHADOW_ROOT
    shadow.set("number", str(number))
    if host.tag in ("head", "body"):
        return
    content: dict[str, list[Element]] = defaultdict(list)
    for child, text in [(None, host.text), *((child, child.tail) for child in host)]:
        if child is not None:
            child.tail = None
            if child is not shadow:
                content[child.get("slot", "")].append(child)
        if text and (text.strip() or content[""]):
            content[""].append(wrapper := etree.Element("slot"))
            wrapper.text = storable(text)
    host.text, host[:] = None, [shadow]
    for name, slot in slots.items():
        if content[name]:
            slot.text, slot[:] = None, content[name]


def _shallow_tree(html: str) -> Element:
    source = _EARLY_END.sub(b"", html.encode())
    parser = _parser(huge=False)
    root = etree.fromstring(source, parser)
    is_cut = any(error.type_name == "ERR_RESOURCE_LIMIT" for error in parser.error_log)
    if is_cut or (root is not None and root.xpath(_TOO_DEEP)):
        # `Any`, as lxml's stubs ask for methods that a target may leave out.
        target: Any = _Flattener(hiding_names("".join(_STYLE_SHEET.findall(html))))
        flattener = etree.HTMLParser(encoding="utf-8", huge_tree=True, target=target)
        flat = etree.fromstring(source, flattener)
        root = etree.fromstring(flat, _parser(huge=True))
    return etree.Element("html") if root is None else root


def _parser(*, huge: bool) -> etree.HTMLParser:
    return etree.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, collect_ids=False, huge_tree=huge
    )


class _Flattener:
    """A parser target that writes the page again without its deepest tags, or what they hide."""

    def __init__(self, hidden_names: set[str]) -> None:
        self._hidden_names = hidden_names
        self._out: list[str] = []
        self._closers: list[tuple[str, int, bool]] = []
        self._depth = 0
        self._muted = False
        self._raw = False

    def start(self, tag: str, attributes: Mapping[str, str], *_namespaces: object) -> None:
        # lxml also passes the namespaces when a wrapper, such as mutmut's, hides this signature.
        self._raw = tag in _RAW_TEXT
        hidden = tag in NEVER_TEXT or is_hidden_tag(tag, attributes, self._hidden_names)
        bare = tag in _WRAPPERS and not hidden
        # A style sheet holds no tags, and its rules apply from any depth.
        if self._raw or self._depth < (_WRAPPER_DEPTH if bare else _MAX_DEPTH):
            pairs = "".join(f' {name}="{escape(value)}"' for name, value in attributes.items())
            self._out.append(f"<{tag}{pairs}>")
            self._closers.append((f"</{tag}>", self._depth, self._muted))
            self._depth += 1
        else:
            gap = "<br>" if tag in BLOCKS or tag == "br" else ""
            self._out.append(gap)
            self._closers.append((gap, self._depth, self._muted))
            self._muted |= hidden

    def end(self, tag: str) -> None:
        self._raw = False
        closer, self._depth, self._muted = self._closers.pop()
        self._out.append(closer)

    def data(self, text: str) -> None:
        if self._raw:
            self._out.append(text)
        elif not self._muted:
            self._out.append(escape(text))

    def close(self) -> bytes:
        return "".join(self._out).encode()
