"""What a run tells its caller while it works."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal

from pi_web_research.types.report import Funnel

Stage = Literal[
    "download", "search", "results", "read", "skip", "outline", "section", "write", "check",
    "fallback", "done",
]  # fmt: skip


@dataclass(frozen=True)
class Progress:
    """One thing that a run did or began, and the funnel so far."""

    stage: Stage
    message: str
    """One line of plain text. It can quote a query or a page's title."""
    funnel: Funnel


OnProgress = Callable[[Progress], Awaitable[object] | None]
