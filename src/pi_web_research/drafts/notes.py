"""Turning a document's footnotes and endnotes into Markdown's: `[^note-1]` and its definition.

In Word and HTML a mark links to its note. In a PDF it is only a raised number, such as `^1`, and
the note is a paragraph that starts with that number, at the foot of the page or on a later one.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from pi_web_research.types.blocks import Text

_SYMBOL = r"[*†‡]"
_LABEL = rf"\d{{1,3}}|[ivx]{{1,6}}|{_SYMBOL}"
# A symbol stands high by its shape, so it need not be raised.
_RAISED = re.compile(
    rf"(?<!\[)\^({_LABEL})(?!\w|[.,]\d)|\^(\d{{1,3}}(?:,\d{{1,3}})+)\b"
    rf"|(?<=[\w.,;:%”)]){_SYMBOL}(?![\w*])"
)
_RAISED_NUMBERS = re.compile(r"(?<=.)\^(\d{1,12}(?:,\d{1,3})*)")
# 10^6, x^2 and km^2 are powers, unless a note is left that no other mark refers to.
_BASE_OF_POWER = re.compile(r"(?:\d|(?<![^\W\d])(?:[^\W\d]|[kcdm]m|ft|in|mi|yd))\Z")
# LibreOffice leaves no space after a note's number.
_NOTE = re.compile(rf"\^?({_LABEL})(?: +(?=\S)|(?=[A-Z\[“\"]|https?:|www\.))")
_HAS_SOURCE = re.compile(r"://|\]\(|\bwww\.|\b10\.\d{4,}/")
_ADDRESS = re.compile(r"\[?(?:https?://|www\.|doi:)")
_ENDS_SENTENCE = re.compile(r"[.!?:。！？|`][\"”’)]*(?:\[\^[^\]]++\])*\Z")
_NUMBERED_ENTRY = re.compile(r"\s(?=\[(\d{1,3})\] )")


class Position(NamedTuple):
    """Where something stands in a draft, as far as its format can say. Numbers start at 1."""

    line: int | None = None
    page: int | None = None
    paragraph: int | None = None


class Line(NamedTuple):
    """A line of Markdown, and where it was in the draft."""

    text: str
    position: Position


Paragraph = list[Line]


class _Mark(NamedTuple):
    paragraph: int
    line: int
    start: int
    may_be_power: bool


class Footnotes:
    """The notes of one document."""

    def __init__(self) -> None:
        self._notes: list[str] = []

    def marked(self, text: Text) -> Text:
        """The text with Markdown's mark in place of each that carries its note."""
        changes = []
        for span in sorted(span for span in text.spans if span.style == "note"):
            # The note may open with its own number, as a link back to the text.
            own = text.plain[span.start : span.end].strip("[]")
            note = re.sub(rf"\A{re.escape(own)}(?:[.)]? |(?=[A-Z\[]|http))", "", span.target)
            # Word puts a mark of the writer's own choice after the link, and again in the note.
            is_repeated = re.match(_SYMBOL, note) and text.plain.startswith(note[0], span.end)
            skipped = 1 if is_repeated else 0
            changes.append((span.start, span.end + skipped, self._add(note[skipped:])))
        return text.replaced(changes)

    def tied(self, paragraphs: Sequence[Paragraph]) -> list[Paragraph]:
        """The paragraphs with each raised number tied to its note, and all the notes at the end."""
        marks: dict[tuple[int, int, int, str], str] = {}
        waiting: dict[str, list[_Mark]] = {}
        body: list[Paragraph] = []
        paragraphs = _with_neighbours_parted(paragraphs)
        for _, on_page in groupby(paragraphs, lambda paragraph: paragraph[0].position.page):
            first, page = len(body), _with_addresses_joined(on_page)
            for index, paragraph in enumerate(page, first):
                for label, mark in _marks_in(paragraph, index):
                    waiting.setdefault(label, []).append(mark)
            own, notes = _parted(page, first, waiting)
            body += own
            for label, note in notes:
                found, written = waiting.pop(label), self._add(note)
                for mark in [each for each in found if not each.may_be_power] or found[:1]:
                    marks[mark.paragraph, mark.line, mark.start, label] = written
        for index, paragraph in enumerate(body):
            paragraph[:] = [
                _with_marks(line, (index, n), marks) for n, line in enumerate(paragraph)
            ]
        notes_at_end = (
            [Line(f"[^note-{number}]: {note}", Position())]
            for number, note in enumerate(self._notes, 1)
        )
        return [*_as_written(filter(None, body)), *notes_at_end]

    def _add(self, note: str) -> str:
        """Keep a note, and give its mark."""
        self._notes.append(" ".join(note.split()))
        return f"[^note-{len(self._notes)}]"


def _with_neighbours_parted(paragraphs: Sequence[Paragraph]) -> list[Paragraph]:
    """In a PDF, marks side by side read as one number: after note 1, `^23` is notes 2 and 3."""
    last = 0

    def parted(raised: re.Match[str]) -> str:
        nonlocal last
        if _follows_base(raised):
            last += raised[1] == str(last + 1)
            return raised[0]
        following = [str(last + step) for step in (1, 2, 3, 4)]
        runs = (following[:length] for length in (2, 3, 4))
        numbers = next((run for run in runs if "".join(run) == raised[1]), raised[1].split(","))
        last = int(numbers[-1])
        return f"^{','.join(numbers)}"

    def with_commas(line: Line) -> Line:
        return line._replace(text=_RAISED_NUMBERS.sub(parted, line.text))

    return [list(map(with_commas, each)) if each[0].position.page else each for each in paragraphs]


