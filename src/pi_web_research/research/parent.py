"""What a run takes from the agent that called it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.models import Model
from pydantic_ai.usage import RunUsage

from pi_web_research.research.spending import Allowance


@dataclass(frozen=True, kw_only=True)
class Parent:
    """Limits and plumbing only: nothing of the parent's conversation is here."""

    model: Model | None = None
    usage: RunUsage = field(default_factory=RunUsage)
    """The run adds its tokens and cost to this, however it ends."""
    allowance: Allowance = field(default_factory=Allowance)
    time_left: float | None = None
    instrumentation: Sequence[AbstractCapability[Any]] = ()
