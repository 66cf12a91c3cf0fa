"""Building a classifier's model from settings. It imports SDKs, so it runs in a thread."""

import inspect
from typing import Any

import httpx2
from pydantic_ai.exceptions import UserError
from pydantic_ai.models import infer_model
from pydantic_ai.providers import Provider, infer_provider, infer_provider_class

from pi_web_research.config.settings import Key, Settings
from pi_web_research.funnel.model import ClassifierModel
from pi_web_research.funnel.selection import (
    CHOICES,
    RESEARCH_MODEL,
    ClassifierChoice,
    address_of,
    key_variable,
    vendor_of,
)
from pi_web_research.models.choice import ResearchModel
from pi_web_research.net.clients import trusted_client
from pi_web_research.net.proxies import proxy_for
from pi_web_research.types.errors import UsageError
from pi_web_research.types.urls import is_http

# Without an address, an SDK may take one from the environment, which isolated settings forbid.
_USUAL_ADDRESSES = {
    "anthropic": "https://api.anthropic.com",
    "openai": "https://api.openai.com/v1",
    "openrouter": "https://openrouter.ai/api/v1",
    "typesafe": "https://api.typesafe.ai",
}
_ADDRESS_VARIABLES = {"cloudflare": "CLOUDFLARE_ACCOUNT_ID", "system-one": "SYSTEM_ONE_BASE_URL"}
# Known to accept an httpx2 client, which is how the `proxy` setting reaches them.
_TAKE_OUR_CLIENT = (*_USUAL_ADDRESSES, *_ADDRESS_VARIABLES)


def build_model(
    selection: ClassifierChoice, settings: Settings, research: ResearchModel | None
) -> ClassifierModel:
    """The model that a selection names. No request is made."""
    name = selection.name or ""
    if research and name == RESEARCH_MODEL:
        return ClassifierModel(
            research.model, context_size=research.context, model_settings=research.settings
        )
    if research and selection.shares_provider and (shared := research.model.provider):
        return ClassifierModel(infer_model(name, lambda _: shared))
    return named_model(name, settings, "classifier")


def named_model(name: str, settings: Settings, role: str) -> ClassifierModel:
    """A model by its pydantic-ai name, with the settings' key, address and proxy for its vendor."""
    try:
        return _named(name, settings)
    except (UserError, ImportError, ValueError) as error:
        raise UsageError(f"Cannot use the {role} {name!r}: {str(error).rstrip('.')}.") from None


def _named(name: str, settings: Settings) -> ClassifierModel:
    prefix, _, model_name = name.partition(":")
    if not (prefix and model_name):
        raise ValueError(f"use {CHOICES}")
    kind = infer_provider_class(prefix)
    vendor = vendor_of(name)
    variables = kind.credential_env_vars or (key_variable(vendor),)
    key = next(filter(None, (settings.key(vendor, variable) for variable in variables)), None)
    address = address_of(vendor, settings)
    if not address and vendor in _ADDRESS_VARIABLES:
        need = _fix(settings, _ADDRESS_VARIABLES[vendor], "base_urls", vendor)
        raise ValueError(f"it has no address; {need}")
    if address and not is_http(address):
        raise ValueError("its address should start with http:// or https://")
    if not key and _needs_key(kind, vendor, address, settings):
        raise ValueError(f"it has no key; {_fix(settings, variables[0], 'api_keys', vendor)}")

    address = address or _USUAL_ADDRESSES.get(vendor)
    client = None
    if address and vendor in _TAKE_OUR_CLIENT:
        client = trusted_client(proxy_for(address, settings))
    provider = _provider(kind, prefix, key, address, client)
    model = ClassifierModel(
        infer_model(name, lambda _: provider), key_origin=key.origin if key else None
    )
    model.owned = client or provider
    return model


def _needs_key(
    kind: type[Provider[Any]], vendor: str, address: str | None, settings: Settings
) -> bool:
    """A server of one's own may want no key, and some clouds have other ways to sign in."""
    if vendor in ("cloudflare", "openrouter", "typesafe"):
        return True
    return not address and (bool(kind.credential_env_vars) or settings.is_isolated)


def _provider(
    kind: type[Provider[Any]],
    prefix: str,
    key: Key | None,
    address: str | None,
    client: httpx2.AsyncClient | None,
) -> Provider[Any]:
    if not (key or address):
        return infer_provider(prefix)
    # A stand-in key keeps the provider from sending whichever one the environment holds.
    offered = {"api_key": key.value if key else "none", "base_url": address, "http_client": client}
    accepted = inspect.signature(kind).parameters
    if address and "base_url" not in accepted:
        raise ValueError("its address cannot be changed")
    return kind(**{name: value for name, value in offered.items() if value and name in accepted})


def _fix(settings: Settings, variable: str, argument: str, vendor: str) -> str:
    return f"pass `{argument}={{{vendor!r}: ...}}`" if settings.is_isolated else f"set {variable}"
