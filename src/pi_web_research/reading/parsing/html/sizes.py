"""How much text, and of what sort, each element holds."""

from dataclasses import dataclass

from pi_web_research.reading.parsing.html.tree import BLOCKS, Element

SENTENCE = 80  # A shorter block is as likely a label as a statement, so it counts for less.
_LABEL_DISCOUNT = 5


@dataclass(slots=True)
class Size:
    """Counts of characters."""

    text: int = 0
    linked: int = 0
    prose: int = 0
    """Outside links, with short blocks discounted."""
    loose: int = 0
    """Outside links, and in no block yet."""


Sizes = dict[Element, Size]


def measure(root: Element) -> Sizes:
    """The size of every element, in one pass."""
    sizes: Sizes = {}
    for element in reversed(list(root.iter())):
        size = sizes[element] = Size()
        own = _length(element.text)
        for child in element:
            inner = sizes[child]
            own += _length(child.tail)
            size.text += inner.text
            size.linked += inner.linked
            size.prose += inner.prose
            size.loose += inner.loose
        size.text += own
        size.loose += own
        tag = element.tag
        if tag == "a" and element.get("href"):
            # Paragraphs inside a link are a teaser for another page.
            size.linked, size.loose, size.prose = size.text, 0, size.prose // _LABEL_DISCOUNT
        elif tag in BLOCKS or element is root:
            whole = size.loose >= SENTENCE or tag in ("pre", "td")
            size.prose += size.loose if whole else size.loose // _LABEL_DISCOUNT
            size.loose = 0
    return sizes


def _length(text: str | None) -> int:
    return len(text.strip()) if text else 0
