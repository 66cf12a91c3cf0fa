"""Putting claims to a judge: in batches, in time, and taking only what is a ruling."""

import asyncio
import inspect
import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import get_args, get_type_hints

from pi_web_research.concurrency.tasks import gather
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.errors import is_forbidden_request
from pi_web_research.types.judging import Claim, Judge, Ruling

logger = logging.getLogger("pi_web_research")

_VERDICTS = get_args(get_type_hints(Ruling)["verdict"])
_REASON_CHARS = 300
OVER_THE_CAP = "was left too little by the token or cost limit"
"""The message of the `NoRulingError` for a judge that a cap stops."""


class NoRulingError(Exception):
    """A built-in judge cannot rule on a batch. The message fits after "the judge"."""


@dataclass(frozen=True)
class BatchLimits:
    """How much one call of a judge gets, and how many calls run at once."""

    claims: int = 40
    chars: int = 24_000
    """Of the claims and their evidence. A line that several of them share counts once."""
    at_once: int = 6


@dataclass
class Judging:
    """One run's use of a judge. A judge's failure never raises: it is no ruling."""

    name: str
    judge: Judge
    limits: BatchLimits = BatchLimits()
    faults: dict[str, None] = field(default_factory=dict)
    """Why there was no ruling, each in words that fit after "the judge"."""
    lateness: Callable[[], str] = lambda: "ran out of time"
    """The words for a judge that missed the deadline. A local model may still have been loading."""
    _rulings: dict[Claim, Ruling | None] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        self._turns = asyncio.Semaphore(self.limits.at_once)

    @property
    def room(self) -> int:
        """The characters of evidence that one claim may have."""
        return self.limits.chars * 3 // 4

    async def rule(self, claims: Sequence[Claim], until: float | None) -> list[Ruling | None]:
        """A ruling for each claim. A claim that a correction left alone is not asked again."""
        new = [claim for claim in dict.fromkeys(claims) if claim not in self._rulings]
        try:
            async with asyncio.timeout_at(until):
                await gather(map(self._ask, _batches(new, self.limits)))
        except TimeoutError:
            self.faults[f"{self.lateness()} (PI_WEB_RESEARCH_DEADLINE gives it more time)"] = None
        # A correction changes its neighbours' context. With no new ruling, their failures stand.
        failed = {
            (claim.text, claim.evidence): ruling
            for claim, ruling in self._rulings.items()
            if ruling and ruling.verdict in ("contradicted", "not_stated")
        }
        return [self._rulings.get(c) or failed.get((c.text, c.evidence)) for c in claims]

    async def _ask(self, batch: list[Claim]) -> None:
        rulings: Sequence[object] = [None] * len(batch)
        try:
            async with self._turns:
                rulings = await self._call(batch)
        except NoRulingError as error:
            self.faults[str(error)] = None
        except Exception as error:
            if is_forbidden_request(error):
                raise
            # Its message could quote a key or a page.
            logger.debug("The judge failed", exc_info=error)
            self.faults[f"failed with {type(error).__name__}"] = None
        self._rulings |= {c: _valid(r, c) for c, r in zip(batch, rulings, strict=True)}

    async def _call(self, batch: list[Claim]) -> Sequence[object]:
        call = partial(self.judge, list(batch))
        if inspect.iscoroutinefunction(self.judge):
            reply = call()
        else:  # A plain function may well run a model of its own, and would hold up the loop.
            reply = await asyncio.to_thread(call)
        rulings = await reply if inspect.isawaitable(reply) else reply
        if not isinstance(rulings, Sequence) or len(rulings) != len(batch):
            raise NoRulingError("did not give a list with one ruling for each claim")
        return rulings


def _batches(claims: Sequence[Claim], limits: BatchLimits) -> Iterator[list[Claim]]:
    batch: list[Claim] = []
    texts: set[str] = set()
    size = 0
    for claim in claims:
        parts = (claim.text, claim.context, *claim.evidence)
        own = {line for part in parts for line in part.splitlines()}
        if batch and (len(batch) == limits.claims or size + _size(own - texts) > limits.chars):
            yield batch
            batch, texts, size = [], set(), 0
        batch.append(claim)
        size += _size(own - texts)
        texts |= own
    if batch:
        yield batch


def _size(texts: set[str]) -> int:
    return sum(map(len, texts))


def _valid(ruling: object, claim: Claim) -> Ruling | None:
    """The ruling with only the evidence that exists; `None` if it is no ruling at all."""
    if not isinstance(ruling, Ruling) or ruling.verdict not in _VERDICTS:
        return None
    named = ruling.evidence if isinstance(ruling.evidence, Sequence) else ()
    evidence = sorted({n for n in named if type(n) is int and 0 <= n < len(claim.evidence)})
    if ruling.verdict == "supported" and claim.kind == "statement" and not evidence:
        return None
    reason = one_line(ruling.reason, _REASON_CHARS) if isinstance(ruling.reason, str) else None
    return replace(ruling, evidence=evidence, reason=reason or None)
