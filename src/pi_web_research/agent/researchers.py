"""Which `Researcher` serves a tool call, and how long it lives."""

import asyncio
import inspect
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from copy import copy
from dataclasses import dataclass, field
from typing import Any, Self

from pydantic_ai import AgentRunResult, RunContext
from pydantic_ai.capabilities import AbstractCapability, WrapRunHandler
from pydantic_ai.models import Model

from pi_web_research.concurrency.forks import renew_after_fork
from pi_web_research.config.settings import Settings
from pi_web_research.researcher import Researcher
from pi_web_research.run.judges import JudgeArgument, parse_judge
from pi_web_research.types.errors import UsageError

ResearcherArgument = Researcher | Callable[[RunContext[Any]], Researcher | Awaitable[Researcher]]


@dataclass(frozen=True)
class ResearcherSource:
    """The developer's own researcher, or what it takes to make one."""

    model: Model | str | None
    settings: Settings | None
    given: ResearcherArgument | None
    judge: JudgeArgument | None = None

    def __post_init__(self) -> None:
        parse_judge(self.judge)
        if self.given and (self.model or self.settings or self.judge):
            raise UsageError(
                "`researcher=` has its own model, judge and settings. "
                "Pass them to the Researcher instead."
            )

    async def make(self) -> Researcher:
        renew_after_fork(asyncio.get_running_loop())
        # Default settings read a file.
        return await asyncio.to_thread(
            Researcher, self.model, settings=self.settings, judge=self.judge
        )

    @asynccontextmanager
    async def for_call(self, ctx: RunContext[Any]) -> AsyncIterator[Researcher]:
        if self.given is None:
            async with await self.make() as researcher:
                yield researcher
        else:
            chosen = self.given if isinstance(self.given, Researcher) else self.given(ctx)
            yield await chosen if inspect.isawaitable(chosen) else chosen


@dataclass(kw_only=True)
class WithResearcher(AbstractCapability[Any]):
    """A capability whose tools share one researcher for an agent run, unless it is given one."""

    settings: Settings | None = None
    researcher: ResearcherArgument | None = None
    _own: Researcher | None = field(default=None, init=False, repr=False)

    def __post_init__(self) -> None:
        self.source()

    def source(self) -> ResearcherSource:
        if self._own:
            return ResearcherSource(None, None, self._own)
        return self._given()

    def _given(self) -> ResearcherSource:
        return ResearcherSource(None, self.settings, self.researcher)

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        # A durable run's tool calls may each land on another machine, so each makes its own.
        if ctx.in_durable_context:
            return self
        mine = copy(self)
        mine._own = None if self.researcher else await self.source().make()
        return mine

    async def wrap_run(
        self, ctx: RunContext[Any], *, handler: WrapRunHandler
    ) -> AgentRunResult[Any]:
        try:
            return await handler()
        finally:
            if self._own:
                await self._own.aclose()
