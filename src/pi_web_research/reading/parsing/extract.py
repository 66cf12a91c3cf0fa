"""What a format's parser hands back, and how that becomes a page."""

from collections.abc import Awaitable, Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from pi_web_research.reading.passages.grouping import LONGEST_TITLE, passages_of
from pi_web_research.reading.passages.markdown import write
from pi_web_research.text.cleaning import one_line, without_controls
from pi_web_research.types.blocks import (
    Block,
    Heading,
    Item,
    links_of,
    plain_text,
    with_texts,
)
from pi_web_research.types.errors import ReadError
from pi_web_research.types.page import Document, Page

Parse = Callable[[Document], Awaitable[Page]]

_MAX_TITLE = 300


@dataclass(frozen=True)
class Extract:
    """A document's content, and what it says of itself."""

    blocks: tuple[Block, ...] = ()
    title: str = ""
    published: date | None = None
    notice: str | None = None
    links: tuple[str, ...] = ()
    """Addresses that it gives as bare text. Those of its links are in the blocks."""


def page_of(url: str, extract: Extract) -> Page:
    """The page that was found at the URL. Raises `ReadError` when it has no text."""
    blocks = tuple(_under_headings(_cleaned(extract.blocks)))
    if not (text := write(blocks)):
        raise ReadError(f"{url} has no text.")
    name = PurePosixPath(unquote(urlsplit(url).path)).name
    return Page(
        url=url,
        title=one_line(extract.title, _MAX_TITLE) or one_line(name or url, _MAX_TITLE),
        text=text,
        published=extract.published,
        notice=extract.notice,
        passages=passages_of(blocks),
        links=tuple(dict.fromkeys([*(target for _, target in links_of(blocks)), *extract.links])),
        blocks=blocks,
    )


def _cleaned(blocks: Iterable[Block]) -> Iterator[Block]:
    """The blocks without control characters, which entities and escapes can spell."""
    for block in blocks:
        words = plain_text([block])
        clean = without_controls(words)
        if clean != words:
            yield from _cleaned([with_texts(block, lambda text: text.edited(without_controls))])
        elif clean.strip() or isinstance(block, Item):  # An item may open with a listing.
            yield block


def _under_headings(blocks: Iterable[Block]) -> Iterator[Block]:
    titles: dict[int, str] = {}
    path: tuple[str, ...] = ()
    for block in blocks:
        if isinstance(block, Heading):
            titles = {level: title for level, title in titles.items() if level < block.level}
            yield replace(block, headings=tuple(titles.values()))
            titles[block.level] = one_line(block.text.plain, LONGEST_TITLE)
            path = tuple(titles.values())
        else:
            yield replace(block, headings=path)
