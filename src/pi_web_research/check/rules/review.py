"""Whether passages bear a claim out, by rules: its figures, its code and its names."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from pi_web_research.check.figures.comparing import confirms, has_other_unit, is_rival
from pi_web_research.check.rules import subjects
from pi_web_research.check.rules.background import Background
from pi_web_research.check.rules.claims import Asserted, Claim
from pi_web_research.check.rules.evidence import Mention, Section, Sentence
from pi_web_research.check.rules.names import is_name, replaced_names
from pi_web_research.check.rules.negation import opposite
from pi_web_research.check.rules.tables import in_named_cell
from pi_web_research.check.rules.wording import content_terms
from pi_web_research.text.words import terms

# A statement that needs more sentences than this is a summary, and the link leads to the rest.
_MOST_FOR_WORDS = 3
# A further sentence with no new figure must bring this many new terms, or it is padding.
_NEW_TERMS = 3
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
    kind: Literal["absent", "other value", "other unit", "other subject"] = "absent"


@dataclass
class Review:
    """A claim beside some passages."""

    sections: Sequence[Section]
    is_calculated: bool = False
    objections: list[Objection] = field(default_factory=list)
    support: list[Sentence] = field(default_factory=list)


def review(claim: Claim, sections: Sequence[Section], background: Background) -> Review:
    """The objections to a claim, and the sentences that speak for it."""
    findings = [_figure(claim, asserted, sections, background) for asserted in claim.figures]
    # With figures from several passages, a statement may well be about several headings.
    holders = {each.section for each in findings if isinstance(each, Sentence)}
    holders = holders or set(sections if claim.figures else ())
    findings += [_identifier(claim, name, sections, background) for name in claim.identifiers]
    findings += _verbatim(claim, sections)
    objections = [] if claim.is_calculated else [f for f in findings if isinstance(f, Objection)]
    support = _quoted(claim, [each for each in findings if isinstance(each, Sentence)], sections)
    if not objections and claim.meaning and not claim.is_calculated:
        others = [*subjects.other_headings(claim, *holders)][:1] if len(holders) == 1 else []
        others = others or [*replaced_names(claim, sections, support, background.goal)]
        objections = [
            Objection(
                f'the passage is not about "{other}"', closest(claim, sections), "other subject"
            )
            for other in others
        ]
        if not objections and (denial := opposite(claim, sections)):
            objections = [Objection("the passage says the opposite", denial, "other value")]
    return Review(sections, claim.is_calculated, objections, support)


def closest(claim: Claim, sections: Sequence[Section]) -> Sentence | None:
    """The sentence that has most of the claim's words, if any has one."""
    sentences = (s for section in sections for s in section.sentences if claim.terms & s.terms)
    return max(sentences, key=lambda s: (not s.is_term, len(claim.terms & s.terms)), default=None)


def _figure(
    claim: Claim, asserted: Asserted, sections: Sequence[Section], background: Background
) -> Objection | Sentence | None:
    """An objection, the sentence that gives the figure, or `None` if it needs none."""
    figure = asserted.figure
    mentions = [mention for section in sections for mention in section.mentions]
    same = [mention for mention in mentions if _bears_out(mention, claim, asserted)]
    others = [mention for mention in mentions if mention not in same]
    named = claim.field_of(asserted)
    rivals = [
        mention
        for mention in others
        if _competes(mention, asserted, same) or named & (mention.column | mention.around.clause)
    ]
    if figure.dimensions and rivals:  # Beside "2x", "4 cores" does not give "4x".
        same = [each for each in same if not _counts_other_things(each, asserted)]
    better = {
        mention: subjects.better_fit(claim, asserted, mention, rivals)
        or in_named_cell(claim, asserted, mention)
        for mention in same
    }
    if fitting := [mention for mention in same if not better[mention]]:
        return max(fitting, key=lambda mention: len(claim.terms & mention.sentence.terms)).sentence
    if background.excuses(claim, asserted, _has_namesake(asserted, rivals)):
        return None
    if _is_context(asserted, sections) and not (same and figure.dimensions):
        return None
    if rival := next(iter(better.values()), None):
        what = (
            f'"{figure.written}" belongs to another subject; this one has "{rival.figure.written}"'
        )
        return Objection(what, rival.sentence, "other subject")
    if _is_incidental(claim, asserted, sections, rivals):
        return None
    return _absent(claim, asserted, sections, rivals)


def _absent(
    claim: Claim, asserted: Asserted, sections: Sequence[Section], rivals: Sequence[Mention]
) -> Objection:
    what = f'"{asserted.figure.written}" is not in the passage'
    mentions = (mention for section in sections for mention in section.mentions)
    other_unit = [each for each in mentions if has_other_unit(each.figure, asserted.figure)]
    beside = claim.beside(asserted)
    unclaimed = [m for m in rivals if not any(_bears_out(m, claim, each) for each in beside)]
    if not other_unit and not unclaimed:
        return Objection(what, closest(claim, sections))
    rival = max(other_unit + unclaimed, key=lambda each: len(claim.terms & each.sentence.terms))
    return Objection(what, rival.sentence, "other unit" if other_unit else "other value")


