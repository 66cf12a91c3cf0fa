"""Shortening a published answer, without parting a statement from its citations and marks."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from pi_web_research.answer.markers import CALCULATED, UNCONFIRMED, UNJUDGED, Piece, Reference
from pi_web_research.answer.parsing import parse_published
from pi_web_research.answer.publishing import before_stop
from pi_web_research.answer.statements import Segment
from pi_web_research.answer.tree import Answer


class _Stop(NamedTuple):
    """A place at which the text may end."""

    segments: int
    """How many segments come before it."""
    length: int
    last: list[Segment]
    """The sentence or the table's row that it ends."""
    sources: int
    """The highest source that is cited before it."""


def cited_numbers(answer: str) -> list[int]:
    """The source numbers that a published answer cites, in the order of their first use."""
    return cited_sources(parse_published(answer).segments)


def trim(
    answer: Answer, room: Callable[[int], int], statements: Sequence[tuple[int, int]] = ()
) -> tuple[str, int]:
    """The longest start of the answer that fits, and the highest source that this start cites.

    Args:
        room: How many characters there are for it, when so many sources are listed under it.
        statements: The spans of its statements, none of which is divided.
    """
    segments, text = answer.segments, answer.text
    order = {segment: index for index, segment in enumerate(segments)}
    stops = list(_stops(segments, statements))
    for stop in (stop for stop in reversed(stops) if stop.length <= room(0)):
        # In "A. B [1]." the citation of A stands in the part that is cut off.
        later = [
            c for segment in stop.last for c in segment.covered_by if order[c] >= stop.segments
        ]
        sources = max([stop.sources, *cited_sources(later)])
        if stop.length <= room(sources):
            part = _citing(text[: stop.length], stop.last[-1], _citations(later))
            if len(part) <= room(sources):
                return part, sources
    kept, last = (segments[: stops[0].segments], stops[0].last) if stops else (segments, [])
    citing = [*last, *(cover for segment in last for cover in segment.covered_by)]
    sources = max(cited_sources(citing), default=0)
    part = _cut(kept, citing, room(sources))
    return part, sources if part else 0


def _stops(segments: Sequence[Segment], statements: Sequence[tuple[int, int]]) -> Iterator[_Stop]:
    spans = sorted(statements, reverse=True)
    # The spans count characters before any renumbering, and `length` after it.
    length = offset = sources = 0
    last: list[Segment] = []
    for count, segment in enumerate(segments, 1):
        after = segments[count] if count < len(segments) else None
        length += len(segment.before) + sum(len(piece.text) for piece in segment.pieces)
        offset += len(segment.before) + sum(
            len(piece.value if piece.kind == "citation" else piece.text) for piece in segment.pieces
        )
        sources = max([sources, *cited_sources([segment])])
        last.append(segment)
        while spans and spans[-1][1] <= offset:
            spans.pop()
        is_within_row = segment.context and after and after.block is segment.block
        if is_within_row or (after and spans and spans[-1][0] < offset):
            continue
        if not segment.is_outline:
            closing_bar = after.before.partition("\n")[0] if after and segment.context else ""
            yield _Stop(count, length + len(closing_bar.rstrip()), last, sources)
        last = []


def cited_sources(segments: Sequence[Segment]) -> list[int]:
    """The numbers that these segments cite, in the order of their first use."""
    cites = (cite for segment in segments for cite in segment.cites)
    return list(dict.fromkeys(cite.page for cite in cites if isinstance(cite, Reference)))


def _citing(text: str, last: Segment, citations: str) -> str:
    if not citations:
        return text
    if last.block.kind in ("code", "row"):
        return f"{text}\n\nSource {citations}"
    return before_stop(text, citations)


def _citations(segments: Sequence[Segment]) -> str:
    marks = (piece.text for segment in segments for piece in segment.pieces if piece.cites)
    return "".join(dict.fromkeys(marks))


def _cut(segments: Sequence[Segment], citing: Sequence[Segment], limit: int) -> str:
    """The start of one over-long statement or block of code, with its citations and labels."""
    written = {
        piece.text for segment in segments for piece in segment.pieces if piece.kind == "label"
    }
    labels = [mark for mark in (UNCONFIRMED, UNJUDGED) if mark in written]
    labels += [CALCULATED] * any(segment.is_calculated for segment in segments)
    ending = " ".join(filter(None, ["…", _citations(citing), *labels]))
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
