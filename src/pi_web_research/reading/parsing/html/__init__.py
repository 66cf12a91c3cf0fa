"""From HTML to blocks: all that a visitor sees, with the main content told from its margins."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from pi_web_research.reading.parsing.extract import Extract
from pi_web_research.reading.parsing.html.blocks import blocks_of
from pi_web_research.reading.parsing.html.content import Content, main_content
from pi_web_research.reading.parsing.html.formulas import write_formulas
from pi_web_research.reading.parsing.html.forwarding import forwarding_address, next_page
from pi_web_research.reading.parsing.html.hidden import remove_non_text, remove_unseen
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
    LONGEST_WALL,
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
    metadata = read_metadata(root, url)
    signs = gather_signs(root)
    blocks = _visible_blocks(root, metadata.base, partial(main_content, kind=metadata.kind))
    heading = next(filter(None, map(text_of, root.iter("h1"))), "")
    page = Extract(title=metadata.title or heading, published=metadata.published)
    main = [block for block in blocks if not block.marginal]
    wall = find_wall(url, [metadata.title, heading], _opening(main), signs)
    body = _opening(block for block in main if not isinstance(block, Heading))
    is_blank = wall.cause == "needs_script" if wall else not body
    is_shell = is_blank or (not wall and awaits_script(body, signs))
    if is_shell and (article := embedded_article(metadata)):
        return replace(page, blocks=read_fragment(article, metadata.base).blocks, notice=_NOTICE)
    if is_blank or (not wall and only_forwards(body)):
        target = forwarding_address(load(html), metadata.base, is_blank=is_blank)
        if target and target != url:
            message = f"{url} has no text of its own, and leads to {target}. Read that page."
            raise ReadError(message, "needs_script", redirect=target)
    if wall:
        raise wall
    if not main:  # The margins are all there is.
        blocks = read_fragment(html, metadata.base).blocks
    return replace(page, blocks=blocks, next_page=next_page(root, url, metadata.base))


def read_fragment(html: str, url: str) -> Extract:
    """All that shows of some HTML that is known to be content."""
    return Extract(blocks=_visible_blocks(load(html), url, Content))


def _visible_blocks(
    root: Element, base: str, find_content: Callable[[Element], Content]
) -> tuple[Block, ...]:
    """Rewrite the tree so that its text says what a visitor sees, and read it."""
    sheet = read_sheet(root)
    adopt_aria_tables(root)
    write_formulas(root, sheet.hides)
    write_icons(root, sheet.hides)
    remove_non_text(root)
    # While this list is held, lxml does not make each element's object anew for every pass.
    _elements = list(root.iter())
    apply_looks(remove_unseen(root, sheet), sheet)
    notes = linked_notes(root)
    write_scripts(root)
    gather_readings(root)
    return blocks_of(root, base, find_content(root), notes)


def _opening(blocks: Iterable[Block]) -> str:
    """The text on one line, up to where it is too long for a wall."""
    text = ""
    for block in blocks:
        if len(text) > LONGEST_WALL:
            break
        text = " ".join([text, *plain_text([block]).split()]).lstrip()
    return text
