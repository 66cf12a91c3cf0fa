"""Turning the end of a run into a `Report`."""

import asyncio
from collections import Counter
from datetime import datetime
from math import inf

from pydantic_ai.usage import RunUsage

from pi_web_research.answer.publishing import sources_of
from pi_web_research.answer.report import Report
from pi_web_research.answer.text import with_text
from pi_web_research.check.checker import Checked
from pi_web_research.check.verdicts import was_not_reached
from pi_web_research.run.budget import now
from pi_web_research.run.checking import CheckedAnswer
from pi_web_research.run.run import Run
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.report import (
    TIERS_BESIDE_LOCAL,
    TIERS_BY_RULES,
    ClassifierCalls,
    Cost,
    Details,
    Quote,
    Status,
)

CitedPages = list[tuple[ReadPage, list[Quote]]]

_CRITERIA_IGNORED = (
    "The criteria were ignored, because they need a classifier. "
    "Set PI_WEB_RESEARCH_CLASSIFIER to {}a model's name."
)
_CRITERIA_NEED_A_MODEL = (
    "The criteria were ignored: the classifier `local` leaves them to a research model. "
    "Set PI_WEB_RESEARCH_MODEL."
)


async def answered(run: Run, answer: CheckedAnswer) -> Report:
    """The report of a checked answer."""
    checked = answer.checked
    run.log.warn(*answer.warnings)
    report = checked_report(run, checked)
    if answer.filled:
        report.output = answer.filled.output
        report.not_found += [missing.path for missing in answer.filled.missing]
    return await finished(run, report)


def checked_report(run: Run, checked: Checked) -> Report:
    """All of a checked answer's report but its text."""
    report = new_report(run, checked.status, checked.cited, why_unjudged(run, checked))
    report.answer, report.statements = checked.text, checked.statements
    report.answered, report.details.checked_by = checked.answered, checked.checked_by
    report.sections, report.details.uncited_statements = checked.published.sections, checked.uncited
    return report


def why_unjudged(run: Run, checked: Checked) -> str | None:
    """Why statements that needed a ruling have none, and what would give them one."""
    if not (checked.unruled or (checked.status == "cited" and not checked.has_rulings)):
        return None
    count = f"{checked.unruled} statement{'s' * (checked.unruled != 1)}"
    if run.judge is None:
        return f"No judge read the statements. {run.no_judge}"
    unruled = count if checked.has_rulings else "the statements"
    if faults := "; it ".join(run.judge.faults):
        cause = f"it {faults}"
    elif now() >= run.budget.stop_reading_at or any(map(was_not_reached, checked.statements)):
        cause = "the deadline came first (PI_WEB_RESEARCH_DEADLINE gives more time)"
    else:
        cause = "it could not say"
    return (
        f"The judge ({run.judge.name}) did not rule on {unruled}: {cause}. "
        "To name another, set PI_WEB_RESEARCH_JUDGE."
    )


async def failed(run: Run, cause: str) -> Report:
    """The report of a run that has nothing to give."""
    return await finished(run, new_report(run, "failed", [], cause))


async def finished(run: Run, report: Report) -> Report:
    """The report with its time and its text."""
    report.details.seconds = round(now() - run.budget.start, 3)
    return await asyncio.to_thread(with_text, report, run.budget.report_chars)


def new_report(run: Run, status: Status, cited: CitedPages, reason: str | None = None) -> Report:
    """All of a report but its answer and its text."""
    request, details = run.request, details_of(run)
    failures = [] if status == "failed" and run.searches.outage else run.searches.failures
    run.log.warn(*(f"A search failed: {failure}" for failure in failures), *_late_warnings(run))
    pages = sorted((read.page for read, _ in cited), key=lambda page: not page.retracted)
    # With nothing to cite, a page whose scripts were not run may be the reason.
    pages = pages or [read.page for read in run.evidence.pages if read.page.needs_script]
    on_pages = [f"{p.url}: {warning}" for p in pages for warning in p.warnings if not run.verifying]
    by_rules = not run.classifier and not request.criteria and run.results.kept
    tiers = TIERS_BESIDE_LOCAL if run.local else TIERS_BY_RULES
    wanted = {criterion.category: criterion.description for criterion in run.categories}
    sources = sources_of(cited)
    for source, (read, _) in zip(sources, [] if run.verifying else cited, strict=False):
        source.tier, source.category = read.tier, read.category
    return Report(
        text="",
        goal=request.goal,
        since=request.since,
        until=request.until,
        created=datetime.now().astimezone(),
        status=status,
        reason=reason,
        sources=sources,
        categories=wanted,
        not_found=[name for name in wanted if name not in details.reads_by_category],
        warnings=[*on_pages, *run.log.warnings, *([tiers] if by_rules else [])],
        details=details,
    )


def _late_warnings(run: Run) -> list[str]:
    spending, reads = run.spending, run.reads
    # If no page at all was read, the status line already says why.
    named = reads.named if run.evidence.pages else []
    # An unread URL of the goal earns a warning. Any other, such as a source of an earlier report,
    # earns one only if reading it was tried and failed.
    missed = {*reads.failures, *run.request.goal_urls}
    warnings = reads.problems([u for u in named if u in missed and not run.evidence.find(u)])
    if run.request.criteria and not run.classifier:
        ignored = _CRITERIA_IGNORED.format("`model`, or to " if run.research_model else "")
        warnings.append(_CRITERIA_NEED_A_MODEL if run.local else ignored)
    warnings += [
        f"Rules stood in for the classifier on some items: {classifier.last_error}."
        for classifier in (run.classifier, run.local)
        if classifier and classifier.calls.fell_back
    ]
    parts = {"the model": spending.model, "the classifier": spending.classifier}
    parts["the judge"] = spending.judge
    unpriced = [name for name, usage in parts.items() if usage.total_tokens and not usage.cost]
    unpriced += sorted(spending.unpriced)
    if unpriced and spending.allowance.cost < inf:
        warnings.append(
            f"The cost limit leaves out what has no known price: {', '.join(unpriced)}."
        )
    return warnings


def details_of(run: Run) -> Details:
    """What the run has spent and done so far."""
    spending, classifier = run.spending, run.passage_classifier
    model = None if run.verifying else run.research_model
    return Details(
        funnel=run.log.funnel,
        searches=run.searches.spent,
        reads=run.reads.spent,
        reads_by_category=Counter(read.category for read in run.evidence.pages if read.category),
        providers=run.log.providers,
        model=model.name if model else None,
        strategy=model.strategy if model else None,
        classifier=classifier.name if classifier else None,
        classifier_calls=classifier.calls if classifier else ClassifierCalls(),
        judge=run.judge.name if run.judge else None,
        input_tokens=spending.usage.input_tokens,
        output_tokens=spending.usage.output_tokens,
        cost=Cost(
            model=_dollars(spending.model),
            classifier=_dollars(spending.classifier),
            search=spending.search,
            judge=_dollars(spending.judge),
        ),
        trace=run.log.trace,
    )


def _dollars(usage: RunUsage) -> float | None:
    return None if usage.cost is None else float(usage.cost)
