"""From a strategy's draft to an answer: the citation check, and one request for correction."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from pi_web_research.answer.parsing import ParsedText
from pi_web_research.check import Checked, Judge, check_draft, check_leaves, check_text
from pi_web_research.funnel.classifier import PassageClassifier
from pi_web_research.run.asking import Asker, Draft
from pi_web_research.run.budget import Budget
from pi_web_research.run.evidence import Evidence
from pi_web_research.run.failures import EmptyAnswerError, note_failure
from pi_web_research.run.log import RunLog
from pi_web_research.run.looks import partial_lists
from pi_web_research.run.typed_output import Filled
from pi_web_research.types.request import Request

DraftContent = str | Filled

_CUT_OFF = "The answer is incomplete: the model reached its limit of output tokens."


@dataclass(frozen=True)
class CheckedAnswer:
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

    request: Request
    today: date
    budget: Budget
    evidence: Evidence
    classifier: PassageClassifier | None
    log: RunLog
    ask: Asker | None

    async def __call__(self, draft: Draft[DraftContent]) -> CheckedAnswer:
        """The draft or its correction, checked. Raises `EmptyAnswerError` if neither says a word.

        The first answer stands, marked, if the model fails while it is correcting it.
        """
        answer = await self._check(draft)
        if correction := answer.checked.correction:
            await self.log.tell("check", "asking for a correction")
            try:
                async with asyncio.timeout_at(self.budget.stop_model_at):
                    corrected = await self._check(await draft.revise(correction))
            except Exception as error:
                note_failure(self.log, self.ask.model.name if self.ask else "model", error)
            else:
                answer = corrected if _replaces(corrected, answer) else answer
        if not (answer.checked.has_words or answer.filled):
            raise EmptyAnswerError
        return answer

    async def text(
        self, text: ParsedText, failures: Mapping[str, str], for_uncited: Sequence[int]
    ) -> Checked:
        """Someone else's text, against the pages read. It gets no correction."""
        await self.log.tell("check", "checking the statements")
        return await check_text(
            text,
            self.evidence.pages,
            today=self.today,
            failures=failures,
            for_uncited=for_uncited,
            judge=judge_of(self.classifier),
        )

    async def _check(self, draft: Draft[DraftContent]) -> CheckedAnswer:
        await self.log.tell("check", "checking the citations")
        content, goal = draft.content, self.request.goal
        pages, today = self.evidence.citable, self.today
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
        return CheckedAnswer(checked, warnings, filled)


def judge_of(classifier: PassageClassifier | None) -> Judge | None:
    """A classifier as the check's judge."""
    if classifier is None:
        return None
    return Judge(classifier.supports, classifier.fails_below, classifier.rescues_above)


def _replaces(corrected: CheckedAnswer, first: CheckedAnswer) -> bool:
    """Whether the correction is an answer at all. A model may reply with only an apology."""
    loses_sources = first.checked.has_words and first.checked.cited and corrected.ignores_evidence
    return bool(corrected.checked.has_words or corrected.filled) and not loses_sources
