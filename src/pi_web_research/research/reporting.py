"""Turning the end of a run into a `Report`."""

import asyncio
from collections import Counter
from dataclasses import replace
from math import inf

from pydantic_ai.usage import RunUsage

from pi_web_research.citations import Checked, inert
from pi_web_research.reporting.text import STATUS_LINES, Layout
from pi_web_research.research.budget import now
from pi_web_research.research.fallback import Cited, other_results, quote_pages
from pi_web_research.research.reads import Reads
from pi_web_research.research.searches import Searches
from pi_web_research.research.state import Run
from pi_web_research.types.report import ClassifierCalls, Cost, Details, Report, Source, Status
from pi_web_research.types.request import Criterion
from pi_web_research.types.urls import canonical

_BY_RULES = "No classifier was used, so tiers come from domain rules."
_CRITERIA_IGNORED = (
    "The criteria were ignored, because they need a classifier. "
    "Set PI_WEB_RESEARCH_CLASSIFIER to {}a model's name."
)
_CUT_OFF = "The answer is incomplete: the model reached its limit of output tokens."


class Reporter:
    """The three ways in which a run ends."""

    def __init__(self, run: Run, searches: Searches, reads: Reads) -> None:
        self._run = run
        self._searches = searches
        self._reads = reads

    async def answered(self, answer: Checked, *, cut_off: bool) -> Report:
        if cut_off:
            self._run.log.warn(_CUT_OFF)
        layout = self._layout(STATUS_LINES[answer.status], answer.cited)
        return await self._report(answer.status, answer.text, layout, uncited=answer.uncited)

    async def unsynthesised(self, reason: str) -> Report:
        run, pages = self._run, self._reads.pages
        tried = {canonical(url) for read in pages for url in read.aliases}
        tried |= {canonical(url) for url in self._reads.failures if pages}
        unread = [result for key, result in self._searches.kept.items() if key not in tried]
        if not pages and self._reads.failures:
            run.log.warn(f"No page could be read. {next(iter(self._reads.failures.values()))}")
        status = STATUS_LINES["no_synthesis"].format(inert(reason)) + (
            " These are quotes from the pages." if pages else ""
        )
        layout = replace(
            self._layout(status, [(read, []) for read in pages]),
            others=other_results(unread, run.budget.report_chars, alone=not pages),
        )
        quoted, cited = await quote_pages(pages, run.queries, layout.room())
        layout = replace(layout, sources=self._sources(cited))
        return await self._report("no_synthesis", quoted, layout)

    async def failed(self, cause: str) -> Report:
        return await self._report(
            "failed", "", self._layout(STATUS_LINES["failed"].format(inert(cause)), [])
        )

    def _layout(self, status: str, cited: Cited) -> Layout:
        run = self._run
        run.log.warn(*self._late_warnings())
        return Layout(
            limit=run.budget.report_chars,
            status=status,
            warnings=[inert(warning) for warning in run.log.warnings],
            sources=self._sources(cited),
            not_found=[inert(f"{c.category}: {c.description}") for c in self._not_found()],
            footer=f"{run.log.funnel} · {run.today}",
        )

    async def _report(
        self, status: Status, answer: str, layout: Layout, uncited: int = 0
    ) -> Report:
        run = self._run
        by_rules = not run.classifier and not run.request.criteria and self._searches.kept
        return Report(
            text=await asyncio.to_thread(layout.write, answer),
            answer=answer,
            status=status,
            sources=list(layout.sources),
            not_found=[criterion.category for criterion in self._not_found()],
            warnings=[*run.log.warnings, *([_BY_RULES] if by_rules else [])],
            details=self._details(uncited),
        )

    def _sources(self, cited: Cited) -> list[Source]:
        return [
            Source(
                url=read.page.url,
                title=read.page.title,
                published=read.page.published,
                tier=self._reads.labels[read.number].tier,
                category=self._reads.labels[read.number].category,
                quotes=quotes,
            )
            for read, quotes in cited
        ]

    def _reads_by_category(self) -> Counter[str]:
        return Counter(label.category for label in self._reads.labels.values() if label.category)

    def _not_found(self) -> list[Criterion]:
        wanted = self._run.request.wanted if self._run.classifier else ()
        return [c for c in wanted if c.category not in self._reads_by_category()]

    def _late_warnings(self) -> list[str]:
        run, spending, reads = self._run, self._run.spending, self._reads
        # With no page at all, the status line or another warning says why.
        warnings = reads.mishaps([u for u in reads.given if reads.pages and u in reads.failures])
        if run.request.criteria and not run.classifier:
            warnings.append(_CRITERIA_IGNORED.format("`model`, or to " if run.model else ""))
        if run.classifier and run.classifier.calls.fell_back:
            cause = run.classifier.last_error
            warnings.append(f"Rules stood in for the classifier on some items: {cause}.")
        parts = {"the model": spending.model, "the classifier": spending.classifier}
        unpriced = [name for name, usage in parts.items() if usage.total_tokens and not usage.cost]
        unpriced += sorted(self._searches.unpriced)
        if unpriced and spending.allowance.cost < inf:
            warnings.append(
                f"The cost limit leaves out what has no known price: {', '.join(unpriced)}."
            )
        return warnings

    def _details(self, uncited: int) -> Details:
        run, spending = self._run, self._run.spending
        return Details(
            funnel=run.log.funnel,
            searches=self._searches.spent,
            reads=len(self._reads.pages),
            reads_by_category=self._reads_by_category(),
            providers=run.log.providers,
            model=run.model.name if run.model else None,
            strategy=run.model.strategy if run.model else None,
            classifier=run.classifier.name if run.classifier else None,
            classifier_calls=run.classifier.calls if run.classifier else ClassifierCalls(),
            uncited_statements=uncited,
            input_tokens=spending.usage.input_tokens,
            output_tokens=spending.usage.output_tokens,
            cost=Cost(
                model=_dollars(spending.model),
                classifier=_dollars(spending.classifier),
                search=spending.search,
            ),
            seconds=round(now() - run.budget.start, 3),
            trace=run.log.trace,
        )


def _dollars(usage: RunUsage) -> float | None:
    return None if usage.cost is None else float(usage.cost)
