"""Turning each way in which an answer cites into a citation of what was read, or a fault."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from pi_web_research.answer.markdown import AnswerBlock
from pi_web_research.answer.markers import (
    BEFORE_VALUE,
    NUMBERS,
    SOURCES_HEADING,
    UNJUDGED,
    URL,
    BadCitation,
    Piece,
    Reference,
    numbers_in,
)
from pi_web_research.answer.sanitising import REMOVED_URL, escaped
from pi_web_research.answer.source_list import label_of, split_sources
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.urls import canonical

Cites = tuple[Reference | BadCitation, ...]

_NO_ID = BadCitation("it cites a number, not a passage id", may_be_copied=True)
_OPENING = re.compile(rf"(?:[(（\[]|\*\*)(?:(?i:see|via|{SOURCES_HEADING})[:：]? ?)?\Z")
_CLOSING = re.compile(r"[)）\]]|\*\*")


class CitationResolver:
    """Resolves the citations of one answer by the subagent."""

    def __init__(self, pages: Sequence[ReadPage]) -> None:
        self._pages = pages
        self._numbers = {canonical(url): read.number for read in pages for url in read.aliases}
        self._numbers |= {canonical(read.page.url): read.number for read in pages}
        self._citable = {Reference(read.number, n) for read in pages for n in (None, *read.shown)}
        self._notes: dict[str, Cites] = {}
        self.removed_from_code: dict[str, None] = {}

    def resolve(self, blocks: Sequence[AnswerBlock]) -> list[AnswerBlock]:
        """The blocks with `citation` pieces, and without the answer's own list of sources."""
        return self.resolve_with(*split_sources(blocks, self._has_title))

    def resolve_with(
        self, kept: Sequence[AnswerBlock], entries: Sequence[AnswerBlock]
    ) -> list[AnswerBlock]:
        """The same, for a text that has been parted from the entries of its list of sources."""
        listed = [(label_of(entry), self._cites_in(entry)) for entry in entries]
        for label, cites in listed:
            if label and cites:
                self._notes[label] = self._notes.get(label, ()) + cites
        uses_notes = any(
            n in self._notes for b in kept for piece in b.pieces for n in _labels(piece)
        )
        kept = [replace(block, pieces=_grouped(self._resolved(block.pieces))) for block in kept]
        # If no note refers to the list, it stands as one citation under the answer. An answer with
        # citations of its own keeps only the list's faults.
        rest = [] if uses_notes else [cite for _, cites in listed for cite in cites]
        if any(piece.cites for block in kept for piece in block.pieces):
            rest = [cite for cite in rest if isinstance(cite, BadCitation)]
        return [*kept, AnswerBlock("paragraph", "\n\n", (citation(rest),))] if rest else kept

    def _cites_in(self, entry: AnswerBlock) -> Cites:
        pieces = self._resolved([piece for piece in entry.pieces if piece.kind in ("url", "id")])
        return tuple(cite for piece in pieces for cite in piece.cites)

    def _resolved(self, pieces: Sequence[Piece]) -> Iterator[Piece]:
        for index, piece in enumerate(pieces):
            if piece.kind == "url":
                yield from self._url(piece)
            elif piece.kind == "id":
                yield self._id(piece)
            elif piece.kind in ("note", "index"):
                yield from self._note(piece, pieces[index - 1].text[-20:] if index else "")
            elif piece.kind in ("code", "literal"):
                text, value = map(self.without_unknown_urls, (piece.text, piece.value))
                yield replace(piece, text=text, value=value)
            elif piece.kind == "label":
                yield Piece("label", escaped(piece.value))
                yield from (Piece("prose", " "), self._id(piece)) if piece.cites else ()
            else:
                yield piece

    def _id(self, piece: Piece) -> Piece:
        if piece.text.startswith("S") and piece.cites[0] not in self._citable:
            return Piece("prose", piece.text)  # With no brackets, it may be a table's name.
        return citation(map(self.checked, piece.cites))

    def checked(self, cite: Reference | BadCitation) -> Reference | BadCitation:
        """The citation, or a fault if it names nothing that was shown."""
        if isinstance(cite, BadCitation) or cite in self._citable:
            return cite
        kind = "read page" if cite.passage is None else "passage that was shown"
        return BadCitation(f"{cite} is not a {kind}")

    def _note(self, piece: Piece, before: str) -> Iterator[Piece]:
        """`a[1]`, `[1, 2]` and "it returns [1]" may be data, so they cite only a known source."""
        labels = _labels(piece)
        if all(map(self._is_known, labels)) or self._is_mark(piece, labels, before):
            if piece.kind == "index":
                yield Piece("prose", piece.text.removesuffix(piece.value))
            yield citation(cite for label in labels for cite in self._numbered(label))
        else:
            yield Piece("literal", piece.text, piece.text)

    def _is_mark(self, piece: Piece, labels: list[str], before: str) -> bool:
        """Whether a number that names no known source is still meant to cite one."""
        is_footnote = piece.kind == "note" and len(labels) == 1 and piece.value != "0"
        return is_footnote and not BEFORE_VALUE.search(before)

    def _is_known(self, label: str) -> bool:
        return label in self._notes or isinstance(self._numbered(label)[0], Reference)

    def _numbered(self, label: str) -> Cites:
        return self._notes.get(label, (_NO_ID,))

    def _url(self, piece: Piece) -> Iterator[Piece]:
        url = piece.value
        if piece.text.startswith(("](", "</")):
            yield Piece("prose", " ")
        if number := self._numbers.get(canonical(absolute(url))):
            yield citation([Reference(number)])
            return
        if self.is_held(url) and not url.startswith("file:"):  # A path may name the user.
            yield Piece("literal", url, url)
        yield citation([self._unread(url)])

    def _unread(self, url: str) -> BadCitation:
        return BadCitation("it cites a page that was not read", self.is_held(url), absolute(url))

    def without_unknown_urls(self, code: str) -> str:
        """The code, without any URL that no read page holds."""

        def kept(url: re.Match[str]) -> str:
            if url[0].startswith("docs:") or self.is_held(url[0]):
                return url[0]
            self.removed_from_code[url[0]] = None
            return REMOVED_URL

        return URL.sub(kept, code)

    def is_held(self, url: str) -> bool:
        """Whether a read page has the URL to the letter. Even a fragment could carry a secret."""
        whole = re.compile(re.escape(url) + r"(?![\w-]|\.\w)")
        return any(
            url in (read.page.url, *read.aliases)
            or url in read.page.links
            or whole.search(read.page.text)
            for read in self._pages
        )

    def _has_title(self, text: str) -> bool:
        return any(read.page.title and read.page.title in text for read in self._pages)


