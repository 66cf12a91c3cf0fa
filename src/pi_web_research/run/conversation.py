"""The reports and the user's words in a parent agent's messages."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from pydantic_ai import ModelMessage, ToolReturnPart, UserPromptPart

from pi_web_research.answer.report import Report
from pi_web_research.types.report import Source
from pi_web_research.types.urls import canonical


def reports_in(messages: Sequence[ModelMessage]) -> list[Report]:
    """Every report that a tool returned, under whatever name."""
    parts = (part for message in messages for part in message.parts)
    reports = (report_of(part) for part in parts if isinstance(part, ToolReturnPart))
    return [report for report in reports if report]


def report_of(part: ToolReturnPart) -> Report | None:
    """`None` for another tool's result, and for one that came through a UI that drops metadata."""
    try:
        return Report.model_validate(part.metadata)
    except ValueError:
        return None


def prompts_in(messages: Sequence[ModelMessage]) -> list[str]:
    """The text of each message that has the user's role."""
    parts = (p for m in messages for p in m.parts if isinstance(p, UserPromptPart))
    items = (
        item for p in parts for item in ([p.content] if isinstance(p.content, str) else p.content)
    )
    return [item for item in items if isinstance(item, str)]


def sources_by_number(reports: Iterable[Report]) -> dict[int, list[Source]]:
    """What each number stood for. Reports stored with no numbers each counted from 1."""
    found = defaultdict(list)
    for report in reports:
        for place, source in enumerate(report.sources, 1):
            found[source.number or place].append(source)
    return dict(found)


def merged_sources(reports: Sequence[Report]) -> dict[int, Source]:
    """Each number's page with all its quotes. Where older reports share a number, the latest."""
    merged = {}
    for number, sources in sources_by_number(reports).items():
        page = canonical(sources[-1].url)
        same = (s for report in reports for s in report.sources if canonical(s.url) == page)
        quotes = {(quote.url, quote.text): quote for source in same for quote in source.quotes}
        update = {"number": number, "quotes": list(quotes.values())}
        merged[number] = sources[-1].model_copy(update=update)
    return merged
