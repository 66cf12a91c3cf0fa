"""`research`, `analyze_urls`, `verify` and `read_url`."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent
from pydantic import BeforeValidator, Field, SkipValidation

from pi_web_research.answer.report import Report
from pi_web_research.mcp.heartbeat import with_heartbeat
from pi_web_research.mcp.paging import page_part
from pi_web_research.mcp.results import Findings, tool_result, verdicts_result
from pi_web_research.researcher import Researcher
from pi_web_research.run.budget import budget_for
from pi_web_research.run.repeats import CallHistory, analysis_key, research_key
from pi_web_research.types.errors import ReadError, UsageError
from pi_web_research.types.progress import OnProgress
from pi_web_research.types.request import Criterion, Depth, Request, parse_request, parse_urls

_GOAL = (
    "What to find out, as a full question, not keywords. The server cannot see the conversation: "
    "include names, versions and any URL."
)
_USER_MESSAGE = "The user's latest message, word for word: not translated, corrected or shortened."
_FOCUS = 'What matters most, or the form of the answer, such as "a table".'
_DEPTH = (
    "`quick` for a fact or a how-to; `deep`, which is slower, to compare or survey; "
    "`report`, the slowest, only if the user asks for a long report."
)
_CRITERIA = "Only if the kind of source matters: 2 to 8 kinds, most wanted first."

# Models often give a list of one as a bare string.
Strings = Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]
SchemaArgument = Annotated[
    dict[str, Any] | None, Field(description="Only for data: a JSON Schema, filled in as `output`.")
]
Full = Annotated[bool, Field(description="Also each statement's verdict and quotes; far longer.")]


class McpTools:
    """The tools of one server, which share its bound on concurrent runs."""

    def __init__(
        self, researcher: Researcher, max_runs: int, caller: CallHistory | None, *, compact: bool
    ) -> None:
        self._researcher = researcher
        self._max_runs = max_runs
        self._caller = caller
        self._compact = compact
        self._runs = 0

    # The schema shows the exact types, and `parse_request` forgives what models send instead.
    async def research(
        self,
        ctx: Context,
        goal: Annotated[str, Field(description=_GOAL)],
        user_message: Annotated[str | None, Field(description=_USER_MESSAGE)] = None,
        focus: Annotated[str | None, Field(description=_FOCUS)] = None,
        depth: Annotated[SkipValidation[Depth], Field(description=_DEPTH)] = "quick",
        criteria: Annotated[
            SkipValidation[list[Criterion] | None], Field(description=_CRITERIA)
        ] = None,
        recent: Annotated[bool, Field(description="Only fresh results, for news.")] = False,
        domains: Annotated[Strings | None, Field(description="Only these sites.")] = None,
        schema: SchemaArgument = None,
        full: Full = False,
        words: Annotated[int | None, Field(description="The length of a `report`.")] = None,
        since: Annotated[str | None, Field(description="Published from YYYY-MM-DD.")] = None,
        until: Annotated[str | None, Field(description="Published up to YYYY-MM-DD.")] = None,
    ) -> Annotated[CallToolResult, Findings]:
        with _as_tool_errors():
            request = parse_request(
                goal, focus, depth, criteria,
                recent=recent, domains=domains, user_message=user_message, output_type=schema,
                words=words, since=since, until=until,
            )  # fmt: skip
            return await self._report(
                ctx,
                request,
                research_key(request),
                lambda on_progress: self._researcher.run(request, on_progress=on_progress),
                full=full,
            )

    async def analyze_urls(
        self,
        ctx: Context,
        urls: Annotated[Strings, Field(description="1 to 8 web pages or PDFs.")],
        request: Annotated[str, Field(description="What to find, compare or sum up in them.")],
        schema: SchemaArgument = None,
        full: Full = False,
    ) -> Annotated[CallToolResult, Findings]:
        with _as_tool_errors():
            if not request.strip():
                raise UsageError("The request is empty. Say what to do with the pages.")
            pages = parse_urls(urls)
            return await self._report(
                ctx,
                parse_request(request, depth="deep", output_type=schema),
                analysis_key(pages, request, schema),
                lambda on_progress: self._researcher.analyze(
                    pages, request, output_type=schema, on_progress=on_progress
                ),
                full=full,
            )

    async def verify(
        self,
        ctx: Context,
        text: Annotated[str, Field(description="Markdown that links its sources.")],
        urls: Annotated[
            Strings | None, Field(description="Pages to check uncited statements against.")
        ] = None,
        full: Full = False,
    ) -> Annotated[CallToolResult, Findings]:
        with _as_tool_errors(), self._slot():
            report = await with_heartbeat(
                lambda report_step: self._researcher.verify(
                    text, urls=urls, on_progress=report_step
                ),
                ctx.report_progress,
            )
        # The verdicts are this tool's result, so only a compact server leaves them to the text.
        if self._compact and not full:
            return tool_result(report, full=False, compact=True, is_typed=False)
        return await asyncio.to_thread(verdicts_result, report)

    async def read_url(
        self,
        ctx: Context,
        url: Annotated[str, Field(description="A web page or a PDF.")],
        part: Annotated[int, Field(description="Which part of a long page, from 1.")] = 1,
        query: Annotated[str | None, Field(description="Only the best passages for this.")] = None,
    ) -> CallToolResult:
        deadline = self._researcher.settings.deadline
        with _as_tool_errors(), self._slot():
            try:
                async with asyncio.timeout(deadline):
                    page = await with_heartbeat(
                        lambda _: self._researcher.read(url, query=query), ctx.report_progress
                    )
            except TimeoutError:
                raise ToolError(f"The page was not read within {deadline:g} s.") from None
            text = await asyncio.to_thread(page_part, page, part)
        return CallToolResult(content=[TextContent(text=text)])

    async def _report(
        self,
        ctx: Context,
        request: Request,
        key: Hashable,
        work: Callable[[OnProgress], Awaitable[Report]],
        *,
        full: bool,
    ) -> CallToolResult:
        settings, asked = self._researcher.settings, time.time()

        async def answer(on_progress: OnProgress) -> Report:
            async def run() -> Report:
                with self._slot():
                    return await work(on_progress)

            return await (self._caller or CallHistory()).answer(
                key,
                run,
                asked=asked,
                max_chars=budget_for(request.depth, settings).report_chars,
                brake=settings.brake,
                fresh=request.recent,
            )

        report = await with_heartbeat(answer, ctx.report_progress)
        return tool_result(
            report, full=full, compact=self._compact, is_typed=request.output is not None
        )

    @contextmanager
    def _slot(self) -> Iterator[None]:
        # A call is refused and not queued, since waiting would use up the client's timeout.
        if self._runs >= self._max_runs:
            raise ToolError(
                f"The server is busy: it runs {self._max_runs} at a time (--max-runs). "
                "Try again in a few seconds."
            )
        self._runs += 1
        try:
            yield
        finally:
            self._runs -= 1


@contextmanager
def _as_tool_errors() -> Iterator[None]:
    """The SDK hides the message of any error but its own."""
    try:
        yield
    except (UsageError, ReadError) as error:
        raise ToolError(str(error)) from None
