"""Choosing who judges a run's statements."""

from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.models import Model
from pydantic_ai.models.decision import DecisionModel

from pi_web_research.check.judges import entailment
from pi_web_research.check.judges.chat import ChatJudge
from pi_web_research.check.judging import OVER_THE_CAP, BatchLimits, Judging, NoRulingError
from pi_web_research.concurrency.imports import load_in_thread
from pi_web_research.concurrency.tasks import Turnstile
from pi_web_research.config.settings import Settings
from pi_web_research.funnel.selection import is_out_of_reach, uses_local, vendor_of
from pi_web_research.models.choice import ResearchModel
from pi_web_research.models.local.access import LocalModel, OnDownload
from pi_web_research.models.offline import is_local
from pi_web_research.run.asking import Asker
from pi_web_research.run.failures import explain, is_callers_mistake
from pi_web_research.run.spending import Allowance, OverspendError, Spending
from pi_web_research.types.errors import UsageError
from pi_web_research.types.judging import Judge

if TYPE_CHECKING:
    from pi_web_research.funnel.model import ClassifierModel

JudgeArgument = str | Model | Judge

_HOW = "`--judge`, `judge=` or PI_WEB_RESEARCH_JUDGE"
_TURNED_OFF = f"The judge is turned off; to have one, set {_HOW} to `auto`."
_STAYS_HERE = f"Set {_HOW} to `model` or a model's name, which sends the text there, or to `local`."
# A server on one machine shares its speed among the requests, so all of many would finish late.
_AT_ONCE_LOCALLY = 2


@dataclass(frozen=True)
class ChosenJudge:
    """A run's judge, which its child runs share."""

    name: str
    make: Callable[[Spending], Judge]
    """The judge's function, for a run that pays for it out of this."""
    limits: BatchLimits = field(default_factory=BatchLimits)
    local: LocalModel | None = None
    faults: dict[str, None] = field(default_factory=dict)

    def for_run(self, spending: Spending) -> Judging:
        # Requests side by side would each count on all that is left of a cap.
        limits = (
            self.limits if spending.allowance == Allowance() else replace(self.limits, at_once=1)
        )
        judging = Judging(self.name, self.make(spending), limits, self.faults)
        return replace(judging, lateness=self.local.lateness) if self.local else judging


@dataclass(frozen=True, kw_only=True)
class JudgeChooser:
    """All that the choice depends on."""

    wanted: JudgeArgument
    settings: Settings
    research_model: ResearchModel | None
    no_model: str
    classifier: "ClassifierModel | None"
    may_receive: Callable[[Model], bool]
    """Whether the text may go to a model that the user did not name as the judge."""
    turnstile: Turnstile
    capabilities: Sequence[AbstractCapability[Any]]
    on_download: OnDownload
    exits: AsyncExitStack

    async def choose(self) -> ChosenJudge | str:
        """The judge; or else why there is none, and how to get one."""
        wanted = self.wanted
        if isinstance(wanted, Model):
            if self.settings.offline and not is_local(wanted):
                return _out_of_reach(wanted.model_id)
            from pi_web_research.funnel.model import ClassifierModel

            return self._of_model(ClassifierModel(wanted), wanted.model_id)
        if not isinstance(wanted, str):
            name = getattr(wanted, "__name__", type(wanted).__name__)
            return ChosenJudge(name, lambda _: wanted)
        match keyword_of(wanted):
            case "none":
                return _TURNED_OFF
            case "local":
                return self._local()
            case "model" if self.research_model:
                return self._chat(self.research_model)
            case "model":
                return f"The judge is `model`, but {self.no_model}; set PI_WEB_RESEARCH_MODEL."
            case "auto":
                return self._automatic()
        return await self._named(wanted.strip())

    def _automatic(self) -> ChosenJudge | str:
        if uses_local(self.settings):
            return self._local()
        model = self.research_model
        if self.classifier and model and self.classifier.model is model.model:
            return self._chat(model)
        if self.classifier:
            return self._of_model(self.classifier, self.classifier.model.model_id)
        return self._chat(model) if model and self.may_receive(model.model) else _STAYS_HERE

    def _local(self) -> ChosenJudge:
        model = LocalModel("judge", self.settings, self.on_download)
        judge = entailment.EntailmentJudge(model)
        return ChosenJudge("local", lambda _: judge.rule, entailment.LIMITS, model)

    async def _named(self, name: str) -> ChosenJudge | str:
        if ":" in name and is_out_of_reach(vendor_of(name), self.settings):
            return _out_of_reach(name)

        def build() -> "ClassifierModel":
            from pi_web_research.funnel.vendors import named_model

            return named_model(name, self.settings, "judge")

        model = await load_in_thread(build)
        if model.owned:
            await self.exits.enter_async_context(model.owned)
        return self._of_model(model, name)

    def _of_model(self, model: "ClassifierModel", name: str) -> ChosenJudge:
        if not isinstance(model.model, DecisionModel):
            return self._chat(ResearchModel.as_it_is(model.model), name)
        from pi_web_research.check.judges.decision import DecisionJudge

        def make(spending: Spending) -> Judge:
            return DecisionJudge(model.billed_to(spending.judge), spending.may_spend).rule

        return ChosenJudge(name, make, BatchLimits(chars=min(BatchLimits.chars, model.max_tokens)))

    def _chat(self, model: ResearchModel, name: str = "") -> ChosenJudge:
        # Each request is sent once, so a vendor's cache would only add to its price.
        settings = model.settings.copy()
        settings.pop("cache", None)
        model = replace(model, settings=settings)

        def make(spending: Spending) -> Judge:
            asker = Asker(model, spending, self.turnstile, self.capabilities, usage=spending.judge)
            return ChatJudge(partial(_reply, asker)).rule

        # A character for each token holds for any script, and leaves room for the reply.
        limits = BatchLimits(chars=min(BatchLimits.chars, model.context * 9 // 10))
        if model.model.base_url and is_local(model.model):
            limits = replace(limits, at_once=_AT_ONCE_LOCALLY)
        return ChosenJudge(name or model.name, make, limits)


def keyword_of(judge: JudgeArgument) -> str | None:
    """A judge that is given by name, as it is compared with `auto`, `model`, `local` and `none`."""
    return judge.strip().lower() if isinstance(judge, str) else None


def parse_judge(judge: object) -> JudgeArgument | None:
    """Raises `UsageError` for what cannot be a judge."""
    if judge is None or isinstance(judge, str | Model) or callable(judge):
        return judge
    raise UsageError(
        f"`judge` is a {type(judge).__name__}. Give a name such as `local`, a pydantic-ai model, "
        "or a function from a list of `Claim` to a list of `Ruling`."
    )


async def _reply(ask: Asker, instructions: str, prompt: str, tokens: int) -> str:
    bound = ask.model.reply_tokens(tokens) if ask.model.strategy == "guided" else None
    try:
        return (await ask("judge", instructions, prompt, str, max_tokens=bound)).content
    except OverspendError:
        raise NoRulingError(OVER_THE_CAP) from None
    except Exception as error:
        if is_callers_mistake(error):
            raise
        raise NoRulingError(explain(error).removeprefix("the model ")) from error


def _out_of_reach(name: str) -> str:
    return f"The judge {name} is not on this machine, and `offline` is set."
