"""Removing what a visitor cannot see, since that is where orders to a model are planted."""

import re
from collections.abc import Collection, Mapping
from itertools import chain, islice

from lxml import etree

from pi_web_research.reading.parsing.html import declarations as css
from pi_web_research.reading.parsing.html.declarations import Declarations, declarations_of
from pi_web_research.reading.parsing.html.styles import hiding_names, styles_of
from pi_web_research.reading.parsing.html.tree import (
    HEADINGS,
    NEVER_TEXT,
    Element,
    Index,
    names_of,
    paragraph_text,
    remove,
    replace_text,
    text_of,
    vocabulary,
)
from pi_web_research.reading.parsing.html.walls import is_shell

# The classes and attributes by which scripts know what to bring in as a visitor scrolls to it.
_ENTERS_ON_SCROLL = re.compile(
    r"fade|anim|reveal|appear|scroll-|on-?scroll|in-?view|gsap|\b(?:aos|wow|sal)\b"
    r"|elementor-invisible|data-w-id|data-framer|x-intersect"
)
_TRANSITIONS = re.compile(r"transition|duration-|data-state|slide|carousel|swiper")
_PLAIN_TAGS = vocabulary("p div span b i u em strong br")
_PANEL_NAMES = vocabulary(
    "tab tabs tabbed tabpanel tabcontent pane accordion collapse collapsible faq spoiler"
)
_STREAMED = re.compile(r"S:[0-9a-f]+")  # React sends late parts of a page hidden, under such ids.
_TOGGLES = ("button", "a", "label", "dt", *HEADINGS)
_COMMON_HIDING_NAMES = hiding_names("")
_SECTION_PARAGRAPHS = 3
_SHORTEST_ARTICLE = 200  # Characters. Less hidden text than this is a message, and not the page.
_PLACEHOLDER_WORDS = 80  # More than any "Loading, please wait" has.
_LONGEST_NOTICE = 300  # A shorter <noscript> asks to turn scripts on; a longer one is the page.


class Visibility:
    """Tells which elements of a page a visitor cannot see."""

    def __init__(self, index: Index) -> None:
        self.index = index
        self.styles = styles_of(index)
        root = index.root
        self._has_script = next(root.iter("script"), None) is not None
        sheets = "".join(style.text or "" for style in root.iter("style"))
        is_linked = any("stylesheet" in link.get("rel", "").lower() for link in root.iter("link"))
        self._may_be_painted = is_linked or "background" in sheets or "@import" in sheets

    def is_hidden(self, element: Element) -> bool:
        """Whether the element is hidden, whatever its ancestors are, and is not about to appear."""
        if _is_closed(element.tag, element):
            return True
        style = self.styles.get(element)
        # A page that hides its whole body is waiting for a script.
        if not style or element.tag in ("html", "body"):
            return False
        if css.conceals(style):
            return not (_is_only_invisible(style) and _ENTERS_ON_SCROLL.search(_marks(element)))
        if css.collapses(style):
            return not (_is_animated(element, style) or _follows_button(element))
        if css.fades(style):
            # Scripts also fade in elements that have no such class, but only whole sections.
            return not (_is_animated(element, style) or (self._has_script and _is_section(element)))
        is_blank = css.blanks(style) or self._matches_background(element, style)
        return is_blank and _has_one_style(element) and not _is_animated(element, style)

    def _matches_background(self, element: Element, style: Declarations) -> bool:
        if "color" not in style:
            return False
        ink = css.colour(style["color"])
        for outer in chain([element], element.iterancestors()):
            own = self.styles.get(outer, {})
            if "position" in own or "text-shadow" in own or outer.get("background"):
                return False
            if ground := css.background_of(own) or outer.get("bgcolor"):
                return css.colour(ground) == ink
            if outer.get("class") or (outer.get("id") and self._may_be_painted):
                return False  # Its background may be set in a style sheet.
        return not self._may_be_painted and ink == css.WHITE


