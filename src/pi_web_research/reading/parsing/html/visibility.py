"""Whether a visitor can see an element."""

import re
from collections.abc import Mapping
from itertools import chain, islice

from lxml import etree

from pi_web_research.reading.parsing.html import declarations as css
from pi_web_research.reading.parsing.html.declarations import Declarations, declarations_of
from pi_web_research.reading.parsing.html.styles import Sheet, hiding_names
from pi_web_research.reading.parsing.html.tree import HEADINGS, Element, vocabulary

# The classes and attributes by which scripts know what to bring in as a visitor scrolls to it.
_ENTRANCE = re.compile(
    r"fade|anim|reveal|appear|scroll-|on-?scroll|in-?view|gsap|\b(?:aos|wow|sal)\b"
    r"|elementor-invisible|data-w-id|data-framer|x-intersect"
)
_CHANGES = re.compile(r"transition|duration-|data-state|slide|carousel|swiper")
_PLAIN_TAGS = vocabulary("p div span b i u em strong br")
_COMMON = hiding_names("")
_SECTION = 3  # Paragraphs or items.


def is_hidden(element: Element, sheet: Sheet) -> bool:
    """Whether the element is hidden, whatever its ancestors are, and is not about to appear."""
    if _is_closed(element.tag, element):
        return True
    style = sheet.styles.get(element)
    # A page that hides it all is waiting for a script.
    if not style or element.tag in ("html", "body"):
        return False
    if css.conceals(style):
        return css.conceals({**style, "visibility": ""}) or not _ENTRANCE.search(_marks(element))
    if css.collapses(style):
        return not (_is_animated(element, style) or _follows_button(element))
    if css.fades(style):
        return not (_is_animated(element, style) or _awaits_script(element, sheet))
    is_blank = css.blanks(style) or _matches_background(element, style, sheet)
    return is_blank and _is_all_alike(element) and not _is_animated(element, style)


def is_hidden_tag(tag: str, attributes: Mapping[str, str], hidden_names: set[str]) -> bool:
    """As far as a start tag tells, for an element that is still being parsed."""
    style = declarations_of(attributes.get("style", ""))
    names = [f"#{attributes.get('id')}", *(f".{n}" for n in attributes.get("class", "").split())]
    is_faint = css.fades(style) or css.blanks(style) or css.collapses(style)
    return (
        _is_closed(tag, attributes)
        or css.conceals(style)
        or (is_faint and not css.moves(style))
        or not hidden_names.isdisjoint(names)
    )


def hides_content(start_tag: str) -> bool:
    """Whether this tag, written as in HTML, hides what follows it."""
    element = etree.HTML(f"<body>{start_tag}".encode()).find("body/*")
    return element is not None and is_hidden_tag(str(element.tag), dict(element.attrib), _COMMON)


def _is_closed(tag: object, attributes: Element | Mapping[str, str]) -> bool:
    if tag == "template":
        return attributes.get("shadowrootmode") is None
    if tag == "dialog" and attributes.get("open") is None:
        return True
    return attributes.get("hidden") not in (None, "until-found") and tag not in ("html", "body")


def _marks(element: Element) -> str:
    return " ".join([element.get("class", ""), *element.attrib]).lower()


def _is_animated(element: Element, style: Declarations) -> bool:
    marks = _marks(element)
    return css.moves(style) or bool(_ENTRANCE.search(marks) or _CHANGES.search(marks))


def _follows_button(element: Element) -> bool:
    if (title := element.getprevious()) is None:
        return False
    return any(
        each.tag in ("button", "label") or each.get("aria-expanded") for each in (title, *title[:2])
    )


def _awaits_script(element: Element, sheet: Sheet) -> bool:
    """Scripts also fade in what has no mark of it, but that is a whole section of their page."""
    is_headed = next(element.iter(*HEADINGS), None) is not None
    parts = list(islice(element.iter("p", "li"), _SECTION))
    return sheet.has_script and (is_headed or len(parts) == _SECTION)


def _is_all_alike(element: Element) -> bool:
    """Whether nothing inside the element is likely to have a size or a colour of its own."""
    return all(e.tag in _PLAIN_TAGS and not e.attrib for e in element.iterdescendants())


def _matches_background(element: Element, style: Declarations, sheet: Sheet) -> bool:
    if "color" not in style:
        return False
    ink = css.colour(style["color"])
    for outer in chain([element], element.iterancestors()):
        own = sheet.styles.get(outer, {})
        if "position" in own or "text-shadow" in own or outer.get("background"):
            return False
        if ground := css.background_of(own) or outer.get("bgcolor"):
            return css.colour(ground) == ink
        if outer.get("class") or (outer.get("id") and not sheet.is_plain):
            return False  # Its background may be in a sheet.
    return sheet.is_plain and ink == css.WHITE
