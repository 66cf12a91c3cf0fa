"""What may be cited: the pages that were read, and the passages of them that were shown."""

from dataclasses import dataclass, field

from pi_web_research.types.page import Page


@dataclass
class ReadPage:
    """A page as the subagent knows it."""

    number: int
    """The 2 of `[S2.3]`."""
    page: Page
    shown: set[int] = field(default_factory=set)
    """The numbers of the passages that the subagent was shown."""
    aliases: set[str] = field(default_factory=set)
    """The URLs by which it was asked for."""
