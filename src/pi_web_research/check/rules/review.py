"""What rules can hold against a statement: its figures, its code and its quotations."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal

from pi_web_research.check.figures.comparing import confirms, has_other_unit, is_rival
from pi_web_research.check.rules import subjects
from pi_web_research.check.rules.assertions import Assertion, ClaimedFigure
from pi_web_research.check.rules.background import Background
from pi_web_research.check.rules.evidence import Mention, PageSection, Sentence
from pi_web_research.check.rules.tables import in_named_cell
from pi_web_research.check.rules.wording import content_terms, is_name, letters_of
from pi_web_research.text.cleaning import one_line
from pi_web_research.text.words import terms

# A statement that needs more sentences than this is a summary, and the link leads to the rest.
_MOST_FOR_WORDS = 3
# A further sentence with no new figure must bring this many new terms, or it is padding.
_NEW_TERMS = 3
LISTING_FIGURES = 20
"""With more figures a statement is a listing: each is looked up, and not weighed against others."""
_FORMERLY = re.compile(
    r"(?i)\b(?:was|were|from|before|previous|origin|regular|list|instead|former)"
)
# Prose says "enabled" where a statement gives the setting's value.
_SWITCHES = dict.fromkeys(("on", "true"), "|enabled") | dict.fromkeys(("off", "false"), "|disabled")


@dataclass(frozen=True)
class Objection:
    """Something that a claim asserts and the passages do not."""

    what: str
    instead: Sentence | None = None
    """What the passages say in its place."""
    kind: Literal["absent", "other value", "other unit", "other subject", "other name"] = "absent"
    is_proof: bool = False
    """Whether it shows the statement to be wrong, so that no judge is asked."""


@dataclass
class Review:
    """What the rules found when they compared a statement with these passages."""

    sections: Sequence[PageSection]
    is_calculated: bool = False
    objections: list[Objection] = field(default_factory=list)
    support: list[Sentence] = field(default_factory=list)

    @property
    def is_disproved(self) -> bool:
        return any(objection.is_proof for objection in self.objections)


def review(assertion: Assertion, sections: Sequence[PageSection], background: Background) -> Review:
    """The objections to a statement, and the sentences that are closest to it."""
    check = _listed if len(assertion.figures) > LISTING_FIGURES else _figure
    findings = [check(assertion, claimed, sections, background) for claimed in assertion.figures]
    holders = {each.section for each in findings if isinstance(each, Sentence)}
    findings += [_identifier(assertion, n, sections, background) for n in assertion.identifiers]
    findings += _verbatim(assertion, sections)
    objections = (
        [] if assertion.is_calculated else [f for f in findings if isinstance(f, Objection)]
    )
    objections += _misquoted(assertion, sections, background)
    support = _quoted(
        assertion, [each for each in findings if isinstance(each, Sentence)], sections
    )
    # Only if one passage gave all its figures can it be held to that passage's heading.
    if len(holders) == 1 and not objections and not assertion.is_calculated:
        for other in islice(subjects.other_headings(assertion, *holders), 1):
            what = f'the passage is not about "{other}"'
            objections.append(Objection(what, closest(assertion, sections), "other subject"))
    return Review(sections, assertion.is_calculated, objections, support)


def closest(assertion: Assertion, sections: Sequence[PageSection]) -> Sentence | None:
    """The sentence that has most of the claim's words, if any has one."""
    sentences = (s for section in sections for s in section.sentences if assertion.terms & s.terms)
    return max(
        sentences, key=lambda s: (not s.is_term, len(assertion.terms & s.terms)), default=None
    )


def _figure(
    assertion: Assertion,
    claimed: ClaimedFigure,
    sections: Sequence[PageSection],
    background: Background,
) -> Objection | Sentence | None:
    """An objection, the sentence that gives the figure, or `None` if it needs none."""
    figure = claimed.figure
    mentions = [mention for section in sections for mention in section.mentions]
    same = [mention for mention in mentions if _bears_out(mention, assertion, claimed)]
    others = [mention for mention in mentions if mention not in same]
    named = assertion.field_of(claimed)
    rivals = [
        mention
        for mention in others
        if _competes(mention, claimed, same) or named & (mention.column | mention.around.clause)
    ]
    if figure.dimensions and rivals:  # Beside "2x", "4 cores" does not give "4x".
        same = [each for each in same if not _counts_other_things(each, claimed)]
    better = {
        mention: subjects.better_fit(assertion, claimed, mention, rivals)
        or in_named_cell(assertion, claimed, mention)
        for mention in same
    }
    if fitting := [mention for mention in same if not better[mention]]:
        return max(
            fitting, key=lambda mention: len(assertion.terms & mention.sentence.terms)
        ).sentence
    if background.excuses(assertion, claimed, _has_namesake(claimed, rivals)):
        return None
    if _is_context(claimed, sections) and not (same and figure.dimensions):
        return None
    if rival := next(iter(better.values()), None):
        what = (
            f'"{figure.written}" belongs to another subject; this one has "{rival.figure.written}"'
        )
        return Objection(what, rival.sentence, "other subject")
    if _is_incidental(assertion, claimed, sections, rivals):
        return None
    return _absent(assertion, claimed, sections, rivals)


