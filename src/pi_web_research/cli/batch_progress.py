"""Running a batch in view: its progress on stderr, and its results in the output file."""

import asyncio
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from math import inf
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from pi_web_research.batch.journal import Journal
from pi_web_research.batch.questions import Questions
from pi_web_research.batch.results import Result
from pi_web_research.batch.running import Batch, OnResult, has_model
from pi_web_research.batch.writing import write_table
from pi_web_research.researcher import Researcher
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.errors import UsageError
from pi_web_research.types.request import Request

# The whole table is written each time, so a long one is written less often than a row ends.
_WRITING_SHARE = 0.02


async def run_table(
    researcher: Researcher,
    request: Request,
    questions: Questions,
    journal: Journal,
    output: Path,
    concurrency: int,
    max_cost: float,
) -> bool:
    """Research what is left, write the table, and return whether every row is finished."""
    batch = Batch(researcher, request, journal, await has_model(researcher))
    goals = list(dict.fromkeys(row.goal for row in questions.rows if not row.problem))
    waiting = [goal for goal in goals if not batch.is_finished(goal)]
    write = partial(write_table, output, questions, journal, request.output)

    def conclude() -> bool:
        unfinished = sum(not batch.is_finished(goal) for goal in waiting)
        print(_summary(output, write(), unfinished, journal.spent(), max_cost), file=sys.stderr)
        return not unfinished

    try:
        with _progress(len(goals), len(waiting), write, batch.has_model) as on_result:
            await batch.run(waiting, on_result, concurrency=concurrency, max_cost=max_cost)
    except asyncio.CancelledError:  # After Ctrl-C too, the table holds what was paid for.
        conclude()
        raise
    return conclude()


def _summary(
    output: Path, statuses: Mapping[str, int], unfinished: int, spent: float, cap: float
) -> str:
    counts = ", ".join(f"{count} {status}" for status, count in statuses.items())
    lines = [f"{output}: {counts}."]
    if spent:
        lines.append(f"Spent in all: ${spent:.4f}" + (f" of ${cap:g}." if cap < inf else "."))
    if unfinished:
        higher = ", with a higher --max-cost if that stopped it" if cap < inf else ""
        lines.append(f"{unfinished} not finished. To go on, run the same command again{higher}.")
    return "\n".join(lines)


@contextmanager
def _progress(
    total: int, waiting: int, write: Callable[[], object], has_model: bool
) -> Iterator[OnResult]:
    """A callback for each result: it prints a line, moves a terminal's bar, updates the table."""
    console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
    if waiting < total:
        console.print(f"{total - waiting} of {total} were done before.")
    columns = (BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    task = bar.add_task("", total=total, completed=total - waiting)
    next_write = 0.0

    def on_result(goal: str, result: Result) -> None:
        nonlocal next_write
        bar.advance(task)
        count = f"{bar.tasks[0].completed:>{len(str(total))}.0f}/{total}"
        console.print(f"{count} {result.status:<13}{one_line(goal, 70)}")
        # A refused key fails every row, and should show at the first.
        if result.reason and (has_model or result.status == "failed"):
            console.print(" " * len(count), one_line(result.reason, 300))
        if (start := time.monotonic()) >= next_write:
            with suppress(UsageError):  # A spreadsheet may have it open; the last write reports.
                write()
            next_write = start + (time.monotonic() - start) / _WRITING_SHARE

    with bar:
        yield on_result
