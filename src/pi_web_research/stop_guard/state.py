"""What the guard remembers of a conversation from one run to the next."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from pi_web_research.stop_guard.supervisor import SupervisorVerdict

GuardOutcome = SupervisorVerdict | Literal["failed", "limit", "yielded"]


@dataclass
class PromptState:
    """What the guard has done about one of the user's prompts."""

    sent: datetime | None = None
    evaluations: int = 0
    guidance: str = ""


@dataclass
class ConversationState:
    """The guard's counts and last outcome in one conversation."""

    enabled: bool | None = None
    """`None` until the guard is turned on or off for this conversation."""
    resumes: int = 0
    latest: PromptState = field(default_factory=PromptState)
    outcome: GuardOutcome | None = None
    message: str = ""


@dataclass(frozen=True)
class GuardStatus:
    """Where the guard stands in one conversation."""

    enabled: bool
    evaluations: int
    """Of the latest input."""
    resumes: int
    outcome: GuardOutcome | None
    message: str
