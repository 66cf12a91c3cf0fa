"""Runs of text, and the lines that they form."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter

from pi_web_research.types.blocks import Span

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, measured as a `TextRun` is."""

# Distances are in ems, that is, in multiples of the font size.
WORD_GAP = 0.15
# Wider than the spaces of all but the loosest justified line, and narrower than a table's padding.
CELL_GAP = 0.8
# A full cell may come this close to the next. Only other rows tell such a gap from a space.
TIGHT_GAP = 0.3
_SAME_LINE = 0.6  # Superscripts and subscripts stay within this, and the next line does not.
_WIDEST_GROUP_GAP = 0.36  # The space of a wide font, such as Verdana.
_SHIFTED = 0.12
_RAISED = 0.3  # A shift that is a superscript even in type of the full size.

LEFT, RIGHT, BASELINE = attrgetter("left"), attrgetter("right"), attrgetter("baseline")
MIDDLE, _LINKS = attrgetter("middle"), attrgetter("links")

_NO_EXPONENT = re.compile(r"st|nd|rd|th|er|ère|ème|[\W_ºª]+|TM")
_FIRST_GROUP, _NEXT_GROUP = re.compile(r"(?<![\d.,])\d{1,3}$"), re.compile(r"\d{3}(?!\d)")
_ONE_TERM = re.compile(r"[-−–+]?[\w.,]+")


@dataclass(slots=True, eq=False)
class TextRun:
    """Text on one baseline with no wide gap in it. Points count from the left and downward."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    start: int
    """Its index in the page's text, which is in the order of drawing."""
    end: int
    is_bold: bool = False
    is_monospaced: bool = False
    follows_space: bool = False
    parts: Sequence["TextRun"] = ()
    """The runs that it was joined from, if any."""
    wall: float = -1e9
    """The left edge of its table cell, if known. It is never joined to text left of that edge."""
    links: tuple[Span, ...] = ()

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def middle(self) -> float:
        """The height of the middle of its letters."""
        return self.baseline - self.size / 3

    @property
    def first_word_width(self) -> float:
        """About how much room its first word would have needed on the line above."""
        return (self.right - self.left) * (len(self.text.partition(" ")[0]) + 1) / len(self.text)


TextLine = list[TextRun]
"""The runs that share a baseline, from left to right."""


def lines_of(runs: Iterable[TextRun]) -> list[TextLine]:
    """The lines from top to bottom."""
    lines: list[TextLine] = []
    top = None
    for run in sorted(runs, key=BASELINE):
        if top and _is_on_line(top, run):
            lines[-1].append(run)
        else:
            lines.append([run])
            top = run
    return [merged(sorted(line, key=LEFT)) if len(line) > 1 else line for line in lines]


def merged(runs: Iterable[TextRun]) -> list[TextRun]:
    """The runs, with each that carries on from the one before it joined to that."""
    groups: list[list[TextRun]] = []
    base, start, end = None, 0.0, 0.0
    for run in runs:
        if (
            base
            and start - WORD_GAP * run.size < run.left
            and (run.left - end < CELL_GAP * base.size or run.left - end < CELL_GAP * run.size)
            and start >= run.wall
            and _is_on_line(base, run)
            and not (run.left < end - base.size and _differ_in_scale(base, run))
        ):
            groups[-1].append(run)
            base = run if run.size > base.size else base
            end = max(end, run.right)
        else:
            groups.append([run])
            base, start, end = run, run.left, run.right
    return [joined(group) if len(group) > 1 else group[0] for group in groups]


def joined(runs: list[TextRun]) -> TextRun:
    """Runs of one line as one, with a caret before what is raised: 10^6."""
    if len(runs) == 1:
        return runs[0]
    base = runs[0]
    for run in runs:
        larger = run.size != base.size and round(run.size) - round(base.size)
        if larger > 0 or (not larger and run.right - run.left > base.right - base.left):
            base = run
    text, before, is_bold, is_monospaced = "", None, True, True
    for run in runs:
        is_bold = is_bold and (run.is_bold or run.size < base.size)
        is_monospaced = is_monospaced and run.is_monospaced
        gap = (run.left - before.right) / base.size if before else 0
        is_level = run.baseline == base.baseline
        if not is_level and _is_raised(run, base) and not _NO_EXPONENT.fullmatch(run.text):
            text += " " * (gap > 2 * WORD_GAP)
            text += f"^{run.text}" if _ONE_TERM.fullmatch(run.text) else f"^({run.text})"
        elif before and gap <= WORD_GAP and not is_level and _is_lowered(run, base):
            text = _with_lowered(text, run.text)
        elif before and gap > WORD_GAP and are_digit_groups(before, run):
            text += f" {run.text}"
        elif gap > TIGHT_GAP and text[-1].isdecimal() and run.text[0].isdecimal():
            text += f"  {run.text}"  # With one space, 5 and 200 would read as 5 200.
        else:
            is_spaced = before and (
                run.follows_space
                or not -2 * WORD_GAP <= gap <= WORD_GAP  # A cell may overflow into the next.
                or (_is_raised(before, base) and run.text[0].isalnum())
            )
            text += f" {run.text}" if is_spaced else run.text
        before = run
    return TextRun(
        text,
        runs[0].left,
        max(map(RIGHT, runs)),
        base.baseline,
        base.size,
        base.start,
        base.end,
        is_bold,
        is_monospaced,
        parts=runs,
        wall=runs[0].wall,
        links=links_in(text, runs),
    )


