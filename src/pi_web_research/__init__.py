"""Web research for pydantic-ai agents: one tool, a short answer, citations checked by code."""

# Not from `typing`, during whose import the command could not yet handle Ctrl-C.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from pi_web_research.agent.discovery import discover_capabilities
    from pi_web_research.agent.events import ProgressEvent, ToolProgressEvent
    from pi_web_research.agent.tool import research_tool
    from pi_web_research.agent.web_research import WebResearch
    from pi_web_research.agent.web_tools import WebTools
    from pi_web_research.answer.report import Report
    from pi_web_research.config.settings import Settings
    from pi_web_research.openai_search.capability import OpenAISearch
    from pi_web_research.researcher import Researcher
    from pi_web_research.search.provider import Connection, Provider, ProviderError
    from pi_web_research.search.results import Query, SearchResult
    from pi_web_research.stop_guard.capability import StopGuard
    from pi_web_research.strategies.final_answer import check_answer
    from pi_web_research.types.errors import ReadError, UsageError
    from pi_web_research.types.judging import Claim, Ruling
    from pi_web_research.types.page import Document, Page
    from pi_web_research.types.progress import Progress
    from pi_web_research.types.report import Source, Statement
    from pi_web_research.types.request import Criterion

# Imported on first use, so that `--help` and the parser workers start without pydantic-ai.
_HOMES = {
    "Claim": "types.judging",
    "Connection": "search.provider",
    "Criterion": "types.request",
    "Document": "types.page",
    "OpenAISearch": "openai_search.capability",
    "Page": "types.page",
    "Progress": "types.progress",
    "ProgressEvent": "agent.events",
    "Provider": "search.provider",
    "ProviderError": "search.provider",
    "Query": "search.results",
    "ReadError": "types.errors",
    "Report": "answer.report",
    "Researcher": "researcher",
    "Ruling": "types.judging",
    "SearchResult": "search.results",
    "Settings": "config.settings",
    "Source": "types.report",
    "Statement": "types.report",
    "StopGuard": "stop_guard.capability",
    "ToolProgressEvent": "agent.events",
    "UsageError": "types.errors",
    "WebResearch": "agent.web_research",
    "WebTools": "agent.web_tools",
    "check_answer": "strategies.final_answer",
    "discover_capabilities": "agent.discovery",
    "research_tool": "agent.tool",
}

__all__ = [
    "Claim",
    "Connection",
    "Criterion",
    "Document",
    "OpenAISearch",
    "Page",
    "Progress",
    "ProgressEvent",
    "Provider",
    "ProviderError",
    "Query",
    "ReadError",
    "Report",
    "Researcher",
    "Ruling",
    "SearchResult",
    "Settings",
    "Source",
    "Statement",
    "StopGuard",
    "ToolProgressEvent",
    "UsageError",
    "WebResearch",
    "WebTools",
    "check_answer",
    "discover_capabilities",
    "research_tool",
]


def __getattr__(name: str) -> "Any":
    from importlib import import_module

    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
