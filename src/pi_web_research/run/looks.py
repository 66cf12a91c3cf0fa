"""What each look at a page shows: only what is new, with a note on what is left."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pi_web_research.reading.passages import navigation
from pi_web_research.reading.passages.navigation import Cut
from pi_web_research.reading.passages.ranking import Rerank, best_passages
from pi_web_research.reading.passages.units import units_of
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.blocks import Table
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.page import Passage
from pi_web_research.types.report import Quote

# Each call sends the history again, so one long read of a table costs less than three short ones.
_IN_ORDER_CHARS = 12_000
_MOST_CUTS = 3
_ASKS_FOR_ALL = re.compile(r"(?i)\b(?:all|every|list|enumerate)\b")


@dataclass(frozen=True)
class FetchOptions:
    """The arguments of one `fetch_url`."""

    query: str = ""
    section: str = ""
    more: bool = False


async def choose(
    read: ReadPage,
    look: FetchOptions,
    queries: Sequence[str],
    last: int | None,
    rerank: Rerank | None,
) -> list[Passage]:
    """The passages to show. `last` is where the previous fetch of this page ended, if any."""
    passages: Sequence[Passage] = read.page.passages
    if look.section:
        passages = navigation.section(passages, look.section)
    if look.more:
        cut = {n for each in navigation.cuts(passages, read.shown) for n in each.unshown}
        rest = [passage for passage in passages if passage.number in cut]
        later = [passage for passage in passages if passage.number > (last or 0)]
        # Lists that were cut come first, and what was skipped comes last.
        unseen = (
            navigation.read_on(part, skip=read.shown, limit=_IN_ORDER_CHARS)
            for part in (rest, later, passages)
        )
        return next(filter(None, unseen), [])
    if look.section and not look.query:
        return navigation.read_on(passages, skip=read.shown, limit=_IN_ORDER_CHARS)
    is_second = last is not None or bool(look.query and read.shown)
    wanted = [look.query] if look.query and is_second else [look.query, *queries]
    return await best_passages(
        passages,
        list(dict.fromkeys(filter(None, wanted))),
        skip=read.shown,
        rerank=rerank,
        only_relevant=is_second,
    )


def what_is_left(read: ReadPage, just_shown: Sequence[Passage], *, outline: bool) -> str:
    """How much of the page the model has seen, and the lists in this look that go on."""
    passages, numbers = read.page.passages, {passage.number for passage in just_shown}
    if (share := navigation.share_shown(passages, read.shown)) == 1:
        return "(That is the whole page.)"
    cuts = [cut for cut in navigation.cuts(passages, read.shown) if numbers & set(cut.shown)]
    notes = [f"Seen: {min(max(share, 0.01), 0.99):.0%} of this page."]
    notes += [f"Not shown: {cut.left} of {_members(cut)}." for cut in cuts[:_MOST_CUTS]]
    if len(cuts) > _MOST_CUTS:
        notes.append(f"{len(cuts) - _MOST_CUTS} more lists are cut.")
    if outline and (sections := navigation.outline(passages)):
        notes.append(f"Sections: {sections}")
    return f"({' '.join(notes)})"


def partial_lists(read: ReadPage, quotes: Sequence[Quote], goal: str) -> Iterator[str]:
    """A warning for each cut list that an answer goes through. One fact from a table earns none."""
    quoted = "\n".join(quote.text for quote in quotes)
    for cut in navigation.cuts(read.page.passages, read.shown):
        members = {
            (passage.number, id(unit.block), unit.index if isinstance(unit.block, Table) else 0)
            for passage in read.page.passages
            if passage.number in cut.shown
            for unit in units_of(passage)
            if unit.block.series == cut.series and unit.text in quoted
        }
        if len(members) >= (1 if _ASKS_FOR_ALL.search(goal) else 3):
            yield (
                f"The answer rests on part of a list: {cut.left} of {_members(cut)} in "
                f'"{one_line(read.page.title, 60)}" were not read.'
            )


def _members(cut: Cut) -> str:
    """Such as `the 40 rows under "Limits"`."""
    heading = one_line(cut.heading.rpartition(" > ")[2], 60)
    return f"the {cut.total} {cut.series.members}" + (heading and f' under "{heading}"')
