"""The numbers that a manuscript, a bill or a transcript prints beside its lines."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

from pi_web_research.reading.parsing.pdf.runs import BASELINE, TextRun, merged

# Distances are in ems.
_WIDEST_LEADING = 3.2  # Between numbered lines. Numbered paragraphs are farther apart.
_NARROWEST_PROSE = 12
_FEWEST = 3
_STEPS = (1, 2, 5, 10)  # Every line may be numbered, or every fifth.


def take_line_numbers(pages: Sequence[list[TextRun]]) -> None:
    """Remove line numbers from each page's runs, so that "44" does not count the next word.

    A table's ranks count up too, so the numbers must stand beside sentences that run on. A page of
    short lines loses its numbers if they stand where another page's do.
    """
    found = [(runs, column) for runs in pages for column in _counting_columns(runs)]
    places = {round(column[0].right) for runs, column in found if _is_beside_prose(column, runs)}
    for runs, column in found:
        if any(abs(run.right - place) < run.size / 2 for run in column for place in places):
            runs[:] = _without(runs, set(column))


def _without(runs: list[TextRun], numbers: set[TextRun]) -> list[TextRun]:
    kept = []
    for run in runs:
        if run.parts and not numbers.isdisjoint(run.parts):
            kept += merged(part for part in run.parts if part not in numbers)
        elif run not in numbers:
            kept.append(run)
    return kept


def _counting_columns(runs: list[TextRun]) -> Iterator[list[TextRun]]:
    """Numbers that stand one under the other, clear of all text, and go up in equal steps."""
    numbers = [run for run in runs if run.text.isdecimal()]
    numbers += [
        n for run in runs if run.parts for n in (run.parts[0], run.parts[-1]) if n.text.isdecimal()
    ]
    if len(numbers) < _FEWEST:
        return
    columns: list[list[TextRun]] = []
    for run in sorted((n for n in numbers if len(n.text) < 6), key=BASELINE):
        column = next(
            (n for n in columns if n[-1].left < run.right and run.left < n[-1].right), None
        )
        if column:
            column.append(run)
        else:
            columns.append([run])
    for column in columns:
        steps = [int(b.text) - int(a.text) for a, b in pairwise(column)]
        if len(steps) > _FEWEST and steps[-1] != steps[-2]:  # The page's own number, at its foot.
            del column[-1], steps[-1]
        if len(column) >= _FEWEST and len(set(steps)) == 1 and steps[0] in _STEPS:
            leading = median(b.baseline - a.baseline for a, b in pairwise(column)) / steps[0]
            if 6 < leading < _WIDEST_LEADING * max(column[0].size, 10):
                yield column


def _is_beside_prose(column: list[TextRun], runs: list[TextRun]) -> bool:
    top, bottom, size = column[0].baseline, column[-1].baseline, column[0].size
    text = [n for n in _without(runs, set(column)) if top - size < n.baseline < bottom + size]
    left, right = column[-1].left, column[-1].right
    if any(run.left < right and left < run.right for run in text):
        return False
    sides = [n for n in text if n.left >= right], [n for n in text if n.right <= left]
    return all(map(_is_prose, filter(None, sides))) and bool(text)


def _is_prose(runs: list[TextRun]) -> bool:
    """Whether most of these are long lines, and sentences go on from one line to the next."""
    lines = [run for run in sorted(runs, key=BASELINE) if not run.text.isdecimal()]
    widths = sorted(run.width / run.size for run in lines)
    if len(lines) < 2 or bisect(widths, _NARROWEST_PROSE) > len(lines) / 2:
        return False
    longest = widths[len(widths) * 3 // 4]
    running_on = sum(
        above.width / above.size > 0.8 * longest
        and not above.text.endswith((".", "?", "!", "。"))
        and below.text[0].isalpha()
        and not below.text[0].isupper()
        for above, below in pairwise(lines)
    )
    has_sentences = any(
        ". " in f"{run.text} " or "," in run.text or "。" in run.text for run in lines
    )
    return has_sentences and running_on >= (len(lines) - 1) / 5
