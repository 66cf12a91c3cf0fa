"""The subcommands, and how the process ends."""

import io
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from pi_web_research.cli import commands, doctor, evaluate, mcp
from pi_web_research.cli.config import commands as config
from pi_web_research.text.cleaning import without_controls
from pi_web_research.types.errors import ReadError, UsageError

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
app.command()(commands.ask)
app.command()(commands.read)
app.command()(commands.search)
app.command()(commands.analyze)
app.add_typer(config.app, name="config")
app.command()(doctor.doctor)
app.command()(mcp.mcp)
app.command("eval")(evaluate.evaluate)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("pi-web-research"))
        raise typer.Exit


@app.callback()
def _options(
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Web research with citations checked by code.

    `ask` is the default: pi-web-research "Which SQLite version added UPSERT?"
    """


def run(arguments: Sequence[str]) -> None:
    """Exit with 0 for a result, 1 for a failure and 2 for misuse."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A pipe on Windows has a code page with no "→", let alone the page's own script.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    command = typer.main.get_command(app)
    own = {*getattr(command, "commands", ()), "--help", "-h", "--version"}
    if arguments and arguments[0] not in own:
        arguments = ["ask", *arguments]
    try:
        command(
            list(arguments) or ["--help"], "pi-web-research", help_option_names=["-h", "--help"]
        )
    except (UsageError, ReadError) as error:
        print(f"Error: {without_controls(str(error))}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
