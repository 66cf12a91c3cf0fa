"""Cutting a block that is too long for a passage."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import fields, replace
from itertools import chain, pairwise, zip_longest
from typing import Any, TypeVar

from pi_web_research.reading.passages.markdown import without_links, write
from pi_web_research.text.words import sentence_spans
from pi_web_research.types.blocks import (
    Block,
    Code,
    Heading,
    Item,
    Prose,
    Table,
    Term,
    Text,
    joined,
    plain_text,
)

# Visible characters. Smaller passages lose their context; larger ones leave a read too few tries.
TARGET = 600
# No passage is longer, link targets and all, so that with its heading it fits a read of 5,000.
LONGEST = 4_400
_LISTING_PART = re.compile(r"(.{1,1400}(?=\n|\Z)|.{1400})\n?", re.DOTALL)
_POSITION = [each.name for each in fields(Prose) if each.kw_only]
T = TypeVar("T")


def pieces_of(block: Block) -> list[Block]:
    """The block, or its parts: runs of sentences, of rows under their header, or of lines."""
    if size_of(block) <= TARGET:
        return [block]
    if isinstance(block, Code):
        return [block] if len(write([block])) <= LONGEST else list(_cut_code(block))
    return list(_cut_table(block) if isinstance(block, Table) else _cut_prose(block))


def size_of(block: Block) -> int:
    """About how many characters a reader sees."""
    if isinstance(block, Table):
        return _row_size(list(chain(block.header, *block.rows)))
    return len(block.source if isinstance(block, Code) else block.text.plain)


def as_prose(block: Block, text: Text) -> Prose:
    """A paragraph that stands where the block does."""
    return Prose(text, **_position(block))


def part_of(block: Block, start: int, end: int) -> Block:
    """A stretch of the block's characters, or of a table's rows."""
    if isinstance(block, Table):
        return replace(block, rows=block.rows[start:end])
    if block.place.line and (lines := plain_text([block]).count("\n", 0, start)):
        block = replace(block, place=replace(block.place, line=block.place.line + lines))
    if isinstance(block, Code):
        return replace(block, source=block.source[start:end])
    text = block.text.cut(start, end)
    if isinstance(block, Item) and start:  # Only the first part has the bullet.
        return replace(as_prose(block, text), depth=block.depth + 1)
    return replace(block, text=text)


def labelled(header: Iterable[Text], row: Iterable[Text]) -> Text:
    """A row as one line, with each cell after its column's name."""
    pairs = zip_longest(header, row, fillvalue=Text(""))
    cells = (
        joined([name, cell], ": ") if name.plain else cell for name, cell in pairs if cell.plain
    )
    return joined(cells, "; ")


def short_spans(text: Text, longest: int) -> list[tuple[int, int]]:
    """Where the sentences are, with those over `longest` cut at lines or spaces."""
    plain = text.plain
    unbroken = {
        at
        for span in text.spans
        if span.style in ("code", "link") and span.end - span.start <= longest
        for at in range(span.start + 1, span.end)
    }
    cuts = [0]
    for _, end in sentence_spans(plain):
        if end not in unbroken or end == len(plain.rstrip()):
            cuts += [*_soft_cuts(plain, cuts[-1], end, longest), end]
    spans = ((end - len(plain[start:end].lstrip()), end) for start, end in pairwise(cuts))
    return [(start, end) for start, end in spans if start < end]


def runs_of(things: Iterable[T], size: Callable[[T], int], target: int) -> Iterator[list[T]]:
    """Neighbours gathered up to the target size, with two characters for each joint."""
    run: list[T] = []
    held = 0
    for thing in things:
        length = size(thing)
        if run and held + length > target:
            yield run
            run, held = [], 0
        run.append(thing)
        held += length + 2
    if run:
        yield run


def _position(block: Block) -> dict[str, Any]:
    return {name: getattr(block, name) for name in _POSITION}


def _soft_cuts(text: str, start: int, end: int, longest: int) -> Iterator[int]:
    while end - start > longest:
        breaks = (text.rfind(mark, start + longest // 2, start + longest) for mark in "\n ，")
        start = next((at + (text[at] == "，") for at in breaks if at > 0), start + longest)
        yield start


def _cut_prose(block: Heading | Prose | Term | Item) -> Iterator[Block]:
    """Runs of whole sentences, of about equal size."""
    spans = short_spans(block.text, TARGET)
    sizes = [end - start for start, end in spans]
    share = sum(sizes) / (math.ceil(sum(sizes) / TARGET) or 1)
    runs, first, held = [], 0, 0
    for n, (_, end) in enumerate(spans):
        held += sizes[n]
        if n + 1 == len(spans) or held + sizes[n + 1] / 2 > share:
            runs.append((spans[first][0], end))
            first, held = n + 1, 0
    return _parts(block, runs)


def _parts(block: Block, spans: Sequence[tuple[int, int]]) -> Iterator[Block]:
    """The stretches, by halving: cutting each from the whole would take quadratic time."""
    half = len(spans) // 2
    for side in filter(None, (spans[:half], spans[half:])):
        start, end = side[0][0], side[-1][1]
        part = part_of(block, start, end)
        if len(side) == 1:
            yield part
        else:
            yield from _parts(part, [(first - start, last - start) for first, last in side])


def _cut_table(table: Table) -> Iterator[Block]:
    for rows in list(runs_of(table.rows, _row_size, TARGET)) or [[]]:
        part = replace(table, rows=tuple(rows))
        if size_of(part) <= 2 * TARGET or len(write(without_links([part]))) <= LONGEST:
            yield part
            continue
        for text in [labelled(table.header, row) for row in rows] or [joined(table.header, "; ")]:
            yield from _cut_prose(Item(text, **_position(table)))


def _row_size(cells: Sequence[Text]) -> int:
    return len("".join([cell.plain for cell in cells])) + len(" | ") * len(cells)


def _cut_code(code: Code) -> Iterator[Block]:
    """Parts that are cut between lines, wherever lines are of a sane length."""
    return _parts(code, [part.span(1) for part in _LISTING_PART.finditer(code.source)])
