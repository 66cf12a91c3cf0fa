"""Running headers, footers and page numbers."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

from pi_web_research.reading.parsing.pdf.runs import BASELINE, Line, Run, lines_of

_MARGIN = 0.18  # Of the page's height. LaTeX puts its page number this far up.
_MOST_LINES = 3
_SET_APART = 1.7  # In ems, from the baseline of the body's nearest line.
_LARGEST = 1.25  # Of the body's size. Larger type is a heading.
_REPEATS = 3
_NUMBER = re.compile(r"\d{1,6}")
_PAGE_NUMBER = re.compile(r"(?i)\W*(?:page |p\. ?)?(?:\d+|[ivxl]+)(?:(?: of | ?/ ?)\d+)?\W*")

_Key = tuple[int, str]


@dataclass
class Sheet:
    """What is printed on one page."""

    runs: list[Run]
    turned: list[str]
    """Lines at an angle to the rest."""
    top: float
    bottom: float
    is_scan: bool
    has_unseen: bool
    """Whether text was left out for being invisible or off the page."""


def take_running_lines(sheets: Sequence[Sheet], body_size: float) -> list[list[str]]:
    """Take the running lines off the sheets. Gives, for each, those not seen on an earlier one."""
    found = [
        (index, line, _keys(line, index))
        for index, sheet in enumerate(sheets)
        for line in _edge_lines(sheet, body_size)
    ]
    counts = Counter(key for _, _, keys in found for key in keys)
    enough = max(2, min(_REPEATS, len(sheets) - 1))
    repeated = [each for each in found if any(counts[key] >= enough for key in each[2])]
    slots = Counter(_slot(line) for _, line, _ in repeated)
    heights = [set(map(round, set(map(BASELINE, sheet.runs)))) for sheet in sheets]
    used = Counter(chain.from_iterable(heights))
    # A line that repeats where other pages have their body, or on few pages, is part of the body.
    margins = {
        slot for slot, count in slots.items() if count > max(used[slot] / 2, len(sheets) / 10)
    }
    # A header that names its section may never repeat, but it stands where the others do.
    usual = {slot for slot in margins if slots[slot] > _REPEATS}
    running = [(index, line) for index, line, _ in repeated if _slot(line) in margins]
    running += [
        (index, line)
        for index, line, _ in found
        if _slot(line) in usual or _words(line) == str(index + 1)
    ]
    for index, sheet in enumerate(sheets):
        if heights[index] <= usual:  # A page left blank.
            running += [(index, line) for line in lines_of(sheet.runs)]
    firsts: list[list[str]] = [[] for _ in sheets]
    seen = {""}
    distinct = {id(line): (index, line) for index, line in running}
    for index, line in sorted(distinct.values(), key=lambda pair: pair[0]):
        sheet, baseline, reach = sheets[index], line[0].baseline, max(run.size for run in line) / 2
        sheet.runs = [run for run in sheet.runs if abs(run.baseline - baseline) > reach]
        words = _words([run for run in line if not _PAGE_NUMBER.fullmatch(run.text)])
        if (form := _NUMBER.sub("", words)) not in seen:
            firsts[index].append(words)
            seen.add(form)
    return firsts


def _edge_lines(sheet: Sheet, body_size: float) -> Iterator[Line]:
    """The few lines in the top and bottom margins that white space parts from the body."""
    margin = _MARGIN * (sheet.bottom - sheet.top)
    ordered = sorted(sheet.runs, key=BASELINE)
    for edge, runs in ((sheet.top, ordered), (sheet.bottom, ordered[::-1])):
        for count, (run, inner) in enumerate(pairwise(runs), 1):
            if abs(run.baseline - edge) > margin or run.size > _LARGEST * body_size:
                break
            if abs(inner.baseline - run.baseline) > _SET_APART * run.size:
                lines = lines_of(runs[:count])
                yield from lines if len(lines) <= _MOST_LINES else ()
                break


def _words(line: Line) -> str:
    return " ".join(run.text for run in line)


def _slot(line: Line) -> int:
    return round(line[0].baseline)


def _keys(line: Line, index: int) -> set[_Key]:
    """The line as it is, and as it would be if one of its numbers counted the pages."""
    text = _words(line)
    counted = (
        f"{text[: number.start()]}<{int(number[0]) - index}>{text[number.end() :]}"
        for number in _NUMBER.finditer(text)
    )
    alone = (f"<{int(run.text) - index}>" for run in line if _NUMBER.fullmatch(run.text))
    return {(_slot(line), variant) for variant in (text, *counted, *alone)}
