"""What matches a question's words and tells a model nothing: mastheads, lists of links, copies."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from pi_web_research.reading.passages.scoring import Scored
from pi_web_research.types.blocks import Table, links_of, plain_text
from pi_web_research.types.page import Page, Passage

_MASTHEAD_CHARS = 80
# A table of contents or an index has at least this many links, which are this share of its text.
_FEWEST_LINKS, _LINKED_SHARE = 5, 0.6
# It keeps this share of its score, as its links may still be the best that the pages have.
_LINK_LIST_WORTH = 0.5
# This many of a page's passages are enough to tell what kind of page it is.
_SAMPLE = 20
# A shorter text may be the same by chance, as "Not supported." is under two products' headings.
_COPY_CHARS = 200


def without_padding(scored: Iterable[Scored], pages: Sequence[Page]) -> list[Scored]:
    """The passages in order, with no masthead or copy, and with lists of links further down."""
    weighed = [
        replace(each, score=each.score * _LINK_LIST_WORTH) if _is_link_list(each.passage) else each
        for each in scored
        if not _is_masthead(each, pages[each.source])
    ]
    return list(_without_copies(sorted(weighed, key=lambda each: -each.score)))


def is_index(page: Page) -> bool:
    """Whether the page mostly points to others, as a table of contents does."""
    main = [passage for passage in page.passages if not passage.marginal]
    sample = main[:: len(main) // _SAMPLE + 1]
    return sum(map(_is_link_list, sample)) > len(sample) / 2


def _is_link_list(passage: Passage) -> bool:
    # A table pairs its links with facts, such as each release with its date.
    labels = [label for label, _ in links_of(b for b in passage.blocks if not isinstance(b, Table))]
    if len(labels) < _FEWEST_LINKS:
        return False
    return sum(map(len, labels)) >= _LINKED_SHARE * len(plain_text(passage.blocks))


def _is_masthead(each: Scored, page: Page) -> bool:
    """Whether it is a site's slogan or the page's title, above the page's first heading."""
    passage = each.passage
    has_body = any(later.heading and not later.marginal for later in page.passages[1:2])
    if passage.number > 1 or passage.heading or len(passage.text) > _MASTHEAD_CHARS or not has_body:
        return False
    words = plain_text(passage.blocks)
    return words in page.title or not (each.match.counts or any(map(str.isdigit, words)))


def _without_copies(scored: Iterable[Scored]) -> Iterator[Scored]:
    """Mirrors repeat whole passages. Release notes repeat lines, under other headings."""
    passages: set[tuple[str, str]] = set()
    first_page: dict[str, int] = {}
    for each in scored:
        whole = each.passage.heading.rpartition(" > ")[2], each.passage.text
        text = plain_text(each.passage.blocks)
        sources = [first_page.setdefault(line, each.source) for line in text.splitlines()]
        if whole not in passages and (each.source in sources or len(text) < _COPY_CHARS):
            yield each
        passages.add(whole)
