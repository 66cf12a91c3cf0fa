"""A long report from start to end. Whatever cuts it short, its finished sections are delivered."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from pi_web_research.answer.report import Report
from pi_web_research.answer.tree import Answer, Outcome, SectionAnswer, join_sections
from pi_web_research.check.checker import Checked
from pi_web_research.concurrency.tasks import gather
from pi_web_research.run import reporting
from pi_web_research.run.budget import Budget
from pi_web_research.run.checking import CheckedAnswer
from pi_web_research.run.failures import INTERRUPTED, explain
from pi_web_research.run.run import Run
from pi_web_research.run.spending import OverspendError, reply_room
from pi_web_research.strategies.drafting import Attempt, cited_attempt
from pi_web_research.strategies.quotes import quotes
from pi_web_research.strategies.report.outline import Outline, PlannedSection, plan
from pi_web_research.strategies.report.repetition import without_repeats
from pi_web_research.strategies.report.section import MOST_SEARCHES, SectionWork, write_section
from pi_web_research.strategies.report.summary import draft_summary, summary_words
from pi_web_research.types.request import DEFAULT_WORDS

# The sections must end by this share of the deadline, which leaves the summary its time.
_SECTIONS_SHARE = 0.8
# What a section takes for each of its words, with its gaps and its judge: tokens in, and out.
_PROMPT_TOKENS, _REPLY_TOKENS = 25, 4


async def report(run: Run) -> Report:
    """Plan the sections, research each in a run of its own, and sum them up."""
    words = run.request.words or DEFAULT_WORDS
    outline = await plan(run, words - summary_words(words))
    works = [SectionWork(section) for section in outline.sections]
    summary: Attempt | None = None
    try:
        await _write_sections(run, outline, works)
        if _finished(works):
            drafting = draft_summary(run, _sections(works), summary_words(words))
            summary = await cited_attempt(run, drafting)
    except asyncio.CancelledError:
        if not (run.interruptible and _finished(works) and (task := asyncio.current_task())):
            raise
        task.uncancel()
    if not _finished(works):
        return await quotes(run, _cause(works[0].outcome))
    return await _delivered(run, works, summary)


async def _write_sections(run: Run, outline: Outline, works: Sequence[SectionWork]) -> None:
    """All at once, or as many at a time as a cap on tokens or money is likely to pay for.

    Shared evenly, a tight cap would be too little for every section.
    """
    waiting = list(works)

    async def write(work: SectionWork, budget: Budget, share: float) -> None:
        async with run.child(budget, share) as child:
            await write_section(child, outline, work)
        state = "finished" if _finished([work]) else f"not written: {_cause(work.outcome)}"
        await run.log.tell("section", f"{work.plan.title}: {state}")

    count = _affordable(run, outline, len(waiting)) or 1  # The first is tried under any cap.
    while count:
        budgets = _budgets(run, len(waiting))
        # Two sections get 1/2.5 of the cap, and then 1/1.5 of the rest: two equal shares, with
        # half a share left for the summary.
        await gather(write(waiting[n], budgets[n], 1 / (count - n + 0.5)) for n in range(count))
        del waiting[:count]
        count = _affordable(run, outline, len(waiting))
    for work in waiting:
        work.outcome = OverspendError()


def _affordable(run: Run, outline: Outline, wanted: int) -> int:
    """How many of the wanted sections the caps still have room for."""

    def fits(count: int) -> bool:
        words, left = count * outline.words_each, run.spending.left()
        left = replace(left, cost=left.cost - count * MOST_SEARCHES * run.spending.dearest_search)
        room = reply_room(left, words * _PROMPT_TOKENS, run.model.model)
        return room >= words * _REPLY_TOKENS

    return max(filter(fits, range(1, wanted + 1)), default=0)


def _budgets(run: Run, count: int) -> list[Budget]:
    """Even shares of the searches and reads that are left. The first sections get any remainder."""
    whole = run.budget

    def dealt(total: int, place: int) -> int:
        return total // count + (place < total % count)

    return [
        replace(
            whole,
            searches=min(dealt(run.searches.left, n), MOST_SEARCHES),
            reads=dealt(run.reads.left, n),
            seconds=whole.seconds * _SECTIONS_SHARE,
        )
        for n in range(count)
    ]


def _finished(works: Sequence[SectionWork]) -> list[CheckedAnswer]:
    return [work.outcome for work in works if isinstance(work.outcome, CheckedAnswer)]


def _cause(outcome: Attempt | None) -> str:
    return explain(outcome) if isinstance(outcome, Exception) else INTERRUPTED


def _sections(works: Sequence[SectionWork]) -> list[SectionAnswer]:
    answers = without_repeats(each.checked.answer for each in _finished(works))
    sections = []
    for work in works:
        gaps = [gap.what for gap in work.gaps]
        if isinstance(work.outcome, CheckedAnswer):
            sections.append(_titled(next(answers), work.plan, gaps))
        else:
            gaps = gaps or [work.plan.covers or work.plan.title]
            sections.append(SectionAnswer(work.plan.title, None, gaps))
    return sections


def _titled(answer: Answer, section: PlannedSection, gaps: list[str]) -> SectionAnswer:
    """Split a checked section into its title and its body.

    The check may have corrected the title, or dropped it. A search query then stands in for it.
    """
    first = answer.segments[0].block
    heading = [each for each in answer.segments if each.block is first and first.kind == "heading"]
    title = " ".join(each.words for each in heading) or section.queries[0]
    failures = (answer.outcomes[each] for each in heading if answer.outcomes[each].failed)
    outcomes = {each: outcome for each, outcome in answer.outcomes.items() if each not in heading}
    body = replace(answer, segments=list(outcomes), outcomes=outcomes)
    return SectionAnswer(title, body, gaps, next(failures, Outcome()))


async def _delivered(run: Run, works: Sequence[SectionWork], summary: Attempt | None) -> Report:
    missing: dict[str, list[str]] = {}
    for work in works:
        if not isinstance(work.outcome, CheckedAnswer):
            missing.setdefault(_cause(work.outcome), []).append(f"“{work.plan.title}”")
    opening = summary if isinstance(summary, CheckedAnswer) else None
    if not opening:
        missing.setdefault(_cause(summary), []).append("the summary")
    parts = [*filter(None, [opening]), *_finished(works)]
    tree = join_sections(opening.checked.answer if opening else None, _sections(works))
    run.log.warn(*(warning for part in parts for warning in part.warnings))
    answered = opening.checked.answered if opening else None
    checked = await asyncio.to_thread(Checked.joined, tree, [p.checked for p in parts], answered)
    result = reporting.checked_report(run, checked)
    if missing:
        causes = [f"Not written, as {why}: {', '.join(names)}." for why, names in missing.items()]
        result.status, result.reason = "partial", " ".join([*causes, result.reason or ""]).strip()
    return await reporting.finished(run, result)
