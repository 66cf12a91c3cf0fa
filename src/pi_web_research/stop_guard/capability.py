"""`StopGuard`, and each run under it: when to ask the supervisor, and acting on its verdict."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

from pydantic_ai import CallToolsNode, ModelRequestNode, RunContext
from pydantic_ai.capabilities import AbstractCapability, AgentNode, NodeResult
from pydantic_ai.exceptions import UnexpectedModelBehavior, UsageLimitExceeded
from pydantic_ai.messages import CapabilityEvent, ModelMessage, ModelResponse, ModelSource
from pydantic_ai.models import Model, ModelRequestContext, infer_model
from pydantic_ai.output import OutputContext
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition
from pydantic_ai.usage import RunUsage

from pi_web_research.concurrency.cache import Conversations
from pi_web_research.stop_guard import history
from pi_web_research.stop_guard.state import (
    ConversationState,
    GuardOutcome,
    GuardStatus,
    PromptState,
)
from pi_web_research.stop_guard.supervisor import (
    Assessment,
    SupervisorError,
    SupervisorVerdict,
    assess,
)
from pi_web_research.types.errors import UsageError

logger = logging.getLogger(__name__)

# The supervisor is asked twice a prompt: to find what is missing, and to check that it was done.
MAX_EVALUATIONS = 2

_AUTHOR = ModelSource("supervisor")
# A run must end with an answer. An agent that is stopped in a loop of tool calls has none yet, so
# it gets one more turn, with this guidance and no tools.
_LAST_TURN: dict[SupervisorVerdict, str] = {
    "finished": "You have what the request needs. Give your final answer now.",
    "needs_user": "Only the user can move this on. End with your question to them now.",
    "stuck": "More attempts will not help. Answer now with what you have, and say what is missing.",
}


def has_goal_tools(ctx: RunContext[Any]) -> bool:
    """Whether the agent has the tools of a goal loop, which decides by itself when to stop."""
    return {"get_goal", "update_goal"} <= ctx.tools.keys()


@dataclass
class StopGuard(AbstractCapability[Any]):
    """Has a supervisor check an agent's answer, and resumes the agent if work is left."""

    model: Model | str | None = None
    """The supervisor; by default the agent's own model."""
    _: KW_ONLY
    max_resumes: int = 12
    """In one conversation; 0 for no limit."""
    enabled: bool = True
    """For conversations that were not turned on or off by themselves."""
    own_loop: bool = False
    """Supervise even when another loop controller is active."""
    yield_when: Callable[[RunContext[Any]], bool] = has_goal_tools
    """Whether another loop controller is active."""
    id: str | None = "stop_guard"

    def __post_init__(self) -> None:
        if type(self.max_resumes) is not int or self.max_resumes < 0:
            raise UsageError(
                f"`max_resumes` is {self.max_resumes!r}. Give a whole number, or 0 for no limit."
            )
        for name in ("enabled", "own_loop"):
            if not isinstance(value := getattr(self, name), bool):
                raise UsageError(f"`{name}` is {value!r}. Give true or false.")
        if self.model is not None:
            # Resolved here, so that a misspelt name raises at once instead of failing each verdict.
            self.model = infer_model(self.model)
        self._conversations = Conversations(ConversationState)

    @classmethod
    def from_spec(
        cls,
        model: str | None = None,
        *,
        max_resumes: int = 12,
        enabled: bool = True,
        own_loop: bool = False,
    ) -> Self:
        """The guard that an agent spec describes."""
        return cls(model, max_resumes=max_resumes, enabled=enabled, own_loop=own_loop)

    def enable(self, conversation_id: str) -> None:
        """Turn the guard on for one conversation."""
        self._conversations.use(conversation_id).enabled = True

    def disable(self, conversation_id: str) -> None:
        """Turn the guard off for one conversation, a run in progress included."""
        self._conversations.use(conversation_id).enabled = False

    def reset(self, conversation_id: str) -> None:
        """Clear a conversation's counts and last outcome. It stays on or off as it was."""
        state = self._conversations.use(conversation_id)
        state.resumes, state.latest, state.outcome, state.message = 0, PromptState(), None, ""

    def status(self, conversation_id: str | None) -> GuardStatus:
        """Where the guard stands in a conversation."""
        state = self._conversations.peek(conversation_id)
        enabled = self.enabled if state.enabled is None else state.enabled
        return GuardStatus(
            enabled, state.latest.evaluations, state.resumes, state.outcome, state.message
        )

    async def for_run(self, ctx: RunContext[Any]) -> AbstractCapability[Any]:
        """The hooks for one run, which share the state of its conversation."""
        return GuardedRun(self, self._conversations.use(ctx.conversation_id))


@dataclass(kw_only=True)
class StopGuardEvent(CapabilityEvent, namespace="stop_guard", name="outcome"):
    """What the guard decided, or why it could not."""

    outcome: GuardOutcome
    message: str = ""
    """The guidance for `continue`; the diagnostic for `stuck`, `failed` and `limit`."""


