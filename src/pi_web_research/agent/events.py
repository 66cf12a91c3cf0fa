"""Progress on the parent's event stream. pydantic-ai wants one kind from a capability's tool,
and another from a bare one.
"""

from dataclasses import dataclass

from pydantic_ai import CapabilityEvent, CustomEvent

from pi_web_research.types.progress import Progress


@dataclass(kw_only=True)
class ProgressEvent(CapabilityEvent, namespace="web_research"):
    """Progress of a research that `WebResearch` runs."""

    progress: Progress


@dataclass(kw_only=True)
class ToolProgressEvent(CustomEvent, name="web_research_progress"):
    """Progress of a research that `research_tool` runs."""

    progress: Progress
