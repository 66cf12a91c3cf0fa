"""A report as a tool's result."""

from typing import Any

from mcp.types import CallToolResult, TextContent
from pydantic import BaseModel

from pi_web_research.answer.report import Report
from pi_web_research.answer.text import whole_text
from pi_web_research.types.report import Source, Statement, Status

# Some clients give their model the structured content in place of the text. Fields are listed at
# every level, so that a new field of `Report` costs those models nothing until they ask for it.
_QUOTE = {"text": True, "url": True, "page": True}
_SOURCE: dict[str, Any] = {
    **dict.fromkeys(("url", "title", "published", "tier", "category"), True),
    "quotes": {"__all__": _QUOTE},
}
_DEFAULT_FIELDS: dict[str, Any] = {
    **dict.fromkeys(("text", "answer", "status", "not_found", "warnings"), True),
    "sources": {"__all__": _SOURCE},
}


class Findings(BaseModel):
    """A report. `text` is the whole of it in short, and `[1]` cites the first of `sources`."""

    text: str
    answer: str
    status: Status
    sources: list[Source]
    not_found: list[str]
    warnings: list[str]
    statements: list[Statement] = []
    output: Any = None


def tool_result(report: Report, *, full: bool, compact: bool, is_typed: bool) -> CallToolResult:
    """`full` gives every field but `details`; `compact` gives the text alone, and any `output`."""
    fields = {} if compact else _DEFAULT_FIELDS
    if report.sections and fields:
        # The quotes of a long report would be several times as long as the report.
        fields = fields | {"sources": {"__all__": _SOURCE.keys() - {"quotes"}}}
    if full:
        fields = dict.fromkeys(Report.model_fields.keys() - {"details"}, True)
    elif is_typed:
        fields = fields | {"text": True, "output": True}
    return CallToolResult(
        content=[TextContent(text=whole_text(report))],
        structured_content=report.model_dump(mode="json", include=fields) or None,
        is_error=report.status == "failed",
    )
