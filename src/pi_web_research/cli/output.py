"""Printing results. Everything is plain text, since much of it comes from pages."""

import json
import sys
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import typer

from pi_web_research.answer import wording
from pi_web_research.answer.report import Report
from pi_web_research.answer.text import whole_text
from pi_web_research.cli.files import check_writable, write_file
from pi_web_research.run.failures import INTERRUPTED
from pi_web_research.strategies.listing import Listing
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.page import Page
from pi_web_research.types.report import Details, Quote

FORMATS: dict[str, Callable[[Report], str]] = {
    ".md": Report.to_markdown,
    ".html": Report.to_html,
    ".json": lambda report: report.model_dump_json(indent=2) + "\n",
}


def check_files(file: Path | None, transcript: Path | None, *inputs: Path | None) -> None:
    """Refuse an `-o` or a `--transcript` that cannot be written, or would replace an input."""
    if file:
        check_writable(file, FORMATS, transcript, *inputs)
    if transcript:
        check_writable(transcript, (), *inputs)


def report(
    report: Report, *, as_json: bool, quotes: bool, verbose: bool, file: Path | None = None
) -> None:
    """Print the report, and then save it, so that a full disk does not lose it."""
    if verbose:
        trace(report)
    if as_json:
        print(report.model_dump_json(indent=2))
    else:
        # The sections of a long report are printed unless they go to a file.
        print(report.text if file else whole_text(report))
        if quotes:
            print("\n".join(_quotes(report)))
    if file:
        write_file(file, FORMATS[file.suffix.lower()](report))
    if report.status == "failed":
        raise typer.Exit(1)
    if INTERRUPTED in (report.reason or ""):
        raise typer.Exit(130)  # As after any other Ctrl-C.


def trace(report: Report) -> None:
    print("\n".join(_trace(report.details)), end="\n\n", file=sys.stderr)


def page(page: Page, *, as_json: bool) -> None:
    if as_json:
        _json(
            {name: getattr(page, name) for name in ("url", "title", "published", "notice", "text")}
        )
    else:
        print(f"{page.header}\n\n{page.text}")


def listing(listing: Listing, *, as_json: bool) -> None:
    if as_json:
        _json(asdict(listing) | {"funnel": listing.funnel.model_dump()})
    else:
        print(listing.text)
    if listing.failure:
        raise typer.Exit(1)


def _json(value: Any) -> None:
    print(json.dumps(value, indent=2, ensure_ascii=False, default=str))


def _quotes(report: Report) -> list[str]:
    """Each source's quotes, and then what the pages say instead of each failed statement."""
    judged = (each for each in report.statements if each.verdict != "unjudged")
    closest = {(quote.url, quote.text) for each in report.statements for quote in each.quotes}
    closest -= {(quote.url, quote.text) for each in judged for quote in each.quotes}
    lines = []
    for number, source in enumerate(report.sources, 1):
        for quote in source.quotes:
            caption = " Closest sentence, not judged:" * ((quote.url, quote.text) in closest)
            lines += ["", *_quote(f"[{source.number or number}]{caption}", quote)]
    for statement in report.statements:
        if statement.verdict == "unconfirmed":
            lines += ["", f"Unconfirmed: {one_line(wording.with_cell(statement))}"]
            lines += [f"    {why}"] if (why := wording.why(statement)) else []
            for quote in statement.against:
                lines += _quote("    The page says:" if quote.text else "    It cites:", quote)
    return lines


def _quote(caption: str, quote: Quote) -> list[str]:
    words = f"“{one_line(quote.text)}”" if quote.text else one_line(quote.title)
    position = ", ".join(
        filter(None, [quote.text and one_line(quote.title), wording.position(quote)])
    )
    return [f"{caption} {words}{position and f' ({position})'}", f"    {one_line(quote.url)}"]


def _trace(details: Details) -> list[str]:
    lines = [f"{step.kind:<9}{step.subject}: {step.outcome}" for step in details.trace]
    lines += [f"provider {name}: {outcome}" for name, outcome in details.providers.items()]
    if details.classifier:
        calls = details.classifier_calls
        lines.append(
            f"classifier {details.classifier}: {calls.succeeded} succeeded, "
            f"{calls.failed} failed, {calls.fell_back} fell back to rules"
        )
    lines += [f"judge {details.judge}"] if details.judge else []
    costs = [f"{part} ${cost:.4f}" for part, cost in details.cost if cost is not None]
    lines.append(
        f"{details.model or 'no model'} · {details.input_tokens} tokens in, "
        f"{details.output_tokens} out · {', '.join(costs) or 'no known cost'} · "
        f"{details.seconds:.1f} s"
    )
    return lines
