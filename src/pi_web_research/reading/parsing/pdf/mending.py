"""Putting together what is drawn in pieces: formulas, and lines with very wide spaces."""

import re
from dataclasses import replace
from itertools import chain, groupby, pairwise
from operator import attrgetter

from pi_web_research.reading.parsing.pdf.runs import BASELINE, TextRun, joined, links_in, merged

_OPERATORS = tuple("=+−×·<>≤≥≈")
_ONE_FACTOR = re.compile(r"[\w.,^]+")
_WIDEST_LEADING = 1.6  # In ems between baselines.


def mended(runs: list[TextRun]) -> list[TextRun]:
    """Runs in the order of drawing, with those that belong together joined."""
    for index in [n for n, run in enumerate(runs[:-1]) if run.text == "√"]:
        runs[index].baseline = runs[index + 1].baseline  # TeX hangs the sign from its bar.
    return _with_loose_lines_joined(_with_fractions(merged(runs)))


def _with_fractions(runs: list[TextRun]) -> list[TextRun]:
    """A formula on a line of its own has fractions in full size, above and below that line."""
    done: list[TextRun] = []
    for index, below in enumerate(runs):
        above = done[-1] if done else None
        if above and abs(above.left + above.right - below.left - below.right) < 2:
            neighbours = done[-2:-1] + runs[index + 1 : index + 2]
            if operator := next((n for n in neighbours if _is_operand(above, below, n)), None):
                done[-1] = _fraction(above, below, operator.baseline)
                continue
        done.append(below)
    return merged(done) if len(done) < len(runs) else runs


def _is_operand(above: TextRun, below: TextRun, other: TextRun) -> bool:
    """Whether an operator in the other run stands right beside the two, at a height between."""
    size = other.size
    rise, fall = other.baseline - above.baseline, below.baseline - other.baseline
    if not (0.4 * size < rise < size and 0.4 * size < fall < size):
        return False
    if other.left < above.left:
        return (
            other.text.endswith(_OPERATORS) and min(above.left, below.left) - other.right < size / 2
        )
    return (
        other.text.startswith(_OPERATORS) and other.left - max(above.right, below.right) < size / 2
    )


def _fraction(above: TextRun, below: TextRun, baseline: float) -> TextRun:
    terms = (
        run.text if _ONE_FACTOR.fullmatch(run.text) else f"({run.text})" for run in (above, below)
    )
    wider = max(above, below, key=attrgetter("width"))
    return replace(wider, text="/".join(terms), baseline=baseline, parts=())


def _with_loose_lines_joined(runs: list[TextRun]) -> list[TextRun]:
    """A justified line may have spaces as wide as the gaps in a table."""
    lines = [list(line) for _, line in groupby(runs, key=BASELINE)]
    # A line is joined only beside one that is in one piece, so the page is gone down and then up.
    for index in chain(range(len(lines)), reversed(range(len(lines)))):
        if len(line := lines[index]) > 1 and line[-1].wall < line[0].left:
            for other in lines[index and index - 1 : index + 2]:
                if len(other) == 1 and _is_loose(line, other[0]):
                    text = " ".join(run.text for run in line)
                    links = links_in(text, line)
                    lines[index] = [replace(joined(line), text=text, parts=(), links=links)]
    return list(chain.from_iterable(lines))


def _is_loose(line: list[TextRun], neighbour: TextRun) -> bool:
    """Whether the line is as long as its neighbour, and is cut into words or after sentences."""
    size = neighbour.size
    is_next = abs(line[0].baseline - neighbour.baseline) < _WIDEST_LEADING * size
    if not is_next or abs(line[0].left - neighbour.left) >= 1:
        return False
    if abs(line[-1].right - neighbour.right) >= 1:
        # A paragraph's last line is shorter, so only equal spaces tell that the line is justified.
        gaps = [b.left - a.right for a, b in pairwise(line)]
        is_even = len(gaps) > 1 and max(gaps) - min(gaps) < size / 10
        if not is_even or not line[1].left < neighbour.right < line[-1].right:
            return False
    if all(a.text[-1] in ".!?:;" and b.left - a.right < 2 * size for a, b in pairwise(line)):
        return True
    are_words = sum(run.text.count(" ") for run in line) < 2 * len(line)
    return are_words and sum(run.text[0].islower() for run in line) >= max(2, len(line) / 2)
