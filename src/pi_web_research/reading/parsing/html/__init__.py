"""From HTML to blocks."""

from pi_web_research.reading.parsing.extract import Extract
from pi_web_research.reading.parsing.html.blocks import blocks_of
from pi_web_research.reading.parsing.html.content import main_content
from pi_web_research.reading.parsing.html.hidden import remove_unseen
from pi_web_research.reading.parsing.html.loading import load
from pi_web_research.reading.parsing.html.metadata import read_metadata
from pi_web_research.reading.parsing.html.tree import spaced_text, text_of
from pi_web_research.reading.parsing.html.walls import find_wall, gather_signs


def read_html(html: str, url: str) -> Extract:
    """The page's main content. Raises `ReadError` when it is a wall and not a source."""
    root = load(html)
    metadata = read_metadata(root, url)
    signs = gather_signs(root)
    remove_unseen(root)
    heading = next(filter(None, map(text_of, root.iter("h1"))), "")
    content = main_content(root, article=metadata.is_article)
    if wall := find_wall(url, [metadata.title, heading], spaced_text(content), signs):
        raise wall
    blocks = blocks_of(content, metadata.base)
    return Extract(blocks=blocks, title=metadata.title or heading, published=metadata.published)


def read_fragment(html: str, url: str) -> Extract:
    """All that shows of some HTML that is known to be content."""
    root = load(html)
    remove_unseen(root)
    return Extract(blocks=blocks_of(root, url))
