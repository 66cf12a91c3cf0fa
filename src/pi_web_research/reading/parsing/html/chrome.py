"""Recognising what surrounds a page's content, by tag, role and the words in class names."""

import re
from itertools import islice

from pi_web_research.reading.parsing.html.tree import (
    BLOCKS,
    HEADINGS,
    Element,
    names_of,
    text_of,
    vocabulary,
    words_of,
)

_TAGS = frozenset({"nav", "aside", "footer", "dialog", "button", "menu"})
_ROLES = vocabulary(
    """navigation banner contentinfo complementary search dialog alertdialog menu menubar toolbar
    button tooltip"""
)
_NAMES = vocabulary(
    """nav navbar navigation navheader navfooter menu sidebar footer masthead breadcrumb
    breadcrumbs cookie cookies consent gdpr modal popup newsletter subscribe subscription share
    sharing social related recommended recommendations promo ad ads advert advertisement sponsored
    pagination pager toolbar skip signup login signature dropdown byline tags toc feedback cta
    trending popular respond drawer filters facets editsection userinfo avatar reactions
    controls actions similar upsell offcanvas lightbox btn likes"""
)
_NOTES = vocabulary("footnote footnotes note admonition callout warning caution tip important")
_CONSENT = frozenset({"consent", "cookie", "cookies", "gdpr"})
_COMMENTS = frozenset({"comment", "comments", "commentlist"})
_TRIMMINGS = vocabulary("caption credit author bio meta date timestamp gallery")
_REVIEWS = frozenset({"review", "reviews"})
_CONTENTS = frozenset({"toc", "contents", "toctree"})
_FIELDS = "boolean(.//input/@type[. = 'text' or . = 'email' or . = 'password' or . = 'search'])"
_FORM = 1000  # Characters. A longer <form> wraps the whole page, as in ASP.NET.
_NEAR = 5  # How many elements before a table of contents may hold its heading.
_MENU_ITEM = 40  # Characters.
_MENU = 500  # Characters: few enough for one passage.
_CALL = re.compile(r"\w\(|->|→|::")
_QUESTION = 25  # A longer label on a button that expands is a question of an FAQ.


def is_chrome(element: Element) -> bool:
    """Whether the element is navigation, advertising, a control or the like."""
    tag = element.tag
    is_marked = tag in _TAGS or element.get("role") in _ROLES
    if not (is_marked or tag in ("header", "form") or not _NAMES.isdisjoint(names_of(element))):
        return False
    if tag in ("main", "body", "h1") or _is_in_sentence(element):
        return False
    is_button = tag == "button" or "btn" in names_of(element)
    if is_button and (element.get("aria-expanded") or "collapsed" in names_of(element)):
        return len(text_of(element)) <= _QUESTION and not _is_title(element)
    if is_marked:
        return _NOTES.isdisjoint(names_of(element))
    if tag == "header" and not element.xpath("ancestor::main|ancestor::article|ancestor::section"):
        return element.find(".//h1") is None
    if tag == "article" or next(element.iter("h1", "pre", "main"), None) is not None:
        return False
    if _NAMES.isdisjoint(_purpose_of(element)):
        return tag == "form" and len(text_of(element)) <= _FORM and bool(element.xpath(_FIELDS))
    return not (_is_title(element) or is_signature(element))


def is_contents(element: Element) -> bool:
    """Whether the element is a table of contents that follows a heading or a paragraph."""
    if element.tag == "aside" or _CONTENTS.isdisjoint(names_of(element)):
        return False
    earlier = islice(element.itersiblings(preceding=True), _NEAR)
    return any(e.tag == "p" or next(e.iter(*HEADINGS), None) is not None for e in earlier)


def is_consent(element: Element) -> bool:
    """Whether an element with a button asks about cookies. It can outweigh the page under it."""
    return (
        element.tag in ("div", "dialog", "aside")
        and not _CONSENT.isdisjoint(_purpose_of(element))
        and next(element.iter("h1", "pre", "main", "article"), None) is None
    )


def is_comments(element: Element) -> bool:
    """Whether the element holds readers' comments."""
    return element.tag in BLOCKS and not _COMMENTS.isdisjoint(_purpose_of(element))


def is_reviews(element: Element) -> bool:
    """Whether the element holds customers' reviews."""
    is_named = not _REVIEWS.isdisjoint(names_of(element))
    return is_named and element.tag in BLOCKS and element.find(".//h1") is None


def is_trimming(element: Element) -> bool:
    """Whether the element is a caption, a byline or the like, which interrupt an article."""
    if element.tag == "figcaption":
        return True
    return not _TRIMMINGS.isdisjoint(_purpose_of(element)) and not _is_in_sentence(element)


def _purpose_of(element: Element) -> frozenset[str]:
    """The words of its class and id. A section's id is left out: `#cookies` names its topic."""
    if element.get("id") and (
        element.tag in ("section", "dt", *HEADINGS)
        or any(child.tag in HEADINGS for child in element[:2])
    ):
        return words_of(element.get("class", ""))
    return names_of(element)


def is_callout_title(heading: Element) -> bool:
    """Whether the heading, such as "Note", titles only its box, and starts no section."""
    box = next(heading.iterancestors())
    names = words_of(f"{box.get('class', '')} {box.get('role', '')}")
    is_box = box.tag == "aside" or not _NOTES.isdisjoint(names)
    return is_box and heading.tag != "h1" and len(list(islice(box.iter(*HEADINGS), 2))) == 1


def is_short_menu(element: Element) -> bool:
    """Whether the list is a few labels that link elsewhere, and so needs only one line."""
    items = sum(1 for _ in element.iter("li"))
    if element.tag != "ul" or sum(1 for _ in element.iter("a")) < items:
        return False
    return len(text_of(element)) <= min(items * _MENU_ITEM, _MENU)


def is_signature(element: Element) -> bool:
    """Whether the element is a function's signature, and not a forum member's."""
    if "signature" not in names_of(element):
        return False
    return next(element.iter("code", "tt", "var"), None) is not None or bool(
        _CALL.search(text_of(element))
    )


def _is_title(element: Element) -> bool:
    """Whether the element is all of a heading, such as one that links back to the contents."""
    heading = next(element.iterancestors(*HEADINGS), None)
    return heading is not None and len(text_of(element)) * 2 > len(text_of(heading))


def _is_in_sentence(element: Element) -> bool:
    parent = element.getparent()
    if parent is None or element.tag in BLOCKS:
        return False
    previous = element.getprevious()
    before = parent.text if previous is None else previous.tail
    return bool((before or "").strip() or (element.tail or "").strip())
