"""Cutting a page's Markdown into passages, along its structure."""

import math
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise

from pi_web_research.reading.passages.blocks import (
    FENCE,
    Block,
    closes,
    heading_of,
    sections,
    title_of,
)
from pi_web_research.reading.passages.link_targets import (
    link_spans,
    visible_length,
    without_targets,
)
from pi_web_research.text.words import sentence_spans
from pi_web_research.types.page import Passage

# Visible characters. Smaller passages lose their context; larger ones leave a read too few tries.
TARGET = 600
# No passage is longer, link targets and all, so that with its heading it fits a read of 5,000.
LONGEST = 4_400
# A definition up to this size shares a passage with its neighbours; a longer one gets a heading.
_SHORT_DEFINITION = 300
# Nothing marks where a list of definitions ends, so a term heads only so many passages.
_TERM_REACH = 4
# A caption or a line that ends in a colon stays with what it introduces.
_LONGEST_LEAD_IN = 200
# For the parts of a listing too long to keep whole, and for a table's header or row.
_LONGEST_PART = 1_500

_TABLE_RULE = re.compile(r"[ \t]*+\|[ :|]*+-[ :|-]*+")


def split(markdown: str) -> tuple[Passage, ...]:
    """The passages of a page, in order."""
    found = [
        pair
        for titles, runs in groupby(sections(markdown), key=lambda section: section[0])
        for pair in _section(titles, [block for _, blocks in runs for block in blocks])
    ]
    return tuple(Passage(n, text, heading) for n, (heading, text) in enumerate(found, 1))


def split_pages(pages: Sequence[str]) -> tuple[Passage, ...]:
    """The passages of a PDF, from each page's plain text. None spans two pages."""
    found = [(page, text) for page, whole in enumerate(pages, 1) for text in _cut_prose(whole)]
    return tuple(Passage(n, text, page=page) for n, (page, text) in enumerate(found, 1))


def short_spans(text: str, longest: int) -> list[tuple[int, int]]:
    """The sentences, with those over `longest` cut at lines or spaces, and no link cut in two."""
    links = link_spans(text)
    cuts = [0]
    for start, end in sentence_spans(text):
        if end - start > longest and visible_length(text[start:end]) > longest:
            cuts += _soft_cuts(text, start, end, longest)
        cuts.append(end)
    cuts = [cut for cut in cuts if not _is_inside(cut, links)]
    spans = ((end - len(text[start:end].lstrip()), end) for start, end in pairwise(cuts))
    return [(start, end) for start, end in spans if start < end]


