"""From lines of text to headings, paragraphs, lists and listings."""

import re
from collections.abc import Iterator
from itertools import chain, groupby, pairwise

from pi_web_research.reading.parsing.pdf.runs import (
    RIGHT,
    TextLine,
    TextRun,
    drop,
    joined,
    links_in,
)
from pi_web_research.reading.parsing.pdf.typography import Typography
from pi_web_research.types.blocks import Block, Code, Heading, Item, Place, Prose, Text

_LONGEST_HEADING = 160
_DEEPEST = 6
_BULLETS = "•◦▪▫‣⁃●○■□∙·–*-"
_ITEM = re.compile(rf"(?:[{_BULLETS}]|(?P<number>\d{{1,2}})[.)]) +(?=\S)|[•◦▪●]|[\uf000-\uf0ff] +")
SENTENCE_ENDS = tuple(".!?:。！？")


def text_blocks(lines: list[TextLine], style: Typography, place: Place) -> Iterator[Block]:
    """The blocks of some lines that hold no table."""
    runs, end = [joined(line) if len(line) > 1 else line[0] for line in lines], 0
    for is_code, group in groupby(_listings(runs, style)):
        start, end = end, end + len(list(group))
        if is_code:
            yield Code(_listing(lines[start:end]), place=place)
            continue
        for stretch in _stretches(runs[start:end], style):
            yield from _paragraphs(stretch, style, place)


def _listings(runs: list[TextRun], style: Typography) -> Iterator[bool]:
    """For each line, whether it is code and not a long name that ends a line of prose."""
    before, was_code = None, False
    for run in runs:
        is_code = style.is_code(run)
        if is_code and before and not was_code and not before.text.endswith(SENTENCE_ENDS):
            is_code = drop(before, run) > 1.1 * style.leading or run.left > before.left + 1
        yield is_code
        before, was_code = run, is_code


def _listing(lines: list[TextLine]) -> str:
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


def _stretches(runs: list[TextRun], style: Typography) -> Iterator[list[TextRun]]:
    """Lines in the same type, with no more than the usual space between them."""
    stretch = runs[:1]
    for above, below in pairwise(runs):
        is_same_type = abs(above.size - below.size) < 0.1 * below.size and (
            above.is_bold == below.is_bold or below.text[0].islower()
        )
        if not is_same_type or drop(above, below) > 1.22 * style.leading:
            yield stretch
            stretch = []
        stretch.append(below)
    yield stretch


def _paragraphs(runs: list[TextRun], style: Typography, place: Place) -> Iterator[Block]:
    if style.stands_out(runs[0]) and (heading := _heading(runs, style, place)):
        yield heading
        return
    edge = max(map(RIGHT, runs))
    lines = [[runs[0]]]  # Each as its author typed it, in the parts that it was wrapped into.
    for above, below in pairwise(runs):
        is_full = "…" not in above.text and above.right + below.first_word_width > edge - below.size
        is_closed = above.text.endswith(SENTENCE_ENDS)
        is_indented = below.left > above.left + below.size / 2 and not _ITEM.match(above.text)
        is_item = _ITEM.match(below.text) and (
            is_closed or not is_full or _ITEM.match(lines[0][0].text)
        )
        if is_item or (is_closed and (is_indented or not is_full)):
            yield _paragraph(lines, style, place)
            lines = [[below]]
        elif (is_full and above.width > 12 * above.size) or _goes_on(above, below):
            lines[-1].append(below)
        else:
            lines.append([below])
    yield _paragraph(lines, style, place)


def _goes_on(above: TextRun, below: TextRun) -> bool:
    return below.text[0].islower() and not above.text[-1].isdecimal()


def _paragraph(lines: list[list[TextRun]], style: Typography, place: Place) -> Block:
    words = "\n".join([style.unwrap([run.text for run in line]) for line in lines])
    text = Text(words, links_in(words, list(chain.from_iterable(lines))))
    if item := _ITEM.match(words):
        number = int(item["number"]) if item["number"] else None
        return Item(text.cut(item.end(), len(words)), number, place=place)
    return Prose(text, place=place)


def _heading(runs: list[TextRun], style: Typography, place: Place) -> Heading | None:
    if len(runs) > 3 or not all(style.stands_out(run) for run in runs):
        return None
    text = style.unwrap([run.text for run in runs])
    is_sentence = text.endswith((".", ",", ";", "。")) or text[0] in _BULLETS
    if is_sentence or len(text) > _LONGEST_HEADING or not re.search(r"[^\W\d]{2}", text):
        return None
    larger = sum(size > round(runs[0].size) for size in style.heading_sizes)
    return Heading(Text(text, links_in(text, runs)), min(larger + 1, _DEEPEST), place=place)
