"""From HTML to blocks: all that a visitor sees, with the main content told from its margins."""

from collections.abc import Iterable
from dataclasses import replace

from pi_web_research.reading.parsing.extract import Extract
from pi_web_research.reading.parsing.html.blocks import blocks_of
from pi_web_research.reading.parsing.html.content import Content, main_content
from pi_web_research.reading.parsing.html.drawn_formulas import write_drawn_formulas
from pi_web_research.reading.parsing.html.formulas import write_formulas
from pi_web_research.reading.parsing.html.forwarding import forwarding_address, next_page
from pi_web_research.reading.parsing.html.hidden import Visibility, remove_unseen
from pi_web_research.reading.parsing.html.icons import write_icons
from pi_web_research.reading.parsing.html.loading import load
from pi_web_research.reading.parsing.html.metadata import PageKind, embedded_article, read_metadata
from pi_web_research.reading.parsing.html.notes import linked_notes
from pi_web_research.reading.parsing.html.placeholders import NOT_LOADED, Placeholders
from pi_web_research.reading.parsing.html.tables import adopt_aria_tables
from pi_web_research.reading.parsing.html.tabs import find_tabs, take_labels
from pi_web_research.reading.parsing.html.tree import Element, Index, text_of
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
from pi_web_research.types.urls import DRAFT_SCHEME

_STILL_LOADING = "Parts of the page were still loading, and were not read."
_FROM_DATA = "This is the text in the page's structured data."
_SITE_ROLES = "//*[@role = 'navigation' or @role = 'banner' or @role = 'contentinfo']"


def read_html(html: str, url: str, *, is_rendered: bool = False) -> Extract:
    """The page's blocks. Raises `ReadError` when it is a wall, or only leads to another page.

    `is_rendered` says that a browser has run the page's scripts.
    """
    root = load(html)
    metadata = read_metadata(root, url)
    index = Index(root)
    signs = gather_signs(index)
    visibility = Visibility(index)
    placeholders = Placeholders(index, visibility.is_hidden)
    placeholders.write(is_rendered=is_rendered)
    blocks = _visible_blocks(visibility, metadata.base, metadata.kind)
    heading = next(filter(None, map(text_of, root.iter("h1"))), "")
    page = Extract(
        title=metadata.title or heading, published=metadata.published, labels=metadata.labels
    )
    main = [block for block in blocks if not block.marginal]
    body = _opening(block for block in main if not isinstance(block, Heading))
    wall = find_wall(url, [metadata.title, heading], _opening(main), signs)
    is_blank = wall.cause == "needs_script" if wall else not body
    is_shell = is_blank or (not wall and awaits_script(body, signs))
    if is_shell and (article := embedded_article(metadata)):
        blocks = read_fragment(article, metadata.base).blocks
        return replace(page, blocks=blocks, notice=_FROM_DATA, needs_script=not is_rendered)
    if is_blank or (not wall and only_forwards(body)):
        target = forwarding_address(load(html), metadata.base, is_blank=is_blank)
        if target and target != url:
            message = f"{url} has no text of its own, and leads to {target}. Read that page."
            raise ReadError(message, "needs_script", redirect=target)
    if wall:
        raise wall
    if not main:  # The margins are all there is.
        blocks = read_fragment(html, metadata.base).blocks
    page = replace(page, blocks=blocks, next_page=next_page(root, url, metadata.base))
    if is_rendered:
        return replace(page, notice=_STILL_LOADING) if NOT_LOADED in plain_text(main) else page
    has_gaps = is_shell or placeholders.leave_gaps_in(main, has_empty_app=signs.has_mount)
    return replace(page, needs_script=signs.has_script and has_gaps)


def read_fragment(html: str, url: str) -> Extract:
    """All that shows of some HTML that is known to be content."""
    return Extract(blocks=_visible_blocks(Visibility(Index(load(html))), url, None))


def read_html_draft(html: str, *, is_on_a_site: bool) -> Extract:
    """A text to verify. Only a site's own parts, such as its menus and its footer, are marginal.

    A file has to mark those by their tags or roles. On a site they are found as on any page.
    """
    root = load(html)
    kind = read_metadata(root, "").kind if is_on_a_site else None
    margins = {*root.iter("nav", "footer"), *root.xpath(_SITE_ROLES)}
    return Extract(blocks=_visible_blocks(Visibility(Index(root)), DRAFT_SCHEME, kind, margins))


def _visible_blocks(
    visibility: Visibility, base: str, kind: PageKind | None, margins: Iterable[Element] = ()
) -> tuple[Block, ...]:
    """Rewrite the tree so that its text says what a visitor sees, and read it.

    With no `kind` of page, all of it but the `margins` is main content.
    """
    index, root, hides = visibility.index, visibility.index.root, visibility.is_hidden
    adopt_aria_tables(index.having("role"))
    write_formulas(root, hides)
    write_drawn_formulas(index, hides)
    write_icons(index, hides)
    tabs = find_tabs(index)
    remove_unseen(root, visibility, tabs)
    labels = take_labels(tabs)
    apply_looks(index, visibility.styles)
    notes = linked_notes(root)
    write_scripts(root)
    gather_readings(root)
    content = main_content(index, kind, labels) if kind else Content(root, set(margins))
    return blocks_of(root, base, content, notes, labels)


def _opening(blocks: Iterable[Block]) -> str:
    """The text on one line, up to where it is too long for a wall."""
    text = ""
    for block in blocks:
        if len(text) > LONGEST_WALL:
            break
        text = " ".join([text, *plain_text([block]).split()]).lstrip()
    return text
