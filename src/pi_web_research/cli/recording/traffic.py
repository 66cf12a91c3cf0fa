"""Capturing HTTP traffic with vcrpy, and writing it in vcrpy's format."""

from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from typing import Any

import httpx2
import vcr
from vcr.cassette import Cassette
from vcr.persisters.filesystem import CassetteNotFoundError
from vcr.request import Request
from vcr.serialize import serialize
from vcr.serializers import yamlserializer

from pi_web_research.cli.recording.scrubbing import Scrubber
from pi_web_research.net.connections import Connections

# The only headers of a reply that we or the browser need. Others may name an account or a session.
_KEPT_HEADERS = (
    *("content-type", "content-disposition", "date", "location", "refresh", "retry-after"),
    *(f"access-control-allow-{what}" for what in ("origin", "headers", "methods", "credentials")),
)
# Such a reply may quote a part of the key, and AnySearch's 402 holds a new key.
_ABOUT_CREDENTIALS = (401, 402, 403)

KEEP_MOCK_TRANSPORT = (
    httpx2.MockTransport,
    "handle_async_request",
    httpx2.MockTransport.handle_async_request,
)
"""Undoes a patch of vcrpy's: `openai_search` builds its requests through this, and sends none."""


class _InMemory:
    """A vcrpy persister that saves nothing, so that no secret reaches the disk."""

    @staticmethod
    def load_cassette(*_: object, **__: object) -> None:
        raise CassetteNotFoundError

    @staticmethod
    def save_cassette(*_: object, **__: object) -> None:
        pass


@contextmanager
def capture() -> Iterator[Cassette]:
    """Record each HTTP exchange of this process. The cassette still holds every secret."""
    open_page = Connections.open

    # Pages are read with httpcore2, below the libraries that vcrpy patches.
    @asynccontextmanager
    async def open_and_record(
        connections: Connections, request: httpx2.Request
    ) -> AsyncIterator[httpx2.Response]:
        async with open_page(connections, request) as response:
            body = _CopiedBody(response)
            headers = response.headers.copy()
            if headers.pop("content-encoding", None):
                headers.pop("content-length", None)
            yield httpx2.Response(
                response.status_code, headers=headers, stream=body, request=request
            )
        reply = {
            "status": {"code": response.status_code, "message": response.reason_phrase},
            "headers": {name: headers.get_list(name) for name in headers},
            "body": {"string": bytes(body.copy)},
        }
        cassette.append(Request(request.method, str(request.url), request.content, {}), reply)

    recorder = vcr.VCR(
        record_mode="all",
        custom_patches=[(Connections, "open", open_and_record), KEEP_MOCK_TRANSPORT],
        before_record_response=_trimmed,
    )
    recorder.register_persister(_InMemory)
    with recorder.use_cassette("unsaved") as cassette:
        yield cassette


def as_yaml(cassette: Cassette, metadata: Mapping[str, Any], scrubber: Scrubber) -> str:
    """The cassette as a file's text, with no request header and no secret."""
    requests = [
        Request(sent.method, scrubber.scrub(sent.uri), scrubber.scrub(sent.body_bytes), {})
        for sent in cassette.requests
    ]
    rest = scrubber.scrub({"responses": cassette.responses, "metadata": metadata})
    return str(serialize({"requests": requests, **rest}, yamlserializer))


class _CopiedBody(httpx2.AsyncByteStream):
    """A page's unpacked body, copied only as far as it is read, so that size limits still hold."""

    def __init__(self, response: httpx2.Response) -> None:
        self._response = response
        self.copy = bytearray()

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self._response.aiter_bytes():
            self.copy += chunk
            yield chunk


def _trimmed(reply: dict[str, Any]) -> dict[str, Any]:
    """The reply with few headers, and with its body unpacked, so that a secret in it is found."""
    status = reply["status"]["code"]
    headers = {name.lower(): values for name, values in reply["headers"].items()}
    packing = [("content-encoding", name) for name in headers.get("content-encoding", ())]
    try:
        body = httpx2.Response(status, headers=packing, content=reply["body"]["string"]).content
    except httpx2.DecodingError:
        body = b""
    return {
        "status": reply["status"],
        "headers": {name: headers[name] for name in _KEPT_HEADERS if name in headers},
        "body": {"string": b"" if status in _ABOUT_CREDENTIALS else body},
    }
