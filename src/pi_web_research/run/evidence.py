"""What may be cited in a run. Adding to it is the only way in which something becomes citable."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count

from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.page import Passage
from pi_web_research.types.urls import canonical


class Evidence:
    """The pages read and the passages shown so far. What it hands out does not change later.

    A child run's evidence is a part of the `whole`: it starts with the whole's pages and none of
    their passages. The whole gives the numbers, so that two children's passage ids never collide.
    """

    def __init__(self, whole: "Evidence | None" = None) -> None:
        self._whole = whole
        known = whole.pages if whole else []
        self._pages = {read.number: replace(read, shown=frozenset()) for read in known}
        self._numbers: dict[str, int] = dict(whole._numbers) if whole else {}
        self._reserved: set[int] = whole._reserved if whole else set()

    def __getitem__(self, number: int) -> ReadPage:
        return self._pages[number]

    @property
    def whole(self) -> "Evidence":
        """That of the outermost run."""
        return self._whole.whole if self._whole else self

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

    def at(self, urls: Iterable[str]) -> list[ReadPage]:
        """The pages at those of the URLs that were read, in their order and each once."""
        return list({read.number: read for read in filter(None, map(self.find, urls))}.values())

    def reserve(self) -> int:
        """The lowest free number, held for a page that is on its way until `release`."""
        taken = self._reserved | self.whole._pages.keys()
        self._reserved.add(number := next(n for n in count(1) if n not in taken))
        return number

    def release(self, number: int) -> None:
        self._reserved.discard(number)

    def add_page(self, new: ReadPage, asked_as: str) -> ReadPage:
        """Enter a page. One that is here under another URL keeps the number that it has."""
        if self._whole:
            new = replace(self._whole.add_page(new, asked_as), shown=frozenset())
        read = self.find(new.page.url) or new
        self._pages[read.number] = replace(read, aliases={*read.aliases, asked_as})
        self._numbers |= dict.fromkeys(map(canonical, (new.page.url, asked_as)), read.number)
        return self._pages[read.number]

    def add_passages(self, number: int, passages: Sequence[Passage]) -> None:
        """Enter the passages of a page that the model is about to be shown."""
        read = self._pages[number]
        self._pages[number] = replace(read, shown={*read.shown, *(p.number for p in passages)})
        if self._whole:
            self._whole.add_passages(number, passages)
