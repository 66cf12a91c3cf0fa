"""Telling a model on this machine from one beyond it."""

from pydantic_ai.models import Model
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.wrapper import WrapperModel

from pi_web_research.types.urls import host_of, is_loopback


def is_local(model: Model) -> bool:
    """Whether every request goes to a loopback address, or stays in this process."""
    if isinstance(model, FallbackModel):
        return all(map(is_local, model.models))
    if isinstance(model, WrapperModel):
        return is_local(model.wrapped)
    if model.base_url:
        return is_loopback(host_of(model.base_url))
    return model.provider is None
