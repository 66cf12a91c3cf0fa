"""`ask`, `read`, `search` and `analyze`: the command line's mirror of `Researcher`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pi_web_research.cli.options import (
    Docs,
    Domains,
    Json,
    MaxCost,
    Model,
    Quotes,
    Recent,
    Verbose,
    read_text_file,
)
from pi_web_research.cli.session import with_researcher
from pi_web_research.types.errors import UsageError


def ask(
    goal: Annotated[list[str], Argument(help="What to find out, as a full question.")],
    focus: Annotated[str | None, Option(help="What matters, or the form of the answer.")] = None,
    depth: Annotated[str, Option(metavar="quick|deep", help="How far to look.")] = "quick",
    criteria: Annotated[
        Path | None, Option(metavar="FILE", help="JSON: kinds of source to seek or discard.")
    ] = None,
    model: Model = None,
    recent: Recent = False,
    domain: Domains = None,
    max_cost: MaxCost = None,
    docs: Docs = None,
    as_json: Json = False,
    quotes: Quotes = False,
    verbose: Verbose = False,
) -> None:
    """Research a question."""
    from pi_web_research.cli import output
    from pi_web_research.cli.live import live_funnel
    from pi_web_research.types.request import parse_request

    kinds = read_text_file(criteria) if criteria else None
    request = parse_request(" ".join(goal), focus, depth, kinds, recent=recent, domains=domain)
    with live_funnel() as show:
        report = with_researcher(
            lambda researcher: researcher.run(request, on_progress=show),
            model=model,
            max_cost=max_cost,
            docs=docs,
        )
    output.report(report, as_json=as_json, quotes=quotes, verbose=verbose)


def analyze(
    words: Annotated[
        list[str], Argument(metavar="URL... REQUEST", help="1 to 8 URLs, and what to do with them.")
    ],
    model: Model = None,
    max_cost: MaxCost = None,
    docs: Docs = None,
    as_json: Json = False,
    quotes: Quotes = False,
    verbose: Verbose = False,
) -> None:
    """Answer a request from the given pages, with no search."""
    from pi_web_research.cli import output
    from pi_web_research.cli.live import live_funnel

    urls = [w for w in words if " " not in w and ("://" in w or w.startswith("docs:"))]
    request = " ".join(word for word in words if word not in urls)
    if not request:
        raise UsageError('Say what to do with the pages: analyze URL... "Compare the proposals"')
    with live_funnel() as show:
        report = with_researcher(
            lambda researcher: researcher.analyze(urls, request, on_progress=show),
            model=model,
            max_cost=max_cost,
            docs=docs,
        )
    output.report(report, as_json=as_json, quotes=quotes, verbose=verbose)


def read(
    url: Annotated[str, Argument(help="A web page or a PDF.")],
    query: Annotated[str | None, Option(help="Print only the best passages for this.")] = None,
    docs: Docs = None,
    as_json: Json = False,
) -> None:
    """Print a page's main content as Markdown."""
    from pi_web_research.cli import output

    page = with_researcher(lambda researcher: researcher.read(url, query=query), docs=docs)
    output.page(page, as_json=as_json)


def search(
    query: Annotated[list[str], Argument(help="What to search for.")],
    provider: Annotated[str | None, Option(help="Ask this provider alone.")] = None,
    recent: Recent = False,
    domain: Domains = None,
    docs: Docs = None,
    as_json: Json = False,
) -> None:
    """Show the labelled results that a subagent would see."""
    from pi_web_research.cli import output
    from pi_web_research.types.request import parse_request

    request = parse_request(" ".join(query), recent=recent, domains=domain)
    listing = with_researcher(
        lambda researcher: researcher.search(request, provider=provider), docs=docs
    )
    output.listing(listing, as_json=as_json)
