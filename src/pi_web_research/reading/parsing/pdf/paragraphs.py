"""From lines to headings, paragraphs, lists, listings and tables."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from pi_web_research.reading.parsing.pdf.columns import regions_of
from pi_web_research.reading.parsing.pdf.runs import RIGHT, Line, Run, joined, lines_of
from pi_web_research.reading.parsing.pdf.tables import read_table, table_length
from pi_web_research.types.blocks import Block, Code, Heading, Item, Place, Prose, Text

_LARGER = 1.14  # Type this much larger than the body's is a heading's.
_LONGEST_HEADING = 160
_DEEPEST = 6
_BULLETS = "•◦▪▫‣⁃●○■□∙·–*-"
_ITEM = re.compile(rf"(?:[{_BULLETS}]|(?P<number>\d{{1,2}})[.)]) +(?=\S)|[•◦▪●]")
_MARKER = re.compile(rf"[{_BULLETS}]|\(?(?:\d{{1,3}}|[a-z]|[ivx]+)[.)]|\[\w+\]")
_SECTION_NUMBER = re.compile(r"(?:\d{1,2}|[A-Z]|[IVX]+)(?:\.\d+)*\.?")
_PAGE_REFERENCE = re.compile(r"… \S+$")
_COMPOUND = re.compile(r"\b(\w++)-(?=(\w++))")
_FIRST_HALF = re.compile(r"\W*+([^\W\d_]++)\W")
_SECOND_HALF = re.compile(r"([^\W\d_]++)(?![\w-]|\.\w)")
_UNSPACED = re.compile("[\u0e00-\u0eff\u3000-\u9fff\uff00-\uffef]{2}")  # Thai, Chinese, Japanese.
_SENTENCE_ENDS = tuple(".!?:。！？")


@dataclass(frozen=True)
class Typography:
    """How a document sets its ordinary text, against which headings and gaps stand out."""

    size: float
    leading: float
    """From one baseline to the next, in ems."""
    is_bold: bool
    is_monospaced: bool
    heading_sizes: list[int]
    """From the largest down."""
    compounds: set[tuple[str, str]]
    """The halves of the words that it writes with a hyphen."""

    def unwrap(self, lines: Sequence[str]) -> str:
        """The lines as one, with words that were broken made whole."""
        if len(lines) == 1:
            return lines[0].replace("\xad", "-")
        parts = list(lines[:1])
        for line in lines[1:]:
            above = parts[-1]
            if above.endswith(("-", "‐", "\xad")) and above[-2:-1].strip():
                if above[-1] == "\xad" or self._is_one_word(above.split()[-1], line.split()[0]):
                    parts[-1] = above[:-1]
            elif not _UNSPACED.match(above[-1] + line[0]):
                parts.append(" ")
            parts.append(line)
        return "".join(parts).replace("\xad", "-")

    def _is_one_word(self, start: str, end: str) -> bool:
        """A hyphen at a line's end stays in a URL, a code, or a word that has it elsewhere too."""
        first, second = _FIRST_HALF.fullmatch(start), _SECOND_HALF.match(end)
        if not first or not second or (second[1].istitle() and len(second[1]) > 1):
            return False
        return (first[1].lower(), second[1].lower()) not in self.compounds


def typography_of(pages: Iterable[list[Run]]) -> Typography:
    exact: dict[tuple[float, bool, bool], int] = defaultdict(int)
    drops: list[float] = []
    hyphenated: list[str] = []
    for runs in pages:
        for run in runs:
            exact[run.size, run.is_bold, run.is_monospaced] += len(run.text)
        hyphenated += [run.text for run in runs if "-" in run.text]
        drops += [_drop(above, below) for above, below in pairwise(runs) if below.text[0].islower()]
    styles: Counter[tuple[float, bool, bool]] = Counter()
    for (size, is_bold, is_monospaced), length in exact.items():
        styles[round(size, 1), is_bold, is_monospaced] += length
    size, is_bold, is_monospaced = max(styles, key=styles.__getitem__, default=(10, False, False))
    larger = {round(each) for each, *_ in styles if each > _LARGER * size}
    leadings: Counter[float] = Counter()
    for drop, count in Counter(drops).items():
        if 1 <= drop < 2.6:
            leadings[round(drop, 1)] += count
    leading = max(leadings, key=leadings.__getitem__, default=1.2)
    words = {word for word in " ".join(hyphenated).split() if "-" in word}
    compounds = set(_COMPOUND.findall(" ".join(words).lower()))
    is_all_monospaced = is_monospaced and all(each for *_, each in styles)
    return Typography(
        size, leading, is_bold, is_all_monospaced, sorted(larger, reverse=True), compounds
    )


def blocks_of(runs: list[Run], style: Typography, place: Place) -> list[Block]:
    """The blocks of one page, in reading order."""
    blocks: list[Block] = []
    for region in regions_of(runs):
        found = list(_region(region, style, place))
        if blocks and found and (whole := _across_columns(blocks[-1], found[0], style)):
            blocks[-1] = whole
            del found[0]
        blocks += found
    return blocks


def _across_columns(end: Block, start: Block, style: Typography) -> Block | None:
    """The paragraph that breaks off at the foot of one column and goes on in the next."""
    if isinstance(end, Prose | Item) and isinstance(start, Prose):
        first, second = end.text.plain, start.text.plain
        if first and second[0].islower() and not first.endswith(_SENTENCE_ENDS):
            return replace(end, text=Text(style.unwrap([first, second])))
    return None


