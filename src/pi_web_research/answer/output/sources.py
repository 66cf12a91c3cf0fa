"""A report's sources, from the pages that its answer cites."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from urllib.parse import unquote, urlsplit

from pi_web_research.text.cleaning import one_line
from pi_web_research.types.blocks import Heading
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.page import Page
from pi_web_research.types.report import Quote, Source

TITLE_CHARS = 80
"""What a report's text shows of a title."""


def sources_of(cited: Sequence[tuple[ReadPage, list[Quote]]]) -> list[Source]:
    """Numbered from 1, with titles that tell them apart."""
    titles = _distinct_titles([read.page for read, _ in cited])
    return [
        Source(
            url=read.page.url,
            title=title,
            published=read.page.published,
            retrieved=read.page.retrieved or datetime.now().astimezone(),
            number=number,
            quotes=quotes,
        )
        for number, ((read, quotes), title) in enumerate(zip(cited, titles, strict=True), 1)
    ]


def _distinct_titles(pages: Sequence[Page]) -> list[str]:
    """Pages of one title add what differs: their first heading, or else part of their address."""
    titles = [page.title for page in pages]
    for title, count in Counter(one_line(title, TITLE_CHARS) for title in titles).items():
        if count == 1:
            continue
        twins = [n for n, page in enumerate(pages) if one_line(page.title, TITLE_CHARS) == title]
        for marks in zip(*(_marks(pages[n]) for n in twins), strict=True):
            if all(marks) and len(set(marks)) == count:
                for n, mark in zip(twins, marks, strict=True):
                    titles[n] = f"{one_line(title, TITLE_CHARS - len(mark) - 3)} ({mark})"
                break
    return titles


def _marks(page: Page) -> list[str]:
    headings = (b.text.plain for b in page.blocks if isinstance(b, Heading) and not b.marginal)
    address = urlsplit(page.url)
    path = unquote(address.path).strip("/")
    ways = (path.rpartition("/")[2], address.hostname or "", path, address.query, page.url)
    heading = next((text for text in headings if text not in page.title), "")
    return [one_line(heading, TITLE_CHARS // 2), *(way[-TITLE_CHARS // 2 :] for way in ways)]
