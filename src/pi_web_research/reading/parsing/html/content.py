"""Finding a page's main content.

On most pages that is all but the chrome. Only an article is narrowed to the container of its body.
Nothing is removed here: what is not main content is marginal.
"""

import re
from collections import Counter
from collections.abc import Callable, Container
from dataclasses import dataclass, field
from itertools import pairwise

from lxml import etree, html
from readability import Document as Readability

from pi_web_research.reading.parsing.html.chrome import (
    is_chrome,
    is_comments,
    is_consent,
    is_contents,
    is_reviews,
    is_trimming,
)
from pi_web_research.reading.parsing.html.metadata import PageKind
from pi_web_research.reading.parsing.html.sizes import NOTHING, SENTENCE, Size, Sizes, measure
from pi_web_research.reading.parsing.html.tables import is_layout
from pi_web_research.reading.parsing.html.tree import (
    HEADINGS,
    Element,
    Index,
    names_of,
    storable,
    text_of,
    vocabulary,
)

# An element with more than this share of the prose is content, even if it is named `sidebar`.
_MAX_CHROME = 0.7
_MAX_COMMENTS = 0.95
_MAX_ASIDE = 0.2
# A <main> or an article's body that holds less than this is only a part of the page.
_MIN_CONTENT = 0.3
# A container that holds this much leaves only scraps outside it.
_NEARLY_ALL = 0.85
_LINK_LIST = 0.7  # The share of a block's text in links that makes it a menu.
_ESSAY = 2000  # No menu or advertisement has this many characters of prose with few links.
_STORY = 1000  # With fewer characters, a headline's box may hold only the introduction.
_QUESTION = 400  # A shorter text above comments is a question, and they are its answers.
_BOOK = 200_000  # A longer text is a manual or a book, whatever it calls itself.
_CONTAINERS = vocabulary("head body div section article main form center noscript span")
_POST_NAMES = vocabulary("post reply message")
# Page builders number each block of an article in one of its classes.
_SERIAL = re.compile(r"(?<=[a-z])_\d+(?!\S)")
_THREAD_NAMES = frozenset({"answer", "discussion"})

_PARAGRAPH = 25  # Readability gives no weight to a shorter one.
_CLOSE = 0.7  # Readability decides only if a second container has this share of the first's text.
_SCORED_ATTRIBUTES = ("class", "id", "itemprop")
_SCORED_TAGS = ("article", "main", "section", "aside", "ul", "ol", "li", "td", "blockquote")


@dataclass(frozen=True)
class Content:
    """Where the main content is. All else on the page is marginal."""

    top: Element
    margins: set[Element] = field(default_factory=set)
    """The parts of `top` that are marginal too."""


def main_content(index: Index, kind: PageKind, panels: Container[Element]) -> Content:
    """The main content of a page that says it is of this kind. `panels` are those of its tabs."""
    root = index.root
    sizes = measure(root)
    around_buttons = {outer for button in root.iter("button") for outer in button.iterancestors()}
    dialogs = set(filter(is_consent, around_buttons))
    margins = _demote(root, sizes, dialogs.__contains__, 1) if dialogs else set()
    whole = sizes[root].prose

    def is_outline(element: Element) -> bool:
        """In a manual, a table of contents is part of the text. In an article it is a widget."""
        return kind != "article" and is_contents(element)

    def is_around(element: Element) -> bool:
        return is_chrome(element) and not (_is_essay(sizes[element], whole) or is_outline(element))

    def is_menu(element: Element) -> bool:
        return _is_link_list(element, sizes) and not any(
            map(is_outline, [element, *element.iterancestors()])
        )

    margins |= _demote(root, sizes, is_around, _MAX_CHROME)
    top = _landmark(index, sizes)
    if kind == "product":
        margins |= _demote(top, sizes, is_reviews, _MAX_COMMENTS)
    elif kind == "article" and sizes[top].text <= _BOOK and not _is_thread(top, sizes):
        margins |= _demote(top, sizes, is_comments, _MAX_COMMENTS)
        margins |= _demote(top, sizes, is_trimming, _MAX_ASIDE)
        top = _article_body(top, sizes)
    top = _narrowed(top, sizes)
    for panel in [e for e in (top, *top.iterancestors()) if e in panels][-1:]:
        top = next(panel.iterancestors())  # Keep the other tabs' panels with this one.
    # Lists of links stay on a page that is mostly links, such as an index, or that is short.
    if sizes[top].linked * 2 < sizes[top].text and sizes[top].prose >= _STORY:
        margins |= _demote(top, sizes, is_menu, _MAX_ASIDE)
    return Content(top, margins)


def _demote(
    top: Element, sizes: Sizes, unwanted: Callable[[Element], bool], share: float
) -> set[Element]:
    """The elements that are `unwanted` and hold at most `share` of the prose.

    They are taken out of `sizes`. Nothing inside code or a table of data is taken.
    """
    limit = sizes[top].prose * share
    total = sizes[top].text
    demoted = set()
    stack = list(top)
    while stack:
        element = stack.pop()
        size = sizes[element]
        if not size.text or (tag := element.tag) in ("pre", "code", "th"):
            continue
        is_minor = size.prose <= limit or (size.prose < _QUESTION and size.text * 2 < total)
        if is_minor and unwanted(element):
            for outer in map(sizes.__getitem__, element.iterancestors()):
                outer.text -= size.text
                outer.linked -= size.linked
                outer.prose -= size.prose
            sizes.update(dict.fromkeys(element.iter(), NOTHING))
            demoted.add(element)
        elif tag != "table" or is_layout(element):
            stack += element[:]
    return demoted


