"""How well passages match a question: BM25, with credit for headings and phrases."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress, pairwise

from pi_web_research.text.words import query_terms, terms
from pi_web_research.types.blocks import plain_text
from pi_web_research.types.page import Passage

# BM25's k1 and b, a little under the textbook's because passages are short and of similar length.
_SATURATION = 0.9
_LENGTH_EFFECT = 0.6
# Each query counts for this much of the one before it.
_NEXT_QUERY = 0.6
# Two words of a query are also a phrase, when they occur in order with at most one between.
_PHRASE = 0.5
_PHRASE_REACH = 2
# A title further out says less about a passage than the nearest, which counts as its own text.
_OUTER_TITLE = 0.3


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


class Question:
    """The terms and phrases of several queries, which are given most important first."""

    def __init__(self, queries: Sequence[str]) -> None:
        self.weights: dict[str, float] = {}
        for place, words in enumerate(filter(None, map(query_terms, dict.fromkeys(queries)))):
            phrases = dict.fromkeys(map(" ".join, pairwise(words)), _PHRASE)
            for term, share in (dict.fromkeys(words, 1.0) | phrases).items():
                self.weights[term] = self.weights.get(term, 0) + share * _NEXT_QUERY**place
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

    def in_passage(self, passage: Passage) -> Match:
        """The question's terms and phrases in a passage and its heading."""
        body = self.in_text(plain_text(passage.blocks))
        return body.plus(self.in_heading(passage.heading))


class Scale:
    """What each term is worth among these matches: the rarer, the more."""

    def __init__(self, question: Question, matches: Sequence[Match]) -> None:
        holders = Counter(term for match in matches for term in match.counts)
        self._worth = {
            term: weight * math.log((len(matches) + 1) / (holders[term] + 0.5))
            for term, weight in question.weights.items()
        }
        self._usual_length = sum(match.length for match in matches) / (len(matches) or 1) or 1

    def score(self, match: Match, usual_length: int | None = None) -> float:
        """BM25. Give `usual_length` for a text of another kind than these matches."""
        length = match.length / (usual_length or self._usual_length)
        half = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * length)
        return sum(self._worth[term] * n / (n + half) for term, n in match.counts.items())
