"""Checking someone else's text against the pages that it cites. It needs no search."""

import asyncio
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from pi_web_research.answer.markdown import AnswerBlock
from pi_web_research.answer.markers import Piece
from pi_web_research.answer.parsing import ParsedText, parse_text
from pi_web_research.answer.report import Report
from pi_web_research.answer.verdicts import verdicts_text
from pi_web_research.check.pointers import cited_urls
from pi_web_research.check.texts import check_text
from pi_web_research.check.verdicts import was_not_reached
from pi_web_research.drafts.dialects import plain_markdown
from pi_web_research.drafts.draft import Draft
from pi_web_research.drafts.files import DraftError, DraftLocation, LinkedFiles, NothingToCheckError
from pi_web_research.drafts.reader import DraftReader
from pi_web_research.run import reporting
from pi_web_research.run.budget import now
from pi_web_research.run.run import Run
from pi_web_research.types.errors import ReadError
from pi_web_research.types.urls import DomainRules, canonical, is_http

# A long report with a full bibliography, and still within one deadline.
MAX_TEXT_CHARS, MAX_LINKS = 200_000, 100
# Enough to keep the network and a judge busy. More would only use up each other's deadlines.
DRAFTS_AT_ONCE = 4
_MAY_CITE = re.compile(r"://|\]\(|\]:|www\.|\b10\.\d{4,}/")
_NO_SOURCE = (
    "The text names no source, so nothing could be checked. Link its sources, or give their URLs."
)
_MORE_TIME = "PI_WEB_RESEARCH_DEADLINE gives it more."


@dataclass(frozen=True)
class Submission:
    """A draft that is within the limits, and the pages to read for it."""

    draft: Draft
    text: ParsedText
    cited: Sequence[str]
    files: Mapping[str, Path]
    """The file that each relative link leads to, by the URL that it has in `text`."""
    given: Sequence[str]
    """The caller's pages, for its uncited statements."""


async def submit(
    source: str | DraftLocation, urls: Sequence[str] | None, reader: DraftReader, until: float
) -> Submission:
    """Read and parse a text. Raises `DraftError` or `ReadError`, before any source is asked for."""
    if isinstance(source, DraftLocation):
        try:
            async with asyncio.timeout_at(until):
                draft, name = await reader.draft(source), source.name
        except TimeoutError:
            cause = f"Reading {source.name} ran out of time. {_MORE_TIME}"
            raise ReadError(cause, "timeout") from None
    else:
        draft, name = Draft(source if isinstance(source, str) else ""), None
    given = [url.strip() for url in ([urls] if isinstance(urls, str) else urls or ())]
    return await asyncio.to_thread(_parsed, draft, name, list(filter(None, given)), reader.files)


def _parsed(draft: Draft, name: str | None, given: list[str], links: LinkedFiles) -> Submission:
    subject, markdown = name or "The text", draft.markdown
    if not markdown.strip():
        unnamed = "There is no text to verify. Give Markdown that links its sources."
        raise NothingToCheckError(f"{name} is empty, or has no prose." if name else unnamed)
    if len(markdown) > MAX_TEXT_CHARS:
        error = DraftError if given or _MAY_CITE.search(markdown) else NothingToCheckError
        raise error(
            f"{subject} has {len(markdown):,} characters, and the limit is {MAX_TEXT_CHARS:,}. "
            "Verify it in parts."
        )
    text = parse_text(plain_markdown(markdown, subject), draft.address)
    files: dict[str, Path] = {}
    if draft.address:
        text, files = _with_files(text, draft.address, links)
    cited = cited_urls(text)
    if (count := len({*map(canonical, [*cited, *given])})) > MAX_LINKS:
        raise DraftError(
            f"{subject} has {count} links, and the limit is {MAX_LINKS}. Verify it in parts."
        )
    return Submission(draft, text, cited, files, given)


def _with_files(
    text: ParsedText, address: str, links: LinkedFiles
) -> tuple[ParsedText, dict[str, Path]]:
    """The text with each linked file under its short address. Only a draft on disk may cite one.

    A link to a picture becomes only words. So does one to the draft, which would confirm itself.
    """
    files: dict[str, Path] = {}
    own_file = None if is_http(address) else links.target(address)

    def renamed(piece: Piece) -> Piece:
        if piece.kind != "url":
            return piece
        if is_http(address) or not piece.value.lower().startswith("file:"):
            return Piece("markup", "") if canonical(piece.value) == canonical(address) else piece
        if (path := links.target(piece.value)) is None or path == own_file:
            return Piece("markup", "")
        files[url := links.url_of(path)] = path
        return replace(piece, value=url)

    def in_each(blocks: Sequence[AnswerBlock]) -> list[AnswerBlock]:
        return [replace(block, pieces=tuple(map(renamed, block.pieces))) for block in blocks]

    return replace(text, blocks=in_each(text.blocks), entries=in_each(text.entries)), files


async def verify(run: Run, submission: Submission, reader: DraftReader) -> Report:
    """A verdict on each statement. A link that cannot be read makes its statements unconfirmed."""
    draft = submission.draft
    run.log.warn(*draft.warnings)
    await run.warm_up()
    await _read_links(run, submission, reader)
    given = [read.number for read in filter(None, map(run.evidence.find, submission.given))]
    await run.log.tell("check", "checking the statements")
    checked = await check_text(
        submission.text,
        run.evidence.pages,
        run.checker,
        failures=run.reads.failures,
        for_uncited=given,
    )
    lacks_something = any(each.outcome.problem == "not_stated" for each in checked.failures)
    for read in run.evidence.pages:
        # That a page has a next page matters only if something was not found on it.
        if read.page.notice and (lacks_something or not read.page.next_page):
            run.log.warn(f"{read.page.url}: {read.page.notice}")
    if late := sum(map(was_not_reached, checked.statements)):
        run.log.warn(f"The check ran out of time with {late:,} statements left. {_MORE_TIME}")
    run.log.warn(*([] if run.log.funnel.results else [_NO_SOURCE]))
    report = reporting.checked_report(run, checked)
    report.title, report.statements = draft.title, list(draft.located(report.statements))
    report.details.seconds = round(now() - run.budget.start, 3)
    report.text = await asyncio.to_thread(verdicts_text, report, run.budget.report_chars)
    return report


async def _read_links(run: Run, submission: Submission, reader: DraftReader) -> None:
    """Read every page at once, and warn of each that was not read."""
    reads, settings = run.reads, run.settings
    urls = list({canonical(url): url for url in [*submission.cited, *submission.given]}.values())
    # The text chose its own sources, so the built-in list of spam sites does not apply.
    run.results.domains = DomainRules(settings.blocked_domains, settings.allowed_domains)
    run.results.add_named(urls)
    reads.cited_before = urls
    for url in urls:
        if url in submission.given or is_http(url):
            reads.provide(url, reader.once(canonical(url), partial(reads.page_at, url)))
        elif path := submission.files.get(url):
            reads.provide(url, reader.once(path, partial(reader.file, path)))
        else:
            await reads.skip(url, "Only HTTP and HTTPS links are followed.")
    wanted = [url for url in urls if url not in reads.failures]
    await reads.read_all(wanted, until=run.budget.stop_looking_at)
    for url in urls:
        if not (url in reads.failures or run.evidence.find(url)):
            await reads.skip(url, f"It ran out of time. {_MORE_TIME}")
    run.log.warn(*reads.problems([url for url in urls if url in reads.failures]))
