"""From each page's runs to its blocks, in reading order."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby

from pi_web_research.reading.parsing.pdf.columns import regions_of
from pi_web_research.reading.parsing.pdf.drawings import Linework, RuledLine
from pi_web_research.reading.parsing.pdf.margins import PrintedPage
from pi_web_research.reading.parsing.pdf.paragraphs import SENTENCE_ENDS, text_blocks
from pi_web_research.reading.parsing.pdf.runs import (
    LEFT,
    RIGHT,
    TextLine,
    TextRun,
    joined,
    lines_of,
    with_parts,
)
from pi_web_research.reading.parsing.pdf.tables.aligned import (
    headings_above,
    is_contents_entry,
    is_typed_rule,
    table_length,
)
from pi_web_research.reading.parsing.pdf.tables.cells import is_figure
from pi_web_research.reading.parsing.pdf.tables.grid import PrintedTable, read_table
from pi_web_research.reading.parsing.pdf.tables.ruled import ruled_tables
from pi_web_research.reading.parsing.pdf.typography import Typography
from pi_web_research.types.blocks import Block, Heading, Item, Place, Prose, Text, plain_text

_MARKER = re.compile(r"[^\w\s]|o|\(?(?:\d{1,3}|[a-z]|[ivx]+)[.)]|\[\w+\]")
_NOTE_MARK = re.compile(r"\d\d?|[a-z]")
_SECTION_NUMBER = re.compile(r"(?:\d{1,2}|[A-Z]|[IVX]+)(?:\.\d+)*\.?")
_EQUATION_NUMBER = re.compile(r"\(\d+(?:\.\d+)?[a-z]?\)")
_TAG = re.compile(r"\[[A-Z][a-z ]{4,}\]")  # Manuals set "[Function]" at the end of a signature.
_CONTINUED = re.compile(r"(?i)\bcont(?:inued|inuación|'d|d?\.)|\bsuite\b|fortsetzung|续|続き")
_INTRODUCES_A_TABLE = re.compile(r"(?im)^table|:$")
_CODE_MARKS = re.compile(r"[{};=|]|,$|0x")
_HEXADECIMAL = re.compile(r"^0\d|\d[a-f]")
_LONGEST_ASIDE = 200  # Characters of notes, headers or footers between the parts of one table.

_Part = Block | PrintedTable


def blocks_of(pages: Sequence[PrintedPage], style: Typography) -> Iterator[list[Block]]:
    """The blocks of each page. A table that runs on keeps its column names."""
    open_table = None
    for number, page in enumerate(pages, 1):
        place = Place(page=number)
        parts = _parts(page, style, place, open_table)
        tables = [(n, part) for n, part in enumerate(parts) if isinstance(part, PrintedTable)]
        before, open_table = open_table, None
        if tables:
            (start, first), (end, last) = tables[0], tables[-1]
            if before and _may_interrupt_a_table(parts[:start], is_top=True):
                first.carry_on_from(before)
            if _may_interrupt_a_table(parts[end + 1 :], is_top=False):
                open_table = last
        yield [
            n.as_block(style.text_of, place) if isinstance(n, PrintedTable) else n for n in parts
        ]


def _may_interrupt_a_table(parts: list[_Part], *, is_top: bool) -> bool:
    """Whether a table may run on past this text, such as a note or "(continued)"."""
    blocks = [part for part in parts if not isinstance(part, PrintedTable)]
    text = plain_text(blocks)
    if len(text) > _LONGEST_ASIDE:
        return False
    if not text or _CONTINUED.search(text):
        return True
    has_heading = any(isinstance(block, Heading) for block in blocks)
    return not (is_top or has_heading or _INTRODUCES_A_TABLE.search(text))


def _parts(
    page: PrintedPage, style: Typography, place: Place, open_table: PrintedTable | None
) -> list[_Part]:
    """The page's blocks and tables in reading order. `open_table` ended the page before."""
    runs, stand_ins = _with_ruled_tables_set_aside(page, style)
    parts: list[_Part] = []
    for region in regions_of(runs):
        found: list[_Part] = []
        # Only its first stand-in places a table, so that text beside it stays in one piece.
        placed = {table: run for run in reversed(region) if (table := stand_ins.get(run))}
        kept = [run for run in region if run not in stand_ins or placed[stand_ins[run]] is run]
        for table, group in groupby(kept, key=stand_ins.get):
            if not table:
                is_first = not parts and not found
                found += _unruled(
                    group, page.linework, style, place, open_table if is_first else None
                )
            elif table not in parts:
                found.append(table)
        if parts and found:
            end, start = parts[-1], found[0]
            if isinstance(end, PrintedTable) and isinstance(start, PrintedTable):
                start.carry_on_from(end)
            elif whole := _across_columns(end, start, style):
                parts[-1] = whole
                del found[0]
        parts += found
    return parts


