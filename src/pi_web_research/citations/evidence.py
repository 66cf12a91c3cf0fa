"""What one read page has to say for the statements that cite it."""

import asyncio
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import islice
from urllib.parse import unquote, urlsplit

from pi_web_research.citations.figures import Figure, keys_in, keys_of_date
from pi_web_research.citations.markers import Reference
from pi_web_research.citations.quotes import Sentence, sentences_of, supporting
from pi_web_research.text.slices import slices
from pi_web_research.types.blocks import plain_text
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.page import Page, Passage

# Passages to search for a quote when a figure is on the page but not in what was shown.
_MOST_EXTRA_PASSAGES = 5


class Evidence:
    """A page's figures and sentences, found only as far as they are needed."""

    def __init__(self, read: ReadPage, today: date) -> None:
        self.read = read
        self.keys = keys_of_date(today)
        if read.page.published:
            self.keys |= keys_of_date(read.page.published)
        self._shown = [passage for passage in read.page.passages if passage.number in read.shown]
        self._unscanned = _texts(read.page, self._shown)
        self._sentences: dict[int, list[Sentence]] = {}

    async def look_for(self, figures: Sequence[Figure]) -> None:
        """Add to `keys` until they confirm all the figures, or the page ends."""
        while figures := [figure for figure in figures if not figure.is_in(self.keys)]:
            if (text := next(self._unscanned, None)) is None:
                return
            self.keys |= await asyncio.to_thread(keys_in, text)

    def cited_passages(self, references: Sequence[Reference]) -> list[Passage]:
        """The passages of this page that the references name."""
        return [p for p in self._shown if (self.read.number, p.number) in references]

    def support(
        self, claim: str, figures: Sequence[Figure], references: Sequence[Reference]
    ) -> list[Sentence]:
        """The best sentences of the cited passages, and of others for figures that those lack."""
        candidates = self._sentences_in(self.cited_passages(references) or self._shown)
        for figure in figures:
            if figure.is_in(self.keys) and not any(figure.is_in(s.keys) for s in candidates):
                holding = (p for p in self.read.page.passages if figure.written in p.text)
                others = self._sentences_in([*self._shown, *islice(holding, _MOST_EXTRA_PASSAGES)])
                candidates += [sentence for sentence in others if figure.is_in(sentence.keys)]
        return supporting(claim, figures, candidates)

    def _sentences_in(self, passages: Sequence[Passage]) -> list[Sentence]:
        for passage in passages:
            if passage.number not in self._sentences:
                self._sentences[passage.number] = sentences_of(passage)
        return [sentence for passage in passages for sentence in self._sentences[passage.number]]


def _texts(page: Page, shown: Sequence[Passage]) -> Iterator[str]:
    """The page in pieces, the likeliest first."""
    # A host's digits and a port say nothing of the subject. In a path, 3_24_0 is a version.
    parts = urlsplit(page.url)
    address = unquote(f"{parts.path} ; {parts.query}")
    likeliest = [page.title, address, address.replace("_", ".")]
    likeliest += [f"{passage.heading} ; {plain_text(passage.blocks)}" for passage in shown]
    yield from slices(" ; ".join(likeliest))
    for passage in page.passages:
        yield from slices(f"{passage.heading} ; {plain_text(passage.blocks)}")
