"""What the judges share that give a probability, and can neither name evidence nor say why."""

from collections.abc import Sequence
from itertools import groupby

from pi_web_research.text.cleaning import one_line
from pi_web_research.text.words import terms
from pi_web_research.types.judging import Claim, Ruling

_PASSES_FROM = 0.5
# Such a model is weaker on figures than the rules are, so only near certainty overrules them.
_OVERRULES_FROM = 0.98
_CONTRADICTS_FROM = 0.9


def premise(evidence: Sequence[str]) -> str:
    """The evidence as one text, in which each page and heading is named once."""
    parts = (each.partition("\n") for each in evidence)
    return "\n".join(
        f"{place}\n{' '.join(one_line(sentence) for _, _, sentence in group)}"
        for place, group in groupby(parts, lambda part: part[0])
    )


def shared_terms(claim: Claim) -> list[set[str]]:
    """For each piece of evidence, the statement's terms that it has, leaving its headings aside."""
    wanted = set(terms(claim.text))
    return [wanted.intersection(terms(each.partition("\n")[2])) for each in claim.evidence]


def ruling_by_score(claim: Claim, follows: float, contradicts: float = 0.0) -> Ruling | None:
    """The ruling for the probabilities that the claim follows, and that it is contradicted."""
    if not (closest := claim.closest):
        counts = [len(each) for each in shared_terms(claim)]
        closest = [counts.index(max(counts))]
    if follows >= (_OVERRULES_FROM if claim.objection else _PASSES_FROM):
        return Ruling("supported", closest)
    if claim.objection:  # The rules then fail it, and say why.
        return None
    if contradicts >= _CONTRADICTS_FROM:
        return Ruling("contradicted", closest)
    return Ruling("not_stated") if claim.needs_support else None
