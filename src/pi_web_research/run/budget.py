"""How many searches, reads, seconds and characters a run has."""

import asyncio
from dataclasses import dataclass
from math import inf

from pi_web_research.config.settings import Settings
from pi_web_research.types.request import Depth

# Searches, reads, seconds, and characters of report.
_DEPTHS = {
    "quick": (3, 4, 90.0, 3_000),
    "deep": (12, 15, 180.0, 8_000),
    "report": (75, 225, 600.0, 8_000),
}
# A model on a laptop's CPU reads some tens of tokens a second, not thousands.
_LOCAL_MODEL_SLOWDOWN = 4
# The longest that code waits for one step before the first model call, as a share of the deadline.
_STEP_SHARE = 0.4
# Past this share of the time, the model has to stop looking and write.
_LOOKING_SHARE = 0.65
# The share of the time left that one request to a classifier may take. Two may stall in a row.
_CLASSIFIER_SHARE = 1 / 3
# The end of the deadline that the model may not use, as a share and at most in seconds. It is
# kept so that the judge can rule, or the fallback can read a round of pages.
_FALLBACK_SHARE, _FALLBACK_SECONDS = 0.2, 15.0
# The very end, in the same terms, which is kept for ranking passages and writing the report.
_REPORT_SHARE, _REPORT_SECONDS = 0.05, 1.0


class RefusedError(Exception):
    """A search or a read that the run's limits do not allow. The message is for the model."""


@dataclass(frozen=True)
class Budget:
    """A run's limits. Moments are on the event loop's clock."""

    searches: int
    reads: int
    seconds: float
    report_chars: int
    start: float

    @property
    def attempts(self) -> int:
        """The most downloads. A dead link costs no read, so those need a limit of their own."""
        return 2 * self.reads + 2

    @property
    def looks(self) -> int:
        """The most fetches. Looking at a page again costs no read, but it fills the context."""
        return 3 * self.reads

    @property
    def answer_chars(self) -> int:
        """What a report has for the answer, beside its sources."""
        return self.report_chars * 2 // 3

    @property
    def stop_looking_at(self) -> float:
        return self.start + self.seconds * _LOOKING_SHARE

    @property
    def stop_model_at(self) -> float:
        return self.start + self.seconds - min(self.seconds * _FALLBACK_SHARE, _FALLBACK_SECONDS)

    @property
    def stop_reading_at(self) -> float:
        return self.start + self.seconds - min(self.seconds * _REPORT_SHARE, _REPORT_SECONDS)

    def step_ends_at(self, seconds: float = inf) -> float:
        """When to stop waiting for a step that starts now, and is worth at most `seconds`."""
        return min(now() + min(seconds, self.seconds * _STEP_SHARE), self.stop_looking_at)

    def classifier_seconds(self) -> float:
        """How long a request to the classifier may take, if it starts now."""
        return max(self.stop_model_at - now(), 0) * _CLASSIFIER_SHARE


def budget_for(depth: Depth, settings: Settings, *, time_left: float | None = None) -> Budget:
    """The depth's budget, starting now, changed by the settings and held within `time_left`."""
    searches, reads, seconds, report_chars = _DEPTHS[depth]
    if settings.model_base_url:
        seconds *= _LOCAL_MODEL_SLOWDOWN
    seconds = settings.deadline or seconds
    return Budget(
        searches=settings.max_searches or searches,
        reads=settings.max_reads or reads,
        seconds=seconds if time_left is None else min(seconds, time_left),
        report_chars=settings.max_report_chars or report_chars,
        start=now(),
    )


def now() -> float:
    """The clock that budgets are on."""
    return asyncio.get_running_loop().time()
