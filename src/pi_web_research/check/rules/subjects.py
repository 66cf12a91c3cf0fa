"""Whether what a passage gives belongs to the statement's subject, or to a neighbour of it.

Words are weak evidence, so each rule needs the passage to offer something else in that place.
"""

import re
from collections.abc import Iterator, Sequence, Set

from pi_web_research.check.figures.comparing import confirms, is_rival
from pi_web_research.check.rules.assertions import Assertion, ClaimedFigure
from pi_web_research.check.rules.evidence import Mention, PageSection, Sentence
from pi_web_research.check.rules.wording import surroundings
from pi_web_research.text.words import terms
from pi_web_research.types.blocks import Item, Table

# A rival is another figure of the same kind in the passage. It is taken for the right one if this
# many more of the statement's words stand near it. Between a table's rows, one word is enough.
_MARGIN = 2
# The thing counted, a field's name and the word "default" each say more than other words.
_DECISIVE = 3
_DEFAULT = frozenset(terms("default"))
_GIVES_DEFAULT = re.compile(r"(?i)\bdefault(?:s to| (?:value |setting )?is)\b|\((?:the )?default\)")
_BEFORE_DEFAULT = re.compile(r"(?i)\bdefault(?:s to| (?:\w+ |(?:of|for) \S+ )?is) `\Z")


def better_fit(
    assertion: Assertion, claimed: ClaimedFigure, mention: Mention, rivals: Sequence[Mention]
) -> Mention | None:
    """A rival figure whose row, column or clause fits the statement clearly better."""
    # Each figure of "A is 5 and B is 7" has its own subject.
    beside = assertion.beside(claimed)
    others = [each for each in beside if is_rival(each.figure, claimed.figure)]
    clause = claimed.around.clause | set(terms(assertion.subject))
    said = assertion.terms - set(terms(claimed.figure.written))
    said -= {term for each in others for term in each.around.clause} - clause
    # The "max" of a field's name matches "maximum" in the figure's own sentence, so it must not
    # count for a rival that has "max" itself.
    field, words = assertion.field_of(claimed), mention.sentence.terms
    short = {term for term in field - words if any(word.startswith(term) for word in words)}
    said -= short
    naming = assertion.naming(claimed)
    near = naming & (said & clause if others else said)
    decisive_words = _DEFAULT & clause & naming | field - short

    def lead(rival: Mention) -> int:
        is_beside = rival.sentence is mention.sentence and rival.column == mention.column
        if is_beside and any(confirms(rival.figure, e.figure, e.hedge) for e in beside):
            # With both figures in the statement, only their order can be told to be wrong.
            order = (claimed.around.before, rival.around.before, mention.around.before)
            return 0 if order == ("from", "from", "to") else -1
        own, other, distinct = _scopes(mention, rival)
        pros = near & (other - own) - set(terms(rival.figure.written))
        cons = said & (own - other)
        bonus = _decisive(claimed, decisive_words, rival, mention) - _decisive(
            claimed, decisive_words, mention, rival
        )
        if bonus > 0 and not is_beside:
            # A word that the rival's sentence or heading has too does not count against the rival.
            cons -= rival.sentence.terms | rival.sentence.section.topic
        # Within one sentence, the figure is another subject's only if its clause has words of its
        # own and the statement uses none of them.
        has_words = any(map(str.isalpha, own - other - set(terms(mention.figure.written))))
        if is_beside and bonus <= 0 and (cons or not has_words):
            return -1
        return len(pros) - len(cons) + bonus - (1 if pros & distinct and not cons else _MARGIN)

    section = mention.sentence.section
    best = max(
        (each for each in rivals if each.sentence.section is section), key=lead, default=None
    )
    return best if best and lead(best) >= 0 else None


def _decisive(
    claimed: ClaimedFigure, decisive_words: Set[str], one: Mention, other: Mention
) -> int:
    """The bonus for a mention that counts the claimed thing, or has a word such as "default"."""
    around = claimed.around
    counts = around.after & one.around.after and other.around.after - around.after
    is_told = decisive_words & one.around.clause - other.sentence.terms
    return _DECISIVE * (bool(counts) + bool(is_told))


