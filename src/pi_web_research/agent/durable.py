"""Research under Temporal, where the tool is an activity and sees little of the agent run."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import timedelta
from decimal import Decimal
from typing import Any

from pydantic_ai import (
    ModelMessage,
    ModelRequest,
    RunContext,
    ToolReturn,
    ToolReturnPart,
    ToolsetTool,
    WrapperToolset,
)
from pydantic_ai.usage import RunUsage

from pi_web_research.agent.allowance import Briefing, briefing_of, from_context
from pi_web_research.agent.history import Steps, numbering_of, request_in
from pi_web_research.answer.report import Report
from pi_web_research.config.settings import Settings
from pi_web_research.researcher import Researcher
from pi_web_research.run.budget import budget_for
from pi_web_research.run.conversation import report_of
from pi_web_research.run.repeats import research_key
from pi_web_research.strategies.final_answer import FinalAnswer
from pi_web_research.types.errors import UsageError
from pi_web_research.types.report import Details

ACTIVITY = {
    # Only a backstop: the run's own deadline ends it, and the heartbeat finds a dead worker.
    "start_to_close_timeout": timedelta(hours=1),
    "heartbeat_timeout": timedelta(seconds=15),
    # Each attempt is paid for, and a wrong setting stays wrong.
    "retry_policy": {"maximum_attempts": 3, "non_retryable_error_types": [UsageError.__name__]},
}
_BRIEFING = "web_research"
# The quotes of some thirty researches. Temporal refuses an activity's input of over 2 MB.
_UNCITED_SOURCES_BYTES = 100_000


@dataclass
class WorkflowSide(WrapperToolset[Any]):
    """Does in the workflow what an activity cannot: read the history, and add to the usage.

    It is replayed, so it reads no clock, file or variable to decide anything.
    """

    settings: Settings | None = None
    steps: Steps = field(default_factory=Steps, compare=False, repr=False)

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        if not ctx.in_durable_context:
            return await self.wrapped.call_tool(name, tool_args, ctx, tool)
        briefed = replace(ctx, tool_call_metadata={_BRIEFING: asdict(briefing_of(ctx))})

        async def run() -> Report:
            result = await self.wrapped.call_tool(name, tool_args, briefed, tool)
            report = Report.model_validate(result.metadata)
            ctx.usage.incr(usage_in(report.details))
            return report

        request = request_in(tool_args)
        caller, asked = self.steps.caller(ctx)
        budget = budget_for(request.depth, self.settings or Settings.isolated())
        # The brake goes by the times of the replies, which a replay does not bring back.
        report = await caller.answer(
            research_key(request), run, asked=asked, max_chars=budget.report_chars, brake=False
        )
        # The first release's reports have no date. Their parent saw each one's sources count
        # from 1, and a replay must show it the same.
        if report.created:
            report = numbering_of(ctx).apply(report, budget.report_chars)
        return ToolReturn(report.text, metadata=report)


def without_reports(messages: Sequence[ModelMessage]) -> list[ModelMessage]:
    """Copies for a model's activity, in which each report is only the text that the model reads.

    Temporal records each activity's input, and so would store every report again at every step.
    """

    def bare(part: Any) -> Any:
        is_report = isinstance(part, ToolReturnPart) and report_of(part)
        return replace(part, metadata=None) if is_report else part

    return [
        replace(each, parts=list(map(bare, each.parts))) if isinstance(each, ModelRequest) else each
        for each in messages
    ]


def within_payload(answer: FinalAnswer) -> FinalAnswer:
    """The answer for the judge's activity: with the sources that it cites, and the latest others.

    The others are evidence only for its uncited statements.
    """
    kept, room = set(answer.parsed().cited_numbers()), _UNCITED_SOURCES_BYTES
    for number in sorted(answer.sources.keys() - kept, reverse=True):
        if (room := room - len(answer.sources[number].model_dump_json())) >= 0:
            kept.add(number)
    sources = {number: source for number, source in answer.sources.items() if number in kept}
    return answer.model_copy(update={"sources": sources})


def briefing_from_workflow(ctx: RunContext[Any]) -> Briefing | None:
    """What `WorkflowSide` sent along; `None` in a plain run, which has its history at hand."""
    sent = ctx.tool_call_metadata
    if isinstance(sent, dict) and _BRIEFING in sent:
        return Briefing(**sent[_BRIEFING])
    return Briefing() if from_context(ctx, "messages") is None else None


def require_model(researcher: Researcher) -> None:
    """Refuse to guess: whichever API key a worker happened to have would choose the vendor."""
    if not (researcher.model or researcher.settings.model or researcher.settings.model_base_url):
        raise UsageError(
            "A durable run cannot borrow the parent's model. Name the research model, as in "
            'WebResearch(model="anthropic:claude-haiku-5-5"), or pass model="none".'
        )


def usage_in(details: Details) -> RunUsage:
    """The tokens and cost that a plain run would have added to its parent's."""
    parts = (details.cost.model, details.cost.classifier, details.cost.judge)
    costs = [Decimal(str(part)) for part in parts if part is not None]
    return RunUsage(
        input_tokens=details.input_tokens,
        output_tokens=details.output_tokens,
        cost=sum(costs, Decimal()) if costs else None,
    )
