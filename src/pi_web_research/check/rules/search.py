"""Finding the passage that a claim rests on, when it cites a whole page or the wrong passage."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from heapq import nlargest

from pi_web_research.check.rules.background import Background
from pi_web_research.check.rules.claims import Claim
from pi_web_research.check.rules.evidence import PageEvidence, Section, Sentence
from pi_web_research.check.rules.review import Objection, Review, review
from pi_web_research.text.words import terms

_MOST_TRIED = 6
# A passage is tried if it has this share of the words that the best one has.
_NEAR_BEST = 0.6
# With less of a statement's words than this, and no figure of it, a passage is about other things.
_ON_TOPIC = 0.25
_NOT_FOUND = Objection("no passage of the page was found that says this")


def find_passages(
    claim: Claim, named: Sequence[Section], pages: Sequence[PageEvidence], background: Background
) -> Review:
    """The claim beside the named passages and the best of each page."""
    words = _words(claim)
    # The figures have no say in which passage is about the statement, or any place that has them
    # would be the best.
    scores = {s: score for page in pages for s, score in page.scores(words).items()}
    for section in scores:  # A setting's own section comes before any that only names it.
        title = section.passage.heading.rpartition(" > ")[2].replace(",", " ").split()
        scores[section] += sum(1 / len(claim.identifiers) for n in claim.identifiers if n in title)
    best = nlargest(_MOST_TRIED, scores, key=scores.__getitem__)
    found = list(dict.fromkeys(best + _holding_figures(claim, pages, scores)))
    likely = found
    if best and _share(words, best[0]) >= _ON_TOPIC:  # Not so in a translation.
        likely = [each for each in found if scores.get(each, 0) >= _NEAR_BEST * scores[best[0]]]
    elif pages[0].is_whole and words and not (claim.is_checkable or claim.is_admission):
        return Review(found[:1], objections=[_NOT_FOUND])
    results = [review(claim, [*named, section], background) for section in likely]
    result = min(results, key=lambda each: bool(each.objections), default=None)
    result = result or review(claim, named, background)
    # Two tables may each have a row of that name.
    is_named = any(_is_about(each, claim) for each in result.support)
    if results and not is_named and any(o.kind == "other subject" for o in results[0].objections):
        result = results[0]  # The passage that fits best has the value, but for something else.
    if result.objections:
        result = _with_more(claim, result, found, background) or result
    return _with_every_page(claim, result, pages, scores)


def _with_every_page(
    claim: Claim, result: Review, pages: Sequence[PageEvidence], scores: Mapping[Section, float]
) -> Review:
    """A page that the statement itself cites stays cited, though another one bears it out."""
    if claim.borrows and result.sections:
        return result
    others = [p for p in pages if p.sections and all(s.page is not p for s in result.sections)]
    best = [max(page.sections.values(), key=lambda s: scores.get(s, 0)) for page in others]
    sections = [*result.sections, *best]
    return replace(result, sections=sections) if sections else Review([], objections=[_NOT_FOUND])


def mend(
    claim: Claim, failed: Review, pages: Sequence[PageEvidence], background: Background
) -> Review | None:
    """The claim beside a shown passage that fits it better than the cited, or beside both."""
    words = _words(claim)
    is_contradicted = any(objection.kind != "absent" for objection in failed.objections)
    cited = max((_share(words, section) for section in failed.sections), default=0)
    others = [s for page in pages for s in page.sections.values() if s not in failed.sections]
    best = nlargest(_MOST_TRIED, others, key=lambda section: _share(claim.terms, section))
    for section in best:
        share = _share(words, section)
        if share >= 2 * _ON_TOPIC and (share > cited or (share == cited and not is_contradicted)):
            result = review(claim, [section], background)
            if not result.objections:
                return result
    return _with_more(claim, failed, best, background)


def _with_more(
    claim: Claim, failed: Review, others: Sequence[Section], background: Background
) -> Review | None:
    """A statement may join what several passages say, each in a sentence that shares its words."""
    if any(objection.kind == "other subject" for objection in failed.objections):
        return None
    result, words = failed, _words(claim) - set(terms(" ".join(claim.identifiers)))
    for section in others:
        if section in result.sections:
            continue
        joined = review(claim, [*result.sections, section], background)
        if len(joined.objections) < len(result.objections):
            unmet = words.difference(*(each.terms | each.topic for each in result.sections))
            added = [sentence.subject for sentence in joined.support if sentence.section is section]
            shared = unmet & section.topic.union(*added)
            has_row = _has_named_row(section, claim, result)
            # Where the passage offers nothing else, its page may: if all of that is cited, or
            # there is no word to go by, as in "It is 4 kg".
            is_open = any(section.page is each.page for each in result.sections) and not (
                any(objection.kind != "absent" for objection in result.objections)
                or (not section.page.is_whole and any(unmet & each.terms for each in others))
            )
            if is_open or has_row or (unmet and len(shared) >= min(2, len(unmet))):
                result = joined
        if not result.objections:
            return result
    return None


def _holding_figures(
    claim: Claim, pages: Sequence[PageEvidence], by_words: Mapping[Section, float]
) -> list[Section]:
    """The passages with most of the claim's digits and words, or all those of a short page."""
    values = {amount.value for each in claim.figures for amount in each.figure.amounts}
    spellings = " ".join(f"{abs(value):f} {abs(value):,f}" for value in values)
    wanted = claim.terms - _words(claim) | set(terms(spellings))
    found = (pair for page in pages for pair in page.scores(wanted).items())
    scores = {section: score + by_words.get(section, 0) for section, score in found}
    few = [s for page in pages if len(page.sections) <= _MOST_TRIED for s in page.sections.values()]
    return list(dict.fromkeys(nlargest(_MOST_TRIED, scores, key=scores.__getitem__) + few))


def _has_named_row(section: Section, claim: Claim, failed: Review) -> bool:
    """Whether it has a row of the statement's that fits as well as what contradicts it."""
    words = _words(claim)
    rivals = (each.instead for each in failed.objections if each.instead and each.kind != "absent")
    least = max((len(words & each.terms) for each in rivals), default=0)
    return any(
        _is_about(row, claim) and len(words & row.terms) >= least for row in section.sentences
    )


def _is_about(row: Sentence, claim: Claim) -> bool:
    """Whether it is a row that the statement names, and not by a figure alone."""
    return row.is_named_in(claim.terms) and bool(_words(claim) & set(terms(row.unit.text)))


def _words(claim: Claim) -> frozenset[str]:
    """The claim's terms, without those of its figures."""
    return claim.terms - set(terms(" ".join(each.figure.written for each in claim.figures)))


def _share(wanted: frozenset[str], section: Section) -> float:
    return len(wanted & (section.terms | section.topic)) / len(wanted) if wanted else 0
