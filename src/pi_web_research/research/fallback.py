"""The raw fallback: the pages' own words, for when no model answered."""

import asyncio
from collections.abc import Sequence

from pi_web_research.answer.quotes import Quoter
from pi_web_research.answer.sanitising import inert
from pi_web_research.reading.passages.excerpts import Excerpt
from pi_web_research.reading.passages.quoting import quote_answer
from pi_web_research.reading.passages.ranking import Rerank
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.report import Quote

Cited = list[tuple[ReadPage, list[Quote]]]


async def quote_pages(
    pages: Sequence[ReadPage], queries: Sequence[str], room: int, rerank: Rerank | None = None
) -> tuple[str, Cited]:
    """The sentences that best answer the queries as block quotes, and the pages that they cite."""
    whole = [read.page for read in pages]
    answer = await quote_answer(whole, queries, limit=room, escape=inert, rerank=rerank)
    cited = (_quotes(pages[source], parts) for source, parts in answer.excerpts.items())
    return answer.markdown, await asyncio.to_thread(list, cited)


def _quotes(read: ReadPage, excerpts: Sequence[Excerpt]) -> tuple[ReadPage, list[Quote]]:
    quoter = Quoter(read.page)
    return read, [quoter.quote(each.passage, each.text, each.units[0]) for each in excerpts]