def _bears_out(mention: Mention, claim: Claim, asserted: Asserted) -> bool:
    if mention.is_struck and not _FORMERLY.search(claim.meaning):
        return False
    return confirms(mention.figure, asserted.figure, asserted.hedge, mention.sentence.section.keys)


def _counts_other_things(mention: Mention, asserted: Asserted) -> bool:
    values = [{amount.value for amount in each.figure.amounts} for each in (mention, asserted)]
    return bool(not mention.figure.dimensions and mention.around.after and values[0] & values[1])


def _competes(mention: Mention, asserted: Asserted, same: Sequence[Mention]) -> bool:
    """Whether it could stand in the figure's place: it counts the same thing, or is of its kind."""
    figure = mention.figure
    if not figure.dimensions and mention.around.after & asserted.around.after:
        return not asserted.figure.dimensions
    # A bare 9 is of the kind of the "$9" that gives it.
    kinds = [asserted.figure, *(each.figure for each in same[:1] if each.figure.dimensions)]
    return (figure.kind != "word" or asserted.figure.kind == "word") and any(
        is_rival(figure, kind) for kind in kinds
    )


def _is_context(asserted: Asserted, sections: Sequence[Section]) -> bool:
    """Whether a heading or the title gives the figure. The 15 of "PostgreSQL 15" is not 15 GB."""
    figure = asserted.figure
    return any(
        confirms(given, figure, asserted.hedge, section.keys)
        for section in sections
        for given in section.context
        if given.dimensions or not figure.dimensions
    )


def _is_incidental(
    claim: Claim, asserted: Asserted, sections: Sequence[Section], rivals: Sequence[Mention]
) -> bool:
    """Whether it is a name's digits or a count in words, which the page does not contradict."""
    figure, around = asserted.figure, asserted.around
    pages = [section.page for section in sections]
    if figure.kind == "word":
        if claim.count or any(rival.around.after & around.after for rival in rivals):
            return False
        # "Three modes" may count what the passage lists.
        is_counted = any(around.after & section.terms for section in sections)
        spellings = (figure.written, *(f" {key} " for key in figure.keys))
        return is_counted or any(page.holds(each) for page in pages for each in spellings)
    if figure.kind == "name" and claim.borrows:
        return True
    if figure.kind != "name" and (figure.dimensions or not is_name(around.before)):
        return False
    name = claim.plain[claim.plain.rfind(around.before, 0, figure.start) : figure.end]
    return not _has_namesake(asserted, rivals) and any(page.holds(name) for page in pages)


def _has_namesake(asserted: Asserted, rivals: Sequence[Mention]) -> bool:
    """Whether the passage gives the same name another number, or gives another version."""
    before = asserted.around.before
    return any(rival.around.before == before or rival.figure.kind == "version" for rival in rivals)


def _identifier(
    claim: Claim, name: str, sections: Sequence[Section], background: Background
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
    if holders and (better := subjects.better_sentence(claim, name, pattern, holders, sentences)):
        return Objection(f"`{name}` belongs to another subject", better, "other subject")
    if holders:
        return max(holders, key=lambda sentence: len(claim.terms & sentence.terms))
    if pattern.search(background.goal) and not subjects.has_own_heading(name, sections):
        return None
    return Objection(f"`{name}` is not in the passage", closest(claim, sections), "other value")


def _verbatim(claim: Claim, sections: Sequence[Section]) -> Iterator[Objection]:
    if claim.is_verbatim and not claim.figures:
        known = {term for section in sections for term in section.terms | section.topic}
        if not (content_terms(claim.plain) or set(terms(claim.plain))) <= known:
            yield Objection(f'"{claim.plain}" is not in the passage', closest(claim, sections))


def _quoted(claim: Claim, needed: list[Sentence], sections: Sequence[Section]) -> list[Sentence]:
    """The sentences that hold the figures, then the few that between them hold most other words."""
    sentences = [sentence for section in sections for sentence in section.sentences]
    # A term is already the lead-in of the sentences that define it.
    chosen = list(dict.fromkeys(each for each in needed if not each.is_term or each.mentions))
    candidates = [each for each in sentences if not each.is_term] or sentences
    words = claim.terms.difference(*(each.terms | each.section.topic for each in chosen))
    own = content_terms(claim.plain) or claim.terms

    def gain(sentence: Sentence) -> tuple[int, bool, int]:
        new = len(own & words & sentence.terms)
        # The writer had a reason to cite each passage, and a calculation has operands.
        is_owed = (
            new and not claim.borrows and all(s.section is not sentence.section for s in chosen)
        )
        gives_operands = claim.is_calculated and sentence.mentions and sentence not in chosen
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
