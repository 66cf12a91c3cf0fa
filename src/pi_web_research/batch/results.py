"""What the table keeps of a row's report."""

from collections.abc import Iterator
from typing import Any, Literal

from pydantic import BaseModel

from pi_web_research.answer import wording
from pi_web_research.answer.report import Report
from pi_web_research.run.typed_output import written_path
from pi_web_research.types.output import Schema
from pi_web_research.types.report import Source, Statement, Status, Verdict


class FieldResult(BaseModel):
    """One field of a typed answer, and its evidence."""

    value: Any = None
    verdict: Verdict | None = None
    source: str | None = None
    """An address that opens the page at the quote."""
    quote: str | None = None


class RowResult(BaseModel):
    status: Status | Literal["pending", "skipped"]
    answer: str = ""
    output: Any = None
    values: dict[str, FieldResult] = {}
    """By path, such as `plans[2].price`."""
    sources: list[Source] = []
    reason: str | None = None
    """Why the row has no answer, or why no judge ruled on it."""
    notes: list[str] = []
    """Warnings, what was not found, and why a statement is unconfirmed."""
    judge: str | None = None
    """The judge that was asked, whether or not it gave a ruling."""
    unjudged: int = 0
    """How many statements no judge ruled on."""
    files: dict[str, str] | None = None
    """A fingerprint of each cited file of the folder. Version 0.1 saved none, which is `None`."""

    @property
    def lacks_rulings(self) -> bool:
        return self.unjudged > 0 or (self.status == "cited" and self.reason is not None)

    def all_notes(self) -> list[str]:
        """The notes, and what `verified` meant if version 0.1 saved the row."""
        is_old = self.files is None and self.status == "verified"
        return self.notes + ["Saved by version 0.1, and checked by rules alone."] * is_old


def result_of(report: Report, files: dict[str, str]) -> RowResult:
    notes = [wording.NOT_ANSWERED] if report.answered is False else []
    notes += wording.warnings(report)
    notes += [f"{s.field or s.text}: {s.reason}" for s in report.statements if s.reason]
    notes += [f"Not found: {each.rstrip('.')}." for each in wording.not_found(report)]
    return RowResult(
        status=report.status,
        answer=report.answer,
        output=report.output,
        values={s.field: _value(s, report) for s in report.statements if s.field},
        sources=report.sources,
        reason=report.reason,
        notes=notes,
        judge=report.details.judge,
        unjudged=sum(statement.verdict == "unjudged" for statement in report.statements),
        files=files,
    )


def _value(statement: Statement, report: Report) -> FieldResult:
    quotes = statement.quotes
    addresses = [q.url for q in quotes] + [report.sources[n - 1].url for n in statement.sources]
    addresses += [q.url for q in statement.against]
    return FieldResult(
        value=statement.value,
        verdict=statement.verdict,
        source=addresses[0] if addresses else None,
        quote=quotes[0].text if quotes else None,
    )


def schema_fields(schema: Schema, place: tuple[str | int, ...] = ()) -> Iterator[str]:
    """The paths that the table has columns for even if no row finds them; a list has one item."""
    if branches := [b for key in ("anyOf", "oneOf", "allOf") for b in schema.get(key, ())]:
        for branch in branches:
            if isinstance(branch, dict) and branch.get("type") != "null":
                yield from schema_fields(branch, place)
    elif properties := schema.get("properties"):
        for name, inner in properties.items():
            yield from schema_fields(inner if isinstance(inner, dict) else {}, (*place, name))
    elif isinstance(items := schema.get("items"), dict):
        yield from schema_fields(items, (*place, 0))
    else:
        yield written_path(place)
