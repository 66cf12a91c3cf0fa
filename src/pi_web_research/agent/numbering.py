"""Source numbers that run on through a conversation, so that one number means one page."""

from collections.abc import Iterable

from pi_web_research.answer.report import Report
from pi_web_research.answer.text import is_laid_out, with_text
from pi_web_research.run.conversation import sources_by_number
from pi_web_research.types.urls import canonical


class SourceNumbers:
    """Gives each page the number that it had in these reports, or else the next one."""

    def __init__(self, earlier: Iterable[Report] = ()) -> None:
        used = sources_by_number(earlier)
        pages = {number: {canonical(s.url) for s in sources} for number, sources in used.items()}
        self._numbers = {urls.pop(): number for number, urls in pages.items() if len(urls) == 1}
        self._last = max(used, default=0)

    def apply(self, report: Report, max_chars: int) -> Report:
        """The report with its sources numbered for the conversation, and its text to match."""
        if not is_laid_out(report):
            return report
        numbers = [self._number(canonical(source.url)) for source in report.sources]
        pairs = list(zip(report.sources, numbers, strict=True))
        sources = [source.model_copy(update={"number": number}) for source, number in pairs]
        numbered = report.model_copy(update={"sources": sources})
        if numbers == [source.number or n for n, source in enumerate(report.sources, 1)]:
            return numbered
        return with_text(numbered, max_chars)

    def _number(self, page: str) -> int:
        if page not in self._numbers:
            self._last += 1
            self._numbers[page] = self._last
        return self._numbers[page]
