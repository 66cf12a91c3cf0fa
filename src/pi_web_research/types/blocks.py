"""A page's structure: what every format's parser yields."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple

Style = Literal["link", "code", "strong", "emphasis", "struck", "note"]


class Span(NamedTuple):
    """A styled stretch of a `Text`. Spans may nest, and come in any order."""

    start: int
    end: int
    style: Style
    target: str = ""
    """A link's absolute address, or the words of the footnote that a note's mark refers to."""


@dataclass(frozen=True, slots=True)
class Text:
    """Words as a reader sees them. Markup is in `spans`, never in `plain`."""

    plain: str
    spans: tuple[Span, ...] = ()

    def __reduce__(self) -> tuple[type["Text"], tuple[str, tuple[Span, ...]]]:
        # Pages come pickled from the parser processes, and this is far quicker than the default.
        return Text, (self.plain, self.spans)

    def styled(self, style: Style, target: str = "") -> "Text":
        """The text with a style over all of it."""
        return Text(self.plain, (Span(0, len(self.plain), style, target), *self.spans))

    def cut(self, start: int, end: int) -> "Text":
        """The characters from `start` up to `end`, with their styles."""
        spans = (
            Span(max(first, start) - start, min(last, end) - start, style, target)
            for first, last, style, target in self.spans
            if first < end and last > start
        )
        return Text(self.plain[start:end], tuple(spans))

    def strip(self) -> "Text":
        """The text without white space at its ends."""
        start = len(self.plain) - len(self.plain.lstrip())
        return self.cut(start, len(self.plain.rstrip()))

    def shortened(self, length: int) -> "Text":
        """The text, or else its words up to `length` characters and an ellipsis."""
        if len(self.plain) <= length:
            return self
        end = self.plain.rfind(" ", 0, length)
        return joined([self.cut(0, end if end > 0 else length), "…"])

    def replaced(self, changes: Iterable[tuple[int, int, "Text | str"]]) -> "Text":
        """The text with new words for each stretch from a start to an end, given in order."""
        parts: list[Text | str] = []
        done = 0
        for start, end, new in changes:
            parts += self.cut(done, start), new
            done = end
        return joined([*parts, self.cut(done, len(self.plain))]) if parts else self

    def edited(self, edit: Callable[[str], str]) -> "Text":
        """The text with `edit` applied to each stretch of one style."""
        edges = sorted({0, len(self.plain), *(edge for span in self.spans for edge in span[:2])})
        parts = [edit(self.plain[start:end]) for start, end in pairwise(edges)]
        moved = dict(zip(edges, accumulate(map(len, parts), initial=0), strict=True))
        spans = (span._replace(start=moved[span.start], end=moved[span.end]) for span in self.spans)
        return Text("".join(parts), tuple(spans))


def joined(parts: Iterable[Text | str], separator: str = "") -> Text:
    """The parts as one text, each with its styles."""
    words: list[str] = []
    spans: list[Span] = []
    at = 0
    for part in parts:
        if isinstance(part, Text):
            spans += (Span(at + s.start, at + s.end, s.style, s.target) for s in part.spans)
        words.append(part.plain if isinstance(part, Text) else part)
        at += len(words[-1]) + len(separator)
    return Text(separator.join(words), tuple(spans))


@dataclass(frozen=True)
class Place:
    """Where a block is in its document, as far as the format can say. Numbers start at 1."""

    anchor: str | None = None
    page: int | None = None
    sheet: str | None = None
    slide: int | None = None
    line: int | None = None


@dataclass(frozen=True)
class Series:
    """A whole list or table, which may run over several passages."""

    number: int
    """Tells it from the others in its page."""
    members: Literal["items", "rows"]
    lead_in: str = ""
    """The line that introduces it."""


@dataclass(frozen=True, kw_only=True)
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
    series: Series | None = None
    """The list or table that it is part of. Parsers leave this too."""


@dataclass(frozen=True)
class Heading(_Placed):
    """A section's title. One with no text ends the section at its level, and is not kept."""

    text: Text
    level: int


@dataclass(frozen=True)
class Prose(_Placed):
    text: Text


@dataclass(frozen=True)
class Term(_Placed):
    """What the blocks after it define: an option, a setting or a function's signature."""

    text: Text


@dataclass(frozen=True)
class Item(_Placed):
    """A list item's first paragraph. The rest of the item follows at a greater depth."""

    text: Text
    number: int | None = None
    """`None` for a bullet."""


@dataclass(frozen=True)
class Table(_Placed):
    rows: tuple[tuple[Text, ...], ...]
    header: tuple[Text, ...] = ()


@dataclass(frozen=True)
class Code(_Placed):
    source: str
    language: str = ""


Block = Heading | Prose | Term | Item | Table | Code


def texts_of(block: Block) -> tuple[Text, ...]:
    """All the text in a block, in reading order."""
    if isinstance(block, Table):
        return (*block.header, *(cell for row in block.rows for cell in row))
    return (Text(block.source) if isinstance(block, Code) else block.text,)


def plain_text(blocks: Iterable[Block]) -> str:
    """The blocks' words with no markup, a line for each block or row."""
    lines: list[str] = []
    for block in blocks:
        if isinstance(block, Table):
            rows = filter(None, (block.header, *block.rows))
            lines += (" | ".join(cell.plain for cell in row) for row in rows)
        else:
            lines.append(block.source if isinstance(block, Code) else block.text.plain)
    return "\n".join(lines)


def links_of(blocks: Iterable[Block]) -> list[tuple[str, str]]:
    """The label and target of each link."""
    return [
        (text.plain[span.start : span.end], span.target)
        for block in blocks
        for text in texts_of(block)
        for span in text.spans
        if span.style == "link"
    ]


def notes_of(blocks: Iterable[Block]) -> dict[str, str]:
    """For the words of each footnote that the blocks refer to, its mark."""
    return {
        span.target: text.plain[span.start : span.end]
        for block in blocks
        for text in texts_of(block)
        for span in text.spans
        if span.style == "note"
    }


def with_texts(block: Block, change: Callable[[Text], Text]) -> Block:
    """The block with `change` applied to each of its texts."""
    if isinstance(block, Table):
        rows = tuple(tuple(map(change, row)) for row in block.rows)
        return replace(block, rows=rows, header=tuple(map(change, block.header)))
    if isinstance(block, Code):
        return replace(block, source=change(Text(block.source)).plain)
    return replace(block, text=change(block.text))
