"""`StopGuard`: its settings, and its controls for each conversation."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

from pydantic_ai import RunContext
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.models import Model, infer_model

from pi_web_research.concurrency.cache import Conversations
from pi_web_research.stop_guard.run import GuardedRun
from pi_web_research.stop_guard.state import ConversationState, GuardStatus, PromptState
from pi_web_research.types.errors import UsageError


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
