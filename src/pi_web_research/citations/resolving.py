"""Finding every way in which an answer cites, and putting a token in its place."""

import re
from collections.abc import Sequence
from itertools import takewhile

from pi_web_research.citations.code import (
    as_code,
    edit_code,
    masked,
    with_plain_fences,
)
from pi_web_research.citations.markers import (
    HELD_URL,
    OWN_NUMBER,
    TOKEN,
    UNREAD_URL,
    token,
    tokenised,
)
from pi_web_research.citations.sanitising import (
    NUMBER_IN_BRACKETS,
    REMOVED_URL,
    SOURCES_HEADING,
    URL,
    protect_indexes,
    replace_urls,
    without_markup,
    without_thinking,
)
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.urls import canonical

_TOKENS = r"(?:\x01[^\x02]*+\x02)"
_WRAPPED_ANSWER = re.compile(r"(?s)(`{3,})(?:markdown|md)\n(.*)\n\1")
_LIST_HEADING = re.compile(rf"[ #*_>]*+{SOURCES_HEADING}[ *_]*+(?:[:：][ *_]*+(.*))?")
_ENTRY_NUMBER = re.compile(r"[ *+-]*+(?:\\?\[\^?(\d{1,3})\\?\]:?|(\d{1,3})[.)] )")
_BULLET = re.compile(r" *+(?:[-*+•]|\d{1,3}[.)]) ")
_BRACKETED = re.compile(
    rf"(?:[(（\[]|\*\*)(?:(?i:see|via|{SOURCES_HEADING})[:：]? ?)?"
    rf"({_TOKENS}(?:[,; ]*+{_TOKENS})*+)(?:[)）\]]|\*\*)"
)


class Resolver:
    """Turns one answer into masked text whose citations are all tokens."""

    def __init__(self, pages: Sequence[ReadPage]) -> None:
        self._pages = pages
        self._numbers = {canonical(url): read.number for read in pages for url in read.aliases}
        self._numbers |= {canonical(read.page.url): read.number for read in pages}
        self.citable = {str(read.number) for read in pages}
        self.citable |= {f"{read.number}.{number}" for read in pages for number in read.shown}
        self.removed_from_code: list[str] = []

    def resolve(self, answer: str) -> str:
        """The answer without its thinking, markup and own list of sources."""
        text = without_thinking(answer)
        if wrapped := _WRAPPED_ANSWER.fullmatch(text):
            text = wrapped[2]
        text = without_markup(masked(with_plain_fences(text)), self._link)
        text = replace_urls(edit_code(text, self._code), self._url)
        text, notes = self._without_source_list(tokenised(text, self.citable))
        # "kg[1]" is a citation if the model listed a source 1, and otherwise may be an index.
        text = NUMBER_IN_BRACKETS.sub(lambda note: _listed(note, notes) or note[0], text)
        text = NUMBER_IN_BRACKETS.sub(_own_number, protect_indexes(text))
        return _BRACKETED.sub(r"\1", text).strip()

    def _code(self, code: str) -> str:
        return replace_urls(code, self._url_in_code)

    def _url_in_code(self, url: str) -> str:
        if url.startswith("docs:") or self._is_held(url):
            return url
        self.removed_from_code.append(url)
        return REMOVED_URL

    def _link(self, label: str, target: str) -> str:
        ids = tokenised(f"[{label.strip('[]')}]", self.citable)
        is_marker = not TOKEN.sub("", ids)
        if not URL.match(target):
            return ids if is_marker else label
        is_placeholder = URL.match(label) or re.fullmatch(rf"[\[^]*\d*\]?|{SOURCES_HEADING}", label)
        if is_marker or is_placeholder:
            return (ids if is_marker else "") + self._url(target)
        return f"{label} {self._url(target)}"

    def _url(self, url: str) -> str:
        address = url.replace("\\", "")
        absolute = address if ":" in address else f"https://{address}"
        if (number := self._numbers.get(canonical(absolute))) is not None:
            return token(str(number))
        return as_code(address) + token(HELD_URL) if self._is_held(address) else token(UNREAD_URL)

    def _is_held(self, url: str) -> bool:
        # To the letter: what `canonical` ignores, such as a fragment, could carry a secret out.
        whole = re.compile(re.escape(url) + r"(?![\w-]|\.\w)")
        return any(
            url in (read.page.url, *read.aliases)
            or url in read.page.links
            or whole.search(read.page.text)
            for read in self._pages
        )

    def _without_source_list(self, text: str) -> tuple[str, dict[str, str]]:
        """The text, and the tokens that the list gave for each of its numbers."""
        kept, entries = self._split_entries(text.split("\n"))
        notes = {
            number[1] or number[2]: "".join(map(token, TOKEN.findall(entry)))
            for entry in entries
            if (number := _ENTRY_NUMBER.match(entry))
        }
        body = re.sub(r"\n\s*\n", "\n\n", "\n".join(kept)).rstrip().removesuffix("\n---")
        listed = TOKEN.findall("".join(entries))
        notes_used = any(_listed(note, notes) for note in NUMBER_IN_BRACKETS.finditer(body))
        if notes_used or TOKEN.search(body):
            listed = [ref for ref in listed if ref not in self.citable and not notes_used]
        return f"{body}\n\n{''.join(map(token, listed))}", notes

    def _split_entries(self, lines: list[str]) -> tuple[list[str], list[str]]:
        kept: list[str] = []
        entries: list[str] = []
        index = 0
        while index < len(lines):
            line, index = lines[index], index + 1
            heading, number = _LIST_HEADING.fullmatch(line), _ENTRY_NUMBER.match(line)
            if heading and not heading[1]:
                rest = (lines[later] for later in range(index, len(lines)))
                listed = list(takewhile(self._is_entry, rest))
                end = index + len(listed)
                # A list that goes on with cited statements is about sources, or Rust's references.
                if end == len(lines) or (any(listed) and not _BULLET.match(lines[end])):
                    entries, index, line = entries + listed, end, ""
            elif heading and TOKEN.search(line) and self._is_entry(heading[1]):
                line = "\n" + "".join(map(token, TOKEN.findall(line))) + "\n"
            elif number and number[1] and (number[0].endswith(":") or TOKEN.search(line)):
                entries.append(line)
                continue
            kept.append(line)
        return kept, entries

    def _is_entry(self, line: str) -> bool:
        """Whether a line under "Sources" names a source, rather than, say, a source of iron."""
        references = TOKEN.findall(line)
        number = _ENTRY_NUMBER.match(line)
        return bool(
            not line.strip()
            or (number and number[1])
            or (_BULLET.match(line) and not references)
            or any("." not in reference for reference in references)
            or _BULLET.sub("", line).lstrip("* ").startswith("\x01")
            or (references and any(r.page.title and r.page.title in line for r in self._pages))
        )


def _listed(note: re.Match[str], notes: dict[str, str]) -> str:
    found = [notes.get(number, "") for number in re.findall(r"\d+", note[1])]
    return "".join(found) if all(found) else ""


def _own_number(note: re.Match[str]) -> str:
    """One number is a footnote; several may as well be a list or an interval."""
    return token(OWN_NUMBER) if note[1].isdigit() and int(note[1]) else as_code(note[0])
