"""Search queries that code writes."""

from collections import Counter
from collections.abc import Iterable, Sequence

from pi_web_research.text.cleaning import one_line
from pi_web_research.text.words import keywords, names
from pi_web_research.types.page import Page
from pi_web_research.types.request import Request

# The shortest limit among the search services; past it, keywords carry more than the first words.
_QUERY_CHARS = 400
_COMPANIONS = 3


def first_query(request: Request, *, as_keywords: bool = False) -> str:
    """The goal, led by any name of the user's that a calling agent dropped or translated."""
    goal = request.goal
    if as_keywords or len(goal) > _QUERY_CHARS:
        goal = " ".join(keywords(goal)) or goal
    return one_line(" ".join([*_absent(names(request.user_message or ""), [goal]), goal]))


def follow_up(request: Request, pages: Sequence[Page], titles: Sequence[str]) -> str | None:
    """A search for a name that no page mentions, with the words beside it in the results."""
    wanted = names(f"{request.goal}\n{request.user_message or ''}")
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
