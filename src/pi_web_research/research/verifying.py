"""Checking someone else's text against the pages that it cites. It needs no search or model."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import partial

from pi_web_research.answer.parsing import ParsedText, parse_text
from pi_web_research.answer.publishing import sources_of
from pi_web_research.answer.report import Report
from pi_web_research.answer.verdicts import verdicts_text
from pi_web_research.check import check_text
from pi_web_research.concurrency.tasks import gather
from pi_web_research.config.settings import Settings
from pi_web_research.funnel.classifier import Classifier, PassageClassifier, choose_classifier
from pi_web_research.funnel.local.classifier import LocalClassifier
from pi_web_research.funnel.selection import borrows_model, uses_local
from pi_web_research.models.local_server import ServerError
from pi_web_research.research.budget import Budget, now
from pi_web_research.research.checking import judge_of
from pi_web_research.research.evidence import Evidence
from pi_web_research.research.log import RunLog
from pi_web_research.research.reporting import classifier_warnings, spending_details
from pi_web_research.research.resources import Services
from pi_web_research.research.spending import Allowance, Spending
from pi_web_research.types.errors import ReadError, UsageError
from pi_web_research.types.page import Page
from pi_web_research.types.urls import DomainRules, canonical, is_http, public_suffixes

# A long report with a full bibliography, and still within one deadline.
MAX_TEXT_CHARS, MAX_LINKS = 200_000, 100
_NO_SOURCE = (
    "The text names no source, so nothing could be checked. Link its sources, or give their URLs."
)


@dataclass(frozen=True)
class Submission:
    """A text that is within the limits, and the caller's pages for its uncited statements."""

    text: ParsedText
    urls: Sequence[str]


def parse_submission(text: str, urls: Sequence[str] | None) -> Submission:
    """Raises `UsageError`, before any request. A long text takes a while, so use a thread."""
    if not isinstance(text, str) or not text.strip():
        raise UsageError("There is no text to verify. Give Markdown that links its sources.")
    if len(text) > MAX_TEXT_CHARS:
        raise UsageError(
            f"The text has {len(text):,} characters, and the limit is {MAX_TEXT_CHARS:,}. "
            "Verify it in parts."
        )
    given = [
        url.strip() for url in ([urls] if isinstance(urls, str) else urls or ()) if url.strip()
    ]
    parsed = parse_text(text)
    if (links := len({*map(canonical, [*parsed.urls, *given])})) > MAX_LINKS:
        raise UsageError(
            f"The text has {links} links, and the limit is {MAX_LINKS}. Verify it in parts."
        )
    return Submission(parsed, given)


async def verify(
    submission: Submission, services: Services, settings: Settings, budget: Budget, log: RunLog
) -> Report:
    """A verdict on each statement. A link that cannot be read makes its statements unconfirmed."""
    spending = Spending(Allowance().within(settings))
    await asyncio.to_thread(public_suffixes)
    async with AsyncExitStack() as exits:
        classifier: PassageClassifier | None = None
        if uses_local(settings):
            classifier = await _local_judge(settings, budget, log)
        elif named := await _named_classifier(services, settings, budget, spending, log):
            exits.push_async_callback(named.aclose)
            classifier, spending.classifier = named, named.usage
        reading = _Reading(services, settings, spending, log)
        evidence = await reading.read_all(submission, until=budget.stop_looking_at)
        await log.tell("check", "checking the statements")
        given = filter(None, map(evidence.find, submission.urls))
        checked = await check_text(
            submission.text,
            evidence.pages,
            today=date.today(),
            failures=reading.failures,
            for_uncited=[read.number for read in given],
            judge=judge_of(classifier),
        )
    for read in evidence.pages:
        # That a page goes on matters only if something was not found on it.
        if read.page.notice and not (read.page.next_page and checked.status == "verified"):
            log.warn(f"{read.page.url}: {read.page.notice}")
    log.warn(*classifier_warnings(classifier), *([] if log.funnel.results else [_NO_SOURCE]))
    report = Report(
        text="",
        answer=checked.text,
        status=checked.status,
        sources=sources_of(checked.cited),
        statements=checked.statements,
        warnings=log.warnings,
        created=datetime.now().astimezone(),
        details=spending_details(spending, classifier, log),
    )
    report.details.reads, report.details.checked_by = log.funnel.read, checked.checked_by
    report.details.uncited_statements = checked.uncited
    report.details.seconds = round(now() - budget.start, 3)
    report.text = await asyncio.to_thread(verdicts_text, report, budget.report_chars)
    await log.tell("done", str(log.funnel))
    return report


async def _local_judge(settings: Settings, budget: Budget, log: RunLog) -> LocalClassifier:
    """It loads while the pages are read. No model comes after it, so it has all the time left."""
    local = LocalClassifier(
        settings,
        time_left=lambda: budget.stop_reading_at - now(),
        on_download=partial(log.tell, "download"),
    )
    await local.start("judge")
    return local


async def _named_classifier(
    services: Services, settings: Settings, budget: Budget, spending: Spending, log: RunLog
) -> Classifier | None:
    """The text may be private, so a key that happens to be set sends it nowhere."""
    if settings.classifier.strip().lower() == "auto":
        return None
    try:
        model = await services.models.choose() if borrows_model(settings) else None
    except ServerError as error:
        log.warn(f"Rules stood in for the classifier: {error}.")
        return None
    return await choose_classifier(
        settings,
        research_model=model,
        under_parent=False,
        has_criteria=False,
        may_spend=spending.may_spend,
        time_left=budget.classifier_seconds,
    )


@dataclass(frozen=True)
class _Reading:
    services: Services
    settings: Settings
    spending: Spending
    log: RunLog
    failures: dict[str, str] = field(default_factory=dict)

    async def read_all(self, submission: Submission, *, until: float) -> Evidence:
        """Every page at once, numbered in the order in which they are named."""
        urls = list({canonical(u): u for u in [*submission.text.urls, *submission.urls]}.values())
        self.log.funnel.results = self.log.funnel.kept = len(urls)
        pages = await gather(self._read(url, url in submission.urls, until) for url in urls)
        evidence = Evidence()
        for url, page in zip(urls, pages, strict=True):
            if page:
                evidence.add_page(len(evidence.pages) + 1, page, url)
        self.log.warn(
            *(f"{u} was not read: {self.failures[u]}" for u in urls if u in self.failures)
        )
        return evidence

    async def _read(self, url: str, is_callers: bool, until: float) -> Page | None:
        domains = DomainRules(self.settings.blocked_domains, self.settings.allowed_domains)
        try:
            if not (is_callers or is_http(url)):
                raise ReadError("Only HTTP and HTTPS links are followed.", "refused")
            async with asyncio.timeout_at(until):
                page = await self.services.reader.read(
                    url, domains=domains, picked=not is_callers, private=True, meter=self.spending
                )
        except (ReadError, TimeoutError) as error:
            cause = str(error) or "It ran out of time. PI_WEB_RESEARCH_DEADLINE gives it more."
            self.failures[url] = cause
            self.log.note("read", url, cause)
            await self.log.tell("skip", f"{url}: {cause}")
            return None
        self.log.funnel.read += 1
        self.log.note("read", url, "read")
        await self.log.tell("read", page.title or url)
        return page
