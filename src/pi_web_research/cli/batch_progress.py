"""Running a batch in view: its progress on stderr, and its results in the output file."""

import asyncio
import json
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from math import inf
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from pi_web_research.batch.journal import journal_path, open_journal
from pi_web_research.batch.questions import QuestionTable
from pi_web_research.batch.results import RowResult
from pi_web_research.batch.running import Batch, OnResult, has_model
from pi_web_research.batch.sources import searched_places
from pi_web_research.batch.writing import OutputTable
from pi_web_research.researcher import Researcher
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.errors import UsageError
from pi_web_research.types.request import Request

# The whole table is written each time. Writing gets this share of the time, and no more.
_WRITING_SHARE = 0.02


@dataclass(frozen=True)
class BatchOptions:
    output: Path
    asked: str
    """The options that shape each question, as JSON."""
    concurrency: int
    max_cost: float


async def run_table(
    researcher: Researcher, request: Request, questions: QuestionTable, options: BatchOptions
) -> bool:
    """Research what is left, write the table, and return whether every row is finished."""
    console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
    places = json.dumps(searched_places(researcher.settings, options.output))
    with open_journal(options.output, options.asked + places) as journal:
        batch = Batch(researcher, request, journal, await has_model(researcher))
        table = OutputTable(options.output, questions, journal, request.output, console.print)
        goals = list(dict.fromkeys(row.goal for row in questions.rows if not row.problem))
        journal.adopt(goals, options.asked)
        outdated = batch.forget_outdated(goals)
        waiting = [goal for goal in goals if not batch.is_finished(goal)]
        for line in (*questions.notices, *_opening(batch, goals, outdated, options.output)):
            console.print(line)

        def conclude() -> bool:
            table.write()
            unfinished = sum(not batch.is_finished(goal) for goal in waiting)
            console.print("\n".join(_summary(table, unfinished, options.max_cost)))
            return not unfinished

        try:
            with _progress(console, batch, table, len(goals), len(waiting)) as on_result:
                await batch.run(
                    waiting, on_result, concurrency=options.concurrency, max_cost=options.max_cost
                )
        except asyncio.CancelledError:  # After Ctrl-C too, the table holds what was paid for.
            conclude()
            raise
        return conclude()


def _opening(batch: Batch, goals: Sequence[str], outdated: int, output: Path) -> Iterator[str]:
    """What earlier runs have left."""
    if done := list(filter(batch.is_finished, goals)):
        yield f"{len(done)} of {len(goals)} were done before."
    if old := sum(batch.journal.result(goal).files is None for goal in done):
        yield (
            f"An earlier release saved {old} of them, and did not record their sources. They count "
            f"as done. If they came from another folder, delete {journal_path(output)}."
        )
    if outdated:
        yield f"Rows that cite a file which has changed are researched again: {outdated}."


def _summary(table: OutputTable, unfinished: int, cap: float) -> Iterator[str]:
    statuses = Counter(result.status for _, result in table.results())
    yield f"{table.path}: {', '.join(f'{n} {status}' for status, n in statuses.items())}."
    if unjudged := sum(result.lacks_rulings for _, result in table.results()):
        yield (
            f"Rows with unjudged statements: {unjudged}. Their notes say why. To research them "
            "again with a judge, pass --judge with `model`, `local` or a model's name."
        )
    if spent := table.journal.spent():
        yield f"Spent in all: ${spent:.4f}" + (f" of ${cap:g}." if cap < inf else ".")
    if unfinished:
        higher = ", with a higher --max-cost if that stopped it" if cap < inf else ""
        yield f"{unfinished} not finished. To go on, run the same command again{higher}."


@contextmanager
def _progress(
    console: Console, batch: Batch, table: OutputTable, total: int, waiting: int
) -> Iterator[OnResult]:
    """A callback for each result: it prints a line, moves a terminal's bar, updates the table."""
    columns = (BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    task = bar.add_task("", total=total, completed=total - waiting)
    next_write = 0.0

    def on_result(goal: str, result: RowResult) -> None:
        nonlocal next_write
        bar.advance(task)
        count = f"{bar.tasks[0].completed:>{len(str(total))}.0f}/{total}"
        console.print(f"{count} {result.status:<13}{one_line(goal, 70)}")
        # A refused key fails every row, so the cause shows at once. That there is no model or no
        # judge is the user's own choice, and is not repeated.
        is_fault = batch.wants_judge(result) if result.lacks_rulings else batch.has_model
        if result.reason and (is_fault or result.status == "failed"):
            console.print(" " * len(count), one_line(result.reason, 300))
        if (start := time.monotonic()) >= next_write:
            with suppress(UsageError):  # A spreadsheet may have it open; the last write reports.
                table.write()
            next_write = start + (time.monotonic() - start) / _WRITING_SHARE

    with bar:
        yield on_result
