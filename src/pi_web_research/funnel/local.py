"""The classifier `local`: a model on this machine reorders passages, within its share of time."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from math import inf

from pi_web_research.config.settings import Settings
from pi_web_research.funnel.questions import reordered
from pi_web_research.funnel.selection import LOCAL
from pi_web_research.models.local.access import LocalModel, OnDownload
from pi_web_research.models.local.process import ModelError, Pair
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.blocks import plain_text
from pi_web_research.types.page import Passage
from pi_web_research.types.report import ClassifierCalls
from pi_web_research.types.request import Depth

RERANK_SECONDS = {"quick": 1.2, "deep": 4.0, "report": 20.0}
"""The CPU time that a run's reranker has."""
# One reranking may use this share of the CPU time that is left, so later reads still get some.
_RERANK_SHARE = 0.75
# Reciprocal rank fusion: the constant added to each rank, and the weight of the model's ranking,
# where that of word matching is 1.
_RANK_OFFSET, _MODEL_WEIGHT = 5, 1.5
# A longer query would leave the model little room for the passage.
_QUERY_CHARS = 300


class LocalClassifier:
    """One run's reranker. A model's fault never raises: the passages keep their order."""

    name = LOCAL

    def __init__(
        self,
        settings: Settings,
        depth: Depth = "quick",
        time_left: Callable[[], float] = lambda: inf,
        on_download: OnDownload | None = None,
    ) -> None:
        self.model = LocalModel("reranker", settings, on_download)
        self.calls = ClassifierCalls()
        self.last_error: str | None = None
        self._time_left = time_left
        self._rerank_seconds = RERANK_SECONDS[depth]
        self._has_waited = False
        self._scores: dict[Pair, float | str] = {}
        self._reasons: dict[str, None] = {}

    async def rerank(self, goal: str, passages: Sequence[Passage]) -> Sequence[Passage]:
        """The passages, most useful first. Those that its CPU time did not reach stay in place."""
        if len(passages) < 2:
            return passages
        scores: dict[int, float] = {}
        # If the model was not ready for this run's first reranking, do not wait for it again.
        seconds = 0 if self._has_waited and self.model.is_loading else self._time_left()
        self._has_waited = True
        try:
            async with asyncio.timeout(None if seconds == inf else seconds):
                await self._score_into(scores, one_line(goal, _QUERY_CHARS), passages)
        except ModelError as error:
            self.calls.failed += 1
            self._fall_back(f"{self.model.name} {error}")
        except TimeoutError:
            self.calls.failed += 1
            self._fall_back(self.model.lateness())
        else:
            self.calls.succeeded += 1
        return reordered(passages, _with_word_ranks(scores))

    async def _score_into(
        self, scores: dict[int, float], query: str, passages: Sequence[Passage]
    ) -> None:
        stop_at, refusal = self._rerank_seconds * (1 - _RERANK_SHARE), None
        for index, passage in enumerate(passages):
            if self._rerank_seconds <= stop_at:
                break
            pair = query, f"{passage.heading}\n{plain_text(passage.blocks)}"
            if pair not in self._scores:
                score = await self.model.score(*pair)
                self._scores[pair] = score.value
                self._rerank_seconds -= score.seconds
            if isinstance(value := self._scores[pair], str):
                refusal = value
            else:
                scores[index] = value
        # A stray passage of names or code that looks foreign is not worth a warning.
        if refusal and not scores:
            self._fall_back(refusal)

    def _fall_back(self, reason: str) -> None:
        self.calls.fell_back += 1
        self._reasons[one_line(f"the reranker {reason}", 300)] = None
        self.last_error = "; ".join(self._reasons)


def _with_word_ranks(scores: Mapping[int, float]) -> dict[int, float]:
    """The model's ranking fused with the order in which word matching gave the passages.

    By itself, so small a model does no better on manuals than word matching does.
    """
    by_model = sorted(scores, key=lambda index: -scores[index])
    return {
        index: _MODEL_WEIGHT / (_RANK_OFFSET + rank) + 1 / (_RANK_OFFSET + index)
        for rank, index in enumerate(by_model)
    }