def _region(runs: list[Run], style: Typography, place: Place) -> Iterator[Block]:
    lines = [_without_false_cells(n, style) if len(n) > 1 else n for n in lines_of(runs)]
    text: list[Line] = []
    index = 0
    while index < len(lines):
        if len(lines[index]) == 1:
            text.append(lines[index])
            index += 1
            continue
        length = table_length(lines, index)
        rows = lines[index : index + length]
        if length and not all(_is_code(row, style) for row in rows):
            yield from _text(text, style, place)
            yield read_table(rows, style.unwrap, place)
            text = []
        else:
            text += rows or [lines[index]]
        index += length or 1
    yield from _text(text, style, place)


def _without_false_cells(line: Line, style: Typography) -> Line:
    """A bullet, a section's number or a page number in the contents is no cell of its own."""
    is_marked = len(line) == 2 and (
        _MARKER.fullmatch(line[0].text)
        or (_SECTION_NUMBER.fullmatch(line[0].text) and _stands_out(line[1], style))
    )
    has_leader = len(line) <= 4 and _PAGE_REFERENCE.search(f"{line[-2].text} {line[-1].text}")
    return [joined(line)] if is_marked or has_leader else line


def _is_code(line: Line, style: Typography) -> bool:
    return not style.is_monospaced and all(run.is_monospaced for run in line)


def _stands_out(run: Run, style: Typography) -> bool:
    is_bold = run.is_bold and not style.is_bold and run.size > 0.85 * style.size
    return is_bold or run.size > _LARGER * style.size


def _text(lines: list[Line], style: Typography, place: Place) -> Iterator[Block]:
    """Lines that are no table."""
    runs, end = [joined(line) if len(line) > 1 else line[0] for line in lines], 0
    for is_code, group in groupby(_listings(runs, style)):
        start, end = end, end + len(list(group))
        if is_code:
            yield Code(_listing(lines[start:end]), place=place)
            continue
        for stretch in _stretches(runs[start:end], style):
            yield from _paragraphs(stretch, style, place)


def _listings(runs: list[Run], style: Typography) -> Iterator[bool]:
    """For each line, whether it is code and not a long name that ends a line of prose."""
    before, was_code = None, False
    for run in runs:
        is_code = run.is_monospaced and not style.is_monospaced
        if is_code and before and not was_code and not before.text.endswith(_SENTENCE_ENDS):
            is_code = _drop(before, run) > 1.1 * style.leading or run.left > before.left + 1
        yield is_code
        before, was_code = run, is_code


def _listing(lines: list[Line]) -> str:
    """The lines with their indentation and gaps as spaces."""
    margin = min(line[0].left for line in lines)
    longest = max((run for line in lines for run in line), key=lambda run: len(run.text))
    pitch = max(longest.width / len(longest.text), 1)
    texts = []
    for line in lines:
        text = ""
        for run in line:
            text = text.ljust(max(round((run.left - margin) / pitch), len(text) + bool(text)))
            text += run.text
        texts.append(text)
    return "\n".join(texts)


def _stretches(runs: list[Run], style: Typography) -> Iterator[list[Run]]:
    """Lines in the same type, with no more than the usual space between them."""
    stretch = runs[:1]
    for above, below in pairwise(runs):
        is_same_type = abs(above.size - below.size) < 0.1 * below.size and (
            above.is_bold == below.is_bold or below.text[0].islower()
        )
        if not is_same_type or _drop(above, below) > 1.22 * style.leading:
            yield stretch
            stretch = []
        stretch.append(below)
    yield stretch


def _paragraphs(runs: list[Run], style: Typography, place: Place) -> Iterator[Block]:
    if _stands_out(runs[0], style) and (heading := _heading(runs, style, place)):
        yield heading
        return
    edge = max(map(RIGHT, runs))
    lines = [[runs[0].text]]  # Each as its author typed it, in the parts that it was wrapped into.
    for above, below in pairwise(runs):
        is_full = "…" not in above.text and above.right + below.first_word_width > edge - below.size
        is_closed = above.text.endswith(_SENTENCE_ENDS)
        is_indented = below.left > above.left + below.size / 2 and not _ITEM.match(above.text)
        is_item = _ITEM.match(below.text) and (is_closed or not is_full or _ITEM.match(lines[0][0]))
        if is_item or (is_closed and (is_indented or not is_full)):
            yield _paragraph(lines, style, place)
            lines = [[below.text]]
        elif (is_full and above.width > 12 * above.size) or _goes_on(above, below):
            lines[-1].append(below.text)
        else:
            lines.append([below.text])
    yield _paragraph(lines, style, place)


def _goes_on(above: Run, below: Run) -> bool:
    return below.text[0].islower() and not above.text[-1].isdecimal()


def _paragraph(lines: list[list[str]], style: Typography, place: Place) -> Block:
    text = "\n".join(map(style.unwrap, lines))
    if item := _ITEM.match(text):
        number = int(item["number"]) if item["number"] else None
        return Item(Text(text[item.end() :]), number, place=place)
    return Prose(Text(text), place=place)


def _heading(runs: list[Run], style: Typography, place: Place) -> Heading | None:
    if len(runs) > 3 or not all(_stands_out(run, style) for run in runs):
        return None
    text = style.unwrap([run.text for run in runs])
    is_sentence = text.endswith((".", ",", ";", "。")) or text[0] in _BULLETS
    if is_sentence or len(text) > _LONGEST_HEADING or not re.search(r"[^\W\d]{2}", text):
        return None
    larger = sum(size > round(runs[0].size) for size in style.heading_sizes)
    return Heading(Text(text), min(larger + 1, _DEEPEST), place=place)


def _drop(above: Run, below: Run) -> float:
    return (below.baseline - above.baseline) / below.size
