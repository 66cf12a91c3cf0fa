"""Footnotes: tying each mark in the text to the words of its note."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice
from unicodedata import normalize

from pi_web_research.reading.parsing.html.tree import (
    BLOCKS,
    HEADINGS,
    Element,
    names_of,
    replace_text,
    text_before,
    text_of,
    vocabulary,
)
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.blocks import (
    Block,
    Code,
    Heading,
    Item,
    Table,
    Text,
    plain_text,
    with_texts,
)

_NOTE_NAMES = vocabulary(
    "notes footnote footnotes endnote endnotes fn disclaimer disclaimers legal fineprint references"
)
_LONGEST_NOTE = 500  # Characters. A note is repeated with every passage that refers to it.
_LONGEST_MARK = len("[note 100]")
_NEAR = 8  # How many ancestors, and earlier siblings of each, may mark an element as a note.
_HOLDERS = ("li", "p", "div", "aside", "dd", "td", "tr")
_LINKED_MARK = re.compile(r"[\[(]?((?:note )?\d{1,3}|[*†‡§]{1,3}|[a-z])[\])]?")
_SYMBOLS = r"\*{1,3}|[†‡§]{1,2}"
_RAISED = r"[¹²³⁴-⁹][⁰¹²³⁴-⁹]?|\^(?:\d\d?|[a-z])\b|\[\d{1,3}\]"
_NOTE = re.compile(rf"(?:({_SYMBOLS}|{_RAISED})|\(?(\d\d?)(?:[.):]|(?= )))[.):]? ?(?=\w|[\"“$€£])")
_MARK = re.compile(rf"(?<=[^\s*])(?:(?:{_SYMBOLS})(?![\w*(])|{_RAISED})")
# 10^6, x^2 and km² are powers, while $50^1 and "5 GB^2" refer to notes.
_BASE_OF_POWER = re.compile(
    r"(?:(?<![\d.,$€£¥])[\d.,]*\d|(?<![^\W\d])(?:[^\W\d]|[kcdm]m|ft|in|mi|yd|mc)|\))\Z"
)
_NOTES_HEADING = re.compile(r"(?:foot|end)?notes?:?|references", re.IGNORECASE)
_BACK_LINKS = re.compile(r"^(?:[\^↑] ?(?:\^?[a-z] )*)+")


def linked_notes(root: Element) -> dict[Element, Element]:
    """The note that each mark links to. The marks are rewritten as `[1]`."""
    waiting: dict[str, list[Element]] = {}
    marks = {link: mark for link in root.iter("a") if (mark := _mark_of(link))}
    notes = {}
    for element in root.iter() if marks else ():
        if element in marks:
            waiting.setdefault(element.get("href", "").partition("#")[2], []).append(element)
        # A note comes after its marks. A link the other way leads back from the note.
        for link in waiting.pop(element.get("id") or element.get("name") or "#", ()):
            if (holder := _holder(element)) is not None:
                notes[link] = holder
    for link, mark in marks.items():
        outer = next(link.iterancestors())
        if link in notes or outer.tag == "sup" or link.find("sup") is not None:
            replace_text(link, mark if text_before(link).endswith("[") else f"[{mark}]")
    return notes


def _mark_of(link: Element) -> str | None:
    if len((link.text or "").strip()) > _LONGEST_MARK:
        return None
    outer = link.getparent()
    is_raised = outer is not None and outer.tag == "sup"
    if not (is_raised or "#" in link.get("href", "")[:-1]):
        return None
    text = text_of(link)
    if not (mark := _LINKED_MARK.fullmatch(text)):
        return None
    is_named = "note" in f"{link.get('class')} {link.get('role')}" or "fn" in names_of(link)
    is_marked = is_raised or is_named or link.find(".//sup") is not None or not text.isalnum()
    return mark[1] if is_marked else None


def _holder(target: Element) -> Element | None:
    """The block that has the note's words, given the element that has its id."""
    is_whole = target.tag in BLOCKS or not _LINKED_MARK.fullmatch(text_of(target).strip(".") or "1")
    holder = (
        target if is_whole else next((e for e in target.iterancestors() if e.tag in BLOCKS), None)
    )
    if holder is None or holder.find(".//cite") is not None:
        return None  # An entry of a bibliography adds no condition to the sentence.
    if holder.tag == "dt" or (holder.tag == "td" and _LINKED_MARK.fullmatch(text_of(holder))):
        return holder.getnext()
    return holder if holder.tag in _HOLDERS or holder.tag not in BLOCKS else None


def note_text(blocks: Sequence[Block]) -> str:
    """A note's words, without its own mark and its links back to the text."""
    words = _BACK_LINKS.sub("", one_line(plain_text(blocks)))
    own_mark = re.match(rf"(?:{_SYMBOLS}|{_RAISED}|\[\w\]|\d\d?[.)](?= ))[.:]? ?", words)
    return one_line(words[own_mark.end() if own_mark else 0 :], _LONGEST_NOTE)


def with_unlinked_notes(blocks: Sequence[Block], sources: Sequence[Element]) -> list[Block]:
    """The blocks, in which each mark is tied to the next line that starts with the same mark.

    `sources` has the element that each block is in.
    """
    notes: dict[str, str] = {}
    tied = list(blocks)
    for index in reversed(range(len(blocks))):
        block = blocks[index]
        if isinstance(block, Code):
            continue
        for line in _lines(block):
            # A line that starts with a plain number may be only a step in a list.
            if (start := _NOTE.match(line)) and (start[1] or _is_small_print(sources[index])):
                notes[_key(start[1] or start[2])] = one_line(line[start.end() :], _LONGEST_NOTE)
        if notes and _MARK.search(plain_text([block])):
            tied[index] = with_texts(block, partial(_tied, notes=notes))
    return tied


def _is_small_print(element: Element) -> bool:
    """Whether the element stands where footnotes do, or under a heading that announces them."""
    for outer in islice(chain([element], element.iterancestors()), _NEAR):
        if outer.tag in ("footer", "table") or not _NOTE_NAMES.isdisjoint(names_of(outer)):
            return True
        earlier = islice(outer.itersiblings(preceding=True), _NEAR)
        if (heading := next((e for e in earlier if e.tag in HEADINGS), None)) is not None:
            return bool(_NOTES_HEADING.fullmatch(text_of(heading)))
    return element.find("small") is not None


def _lines(block: Block) -> Iterator[str]:
    if isinstance(block, Table):
        yield from (row[0].plain for row in block.rows if len(set(row)) == 1)
    elif isinstance(block, Item) and block.number is not None:
        yield f"{block.number}. {block.text.plain}"
    elif not isinstance(block, Code | Heading):
        yield from block.text.plain.split("\n")


def _key(mark: str) -> str:
    return normalize("NFKC", mark).strip("^[]")


def _tied(text: Text, notes: dict[str, str]) -> Text:
    changes = []
    for mark in _MARK.finditer(text.plain):
        start, key = mark.start(), _key(mark[0])
        if key not in notes:
            continue
        is_taken = any(s.start <= start < s.end and s.style in ("note", "code") for s in text.spans)
        before = text.plain[max(start - 20, 0) : start]
        # If the page has a note `a`, then 2^a is a 2 with that note, and no power.
        is_lettered = key.isalpha() and before[-1].isdigit()
        is_power = key.isalnum() and not is_lettered and _BASE_OF_POWER.search(before)
        if not is_taken and not is_power:
            label = Text(f"[{key}]" if key.isalnum() else key)
            changes.append((start, mark.end(), label.styled("note", notes[key])))
    return text.replaced(changes)
