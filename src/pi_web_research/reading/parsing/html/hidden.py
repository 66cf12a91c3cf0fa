"""Removing what a visitor cannot see, since that is where orders to a model are planted."""

import re

from pi_web_research.reading.parsing.html.tree import (
    Element,
    conceals,
    is_concealed,
    names_of,
    remove,
    text_of,
    vocabulary,
)
from pi_web_research.reading.parsing.html.walls import is_shell

_NEVER_TEXT = vocabulary(
    """script style title svg canvas iframe object video audio select textarea datalist
    noembed noframes rp annotation-xml"""
)
_HIDING_CLASSES = vocabulary(
    """hidden hide d-none is-hidden invisible sr-only visually-hidden visuallyhidden
    screen-reader-text"""
)
_SHOWN_WHEN_WIDE = re.compile(r"\b(?:sm|md|lg|xl)[:-](?:block|flex|grid|inline|table)")
_PANEL_NAMES = vocabulary(
    "tab tabs tabbed tabpanel tabcontent pane accordion collapse collapsible faq spoiler"
)
# These are inherited or animated away, so they hide for good only on an element that is all text.
_FADED = re.compile(r"(?:^|;)(?:(?:font-size|opacity):0[a-z%]*|color:transparent)(?:!|;|$)")
_ANIMATED = re.compile(r"transform|transition|animation|background-clip")
_CSS_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_CSS_TOKEN = re.compile(r"([^{}]*+)([{}]|\Z)")
_SIMPLE_SELECTOR = re.compile(r"[a-z0-9]*([.#][\w-]+)")
_STREAMED = re.compile(r"S:[0-9a-f]+")  # React sends late parts of a page hidden, under such ids.
_ARTICLE = 200  # Less hidden text than this is a message, and not the page.
_NOTICE = 300  # A shorter <noscript> is a plea to turn scripts on; a longer one is the page.


def remove_unseen(root: Element) -> None:
    """Remove scripts, styles, and what neither shows nor opens on a click, as tabs do."""
    selectors = _hidden_selectors("".join(style.text or "" for style in root.iter("style")))
    for element in list(root.iter(*_NEVER_TEXT)):
        remove(element)
    controlled = {name for names in root.xpath("//@aria-controls") for name in names.split()}
    hidden = _outermost(root, selectors, controlled)
    largest = max(hidden, key=_paragraph_text, default=None)
    if largest is not None and _paragraph_text(largest) >= _ARTICLE and _is_waiting(root, hidden):
        hidden.remove(largest)
        hidden += _outermost(largest, selectors, controlled)
    for element in hidden:
        remove(element)


def _outermost(top: Element, selectors: set[str], controlled: set[str]) -> list[Element]:
    hidden = []
    stack = list(top)
    while stack:
        element = stack.pop()
        if _is_hidden(element, selectors) and not _opens(element, controlled):
            hidden.append(element)
        else:
            stack.extend(element)
    return hidden


def _paragraph_text(element: Element) -> int:
    return sum(len(text_of(paragraph)) for paragraph in element.iterdescendants("p"))


def _is_waiting(root: Element, hidden: list[Element]) -> bool:
    """Whether nothing shows but a placeholder, so that a script was to reveal the page."""
    skipped = {*hidden, *root.iter("nav", "header", "footer")}
    words: list[str] = []
    stack = [root]
    while stack and len(words) < _NOTICE:
        element = stack.pop()
        if element not in skipped:
            words += (element.text or "").split()
            stack.extend(reversed(element))
        words += (element.tail or "").split()
    return is_shell(" ".join(words))


def _is_hidden(element: Element, selectors: set[str]) -> bool:
    if element.tag == "template":
        return element.get("shadowrootmode") is None
    if element.tag == "noscript":
        return len(text_of(element)) < _NOTICE
    if element.tag == "body":
        return False
    attributes = dict(element.items())
    if "style" in attributes or "hidden" in attributes:
        is_leaf = not len(element)
        if is_concealed(attributes) or (is_leaf and _is_faded(attributes.get("style", ""))):
            return True
    if "id" in attributes and f"#{attributes['id']}" in selectors:
        return True
    classes = attributes.get("class", "")
    return not selectors.isdisjoint(classes.split()) and not _SHOWN_WHEN_WIDE.search(classes)


def _is_faded(style: str) -> bool:
    style = "".join(style.lower().split())
    return bool(_FADED.search(style)) and not _ANIMATED.search(style)


def _opens(element: Element, controlled: set[str]) -> bool:
    parent = element.getparent()
    name = element.get("id", "")
    return (
        element.get("role") == "tabpanel"
        or name in controlled
        or bool(_STREAMED.fullmatch(name))
        or not _PANEL_NAMES.isdisjoint(names_of(element))
        or (parent is not None and _is_panel_of(parent, element))
    )


def _is_panel_of(parent: Element, element: Element) -> bool:
    return element.tag in ("div", "section", "dd") and not _PANEL_NAMES.isdisjoint(names_of(parent))


def _hidden_selectors(css: str) -> set[str]:
    """Each class and `#id` that a top-level rule hides and no rule, at any width, shows."""
    hidden: set[str] = set()
    shown: set[str] = set()
    open_rules: list[str] = []
    for text, brace in _CSS_TOKEN.findall(_CSS_COMMENT.sub("", css)):
        if brace == "{":
            open_rules.append(text.rpartition(";")[2])
        elif open_rules:
            selectors = open_rules.pop()
            if not any(word in text for word in ("display", "visibility", ":-", ": -")):
                continue
            if not conceals(text):
                shown.update(re.findall(r"[.#][\w-]+", selectors))
            elif not open_rules:
                matches = (_SIMPLE_SELECTOR.fullmatch(s.strip()) for s in selectors.split(","))
                hidden.update(match[1] for match in matches if match)
    return {name.removeprefix(".") for name in hidden - shown} | _HIDING_CLASSES
