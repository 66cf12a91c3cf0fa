"""Telling a text's own list of sources from what it says."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise, takewhile

from pi_web_research.answer.markdown import AnswerBlock
from pi_web_research.answer.markers import SOURCES_HEADING, YEAR, Piece

_HEADING = re.compile(rf"[ *_]*+{SOURCES_HEADING}[ *_]*+(?:[:：][ *_]*+|$)")
_NUMBER_CELL = re.compile(r"\|? *+\[?(\d{1,3})[\].]? *+\|")
_NEIGHBOURS = 20
# A book has no link, but it has a year between punctuation, or "(n.d.)".
_DATED = re.compile(rf"[.,;(] ?{YEAR}[.,;)]")


def split_sources(
    blocks: Sequence[AnswerBlock], has_title: Callable[[str], bool]
) -> tuple[list[AnswerBlock], list[AnswerBlock]]:
    """The text's own blocks, and the entries of its lists of sources and its footnotes."""
    kept: list[AnswerBlock] = []
    entries: list[AnswerBlock] = []
    index = 0
    while index < len(blocks):
        block, index = blocks[index], index + 1
        heading = _HEADING.match(block.text) if block.kind in ("paragraph", "heading") else None
        if heading and heading.end() == len(heading.string):
            opening = _list_opening(blocks[index : index + 2])
            rest = _from(blocks, index + len(opening))
            listed = [*opening, *takewhile(lambda entry: _is_entry(entry, has_title), rest)]
            end = index + len(listed)
            # If statements follow in that list, the heading is a topic, as "References" in Rust.
            if end == len(blocks) or (listed and blocks[end].kind not in ("item", "row")):
                entries, index = entries + _labelled(listed), end
                continue
        elif heading and any(map(_citing, numbered := _entries_in(block))):
            entries += numbered
            continue
        elif heading and (citing := _citing(block)) and _is_entry(block, has_title, heading.end()):
            block = replace(block, kind="paragraph", before="\n\n", pieces=tuple(citing))
        elif _is_footnote(block) or _is_among_footnotes(blocks, index - 1):
            further = [*takewhile(_is_indented, _from(blocks, index))]
            entries += _labelled([block, *further])
            index += len(further)
            continue
        kept.append(block)
    return _without_numbered_links(kept, entries)


def _from(blocks: Sequence[AnswerBlock], start: int) -> Iterator[AnswerBlock]:
    """The blocks from `start` on. A slice would copy them, and `islice` walk those before."""
    return (blocks[index] for index in range(start, len(blocks)))


def _list_opening(blocks: Sequence[AnswerBlock]) -> Sequence[AnswerBlock]:
    """A table's header, or a remark such as "All were read in May", above the first entry."""
    if len(blocks) < 2 or _citing(blocks[0]) or blocks[0].kind not in ("header", "paragraph"):
        return []
    first = blocks[1]
    is_linked = any(piece.kind == "url" for piece in first.pieces)
    return blocks[:1] if is_linked and (label_of(first) or _DATED.search(first.text)) else []


def _without_numbered_links(
    kept: list[AnswerBlock], entries: list[AnswerBlock]
) -> tuple[list[AnswerBlock], list[AnswerBlock]]:
    """A last numbered list of links needs no heading, if the text above cites by numbers."""
    has_url = [block.number and _is_titled_link(block) for block in kept]
    start = end = max((index + 1 for index, found in enumerate(has_url) if found), default=0)
    while start and has_url[start - 1]:
        start -= 1
    if (
        not any(p.kind in ("note", "index") for block in kept[:start] for p in block.pieces)
        or entries
    ):
        return kept, entries
    return kept[:start] + kept[end:], kept[start:end]


def _is_titled_link(item: AnswerBlock) -> bool:
    """Whether an item opens or ends with its link, as a sentence that cites one does not."""
    pieces = [piece for piece in item.pieces if piece.text.strip(" ()")]
    has_link = any(piece.kind == "url" for piece in pieces)
    return has_link and (pieces[0].kind in ("url", "markup") or pieces[-1].kind == "url")


def _entries_in(line: AnswerBlock) -> list[AnswerBlock]:
    """The entries of "Sources: [1] … [2] …"."""
    starts = [index for index, piece in enumerate(line.pieces) if piece.kind == "note"]
    spans = pairwise([*starts, len(line.pieces)])
    return [replace(line, pieces=line.pieces[start:end]) for start, end in spans]


def label_of(entry: AnswerBlock) -> str:
    """The number by which the text cites an entry."""
    if entry.kind == "row" and (cell := _NUMBER_CELL.match(entry.text)):
        return cell[1]
    return entry.pieces[0].value if _opens_with_note(entry) else entry.number


def _labelled(entries: Sequence[AnswerBlock]) -> list[AnswerBlock]:
    """An entry may have its link on a line of its own, under its number."""
    labels: Iterator[str] = accumulate([*map(label_of, entries)], lambda above, own: own or above)
    return [replace(entry, number=label) for entry, label in zip(entries, labels, strict=True)]


def _is_footnote(block: AnswerBlock) -> bool:
    if not _opens_with_note(block):
        return False
    return bool(_citing(block)) or block.text[len(block.pieces[0].text) :].startswith(":")


def _is_indented(block: AnswerBlock) -> bool:
    return block.kind == "paragraph" and block.depth > 0


def _is_among_footnotes(blocks: Sequence[AnswerBlock], index: int) -> bool:
    """An entry such as "[2] A book" has no link, but its neighbours do."""
    sides = (
        blocks[index : index + _NEIGHBOURS],
        blocks[max(0, index - _NEIGHBOURS) : index + 1][::-1],
    )
    return any(_is_footnote(each) for side in sides for each in takewhile(_opens_with_note, side))


def _is_entry(block: AnswerBlock, has_title: Callable[[str], bool], start: int = 0) -> bool:
    """Whether a block under "Sources" names a source, rather than, say, a source of iron."""
    citing, text = _citing(block), block.text[start:]
    if not citing:
        is_dated = block.kind == "paragraph" and bool(_DATED.search(text))
        return block.kind == "item" or is_dated or _opens_with_note(block) or not block.pieces
    names_page = any(
        piece.kind == "url" or any(cite[1] is None for cite in piece.cites) for piece in citing
    )
    opens = text.lstrip("* ").startswith(citing[0].text)
    return names_page or opens or _opens_with_note(block) or has_title(text)


def _opens_with_note(block: AnswerBlock) -> bool:
    return bool(block.pieces) and block.pieces[0].kind == "note"


def _citing(block: AnswerBlock) -> list[Piece]:
    return [piece for piece in block.pieces if piece.kind in ("url", "id")]
