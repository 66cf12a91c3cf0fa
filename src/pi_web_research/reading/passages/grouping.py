"""Grouping a page's blocks into passages, along its structure."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, groupby

from pi_web_research.reading.passages.context import (
    LONGEST_LEAD_IN,
    defines,
    in_series,
    is_term,
    leads_in,
    name_of,
    with_context,
)
from pi_web_research.reading.passages.markdown import without_links, write
from pi_web_research.reading.passages.pieces import (
    LONGEST,
    TARGET,
    as_prose,
    pieces_of,
    runs_of,
    size_of,
)
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.blocks import Block, Heading, Item, plain_text
from pi_web_research.types.page import Passage

# A heading is repeated with every passage under it.
LONGEST_TITLE = 100
_LONGEST_HEADING = 240
# A definition up to this size shares a passage with its neighbours; a longer one gets a heading.
_SHORT_DEFINITION = 300
# Where nothing marks the end of a definition, its term heads only so many passages.
_TERM_REACH = 4

_Blocks = list[Block]


def passages_of(blocks: Sequence[Block]) -> tuple[Passage, ...]:
    """The passages of blocks that know their headings. None spans two pages, sheets or slides."""
    main = [block for block in blocks if not block.marginal]
    marginal = without_links(block for block in blocks if block.marginal)
    content = chain(in_series(_content(main)), _content(marginal))
    found = (
        (heading, *fitted)
        for (titles, _), section in groupby(content, key=_section_of)
        for heading, run in _section(titles, list(section))
        for fitted in _fitted(with_context(run))
    )
    return tuple(
        Passage(number, text, heading, run[0].place.page, run)
        for number, (heading, text, run) in enumerate(found, 1)
    )


def _content(blocks: Sequence[Block]) -> Iterator[Block]:
    """The blocks without their headings. One that is very long or heads nothing stays as prose."""
    for n, block in enumerate(blocks):
        if not isinstance(block, Heading):
            yield block
            continue
        below = blocks[n + 1].headings if n + 1 < len(blocks) else ()
        if len(below) <= len(block.headings):
            yield as_prose(block, block.text)
        elif len(block.text.plain) > LONGEST_TITLE:
            yield replace(as_prose(block, block.text), headings=below)


def _section_of(block: Block) -> tuple[tuple[str, ...], object]:
    place = block.place
    return block.headings, (block.marginal, place.page, place.sheet, place.slide)


def _section(titles: Sequence[str], blocks: _Blocks) -> Iterator[tuple[str, _Blocks]]:
    """The heading and blocks of each passage."""
    heading = _heading(titles)
    shared: list[_Blocks] = []
    for terms, body in _definitions(blocks):
        if not terms or not body or _size(terms + body) <= _SHORT_DEFINITION:
            shared += _packed(_defined(terms, body))
            continue
        yield from ((heading, run) for run in _packed(shared))
        shared = []
        own_titles = [*titles, _title(terms)]
        # A class defines methods, and a method its parameters. Each keeps the terms around it.
        inner = _next_where(is_term, body, 0)
        for n, run in enumerate(_packed(_defined(terms, body[:inner]))):
            is_inside = n < _TERM_REACH or body[0].depth > terms[-1].depth
            yield _heading(own_titles) if is_inside else heading, run
        yield from _section(own_titles, body[inner:])
    yield from ((heading, run) for run in _packed(shared))


def _heading(titles: Sequence[str]) -> str:
    """The titles as one line, without the outermost if they are too long."""
    path = [title for title in titles if title]
    while len(" > ".join(path)) > _LONGEST_HEADING:
        del path[0]
    return " > ".join(path)


def _title(terms: _Blocks) -> str:
    names = (name_of(plain_text([term])) for term in terms)
    return one_line(", ".join(dict.fromkeys(names)), LONGEST_TITLE)


def _definitions(blocks: _Blocks) -> Iterator[tuple[_Blocks, _Blocks]]:
    """Each run of terms with the blocks that define them, and the blocks between with no terms."""
    start = 0
    while start < len(blocks):
        middle = _next_where(lambda block: not is_term(block), blocks, start)
        if start < middle < len(blocks):
            end = _next_where(partial(_ends, blocks[middle - 1], blocks[middle]), blocks, middle)
        else:
            end = _next_where(is_term, blocks, middle)
        yield blocks[start:middle], blocks[middle:end]
        start = end


def _ends(term: Block, first: Block, block: Block) -> bool:
    """Whether the block is past the term's definition, which begins with the block `first`."""
    if block.depth > term.depth:
        return False
    # Under an unmarked term, a definition that is not indented lasts until the next term.
    return first.depth > term.depth or is_term(block) or not defines(block, term)


def _next_where(test: Callable[[Block], bool], blocks: _Blocks, start: int) -> int:
    return next((n for n in range(start, len(blocks)) if test(blocks[n])), len(blocks))


def _defined(terms: _Blocks, body: _Blocks) -> list[_Blocks]:
    """The runs of a definition that must not be parted, the first of which holds its terms."""
    runs = list(_unbroken(body))
    if terms and _size(terms) <= TARGET:
        return [terms + list(chain(*runs[:1])), *runs[1:]]
    return [[piece] for term in terms for piece in pieces_of(term)] + runs


def _unbroken(blocks: _Blocks) -> Iterator[_Blocks]:
    """Each block or part of one, and each short list whole."""
    for run in _lists_and_others(blocks):
        if len(run) > 1 and _size(run) <= TARGET:
            yield run
        else:
            for block in run:
                for piece in pieces_of(block):
                    yield [piece]


def _lists_and_others(blocks: Iterable[Block]) -> Iterator[_Blocks]:
    """Each list with all that is inside it, and each other block alone."""
    run: _Blocks = []
    for block in blocks:
        in_list = bool(run) and isinstance(run[0], Item)
        if in_list and block.depth + isinstance(block, Item) > run[0].depth:
            run.append(block)
            continue
        if run:
            yield run
        run = [block]
    if run:
        yield run


def _packed(runs: list[_Blocks]) -> list[_Blocks]:
    """Neighbours joined up to the target size."""
    if len(runs) < 2:
        return runs
    return [list(chain(*group)) for group in runs_of(_with_lead_ins(runs), _size, TARGET)]


def _with_lead_ins(runs: Iterable[_Blocks]) -> Iterator[_Blocks]:
    held: _Blocks = []
    for run in runs:
        held += run
        if not leads_in(held[-1]) or _size(held) > LONGEST_LEAD_IN:
            yield held
            held = []
    if held:
        yield held


def _size(run: _Blocks) -> int:
    return size_of(run[0]) if len(run) == 1 else sum(map(size_of, run)) + 2 * (len(run) - 1)


def _fitted(run: Sequence[Block]) -> Iterator[tuple[str, tuple[Block, ...]]]:
    """The run's Markdown and blocks. If too long it is halved, and at last loses its links."""
    text = write(run)
    if len(text) <= LONGEST:
        yield text, tuple(run)
    elif half := len(run) // 2:
        yield from _fitted(run[:half])
        yield from _fitted(run[half:])
    else:
        bare = without_links(run)
        yield write(bare), bare
