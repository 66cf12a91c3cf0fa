"""The raw fallback: the pages' own words, for when no model answered."""

import asyncio
from collections.abc import Sequence

from pi_web_research.citations import inert, quote_of
from pi_web_research.reading.passages.excerpts import Excerpt, best_excerpts
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.report import Quote

Cited = list[tuple[ReadPage, list[Quote]]]

_GAP = "\n>\n"


async def quote_pages(
    pages: Sequence[ReadPage], queries: Sequence[str], room: int
) -> tuple[str, Cited]:
    """The passages that best match the queries as block quotes, and the pages that they cite."""
    excerpts = await asyncio.to_thread(
        best_excerpts, [read.page for read in pages], queries, limit=room
    )
    return await asyncio.to_thread(_fit, pages, excerpts, room)


def _fit(pages: Sequence[ReadPage], excerpts: Sequence[Excerpt], room: int) -> tuple[str, Cited]:
    """As many of the best as fit, gathered by section, the section with the best one first."""
    sections: dict[tuple[int, str], list[Excerpt]] = {}
    for excerpt in excerpts:
        place = (excerpt.source, excerpt.passage.heading)
        cost = len(_quoted(excerpt)) + len(_GAP if place in sections else _label(excerpt, 99))
        if cost <= room:
            room -= cost
            sections.setdefault(place, []).append(excerpt)

    quotes: dict[int, list[Quote]] = {}
    blocks = []
    for (source, _), parts in sections.items():
        parts.sort(key=lambda part: (part.passage.number, part.start))
        page = pages[source].page
        quotes.setdefault(source, []).extend(quote_of(page, p.passage, p.text) for p in parts)
        label = _label(parts[0], list(quotes).index(source) + 1)
        blocks.append(label + _GAP.join(map(_quoted, parts)))
    return "".join(blocks).lstrip(), [(pages[source], found) for source, found in quotes.items()]


def _label(excerpt: Excerpt, number: int) -> str:
    heading = inert(one_line(excerpt.passage.heading.rpartition(" > ")[2], 100))
    return f"\n\n[{number}] {heading}".rstrip() + "\n"


def _quoted(excerpt: Excerpt) -> str:
    return "\n".join(f"> {line}" for line in inert(excerpt.markdown).splitlines() if line.strip())
