"""The parts of a report. `Report` itself is in `answer/report.py`, beside its writers."""

from datetime import date, datetime
from typing import Any, Literal

from pydantic import BaseModel

Status = Literal["verified", "cited", "partial", "unverified", "no_synthesis", "failed"]
Tier = Literal["official", "docs", "blog", "forum"]
Verdict = Literal["supported", "unconfirmed", "calculated", "unjudged", "uncited"]
Problem = Literal["contradicted", "not_stated", "no_citation", "unreadable_source"]
StepKind = Literal["search", "discard", "read", "check", "model"]
PASSAGE_SAYS = ". The passage says: "
"""In a statement's `reason`, what comes before the first of the quotes that are `against` it."""

TIERS_BY_RULES = "No classifier was used, so tiers come from domain rules."
TIERS_BESIDE_LOCAL = "The classifier `local` judges no results, so tiers come from domain rules."
TIER_NOTES = (TIERS_BY_RULES, TIERS_BESIDE_LOCAL)
"""Warnings for the developer alone. Most runs have one, so `Report.text` leaves them out."""


class Quote(BaseModel):
    """A page's own words in support of what cites it."""

    text: str
    url: str
    """Opens the page at this place."""
    page: int | None = None
    """The page of a PDF."""
    sheet: str | None = None
    """The sheet of a workbook."""
    slide: int | None = None
    """The slide of a presentation."""
    line: int | None = None
    """The line of a source file."""
    heading: str = ""
    """The headings above it, outermost first, joined by ` > `."""
    lead_in: str = ""
    """The words that introduce its list or table."""
    columns: list[str] = []
    """For a table's row, the names of the columns."""
    title: str = ""
    """In `Statement.against`, the title of the page, which may not be among the sources."""


class Statement(BaseModel):
    """A sentence, item, cell or typed field of an answer, and what the check made of it."""

    text: str
    """Without citation marks."""
    span: tuple[int, int]
    """Where it starts and ends in `Report.answer`."""
    verdict: Verdict
    reason: str | None = None
    """For `unconfirmed`: what failed, and what the passage says instead."""
    sources: list[int] = []
    """Numbers as `Report.answer` shows them: 1 is the report's first source."""
    quotes: list[Quote] = []
    """The quotes that bear it out. For `unjudged`, the closest sentences."""
    cell: str | None = None
    """For a table's cell, its row's label and its column's name, such as `Pro; Price`."""
    field: str | None = None
    """For typed output, a path such as `plans[2].price`."""
    value: Any = None
    """For typed output, that field's value as JSON has it."""
    problem: Problem | None = None
    """For `unconfirmed`: the kind of failure."""
    against: list[Quote] = []
    """For `unconfirmed`: the quotes that say otherwise, or else a link to the page that was cited,
    as a quote with no text."""
    line: int | None = None
    """For a text that was verified, the line of that text on which it starts, from 1."""
    page: int | None = None
    """For a PDF that was verified, the page on which it starts."""
    paragraph: int | None = None
    """For a document with no lines or pages, such as a Word file, the number of its paragraph."""


class Section(BaseModel):
    """A section of a long report."""

    title: str
    span: tuple[int, int]
    """Where it starts and ends in `Report.answer`."""
    not_found: list[str] = []
    """What the section was meant to cover, and does not."""


class Source(BaseModel):
    """A page that was read and is cited. `[1]` in the answer is the report's first source."""

    url: str
    title: str
    published: date | None = None
    tier: Tier | None = None
    category: str | None = None
    quotes: list[Quote] = []
    retrieved: datetime | None = None
    """When the page was read."""
    number: int | None = None
    """Its number in `Report.text`, which under a parent agent runs on through the conversation."""


class Lead(BaseModel):
    """A search result that passed the funnel, and was not read."""

    url: str
    title: str
    tier: Tier | None = None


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
    judge: float | None = None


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
    checked_by: Literal["rules", "judge"] | None = None
    """Whether rules alone or a judge gave the verdicts; `None` when nothing was checked."""
    judge: str | None = None
    """The name of the judge that was asked, whether or not it gave a ruling."""
    uncited_statements: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: Cost = Cost()
    seconds: float = 0.0
    trace: list[Step] = []
