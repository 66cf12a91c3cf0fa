"""Whether passages bear a claim out, by rules: its figures, its code and its names."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from pi_web_research.citations import subjects
from pi_web_research.citations.background import Background
from pi_web_research.citations.claims import Asserted, Claim
from pi_web_research.citations.comparing import confirms, has_other_unit, is_rival
from pi_web_research.citations.evidence import Mention, Section, Sentence
from pi_web_research.citations.wording import content_terms
from pi_web_research.text.words import terms

# A statement that needs more sentences than this is a summary, and the link leads to the rest.
_MOST_FOR_WORDS = 3
# A further sentence with no new figure must bring this many new terms, or it is padding.
_NEW_TERMS = 3
_FORMERLY = re.compile(
    r"(?i)\b(?:was|were|from|before|previous|origin|regular|list|instead|former)"
)


@dataclass(frozen=True)
class Objection:
    """Something that a claim asserts and the passages do not."""

    what: str
    instead: Sentence | None = None
    """What the passages say in its place."""
    is_contradicted: bool = False
    """Whether they give another value, rather than none."""
    is_certain: bool = False
    """Whether no judge may overrule it."""


@dataclass
class Review:
    """A claim beside some passages."""

    sections: Sequence[Section]
    is_calculated: bool = False
    objections: list[Objection] = field(default_factory=list)
    support: list[Sentence] = field(default_factory=list)


def review(claim: Claim, sections: Sequence[Section], background: Background) -> Review:
    """The objections to a claim, and the sentences that speak for it."""
    result = Review(sections, claim.is_calculated)
    sentences = [sentence for section in sections for sentence in section.sentences]
    findings: list[Objection | Sentence | None] = []
    if not claim.is_calculated:
        findings += [_figure(claim, asserted, sections, background) for asserted in claim.figures]
        findings += [_identifier(claim, name, sections, background) for name in claim.identifiers]
        findings += _verbatim(claim, sections)
    result.objections = [finding for finding in findings if isinstance(finding, Objection)]
    result.support = _quoted(claim, [f for f in findings if isinstance(f, Sentence)], sentences)
    if not result.objections and claim.meaning and not claim.is_calculated:
        nearest = closest(claim, sections)
        if other := subjects.other_heading(claim, sections):
            result.objections.append(
                Objection(f'the passage is not about "{other}"', nearest, True)
            )
        result.objections += [
            Objection(f'"{name}" is not in the passage', nearest, True)
            for name in subjects.replaced_names(claim, sections, result.support, background.goal)
        ]
    return result


def closest(claim: Claim, sections: Sequence[Section]) -> Sentence | None:
    """The sentence that has most of the claim's words, if any has one."""
    sentences = (s for section in sections for s in section.sentences if claim.terms & s.terms)
    return max(sentences, key=lambda sentence: len(claim.terms & sentence.terms), default=None)


def _figure(
    claim: Claim, asserted: Asserted, sections: Sequence[Section], background: Background
) -> Objection | Sentence | None:
    figure, written = asserted.figure, f'"{asserted.figure.written}"'
    mentions = [mention for section in sections for mention in section.mentions]
    same = [mention for mention in mentions if _bears_out(mention, claim, asserted)]
    rivals = [m for m in mentions if m not in same and is_rival(m.figure, figure)]
    rivals = [
        m for m in rivals if m.figure.kind != "word" or m.around.after & asserted.around.after
    ]
    if same:
        fitting = [m for m in same if not subjects.better_fit(claim, asserted, m, rivals)]
        if fitting:
            return max(fitting, key=lambda m: len(claim.terms & m.sentence.terms)).sentence
    if _is_context(asserted, sections) or background.excuses(
        claim, asserted, _has_namesake(asserted, rivals)
    ):
        return None
    if same and (better := subjects.better_fit(claim, asserted, same[0], rivals)):
        what = f'the passage has {written} for something else, and "{better.figure.written}" here'
        return Objection(what, better.sentence, is_contradicted=True)
    if _is_incidental(claim, asserted, sections, rivals):
        return None
    other_unit = [mention for mention in mentions if has_other_unit(mention.figure, figure)]
    claimed = [m for m in rivals if any(_bears_out(m, claim, each) for each in claim.figures)]
    rivals = other_unit + [mention for mention in rivals if mention not in claimed]
    if not rivals:
        return Objection(f"{written} is not in the passage", closest(claim, sections))
    rival = max(rivals, key=lambda m: (len(claim.terms & m.sentence.terms), m in other_unit))
    return Objection(f"{written} is not in the passage", rival.sentence, True, bool(other_unit))


