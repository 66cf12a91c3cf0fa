"""A report as a tool's result."""

import json
from typing import Any

from mcp.types import CallToolResult, TextContent
from pydantic import BaseModel

from pi_web_research.answer.report import Report
from pi_web_research.answer.text import whole_text
from pi_web_research.types.report import Source, Statement, Status

# Some clients give their model the structured content in place of the text. We name the fields to
# send, nested ones too, so that adding a field to `Report` does not lengthen what that model reads.
_QUOTE = {"text": True, "url": True, "page": True}
_SOURCE: dict[str, Any] = {
    **dict.fromkeys(("url", "title", "published", "tier", "category"), True),
    "quotes": {"__all__": _QUOTE},
}
_DEFAULT_FIELDS: dict[str, Any] = {
    **dict.fromkeys(("text", "answer", "status", "not_found", "warnings"), True),
    "sources": {"__all__": _SOURCE},
}
# Claude Code puts a result of more than about 50,000 characters in a file, and shows 2 KB of it.
_MOST_CHARS, _MOST_WARNINGS = 45_000, 20
_CUT = (
    "To fit in one result, this leaves out `answer`, the quotes under `sources`, any warnings "
    f"after the first {_MOST_WARNINGS}, and {{}} of the {{}} statements. The unconfirmed ones come "
    "first. For all of it, verify the text in parts."
)


class Findings(BaseModel):
    """A report. `text` is a short form of all of it, and `[1]` cites the first of `sources`."""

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


def verdicts_result(report: Report) -> CallToolResult:
    """All of a checked text's report if a client can take it, and else the verdicts that fit."""
    result = tool_result(report, full=True, compact=False, is_typed=False)
    if len(report.text) + _size(result.structured_content) <= _MOST_CHARS:
        return result
    sources = [source.model_copy(update={"quotes": []}) for source in report.sources]
    warnings = report.warnings[:_MOST_WARNINGS]
    fields = {"answer": "", "sources": sources, "statements": [], "warnings": warnings}
    short = report.model_copy(update=fields).model_dump(mode="json", exclude={"details"})
    room = _MOST_CHARS - len(report.text) - _size(short) - 2 * len(_CUT)
    for statement in sorted(report.statements, key=lambda each: each.verdict != "unconfirmed"):
        dumped = statement.model_dump(mode="json", exclude_defaults=True)
        if (room := room - _size(dumped) - len(", ")) < 0:
            break
        short["statements"].append(dumped)
    total = len(report.statements)
    short["warnings"].insert(0, _CUT.format(total - len(short["statements"]), total))
    return result.model_copy(update={"structured_content": short})


def _size(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False))
