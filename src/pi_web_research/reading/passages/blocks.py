"""The structure of Markdown, as far as passages need it: blocks, and the headings above them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from pi_web_research.reading.passages.link_targets import without_targets
from pi_web_research.text.cleaning import one_line

# A heading is repeated with every passage under it.
_LONGEST_TITLE = 100
_LONGEST_HEADING = 240
_LONGEST_TERM = 500  # A signature with many parameters.

FENCE = re.compile(r"[ \t>]*+(?:(?:[-*+:]|\d{1,3}[.)]) ++)?(`{3,}+(?!.*`)|~{3,}+)")
_HEADING = re.compile(r" {0,3}#{1,6}\s++\S")
_UNDERLINE = re.compile(r"(={3,}|-{3,}) *")
# Markdown has no definition lists. A term shows as a line of its own that is not a sentence,
# and names an option, a function or a setting.
_TERM = re.compile(
    r"(?:\*\w[\w ]*+\* |@)?(?:`|\*\*|--?\w|\w++[.(][\w()*]|[^\W_]++_\w)(?:.*[^.:,;!?。：])?"
)


@dataclass(frozen=True, slots=True)
class Block:
    """A heading, a fenced listing, a table, a term that is being defined, or a paragraph."""

    kind: Literal["heading", "code", "table", "term", "prose"]
    text: str


def sections(markdown: str) -> Iterator[tuple[list[str], list[Block]]]:
    """Each run of blocks, with the titles above it, outermost first."""
    titles: dict[int, str] = {}
    held: list[Block] = []
    for block in blocks_of(markdown):
        if block.kind != "heading":
            held.append(block)
            continue
        marks, title = block.text.split(maxsplit=1)
        yield from _section(titles, held, next_level=len(marks))
        titles = {level: text for level, text in titles.items() if level < len(marks)}
        title = one_line(without_targets(re.sub(r" #+$", "", title)))
        titles[len(marks)] = one_line(title, _LONGEST_TITLE)
        held = [Block("prose", title)] if len(title) > _LONGEST_TITLE else []
    yield from _section(titles, held, next_level=1)


def heading_of(titles: Iterable[str]) -> str:
    """The titles as one line, without the outermost if they are too long."""
    path = [title for title in titles if title]
    while len(" > ".join(path)) > _LONGEST_HEADING:
        del path[0]
    return " > ".join(path)


def title_of(terms: Iterable[Block]) -> str:
    """What the terms name, without markup and parameters."""
    named = (re.sub(r"[`*]", "", without_targets(term.text)).partition("(")[0] for term in terms)
    return one_line(", ".join(dict.fromkeys(name.strip() for name in named)), _LONGEST_TITLE)


def closes(line: str, fence: str) -> bool:
    """Whether the line ends a listing that was opened with this fence."""
    mark = line.strip(" \t>\r\n")
    return mark.startswith(fence) and not mark.strip(fence[0])


def _section(
    titles: dict[int, str], blocks: list[Block], next_level: int
) -> Iterator[tuple[list[str], list[Block]]]:
    path = list(titles.values())
    if blocks:
        yield path, blocks
    elif titles and max(titles) >= next_level and path[-1]:
        # Nothing stands under this title, so no passage would carry it.
        yield path[:-1], [Block("prose", path[-1])]


def blocks_of(markdown: str) -> Iterator[Block]:
    """The blocks in order, each an exact substring."""
    lines = markdown.split("\n")
    start = 0
    while start < len(lines):
        end = _block_end(lines, start)
        if lines[start].strip():
            yield _block(lines[start:end])
        start = end


def _block_end(lines: list[str], start: int) -> int:
    first, rest = lines[start], range(start + 1, len(lines))
    if fence := FENCE.match(first):
        ends = (n + 1 for n in rest if closes(lines[n], fence[1]))
    elif _is_row(first):
        ends = (n for n in rest if not _is_row(lines[n]))
    elif not _is_prose(first):
        return start + 1
    elif rest and _UNDERLINE.fullmatch(lines[start + 1]):
        return start + 2
    else:
        ends = (n for n in rest if not _is_prose(lines[n]))
    return next(ends, len(lines))


def _block(lines: list[str]) -> Block:
    first, text = lines[0], "\n".join(lines).rstrip()
    if FENCE.match(first):
        return Block("code", text)
    if _is_row(first):
        return Block("table", text)
    if _HEADING.match(first):
        return Block("heading", text)
    if len(lines) == 2 and _UNDERLINE.fullmatch(lines[1]):
        return Block("heading", f"{'#' if lines[1][0] == '=' else '##'} {first}")
    visible = without_targets(text)
    is_term = len(lines) == 1 and len(visible) <= _LONGEST_TERM and _TERM.fullmatch(visible)
    return Block("term" if is_term else "prose", text)


def _is_row(line: str) -> bool:
    return line.lstrip().startswith("|")


def _is_prose(line: str) -> bool:
    return bool(line.strip()) and not (FENCE.match(line) or _HEADING.match(line) or _is_row(line))
