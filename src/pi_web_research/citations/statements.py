"""Splitting masked text into statements, and deciding whose citation covers which."""

import re
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from typing import Literal

from pi_web_research.citations.code import FENCE, unmasked
from pi_web_research.citations.markers import TOKEN
from pi_web_research.citations.numerals import MONTHS
from pi_web_research.text.words import sentence_spans

Kind = Literal["paragraph", "item", "heading", "header", "row", "rule", "code"]

MARK = "(unconfirmed)"
CALCULATED = re.compile(r"(?i)[(（\[]calculated\b[^()\[\]（）\n]{0,100}[)）\]]")
_TRAILER = re.compile(rf"{TOKEN.pattern}|\(unconfirmed\)|[(（\[][Cc]alculated[)）\]]")
_CITED_END = re.compile(r"\x02[.!?]\s++|[.!?] ?(?:\x01[^\x02]*+\x02){1,30}+\s++(?=[A-Z])")
_OPENS_WITH_CITATION = re.compile(r"(?:\x01[^\x02]*+\x02)++:? ?[^\s\x01.。]")
# Labels whose number only counts the answer's parts. "Version 3" and "Phase 3" can be facts.
_COUNTED = (
    "Method|Approach|Solution|Fix|Example|Reason|Tip|Schritt|Methode|Lösung|Beispiel"
    "|Étape|Méthode|Exemple|Paso|Opción|Método|Ejemplo|Passo|Opção|Exemplo|Opzione|Metodo|Stap"
    "|Krok|Шаг|Вариант|Способ|步骤|步驟|方法|方案|ステップ|手順"
)
_PREFIX = re.compile(
    r"[ \t>]*+(?P<heading>#{1,6} ++)?(?P<bullet>[-*+•] ++)?(?P<number>[*_]{0,2}(?:"
    r"(?:Step|Option) \d{1,2}\b[:.]?|第 ?\d{1,2} ?步[:：]?|\d{1,2}단계:?"
    rf"|(?:{_COUNTED}) ?\d{{1,2}}(?: ?[:：]|\.(?!\d)|(?= [—–-] |\*|$))"
    r"|\d\ufe0f?\u20e3|\(?(?P<rank>\d{1,3})(?:[.)](?=[ *])|[、）])) *+)?"
)
_SUBSECTION = re.compile(r"(\d{1,2})(?:\.\d){1,2}\.? ++")
_DAY_OF_MONTH = re.compile(r"(?<![\d.])\d\d?\. (\w++)")
_RULE = re.compile(r"[ \t>|:]*+[-=_*][ \t|:=_*-]*+")
_BOLD_LINE = re.compile(r"\*\*[^*\n.。]++\*\*")
_CELL = re.compile(r"(?:\\.|[^|])++")
# Plenty for a real list or table; it keeps a hostile one from costing its size squared.
_MOST_LENDERS = 60


@dataclass(eq=False)
class Statement:
    """A sentence, a heading or a table's cell, with the citations that close it."""

    start: int
    text: str
    lenders: list["Statement"] = field(default_factory=list, repr=False)
    """The statements whose citations cover this one, when it has none."""
    is_outline: bool = False
    """Whether it only introduces what follows, as a heading does."""
    count: int | None = None
    """A number that the layout gives it: the items that it introduces, or its row's rank."""
    context: str = ""
    """What a cell means: its row, with the columns' names."""
    references: list[str] = field(init=False)

    def __post_init__(self) -> None:
        self.references = list(dict.fromkeys(TOKEN.findall(self.text)))

    @property
    def end(self) -> int:
        return self.start + len(self.text)


@dataclass
class Block:
    """A paragraph, list item, heading, table row or fenced block."""

    kind: Kind
    start: int
    end: int
    statements: list[Statement] = field(default_factory=list)


def words_of(text: str) -> str:
    """What a statement says: no citations, labels or masks, and on one line."""
    bare = " ".join(unmasked(_TRAILER.sub("", text)).split())
    return re.sub(r" (?=[.,;:!?。](?:\s|$))", "", bare)


def _is_bare_citation(block: Block) -> bool:
    """Whether a paragraph holds citations and no words."""
    return block.kind == "paragraph" and all(
        statement.references and not re.search(r"[\w`]", words_of(statement.text))
        for statement in block.statements
    )


def parse(text: str) -> list[Block]:
    """The blocks of masked text, each with its statements."""
    blocks = _blocks(text)
    for block in blocks:
        block.statements = _statements(text, block)
        if block.kind in ("paragraph", "item"):
            _lend_backwards(block.statements)
    _link_tables(blocks)
    # The nearest lender wins, so the innermost introductions go first.
    for index in reversed(range(len(blocks))):
        _link_introduction(blocks, index)
    _lend_bare_citations(blocks)
    return blocks


def _blocks(text: str) -> list[Block]:
    blocks: list[Block] = []
    section = None
    for line in re.finditer(r"(?m)^[^\S\n]*+\S.*", text):
        above = blocks[-1] if blocks and blocks[-1].end + 1 == line.start() else None
        prefix = _PREFIX.match(line[0])
        assert prefix  # Every part of the pattern is optional.
        kind = _kind(line[0], prefix, above)
        if above and kind == "rule" and "|" in line[0] and "|" in text[above.start : above.end]:
            above.kind = "header"
        is_continuation = kind == "paragraph" and not _OPENS_WITH_CITATION.match(line[0])
        if above and is_continuation and above.kind in ("paragraph", "item"):
            above.end = line.end()
        else:
            indent = 0 if kind in ("row", "rule") else prefix.end()
            if kind == "heading":
                section = prefix["rank"] or section
                # "2.1" numbers a heading only under a section 2: elsewhere it is a version.
                if (part := _SUBSECTION.match(line[0], indent)) and part[1] == section:
                    indent = part.end()
            blocks.append(Block(kind, line.start() + indent, line.end()))
    return blocks