def _listed(
    assertion: Assertion,
    claimed: ClaimedFigure,
    sections: Sequence[PageSection],
    background: Background,
) -> Objection | Sentence | None:
    """A quick `_figure`, for a statement that lists very many: the number is only looked up."""
    for section in sections:
        for number in claimed.figure.numbers:
            for mention in section.mentions_by_number.get(number, ()):
                if _bears_out(mention, assertion, claimed):
                    return mention.sentence
    if background.excuses(assertion, claimed) or _is_context(claimed, sections):
        return None
    return Objection(f'"{claimed.figure.written}" is not in the passage')


def _absent(
    assertion: Assertion,
    claimed: ClaimedFigure,
    sections: Sequence[PageSection],
    rivals: Sequence[Mention],
) -> Objection:
    """The objection to a figure that no passage gives, with the sentence that gives another."""
    what = f'"{claimed.figure.written}" is not in the passage'
    mentions = (mention for section in sections for mention in section.mentions)
    other_unit = [each for each in mentions if has_other_unit(each.figure, claimed.figure)]
    beside = assertion.beside(claimed)
    unclaimed = [m for m in rivals if not any(_bears_out(m, assertion, each) for each in beside)]
    other_unit = [m for m in other_unit if not any(_bears_out(m, assertion, e) for e in beside)]
    nearest = closest(assertion, sections)
    if not other_unit and not unclaimed:
        return Objection(what, nearest)

    def shared(sentence: Sentence | None) -> int:
        return len(assertion.terms & sentence.terms) if sentence else 0

    rival = max(other_unit + unclaimed, key=lambda each: shared(each.sentence))
    # The same number far from the statement's words may be another figure, met by chance.
    is_proof = any(shared(each.sentence) >= shared(nearest) for each in other_unit)
    return Objection(what, rival.sentence, "other unit" if other_unit else "other value", is_proof)


def _misquoted(
    assertion: Assertion, sections: Sequence[PageSection], background: Background
) -> Iterator[Objection]:
    pages = {section.page for section in sections}
    for words in assertion.quotations:
        is_users = letters_of(words) in letters_of(background.goal)
        if not is_users and not any(page.has_quotation(words) for page in pages):
            is_proof = not assertion.is_title and not any(page.is_only_quotes for page in pages)
            what = f"the quotation “{one_line(words, 100)}” is not on the page"
            yield Objection(what, is_proof=is_proof)


def _bears_out(mention: Mention, assertion: Assertion, claimed: ClaimedFigure) -> bool:
    if mention.is_struck and not _FORMERLY.search(assertion.meaning):
        return False
    return confirms(mention.figure, claimed.figure, claimed.hedge, mention.sentence.section.keys)


def _counts_other_things(mention: Mention, claimed: ClaimedFigure) -> bool:
    values = [{amount.value for amount in each.figure.amounts} for each in (mention, claimed)]
    return bool(not mention.figure.dimensions and mention.around.after and values[0] & values[1])


def _competes(mention: Mention, claimed: ClaimedFigure, same: Sequence[Mention]) -> bool:
    """Whether it could stand in the figure's place: it counts the same thing, or is of its kind."""
    figure = mention.figure
    if not figure.dimensions and mention.around.after & claimed.around.after:
        return not claimed.figure.dimensions
    # A bare 9 is of the kind of the "$9" that gives it.
    kinds = [claimed.figure, *(each.figure for each in same[:1] if each.figure.dimensions)]
    return (figure.kind != "word" or claimed.figure.kind == "word") and any(
        is_rival(figure, kind) for kind in kinds
    )


def _is_context(claimed: ClaimedFigure, sections: Sequence[PageSection]) -> bool:
    """Whether a heading or the title gives the figure. The 15 of "PostgreSQL 15" is not 15 GB."""
    figure = claimed.figure
    return any(
        confirms(given, figure, claimed.hedge, section.keys)
        for section in sections
        for given in section.context
        if given.dimensions or not figure.dimensions
    )


