"""An answer, parsed once: its statements, what each cites, and what the check made of each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pi_web_research.answer.markdown import AnswerBlock
from pi_web_research.answer.statements import Segment
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.report import Problem, Quote, Verdict


@dataclass(frozen=True)
class Outcome:
    """What the check made of one segment."""

    verdict: Verdict = "uncited"
    is_statement: bool = False
    """False for what claims nothing: a plain heading, an example, a citation alone."""
    pages: Sequence[int] = ()
    """The pages that it may cite."""
    quotes: Sequence[tuple[int, Quote]] = ()
    """Each with the number of its page."""
    reason: str | None = None
    problem: Problem | None = None
    against: Sequence[Quote] = ()

    @property
    def failed(self) -> bool:
        return self.verdict == "unconfirmed"


@dataclass(frozen=True)
class Answer:
    """The tree. Its citations name pages by their numbers in the run's evidence."""

    blocks: Sequence[AnswerBlock]
    """Paragraphs, items, rows and headings, with their citations resolved."""
    segments: Sequence[Segment]
    """The blocks' sentences and cells, in order."""
    pages: Sequence[ReadPage]
    outcomes: Mapping[Segment, Outcome] = field(default_factory=dict)
    """Empty until the answer is checked."""
    fields: Mapping[Segment, tuple[str, Any]] = field(default_factory=dict)
    """For typed output, each segment's path and value."""
    removed_urls: Sequence[str] = ()
    """Addresses that were taken out of its code, because no page that was read holds them."""
