"""One search through the funnel, for a caller who reads the results itself."""

from collections.abc import Sequence
from dataclasses import dataclass

from pi_web_research.funnel.curation import Result
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.report import Funnel

_SNIPPET_CHARS = 400


@dataclass(frozen=True, kw_only=True)
class Listing:
    """Labelled results, or in `failure` why there are none."""

    results: Sequence[Result] = ()
    funnel: Funnel
    warnings: Sequence[str] = ()
    failure: str | None = None

    @property
    def text(self) -> str:
        if self.failure:
            return f"Search failed. {self.failure}"
        blocks = [f"Warning: {warning}" for warning in self.warnings]
        blocks += [_entry(number, result) for number, result in enumerate(self.results, 1)]
        return "\n\n".join([*blocks, str(self.funnel).rpartition(" → ")[0]])


def _entry(number: int, result: Result) -> str:
    date = f" ({result.published})" if result.published else ""
    lines = (
        f"{number}. {result.label} {result.title}{date}",
        result.url,
        one_line(result.snippet, _SNIPPET_CHARS),
    )
    return "\n   ".join(filter(None, lines))
