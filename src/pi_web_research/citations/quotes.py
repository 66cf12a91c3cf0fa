"""Choosing a page's own sentences in support of a statement, and linking to them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote

from pi_web_research.citations.figures import Figure, keys_in
from pi_web_research.citations.sanitising import inert
from pi_web_research.reading.parsing.markdown_source import markdown_blocks
from pi_web_research.reading.passages.markdown import write
from pi_web_research.reading.passages.units import units_of
from pi_web_research.text.words import terms
from pi_web_research.types.blocks import plain_text
from pi_web_research.types.page import Page, Passage
from pi_web_research.types.report import Quote
from pi_web_research.types.urls import DOCS_SCHEME

# A statement that needs more sentences than this is a summary, and the link leads to the rest.
_MOST_SENTENCES = 3
# A further sentence with no new figure must bring this many new terms, or it is padding.
_NEW_TERMS = 3
# Enough words to find one place in a page; more would only give markup a chance to differ.
_ANCHOR_WORDS = 5
_LONGEST_ANCHOR = 120
# Where a browser starts a new block, or shows something other than our Markdown does.
_BREAK = re.compile(r" \| |\n|\[\d{1,3}\]")


@dataclass(frozen=True)
class Sentence:
    """A sentence of a page, ready to be compared with statements."""

    passage: Passage
    text: str
    terms: frozenset[str]
    keys: frozenset[str]


def sentences_of(passage: Passage) -> list[Sentence]:
    """The passage's sentences, rows and blocks of code."""
    return [
        Sentence(passage, write([unit.block]), frozenset(words), frozenset(keys_in(unit.text)))
        for unit in units_of(passage)
        if (words := terms(unit.text))
    ]


def supporting(
    claim: str, figures: Sequence[Figure], candidates: Sequence[Sentence]
) -> list[Sentence]:
    """The few candidates that between them hold most of the claim's figures, then of its words."""
    words, missing = set(terms(claim)), list(figures)
    chosen: list[Sentence] = []

    def gain(sentence: Sentence) -> tuple[int, int]:
        return sum(figure.is_in(sentence.keys) for figure in missing), len(words & sentence.terms)

    while candidates and len(chosen) < _MOST_SENTENCES:
        best = max(candidates, key=gain)
        if chosen and gain(best) < (0, _NEW_TERMS):
            break
        chosen.append(best)
        words -= best.terms
        missing = [figure for figure in missing if not figure.is_in(best.keys)]
    return sorted(chosen, key=candidates.index)


def quote_of(page: Page, passage: Passage, text: str) -> Quote:
    """Some of a passage's text, made safe, with a link that opens the page there."""
    address = page.url.partition("#")[0]
    if passage.page is not None:
        address += f"#page={passage.page}"
    elif not address.startswith(DOCS_SCHEME) and (directive := _text_directive(text)):
        address += f"#:~:text={directive}"
    return Quote(text=inert(text).strip(), url=address, page=passage.page)


def _text_directive(markdown: str) -> str:
    """A browser matches each end of a range within one block of what it shows."""
    pieces = _BREAK.split(plain_text(markdown_blocks(markdown, "")))
    blocks = [piece.split() for piece in pieces if re.search(r"\w", piece)]
    if not blocks:
        return ""
    if len(blocks) == 1 and len(blocks[0]) <= 2 * _ANCHOR_WORDS:
        ends = [blocks[0]]
    else:
        ends = [blocks[0][:_ANCHOR_WORDS], blocks[-1][-_ANCHOR_WORDS:]]
    # The directive's own syntax uses the hyphen, which `quote` would leave.
    return ",".join(
        quote(" ".join(words)[:_LONGEST_ANCHOR], safe="").replace("-", "%2D") for words in ends
    )
