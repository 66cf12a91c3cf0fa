"""Telling a model on this machine from one beyond it."""

from pydantic_ai.models import Model
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.wrapper import WrapperModel

from pi_web_research.types.urls import host_of, is_loopback


def is_local(model: Model, *, or_at: str | None = None) -> bool:
    """Whether every request stays on this machine, or else goes to the address `or_at`."""
    if isinstance(model, FallbackModel):
        return all(is_local(each, or_at=or_at) for each in model.models)
    if isinstance(model, WrapperModel):
        return is_local(model.wrapped, or_at=or_at)
    if not model.base_url:
        return model.provider is None
    if is_loopback(host_of(model.base_url)):
        # Ollama on this machine passes a model such as `gpt-oss:120b-cloud` on to its service.
        return not model.model_name.endswith((":cloud", "-cloud"))
    return or_at is not None and model.base_url.rstrip("/") == or_at.rstrip("/")
