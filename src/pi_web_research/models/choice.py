"""Which model does the research."""

import asyncio
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import Literal

import httpx2
from pydantic_ai import ModelSettings
from pydantic_ai.models import Model

from pi_web_research.concurrency.imports import load_in_thread
from pi_web_research.config.settings import Settings
from pi_web_research.models.building import build, server_client
from pi_web_research.models.cheap import CheapFirst, cheap_model_name, cheap_sibling
from pi_web_research.models.local_server import find_loaded
from pi_web_research.models.offline import is_local
from pi_web_research.types.errors import UsageError
from pi_web_research.types.urls import host_of, is_loopback

# Every hosted chat model has at least this many tokens of context.
_HOSTED_CONTEXT = 32_000
_SMALL_CONTEXT, _REASONING_TOKENS = 8_192, 3_000


@dataclass(frozen=True)
class ResearchModel:
    """A model, and how to use it."""

    model: Model
    strategy: Literal["agent", "guided"]
    context: int
    settings: ModelSettings

    @classmethod
    def as_it_is(cls, model: Model) -> "ResearchModel":
        """A model, such as a judge, to which the research model's settings do not apply."""
        context = model.context_window or (_SMALL_CONTEXT if is_local(model) else _HOSTED_CONTEXT)
        return cls(model, "agent", context, ModelSettings())

    @property
    def name(self) -> str:
        return f"{self.model.system}:{self.model.model_name}"

    @property
    def takes_schema(self) -> bool:
        """Whether the server can hold its output to a JSON schema."""
        return bool(self.model.profile.get("supports_json_schema_output"))

    def reply_tokens(self, needed: int) -> int:
        """A bound for a short reply: a small model can ramble on until its context is full."""
        # Reasoning counts against the bound. Unless the settings say, we assume that a model with a
        # large context reasons, and that one with a small context does not.
        reasons = self.settings.get("thinking", self.context > _SMALL_CONTEXT)
        return needed + (min(self.context // 4, _REASONING_TOKENS) if reasons else 0)


class Models:
    """Chooses each run's model, and owns the connections of those that it made."""

    def __init__(self, given: Model | str | None, settings: Settings) -> None:
        self._given = given or settings.model
        self._settings = settings
        self._made: dict[str, Model] = {}
        self._cheap: dict[int, CheapFirst] = {}
        self._server_client: httpx2.AsyncClient | None = None
        self._making = asyncio.Lock()
        self._exits = AsyncExitStack()

    @property
    def is_none(self) -> bool:
        """Whether the user asked for no model."""
        return isinstance(self._given, str) and self._given.lower() == "none"

    async def choose(
        self, parent: Model | None = None, *, only_local: bool = False
    ) -> ResearchModel | None:
        """The one given, else the saved one, else a cheap one, else the parent's.

        Offline or with `only_local`, a model beyond this machine is passed over, even one that
        lacks its key.
        """
        if not (self._settings.offline or only_local):
            return await self._choose(parent)
        address = self._settings.model_base_url
        if address and not isinstance(self._given, Model) and not is_loopback(host_of(address)):
            return None
        try:
            chosen = await self._choose(parent)
        except UsageError:
            if address:
                raise
            return None
        return chosen if chosen and is_local(chosen.model) else None

    async def _choose(self, parent: Model | None) -> ResearchModel | None:
        given, settings, loaded = self._given, self._settings, None
        if isinstance(given, Model):
            model = given
        elif self.is_none:
            return None
        elif settings.model_base_url:
            client = await self._client(settings.model_base_url)
            loaded = await find_loaded(client, settings.model_base_url, given)
            model = await self._make(loaded.name)
        elif name := given or (None if parent else cheap_model_name(settings)):
            model = await self._make(name)
        elif parent:
            model = self.beside(parent)
        else:
            return None
        strategy = settings.strategy or ("guided" if settings.model_base_url else "agent")
        context = loaded.context if loaded else model.context_window
        return ResearchModel(
            model,
            strategy=strategy,
            context=settings.context_size or context or _HOSTED_CONTEXT,
            settings=model_settings(settings, model, strategy, bool(loaded and loaded.is_ollama)),
        )

    async def aclose(self) -> None:
        await self._exits.aclose()

    def beside(self, parent: Model) -> Model:
        """The cheap model at the parent's endpoint, or else the parent's own."""
        if id(parent) not in self._cheap:
            if (cheap := cheap_sibling(parent)) is None:
                return parent
            self._cheap = {id(parent): CheapFirst(cheap, parent)}
        return self._cheap[id(parent)]

    async def _make(self, name: str) -> Model:
        async with self._making:
            if name not in self._made:
                # A vendor's SDK takes up to a second to import.
                model = await load_in_thread(build, name, self._settings, self._server_client)
                self._made[name] = await self._exits.enter_async_context(model)
        return self._made[name]

    async def _client(self, base_url: str) -> httpx2.AsyncClient:
        async with self._making:
            if self._server_client is None:
                client = await asyncio.to_thread(server_client, base_url, self._settings)
                self._server_client = await self._exits.enter_async_context(client)
        return self._server_client


def model_settings(
    settings: Settings, model: Model, strategy: str, is_ollama: bool
) -> ModelSettings:
    """What the settings add to each request."""
    chosen = ModelSettings()
    if settings.temperature is not None or settings.model_base_url:
        chosen["temperature"] = settings.temperature or 0.0
    if settings.reasoning is not None:
        chosen["thinking"] = settings.reasoning
    body = dict(settings.extra_body)
    if settings.model_base_url and settings.reasoning is not None:
        # Local servers switch reasoning in the chat template, which pydantic-ai knows nothing of.
        body.setdefault("chat_template_kwargs", {"enable_thinking": bool(settings.reasoning)})
        if isinstance(settings.reasoning, str):
            body.setdefault("reasoning_effort", settings.reasoning)
    # Ollama's models think unasked, and that counts against the guided strategy's short replies.
    if is_ollama and not settings.reasoning and (strategy == "guided" or "thinking" in chosen):
        body.setdefault("reasoning_effort", "none")
    # Anthropic caches a prompt only when asked, and each turn sends all the passages again.
    if strategy == "agent" and "claude" in model.model_name:
        chosen["cache"] = True
    if body:
        chosen["extra_body"] = body
    return chosen
