"""Fitting a query to what a service takes."""

import re
from dataclasses import replace
from typing import Any

from pi_web_research.search.provider import Provider
from pi_web_research.search.results import Query
from pi_web_research.text.cleaning import one_line

# No service gives more in one reply.
MAX_RESULTS = 20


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
