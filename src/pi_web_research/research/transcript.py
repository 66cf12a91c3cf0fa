"""Keeping what a run's agents saw and wrote, however they end."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from pydantic_ai import ModelMessage, ModelResponse, RunContext
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.models import ModelRequestContext

from pi_web_research.research.log import logger

OnTranscript = Callable[[list[ModelMessage]], object]


@dataclass
class Transcript(AbstractCapability[Any]):
    """Each agent's conversation in turn. A correction goes on with the one that it corrects."""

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
