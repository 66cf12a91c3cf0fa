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


def what_is_left(
    read: ReadPage, just_shown: Sequence[Passage], *, outline: bool, section: str = ""
) -> str:
    """How much of the page the model has seen, and the lists in this look that go on.

    Most pages of a manual name a next page, which matters only with the outline or at the end.
    """
    page, numbers = read.page, {passage.number for passage in just_shown}
    share = navigation.share_shown(page.passages, read.shown)
    seen = f"Seen: {min(max(share, 0.01), 0.99):.0%} of this page."
    notes = ["That is the whole page." if share == 1 else seen]
    by_heading: dict[str, list[Cut]] = {}
    # A section may be one step of a long list, whose other steps were not asked for.
    asked_for = navigation.section(page.passages, section) if section else page.passages
    for cut in navigation.cuts(asked_for, read.shown):
        if numbers & set(cut.shown):
            by_heading.setdefault(cut.heading, []).append(cut)
    groups = list(by_heading.values())
    notes += [f"Not shown: {_unshown(cuts)}." for cuts in groups[:_MOST_CUTS]]
    if more := sum(map(len, groups[_MOST_CUTS:])):
        notes.append(f"{more} more lists are cut.")
    if outline and share < 1 and (sections := navigation.outline(page.passages)):
        notes.append(f"Sections: {sections}")
    last = max((each.number for each in page.passages if not each.marginal), default=0)
    goes_on = page.next_page and (outline or last in numbers)
    return f"({' '.join(notes)})" + (f"\nThe next page is {page.next_page}" if goes_on else "")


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
                f"The answer rests on part of a list: {_unshown([cut])} in "
                f'"{one_line(read.page.title, 60)}" were not read.'
            )


def _unshown(cuts: Sequence[Cut]) -> str:
    """Such as `30 of the 40 rows under "Limits"`, for the lists under one heading together."""
    left, total = sum(cut.left for cut in cuts), sum(cut.total for cut in cuts)
    members = " and ".join(dict.fromkeys(cut.series.members for cut in cuts))
    heading = one_line(cuts[0].heading.rpartition(" > ")[2], 60)
    return f"{left} of the {total} {members}" + (heading and f' under "{heading}"')
