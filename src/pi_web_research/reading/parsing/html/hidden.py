"""Removing what a visitor cannot see, since that is where orders to a model are planted."""

import re

from lxml import etree

from pi_web_research.reading.parsing.html.selectors import Index
from pi_web_research.reading.parsing.html.styles import Sheet
from pi_web_research.reading.parsing.html.tree import (
    HEADINGS,
    NEVER_TEXT,
    Element,
    names_of,
    remove,
    replace_text,
    text_of,
    vocabulary,
)
from pi_web_research.reading.parsing.html.visibility import is_hidden
from pi_web_research.reading.parsing.html.walls import is_shell

_PANEL_NAMES = vocabulary(
    "tab tabs tabbed tabpanel tabcontent pane accordion collapse collapsible faq spoiler"
)
_STREAMED = re.compile(r"S:[0-9a-f]+")  # React sends late parts of a page hidden, under such ids.
_TOGGLES = ("button", "a", "label", "dt", *HEADINGS)
_ARTICLE = 200  # Less hidden text than this is a message, and not the page.
_PLACEHOLDER = 80  # Words: more than any plea to wait has.
_NOTICE = 300  # A shorter <noscript> is a plea to turn scripts on; a longer one is the page.


def remove_non_text(root: Element) -> None:
    """Remove scripts, styles and pictures."""
    etree.strip_elements(root, *NEVER_TEXT, "img", "source", "meta", with_tail=False)


def remove_unseen(root: Element, sheet: Sheet | None = None) -> None:
    """Remove all that is not text, and what neither shows nor opens on a click, as tabs do."""
    sheet = sheet or Sheet(Index(root))
    remove_non_text(root)
    controls = sheet.index.having("aria-controls")
    controlled = {name for each in controls for name in each.get("aria-controls", "").split()}
    suspects = [*sheet.styles, *sheet.index.having("hidden")]
    suspects += root.iter("template", "dialog", "noscript")
    hidden = [
        e for e in dict.fromkeys(suspects) if _is_hidden(e, sheet) and not _opens(e, controlled)
    ]
    if hidden and _is_waiting(root, hidden):
        every = set(hidden)
        outermost = (element for element in hidden if every.isdisjoint(element.iterancestors()))
        if _paragraph_text(largest := max(outermost, key=_paragraph_text)) >= _ARTICLE:
            hidden.remove(largest)
    for element in hidden:
        if element.tag in ("td", "th") and _keeps_its_place(element, sheet):
            replace_text(element, "")  # Or the cells after it would move under other headers.
        else:
            remove(element)


def _keeps_its_place(cell: Element, sheet: Sheet) -> bool:
    return cell.get("hidden") is None and sheet.styles.get(cell, {}).get("display") != "none"


def _is_hidden(element: Element, sheet: Sheet) -> bool:
    if element.tag == "noscript":
        return len(text_of(element)) < _NOTICE
    return is_hidden(element, sheet)


def _paragraph_text(element: Element) -> int:
    return sum(len(text_of(paragraph)) for paragraph in element.iterdescendants("p"))


def _is_waiting(root: Element, hidden: list[Element]) -> bool:
    """Whether nothing shows but a placeholder, so that a script was to reveal the page."""
    skipped = {*hidden, *root.iter("nav", "header", "footer")}
    words: list[str] = []
    stack = [root]
    while stack and len(words) < _PLACEHOLDER:
        element = stack.pop()
        if element not in skipped:
            words += (element.text or "").split()
            stack.extend(reversed(element))
        words += (element.tail or "").split()
    return is_shell(" ".join(words))


def _opens(element: Element, controlled: set[str]) -> bool:
    name = element.get("id", "")
    return (
        element.get("role") == "tabpanel"
        or name in controlled
        or bool(_STREAMED.fullmatch(name))
        or not _PANEL_NAMES.isdisjoint(names_of(element))
        or (element.tag in ("div", "section", "dd") and _is_panel(element))
    )


def _is_panel(element: Element) -> bool:
    """Whether the element is inside a set of panels, or follows the title that opens one."""
    parent, title = element.getparent(), element.getprevious()
    owners = [parent, title if title is not None and title.tag in _TOGGLES else None]
    return any(e is not None and not _PANEL_NAMES.isdisjoint(names_of(e)) for e in owners)
