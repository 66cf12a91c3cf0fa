"""`ask`, `read`, `search` and `analyze`: the command line's mirror of `Researcher`."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from pi_web_research.cli import options
from pi_web_research.cli.files import read_json_file, read_schema, words_or_stdin
from pi_web_research.cli.session import with_researcher
from pi_web_research.types.errors import UsageError

if TYPE_CHECKING:
    from pi_web_research.cli.recording.recorder import Recorder


def ask(
    goal: Annotated[
        list[str], Argument(help="What to find out, as a full question; - reads it from stdin.")
    ],
    focus: options.Focus = None,
    depth: options.DepthName = "quick",
    words: options.WordCount = None,
    criteria: options.CriteriaFile = None,
    schema: options.SchemaFile = None,
    model: options.ModelName = None,
    judge: options.JudgeName = None,
    recent: options.Recent = False,
    since: options.Since = None,
    until: options.Until = None,
    domain: options.Domains = None,
    max_cost: options.MaxCost = None,
    docs: options.DocsFolder = None,
    include: options.Include = None,
    offline: options.Offline = None,
    browser: options.Browser = None,
    file: options.Output = None,
    transcript: options.Transcript = None,
    record: Annotated[
        Path | None,
        Option(metavar="FILE.yaml", help="Save the run's traffic without keys, for a bug report."),
    ] = None,
    as_json: options.Json = False,
    quotes: options.Quotes = False,
    verbose: options.Verbose = False,
) -> None:
    """Research a question."""
    from pi_web_research.cli import output
    from pi_web_research.cli.live import live_funnel
    from pi_web_research.types.request import parse_request

    output.check_files(file, transcript, criteria, schema)
    request = parse_request(
        words_or_stdin(goal),
        focus,
        depth,
        read_json_file(criteria) if criteria else None,
        recent=recent,
        domains=domain,
        output_type=read_schema(schema),
        words=words,
        since=since,
        until=until,
    )
    with _recording(record, file, transcript, criteria, schema) as recorder:
        with live_funnel() as show:
            report = with_researcher(
                lambda researcher: (
                    recorder.run(researcher, request, show)
                    if recorder
                    else researcher.run(request, on_progress=show, interruptible=True)
                ),
                asks=("providers", "model", "classifier", "judge"),
                transcript=transcript,
                model=model,
                judge=judge,
                max_cost=max_cost,
                docs=docs,
                include=include,
                offline=offline,
                browser=browser,
            )
        output.report(report, as_json=as_json, quotes=quotes, verbose=verbose, file=file)


def _recording(
    file: Path | None, *others: Path | None
) -> AbstractContextManager["Recorder | None"]:
    if not file:
        return nullcontext()
    from pi_web_research.cli.recording.recorder import recording

    return recording(file, *others)


def analyze(
    words: Annotated[
        list[str], Argument(metavar="URL... REQUEST", help="1 to 8 URLs, and what to do with them.")
    ],
    schema: options.SchemaFile = None,
    model: options.ModelName = None,
    judge: options.JudgeName = None,
    max_cost: options.MaxCost = None,
    docs: options.DocsFolder = None,
    include: options.Include = None,
    offline: options.Offline = None,
    browser: options.Browser = None,
    file: options.Output = None,
    transcript: options.Transcript = None,
    as_json: options.Json = False,
    quotes: options.Quotes = False,
    verbose: options.Verbose = False,
) -> None:
    """Answer a request from the given pages, with no search."""
    from pi_web_research.cli import output
    from pi_web_research.cli.live import live_funnel

    output.check_files(file, transcript, schema)
    urls = [w for w in words if " " not in w and ("://" in w or w.startswith("docs:"))]
    request = words_or_stdin([word for word in words if word not in urls])
    if not urls:
        raise UsageError("Give 1 to 8 URLs, each as https://… or, with --docs, as docs:PATH.")
    if not request:
        raise UsageError('Say what to do with the pages: analyze URL... "Compare the proposals"')
    output_type = read_schema(schema)
    with live_funnel() as show:
        report = with_researcher(
            lambda researcher: researcher.analyze(
                urls, request, output_type=output_type, on_progress=show
            ),
            asks=("model", "classifier", "judge"),
            transcript=transcript,
            model=model,
            judge=judge,
            max_cost=max_cost,
            docs=docs,
            include=include,
            offline=offline,
            browser=browser,
        )
    output.report(report, as_json=as_json, quotes=quotes, verbose=verbose, file=file)


def read(
    url: Annotated[str, Argument(help="A web page or a document.")],
    query: Annotated[
        str | None, Option(metavar="TEXT", help="Print only the best 5,000 characters for this.")
    ] = None,
    docs: options.DocsFolder = None,
    include: options.Include = None,
    offline: options.Offline = None,
    browser: options.Browser = None,
    as_json: options.Json = False,
) -> None:
    """Print a page's main content as Markdown."""
    from pi_web_research.cli import output

    page = with_researcher(
        lambda researcher: researcher.read(url, query=query),
        docs=docs,
        include=include,
        offline=offline,
        browser=browser,
    )
    output.page(page, as_json=as_json)


def search(
    query: Annotated[list[str], Argument(help="What to search for.")],
    provider: Annotated[str | None, Option(metavar="NAME", help="Ask this provider alone.")] = None,
    recent: options.Recent = False,
    since: options.Since = None,
    until: options.Until = None,
    domain: options.Domains = None,
    docs: options.DocsFolder = None,
    include: options.Include = None,
    offline: options.Offline = None,
    as_json: options.Json = False,
) -> None:
    """Show the results of one search, and read no page."""
    from pi_web_research.cli import output
    from pi_web_research.types.request import parse_request

    request = parse_request(
        words_or_stdin(query), recent=recent, domains=domain, since=since, until=until
    )
    listing = with_researcher(
        lambda researcher: researcher.search(request, provider=provider),
        asks=["classifier"] if provider else ["providers", "classifier"],
        docs=docs,
        include=include,
        offline=offline,
    )
    output.listing(listing, as_json=as_json)
