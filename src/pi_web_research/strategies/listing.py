"""One search through the funnel, for a caller who reads the results itself."""

from collections.abc import Sequence
from dataclasses import dataclass

from pi_web_research.funnel.results import KeptResult
from pi_web_research.run.run import Run
from pi_web_research.run.searches import SearchFailedError
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.report import Funnel

_SNIPPET_CHARS = 400


@dataclass(frozen=True, kw_only=True)
class Listing:
    """Labelled results, or in `failure` why there are none."""

    results: Sequence[KeptResult] = ()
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


async def listing(run: Run, provider: str | None, vertical: str | None) -> Listing:
    """Search for the goal as it is."""
    try:
        results = await run.searches.search(run.request.goal, provider=provider, vertical=vertical)
    except SearchFailedError as error:
        return Listing(funnel=run.log.funnel, failure=str(error))
    return Listing(results=results, funnel=run.log.funnel, warnings=run.log.warnings)


def _entry(number: int, result: KeptResult) -> str:
    date = f" ({result.published})" if result.published else ""
    lines = (
        f"{number}. {result.label} {result.title}{date}",
        result.url,
        one_line(result.snippet, _SNIPPET_CHARS),
    )
    return "\n   ".join(filter(None, lines))
