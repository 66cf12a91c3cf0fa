"""For testing your own agents: a web in memory and canned reports, with no socket."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from os import PathLike
from typing import Any

from pydantic_ai.models import Model

from pi_web_research.answer.report import Report
from pi_web_research.answer.text import with_text
from pi_web_research.answer.trimming import cited_numbers
from pi_web_research.config.settings import Settings
from pi_web_research.researcher import Researcher
from pi_web_research.run.judges import JudgeArgument
from pi_web_research.run.run import Parent
from pi_web_research.run.spending import Spending
from pi_web_research.search.provider import Connection, Provider
from pi_web_research.search.results import Query, SearchResult
from pi_web_research.text.words import keywords, sentence_spans, terms
from pi_web_research.types.errors import ReadError
from pi_web_research.types.judging import Claim, Ruling
from pi_web_research.types.page import Document
from pi_web_research.types.progress import OnProgress
from pi_web_research.types.report import Details, Funnel, Quote, Source, Statement, Status
from pi_web_research.types.request import Request, parse_request
from pi_web_research.types.urls import canonical

__all__ = ["CannedResearcher", "FakeWeb", "canned_report", "stand_in"]


async def stand_in(claims: Sequence[Claim]) -> list[Ruling | None]:
    """A judge for tests, which reads no words: it passes whatever the rules pass."""

    def ruling(claim: Claim) -> Ruling | None:
        if not claim.needs_support:
            return Ruling("no_claim")
        if claim.kind == "answer" or claim.objection:
            return None
        return Ruling("supported", claim.closest) if claim.closest else Ruling("not_stated")

    return [ruling(claim) for claim in claims]


class FakeWeb(Provider):
    """A search engine over pages in memory. All that lies between it and the report is real.

    Args:
        pages: HTML, Markdown, plain text or PDF bytes, by URL. Any other URL is not found.
    """

    name = "fake"
    hint = "Pages in memory."

    def __init__(self, pages: Mapping[str, str | bytes]) -> None:
        self.queries: list[Query] = []
        """Each search so far."""
        self.opened: list[str] = []
        """Each URL downloaded so far, prefetches included."""
        self._documents = {
            canonical(url): Document(url, body.encode() if isinstance(body, str) else body)
            for url, body in pages.items()
        }

    def settings(self, **arguments: Any) -> Settings:
        """Isolated settings whose only provider is this web."""
        return Settings.isolated(providers=[self], **arguments)

    def researcher(
        self,
        model: Model | str | None = "none",
        *,
        judge: JudgeArgument | None = None,
        **settings: Any,
    ) -> Researcher:
        """A researcher on this web.

        Unless you give it a `judge` or a `classifier`, a stand-in agrees with the rules, so that a
        scripted model gets no request to judge. Pass `judge="auto"` for the usual choice.
        """
        if judge is None and settings.get("classifier", "none") in ("auto", "none"):
            judge = stand_in
        return Researcher(model, settings=self.settings(**settings), judge=judge)

    async def search(self, query: Query, connection: Connection) -> list[SearchResult]:
        self.queries.append(query)
        connection.cost = 0
        pages = []
        for document in self._documents.values():
            try:
                pages.append(await connection.parse(document))
            except ReadError:
                continue
        wanted = set(terms(" ".join(keywords(query.text))))
        shared = {p.url: len(wanted.intersection(terms(f"{p.title} {p.text}"))) for p in pages}
        found = sorted((p for p in pages if shared[p.url]), key=lambda p: -shared[p.url])
        return [SearchResult(p.url, p.title, p.text[:200], p.published) for p in found]

    async def open(self, url: str, connection: Connection) -> Document:
        self.opened.append(url)
        if document := self._documents.get(canonical(url)):
            return document
        raise ReadError(f"{url} is not a page of this FakeWeb.", "not_found")


class CannedResearcher(Researcher):
    """Returns these reports in turn, and then the last one again. Pass it as `researcher=`.

    They serve `research`, `analyze` and `verify` alike.
    """

    def __init__(self, *reports: Report) -> None:
        super().__init__("none", settings=FakeWeb({}).settings(), judge=stand_in)
        self.requests: list[Request] = []
        """Each request so far, with its `goal`, `focus`, `depth`, `criteria` and `earlier`."""
        self.texts: list[str] = []
        """Each text or path given to `verify` so far."""
        self._reports = reports or (canned_report(),)

    async def run(
        self,
        request: Request,
        *,
        parent: Parent | None = None,
        spending: Spending | None = None,
        on_progress: OnProgress | None = None,
        interruptible: bool = False,
    ) -> Report:
        """For our front ends: the next report."""
        self.requests.append(request)
        return self._next()

    async def analyze(
        self,
        urls: Sequence[str],
        request: str,
        *,
        output_type: Any = None,
        on_progress: OnProgress | None = None,
    ) -> Report:
        """The next report."""
        return await self.run(parse_request(request, depth="deep", output_type=output_type))

    async def verify(
        self,
        text: str | PathLike[str],
        urls: Sequence[str] | None = None,
        *,
        on_progress: OnProgress | None = None,
    ) -> Report:
        """The next report."""
        self.texts.append(str(text))
        return self._next()

    def _next(self) -> Report:
        return self._reports[min(len(self.requests) + len(self.texts), len(self._reports)) - 1]


def canned_report(
    answer: str = "This is a canned answer [1].",
    *,
    status: Status = "verified",
    sources: Sequence[Source | str] = ("https://example.com/",),
    output: Any = None,
) -> Report:
    """A report laid out as a real one is. A `failed` one takes `answer` as its cause.

    Each sentence is a statement. One that cites a source is supported, and stands as that source's
    quote unless it has its own, so that `check_answer` has evidence.
    """
    cited = [Source(url=s, title="Example") if isinstance(s, str) else s for s in sources]
    cited = [] if status in ("unverified", "failed") else cited
    statements = [] if status in ("no_synthesis", "failed") else _canned_statements(answer, cited)
    for statement in statements:
        if status == "cited" and statement.verdict == "supported":
            statement.verdict = "unjudged"
    cited = [
        source.model_copy(
            update={"quotes": source.quotes or _quotes_of(number, source.url, statements)}
        )
        for number, source in enumerate(cited, 1)
    ]
    funnel = Funnel(results=len(cited), kept=len(cited), read=len(cited))
    reasons = {"failed": answer, "no_synthesis": "no model was used"}
    reasons["cited"] = "No judge read the statements."
    checked_by: Any = ("rules" if status == "cited" else "judge") if statements else None
    report = Report(
        text="",
        answer="" if status == "failed" else answer,
        status=status,
        reason=reasons.get(status),
        sources=cited,
        statements=statements,
        output=output,
        created=datetime.now().astimezone(),
        details=Details(funnel=funnel, reads=len(cited), checked_by=checked_by),
    )
    return with_text(report, 8_000)


def _canned_statements(answer: str, sources: Sequence[Source]) -> list[Statement]:
    statements = []
    for start, end in sentence_spans(answer):
        written = answer[start:end]
        text = re.sub(r" ?(?:\[\d+\]|\(unconfirmed\))", "", written)
        numbers = [number for number in cited_numbers(written) if 0 < number <= len(sources)]
        statement = Statement(text=text, span=(start, end), verdict="uncited")
        if "(unconfirmed)" in written:
            statement.verdict, statement.reason = "unconfirmed", "the canned answer marks it so"
        elif numbers:
            statement.verdict, statement.sources = "supported", numbers
            for source in (sources[number - 1] for number in numbers):
                statement.quotes += source.quotes or [Quote(text=text, url=source.url)]
        statements.append(statement)
    return statements


def _quotes_of(number: int, url: str, statements: Sequence[Statement]) -> list[Quote]:
    citing = (statement for statement in statements if number in statement.sources)
    return [Quote(text=statement.text, url=url) for statement in citing]
