"""What goes into a search, and what comes out."""

from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic_ai.models import Model


@dataclass(frozen=True)
class Query:
    """One search. A provider passes on what its service takes, and ignores the rest."""

    text: str
    goal: str = ""
    """What the caller wants to find out. Unlike `text`, no page can have shaped it."""
    max_results: int = 10
    recent: bool = False
    """Only results from about the last month."""
    domains: tuple[str, ...] = ()
    vertical: str | None = None
    language: str | None = None
    region: str | None = None
    model: "Model | None" = field(default=None, compare=False, repr=False)
    """The research model, for a provider that searches over that model's connection."""
    time_left: float | None = field(default=None, compare=False, repr=False)
    """Seconds that the run can still spend looking, if it has a deadline."""
    since: date | None = None
    """Only results published on this day or later. A result with no known date is kept."""
    until: date | None = None
    """Only results published on this day or earlier."""

    def admits(self, published: date | None) -> bool:
        """Whether a source with this date is within `since` and `until`, or has no known date."""
        return not published or (self.since or date.min) <= published <= (self.until or date.max)


@dataclass(frozen=True)
class SearchResult:
    """One result, as a provider gives it."""

    url: str
    title: str = ""
    snippet: str = ""
    published: date | None = None


@dataclass(frozen=True)
class Hit(SearchResult):
    """A result after merging. Its title and snippet are one line of plain text each."""

    providers: tuple[str, ...] = ()
    score: float = 0.0


@dataclass(frozen=True, kw_only=True)
class SearchOutcome:
    """All that one search brought, from however many providers."""

    hits: tuple[Hit, ...] = ()
    """Best first."""
    providers: dict[str, str] = field(default_factory=dict)
    """What happened at each provider, such as "8 results" or "rate limited"."""
    warnings: tuple[str, ...] = ()
    failure: str | None = None
    """The cause and the fix, when no provider answered. An empty answer is not a failure."""
    cost: float | None = None
    """US dollars that the services reported for this call."""
    unpriced: tuple[str, ...] = ()
    """Providers that were called with a key and reported no cost."""
