"""Checking a parent agent's own answer against the quotes that its conversation has stored."""

import asyncio
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime
from typing import Any, Self

from pydantic import BaseModel
from pydantic_ai import AgentRunResult, ModelMessage, ModelResponse
from pydantic_ai.result import StreamedRunResult
from pydantic_core import to_jsonable_python

from pi_web_research.answer.markers import UNCONFIRMED
from pi_web_research.answer.parsing import parse_text
from pi_web_research.answer.report import Report
from pi_web_research.answer.text import with_text
from pi_web_research.check.checker import Checked, Checker
from pi_web_research.check.texts import ParentsAnswer
from pi_web_research.run import reporting
from pi_web_research.run.conversation import merged_sources, prompts_in, reports_in
from pi_web_research.run.run import Run
from pi_web_research.types.report import Details, Funnel, Source, Statement

AgentResult = AgentRunResult[Any] | StreamedRunResult[Any, Any]

REWRITE = (
    "Write your whole answer again. Cite only the numbers that the research gave its sources, and "
    "give figures as it gave them. Leave out what it does not support, or research it. "
    "Do not mention this check."
)
"""How our request for a correction ends. It has the user's role, but is not the user's words."""

# The text of this report is for a person, and so is never trimmed.
_NO_LIMIT = 10**9
_NUMBERS_UNCHECKED = (
    "The numeric and boolean fields of the output cite nothing, and were not checked."
)
_RULES_ALONE = "No judge read the statements. `await researcher.check_answer(result)` asks one."


class FinalAnswer(BaseModel):
    """An answer and what it is checked against. It is small enough to send to an activity."""

    text: str
    has_numbers: bool
    """Whether a structured output has numeric or boolean fields."""
    users_words: str
    goal: str
    """The user's words in this run alone."""
    sources: dict[int, Source]
    labelled: list[Statement]
    """What the research left unconfirmed, or calculated."""
    funnel: Funnel
    today: date
    endpoint: str | None
    """The address of the model that wrote it."""

    @classmethod
    def of(cls, output: Any, messages: Sequence[ModelMessage]) -> Self:
        reports = reports_in(messages)
        reply = next((m for m in reversed(messages) if isinstance(m, ModelResponse)), None)
        text = "\n\n".join(leaf for leaf in leaves_of(output) if isinstance(leaf, str))
        # The marks that `check_output` added would hide why each statement failed.
        if reply and reply.text and _unmarked(reply.text) == _unmarked(text):
            text = reply.text
        this_run = [m for m in messages if reply is None or m.run_id == reply.run_id]
        funnels = [report.details.funnel for report in reports]
        statements = (statement for report in reports for statement in report.statements)
        return cls(
            text=text,
            has_numbers=any(type(leaf) in (int, float, bool) for leaf in leaves_of(output)),
            users_words=_users_words(messages),
            goal=_users_words(this_run),
            sources=merged_sources(reports),
            labelled=[
                Statement(text=s.text, span=s.span, verdict=s.verdict)
                for s in statements
                if s.verdict in ("unconfirmed", "calculated")
            ],
            funnel=Funnel(**{n: sum(getattr(f, n) for f in funnels) for n in Funnel.model_fields}),
            # Not the clock, which a durable run's replay would read differently.
            today=max((r.created.date() for r in reports if r.created), default=date.min),
            endpoint=reply.provider_url if reply else None,
        )

    def parsed(self) -> ParentsAnswer:
        return ParentsAnswer(parse_text(self.text), self.sources, self.labelled)


async def answer_in(result: AgentResult) -> FinalAnswer:
    """The answer of a run. A stream is read to its end."""
    output = result.output if isinstance(result, AgentRunResult) else await result.get_output()
    return await asyncio.to_thread(FinalAnswer.of, output, result.all_messages())


def check_answer(result: AgentRunResult[Any]) -> Report:
    """The agent's final answer as a `Report`, checked by rules alone and with no request.

    Nobody reads its words, so it is `cited` at best: `Researcher.check_answer` asks a judge too.
    The evidence is the quotes of the conversation's reports. Of a structured output, the texts are
    checked.
    """
    return by_rules(FinalAnswer.of(result.output, result.all_messages()))


def by_rules(answer: FinalAnswer, *, is_replay: bool = False) -> Report:
    """`is_replay` is for a durable run that 0.1 began, which let an uncited true figure pass."""
    checker = Checker(today=answer.today, goal=answer.users_words)
    checked = answer.parsed().check_by_rules(checker, lends_citations=is_replay)
    return _report(answer, checked, Details(), _RULES_ALONE if checked.unruled else None)


async def final_answer(run: Run, answer: FinalAnswer) -> Report:
    """The answer, checked by the rules and the run's judge. Nothing is read again."""
    await run.warm_up()
    checker = replace(
        run.checker,
        today=answer.today,
        goal=answer.users_words,
        last_question=answer.goal,
        asks_if_answered=False,
    )
    checked = await (await asyncio.to_thread(answer.parsed)).check(checker)
    details, reason = reporting.details_of(run), reporting.why_unjudged(run, checked)
    return await asyncio.to_thread(_report, answer, checked, details, reason)


def _report(answer: FinalAnswer, checked: Checked, details: Details, reason: str | None) -> Report:
    details.funnel, details.checked_by = answer.funnel, checked.checked_by
    details.uncited_statements = checked.uncited
    report = Report(
        text="",
        answer=checked.text,
        status=checked.status,
        reason=reason,
        sources=[
            answer.sources[read.number].model_copy(update={"quotes": quotes, "number": place})
            for place, (read, quotes) in enumerate(checked.cited, 1)
        ],
        statements=checked.statements,
        goal=answer.goal,
        warnings=[_NUMBERS_UNCHECKED] if answer.has_numbers else [],
        created=datetime.now().astimezone(),
        details=details,
    )
    return with_text(report, _NO_LIMIT)


def _users_words(messages: Sequence[ModelMessage]) -> str:
    return "\n".join(prompt for prompt in prompts_in(messages) if not prompt.endswith(REWRITE))


def _unmarked(text: str) -> str:
    return re.sub(rf"\s{re.escape(UNCONFIRMED)}", "", text)


def leaves_of(output: Any) -> Iterator[object]:
    value = to_jsonable_python(output, serialize_unknown=True)
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from leaves_of(part)
    else:
        yield value
