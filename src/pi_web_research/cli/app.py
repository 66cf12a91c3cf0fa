"""The subcommands, and how the process ends."""

import io
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from pi_web_research.cli import batch, commands, doctor, evaluate, index, mcp, verify
from pi_web_research.cli.config import commands as config
from pi_web_research.cli.dispatch import with_command
from pi_web_research.cli.environment import load_env_files, misspelt_variables
from pi_web_research.text.cleaning import without_controls
from pi_web_research.types.errors import ReadError, UsageError

app = typer.Typer(rich_markup_mode=None, pretty_exceptions_enable=False)
app.command()(commands.ask)
app.command()(commands.read)
app.command()(commands.search)
app.command()(commands.analyze)
app.command()(verify.verify)
app.command()(batch.batch)
app.command()(index.index)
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
    context: typer.Context,
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
    # Here for the help and for completion: `run` takes it out, as it may follow a command too.
    _env_file: Annotated[
        Path | None,
        typer.Option("--env-file", metavar="FILE", help="Load variables, for any command."),
    ] = None,
) -> None:
    """Web research in which each statement is checked against its source.

    `ask` is the default: pi-web-research "Which SQLite version added UPSERT?"
    """
    if context.invoked_subcommand != "doctor":  # It lists them among its own findings.
        for problem in misspelt_variables():
            print(f"Warning: {without_controls(problem)}", file=sys.stderr)


def run(arguments: Sequence[str]) -> None:
    """Exit with 0 for a result, 1 for a failure and 2 for misuse."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A pipe on Windows has a code page with no "→", let alone the page's own script.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    command = typer.main.get_command(app)
    try:
        arguments = with_command(load_env_files(arguments), getattr(command, "commands", {}))
        command(arguments, "pi-web-research", help_option_names=["-h", "--help"])
    except (UsageError, ReadError) as error:
        print(f"Error: {without_controls(str(error))}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
