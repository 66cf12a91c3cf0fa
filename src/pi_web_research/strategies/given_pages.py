"""Answering from the pages that the caller gave, with no search."""

from pi_web_research.answer.report import Report
from pi_web_research.reading.passages.ranking import best_passages
from pi_web_research.run import reporting
from pi_web_research.run.asking import ModelDraft
from pi_web_research.run.checking import DraftContent
from pi_web_research.run.run import Run
from pi_web_research.strategies.drafting import attempt, draft_from
from pi_web_research.strategies.head_start import ChosenPassages, room
from pi_web_research.strategies.quotes import answer_or_quotes, quoted

# For all the pages together: as much as eight reads of the subagent.
_MOST_CHARS = 40_000


async def given_pages(run: Run) -> Report:
    """Read every page, and have the model answer from a share of each."""
    await run.warm_up()
    await run.reads.read_all(run.given, until=run.budget.stop_looking_at)
    run.results.add_named(run.given)
    run.log.warn(*run.reads.problems(run.given))
    if not run.evidence.pages:
        return await reporting.failed(run, "None of the pages could be read.")
    if run.research_model is None:
        return await quoted(run, run.no_model)
    return await answer_or_quotes(run, await attempt(run, _draft(run)))


async def _draft(run: Run) -> ModelDraft[DraftContent]:
    """Each page gets an equal share of the room. What a short one leaves goes to longer ones."""
    reads, left = run.evidence.pages, min(_MOST_CHARS, room(run))
    chosen: ChosenPassages = {}
    for read in sorted(reads, key=lambda read: len(read.page.text)):
        share = left // (len(reads) - len(chosen))
        passages = await best_passages(
            read.page.passages, run.queries, limit=share, rerank=run.reranker()
        )
        chosen[read.number] = [(passage, passage.text) for passage in passages]
        left -= sum(len(passage.text) + len(passage.heading) for passage in passages)
    return await draft_from(run, dict(sorted(chosen.items())))
