"""Search queries that code writes."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from pi_web_research.text.cleaning import one_line
from pi_web_research.text.words import keywords, names, sentences
from pi_web_research.types.page import Page
from pi_web_research.types.request import Request
from pi_web_research.types.urls import find_urls

# Search engines do best with one short question. A longer goal is mostly background.
_QUERY_CHARS, _QUERY_WORDS = 200, 14
_COMPANIONS = 3
_FIELDS_CHARS = 1_000
_REQUEST = re.compile(r"(?i)[?？؟]\W*\Z|\A\W*(?:please |find|tell|list|compare|i need|i want)")
_ASKS_FOR_A_REPORT = re.compile(
    r"(?i)\A(?:\S+ ){1,8}?(?:report|overview|essay|briefing|review)"
    r"(?: of \S+(?: \S+)? words)? (?:on|about|of|that|which|into|(?=\w+ing\b)) ?"
)
_COMPARISON = re.compile(r"(?i)\b(?:vs|versus|compar\w+|differ\w*|vergleich\w*|unterschied\w*)\b")
_AND = r"[,、和与と] ?| (?:and|or|und|oder|et|ou|[eyo]) "
# A deep goal of more keywords than this is a survey, and not one fact looked for thoroughly.
_ONE_FACT_KEYWORDS = 4


def has_parts(request: Request) -> bool:
    """Whether one search is unlikely to answer all of the goal, so that it is worth a plan."""
    goal = _without_urls(request.goal)
    if request.depth != "quick" and len(keywords(goal)) > _ONE_FACT_KEYWORDS:
        return True
    name = "|".join(map(re.escape, names(goal)))
    # Two names in a list, as in "Postgres and SQLite".
    listed = name and re.search(f"(?:{name})(?:{_AND})(?:{name})", goal)
    return bool(listed or _COMPARISON.search(goal) or len(re.findall("[?？؟]+", goal)) > 1)


def first_query(request: Request, *, as_keywords: bool = False) -> str:
    """The goal, led by any name of the user's that a calling agent dropped or translated."""
    goal = _subject(request)
    if len(goal) > _QUERY_CHARS:
        goal = _gist(goal)
    elif as_keywords:
        goal = " ".join(keywords(goal)) or goal
    # "And in the version before?" says nothing by itself.
    earlier = _absent(keywords(_gist(request.earlier.goal)), [goal]) if request.earlier else []
    return one_line(" ".join([*_absent(names(request.user_message or ""), [goal]), goal, *earlier]))


def ranking_queries(request: Request) -> list[str]:
    """What passages are ranked for, most important first."""
    goal = _subject(request)
    gist = _gist(goal) if len(goal) > _QUERY_CHARS else None
    fields = request.output and one_line("; ".join(request.output.fields), _FIELDS_CHARS)
    texts = (gist, goal, fields, request.focus, request.earlier and request.earlier.goal)
    return list(dict.fromkeys(_without_urls(text) for text in texts if text))


def _subject(request: Request) -> str:
    """The goal without an opening such as "Write a 2,000-word report on"."""
    subject = _ASKS_FOR_A_REPORT.sub("", request.goal) if request.depth == "report" else ""
    return subject or request.goal


def _gist(goal: str) -> str:
    """The keywords of what a goal asks, and the names that it uses most in its background."""
    goal = _without_urls(goal)
    said = sentences(goal)
    asks = " ".join([sentence for sentence in said if _REQUEST.search(sentence)] or said[:1])
    words = keywords(asks)
    if len(words) < _COMPANIONS:  # Such as "Can you help?"
        words = keywords(goal)
    named = sorted(_absent(names(goal), words), key=lambda name: -goal.count(name))[:_COMPANIONS]
    return " ".join([*words[: _QUERY_WORDS - len(named)], *named]) or goal[:_QUERY_CHARS]


def _without_urls(text: str) -> str:
    """Every passage of a page matches its address equally, and no other page's does."""
    for url in find_urls(text):
        text = text.replace(url, " ").strip() or text
    return text


def missing_name_query(
    request: Request, pages: Sequence[Page], titles: Sequence[str]
) -> str | None:
    """A search for a name that no page mentions, with the words beside it in the results."""
    wanted = names(_without_urls(f"{request.goal}\n{request.user_message or ''}"))
    missing = _absent(wanted, [text for page in pages for text in (page.title, page.text)])
    if not missing:
        return None
    name = missing[0]
    beside = Counter(
        word
        for title in titles
        if not _absent([name], [title])
        for word in _absent(dict.fromkeys(keywords(title)), [request.goal, name])
    )
    return " ".join([name, *(word for word, _ in beside.most_common(_COMPANIONS))])


def _absent(words: Iterable[str], texts: Sequence[str]) -> list[str]:
    folded = [text.casefold() for text in texts]
    return [word for word in words if not any(word.casefold() in text for text in folded)]
