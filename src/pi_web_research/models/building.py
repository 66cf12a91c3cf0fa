"""Making a model from its name. This imports SDKs, so it runs in a thread."""

import httpx2
from pydantic_ai.exceptions import UserError
from pydantic_ai.models import Model, infer_model

from pi_web_research.config.settings import Settings
from pi_web_research.models.cheap import VENDORS
from pi_web_research.net.clients import trusted_client
from pi_web_research.net.proxies import proxy_for
from pi_web_research.types.errors import UsageError, missing_extra

_CONNECT_SECONDS = 5


def server_client(base_url: str, settings: Settings) -> httpx2.AsyncClient:
    """The connection to the user's own model server."""
    client = trusted_client(proxy_for(base_url, settings), connect=_CONNECT_SECONDS)
    client.headers["authorization"] = f"Bearer {_server_key(settings)}"
    return client


def build(name: str, settings: Settings, server: httpx2.AsyncClient | None) -> Model:
    """The model of that name at the user's `server`, or else at its vendor."""
    if server:
        return _served(name, settings, server)
    try:
        return infer_model(name)
    except ImportError as error:
        vendor = name.partition(":")[0].partition("-")[0]
        if vendor in VENDORS:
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
        # Chat templates such as Qwen's refuse a system message that is not the first.
        openai_chat_supports_multiple_system_messages=False,
    )
    return OpenAIChatModel(name, provider=provider, profile=profile)


def _server_key(settings: Settings) -> str:
    # Never empty: the SDK would fill in OPENAI_API_KEY, and send it to this server.
    return (settings.model_api_key and settings.model_api_key.get_secret_value()) or "none"
