"""Which model does the research."""

import asyncio
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Literal

import httpx2
from pydantic_ai import ModelMessage, ModelResponse, ModelSettings
from pydantic_ai.exceptions import ModelHTTPError, UserError
from pydantic_ai.models import Model, ModelRequestParameters, infer_model
from pydantic_ai.models.instrumented import InstrumentedModel
from pydantic_ai.models.wrapper import WrapperModel

from pi_web_research.errors import UsageError, missing_extra
from pi_web_research.models.local_server import find_loaded
from pi_web_research.net import tls
from pi_web_research.net.proxies import proxy_for
from pi_web_research.settings import Settings


@dataclass(frozen=True)
class _Vendor:
    cheap_model: str
    variables: tuple[str, ...]
    module: str


# In order of preference. Summing up a few passages needs no frontier model.
_VENDORS = {
    "anthropic": _Vendor("claude-haiku-5-5", ("ANTHROPIC_API_KEY",), "anthropic"),
    "google": _Vendor("gemini-3.8-flash", ("GOOGLE_API_KEY", "GEMINI_API_KEY"), "google.genai"),
    "openai": _Vendor("gpt-5.4-mini", ("OPENAI_API_KEY",), "openai"),
    "openrouter": _Vendor("anthropic/claude-haiku-5.5", ("OPENROUTER_API_KEY",), "openai"),
}
_CHEAP_WORDS = {"haiku", "flash", "mini", "nano", "luna"}
# Not served here, or not for this key. A 429 or a 5xx is a fault that the parent would meet too.
_REFUSALS = (400, 401, 403, 404, 422)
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

    @property
    def name(self) -> str:
        return f"{self.model.system}:{self.model.model_name}"

    @property
    def takes_schema(self) -> bool:
        """Whether the server can hold its output to a JSON schema."""
        return bool(self.model.profile.get("supports_json_schema_output"))

    def reply_tokens(self, needed: int) -> int:
        """A bound for a short reply: a small model can ramble on until its context is full."""
        # Any model may reason unless told not to, and those that do come with a large context.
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

    async def choose(self, parent: Model | None = None) -> ResearchModel | None:
        """The one given, else the saved one, else a cheap one, else the parent's."""
        given, settings, context = self._given, self._settings, None
        if isinstance(given, Model):
            model = given
        elif given and given.lower() == "none":
            return None
        elif settings.model_base_url:
            client = await self._client(settings.model_base_url)
            loaded = await find_loaded(client, settings.model_base_url, given)
            model, context = await self._make(loaded.name), loaded.context
        elif name := given or (None if parent else cheap_model_name(settings)):
            model = await self._make(name)
        elif parent:
            model = self._beside(parent)
        else:
            return None
        return ResearchModel(
            model,
            strategy=settings.strategy or ("guided" if settings.model_base_url else "agent"),
            context=settings.context_size or context or model.context_window or _HOSTED_CONTEXT,
            settings=model_settings(settings),
        )

    async def aclose(self) -> None:
        await self._exits.aclose()

    def _beside(self, parent: Model) -> Model:
        if id(parent) not in self._cheap:
            if (cheap := cheap_sibling(parent)) is None:
                return parent
            self._cheap = {id(parent): CheapFirst(cheap, parent)}
        return self._cheap[id(parent)]

    async def _make(self, name: str) -> Model:
        async with self._making:
            if name not in self._made:
                # A vendor's SDK takes up to a second to import.
                model = await asyncio.to_thread(_build, name, self._settings, self._server_client)
                self._made[name] = await self._exits.enter_async_context(model)
        return self._made[name]

    async def _client(self, base_url: str) -> httpx2.AsyncClient:
        async with self._making:
            if self._server_client is None:
                client = await asyncio.to_thread(_server_client, base_url, self._settings)
                self._server_client = await self._exits.enter_async_context(client)
        return self._server_client


class CheapFirst(WrapperModel):
    """A vendor's cheap model until the endpoint refuses it, and from then on the parent's."""

    def __init__(self, cheap: Model, parent: Model) -> None:
        super().__init__(cheap)
        self._parent = parent

    async def request(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
    ) -> ModelResponse:
        model = self.wrapped
        try:
            return await model.request(messages, model_settings, model_request_parameters)
        except ModelHTTPError as error:
            if model is self._parent or error.status_code not in _REFUSALS:
                raise
        self.wrapped = self._parent
        return await self.wrapped.request(messages, model_settings, model_request_parameters)


def cheap_model_name(settings: Settings) -> str | None:
    """The cheap model of the first vendor whose key is set and whose SDK is installed."""
    for name, vendor in _VENDORS.items():
        if any(map(settings.variable, vendor.variables)) and _installed(vendor.module):
            return f"{name}:{vendor.cheap_model}"
    return None


def cheap_sibling(parent: Model) -> Model | None:
    """The vendor's cheap model on the parent's own connection, when it has a cheaper one."""
    if isinstance(parent, InstrumentedModel):
        parent = parent.wrapped
    # Any other wrapper, such as a rate limit, is the developer's choice and has to stay in the way.
    if isinstance(parent, WrapperModel) or not parent.provider or parent.system not in _VENDORS:
        return None
    if _CHEAP_WORDS & set(parent.model_name.lower().split("-")):
        return None
    same_kind: Callable[..., Model] = type(parent)
    try:
        name = _VENDORS[parent.system].cheap_model
        return same_kind(name, provider=parent.provider, settings=parent.settings)
    except TypeError:  # A subclass with a constructor of its own.
        return None


def model_settings(settings: Settings) -> ModelSettings:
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
    if body:
        chosen["extra_body"] = body
    return chosen


def _installed(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ModuleNotFoundError:
        return False


def _server_key(settings: Settings) -> str:
    # Never empty: the SDK would fill in OPENAI_API_KEY, and send it to this server.
    return (settings.model_api_key and settings.model_api_key.get_secret_value()) or "none"


def _server_client(base_url: str, settings: Settings) -> httpx2.AsyncClient:
    return httpx2.AsyncClient(
        headers={"authorization": f"Bearer {_server_key(settings)}"},
        proxy=proxy_for(base_url, settings),
        verify=tls.context(),
        trust_env=False,
        timeout=httpx2.Timeout(None, connect=5),  # The run's deadline bounds the wait for a reply.
    )


def _build(name: str, settings: Settings, server_client: httpx2.AsyncClient | None) -> Model:
    if server_client:
        return _served(name, settings, server_client)
    try:
        return infer_model(name)
    except ImportError as error:
        vendor = name.partition(":")[0].partition("-")[0]
        if vendor in _VENDORS:
            raise missing_extra(vendor, f"The model {name!r}") from error
        raise UsageError(f"The model {name!r} needs a package. {error}") from error
    except (UserError, ValueError) as error:
        raise UsageError(
            f"The model {name!r} cannot be used: {str(error).rstrip('.')}. "
            "A model is named as in `anthropic:claude-haiku-5-5`, or is `none`."
        ) from error


def _served(name: str, settings: Settings, client: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider

    provider = OpenAIProvider(
        base_url=settings.model_base_url, api_key=_server_key(settings), http_client=client
    )
    profile = OpenAIModelProfile(
        supports_json_schema_output=True,
        openai_chat_supports_max_completion_tokens=False,
    )
    return OpenAIChatModel(name, provider=provider, profile=profile)
