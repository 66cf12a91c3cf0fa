"""The options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Option

from pi_web_research.types.errors import UsageError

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


def read_text_file(path: Path) -> str:
    """A file that a user saved, in whichever encoding."""
    from pi_web_research.text.decoding import decode

    try:
        text = decode(path.expanduser().read_bytes())
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    if not text.strip():
        raise UsageError(f"{path} is empty.")
    return text
