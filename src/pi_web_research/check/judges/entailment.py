"""The judge `local`: an entailment model on this machine reads each statement in turn."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from pi_web_research.check.judges.scoring import premise, ruling_by_score, shared_terms
from pi_web_research.check.judging import BatchLimits, NoRulingError
from pi_web_research.models.local.access import LocalModel
from pi_web_research.models.local.process import ModelError
from pi_web_research.types.judging import Claim, Ruling

LIMITS = BatchLimits(claims=1, at_once=1)
"""The model takes one statement at a time, so at the deadline only one is lost."""

# With a statement, about the 512 tokens that such models were trained on.
_PREMISE_CHARS = 1_500


@dataclass(frozen=True)
class EntailmentJudge:
    """It cannot say `no_claim`, or whether the goal was answered."""

    model: LocalModel

    async def rule(self, claims: Sequence[Claim]) -> list[Ruling | None]:
        return [await self._rule_on(claim) for claim in claims]

    async def _rule_on(self, claim: Claim) -> Ruling | None:
        if not claim.evidence:
            return None
        text = await asyncio.to_thread(condensed, claim)
        try:
            score = await self.model.score(text, claim.text)
        except ModelError as error:
            raise NoRulingError(f"could not use {self.model.name}, which {error}") from None
        if isinstance(score.value, str):
            raise NoRulingError(score.value)
        return ruling_by_score(claim, score.value, score.contradiction)


def condensed(claim: Claim) -> str:
    """All the evidence if it is short; else the sentences nearest to the statement.

    One premise, unlike a window for each part, can bear out a statement that joins two passages.
    """
    shared = shared_terms(claim)
    holders = Counter(term for found in shared for term in found)
    own = [0.0, *(sum(1 / holders[term] for term in found) for found in shared), 0.0]
    # A sentence often leaves its subject, or its value, to the one beside it.
    worth = [own[n + 1] + max(own[n], own[n + 2]) / 2 for n in range(len(shared))]
    chosen: list[int] = []
    for n in sorted(range(len(shared)), key=lambda n: (n not in claim.closest, -worth[n])):
        tried = sorted([*chosen, n])
        if not chosen or len(premise([claim.evidence[i] for i in tried])) <= _PREMISE_CHARS:
            chosen = tried
    return premise([claim.evidence[n] for n in chosen])
