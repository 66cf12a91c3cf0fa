"""What a run returns."""

from datetime import date
from typing import Literal

from pydantic import BaseModel

Status = Literal["verified", "partial", "unverified", "no_synthesis", "failed"]
Tier = Literal["official", "docs", "blog", "forum"]
StepKind = Literal["search", "discard", "read", "check", "model"]


class Quote(BaseModel):
    """A page's own words in support of what cites it."""

    text: str
    url: str
    """Opens the page at this place."""
    page: int | None = None
    """The page of a PDF."""


class Source(BaseModel):
    """A page that was read and is cited. `[1]` in the answer is the report's first source."""

    url: str
    title: str
    published: date | None = None
    tier: Tier | None = None
    category: str | None = None
    quotes: list[Quote] = []


class Funnel(BaseModel):
    """How many distinct pages each stage let through."""

    results: int = 0
    kept: int = 0
    read: int = 0

    def __str__(self) -> str:
        noun = "result" if self.results == 1 else "results"
        return f"{self.results} {noun} → {self.kept} after discard → {self.read} read"


class ClassifierCalls(BaseModel):
    """How the classifier's requests went."""

    succeeded: int = 0
    failed: int = 0
    fell_back: int = 0
    """Requests after which rules decided at least one item: failed, or answered in part."""


class Cost(BaseModel):
    """US dollars by part. `None` means unknown, or that the part was not used."""

    model: float | None = None
    classifier: float | None = None
    search: float | None = None


class Step(BaseModel):
    """One line of the trace."""

    kind: StepKind
    subject: str
    """The query, URL, statement or model."""
    outcome: str


class Details(BaseModel):
    """What the run spent and did. The parent's model never sees this."""

    funnel: Funnel = Funnel()
    searches: int = 0
    reads: int = 0
    reads_by_category: dict[str, int] = {}
    providers: dict[str, str] = {}
    """Each provider's latest outcome."""
    model: str | None = None
    strategy: Literal["agent", "guided"] | None = None
    classifier: str | None = None
    classifier_calls: ClassifierCalls = ClassifierCalls()
    uncited_statements: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: Cost = Cost()
    seconds: float = 0.0
    trace: list[Step] = []


class Report(BaseModel):
    """The result of a research. `text` is all that a parent agent's model sees."""

    text: str
    answer: str = ""
    """The answer alone, never trimmed."""
    status: Status
    sources: list[Source] = []
    not_found: list[str] = []
    """The wanted categories with no page read."""
    warnings: list[str] = []
    details: Details = Details()

    def __str__(self) -> str:
        return self.text
