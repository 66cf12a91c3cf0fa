"""`verify`: checking a text's statements against the pages that it cites."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from pi_web_research.cli import options
from pi_web_research.cli.files import file_or_stdin
from pi_web_research.cli.session import with_researcher


def verify(
    source: Annotated[
        str, Argument(metavar="FILE", help="Markdown or plain text; - reads it from stdin.")
    ],
    url: Annotated[
        list[str] | None,
        Option("--url", metavar="URL", help="Check uncited statements here; can be repeated."),
    ] = None,
    docs: options.Docs = None,
    include: options.Include = None,
    offline: options.Offline = None,
    browser: options.Browser = None,
    file: options.Output = None,
    as_json: options.Json = False,
    verbose: options.Verbose = False,
) -> None:
    """Check a text against the pages that it cites.

    Exits with 1 when a statement is unconfirmed, or none is supported.
    """
    from pi_web_research.answer.verdicts import verdicts_text
    from pi_web_research.cli import output
    from pi_web_research.cli.live import live_funnel

    output.check_files(file, None, Path(source))
    text = file_or_stdin(source)
    with live_funnel() as show:
        report = with_researcher(
            lambda researcher: researcher.verify(text, urls=url, on_progress=show),
            asks=["classifier"],
            docs=docs,
            include=include,
            offline=offline,
            browser=browser,
        )
    # A person has room for every verdict.
    whole = report if as_json else report.model_copy(update={"text": verdicts_text(report)})
    output.report(whole, as_json=as_json, quotes=False, verbose=verbose, file=file)
    verdicts = {statement.verdict for statement in report.statements}
    if "unconfirmed" in verdicts or "supported" not in verdicts:
        raise typer.Exit(1)
