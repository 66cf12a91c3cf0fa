"""Finding the passage that a claim rests on, when it cites a whole page or the wrong passage."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from heapq import nlargest

from pi_web_research.check.rules.assertions import Assertion
from pi_web_research.check.rules.background import Background
from pi_web_research.check.rules.evidence import PageEvidence, PageSection, Sentence
from pi_web_research.check.rules.review import LISTING_FIGURES, Objection, Review, review
from pi_web_research.text.words import terms

_MOST_TRIED = 6
# A passage is tried if it has this share of the words that the best one has.
_NEAR_BEST = 0.6
# With less of a statement's words than this, and no figure of it, a passage is about other things.
_ON_TOPIC = 0.25
# Menus and footers have many of a page's words, and say little.
_MARGINAL = 0.5
# Sentences that have less of a statement's words than this, by weight, are no quote for it.
_WORTH_QUOTING = 0.5


def review_citations(
    assertion: Assertion, pages: Mapping[int, PageEvidence], background: Background
) -> Review:
    """The review of a statement against the pages that it cites, and against no other."""
    named = [pages[page].sections[n] for page, n in assertion.references if n is not None]
    whole = list(dict.fromkeys(pages[page] for page, n in assertion.references if n is None))
    if whole:
        result = _in_whole_pages(assertion, named, whole, background)
    else:
        result = review(assertion, named, background)
    cited = list(dict.fromkeys(pages[page] for page, _ in assertion.references))
    if result.objections and not cited[0].is_whole:
        result = _in_another_passage(assertion, result, cited, background) or result
    return result


def _in_whole_pages(
    assertion: Assertion,
    named: Sequence[PageSection],
    pages: Sequence[PageEvidence],
    background: Background,
) -> Review:
    """The review against the passages that it names, and the best passage of each whole page."""
    words = _words(assertion)
    scores = _scores(words, assertion.identifiers, pages)
    best = nlargest(_MOST_TRIED, scores, key=scores.__getitem__)
    found = list(dict.fromkeys(best + _holding_figures(assertion, pages, scores)))
    if len(assertion.figures) > LISTING_FIGURES:
        return review(assertion, [*named, *_with_the_numbers(assertion, pages)], background)
    likely = found
    if best and _share(words, best[0]) >= _ON_TOPIC:  # Not so in a translation.
        likely = [each for each in found if scores.get(each, 0) >= _NEAR_BEST * scores[best[0]]]

    def flaws(result: Review) -> tuple[bool, bool, int]:
        # A passage that gives the figures is better than one under a title that has them.
        lacks_figures = not _gives_figures(assertion, result)
        return bool(result.objections), lacks_figures, -_fit_of_other_value(words, result)

    results: list[Review] = []
    for section in likely:
        results.append(review(assertion, [*named, section], background))
        if not any(flaws(results[-1])):
            break
    result = min(results, key=flaws, default=None) or review(assertion, named, background)
    # Two tables may each have a row of that name.
    is_named = any(_is_about(each, assertion) for each in result.support)
    if results and not is_named and any(o.kind == "other subject" for o in results[0].objections):
        result = results[0]  # The passage that fits best has the value, but for something else.
    if result.objections:
        result = _with_more(assertion, result, found, background) or result
    if pages[0].is_whole and not pages[0].is_only_quotes and not _is_quotable(assertion, result):
        result = replace(result, support=[])
    return _with_every_page(assertion, result, pages, scores)


def _scores(
    words: frozenset[str], names: Sequence[str], pages: Sequence[PageEvidence]
) -> dict[PageSection, float]:
    """How much each passage is about the statement.

    Its figures have no say in that, or any place that has them would be the best.
    """
    scores = {s: score for page in pages for s, score in page.scores(words).items()}
    for section in scores:
        if names:  # A setting's own section comes before any that only names it.
            title = section.passage.heading.rpartition(" > ")[2].replace(",", " ").split()
            scores[section] += sum(1 / len(names) for name in names if name in title)
        if section.passage.marginal:
            scores[section] *= _MARGINAL
    return scores


def _gives_figures(assertion: Assertion, result: Review) -> bool:
    given = {n for each in result.support for m in each.mentions for n in m.figure.numbers}
    return all(claimed.figure.numbers & given for claimed in assertion.figures)


def _fit_of_other_value(words: frozenset[str], result: Review) -> int:
    """How many of the statement's words stand beside the value that the page gives instead."""
    others = (each.instead for each in result.objections if each.kind == "other value")
    return max((len(words & each.terms) for each in others if each), default=0)


def _is_quotable(assertion: Assertion, result: Review) -> bool:
    """Whether the closest sentences are about the statement. The page may be on another subject."""
    if assertion.figures or not result.support:
        return True
    weights = result.support[0].section.page.weights(assertion.terms)
    found = frozenset[str]().union(*(each.terms | each.section.topic for each in result.support))
    return sum(weights[t] for t in sorted(found & assertion.terms)) >= _WORTH_QUOTING


