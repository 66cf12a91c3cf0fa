"""The guided strategy: code searches and reads for a model that cannot call tools."""

import asyncio
from typing import Annotated

from pydantic import BaseModel, Field
from pydantic_ai import NativeOutput, PromptedOutput

from pi_web_research.answer.report import Report
from pi_web_research.funnel.results import interleave
from pi_web_research.run import prompts
from pi_web_research.run.asking import Draft
from pi_web_research.run.budget import now
from pi_web_research.run.checking import CheckedAnswer, DraftContent
from pi_web_research.run.failures import NoAnswerError, note_failure
from pi_web_research.run.queries import first_query, missing_name_query
from pi_web_research.run.run import Run
from pi_web_research.strategies.drafting import Attempt, attempt, draft_from
from pi_web_research.strategies.head_start import best_of_all, first_search, top_pages
from pi_web_research.strategies.quotes import answer_or_quotes
from pi_web_research.text.cleaning import one_line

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


async def _draft(run: Run) -> Draft[DraftContent]:
    if run.searches.first is not None or not run.evidence.pages:
        await _read_top_results(run)
    if pages := [read.page for read in run.evidence.pages]:
        titles = [result.title for result in run.results.kept.values()]
        if query := await asyncio.to_thread(missing_name_query, run.request, pages, titles):
            urls = [result.url for result in await run.search([query])]
            await run.reads.read_first(urls, len(pages) + 1, until=run.budget.stop_looking_at)
    return await draft_from(run, await best_of_all(run))


async def _read_top_results(run: Run) -> None:
    """The model suggests queries only if nothing was found."""
    goal = first_query(run.request, as_keywords=True)
    wanted = [f"{goal} {criterion.category}" for criterion in run.categories]
    results = interleave(run.searches.first or run.results.best, await run.search(wanted))
    results = results or await run.search(await _suggested(run))
    if not results:
        await run.searches.settle()
    named = list(filter(run.evidence.find, [*run.reads.given, *run.reads.cited_before]))
    # The model cannot fetch a page that came late, so code waits for all of them.
    await run.read(
        results or run.results.best,
        len(named) + top_pages(run),
        until=run.budget.stop_looking_at,
        counted=not run.settings.prefetch,
    )


async def _suggested(run: Run) -> list[str]:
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
                NativeOutput(Plan) if model.takes_schema else PromptedOutput(Plan),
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
