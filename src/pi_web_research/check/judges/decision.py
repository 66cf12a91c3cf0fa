"""A hosted decision model as the judge. It gives the probability that a statement follows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf

from pi_web_research.check.judges.scoring import premise, ruling_by_score
from pi_web_research.check.judging import OVER_THE_CAP, NoRulingError
from pi_web_research.funnel.classifier import MaySpend
from pi_web_research.funnel.model import ClassifierError, ClassifierModel
from pi_web_research.funnel.questions import ItemQuestion, Task, batches
from pi_web_research.types.judging import Claim, Ruling

_QUESTION = ItemQuestion("Does the cited text state or directly imply what the statement claims?")


@dataclass(frozen=True)
class DecisionJudge:
    """It cannot say `no_claim`, or whether the goal was answered."""

    model: ClassifierModel
    may_spend: MaySpend

    async def rule(self, claims: Sequence[Claim]) -> list[Ruling | None]:
        asked = [claim for claim in claims if claim.evidence]
        items = [{"statement": c.text, "cited_text": premise(c.evidence)} for c in asked]
        task, rulings = Task({"supported": _QUESTION}, items), {}
        for group in batches(task, self.model.max_tokens, self.model.max_questions):
            part = replace(task, items=[items[index] for index in group])
            if not self.may_spend(part.tokens(), 0.0):
                raise NoRulingError(OVER_THE_CAP)
            try:
                answers = await self.model.ask(part, inf)
            except ClassifierError as error:
                raise NoRulingError(f"failed: {error}") from None
            for claim, answer in zip((asked[index] for index in group), answers, strict=True):
                if answer:
                    follows = float(answer["supported"])
                    rulings[claim] = ruling_by_score(claim, follows)
        return [rulings.get(claim) for claim in claims]
