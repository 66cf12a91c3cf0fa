"""Writing the output, in the rows' order and a row at a time."""

import csv
import json
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pi_web_research.batch.edits import distinct, keep_edits, row_names
from pi_web_research.batch.journal import Journal, make_as_private
from pi_web_research.batch.questions import QuestionTable, RowQuestion
from pi_web_research.batch.results import FieldResult, RowResult, schema_fields
from pi_web_research.batch.sources import digest_of
from pi_web_research.batch.table_files import ShownNumber
from pi_web_research.text.cleaning import without_controls
from pi_web_research.types.errors import UsageError
from pi_web_research.types.output import OutputType

SUFFIXES = (".csv", ".xlsx", ".jsonl", ".ndjson")
# OWASP's list for CSV injection, with the full-width forms. A negative number is only a number.
_FORMULA = re.compile(r"(?!-\d+(?:[.,]\d+)?(?:e[-+]?\d+)?\Z)\s*[=+\-@＝＋－＠]|\t")
_EVIDENCE = ("verdict", "source", "quote")
_LONGEST_CELL = 32_767  # Excel's limit, in UTF-16 units.
_LONGEST_NUMBER = 10**15  # Excel rounds a number that has more digits.
_COLUMN_WIDTHS = {"answer": 70, "sources": 40, "quotes": 70, "notes": 40}


def draft_path(output: Path) -> Path:
    """Where a table is written before it replaces the output, or the file that this links to."""
    target = output.resolve() if output.is_symlink() else output
    return target.with_name(f"{target.name}.part")


@dataclass(frozen=True)
class OutputTable:
    path: Path
    questions: QuestionTable
    journal: Journal
    output_type: OutputType | None
    notify: Callable[[str], None]

    def write(self) -> None:
        """Replace the file in one step. What the user has changed in it is kept."""
        path, draft, template = self.path, draft_path(self.path), self.questions.template
        try:
            is_there = path.exists() and path.stat().st_size > 0
            if is_there and not self.journal.knows_output(digest_of(path)):
                self.notify(keep_edits(path, self.questions, self.journal))
            self._write_to(draft)
            if path.exists():
                shutil.copymode(path, draft)
            with self.journal.replacing_output(draft, template):
                draft.replace(path.resolve())
        except OSError as error:
            raise UsageError(
                f"Cannot write {path}: {error.strerror}. "
                "The rows are saved, and the same command writes them again."
            ) from None
        finally:
            draft.unlink(missing_ok=True)

    def results(self) -> Iterator[tuple[RowQuestion, RowResult]]:
        for question in self.questions.rows:
            if question.problem:
                yield question, RowResult(status="skipped", reason=question.problem)
            else:
                yield question, self.journal.result(question.goal)

    def _write_to(self, draft: Path) -> None:
        draft.unlink(missing_ok=True)
        make_as_private(draft, self.path)
        if (suffix := self.path.suffix.lower()) == ".csv":
            _write_csv(draft, self._grid(splits_long_cells=False))
        elif suffix == ".xlsx":
            _write_xlsx(draft, self._grid(splits_long_cells=True))
        else:
            with draft.open("w", encoding="utf-8", errors="replace", newline="") as file:
                file.writelines(self._json_lines())

    def _json_lines(self) -> Iterator[str]:
        names = distinct(self.questions.columns)
        for question, result in self.results():
            row = {"row": dict(zip(names, question.cells, strict=True)), "goal": question.goal}
            row |= result.model_dump(mode="json", exclude={"files"})
            yield json.dumps(row | {"notes": result.all_notes()}, ensure_ascii=False) + "\n"

    def _grid(self, *, splits_long_cells: bool) -> Iterator[list[Any]]:
        """The header, then the rows. The rows are gone through first to learn the columns."""
        fields = dict.fromkeys(schema_fields(self.output_type.schema) if self.output_type else ())
        for _, result in self.results() if self.output_type else ():
            fields |= dict.fromkeys(result.values)
        ordered = _grouped(list(fields))
        header: dict[str, Any] = {}
        for cells in self._rows(ordered, splits_long_cells):
            header |= dict.fromkeys(cells)
        yield list(header)
        for cells in self._rows(ordered, splits_long_cells):
            yield [cells.get(name) for name in header]

    def _rows(self, fields: list[str], splits_long_cells: bool) -> Iterator[dict[str, Any]]:
        """Each row's cells by column: the input's, ours, and then any that the user added."""
        table = self.questions
        typed = [name for field in fields for name in (field, *(f"{field}_{e}" for e in _EVIDENCE))]
        names = distinct(
            [*table.columns, "status", *(typed or ["answer", "sources", "quotes"]), "notes"]
        )
        status, *ours, notes = names[len(table.columns) :]
        rows = row_names([row.cells for row in table.rows], table.asked_columns)
        for row, (question, result) in zip(rows, self.results(), strict=True):
            found = _typed_cells(result, fields) if fields else _prose_cells(result)
            cells = dict(zip(names, [*question.cells, result.status, *found, ""], strict=True))
            edits = self.journal.edits(row)
            edits.pop(status, None)  # Typing `verified` must not make a row look checked.
            remarks = [result.reason, *result.all_notes()]
            if edited := [column for column in ours if column in edits]:
                remarks.append(f"Edited by hand, and not checked: {', '.join(edited)}.")
            own = edits.pop(notes, "")  # The user's notes must not hide a new warning.
            new = (remark for remark in remarks if remark and remark not in own)
            cells[notes] = "\n".join([own, *new]).strip()
            yield _fitted(cells, notes, splits_long_cells) | edits


