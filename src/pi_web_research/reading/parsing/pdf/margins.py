"""Running headers, footers and page numbers."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

from pi_web_research.reading.parsing.pdf.drawings import Linework
from pi_web_research.reading.parsing.pdf.runs import (
    BASELINE,
    LEFT,
    TextLine,
    TextRun,
    lines_of,
    stands_under,
)

_MARGIN = 0.18  # Of the page's height. LaTeX puts its page number this far up.
_MOST_LINES = 3
_SET_APART = 1.7  # In ems, from the baseline of the body's nearest line.
_LARGEST = 1.25  # Of the body's size. Larger type is a heading.
_FARTHEST_ROW = 3  # In ems, between the baselines of a table.
_REPEATS = 3
_NUMBER = re.compile(r"\d{1,6}")
_PAGE_NUMBER = re.compile(r"(?i)\W*(?:page |p\. ?)?(?:\d+|[ivxl]+)(?:(?: of | ?/ ?)\d+)?\W*")

_LineKey = tuple[int, str]


@dataclass
class PrintedPage:
    """What is printed on one page."""

    runs: list[TextRun]
    linework: Linework
    turned: list[TextRun]
    """Lines at an angle to the rest."""
    stamps: list[str]
    """What the annotations that are laid over it say."""
    top: float
    bottom: float
    is_scan: bool
    has_unseen: bool
    """Whether text was left out for being invisible or off the page."""


def take_running_lines(pages: Sequence[PrintedPage], body_size: float) -> list[list[str]]:
    """Take the running lines off the pages. Gives, for each, those not seen on an earlier one."""
    found = [
        (index, line, _keys(line, index))
        for index, page in enumerate(pages)
        for line in _edge_lines(page, body_size)
    ]
    counts = Counter(key for _, _, keys in found for key in keys)
    enough = max(2, min(_REPEATS, len(pages) - 1))
    repeated = [each for each in found if any(counts[key] >= enough for key in each[2])]
    slots = Counter(_slot(line) for _, line, _ in repeated)
    heights = [set(map(round, set(map(BASELINE, page.runs)))) for page in pages]
    used = Counter(chain.from_iterable(heights))
    # A line that repeats where other pages have their body, or on few pages, is part of the body.
    margins = {
        slot for slot, count in slots.items() if count > max(used[slot] / 2, len(pages) / 10)
    }
    # A header that names its section may never repeat, but it stands where the others do.
    usual = {slot for slot in margins if slots[slot] > _REPEATS}
    running = [(index, line) for index, line, _ in repeated if _slot(line) in margins]
    running += [
        (index, line)
        for index, line, _ in found
        if _slot(line) in usual or _words(line) == str(index + 1)
    ]
    for index, page in enumerate(pages):
        if heights[index] <= usual:  # A page left blank.
            running += [(index, line) for line in lines_of(page.runs)]
    firsts: list[list[str]] = [[] for _ in pages]
    seen = {""}
    distinct = {id(line): (index, line) for index, line in running}
    for index, line in sorted(distinct.values(), key=lambda pair: pair[0]):
        page, baseline, reach = pages[index], line[0].baseline, max(run.size for run in line) / 2
        page.runs = [run for run in page.runs if abs(run.baseline - baseline) > reach]
        words = _words([run for run in line if not _PAGE_NUMBER.fullmatch(run.text)])
        if (form := _NUMBER.sub("", words)) not in seen:
            firsts[index].append(words)
            seen.add(form)
    return firsts


def _edge_lines(page: PrintedPage, body_size: float) -> Iterator[TextLine]:
    """The few lines in the top and bottom margins that white space parts from the body."""
    margin = _MARGIN * (page.bottom - page.top)
    ordered = sorted(page.runs, key=BASELINE)
    for edge, runs in ((page.top, ordered), (page.bottom, ordered[::-1])):
        for count, (run, inner) in enumerate(pairwise(runs), 1):
            if abs(run.baseline - edge) > margin or run.size > _LARGEST * body_size:
                break
            if abs(inner.baseline - run.baseline) > _SET_APART * run.size:
                lines = lines_of(runs[:count])
                beside = [
                    n for n in runs[count : count + 40] if abs(n.baseline - inner.baseline) < 2
                ]
                if len(lines) <= _MOST_LINES and not _is_row(lines, sorted(beside, key=LEFT)):
                    yield from lines
                break


def _is_row(lines: list[TextLine], inner: TextLine) -> bool:
    """Whether a line stands cell for cell with the body's nearest, as a repeated header does."""
    return len(inner) > 1 and any(
        stands_under(line, inner)
        and abs(line[0].baseline - inner[0].baseline) < _FARTHEST_ROW * line[0].size
        for line in lines
    )


def _words(line: TextLine) -> str:
    return " ".join(run.text for run in line)


def _slot(line: TextLine) -> int:
    return round(line[0].baseline)


def _keys(line: TextLine, index: int) -> set[_LineKey]:
    """The line as it is, and as it would be if one of its numbers counted the pages."""
    text = _words(line)
    counted = (
        f"{text[: number.start()]}<{int(number[0]) - index}>{text[number.end() :]}"
        for number in _NUMBER.finditer(text)
    )
    alone = (f"<{int(run.text) - index}>" for run in line if _NUMBER.fullmatch(run.text))
    return {(_slot(line), variant) for variant in (text, *counted, *alone)}