def _count(element: Element, sizes: Sizes, *tags: str) -> int:
    """How many elements with these tags are in the element, and have main content."""
    return sum(sizes[inner].text > 0 for inner in element.iter(*tags))


def _is_essay(size: Size, whole: int) -> bool:
    return size.prose >= max(_ESSAY, whole * _MIN_CONTENT) and size.linked * 10 < size.text


def _landmark(index: Index, sizes: Sizes) -> Element:
    root = index.root
    mains = [*root.iter("main"), *(e for e in index.having("role") if e.get("role") == "main")]
    filled = {main for main in mains if sizes.get(main, NOTHING).text}
    outermost = [main for main in filled if filled.isdisjoint(main.iterancestors())]
    if len(outermost) == 1 and sizes[outermost[0]].prose >= _MIN_CONTENT * sizes[root].prose:
        return outermost[0]
    return root


def _is_thread(top: Element, sizes: Sizes) -> bool:
    """Forums often call themselves articles, but their replies are content."""
    blocks = [e for e in top.iter("div", "li", "article", "section") if sizes[e].text]
    if sum(not _THREAD_NAMES.isdisjoint(names_of(block)) for block in blocks) > 1:
        return True
    comments = set(filter(is_comments, blocks))
    outermost = (block for block in comments if comments.isdisjoint(block.iterancestors()))
    replies = sum(sizes[block].prose for block in outermost)
    return sizes[top].prose - replies < min(replies, _QUESTION)


def _is_post(inner: Element, outer: Element) -> bool:
    """Whether the element is one of a run of posts."""
    return not _POST_NAMES.isdisjoint(names_of(inner)) and sum(_alike(e, inner) for e in outer) > 2


def _article_body(top: Element, sizes: Sizes) -> Element:
    if (body := _likeliest_body(top, sizes)) is None:
        return top
    lineage = [body, *body.iterancestors()]
    lineage = lineage[: lineage.index(top) + 1]
    for inner, outer in pairwise(lineage):
        if (
            0 < _count(inner, sizes, "h1") == _count(outer, sizes, "h1")
            and sizes[inner].prose >= _STORY
        ):
            break  # This box has the headline and the story, so what is beside it is not the story.
        if _is_post(inner, outer):
            return top
        if _goes_on_beside(inner, outer, sizes, SENTENCE):
            body = outer
    return body if sizes[body].prose >= _MIN_CONTENT * sizes[top].prose else top


def _narrowed(top: Element, sizes: Sizes) -> Element:
    """The innermost container that has nearly all the prose and nothing of note beside it."""
    whole = sizes[top].prose
    while len(top):
        child = max(top, key=lambda element: sizes[element].prose)
        if (
            child.tag not in _CONTAINERS
            or sizes[child].prose <= _NEARLY_ALL * whole
            or sizes[child].text * 2 < sizes[top].text
            or any(sibling.tag in HEADINGS and sizes[sibling].text for sibling in top)
            or _goes_on_beside(child, top, sizes, 1)
        ):
            break
        top = child
    return top


def _goes_on_beside(inner: Element, outer: Element, sizes: Sizes, least: int) -> bool:
    """Whether `outer` has more content: its own text, code, a table, or another like `inner`."""
    own = [outer.text, *(child.tail for child in outer)]
    if sum(len(text.strip()) for text in own if text) >= least:
        return True
    return any(
        _count(other, sizes, "pre", "th")
        or (sizes[other].prose >= least and (other.tag in ("p", "dl") or _alike(other, inner)))
        for other in outer
        if other is not inner
    )


def _alike(one: Element, other: Element) -> bool:
    """The same tag and classes, give or take a mark such as `accepted`."""
    classes = (_SERIAL.sub("", e.get("class", "")) for e in (one, other))
    fewer, more = sorted((set(names.split()) for names in classes), key=len)
    return one.tag == other.tag and fewer <= more and bool(fewer) == bool(more)


def _is_link_list(element: Element, sizes: Sizes) -> bool:
    """Whether the element is little but links, which the text does not introduce."""
    size = sizes[element]
    return (
        size.linked > _LINK_LIST * size.text
        and element.tag in ("div", "ul", "section")
        and _count(element, sizes, "a") > 1
        and element.find(".//th") is None
        and not _is_introduced(element, sizes)
    )


def _is_introduced(element: Element, sizes: Sizes) -> bool:
    lead = next((e for e in element.itersiblings(preceding=True) if sizes[e].text), None)
    if lead is None and (outer := element.getparent()) is not None and outer.tag == "div":
        lead = outer.getprevious() if sizes[outer].text == sizes[element].text else None
    if lead is not None and lead.tag in HEADINGS and element.tag != "section":
        return not sizes[lead].linked
    paragraphs = element.findall("p") if lead is None else [lead, *element.findall("p")]
    return any(p.tag == "p" and text_of(p).endswith((":", "：")) for p in paragraphs)


def _likeliest_body(top: Element, sizes: Sizes) -> Element | None:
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
