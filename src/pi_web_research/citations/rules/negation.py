"""A statement that is a passage's own sentence, with a "not" put in or left out. English only."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from pi_web_research.citations.rules.claims import Claim
from pi_web_research.citations.rules.evidence import Section, Sentence
from pi_web_research.citations.rules.wording import content_terms
from pi_web_research.text.words import terms

_NOT = re.compile(r"(?i)\b(?:not|never|cannot|no longer|\w+n[’']t)\b")
# With one of these, a sentence and its opposite may both hold, each in its own case.
_QUALIFIED = re.compile(
    r"(?i)\b(?:if|when(?:ever)?|unless|until|except|without|only|just|always|all|every|necessarily"
    r"|whether|than|before|may|might|nor|neither|no(?! longer)|none|nothing)\b|\?"
)
_AUXILIARY = re.compile(
    r"(?i)\b(?:is|are|was|were|be|been|do|does|did|has|have|had|can|will|an?|the|also|still)\b"
)


def opposite(claim: Claim, sections: Sequence[Section]) -> Sentence | None:
    """The sentence that has all of the statement's words and denies it, if none affirms it."""
    if _QUALIFIED.search(claim.plain):
        return None
    words = content_terms(_NOT.sub(" ", claim.plain))
    said = dict(_joints(claim.plain))
    found = None
    for sentence in (s for section in sections for s in section.sentences):
        if words <= sentence.subject | sentence.section.topic:
            joints = [(said[at], own) for at, own in _joints(sentence.unit.text) if at in said]
            is_turned = any(one != other for one, other in joints)
            if not is_turned or _QUALIFIED.search(sentence.unit.text):
                return None
            found = found or sentence
    return found


def _joints(text: str) -> Iterator[tuple[tuple[str, str], bool]]:
    """Each two neighbouring words of a clause, and whether a negation stands between them."""
    for clause in re.split(r"[,;:()]", text):
        parts = [terms(_AUXILIARY.sub(" ", part)) for part in _NOT.split(clause)]
        yield from ((pair, False) for part in parts for pair in pairwise(part))
        yield from (((a[-1], b[0]), True) for a, b in pairwise(parts) if a and b)
