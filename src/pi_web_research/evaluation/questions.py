"""Reading a question file: JSON Lines, a JSON list, or a CSV such as SimpleQA's."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from pi_web_research.text.lenient_json import JsonError, read_json_values
from pi_web_research.text.tables import TableError, read_records
from pi_web_research.types.errors import UsageError
from pi_web_research.types.request import parse_request

_GOAL_NAMES = ("goal", "problem", "question")
_ANSWER_NAMES = ("answers", "answer")
# A line that opens a list, or an object with its first name.
_JSON = re.compile(r"""\A\s*[{\[]|^\s*(?:\[\s*)?\{\s*["']?\w+["']?\s*:""", re.MULTILINE)
_EXAMPLE = '{"goal": "Which SQLite version added UPSERT?", "evidence": "3.24.0"}'


@dataclass(frozen=True)
class EvalQuestion:
    goal: str
    evidence: str = ""
    """Words of the page that settle it."""
    answers: tuple[str, ...] = ()
    """A right answer holds one of these."""


def parse_questions(text: str) -> list[EvalQuestion]:
    """Every question, or an error that names the first bad one."""
    rows = _json_rows(text) if _JSON.search(text) else _csv_rows(text)
    if not (questions := [_question(place, row) for place, row in rows]):
        raise UsageError(
            f"The file has no questions. Write one a line, like {_EXAMPLE}, "
            "or a CSV with the columns `problem` and `answer`."
        )
    return questions


def _json_rows(text: str) -> Iterator[tuple[str, Any]]:
    try:
        for line, value in read_json_values(text, parse_float=str):  # 3.10 is not 3.1.
            if isinstance(value, list):
                yield from ((f"Item {number}", row) for number, row in enumerate(value, 1))
            else:
                yield f"Line {line}", value
    except JsonError as error:
        raise UsageError(f"{error}. Write it like {_EXAMPLE}.") from None


def _csv_rows(text: str) -> Iterator[tuple[str, Any]]:
    try:
        table = read_records(text, (*_GOAL_NAMES, *_ANSWER_NAMES, "evidence"))
    except TableError as error:
        raise UsageError(str(error)) from None
    if any(column.lower() in _GOAL_NAMES for column in table.columns):
        for row in table.rows:
            yield f"Line {row.line}", dict(zip(table.columns, row.cells, strict=True))


def _question(place: str, row: Any) -> EvalQuestion:
    fields: Mapping[str, Any] = (
        {name.strip().lower(): value for name, value in row.items()}
        if isinstance(row, dict)
        else {}
    )
    goal = next((fields[name] for name in _GOAL_NAMES if name in fields), "")
    answers = _texts(next((fields[name] for name in _ANSWER_NAMES if name in fields), None))
    evidence = " ".join(_texts(fields.get("evidence")))
    try:
        goal = parse_request(goal).goal
    except UsageError as error:
        raise UsageError(f"{place}: {error}") from None
    if not evidence and not answers:
        raise UsageError(f"{place} has no `evidence` and no `answer`. Write it like {_EXAMPLE}.")
    return EvalQuestion(goal, evidence, answers)


def _texts(value: Any) -> tuple[str, ...]:
    values = value if isinstance(value, list) else [value]
    return tuple(text for item in values if item is not None and (text := str(item).strip()))
