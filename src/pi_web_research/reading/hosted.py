"""What the reader asks of hosted readers, which services such as Jina provide."""

from collections.abc import Awaitable, Callable
from typing import Protocol

from pi_web_research.types.page import Document


class Meter(Protocol):
    """The budget that pays for hosted reads."""

    def may_spend(self) -> bool:
        """Whether any money is left."""

    def add_read(self, service: str, cost: float | None) -> None:
        """Count a read, in US dollars; `None` if it was made with a key at an unknown price."""


ReadHosted = Callable[[str, Meter | None], Awaitable[Document | None]]
"""Reads a public page that needs JavaScript or timed out, and gives `None` when it cannot."""