def _soft_cuts(text: str, start: int, end: int, longest: int) -> Iterator[int]:
    while end - start > longest:
        breaks = (text.rfind(mark, start + longest // 2, start + longest) for mark in "\n ，")
        start = next((at + (text[at] == "，") for at in breaks if at > 0), start + longest)
        yield start


def _is_inside(position: int, spans: Sequence[tuple[int, int]]) -> bool:
    before = bisect_left(spans, (position,))
    return before > 0 and position < spans[before - 1][1]


def _section(titles: list[str], blocks: list[Block]) -> Iterator[tuple[str, str]]:
    """The heading and text of each passage."""
    heading = heading_of(titles)
    shared: list[str] = []
    for terms, body in _definitions(blocks):
        texts = list(_pack(_defined(terms, body)))
        if not terms or not body or sum(map(visible_length, texts)) <= _SHORT_DEFINITION:
            shared += texts
            continue
        yield from ((heading, text) for text in _pack(shared))
        shared = []
        own = heading_of([*titles, title_of(terms)])
        yield from ((own if n < _TERM_REACH else heading, text) for n, text in enumerate(texts))
    yield from ((heading, text) for text in _pack(shared))


def _definitions(blocks: Iterable[Block]) -> Iterator[tuple[list[Block], list[Block]]]:
    """Each run of terms with the blocks up to the next. The first may have no terms."""
    terms: list[Block] = []
    for is_term, run in groupby(blocks, key=lambda block: block.kind == "term"):
        if is_term:
            terms = list(run)
        else:
            yield terms, list(run)
            terms = []
    yield terms, []


def _defined(terms: Iterable[Block], body: Iterable[Block]) -> list[str]:
    """The pieces of a definition, the first of which holds its terms."""
    names = [piece for block in terms for piece in _pieces(block)]
    pieces = [piece for block in body for piece in _pieces(block)]
    opening = "\n\n".join(names + pieces[:1])
    if names and len(opening) <= LONGEST and visible_length("".join(names)) <= TARGET:
        return [opening, *pieces[1:]]
    return names + pieces


def _pieces(block: Block) -> Iterable[str]:
    if block.kind == "code":
        return [block.text] if len(block.text) <= LONGEST else _cut_code(block.text)
    if len(block.text) <= TARGET:
        return [block.text]
    return _cut_table(block.text) if block.kind == "table" else _cut_prose(block.text)


def _pack(pieces: Iterable[str]) -> Iterator[str]:
    """Join neighbours up to the target size."""
    for group in _groups(_with_lead_ins(pieces), TARGET, LONGEST):
        yield "\n\n".join(group)


def _with_lead_ins(pieces: Iterable[str]) -> Iterator[str]:
    held = ""
    for piece in pieces:
        if held and len(held) + len(piece) + 2 > LONGEST:
            yield held
            held = ""
        held = f"{held}\n\n{piece}" if held else piece
        if not _leads_in(without_targets(held)):
            yield held
            held = ""
    if held:
        yield held


def _leads_in(text: str) -> bool:
    is_closed = text.endswith((".", "!", "?", "。", "！", "？", "|", "```", "~~~"))
    return not is_closed and len(text) <= _LONGEST_LEAD_IN


def _groups(pieces: Iterable[str], target: float, longest: int) -> Iterator[list[str]]:
    """Runs of pieces within `target` visible and `longest` real characters, joints included."""
    group: list[str] = []
    visible = real = 0
    for piece in pieces:
        size = visible_length(piece)
        if group and (visible + size > target or real + len(piece) > longest):
            yield group
            group, visible, real = [], 0, 0
        group.append(piece)
        visible += size + 2
        real += len(piece) + 2
    if group:
        yield group


def _cut_prose(text: str) -> Iterator[str]:
    """Runs of whole sentences, of about equal size."""
    spans = short_spans(text, TARGET)
    sizes = [visible_length(text[start:end]) for start, end in spans]
    share = sum(sizes) / (math.ceil(sum(sizes) / TARGET) or 1)
    first, held = 0, 0
    for n, (_, end) in enumerate(spans):
        held += sizes[n]
        if n + 1 == len(spans) or held + sizes[n + 1] / 2 > share:
            yield from _bounded(text[spans[first][0] : end].rstrip())
            first, held = n + 1, 0


def _bounded(text: str) -> list[str]:
    """When link targets make a text too long for a passage, they go and the words stay."""
    if len(text) > LONGEST:
        text = without_targets(text)
    parts = (text[at : at + LONGEST] for at in range(0, len(text), LONGEST))
    return [part for part in parts if part.strip()]


def _cut_table(table: str) -> Iterator[str]:
    rows = table.split("\n")
    header = []
    if len(rows) > 2 and _TABLE_RULE.fullmatch(rows[1]) and len(rows[0] + rows[1]) <= _LONGEST_PART:
        header, rows = rows[:2], rows[2:]
    room = LONGEST - sum(len(line) + 1 for line in header)
    for group in _groups(rows, TARGET, room):
        text = "\n".join(header + group)
        if len(text) > LONGEST:
            text = without_targets(text)
        yield from [text] if len(text) <= LONGEST else _cut_prose(text)


def _cut_code(listing: str) -> Iterator[str]:
    """Parts that are each fenced, and cut between lines wherever lines are of a sane length."""
    opener, *lines = listing.split("\n")
    fence = FENCE.match(opener)
    if fence is None or len(opener) > _LONGEST_LEAD_IN:
        yield from _cut_prose(listing)
        return
    if closes(lines[-1], fence[1]):
        lines.pop()
    closer = re.sub(r"[^>\s]", " ", opener[: fence.start(1)]) + fence[1]
    parts = (
        line[at : at + _LONGEST_PART]
        for line in lines
        for at in range(0, len(line) or 1, _LONGEST_PART)
    )
    for group in _groups(parts, _LONGEST_PART, _LONGEST_PART):
        yield "\n".join([opener, *group, closer])
