"""Setting up one run: choosing its models, and handing each stage what it needs."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from datetime import date
from functools import partial

from pi_web_research.config.settings import Settings
from pi_web_research.funnel.classifier import Classifier, choose_classifier
from pi_web_research.funnel.local.classifier import LocalClassifier
from pi_web_research.funnel.selection import borrows_model, uses_local
from pi_web_research.models.choice import ResearchModel
from pi_web_research.models.local_server import ServerError
from pi_web_research.research.budget import Budget
from pi_web_research.research.checking import Checker
from pi_web_research.research.drafting import Drafter
from pi_web_research.research.evidence import Evidence
from pi_web_research.research.failures import explain
from pi_web_research.research.guided import Guide
from pi_web_research.research.log import RunLog
from pi_web_research.research.parent import Parent
from pi_web_research.research.pipeline import Pipeline
from pi_web_research.research.prompts import Assignment
from pi_web_research.research.queries import ranking_queries
from pi_web_research.research.reads import Reads
from pi_web_research.research.reporting import Reporter
from pi_web_research.research.resources import Services
from pi_web_research.research.results import Results
from pi_web_research.research.searches import Searches
from pi_web_research.research.spending import Spending
from pi_web_research.research.tools import Tools
from pi_web_research.research.transcript import OnTranscript, Transcript
from pi_web_research.research.writer import Writer
from pi_web_research.search.results import Query
from pi_web_research.types.errors import UsageError
from pi_web_research.types.request import Request
from pi_web_research.types.urls import public_suffixes


@dataclass(frozen=True)
class _Chosen:
    model: ResearchModel | None
    classifier: Classifier | None
    no_model: str


@asynccontextmanager
async def open_pipeline(
    request: Request,
    services: Services,
    settings: Settings,
    budget: Budget,
    log: RunLog,
    *,
    caller: Parent | None = None,
    given: Sequence[str] | None = None,
    spending: Spending | None = None,
    on_transcript: OnTranscript | None = None,
) -> AsyncIterator[Pipeline]:
    """A run's stages. On leaving, nothing of it is running, and the parent has been billed.

    `given` are the caller's own pages; by default, the URLs in the request.
    """
    parent = caller or Parent()
    spending = spending or Spending(parent.allowance)
    spending.allowance = spending.allowance.within(settings)
    capabilities = [*parent.instrumentation]
    async with AsyncExitStack() as exits:
        exits.callback(lambda: parent.usage.incr(spending.usage))
        if on_transcript:
            capabilities.append(transcript := Transcript())
            exits.callback(transcript.hand_to, on_transcript)
        await asyncio.to_thread(public_suffixes)
        chosen = await _choose(request, services, settings, budget, spending, caller)
        model, classifier = chosen.model, chosen.classifier
        if classifier:
            exits.push_async_callback(classifier.aclose)
            spending.classifier = classifier.usage
        local = None
        if uses_local(settings):
            on_download = partial(log.tell, "download")
            local = LocalClassifier(settings, request.depth, budget.classifier_seconds, on_download)
        of_passages = local or classifier

        # Without a classifier, no page is known to be of any category.
        categories = request.wanted if classifier else ()
        queries = ranking_queries(request)
        rerank = partial(of_passages.rerank, queries[0]) if of_passages else None
        assignment = Assignment(request, queries, date.today(), budget.answer_chars, categories)
        results, evidence = Results(request, settings, classifier, log), Evidence()
        scope = Query(
            request.goal,
            goal=request.goal,
            recent=request.recent,
            domains=request.domains or settings.allowed_domains,
            model=model.model if model else None,
        )
        searches = Searches(
            searcher=services.searcher,
            results=results,
            scope=scope,
            budget=budget,
            spending=spending,
            log=log,
            turnstile=services.turnstile,
        )
        exits.push_async_callback(searches.aclose)
        reads = Reads(
            reader=services.reader,
            results=results,
            evidence=evidence,
            given=request.urls if given is None else given,
            cited_before=request.earlier.urls if request.earlier else (),
            fresh=request.recent,
            settings=settings,
            budget=budget,
            log=log,
            meter=spending,
        )
        exits.push_async_callback(reads.aclose)
        writer, extra = None, settings.extra_instructions
        if model:
            writer = Writer(model, spending, services.turnstile, capabilities, extra)
        tools = Tools(queries, searches, reads, of_passages, budget, spending)
        yield Pipeline(
            assignment=assignment,
            budget=budget,
            log=log,
            searches=searches,
            reads=reads,
            rerank=rerank,
            local=local,
            guide=Guide(assignment, searches, reads, budget, log),
            writer=writer,
            no_writer=chosen.no_model,
            drafter=Drafter(assignment, evidence, tools, settings.stop_guard, log),
            checker=Checker(assignment, evidence, of_passages, log),
            reporter=Reporter(
                assignment, model, classifier, local, searches, reads, budget, spending, log
            ),
        )
    await log.tell("done", str(log.funnel))


async def _choose(
    request: Request,
    services: Services,
    settings: Settings,
    budget: Budget,
    spending: Spending,
    parent: Parent | None,
) -> _Chosen:
    """The run's research model and its classifier, as far as it has them."""
    model, no_model = None, "no model was used"
    try:
        async with asyncio.timeout_at(budget.stop_looking_at):
            model = await services.models.choose(parent.model if parent else None)
    except (ServerError, TimeoutError) as error:
        no_model = explain(error)
        # A research model that is down is nobody's mistake, even as the classifier.
        if borrows_model(settings):
            return _Chosen(None, None, no_model)
    else:
        if model is None and settings.offline and not services.models.is_none:
            no_model = "no model on this machine was named, and the run is offline"
        if model is None and request.output:
            raise UsageError(
                f"Typed output needs a model, and {no_model}. "
                "Name one with `model=`, --model or PI_WEB_RESEARCH_MODEL."
            )
    classifier = await choose_classifier(
        settings,
        research_model=model,
        under_parent=parent is not None,
        has_criteria=bool(request.criteria),
        may_spend=spending.may_spend,
        time_left=budget.classifier_seconds,
    )
    return _Chosen(model, classifier, no_model)
