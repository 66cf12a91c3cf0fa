"""Researching the rows that have no result yet, several at once."""

import asyncio
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

from pi_web_research.batch.cost_cap import CostCap
from pi_web_research.batch.journal import Journal
from pi_web_research.batch.results import RowResult, result_of
from pi_web_research.batch.sources import cited_files, digest_of
from pi_web_research.concurrency.tasks import gather, in_background
from pi_web_research.models.local_server import ServerError
from pi_web_research.researcher import Researcher
from pi_web_research.run.failures import NoAnswerError, explain, is_callers_mistake
from pi_web_research.run.judges import keyword_of
from pi_web_research.run.spending import Spending
from pi_web_research.types.request import Request

# Neighbouring rows often share pages. The usual cache would go on filling for hundreds of rows.
_CACHE_BYTES = 8 * 2**20
_CHARGE_SECONDS = 0.5

OnResult = Callable[[str, RowResult], None]


@dataclass(frozen=True)
class Batch:
    researcher: Researcher
    request: Request
    """The options of every row. Its goal is the template."""
    journal: Journal
    has_model: bool

    def is_finished(self, goal: str) -> bool:
        """Whether another try would pay for the same result."""
        result = self.journal.result(goal)
        if result.lacks_rulings:
            return not self.wants_judge(result)
        if result.status != "no_synthesis":
            return result.status not in ("pending", "failed")
        if self.has_model:
            # Any other cause may be gone by now: an outage, the deadline or the cost cap.
            return result.reason == explain(NoAnswerError())
        return bool(result.sources)  # With nothing to quote, the pages may have been down.

    def wants_judge(self, result: RowResult) -> bool:
        """Whether the user names a judge now, or leaves it to us and the row had one."""
        judge = keyword_of(self.researcher.settings.judge)
        return result.judge is not None if judge == "auto" else judge != "none"

    def forget_outdated(self, goals: Sequence[str]) -> int:
        """Set back the rows that cite a file which has since changed. Returns how many."""
        digest = cache(self._digest)
        outdated = [
            goal
            for goal in goals
            if any(digest(p) != old for p, old in (self.journal.result(goal).files or {}).items())
        ]
        for goal in outdated:
            self.journal.save(goal, RowResult(status="pending"))
        return len(outdated)

    async def run(
        self, goals: Sequence[str], on_result: OnResult, *, concurrency: int, max_cost: float
    ) -> None:
        """Research the goals, until the cost cap is reached. Only a wrong setting raises."""
        self.researcher.services.reader.limit_cache(_CACHE_BYTES)
        cap, waiting = CostCap(max_cost - self.journal.spent(), concurrency), iter(goals)
        await gather(self._work(waiting, cap, on_result) for _ in goals[:concurrency])

    async def _work(self, goals: Iterator[str], cap: CostCap, on_result: OnResult) -> None:
        for goal in goals:
            async with cap.reserve() as spending:
                if spending is None:
                    return
                result = await self._research(goal, spending)
                self.journal.save(goal, result)
            on_result(goal, result)

    async def _research(self, goal: str, spending: Spending) -> RowResult:
        attempt = uuid.uuid4().hex

        def charge() -> None:
            if spending.cost:
                self.journal.charge(attempt, spending.cost)

        async def keep_charging() -> None:
            """Save the row's spending as it grows, so that it still counts after a crash."""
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
            return RowResult(status="failed", reason=explain(error))
        finally:
            charge()
        paths = cited_files(report.sources)
        return result_of(report, {p: await asyncio.to_thread(self._digest, p) for p in paths})

    def _digest(self, path: str) -> str:
        folder = self.researcher.settings.docs
        return digest_of(folder / path) if folder else ""


async def has_model(researcher: Researcher) -> bool:
    """Whether a model is meant to write the answers, even if its server is down now."""
    try:
        return await researcher.services.models.choose() is not None
    except ServerError:
        return True
