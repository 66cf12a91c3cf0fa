"""Answering a question with the pages' own sentences, for when there is no model to write."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from operator import attrgetter

from pi_web_research.reading.passages.context import is_term
from pi_web_research.reading.passages.excerpts import Excerpt, best_excerpts
from pi_web_research.reading.passages.markdown import write
from pi_web_research.reading.passages.ranking import Rerank
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.blocks import Block, Prose, Table, Text, plain_text
from pi_web_research.types.page import Page

Escape = Callable[[str], str]

_LONGEST_TITLE = 100


@dataclass(frozen=True)
class QuotedAnswer:
    """The quotes that answer a question. Both fields are empty when nothing is relevant."""

    markdown: str
    """Block quotes under labels such as `[1] Heading`. Pages are numbered as they are quoted."""
    excerpts: dict[int, list[Excerpt]]
    """What is quoted, by the index of its page. The first page here is `[1]`."""


async def quote_answer(
    pages: Sequence[Page],
    queries: Sequence[str],
    *,
    limit: int,
    escape: Escape,
    rerank: Rerank | None = None,
) -> QuotedAnswer:
    """The sentences that best answer the queries, in at most `limit` characters.

    `escape` makes a page's Markdown safe to put in a report.
    """
    excerpts = await best_excerpts(pages, queries, limit=limit, rerank=rerank)
    return await asyncio.to_thread(_fit, excerpts, limit, escape)


def _fit(excerpts: Sequence[Excerpt], limit: int, escape: Escape) -> QuotedAnswer:
    """As many of the best as fit."""
    kept: list[Excerpt] = []
    for excerpt in excerpts:
        if len(_written([*kept, excerpt], escape)) <= limit:
            kept.append(excerpt)
    by_page: dict[int, list[Excerpt]] = {}
    for (source, _), section in _sections(kept).items():
        by_page.setdefault(source, []).extend(section)
    return QuotedAnswer(_written(kept, escape), by_page)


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


def _written(excerpts: Sequence[Excerpt], escape: Escape) -> str:
    sources = list(dict.fromkeys(each.source for each in excerpts))
    used: set[str] = set()
    parts = []
    for (source, title), section in _sections(excerpts).items():
        shown = "" if title in used else escape(one_line(title, _LONGEST_TITLE))
        used.add(title)
        lines = escape(write(_blocks(section, shown))).split("\n")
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