def _scopes(mention: Mention, rival: Mention) -> tuple[Set[str], Set[str], Set[str]]:
    """The words that belong to each of the two, and those that can be only the rival's."""
    one, other = mention.sentence, rival.sentence
    if one is other and mention.column != rival.column:
        theirs = rival.column - one.row_label  # The "max" of a row "max workers" is no column.
        return mention.column | mention.around.clause, theirs, theirs
    if one is other:
        # The words before a sentence's first figure may be the subject of all of them.
        shared = set(terms(one.unit.text[: one.mentions[0].figure.start]))
        theirs = frozenset() if _are_joined(mention, rival) else rival.around.clause
        return mention.around.clause, theirs, theirs - shared
    if _are_peers(one, other) and mention.column == rival.column:
        return one.terms, other.terms, other.terms
    return one.subject | one.section.topic, rival.around.clause | rival.column, frozenset()


def _are_joined(one: Mention, other: Mention) -> bool:
    """Whether they are a range or a pair, such as "18 and 19", whose words are shared."""
    first, second = sorted((one.figure, other.figure), key=lambda figure: figure.start)
    return second.start - first.end <= len(", and ") or "respectively" in one.sentence.unit.text


def _are_peers(one: Sentence, other: Sentence) -> bool:
    """Whether they are different rows or items, or define different terms."""
    blocks = (one.unit.block, other.unit.block)
    if all(isinstance(block, Table) for block in blocks):
        return True
    if one.unit.index == other.unit.index and one.section is other.section:
        return False
    leads = {one.unit.lead_in, other.unit.lead_in}
    return all(isinstance(block, Item) for block in blocks) or len(leads - {""}) == 2


def better_sentence(
    assertion: Assertion,
    name: str,
    pattern: re.Pattern[str],
    holders: Sequence[Sentence],
    sentences: Sequence[Sentence],
) -> Sentence | None:
    """A sentence that gives another default, or an entry without the name that fits better."""
    start = assertion.plain.find(f"`{name}") + 1
    is_default = _BEFORE_DEFAULT.search(assertion.plain, max(0, start - 100), start)
    if is_default or assertion.plain[: start + len(name) + 12].endswith(f"is `{name}` by default"):
        found = ((s.text, match) for s in holders for match in pattern.finditer(s.text))
        if not any(_DEFAULT & surroundings(text, *match.span()).clause for text, match in found):
            return next((each for each in sentences if _GIVES_DEFAULT.search(each.unit.text)), None)
    # A row that has the name for a cell is about it; another may only use the word.
    holders = [each for each in holders if name in each.unit.text.split(" | ")] or holders
    said = assertion.terms - set(terms(name))
    near = said & surroundings(assertion.plain, start, start + len(name)).clause
    own = frozenset[str]().union(*(holder.subject for holder in holders))
    peers = [s for s in sentences if s not in holders and all(_are_peers(h, s) for h in holders)]

    def lead(peer: Sentence) -> int:
        return len(near & (peer.terms - own)) - len(said & (own - peer.terms))

    best = max(peers, key=lead, default=None)
    return best if best and lead(best) >= _MARGIN else None


def has_own_heading(name: str, sections: Sequence[PageSection]) -> bool:
    """Whether the page gives the identifier a section."""
    siblings = (titles for section in sections for titles in section.page.headings.values())
    return any(name in title.split() for titles in siblings for title in titles)


def other_headings(assertion: Assertion, section: PageSection) -> Iterator[str]:
    """The neighbouring headings that the statement names, if it does not name the passage's."""
    parent, _, title = section.passage.heading.rpartition(" > ")
    siblings = section.page.headings[parent]
    for other, its_terms in siblings.items():
        ours, theirs = siblings[title] - its_terms, its_terms - siblings[title]
        is_named = (
            theirs and theirs <= assertion.terms and not theirs & (section.terms | section.topic)
        )
        if is_named and ours and not ours & assertion.terms:
            yield other
