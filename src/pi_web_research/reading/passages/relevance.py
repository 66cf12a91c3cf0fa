"""How well passages match a question: BM25, with credit for headings and phrases."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress, pairwise

from pi_web_research.text.stopwords import VAGUE_WORDS
from pi_web_research.text.words import is_unspaced, keywords, names, terms
from pi_web_research.types.blocks import plain_text
from pi_web_research.types.page import Page, Passage
from pi_web_research.types.urls import DOCS_SCHEME

# BM25's b, under the textbook's because passages are of similar length.
_LENGTH_EFFECT = 0.6
# Each query counts for this much of the one before it.
_NEXT_QUERY = 0.6
# Two words of a query are also a phrase, when they occur in order with at most one between.
_PHRASE = 0.5
_PHRASE_REACH = 2
# A title further out says less about a passage than the nearest, which counts as its own text.
_OUTER_TITLE = 0.3
# A vague word, such as "get" or "unless", counts for this much of another.
_VAGUE = 0.3
_VAGUE_TERMS = frozenset(terms(VAGUE_WORDS))
# The parts of a compound, such as `max_wal_size` or "SQLite", count for this much together.
_PARTS = 0.5

# One passage must have half of the question's words. One word can be there by chance, as "Cup" is
# in a table of CUPS printers; three are enough however long the question is.
_HALF, _FEWEST_WORDS, _ENOUGH_WORDS = 0.5, 2, 3
# A smaller share will do in a title, and in a folder, which the user chose for its subject.
_SMALLER_SHARE = 0.4


@dataclass(frozen=True, slots=True)
class Match:
    """What one text has of a question. A phrase is two terms with a space between."""

    counts: Mapping[str, float]
    length: int
    is_verbatim: bool = False
    """Whether it holds the whole of the first query, word for word."""

    def plus(self, *others: Mapping[str, float]) -> "Match":
        """The match with counts from outside the text, which do not make it longer."""
        if not any(others):
            return self
        counts = dict(self.counts)
        for other in others:
            for term, count in other.items():
                counts[term] = counts.get(term, 0) + count
        return Match(counts, self.length, self.is_verbatim)


class QueryTerms:
    """The terms and phrases of several queries, which are given most important first."""

    def __init__(self, queries: Sequence[str]) -> None:
        self.weights: dict[str, float] = {}
        parsed = list(filter(None, map(_words_of, dict.fromkeys(queries))))
        self._words = parsed[0] if parsed else []
        for place, words in enumerate(parsed):
            for term, share in _weights_of(words).items():
                self.weights[term] = self.weights.get(term, 0) + share * _NEXT_QUERY**place
        self.word_count = self.words_in(self.weights)
        """How many words the first query has, counted as `words_in` counts them."""
        first = terms(queries[0]) if queries else []
        self._verbatim = f" {' '.join(first)} " if len(first) > 1 else None
        self._headings: dict[str, dict[str, float]] = {}

    def in_text(self, text: str) -> Match:
        """The question's terms and phrases in plain text."""
        words, weights = terms(text), self.weights
        found = list(compress(enumerate(words), map(weights.__contains__, words)))
        counts: dict[str, float] = {}
        for _, word in found:
            counts[word] = counts.get(word, 0) + 1
        for (at, first), (then, second) in pairwise(found):
            if then - at <= _PHRASE_REACH and (phrase := f"{first} {second}") in weights:
                counts[phrase] = counts.get(phrase, 0) + 1
        is_verbatim = bool(found and self._verbatim and self._verbatim in f" {' '.join(words)} ")
        return Match(counts, len(words), is_verbatim)

    def in_heading(self, heading: str) -> Mapping[str, float]:
        """The question's terms and phrases in a heading."""
        if heading not in self._headings:
            outer, _, nearest = heading.rpartition(" > ")
            self._headings[heading] = dict.fromkeys(
                self.in_text(outer).counts, _OUTER_TITLE
            ) | dict.fromkeys(self.in_text(nearest).counts, 1.0)
        return self._headings[heading]

    def share_in(self, counts: Mapping[str, float]) -> float:
        """How much of the question's weight these terms have, from 0 to 1."""
        return sum(map(self.weights.__getitem__, counts)) / (sum(self.weights.values()) or 1)

    def words_in(self, found: Collection[str]) -> float:
        """How many of the first query's words these terms hold. A vague word is a fraction."""
        return sum(
            _weight_of(whole)
            for whole, *parts in self._words
            if whole in found or (parts and all(part in found for part in parts))
        )

    def in_passage(self, passage: Passage) -> Match:
        """The question's terms and phrases in a passage and its heading."""
        body = self.in_text(plain_text(passage.blocks))
        return body.plus(self.in_heading(passage.heading))


