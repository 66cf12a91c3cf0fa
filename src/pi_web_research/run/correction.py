"""Asking the writer to mend the statements that failed the check, and only those."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from heapq import nlargest

from pi_web_research.answer.editing import edited, inline_pieces
from pi_web_research.answer.markers import Piece
from pi_web_research.answer.parsing import parse_draft, without_thinking
from pi_web_research.answer.statements import Segment
from pi_web_research.answer.tree import Answer
from pi_web_research.check.checker import Checked, Failure
from pi_web_research.run import prompts
from pi_web_research.run.typed_output import Filled
from pi_web_research.text.cleaning import one_line
from pi_web_research.text.words import query_terms, terms
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.page import Passage

# An answer with more failures has the first of them corrected, and the rest marked.
_MOST_FAILURES = 20

FOR_PROSE = f"""\
Some statements of an answer failed a check against their passages. Write each again, in its own \
language and form, so that it says only what a passage says, and end it with that passage's id. \
Put [CALC] after a figure that you worked out. Do not mention the check. Reply with only a line \
for each, such as `F1: The bridge is 2,467 m long [S1.2].`, or `F2: DROP` if no passage has \
anything to say in its place.
{prompts.UNTRUSTED}"""
FOR_FIELDS = f"""\
Some values of an output failed a check against their passages. Give the output again, with each \
of those corrected from the passages, or null if they do not give it. Keep every item of a list in \
its place. In `evidence`, give each corrected value's path and passage ids, like S1.2.
{prompts.UNTRUSTED}"""

# A model may copy the request's "F1 (the cell for Pro; Price):".
_LABEL = re.compile(
    r"(?m)^[^\w\n]*F(\d{1,3})[*`]*(?: \(the cell .*?\)(?=[*`]*:))?[*`]*[:.)][*`]*[ \t]*"
)
_FENCED = re.compile(r"(?s)\A(`{3,})\w*\n(.*?)\n\1")
_LINE_IN_MARKUP = re.compile(r"(?m)^(`|\*\*)(F\d{1,3}\b[^`*\n]*\w.*)\1[ \t]*$")
_PASSAGE_ID = re.compile(r"\[S\d[^\]\n]*\]")
# "DROP TABLE cannot be undone [S1.2]" is a statement.
_DROP = re.compile(
    r"(?s)\W*(?:(?i:drop)\W*(?:S\d[\d.]*\W*)?|DROP\b(?:\W*[(:—–,.].*|(?!.*\[S\d).*))"
)
# The request stays small enough for a small model's context.
_PASSAGE_CHARS, _STATEMENTS_CHARS, _REASON_CHARS = 8_000, 10_000, 300


def correctable(checked: Checked) -> list[Failure]:
    """The failures that fit in one request. A statement that was cut would come back cut."""
    fitting, room = [], _STATEMENTS_CHARS
    for failure in checked.failures:
        if len(failure.segment.words) <= room:
            fitting.append(failure)
            room -= len(failure.segment.words)
    return fitting[:_MOST_FAILURES]


def request_for(
    failures: Sequence[Failure], pages: Sequence[ReadPage], goal: str, filled: Filled | None
) -> str:
    """The passages that bear on the failures, and then each failure with its reason."""
    lines = []
    for number, failure in enumerate(failures, 1):
        statement = one_line(failure.segment.words or failure.words)
        reason = one_line(failure.outcome.reason or "", _REASON_CHARS)
        cell = f" (the cell for {failure.segment.cell})" if failure.segment.cell else ""
        lines.append(f"F{number}{cell}: {statement}\nFailed: {reason}")
    shown = [
        prompts.passages(read, [(passage, passage.text) for passage in passages])
        for read, passages in _passages_for(failures, pages)
    ]
    output = (
        [f"The output: {json.dumps(filled.given.output, ensure_ascii=False)}"] if filled else []
    )
    return "\n".join([*shown, f"Goal: {goal}", *output, prompts.framed("\n".join(lines))])


def _passages_for(
    failures: Sequence[Failure], pages: Sequence[ReadPage]
) -> list[tuple[ReadPage, list[Passage]]]:
    """Those that were cited, and for each failure the closest one, which it may have meant."""
    shown = {
        (read.number, passage.number): passage
        for read in pages
        for passage in read.page.passages
        if passage.number in read.shown
    }
    words = {key: set(terms(f"{each.heading} {each.text}")) for key, each in shown.items()}
    wanted = [(s.page.read.number, s.passage.number) for f in failures for s in f.sections[:3]]
    for failure in failures:
        said = set(query_terms(failure.words))
        wanted += nlargest(
            1 if failure.sections else 3, shown, key=lambda key: len(said & words[key])
        )
    chosen, room = set(), _PASSAGE_CHARS
    for key in dict.fromkeys(wanted):
        if len(shown[key].text) <= room:
            chosen.add(key)
            room -= len(shown[key].text)
    groups = ((r, [shown[key] for key in sorted(chosen) if key[0] == r.number]) for r in pages)
    return [(read, passages) for read, passages in groups if passages]


def corrected_prose(first: Checked, failures: Sequence[Failure], reply: str) -> Answer | None:
    """The first answer with the reply's statements in place; `None` if it has none to use."""
    answer = first.answer
    reply = _FENCED.sub(r"\2", without_thinking(reply)) if _LABEL.search(reply) else reply
    parts = _LABEL.split(_LINE_IN_MARKUP.sub(r"\2", reply))
    changes: dict[Segment, Sequence[Piece]] = {}
    for number, text in zip(map(int, parts[1::2]), parts[2::2], strict=True):
        if 1 <= number <= len(failures) and text.strip():
            segment = failures[number - 1].segment
            changes[segment] = _replacement(answer, segment, text.strip())
    if changes:
        return edited(answer, changes)
    return None if parts[1:] else _unlabelled(first, failures, parse_draft(reply, answer.pages))


