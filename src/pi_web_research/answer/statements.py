"""Dividing blocks into statements, and deciding whose citation covers which."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, takewhile

from pi_web_research.answer.markdown import AnswerBlock
from pi_web_research.answer.markers import (
    SOURCES_HEADING,
    UNCONFIRMED,
    UNJUDGED,
    BadCitation,
    Piece,
    Reference,
)
from pi_web_research.answer.sanitising import spelled
from pi_web_research.text.numerals import MONTHS
from pi_web_research.text.words import sentence_spans

# In a block's outline, each piece that is not prose is one character.
_CITATION, _LABEL, _OTHER = "\x01", "\x02", "0"
_CITED_END = re.compile(r"\x01[.!?]\s++|[.!?] ?\x01++\s++(?=[A-Z])")
_OPENS_WITH_CITATION = re.compile(r"\x01++:? ?[^\s\x01.。]")
_DAY_OF_MONTH = re.compile(r"(?<![\d.])\d\d?\. (\w++)")
_CELL = re.compile(r"(?:\\.|[^|])++")
_ATTRIBUTION = re.compile(
    r"(?i)\b(?:from|according to|per|based on|see|manual|docs|documentation|figures|values"
    rf"|laut|aus|selon|d'après|según|segundo)\b|{SOURCES_HEADING}"
)
_LONGEST_ATTRIBUTION = 100
_NO_WORDS = re.compile(rf"\W*+(?:{SOURCES_HEADING}\W*+)?")
# The most citations that may cover one statement. With no limit, time would grow quadratically.
_MOST_COVERS = 60


@dataclass(eq=False)
class Segment:
    """A statement as it stands in the text: a sentence, a heading, a cell or a block of code."""

    block: AnswerBlock = field(repr=False)
    before: str
    """The layout since the last segment."""
    pieces: list[Piece]
    covered_by: list["Segment"] = field(default_factory=list, repr=False)
    """The segments whose citations stand for its own, when it has none."""
    is_outline: bool = False
    """Whether it only introduces what follows, as a heading does."""
    count: int | None = None
    """For a lead-in, how many items follow it. For a row's first cell, the row's number."""
    context: str = ""
    """What a cell means: its row, with the columns' names."""
    column: str = ""
    subject: str = ""
    """What it is about: a cell's row and column, or an item's lead-in."""
    cell: str | None = None
    """Its row's label and its column's name, unless it is that label."""
    line: int | None = None
    """In someone else's text, the line on which it starts, from 1."""

    @cached_property
    def cites(self) -> list[Reference | BadCitation]:
        return list(dict.fromkeys(cite for piece in self.pieces for cite in piece.cites))

    @cached_property
    def words(self) -> str:
        """What it says, on one line, with no citation or label."""
        text = spelled(piece for piece in self.pieces if piece.kind not in ("citation", "label"))
        if self.block.kind == "code":
            return text
        # Bold type may open in an item's numbering, or in the sentence before.
        text = text.replace("**", "", 1) if re.sub("`[^`]*`", "", text).count("**") == 1 else text
        line = " ".join(re.sub(r"\n[ \t>]+", " ", text).split())
        return re.sub(r" (?=[.,;:!?。](?:\s|$)|\))", "", line)

    @property
    def is_marked(self) -> bool:
        return any(piece.kind == "label" and piece.text == UNCONFIRMED for piece in self.pieces)

    @property
    def is_calculated(self) -> bool:
        labels = {piece.text for piece in self.pieces if piece.kind == "label"}
        return bool(labels - {UNCONFIRMED, UNJUDGED})

    @property
    def names_a_source(self) -> bool:
        """Whether it is the link in a table's column of sources, whose label claims nothing."""
        return bool(self.cites and re.fullmatch(SOURCES_HEADING, self.column))

    @property
    def only_cites(self) -> bool:
        """Whether it is a citation alone, as in "Source: [1]". A table's cell never is."""
        return bool(self.cites and not self.context and _NO_WORDS.fullmatch(self.words))