def _words_of(query: str) -> list[list[str]]:
    """The terms of each content word: a compound's whole, and then its parts."""
    words: list[list[str]] = []
    for word in keywords(query) or query.split():
        words += [[pair] for pair in terms(word)] if is_unspaced(word) else [terms(word)]
    return list(filter(None, words))


def _weight_of(term: str) -> float:
    return _VAGUE if term in _VAGUE_TERMS else 1


def _weights_of(words: Sequence[Sequence[str]]) -> dict[str, float]:
    """What each term and phrase of one query counts for."""
    weights = {part: _PARTS / len(parts) for _, *parts in words for part in parts}
    weights |= {whole: _weight_of(whole) for whole, *_ in words}
    for first, second in pairwise(words):
        weights[f"{first[-1]} {second[0]}"] = _PHRASE * min(weights[first[0]], weights[second[0]])
    return weights


class Scale:
    """What each term is worth among these matches: the rarer, the more."""

    def __init__(
        self, question: QueryTerms, matches: Sequence[Match], *, rarity: float, saturation: float
    ) -> None:
        """`rarity` is the exponent of BM25's inverse document frequency; `saturation` is its k1."""
        holders = Counter(term for match in matches for term in match.counts)
        self._worth = {
            term: weight * math.log((len(matches) + 1) / (holders[term] + 0.5)) ** rarity
            for term, weight in question.weights.items()
        }
        self._saturation = saturation
        self._usual_length = sum(match.length for match in matches) / (len(matches) or 1) or 1

    def score(self, match: Match, usual_length: int | None = None) -> float:
        """BM25. Give `usual_length` for a text of another kind than these matches."""
        length = match.length / (usual_length or self._usual_length)
        half = self._saturation * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * length)
        return sum(self._worth[term] * n / (n + half) for term, n in match.counts.items())


def is_about(page: Page, query: str) -> bool:
    """Whether the page is worth quoting at all. A ranking has a best passage even if it is not."""
    wanted = QueryTerms([query])
    total = wanted.word_count
    if page.url.startswith(DOCS_SCHEME):
        return _has(page, wanted, min(_SMALLER_SHARE * total, _FEWEST_WORDS))
    # "How tall is Everest?" shares only a name with its answer, but the title has that name.
    if wanted.words_in(wanted.in_text(page.title).counts) >= _SMALLER_SHARE * total:
        return True
    # A page with "default port" but no "Redis" is not about the default port of Redis.
    named = [QueryTerms([name]) for name in names(query)]
    if named and not any(_has(page, name, name.word_count) for name in named):
        return False
    return _has(page, wanted, min(max(_HALF * total, _FEWEST_WORDS), _ENOUGH_WORDS, total))


def _has(page: Page, wanted: QueryTerms, words: float) -> bool:
    """Whether one passage, with its headings and the page's title and address, has so many."""
    titled = wanted.in_text(f"{page.title} {page.url}").counts
    matches = (wanted.in_passage(passage).plus(titled) for passage in page.passages)
    return any(wanted.words_in(match.counts) >= words for match in matches)
