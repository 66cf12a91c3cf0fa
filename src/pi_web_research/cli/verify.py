"""`verify`: checking drafts against the pages that they cite."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from pi_web_research.cli import options
from pi_web_research.cli.files import words_or_stdin, write_file
from pi_web_research.cli.session import with_researcher
from pi_web_research.types.errors import ReadError, UsageError

if TYPE_CHECKING:
    from pi_web_research.answer.report import Report
    from pi_web_research.researcher import Researcher

_STDIN = "-"


def verify(
    paths: Annotated[
        list[str],
        Argument(metavar="PATH...", help="Files, folders or URLs; - reads a text from stdin."),
    ],
    url: Annotated[
        list[str] | None,
        Option("--url", metavar="URL", help="Check uncited statements here; can be repeated."),
    ] = None,
    judge: options.JudgeName = None,
    show_all: Annotated[
        bool, Option("--all", help="With several drafts, also list what did not fail.")
    ] = False,
    skip_unsourced: Annotated[
        bool, Option("--skip-unsourced", help="Pass even if no draft cites a source.")
    ] = False,
    annotations: Annotated[
        bool, Option("--annotations", help="Print the failures as GitHub Actions annotations.")
    ] = False,
    docs: options.DocsFolder = None,
    include: Annotated[
        list[str] | None,
        Option(metavar="GLOB", help="Let links open these files too; can be repeated."),
    ] = None,
    offline: options.Offline = None,
    browser: options.Browser = None,
    file: options.Output = None,
    as_json: options.Json = False,
    verbose: options.Verbose = False,
) -> None:
    """Check drafts against the pages that they cite.

    A draft may be Markdown, text, Word, PDF, HTML, PowerPoint or a notebook.

    Exits with 1 when a statement failed, a draft could not be read or nothing could be checked,
    and otherwise with 3 when a judge was wanted and did not rule.
    """
    from pi_web_research.cli import output
    from pi_web_research.cli.live import live_funnel
    from pi_web_research.cli.verify_results import Results
    from pi_web_research.drafts.files import DraftList, find_drafts

    if as_json and annotations:
        raise UsageError("Choose --json or --annotations. -o FILE.json saves the JSON as well.")
    if _STDIN in paths and len(paths) > 1:
        raise UsageError("Give - alone. To check that text with others, save it as a file.")
    text = words_or_stdin(paths) if _STDIN in paths else None
    found = DraftList() if text else find_drafts(paths)
    names = [draft.name for draft in found.drafts]
    is_one = len(paths) == 1 and (bool(text) or names == paths)
    output.check_files(file, None, *map(Path, names))
    if file and file.suffix.lower() == ".html" and not is_one:
        raise UsageError(f"{file} can show only one draft. For several, write .md or .json.")

    async def check(researcher: "Researcher") -> Results:
        outcomes: dict[str, Report | UsageError | ReadError]
        if text:
            outcomes = {"": await researcher.verify(text, urls=url, on_progress=show)}
        else:
            outcomes = await researcher.verify_drafts(found, urls=url, on_progress=show)
        wants_judge = researcher.settings.judge.strip().lower() != "none"
        return Results(outcomes, found, is_one, skip_unsourced, wants_judge)

    # In a log, a line for each page of a whole folder would bury the failures.
    with live_funnel() if is_one or verbose or sys.stderr.isatty() else nullcontext() as show:
        results = with_researcher(
            check,
            asks=["classifier", "judge"],
            include_needs_docs=False,
            judge=judge,
            docs=docs,
            include=include,
            offline=offline,
            browser=browser,
        )
    for report in results.reports.values() if verbose else ():
        output.trace(report)
    if as_json:
        print(results.export(".json"), end="")
    else:
        print(results.annotations() if annotations else results.text(show_all=show_all))
    if file:
        write_file(file, results.export(file.suffix.lower()))
    raise typer.Exit(results.exit_code)