def remove_unseen(
    root: Element, visibility: Visibility | None = None, panels: Collection[Element] = ()
) -> None:
    """Remove scripts, pictures and hidden text. What opens on a click stays, as do `panels`."""
    visibility = visibility or Visibility(Index(root))
    index, styles = visibility.index, visibility.styles
    etree.strip_elements(root, *NEVER_TEXT, "img", "source", "meta", with_tail=False)
    controls = index.having("aria-controls")
    controlled = {name for each in controls for name in each.get("aria-controls", "").split()}
    suspects = dict.fromkeys([*styles, *index.having("hidden"), *root.iter("template", "dialog")])
    notices = [e for e in root.iter("noscript") if len(text_of(e)) < _LONGEST_NOTICE]
    hidden = notices + [e for e in suspects if e.tag != "noscript" and visibility.is_hidden(e)]
    hidden = [e for e in hidden if e not in panels and not _opens(e, controlled)]
    if hidden and _shows_only_placeholder(root, hidden):
        every = set(hidden)
        outermost = (element for element in hidden if every.isdisjoint(element.iterancestors()))
        if paragraph_text(largest := max(outermost, key=paragraph_text)) >= _SHORTEST_ARTICLE:
            hidden.remove(largest)
    for element in hidden:
        style = styles.get(element, {})
        # Unlike `display`, `visibility` can be turned on again inside a hidden element.
        inner = element.iterdescendants() if _is_only_invisible(style) else ()
        shown = [e for e in inner if styles.get(e, {}).get("visibility") == "visible"]
        shown = [e for e in shown if set(shown).isdisjoint(e.iterancestors())]
        is_cell = element.tag in ("td", "th")
        if is_cell and element.get("hidden") is None and style.get("display") != "none":
            replace_text(element, "")  # Removing it would shift the later cells to the left.
        else:
            remove(element)
        for part in shown:
            part.tail = " "
            element.append(part)


def is_hidden_tag(tag: str, attributes: Mapping[str, str], hidden_names: set[str]) -> bool:
    """Whether an element is hidden, as far as its start tag tells."""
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
    return element is not None and is_hidden_tag(
        str(element.tag), dict(element.attrib), _COMMON_HIDING_NAMES
    )


def _is_closed(tag: object, attributes: Element | Mapping[str, str]) -> bool:
    if tag == "template":
        return attributes.get("shadowrootmode") is None
    if tag == "dialog" and attributes.get("open") is None:
        return True
    if attributes.get("hidden") in (None, "until-found") or tag in ("html", "body"):
        return False
    return declarations_of(attributes.get("style") or "").get("display", "none") == "none"


def _is_only_invisible(style: Declarations) -> bool:
    """Whether `visibility` hides the element, and nothing else does."""
    return css.conceals(style) and not css.conceals({**style, "visibility": ""})


def _marks(element: Element) -> str:
    """The element's classes and the names of its attributes."""
    return " ".join([element.get("class", ""), *element.attrib]).lower()


def _is_animated(element: Element, style: Declarations) -> bool:
    marks = _marks(element)
    return css.moves(style) or bool(_ENTERS_ON_SCROLL.search(marks) or _TRANSITIONS.search(marks))


def _follows_button(element: Element) -> bool:
    if (title := element.getprevious()) is None:
        return False
    return any(
        each.tag in ("button", "label") or each.get("aria-expanded") for each in (title, *title[:2])
    )


def _is_section(element: Element) -> bool:
    parts = list(islice(element.iter("p", "li"), _SECTION_PARAGRAPHS))
    return len(parts) == _SECTION_PARAGRAPHS or next(element.iter(*HEADINGS), None) is not None


def _has_one_style(element: Element) -> bool:
    """Whether nothing inside the element is likely to have a size or a colour of its own."""
    return all(e.tag in _PLAIN_TAGS and not e.attrib for e in element.iterdescendants())


def _shows_only_placeholder(root: Element, hidden: list[Element]) -> bool:
    """Whether nothing shows but "Loading" or the like, so that a script was to reveal the page."""
    skipped = {*hidden, *root.iter("nav", "header", "footer")}
    words: list[str] = []
    stack = [root]
    while stack and len(words) < _PLACEHOLDER_WORDS:
        element = stack.pop()
        if element not in skipped:
            words += (element.text or "").split()
            stack.extend(reversed(element))
        words += (element.tail or "").split()
    return is_shell(" ".join(words))


def _opens(element: Element, controlled: set[str]) -> bool:
    """Whether a click shows the element: it is a panel, is among panels, or follows their title."""
    name, title = element.get("id", ""), element.getprevious()
    if element.get("role") == "tabpanel" or name in controlled or _STREAMED.fullmatch(name):
        return True
    named: list[Element | None] = [element]
    if element.tag in ("div", "section", "dd"):
        named += element.getparent(), title if title is not None and title.tag in _TOGGLES else None
    return any(e is not None and not _PANEL_NAMES.isdisjoint(names_of(e)) for e in named)
