"""The raw fallback: the pages' own words, for when no model answered."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from operator import attrgetter

from pi_web_research.citations import Quoter, inert
from pi_web_research.reading.passages.context import is_term
from pi_web_research.reading.passages.excerpts import Excerpt, best_excerpts
from pi_web_research.reading.passages.markdown import write
from pi_web_research.reading.passages.ranking import Rerank
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.blocks import Block, Prose, Table, Text, plain_text
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.report import Quote

Cited = list[tuple[ReadPage, list[Quote]]]

_LONGEST_TITLE = 100


async def quote_pages(
    pages: Sequence[ReadPage], queries: Sequence[str], room: int, rerank: Rerank | None = None
) -> tuple[str, Cited]:
    """The sentences that best answer the queries as block quotes, and the pages that they cite."""
    whole = [read.page for read in pages]
    excerpts = await best_excerpts(whole, queries, limit=room, rerank=rerank)
    return await asyncio.to_thread(_fit, pages, excerpts, room)


def _fit(pages: Sequence[ReadPage], excerpts: Sequence[Excerpt], room: int) -> tuple[str, Cited]:
    """As many of the best as fit."""
    kept: list[Excerpt] = []
    for excerpt in excerpts:
        if len(_written([*kept, excerpt])) <= room:
            kept.append(excerpt)
    quotes: dict[int, list[Quote]] = {}
    quoters = {each.source: Quoter(pages[each.source].page) for each in kept}
    for (source, _), parts in _sections(kept).items():
        found = (quoters[source].quote(each.passage, each.text, each.units[0]) for each in parts)
        quotes.setdefault(source, []).extend(found)
    return _written(kept), [(pages[source], found) for source, found in quotes.items()]


def _sections(excerpts: Sequence[Excerpt]) -> dict[tuple[int, str], list[Excerpt]]:
    """The excerpts by page and title: the best paragraph first, and each in its own order."""
    paragraphs: dict[tuple[int, int, int], list[Excerpt]] = {}
    for each in excerpts:
        where = (each.source, each.passage.number, each.units[-1].index)
        paragraphs.setdefault(where, []).append(each)
    titles: dict[tuple[int, str], str] = {}
    sections: dict[tuple[int, str], list[Excerpt]] = {}
    for each in chain(*(sorted(run, key=attrgetter("start")) for run in paragraphs.values())):
        title = titles.setdefault((each.source, each.passage.heading), _title(each))
        sections.setdefault((each.source, title), []).append(each)
    return sections


def _title(excerpt: Excerpt) -> str:
    """The nearest heading, unless that is the term with which the excerpt opens."""
    passage = excerpt.passage
    headings = passage.blocks[0].headings
    opens_with_term = is_term(passage.blocks[excerpt.units[0].index])
    return "".join(headings[-1:]) if opens_with_term else excerpt.title


def _written(excerpts: Sequence[Excerpt]) -> str:
    sources = list(dict.fromkeys(each.source for each in excerpts))
    used: set[str] = set()
    parts = []
    for (source, title), section in _sections(excerpts).items():
        shown = "" if title in used else inert(one_line(title, _LONGEST_TITLE))
        used.add(title)
        lines = inert(write(_blocks(section, shown))).split("\n")
        label = f"[{sources.index(source) + 1}] {shown}".rstrip()
        parts.append("\n".join([label, *(f"> {line}" if line else ">" for line in lines)]))
    return "\n\n".join(parts)


def _blocks(section: Sequence[Excerpt], title: str) -> list[Block]:
    """The excerpts' blocks, with no title, lead-in or table header said twice."""
    blocks: list[Block] = []
    for excerpt in section:
        if excerpt.lead_in not in plain_text(blocks):
            blocks.append(Prose(Text(excerpt.lead_in)))
        first, *others = excerpt.blocks
        last = blocks[-1] if blocks else None
        if isinstance(first, Table) and isinstance(last, Table) and first.series == last.series:
            blocks[-1] = replace(last, rows=last.rows + first.rows)
        elif not (others and (first in blocks or plain_text([first]) == title)):
            blocks.append(first)
        blocks += others
    return blocks
