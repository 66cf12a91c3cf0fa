"""Asking Readability which container holds an article's body."""

from collections import Counter

from lxml import etree, html
from readability import Document as Readability

from pi_web_research.reading.parsing.html.sizes import Sizes
from pi_web_research.reading.parsing.html.tree import Element, storable, text_of

_PARAGRAPH = 25  # Readability gives no weight to a shorter one.
_CLOSE = 0.7  # Readability decides only if a second container has this share of the first's text.
_SCORED_ATTRIBUTES = ("class", "id", "itemprop")
_SCORED_TAGS = ("article", "main", "section", "aside", "ul", "ol", "li", "td", "blockquote")


def likeliest_body(top: Element, sizes: Sizes) -> Element | None:
    """The parent of the article's paragraphs, or of most of them."""
    texts = (
        (p, text_of(p))
        for p in top.iterdescendants("p", "pre", "td", "blockquote")
        if sizes[p].text
    )
    paragraphs = {
        p: text for p, text in texts if len(text) >= _PARAGRAPH and p.find(".//p") is None
    }
    shares = _by_parent(paragraphs)
    leaders = [share for _, share in shares.most_common(2)]
    if len(leaders) == 2 and leaders[1] >= leaders[0] * _CLOSE:
        shares = _by_parent(_kept_by_readability(top, paragraphs))
    return max(shares, key=shares.__getitem__, default=None)


def _by_parent(paragraphs: dict[Element, str]) -> Counter[Element]:
    shares: Counter[Element] = Counter()
    for paragraph, text in paragraphs.items():
        shares[next(paragraph.iterancestors())] += len(text)
    return shares


def _kept_by_readability(top: Element, paragraphs: dict[Element, str]) -> dict[Element, str]:
    """The paragraphs that Readability keeps. It changes its input, so it is given a copy."""
    copies: dict[Element, Element] = {top: html.Element("div")}

    def copy_of_parent(element: Element) -> Element:
        parent = next(element.iterancestors())
        if parent not in copies:
            tag = parent.tag if parent.tag in _SCORED_TAGS else "div"
            names = {name: storable(parent.get(name, "")) for name in _SCORED_ATTRIBUTES}
            copies[parent] = etree.SubElement(copy_of_parent(parent), tag, names)
        return copies[parent]

    for number, (paragraph, text) in enumerate(paragraphs.items()):
        etree.SubElement(copy_of_parent(paragraph), "p", number=str(number)).text = storable(text)
    summary = Readability(copies[top], retry_length=0).summary(html_partial=True)
    kept = {p.get("number") for p in html.fromstring(summary).iter("p")}
    return {p: text for number, (p, text) in enumerate(paragraphs.items()) if str(number) in kept}
