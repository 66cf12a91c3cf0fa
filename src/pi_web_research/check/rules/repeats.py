"""A figure that an answer has cited once, and then says again with no citation."""

from collections.abc import Iterable
from dataclasses import replace

from pi_web_research.check.figures.comparing import confirms
from pi_web_research.check.rules.assertions import Assertion, ClaimedFigure
from pi_web_research.check.rules.background import Background
from pi_web_research.check.rules.evidence import PageSection
from pi_web_research.check.rules.review import Review, review

# Among this many earlier statements with the same figure is the one that it repeats.
_MOST_EARLIER = 20


class CitedFigures:
    """The figures of the statements that passed the rules."""

    def __init__(self, reviews: Iterable[tuple[Assertion, Review | None]]) -> None:
        self._by_number: dict[object, list[tuple[Assertion, Review]]] = {}
        for assertion, result in reviews:
            if result and not result.objections and not assertion.faults:
                for key in {key for each in assertion.figures for key in each.figure.numbers}:
                    self._by_number.setdefault(key, []).append((assertion, result))

    def repeated_by(self, assertion: Assertion, background: Background) -> Review | None:
        """A passing review against the passages of the statements whose figures it repeats."""
        sections: dict[PageSection, None] = {}
        is_calculated = False
        for claimed in background.in_need(assertion):
            earlier = [
                (other, result)
                for key in claimed.figure.numbers
                for other, result in self._by_number.get(key, ())[:_MOST_EARLIER]
                if any(_repeats(claimed, each) for each in other.figures)
            ]
            if not earlier:
                return None
            other, result = max(earlier, key=lambda pair: len(pair[0].terms & assertion.terms))
            sections |= dict.fromkeys(result.sections)
            is_calculated |= other.is_calculated
        if not sections:
            return None
        repeat = replace(assertion, is_calculated=is_calculated, shares_citation=True)
        result = review(repeat, list(sections), background)
        return None if result.objections else result


def _repeats(later: ClaimedFigure, earlier: ClaimedFigure) -> bool:
    """Whether it is the same figure, as "63 valves" is not after "63 kg" or "63 pumps"."""
    noun = frozenset() if later.figure.dimensions else later.around.after
    was_of_something = earlier.figure.dimensions or earlier.around.after
    counts_another = noun and was_of_something and not noun & earlier.around.clause
    return confirms(earlier.figure, later.figure) and not counts_another
