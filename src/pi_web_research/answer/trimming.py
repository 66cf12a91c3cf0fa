"""Shortening and renumbering a checked answer, without parting a statement from its citation."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from pi_web_research.answer.markdown import AnswerBlock, parse
from pi_web_research.answer.markers import (
    CALCULATED,
    UNCONFIRMED,
    Piece,
    Reference,
    cleaned,
)
from pi_web_research.answer.publishing import before_stop
from pi_web_research.answer.statements import Segment, segments_of


def cited_numbers(answer: str) -> list[int]:
    """The source numbers that a checked answer cites, in the order of their first use."""
    pieces = (piece for block in _blocks(answer) for piece in block.pieces)
    return list(dict.fromkeys(int(piece.value) for piece in pieces if piece.kind == "citation"))


def renumber(answer: str, numbers: Mapping[int, int]) -> str:
    """A checked answer with other source numbers. Code, data and unmapped numbers stay."""

    def spelled(piece: Piece) -> str:
        number = numbers.get(int(piece.value)) if piece.kind == "citation" else None
        return piece.text if number is None else f"[{number}]"

    return "".join(block.before + "".join(map(spelled, block.pieces)) for block in _blocks(answer))


def trim(answer: str, limit: int) -> str:
    """The longest run of whole statements and table rows, from the start, within `limit`."""
    if len(answer) <= limit:
        return answer
    segments = segments_of(_blocks(answer))
    order = {segment: index for index, segment in enumerate(segments)}
    best, first = "", None
    for text, last in _stops(segments):
        first = first or last
        if len(text) > limit:
            break
        later = [c for segment in last for c in segment.covered_by if order[c] > order[last[-1]]]
        candidate = _citing(text, last[-1], _citations(later))
        best = candidate if len(candidate) <= limit else best
    kept = segments[: order[first[-1]] + 1] if first else segments
    return best or _cut(kept, first or [], limit)


def _blocks(answer: str) -> list[AnswerBlock]:
    def resolved(piece: Piece) -> Piece:
        if piece.kind == "note" and re.fullmatch(r"\[\d+\]", piece.text):
            return replace(piece, kind="citation", cites=(Reference(int(piece.value)),))
        return piece

    blocks = parse(cleaned(answer))
    return [replace(block, pieces=tuple(map(resolved, block.pieces))) for block in blocks]


def _stops(segments: list[Segment]) -> Iterator[tuple[str, list[Segment]]]:
    """Each start of the text that may stand alone, with the sentence or row that ends it."""
    text, last = "", []
    for segment, after in zip(segments, [*segments[1:], None], strict=False):
        text += segment.before + "".join(piece.text for piece in segment.pieces)
        last.append(segment)
        if segment.context and after and after.block is segment.block:
            continue
        if not segment.is_outline:
            closing = after.before.partition("\n")[0] if after and segment.context else ""
            yield text + closing.rstrip(), last
        last = []


def _citing(text: str, last: Segment, citations: str) -> str:
    if not citations:
        return text
    if last.block.kind in ("code", "row"):
        return f"{text}\n\nSource {citations}"
    return before_stop(text, citations)


def _citations(segments: Sequence[Segment]) -> str:
    marks = (piece.text for segment in segments for piece in segment.pieces if piece.cites)
    return "".join(dict.fromkeys(marks))


def _cut(segments: list[Segment], last: list[Segment], limit: int) -> str:
    """The start of one over-long statement or block of code, with its citations and labels."""
    labels = [UNCONFIRMED] * any(segment.is_marked for segment in segments)
    labels += [CALCULATED] * any(segment.is_calculated for segment in segments)
    citations = _citations([*last, *(cover for segment in last for cover in segment.covered_by)])
    ending = " ".join(filter(None, ["…", citations, *labels]))
    room, kept = limit - len(ending), ""
    if room <= 0:
        return ""
    for piece in (p for s in segments for p in (Piece("prose", s.before), *s.pieces)):
        if piece.kind in ("citation", "label"):
            kept = kept.removesuffix(" ")
        elif piece.kind == "prose" or len(kept + piece.text) <= room:
            kept += piece.text
        else:
            return _cut_code(kept[:room], piece.text, room) + ending
        if len(kept) > room:
            break
    kept, following = kept[:room], kept[room : room + 1].strip()
    if following and (space := kept.rfind(" ")) > room // 2 and "`" not in kept[space:]:
        return kept[:space].rstrip() + ending
    # Half a number is another number.
    return (kept.rstrip("0123456789.,") if following else kept).rstrip() + ending


def _cut_code(before: str, code: str, room: int) -> str:
    """The whole lines of a fenced block that fit, closed. Inline code is never cut."""
    closing = "\n" + code.rpartition("\n")[2] + "\n"
    lines = code[: max(0, room - len(before) - len(closing) + 1)].rpartition("\n")[0]
    return before + lines + closing if "\n" in lines else before.rstrip()
