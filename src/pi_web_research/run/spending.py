"""Tokens and money: what a run may spend, and stopping it before it spends more."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, fields, replace
from math import inf
from typing import Any

from pydantic_ai import ModelMessage, ModelResponse, RunContext
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.models import Model, ModelRequestContext
from pydantic_ai.usage import RequestUsage, RunUsage

from pi_web_research.config.settings import Settings

# Bytes of UTF-8 to a token, on the low side: URLs and code take more tokens than prose.
_BYTES_PER_TOKEN = 3.5
# With less room than this for its reply, a request is not worth sending.
_SHORTEST_REPLY = 64
# Vendors refuse a `max_tokens` above their own limit, and no answer of ours comes near this one.
_LONGEST_REPLY = 8_192
# The model must answer once this share of a cap is spent. Each request sends the history again, so
# the last costs about as much as all before it, and the judge needs the rest.
_LOOKING_SHARE = 0.35


class OverspendError(Exception):
    """The next model request would pass a cap."""


@dataclass(frozen=True)
class Allowance:
    """Tokens and US dollars."""

    tokens: float = inf
    input_tokens: float = inf
    output_tokens: float = inf
    cost: float = inf

    @classmethod
    def spent_in(cls, usage: RunUsage) -> "Allowance":
        cost = float(usage.cost or 0)
        return cls(usage.total_tokens, usage.input_tokens, usage.output_tokens, cost)

    def values(self) -> list[float]:
        return [getattr(self, part.name) for part in fields(self)]

    def within(self, settings: Settings) -> "Allowance":
        """This, lowered to the settings' caps."""
        return replace(
            self,
            tokens=min(self.tokens, settings.max_tokens or inf),
            cost=min(self.cost, settings.max_cost or inf),
        )


@dataclass(eq=False)
class Spending:
    """What one run has spent, by part."""

    allowance: Allowance
    model: RunUsage = field(default_factory=RunUsage)
    classifier: RunUsage = field(default_factory=RunUsage)
    judge: RunUsage = field(default_factory=RunUsage)
    search: float | None = None
    unpriced: set[str] = field(default_factory=set)
    """The services that were used, and did not say at what price."""
    dearest_search: float = 0
    """The most that one search has cost, which the next is expected to cost too."""
    parent: "Spending | None" = field(default=None, repr=False)
    children: list["Spending"] = field(default_factory=list)
    """The shares that child runs are spending now."""

    @property
    def usage(self) -> RunUsage:
        """The models' tokens and cost. Requests are left out: they would exhaust a parent's."""
        total = self.model + self.classifier + self.judge
        total.requests = total.tool_calls = 0
        return total

    @property
    def cost(self) -> float:
        """US dollars so far, as far as prices are known."""
        return self._spent().cost

    def add_search(self, cost: float | None) -> None:
        if cost is not None:
            self.search = (self.search or 0) + cost

    def add_read(self, service: str, cost: float | None) -> None:
        """Count a hosted read, with the searches."""
        self.add_search(cost)
        if cost is None:
            self.unpriced.add(service)

    @contextmanager
    def share(self, fraction: float) -> Iterator["Spending"]:
        """A fraction of what is not yet spent or promised. What it spends is added here after."""
        promised = [child.left().values() for child in self.children]
        free = (
            left if left == inf else (left - sum(max(part, 0) for part in parts)) * fraction
            for left, *parts in zip(self.left().values(), *promised, strict=True)
        )
        child = Spending(Allowance(*free), dearest_search=self.dearest_search, parent=self)
        self.children.append(child)
        try:
            yield child
        finally:
            self.children.remove(child)
            for name, usage in vars(child).items():
                if isinstance(usage, RunUsage):
                    getattr(self, name).incr(usage)
            self.add_search(child.search)
            self.unpriced |= child.unpriced
            self.dearest_search = max(self.dearest_search, child.dearest_search)

    def left(self) -> Allowance:
        """What may still be spent.

        A parent pays for its children's classifier. If it then has less than it promised them,
        each share shrinks in proportion.
        """
        if self.parent is None:
            return Allowance(*self._unspent())
        shares = [child._unspent() for child in self.parent.children]
        left = []
        for own, whole, *parts in zip(
            self._unspent(), self.parent.left().values(), *shares, strict=True
        ):
            promised = sum(max(part, 0) for part in parts)
            left.append(own * max(whole, 0) / promised if promised > max(whole, 0) else own)
        return Allowance(*left)

    def may_spend(self, tokens: int = 0, cost: float = 0.0) -> bool:
        """Whether a search or a classifier may take this much: less than half of what is left."""
        wanted = Allowance(tokens, input_tokens=tokens, output_tokens=0, cost=cost)
        pairs = zip(wanted.values(), self.left().values(), strict=True)
        return all(amount < left - amount for amount, left in pairs)

    def may_look(self) -> bool:
        """Whether more searching or reading would leave enough for the answer."""
        pairs = zip(self.allowance.values(), self._spent().values(), strict=True)
        return all(spent < cap * _LOOKING_SHARE for cap, spent in pairs)

    def _unspent(self) -> list[float]:
        pairs = zip(self.allowance.values(), self._spent().values(), strict=True)
        return [cap - spent for cap, spent in pairs]

    def _spent(self) -> Allowance:
        spent = Allowance.spent_in(self.usage)
        own = replace(spent, cost=spent.cost + (self.search or 0))
        parts = (each.values() for each in (own, *(child._spent() for child in self.children)))
        return Allowance(*map(sum, zip(*parts, strict=True)))


