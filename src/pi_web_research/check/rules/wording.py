"""The words by which a figure is tied to its subject."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from pi_web_research.text.stopwords import stopwords_of
from pi_web_research.text.words import keywords, terms

_CLAUSE_BREAK = re.compile(
    r"(?i)[,;] |[，、；]| [—–-] |—|\n"
    r"|\b(?:(?:and|or)(?! \W?\d)|(?<!\d )(?:and|or)|but|while|whereas|versus|vs|compared|against)\b"
)
# What follows one of these is compared with the subject, or is a part of it, and is not itself it.
_ASIDE = re.compile(
    r"(?i)\b(?:than|unlike|besides|except|(?:in|ex)cluding|without|not|from|since|before|after"
    r"|above|below|behind|(?:ahead|instead) of|(?:up|down) on|compared (?:to|with)"
    r"|beats?|out(?:gr[eo]w|pace|perform)\w*+|overt(?:ake|ook)\w*+)"
    r"(?:(?: (?:the|an?|its|of))? \w[\w'’-]*+){1,2}"
    r"|\b\w++[’']s(?= most| \w+est\b)|\bin the world"
)
_LIMIT = re.compile(
    r"(?i)\b(?:(?:up|down|raised|increased|lowered|reduced)(?: from(?: \S+){1,3})? to"
    r"|at (?:most|least)|as \w+ as) \Z"
)
_WORD_BEFORE = re.compile(r"([^\W\d]\w*+)[ `-]{0,3}\Z")
_WORD_AFTER = re.compile(r"(?:st|nd|rd|th)?[ `+-]{1,3}([^\W\d]\w*+)")
# No clause is longer; the bound keeps a sentence of many figures from costing its length squared.
_REACH = 200
_NAMING_WORDS = ("version", "release", "v", "section", "chapter")
_FUNCTION_WORDS = stopwords_of(["the"])
_FUNCTION_TERMS = frozenset(terms(" ".join(_FUNCTION_WORDS)))


class Surroundings(NamedTuple):
    """The words around a figure, as terms."""

    clause: frozenset[str]
    before: str
    """The word just before it, as written."""
    after: frozenset[str]
    """The word just after it, which is often what it counts."""


@lru_cache(maxsize=256)  # A statement's own words are asked for once for each passage tried.
def content_terms(text: str) -> frozenset[str]:
    """The terms of the words that carry meaning."""
    return frozenset(terms(" ".join(keywords(text))))


def surroundings(text: str, start: int, end: int) -> Surroundings:
    """What stands around `text[start:end]`."""
    left, right = text[max(0, start - _REACH) : start], text[end : end + _REACH]
    # With a digit in its place, "1 and 127" is seen to be a range and not two clauses.
    clause = f"{_CLAUSE_BREAK.split(f'{left}0')[-1][:-1]} {_CLAUSE_BREAK.split(f'0{right}')[0][1:]}"
    before, after = _WORD_BEFORE.search(left[-40:]), _WORD_AFTER.match(right)
    is_noun = after and not _CLAUSE_BREAK.match(after[1]) and after[1] not in _FUNCTION_WORDS
    return Surroundings(
        frozenset(terms(clause)) - _FUNCTION_TERMS,
        before[1] if before else "",
        frozenset(terms(after[1])) if after and is_noun else frozenset(),
    )


def asides(text: str, start: int, end: int) -> frozenset[str]:
    """The terms that cannot say whose figure this is: those of a comparison or a later clause."""
    left, right = text[max(0, start - _REACH) : start], text[end : end + _REACH]
    # In "For $30, you get Pro" the subject is still to come.
    is_opening = left.strip().lower() in ("at", "for", "with")
    clauses = _CLAUSE_BREAK.split(f"0{right}")[: 2 if is_opening else 1]
    kept = _ASIDE.sub(";", f"{left};{';'.join(clauses)[1:]}")
    return frozenset(terms(f"{left} {right}")) - set(terms(kept))


def is_in_aside(text: str, start: int) -> bool:
    """Whether the figure is only a point of comparison, as in "since 2020" and "up from $5"."""
    left = f"{text[max(0, start - _REACH) : start].rstrip()} 0"
    return any(aside.end() == len(left) for aside in _ASIDE.finditer(left))


def is_limit(text: str, start: int) -> bool:
    """Whether the figure is given as the most or the least, as in "up to 64"."""
    return bool(_LIMIT.search(text, max(0, start - _REACH), start))


def is_name(word: str) -> bool:
    """Whether a number after the word is part of a name, as in "PostgreSQL 15"."""
    lower = word.lower()
    return lower in _NAMING_WORDS or (word != lower and lower not in stopwords_of([lower]))


def letters_of(text: str) -> str:
    """The text's letters and digits in one case, so that spacing and punctuation do not count."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())
