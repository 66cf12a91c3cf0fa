"""Proper names that a statement puts in the place of the passage's own."""

import re
from collections.abc import Iterator, Sequence

from pi_web_research.check.rules.claims import Claim
from pi_web_research.check.rules.evidence import Section, Sentence
from pi_web_research.check.rules.wording import content_terms, language_of, surroundings
from pi_web_research.text.numerals import MONTHS
from pi_web_research.text.words import names, terms

_NAMING_WORDS = ("version", "release", "v", "section", "chapter")


def is_name(word: str) -> bool:
    """Whether a number after the word is part of a name, as in "PostgreSQL 15"."""
    is_capital = word != word.lower() and word.lower() not in language_of(word)
    return is_capital or word.lower() in _NAMING_WORDS


def replaced_names(
    claim: Claim, sections: Sequence[Section], support: Sequence[Sentence], goal: str
) -> Iterator[str]:
    """The statement's names that the passages lack, where they have a name that it lacks."""
    prose = re.sub(r"`[^`]*`|\*\*.*?\*\*|\([^()]*\)|(?<=[:“\"]) ?\w+", "x", claim.text)
    for each in claim.figures:
        if not each.figure.written[-1].isdigit():  # A unit is no name.
            prose = prose.replace(each.figure.written, "0")
    text = " ".join(section.text for section in sections)
    if not (said := names(prose)) or not _is_comparable(claim.plain, text):
        return
    known = set(terms(goal)).union(*(section.terms | section.topic for section in sections))
    theirs = [
        (sentence.unit.text, name)
        for sentence in support
        for name in names(sentence.unit.text)
        if not set(terms(name)) <= claim.terms | sentence.section.topic
    ]
    for name in said:
        missing = [w for w in re.findall(r"[^\W\d]{2,}", name) if not set(terms(w)) & known]
        missing = [
            word for word in missing if word.lower() not in MONTHS and not _is_initials(word, text)
        ]
        if not theirs or not missing:
            continue
        # "New York City" is not unknown to a page that has "New York".
        is_unknown = not any(s.page.holds(word[:5]) for s in sections for word in name.split())
        if is_unknown or any(_same_slot(prose, missing, *other) for other in theirs):
            yield name


def _is_comparable(statement: str, passage: str) -> bool:
    """Names change in translation, and German gives every noun a capital."""
    language = language_of(statement)
    is_latin = all(len(re.findall("[a-z]", t)) > len(t) / 3 for t in (statement, passage))
    return is_latin and language == language_of(passage) and "der" not in language


def _is_initials(word: str, text: str) -> bool:
    """Whether the text spells an abbreviation out, as "United States" does "US"."""
    pattern = r"\w*+\W{1,2}(?:(?:of|and|the) )?".join(map(re.escape, word))
    return word.isupper() and bool(re.search(rf"(?i)\b{pattern}", text))


def _same_slot(statement: str, words: list[str], sentence: str, name: str) -> bool:
    """Whether the same word stands before both names, or after both."""
    start, end = statement.find(words[0]), statement.find(words[-1]) + len(words[-1])
    ours = surroundings(statement, start, end)
    for word in re.finditer("|".join(map(re.escape, name.split())), sentence):
        theirs = surroundings(sentence, *word.span())
        is_before = ours.before == theirs.before and content_terms(ours.before)
        if is_before or ours.after & theirs.after:
            return True
    return False
