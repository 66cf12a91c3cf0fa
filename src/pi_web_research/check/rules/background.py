"""What a statement may take for granted without a page: the goal's own terms, and today's date."""

import re
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from pi_web_research.check.figures.comparing import confirms
from pi_web_research.check.figures.finding import given_in
from pi_web_research.check.rules.assertions import Assertion, ClaimedFigure
from pi_web_research.check.rules.wording import content_terms, is_name

_ASKS_WHETHER = re.compile(
    r"(?i)\W*(?:is|are|was|were|do|does|did|ha[sd]|have|can|will|ist|sind|hat|est-ce)\b"
    r"|.*(?:\b(?:whether|confirm|verify|true that)\b|[吗嗎]|是否)"
)
_DENIAL = re.compile(
    r"(?i)(?:\b(?:not|never|rather than|instead of|nicht|statt|pas|non|no|não|не)\b|n[’']t|不是)"
    r"(?![^,;:]*\b(?:than|exceed|over|under|above|below)\b)[^,;:]{0,30}\Z"
)
_DISOWNED = re.compile(
    r"(?i)(?: \w+)? (?:(?:is|was|ist) (?:wrong|incorrect|false|falsch|not)|(?:that )?you)\b"
)
_OPENS_WITH_NAME = re.compile(
    r"(?:\w+[,:] )?(?:(?i:in|on|for|with|as of) )?(?:[A-Z][\w+#-]* ?){1,3}"
)
_ADDRESSES_USER = re.compile(r"(?i)\b(?:your?|dein\w*|ihre?|vous|votre|usted|você|вы)\b|[你您]")
# After these a figure is a condition, as in "a laptop under $500", and not the answer.
_CONDITIONS = ("in", "on", "for", "under", "over", "below", "above", "with", "within", "at")


@dataclass(frozen=True)
class Background:
    """The goal and the day of a check."""

    goal: str
    today: date

    def in_need(self, assertion: Assertion) -> list[ClaimedFigure]:
        """The figures that need a citation, unlike those of UTF-8, RFC 9110 and "two-way"."""
        return [
            each
            for each in assertion.figures
            if each.figure.kind != "name" and not self.excuses(assertion, each)
            if each.figure.dimensions or not re.fullmatch("[A-Z]{3,}", each.around.before)
            if each.figure.kind != "word" or assertion.plain[each.figure.end :][:1] != "-"
        ]

    def excuses(
        self, assertion: Assertion, claimed: ClaimedFigure, has_rival: bool = False
    ) -> bool:
        """Whether a figure needs no page.

        Today's date needs none. Nor does a figure of the goal that the statement denies, or
        repeats as a condition, as in "In PostgreSQL 15, …".
        """
        figure, before = claimed.figure, claimed.around.before
        if figure.kind == "date" and confirms(given_in(str(self.today))[0], figure):
            return True
        asked = [each for each in self._asked if confirms(each.figure, figure)]
        if not asked:
            return False
        is_denied = _DENIAL.search(assertion.plain, max(0, figure.start - 45), figure.start)
        if is_denied or _DISOWNED.match(assertion.plain, figure.end):
            return True
        # The user's own fact, as in "You bought it 12 days ago".
        is_users = any(each.around.clause & claimed.around.clause for each in asked)
        if is_users and assertion.shares_citation and _ADDRESSES_USER.search(assertion.plain):
            return True
        is_named = not figure.dimensions and (
            figure.kind in ("name", "version")
            or any(is_name(each.around.before) for each in (claimed, *asked))
        )
        if _ASKS_WHETHER.match(self.goal):
            # In "Was it added in Python 3.9?" the version is the question, unless there is more.
            sets_scene = (
                _OPENS_WITH_NAME.fullmatch(assertion.plain, 0, figure.start) and not has_rival
            )
            return is_named and (len(assertion.figures) > 1 or bool(sets_scene))
        is_condition = before.lower() in _CONDITIONS and any(
            each.around.before.lower() == before.lower() for each in asked
        )
        is_phrase = not figure.dimensions and any(_ends_same_phrase(e, claimed) for e in asked)
        return is_named or is_condition or is_phrase or figure.kind in ("year", "date")

    @cached_property
    def _asked(self) -> list[ClaimedFigure]:
        return Assertion(self.goal).figures


def _ends_same_phrase(one: ClaimedFigure, other: ClaimedFigure) -> bool:
    """As in "postgres 15", where the number counts nothing and the name has no capital."""
    before = one.around.before.lower()
    is_same = before == other.around.before.lower() and bool(content_terms(before))
    return is_same and not one.around.after and not other.around.after
