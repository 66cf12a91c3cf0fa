"""One request to the service, and what its reply means."""

import asyncio
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import httpx2

from pi_web_research.config.settings import Settings
from pi_web_research.net.clients import trusted_client
from pi_web_research.net.offline import require_local
from pi_web_research.net.proxies import proxy_for
from pi_web_research.net.responses import TooLargeError, read_bounded, read_start, retry_after
from pi_web_research.openai_search.connection import PATH, Endpoint
from pi_web_research.search.provider import Fault, ProviderError
from pi_web_research.text.cleaning import without_controls

# Many times what the largest `max_output_tokens` can fill.
MAX_REPLY_BYTES = 2 * 1024 * 1024
# Enough for an error's code, which is all that is read of it.
MAX_ERROR_BYTES = 64 * 1024
# In seconds. `ProviderClient` would wait out a shorter cooldown, and send the search again.
MIN_COOLDOWN = 5.0

_LACKS_PROTOCOL = (
    f"The model's service does not offer {PATH}, which ordinary OpenAI-compatible servers lack. "
    "Use a connection that has it, or another search tool."
)
_FAILURES = {
    "Error parsing function call:": "The service could not parse the commands. Check them.",
    "Internal Error": "The service failed to run the commands. Try again, or open by URL.",
}


@dataclass(frozen=True)
class SearchReply:
    """A successful reply, free of credentials and control characters."""

    output: str
    results: list[dict[str, Any]] | None
    """`None` when the service gave no list, which is not the same as an empty one."""


async def send(endpoint: Endpoint, body: Mapping[str, Any], settings: Settings) -> SearchReply:
    """POST once, with no retry, redirect or timeout of its own. Raises `ProviderError`."""
    require_local(endpoint.url, settings)
    proxy = proxy_for(endpoint.url, settings, search=True)
    content = json.dumps(body).encode()
    try:
        async with (
            await asyncio.to_thread(trusted_client, proxy) as http,
            http.stream("POST", endpoint.url, headers=endpoint.headers, content=content) as reply,
        ):
            if not reply.is_success:
                start = (
                    await read_start(reply, MAX_ERROR_BYTES) if reply.status_code == 409 else b""
                )
                gone = b"search_session_affinity_lost" in start
                raise refusal(reply.status_code, retry_after(reply.headers), gone=gone)
            raw = await read_bounded(reply, MAX_REPLY_BYTES)
    except TooLargeError:
        raise ProviderError(
            "The reply is larger than 2 MiB. Ask for less at a time.", "bad_reply"
        ) from None
    except httpx2.HTTPError as error:
        # Only the error's type is shown: the text of a protocol error can quote a header.
        raise ProviderError(
            f"The request to {endpoint.url} broke off ({type(error).__name__}) and was not sent "
            "again. Check the network and any proxy.",
            "unreachable",
        ) from None
    return await asyncio.to_thread(parse, raw, endpoint.secrets())


def refusal(status: int, wait: float | None, *, gone: bool) -> ProviderError:
    """The error for a status other than 2xx. It never quotes the reply, which may hold a key."""
    fault: Fault = "failed"
    if gone:
        message = "The service no longer knows that reference. Open the page by its URL instead."
    elif status < 400:
        message = "The service redirected, which is never followed. Correct the model's base URL."
    elif status in (401, 403):
        message = "The service refused the model's credentials for search. Check its key or login."
        fault = "key_refused"
    elif status in (404, 405, 501):
        message = _LACKS_PROTOCOL
    elif status == 429:
        message, fault = "The service is limiting requests. Try again later.", "rate_limited"
    elif status < 500:
        message = "The service refused the request. Check the commands and the settings."
    else:
        message = "The service failed. Try again later."
    cooldown = None if wait is None else max(wait, MIN_COOLDOWN)
    return ProviderError(f"HTTP {status}: {message}", fault, retry_after=cooldown)


def parse(raw: bytes, secrets: Sequence[str]) -> SearchReply:
    """The reply in the body of a 200. Raises `ProviderError` for a failure inside it."""
    try:
        data = _scrubbed(json.loads(raw), secrets)
    except (ValueError, RecursionError):
        data = None
    if isinstance(data, dict) and data.get("error"):
        raise ProviderError("The service reported an error. Try again later.")
    if not (
        isinstance(data, dict)
        and isinstance(output := data.get("output"), str)
        and isinstance(results := data.get("results"), list | None)
    ):
        raise ProviderError(f"The reply is not a search result. {_LACKS_PROTOCOL}", "bad_reply")
    for opening, message in _FAILURES.items():
        if output.lstrip().startswith(opening):
            raise ProviderError(message)
    return SearchReply(output, results and [each for each in results if isinstance(each, dict)])


def _scrubbed(value: Any, secrets: Sequence[str]) -> Any:
    if isinstance(value, dict):
        return {
            _scrubbed(name, secrets): _scrubbed(item, secrets)
            for name, item in value.items()
            if not name.startswith("encrypted_")
        }
    if isinstance(value, list):
        return [_scrubbed(item, secrets) for item in value]
    if isinstance(value, str):
        # Control characters go first, or one in the middle of a key would hide it from `replace`.
        value = without_controls(value)
        for secret in secrets:
            value = value.replace(secret, "[redacted]")
    return value
