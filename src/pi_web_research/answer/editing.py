"""Replacing or dropping single statements of an answer, and leaving the rest as it is."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from pi_web_research.answer.markdown import AnswerBlock
from pi_web_research.answer.markers import Piece, Reference
from pi_web_research.answer.resolving import citation
from pi_web_research.answer.statements import Segment, divided, segments_of
from pi_web_research.answer.tree import Answer

_SPACE, _BOLD = Piece("prose", " "), Piece("prose", "**")
_EMPTY_CELL = Piece("prose", "—")


def edited(answer: Answer, changes: Mapping[Segment, Sequence[Piece]]) -> Answer:
    """The answer, unchecked, with new pieces for some segments. An empty list drops one."""
    segments, layout = iter(answer.segments), None
    blocks: list[AnswerBlock] = []
    for block in answer.blocks:
        pieces: list[Piece] = []
        is_changed = False
        for is_layout, own in divided(block):
            segment = None if is_layout else next(segments)
            is_changed |= segment in changes
            # The space after a dropped first sentence goes with it.
            follows_drop = is_changed and pieces in ([], [_BOLD])
            pieces += _pieces_for(segment, changes) if segment else [] if follows_drop else own
        above, marker = _parted(block.before)
        layout = above if layout is None else max(layout, above, key=len)
        # The blank line above a list's first item goes to the second if the first is dropped.
        if not is_changed or any(piece.text.strip() or piece.cites for piece in pieces):
            blocks.append(replace(block, before=layout + marker, pieces=tuple(pieces)))
            layout = None
    return replace(answer, blocks=blocks, segments=segments_of(blocks), outcomes={})


def _parted(before: str) -> tuple[str, str]:
    """The lines above a block, and what opens its own line, such as a list's marker."""
    above, newline, marker = before.rpartition("\n")
    return above + newline, marker


def _pieces_for(segment: Segment, changes: Mapping[Segment, Sequence[Piece]]) -> list[Piece]:
    if segment not in changes:
        # What shared the citation of a statement that changes keeps that citation as its own.
        is_sentence = not (segment.is_outline or segment.context)
        loses_cover = is_sentence and any(c in changes for c in segment.covered_by)
        return _citing(segment.pieces, segment.covered_by) if loses_cover else segment.pieces
    pieces = list(changes[segment])
    if segment.block.kind in ("row", "header"):
        pieces = [replace(p, text=p.text.replace("|", "\\|")) for p in pieces] or [_EMPTY_CELL]
    if pieces and not any(piece.cites for piece in pieces):
        pieces = _citing(pieces, [segment])
    return _with_open_bold(pieces, segment)


def _with_open_bold(pieces: list[Piece], old: Segment) -> list[Piece]:
    """Keep a `**` whose other half is in a neighbouring sentence."""
    before, after = (
        "".join(p.text for p in each if p.kind == "prose") for each in (old.pieces, pieces)
    )
    if before.count("**") % 2 == after.count("**") % 2:
        return pieces
    if before.startswith("**"):
        return [_BOLD, *pieces]
    return [*pieces, _BOLD] if before.rstrip(".!?。 ").endswith("**") else pieces


def _citing(pieces: list[Piece], sources: Sequence[Segment]) -> list[Piece]:
    """The pieces with the sound citations of other segments, before any full stop."""
    cites = [cite for each in sources for cite in each.cites if isinstance(cite, Reference)]
    if not (cites and pieces) or (pieces[-1].kind == "code" and "\n" in pieces[-1].text):
        return pieces
    last = pieces[-1]
    words = last.text.rstrip(".!?。") if last.kind == "prose" else last.text
    stop = Piece("prose", last.text[len(words) :])
    return [*pieces[:-1], replace(last, text=words), _SPACE, citation(cites), stop]


def inline_pieces(answer: Answer) -> list[Piece]:
    """All of a short answer on one line, to stand in the place of a segment."""
    return [piece for block in answer.blocks for piece in (_SPACE, *block.pieces)][1:]