def with_parts(runs: Iterable[TextRun]) -> set[TextRun]:
    """The runs, and all those that they were joined from."""
    found = set(runs)
    parts = [part for run in found for part in run.parts]
    return found | with_parts(parts) if parts else found


def are_digit_groups(before: TextRun, run: TextRun) -> bool:
    """Whether the runs are one number with a space between its thousands, as in "74 442"."""
    return bool(
        run.left - before.right < _WIDEST_GROUP_GAP * run.size
        and run.wall < before.left
        and _NEXT_GROUP.match(run.text)
        and _FIRST_GROUP.search(before.text)
    )


def links_in(text: str, runs: Sequence[TextRun]) -> tuple[Span, ...]:
    """The runs' links, placed in the text that was made of them. One that wraps is one link."""
    if not any(map(_LINKS, runs)):
        return ()
    links: list[Span] = []
    cursor = 0
    for run in runs:
        words = run.text.rstrip("-‐\xad")  # The hyphen of a broken word may be gone.
        if (at := text.find(words, cursor)) < 0:
            continue
        cursor = at + len(words)
        for link in run.links:
            start, end = at + link.start, min(at + link.end, cursor)
            if (
                links
                and links[-1].target == link.target
                and not text[links[-1].end : start].strip("- ")
            ):
                start = links.pop().start
            if start < end:
                links.append(link._replace(start=start, end=end))
    return tuple(links)


def prefixed(run: TextRun, words: str) -> None:
    """Put the words before the run's text."""
    run.text, run.parts, shift = words + run.text, (), len(words)
    run.links = tuple(n._replace(start=n.start + shift, end=n.end + shift) for n in run.links)


def stands_under(line: TextLine, other: TextLine) -> bool:
    """Whether each run of the one line stands above or below its own run of the other."""
    return len(line) == len(other) and all(
        a.left < b.right and b.left < a.right for a, b in zip(line, other, strict=True)
    )


def drop(above: TextRun, below: TextRun) -> float:
    """The distance from one baseline down to the other, in ems."""
    return (below.baseline - above.baseline) / below.size


def is_script_of(base: TextRun, run: TextRun, *, at_end: bool = False) -> bool:
    """Whether the run stands a little above or below the base's line, within it or just after."""
    start = base.right - base.size if at_end else base.left
    return (
        start < run.left < base.right + 2 * WORD_GAP * base.size
        and run.size < base.size
        and _SHIFTED / 2 < abs(base.baseline - run.baseline) / base.size < _SAME_LINE
    )


def _is_on_line(one: TextRun, other: TextRun) -> bool:
    """Whether one line holds both. A drop cap or a huge neighbour does not widen it."""
    shift, a, b = abs(one.baseline - other.baseline), _SAME_LINE * one.size, _SAME_LINE * other.size
    return (shift < a or shift < b) and shift < 2 * a and shift < 2 * b


def _differ_in_scale(one: TextRun, other: TextRun) -> bool:
    """Whether one is far larger, as a watermark is than the line that it lies over."""
    return one.size > 2 * other.size or other.size > 2 * one.size


def _is_raised(run: TextRun, base: TextRun) -> bool:
    least = _SHIFTED if run.size < 0.9 * base.size else _RAISED
    return base.baseline - run.baseline > least * base.size


def _is_lowered(run: TextRun, base: TextRun) -> bool:
    return run.size < 0.9 * base.size and run.baseline - base.baseline > _SHIFTED * base.size / 2


def _with_lowered(text: str, lowered: str) -> str:
    """H2O reads well with no mark. Digits under raised ones are a fraction."""
    if lowered.isdecimal() and (numerator := re.search(r"(?<![^\d ])\^(\d+)$", text)):
        return f"{text[: numerator.start()].rstrip()} {numerator[1]}/{lowered}".lstrip()
    return f"{text}_{lowered}" if text[-1].isdecimal() else text + lowered
