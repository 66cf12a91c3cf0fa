"""Turning the end of a run into a `Report`."""

import asyncio
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from math import inf

from pydantic_ai.usage import RunUsage

from pi_web_research.answer.publishing import sources_of
from pi_web_research.answer.report import Report
from pi_web_research.answer.text import (
    TIERS_BESIDE_LOCAL,
    TIERS_BY_RULES,
    room_for_answer,
    with_text,
)
from pi_web_research.funnel.classifier import Classifier, PassageClassifier
from pi_web_research.models.choice import ResearchModel
from pi_web_research.research.budget import Budget, now
from pi_web_research.research.checking import Answer
from pi_web_research.research.fallback import Cited, quote_pages
from pi_web_research.research.log import RunLog
from pi_web_research.research.prompts import Assignment
from pi_web_research.research.reads import Reads
from pi_web_research.research.searches import Searches
from pi_web_research.research.spending import Spending
from pi_web_research.types.report import ClassifierCalls, Cost, Details, Lead, Quote, Source, Status
from pi_web_research.types.urls import canonical

_CRITERIA_IGNORED = (
    "The criteria were ignored, because they need a classifier. "
    "Set PI_WEB_RESEARCH_CLASSIFIER to {}a model's name."
)
_CRITERIA_NEED_A_MODEL = (
    "The criteria were ignored: the classifier `local` leaves them to a research model. "
    "Set PI_WEB_RESEARCH_MODEL."
)


@dataclass(frozen=True)
class Reporter:
    """The three ways in which a run ends."""

    assignment: Assignment
    model: ResearchModel | None
    classifier: Classifier | None
    local: PassageClassifier | None
    searches: Searches
    reads: Reads
    budget: Budget
    spending: Spending
    log: RunLog

    async def answered(self, answer: Answer) -> Report:
        checked = answer.checked
        self.log.warn(*answer.warnings)
        report = self._report(checked.status, checked.cited)
        report.answer = checked.text
        report.details.uncited_statements = checked.uncited
        report.statements, report.details.checked_by = checked.statements, checked.checked_by
        if answer.filled:
            report.output = answer.filled.output
            report.not_found += [missing.path for missing in answer.filled.missing]
        return await self._written(report)

    async def unsynthesised(self, reason: str) -> Report:
        pages, failures = self.reads.evidence.pages, self.reads.failures
        if not pages and failures:
            self.log.warn(f"No page could be read. {next(iter(failures.values()))}")
        # The room is measured as if every page were quoted.
        every = [(read, [Quote(text="", url=read.page.url)]) for read in pages]
        fullest, leads = self._report("no_synthesis", every, reason), self._leads()
        fullest.leads = leads
        room, queries = room_for_answer(fullest, self.budget.report_chars), self.assignment.queries
        reranker = self.local or self.classifier
        rerank = partial(reranker.rerank, queries[0]) if reranker else None
        answer, cited = await quote_pages(pages, queries, room, rerank)
        report = self._report("no_synthesis", cited, reason)  # Afresh, to count the reranking.
        report.answer, report.leads = answer, leads
        return await self._written(report)

    async def failed(self, cause: str) -> Report:
        return await self._written(self._report("failed", [], cause))

    async def _written(self, report: Report) -> Report:
        report.details.seconds = round(now() - self.budget.start, 3)
        return await asyncio.to_thread(with_text, report, self.budget.report_chars)

    def _report(self, status: Status, cited: Cited, reason: str | None = None) -> Report:
        request, details = self.assignment.request, self._details()
        failures = [] if status == "failed" and self.searches.outage else self.searches.failures
        self.log.warn(*(f"A search failed: {failure}" for failure in failures))
        self.log.warn(*self._late_warnings())
        by_rules = not self.classifier and not request.criteria and self.searches.results.kept
        tiers = TIERS_BESIDE_LOCAL if self.local else TIERS_BY_RULES
        wanted = {c.category: c.description for c in self.assignment.categories}
        return Report(
            text="",
            goal=request.goal,
            created=datetime.now().astimezone(),
            status=status,
            reason=reason,
            sources=self._sources(cited),
            categories=wanted,
            not_found=[name for name in wanted if name not in details.reads_by_category],
            warnings=[*self.log.warnings, *([tiers] if by_rules else [])],
            details=details,
        )

    def _sources(self, cited: Cited) -> list[Source]:
        labels = (self.reads.labels[read.number] for read, _ in cited)
        return [
            source.model_copy(update={"tier": label.tier, "category": label.category})
            for source, label in zip(sources_of(cited), labels, strict=True)
        ]

    def _leads(self) -> list[Lead]:
        """The results that were not read. Beside pages that were, a dead link is no lead."""
        evidence = self.reads.evidence
        dead = {canonical(url) for url in self.reads.failures if evidence.pages}
        return [
            Lead(url=result.url, title=result.title, tier=result.tier)
            for key, result in self.searches.results.kept.items()
            if key not in dead and not evidence.find(result.url)
        ]

    def _late_warnings(self) -> list[str]:
        spending, reads, classifier = self.spending, self.reads, self.classifier
        # With no page at all, the status line or another warning says why.
        named = [*reads.given, *reads.cited_before] if reads.evidence.pages else []
        # Of an earlier report's pages and a user's links, only so many were wanted.
        missed = {*reads.failures, *self.assignment.request.goal_urls}
        warnings = reads.problems([u for u in named if u in missed and not reads.evidence.find(u)])
        if self.assignment.request.criteria and not classifier:
            ignored = _CRITERIA_IGNORED.format("`model`, or to " if self.model else "")
            warnings.append(_CRITERIA_NEED_A_MODEL if self.local else ignored)
        warnings += classifier_warnings(classifier) + classifier_warnings(self.local)
        parts = {"the model": spending.model, "the classifier": spending.classifier}
        unpriced = [name for name, usage in parts.items() if usage.total_tokens and not usage.cost]
        unpriced += sorted(spending.unpriced)
        if unpriced and spending.allowance.cost < inf:
            warnings.append(
                f"The cost limit leaves out what has no known price: {', '.join(unpriced)}."
            )
        return warnings

    def _details(self) -> Details:
        details = spending_details(self.spending, self.local or self.classifier, self.log)
        categories = (label.category for label in self.reads.labels.values())
        details.searches, details.reads = self.searches.spent, self.reads.spent
        details.reads_by_category = dict(Counter(filter(None, categories)))
        if self.model:
            details.model, details.strategy = self.model.name, self.model.strategy
        return details


def spending_details(
    spending: Spending, classifier: PassageClassifier | None, log: RunLog
) -> Details:
    """The details that any work has, whether or not it searches and writes."""
    return Details(
        funnel=log.funnel,
        providers=log.providers,
        classifier=classifier.name if classifier else None,
        classifier_calls=classifier.calls if classifier else ClassifierCalls(),
        input_tokens=spending.usage.input_tokens,
        output_tokens=spending.usage.output_tokens,
        cost=Cost(
            model=_dollars(spending.model),
            classifier=_dollars(spending.classifier),
            search=spending.search,
        ),
        trace=log.trace,
    )


def classifier_warnings(classifier: PassageClassifier | None) -> list[str]:
    if not (classifier and classifier.calls.fell_back):
        return []
    return [f"Rules stood in for the classifier on some items: {classifier.last_error}."]


def _dollars(usage: RunUsage) -> float | None:
    return None if usage.cost is None else float(usage.cost)
