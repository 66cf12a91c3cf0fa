"""`pi-web-research index`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from pi_web_research.cli.interrupts import run_async
from pi_web_research.cli.options import Include
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.errors import UsageError

if TYPE_CHECKING:
    from pi_web_research.folder.coverage import IndexCoverage
    from pi_web_research.folder.indexer import Indexer

_PROBLEMS_SHOWN = 20
_SUFFIXES_SHOWN = 8
_REDRAW_SECONDS = 0.1


def index(
    folder: Annotated[Path, Argument(metavar="DIR", help="A folder to use with --docs.")],
    include: Include = None,
    remove: Annotated[bool, Option("--remove", help="Delete the folder's saved index.")] = False,
    verbose: Annotated[bool, Option("--verbose", "-v", help="Name every skipped file.")] = False,
) -> None:
    """Index a folder for --docs, and say what was skipped."""
    from pi_web_research.config.settings import Settings
    from pi_web_research.folder.files import Folder
    from pi_web_research.folder.index import index_path, remove_index
    from pi_web_research.folder.indexer import Indexer

    given: dict[str, Any] = {"docs": folder, "include": include or None}
    settings = Settings(**given)
    folder = settings.docs or folder
    if remove:
        path = index_path(folder, settings)
        was_there = path and remove_index(path)
        _say(f"Removed the index of {folder}." if was_there else f"{folder} has no saved index.")
        return
    indexer = Indexer(Folder(folder, settings.include), settings)
    try:
        coverage = run_async(_build(indexer))
    except KeyboardInterrupt:
        print("Interrupted. The same command goes on from here.", file=sys.stderr)
        raise Exit(130) from None
    _summarize(indexer, coverage, verbose=verbose)
    if indexer.why_not_saved:
        raise UsageError(indexer.why_not_saved)
    raise Exit(0 if coverage.indexed else 1)


async def _build(indexer: "Indexer") -> "IndexCoverage":
    """Build, with a progress bar when stderr is a terminal."""
    import asyncio
    from contextlib import aclosing

    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from pi_web_research.concurrency.tasks import in_background

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    task = bar.add_task("Listing", total=None)

    async def follow() -> None:
        while True:
            if (status := indexer.status).is_listed:
                bar.update(task, description="Indexing", total=status.due, completed=status.done)
            else:
                bar.update(task, completed=status.files)
            await asyncio.sleep(_REDRAW_SECONDS)

    with bar:
        async with aclosing(indexer), in_background(follow):
            return await indexer.build()


def _summarize(indexer: "Indexer", coverage: "IndexCoverage", *, verbose: bool) -> None:
    status, problems = coverage.status, coverage.problems
    fresh = max(coverage.indexed - (status.files - status.due), 0)
    root = indexer.folder.root
    _say(f"Indexed {coverage.indexed:,} of the files in {root}: {fresh:,} new or changed.")
    if coverage.skipped:
        _say(f"Skipped {sum(counts.total() for counts in coverage.skipped.values()):,}:")
    for line in _skipped(indexer, coverage, by_name=verbose):
        _say(line, indent=2)
    if problems:
        _say(f"Could not read {len(problems):,}:")
    shown = problems if verbose else problems[:_PROBLEMS_SHOWN]
    for problem in shown:
        _say(problem, indent=2)
    if len(shown) < len(problems):
        _say(f"and {len(problems) - len(shown):,} more, which -v names", indent=2)
    if indexer.path:
        _say(f"The index holds the files' text, and is saved in {indexer.path.parent}.")


def _skipped(indexer: "Indexer", coverage: "IndexCoverage", *, by_name: bool) -> list[str]:
    from pi_web_research.folder.coverage import by_suffix
    from pi_web_research.folder.files import Excluded, SkipReason

    if not by_name:
        counted = coverage.skipped.items()
        return [f"{why.value}: {by_suffix(counts, _SUFFIXES_SHOWN)}" for why, counts in counted]
    files = [found for found in indexer.folder.walk() if isinstance(found, Excluded)]
    files += (Excluded(path, SkipReason.OWN_OUTPUT) for path in coverage.own_outputs)
    return [f"{file.path}: {file.reason.value}" for file in files]


def _say(line: str, *, indent: int = 0) -> None:
    # A file's name may hold a terminal's escape codes.
    print(" " * indent + one_line(line))