def _with_the_numbers(assertion: Assertion, pages: Sequence[PageEvidence]) -> list[PageSection]:
    """The few passages that between them have a listing's numbers."""
    wanted, chosen = set(_figure_terms(assertion)), []
    sections = [s for page in pages for s in page.scores(wanted)]
    while sections := [section for section in sections if wanted & section.terms]:
        chosen.append(max(sections, key=lambda section: len(wanted & section.terms)))
        wanted -= chosen[-1].terms
    return chosen or pages[0].opening(1)


def _with_every_page(
    assertion: Assertion,
    result: Review,
    pages: Sequence[PageEvidence],
    scores: Mapping[PageSection, float],
) -> Review:
    """A page that the statement itself cites stays cited, though another one bears it out."""
    if assertion.shares_citation and result.sections:
        return result
    others = [p for p in pages if p.sections and all(s.page is not p for s in result.sections)]
    best = [max(page.sections.values(), key=lambda s: scores.get(s, 0)) for page in others]
    sections = [*result.sections, *best]
    if not sections:
        return Review([], objections=[Objection("nothing of the page was read", is_proof=True)])
    return replace(result, sections=sections)


def _in_another_passage(
    assertion: Assertion, failed: Review, pages: Sequence[PageEvidence], background: Background
) -> Review | None:
    """A review that passes with another passage of the cited pages, in its place or added."""
    words = _words(assertion)
    is_contradicted = any(objection.kind != "absent" for objection in failed.objections)
    cited = max((_share(words, section) for section in failed.sections), default=0)
    others = [s for page in pages for s in page.sections.values() if s not in failed.sections]
    best = nlargest(_MOST_TRIED, others, key=lambda section: _share(assertion.terms, section))
    for section in best:
        share = _share(words, section)
        if share >= 2 * _ON_TOPIC and (share > cited or (share == cited and not is_contradicted)):
            result = review(assertion, [section], background)
            if not result.objections:
                return result
    return _with_more(assertion, failed, best, background)


def _with_more(
    assertion: Assertion, failed: Review, others: Sequence[PageSection], background: Background
) -> Review | None:
    """A statement may join what several passages say, each in a sentence that shares its words."""
    if any(objection.kind == "other subject" for objection in failed.objections):
        return None
    result, words = failed, _words(assertion) - set(terms(" ".join(assertion.identifiers)))
    for section in others:
        if section in result.sections:
            continue
        joined = review(assertion, [*result.sections, section], background)
        if len(joined.objections) < len(result.objections):
            unmet = words.difference(*(each.terms | each.topic for each in result.sections))
            added = [sentence.subject for sentence in joined.support if sentence.section is section]
            shared = unmet & section.topic.union(*added)
            has_row = _has_named_row(section, assertion, result)
            # If the passage gives no other figure in its place, the figure may come from elsewhere
            # on the page: when the whole page is cited, or the statement has no words by which to
            # choose a passage, as in "It is 4 kg".
            is_open = any(section.page is each.page for each in result.sections) and not (
                any(objection.kind != "absent" for objection in result.objections)
                or (not section.page.is_whole and any(unmet & each.terms for each in others))
            )
            # Of three links with three figures, each may give one.
            is_new_page = not assertion.shares_citation and all(
                section.page is not each.page for each in result.sections
            )
            if is_open or is_new_page or has_row or (unmet and len(shared) >= min(2, len(unmet))):
                result = joined
        if not result.objections:
            return result
    return None


def _holding_figures(
    assertion: Assertion, pages: Sequence[PageEvidence], by_words: Mapping[PageSection, float]
) -> list[PageSection]:
    """The passages with most of the claim's digits and words, or all those of a short page."""
    wanted, best = _figure_terms(assertion), []
    for page in pages:
        scores = {s: score + by_words.get(s, 0) for s, score in page.scores(wanted).items()}
        best += nlargest(_MOST_TRIED, scores, key=scores.__getitem__)
    few = [s for page in pages if len(page.sections) <= _MOST_TRIED for s in page.sections.values()]
    return list(dict.fromkeys(best + few))


def _figure_terms(assertion: Assertion) -> frozenset[str]:
    """The terms of its figures, as written and in the usual spellings."""
    values = {amount.value for each in assertion.figures for amount in each.figure.amounts}
    spellings = " ".join(f"{abs(value):f} {abs(value):,f}" for value in values)
    return assertion.terms - _words(assertion) | set(terms(spellings))


def _has_named_row(section: PageSection, assertion: Assertion, failed: Review) -> bool:
    """Whether it has a row that the statement names, as close to it as any that contradicts it."""
    words = _words(assertion)
    rivals = (each.instead for each in failed.objections if each.instead and each.kind != "absent")
    least = max((len(words & each.terms) for each in rivals), default=0)
    return any(
        _is_about(row, assertion) and len(words & row.terms) >= least for row in section.sentences
    )


def _is_about(row: Sentence, assertion: Assertion) -> bool:
    """Whether it is a row that the statement names, and not by a figure alone."""
    return row.is_named_in(assertion.terms) and bool(_words(assertion) & set(terms(row.unit.text)))


def _words(assertion: Assertion) -> frozenset[str]:
    """The claim's terms, without those of its figures."""
    return assertion.terms - set(terms(" ".join(each.figure.written for each in assertion.figures)))


def _share(wanted: frozenset[str], section: PageSection) -> float:
    return len(wanted & (section.terms | section.topic)) / len(wanted) if wanted else 0
