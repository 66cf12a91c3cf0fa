"""What a block needs beside it to be understood: its term, its lead-in and its footnotes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count

from pi_web_research.reading.passages.pieces import TARGET, as_prose
from pi_web_research.text.words import sentences
from pi_web_research.types.blocks import (
    Block,
    Item,
    Prose,
    Series,
    Span,
    Table,
    Term,
    Text,
    notes_of,
    plain_text,
)

# A caption or a line that ends in a colon stays with what it introduces.
LONGEST_LEAD_IN = 200
_LONGEST_TERM = 500  # A signature with many parameters.
_SENTENCE_ENDS = tuple(".!。！")
_NO_TERM_ENDS = tuple(".:,;。：")
_COLONS = (":", "：")
# How an option, a function or a setting begins: `--all`, `gzip.open(`, `work_mem`.
_NAME = re.compile(r"(?:class |@)?(?:--?\w|\w++[.(][\w()*]|[^\W_]++_\w)")


def is_term(block: Block) -> bool:
    """Whether the block names what the next ones define.

    Many pages mark no definition lists. There a term is a line of its own that is no sentence and
    starts with code, bold words or a name; or it is all bold, as a FAQ's questions are.
    """
    if not isinstance(block, Prose | Item):
        return isinstance(block, Term)
    plain, spans = block.text.plain, block.text.spans
    if len(plain) > _LONGEST_TERM or "\n" in plain or plain.endswith(_NO_TERM_ENDS):
        return False
    if spans and Span(0, len(plain), "strong") in spans:
        return True
    if isinstance(block, Item) or block.quoted or plain.endswith(("!", "?", "！", "？")):
        return False
    is_styled = spans and any(
        span.start == 0 and span.style in ("code", "strong") for span in spans
    )
    return is_styled or bool(_NAME.match(plain))


def defines(block: Block, term: Block) -> bool:
    """Whether a block after a term is part of its definition. Marked ones are nested under it."""
    return block.depth + isinstance(term, Prose) > term.depth and is_term(term)


def name_of(term: str) -> str:
    """What a term names, without its parameters or its type."""
    return term.partition("(")[0].strip() or term


def leads_in(block: Block) -> bool:
    """Whether the block is left open, to be completed or answered by what follows."""
    if isinstance(block, Item):
        return not block.text.plain or block.text.plain.endswith(_COLONS)
    return isinstance(block, Prose | Term) and not block.text.plain.endswith(_SENTENCE_ENDS)


def in_series(blocks: Iterable[Block]) -> Iterator[Block]:
    """The blocks, with each item and table told which whole it belongs to."""
    numbers = count(1)
    lists: dict[int, Series] = {}  # Those that are open, by their depth.
    before: Block | None = None
    for block in blocks:
        if before and before.headings != block.headings:
            lists, before = {}, None
        inside = block.depth + isinstance(block, Item)
        if lists:
            lists = {depth: series for depth, series in lists.items() if depth < inside}
        if isinstance(block, Table):
            yield replace(block, series=Series(next(numbers), "rows", _lead_in(before)))
        elif isinstance(block, Item):
            if block.depth not in lists:
                lists[block.depth] = Series(next(numbers), "items", _lead_in(before))
            yield replace(block, series=lists[block.depth])
        else:
            yield block
        before = block


def with_context(run: Sequence[Block]) -> list[Block]:
    """A passage's blocks, after the lead-in of a list or table that began earlier, and before
    the footnotes that they refer to.
    """
    first = run[0]
    lead_in = first.series.lead_in if first.series else ""
    opening = [_beside(first, lead_in)] if lead_in else []
    return [*opening, *run, *(_beside(run[-1], note) for note in _footnotes(run))]


def _lead_in(block: Block | None) -> str:
    if block is None or not leads_in(block):
        return ""
    last = "".join(sentences(plain_text([block]))[-1:])
    # After a comma, such as that of "Specifically,", the words mean nothing by themselves.
    return "" if len(last) > LONGEST_LEAD_IN or last.endswith(",") else last


def _footnotes(run: Sequence[Block]) -> Iterator[str]:
    """As many as leave the passage readable. The others are still found where they stand."""
    room = TARGET
    for note, mark in notes_of(run).items():
        if len(note) <= room and note not in plain_text(run):
            room -= len(note)
            yield f"{mark} {note}"


def _beside(block: Block, words: str) -> Block:
    return replace(as_prose(block, Text(words)), depth=0, quoted=False, series=None)
