"""The words by which a figure is tied to its subject."""

import re
from typing import NamedTuple

from pi_web_research.text.stopwords import stopwords_of
from pi_web_research.text.words import keywords, terms

_CLAUSE_BREAK = re.compile(
    r"(?i)[,;] |[，、；]| [—–-] |—|\n|\b(?:and|but|or|while|whereas|versus|vs|compared|against)\b"
)
_WORD_BEFORE = re.compile(r"([^\W\d]\w*+)[ `-]{0,3}\Z")
_WORD_AFTER = re.compile(r"[ `+-]{1,3}([^\W\d]\w*+)")
# No clause is longer; the bound keeps a sentence of many figures from costing its length squared.
_REACH = 200


class Surroundings(NamedTuple):
    """The words around a figure, as terms."""

    clause: frozenset[str]
    before: str
    """The word just before it, as written."""
    after: frozenset[str]
    """The word just after it, which is often what it counts."""


def content_terms(text: str) -> frozenset[str]:
    """The terms of the words that carry meaning."""
    return frozenset(terms(" ".join(keywords(text))))


def surroundings(text: str, start: int, end: int) -> Surroundings:
    """What stands around `text[start:end]`."""
    left, right = text[max(0, start - _REACH) : start], text[end : end + _REACH]
    clause = f"{_CLAUSE_BREAK.split(left)[-1]} {_CLAUSE_BREAK.split(right)[0]}"
    before, after = _WORD_BEFORE.search(left[-40:]), _WORD_AFTER.match(right)
    is_noun = after and not _CLAUSE_BREAK.match(after[1]) and after[1] not in _FUNCTION_WORDS
    return Surroundings(
        frozenset(terms(clause)),
        before[1] if before else "",
        frozenset(terms(after[1])) if after and is_noun else frozenset(),
    )


def language_of(text: str) -> frozenset[str]:
    """The function words of the text's language, which serve to tell it from others."""
    return stopwords_of(re.findall(r"\w+", text.casefold()))


_FUNCTION_WORDS = stopwords_of(["the"])
