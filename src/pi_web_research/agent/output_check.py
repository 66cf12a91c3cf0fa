"""What `check_output` does about a parent's answer that fails: one correction, and then marks."""

import re
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import fields, is_dataclass
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic_ai.framing import register_tag, wrap

from pi_web_research.answer.markers import UNCONFIRMED
from pi_web_research.strategies.final_answer import REWRITE, leaves_of
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.report import Statement

_FAILURES = register_tag("web_content")
# The request for correction stays under 4,000 characters, which a small model can still act on.
_MOST_LISTED, _STATEMENT_CHARS, _REASON_CHARS = 8, 120, 300
_MARKED = re.compile(rf"(?:[^\w|]|\[\d+\])*?{re.escape(UNCONFIRMED)}")
# What may follow a statement in the text and not in `Statement.text`: markup and citations.
_TAIL = re.compile(r"(?:\]\([^()\s]*\)|[*_]|</\w+>| ?\[\d+(?:, ?\d+)*\])*")
_LINE_BREAK = re.compile(r"\r\n?|\n")
# Between two words of a statement, the text may have this many characters of links and markup.
_LONGEST_GAP = 2_000
_STOPS = ".!?:;。！？： "


def correction_for(failed: Sequence[Statement]) -> str:
    """What to ask of the parent. The reasons quote pages, so they are framed as data."""
    lines = []
    for statement in failed[:_MOST_LISTED]:
        reason = one_line(statement.reason or "", _REASON_CHARS)
        lines.append(f'- "{one_line(statement.text, _STATEMENT_CHARS)}": {reason}')
    lines += [f"- And {len(failed) - _MOST_LISTED} more."] if failed[_MOST_LISTED:] else []
    listed = wrap(_FAILURES, "\n".join(lines))
    return f"These statements failed a check against the research:\n{listed}\n{REWRITE}"


def with_marks(output: Any, statements: Sequence[Statement]) -> Any:
    """The output in the parent's own words and layout, with each failed statement marked."""
    texts = [leaf for leaf in leaves_of(output) if isinstance(leaf, str)]
    marks = sorted(set(_marks_in("\n\n".join(texts), statements)), reverse=True)
    changed, start = dict[str, str](), 0
    for text in texts:
        marked = text
        for at, mark in marks:
            if 0 <= (own := at - start) <= len(text) and _is_prose(text):
                changed[text] = marked = marked[:own] + mark + marked[own:]
        start += len(text) + len("\n\n")
    return _map_texts(output, lambda text: changed.get(text, text))


def _is_prose(text: str) -> bool:
    """A single word may be a value that the program compares, such as "high"."""
    return " " in text or not text.isascii() or text.endswith(tuple(_STOPS))


def _marks_in(text: str, statements: Sequence[Statement]) -> Iterator[tuple[int, str]]:
    """Where each failed statement ends in the text that was checked, and the mark to put there."""
    lines = [0, *(each.end() for each in _LINE_BREAK.finditer(text))]
    at, line = 0, None
    for statement in statements:
        if statement.line and statement.line != line:
            line, at = statement.line, lines[min(statement.line, len(lines)) - 1]
        at = _end_of(statement.text, text, at)
        if statement.verdict == "unconfirmed" and not _MARKED.match(text, at):
            # On the line of a closing fence, the mark would leave the block of code open.
            is_block = text.endswith(("```", "~~~"), 0, at)
            yield at, ("\n" if is_block else " ") + UNCONFIRMED


def _end_of(statement: str, text: str, at: int) -> int:
    """Where the statement ends in the text, which also has citations and markup among its words."""
    *words, signs = re.split(r"(\w+)", statement.rstrip(_STOPS))
    for word in words[1::2]:
        if (found := text.find(word, at, at + _LONGEST_GAP)) >= 0:
            at = found + len(word)
    # The "++" of "C++" or a closing bracket is still to come. A cell may be only a "✓".
    gap = r"(?:\s|\[\d+\])*" if words else r".*?"
    for sign in re.findall(r"[^\s\\]", signs):
        if near := re.compile(rf"{gap}\\?{re.escape(sign)}").match(text, at):
            at = near.end()
    tail = _TAIL.match(text, at)
    return tail.end() if tail else at


def _has_fixed_values(annotation: object) -> bool:
    """Whether a field is a `Literal`, which a mark would make invalid."""
    return get_origin(annotation) is Literal or any(map(_has_fixed_values, get_args(annotation)))


def _map_texts(value: Any, change: Callable[[str], str]) -> Any:
    """A copy of a structured output with each of its texts changed, in their order."""
    if type(value) is str:
        return change(value)
    if type(value) is dict:
        return {key: _map_texts(part, change) for key, part in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_map_texts(part, change) for part in value)
    if isinstance(value, BaseModel):
        fixed = {n for n, f in type(value).model_fields.items() if _has_fixed_values(f.annotation)}
        changed = {name: _map_texts(part, change) for name, part in value if name not in fixed}
        return value.model_copy(update=changed)
    if is_dataclass(value) and not isinstance(value, type):
        value = copy(value)
        for each in (each for each in fields(value) if not _has_fixed_values(each.type)):
            object.__setattr__(value, each.name, _map_texts(getattr(value, each.name), change))
    return value
