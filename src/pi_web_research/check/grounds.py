"""Choosing the sentences that a judge reads for one statement."""

from collections import Counter
from collections.abc import Mapping, Sequence
from heapq import nlargest

from pi_web_research.answer.markers import Reference
from pi_web_research.check.rules.assertions import Assertion
from pi_web_research.check.rules.evidence import PageEvidence, PageSection, Sentence
from pi_web_research.check.rules.wording import content_terms

# The usual size of a statement's evidence from a long page, with each sentence's page and headings.
_USUAL_CHARS = 3_900
# Up to this, the judge reads everything: a choice by words can only lose what it needs.
_WHOLE_CHARS = 12_000
_SECTIONS_TRIED = 12
# If no passage has this share of a statement's words, the statement may be a translation. Words
# then cannot find its evidence, so the judge gets as much of the page as it can take.
_WORDS_TELL = 0.2
# A passage that the writer did not cite joins the others if it has this many words that they lack.
_NEW_TERMS = 2
# A sentence's own words count 1. These weigh its passage, its neighbour and the claim's context.
_SECTION_WEIGHT, _NEIGHBOUR_WEIGHT, _CONTEXT_WEIGHT = 0.5, 0.3, 0.3
# Once a chosen sentence has a word, that word's weight is multiplied by this, so that the next
# choice favours another part of the statement.
_USED_WEIGHT = 0.6


def cited_passages(assertion: Assertion, cited: Sequence[PageSection], room: int) -> list[Sentence]:
    """The passages that a statement cites, and one more of their pages if it has what they lack."""
    missing = assertion.terms.difference(*(each.terms | each.topic for each in cited))
    pages = dict.fromkeys(section.page for section in cited)
    others = [each for page in pages for each in page.sections.values() if each not in cited]
    best = max(others, key=lambda each: len(missing & each.terms), default=None)
    sections = [*cited, best] if best and len(missing & best.terms) >= _NEW_TERMS else cited
    # A heading shares every citation of its section, which is far more than it needs.
    room = min(room, _USUAL_CHARS) if assertion.is_title else room
    return best_sentences(assertion, sections, room=room, usual=room)


def for_row_label(
    assertion: Assertion, cited: Sequence[Reference], pages: Mapping[int, PageEvidence]
) -> list[Sentence]:
    """The best sentences of what a row's label cites, which is judged with each of its cells."""
    sections: list[PageSection] = []
    for number, passage in cited:
        if passage is not None:
            sections.append(pages[number].sections[passage])
        elif scores := pages[number].scores(assertion.terms):
            sections.append(max(scores, key=scores.__getitem__))
    return best_sentences(assertion, list(dict.fromkeys(sections)), room=_USUAL_CHARS // 2)


def from_pages(
    assertion: Assertion, pages: Sequence[PageEvidence], first: Sequence[Sentence], room: int
) -> list[Sentence]:
    """All of short pages; of long ones, `first` and the sentences closest to the statement."""
    if sum(page.size for page in pages) <= min(room, _WHOLE_CHARS):
        whole = (section for page in pages for section in page.sections.values())
        sections = list(dict.fromkeys([*(each.section for each in first), *whole]))
        return best_sentences(assertion, sections, room=room, usual=_USUAL_CHARS, first=first)
    scores = {s: score for page in pages for s, score in page.scores(assertion.terms).items()}
    usual = _USUAL_CHARS
    if max(scores.values(), default=0) < _WORDS_TELL:
        usual = _WHOLE_CHARS
    for page in pages:
        for section, score in page.scores(content_terms(assertion.context)).items():
            scores[section] = scores.get(section, 0) + _CONTEXT_WEIGHT * score
    best = nlargest(_SECTIONS_TRIED, scores, key=scores.__getitem__)
    # A page's opening says what "it" and "the company" mean further down.
    opening = _SECTIONS_TRIED if usual == _WHOLE_CHARS else 1
    best += [section for page in pages for section in page.opening(opening)]
    sections = list(dict.fromkeys([*(each.section for each in first), *best]))
    return best_sentences(assertion, sections, room=min(room, usual), usual=usual, first=first)


def best_sentences(
    assertion: Assertion,
    sections: Sequence[PageSection],
    *,
    room: int,
    usual: int = _USUAL_CHARS,
    first: Sequence[Sentence] = (),
) -> list[Sentence]:
    """All the sentences if they fit in `room`, or else the best in `usual`; in the pages' order."""
    ordered = sorted(sections, key=lambda each: (each.page.read.number, each.passage.number))
    sentences = [sentence for section in ordered for sentence in section.sentences]
    if sum(len(each.for_judge) for each in sentences) <= min(room, _WHOLE_CHARS):
        return sentences
    holders = Counter(term for each in sentences for term in assertion.terms & each.subject)
    weights = {term: count**-0.5 for term, count in holders.items()}
    shared = [assertion.terms & each.subject for each in sentences]
    own = [0.0, *(sum(weights[term] for term in sorted(found)) for found in shared), 0.0]
    of_section = {
        section: sum(weights.get(term, 0) for term in sorted(assertion.terms & section.terms))
        for section in ordered
    }
    # A sentence often leaves its subject, or its value, to the one beside it.
    setting = [
        _SECTION_WEIGHT * of_section[each.section] + _NEIGHBOUR_WEIGHT * max(own[n], own[n + 2])
        for n, each in enumerate(sentences)
    ]

    # Sentences that share the same words keep their order as the weights fall, so each round
    # compares only the best of each kind. A table's rows are of very few kinds.
    kinds: dict[tuple[str, ...], list[int]] = {}
    is_first = [each in first for each in sentences]
    for n in sorted(range(len(sentences)), key=lambda n: (is_first[n], setting[n], -n)):
        kinds.setdefault(tuple(sorted(shared[n])), []).append(n)

    def worth(words: tuple[str, ...]) -> tuple[bool, float, int]:
        n = kinds[words][-1]
        return is_first[n], setting[n] + sum(map(weights.__getitem__, words)), -n

    chosen, left = list[int](), min(room, usual)
    while kinds:
        words = max(kinds, key=worth)
        if len(sentences[best := kinds[words].pop()].for_judge) <= left:
            chosen.append(best)
            left -= len(sentences[best].for_judge)
            weights |= {term: weights[term] * _USED_WEIGHT for term in words}
        for waiting in kinds.values():
            while waiting and len(sentences[waiting[-1]].for_judge) > left:
                waiting.pop()
        kinds = {each: waiting for each, waiting in kinds.items() if waiting}
    return [sentences[n] for n in sorted(chosen)]
