"""Recognising what surrounds a page's content, by tag, role and the words in class names."""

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
    controls actions similar upsell offcanvas lightbox"""
)
_NOTES = vocabulary("footnote footnotes note admonition callout warning caution tip")
_CONSENT = frozenset({"consent", "cookie", "cookies", "gdpr"})
_COMMENTS = frozenset({"comment", "comments", "commentlist"})
_TRIMMINGS = vocabulary("caption credit author bio meta date timestamp gallery")
_QUESTION = 25  # A longer label on a button that expands is a question of an FAQ.


def is_chrome(element: Element) -> bool:
    """Whether the element is navigation, advertising, a control or the like."""
    tag = element.tag
    if tag in ("main", "body", "h1") or _is_in_sentence(element):
        return False
    if tag == "button" and element.get("aria-expanded"):
        in_heading = next(element.iterancestors(*HEADINGS), None) is not None
        return len(text_of(element)) <= _QUESTION and not in_heading
    if tag in _TAGS or element.get("role") in _ROLES:
        return _NOTES.isdisjoint(names_of(element))
    if tag == "header" and not element.xpath("ancestor::main|ancestor::article|ancestor::section"):
        return element.find(".//h1") is None
    if tag == "article" or _NAMES.isdisjoint(_purpose_of(element)):
        return False
    return next(element.iter("h1", "pre", "main"), None) is None


def is_consent(element: Element) -> bool:
    """Whether the element asks about cookies. Such a dialog can outweigh the page beneath it."""
    return (
        element.tag in ("div", "dialog", "aside")
        and not _CONSENT.isdisjoint(_purpose_of(element))
        and next(element.iter("h1", "pre", "main", "article"), None) is None
        and element.find(".//button") is not None
    )


def is_comments(element: Element) -> bool:
    """Whether the element holds readers' comments."""
    return element.tag in BLOCKS and not _COMMENTS.isdisjoint(_purpose_of(element))


def is_trimming(element: Element) -> bool:
    """Whether the element is a caption, a byline or the like, which interrupt an article."""
    if element.tag == "figcaption":
        return True
    return not _TRIMMINGS.isdisjoint(_purpose_of(element)) and not _is_in_sentence(element)


def _purpose_of(element: Element) -> frozenset[str]:
    """The id of a section repeats its heading, so it names a subject and not a purpose."""
    if element.get("id") and (
        element.tag in ("section", "dt", *HEADINGS)
        or any(child.tag in HEADINGS for child in element[:2])
    ):
        return words_of(element.get("class", ""))
    return names_of(element)


def _is_in_sentence(element: Element) -> bool:
    parent = element.getparent()
    if parent is None or element.tag in BLOCKS:
        return False
    previous = element.getprevious()
    before = parent.text if previous is None else previous.tail
    return bool((before or "").strip() or (element.tail or "").strip())
