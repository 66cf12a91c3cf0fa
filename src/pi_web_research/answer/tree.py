"""An answer, parsed once: its statements, what each cites, and what the check made of each."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pi_web_research.answer.markdown import AnswerBlock
from pi_web_research.answer.markers import Piece
from pi_web_research.answer.sanitising import inert
from pi_web_research.answer.statements import Segment
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.report import Problem, Quote, Verdict

_HEADING_MARK = re.compile(r"(?m)^#{1,6}(?= )")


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
    sections: Mapping[Segment, "SectionAnswer"] = field(default_factory=dict)
    """For a long report, the heading that opens each section."""

    @property
    def text(self) -> str:
        """The Markdown of a tree that `parse_published` gave. `publish` writes any other."""
        return "".join(block.before + block.text for block in self.blocks)


@dataclass(frozen=True)
class SectionAnswer:
    """A section of a long report, checked and ready to be joined with the others."""

    title: str
    answer: Answer | None
    """`None` if nothing was written for it."""
    not_found: Sequence[str] = ()
    title_outcome: Outcome = Outcome()
    """For a title that claims something, what the check made of it."""


def join_sections(summary: Answer | None, sections: Sequence[SectionAnswer]) -> Answer:
    """One tree of the summary and the sections, which number their pages by the same evidence."""
    outcomes = dict(summary.outcomes) if summary else {}
    headings = {}
    for section in sections:
        title = Piece("data", inert(one_line(section.title)))
        heading = Segment(AnswerBlock("heading", pieces=(title,)), "\n\n## ", [title])
        headings[heading], outcomes[heading] = section, section.title_outcome
        outcomes |= _under_heading(section.answer, title.text) if section.answer else {}
    parts = [part for part in (summary, *(section.answer for section in sections)) if part]
    pages: dict[int, ReadPage] = {}
    for read in (read for part in parts for read in part.pages):
        shown = {*read.shown, *pages.get(read.number, read).shown}
        pages[read.number] = replace(read, shown=shown)
    return Answer(
        blocks=list({id(segment.block): segment.block for segment in outcomes}.values()),
        segments=list(outcomes),
        pages=list(pages.values()),
        outcomes=outcomes,
        removed_urls=[url for part in parts for url in part.removed_urls],
        sections=headings,
    )


def _under_heading(answer: Answer, title: str) -> dict[Segment, Outcome]:
    """Copies of a section's segments, laid out to follow its `##` heading."""
    segments = list(answer.outcomes)
    if segments and segments[0].block.kind == "heading":
        repeats_title = segments[0].words.strip("*: ").casefold() == title.casefold()
        if repeats_title and not answer.outcomes[segments[0]].failed:
            del segments[0]
    marks = (_HEADING_MARK.search(segment.before) for segment in segments)
    deeper = "#" * (3 - min((len(mark[0]) for mark in marks if mark), default=3))
    copies: dict[Segment, Segment] = {}
    for segment in segments:
        before = _HEADING_MARK.sub(lambda mark: (deeper + mark[0])[:6], segment.before)
        copies[segment] = replace(segment, before=before if copies else f"\n\n{before}")
    for copy in copies.values():
        copy.covered_by = [copies[cover] for cover in copy.covered_by if cover in copies]
    return {copy: answer.outcomes[segment] for segment, copy in copies.items()}
