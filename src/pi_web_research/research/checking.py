"""From a strategy's draft to an answer: the citation check, and one request for correction."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from pi_web_research.check import Checked, Judge, check_draft, check_leaves
from pi_web_research.funnel.classifier import PassageClassifier
from pi_web_research.models.choice import ResearchModel
from pi_web_research.research.drafting import Content
from pi_web_research.research.evidence import Evidence
from pi_web_research.research.failures import EmptyAnswerError, note_failure
from pi_web_research.research.log import RunLog
from pi_web_research.research.looks import partial_lists
from pi_web_research.research.prompts import Assignment
from pi_web_research.research.typed.form import Filled
from pi_web_research.research.writer import Draft

_CUT_OFF = "The answer is incomplete: the model reached its limit of output tokens."


@dataclass(frozen=True)
class Answer:
    """A checked draft, and what its reader should be warned of."""

    checked: Checked
    warnings: Sequence[str]
    filled: Filled | None = None
    """For typed output."""

    @property
    def ignores_evidence(self) -> bool:
        """Whether it cites nothing. A typed answer of nulls has nothing to cite."""
        says_nothing = self.filled is not None and not self.filled.leaves
        return self.checked.status == "unverified" and not says_nothing


@dataclass(frozen=True)
class Checker:
    """The one way from any draft to the report."""

    assignment: Assignment
    evidence: Evidence
    classifier: PassageClassifier | None
    log: RunLog

    async def answer(self, draft: Draft[Content], model: ResearchModel, *, until: float) -> Answer:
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
                note_failure(self.log, model.name, error)
            else:
                answer = corrected if _replaces(corrected, answer) else answer
        if not (answer.checked.has_words or answer.filled):
            raise EmptyAnswerError
        return answer

    async def _check(self, draft: Draft[Content]) -> Answer:
        await self.log.tell("check", "checking the citations")
        content, goal = draft.content, self.assignment.request.goal
        pages, today = self.evidence.citable, self.assignment.today
        judge = judge_of(self.classifier)
        filled = content if isinstance(content, Filled) else None
        if isinstance(content, str):
            checked = await check_draft(content, pages, today=today, goal=goal, judge=judge)
        else:
            checked = await check_leaves(content.leaves, pages, today=today, goal=goal, judge=judge)
        for statement, reason in checked.faults:
            self.log.note("check", statement, reason)
        warnings = [_CUT_OFF] if draft.cut_off else []
        for read, quotes in checked.cited:
            warnings += partial_lists(read, quotes, goal)
        return Answer(checked, warnings, filled)


def judge_of(classifier: PassageClassifier | None) -> Judge | None:
    """A classifier as the check's judge."""
    if classifier is None:
        return None
    return Judge(classifier.supports, classifier.fails_below, classifier.rescues_above)


def _replaces(corrected: Answer, first: Answer) -> bool:
    """Asked for a correction, a model may only apologise."""
    loses_sources = first.checked.has_words and first.checked.cited and corrected.ignores_evidence
    return bool(corrected.checked.has_words or corrected.filled) and not loses_sources
