"""A repeated request gets its earlier report, and too many calls in a row are refused.

In doubt, two requests count as different, because a wrong reuse is a wrong answer.
"""

import json
import re
import time
import unicodedata
from collections import deque
from collections.abc import Awaitable, Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass

from pi_web_research.answer.report import Report
from pi_web_research.answer.text import is_laid_out, status_line, with_text
from pi_web_research.concurrency.cache import Cache
from pi_web_research.text.words import names
from pi_web_research.types.report import Details
from pi_web_research.types.request import Request
from pi_web_research.types.urls import canonical

# A person takes longer than this to read a report and ask again.
_CHAIN_SECONDS = 30
_ADVISE_AT, _REFUSE_AT = 3, 5
# A conversation can go on for days, and the web does not stand still.
_REUSE_SECONDS = 3600
# A model repeats itself within a handful of calls, and a report holds tens of kilobytes.
_TURNS_KEPT = 100

REPEATED = "Repeated request: this is the earlier report, and nothing was searched again."
ADVICE = "Several calls in a row. Answer with what you have, or ask the user what they meant."
_RULES_ALONE = "No judge read the statements: this report was stored by an earlier release."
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


class CallHistory:
    """One conversation or connection, and what it has asked so far."""

    def __init__(self, turns: Iterable[Turn] = (), *, user_spoke: float = 0) -> None:
        self._turns = deque(turns, _TURNS_KEPT)
        self._user_spoke = user_spoke
        self._running: Cache[_Shared] = Cache(0)  # Joins equal calls, and stores nothing.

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
            return _without_old_ticks(turn.report)
    return None


def place_in_chain(turns: Sequence[Turn], asked: float) -> int:
    """How many calls in a row end with this one. Parallel calls count as one."""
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


def _without_old_ticks(report: Report) -> Report:
    """Earlier releases called a statement `supported` when only the rules had read it."""
    is_ticked = [each.verdict in ("supported", "calculated") for each in report.statements]
    if report.details.checked_by == "judge" or not (report.status == "verified" or any(is_ticked)):
        return report
    statements = [
        each.model_copy(update={"verdict": "unjudged"}) if ticked else each
        for each, ticked in zip(report.statements, is_ticked, strict=True)
    ]
    status = "cited" if report.status == "verified" else report.status
    update = {"status": status, "statements": statements, "reason": _RULES_ALONE}
    if not is_laid_out(report):
        update["text"] = f"{_RULES_ALONE}\n\n{report.text}"
    return report.model_copy(update=update)


def _unspent(report: Report) -> Report:
    """Without the earlier call's spending, so that a sum over reports is right."""
    details = Details(funnel=report.details.funnel, checked_by=report.details.checked_by)
    if report.details.judge:
        details.judge = report.details.judge
    return report.model_copy(update={"details": details})


# Far fewer than a search's stopwords: "to", "or", "was" and "when" all change a question.
_FILLERS = frozenset(
    """a an the is are do does please pls kindly just actually basically exactly really
    o os um uma el la los las le les bitte""".split()  # noqa: SIM905
)
_PREAMBLES = re.compile(
    r"^(?:(?:hi|hey|ok|so|(?:can|could|would) you|tell me|find out|i (?:want|need) to know) )+"
    r"|\bpor favor\b"
)
_QUOTES = "\"'`*“”‘’«»「」"
_OPENERS, _CLOSERS = _QUOTES + "([¿¡", _QUOTES + ")].,;:!?。؟।"
_STRAY_MARKS = {*_OPENERS, *_CLOSERS, *"—–-", "...", "?!"}
# Punctuation inside a word that could as well be a space, which in "1,5" or "3-5" it could not.
_JOINTS = re.compile(r"(?<!\d)[,;、。—–-](?!\d)|['’]s$")
_QUOTED = re.compile(rf"\(?[{_QUOTES}]+\w+[{_QUOTES}]")
_CASE_MATTERS = re.compile(r"-\w|--\w|https?://")


def research_key(request: Request) -> Hashable:
    """Equal for requests that differ only in case, punctuation and filler words."""
    goal = essence(request.goal)
    # These are searched too, so the same goal with another name is another research.
    dropped = set(essence(" ".join(names(request.user_message or "")))).difference(goal)
    return (
        goal,
        essence(request.focus or ""),
        request.depth,
        tuple((essence(c.category), essence(c.description), c.discard) for c in request.criteria),
        request.recent,
        frozenset(request.domains),
        frozenset(dropped),
        request.output and json.dumps(request.output.schema),
        request.earlier,
        (request.words, request.since, request.until),
    )


def analysis_key(urls: Sequence[str], request: str, schema: object = None) -> Hashable:
    """The order of the pages matters: a request can speak of "the first"."""
    return tuple(map(canonical, urls)), essence(request), json.dumps(schema)


def essence(text: str) -> tuple[str, ...]:
    """The words that carry the meaning, in order."""
    chunks = unicodedata.normalize("NFKC", text).split()
    words = [word for chunk in chunks for word in _words(chunk)]
    # A word that is asked about is no filler: the `o` key, blood type a.
    meant = {word for chunk in chunks if _QUOTED.match(chunk) for word in _words(chunk)}
    meant.update(word for word in words[-1:] if len(word) == 1)
    all_capitals = text.isupper() or text.istitle()
    kept = [
        word if _CASE_MATTERS.match(word) else word.casefold()
        for place, word in enumerate(words)
        if word in meant or not _is_filler(word, opens=place == 0, all_capitals=all_capitals)
    ]
    return tuple(_PREAMBLES.sub("", " ".join(kept)).split()) or (text,) * bool(text)


def _words(chunk: str) -> list[str]:
    if not any(map(str.isalnum, chunk)):  # An operator, such as `??`, or else a stray mark.
        return [] if chunk in _STRAY_MARKS else [chunk]
    word = chunk.lstrip(_OPENERS).rstrip(_CLOSERS)
    return [word] if _CASE_MATTERS.match(word) else _JOINTS.sub(" ", word).split()


def _is_filler(word: str, *, opens: bool, all_capitals: bool) -> bool:
    # Capitals make a name of a short word: vitamin A, OS, LA.
    named = (
        len(word) <= 2 and word.isupper() and not all_capitals and not (opens and word.istitle())
    )
    return word.casefold() in _FILLERS and not named
