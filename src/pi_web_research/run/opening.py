"""Starting and ending a run: choosing its research model, classifier and judge, and billing."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from functools import partial

from pydantic_ai.models import Model

from pi_web_research.funnel.classifier import choose_classifier
from pi_web_research.funnel.local import LocalClassifier
from pi_web_research.funnel.results import ResultPool
from pi_web_research.funnel.selection import uses_local, uses_research_model
from pi_web_research.models.choice import ResearchModel
from pi_web_research.models.local_server import ServerError
from pi_web_research.models.offline import is_local
from pi_web_research.run.failures import explain
from pi_web_research.run.judges import JudgeChooser, keyword_of
from pi_web_research.run.run import Parent, Run
from pi_web_research.types.errors import UsageError
from pi_web_research.types.urls import public_suffixes


@asynccontextmanager
async def opened(run: Run, parent: Parent | None) -> AsyncIterator[Run]:
    """Choose the models. On leaving, nothing is left running, and the parent is billed."""
    run.spending.allowance = run.spending.allowance.within(run.settings)
    async with AsyncExitStack() as exits:
        if parent:
            exits.callback(lambda: parent.usage.incr(run.spending.usage))
        await asyncio.to_thread(public_suffixes)
        await _choose_models(run, parent)
        if run.classifier:
            exits.push_async_callback(run.classifier.aclose)
            run.spending.classifier = run.classifier.usage
        await _choose_judge(run, parent, exits)
        run.equip(ResultPool(run.request, run.settings, run.classifier, run.log.funnel))
        async with aclosing(run):
            yield run
    await run.log.tell("done", str(run.log.funnel))


async def _choose_models(run: Run, parent: Parent | None) -> None:
    settings, budget = run.settings, run.budget
    if uses_local(settings):
        told = partial(run.log.tell, "download")
        time_left = budget.classifier_seconds
        run.local = LocalClassifier(settings, run.request.depth, time_left, told)
    judge = keyword_of(run.wanted_judge)
    is_named = uses_research_model(settings) or judge == "model" or not run.verifying
    if is_named or (judge == "auto" and not run.local):
        try:
            await _choose_research_model(run, parent, only_local=not (is_named or parent))
        except (ServerError, TimeoutError, UsageError) as error:
            if is_named and isinstance(error, UsageError):
                raise
            run.no_model = explain(error)
            # The classifier was to be this model. A server that is down is no usage error, so
            # the run goes on without either.
            if uses_research_model(settings):
                return
    # A text to verify may be private, so a key that happens to be set sends it nowhere.
    if not (run.verifying and settings.classifier.strip().lower() == "auto"):
        run.classifier = await choose_classifier(
            settings,
            research_model=run.research_model,
            under_parent=parent is not None,
            has_criteria=bool(run.request.criteria),
            may_spend=run.spending.may_spend,
            time_left=budget.classifier_seconds,
        )


async def _choose_judge(run: Run, parent: Parent | None, exits: AsyncExitStack) -> None:
    endpoint = parent.endpoint if parent else None
    parents_own: Model | None = None

    def may_receive(model: Model) -> bool:
        """A text that is only being checked goes to no service that has not seen it."""
        return not run.verifying or model is parents_own or is_local(model, or_at=endpoint)

    model, classifier = run.research_model, run.classifier
    is_automatic = keyword_of(run.wanted_judge) == "auto"
    if is_automatic and model and parent and parent.model and not may_receive(model.model):
        model = ResearchModel.as_it_is(run.services.models.beside(parent.model))
        parents_own = model.model
    # Naming a classifier sends it the texts given to `verify`, but not a parent's conversation.
    if classifier and parent and not may_receive(classifier.model.model):
        classifier = None
    chosen = await JudgeChooser(
        wanted=run.wanted_judge,
        settings=run.settings,
        research_model=model,
        no_model=run.no_model,
        classifier=classifier.model if classifier else None,
        may_receive=may_receive,
        turnstile=run.services.turnstile,
        capabilities=run.capabilities,
        on_download=partial(run.log.tell, "download"),
        exits=exits,
    ).choose()
    run.judge, run.no_judge = (None, chosen) if isinstance(chosen, str) else (chosen, "")


async def _choose_research_model(run: Run, parent: Parent | None, *, only_local: bool) -> None:
    models, beside = run.services.models, parent.model if parent else None
    async with asyncio.timeout_at(run.budget.stop_looking_at):
        run.research_model = await models.choose(beside, only_local=only_local)
    if run.research_model is None and run.settings.offline and not models.is_none:
        run.no_model = "no model on this machine was named, and the run is offline"
    if run.research_model is None and run.request.output:
        raise UsageError(
            f"Typed output needs a model, and {run.no_model}. "
            "Name one with `model=`, --model or PI_WEB_RESEARCH_MODEL."
        )
