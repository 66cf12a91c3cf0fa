"""Writing the table, in the rows' order and a row at a time."""

import csv
import json
import re
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TextIO

from pi_web_research.batch.journal import Journal
from pi_web_research.batch.questions import Question, Questions
from pi_web_research.batch.results import Result, Value, schema_fields
from pi_web_research.text.cleaning import without_controls
from pi_web_research.types.errors import UsageError
from pi_web_research.types.output import OutputType

SUFFIXES = (".csv", ".jsonl", ".ndjson")
# OWASP's list for CSV injection, with the full-width forms. A negative number is only a number.
_FORMULA = re.compile(r"(?!-\d+(?:[.,]\d+)?(?:e[-+]?\d+)?\Z)\s*[=+\-@＝＋－＠]|\t")
_EVIDENCE = ("verdict", "source", "quote")


def draft_path(output: Path) -> Path:
    return output.with_name(f"{output.name}.part")


def write_table(
    path: Path, questions: Questions, journal: Journal, output: OutputType | None
) -> Counter[str]:
    """Replace the file in one step, and return how many rows have each status."""
    statuses: Counter[str] = Counter()
    fields = dict.fromkeys(schema_fields(output.schema) if output else ())
    for _, result in _rows(questions, journal):
        statuses[result.status] += 1
        fields |= dict.fromkeys(result.values)

    is_csv, draft = path.suffix.lower() == ".csv", draft_path(path)
    try:
        # Excel reads a CSV as UTF-8 only if it has a byte order mark.
        with draft.open("w", encoding="utf-8-sig" if is_csv else "utf-8", newline="") as file:
            if is_csv:
                _write_csv(file, questions, journal, _grouped(list(fields)))
            else:
                _write_json_lines(file, questions, journal)
        if path.exists():  # A table that its owner keeps private stays so.
            shutil.copymode(path, draft)
        draft.replace(path)
    except OSError as error:
        raise UsageError(
            f"Cannot write {path}: {error.strerror}. "
            "The rows are saved, and the same command writes them again."
        ) from None
    finally:
        draft.unlink(missing_ok=True)
    return statuses


def _rows(questions: Questions, journal: Journal) -> Iterator[tuple[Question, Result]]:
    for question in questions.rows:
        if question.problem:
            yield question, Result(status="skipped", reason=question.problem)
        else:
            yield question, journal.result(question.goal)


def _write_json_lines(file: TextIO, questions: Questions, journal: Journal) -> None:
    names = _distinct(questions.columns)
    for question, result in _rows(questions, journal):
        row = {"row": dict(zip(names, question.cells, strict=True)), "goal": question.goal}
        file.write(json.dumps(row | result.model_dump(mode="json"), ensure_ascii=False) + "\n")


def _write_csv(file: TextIO, questions: Questions, journal: Journal, fields: list[str]) -> None:
    # With every cell quoted, a spreadsheet that also splits at `;` finds no formula after one.
    writer = csv.writer(file, quoting=csv.QUOTE_ALL)
    typed = [name for field in fields for name in (field, *(f"{field}_{e}" for e in _EVIDENCE))]
    header = [*questions.columns, "status", *(typed or ["answer", "sources", "quotes"]), "notes"]
    writer.writerow(map(_cell, _distinct(header)))
    for question, result in _rows(questions, journal):
        found = _typed_cells(result, fields) if fields else _prose_cells(result)
        notes = "\n".join(filter(None, [result.reason, *result.notes]))
        writer.writerow(map(_cell, [*question.cells, result.status, *found, notes]))


def _grouped(fields: Sequence[str]) -> list[str]:
    """The fields with each list's later items beside its first."""
    lists = [field.partition("[")[0] for field in fields]
    return sorted(fields, key=lambda field: lists.index(field.partition("[")[0]))


def _typed_cells(result: Result, fields: Sequence[str]) -> list[Any]:
    values = (result.values.get(field, Value()) for field in fields)
    return [getattr(value, part) for value in values for part in ("value", *_EVIDENCE)]


def _prose_cells(result: Result) -> list[str]:
    sources = list(enumerate(result.sources, 1))
    return [
        result.answer,
        "\n".join(f"[{number}] {source.url}" for number, source in sources),
        "\n".join(f"[{number}] {q.text}" for number, source in sources for q in source.quotes),
    ]


def _cell(value: Any) -> str:
    """The value as text that no spreadsheet runs."""
    if value is None:
        return ""
    text = without_controls(value) if isinstance(value, str) else json.dumps(value)
    return f"'{text}" if _FORMULA.match(text) else text


def _distinct(names: Sequence[str]) -> list[str]:
    """The names, a repeated one numbered: `status`, then `status_2`."""
    taken: list[str] = []
    for name in names:
        free, number = name, 1
        while free in taken:
            number += 1
            free = f"{name}_{number}"
        taken.append(free)
    return taken
