"""Checking someone else's text against the pages that it cites. It needs no search or model."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from pi_web_research.answer.parsing import ParsedText, parse_text
from pi_web_research.answer.report import Report
from pi_web_research.answer.verdicts import verdicts_text
from pi_web_research.funnel.selection import borrows_model
from pi_web_research.run import reporting
from pi_web_research.run.budget import now
from pi_web_research.run.run import Run
from pi_web_research.types.errors import UsageError
from pi_web_research.types.urls import DomainRules, canonical, is_http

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


async def verify(run: Run, submission: Submission) -> Report:
    """A verdict on each statement. A link that cannot be read makes its statements unconfirmed."""
    await run.warm_up()
    if borrows_model(run.settings) and not run.classifier:
        run.log.warn(f"Rules stood in for the classifier: {run.no_model}.")
    await _read_links(run, submission)
    given = [read.number for read in filter(None, map(run.evidence.find, submission.urls))]
    checked = await run.check.text(submission.text, run.reads.failures, given)
    for read in run.evidence.pages:
        # That a page has a next page matters only if something was not found on it.
        if read.page.notice and not (read.page.next_page and checked.status == "verified"):
            run.log.warn(f"{read.page.url}: {read.page.notice}")
    run.log.warn(*([] if run.log.funnel.results else [_NO_SOURCE]))
    report = reporting.new_report(run, checked.status, checked.cited)
    report.answer, report.statements = checked.text, checked.statements
    report.details.checked_by = checked.checked_by
    report.details.uncited_statements = checked.uncited
    report.details.seconds = round(now() - run.budget.start, 3)
    report.text = await asyncio.to_thread(verdicts_text, report, run.budget.report_chars)
    return report


async def _read_links(run: Run, submission: Submission) -> None:
    """Read every page at once, and warn of each that was not read."""
    reads, settings = run.reads, run.settings
    urls = list({canonical(url): url for url in [*submission.text.urls, *submission.urls]}.values())
    # The text chose its own sources, so the built-in list of spam sites does not apply.
    run.results.domains = DomainRules(settings.blocked_domains, settings.allowed_domains)
    run.results.add_named(urls)
    reads.cited_before = urls
    for url in urls:
        if not (url in submission.urls or is_http(url)):
            await reads.skip(url, "Only HTTP and HTTPS links are followed.")
    wanted = [url for url in urls if url not in reads.failures]
    await reads.read_all(wanted, until=run.budget.stop_looking_at)
    for url in urls:
        if not (url in reads.failures or run.evidence.find(url)):
            await reads.skip(url, "It ran out of time. PI_WEB_RESEARCH_DEADLINE gives it more.")
    run.log.warn(*reads.problems([url for url in urls if url in reads.failures]))
