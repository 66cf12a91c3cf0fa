"""Taking out what an earlier section has said. The writers work at once, so none of them knows."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

from pi_web_research.answer.statements import Segment
from pi_web_research.answer.tree import Answer, Outcome
from pi_web_research.text.words import keywords, query_terms

# A sentence that rests on the same quotes is a repeat if no more than this share of it is new.
_NEW_SHARE = 0.25

Said = list[tuple[set[str], set[str]]]
"""For each statement so far: its terms, and the texts of its quotes."""


def without_repeats(sections: Iterable[Answer]) -> Iterator[Answer]:
    """Each section without the sentences that repeat an earlier section's statements.

    Tables and lists stay whole, and so does a section that would be left with nothing.
    """
    said: Said = []
    for section in sections:
        kept: dict[Segment, Outcome] = {}
        for _, block in groupby(section.outcomes.items(), lambda item: id(item[0].block)):
            kept |= _new_in(list(block), said)
        if all(segment.block.kind == "heading" for segment in kept):
            kept = dict(section.outcomes)
        said += [_gist(segment, each) for segment, each in kept.items() if not each.failed]
        yield replace(section, segments=list(kept), outcomes=kept)


def _new_in(block: list[tuple[Segment, Outcome]], said: Said) -> list[tuple[Segment, Outcome]]:
    kept: list[tuple[Segment, Outcome]] = []
    for segment, outcome in reversed(block):
        if not _is_repeat(segment, outcome, said) or (kept and _may_refer_back(kept[0][0])):
            kept.insert(0, (segment, outcome))
        elif kept:  # The next sentence takes its place, which may be the start of the paragraph.
            kept[0] = replace(kept[0][0], before=segment.before), kept[0][1]
    return kept


def _may_refer_back(sentence: Segment) -> bool:
    """Whether it opens with a word such as "It", "This" or "But", and needs the sentence before."""
    return not sentence.words.lstrip("*`").startswith(tuple(keywords(sentence.words)[:1]))


def _gist(segment: Segment, outcome: Outcome) -> tuple[set[str], set[str]]:
    words = segment.context or segment.words
    return set(query_terms(words)), {quote.text for _, quote in outcome.quotes}


def _is_repeat(segment: Segment, outcome: Outcome, said: Said) -> bool:
    is_prose = segment.block.kind == "paragraph" and not (segment.block.depth or segment.is_outline)
    if not (is_prose and outcome.quotes) or outcome.failed:
        return False
    terms, quotes = _gist(segment, outcome)
    return any(
        len(new := terms - earlier) <= _NEW_SHARE * len(terms)
        and not any(map(str.isdigit, "".join(new)))
        for earlier, its_quotes in said
        if quotes <= its_quotes
    )
