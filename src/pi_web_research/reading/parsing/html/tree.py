"""The few operations on a tree that every stage needs."""

import re
from collections import defaultdict
from functools import lru_cache

from lxml import etree

Element = etree._Element


def vocabulary(words: str) -> frozenset[str]:
    """A set of words, written as they would be read."""
    return frozenset(words.split())


REMOVED = "removed"
SHADOW_ROOT = "shadow-root"  # The tag that `load` gives to a web component's own content.
HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
ASIDES = ("select", "rt")  # Seen beside the running text: a menu's options, a ruby's reading.
NEVER_TEXT = vocabulary(
    """script style title svg canvas iframe object video audio textarea datalist
    noembed noframes rp annotation-xml"""
)
BLOCKS = vocabulary(
    """address article aside blockquote body caption center dd details dialog div dl dt fieldset
    figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav
    noscript ol p pre section summary table tbody td tfoot th thead tr ul"""
)

_CONTEXT = 16  # Characters: enough for a price with its currency.
_UNSTORABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# `has-sidebar` is no sidebar, `tag-social` is a post's subject, and `md:pt-[nav]` is a style.
_NOT_A_PURPOSE = re.compile(r"^(?:tag|category)-|(?:^|[-_])(?:has|with|no|not)[-_]|[:\[]")


class Index:
    """A page's elements as they were loaded, by attribute and by name, to spare many searches."""

    def __init__(self, root: Element) -> None:
        self.root = root
        # Holding this list also keeps lxml from making a new Python object at each visit.
        self.elements = list(root.iter())
        self._having = having = defaultdict[str, list[Element]](list)
        for element in self.elements:
            for attribute in element.keys():  # noqa: SIM118 (an element is no dict)
                having[attribute].append(element)
        self._named = defaultdict[str, list[Element]](list)
        by_classes = defaultdict(list)
        for element in having["class"]:
            by_classes[element.get("class", "")].append(element)
        for classes, elements in by_classes.items():
            for name in classes.split():
                self._named[f".{name}"] += elements
        for element in having["id"]:
            self._named[f"#{element.get('id')}"].append(element)
        self.attributes = having.keys()
        self.names = self._named.keys()
        """Each `.class` and `#id` on the page."""

    def having(self, attribute: str) -> list[Element]:
        """The elements that have the attribute."""
        return self._having.get(attribute, [])

    def named(self, name: str) -> list[Element]:
        """The elements of a `.class` or an `#id`."""
        return self._named.get(name, [])


def remove(element: Element) -> None:
    """Empty the element in place. Unlinking it would copy the text that follows, every time."""
    tag = "div" if element.tag in BLOCKS else REMOVED
    element.clear(keep_tail=True)
    element.tag = tag


def text_of(element: Element) -> str:
    """All the text inside the element, on one line."""
    text = etree.tostring(element, method="text", encoding="unicode", with_tail=False)
    return " ".join(text.split())


def paragraph_text(element: Element) -> int:
    """How many characters the paragraphs inside the element have."""
    return sum(len(text_of(paragraph)) for paragraph in element.iterdescendants("p"))


def replace_text(element: Element, text: str) -> None:
    """Make the element plain text. It keeps its attributes, so it is still hidden if it was."""
    del element[:]
    element.text = storable(text)
    if element.tag not in BLOCKS and element.tag != "a":
        element.tag = "span"


def storable(text: str) -> str:
    """The text without the characters that an entity can spell, but that lxml will not take."""
    return _UNSTORABLE.sub("", text)


def text_before(element: Element) -> str:
    """The few characters that come before the element in its block."""
    text = ""
    for _ in range(_CONTEXT):
        previous, parent = element.getprevious(), element.getparent()
        if parent is None or element.tag in BLOCKS or element.tag == "br" or len(text) >= _CONTEXT:
            break
        if previous is None:
            element, text = parent, (parent.text or "") + text
        else:
            element, text = previous, _inline_text(previous) + (previous.tail or "") + text
    return text[-_CONTEXT:]


def text_after(element: Element) -> str:
    """The few characters that come after the element in its block."""
    text = ""
    for _ in range(_CONTEXT):
        following, parent = element.getnext(), element.getparent()
        if parent is None or element.tag in BLOCKS or element.tag == "br" or len(text) >= _CONTEXT:
            break
        text += (element.tail or "") + ("" if following is None else _inline_text(following))
        element = parent if following is None else following
    return text[:_CONTEXT]


def _inline_text(element: Element) -> str:
    return "" if element.tag in BLOCKS else "".join(element.itertext())


def names_of(element: Element) -> frozenset[str]:
    """The words in the element's class and id."""
    words, identifier = words_of(element.get("class", "")), element.get("id")
    return words | words_of(identifier) if identifier else words


def _words_of(names: str) -> frozenset[str]:
    """The lower-case words in class names: `sideBar top-ad` has four."""
    if len(each := names.split()) != 1:
        return frozenset().union(*map(words_of, each))
    if _NOT_A_PURPOSE.search(each[0]):
        return frozenset()
    return frozenset(map(str.lower, _WORD.findall(names)))


words_of = lru_cache(maxsize=4096)(_words_of)