def _is_incidental(
    assertion: Assertion,
    claimed: ClaimedFigure,
    sections: Sequence[PageSection],
    rivals: Sequence[Mention],
) -> bool:
    """Whether it is a name's digits or a count in words, which the page does not contradict."""
    figure, around = claimed.figure, claimed.around
    pages = [section.page for section in sections]
    if figure.kind == "word":
        if assertion.count or any(rival.around.after & around.after for rival in rivals):
            return False
        # "Three modes" may count what the passage lists.
        is_counted = any(around.after & section.terms for section in sections)
        spellings = (figure.written, *(f" {key} " for key in figure.keys))
        return is_counted or any(page.holds(each) for page in pages for each in spellings)
    if figure.kind == "name" and assertion.shares_citation:
        return True
    if figure.kind != "name" and (figure.dimensions or not is_name(around.before)):
        return False
    name = assertion.plain[assertion.plain.rfind(around.before, 0, figure.start) : figure.end]
    return not _has_namesake(claimed, rivals) and any(page.holds(name) for page in pages)


def _has_namesake(claimed: ClaimedFigure, rivals: Sequence[Mention]) -> bool:
    """Whether the passage gives the same name another number, or gives another version."""
    before = claimed.around.before
    return any(rival.around.before == before or rival.figure.kind == "version" for rival in rivals)


def _identifier(
    assertion: Assertion, name: str, sections: Sequence[PageSection], background: Background
) -> Objection | Sentence | None:
    # A page may write `lru_cache` for `functools.lru_cache`, and `--[no-]prune` for `--no-prune`.
    last = re.split(r"\.(?=\w{3})|::|(?<=^--)no-", name)[-1]
    spelled = re.escape(last).replace("_", "[_ ]") + _SWITCHES.get(last.lower(), "")
    flags = re.NOFLAG if re.fullmatch(r"-\w", name) else re.IGNORECASE
    pattern = re.compile(rf"(?<![A-Za-z0-9_])(?:{spelled})(?:e?s)?(?![A-Za-z0-9_])", flags)
    if any(pattern.search(section.above) for section in sections):
        return None
    sentences = [sentence for section in sections for sentence in section.sentences]
    holders = [each for each in sentences if pattern.search(each.text)]
    if holders and (
        better := subjects.better_sentence(assertion, name, pattern, holders, sentences)
    ):
        return Objection(f"`{name}` belongs to another subject", better, "other subject")
    if holders:
        return max(holders, key=lambda sentence: len(assertion.terms & sentence.terms))
    if pattern.search(background.goal) and not subjects.has_own_heading(name, sections):
        return None
    return Objection(f"`{name}` is not in the passage", closest(assertion, sections), "other name")


def _verbatim(assertion: Assertion, sections: Sequence[PageSection]) -> Iterator[Objection]:
    if assertion.is_verbatim and not assertion.figures:
        known = {term for section in sections for term in section.terms | section.topic}
        if not (content_terms(assertion.plain) or set(terms(assertion.plain))) <= known:
            yield Objection(
                f'"{assertion.plain}" is not in the passage', closest(assertion, sections)
            )


def _quoted(
    assertion: Assertion, needed: list[Sentence], sections: Sequence[PageSection]
) -> list[Sentence]:
    """The sentences that hold the figures, then the few that between them hold most other words."""
    sentences = [sentence for section in sections for sentence in section.sentences]
    # A term is already the lead-in of the sentences that define it.
    chosen = list(dict.fromkeys(each for each in needed if not each.is_term or each.mentions))
    candidates = [each for each in sentences if not each.is_term] or sentences
    words = assertion.terms.difference(*(each.terms | each.section.topic for each in chosen))
    own = content_terms(assertion.plain) or assertion.terms

    def gain(sentence: Sentence) -> tuple[int, bool, int]:
        new = len(own & words & sentence.terms)
        # The writer had a reason to cite each passage, and a calculation has operands.
        is_owed = (
            new
            and not assertion.shares_citation
            and all(s.section is not sentence.section for s in chosen)
        )
        gives_operands = assertion.is_calculated and sentence.mentions and sentence not in chosen
        bonus = _NEW_TERMS * bool(is_owed or gives_operands)
        # Every row has the words of the columns' names, so only its label tells it from the rest.
        return new + bonus, sentence.is_named_in(own), len(words & sentence.terms)

    while candidates and len(chosen) < _MOST_FOR_WORDS:
        best = max(candidates, key=gain)
        if chosen and gain(best)[0] < _NEW_TERMS:
            break
        if not any(gain(best)):  # No word tells which it is, as in a translation.
            return candidates[:_MOST_FOR_WORDS]
        chosen.append(best)
        words -= best.terms
    return sorted(chosen, key=sentences.index)
