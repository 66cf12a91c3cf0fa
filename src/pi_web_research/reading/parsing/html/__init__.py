"""From HTML to blocks: all that a visitor sees, with the main content told from its margins."""

from collections.abc import Iterable

from pi_web_research.reading.parsing.extract import Extract
from pi_web_research.reading.parsing.html.blocks import blocks_of
from pi_web_research.reading.parsing.html.content import Content, main_content
from pi_web_research.reading.parsing.html.formulas import write_formulas
from pi_web_research.reading.parsing.html.forwarding import forwarding_address, next_page
from pi_web_research.reading.parsing.html.hidden import remove_unseen
from pi_web_research.reading.parsing.html.icons import write_icons
from pi_web_research.reading.parsing.html.loading import load
from pi_web_research.reading.parsing.html.metadata import embedded_article, read_metadata
from pi_web_research.reading.parsing.html.notes import linked_notes
from pi_web_research.reading.parsing.html.styles import read_sheet
from pi_web_research.reading.parsing.html.tables import adopt_aria_tables
from pi_web_research.reading.parsing.html.tree import Element, text_of
from pi_web_research.reading.parsing.html.typography import (
    apply_looks,
    gather_readings,
    write_scripts,
)
from pi_web_research.reading.parsing.html.walls import (
    awaits_script,
    find_wall,
    gather_signs,
    only_forwards,
)
from pi_web_research.types.blocks import Block, Heading, plain_text
from pi_web_research.types.errors import ReadError

_NOTICE = "The page needs JavaScript, so this is the text in its structured data."


def read_html(html: str, url: str) -> Extract:
    """The page's blocks. Raises `ReadError` when it is a wall, or only leads to another page."""
    root = load(html)
    # While these are held, lxml does not make each element's Python object anew for every pass.
    _elements = list(root.iter())
    metadata = read_metadata(root, url)
    signs = gather_signs(root)
    notes = _as_seen(root)
    heading = next(filter(None, map(text_of, root.iter("h1"))), "")
    title = metadata.title or heading
    blocks = blocks_of(root, metadata.base, main_content(root, metadata.kind), notes)
    main = [block for block in blocks if not block.marginal]
    wall = find_wall(url, [metadata.title, heading], _words(main), signs)
    body = _words(block for block in main if not isinstance(block, Heading))
    is_blank = wall.cause == "needs_script" if wall else not body
    is_shell = is_blank or (not wall and awaits_script(body, signs))
    if is_shell and (article := embedded_article(metadata)):
        blocks = read_fragment(article, metadata.base).blocks
        return Extract(blocks=blocks, title=title, published=metadata.published, notice=_NOTICE)
    if is_blank or (not wall and only_forwards(body)):
        target = forwarding_address(load(html), metadata.base, is_blank=is_blank)
        if target and target != url:
            message = f"{url} has no text of its own, and leads to {target}. Read that page."
            raise ReadError(message, "needs_script", redirect=target)
    if wall:
        raise wall
    if not main:  # The margins are all there is.
        blocks = blocks_of(root, metadata.base, Content(root), notes)
    return Extract(
        blocks=blocks,
        title=title,
        published=metadata.published,
        next_page=next_page(root, url, metadata.base),
    )


def read_fragment(html: str, url: str) -> Extract:
    """All that shows of some HTML that is known to be content."""
    root = load(html)
    notes = _as_seen(root)
    return Extract(blocks=blocks_of(root, url, Content(root), notes))


def _as_seen(root: Element) -> dict[Element, Element]:
    """Rewrite the tree so that its text says what a visitor sees. Returns the marks' footnotes."""
    sheet = read_sheet(root)
    adopt_aria_tables(root)
    write_formulas(root, sheet.hides)
    write_icons(root, sheet.hides)
    remove_unseen(root, sheet)
    apply_looks(root, sheet)
    notes = linked_notes(root)
    write_scripts(root)
    gather_readings(root)
    return notes


def _words(blocks: Iterable[Block]) -> str:
    return " ".join(plain_text(blocks).split())
