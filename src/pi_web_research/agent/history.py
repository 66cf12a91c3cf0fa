"""What a conversation has researched so far, read from its messages.

The history is the only memory, so a conversation can move to another process, and two never mix.
"""

import weakref
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, get_args

from pydantic_ai import (
    ModelMessage,
    ModelResponse,
    ModelRetry,
    RunContext,
    ToolReturnPart,
    UserPromptPart,
)

from pi_web_research.agent.numbering import SourceNumbers
from pi_web_research.run.conversation import report_of, reports_in
from pi_web_research.run.repeats import CallHistory, Turn, research_key
from pi_web_research.types.errors import UsageError
from pi_web_research.types.request import AnswerDepth, Request, parse_request

_numberings: dict[tuple[str | None, int], SourceNumbers] = {}


class Steps:
    """Gives the parallel calls of one step one `CallHistory`, since none is in the history yet."""

    def __init__(self) -> None:
        self._callers: dict[tuple[object, ...], CallHistory] = {}

    def caller(self, ctx: RunContext[Any]) -> tuple[CallHistory, float]:
        """The step's caller, and when its model asked."""
        reply = last_reply(ctx.messages)
        if reply is None:
            return CallHistory(), 0
        # `ctx.tool_name` lacks any prefix that the history has.
        name = next(
            (c.tool_name for c in reply.tool_calls if c.tool_call_id == ctx.tool_call_id), ""
        )
        step = (ctx.run_id, name, id(reply))
        if step not in self._callers:
            turns = turns_in(ctx.messages, name)
            self._callers[step] = CallHistory(turns, user_spoke=_user_spoke(ctx.messages))
            weakref.finalize(reply, self._callers.pop, step)
        return self._callers[step], reply.timestamp.timestamp()


def numbering_of(ctx: RunContext[Any]) -> SourceNumbers:
    """The one that this step's parallel calls share, whichever research tool they are of."""
    if (reply := last_reply(ctx.messages)) is None:
        return SourceNumbers()
    step = (ctx.run_id, id(reply))
    if step not in _numberings:
        _numberings[step] = SourceNumbers(reports_in(ctx.messages))
        weakref.finalize(reply, _numberings.pop, step)
    return _numberings[step]


def last_reply(messages: Sequence[ModelMessage]) -> ModelResponse | None:
    """The response whose tool calls are running."""
    return next((m for m in reversed(messages) if isinstance(m, ModelResponse)), None)


def request_in(arguments: dict[str, Any]) -> Request:
    """The request that a call of the tool makes. A bad one is the model's to correct."""
    goal, focus = arguments.get("goal", ""), arguments.get("focus")
    depth = arguments.get("depth")
    if depth is not None and str(depth).strip().lower() not in get_args(AnswerDepth):
        raise ModelRetry(f"Unknown depth {depth!r}. Use 'quick' or 'deep'.")
    try:
        return parse_request(goal, focus, depth, arguments.get("criteria"))
    except UsageError as error:
        raise ModelRetry(str(error)) from None


def turns_in(messages: Sequence[ModelMessage], tool_name: str) -> Iterator[Turn]:
    """Each call of the tool that got a report."""
    calls = {}
    for message in messages:
        if isinstance(message, ModelResponse):
            calls = {call.tool_call_id: (call, message.timestamp) for call in message.tool_calls}
        for part in message.parts:
            if isinstance(part, ToolReturnPart) and part.tool_name == tool_name:
                if (report := report_of(part)) is None:
                    continue
                with suppress(KeyError, ValueError, ModelRetry):  # The history may be trimmed.
                    call, asked = calls[part.tool_call_id]
                    key = research_key(request_in(call.args_as_dict()))
                    yield Turn(key, report, asked.timestamp(), part.timestamp.timestamp())


def _user_spoke(messages: Sequence[ModelMessage]) -> float:
    prompts = (p for m in messages for p in m.parts if isinstance(p, UserPromptPart))
    return max((prompt.timestamp.timestamp() for prompt in prompts), default=0)
