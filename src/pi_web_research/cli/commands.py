"""`ask`, `read`, `search` and `analyze`: the command line's mirror of `Researcher`."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from typer import Argument, Option

from pi_web_research.errors import UsageError

if TYPE_CHECKING:
    from pi_web_research.researcher import Researcher

T = TypeVar("T")

Model = Annotated[str | None, Option(help="A pydantic-ai model name, or `none` for quotes alone.")]
Docs = Annotated[
    Path | None, Option(metavar="DIR", help="Use this local folder instead of the web.")
]
Recent = Annotated[bool, Option("--recent", help="Only fresh results.")]
Domains = Annotated[list[str] | None, Option("--domain", help="Only this site; can be repeated.")]
MaxCost = Annotated[float | None, Option(metavar="USD", help="Spend no more than this.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Quotes = Annotated[bool, Option("--quotes", help="Show the sentences behind each source.")]
Verbose = Annotated[bool, Option("--verbose", "-v", help="Print the trace and the cost to stderr.")]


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
    from pi_web_research.request import parse_request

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
    from pi_web_research.request import parse_request

    request = parse_request(" ".join(query), recent=recent, domains=domain)
    listing = with_researcher(
        lambda researcher: researcher.search(request, provider=provider), docs=docs
    )
    output.listing(listing, as_json=as_json)


def with_researcher(work: Callable[["Researcher"], Awaitable[T]], **settings: Any) -> T:
    """Run `work` on a researcher that lives for this command."""
    import asyncio

    from pi_web_research.researcher import Researcher
    from pi_web_research.settings import Settings

    researcher = Researcher(settings=Settings(**settings))

    async def session() -> T:
        async with researcher:
            return await work(researcher)

    return asyncio.run(session())


def read_text_file(path: Path) -> str:
    """A file that a user saved, in whichever encoding."""
    from pi_web_research.reading.parsing.encoding import decode

    try:
        text = decode(path.expanduser().read_bytes())
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    if not text.strip():
        raise UsageError(f"{path} is empty.")
    return text
