"""What a format's parser hands back, and how that becomes a page."""

from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import groupby
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from pi_web_research.reading.parsing.masking import masked_blocks
from pi_web_research.reading.parsing.retractions import retraction_warning
from pi_web_research.reading.passages.grouping import LONGEST_TITLE, passages_of
from pi_web_research.reading.passages.markdown import write
from pi_web_research.text.cleaning import one_line, without_controls
from pi_web_research.text.secrets import masked
from pi_web_research.types.blocks import (
    Block,
    Heading,
    Item,
    Prose,
    Text,
    links_of,
    notes_of,
    plain_text,
    with_texts,
)
from pi_web_research.types.errors import ReadError
from pi_web_research.types.page import Document, Page
from pi_web_research.types.urls import DOCS_SCHEME

Parse = Callable[[Document], Awaitable[Page]]

NEEDS_SCRIPT = (
    "Parts of the page need JavaScript and were not read. To read them, install the extra "
    "`browser` and set `browser=auto` (`--browser auto`)."
)
_MAX_TITLE = 300


@dataclass(frozen=True)
class Extract:
    """A document's content and metadata, as a parser found them."""

    blocks: tuple[Block, ...] = ()
    title: str = ""
    published: date | None = None
    labels: tuple[str, ...] = ()
    """Other titles and any status in its metadata, which may say that it is retracted."""
    notice: str | None = None
    """What was left unread, or is in doubt. It becomes one of the page's warnings."""
    needs_script: bool = False
    """Whether parts are missing that the page's scripts would fill in."""
    links: tuple[str, ...] = ()
    """Addresses that it gives as bare text. Those of its links are in the blocks."""
    next_page: str | None = None


def page_of(url: str, extract: Extract) -> Page:
    """The page that was found at the URL. Raises `ReadError` when it has no main content."""
    extract = replace(extract, blocks=tuple(_without_controls(extract.blocks)))
    if url.startswith(DOCS_SCHEME):
        extract = _without_secrets(extract)
    blocks = tuple(filter(_has_text, _under_headings(extract.blocks)))
    main = [block for block in blocks if not block.marginal]
    if not (text := write([*main, *_outside_notes(main)])):
        raise ReadError(f"{url} has no text.")
    name = PurePosixPath(unquote(urlsplit(url).path)).name
    more = extract.next_page and f"The next page is {extract.next_page}"
    retraction = retraction_warning([extract.title, *extract.labels], blocks)
    unscripted = NEEDS_SCRIPT if extract.needs_script else None
    warnings = tuple(filter(None, [retraction, extract.notice, unscripted]))
    return Page(
        url=url,
        title=one_line(extract.title, _MAX_TITLE) or one_line(name or url, _MAX_TITLE),
        text=text,
        published=extract.published,
        notice=" ".join(filter(None, [*warnings, more])) or None,
        warnings=warnings,
        retracted=bool(retraction),
        needs_script=extract.needs_script,
        passages=passages_of(blocks),
        links=tuple(dict.fromkeys([*(target for _, target in links_of(main)), *extract.links])),
        blocks=blocks,
        next_page=extract.next_page,
    )


def _without_secrets(extract: Extract) -> Extract:
    """A key in a user's own file must reach neither the index, nor a model, nor a report."""
    return replace(
        extract,
        blocks=masked_blocks(extract.blocks),
        title=masked(extract.title),
        links=tuple(map(masked, extract.links)),
        next_page=extract.next_page and masked(extract.next_page),
    )


def _without_controls(blocks: Sequence[Block]) -> Sequence[Block]:
    """Control characters can come back after decoding, spelled as `&#27;` or `\\u001b`."""
    everything = plain_text(blocks)
    if without_controls(everything) == everything:
        return blocks
    return [with_texts(block, lambda text: text.edited(without_controls)) for block in blocks]


def _has_text(block: Block) -> bool:
    # An item may open with a listing, and so have no text of its own.
    return isinstance(block, Item) or bool(plain_text([block]).strip())


def _outside_notes(main: Sequence[Block]) -> list[Block]:
    """The footnotes that the main content refers to but does not hold, such as a footer's."""
    marks = notes_of(main)
    words = one_line(plain_text(main)) if marks else ""
    outside = ((mark, note) for note, mark in marks.items() if note.rstrip("…") not in words)
    return [Prose(Text(f"{mark} {note}")) for mark, note in outside]


def _under_headings(blocks: Iterable[Block]) -> Iterator[Block]:
    """The blocks, each with the headings above it. An empty heading only ends a section.

    A sidebar in the middle of an article has headings of its own, and leaves the article's alone.
    """
    main: dict[int, str] = {}
    for is_marginal, run in groupby(blocks, key=lambda block: block.marginal):
        titles = {} if is_marginal else main
        for block in run:
            if isinstance(block, Heading):
                for level in [level for level in titles if level >= block.level]:
                    del titles[level]
            yield replace(block, headings=tuple(titles.values())) if titles else block
            if isinstance(block, Heading) and block.text.plain:
                titles[block.level] = one_line(block.text.plain, LONGEST_TITLE)
