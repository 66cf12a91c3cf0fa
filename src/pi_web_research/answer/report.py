"""What a run returns."""

from datetime import date, datetime
from typing import Any

from pydantic import BaseModel

from pi_web_research.types.report import Details, Lead, Section, Source, Statement, Status


class Report(BaseModel):
    """The result of a research. `text` is all that a parent agent's model sees."""

    text: str
    answer: str = ""
    """The answer alone, never trimmed."""
    status: Status
    sources: list[Source] = []
    not_found: list[str] = []
    """The wanted categories with no page read, and the typed fields that could not be null."""
    warnings: list[str] = []
    details: Details = Details()
    statements: list[Statement] = []
    """Each statement of the answer, with its verdict."""
    reason: str | None = None
    """For `failed`, `no_synthesis` and `cited`: the cause, and any fix."""
    leads: list[Lead] = []
    """For `no_synthesis`: where else to look."""
    categories: dict[str, str] = {}
    """The description of each category that was wanted."""
    goal: str = ""
    created: datetime | None = None
    output: Any = None
    """With `output_type`, a value of that type; `None` when a required field was not found."""
    answered: bool | None = None
    """Whether the answer gives what the goal asked; `None` when nobody judged that."""
    sections: list[Section] = []
    """The sections of a long report, in order."""
    title: str = ""
    """For a text that was verified, its name, which is the title of an export."""
    since: date | None = None
    """The earliest date of publication that was asked for. An undated source is then marked so."""
    until: date | None = None
    """The latest date of publication that was asked for."""

    def __str__(self) -> str:
        return self.text

    def to_markdown(self) -> str:
        """The whole report as a document: goal, date, answer, verdicts, quotes and sources."""
        from pi_web_research.answer.export.markdown import to_markdown

        return to_markdown(self)

    def to_html(self) -> str:
        """The same as one HTML file that loads nothing, with each statement's quote at hand."""
        from pi_web_research.answer.export.html import to_html

        return to_html(self)
