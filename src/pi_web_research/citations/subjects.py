"""Whether what a passage gives belongs to the statement's subject, or to a neighbour of it.

Words are weak evidence, so each rule needs the passage to offer something else in that place.
"""

import re
from collections.abc import Iterator, Sequence, Set

from pi_web_research.citations.claims import Asserted, Claim
from pi_web_research.citations.comparing import is_rival
from pi_web_research.citations.evidence import Mention, Section, Sentence
from pi_web_research.citations.numerals import MONTHS
from pi_web_research.citations.wording import content_terms, language_of, surroundings
from pi_web_research.text.words import names, terms
from pi_web_research.types.blocks import Item, Table

# By how many of the statement's words a rival must fit better: in prose, and in a table or list.
_MARGIN, _MARGIN_OF_ENTRIES = 2, 1
_NAMING_WORDS = ("version", "release", "v", "section", "chapter")


def is_name(word: str) -> bool:
    """Whether a number after the word is part of a name, as in "PostgreSQL 15"."""
    is_capital = word != word.lower() and word.lower() not in language_of(word)
    return is_capital or word.lower() in _NAMING_WORDS


def better_fit(
    claim: Claim, asserted: Asserted, mention: Mention, rivals: Sequence[Mention]
) -> Mention | None:
    """A rival figure whose row, column or clause fits the statement clearly better."""
    figure = asserted.figure
    said = claim.terms - set(terms(figure.written))
    # Each figure of "A is 5 and B is 7" has its own subject.
    others = [e for e in claim.figures if e is not asserted and is_rival(e.figure, figure)]
    own_clause = asserted.around.clause | set(terms(claim.subject))
    said -= {term for each in others for term in each.around.clause} - own_clause
    near = (said & own_clause if others else said) - (
        mention.sentence.section.topic - _in_any(rivals, mention)
    )

    def lead(rival: Mention) -> int:
        own, other, margin = _scopes(mention, rival)
        pros, cons = len(near & (other - own)), len(said & (own - other))
        if margin == _MARGIN_OF_ENTRIES and cons:
            margin = _MARGIN
        after, before = asserted.around.after, asserted.around.before
        pros += _MARGIN * bool(after & rival.around.after and mention.around.after - after)
        cons += _MARGIN * bool(after & mention.around.after - rival.around.after)
        cons += bool(before) and before == mention.around.before != rival.around.before
        return pros - cons - margin

    best = max(rivals, key=lead, default=None)
    return best if best and lead(best) >= 0 else None


def _in_any(rivals: Sequence[Mention], mention: Mention) -> set[str]:
    """The words of rows and columns, which tell them apart even if a heading has them too."""
    if not isinstance(mention.sentence.unit.block, Table):
        return set()
    return {term for rival in rivals for term in rival.sentence.terms}


def _scopes(mention: Mention, rival: Mention) -> tuple[Set[str], Set[str], int]:
    """The words that belong to each of the two, and the margin by which they must differ."""
    one, other = mention.sentence, rival.sentence
    if one is other and mention.column != rival.column:
        return mention.column | mention.around.clause, rival.column, _MARGIN_OF_ENTRIES
    if one is other:
        return mention.around.clause, rival.around.clause, _MARGIN
    if _are_peers(one, other) and mention.column == rival.column:
        return one.terms, other.terms, _MARGIN_OF_ENTRIES
    return one.subject, other.terms, _MARGIN


def _are_peers(one: Sentence, other: Sentence) -> bool:
    """Whether they are different rows or items, or define different terms."""
    if isinstance(one.unit.block, Table) and isinstance(other.unit.block, Table):
        return True
    is_apart = one.unit.index != other.unit.index or one.section is not other.section
    return (
        one.is_entry
        and other.is_entry
        and is_apart
        and (
            one.unit.lead_in != other.unit.lead_in
            or type(one.unit.block) is type(other.unit.block) is Item
        )
    )


def better_entry(
    claim: Claim, name: str, holders: Sequence[Sentence], sentences: Sequence[Sentence]
) -> Sentence | None:
    """A row, item or definition without the identifier, that fits the statement clearly better."""
    start = claim.plain.find(name)
    said = claim.terms - set(terms(name))
    near = said & surroundings(claim.plain, start, start + len(name)).clause
    own = frozenset[str]().union(*(holder.subject for holder in holders))
    peers = [s for s in sentences if s not in holders and all(_are_peers(h, s) for h in holders)]

    def lead(peer: Sentence) -> int:
        return len(near & (peer.terms - own)) - len(said & (own - peer.terms))

    best = max(peers, key=lead, default=None)
    return best if best and lead(best) >= _MARGIN else None


def is_about_another(name: str, sections: Sequence[Section]) -> bool:
    """Whether the page has a heading for the identifier, and the passages are under others."""
    return any(
        name in heading.rpartition(" > ")[2].split()
        for section in sections
        for heading in section.page.headings
    )


def other_heading(claim: Claim, sections: Sequence[Section]) -> str | None:
    """A heading beside the passage's own that the statement names, when it does not name that."""
    if not claim.figures or len(sections) != 1:
        return None
    (section,) = sections
    parent, _, title = section.passage.heading.rpartition(" > ")
    own = _heading_terms(title)
    for heading in section.page.headings:
        above, _, other = heading.rpartition(" > ")
        if above == parent and (theirs := _heading_terms(other) - own) and theirs <= claim.terms:
            mine = own - _heading_terms(other)
            if mine and not mine & claim.terms and not theirs & (section.terms | section.topic):
                return other
    return None


def _heading_terms(title: str) -> frozenset[str]:
    return content_terms(re.sub(r"^[\d.]+ ", "", title))


def replaced_names(
    claim: Claim, sections: Sequence[Section], support: Sequence[Sentence], goal: str
) -> Iterator[str]:
    """The statement's names that the passages lack, where they have a name that it lacks."""
    prose = re.sub(r"`[^`]*`|\*\*.*?\*\*|(?<=[:“\"(]) ?\w+", "x", claim.text)
    for each in claim.figures:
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
        is_unknown = not any(s.page.holds(word[:5]) for s in sections for word in missing)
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
