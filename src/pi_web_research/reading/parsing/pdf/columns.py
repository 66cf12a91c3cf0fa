"""Reading order: finding a page's columns, and telling them from a table's."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median

from pi_web_research.reading.parsing.pdf.runs import BASELINE, LEFT, RIGHT, TextRun

_NARROWEST = 9  # In ems. A newspaper's column is wider, and most cells are narrower.
_FEWEST_LINES = 2
_TALLEST_CELL = 8  # Lines.
_STRAY_CROSSINGS = 3  # A figure or a footnote may be drawn out of turn.
_GUTTERS_TRIED = 3
_MOST_NESTED = 6
_SET_APART = 2.2  # In ems between baselines: more than a paragraph's spacing.


def regions_of(runs: list[TextRun], depth: int = 0) -> list[list[TextRun]]:
    """The runs in groups, each of which is read from top to bottom before the next."""
    runs = sorted(runs, key=BASELINE)
    for gutter in _gutters(runs) if depth < _MOST_NESTED else ():
        parts: list[list[TextRun]] = [[]]
        for band, is_parted in _bands(runs, gutter):
            if is_parted and _are_columns(*(sides := _sides(band, gutter)), gutter):
                parts += *sides, []
            else:
                parts[-1] += band
        if len(parts) > 1:
            return [region for part in parts if part for region in regions_of(part, depth + 1)]
    return [runs]


def _gutters(runs: list[TextRun]) -> list[float]:
    """Where a gap between columns may be: left of where many runs start, or right of their ends."""
    margin = min(map(LEFT, runs), default=0)
    inner = [run for run in runs if run.left - margin > _NARROWEST * run.size]
    if not inner:
        return []
    starts = Counter([round(n.left) for n in inner if n.right - n.left > _NARROWEST * n.size / 2])
    if common := [x for x, count in starts.most_common(_GUTTERS_TRIED) if count >= _FEWEST_LINES]:
        return [x - 3 for x in common]
    # The column on the right may hold only a table.
    ends = Counter([round(n.right) for n in runs if n.right - n.left > _NARROWEST * n.size])
    return [
        x + 6
        for x, count in ends.most_common(1)
        if count > _TALLEST_CELL and max(map(LEFT, runs)) > x + 6
    ]


def _sides(runs: list[TextRun], gutter: float) -> tuple[list[TextRun], list[TextRun]]:
    return [run for run in runs if run.left < gutter], [run for run in runs if run.left >= gutter]


def _bands(runs: list[TextRun], gutter: float) -> Iterator[tuple[list[TextRun], bool]]:
    """The runs from top to bottom in bands, and whether each may be columns."""
    crossing = {run.baseline for run in runs if run.left < gutter < run.right}
    for is_crossing, group in groupby(runs, key=lambda run: run.baseline in crossing):
        band = list(group)
        if is_crossing or len(band) <= _FEWEST_LINES or max(map(LEFT, band)) < gutter:
            yield band, False
            continue
        first, second, *_ = band
        is_set_apart = second.baseline - first.baseline > _SET_APART * first.size
        if first.left < gutter and is_set_apart and first.start > second.start:
            # A page header that is drawn last would hide the order of the rest.
            yield [band.pop(0)], False
        parts = [(part, *_sides(part, gutter)) for part in _drawn_in_turn(band)]
        # One row of a table whose cells wrap looks like two short columns, so count such rows.
        has_rows = sum(bool(left and right) for _, left, right in parts) > 1
        across: list[TextRun] = []
        for part, left, right in parts:
            if len(part) > _FEWEST_LINES and _is_side_by_side(left, right, has_rows=has_rows):
                yield from _without_tables(across, gutter)
                yield part, True
                across = []
            else:
                across += part
        yield from _without_tables(across, gutter)


def _drawn_in_turn(runs: list[TextRun]) -> Iterator[list[TextRun]]:
    """The runs, cut wherever all that is above was drawn before all that is below."""
    order = sorted([run.start for run in runs])
    start, latest = 0, -1
    for index, (above, below) in enumerate(pairwise(runs), 1):
        latest = max(latest, above.start)
        if latest < order[index] and below.baseline - above.baseline > below.size / 2:
            yield runs[start:index]
            start = index
    yield runs[start:]


def _is_side_by_side(left: list[TextRun], right: list[TextRun], *, has_rows: bool) -> bool:
    """Whether each side is drawn whole, and they are more than one row of a table."""
    if not left or not right:
        return False
    heights = _height(left), _height(right)
    is_tall = max(heights) > _TALLEST_CELL or (
        not has_rows and min(heights) > 1 and sum(heights) == len(left + right)
    )
    return is_tall and _crossings(left, right) <= _STRAY_CROSSINGS


def _without_tables(runs: list[TextRun], gutter: float) -> Iterator[tuple[list[TextRun], bool]]:
    """Runs that are drawn across the page, parted from what is no prose above and below them."""
    if not runs:
        return
    gaps = (
        index
        for index, (above, below) in enumerate(pairwise(runs), 1)
        if below.baseline - above.baseline > _SET_APART * below.size
    )
    parts = list(pairwise([0, *gaps, len(runs)]))
    prose = [(a, b) for a, b in parts if any(map(_is_prose, _sides(runs[a:b], gutter)))]
    start, end = (prose[0][0], prose[-1][1]) if prose else (0, 0)
    if start <= 2:  # At most a heading over each column.
        start = 0
    if len(runs) - end <= 2 and prose:
        end = len(runs)
    yield from ((runs[:start], False), (runs[start:end], True), (runs[end:], False))


def _are_columns(left: list[TextRun], right: list[TextRun], gutter: float) -> bool:
    """Whether the two sides are columns of the page, and not of a table."""
    if not left or not right or max(len(left), len(right)) < _FEWEST_LINES:
        return False
    if (crossings := _crossings(left, right)) > _STRAY_CROSSINGS:
        # A table is drawn cell by cell, which crosses less often than line by line if cells wrap.
        return (
            _is_prose(left)
            and _is_prose(right)
            and crossings >= 1.5 * min(_height(left), _height(right))
            and not _has_header(left, right)
        )
    if max(_height(left), _height(right)) <= _TALLEST_CELL:
        # The gutter may have been found elsewhere on the page, and cross a table by chance.
        distance = min(min(map(LEFT, right)) - gutter, gutter - max(map(RIGHT, left)))
        if distance > left[0].size or _has_centred_cell(left + right):
            return False
    left_is_prose, right_is_prose = _is_prose(left), _is_prose(right)
    if _aligned(left, right) < 0.6:
        return left_is_prose or right_is_prose or min(len(left), len(right)) > 3
    narrow, wide = sorted((_width(left), _width(right)))
    if left_is_prose and right_is_prose:
        return not _has_header(left, right)
    if _runs_on(left) if left_is_prose else right_is_prose and _runs_on(right):
        return narrow > wide / 2 or min(_height(left), _height(right)) == 1
    # An index has short entries, but more of them than a table that is drawn column by column.
    return narrow > max(0.6 * wide, _NARROWEST * left[0].size) and _height(left) > 30


def _has_centred_cell(runs: list[TextRun]) -> bool:
    """Whether a run stands halfway down with none above or below it, as in a table's row."""
    top, bottom = min(map(BASELINE, runs)), max(map(BASELINE, runs))
    return any(
        abs(run.baseline - (top + bottom) / 2) < run.size / 4
        and sum(other.left < run.right and run.left < other.right for other in runs) == 1
        for run in runs
    )


