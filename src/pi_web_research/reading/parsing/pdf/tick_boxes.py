"""Tick boxes that are drawn on the page, as on a form that was printed or flattened."""

from collections.abc import Iterator, Sequence

from pi_web_research.reading.parsing.pdf.drawings import Shape
from pi_web_research.reading.parsing.pdf.runs import Box, TextRun, merged, prefixed

TICKED, UNTICKED = "☒", "☐"
_MARKS = frozenset("xX×✓✔✕✖✗✘√■●•")
_SMALLEST = 5.5  # Points. A hollow bullet is smaller.
_MOST_SHAPES = 800  # A page with more is a plot, whose markers look like boxes.
_NEAR = 2  # In ems, from a box to its label.


def add_tick_boxes(runs: list[TextRun], shapes: Sequence[Shape], fields: Sequence[Box]) -> None:
    """Write each box before its label, or else in its place. Boxes under `fields` are left out."""
    if len(shapes) > _MOST_SHAPES:
        return
    boxes: dict[Box, bool] = {}
    is_round: dict[Box, bool] = {}
    strokes = [shape.box for shape in shapes if shape.kind == "stroke"]
    for box, kind in shapes:
        width, height = box[2] - box[0], box[3] - box[1]
        if kind == "stroke" or width <= _SMALLEST or not 0.8 * height < width < 1.25 * height:
            continue
        # Browsers draw a ticked box as a white tick on a coloured square.
        is_box = kind != "solid" or any(_holds(box, stroke) for stroke in strokes)
        if is_box and not any(_holds(other, box) for other in (*boxes, *fields)):
            is_ticked = _take_mark(runs, box)
            if is_ticked is not None:
                boxes[box] = is_ticked or any(_marks(shape, box) for shape in shapes)
                is_round[box] = kind == "circle"
    if not any(is_ticked and is_round[box] for box, is_ticked in boxes.items()):
        boxes = {box: is_ticked for box, is_ticked in boxes.items() if not is_round[box]}
    labels = list(runs)
    for box, is_ticked in boxes.items():
        row = [other for other in boxes if other[1] < _centre(box)[1] < other[3]]
        sign = TICKED if is_ticked else UNTICKED
        if label := label_of(box, row, labels):
            prefixed(label, f"{sign} ")
        elif neighbours := list(beside(box, labels)):
            near = min(neighbours, key=lambda run: abs(run.left - box[0]))
            runs.append(TextRun(sign, box[0], box[2], near.baseline, near.size, near.end, near.end))


def label_of(box: Box, row: Sequence[Box], runs: Sequence[TextRun]) -> TextRun | None:
    """The words that a box stands for. `row` holds all the boxes on its line.

    They follow it, as in "☐ Yes ☐ No", unless the line ends with a box, as in "Yes ☐ No ☐".
    """
    return (
        _after(box, runs)
        if _after(max(row), runs) or not _before(min(row), runs)
        else _before(box, runs)
    )


def beside(box: Box, runs: Sequence[TextRun]) -> Iterator[TextRun]:
    """The runs that are level with the box."""
    return (run for run in runs if box[1] - run.size / 4 < run.middle < box[3])


def _after(box: Box, runs: Sequence[TextRun]) -> TextRun | None:
    near = (run for run in beside(box, runs) if box[0] < run.left < box[2] + _NEAR * run.size)
    return min(near, key=lambda run: run.left, default=None)


def _before(box: Box, runs: Sequence[TextRun]) -> TextRun | None:
    near = (run for run in beside(box, runs) if box[0] - _NEAR * run.size < run.right < box[2])
    return max(near, key=lambda run: run.right, default=None)


def _centre(box: Box) -> tuple[float, float]:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def _holds(box: Box, other: Box) -> bool:
    """Whether the other's centre is in the box."""
    return box[0] < (other[0] + other[2]) / 2 < box[2] and box[1] < _centre(other)[1] < box[3]


def _marks(shape: Shape, box: Box) -> bool:
    """Whether the shape is a cross, a tick or a dot in the box. A full box is a chart's key."""
    if not _holds(box, shape.box):
        return False
    is_inset = shape.box[2] - shape.box[0] < box[2] - box[0] - 2
    return shape.kind == "stroke" or (shape.kind == "solid" and is_inset)


def _take_mark(runs: list[TextRun], box: Box) -> bool | None:
    """Remove an "X" that is typed in the box. Gives whether there was one, or `None` for words."""
    middle = _centre(box)[0]
    parts = ((run, part) for run in beside(box, runs) for part in run.parts or [run])
    if not (found := next((each for each in parts if each[1].left < middle < each[1].right), None)):
        return False
    run, part = found
    if part.text in _MARKS:
        at = runs.index(run)
        before = merged(each for each in run.parts if each.left < part.left)
        runs[at : at + 1] = before + merged(each for each in run.parts if each.left > part.left)
    elif part.text[0] in _MARKS and part.text[1] == " ":
        run.text, run.left, run.parts = run.text.replace(part.text[:2], "", 1), box[2], ()
    else:
        return None
    return True
