"""Cancellation for HTTP clients from before the 2026-07-28 protocol.

Such a client cancels a call by sending a second request with the call's id. Every client counts
its ids from 1, so we hand out session ids to tell clients apart. Nothing is stored under a session
id, so any replica accepts any id.
"""

import secrets
from typing import Any

import anyio
from mcp import MCPError
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import Message, Scope, Send

_SESSION = "mcp-session-id"
_REQUEST_CANCELLED = -32800


def with_session_id(scope: Scope, send: Send) -> Send:
    """Gives a client its id at the handshake, the one request that names no protocol version."""
    headers = Headers(scope=scope)
    if _SESSION in headers or "mcp-protocol-version" in headers:
        return send

    async def send_with_id(message: Message) -> None:
        if message["type"] == "http.response.start":
            MutableHeaders(scope=message)[_SESSION] = secrets.token_hex()
        await send(message)

    return send_with_id


class Cancellations:
    """Server middleware that lets a client with a session id cancel its calls on this replica."""

    def __init__(self) -> None:
        self._calls: dict[tuple[str, str], anyio.CancelScope] = {}

    async def __call__(self, ctx: ServerRequestContext[Any], call_next: CallNext) -> HandlerResult:
        session = ctx.request.headers.get(_SESSION) if ctx.request else None
        if session and ctx.method == "notifications/cancelled":
            named = (session, str((ctx.params or {}).get("requestId")))
            if named in self._calls:
                self._calls[named].cancel()
        if not session or ctx.method != "tools/call":
            return await call_next(ctx)
        key = (session, str(ctx.request_id))
        try:
            with anyio.CancelScope() as self._calls[key]:
                return await call_next(ctx)
        finally:
            self._calls.pop(key, None)
        raise MCPError(_REQUEST_CANCELLED, "The call was cancelled.")
