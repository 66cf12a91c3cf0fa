"""The guided strategy: code searches and reads for a model that cannot call tools."""

import asyncio
from typing import Annotated

from pydantic import BaseModel, Field

from pi_web_research.answer.report import Report
from pi_web_research.concurrency.tasks import gather
from pi_web_research.funnel.results import interleave
from pi_web_research.run import prompts
from pi_web_research.run.asking import ModelDraft
from pi_web_research.run.budget import now
from pi_web_research.run.checking import CheckedAnswer, DraftContent
from pi_web_research.run.failures import NoAnswerError, note_failure
from pi_web_research.run.queries import first_query, has_parts, missing_name_query
from pi_web_research.run.run import Run
from pi_web_research.strategies.drafting import Attempt, attempt, draft_from, structured
from pi_web_research.strategies.head_start import (
    ChosenPassages,
    best_for,
    first_search,
    fitting,
    merged,
    pages_for,
    room,
    top_pages,
)
from pi_web_research.strategies.quotes import answer_or_quotes
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.evidence import ReadPage

_PASSAGE_CHARS = {"quick": 5_000, "deep": 12_000}
# Queries are worth less than the answer, so they get a small share of the time and few tokens.
_PLANNING_SHARE, _PLANNING_TOKENS = 0.2, 150


class Plan(BaseModel):
    queries: Annotated[list[Annotated[str, Field(max_length=100)]], Field(max_length=3)]


async def guided(run: Run) -> Report:
    """Read the top results, and have the model answer from their best passages."""
    outcome = await attempt(run, _draft(run))
    if _found_nothing(outcome) and not run.searches.spent:
        # The pages that the caller named hold no answer. This model cannot search, so code does.
        await first_search(run)
        outcome = await attempt(run, _draft(run))
    return await answer_or_quotes(run, outcome)


async def _draft(run: Run) -> ModelDraft[DraftContent]:
    parts: dict[str, list[ReadPage]] = {}
    if run.searches.first is not None or not run.evidence.pages:
        await _read_top_results(run)
        if has_parts(run.request):
            queries = await _planned_queries(run)
            parts = await pages_for(run, queries, counted=not run.settings.prefetch)
    if pages := [read.page for read in run.evidence.pages]:
        titles = [result.title for result in run.results.kept.values()]
        if query := await asyncio.to_thread(missing_name_query, run.request, pages, titles):
            urls = [result.url for result in await run.search([query])]
            await run.reads.read_first(urls, len(pages) + 1, until=run.budget.stop_looking_at)
    return await draft_from(run, await _passages(run, parts))


async def _read_top_results(run: Run) -> None:
    """If the search for a simple goal found nothing, the model suggests other queries."""
    goal = first_query(run.request, as_keywords=True)
    wanted = [f"{goal} {criterion.category}" for criterion in run.categories]
    results = interleave(run.searches.first or run.results.best, await run.search(wanted))
    if not (results or has_parts(run.request)):
        results = await run.search(await _planned_queries(run))
    if not results:
        await run.searches.settle()
    # The model cannot fetch a page that came late, so code waits for all of them.
    await run.read(
        results or run.results.best,
        top_pages(run),
        until=run.budget.stop_looking_at,
        counted=not run.settings.prefetch,
    )


async def _passages(run: Run, parts: dict[str, list[ReadPage]]) -> ChosenPassages:
    """The best for the goal, and for each of its parts. Parts may take twice the usual room."""
    everything, limit = run.evidence.pages, fitting(run, _PASSAGE_CHARS[run.request.depth])
    if parts:
        limit = min(2 * limit, room(run)) // (len(parts) + 1)
    wanted = [(everything, run.queries), *((p or everything, [q]) for q, p in parts.items())]
    return merged(await gather(best_for(run, pages, queries, limit) for pages, queries in wanted))


async def _planned_queries(run: Run) -> list[str]:
    model, budget = run.model, run.budget
    if not (run.searches.left and run.spending.may_look()):
        return []
    until = min(now() + budget.seconds * _PLANNING_SHARE, budget.stop_looking_at)
    try:
        async with asyncio.timeout_at(until):
            plan = await run.ask(
                "plan",
                prompts.PLANNING,
                prompts.task(run.request, run.today),
                structured(model, Plan),
                max_tokens=model.reply_tokens(_PLANNING_TOKENS),
            )
    except Exception as error:
        note_failure(run.log, "plan", error)
        return []
    return list(dict.fromkeys(filter(None, map(one_line, plan.content.queries))))


def _found_nothing(outcome: Attempt) -> bool:
    if isinstance(outcome, CheckedAnswer):
        return not outcome.checked.cited
    return isinstance(outcome, NoAnswerError)