def _kind(line: str, prefix: re.Match[str], above: Block | None) -> Kind:
    if FENCE.match(line, prefix.end()):
        return "code"
    if _RULE.fullmatch(line):
        return "rule"
    in_table = above and above.kind in ("row", "rule") and "|" in line
    if in_table or line.lstrip().startswith("|"):
        return "row"
    if prefix["heading"] or _BOLD_LINE.fullmatch(line.strip()):
        return "heading"
    return "item" if prefix["bullet"] or prefix["number"] else "paragraph"


def _statements(text: str, block: Block) -> list[Statement]:
    body = text[block.start : block.end]
    if block.kind in ("code", "rule"):
        return []
    if block.kind in ("row", "header"):
        spans = [cell.span() for cell in _CELL.finditer(body, len(body) - len(body.lstrip()))]
    else:
        spans = _sentences(body)
    return [
        Statement(block.start + end - len(body[start:end].lstrip()), body[start:end].strip())
        for start, end in spans
    ]


def _sentences(body: str) -> list[tuple[int, int]]:
    """Each sentence runs to the next, so a citation after the full stop stays with it."""
    blanked = _TRAILER.sub(lambda trailer: " " * len(trailer[0]), body)
    starts = {start for start, _ in sentence_spans(blanked)[1:]}
    starts |= {end.end() for end in _CITED_END.finditer(body)}
    # German writes "am 4. Juni".
    starts -= {day.start(1) for day in _DAY_OF_MONTH.finditer(body) if day[1].lower() in MONTHS}
    # A full stop on each side of a citation does not make two sentences.
    cuts = sorted(start for start in starts if re.match(r"[^\s.。]", blanked[start : start + 1]))
    if _OPENS_WITH_CITATION.match(body) and not body.rstrip(".。 ").endswith("\x02"):
        # This writer puts each citation before its sentence.
        cuts = [len(blanked[:cut].rstrip()) for cut in cuts]
    return list(pairwise([0, *cuts, len(body)])) if body.strip() else []


def _lend(borrowers: list[Statement], lenders: list[Statement]) -> None:
    citing = [lender for lender in lenders if lender.references][:_MOST_LENDERS]
    for borrower in borrowers:
        if not borrower.references and not borrower.lenders:
            borrower.lenders = citing


def _lend_backwards(statements: list[Statement]) -> None:
    """A citation covers the uncited sentences before it in its paragraph."""
    closing: list[Statement] = []
    for statement in reversed(statements):
        if statement.references:
            closing = [statement]
        else:
            statement.lenders = closing


def _link_tables(blocks: list[Block]) -> None:
    header: list[Statement] = []
    rank = 0
    for block in blocks:
        if block.kind == "row" and block.statements:
            rank += 1
            block.statements[0].count = rank
            _link_row(block.statements, header)
        elif block.kind != "rule":
            header, rank = block.statements if block.kind == "header" else [], 0


def _link_row(cells: list[Statement], header: list[Statement]) -> None:
    names = [f"{words_of(cell.text)}: " for cell in header[: len(cells)]]
    names += [""] * (len(cells) - len(names))
    facts = [
        name.removeprefix(": ") + words if (words := words_of(cell.text)) else ""
        for name, cell in zip(names, cells, strict=True)
    ]
    row = "; ".join(filter(None, facts))
    citing = [cell for cell in cells if cell.references][:_MOST_LENDERS]
    for column, (cell, fact) in enumerate(zip(cells, facts, strict=True)):
        stands_alone = fact and column and len(citing) != 1
        cell.context = f"{facts[0]}; {fact}" if stands_alone else row
        _lend([cell], [*citing, *header[column : column + 1]])


def _link_introduction(blocks: list[Block], index: int) -> None:
    """A heading or lead-in shares citations with what it introduces."""
    block = blocks[index]
    following = (blocks[later] for later in range(index + 1, len(blocks)))
    if block.kind == "heading":
        leads = block.statements
        introduced = list(takewhile(lambda later: later.kind != "heading", following))
        introduced = introduced or blocks[index + 1 : index + _MOST_LENDERS]
    elif block.kind == "header":
        leads = block.statements
        introduced = list(takewhile(lambda later: later.kind in ("rule", "row"), following))
    elif block.statements and _is_lead_in(block):
        leads = block.statements[-1:]
        introduced = list(takewhile(lambda later: _continues(block, later), following))
    else:
        return
    statements = [statement for later in introduced for statement in later.statements]
    _lend(leads, statements)
    if block.kind != "header":
        _lend(statements, leads)
    for lead in leads:
        lead.is_outline = True
        lead.count = sum(later.kind in ("item", "row") for later in introduced)


def _is_lead_in(block: Block) -> bool:
    last = words_of(block.statements[-1].text).rstrip("*_")
    return block.kind != "row" and last.endswith((":", "："))


def _continues(lead: Block, later: Block) -> bool:
    if later.kind == "item" and lead.kind == "item" and later.statements:
        return not _is_lead_in(later)
    return later.kind not in ("heading", "paragraph")


def _lend_bare_citations(blocks: list[Block]) -> None:
    """A citation on a line of its own covers what stands uncited above it."""
    above: list[Statement] = []
    for block in blocks:
        if _is_bare_citation(block):
            _lend(above, block.statements)
            above = []
        else:
            above += block.statements
