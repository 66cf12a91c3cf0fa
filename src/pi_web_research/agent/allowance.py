"""The part of a parent's time, tokens and money that one research call may take."""

from dataclasses import dataclass
from math import inf
from typing import Any

from pydantic_ai import RunContext
from pydantic_ai.capabilities import Instrumentation
from pydantic_ai.exceptions import UserError
from pydantic_ai.models import Model
from pydantic_ai.usage import RunUsage, UsageLimits

from pi_web_research.agent.history import last_reply
from pi_web_research.run.run import Parent
from pi_web_research.run.spending import Allowance
from pi_web_research.types.request import MAX_GOAL_CHARS

# The rest is for the parent's own answer.
_CHILDRENS_SHARE = 0.7
# A `quick` report, as the parent's next request will carry it.
_REPORT_TOKENS = 1_000


@dataclass(frozen=True)
class Briefing:
    """What a call needs from the conversation, small enough to send to an activity."""

    calls: int = 1
    """Research calls in this step."""
    history: int = 0
    """Tokens so far."""
    users_words: str | None = None


def briefing_of(ctx: RunContext[Any]) -> Briefing:
    """From a context that has its history."""
    parts = [ctx.prompt] if isinstance(ctx.prompt, str) else ctx.prompt or ()
    words = "\n".join(part for part in parts if isinstance(part, str))[:MAX_GOAL_CHARS] or None
    if (reply := last_reply(ctx.messages)) is None:
        return Briefing(users_words=words)
    # Any call with a goal counts, since a prefix or a rename can hide the tool's name.
    calls = sum("goal" in call.args_as_json_str() for call in reply.tool_calls)
    return Briefing(max(calls, 1), reply.usage.total_tokens, words)


def parent_of(ctx: RunContext[Any], briefing: Briefing) -> Parent:
    """What the research needs from the agent run that called it."""
    model, time_left = from_context(ctx, "model"), ctx.remaining_time()
    capabilities = from_context(ctx, "capabilities") or {}
    tracing = (c for c in capabilities.values() if isinstance(c, Instrumentation))
    return Parent(
        model=model if isinstance(model, Model) else None,
        usage=ctx.usage,
        allowance=share_of(
            ctx.usage_limits, ctx.usage, calls=briefing.calls, history=briefing.history
        ),
        time_left=None if time_left is None else time_left * _CHILDRENS_SHARE,
        instrumentation=[Instrumentation(settings=c.settings) for c in tracing],
    )


def from_context(ctx: RunContext[Any], name: str) -> Any:
    """A part of the context; `None` inside an activity that it did not come along to."""
    try:
        return getattr(ctx, name)
    except UserError:
        return None


def share_of(limits: UsageLimits | None, used: RunUsage, *, calls: int, history: int) -> Allowance:
    """An even share for each of `calls` parallel calls, after what the parent needs to answer.

    The parent's next request repeats its `history` tokens, and adds the reports.
    """
    if limits is None:
        return Allowance()
    next_request = history + calls * _REPORT_TOKENS

    def share(limit: Any, spent: Any, kept: int = 0) -> float:
        left = inf if limit is None else float(limit - (spent or 0))
        return max(min(left * _CHILDRENS_SHARE, left - kept), 0) / calls

    return Allowance(
        tokens=share(limits.total_tokens_limit, used.total_tokens, next_request),
        input_tokens=share(limits.input_tokens_limit, used.input_tokens, next_request),
        output_tokens=share(limits.output_tokens_limit, used.output_tokens),
        cost=share(limits.cost_limit, used.cost),
    )
