"""The sentences, items, rows and listings that can be quoted, and how likely each is an answer."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pi_web_research.reading.passages.context import defines, is_term, leads_in
from pi_web_research.reading.passages.pieces import TARGET, labelled, part_of, short_spans
from pi_web_research.types.blocks import Block, Code, Item, Table, links_of, plain_text
from pi_web_research.types.page import Passage

_LONGEST = 400  # A longer listing is quoted by lines.

_FIGURE_LIFT = 1.3
# A label, a caption or an entry of an index matches well, being short, and says nothing.
_FRAGMENT = 0.5
_LONGEST_FRAGMENT = 80
_MOSTLY = 0.8
_LISTING = 0.8

_ASKS_FIGURE = re.compile(
    r"\b(?:how (?:many|much|long|large|big|deep|often|old|far|fast)|when|version|release|year|date"
    r"|default|maximum|minimum|limit|size|number|value|price|cost|(?:larg|small|long|high|low)est"
    r"|[qc]u[aá]n(?:t[oa]s?|do)|combien|quand|wann|wie (?:viele?|lange)|сколько|когда)\b"
    r"|多少|[几幾]|いくつ|いつ",
    re.IGNORECASE,
)
_FIGURE = re.compile(
    r"(?<!\w)\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|hundred|thousand|million)\b"
)
_FINISHED = re.compile(r"[.!…。！।:：][\W_]*\Z")


@dataclass(frozen=True, slots=True)
class Unit:
    """A sentence, a term, a table row, a short listing, or a line of a long one."""

    block: Block
    """The unit as a block of its own, which gives its kind and place. A row keeps its header."""
    text: str
    """The page's own words, with no markup. A row's cells are joined by ` | `."""
    lead_in: str
    """The term that it defines, and the line that introduces its list, table or listing."""
    index: int
    """Which of the passage's blocks it is from."""
    start: int
    """Where it is in that block: in characters, or for a table in rows."""
    end: int

    @property
    def reading(self) -> str:
        """The text, but with each cell of a row after its column's name."""
        if isinstance(self.block, Table) and self.block.rows:
            return labelled(self.block.header, self.block.rows[0]).plain
        return self.text


def units_of(passage: Passage) -> list[Unit]:
    """The passage's quotable units, in order."""
    units: list[Unit] = []
    terms: list[Block] = []
    opener, opener_depth = "", 0
    for index, block in enumerate(passage.blocks):
        # Terms side by side share a definition.
        is_synonym = bool(terms) and terms[-1] is passage.blocks[index - 1]
        if terms and not (is_synonym if is_term(block) else defines(block, terms[-1])):
            terms = []
        if not isinstance(block, Item | Table | Code) and block.depth <= opener_depth:
            opener = ""
        lead_in = "" if is_term(block) else f"{plain_text(terms)}\n{opener}".strip()
        for start, end in _spans(block):
            part = part_of(block, start, end)
            units.append(Unit(part, words_of(part), lead_in, index, start, end))
        if is_term(block):
            terms.append(block)
        elif units and not isinstance(block, Item) and leads_in(block):
            opener, opener_depth = units[-1].text, block.depth
    return units


def _spans(block: Block) -> Iterator[tuple[int, int]]:
    if isinstance(block, Table):
        yield from ((row, row + 1) for row in range(len(block.rows) or 1))
    elif not isinstance(block, Code):
        yield from short_spans(block.text, TARGET)
    elif len(block.source) <= _LONGEST:
        yield 0, len(block.source)
    else:
        lines = re.finditer(rf".{{1,{_LONGEST}}}", block.source)
        yield from (line.span() for line in lines if line[0].strip())


def words_of(part: Block) -> str:
    """The plain text of a part of a block. The header is no part of a run of rows."""
    return plain_text([Table(part.rows) if isinstance(part, Table) and part.rows else part])


def asks_for_figure(queries: Sequence[str]) -> bool:
    """Whether the answer is likely a number or a date."""
    return any(map(_ASKS_FIGURE.search, queries))


def has_figure(unit: Unit) -> bool:
    """Whether there is a number in it, in digits or in words."""
    return bool(_FIGURE.search(unit.text))


def is_fragment(unit: Unit) -> bool:
    """Whether it is less than a statement: a few words with no end, or little but links."""
    if isinstance(unit.block, Code):
        return False
    if sum(len(label) for label, _ in links_of([unit.block])) > _MOSTLY * len(unit.text):
        return True
    states_figure = has_figure(unit) and " " in unit.text
    has_context = isinstance(unit.block, Table) or unit.lead_in
    is_whole = has_context or states_figure or _FINISHED.search(unit.text)
    return not is_whole and len(unit.text) <= _LONGEST_FRAGMENT


def weight_of(unit: Unit, *, wants_figure: bool) -> float:
    """What to multiply its score by."""
    form = _LISTING if isinstance(unit.block, Code) else _FRAGMENT if is_fragment(unit) else 1
    return form * (_FIGURE_LIFT if wants_figure and has_figure(unit) else 1)
