"""Fitting a query to what a service takes."""

import re
from dataclasses import replace
from datetime import date, timedelta
from typing import Any

from pi_web_research.search.provider import Provider
from pi_web_research.search.results import Query
from pi_web_research.text.cleaning import one_line

# No service gives more in one reply.
MAX_RESULTS = 20
RECENT = timedelta(days=31)
# Stands in for a missing `since`, because several services ignore a range with an open end.
EARLIEST = date(1970, 1, 1)
_PERIOD_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}


def fit(query: Query, provider: Provider) -> Query:
    """The query as this provider may see it."""
    if provider.goal_only:
        query = Query(query.goal, query.goal, language=query.language, region=query.region)
    return replace(
        query,
        text=shorten(one_line(query.text), provider.max_query_chars),
        max_results=min(max(query.max_results, 1), MAX_RESULTS),
    )


def shorten(text: str, limit: int) -> str:
    """At most `limit` characters, ending at a word unless that would lose half of them."""
    if len(text) <= limit:
        return text
    space = text.rfind(" ", limit // 2, limit + 1)
    return text[: limit if space < 0 else space]


def with_sites(query: Query, limit: int) -> str:
    """The text with `site:` operators, for a service that has no field for domains."""
    sites = " OR ".join(f"site:{domain}" for domain in query.domains)
    # A long list would crowd out the question. Results are filtered by domain later in any case.
    if not sites or len(sites) > limit // 2:
        return query.text
    return f"{shorten(query.text, limit - len(sites) - 1)} {sites}"


def start_of(query: Query) -> date | None:
    """The first day wanted. `recent` narrows the caller's dates, unless it would leave no day."""
    month_ago = date.today() - RECENT
    if query.recent and query.admits(month_ago):
        return month_ago
    return query.since


def date_range(query: Query) -> tuple[date, date] | None:
    """The first and the last day wanted, if the query has `since` or `until`."""
    if not (query.since or query.until):
        return None
    # Tomorrow has already begun in some time zones.
    tomorrow = date.today() + timedelta(days=1)
    start = start_of(query) or min(EARLIEST, query.until or EARLIEST)
    return start, query.until or max(tomorrow, start)


def period_of(query: Query) -> str | None:
    """The shortest of the last `day`, `week`, `month` and `year` that holds all the days wanted."""
    if not query.since:
        return "month" if query.recent and start_of(query) else None
    age = (date.today() - query.since).days
    return next((period for period, days in _PERIOD_DAYS.items() if age < days), None)


def google_dates(query: Query) -> str | None:
    """The dates as Google's `tbs` parameter, which services that relay its results take."""
    if days := date_range(query):
        return "cdr:1,cd_min:{:%m/%d/%Y},cd_max:{:%m/%d/%Y}".format(*days)
    return "qdr:m" if query.recent else None


def given(**fields: Any) -> dict[str, Any]:
    """The fields of a request that have a value."""
    return {name: value for name, value in fields.items() if value}


def bearer(key: str) -> dict[str, str]:
    """The header that carries a key; none without one."""
    return {"Authorization": f"Bearer {key}"} if key else {}


def quoting(text: str, prefixes: str) -> str:
    """The text, with quotes around each word that a service would take for a command."""
    return " ".join(f'"{word}"' if word[0] in prefixes else word for word in text.split())


def subtags_of(query: Query) -> list[str]:
    """The parts of the language tag in lower case, such as `zh`, `hant` and `tw`."""
    return re.split(r"[-_]", query.language.lower()) if query.language else []


def language_of(query: Query) -> str | None:
    """The language alone, such as `pt` for `pt-BR` or `pt_BR`."""
    return next(iter(subtags_of(query)), None)
