"""What a caller asks for, checked before anything is spent on it."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, Literal, Protocol, cast, get_args, runtime_checkable

from pydantic import TypeAdapter, ValidationError

from pi_web_research.text.cleaning import one_line, without_controls
from pi_web_research.types.errors import UsageError
from pi_web_research.types.output import OutputType, parse_output_type
from pi_web_research.types.report import Source
from pi_web_research.types.urls import canonical, find_urls, parse_domain

Depth = Literal["quick", "deep", "report"]
AnswerDepth = Literal["quick", "deep"]
"""The depths that end in a short answer. A parent agent has only these."""

# A goal is sent with every model call, and no real question is longer than this.
MAX_GOAL_CHARS = 10_000
# One category leaves nothing to choose, and classifiers blur more than eight.
MIN_CRITERIA, MAX_CRITERIA = 2, 8
# More pages than this leave each too small a share of the context.
MAX_URLS = 8
# A long report's length in words. For less than the minimum, a `deep` answer does the job.
DEFAULT_WORDS, MIN_WORDS, MAX_WORDS = 2_000, 100, 10_000

_STATED_LENGTH = re.compile(r"(?i)(?<![\d,.])\d{1,3},?\d{2,3}(?=[- ]word (?:\w+ )?report\b)")

_CRITERIA_EXAMPLE = (
    '[{"category": "benchmark", "description": "independent benchmarks"}, '
    '{"category": "marketing", "description": "vendor claims", "discard": true}]'
)


@dataclass(frozen=True)
class Criterion:
    """A kind of source to look for, or with `discard` to throw away."""

    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012

    category: str
    description: str
    discard: bool = False


Criteria = Sequence[Criterion | Mapping[str, Any]] | str


@runtime_checkable
class EarlierReport(Protocol):
    """What a follow-up question needs of the `Report` before it."""

    goal: str
    sources: list[Source]


@dataclass(frozen=True)
class Earlier:
    """All that a follow-up takes from the report before it."""

    goal: str
    urls: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Request:
    """A request that is known to be valid; make one with `parse_request`."""

    goal: str
    focus: str | None = None
    depth: Depth = "quick"
    criteria: tuple[Criterion, ...] = ()
    recent: bool = False
    domains: tuple[str, ...] = ()
    user_message: str | None = None
    """The user's own words, when an agent wrote the goal."""
    output: OutputType | None = None
    earlier: Earlier | None = None
    words: int | None = None
    """The length of a report; `None` at any other depth."""
    since: date | None = None
    until: date | None = None

    @property
    def wanted(self) -> tuple[Criterion, ...]:
        """The categories that this depth has to cover."""
        kept = tuple(criterion for criterion in self.criteria if not criterion.discard)
        return kept[:2] if self.depth == "quick" else kept

    @property
    def goal_urls(self) -> list[str]:
        """The pages that the request names, from which the research starts."""
        return find_urls(f"{self.goal}\n{self.focus or ''}")

    @property
    def urls(self) -> list[str]:
        """The URLs in all that the caller wrote."""
        return list(dict.fromkeys([*self.goal_urls, *find_urls(self.user_message or "")]))


def parse_request(
    goal: str,
    focus: str | None = None,
    depth: str | None = "quick",
    criteria: Criteria | None = None,
    *,
    recent: bool = False,
    domains: Sequence[str] | None = None,
    user_message: str | None = None,
    output_type: Any = None,
    after: EarlierReport | None = None,
    words: int | None = None,
    since: date | str | None = None,
    until: date | str | None = None,
) -> Request:
    """Accept the forms that people and models really send, and refuse the rest by name."""
    if not (goal := _text("goal", goal)):
        raise UsageError("The goal is empty. Say what to find out, as a full question.")
    if isinstance(domains, str):
        domains = domains.split(",")
    chosen, first_day, last_day = _depth(depth), _day("since", since), _day("until", until)
    if first_day and last_day and first_day > last_day:
        raise UsageError(f"`since` ({first_day}) is after `until` ({last_day}). Swap them.")
    if chosen == "report" and output_type is not None:
        raise UsageError("A report is text. For typed output, use the depth 'quick' or 'deep'.")
    return Request(
        goal=goal,
        focus=_text("focus", focus) or None,
        depth=chosen,
        words=_words(words, chosen, goal),
        since=first_day,
        until=last_day,
        criteria=parse_criteria(criteria),
        recent=recent,
        domains=tuple(dict.fromkeys(map(parse_domain, domains or ()))),
        user_message=_text("user_message", (user_message or "")[:MAX_GOAL_CHARS]) or None,
        output=None if output_type is None else parse_output_type(output_type),
        earlier=None if after is None else _earlier(after),
    )


