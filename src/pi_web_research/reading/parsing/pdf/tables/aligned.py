"""Finding the tables that no ruled lines mark out, by cells that line up."""

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from pi_web_research.reading.parsing.pdf.runs import TextLine, TextRun, stands_under
from pi_web_research.reading.parsing.pdf.tables.cells import (
    WRAPPED,
    has_amount,
    is_figure,
    lines_up,
    pieces,
)

# In ems.
_FARTHEST_ROW = 3.5  # Between baselines.
_NARROWEST_PROSE = 15
CAPTIONS = ("Table", "TABLE", "Source", "Note")  # How a title or a note starts.
_PAGE_REFERENCE = re.compile(r"… (?:\d{1,4}|[^\s\d]\S*)$")
_TYPED_RULE = re.compile(r"[-=─━_+ ]{5,}")


def table_length(lines: Sequence[TextLine], start: int) -> int:
    """How many lines are a table, from the one at `start`, which has several runs; 0 if none."""
    last = fullest = lines[start]
    end, rows = start + 1, 1
    for index in range(start + 1, len(lines)):
        line, above = lines[index], lines[index - 1]
        drop = (line[0].baseline - above[0].baseline) / line[0].size
        if drop > _FARTHEST_ROW or line[0].size > 1.15 * max(run.size for run in last):
            break
        if is_typed_rule(line) or _heads_a_section(lines[index : index + 2], fullest, drop):
            continue
        if len(line) > 1 and (_is_next_row(line, last) or shares_a_gap(line, fullest)):
            end, rows, last = index + 1, rows + 1, line
            fullest = max(line, fullest, key=len)
        elif _is_tight_row(line, last) or _is_tight_row(line, fullest):
            end, rows, last = index + 1, rows + 1, pieces(line)
        elif len(line) > 1 or (_spans_a_gap(line[0], last) and _spans_a_gap(line[0], fullest)):
            break
        elif end == index and drop < WRAPPED and _is_part_of(line[0], last):
            end = index + 1
        elif index - end > 1 and drop > WRAPPED:
            break
    return end - start if rows > 1 and not is_prose(lines[start:end]) else 0


def is_typed_rule(line: TextLine) -> bool:
    """Whether the line is only dashes, as under the header of a typewritten table."""
    return all(_TYPED_RULE.fullmatch(run.text) for run in line)


def is_contents_entry(line: TextLine) -> bool:
    """Whether dots lead from a title to a page number."""
    return len(line) <= 4 and bool(_PAGE_REFERENCE.search(" ".join(n.text for n in line[-2:])))


def headings_above(lines: Sequence[TextLine], table: Sequence[TextLine]) -> int:
    """How many of the last `lines` are headings over some of the columns of the table below."""
    fullest = max(table, key=len)
    count, below = 0, table[0][0]
    for line in reversed(lines[-3:]):
        run = line[0]
        is_near = below.baseline - run.baseline < 1.8 * run.size and run.size < 1.1 * below.size
        is_over = run.left > fullest[0].right and line[-1].right < fullest[-1].right + 2 * run.size
        if not (is_near and is_over and len(fullest) > 2) or run.text.startswith(CAPTIONS):
            break
        count, below = count + 1, run
    return count


def shares_a_gap(line: TextLine, other: TextLine) -> bool:
    """Whether white space runs down through both lines, and no cell of one spans all the other."""
    for a, b in pairwise(line):
        for c, d in pairwise(other):
            if max(a.right, c.right) + a.size / 3 < min(b.left, d.left):
                return True
    return line[0].left > other[0].right and len(other) > len(line)


def is_prose(lines: Sequence[TextLine]) -> bool:
    """Whether the gaps are a justified paragraph's spaces, or the gutter between two columns."""
    if (
        sum(bool(is_figure(n.text)) for line in lines for n in line[1:])
        > sum(len(n) - 1 for n in lines) / 6
    ):
        return False
    runs = [run for line in lines for run in line]
    inner = [run for line in lines for run in line[1:]]
    gaps = [(b.left - a.right) / b.size for line in lines for a, b in pairwise(line)]
    if gaps and median(gaps) < 2.5:
        starts = sum(
            any(abs(n.left - run.left) < 1 and n is not run for n in inner) for run in inner
        )
        if starts < len(inner) / 2 and any(run.text[0].islower() for run in inner):
            return True
    are_wide = all(run.width > _NARROWEST_PROSE * run.size for line in lines[:-1] for run in line)
    return (
        are_wide
        and all(any(line[side].text[0].islower() for line in lines[1:]) for side in (0, -1))
        and len(runs) > 3
    )


def _is_next_row(line: TextLine, above: TextLine) -> bool:
    """Cells that span two rows stand between their lines, with nothing above or below them."""
    is_staggered = line[-1].right < above[0].left or above[-1].right < line[0].left
    is_near = line[0].baseline - above[0].baseline < WRAPPED * line[0].size
    return shares_a_gap(line, above) or (is_staggered and is_near)


def _is_tight_row(line: TextLine, other: TextLine) -> bool:
    """Whether the line's pieces, though some nearly touch, each line up with one of the other's."""
    if len(mine := pieces(line)) < 2:
        return False
    others = pieces(other)
    is_whole = len(mine) == len(others) or any(is_figure(piece.text) for piece in mine[1:])
    return is_whole and all(lines_up(piece, others) for piece in mine)


def _heads_a_section(pair: Sequence[TextLine], row: TextLine, drop: float) -> bool:
    """Whether a lone line that may run across the columns is followed by more of their figures."""
    line, following = pair[0], pair[-1]
    return (
        len(line) == 1
        and drop < 2 * WRAPPED
        and not line[0].text.startswith(CAPTIONS)
        and not line[0].text.endswith(".")
        and line[0].right < row[-1].right + line[0].size
        and stands_under(following, row)
        and has_amount(following)
        and _spans_a_gap(line[0], row)
    )


def _spans_a_gap(run: TextRun, row: TextLine) -> bool:
    return run.left < row[0].right and run.right > row[1].left


def _is_part_of(run: TextRun, row: TextLine) -> bool:
    """Whether a lone run just below a row is the rest of one of its cells."""
    return run.left > row[0].right or run.start < row[-1].start or run.text[0].islower()
