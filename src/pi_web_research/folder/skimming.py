"""An HTML file's visible text, at a fraction of the cost of finding its main content."""

from lxml import etree

from pi_web_research.reading.parsing.html.hidden import remove_unseen
from pi_web_research.reading.parsing.html.loading import load
from pi_web_research.reading.parsing.html.metadata import embedded_article, read_metadata
from pi_web_research.reading.parsing.html.tree import BLOCKS, HEADINGS, remove, text_of
from pi_web_research.text.cleaning import without_controls
from pi_web_research.text.decoding import decode, is_text
from pi_web_research.text.secrets import names_a_secret, secret_ranges
from pi_web_research.text.slices import slices
from pi_web_research.types.page import Document, Page, Passage

# A slice is cut in its second half, so this gives passages of about the reader's size.
_PASSAGE_CHARS = 900
# These tags can stand inside a word. Any other is taken for a space.
_INSIDE_WORDS = ("b", "strong", "i", "em", "u", "mark", "wbr", "ruby", "rb")
# Private-use characters, which mark places in the text while its white space is collapsed.
_BLOCK_END, _HEADING_START = "\ue000", "\ue001"


def skim(document: Document) -> Page | None:
    """The page cut at its headings; `None` when only the full parser can find its text."""
    source = decode(document.body, document.content_type, is_markup=True)
    if not is_text(source):
        return None
    root = load(without_controls(source))
    metadata = read_metadata(root, document.url)
    if embedded_article(metadata):
        return None
    # A snippet reaches the subagent, so it may hold nothing that a read would leave out as hidden.
    remove_unseen(root)
    for element in list(root.iter("title", "nav")):
        remove(element)
    title = metadata.title or next(filter(None, map(text_of, root.iter("h1"))), "")
    etree.strip_elements(root, "rt", "rp", with_tail=False)
    etree.strip_tags(root, *_INSIDE_WORDS)
    for block in root.iter(*BLOCKS):
        block.tail = _BLOCK_END + (block.tail or "")
    for heading in root.iter(*HEADINGS):
        heading.text = _HEADING_START + (heading.text or "")

    # Only the full parser masks secrets, as that needs to know of cells, columns and code.
    labels = (text_of(cell) for cell in root.xpath("//tr[1]/*"))
    as_shown = f"{title}\n{''.join(root.itertext())}".replace(_BLOCK_END, "\n")
    if secret_ranges(as_shown.replace(_HEADING_START, "\n")) or any(map(names_a_secret, labels)):
        return None

    passages: list[Passage] = []
    for number, section in enumerate(" ".join(root.itertext()).split(_HEADING_START)):
        blocks = [" ".join(block.split()) for block in section.split(_BLOCK_END)]
        for text in filter(None, slices("\n\n".join(filter(None, blocks)), _PASSAGE_CHARS)):
            passages.append(Passage(len(passages) + 1, text, blocks[0] if number else ""))
    if not passages:
        return None
    published = metadata.published or document.modified
    return Page(url=document.url, title=title, text="", published=published, passages=(*passages,))
