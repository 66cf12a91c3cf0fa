"""From a strategy's draft to an answer: the check, and one request for correction."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from pi_web_research.answer.tree import Answer
from pi_web_research.check.checker import Checked, Checker
from pi_web_research.check.fields import check_leaves
from pi_web_research.check.texts import check_draft
from pi_web_research.run import correction
from pi_web_research.run.asking import ModelDraft
from pi_web_research.run.budget import Budget
from pi_web_research.run.evidence import Evidence
from pi_web_research.run.failures import EmptyAnswerError, note_failure
from pi_web_research.run.log import RunLog
from pi_web_research.run.looks import partial_lists
from pi_web_research.run.typed_output import Filled, with_corrections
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
        """Whether it cites nothing, and is no admission that the pages lack the answer."""
        is_all_null = self.filled is not None and not self.filled.leaves
        is_admission = self.checked.answered is False and not self.checked.failures
        return self.checked.status == "unverified" and not (is_all_null or is_admission)


@dataclass(frozen=True)
class DraftChecker:
    """The one way from any draft to the report."""

    request: Request
    checker: Checker
    budget: Budget
    evidence: Evidence
    log: RunLog

    async def __call__(self, draft: ModelDraft[DraftContent]) -> CheckedAnswer:
        """The draft, checked and corrected. Raises `EmptyAnswerError` if it says nothing.

        The first answer stands, marked, if the model fails while it is correcting it.
        """
        answer = await self._check(draft.content, draft.cut_off)
        if correction.correctable(answer.checked):
            await self.log.tell("check", "asking for a correction")
            try:
                async with asyncio.timeout_at(self.budget.stop_model_at):
                    content = await self._corrected(draft, answer.checked)
            except Exception as error:
                note_failure(self.log, "correction", error)
            else:
                second = await self._check(content, draft.cut_off) if content else answer
                answer = second if _replaces(second, answer) else answer
        if not (answer.checked.has_words or answer.filled):
            raise EmptyAnswerError
        return answer

    async def _corrected(
        self, draft: ModelDraft[DraftContent], checked: Checked
    ) -> Answer | Filled | None:
        failures = correction.correctable(checked)
        filled = draft.content if isinstance(draft.content, Filled) else None
        prompt = correction.request_for(failures, self.evidence.citable, self.request.goal, filled)
        reply = await draft.again(correction.FOR_FIELDS if filled else correction.FOR_PROSE, prompt)
        if isinstance(reply.content, str):
            if reply.cut_off:
                return None
            return await asyncio.to_thread(
                correction.corrected_prose, checked, failures, reply.content
            )
        assert filled and self.request.output
        paths = {checked.answer.fields[failure.segment][0] for failure in failures}
        return with_corrections(self.request.output, filled, reply.content, paths)

    async def _check(self, content: DraftContent | Answer, cut_off: bool) -> CheckedAnswer:
        await self.log.tell("check", "checking the statements")
        pages = self.evidence.citable
        if isinstance(content, Filled):
            checked = await check_leaves(content.leaves, pages, self.checker)
        else:
            checked = await check_draft(content, pages, self.checker)
        for failure in checked.failures:
            self.log.note("check", failure.words, failure.outcome.reason or "")
        warnings = [_CUT_OFF] if cut_off else []
        for read, quotes in checked.cited:
            warnings += partial_lists(read, quotes, self.request.goal)
        return CheckedAnswer(checked, warnings, content if isinstance(content, Filled) else None)


def _replaces(corrected: CheckedAnswer, first: CheckedAnswer) -> bool:
    """Whether the correction is an answer at all. A model may drop every statement."""
    loses_sources = first.checked.has_words and first.checked.cited and corrected.ignores_evidence
    return bool(corrected.checked.has_words or corrected.filled) and not loses_sources
