"""The lines and small shapes that a page draws, which mark out its tables and tick boxes."""

import math
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator
from ctypes import byref, c_float, c_int, c_uint
from dataclasses import dataclass, field
from itertools import pairwise, repeat
from operator import attrgetter
from typing import Any, Literal, NamedTuple

import pypdfium2
from pypdfium2 import PdfMatrix, raw

from pi_web_research.reading.parsing.pdf.calls import unchecked
from pi_web_research.reading.parsing.pdf.runs import Box

# Distances are in points.
TOUCHING = 2.5  # Rules this close count as meeting, and a double rule counts as one.
_THICKEST_RULE = 4.5
_SHORTEST_RULE = 5
_LARGEST_SHAPE = 24
_MOST_SEGMENTS = 3000  # A page with more is a map or a plot, and the rest of it is not looked into.
_MOST_SIDES = 200  # With more short vertical lines than this, no boxes are looked for among them.
_MOST_CURVES = 12  # The points of a box with four round corners.
_WHITE = 240  # Of 255, in each of red, green and blue.

_get_object = unchecked(raw.FPDFPage_GetObject)
_get_inner_object = unchecked(raw.FPDFFormObj_GetObject)
_get_type = unchecked(raw.FPDFPageObj_GetType)
_get_bounds = unchecked(raw.FPDFPageObj_GetBounds)
_get_fill_color = unchecked(raw.FPDFPageObj_GetFillColor)
_get_draw_mode = unchecked(raw.FPDFPath_GetDrawMode)
_count_segments = unchecked(raw.FPDFPath_CountSegments)
_get_segment = unchecked(raw.FPDFPath_GetPathSegment)
_get_point = unchecked(raw.FPDFPathSegment_GetPoint)
_get_segment_type = unchecked(raw.FPDFPathSegment_GetType)

_AT = attrgetter("at")
ShapeKind = Literal["square", "circle", "stroke", "solid"]
_Point = tuple[float, float]


class RuledLine(NamedTuple):
    """A horizontal line at the height `at`, or a vertical one at that distance from the left."""

    at: float
    start: float
    end: float


class Shape(NamedTuple):
    """A figure no larger than a letter or two."""

    box: Box
    kind: ShapeKind
    """A hollow "square" or "circle", a slanting "stroke", or a "solid" of any outline."""


@dataclass(frozen=True)
class Linework:
    """Ruled lines, each list in the order of `at`."""

    horizontal: list[RuledLine] = field(default_factory=list)
    vertical: list[RuledLine] = field(default_factory=list)

    def between(self, top: float, bottom: float) -> list[RuledLine]:
        """The horizontal lines below the one height and down to the other."""
        lines = self.horizontal
        return lines[bisect(lines, top, key=_AT) : bisect(lines, bottom, key=_AT)]

    def walls(self, height: float) -> list[float]:
        """Where vertical lines cross this height, from left to right."""
        return [at for at, start, end in self.vertical if start < height < end]

    def within(self, box: Box) -> "Linework":
        """The lines that reach into the box."""
        left, top, right, bottom = box
        return Linework(
            [n for n in self.between(top, bottom) if n.start < right and n.end > left],
            [n for n in self.vertical if left < n.at < right and n.start < bottom and n.end > top],
        )


