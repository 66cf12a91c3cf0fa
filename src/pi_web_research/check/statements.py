"""What each sentence, cell, heading or block of an answer asserts, and on which citations."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pi_web_research.answer.markers import BadCitation, Reference
from pi_web_research.answer.statements import Segment
from pi_web_research.check.rules.assertions import Assertion
from pi_web_research.check.rules.wording import content_terms
from pi_web_research.text.cleaning import one_line

MARKED_BY_WRITER = BadCitation("its writer marked it so")

_DATA_LANGUAGES = ("json", "jsonc", "json5", "yaml", "yml", "csv")
_SHOWS_USAGE = re.compile(
    r"(?i)example|e\.g\.|such as|for instance|like so|something like|usage"
    r"|beispiel|exemple|ejemplo|例|(?:^|[,;] |\b(?:to|can|could|then|just|and) )"
    r"(?:use|set|add|put|run|try|write|send|pass|configure|create)\b"
)
_NAMES_A_SOURCE = re.compile(r"(?i)\W*(?:from|according to|based on|per) (?!.*\b(?:is|are|not)\b)")
# A few bold words that open a paragraph, as in "**Extensions.** They must be installed first."
_RUN_IN_HEADING = re.compile(r"\*\*(?:[^*\s]+ ){0,5}[^*\s]+\*\*[.:]?")
# In a table, a tick or a cross says as much as "yes" or "no".
_SAYS_SOMETHING = re.compile(r"[\w✓✔✅☑✗✘❌]")
# Five words or more from a capital to a full stop, with none of the signs of code.
_SENTENCES = re.compile(r"(?=(?:\S++\s++){4})[^\W\d_a-z][^{}=<>|\\]*[.!]")
_CONTEXT_CHARS = 300
# How deep each block stands in an answer's outline, after the six levels of headings.
_BOLD_LINE, _PARAGRAPH, _LIST = 7, 8, 9


def assertions_of(
    segments: Sequence[Segment], *, is_reply: bool = True
) -> dict[Segment, Assertion]:
    """An assertion for each segment. That of a segment which claims nothing has no `meaning`.

    Args:
        is_reply: Whether the text answers a question, so that its first word may be the answer.
    """
    assertions = {}
    with_cells = {id(each.block) for each in segments if each.cell and _is_filled(each)}
    for above, segment, parents in zip(
        [None, *segments], segments, _parents(segments), strict=False
    ):
        has_cells, opens_reply = id(segment.block) in with_cells, is_reply and above is None
        assertion = _assertion(segment, above, has_cells=has_cells, opens_reply=opens_reply)
        if not segment.cell:
            label = segment
        elif assertion.meaning:
            cites = tuple(cite for cite in label.cites if isinstance(cite, Reference))
            assertion = replace(assertion, row_references=cites)
        assertions[segment] = replace(assertion, context=_context(segment, above, parents))
    return assertions


def _is_filled(cell: Segment) -> bool:
    return bool(_SAYS_SOMETHING.search(cell.words)) and not cell.names_a_source


def _parents(segments: Sequence[Segment]) -> Iterator[list[Segment]]:
    """For each segment, the headings, the lead-in and the list items that it stands under."""
    open_now: list[tuple[int, Segment]] = []
    level, block = 0, None
    for segment in segments:
        if segment.block is not block:
            level, block = _level(segment), segment.block
        open_now = [(depth, parent) for depth, parent in open_now if depth < level]
        yield [parent for _, parent in open_now]
        if block.kind == "item" or (segment.is_outline and block.kind != "header"):
            open_now.append((level, segment))


def _level(first: Segment) -> int:
    """How deep the block that opens with this segment stands. A lower level contains a higher."""
    block = first.block
    if block.kind == "heading":
        return first.before.rpartition("\n")[2].count("#") or _BOLD_LINE
    if block.kind == "paragraph" and not block.depth:
        return _PARAGRAPH
    return _LIST + 2 * block.depth + (block.kind != "item")


def _context(segment: Segment, above: Segment | None, parents: Sequence[Segment]) -> str:
    """What a judge needs in order to know whom or what the segment is about."""
    lines = [
        f"Under{' the heading' * (parent.block.kind == 'heading')}: {parent.words}"
        for parent in parents
        if parent.words
    ]
    follows_prose = above and above.block.kind in ("paragraph", "item") and above not in parents
    if segment.context:
        # A cell comes with its row's label anyway, so a row with no other cell adds nothing.
        rest = content_terms(segment.context) - content_terms(f"{segment.cell} {segment.words}")
        lines += [f"In the row: {segment.context}"] if len(rest) > 1 else []
    elif above and follows_prose and above.words and segment.block.kind != "heading":
        lines.append(f"The sentence before: {above.words}")
    return "\n".join(one_line(_unformatted(line), _CONTEXT_CHARS) for line in lines)


def _assertion(
    segment: Segment, above: Segment | None, *, has_cells: bool, opens_reply: bool
) -> Assertion:
    """`has_cells` is whether it is in a row that says something after its first cell."""
    if not (segment.cites or segment.is_marked or _SAYS_SOMETHING.search(segment.words)):
        return Assertion("")
    offered = segment.cites or [cite for cover in segment.covered_by for cite in cover.cites]
    sound = tuple(cite for cite in dict.fromkeys(offered) if isinstance(cite, Reference))
    faults = (
        [cite for cite in offered if isinstance(cite, BadCitation)]
        if segment.cites or not sound
        else []
    )
    if segment.block.kind == "code":
        words = _data_in(segment, above)
    else:
        words = "" if segment.only_cites or segment.names_a_source else segment.words
    is_row_label = bool(segment.context) and segment.count is not None
    assertion = Assertion(
        words,
        references=() if segment.is_marked else sound,
        subject=segment.subject,
        label=segment.column,
        meaning=_meaning(segment, words) if _SAYS_SOMETHING.search(words) else "",
        faults=tuple(fault for fault in faults if not (sound and fault.may_be_copied)),
        count=segment.count,
        is_calculated=segment.is_calculated and bool(sound),
        shares_citation=not segment.cites,
    )
    if segment.is_marked:
        return replace(assertion, faults=(MARKED_BY_WRITER,))
    # In a table of findings and their sources, a row's first cell is the whole claim.
    is_finding = is_row_label and not has_cells and bool(offered)
    is_run_in = bool(segment.covered_by and _RUN_IN_HEADING.fullmatch(words))
    is_heading = segment.is_outline or (is_run_in and not segment.context)
    may_claim_nothing = is_heading or is_row_label or segment.block.kind == "code"
    if not may_claim_nothing or is_finding or assertion.figures:
        return assertion
    count = len(content_terms(words))
    # One word claims nothing, unless it opens the answer, where it may be "Yes".
    is_word = not opens_reply and len(words.split()) < 2 and count < (1 if segment.cites else 2)
    is_attribution = count < 4 and _NAMES_A_SOURCE.match(words)  # "From the price list:"
    # The names of rows and columns are judged with their cells.
    is_judged_with_cells = has_cells or (segment.block.kind == "header" and segment.count)
    if is_word or is_attribution or is_judged_with_cells or not assertion.meaning:
        return replace(assertion, text="", meaning="") if segment.cites else Assertion("")
    return replace(assertion, is_title=True, faults=assertion.faults if segment.cites else ())


def _meaning(segment: Segment, words: str) -> str:
    """The statement as a judge gets it: a cell after its row and column, an item after its lead."""
    if segment.cell:
        words = f"{segment.cell}: {words}"
    elif segment.context:
        words = f"{segment.column}: {words}" if segment.column else words
    elif segment.subject and not re.search(r"[.!?。]\W*\Z", words):
        words = f"{segment.subject} {words}"
    return _unformatted(words)


def _unformatted(markdown: str) -> str:
    return re.sub(r"`|\*\*", "", markdown)


def _data_in(code: Segment, above: Segment | None) -> str:
    """Data or cited prose in a fence, as a statement. Code, and a usage, claim nothing."""
    source, language = code.pieces[0].value, code.block.language.strip().lower()
    if above and above.block.kind != "code" and _SHOWS_USAGE.search(above.words):
        return ""
    if language in ("", "text", "txt", "plaintext") and _SENTENCES.fullmatch(source.strip()):
        return one_line(source) if code.covered_by else ""
    try:
        data = json.loads(source) if language in ("", *_DATA_LANGUAGES) else None
    except (ValueError, RecursionError):
        return "; ".join(source.splitlines()) if language else ""
    return "; ".join(_entries(data, "")) if isinstance(data, dict | list) else ""


def _entries(data: object, key: str) -> Iterator[str]:
    if isinstance(data, dict):
        for name, value in data.items():
            yield from _entries(value, f"{key} {name}".lstrip())
    elif isinstance(data, list):
        for value in data:
            yield from _entries(value, key)
    else:
        yield f"{key}: {data}"