def segments_of(blocks: Sequence[AnswerBlock]) -> list[Segment]:
    """The segments of blocks whose citations are resolved, each knowing what covers it."""
    segments: list[Segment] = []
    layout = ""
    for block in blocks:
        layout += block.before
        for is_layout, pieces in divided(block):
            if is_layout:
                layout += "".join(piece.text for piece in pieces)
            else:
                segments.append(Segment(block, layout, pieces))
                layout = ""
    groups = [list(group) for _, group in groupby(segments, lambda segment: id(segment.block))]
    for group in groups:
        if group[0].block.kind in ("paragraph", "item"):
            _cover_earlier_sentences(group)
    _cover_cells(groups)
    # The nearest citation wins, so the innermost introductions go first.
    for index in reversed(range(len(groups))):
        _cover_introduced(groups, index)
    _cover_from_below(groups)
    # What is left is the last row's closing bar, or a rule above a list of sources.
    ending = layout.partition("\n")[0].rstrip()
    return [*segments, Segment(AnswerBlock(), ending, [])] if ending else segments


def divided(block: AnswerBlock) -> Iterator[tuple[bool, list[Piece]]]:
    """The block's statements, and the layout between them."""
    atoms = [atom for p in block.pieces for atom in (p.text if p.kind == "prose" else [p])]
    marks = {"citation": _CITATION, "label": _LABEL}
    outline = "".join(a if isinstance(a, str) else marks.get(a.kind, _OTHER) for a in atoms)
    if block.kind in ("row", "header"):
        spans = [cell.span() for cell in _CELL.finditer(outline)]
    else:
        cuts = _sentence_starts(outline)
        spans = list(zip([0, *cuts], [*cuts, len(outline)], strict=True))
    done = 0
    for start, end in spans:
        words = outline[start:end].strip()
        start += outline[start:end].index(words)
        yield True, _joined(atoms[done:start])
        yield False, _joined(atoms[start : (done := start + len(words))])
    yield True, _joined(atoms[done:])


def _joined(atoms: Sequence[str | Piece]) -> list[Piece]:
    pieces: list[Piece] = []
    for is_prose, group in groupby(atoms, lambda atom: isinstance(atom, str)):
        if is_prose:
            pieces.append(Piece("prose", "".join(map(str, group))))
        else:
            pieces += [atom for atom in group if isinstance(atom, Piece)]
    return pieces


def _sentence_starts(outline: str) -> list[int]:
    """Where each later sentence starts. A citation after a full stop stays with the earlier one."""
    # A block quote's marks would read as the start of a new block.
    blanked = re.sub(r"[\x01\x02]|(?<=\n)[ >]++", lambda mark: " " * len(mark[0]), outline)
    # So would a line that opens with code and a full stop, as an item's number.
    blanked = blanked.replace(f"\n{_OTHER}.", f" {_OTHER}.")
    starts = {start for start, _ in sentence_spans(blanked)[1:]}
    starts |= {end.end() for end in _CITED_END.finditer(outline)}
    # German writes "am 4. Juni".
    starts -= {day.start(1) for day in _DAY_OF_MONTH.finditer(outline) if day[1].lower() in MONTHS}
    # A full stop on each side of a citation does not make two sentences.
    cuts = sorted(start for start in starts if re.match(r"[^\s.。]", blanked[start : start + 1]))
    if _OPENS_WITH_CITATION.match(outline) and not outline.rstrip(".。 ").endswith(_CITATION):
        # This writer puts each citation before its sentence.
        return [len(blanked[:cut].rstrip()) for cut in cuts]
    return cuts


def _cover(uncited: Sequence[Segment], by: Sequence[Segment]) -> None:
    citing = [segment for segment in by if segment.cites][:_MOST_COVERS]
    for segment in uncited:
        if not segment.cites and not segment.covered_by:
            segment.covered_by = citing


