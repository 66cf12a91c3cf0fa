"""A page's structure: what every format's parser yields."""

from dataclasses import dataclass
from typing import Literal

Style = Literal["link", "code", "strong", "emphasis", "struck"]


@dataclass(frozen=True, slots=True)
class Span:
    """A styled stretch of a `Text`."""

    start: int
    end: int
    style: Style
    target: str = ""
    """A link's absolute address."""


@dataclass(frozen=True, slots=True)
class Text:
    """Words as a reader sees them. Markup is in `spans`, never in `plain`."""

    plain: str
    spans: tuple[Span, ...] = ()


@dataclass(frozen=True, slots=True)
class Place:
    """Where a block is in its document, as far as the format can say. Numbers start at 1."""

    anchor: str | None = None
    page: int | None = None
    sheet: str | None = None
    slide: int | None = None
    line: int | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class _Placed:
    """What every kind of block knows beside its content."""

    headings: tuple[str, ...] = ()
    """The headings above it, outermost first. Parsers leave this to the page's assembly."""
    place: Place = Place()
    marginal: bool = False
    """Whether it is visible, but outside the main content."""
    depth: int = 0
    """How many list items or definitions it stands inside."""
    quoted: bool = False


@dataclass(frozen=True, slots=True)
class Heading(_Placed):
    text: Text
    level: int


@dataclass(frozen=True, slots=True)
class Prose(_Placed):
    text: Text


@dataclass(frozen=True, slots=True)
class Term(_Placed):
    """What the blocks after it define: an option, a setting or a function's signature."""

    text: Text


@dataclass(frozen=True, slots=True)
class Item(_Placed):
    """A list item's first paragraph. The rest of the item follows at a greater depth."""

    text: Text
    number: int | None = None
    """`None` for a bullet."""


@dataclass(frozen=True, slots=True)
class Table(_Placed):
    rows: tuple[tuple[Text, ...], ...]
    header: tuple[Text, ...] = ()


@dataclass(frozen=True, slots=True)
class Code(_Placed):
    source: str
    language: str = ""


Block = Heading | Prose | Term | Item | Table | Code
