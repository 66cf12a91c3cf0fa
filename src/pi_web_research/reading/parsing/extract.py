"""What parsing hands back."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import date

from pi_web_research.types.page import Document, Page

Parse = Callable[[Document], Awaitable[Page]]


@dataclass(frozen=True)
class Extract:
    """A document's content in Markdown, and what it says of itself."""

    text: str
    title: str = ""
    published: date | None = None
    links: tuple[str, ...] = ()
