"""Keeping many agents at once from holding up the event loop."""

from dataclasses import dataclass
from typing import Any

from pydantic_ai import ModelResponse, RunContext
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.models import ModelRequestContext

from pi_web_research.concurrency.tasks import Turnstile


@dataclass
class TurnTaking(AbstractCapability[Any]):
    """An agent's step takes milliseconds, and runs that start together take theirs together."""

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
