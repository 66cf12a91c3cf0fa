"""What may be cited: the pages that were read, and the passages of them that were shown."""

from collections.abc import Set
from dataclasses import dataclass

from pi_web_research.types.page import Page
from pi_web_research.types.report import Tier


@dataclass(frozen=True)
class ReadPage:
    """A page as the subagent knows it."""

    number: int
    """The 2 of `[S2.3]`."""
    page: Page
    shown: Set[int] = frozenset()
    """The numbers of the passages that the subagent was shown."""
    aliases: Set[str] = frozenset()
    """The URLs by which it was asked for."""
    tier: Tier | None = None
    category: str | None = None
