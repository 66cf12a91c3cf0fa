"""A run's progress, on stderr."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from pi_web_research.types.progress import Progress

_COLOURS = {"read": "green", "skip": "yellow", "fallback": "yellow"}
_HEADLINES = ("outline", "section")


@contextmanager
def live_funnel() -> Iterator[Callable[[Progress], None]]:
    """A progress callback: a line for each step, and in a terminal live counts of the results."""
    if not sys.stderr.isatty():
        yield lambda progress: print(_line(progress).plain, file=sys.stderr)
        return

    spinner = Spinner("dots", Text("starting", style="dim"))
    console = Console(stderr=True)
    with Live(spinner, console=console, transient=True, redirect_stdout=False):

        def show(progress: Progress) -> None:
            spinner.update(text=Text(str(progress.funnel), style="bold"))
            console.print(_line(progress), no_wrap=True, overflow="ellipsis")

        yield show
    console.print()


def _line(progress: Progress) -> Text:
    """`Text`, so that nothing in a title is taken for markup."""
    if progress.stage == "done":
        return Text(progress.message, style="bold")
    label = (f"{progress.stage:<9}", _COLOURS.get(progress.stage, "cyan"))
    return Text.assemble(label, (progress.message, "" if progress.stage in _HEADLINES else "dim"))
