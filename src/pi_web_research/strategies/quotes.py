"""The quotes strategy: the pages' own words, for when no model answered."""

import asyncio
from collections.abc import Sequence
from math import inf

from pi_web_research.answer.quotes import Quoter
from pi_web_research.answer.report import Report
from pi_web_research.answer.sanitising import inert
from pi_web_research.answer.text import room_for_answer
from pi_web_research.funnel.results import covering
from pi_web_research.reading.passages.excerpts import Excerpt
from pi_web_research.reading.passages.quoting import quote_answer
from pi_web_research.reading.passages.ranking import Rerank
from pi_web_research.reading.passages.relevance import is_about
from pi_web_research.run import reporting
from pi_web_research.run.budget import now
from pi_web_research.run.checking import CheckedAnswer
from pi_web_research.run.failures import explain
from pi_web_research.run.run import Run
from pi_web_research.strategies.head_start import GRACE, top_pages
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.report import Lead, Quote
from pi_web_research.types.urls import canonical


async def quotes(run: Run, reason: str) -> Report:
    """Read the top results and quote them, or else say why there is nothing to quote."""
    if not run.evidence.pages:
        await run.searches.settle()
    if run.searches.outage and not run.evidence.pages:
        unread = run.reads.problems(run.reads.named)
        return await reporting.failed(run, " ".join([run.searches.outage, *unread]))
    await run.log.tell("fallback", reason)
    if not (run.research_model and run.reads.spent):
        # After a model has failed, time is short, so a page that is slow again is left out.
        grace = GRACE if run.research_model and run.evidence.pages else inf
        until = min(now() + grace, run.budget.stop_reading_at)
        urls = [result.url for result in covering(run.request.wanted, run.results.best)]
        await run.reads.read_first(urls, top_pages(run), until=until)
    if run.evidence.pages or run.results.kept:
        return await quoted(run, reason)
    return await reporting.failed(run, _why_nothing(run))


async def answer_or_quotes(run: Run, outcome: CheckedAnswer | Exception) -> Report:
    """How a strategy with a model ends."""
    if isinstance(outcome, Exception):
        return await quotes(run, explain(outcome))
    # Quotes, or the cause of an outage, are worth more than an answer that rests on no page.
    if not run.evidence.pages and (run.results.kept or run.searches.outage):
        return await quotes(run, "the model read no page")
    return await reporting.answered(run, outcome)


async def quoted(run: Run, reason: str) -> Report:
    """A report that quotes the pages read so far."""
    pages, failures, leads = run.evidence.pages, run.reads.failures, _leads(run)
    if not pages and failures:
        run.log.warn(f"No page could be read. {next(iter(failures.values()))}")
    relevant = await asyncio.to_thread(_relevant, run)
    # Pages that the caller named are quoted in any case: "Summarise this" matches no passage.
    named = run.evidence.at([*run.given, *run.reads.named])
    numbers = {read.number for read in (*relevant, *named)}
    quotable = [read for read in pages if read.number in numbers]
    if quotable and not relevant:
        reason += ", and no passage matches the request well"
    elif pages and not relevant:
        reason += ", and nothing relevant was found in the pages that were read"
    # The room is measured as if every page were quoted.
    every = [(read, [Quote(text="", url=read.page.url)]) for read in quotable]
    fullest = reporting.new_report(run, "no_synthesis", every, reason)
    fullest.leads = leads
    room = room_for_answer(fullest, run.budget.report_chars)
    answer, cited = await quote_pages(quotable, run.queries, room, run.reranker())
    report = reporting.new_report(run, "no_synthesis", cited, reason)
    report.answer, report.leads = answer, leads
    return await reporting.finished(run, report)


async def quote_pages(
    pages: Sequence[ReadPage], queries: Sequence[str], room: int, rerank: Rerank | None = None
) -> tuple[str, reporting.CitedPages]:
    """The sentences that best answer the queries as block quotes, and the pages that they cite."""
    whole = [read.page for read in pages]
    answer = await quote_answer(whole, queries, limit=room, escape=inert, rerank=rerank)
    cited = (_quotes(pages[source], parts) for source, parts in answer.excerpts.items())
    return answer.markdown, await asyncio.to_thread(list, cited)


def _relevant(run: Run) -> list[ReadPage]:
    """The pages that are about the goal, or about the part of it that they were found for."""
    return [
        read
        for read in run.evidence.pages
        if any(is_about(read.page, query) for query in (*run.queries, *run.reads.found_by(read)))
    ]


def _quotes(read: ReadPage, excerpts: Sequence[Excerpt]) -> tuple[ReadPage, list[Quote]]:
    quoter = Quoter(read.page)
    return read, [quoter.quote(each.passage, each.text, each.units[0]) for each in excerpts]


def _leads(run: Run) -> list[Lead]:
    """The results that were not read. Dead links are left out, unless no page was read."""
    dead = {canonical(url) for url in run.reads.failures if run.evidence.pages}
    return [
        Lead(url=result.url, title=result.title, tier=result.tier)
        for key, result in run.results.kept.items()
        if key not in dead and not run.evidence.find(result.url)
    ]


def _why_nothing(run: Run) -> str:
    if problems := run.reads.problems(run.reads.named):
        return " ".join(problems)
    if discarded := run.results.discarded:
        reasons = "; ".join(sorted(set(discarded.values()))[:3])
        return (
            f"Every result was discarded ({reasons}). "
            "Reword the goal, or loosen the criteria or the domain lists."
        )
    return "The search worked, but found no results. Reword the goal, or widen it."
