"""Serving one client over stdin and stdout."""

import asyncio
import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, redirect_stdout
from typing import TextIO


def serve_stdio(max_runs: int, *, compact: bool = False, judge: str | None = None) -> None:
    """Serve until stdin closes. From here to the process's end, stray output goes to stderr."""
    protocol_out = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    # The command ends at once on Ctrl-C. Cancelling would wait for the thread that reads stdin.
    asyncio.run(_serve(protocol_out, max_runs, compact, judge))


async def _serve(protocol_out: TextIO, max_runs: int, compact: bool, judge: str | None) -> None:
    # Imported once stdout is safe, since a package may print as it loads.
    from pi_web_research.mcp.server import freeze_imports, make_researcher, make_server
    from pi_web_research.run.repeats import CallHistory

    async with make_researcher(judge) as researcher:
        server = await make_server(
            researcher,
            max_runs=max_runs,
            compact=compact,
            caller=CallHistory(),
            lifespan=_printing_to_stderr,
        )
        freeze_imports()
        # The SDK takes `sys.stdout` for the protocol, and enters the lifespan right after.
        with redirect_stdout(protocol_out):
            await server.run_stdio_async()


@asynccontextmanager
async def _printing_to_stderr(_server: object) -> AsyncIterator[None]:
    with redirect_stdout(sys.stderr):
        yield
