"""A statement that is a passage's own sentence, with a "not" put in or left out. English only."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from pi_web_research.check.rules.claims import Claim
from pi_web_research.check.rules.evidence import Section, Sentence
from pi_web_research.check.rules.wording import content_terms
from pi_web_research.text.words import terms
from pi_web_research.types.blocks import Code, Table

_NOT = re.compile(r"(?i)\b(?:not|never|cannot|no longer|\w+n[’']t)\b")
# With one of these, a sentence and its opposite may both hold, each in its own case.
_QUALIFIED = re.compile(
    r"(?i)\b(?:if|when(?:ever)?|unless|until|except|without|only|just|always|all|every|necessarily"
    r"|whether|than|before|may|might|nor|neither|no(?! longer)|none|nothing|some|many)\b|\?"
)
# Such a passage states what it then denies.
_REFUTES = re.compile(r"(?i)\b(?:myths?|misconceptions?|untrue|not true|debunk\w*)\b")
_AUXILIARY = re.compile(
    r"(?i)\b(?:is|are|was|were|be|been|do|does|did|has|have|had|can|will|an?|the|also|still"
    r"|however)\b"
)
_PAST = re.compile(r"(?i)\b(?:was|were|did)(?:n[’']t)?\b")
_PRESENT = re.compile(r"(?i)\b(?:is|are|do|does)(?:n[’']t)?\b")
_CLAUSE = re.compile(r"[^,;:()]+")


def opposite(claim: Claim, sections: Sequence[Section]) -> Sentence | None:
    """The sentence that has all of the statement's words and denies it, if none affirms it."""
    if _QUALIFIED.search(claim.plain):
        return None
    words = _words(claim.plain)
    sentences = [s for each in sections for s in each.sentences if words <= s.subject | each.topic]
    return sentences[0] if sentences and all(_denies(each, claim) for each in sentences) else None


def _denies(sentence: Sentence, claim: Claim) -> bool:
    text = sentence.unit.text
    if isinstance(sentence.unit.block, Table | Code) or _QUALIFIED.search(text):
        return False
    if _REFUTES.search(sentence.section.text):
        return False
    said = dict(_joints(claim.plain))
    for clause in _CLAUSE.finditer(text):
        if any(said.get(at, is_negated) != is_negated for at, is_negated in _joints(clause[0])):
            return _differ_only_in_not(text[: clause.end()], claim.plain)
    return False


def _differ_only_in_not(opening: str, statement: str) -> bool:
    """A further word, as in "The study doubts that…", or another tense may make both true."""
    return (
        _words(opening) <= set(terms(statement))
        and len(_NOT.findall(opening)) != len(_NOT.findall(statement))
        and not (_PAST.search(opening) and _PRESENT.search(statement))
    )


def _words(text: str) -> frozenset[str]:
    return content_terms(_AUXILIARY.sub(" ", _NOT.sub(" ", text)))


def _joints(text: str) -> Iterator[tuple[tuple[str, str], bool]]:
    """Each two neighbouring words of a clause, and whether a negation stands between them."""
    for clause in _CLAUSE.findall(text):
        parts = [terms(_AUXILIARY.sub(" ", part)) for part in _NOT.split(clause)]
        yield from ((pair, False) for part in parts for pair in pairwise(part))
        yield from (((a[-1], b[0]), True) for a, b in pairwise(parts) if a and b)
