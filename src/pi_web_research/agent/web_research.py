"""`WebResearch`: the usual way to give an agent the `research` tool."""

from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

from pydantic_ai import AbstractToolset, FunctionToolset, RunContext
from pydantic_ai.capabilities import durable_operation
from pydantic_ai.models import Model, ModelRequestContext
from pydantic_ai.output import OutputContext
from pydantic_ai.usage import RunUsage

from pi_web_research.agent.allowance import Briefing, parent_of
from pi_web_research.agent.durable import WorkflowSide, usage_in, within_payload, without_reports
from pi_web_research.agent.events import ProgressEvent
from pi_web_research.agent.output_check import correction_for, with_marks
from pi_web_research.agent.researchers import ResearcherSource, WithResearcher
from pi_web_research.agent.tool import make_tool
from pi_web_research.answer.report import Report
from pi_web_research.answer.trimming import cited_numbers
from pi_web_research.config.settings import Settings
from pi_web_research.run.conversation import prompts_in, reports_in
from pi_web_research.run.judges import JudgeArgument
from pi_web_research.strategies.final_answer import REWRITE, FinalAnswer, by_rules

# An activity of this kind gets 60 seconds, unless the developer gives it more.
_ACTIVITY_SECONDS = 45.0


@dataclass
class WebResearch(WithResearcher):
    """Gives an agent one tool, `research(goal, focus, depth, criteria)`.

    Args:
        model: The research model or its name; `"none"` for quotes with no model. By default the
            saved one, else a cheap one of the parent's vendor, else the parent's.
        settings: By default, from the environment and `state.json`.
        researcher: A long-lived `Researcher`, which you close; or a function of the `RunContext`
            that returns one, to give each tenant its own. By default each agent run has its own.
        judge: Who reads each statement beside its source, as for `Researcher`.
        check_output: Check the agent's final answer as `Researcher.check_answer` does, and ask it
            for one correction if that fails. What fails after that, or in a stream, which cannot
            be corrected, is marked `(unconfirmed)` in the final output.
    """

    model: Model | str | None = None
    _: KW_ONLY
    judge: JudgeArgument | None = None
    check_output: bool = False
    id: str | None = "web_research"
    _last_check: tuple[FinalAnswer, Report] | None = field(default=None, init=False, repr=False)

    @classmethod
    def from_spec(
        cls, model: str | None = None, *, settings: dict[str, Any] | None = None, **more: Any
    ) -> "WebResearch":
        """From an agent spec, where `settings` is a mapping."""
        return cls(model, settings=Settings(**settings) if settings else None, **more)

    def get_toolset(self) -> AbstractToolset[Any]:
        toolset = FunctionToolset([make_tool(self.source(), ProgressEvent)], id=self.id)
        return WorkflowSide(toolset, self.settings)

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        # This changes one request only. The conversation keeps its reports.
        if ctx.in_durable_context:
            return replace(request_context, messages=without_reports(request_context.messages))
        return request_context

    async def after_output_process(
        self, ctx: RunContext[Any], *, output_context: OutputContext, output: Any
    ) -> Any:
        if not self.check_output or ctx.partial_output or ctx.pending_messages:
            return output
        this_run = [message for message in ctx.messages if message.run_id == ctx.run_id]
        answer = FinalAnswer.of(output, ctx.messages)
        # A later turn may be about something else, and then it neither researches nor cites.
        if not (reports_in(this_run) or (reports_in(ctx.messages) and cited_numbers(answer.text))):
            return output
        statements = (await self._checked(ctx, answer)).statements
        if not (failed := [each for each in statements if each.verdict == "unconfirmed"]):
            return output
        if not any(prompt.endswith(REWRITE) for prompt in prompts_in(this_run)):
            # A queued message resumes the agent, and spends none of its own retries. A stream is
            # not resumed, so there the marked output stands.
            ctx.enqueue(correction_for(failed), priority="when_idle")
        return with_marks(output, statements)

    async def _checked(self, ctx: RunContext[Any], answer: FinalAnswer) -> Report:
        if ctx.in_durable_context:
            # A history from before there were judges has no activity here, and replays with none.
            if not any("judge" in r.details.model_fields_set for r in reports_in(ctx.messages)):
                return by_rules(answer, is_replay=True)
            report = await self._judge(ctx, within_payload(answer), _ACTIVITY_SECONDS)
        elif self._last_check and self._last_check[0] == answer:
            return self._last_check[1]  # A stream's output is processed each time it is asked for.
        else:
            report = await self._judge(ctx, answer, None)
            self._last_check = answer, report
        ctx.usage.incr(usage_in(report.details))
        return report

    @durable_operation(name="check_output")
    async def _judge(
        self, ctx: RunContext[Any], answer: FinalAnswer, seconds: float | None
    ) -> Report:
        # The caller does the billing, from the report, since an activity cannot.
        parent = replace(parent_of(ctx, Briefing()), usage=RunUsage())
        if seconds:
            parent = replace(parent, time_left=min(seconds, parent.time_left or seconds))
        async with self.source().for_call(ctx) as researcher:
            return await researcher.check_final_answer(answer, parent)

    def _given(self) -> ResearcherSource:
        return ResearcherSource(self.model, self.settings, self.researcher, self.judge)
