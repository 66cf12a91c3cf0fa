"""A run's ledger of evidence. Adding to it is the only way in which something becomes citable."""

from collections.abc import Iterable
from dataclasses import replace

from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.page import Page, Passage
from pi_web_research.types.urls import canonical


class Evidence:
    """The pages read and the passages shown so far. What it hands out does not change later."""

    def __init__(self) -> None:
        self._pages: dict[int, ReadPage] = {}
        self._numbers: dict[str, int] = {}

    def __getitem__(self, number: int) -> ReadPage:
        return self._pages[number]

    @property
    def pages(self) -> list[ReadPage]:
        """In the order of their numbers."""
        return [self._pages[number] for number in sorted(self._pages)]

    @property
    def citable(self) -> list[ReadPage]:
        """The pages of which the model has seen something."""
        return [read for read in self.pages if read.shown]

    def find(self, url: str) -> ReadPage | None:
        """The page that is at this URL, or that it led to."""
        number = self._numbers.get(canonical(url))
        return None if number is None else self._pages[number]

    def add_page(self, number: int, page: Page, asked_as: str) -> ReadPage:
        """Enter a page. One that is here under another URL keeps the number that it has."""
        read = self.find(page.url) or ReadPage(number, page)
        self._pages[read.number] = replace(read, aliases={*read.aliases, asked_as})
        self._numbers |= dict.fromkeys(map(canonical, (page.url, asked_as)), read.number)
        return self._pages[read.number]

    def add_passages(self, number: int, passages: Iterable[Passage]) -> None:
        """Enter the passages of a page that the model is about to be shown."""
        read = self._pages[number]
        self._pages[number] = replace(read, shown={*read.shown, *(p.number for p in passages)})