def _cover_earlier_sentences(sentences: list[Segment]) -> None:
    """A citation covers the uncited sentences before it in its paragraph."""
    closing: list[Segment] = []
    for sentence in reversed(sentences):
        if sentence.cites:
            closing = [sentence]
        else:
            sentence.covered_by = closing


def _cover_cells(groups: list[list[Segment]]) -> None:
    header: list[Segment] = []
    rank = 0
    for cells in groups:
        if cells[0].block.kind == "header":
            header, rank = cells, 0
        elif cells[0].block.kind == "row":
            cells[0].count = rank = rank + 1
            _cover_row(cells, header)


def _cover_row(cells: list[Segment], header: list[Segment]) -> None:
    """A cell is covered by the citations in its row and in its column's header."""
    names = [f"{cell.words}: " if cell.words else "" for cell in header] + [""] * len(cells)
    facts = [cell.words and name + cell.words for name, cell in zip(names, cells, strict=False)]
    row = "; ".join(filter(None, facts))
    citing = [cell for cell in cells if cell.cites][:_MOST_COVERS]
    for column, (cell, fact) in enumerate(zip(cells, facts, strict=True)):
        stands_alone = fact and column and len(citing) != 1
        cell.context = f"{facts[0]}; {fact}" if stands_alone else row
        cell.column = names[column].removesuffix(": ")
        cell.cell = f"{cells[0].words}; {cell.column}".strip("; ") if column else None
        cell.subject = f"{cells[0].words}; {cell.column}" if column else row
        _cover([cell], [*citing, *header[column : column + 1]])


def _cover_introduced(groups: list[list[Segment]], index: int) -> None:
    """A heading, header row or lead-in shares citations with what it introduces."""
    leads, block = groups[index], groups[index][0].block
    following = (groups[later] for later in range(index + 1, len(groups)))
    if block.kind == "heading":
        introduced = list(takewhile(lambda later: later[0].block.kind != "heading", following))
        introduced = introduced or groups[index + 1 : index + _MOST_COVERS]
    elif block.kind == "header":
        introduced = list(takewhile(lambda later: later[0].block.kind == "row", following))
    elif _is_lead_in(leads):
        leads = leads[-1:]
        introduced = list(takewhile(lambda later: _continues(block, later), following))
    else:
        return
    segments = [segment for later in introduced for segment in later]
    _cover(leads, segments)
    if block.kind != "header":
        _cover(segments, leads)
    for segment in segments if block.kind in ("paragraph", "item") else ():
        segment.subject = segment.subject or leads[-1].words
    for lead in leads:
        lead.is_outline = True
        lead.count = sum(later[0].block.kind in ("item", "row") for later in introduced)


def _is_lead_in(group: list[Segment]) -> bool:
    is_prose = group[0].block.kind in ("paragraph", "item")
    return is_prose and group[-1].words.rstrip("*_").endswith((":", "："))


def _continues(lead: AnswerBlock, later: list[Segment]) -> bool:
    block = later[0].block
    if block.kind == "item" and lead.kind == "item":
        return block.depth > lead.depth or not _is_lead_in(later)
    return block.kind not in ("heading", "paragraph") or block.depth > lead.depth


def _cover_from_below(groups: list[list[Segment]]) -> None:
    """A bare citation covers all above it; "From the manual [1]." only a table, list or listing."""
    above: list[Segment] = []
    for group in groups:
        last = group[-1]
        if (
            last.block.kind == "paragraph"
            and last.cites
            and not any(s.words.strip(".。") for s in group)
        ):
            _cover(above, group)
            above = []
            continue
        if last.only_cites and above and last.block.depth > above[-1].block.depth > 0:
            _cover([each for each in above[-_MOST_COVERS:] if each.block is above[-1].block], group)
        is_short = len(group) == 1 and len(last.words) <= _LONGEST_ATTRIBUTION
        if last.block.kind == "paragraph" and is_short and _ATTRIBUTION.search(last.words):
            _cover(
                list(
                    takewhile(
                        lambda s: s.block.kind not in ("paragraph", "heading"), reversed(above)
                    )
                ),
                group,
            )
        above += group
