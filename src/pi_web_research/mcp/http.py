"""Serving streamable HTTP. No request depends on another, so any replica can take any."""

import hmac
import socket
import sys

import uvicorn
from mcp.server.mcpserver import MCPServer
from mcp.server.transport_security import TransportSecuritySettings
from sse_starlette.sse import AppStatus
from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from pi_web_research.mcp.access import Access, in_url
from pi_web_research.mcp.cancellation import Cancellations, with_session_id
from pi_web_research.mcp.server import freeze_imports, make_researcher, make_server
from pi_web_research.types.errors import UsageError


async def serve_http(
    access: Access, max_runs: int, *, compact: bool = False, judge: str | None = None
) -> None:
    """Serve until a signal, and then let the running calls finish."""
    # By default, sse-starlette ends every stream at a signal, and with it an older client's call.
    AppStatus.enable_automatic_graceful_drain = False
    with listen(access) as listener:
        async with make_researcher(judge) as researcher:
            server = await make_server(researcher, max_runs=max_runs, compact=compact)
            app = make_app(server, access)
            freeze_imports()
            address = f"http://{in_url(access.host)}:{listener.getsockname()[1]}/mcp"
            print(f"Serving MCP at {address} (Host: {', '.join(access.names)})", file=sys.stderr)
            await uvicorn.Server(uvicorn.Config(app, log_level="warning")).serve([listener])


def listen(access: Access) -> socket.socket:
    """We bind the socket ourselves, so that a port that is taken gives an error with a fix."""
    family = socket.AF_INET6 if ":" in access.host else socket.AF_INET
    try:
        return socket.create_server((access.host, access.port), family=family)
    except OSError as error:
        reason = str(error.strerror).partition(" (while")[0]
        raise UsageError(
            f"Cannot listen on {in_url(access.host)}:{access.port}: {reason}. "
            "Choose another --host or --port."
        ) from None


def make_app(server: MCPServer, access: Access) -> ASGIApp:
    """`/mcp` behind the token, Host and Origin checks, and `/health` for a load balancer."""
    checks = TransportSecuritySettings(
        allowed_hosts=[name + port for name in access.names for port in ("", ":*")],
        allowed_origins=list(access.origins),
    )
    server.middleware.append(Cancellations())
    inner = server.streamable_http_app(stateless_http=True, transport_security=checks)

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await inner(scope, receive, send)
        elif reply := _health_or_refusal(scope, access.token):
            await reply(scope, receive, send)
        else:
            await inner(scope, receive, with_session_id(scope, send))

    return CORSMiddleware(app, access.origins, allow_methods=["POST"], allow_headers=["*"])


def _health_or_refusal(scope: Scope, token: str) -> PlainTextResponse | None:
    if scope["path"] == "/health":
        return PlainTextResponse("ok")
    scheme, _, shown = Headers(scope=scope).get("authorization", "").partition(" ")
    matches = hmac.compare_digest(shown.strip().encode(), token.encode())
    if not token or (scheme.lower() == "bearer" and matches):
        return None
    return PlainTextResponse(
        "Send the server's token, as `Authorization: Bearer TOKEN`.",
        status_code=401,
        headers={"WWW-Authenticate": "Bearer"},
    )