def _bears_out(mention: Mention, claim: Claim, asserted: Asserted) -> bool:
    if mention.is_struck and not _FORMERLY.search(f"{claim.subject} {claim.plain}"):
        return False
    return confirms(mention.figure, asserted.figure, asserted.hedge, mention.sentence.section.keys)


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
        if claim.count or any(rival.around.clause & around.after for rival in rivals):
            return False
        # "Three modes" may count what the passage lists.
        is_counted = any(around.after & section.terms for section in sections)
        spellings = (figure.written, *(f" {key} " for key in figure.keys))
        return is_counted or any(page.holds(each) for page in pages for each in spellings)
    if figure.kind == "name" and claim.borrows:
        return True
    if figure.kind != "name" and (figure.dimensions or not subjects.is_name(around.before)):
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
    flags = re.NOFLAG if re.fullmatch(r"-\w", name) else re.IGNORECASE
    spelled = re.escape(last).replace("_", "[_ ]")
    pattern = re.compile(rf"(?<![A-Za-z0-9_]){spelled}(?:e?s)?(?![A-Za-z0-9_])", flags)
    sentences = [sentence for section in sections for sentence in section.sentences]
    holders = [s for s in sentences if pattern.search(f"{s.unit.lead_in} {s.unit.reading}")]
    above = [
        f"{s.page.read.page.title} {s.page.read.page.url} {s.passage.heading}" for s in sections
    ]
    if any(map(pattern.search, above)):
        return None
    if holders and (better := subjects.better_entry(claim, name, holders, sentences)):
        return Objection(f"the passage gives `{name}` for something else", better, True)
    if holders:
        return max(holders, key=lambda sentence: len(claim.terms & sentence.terms))
    if pattern.search(background.goal) and not subjects.is_about_another(name, sections):
        return None
    return Objection(f"`{name}` is not in the passage", closest(claim, sections), True)


def _verbatim(claim: Claim, sections: Sequence[Section]) -> Iterator[Objection]:
    if claim.is_verbatim and not claim.figures:
        known = {term for section in sections for term in section.terms | section.topic}
        if not (content_terms(claim.plain) or set(terms(claim.plain))) <= known:
            yield Objection(f'"{claim.plain}" is not in the passage', closest(claim, sections))


def _quoted(claim: Claim, needed: list[Sentence], sentences: list[Sentence]) -> list[Sentence]:
    """The sentences that hold the figures, then the few that between them hold most other words."""
    chosen = list(dict.fromkeys(needed))
    words = set(claim.terms).difference(*(sentence.terms for sentence in chosen))
    own = content_terms(claim.plain)

    def gain(sentence: Sentence) -> tuple[int, int, int]:
        return (
            len(words & sentence.terms),
            len(own & set(terms(sentence.unit.text))),
            not sentence.is_term,
        )

    while sentences and len(chosen) < _MOST_FOR_WORDS:
        best = max(sentences, key=gain)
        if chosen and gain(best)[0] < _NEW_TERMS:
            break
        chosen.append(best)
        words -= best.terms
    # A term is already the lead-in of the sentences that define it.
    chosen = [s for s in chosen if not s.is_term] or chosen
    return sorted(chosen, key=sentences.index)
