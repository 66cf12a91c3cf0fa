"""What `check_output` does about a parent's answer that fails: one correction, and then marks."""

import re
from collections import deque
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import fields, is_dataclass
from typing import Any

from pydantic import BaseModel
from pydantic_ai.framing import register_tag, wrap

from pi_web_research.answer.markers import UNCONFIRMED
from pi_web_research.strategies.final_answer import REWRITE
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.report import Statement

_FAILURES = register_tag("web_content")
# The request for correction stays under 4,000 characters, which a small model can still act on.
_MOST_LISTED, _STATEMENT_CHARS, _REASON_CHARS = 8, 120, 300
_MARKED = re.compile(rf"(?:\W|\[\d+\])*?{re.escape(UNCONFIRMED)}")
# What still belongs to a statement after its last word: a unit's sign, markup and citations.
_TAIL = re.compile(r"(?:\]\([^()\s]*\)|[%°)\"”’'`*_]| ?\[\d+(?:, ?\d+)*\])*")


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
    waiting = deque(statements)

    def marked(text: str) -> str:
        parts, done, at = [], 0, 0
        while waiting and (end := _end_of(waiting[0].text, text, at)) is not None:
            at = end
            # A single word may be a value that the program compares, such as "high".
            is_prose = " " in text or not text.isascii()
            if (
                waiting.popleft().verdict == "unconfirmed"
                and is_prose
                and not _MARKED.match(text, at)
            ):
                parts += [text[done:at], f" {UNCONFIRMED}"]
                done = at
        return "".join(parts) + text[done:]

    return _map_texts(output, marked)


def _end_of(statement: str, text: str, start: int) -> int | None:
    """Where the statement ends in the text, which also has citations and markup among its words."""
    words, found = re.findall(r"\w+", statement), 0
    for word in words:
        if (at := text.find(word, start)) >= 0:
            start, found = at + len(word), found + 1
    tail = _TAIL.match(text, start)
    return tail.end() if tail and 2 * found >= len(words) else None


def _map_texts(value: Any, change: Callable[[str], str]) -> Any:
    """A copy of a structured output with each of its texts changed, in their order."""
    if type(value) is str:
        return change(value)
    if type(value) is dict:
        return {key: _map_texts(part, change) for key, part in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_map_texts(part, change) for part in value)
    if isinstance(value, BaseModel):
        return value.model_copy(update={name: _map_texts(part, change) for name, part in value})
    if is_dataclass(value) and not isinstance(value, type):
        value = copy(value)
        for each in fields(value):
            object.__setattr__(value, each.name, _map_texts(getattr(value, each.name), change))
    return value
