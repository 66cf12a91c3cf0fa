"""A judge of your own: a small open entailment model, wrapped in one function.

It needs PyTorch and Transformers, which the extra `local` has. The model is a 570 MB download.

    python examples/small_checker.py draft.md
"""

import asyncio
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from transformers import Pipeline, pipeline

from pi_web_research import Claim, Researcher, Ruling

MODEL = "cross-encoder/nli-deberta-v3-small"
SURE = 0.8


@cache
def checker() -> Pipeline:
    return pipeline("text-classification", MODEL, top_k=None, truncation="only_first")


def small_checker(claims: Sequence[Claim]) -> list[Ruling | None]:
    """A plain function is called in a thread, so the model does not hold up the event loop."""
    return [rule_on(claim) for claim in claims]


def rule_on(claim: Claim) -> Ruling | None:
    # This model cannot tell whether a goal was answered. `None` means "no ruling".
    if claim.kind == "answer" or not claim.evidence:
        return None
    # It is at its best on a few sentences, so it reads those that are closest to the statement.
    chosen = claim.closest or range(min(3, len(claim.evidence)))
    premise = " ".join(claim.evidence[index].partition("\n")[2] for index in chosen)
    labels = checker()({"text": premise, "text_pair": claim.text})
    scores = {each["label"]: each["score"] for each in labels}
    if scores["entailment"] >= SURE:
        return Ruling("supported", evidence=chosen)
    if scores["contradiction"] >= SURE:
        return Ruling("contradicted", evidence=chosen)
    # Advice and headings are not stated on any page either, and it cannot tell them from claims.
    return Ruling("not_stated") if claim.needs_support else None


async def main(draft: Path) -> None:
    async with Researcher(judge=small_checker) as researcher:
        print(await researcher.verify(draft))


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1])))
