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
# In a table, a tick or a cross says as much as "yes" or "no".
_SAYS_SOMETHING = re.compile(r"[\w✓✔✅☑✗✘❌]")
_CONTEXT_CHARS = 300


def assertions_of(segments: Sequence[Segment]) -> dict[Segment, Assertion]:
    """An assertion for each segment. That of a segment which claims nothing has no `meaning`."""
    assertions = {}
    heading = ""
    for above, segment in zip([None, *segments], segments, strict=False):
        is_heading = segment.block.kind == "heading"
        context = [f"Under the heading: {heading}"] if heading and not is_heading else []
        if segment.context:
            context.append(f"In the row: {segment.context}")
        elif above and above.block.kind in ("paragraph", "item") and not is_heading:
            context += [f"The sentence before: {above.words}"] if above.words else []
        lines = "\n".join(one_line(_unformatted(line), _CONTEXT_CHARS) for line in context)
        assertions[segment] = replace(_assertion(segment, above), context=lines)
        heading = segment.words if is_heading else heading
    return assertions


def _assertion(segment: Segment, above: Segment | None) -> Assertion:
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
    may_claim_nothing = segment.is_outline or is_row_label or segment.block.kind == "code"
    if not may_claim_nothing or assertion.figures:
        return assertion
    # The names of rows and columns are judged with their cells, and one word claims nothing.
    # Nor does "From the price list:".
    count = len(content_terms(words))
    is_word = count < (1 if segment.cites else 2) or (count < 4 and _NAMES_A_SOURCE.match(words))
    is_name = is_row_label or segment.block.kind == "header" or is_word
    if is_name:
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
    """A block of data as a statement. Code, and data that shows a usage, claim nothing."""
    source, language = code.pieces[0].value, code.block.language.strip().lower()
    if above and above.block.kind != "code" and _SHOWS_USAGE.search(above.words):
        return ""
    try:
        data = json.loads(source) if language in ("", *_DATA_LANGUAGES) else None
    except (ValueError, RecursionError):
        return "; ".join(source.splitlines()) if language else ""
    return "; ".join(_entries(data, "")) if isinstance(data, dict | list) else ""


def _entries(data: object, key: str) -> Iterator[str]:
    if isinstance(data, dict):
        for name, value in data.items():
            yield from _entries(value, name)
    elif isinstance(data, list):
        for value in data:
            yield from _entries(value, key)
    else:
        yield f"{key}: {data}"
