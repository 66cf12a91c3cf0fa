"""A page on its way from bytes to passages."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from typing import Protocol

from pi_web_research.types.blocks import Block, Place, Prose, Text

MB = 2**20
# Above the longest things that people read, such as one-page specifications and manuals.
MAX_PAGE_BYTES = 10 * MB
MAX_PDF_BYTES = 30 * MB


@dataclass(frozen=True)
class Document:
    """A page's bytes, before any parsing."""

    url: str
    body: bytes = field(repr=False)
    content_type: str = ""
    """The whole `Content-Type` header, charset included; empty when there is none."""
    modified: date | None = None
    """When a local file was last changed."""
    rendered: bool = False
    """Whether a browser has run the page's scripts, so that the body is what it showed."""


@dataclass(frozen=True)
class Passage:
    """A citable piece of a page."""

    number: int
    """Its place in the page, from 1. Marginal passages come after all the main ones."""
    text: str
    """Markdown, without the heading."""
    heading: str = ""
    """The headings above it, outermost first, joined by ` > `."""
    page: int | None = None
    """The page of a PDF that it is on, from 1."""
    blocks: tuple[Block, ...] = field(default=(), repr=False, compare=False)
    """What `text` was written from. Given none, the text counts as one paragraph."""

    def __post_init__(self) -> None:
        if not self.blocks:
            paragraph = Prose(Text(self.text), place=Place(page=self.page))
            object.__setattr__(self, "blocks", (paragraph,))

    @property
    def place(self) -> Place:
        """Where it starts in its document."""
        return self.blocks[0].place

    @property
    def marginal(self) -> bool:
        """Whether it is outside the page's main content."""
        return self.blocks[0].marginal


@dataclass(frozen=True, kw_only=True)
class Page:
    """A page that was read."""

    url: str
    """The final address, after redirects."""
    title: str
    text: str = field(repr=False)
    """The main content, as Markdown."""
    published: date | None = None
    notice: str | None = None
    """All that a reader should know: the `warnings`, and hints such as where the next page is."""
    warnings: tuple[str, ...] = ()
    """What to tell whoever relies on the page, such as that it is retracted or only partly read."""
    retracted: bool = False
    """Whether it is a work that has been retracted or withdrawn. One of `warnings` says so too."""
    needs_script: bool = False
    """Whether parts of it are missing because its scripts were not run."""
    passages: tuple[Passage, ...] = field(default=(), repr=False)
    links: tuple[str, ...] = field(default=(), repr=False)
    """The absolute targets of the links in `text`."""
    blocks: tuple[Block, ...] = field(default=(), repr=False, compare=False)
    """All that is visible, in order."""
    retrieved: datetime | None = field(default=None, compare=False)
    """When it was downloaded or opened, in UTC. A cached page keeps its first time."""
    next_page: str | None = None
    """The address at which the page says that it goes on."""

    def with_warning(self, warning: str) -> "Page":
        """The page with one more warning, which also opens its `notice`."""
        notice = f"{warning} {self.notice}" if self.notice else warning
        return replace(self, notice=notice, warnings=(warning, *self.warnings))

    @property
    def header(self) -> str:
        """Where the text comes from, in a few lines to put above it."""
        facts = {"Title": self.title, "URL": self.url, "Published": self.published}
        facts |= {"Notice": self.notice}
        return "\n".join(f"{name}: {value}" for name, value in facts.items() if value)


ReadWeb = Callable[[str], Awaitable[Page]]
"""Downloads and parses a web page under the rules of the read in progress."""


class Meter(Protocol):
    """The budget that pays for hosted reads."""

    def may_spend(self) -> bool:
        """Whether any money is left."""

    def add_read(self, service: str, cost: float | None) -> None:
        """Count a read, in US dollars; `None` if it was made with a key at an unknown price."""
