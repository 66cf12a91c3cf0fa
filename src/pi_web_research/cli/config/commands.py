"""`pi-web-research config`: the menu, and each of its entries as a command for scripts."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from pi_web_research.cli.config.printing import print_status, say

app = typer.Typer(rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def menu(context: typer.Context) -> None:
    """Save keys and preferences. With no subcommand, open a menu."""
    if context.invoked_subcommand:
        return
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        context.fail("The menu needs a terminal. In a script, use one of the subcommands.")
    from pi_web_research.cli.config.menu import run_menu

    run_menu()


@app.command()
def show() -> None:
    """Show the preferences, and where each key comes from."""
    from pi_web_research.cli.config.findings import overview

    print_status(overview())


@app.command(context_settings={"allow_extra_args": True})
def key(
    context: typer.Context,
    provider: Annotated[str, typer.Argument(help="Such as tavily or exa.")],
    remove: Annotated[bool, typer.Option("--remove", help="Forget the saved key.")] = False,
) -> None:
    """Save a provider's key, or remove it.

    The key comes from a prompt or stdin, and is saved once a real call has accepted it.
    """
    if context.args:  # Typer's own error for an extra argument would print the key.
        context.fail("A key is never an argument. Paste it at the prompt, or pipe it in.")
    from pi_web_research.cli.config import changes
    from pi_web_research.search.provider import ProviderError

    name = changes.keyed_provider(provider, or_saved=remove)
    if remove:
        say(changes.remove_key(name))
    elif sys.stdin.isatty():
        from pi_web_research.cli.config.menu import ask_for_key

        raise typer.Exit(0 if ask_for_key(name) else 1)
    else:
        from pi_web_research.text.decoding import decode

        try:
            say(changes.save_key(name, decode(sys.stdin.buffer.read())))
        except ProviderError as error:
            say([str(error), changes.NOT_SAVED], err=True)
            raise typer.Exit(1) from None


@app.command()
def model(name: Annotated[str, typer.Argument(help="vendor:model, none or auto.")]) -> None:
    """Set the research model."""
    from pi_web_research.cli.config.changes import set_model

    say(set_model(name))


@app.command()
def mode(name: Annotated[str, typer.Argument(help="aggregated or economy.")]) -> None:
    """Ask all providers at once, or one at a time."""
    from pi_web_research.cli.config.changes import set_mode

    say(set_mode(name))


@app.command()
def first(provider: Annotated[str, typer.Argument(help="A provider, or auto.")]) -> None:
    """Set the provider that is asked first."""
    from pi_web_research.cli.config.changes import set_first

    say(set_first(provider))


@app.command()
def classifier(
    name: Annotated[
        str | None, typer.Argument(help="auto, none, local, model or vendor:model.")
    ] = None,
    test: Annotated[bool, typer.Option("--test", help="Make one real classification.")] = False,
) -> None:
    """Set the classifier, test it, or show its status."""
    from pi_web_research.cli.config import changes
    from pi_web_research.cli.config.findings import classifier_status

    if name is not None:
        say(changes.set_role("classifier", name))
    status = changes.try_classifier() if test else classifier_status()
    print_status([status])
    raise typer.Exit(1 if test and status.problem else 0)


@app.command()
def judge(
    name: Annotated[
        str | None, typer.Argument(help="auto, model, local, none or vendor:model.")
    ] = None,
    test: Annotated[
        bool, typer.Option("--test", help="Ask for one real ruling; `local` is downloaded first.")
    ] = False,
) -> None:
    """Set who judges each statement, test it, or show it."""
    from pi_web_research.cli.config.changes import set_role, try_judge
    from pi_web_research.cli.config.findings import judge_status

    if name is not None:
        say(set_role("judge", name))
    status = try_judge() if test else judge_status()
    print_status([status])
    raise typer.Exit(1 if test and status.problem else 0)


@app.command()
def block(
    domains: Annotated[list[str], typer.Argument(help='Domains or URLs; "" clears the list.')],
) -> None:
    """Replace the list of blocked domains."""
    from pi_web_research.cli.config.changes import set_blocked

    say(set_blocked(" ".join(domains)))


@app.command("import")
def import_(file: Annotated[Path, typer.Argument(help="The extension's state.json.")]) -> None:
    """Take over the settings of the Pi extension of the same name."""
    from pi_web_research.cli.config.importing import import_file

    say(import_file(file))
