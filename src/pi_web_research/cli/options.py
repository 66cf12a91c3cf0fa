"""The options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Option

Focus = Annotated[
    str | None, Option(metavar="TEXT", help="What matters, or the form of the answer.")
]
DepthName = Annotated[
    str,
    Option(metavar="quick|deep|report", help="A fact, a comparison or survey, or a long report."),
]
CriteriaFile = Annotated[
    Path | None, Option(metavar="FILE", help="JSON: kinds of source to seek or discard.")
]
SchemaFile = Annotated[
    Path | None, Option(metavar="FILE", help="A JSON Schema for the answer to fill in.")
]
ModelName = Annotated[
    str | None, Option(metavar="NAME", help="A pydantic-ai model name, or `none` for quotes alone.")
]
JudgeName = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="Who reads each statement beside its source: `auto`, `model`, `local`, `none` "
        "or a model's name.",
    ),
]
WordCount = Annotated[
    int | None, Option(metavar="N", help="With --depth report: its length; 2,000 by default.")
]
Since = Annotated[
    str | None, Option(metavar="YYYY-MM-DD", help="Only sources published on or after this day.")
]
Until = Annotated[
    str | None, Option(metavar="YYYY-MM-DD", help="Only sources published on or before this day.")
]
DocsFolder = Annotated[
    Path | None,
    Option(metavar="DIR", help="Search this folder, and the web only if providers are set."),
]
Include = Annotated[
    list[str] | None,
    Option(metavar="GLOB", help="With --docs, also read these files; can be repeated."),
]
Offline = Annotated[bool | None, Option("--offline", help="Let nothing leave this machine.")]
Browser = Annotated[
    str | None,
    Option(metavar="off|auto|always", help="Open pages that need JavaScript in a real browser."),
]
Recent = Annotated[bool, Option("--recent", help="Only results of about the last month.")]
Domains = Annotated[
    list[str] | None, Option("--domain", metavar="SITE", help="Only this site; can be repeated.")
]
MaxCost = Annotated[float | None, Option(metavar="USD", help="Spend no more than this.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Output = Annotated[
    Path | None,
    Option("--output", "-o", metavar="FILE", help="Also save the report: .md, .html or .json."),
]
Transcript = Annotated[
    Path | None, Option(metavar="FILE", help="Save what the research model saw and wrote, as JSON.")
]
Quotes = Annotated[bool, Option("--quotes", help="Show the sentences behind each source.")]
Verbose = Annotated[bool, Option("--verbose", "-v", help="Print the trace and the cost to stderr.")]
