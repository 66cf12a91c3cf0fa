"""Calling the research model within a run's caps, and the draft that comes of it."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Generic, TypeVar

from pydantic_ai import (
    Agent,
    ModelMessage,
    ModelResponse,
    ModelSettings,
    RunContext,
    Tool,
)
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.models import ModelRequestContext
from pydantic_ai.output import OutputSpec
from pydantic_ai.usage import RunUsage, UsageLimits

from pi_web_research.concurrency.tasks import Turnstile
from pi_web_research.models.choice import ResearchModel
from pi_web_research.run.log import logger
from pi_web_research.run.spending import Spending, SpendingCap

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


@dataclass(frozen=True)
class ModelDraft(Generic[T_co]):
    """What the model wrote, before any check."""

    content: T_co
    cut_off: bool
    """Whether the reply ended at a limit of output tokens."""
    again: Callable[[str, str], Awaitable["ModelDraft[T_co]"]]
    """Asks for a reply of the same form, with other instructions and another prompt."""


@dataclass(frozen=True)
class Asker:
    """Runs fresh agents on a run's model."""

    model: ResearchModel
    spending: Spending
    turnstile: Turnstile
    capabilities: Sequence[AbstractCapability[Any]] = ()
    """For every agent of the run: the parent's instrumentation."""
    extra_instructions: str | None = None
    usage: RunUsage | None = None
    """Where its tokens and cost are counted; by default, with the research model's."""

    def instructions(self, base: str) -> str:
        """Ours, and then the user's own."""
        return "\n".join(filter(None, (base, self.extra_instructions)))

    async def __call__(
        self,
        name: str,
        instructions: str,
        prompt: str,
        output: OutputSpec[T],
        *,
        requests: int = 1,
        max_tokens: int | None = None,
        tools: Sequence[Tool[Any]] = (),
        capabilities: Sequence[AbstractCapability[Any]] = (),
    ) -> ModelDraft[T]:
        """Run an agent that knows nothing but these arguments, for at most `requests` calls."""
        await self.turnstile.pass_through()
        ours = [SpendingCap(self.spending), TurnTaking(self.turnstile)]
        agent = Agent(
            self.model.model,
            name=name,
            instructions=self.instructions(instructions),
            output_type=output,
            tools=tools,
            retries={"tools": 2, "output": min(requests - 1, 2)},
            capabilities=[*self.capabilities, *ours, *capabilities],
        )
        length = ModelSettings(max_tokens=max_tokens) if max_tokens else ModelSettings()
        usage = self.spending.model if self.usage is None else self.usage
        # Agents that run side by side share `usage`. One with no tool or retry needs no limit.
        limit = usage.requests + requests if requests > 1 else None
        result = await agent.run(
            prompt,
            model_settings=length | self.model.settings,
            usage=usage,
            usage_limits=UsageLimits(request_limit=limit),
        )
        again = partial(self, "correction", output=output, requests=2, max_tokens=max_tokens)
        return ModelDraft(result.output, result.response.finish_reason == "length", again)


@dataclass
class TurnTaking(AbstractCapability[Any]):
    """Lets the event loop run between agents' steps.

    A step takes milliseconds, so hundreds of runs that start together would stall the loop.
    """

    turnstile: Turnstile

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        await self.turnstile.pass_through()
        return request_context

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        await self.turnstile.pass_through()
        return response


OnTranscript = Callable[[list[ModelMessage]], object]


@dataclass
class TranscriptKeeper(AbstractCapability[Any]):
    """Keeps what each agent of a run saw and wrote, however the agent ends."""

    _conversations: dict[str | None, list[ModelMessage]] = field(default_factory=dict)

    def hand_to(self, listener: OnTranscript) -> None:
        try:
            listener([message for each in self._conversations.values() for message in each])
        except Exception:
            # A full disk is no reason to lose a research that was paid for.
            logger.exception("The transcript callback failed")

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        self._conversations[ctx.conversation_id] = list(request_context.messages)
        return request_context

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        self._conversations[ctx.conversation_id] = [*request_context.messages, response]
        return response
