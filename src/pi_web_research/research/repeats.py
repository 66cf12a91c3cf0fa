"""A repeated request gets its earlier report, and a fast chain of requests meets a brake."""

import time
from collections import deque
from collections.abc import Awaitable, Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass

from pi_web_research.answer.report import Report
from pi_web_research.answer.text import is_laid_out, status_line, with_text
from pi_web_research.concurrency.cache import Cache
from pi_web_research.types.report import Details

# A person takes longer than this to read a report and ask again.
_CHAIN_SECONDS = 30
_ADVISE_AT, _REFUSE_AT = 3, 5
# A conversation can go on for days, and the web does not stand still.
_REUSE_SECONDS = 3600
# A model repeats itself within a handful of calls, and a report holds tens of kilobytes.
_TURNS_KEPT = 100

REPEATED = "Repeated request: this is the earlier report, and nothing was searched again."
ADVICE = "Several calls in a row. Answer with what you have, or ask the user what they meant."
_REFUSAL = (
    "It was not run: too many calls in a row. "
    "Answer with what you have, or ask the user what they meant."
)


@dataclass(frozen=True)
class Turn:
    """A call that was answered. Moments are seconds since the epoch."""

    key: Hashable
    report: Report
    asked: float
    answered: float


@dataclass
class _Shared:
    """The report of a run that identical calls wait for. To all but the first it is a repeat."""

    report: Report
    taken: bool = False


class Caller:
    """One conversation or connection, and what it has asked so far."""

    def __init__(self, turns: Iterable[Turn] = (), *, user_spoke: float = 0) -> None:
        self._turns = deque(turns, _TURNS_KEPT)
        self._user_spoke = user_spoke
        self._running: Cache[_Shared] = Cache(0)  # It only joins: the turns are the memory.

    async def answer(
        self,
        key: Hashable,
        run: Callable[[], Awaitable[Report]],
        *,
        asked: float,
        max_chars: int,
        brake: bool,
        fresh: bool = False,
    ) -> Report:
        """The report of `run`, unless an earlier one will do or the brake holds it back."""
        chain = [turn for turn in self._turns if turn.asked >= self._user_spoke]
        place = place_in_chain(chain, asked) if brake else 1
        if place >= _REFUSE_AT:
            report = Report(text="", status="failed", reason=_REFUSAL)
            report.text = status_line(report)
        else:
            earlier = None if fresh else earlier_report(self._turns, key, asked)
            report, repeated = (earlier, True) if earlier else await self._share(key, run)
            report = _unspent(report) if repeated else report
            notes = [REPEATED] * repeated + [ADVICE] * (place >= _ADVISE_AT)
            report = with_notes(report, notes, max_chars)
        self._turns.append(Turn(key, report, asked, time.time()))
        return report

    async def _share(
        self, key: Hashable, run: Callable[[], Awaitable[Report]]
    ) -> tuple[Report, bool]:
        """The report, and whether another call has had it.

        A run goes on while any call waits for it: starting over would outlast that call's client.
        """

        async def load() -> _Shared:
            return _Shared(await run())

        shared = await self._running.get(key, load)
        repeated, shared.taken = shared.taken, True
        return shared.report, repeated


def earlier_report(turns: Sequence[Turn], key: Hashable, asked: float) -> Report | None:
    """The latest report that was researched for this request, if it is still of use."""
    for turn in reversed(turns):
        researched = turn.report.status != "failed" and REPEATED not in turn.report.warnings
        if turn.key == key and researched and asked - turn.asked <= _REUSE_SECONDS:
            return turn.report
    return None


def place_in_chain(turns: Sequence[Turn], asked: float) -> int:
    """A call's place, from 1. Parallel calls share one, as none of them follows another's reply."""
    place = 1
    for turn in sorted(turns, key=lambda turn: turn.answered, reverse=True):
        if turn.asked < asked and 0 <= asked - turn.answered <= _CHAIN_SECONDS:
            place, asked = place + 1, turn.asked
    return place


def with_notes(report: Report, notes: Sequence[str], max_chars: int) -> Report:
    """The report with these warnings first, and without those of an earlier call."""
    if not notes:
        return report
    own = [warning for warning in report.warnings if warning != ADVICE]
    noted = report.model_copy(update={"warnings": [*notes, *own]})
    if is_laid_out(report):
        return with_text(noted, max_chars)
    return noted.model_copy(update={"text": f"Warning: {' '.join(notes)}\n\n{report.text}"})


def _unspent(report: Report) -> Report:
    """Without the earlier call's spending, so that a sum over reports is right."""
    details = Details(funnel=report.details.funnel, checked_by=report.details.checked_by)
    return report.model_copy(update={"details": details})
