"""From a checked tree to the fields of a report: the text, its statements and its sources."""

from dataclasses import dataclass

from pi_web_research.answer.sanitising import as_text
from pi_web_research.answer.tree import Answer
from pi_web_research.answer.writing import write
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.report import Quote, Statement


@dataclass(frozen=True)
class Published:
    """An answer in its final form."""

    text: str
    statements: list[Statement]
    cited: list[tuple[ReadPage, list[Quote]]]
    """`[1]` in `text` is the first."""


def publish(answer: Answer) -> Published:
    """Number the sources in the order of their first use, and write each segment out."""
    written = write(answer.outcomes)
    numbers = {page: number for number, page in enumerate(written.pages, 1)}
    quotes: dict[int, dict[tuple[str, str], Quote]] = {page: {} for page in numbers}
    statements = []
    for segment, outcome in answer.outcomes.items():
        support = [(page, each) for page, each in outcome.quotes if page in numbers]
        if not segment.only_cites or not written.is_empty(segment):
            for page, each in support:
                quotes[page][each.url, each.text] = each
        if outcome.is_statement and not written.is_empty(segment):
            path, value = answer.fields.get(segment, (None, None))
            statement = Statement(
                text=as_text(segment.words.replace("`", "", 2)) if path else segment.words,
                span=written.spans[segment],
                cell=segment.cell,
                field=path,
                value=value,
                verdict=outcome.verdict,
                reason=outcome.reason and as_text(outcome.reason),
                problem=outcome.problem,
                against=list(outcome.against),
                sources=[numbers[page] for page in outcome.pages if page in numbers],
                quotes=list({each.url + each.text: each for _, each in support}.values()),
            )
            statements.append(statement)
    by_number = {read.number: read for read in answer.pages}
    cited = [(by_number[page], list(quotes[page].values())) for page in numbers]
    return Published(written.text, statements, cited)
