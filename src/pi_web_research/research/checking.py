"""From a strategy's draft to an answer: the citation check, and one request for correction."""

import asyncio
from dataclasses import dataclass

from pi_web_research.citations import Checked, check_draft, without_thinking
from pi_web_research.funnel.classifier import Classifier
from pi_web_research.research.evidence import Evidence
from pi_web_research.research.failures import EmptyAnswerError, note_failure
from pi_web_research.research.log import RunLog
from pi_web_research.research.prompts import Assignment
from pi_web_research.research.writer import Draft

_CUT_OFF = "The answer is incomplete: the model reached its limit of output tokens."


@dataclass(frozen=True)
class Answer:
    """A checked draft, and what its reader should be warned of."""

    checked: Checked
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Checker:
    """The one way from any draft to the report."""

    assignment: Assignment
    evidence: Evidence
    classifier: Classifier | None
    log: RunLog

    async def answer(self, draft: Draft[str], *, model: str, until: float) -> Answer:
        """The draft or its correction, checked. Raises `EmptyAnswerError` if neither says a word.

        The first answer stands, marked, if the model fails while it is correcting it.
        """
        answer = await self._check(draft)
        if correction := answer.checked.correction:
            await self.log.tell("check", "asking for a correction")
            try:
                async with asyncio.timeout_at(until):
                    corrected = await self._check(await draft.revise(correction))
            except Exception as error:
                note_failure(self.log, model, error)
            else:
                answer = corrected if _replaces(corrected.checked, answer.checked) else answer
        if not answer.checked.has_words:
            raise EmptyAnswerError
        return answer

    async def _check(self, draft: Draft[str]) -> Answer:
        if not without_thinking(draft.content).strip():
            raise EmptyAnswerError
        await self.log.tell("check", "checking the citations")
        checked = await check_draft(
            draft.content,
            self.evidence.pages,
            today=self.assignment.today,
            judge=self.classifier.supports if self.classifier else None,
        )
        for statement, reason in checked.faults:
            self.log.note("check", statement, reason)
        return Answer(checked, (_CUT_OFF,) if draft.cut_off else ())


def _replaces(corrected: Checked, first: Checked) -> bool:
    """Asked for a correction, a model may only apologise."""
    loses_sources = first.has_words and first.cited and corrected.status == "unverified"
    return corrected.has_words and not loses_sources