def parse_criteria(given: Criteria | None) -> tuple[Criterion, ...]:
    """Criteria from objects, dicts or a JSON string."""
    if isinstance(given, str):
        try:
            given = json.loads(given.strip() or "null")
        except (ValueError, RecursionError) as error:
            raise _bad_criteria(f"they are not JSON ({error})") from None
    if given is None or given in ([], ()):
        return ()
    try:
        parsed = _CRITERIA.validate_python(given)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ", ".join(f"item {p + 1}" if isinstance(p, int) else p for p in fault["loc"])
        raise _bad_criteria(f"{place or 'the list'}: {fault['msg'].lower()}") from None
    criteria = tuple(
        Criterion(one_line(c.category), one_line(c.description), c.discard) for c in parsed
    )
    if problem := _criteria_problem(criteria):
        raise _bad_criteria(problem)
    return criteria


def parse_urls(given: Sequence[str]) -> list[str]:
    """The distinct pages to analyse."""
    listed = [given] if isinstance(given, str) else given
    urls = list({canonical(url): url.strip() for url in listed if url.strip()}.values())
    if not 1 <= len(urls) <= MAX_URLS:
        raise UsageError(f"Give 1 to {MAX_URLS} URLs to analyse, not {len(urls)}.")
    return urls


_CRITERIA = TypeAdapter(list[Criterion])


def _criteria_problem(criteria: Sequence[Criterion]) -> str | None:
    names = [criterion.category.casefold() for criterion in criteria]
    if not MIN_CRITERIA <= len(criteria) <= MAX_CRITERIA:
        return f"it takes {MIN_CRITERIA} to {MAX_CRITERIA}, not {len(criteria)}"
    if not all(criterion.category and criterion.description for criterion in criteria):
        return "each needs a category and a description"
    if repeated := next((name for name in names if names.count(name) > 1), None):
        return f"the category {repeated!r} is there twice"
    if all(criterion.discard for criterion in criteria):
        return "all are discarded, which leaves nothing to look for"
    return None


def _bad_criteria(problem: str) -> UsageError:
    return UsageError(f"Invalid criteria: {problem}. Give a list like {_CRITERIA_EXAMPLE}.")


def _text(name: str, value: object) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        raise UsageError(f"The {name} must be text, not {type(value).__name__}.")
    if len(value) > MAX_GOAL_CHARS:
        raise UsageError(
            f"The {name} has {len(value):,} characters. Shorten it to {MAX_GOAL_CHARS:,} or fewer."
        )
    return without_controls(value).strip()


def _earlier(report: object) -> Earlier:
    if not isinstance(report, EarlierReport):
        raise UsageError(f"`after` must be an earlier Report, not {type(report).__name__}.")
    goal = without_controls(report.goal[:MAX_GOAL_CHARS])
    return Earlier(goal, tuple(source.url for source in report.sources))


def _depth(given: object) -> Depth:
    name = "quick" if given is None else str(given).strip().lower()
    if name not in get_args(Depth):
        raise UsageError(f"Unknown depth {given!r}. Use 'quick', 'deep' or 'report'.")
    return cast(Depth, name)


def _words(given: object, depth: Depth, goal: str) -> int | None:
    if given is None:
        if depth != "report":
            return None
        stated = _STATED_LENGTH.search(goal)
        given = int(re.sub(r"\D", "", stated[0])) if stated else DEFAULT_WORDS
    if depth != "report":
        raise UsageError("`words` is the length of a report. Use it with the depth 'report'.")
    if not isinstance(given, int) or not MIN_WORDS <= given <= MAX_WORDS:
        raise UsageError(
            f"`words` must be a whole number from {MIN_WORDS} to {MAX_WORDS:,}, not {given!r}."
        )
    return given


def _day(name: str, given: date | str | None) -> date | None:
    if isinstance(given, datetime):
        return given.date()
    if given is None or isinstance(given, date):
        return given
    try:
        return date.fromisoformat(str(given).strip())
    except ValueError:
        raise UsageError(f"`{name}` must be a day such as 2024-01-31, not {given!r}.") from None