def absolute(url: str) -> str:
    """The address that a writer means by `www.example.com`."""
    return url if re.match(r"(?i)docs:|[a-z]+:(?!\d)", url) else f"https://{url}"


def _labels(piece: Piece) -> list[str]:
    """The sources that a note names: `[1, 3-5]` names four."""
    if piece.kind not in ("note", "index"):
        return []
    is_numeric = piece.kind == "index" or re.fullmatch(NUMBERS, piece.value)
    return numbers_in(piece.value) if is_numeric else [piece.value]


def citation(cites: Iterable[Reference | BadCitation]) -> Piece:
    """A piece that cites each of these once."""
    return Piece("citation", "", cites=tuple(dict.fromkeys(cites)))


def _grouped(pieces: Iterable[Piece]) -> tuple[Piece, ...]:
    """The pieces with neighbouring citations as one, and without the brackets around them."""
    out = [Piece("prose", "")]  # Prose and other pieces take turns.
    for piece in pieces:
        if piece.kind in ("prose", "markup"):
            text = out[-1].text + (piece.text if piece.kind == "prose" else piece.value)
            out[-1] = Piece("prose", text)
        elif piece.kind == "label" and piece.text == UNJUDGED:  # Only the check may say so.
            out[-1] = Piece("prose", out[-1].text.removesuffix(" "))
        elif piece.cites and out[1:] and out[-2].cites and not out[-1].text.strip(",; "):
            out[-2:] = [citation(out[-2].cites + piece.cites), Piece("prose", "")]
        else:
            out += [piece, Piece("prose", "")]
    for index in range(1, len(out), 2):
        before, after = out[index - 1].text, out[index + 1].text
        opening, closing = _OPENING.search(before[-40:]), _CLOSING.match(after)
        if out[index].cites and opening and closing:
            out[index - 1] = Piece("prose", before.removesuffix(opening[0]))
            out[index + 1] = Piece("prose", after[closing.end() :])
    return tuple(piece for piece in out if piece.text or piece.cites)