class Drawing:
    """What one page draws. `turn` measures a rectangle of the page as runs are measured."""

    def __init__(
        self, page: pypdfium2.PdfPage, turn: Callable[[float, float, float, float], Box]
    ) -> None:
        self.shapes: list[Shape] = []
        self._turn = turn
        self._horizontal: list[tuple[float, float, float]] = []
        self._vertical: list[tuple[float, float, float]] = []
        self._segments_left = _MOST_SEGMENTS
        self._floats = c_float(), c_float(), c_float(), c_float()
        self._to_floats = tuple(map(byref, self._floats))
        self._read(map(_get_object, repeat(page.raw), range(raw.FPDFPage_CountObjects(page))), None)
        self.linework = Linework(_joined(self._horizontal), _joined(self._vertical))
        self.shapes += _squares(self.linework)

    def _read(self, objects: Iterable[Any], matrix: PdfMatrix | None) -> None:
        """`matrix` places the objects of a group on the page."""
        left, bottom, right, top = self._floats
        for each in objects:
            if (kind := _get_type(each)) == raw.FPDF_PAGEOBJ_TEXT:
                continue
            if kind == raw.FPDF_PAGEOBJ_FORM:
                count = raw.FPDFFormObj_CountObjects(each)
                self._read(map(_get_inner_object, repeat(each), range(count)), _on(matrix, each))
                continue
            _get_bounds(each, *self._to_floats)
            edges = left.value, bottom.value, right.value, top.value
            box = self._turn(*(matrix.on_rect(*edges) if matrix else edges))
            # Old TeX files draw their rules as thin images, so those count too.
            if not self._add_if_thin(box) and kind == raw.FPDF_PAGEOBJ_PATH:
                self._read_path(each, box, matrix)

    def _add_if_thin(self, box: Box) -> bool:
        left, top, right, bottom = box
        width, height = right - left, bottom - top
        if height <= _THICKEST_RULE and width > 1.5 * height:
            self._horizontal.append(((top + bottom) / 2, left, right))
        elif width <= _THICKEST_RULE and height > 1.5 * width:
            self._vertical.append(((left + right) / 2, top, bottom))
        else:
            return width < TOUCHING and height < TOUCHING
        return True

    def _read_path(self, path: Any, box: Box, matrix: PdfMatrix | None) -> None:
        fill, stroke, count = c_int(), c_int(), _count_segments(path)
        _get_draw_mode(path, byref(fill), byref(stroke))
        is_small = max(box[2] - box[0], box[3] - box[1]) < _LARGEST_SHAPE
        is_solid = is_small and bool(fill.value) and not _is_white(path)
        # A filled frame or tick has 6 to 40 segments. Any other filled path is a plain solid.
        if is_solid and (count <= 5 or count > 40):
            self.shapes.append(Shape(box, "solid"))
            return
        is_shading = not stroke.value and count <= 5
        if is_shading or count > self._segments_left:
            return
        figures = list(self._figures(path, count, _on(matrix, path), with_curves=is_small))
        if is_solid:
            kinds = [_kind(points) for points in figures if len(points) > 1]
            is_frame = kinds in (["square"] * 2, ["circle"] * 2)  # An outline with a hole in it.
            kind = kinds[0] if is_frame else "stroke" if "stroke" in kinds else "solid"
            self.shapes.append(Shape(box, kind))
            return
        for points in figures:
            outline = _bounds(points)
            if self._add_if_thin(outline) or not stroke.value:
                continue
            if max(outline[2] - outline[0], outline[3] - outline[1]) < _LARGEST_SHAPE:
                self.shapes.append(Shape(outline, _kind(points)))
            if not is_small:
                for (x1, y1), (x2, y2) in pairwise(points):
                    if abs(x1 - x2) < 1 or abs(y1 - y2) < 1:
                        self._add_if_thin((min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)))

    def _figures(
        self, path: Any, count: int, matrix: PdfMatrix, *, with_curves: bool
    ) -> Iterator[list[_Point]]:
        """Each connected figure's points. Unless `with_curves`, a long curve ends them."""
        (x, y, _, _), (to_x, to_y, _, _) = self._floats, self._to_floats
        points: list[_Point] = []
        curves = 0
        for segment in map(_get_segment, repeat(path), range(count)):
            self._segments_left -= 1
            kind = _get_segment_type(segment)
            if kind == raw.FPDF_SEGMENT_MOVETO and points:
                yield points
                points, curves = [], 0
            curves += kind == raw.FPDF_SEGMENT_BEZIERTO
            if curves > _MOST_CURVES and not with_curves:
                return
            if curves % 3 == 0:  # The first two points of a curve only steer it.
                _get_point(segment, to_x, to_y)
                point = matrix.on_point(x.value, y.value)
                points.append(self._turn(*point, *point)[:2])
        if points:
            yield points


def _on(outer: PdfMatrix | None, each: Any) -> PdfMatrix:
    """The matrix that takes an object's own coordinates to the page's."""
    raw.FPDFPageObj_GetMatrix(each, own := raw.FS_MATRIX())
    matrix = PdfMatrix.from_raw(own)
    return matrix.multiply(outer) if outer else matrix


def _is_white(path: Any) -> bool:
    channels = [c_uint() for _ in range(4)]
    _get_fill_color(path, *map(byref, channels))
    return all(channel.value >= _WHITE for channel in channels[:3])


def _bounds(points: list[_Point]) -> Box:
    xs, ys = zip(*points, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def _kind(points: list[_Point]) -> ShapeKind:
    """What a small figure's outline is. A square's corners may be round."""
    left, top, right, bottom = _bounds(points)
    if len(points) < 5 or min(right - left, bottom - top) < 1:
        return "stroke"
    # From the middle: 0 is there, and 1 is on the figure's edge.
    offsets = [
        (abs(2 * (x - left) / (right - left) - 1), abs(2 * (y - top) / (bottom - top) - 1))
        for x, y in points
    ]
    if all(abs(math.hypot(*each) - 1) < 0.06 for each in offsets):
        return "circle"
    return "square" if all(max(each) > 0.8 for each in offsets) else "stroke"


def _squares(linework: Linework) -> Iterator[Shape]:
    """The small boxes whose four sides are drawn one by one."""
    short = [line for line in linework.vertical if line.end - line.start < _LARGEST_SHAPE]
    for left, top, bottom in short if len(short) < _MOST_SIDES else ():
        level = linework.between(top - TOUCHING, bottom + TOUCHING)
        ends = [n.end for n in level if abs(n.start - left) < 2 and n.end - left < _LARGEST_SHAPE]
        if len(ends) == 2 and any(abs(n.at - ends[0]) + abs(n.start - top) < 3 for n in short):
            yield Shape((left, top, ends[0], bottom), "square")


def _joined(pieces: list[tuple[float, float, float]]) -> list[RuledLine]:
    """Whole lines from their pieces, since many programs draw each cell's border by itself."""
    levels: list[tuple[float, list[tuple[float, float]]]] = []
    for at, start, end in sorted(pieces):
        if not levels or at - levels[-1][0] > TOUCHING:
            levels.append((at, []))
        levels[-1][1].append((start, end))
    lines = []
    for at, stretches in levels:
        stretches.sort()
        first, last = stretches[0]
        for start, end in stretches:
            if start > last + TOUCHING:
                lines.append(RuledLine(at, first, last))
                first = start
            last = max(last, end)
        lines.append(RuledLine(at, first, last))
    return [line for line in lines if line.end - line.start >= _SHORTEST_RULE]
