"""Removing what a visitor cannot see, since that is where orders to a model are planted."""

import re

from lxml import etree

from pi_web_research.reading.parsing.html.styles import NEVER_TEXT, Sheet, read_sheet
from pi_web_research.reading.parsing.html.tree import (
    Element,
    names_of,
    remove,
    text_of,
    vocabulary,
)
from pi_web_research.reading.parsing.html.walls import is_shell

_PANEL_NAMES = vocabulary(
    "tab tabs tabbed tabpanel tabcontent pane accordion collapse collapsible faq spoiler"
)
_STREAMED = re.compile(r"S:[0-9a-f]+")  # React sends late parts of a page hidden, under such ids.
_ARTICLE = 200  # Less hidden text than this is a message, and not the page.
_NOTICE = 300  # A shorter <noscript> is a plea to turn scripts on; a longer one is the page.


def remove_unseen(root: Element, sheet: Sheet | None = None) -> list[Element]:
    """Remove scripts, pictures, and what neither shows nor opens on a click, as tabs do.

    Returns all the elements that it looked at.
    """
    sheet = sheet or read_sheet(root)
    etree.strip_elements(root, *NEVER_TEXT, "img", "source", "meta", with_tail=False)
    elements = list(root.iter())
    controlled = {name for names in root.xpath("//@aria-controls") for name in names.split()}
    hidden = _outermost(root, sheet, controlled)
    largest = max(hidden, key=_paragraph_text, default=None)
    if largest is not None and _paragraph_text(largest) >= _ARTICLE and _is_waiting(root, hidden):
        hidden.remove(largest)
        hidden += _outermost(largest, sheet, controlled)
    for element in hidden:
        remove(element)
    return elements


def _outermost(top: Element, sheet: Sheet, controlled: set[str]) -> list[Element]:
    hidden = []
    stack = list(top)
    while stack:
        element = stack.pop()
        if element.tag == "noscript":
            is_hidden = len(text_of(element)) < _NOTICE
        else:
            is_hidden = sheet.hides(element)
        if is_hidden and not _opens(element, controlled):
            hidden.append(element)
        elif len(element):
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
