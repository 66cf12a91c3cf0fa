"""From a page's characters to its runs of text.

A call to PDFium for each character would take longer than loading the page does. So a line is
taken whole, and looked into only where it may have a gap or a change of baseline.
"""

import math
import re
import unicodedata
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from pi_web_research.reading.parsing.pdf.drawings import Linework
from pi_web_research.reading.parsing.pdf.glyphs import VISIBLE, Glyphs
from pi_web_research.reading.parsing.pdf.mending import mended
from pi_web_research.reading.parsing.pdf.runs import (
    CELL_GAP,
    MIDDLE,
    TIGHT_GAP,
    WORD_GAP,
    Box,
    TextRun,
    is_script_of,
)
from pi_web_research.text.cleaning import without_controls
from pi_web_research.types.blocks import Span

_WORD = re.compile(r"(?<= )\S|[^\w\s]")
_SPACE = re.compile(r"[ \0]* [ \0]*")
_PLAIN_SPACE = re.compile("  *")  # Quicker, where no character has been taken out.
_LINE = re.compile(r"[^\s\0](?:[^\r\n\ufffe]*[^\s\0])?")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_IDEOGRAPHS = re.compile("[\u3000-\u9fff]{2}")
_RAISABLE, _SUPERSCRIPTS = "0123456789-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻"
_LAST_DIGIT = re.compile("[0-9](?![0-9])(?<! .)")
_EXPONENT = re.compile(f"[{_SUPERSCRIPTS}](?<=[0-9].)[{_SUPERSCRIPTS}]*")
_LEADER = re.compile(r" ?(?:\.(?: ?\.){4,}+|…{2,}+[.…]*+)")
_PAGE_NUMBERS = re.compile(r"[ .]*(?:\d{1,4}|[ivxlc]+|\w{1,2}-\d+)(?:(?:, |[-–])\d+)*(?: +\D.*)?")
_DIGIT = re.compile(r"\d")
# PDFium marks a hyphen at a line's end with U+FFFE. Ligatures would defeat a search.
_RESPELLED = {"\ufffe": "-", "\xa0": " ", "\uf0b7": "•", "\uf0a7": "•"}
_RESPELLED |= {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"}
_TO_RESPELL = re.compile(f"[{''.join(_RESPELLED)}]")
_MAY_CHANGE = re.compile(f"[{''.join(_RESPELLED)}{_SUPERSCRIPTS}]")
_FIGURE = re.compile(r" [^\w\s]?\d[\d.,]*+%?(?!\S)")  # After a space, and a word by itself.
_WIDEST_SPACE = 0.45  # In ems, in a line that is not justified.
_WIDEST_COLUMN = 25  # In ems. A wider line may run through two.
_BEARINGS = 0.1  # In ems: the usual space between the ink of two letters of one word.
_TALLEST_LABEL = 3  # Up to this many lines after a row of cells may still be in its table.
_LONGEST_SCRIPT = 4  # Characters.
_JITTER = 0.05  # Of a baseline, in ems.
# The mean width of a character, in ems. Prose is denser than this, and a table's row is not.
_PITCH, _MONOSPACED_PITCH = 0.5, 0.605
_DIGIT_PITCH, _CAPITAL_PITCH = 0.56, 0.7
_WIDEST_TRACKING = 1.5  # In ems, between the letters of a word that is spaced out.
_SHORTEST_PROSE = 24  # Characters. In fewer, a gap can hide among narrow letters.


class TextLayer:
    """The text of one page."""

    def __init__(self, glyphs: Glyphs) -> None:
        self.glyphs = glyphs
        self._text = glyphs.text
        self._lines = list(_LINE.finditer(self._text))
        self._spaces = (_SPACE if "\0" in self._text else _PLAIN_SPACE).finditer

    def has_invisible_text(self) -> bool:
        """Whether any line starts or ends with it."""
        starts, ends = map(re.Match.start, self._lines), [line.end() - 1 for line in self._lines]
        return self.glyphs.any_invisible([*starts, *ends])

    def runs(
        self, page: Box, linework: Linework, links: Sequence[tuple[Box, str]]
    ) -> tuple[list[TextRun], list[TextRun], bool]:
        """The runs in the order of drawing, the lines that run in another direction, and whether
        any of either were left out for being off the page.
        """
        runs: list[TextRun] = []
        turned: list[TextRun] = []
        glyphs, text = self.glyphs, self._text
        has_right_to_left = not text.isascii() and _RIGHT_TO_LEFT.search(text)
        has_ideographs = not text.isascii() and _IDEOGRAPHS.search(text)
        is_cut, since_row = False, _TALLEST_LABEL + 1
        for line in self._lines_of_one_direction():
            start, end = line.span()
            size, direction = glyphs.type_at(start)
            left, baseline = glyphs.origin(start)
            is_turned = direction != glyphs.direction
            if is_turned or (has_ideographs and self._is_vertical(start, left, baseline, size)):
                box = _around(glyphs.box(start), glyphs.box(end - 1))
                if _overlap(page, box):
                    self._add_turned(
                        turned, TextRun(line[0], box[0], box[2], box[3], size, start, end)
                    )
                else:
                    is_cut = True
            elif has_right_to_left and _RIGHT_TO_LEFT.search(line[0]):
                # PDFium has put this line in reading order, which its geometry does not follow.
                runs.append(run := self._run(start, end, left, baseline, size))
                boxes = [glyphs.box(start), glyphs.box(end - 1), *glyphs.drawn_boxes(start, end)]
                run.left, run.right = min(box[0] for box in boxes), max(box[2] for box in boxes)
            else:
                since_row += 1
                in_table = since_row <= _TALLEST_LABEL
                pieces = self._pieces(start, end, left, baseline, size, in_table)
                if _has_leader(line[0]):
                    pieces = [cell for run in pieces for cell in self._cut_after_leader(run, end)]
                for run in pieces:
                    if " " in run.text and (in_table or not _is_dense(run)):
                        runs += (cells := self._cut_at_gaps(run, in_table))
                        since_row = 0 if len(cells) > 1 else since_row
                    else:
                        runs.append(run)
        runs = self._cut_at_gutters(runs)
        runs = [
            cell
            for run in runs
            for cell in (self._cut_in_words(run) if _is_sparse(run) else (run,))
        ]
        if linework.vertical:
            runs = list(self._cut_at_walls(runs, linework))
        self._place_late_scripts(runs)
        self._add_links(runs, links)
        runs = mended([run for run in runs if run.text])
        left, top, right, bottom = page
        shown = [
            run
            for run in runs
            if run.right >= left and run.left < right and top < run.baseline < bottom + run.size
        ]
        walls = {run: _cell_wall(run, linework) for run in turned}
        headings = [replace(run, wall=wall - 1) for run, wall in walls.items() if wall is not None]
        turned = [run for run, wall in walls.items() if wall is None]
        return shown + headings, turned, is_cut or len(shown) < len(runs)

    def _lines_of_one_direction(self) -> Iterator[re.Match[str]]:
        """PDFium may join a line to words that run up the page, if they are drawn next to it."""
        glyphs = self.glyphs
        for line in self._lines:
            start, end = line.span()
            if glyphs.may_turn_between(start, end - 1):
                direction = glyphs.type_at(start)[1]
                visible = map(re.Match.start, VISIBLE.finditer(self._text, start, end))
                cut = next((n for n in visible if glyphs.type_at(n)[1] != direction), end)
                yield from _LINE.finditer(self._text, start, cut)
                yield from _LINE.finditer(self._text, cut, end)
            else:
                yield line

    def _add_turned(self, turned: list[TextRun], run: TextRun) -> None:
        """PDFium breaks a turned line wherever its letters are drawn one by one."""
        run.text = _words(run.text)
        if turned and self._text[(last := turned[-1]).end : run.start] == "\r\n":
            ends = self.glyphs.origin(last.end - 1), self.glyphs.origin(run.start)
            if math.dist(*ends) < run.size:
                last.text, last.end = last.text + run.text, run.end
                return
        if run.text:
            turned.append(run)

    def _run(self, start: int, end: int, left: float, baseline: float, size: float) -> TextRun:
        glyphs, text = self.glyphs, self._text[start:end]
        if not (text.isalpha() and text.isascii()):
            if digit := _LAST_DIGIT.search(text):
                text = self._with_raised(start, text, digit, baseline - size / 5)
            text = _words(text)
        is_bold, is_monospaced = glyphs.style_at(start)
        if (is_bold or is_monospaced) and end - start > 1:
            is_bold, is_monospaced = self._shared_style((is_bold, is_monospaced), start, end)
        if (right := glyphs.right(end - 1)) < left:
            right = left
        is_spaced = self._text[start - 1] == " "
        return TextRun(
            text, left, right, baseline, size, start, end, is_bold, is_monospaced, is_spaced
        )

    def _pieces(
        self, start: int, end: int, left: float, baseline: float, size: float, in_table: bool
    ) -> list[TextRun]:
        """A line's runs, as far as they are drawn apart."""
        glyphs, text = self.glyphs, self._text
        if not (boxes := glyphs.drawn_boxes(start, end)):
            return [self._run(start, end, left, baseline, size)]
        pieces = []
        gaps = [box[0] - before[2] for before, box in pairwise(boxes)]
        is_row = max(gaps) > CELL_GAP * size
        widest = (TIGHT_GAP + _BEARINGS if is_row else CELL_GAP) * size
        # Cells of figures may be no farther apart than words, but are drawn with no space between.
        line = text[start:end] if is_row or in_table else ""
        may_be_tight = line and _FIGURE.search(line) and not _has_leader(line)
        narrowest = (WORD_GAP + _BEARINGS) * size if may_be_tight else widest
        known, index = 0, start  # The latest box whose first character is known.
        was_level = True
        for number, gap in enumerate(gaps, 1):
            _, top, _, bottom = boxes[number]
            is_apart = not -size / 2 < gap < widest
            # Whether its ink plainly stands on the baseline. That of punctuation is low.
            high, low = (baseline - top) / size, (baseline - bottom) / size
            is_level = -0.3 < low < 0.1 and (0.4 < high < 1 or high - low < 0.25)
            if is_apart or gap > narrowest or not (is_level and was_level):
                known, index = number, glyphs.start_of_box(number - known, index, end)
                first = index
                if not text[first].isalnum():
                    following = VISIBLE.search(text, index, end)
                    first = following.start() if following else start
                x, y = glyphs.origin(first)
                is_spaced = gap > narrowest and text[first - 1] == " "
                is_apart = is_apart or (is_spaced and glyphs.is_inferred(first - 1))
                if first > start and (is_apart or abs(y - baseline) > _JITTER * size):
                    stop = start + len(text[start:first].rstrip(" \0"))
                    pieces.append(self._run(start, stop, left, baseline, size))
                    # After smaller type, such as a superscript, the next box is checked as well.
                    before, size = size, glyphs.type_at(first)[0]
                    start, left, baseline, is_level = first, x, y, size >= before
            was_level = is_level
        pieces.append(self._run(start, end, left, baseline, size))
        return pieces

    def _cut_at_gaps(self, run: TextRun, in_table: bool = False) -> list[TextRun]:
        """TeX draws a table's whole row in one go, gaps and all."""
        spaces = list(map(re.Match.span, self._spaces(self._text, run.start, run.end)))
        gaps = self.glyphs.widths(spaces)
        if not gaps or (largest := max(gaps)) <= _WIDEST_SPACE * run.size:
            return [run]
        widest = CELL_GAP * run.size
        is_row = (in_table or largest > widest) and "…" not in run.text
        narrowest = _WIDEST_SPACE * run.size if is_row else widest
        cells = []
        start, left = run.start, run.left
        for (stop, following), gap in zip(spaces, gaps, strict=True):
            if gap > widest or (gap > narrowest and _FIGURE.match(self._text, following - 1)):
                cells.append(self._run(start, stop, left, run.baseline, run.size))
                start, left = following, self.glyphs.origin(following)[0]
        if not cells:
            return [run]
        cells[0].wall = run.wall
        return [*cells, self._run(start, run.end, left, run.baseline, run.size)]

    def _cut(self, run: TextRun, indexes: list[int]) -> list[TextRun]:
        """The run in parts, each but the first starting at one of these characters."""
        if not indexes:
            return [run]
        parts = []
        for start, end in pairwise([run.start, *indexes, run.end]):
            stop = start + len(self._text[start:end].rstrip(" \0"))
            left = self.glyphs.origin(start)[0]
            parts.append(self._run(start, max(stop, start + 1), left, run.baseline, run.size))
        parts[0].wall = run.wall
        return parts

    def _visible(self, run: TextRun) -> list[int]:
        return list(map(re.Match.start, VISIBLE.finditer(self._text, run.start, run.end)))

    def _cut_after_leader(self, run: TextRun, line_end: int) -> list[TextRun]:
        """Dots lead from a row's label to its first cell, unless only a page number follows."""
        text = self._text
        leader = _LEADER.search(text, run.start + 1, run.end)
        following = leader and VISIBLE.search(text, leader.end(), line_end)
        if not following or _PAGE_NUMBERS.fullmatch(text, following.start(), line_end):
            return [run]
        if following.start() >= run.end or not _DIGIT.search(
            text, following.start(), following.end() + 2
        ):
            return [run]
        label, rest = self._cut(run, [following.start()])
        rest.wall = rest.left
        return [label, rest]

    def _cut_in_words(self, run: TextRun) -> list[TextRun]:
        """Character spacing can put the "2" and the "0" of the string "20" in two columns."""
        if _RIGHT_TO_LEFT.search(run.text):
            return [run]
        text = self._text
        pairs = [(a + 1, b) for a, b in pairwise(self._visible(run))]
        gaps = [gap / run.size for gap in self.glyphs.widths(pairs)]
        if not gaps:
            return [run]
        is_spaced_out = min(gaps) > WORD_GAP and len(gaps) > 1  # As the letters of a title may be.
        widest = _WIDEST_TRACKING if is_spaced_out and not _DIGIT.search(run.text) else CELL_GAP
        narrowest = widest if is_spaced_out else _WIDEST_SPACE
        cuts = [
            index
            for (stop, index), gap in zip(pairs, gaps, strict=True)
            if gap > widest or (gap > narrowest and stop == index and text[index].isdecimal())
        ]
        return self._cut(run, cuts)

    def _cut_at_walls(self, runs: list[TextRun], linework: Linework) -> Iterator[TextRun]:
        """A vertical line parts two cells however close they are, if it passes between letters."""
        by_baseline: dict[float, list[float]] = {}
        for run in runs:
            if (walls := by_baseline.get(run.baseline)) is None:
                walls = by_baseline[run.baseline] = linework.walls(run.middle)
            if not walls:
                yield run
                continue
            crossed = walls[bisect(walls, run.left + 1) : bisect(walls, run.right - 1)]
            for cell in self._cut(run, self._starts_after(run, crossed)) if crossed else (run,):
                if before := bisect(walls, cell.left + 1):
                    cell.wall = max(cell.wall, walls[before - 1] - 1)
                yield cell

    def _starts_after(self, run: TextRun, walls: list[float]) -> list[int]:
        """The first character after each wall that stands in a gap of the run."""
        glyphs, visible, starts = self.glyphs, self._visible(run), set()
        for wall in [] if _RIGHT_TO_LEFT.search(run.text) else walls:
            at = bisect(visible, wall - 1, key=lambda index: glyphs.origin(index)[0])
            if 0 < at < len(visible):
                end, start = glyphs.right(visible[at - 1]), glyphs.origin(visible[at])[0]
                if end < wall + 1 and start - end > WORD_GAP * run.size:
                    starts.add(visible[at])
        return sorted(starts)

    def _add_links(self, runs: list[TextRun], links: Sequence[tuple[Box, str]]) -> None:
        ordered = sorted(runs, key=MIDDLE) if links else []
        heights = list(map(MIDDLE, ordered))
        for (left, top, right, bottom), target in links:
            for run in ordered[bisect(heights, top) : bisect(heights, bottom)]:
                if left < run.right and run.left < right:
                    self._link(run, left, right, target)

    def _link(self, run: TextRun, left: float, right: float, target: str) -> None:
        """Make a link of the run's characters whose middles are between `left` and `right`."""
        start, end = 0, len(run.text)
        if left > run.left + 2 or right < run.right - 2:
            indexes, centre = self._visible(run), self.glyphs.centre
            if _RIGHT_TO_LEFT.match(run.text):
                low, high = (bisect(indexes, -x, key=lambda n: -centre(n)) for x in (right, left))
            else:
                low, high = bisect(indexes, left, key=centre), bisect(indexes, right, key=centre)
            if low >= high:
                return
            # Ligatures are spelled out in the run, so its offsets differ from the page's.
            stop = indexes[high - 1] + 1
            end = min(end, len(_words(self._text[run.start : stop])))
            start = max(0, end - len(_words(self._text[indexes[low] : stop])))
        if not any(link.start < end and start < link.end for link in run.links):
            run.links = tuple(sorted([*run.links, Span(start, end, "link", target)]))

    def _cut_at_gutters(self, runs: list[TextRun]) -> list[TextRun]:
        """Cut lines that run through two columns of the page.

        Measuring every space is slow, so that is done only if two long lines have the same gap.
        """
        wide = [run for run in runs if run.right - run.left > _WIDEST_COLUMN * run.size]
        if len(wide) < 2 or len(one := self._cut_at_gaps(wide[len(wide) // 3])) == 1:
            return runs
        other = self._cut_at_gaps(wide[2 * len(wide) // 3])
        if abs(one[-1].left - other[-1].left) > 2 * one[0].size:
            return runs
        return [cell for run in runs for cell in self._cut_at_gaps(run)]

    def _place_late_scripts(self, runs: list[TextRun]) -> None:
        """Move a superscript that is drawn after the rest of its line to where it is shown."""
        late = [
            run
            for before, run in pairwise(runs)
            if run.size < 0.9 * before.size
            and len(run.text) <= _LONGEST_SCRIPT
            and not is_script_of(before, run, at_end=True)
        ]
        for script in late:
            near = (run for run in runs if abs(run.baseline - script.baseline) < run.size)
            host = next((run for run in near if is_script_of(run, script)), None)
            if not host or script not in runs:  # It may have been cut, as another's host.
                continue
            runs.remove(script)
            at, start, end = runs.index(host), host.start, host.end
            words = [word.start() for word in _WORD.finditer(self._text, start + 1, end)]
            cut = next((n for n in words if self.glyphs.origin(n)[0] > script.left), None)
            if cut is None:
                runs.insert(at + 1, script)
                continue
            stop = start + len(self._text[start:cut].rstrip())
            first = self._run(start, stop, host.left, host.baseline, host.size)
            rest = self._run(cut, end, self.glyphs.origin(cut)[0], host.baseline, host.size)
            runs[at : at + 1] = first, script, rest

    def _is_vertical(self, start: int, left: float, baseline: float, size: float) -> bool:
        """Whether Chinese or Japanese writing runs down the page from here."""
        if not _IDEOGRAPHS.match(self._text, start):
            return False
        x, y = self.glyphs.origin(start + 1)
        return abs(x - left) < size / 2 < y - baseline

    def _with_raised(
        self, start: int, text: str, digit: re.Match[str] | None, height: float
    ) -> str:
        """A font's own superscripts pass for digits, but their ink stays above `height`."""
        while digit:
            at = digit.start()
            while at >= 0 and text[at] in _RAISABLE and self.glyphs.foot(start + at) < height:
                text = text[:at] + _SUPERSCRIPTS[_RAISABLE.index(text[at])] + text[at + 1 :]
                at -= 1
            digit = _LAST_DIGIT.search(digit.string, digit.end())
        return text

    def _shared_style(self, style: tuple[bool, bool], start: int, end: int) -> tuple[bool, bool]:
        """As much of the first character's style as the middle and the end of the run have too."""
        middle = end - start > _SHORTEST_PROSE and VISIBLE.search(self._text, (start + end) // 2)
        for index in (end - 1, middle.start()) if middle else (end - 1,):
            other = self.glyphs.style_at(index)
            style = style[0] and other[0], style[1] and other[1]
        return style


def _around(one: Box, other: Box) -> Box:
    low, high = list(map(min, one, other)), list(map(max, one, other))
    return low[0], low[1], high[2], high[3]


def _overlap(one: Box, other: Box) -> bool:
    return one[0] < other[2] and one[1] < other[3] and other[0] < one[2] and other[1] < one[3]


def _cell_wall(run: TextRun, linework: Linework) -> float | None:
    """The left side of the narrow box that a turned column heading stands in, if there is one."""
    walls = linework.walls(run.middle)
    at = bisect(walls, run.left + 1)
    if not 0 < at < len(walls) or not run.right - 1 < walls[at] < walls[at - 1] + 6 * run.size:
        return None
    floors = linework.between(run.middle, run.baseline + 2 * run.size)
    return walls[at - 1] if any(n.start < run.left < n.end for n in floors) else None


def _words(text: str) -> str:
    if not text.isascii() and _MAY_CHANGE.search(text):
        text = _TO_RESPELL.sub(lambda found: _RESPELLED[found[0]], text)
        text = _EXPONENT.sub(lambda found: f"^{unicodedata.normalize('NFKC', found[0])}", text)
    if not text.isprintable():
        # Some characters come in two halves.
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
        text = text[:-1].replace("\xad", "") + text[-1:]
        text = without_controls(text).strip()
    return _LEADER.sub(" …", text).lstrip() if "." in text and _has_leader(text) else text


def _has_leader(text: str) -> bool:
    """Whether dots lead the eye along the line, as to a page number."""
    return ("." in text and ("....." in text or ". . ." in text)) or "……" in text


def _is_sparse(run: TextRun) -> bool:
    """Whether the run is wider than its characters can fill, so that a gap hides between two."""
    text, ems = run.text, (run.right - run.left) / run.size
    if len(text) < 2 or ems < 0.45 * len(text) or "…" in text:
        return False
    if run.is_monospaced:
        return ems > _MONOSPACED_PITCH * len(text) + _WIDEST_SPACE
    if len(text) < _SHORTEST_PROSE and _DIGIT.search(text):
        narrow = text.count(" ") + text.count(",") + text.count(".")
        return ems > _DIGIT_PITCH * (len(text) - narrow / 2) + TIGHT_GAP
    return ems > _CAPITAL_PITCH * _width_in_letters(text) + _WIDEST_SPACE


def _width_in_letters(text: str) -> float:
    """A Chinese or Japanese character is twice as wide, and takes two bytes more in UTF-8."""
    return len(text) if text.isascii() else (len(text) + len(text.encode())) / 2


def _is_dense(run: TextRun) -> bool:
    """Whether the characters leave no room for a wide gap between them."""
    text, width = run.text, run.right - run.left
    if run.is_monospaced:
        return width < _MONOSPACED_PITCH * run.size * len(text)
    length = _width_in_letters(text)
    return "…" in text or (length >= _SHORTEST_PROSE and width < _PITCH * run.size * length)
