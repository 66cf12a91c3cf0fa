"""One run's use of a model on this machine: starting it, and waiting for its download."""

import asyncio
from collections.abc import Awaitable, Callable
from importlib.util import find_spec

from pi_web_research.config.settings import Settings
from pi_web_research.models.local.process import ModelError, ModelProcess, shared_model
from pi_web_research.models.local.worker import Role, Score
from pi_web_research.net.proxies import proxy_for
from pi_web_research.types.errors import missing_extra

PACKAGES = ("torch", "transformers", "py3langid")
_POLL_SECONDS, _TELL_EVERY_SECONDS = 0.05, 2.0
_HUB = "https://huggingface.co"

OnDownload = Callable[[str], Awaitable[object]]


class LocalModel:
    """The local judge or reranker. Its process serves every run until the program exits."""

    def __init__(
        self, role: Role, settings: Settings, on_download: OnDownload | None = None
    ) -> None:
        require_extra("The judge `local`" if role == "judge" else "The classifier `local`")
        self.name = settings.local_judge if role == "judge" else settings.local_reranker
        self._role = role
        self._environment = _environment(settings)
        self._on_download = on_download
        self._process: ModelProcess | None = None

    @property
    def is_loading(self) -> bool:
        return not (self._process and (self._process.is_loaded or self._process.error))

    async def start(self) -> ModelProcess:
        """Begin to load the model, unless an earlier run has, without waiting for it."""
        if self._process is None:
            self._process = await asyncio.to_thread(
                shared_model, self._role, self.name, self._environment
            )
        return self._process

    async def score(self, first: str, second: str) -> Score:
        """Waits for the model to load, showing its download. Raises `ModelError`."""
        process = await self.start()
        tell_at, clock = 0.0, asyncio.get_running_loop().time
        while self.is_loading:
            if self._on_download and process.download and clock() >= tell_at:
                tell_at = clock() + _TELL_EVERY_SECONDS
                await self._on_download(f"{self.name}: {process.download}")
            await asyncio.sleep(_POLL_SECONDS)
        if process.error:
            raise ModelError(process.error)
        return await process.score(first, second)

    def lateness(self) -> str:
        """Why time ran out, in words that fit after "the judge" or "the reranker"."""
        if self._process and self._process.download:
            return (
                f"was still downloading ({self._process.download}), which starts over if this "
                f"program ends first; to get it beforehand, run `hf download {self.name}`"
            )
        return "was still loading" if self.is_loading else "ran out of time"


def require_extra(subject: str = "The classifier `local`") -> None:
    """Raise `UsageError` unless the extra `local` is installed. It imports none of it."""
    if not all(map(find_spec, PACKAGES)):
        raise missing_extra("local", subject)


async def trial_fault(
    settings: Settings, on_download: OnDownload, roles: tuple[Role, ...] = ("reranker", "judge")
) -> str | None:
    """Why the models cannot be used, or `None`. It waits for their downloads, however long."""
    faults = []
    for role in roles:
        model = LocalModel(role, settings, on_download)
        try:
            await model.score("The library opens at nine.", "The library opens in the morning.")
        except ModelError as error:
            faults.append(f"the {role} {model.name} {error}")
    return "; ".join(faults) or None


def _environment(settings: Settings) -> dict[str, str]:
    """The variables by which the hub's client follows our settings."""
    if settings.offline:
        return {"HF_HUB_OFFLINE": "1"}
    if settings.proxy and (proxy := proxy_for(_HUB, settings)):
        variables = {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": ""}
        return variables | {name.upper(): value for name, value in variables.items()}
    return {}
