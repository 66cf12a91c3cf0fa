"""Each vendor's cheap model."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec

from pydantic_ai import ModelMessage, ModelResponse, ModelSettings
from pydantic_ai.exceptions import ModelHTTPError, ModelRequestRejectedError, UserError
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.models.instrumented import InstrumentedModel
from pydantic_ai.models.wrapper import WrapperModel

from pi_web_research.config.settings import Settings


@dataclass(frozen=True)
class _Vendor:
    cheap_model: str
    variables: tuple[str, ...]
    module: str


# In order of preference. Summing up a few passages needs no frontier model.
VENDORS = {
    "anthropic": _Vendor("claude-haiku-5-5", ("ANTHROPIC_API_KEY",), "anthropic"),
    "google": _Vendor(
        "gemini-3.5-flash-lite", ("GOOGLE_API_KEY", "GEMINI_API_KEY"), "google.genai"
    ),
    "openai": _Vendor("gpt-6-luna", ("OPENAI_API_KEY",), "openai"),
    "openrouter": _Vendor("anthropic/claude-haiku-5.5", ("OPENROUTER_API_KEY",), "openai"),
}
_CHEAP_WORDS = {"haiku", "flash", "mini", "nano", "luna"}
# These mean that the endpoint does not serve the cheap model, or not for this key. After a 429 or a
# 5xx, switching to the parent's model would not help.
_REFUSALS = (400, 401, 403, 404, 422)
# Model settings that suit only the parent's own model and task.
_PARENTS_OWN = re.compile(
    r"thinking|reasoning|effort|max_tokens|cached_content|stop_sequences|tool_choice|prediction"
    r"|previous_response|conversation|container|native_tools"
)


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
        except (ModelHTTPError, ModelRequestRejectedError, UserError) as error:
            is_fault = isinstance(error, ModelHTTPError) and error.status_code not in _REFUSALS
            if model is self._parent or is_fault:
                raise
        self.wrapped = self._parent
        return await self.wrapped.request(messages, model_settings, model_request_parameters)


def cheap_model_name(settings: Settings) -> str | None:
    """The cheap model of the first vendor whose key is set and whose SDK is installed."""
    for name, vendor in VENDORS.items():
        if any(map(settings.variable, vendor.variables)) and _installed(vendor.module):
            return f"{name}:{vendor.cheap_model}"
    return None


def cheap_sibling(parent: Model) -> Model | None:
    """The vendor's cheap model on the parent's own connection, when it has a cheaper one."""
    if isinstance(parent, InstrumentedModel):
        parent = parent.wrapped
    # Any other wrapper, such as a rate limit, is the developer's choice, and must not be bypassed.
    if isinstance(parent, WrapperModel) or not parent.provider or parent.system not in VENDORS:
        return None
    if _CHEAP_WORDS & set(parent.model_name.lower().split("-")):
        return None
    same_kind: Callable[..., Model] = type(parent)
    try:
        name = VENDORS[parent.system].cheap_model
        return same_kind(name, provider=parent.provider, settings=_settings_beside(parent))
    except TypeError:  # A subclass with a constructor of its own.
        return None


def _settings_beside(parent: Model) -> dict[str, object]:
    """The parent's settings, without those that were chosen for its model and its task."""
    kept = {k: v for k, v in (parent.settings or {}).items() if not _PARENTS_OWN.search(k)}
    # OpenAI's Chat Completions refuse tools while a model reasons. The cheap one does by default.
    is_chat = parent.system == "openai" and _is_chat_completions(parent)
    return kept | ({"thinking": False} if is_chat else {})


def _is_chat_completions(model: Model) -> bool:
    from pydantic_ai.models.openai import OpenAIChatModel

    return isinstance(model, OpenAIChatModel)


def _installed(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ModuleNotFoundError:
        return False