@dataclass
class SpendingCap(AbstractCapability[Any]):
    """Refuses a model request that would pass a cap, and shortens a reply that could."""

    spending: Spending

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        left = self.spending.left()
        if left == Allowance():
            return request_context
        prompt = prompt_tokens(request_context)
        room = reply_room(left, prompt, request_context.model)
        if room < _SHORTEST_REPLY:
            raise OverspendError
        settings = request_context.model_settings or {}
        if room < settings.get("max_tokens", _LONGEST_REPLY):
            request_context.model_settings = {**settings, "max_tokens": int(room)}
        return request_context


def tokens_in(text: str) -> int:
    """An estimate that holds for any script, with no tokenizer."""
    return int(len(text.encode(errors="replace")) / _BYTES_PER_TOKEN)


def prompt_tokens(request: ModelRequestContext) -> int:
    """The size of a request: as measured up to the last reply, and estimated from there."""
    messages: list[ModelMessage] = request.messages
    asked = request.model_request_parameters
    tools = [*asked.function_tools, *asked.output_tools]
    preamble = [getattr(messages[-1], "instructions", None) or ""]
    preamble += [f"{tool.description}{tool.parameters_json_schema}" for tool in tools]
    preamble += [str(asked.output_object.json_schema)] if asked.output_object else []
    total = tokens_in("".join(preamble))
    for message in messages:
        if isinstance(message, ModelResponse) and message.usage.input_tokens:
            total = message.usage.total_tokens
        else:
            total += sum(tokens_in(str(getattr(part, "content", ""))) for part in message.parts)
    return total


def reply_room(left: Allowance, prompt: int, model: Model) -> float:
    """How many tokens of reply are affordable after a prompt of this many."""
    if prompt > left.input_tokens or left.cost <= 0:
        return 0
    room = min(left.tokens - prompt, left.output_tokens)
    if left.cost < inf and (per_token := _price(model, RequestUsage(output_tokens=1))):
        prompt_cost = _price(model, RequestUsage(input_tokens=prompt))
        room = min(room, (left.cost - prompt_cost) / per_token)
    return room


def _price(model: Model, usage: RequestUsage) -> float:
    response = ModelResponse(
        [], usage=usage, model_name=model.model_name, provider_name=model.system
    )
    with suppress(LookupError):
        return float(response.cost().total_price)
    return 0.0
