"""`mcp`: serving research to any MCP client."""

from typing import Annotated

from typer import Option

from pi_web_research.cli import options
from pi_web_research.cli.interrupts import run_async


def mcp(
    http: Annotated[bool, Option("--http", help="Serve streamable HTTP, not stdio.")] = False,
    host: Annotated[
        str | None, Option(metavar="ADDRESS", help="Listen here.  [default: 127.0.0.1]")
    ] = None,
    port: Annotated[
        int | None,
        Option(min=0, max=65535, metavar="N", help="Listen on this port.  [default: 8765]"),
    ] = None,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="A name that clients use; can be repeated.")
    ] = None,
    allow_origin: Annotated[
        list[str] | None, Option(metavar="URL", help="A browser origin to let in; can be repeated.")
    ] = None,
    max_runs: Annotated[
        int, Option(min=1, metavar="N", help='Calls at once; one more is told "busy".')
    ] = 8,
    compact: Annotated[
        bool, Option("--compact", help="Give a report's text alone, with no structured content.")
    ] = False,
    judge: options.JudgeName = None,
) -> None:
    """Serve the research tools over MCP.

    Beyond loopback, HTTP needs a bearer token in PI_WEB_RESEARCH_MCP_TOKEN.
    """
    from importlib.util import find_spec

    from pi_web_research.types.errors import UsageError, missing_extra

    if find_spec("mcp") is None:
        raise missing_extra("mcp", "The MCP server")
    if http:
        from pi_web_research.mcp.access import parse_access
        from pi_web_research.mcp.http import serve_http

        access = parse_access(host, port, allow_host or (), allow_origin or ())
        run_async(serve_http(access, max_runs, compact=compact, judge=judge))
    elif host or port is not None or allow_host or allow_origin:
        raise UsageError("--host, --port, --allow-host and --allow-origin need --http.")
    else:
        from pi_web_research.mcp.stdio import serve_stdio

        serve_stdio(max_runs, compact=compact, judge=judge)
