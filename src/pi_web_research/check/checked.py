"""The result of a check: the final text, its statements and sources, and what to have corrected."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

from pi_web_research.answer.publishing import publish
from pi_web_research.answer.quotes import Quoter
from pi_web_research.answer.statements import Segment
from pi_web_research.answer.tree import Answer, Outcome
from pi_web_research.check.rules.evidence import Sentence
from pi_web_research.check.verdicts import Finding
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.report import Quote, Statement

# The request for correction stays under 4,000 characters, which a small model can still act on.
_MOST_FAULTS = 8
_LONGEST_STATEMENT, _LONGEST_REASON = 120, 300
_REWRITE = (
    "Write the whole answer again. Cite only the ids of passages that you were shown, and give "
    "figures as the page gives them. Put [CALC] after a figure that you worked out from cited "
    "ones. Leave out what no passage supports. Do not mention this check."
)


@dataclass(frozen=True)
class Checked:
    """An answer after the check."""

    answer: Answer
    text: str
    """The answer as it stands if no correction follows."""
    status: Literal["verified", "partial", "unverified"]
    cited: list[tuple[ReadPage, list[Quote]]]
    """`[1]` in `text` is the first."""
    statements: list[Statement]
    faults: list[tuple[str, str]]
    """Each failing statement, and why."""
    uncited: int
    """The statements that have no figure and no citation."""
    checked_by: Literal["rules", "judge"]
    """`judge` when one gave at least one verdict."""
    request: str = _REWRITE

    @property
    def has_words(self) -> bool:
        """False for nothing but citations, which pass every check and answer nothing."""
        return bool(re.sub(r"(?m)^Source (?=\[)|\[\d+\]|[\s.,]", "", self.text))

    @property
    def correction(self) -> str | None:
        """What to ask of the writer; `None` when nothing failed."""
        from pydantic_ai.framing import register_tag, wrap

        if not self.faults:
            return None
        lines = [f'- "{statement}": {reason}' for statement, reason in self.faults[:_MOST_FAULTS]]
        if len(self.faults) > _MOST_FAULTS:
            lines.append(f"- And {len(self.faults) - _MOST_FAULTS} more.")
        # The reasons quote the pages, whose words stay untrusted.
        listed = wrap(register_tag("web_content"), "\n".join(lines))
        return f"These statements failed the citation check:\n{listed}\n{self.request}"


def assemble(
    findings: Mapping[Segment, Finding],
    pages: Sequence[ReadPage],
    *,
    other_faults: Sequence[tuple[str, str]] = (),
    quote: Callable[[Sentence], Quote] | None = None,
) -> Checked:
    """Write the segments out, each as its finding leaves it."""
    quote = cache(quote or _quoting(pages))
    outcomes = {
        segment: Outcome(
            finding.verdict,
            finding.is_statement,
            finding.pages,
            [(each.section.page.read.number, quote(each)) for each in finding.support],
            finding.reason,
        )
        for segment, finding in findings.items()
    }
    published = publish(answer := Answer([], list(findings), pages, outcomes))
    faults = [
        (segment.context or segment.words or "The list of sources", finding.reason or "")
        for segment, finding in findings.items()
        if finding.verdict == "unconfirmed" and not segment.is_marked
    ]
    has_failed = other_faults or any(f.verdict == "unconfirmed" for f in findings.values())
    cites_a_page = any(finding.cites_a_page for finding in findings.values())
    return Checked(
        answer=answer,
        text=published.text,
        status=("partial" if has_failed else "verified") if cites_a_page else "unverified",
        cited=published.cited,
        statements=published.statements,
        faults=[
            (one_line(subject, _LONGEST_STATEMENT), one_line(reason, _LONGEST_REASON))
            for subject, reason in [*faults, *other_faults]
        ],
        uncited=sum(
            finding.verdict == "uncited" and finding.is_statement and not segment.context
            for segment, finding in findings.items()
        ),
        checked_by="judge" if any(finding.is_judged for finding in findings.values()) else "rules",
    )


def _quoting(pages: Sequence[ReadPage]) -> Callable[[Sentence], Quote]:
    quoters = {read.number: Quoter(read.page) for read in pages}

    def quote(sentence: Sentence) -> Quote:
        section, unit = sentence.section, sentence.unit
        return quoters[section.page.read.number].quote(section.passage, unit.text, unit)

    return quote
