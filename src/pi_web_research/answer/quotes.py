"""A page's own words as `Quote`s, and stored quotes as a page again."""

from functools import cache, cached_property
from urllib.parse import quote

from pi_web_research.answer.links import PageText
from pi_web_research.answer.sanitising import as_text
from pi_web_research.reading.passages.units import Unit, units_of
from pi_web_research.types.blocks import Block, Code, Prose, Table, Term, Text, plain_text
from pi_web_research.types.page import Page, Passage
from pi_web_research.types.report import Quote, Source
from pi_web_research.types.urls import is_http, is_route


class Quoter:
    """Quotes one page."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self._units = cache(units_of)

    def quote(self, passage: Passage, text: str, first: Unit | None = None) -> Quote:
        """Plain words of the passage, which start with the unit `first`, and a link to them."""
        units = self._units(passage)
        first = first or next((unit for unit in units if text.startswith(unit.text)), units[0])
        block, place = first.block, first.block.place
        earlier = [u.text for u in units if (u.index, u.start) < (first.index, first.start)]
        neighbours = [text, *reversed(earlier), *reversed(block.headings)]
        return Quote(
            text=as_text(text, is_code=isinstance(block, Code)),
            url=self._link(block, text, [plain_text(passage.blocks), *neighbours]),
            page=place.page,
            sheet=place.sheet and as_text(place.sheet),
            slide=place.slide,
            line=place.line,
            heading=as_text(passage.heading),
            lead_in=as_text(first.lead_in),
            columns=[as_text(c.plain) for c in block.header] if isinstance(block, Table) else [],
        )

    def _link(self, block: Block, text: str, neighbours: list[str]) -> str:
        address, _, fragment = self._page.url.partition("#")
        place, route = block.place, fragment if is_route(fragment) else ""
        if place.page is not None:
            return f"{address}#page={place.page}"
        if not is_http(address) or place.sheet is not None or place.slide is not None:
            return address
        fragment = route or quote(place.anchor or "")
        if directive := self._text.directive(text, neighbours):
            fragment += f":~:text={directive}"  # A browser that misses the words opens the anchor.
        return f"{address}#{fragment}" if fragment else address

    @cached_property
    def _text(self) -> PageText:
        page = self._page
        return PageText(page.blocks or [b for passage in page.passages for b in passage.blocks])


def page_of_quotes(source: Source) -> Page:
    """A page whose passages are the source's quotes, in their order."""
    passages = tuple(
        Passage(number, each.text, each.heading, blocks=_blocks_of(each))
        for number, each in enumerate(source.quotes, 1)
    )
    text = "\n".join(f"{each.heading}\n{plain_text(each.blocks)}" for each in passages)
    return Page(
        url=source.url, title=source.title, text=text, published=source.published, passages=passages
    )


def _blocks_of(stored: Quote) -> tuple[Block, ...]:
    lead_in = [Term(Text(stored.lead_in))] if stored.lead_in else []
    if not stored.columns:
        return *lead_in, Prose(Text(stored.text), depth=1)
    rows = tuple(tuple(map(Text, row.split(" | "))) for row in stored.text.split("\n"))
    return *lead_in, Table(rows, tuple(map(Text, stored.columns)), depth=1)
