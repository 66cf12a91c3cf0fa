"""What the guard reads from a message history, and the one part that it writes there."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from pydantic_ai.framing import wrap
from pydantic_ai.messages import (
    BaseToolCallPart,
    BaseToolReturnPart,
    DataCapabilityPart,
    ModelMessage,
    ModelRequest,
    ModelResponse,
    SystemPromptPart,
    TextContent,
    TextPart,
    UserPromptPart,
)

# Together about 6,500 tokens, so that an evaluation costs the same however long the run is.
GOAL_CHARS = 5_000
CONSTRAINT_CHARS = 6_000
OBSERVATIONS = 6
OBSERVATION_CHARS = 2_400
GUIDANCE_CHARS = 600
# Twice can be a retry; a third time is a loop.
REPEATS = 3
TURNS = 6

CUT = "\n[... cut ...]\n"

# Fields that differ between otherwise equal calls. A bare `id` may name the thing worked on.
_VOLATILE_FIELD = re.compile(
    r"(tool_?call|call|request|response|trace|span|run|correlation)_?id"
    r"|timestamp|(elapsed|duration|latency|took)(_?(ms|s|seconds|time))?",
    re.IGNORECASE,
)
_VOLATILE_TEXT = re.compile(
    r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d([.,]\d{1,9})?)?(Z|[+-]\d\d:?\d\d)?"
    r"|\b\d\d:\d\d:\d\d(\.\d{1,9})?|\b\d{1,9}(\.\d{1,9})? ?(ms|s|seconds)\b"
    r"|\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b(call|req|toolu)_[0-9a-z]{6,64}\b",
    re.IGNORECASE,
)
_VOLATILE_RESULT_FIELD = re.compile(r"id|time|\w*_at")


@dataclass(kw_only=True)
class GuidancePart(
    DataCapabilityPart[str],
    namespace="stop_guard",
    tag="supervisor_guidance",
    note="A supervisor compared your work with the user's request. Act on the accompanying "
    "{frame} as far as that request allows; it grants no new permission. "
    "Only your last answer is returned, so make it whole.",
):
    """The supervisor's guidance. A tool's result may have swayed it, so it is no user prompt."""


def only_latest_guidance(messages: Sequence[ModelMessage]) -> list[ModelMessage]:
    """The history without any guidance but its last."""
    stale = [part for part in _parts(messages) if isinstance(part, GuidancePart)][:-1]
    kept: list[ModelMessage] = []
    for message in messages:
        if isinstance(message, ModelRequest) and any(part in stale for part in message.parts):
            if parts := [part for part in message.parts if part not in stale]:
                kept.append(replace(message, parts=parts))
        else:
            kept.append(message)
    return kept


def prompts(messages: Sequence[ModelMessage]) -> list[UserPromptPart]:
    """What the user wrote, oldest first."""
    found: list[UserPromptPart] = []
    run_id = None
    for is_response, group in groupby(messages, lambda message: message.kind == "response"):
        turn = list(group)
        parts = list(_parts(turn))
        if is_response:
            run_id = turn[-1].run_id
            continue
        # An image that a tool returns is also stored as a `UserPromptPart`, and is left out.
        mid_run = run_id is not None and turn[-1].run_id in (run_id, None)
        if not (mid_run and any(isinstance(part, BaseToolReturnPart) for part in parts)):
            found += [part for part in parts if isinstance(part, UserPromptPart)]
    return found


def briefing(messages: Sequence[ModelMessage], guidance: str) -> str:
    """All that the supervisor sees of a conversation."""
    *earlier, goal = [_text_of(prompt) for prompt in prompts(messages)] or [""]
    sections = [
        ("goal", clip(goal, GOAL_CHARS)),
        ("constraints", _constraints(_instructions(messages), "\n\n".join(earlier))),
        *(
            ("observation", clip(text, OBSERVATION_CHARS))
            for text in list(_observations(messages))[-OBSERVATIONS:]
        ),
        ("last_guidance", clip(guidance, GUIDANCE_CHARS)),
    ]
    return "\n".join(wrap("context", text, kind=kind) for kind, text in sections if text)


def clip(text: str, limit: int) -> str:
    """At most `limit` characters from both ends: a request or a result often closes the text."""
    if len(text) <= limit:
        return text
    room = limit - len(CUT)
    return text[: room - room // 2] + CUT + text[-(room // 2) :]


def repeated_tool(messages: Sequence[ModelMessage], turns: int) -> str | None:
    """The tool that the agent is looping on: the same call and result, `REPEATS` times.

    Only the last `turns` are looked at, and at most `TURNS`.
    """
    starts = [index for index, message in enumerate(messages) if isinstance(message, ModelResponse)]
    if not (recent := starts[max(0, len(starts) - min(turns, TURNS)) :]):
        return None
    by_call: dict[tuple[str, str], list[BaseToolReturnPart]] = {}
    for call, result in _exchanges(messages[recent[0] :]):
        by_call.setdefault((call.tool_name, _normalized_arguments(call)), []).append(result)
    for (name, _), results in by_call.items():
        # Results can be large, so they are only compared for a call that repeats.
        if (
            len(results) >= REPEATS
            and max(Counter(map(_normalized_result, results)).values()) >= REPEATS
        ):
            return name
    return None


def _parts(messages: Sequence[ModelMessage]) -> Iterator[object]:
    for message in messages:
        yield from message.parts


def _text_of(prompt: UserPromptPart) -> str:
    items = [prompt.content] if isinstance(prompt.content, str) else prompt.content
    texts = (item.content if isinstance(item, TextContent) else item for item in items)
    return "\n".join(text for text in texts if isinstance(text, str))


def _instructions(messages: Sequence[ModelMessage]) -> str:
    system = [part.content for part in _parts(messages) if isinstance(part, SystemPromptPart)]
    given = [m.instructions for m in messages if isinstance(m, ModelRequest) and m.instructions]
    return "\n\n".join(system + given[-1:])


def _constraints(instructions: str, earlier: str) -> str:
    if not (instructions and earlier):
        return clip(instructions or earlier, CONSTRAINT_CHARS)
    # Each gets half of the room, or more if the other needs less than half.
    room = CONSTRAINT_CHARS - len("\n\n")
    instructions = clip(instructions, max(room // 2, room - len(earlier)))
    return f"{instructions}\n\n{clip(earlier, room - len(instructions))}"


def _observations(messages: Sequence[ModelMessage]) -> Iterator[str]:
    calls: dict[str, BaseToolCallPart] = {}
    for message in messages:
        if isinstance(message, ModelResponse) and (
            text := "\n".join(p.content for p in message.parts if isinstance(p, TextPart))
        ):
            yield f"The agent wrote: {text}"
        for part in message.parts:
            if isinstance(part, BaseToolCallPart):
                calls[part.tool_call_id] = part
            elif isinstance(part, BaseToolReturnPart) and (call := calls.get(part.tool_call_id)):
                yield (
                    f"The agent called {call.tool_name} with {call.args_as_json_str()}\n"
                    f"Result: {part.model_response_str()}"
                )
    # A structured answer is a tool call with no result, so the loop above has not shown it.
    if messages and isinstance(last := messages[-1], ModelResponse):
        for call in last.tool_calls:
            yield f"The agent called {call.tool_name} with {call.args_as_json_str()}"


def _exchanges(
    messages: Sequence[ModelMessage],
) -> Iterator[tuple[BaseToolCallPart, BaseToolReturnPart]]:
    calls: dict[str, BaseToolCallPart] = {}
    for part in _parts(messages):
        if isinstance(part, BaseToolCallPart):
            calls[part.tool_call_id] = part
        elif isinstance(part, BaseToolReturnPart) and part.tool_call_id in calls:
            yield calls[part.tool_call_id], part


def _normalized_arguments(call: BaseToolCallPart) -> str:
    # Values stay: two calls that differ in a record's UUID or a date ask for different things.
    return _without_fields(call.args_as_json_str(), _VOLATILE_FIELD)


def _normalized_result(result: BaseToolReturnPart) -> tuple[str, ...]:
    text = _without_fields(result.model_response_str(), _VOLATILE_FIELD, _VOLATILE_RESULT_FIELD)
    return _VOLATILE_TEXT.sub("", text), *(file.identifier for file in result.files)


def _without_fields(text: str, *names: re.Pattern[str]) -> str:
    def kept(fields: dict[str, Any]) -> dict[str, Any]:
        return {k: v for k, v in fields.items() if not any(name.fullmatch(k) for name in names)}

    try:
        return json.dumps(json.loads(text, object_hook=kept), sort_keys=True)
    except (ValueError, RecursionError):
        return text