def _with_addresses_joined(paragraphs: Iterable[Paragraph]) -> list[Paragraph]:
    """In a PDF, an address that is too long for the rest of its line looks like a new paragraph."""
    page: list[Paragraph] = []
    for paragraph in paragraphs:
        first = paragraph[0]
        if page and first.position.page and _ADDRESS.match(first.text):
            page[-1] = page[-1] + paragraph
        else:
            page.append(paragraph)
    return page


def _marks_in(paragraph: Paragraph, index: int) -> Iterator[tuple[str, _Mark]]:
    for number, line in enumerate(paragraph):
        for raised in _RAISED.finditer(line.text, 1):
            # A symbol's note is mostly a remark, such as "* Without tax", so it is doubted too.
            may_be_power = _follows_base(raised) or bool(re.search(_SYMBOL, raised[0]))
            for label in raised[0].lstrip("^").split(","):
                yield label, _Mark(index, number, raised.start(), may_be_power)


def _follows_base(raised: re.Match[str]) -> bool:
    return bool(_BASE_OF_POWER.search(raised.string[max(raised.start() - 4, 0) : raised.start()]))


def _with_marks(
    line: Line, at: tuple[int, int], marks: dict[tuple[int, int, int, str], str]
) -> Line:
    def written(raised: re.Match[str]) -> str:
        labels = raised[0].lstrip("^").split(",")
        found = [marks.get((*at, raised.start(), label)) for label in labels]
        if not any(found):
            return raised[0]
        return "".join(mark or f"[{label}]" for mark, label in zip(found, labels, strict=True))

    return line._replace(text=_RAISED.sub(written, line.text)) if marks else line


def _parted(
    page: Sequence[Paragraph], first: int, waiting: dict[str, list[_Mark]]
) -> tuple[list[Paragraph], list[tuple[str, str]]]:
    """A page's paragraphs, of which the notes are emptied, and each note's label and words.

    A paragraph may start with a number by chance. So it is a note only if a mark above it waits for
    that number, and if it names a source or only notes follow it.
    """
    own, notes = [list(paragraph) for paragraph in page], dict[str, str]()
    is_at_foot = True
    for index in reversed(range(len(page))):
        text = "\n".join(line.text.lstrip() for line in page[index])
        if is_at_foot and page[index][0].position.page and _HAS_SOURCE.search(text):
            text = re.sub(r"\A- ", "* ", text)  # The reader took a note's asterisk for a bullet.
        start = _NOTE.match(text)
        label = start[1] if start and start[1] not in notes else ""
        above = [mark for mark in waiting.get(label, ()) if mark.paragraph < first + index]
        is_sure = is_at_foot and not all(mark.may_be_power for mark in above)
        is_at_foot = bool(above and (is_sure or _HAS_SOURCE.search(text)))
        if is_at_foot:
            notes = dict(_notes_in(text, waiting)) | notes
            own[index] = []
    return own, list(notes.items())


def _notes_in(text: str, waiting: dict[str, list[_Mark]]) -> Iterator[tuple[str, str]]:
    """A note that fills its last line runs on into the next one, which has the next number."""
    while start := _NOTE.match(text):
        label, text = start[1], text[start.end() :]
        following = str(int(label) + 1) if label.isdecimal() else None
        starts = (_NOTE.match(text, gap.end()) for gap in re.finditer(r"(?<!\bp\.)\s", text))
        ends = (
            each.start()
            for each in filter(None, starts)
            if each[1] in waiting
            if each[1] == following
            or text[each.start() - 1] == "\n"
            or re.search(_SYMBOL, label + each[1])
        )
        end = next(ends, len(text))
        yield label, text[:end]
        text = text[end:]


def _as_written(paragraphs: Iterator[Paragraph]) -> Iterator[Paragraph]:
    """Join a sentence that runs over a page's end, and part the entries of a numbered list."""
    last: Paragraph = []
    for paragraph in paragraphs:
        first = paragraph[0]
        is_open = last and not (_ENDS_SENTENCE.search(last[-1].text) or last[0].text[:1] == "#")
        if is_open and last[-1].position.page != first.position.page and first.text[:1].isalnum():
            last += paragraph
            continue
        yield from _entries(last)
        last = paragraph
    yield from _entries(last)


def _entries(paragraph: Paragraph) -> Iterator[Paragraph]:
    """In a PDF, "[1] …" and "[2] …" are one paragraph if the first fills its line."""
    text = " ".join(line.text for line in paragraph)
    if not (paragraph and paragraph[0].position.page and (first := re.match(r"\[(\d+)\] ", text))):
        yield paragraph
        return
    done, number = 0, int(first[1])
    for entry in _NUMBERED_ENTRY.finditer(text):
        if int(entry[1]) == number + 1:
            yield [Line(text[done : entry.start()], paragraph[0].position)]
            done, number = entry.end(), number + 1
    yield [Line(text[done:], paragraph[0].position)]