class GuardedRun(AbstractCapability[Any]):
    """The guard during one run."""

    def __init__(self, guard: StopGuard, state: ConversationState) -> None:
        self.id, self.description = guard.id, guard.description
        self.defer_loading = guard.defer_loading
        self._guard = guard
        self._state = state
        self._prompt: PromptState | None = None
        self._request: ModelRequestContext | None = None
        self._assessed_step = 0
        self._resumable = False
        self._ending = False
        self._withdrawn: set[str] = set()

    async def process_history(
        self, ctx: RunContext[Any], messages: list[ModelMessage]
    ) -> list[ModelMessage]:
        return history.only_latest_guidance(messages)

    async def prepare_tools(
        self, ctx: RunContext[Any], tool_defs: list[ToolDefinition]
    ) -> list[ToolDefinition]:
        if not self._ending:
            return tool_defs
        self._withdrawn = {tool.name for tool in tool_defs}
        return []

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        self._request = request_context
        return response

    async def after_node_run(
        self, ctx: RunContext[Any], *, node: "AgentNode[Any]", result: "NodeResult[Any]"
    ) -> "NodeResult[Any]":
        # `run_stream` gives the caller its answer before this hook runs, so it is never resumed.
        self._resumable = isinstance(result, CallToolsNode)
        if not (isinstance(node, CallToolsNode) and isinstance(result, ModelRequestNode)):
            return result
        if self._withdrawn & {call.tool_name for call in node.model_response.tool_calls}:
            raise UnexpectedModelBehavior(
                "StopGuard ended the run: the agent kept repeating a tool call after it was "
                f"told to answer. {self._state.message}".strip()
            )
        if self._is_on(ctx):
            messages = [*ctx.messages, result.request]
            if tool := history.repeated_tool(messages, ctx.run_step - self._assessed_step):
                await self._report(ctx, *await self._supervise(ctx, messages, tool))
        return result

    # A hook on the last node would be too late: events emitted there do not reach the caller.
    async def after_output_process(
        self, ctx: RunContext[Any], *, output_context: OutputContext, output: Any
    ) -> Any:
        # With a message queued, the agent is not stopping.
        if self._resumable and self._is_on(ctx) and not ctx.pending_messages:
            self._resumable = False
            await self._report(ctx, *await self._supervise(ctx, ctx.messages, None))
        return output

    def _is_on(self, ctx: RunContext[Any]) -> bool:
        return not self._ending and self._guard.status(ctx.conversation_id).enabled

    async def _supervise(
        self, ctx: RunContext[Any], messages: Sequence[ModelMessage], repeated: str | None
    ) -> tuple[GuardOutcome, str]:
        self._assessed_step = ctx.run_step
        if not self._guard.own_loop and self._guard.yield_when(ctx):
            return "yielded", "Another loop controller is active."
        current = self._current_prompt(messages)
        if limit := self._own_limit(current) or _usage_limit(ctx, requests=2):
            return "limit", limit
        current.evaluations += 1
        occasion = (
            f"The agent has not stopped, but keeps calling {repeated} with the same result."
            if repeated
            else "The agent wants to stop. The last observations hold its answer."
        )
        briefing = f"{history.briefing(messages, current.guidance)}\n{occasion}"
        try:
            assessment = await assess(ctx, *self._supervisor(ctx), briefing)
        except SupervisorError as error:
            return "failed", str(error)
        if not self._is_on(ctx):
            return "yielded", "The guard was turned off while the supervisor worked."
        return self._act(ctx, assessment, current, looping=repeated is not None)

    def _act(
        self, ctx: RunContext[Any], assessment: Assessment, current: PromptState, *, looping: bool
    ) -> tuple[GuardOutcome, str]:
        verdict, guidance = assessment.verdict, assessment.guidance
        if verdict == "continue":
            if limit := _usage_limit(ctx, requests=1):
                return "limit", limit
            self._state.resumes += 1
            current.guidance = guidance
            ctx.enqueue(history.GuidancePart(content=guidance, source=_AUTHOR))
        elif looping:
            self._ending = True
            last_turn = _LAST_TURN[verdict]
            ctx.enqueue(history.GuidancePart(content=last_turn, source=_AUTHOR))
        if verdict == "stuck":
            guidance = f"The agent is stuck. {guidance}".strip()
        return verdict, guidance

    def _current_prompt(self, messages: Sequence[ModelMessage]) -> PromptState:
        """The latest prompt's counts, which a run that resumes after an approval inherits."""
        if self._prompt is None:
            sent = max((prompt.timestamp for prompt in history.prompts(messages)), default=None)
            if sent is None or sent != self._state.latest.sent:
                self._state.latest = PromptState(sent)
            self._prompt = self._state.latest
        return self._prompt

    def _own_limit(self, current: PromptState) -> str | None:
        if current.evaluations >= MAX_EVALUATIONS:
            return f"This input has had its {MAX_EVALUATIONS} evaluations."
        if 0 < self._guard.max_resumes <= self._state.resumes:
            return (
                f"This conversation has reached `max_resumes` ({self._guard.max_resumes}). "
                "Reset the guard, or raise that setting."
            )
        return None

    def _supervisor(self, ctx: RunContext[Any]) -> tuple[Model, ModelSettings]:
        if self._guard.model is not None:
            return infer_model(self._guard.model), {}
        model = self._request.model if self._request else ctx.model
        if not isinstance(model, Model):
            raise SupervisorError("The agent's model cannot supervise. Give StopGuard a `model`.")
        # The server may need the agent's extra headers and body. Its other settings are not copied.
        given = (self._request and self._request.model_settings) or ModelSettings()
        settings = ModelSettings()
        if "extra_headers" in given:
            settings["extra_headers"] = given["extra_headers"]
        if "extra_body" in given:
            settings["extra_body"] = given["extra_body"]
        return model, settings

    async def _report(self, ctx: RunContext[Any], outcome: GuardOutcome, message: str) -> None:
        self._state.outcome, self._state.message = outcome, message
        if outcome == "failed":
            logger.warning("StopGuard did not intervene. %s", message)
        await ctx.emit(StopGuardEvent(outcome=outcome, message=message))


def _usage_limit(ctx: RunContext[Any], *, requests: int) -> str | None:
    """A message if this many more requests would pass a limit, and so lose the run's answer."""
    try:
        if ctx.usage_limits:
            ctx.usage_limits.check_before_request(ctx.usage + RunUsage(requests=requests - 1))
    except UsageLimitExceeded:
        return "The run's usage limits leave no room to resume the agent."
    return None
