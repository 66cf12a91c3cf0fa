"""Laying passages out, and fitting them into a number of characters."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from pi_web_research.reading.passages.markdown import without_links, write
from pi_web_research.reading.passages.pieces import as_prose
from pi_web_research.types.blocks import Text
from pi_web_research.types.page import Passage

MARGINAL = "Outside the main content"


def render(passages: Sequence[Passage]) -> str:
    """The passages as Markdown, under their labels, with a mark at each gap."""
    parts = []
    before, label = None, ""
    for passage in passages:
        label_before, label = label, label_of(passage)
        if label and label != label_before:
            parts.append(f"## {label}")
        elif before and passage.number != before.number + 1:
            parts.append("…")
        parts.append(passage.text)
        before = passage
    return "\n\n".join(parts)


def label_of(passage: Passage) -> str:
    """Where the passage is: in the margins, on which page, sheet or slide, under which headings."""
    first = passage.blocks[0]
    place = first.place
    if not (first.marginal or passage.page or place.slide) and place.sheet is None:
        return passage.heading
    parts = [
        first.marginal and MARGINAL,
        passage.page and f"Page {passage.page}",
        place.slide and f"Slide {place.slide}",
        place.sheet not in (None, *first.headings) and f"Sheet {place.sheet}",
        passage.heading,
    ]
    return " > ".join(part for part in parts if part and isinstance(part, str))


def bare(passage: Passage, keep: Collection[str] = ()) -> Passage:
    """The passage with no link targets but those to `keep`."""
    if "](" not in passage.text:
        return passage
    blocks = without_links(passage.blocks, keep)
    return replace(passage, text=write(blocks), blocks=blocks)


def clipped(passage: Passage, limit: int) -> list[Passage]:
    """For a limit below the size of a passage, its start is better than nothing."""
    room = limit - len(render([replace(passage, text="…")]))
    text = bare(passage).text[:room] + "…"
    start = replace(passage, text=text, blocks=(as_prose(passage.blocks[0], Text(text)),))
    return [start] if room > 0 else []
