"""Whether a page is about a question at all. A ranking has a best passage even when it is not."""

from pi_web_research.reading.passages.relevance import QueryTerms
from pi_web_research.text.words import names
from pi_web_research.types.page import Page
from pi_web_research.types.urls import DOCS_SCHEME

# One passage must have half of the question's words. One word can be there by chance, as "Cup" is
# in a table of CUPS printers; three are enough however long the question is.
_HALF, _FEWEST_WORDS, _ENOUGH_WORDS = 0.5, 2, 3
# A smaller share will do in a title, and in a folder, which the user chose for its subject.
_SMALLER_SHARE = 0.4


def is_about(page: Page, query: str) -> bool:
    """Whether the page has enough of the query's words to be worth quoting."""
    wanted = QueryTerms([query])
    total = wanted.word_count
    if page.url.startswith(DOCS_SCHEME):
        return _has(page, wanted, min(_SMALLER_SHARE * total, _FEWEST_WORDS))
    # "How tall is Everest?" shares only a name with its answer, but the title has that name.
    if wanted.words_in(wanted.in_text(page.title).counts) >= _SMALLER_SHARE * total:
        return True
    # A page with "default port" but no "Redis" is not about the default port of Redis.
    named = [QueryTerms([name]) for name in names(query)]
    if named and not any(_has(page, name, name.word_count) for name in named):
        return False
    return _has(page, wanted, min(max(_HALF * total, _FEWEST_WORDS), _ENOUGH_WORDS, total))


def _has(page: Page, wanted: QueryTerms, words: float) -> bool:
    """Whether one passage, with its headings and the page's title and address, has so many."""
    titled = wanted.in_text(f"{page.title} {page.url}").counts
    matches = (wanted.in_passage(passage).plus(titled) for passage in page.passages)
    return any(wanted.words_in(match.counts) >= words for match in matches)