def _with_ruled_tables_set_aside(
    page: PrintedPage, style: Typography
) -> tuple[list[TextRun], dict[TextRun, PrintedTable]]:
    """The page's runs, with one stand-in for each line of a ruled table, and each one's table.

    The stand-ins give a table its place in the reading order, and hide its gaps, which could be
    taken for those between the page's columns.
    """
    stand_ins: dict[TextRun, PrintedTable] = {}
    taken: set[TextRun] = set()
    for table, lines in ruled_tables(page.runs, page.linework):
        if not table.has_walls and _is_listing(lines, style):
            continue  # Manuals draw a frame around their code.
        held = list(chain.from_iterable(lines))
        left, right, start = min(map(LEFT, held)), max(map(RIGHT, held)), min(n.start for n in held)
        for line in lines:
            first = line[0]
            stand_ins[TextRun("table", left, right, first.baseline, first.size, start, start)] = (
                table
            )
        taken |= with_parts(held)
    return [
        *(run for run in page.runs if run not in taken),
        *sorted(stand_ins, key=LEFT),
    ], stand_ins


def _across_columns(end: _Part, start: _Part, style: Typography) -> Block | None:
    """The paragraph that breaks off at the foot of one column and goes on in the next."""
    if isinstance(end, Prose | Item) and isinstance(start, Prose):
        first, second = end.text.plain, start.text.plain
        if first and second[0].islower() and not first.endswith(SENTENCE_ENDS):
            whole = style.unwrap([first, second])
            shift = len(whole) - len(second)
            moved = (n._replace(start=n.start + shift, end=n.end + shift) for n in start.text.spans)
            return replace(end, text=Text(whole, (*end.text.spans, *moved)))
    return None


def _unruled(
    runs: Iterable[TextRun],
    linework: Linework,
    style: Typography,
    place: Place,
    open_table: PrintedTable | None,
) -> Iterator[_Part]:
    """The text and the tables in one column. Its first line may be `open_table`'s last row."""
    lines = [_without_false_cells(n, style) if len(n) > 1 else n for n in lines_of(runs)]
    text: list[TextLine] = []
    index = 0
    while index < len(lines):
        if len(lines[index]) == 1:
            text.append(lines[index])
            index += 1
            continue
        is_last_row = not index and open_table is not None and open_table.fits(lines[0])
        length = table_length(lines, index) or int(is_last_row)
        rows = lines[index : index + length]
        if length and not is_typed_rule(rows[0]) and not _is_listing(rows, style):
            end = len(text) - headings_above(text, rows)
            table = _aligned_table(text[end:] + rows, linework)
            if len(table.columns) > 1 and not table.is_chart:
                yield from text_blocks(text[:end], style, place)
                yield table
                text, index = [], index + length
                continue
        text += rows or [lines[index]]
        index += length or 1
    yield from text_blocks(text, style, place)


def _aligned_table(lines: list[TextLine], linework: Linework) -> PrintedTable:
    left, right = min(n[0].left for n in lines), max(n[-1].right for n in lines)
    rules = linework.within((left, lines[0][0].baseline, right, lines[-1][0].baseline)).horizontal
    for line in filter(is_typed_rule, lines):
        rules += (RuledLine(n.middle, n.left - n.size, n.right + n.size) for n in line)
    return read_table([n for n in lines if not is_typed_rule(n)], Linework(sorted(rules)))


def _is_listing(lines: list[TextLine], style: Typography) -> bool:
    """Monospaced lines are code, unless they are plainly a typewritten table of figures."""
    runs = list(chain.from_iterable(lines))
    if not all(map(style.is_code, runs)):
        return False
    cells = [run.text for line in lines for run in line[1:]]
    figures = sum(bool(is_figure(cell)) and not _HEXADECIMAL.search(cell) for cell in cells)
    is_table = len(lines) > 3 and figures > max(0.6 * len(cells), len(lines))
    is_table = is_table and all(is_figure(line[-1].text) for line in lines[-2:])
    return not is_table or any(_CODE_MARKS.search(run.text) for run in runs)


def _is_note(mark: TextRun, text: TextRun) -> bool:
    """Whether a sentence or an address follows the mark closely, as in a footnote."""
    is_sentence = text.text.count(" ") > 3 or text.text.endswith(".") or "://" in text.text
    return text.left - mark.right < 2 * text.size and (is_sentence or bool(text.links))


def _without_false_cells(line: TextLine, style: Typography) -> TextLine:
    """A bullet, a section's number, a tag or a page number in the contents is no cell."""
    is_marked = len(line) == 2 and (
        _MARKER.fullmatch(line[0].text)
        or (_NOTE_MARK.fullmatch(line[0].text) and _is_note(*line))
        or (_SECTION_NUMBER.fullmatch(line[0].text) and style.stands_out(line[1]))
    )
    is_equation = _EQUATION_NUMBER.fullmatch(line[-1].text) and any("=" in n.text for n in line)
    is_tagged = is_equation or (len(line) < 4 and _TAG.fullmatch(line[-1].text))
    return [joined(line)] if is_marked or is_tagged or is_contents_entry(line) else line
