"""How much text, and of what sort, each element holds."""

from dataclasses import dataclass

from pi_web_research.reading.parsing.html.tree import ASIDES, BLOCKS, Element

SENTENCE = 80  # A shorter block is as likely a label as a statement, so it counts for less.
_LABEL_DISCOUNT = 5


@dataclass(slots=True)
class Size:
    """Counts of characters."""

    text: int = 0
    linked: int = 0
    prose: int = 0
    """Those outside links. A block shorter than a sentence counts for a fifth."""
    loose: int = 0
    """Those outside links that the nearest block around the element has yet to count as prose."""


Sizes = dict[Element, Size]
NOTHING = Size()


def measure(root: Element) -> Sizes:
    """The size of every element, in one pass."""
    sizes: Sizes = {}

    def visit(element: Element) -> Size:
        tag = element.tag
        if tag in ASIDES:
            sizes.update(dict.fromkeys(element.iter(), NOTHING))
            return NOTHING
        own = len(words.strip()) if (words := element.text) else 0
        if not (own or len(element)):
            sizes[element] = NOTHING
            return NOTHING
        text = linked = prose = loose = 0
        for child in element[:]:
            if (inner := visit(child)) is not NOTHING:
                text += inner.text
                linked += inner.linked
                prose += inner.prose
                loose += inner.loose
            if words := child.tail:
                own += len(words.strip())
        text += own
        loose += own
        if tag == "a" and element.get("href"):
            # Paragraphs inside a link are a teaser for another page.
            linked, loose, prose = text, 0, prose // _LABEL_DISCOUNT
        elif loose and (tag in BLOCKS or element is root):
            prose += (
                loose if loose >= SENTENCE or tag in ("pre", "td") else loose // _LABEL_DISCOUNT
            )
            loose = 0
        size = sizes[element] = Size(text, linked, prose, loose) if text else NOTHING
        return size

    visit(root)
    return sizes
