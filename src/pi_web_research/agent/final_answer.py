"""Checking the parent's own answer against the quotes that its conversation has stored."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime
from typing import Any

from pydantic_ai import AgentRunResult, ModelMessage, RunContext, UserPromptPart
from pydantic_core import to_jsonable_python

from pi_web_research.agent.history import reports_in
from pi_web_research.agent.numbering import sources_by_number
from pi_web_research.answer.parsing import parse_text
from pi_web_research.answer.report import Report
from pi_web_research.answer.text import with_text
from pi_web_research.answer.trimming import cited_numbers
from pi_web_research.check import Checked, check_against_quotes
from pi_web_research.types.report import Details, Funnel, Source
from pi_web_research.types.urls import canonical

# The text of this report is for a person, and so is never trimmed.
_NO_LIMIT = 10**9
_NUMBERS_UNCHECKED = "The numeric fields of the output cite nothing, and were not checked."
_REWRITE = (
    "Write your whole answer again. Cite only the numbers that the research gave its sources, and "
    "give figures as it gave them. Leave out what it does not support, or research it. "
    "Do not mention this check."
)


def check_answer(result: AgentRunResult[Any]) -> Report:
    """The agent's final answer as a `Report`, with a verdict and quotes for each statement.

    The evidence is the quotes of the conversation's reports, so nothing is read again. Of a
    structured output, the texts are checked.
    """
    messages = result.all_messages()
    reports = reports_in(messages)
    sources = _merged_sources(reports)
    checked = _check(result.output, reports, _users_words(messages))
    cited = [
        sources[read.number].model_copy(update={"quotes": quotes, "number": place})
        for place, (read, quotes) in enumerate(checked.cited, 1)
    ]
    funnels = [report.details.funnel for report in reports]
    funnel = Funnel(
        **{name: sum(getattr(f, name) for f in funnels) for name in Funnel.model_fields}
    )
    has_numbers = any(type(leaf) in (int, float) for leaf in _leaves(result.output))
    report = Report(
        text="",
        answer=checked.text,
        status=checked.status,
        sources=cited,
        statements=checked.statements,
        goal=_users_words(result.new_messages()),
        warnings=[_NUMBERS_UNCHECKED] if has_numbers else [],
        created=datetime.now().astimezone(),
        details=Details(funnel=funnel, checked_by="rules", uncited_statements=checked.uncited),
    )
    return with_text(report, _NO_LIMIT)


def correction_for(ctx: RunContext[Any], output: Any) -> str | None:
    """What to ask of a parent whose answer fails the check, unless this run has asked already."""
    this_run = [message for message in ctx.messages if message.run_id == ctx.run_id]
    if any(prompt.endswith(_REWRITE) for prompt in _prompts(this_run)):
        return None
    if not (reports := reports_in(ctx.messages)):
        return None
    checked = _check(output, reports, _users_words(ctx.messages))
    # A later turn may be about something else, and then it neither researches nor cites.
    rests_on_research = reports_in(this_run) or cited_numbers(_text_of(output))
    return replace(checked, request=_REWRITE).correction if rests_on_research else None


def _check(output: Any, reports: Sequence[Report], users_words: str) -> Checked:
    # Not the clock, which a durable run's replay would read differently.
    today = max((report.created.date() for report in reports if report.created), default=date.min)
    return check_against_quotes(
        parse_text(_text_of(output)),
        list(_merged_sources(reports).values()),
        today=today,
        goal=users_words,
        earlier=[statement for report in reports for statement in report.statements],
    )


def _merged_sources(reports: Sequence[Report]) -> dict[int, Source]:
    """Each number's page with all its quotes. Where older reports share a number, the latest."""
    merged = {}
    for number, sources in sources_by_number(reports).items():
        page = canonical(sources[-1].url)
        same = (s for report in reports for s in report.sources if canonical(s.url) == page)
        quotes = {(quote.url, quote.text): quote for source in same for quote in source.quotes}
        update = {"number": number, "quotes": list(quotes.values())}
        merged[number] = sources[-1].model_copy(update=update)
    return merged


def _prompts(messages: Sequence[ModelMessage]) -> list[str]:
    parts = (p for m in messages for p in m.parts if isinstance(p, UserPromptPart))
    items = (
        item for p in parts for item in ([p.content] if isinstance(p.content, str) else p.content)
    )
    return [item for item in items if isinstance(item, str)]


def _users_words(messages: Sequence[ModelMessage]) -> str:
    return "\n".join(prompt for prompt in _prompts(messages) if not prompt.endswith(_REWRITE))


def _text_of(output: Any) -> str:
    return "\n\n".join(leaf for leaf in _leaves(output) if isinstance(leaf, str))


def _leaves(output: Any) -> Iterator[object]:
    value = to_jsonable_python(output, serialize_unknown=True)
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _leaves(part)
    else:
        yield value