def _crossings(left: list[TextRun], right: list[TextRun]) -> int:
    """How often the drawing goes from one side to the other."""
    drawn = sorted([2 * run.start for run in left] + [2 * run.start + 1 for run in right])
    return sum([(later - earlier) % 2 for earlier, later in pairwise(drawn)])


def _is_prose(runs: list[TextRun]) -> bool:
    """Whether most runs are about as long as the longer ones, and long enough for a column."""
    if len(runs) < _FEWEST_LINES:
        return False
    widths = sorted([(run.right - run.left) / run.size for run in runs])
    return median(widths) > max(_NARROWEST, 0.65 * widths[len(widths) * 9 // 10])


def _runs_on(runs: list[TextRun]) -> bool:
    """Whether sentences go on from line to line. Scripts with no capitals count as doing so."""
    return sum(not run.text[0].isupper() for run in runs[1:]) > (len(runs) - 1) / 3


def _has_header(left: list[TextRun], right: list[TextRun]) -> bool:
    """Whether a short first line heads each side, and each line below it stands alone."""
    is_short = (side[0].width < 0.6 * median(run.width for run in side) for side in (left, right))
    return all(is_short) and _aligned(left, right) == 1 and not (_runs_on(left) and _runs_on(right))


def _aligned(left: list[TextRun], right: list[TextRun]) -> float:
    """The share of the shorter side's lines that have one beside them on the other side."""
    few, many = sorted((_baselines(left), _baselines(right)), key=len)
    return sum(not many.isdisjoint((y - 1, y, y + 1)) for y in few) / len(few)


def _baselines(runs: list[TextRun]) -> set[int]:
    return {round(run.baseline) for run in runs}


def _height(runs: list[TextRun]) -> int:
    return len(_baselines(runs))


def _width(runs: list[TextRun]) -> float:
    return max(run.right for run in runs) - min(run.left for run in runs)
