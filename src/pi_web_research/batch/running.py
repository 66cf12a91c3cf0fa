"""Researching the rows that have no result yet, several at once."""

import asyncio
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from pi_web_research.batch.cost_cap import CostCap
from pi_web_research.batch.journal import Journal
from pi_web_research.batch.results import Result, result_of
from pi_web_research.concurrency.tasks import in_background
from pi_web_research.models.local_server import ServerError
from pi_web_research.researcher import Researcher
from pi_web_research.run.failures import NoAnswerError, explain, is_callers_mistake
from pi_web_research.run.spending import Spending
from pi_web_research.types.request import Request

# Neighbouring rows often share pages. The usual cache would go on filling for hundreds of rows.
_CACHE_BYTES = 8 * 2**20
_CHARGE_SECONDS = 0.5

OnResult = Callable[[str, Result], None]


@dataclass(frozen=True)
class Batch:
    researcher: Researcher
    request: Request
    """What every row asks, but for its goal."""
    journal: Journal
    has_model: bool

    def is_finished(self, goal: str) -> bool:
        """Whether another try would pay for the same result."""
        result = self.journal.result(goal)
        if result.status != "no_synthesis":
            return result.status not in ("pending", "failed")
        if self.has_model:
            # Every other cause can pass: an outage, the deadline, the cost cap, no model.
            return result.reason == explain(NoAnswerError())
        return bool(result.sources)  # With nothing to quote, the pages may have been down.

    async def run(
        self, goals: Sequence[str], on_result: OnResult, *, concurrency: int, max_cost: float
    ) -> None:
        """Ends early when the money does. Only a mistake in the settings raises."""
        self.researcher.services.reader.limit_cache(_CACHE_BYTES)
        cap, waiting = CostCap(max_cost - self.journal.spent(), concurrency), iter(goals)
        try:
            async with asyncio.TaskGroup() as workers:
                for _ in range(min(concurrency, len(goals))):
                    workers.create_task(self._work(waiting, cap, on_result))
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None

    async def _work(self, goals: Iterator[str], cap: CostCap, on_result: OnResult) -> None:
        for goal in goals:
            async with cap.reserve() as spending:
                if spending is None:
                    return
                result = await self._research(goal, spending)
                self.journal.save(goal, result)
            on_result(goal, result)

    async def _research(self, goal: str, spending: Spending) -> Result:
        attempt = uuid.uuid4().hex

        def charge() -> None:
            if spending.cost:
                self.journal.charge(attempt, spending.cost)

        async def keep_charging() -> None:
            """So that what a row has spent outlives a crash."""
            while True:
                await asyncio.sleep(_CHARGE_SECONDS)
                charge()

        request = replace(self.request, goal=goal)
        try:
            async with in_background(keep_charging):
                report = await self.researcher.run(request, spending=spending)
        except Exception as error:
            if is_callers_mistake(error):
                raise
            return Result(status="failed", reason=explain(error))
        finally:
            charge()
        return result_of(report)


async def has_model(researcher: Researcher) -> bool:
    """Whether a model is meant to write the answers, even if its server is down now."""
    try:
        return await researcher.services.models.choose() is not None
    except ServerError:
        return True
