"""Finding one's way in a page: its outline, its sections, and what has not been shown yet."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby, takewhile

from pi_web_research.reading.passages.context import is_term
from pi_web_research.reading.passages.layout import clipped, label_of, render
from pi_web_research.text.words import fold, terms
from pi_web_research.types.blocks import Item, Series, Table
from pi_web_research.types.page import Passage


@dataclass(frozen=True)
class Cut:
    """A list or table of which only a part was shown."""

    series: Series
    heading: str
    total: int
    """How many items or rows it has."""
    left: int
    """How many of them were not shown."""
    shown: tuple[int, ...]
    """The numbers of its passages that were shown."""
    unshown: tuple[int, ...]


def outline(passages: Sequence[Passage], limit: int = 600) -> str:
    """The page's headings on one line, to the greatest depth that fits `limit` characters.

    Subsections are in brackets: `Install (Linux; macOS); Use`. It is empty for a single section.
    """
    paths = list(dict.fromkeys(_titles(each) for each in passages if not each.marginal))
    paths = [path for path in paths if path]
    # A title over the whole page tells no section from another.
    while len({path[0] for path in paths}) == 1:
        paths = [path[1:] for path in paths if path[1:]]
    for depth in range(max(map(len, paths), default=0), 0, -1):
        if len(text := _nested([path[:depth] for path in paths])) <= limit:
            return text
    titles = list(dict.fromkeys(path[0] for path in paths))
    room = limit - len(f"and {len(titles)} more")
    kept = [title for title in titles if (room := room - len(title) - len("; ")) >= 0]
    return "; ".join([*kept, f"and {len(titles) - len(kept)} more"]) if titles else ""


def section(passages: Sequence[Passage], name: str) -> list[Passage]:
    """The passages under the heading that the name fits best; none, if it fits no heading.

    The name may be a heading or some of its words, a path such as `Install > Linux`, a defined
    term, a sheet, `Page 3`, `Slide 2` or an `#anchor`.
    """
    for step in name.split(" > "):
        passages = _under(passages, step)
    return list(passages)


def read_on(
    passages: Sequence[Passage], *, skip: Collection[int] = (), limit: int = 5000
) -> list[Passage]:
    """The first passages that are not in `skip`, as many as `render` within `limit`.

    Reading never runs on from the main content into the margins.
    """
    has_main = any(not passage.marginal for passage in passages)
    chosen: list[Passage] = []
    for passage in passages:
        if passage.number in skip or (passage.marginal and has_main):
            continue
        if len(render([*chosen, passage])) > limit:
            return chosen or clipped(passage, limit)
        chosen.append(passage)
    return chosen


def share_shown(passages: Sequence[Passage], shown: Collection[int]) -> float:
    """How much of the main content, from 0 to 1, the passages with these numbers are."""
    sizes = {each.number: len(each.text) for each in passages if not each.marginal}
    return sum(sizes.get(number, 0) for number in set(shown)) / (sum(sizes.values()) or 1)


def cuts(passages: Sequence[Passage], shown: Collection[int]) -> list[Cut]:
    """Each list or table that the passages with these numbers show a part of, but not all."""
    counts: dict[Series, Counter[int]] = {}
    headings: dict[Series, str] = {}
    for passage in passages:
        for block in passage.blocks:
            if block.series and isinstance(block, Item | Table):
                members = len(block.rows) if isinstance(block, Table) else 1
                counts.setdefault(block.series, Counter())[passage.number] += members
                if headings.setdefault(block.series, passage.heading) != passage.heading:
                    # Its items are terms, each of which heads its own passages.
                    headings[block.series] = " > ".join(filter(None, block.headings))
    found = []
    for series, held in counts.items():
        unshown = tuple(number for number in held if number not in shown)
        if 0 < len(unshown) < len(held):
            left = sum(held[number] for number in unshown)
            seen = tuple(number for number in held if number in shown)
            found.append(Cut(series, headings[series], held.total(), left, seen, unshown))
    return found


def _titles(passage: Passage) -> tuple[str, ...]:
    """The headings above the passage, then the term that it defines."""
    headings = tuple(filter(None, passage.blocks[0].headings))
    if not passage.heading or (headings and passage.heading.endswith(headings[-1])):
        return headings
    return (*headings, passage.heading.rpartition(" > ")[2])


def _nested(paths: Iterable[tuple[str, ...]]) -> str:
    entries = []
    for title, group in groupby(filter(None, paths), key=lambda path: path[0]):
        inner = _nested(path[1:] for path in group)
        entries.append(f"{title} ({inner})" if inner else title)
    return "; ".join(entries)


def _under(passages: Sequence[Passage], name: str) -> list[Passage]:
    named: dict[str, list[Passage]] = {}
    for passage in passages:
        for title in dict.fromkeys([*_titles(passage), *label_of(passage).split(" > ")]):
            named.setdefault(title, []).append(passage)
    anchors = {block.place.anchor: each for each in reversed(passages) for block in each.blocks}
    wanted, words = fold(name).strip("#`*\"' "), set(terms(name))
    fitting = [title for title in named if fold(title) == wanted]
    if not fitting and (anchored := anchors.get(name.removeprefix("#"))):
        fitting = list(_titles(anchored)[-1:])
    if not fitting and words:
        holders = (title for title in named if words <= set(terms(title)))
        fitting = sorted(holders, key=lambda title: (named[title][0].marginal, len(title)))
    if not fitting:
        return []
    found = named[fitting[0]]
    numbers = {passage.number for passage in [*found, *_nested_in(found[0], passages)]}
    return [p for p in passages if p.number in numbers and p.marginal == found[0].marginal]


def _nested_in(first: Passage, passages: Sequence[Passage]) -> Iterable[Passage]:
    """The rest of the definition that a passage opens, in which other terms may head their own."""
    term = first.blocks[0]

    def is_inside(passage: Passage) -> bool:
        # A list that goes on is preceded by a copy of its lead-in, which has no depth.
        own = next((each for each in passage.blocks[:2] if each.series), passage.blocks[0])
        return own.headings == term.headings and own.depth > term.depth

    later = (passage for passage in passages if passage.number > first.number)
    return takewhile(is_inside, later) if is_term(term) else ()
