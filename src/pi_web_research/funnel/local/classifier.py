"""One run's use of the local models: within its time, and saying what was left to the rules."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from importlib.util import find_spec
from math import inf

from pi_web_research.config.settings import Settings
from pi_web_research.funnel.local.premises import condensed
from pi_web_research.funnel.questions import reordered
from pi_web_research.funnel.selection import LOCAL
from pi_web_research.models.local.process import ModelError, ModelProcess, Pair, Role, shared_model
from pi_web_research.net.proxies import proxy_for
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.blocks import plain_text
from pi_web_research.types.errors import missing_extra
from pi_web_research.types.page import Passage
from pi_web_research.types.report import ClassifierCalls
from pi_web_research.types.request import Depth

PACKAGES = ("torch", "transformers", "py3langid")
RERANK_SECONDS = {"quick": 1.2, "deep": 4.0, "report": 20.0}
"""The CPU time that a run's reranker has."""
# Of what is left, what one reranking may spend: the first matters most, but is not the last.
_RERANK_SHARE = 0.75
# A longer query would leave the model little room for the passage.
_QUERY_CHARS = 300
_POLL_SECONDS, _TELL_EVERY_SECONDS = 0.05, 2.0
_HUB = "https://huggingface.co"

OnDownload = Callable[[str], Awaitable[object]]


class LocalClassifier:
    """Reranks passages and judges statements. A model's fault never raises: rules stand in."""

    name = LOCAL
    # Such a model calls much that is true "neutral", so only a low score counts against a
    # statement; and it is weaker on figures than the rules, so only near certainty overrules them.
    fails_below = 0.2
    rescues_above: float | None = 0.98

    def __init__(
        self,
        settings: Settings,
        depth: Depth = "quick",
        time_left: Callable[[], float] = lambda: inf,
        on_download: OnDownload | None = None,
    ) -> None:
        require_extra()
        self.calls = ClassifierCalls()
        self.last_error: str | None = None
        self._names = {"judge": settings.local_judge, "reranker": settings.local_reranker}
        self._environment = _environment(settings)
        self._time_left = time_left
        self._on_download = on_download
        self._rerank_seconds = RERANK_SECONDS[depth]
        self._models: dict[Role, ModelProcess] = {}
        self._waited_for: set[Role] = set()
        self._scores: dict[tuple[Role, Pair], float | str] = {}
        self._reasons: dict[str, None] = {}

    async def rerank(self, goal: str, passages: Sequence[Passage]) -> Sequence[Passage]:
        """The passages, most useful first. Those that its CPU time did not reach stay in place."""
        if len(passages) < 2:
            return passages
        query = one_line(goal, _QUERY_CHARS)
        scores: dict[int, float] = {}
        refusal = None
        async with self._using("reranker") as model:
            await self._loaded(model)
            stop_at = self._rerank_seconds * (1 - _RERANK_SHARE)
            for index, passage in enumerate(passages):
                if self._rerank_seconds <= stop_at:
                    break
                text = f"{passage.heading}\n{plain_text(passage.blocks)}"
                if isinstance(score := await self._score(model, (query, text)), str):
                    refusal = score
                else:
                    scores[index] = score
            # A stray passage of names or code that looks foreign is not worth a warning.
            if refusal and not scores:
                self._fall_back(f"the reranker {refusal}")
        return reordered(passages, scores)

    async def supports(self, pairs: Sequence[Pair]) -> Sequence[float | None]:
        """For each statement and its cited text, how likely it follows; `None` if unjudged."""
        scores: list[float | None] = [None] * len(pairs)
        if not pairs:
            return scores
        async with self._using("judge") as model:
            await self._loaded(model)
            for index, (statement, cited) in enumerate(pairs):
                premise = await asyncio.to_thread(condensed, cited, statement)
                if isinstance(score := await self._score(model, (premise, statement)), str):
                    self._fall_back(f"the judge {score}")
                else:
                    scores[index] = score
        return scores

    async def start(self, role: Role) -> ModelProcess:
        """Begin to load a model, unless an earlier run has, without waiting for it."""
        if role not in self._models:
            self._models[role] = await asyncio.to_thread(
                shared_model, role, self._names[role], self._environment
            )
        return self._models[role]

    async def _score(self, model: ModelProcess, pair: Pair) -> float | str:
        """Remembered, since a corrected answer repeats most of its statements."""
        if (key := (model.role, pair)) not in self._scores:
            score = await model.score(*pair)
            self._scores[key] = score.value
            if model.role == "reranker":
                self._rerank_seconds -= score.seconds
        return self._scores[key]

    @asynccontextmanager
    async def _using(self, role: Role) -> AsyncIterator[ModelProcess]:
        """Ends the block when time is up or the model fails, and notes why."""
        model, seconds = await self.start(role), self._time_left()
        try:
            async with asyncio.timeout(None if seconds == inf else seconds):
                yield model
        except ModelError as error:
            self.calls.failed += 1
            self._fall_back(f"the {role} {model.name} {error}")
        except TimeoutError:
            self.calls.failed += 1
            self._fall_back(_lateness(model))
        else:
            self.calls.succeeded += 1

    async def _loaded(self, model: ModelProcess) -> None:
        """Wait for the model, showing its download. A run waits in vain only once."""
        tell_at, clock = 0.0, asyncio.get_running_loop().time
        if model.role in self._waited_for and not (model.is_loaded or model.error):
            raise TimeoutError
        try:
            while not (model.is_loaded or model.error):
                if self._on_download and model.download and clock() >= tell_at:
                    tell_at = clock() + _TELL_EVERY_SECONDS
                    await self._on_download(f"{model.name}: {model.download}")
                await asyncio.sleep(_POLL_SECONDS)
        finally:
            self._waited_for.add(model.role)
        if model.error:
            raise ModelError(model.error)

    def _fall_back(self, reason: str) -> None:
        self.calls.fell_back += 1
        self._reasons[one_line(reason, 300)] = None
        self.last_error = "; ".join(self._reasons)


def require_extra() -> None:
    """Raise `UsageError` unless the extra `local` is installed. It imports none of it."""
    if not all(map(find_spec, PACKAGES)):
        raise missing_extra("local", "The classifier `local`")


async def trial_fault(settings: Settings, on_download: OnDownload) -> str | None:
    """Why the models cannot be used, or `None`. It waits for their downloads, however long."""
    local = LocalClassifier(settings, on_download=on_download)
    sentences = ["The library opens at nine.", "The garden is closed in winter."]
    await local.rerank("When does it open?", [Passage(1, sentences[0]), Passage(2, sentences[1])])
    await local.supports([(sentences[0], " ".join(sentences))])
    return local.last_error


def _lateness(model: ModelProcess) -> str:
    if model.download:
        return (
            f"the {model.role} was still downloading ({model.download}), which starts over "
            f"if this program ends first; to get it beforehand, run `hf download {model.name}`"
        )
    return f"the {model.role} {'ran out of time' if model.is_loaded else 'was still loading'}"


def _environment(settings: Settings) -> dict[str, str]:
    """The variables by which the hub's client follows our settings."""
    if settings.offline:
        return {"HF_HUB_OFFLINE": "1"}
    if settings.proxy and (proxy := proxy_for(_HUB, settings)):
        variables = {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": ""}
        return variables | {name.upper(): value for name, value in variables.items()}
    return {}
