"""Finding the connection of the model that made a call, and whether it is safe to use."""

import base64
import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import httpx2
from pydantic_ai.messages import ModelResponse
from pydantic_ai.models import Model
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.wrapper import WrapperModel

from pi_web_research.search.provider import ProviderError
from pi_web_research.types.urls import is_loopback

PATH = "/alpha/search"
CHATGPT = "https://chatgpt.com/backend-api"
ACCOUNT_HEADER = "chatgpt-account-id"

_CREDENTIAL = re.compile(r"auth|key|token|secret|password|cookie|signature|account")
# Anything shorter is a placeholder such as "ollama", and scrubbing it would only damage text.
_MIN_SECRET_CHARS = 8
# These describe one request or its transfer, and not the connection.
_PER_REQUEST = re.compile(r"content-length|host|accept-encoding|idempotency-key|x-stainless-.*")


@dataclass(frozen=True)
class Endpoint:
    """Where a search goes, and as whom."""

    url: str
    model: str
    headers: Mapping[str, str] = field(repr=False)
    """Names are in lower case."""

    def secrets(self) -> list[str]:
        """What must not come back in a reply, longest first."""
        values = [value for name, value in self.headers.items() if _CREDENTIAL.search(name)]
        found = {value.rpartition(" ")[2] for value in values}
        return sorted((s for s in found if len(s) >= _MIN_SECRET_CHARS), key=len, reverse=True)

    def fingerprint(self, conversation_id: str | None) -> str:
        """Equal for as long as one conversation stays on one connection."""
        owner = {
            name: value
            for name, value in self.headers.items()
            if _CREDENTIAL.search(name) or name in ("openai-organization", "openai-project")
        }
        if ACCOUNT_HEADER in owner:
            # A login's token is renewed while its account stays.
            owner.pop("authorization", None)
        facts = json.dumps([conversation_id, self.url, self.model, owner], sort_keys=True)
        return hashlib.sha256(facts.encode()).hexdigest()


def candidates(model: Model) -> list[Model]:
    """The models behind wrappers and fallbacks, in the order in which they are tried."""
    if isinstance(model, WrapperModel):
        return candidates(model.wrapped)
    if isinstance(model, FallbackModel):
        return [inner for each in model.models for inner in candidates(each)]
    return [model]


def answering_model(model: Model, response: ModelResponse) -> Model:
    """The one of the model's candidates that gave the response."""
    models = candidates(model)
    # Two fallbacks may have one address and different keys, so those that failed are skipped.
    turn = 0
    for attempt in response.failed_attempts or ():
        if attempt.kind == "fallback" and attempt.model_name == models[turn].model_name:
            turn = (turn + 1) % len(models)
    for each in models[turn:] + models[:turn]:
        address = each.provider.base_url if each.provider else each.base_url
        if not response.provider_url or _location(address) == _location(response.provider_url):
            return each
    raise ProviderError(
        "The call came from another connection than this run's model has, so there is none to "
        "follow. Ask the agent again."
    )


async def endpoint_of(model: Model, extra_headers: Mapping[str, str]) -> Endpoint:
    """The address and headers that the model's own client would use. Sends no search."""
    client = getattr(model, "client", None)
    if not any(kind.__name__ == "AsyncOpenAI" for kind in type(client).__mro__):
        raise ProviderError(
            f"{model.model_name} is not served through OpenAI's API, so it has no {PATH}. "
            "Use an OpenAI or Codex model, or another search tool."
        )
    assert client is not None
    check_address(str(client.base_url))
    requests: list[httpx2.Request] = []

    def keep(request: httpx2.Request) -> httpx2.Response:
        requests.append(request)
        return httpx2.Response(200)

    # The SDK builds the request, since only it knows every kind of key and login. It does not
    # send it: its client may retry, follow redirects, and read an error of any size.
    # A ChatGPT login is the `auth` of its HTTP client, for which the SDK has no public accessor.
    theirs = client._client
    recorder = httpx2.AsyncClient(
        transport=httpx2.MockTransport(keep),
        headers=dict(theirs.headers),
        auth=theirs.auth if isinstance(theirs.auth, httpx2.Auth) else None,
    )
    headers = {**(model.settings or {}).get("extra_headers", {}), **extra_headers}
    try:
        async with model, recorder:
            await client.with_options(http_client=recorder, max_retries=0).post(
                PATH, cast_to=httpx2.Response, body={}, options={"headers": headers}
            )
    except Exception as error:
        raise ProviderError(
            f"The model's credentials could not be loaded ({type(error).__name__}). "
            "Check its key or login.",
            "key_refused",
        ) from None
    built = requests[0]
    kept = {k: v for k, v in built.headers.items() if not _PER_REQUEST.fullmatch(k)}
    return route(str(built.url), model.model_name, kept)


def route(url: str, model: str, headers: Mapping[str, str]) -> Endpoint:
    """The endpoint for a request as the SDK built it. Raises `ProviderError` if it is unsafe."""
    check_address(url)
    token = headers.get("authorization", "").rpartition(" ")[2]
    if not (account := chatgpt_account(token) or headers.get(ACCOUNT_HEADER)):
        return Endpoint(url, model, headers)
    if url not in (f"{CHATGPT}{PATH}", f"{CHATGPT}/codex{PATH}"):
        raise ProviderError(
            f"A ChatGPT login is only sent to {CHATGPT}/codex, and the model has another "
            "address. Use that one, or an API key."
        )
    return Endpoint(f"{CHATGPT}/codex{PATH}", model, {ACCOUNT_HEADER: account, **headers})


def check_address(address: str) -> None:
    """Raise `ProviderError`, which never quotes the address, unless a key may be sent there."""
    url = httpx2.URL(address)
    if url.userinfo or "?" in address or "#" in address:
        raise ProviderError(
            "The model's address holds credentials, a query or a fragment, so no search is sent "
            "to it. Give it a plain base URL."
        )
    if url.scheme != "https" and not (url.scheme == "http" and is_loopback(url.host)):
        raise ProviderError(
            "The model's address is not HTTPS, so no search is sent to it. Plain HTTP is for "
            "loopback only."
        )


def chatgpt_account(token: str) -> str | None:
    """The account that a ChatGPT login's token names; `None` for any other credential."""
    try:
        claims = json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))
        nested = claims.get("https://api.openai.com/auth") or {}
        account = nested.get("chatgpt_account_id") or claims.get("chatgpt_account_id")
    except (IndexError, ValueError, AttributeError):
        return None
    return str(account) if account else None


def _location(address: str | None) -> tuple[str, int | None, str]:
    url = httpx2.URL(address or "")
    return url.host, url.port, url.path.rstrip("/")
