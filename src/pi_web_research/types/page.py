"""A page on its way from bytes to passages."""

from dataclasses import dataclass, field
from datetime import date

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


@dataclass(frozen=True, slots=True)
class Passage:
    """A citable piece of a page."""

    number: int
    """Its place in the page, from 1."""
    text: str
    """Markdown, without the heading."""
    heading: str = ""
    """The headings above it, outermost first, joined by ` > `."""
    page: int | None = None
    """The page of a PDF that it is on, from 1."""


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
    """What a reader should know, such as that the address now leads to the home page."""
    passages: tuple[Passage, ...] = field(default=(), repr=False)
    links: tuple[str, ...] = field(default=(), repr=False)
    """The absolute targets of the links in `text`."""

    @property
    def header(self) -> str:
        """Where the text comes from, in a few lines to put above it."""
        facts = {"Title": self.title, "URL": self.url, "Published": self.published}
        facts |= {"Notice": self.notice}
        return "\n".join(f"{name}: {value}" for name, value in facts.items() if value)