def _replacement(answer: Answer, segment: Segment, text: str) -> list[Piece]:
    """What the model wrote for one segment, in that segment's form and without its own remarks."""
    if _DROP.fullmatch(text.partition("\n")[0]):
        return []
    if segment.block.kind == "code":
        code = _PASSAGE_ID.sub("", text.rpartition("```")[0] or text)
        code = re.sub(r"\A`{3,}\w*", "", code).strip()
        block = parse_draft(f"```{segment.block.language}\n{code}\n```", answer.pages)
        indent = "\n" + re.sub(r"[^>\t]", " ", segment.before.rpartition("\n")[2])
        return [replace(p, text=p.text.replace("\n", indent)) for p in inline_pieces(block)]
    lines = text.partition("\n\n")[0].splitlines()
    last = max((n for n, line in enumerate(lines) if _PASSAGE_ID.search(line)), default=0)
    text = " ".join(lines[: last + 1])
    if segment.context and text.startswith("|"):  # The model wrote the cell's whole row again.
        row = [each for each in answer.segments if each.block is segment.block]
        cells = text.strip("| ").split("|")
        text = cells[row.index(segment)] if len(cells) == len(row) else text.strip("| ")
    return inline_pieces(parse_draft(text, answer.pages))


def _unlabelled(first: Checked, failures: Sequence[Failure], reply: Answer) -> Answer | None:
    """A model may leave the labels out, or write the whole answer again."""
    if not any(segment.cites for segment in reply.segments):
        return None
    said = {segment.words for segment in reply.segments}
    passed = [s.words for s, o in first.answer.outcomes.items() if o.pages and not o.failed]
    if passed and said.issuperset(passed):
        return reply
    kept = {s.words for s, outcome in first.answer.outcomes.items() if not outcome.failed}
    new = [segment.pieces for segment in reply.segments if segment.words not in kept]
    if len(new) != len(failures):
        return None if passed else reply
    return edited(first.answer, {f.segment: each for f, each in zip(failures, new, strict=True)})