def _grouped(fields: Sequence[str]) -> list[str]:
    """The fields with each list's later items beside its first."""
    lists = [field.partition("[")[0] for field in fields]
    return sorted(fields, key=lambda field: lists.index(field.partition("[")[0]))


def _typed_cells(result: RowResult, fields: Sequence[str]) -> list[Any]:
    values = (result.values.get(field, FieldResult()) for field in fields)
    return [getattr(value, part) for value in values for part in ("value", *_EVIDENCE)]


def _prose_cells(result: RowResult) -> list[str]:
    sources = list(enumerate(result.sources, 1))
    return [
        result.answer,
        "\n".join(f"[{number}] {source.url}" for number, source in sources),
        "\n".join(f"[{number}] {q.text}" for number, source in sources for q in source.quotes),
    ]


def _fitted(cells: dict[str, Any], notes: str, splits: bool) -> dict[str, Any]:
    """The row, with a note on each text that is too long for Excel. A workbook gets it in parts."""
    more: dict[str, str] = {}
    for name in cells:  # The notes come last, and may be too long themselves.
        if not isinstance(text := cells[name], str) or len(_parts(text)) == 1:
            continue
        rest = f"It goes on in {name}_continued." if splits else "Another program shows it whole."
        note = f"The {name} has more characters than Excel holds in a cell. {rest}"
        cells[notes] = f"{note}\n{cells[notes]}".strip()
        if splits:
            cells[name], *others = _parts(cells[name])
            more |= dict(zip(distinct([f"{name}_continued"] * len(others)), others, strict=True))
    return cells | more


def _parts(text: str) -> list[str]:
    """The text in pieces that each fit a cell. An emoji counts twice there."""
    if len(text.encode("utf-16-le", "replace")) <= 2 * _LONGEST_CELL:
        return [text]
    size = _LONGEST_CELL // 2 if max(text) > "\uffff" else _LONGEST_CELL
    end = text.rfind(" ", size // 2, size) + 1 or size  # Not inside a word or a figure.
    return [text[:end], *_parts(text[end:])]


def _text(value: Any) -> str:
    if value is None:
        return ""
    return without_controls(value) if isinstance(value, str) else json.dumps(value)


def _write_csv(path: Path, rows: Iterable[list[Any]]) -> None:
    # Excel reads a CSV as UTF-8 only if it has a byte order mark.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        # With every cell quoted, a spreadsheet that also splits at `;` finds no formula after one.
        writer = csv.writer(file, quoting=csv.QUOTE_ALL)
        for row in rows:
            writer.writerow(f"'{t}" if _FORMULA.match(t) else t for t in map(_text, row))


def _write_xlsx(path: Path, rows: Iterator[list[Any]]) -> None:
    from openpyxl import Workbook  # Slow to import.
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Alignment, Font
    from openpyxl.utils import get_column_letter

    book = Workbook(write_only=True)
    book.properties.creator = "pi-web-research"  # A folder's index knows our own files by this.
    sheet = book.create_sheet("Results")
    wrapped = Alignment(wrap_text=True, vertical="top")

    def cell(value: Any, *, is_header: bool = False) -> Any:
        if isinstance(value, ShownNumber):
            written = WriteOnlyCell(sheet, value.value)
            written.number_format = value.number_format
        elif isinstance(value, int | float) and abs(value) < _LONGEST_NUMBER:
            written = WriteOnlyCell(sheet, value)
        elif text := _text(value):
            written = WriteOnlyCell(sheet, _as_xml_text(text))
            written.data_type = "s"  # openpyxl would take `=1+1` for a formula.
            written.quotePrefix = bool(_FORMULA.match(text))  # So would Excel, once it is edited.
        else:
            return None
        written.alignment = wrapped
        if is_header:
            written.font = Font(bold=True)
        return written

    header = next(rows)
    for number, name in enumerate(header, 1):
        sheet.column_dimensions[get_column_letter(number)].width = _COLUMN_WIDTHS.get(name, 20)
    sheet.freeze_panes = "A2"
    sheet.append([cell(name, is_header=True) for name in header])
    for row in rows:
        sheet.append(list(map(cell, row)))
    book.save(path)


def _as_xml_text(text: str) -> str:
    """XML cannot hold U+FFFE or U+FFFF, and Excel reads `_x0041_` as the letter A."""
    return re.sub("[\ufffe\uffff]", "\ufffd", re.sub(r"_(?=x[\da-fA-F]{4}_)", "_x005F_", text))
