"""The MCP server: four tools and a prompt, over one researcher."""

import asyncio
import gc
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from importlib.metadata import version

from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations

from pi_web_research.config.settings import Settings
from pi_web_research.mcp import descriptions
from pi_web_research.mcp.tools import McpTools
from pi_web_research.models.local_server import ServerError
from pi_web_research.researcher import Researcher
from pi_web_research.run.repeats import CallHistory

# Many clients give up on a call after 60 s, whatever progress they are sent.
_DEADLINE = 50.0
# How long to wait for a model server at the start. The client's handshake waits as long.
_MODEL_CHECK_SECONDS = 3.0


def make_researcher(judge: str | None = None) -> Researcher:
    """From the environment and `state.json`, with a deadline that a client will wait for."""
    settings = Settings()
    return Researcher(
        settings=settings if settings.deadline else Settings(deadline=_DEADLINE), judge=judge
    )


async def make_server(
    researcher: Researcher,
    *,
    max_runs: int,
    compact: bool = False,
    caller: CallHistory | None = None,
    lifespan: Callable[[object], AbstractAsyncContextManager[None]] | None = None,
) -> MCPServer:
    """`caller` remembers one client's requests. Without it, repeats and the brake are off."""
    has_model = await _has_model(researcher)
    server: MCPServer = MCPServer(
        "pi-web-research",
        version=version("pi-web-research"),
        instructions=descriptions.guide(has_model),
        lifespan=lifespan,
        subscriptions=False,  # Nothing here changes, and an open stream would hold up a shutdown.
        log_level="WARNING",  # At INFO, HTTP clients log each URL, and so each query.
    )
    tools = McpTools(researcher, max_runs, caller, compact=compact)
    hints = ToolAnnotations(read_only_hint=True, open_world_hint=True)
    for tool, description in (
        (tools.research, descriptions.research(has_model)),
        (tools.analyze_urls, descriptions.analyze_urls(has_model)),
        (tools.read_url, descriptions.READ_URL),
        (tools.verify, descriptions.VERIFY),
    ):
        server.add_tool(
            tool,
            description=description,
            annotations=hints,
            structured_output=False if compact else None,
        )

    @server.prompt(description="How to use the research tools.")
    def web_research() -> str:
        return descriptions.guide(has_model)

    return server


def freeze_imports() -> None:
    """Exempt all that is imported by now from garbage collection.

    Each full collection would walk all those modules again, and stall every call meanwhile.
    """
    gc.freeze()


async def _has_model(researcher: Researcher) -> bool:
    try:
        async with asyncio.timeout(_MODEL_CHECK_SECONDS):
            return await researcher.services.models.choose() is not None
    except (ServerError, TimeoutError):
        return True  # A model is set, and its server may be up by the first call.
