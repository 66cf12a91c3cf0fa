"""Turning each way in which an answer cites into a citation of what was read, or a fault."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from pi_web_research.citations.markdown import Block
from pi_web_research.citations.markers import (
    SOURCES_HEADING,
    URL,
    Fault,
    Piece,
    Reference,
)
from pi_web_research.citations.sanitising import REMOVED_URL
from pi_web_research.citations.source_list import label_of, split_sources
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.urls import canonical

Cites = tuple[Reference | Fault, ...]

_NOT_READ = "it cites a page that was not read"
_NO_ID = Fault("it cites a number, not a passage id", may_be_copied=True)
_OPENING = re.compile(rf"(?:[(（\[]|\*\*)(?:(?i:see|via|{SOURCES_HEADING})[:：]? ?)?\Z")
_CLOSING = re.compile(r"[)）\]]|\*\*")
# After these, a number in brackets is a value.
_BEFORE_VALUE = re.compile(r"(?:=|\b(?:is|are|of|to|returns?|gives?)) ?\Z")


class Resolver:
    """Resolves the citations of one answer by the subagent."""

    def __init__(self, pages: Sequence[ReadPage]) -> None:
        self._pages = pages
        self._numbers = {canonical(url): read.number for read in pages for url in read.aliases}
        self._numbers |= {canonical(read.page.url): read.number for read in pages}
        self._citable = {Reference(read.number, n) for read in pages for n in (None, *read.shown)}
        self._notes: dict[str, Cites] = {}
        self.removed_from_code: list[str] = []

    def resolve(self, blocks: Sequence[Block]) -> list[Block]:
        """The blocks with `citation` pieces, and without the answer's own list of sources."""
        kept, entries = split_sources(blocks, self._has_title)
        listed = [(label_of(entry), self._cites_in(entry)) for entry in entries]
        self._notes = {label: cites for label, cites in listed if label and cites}
        uses_notes = any(self._listed(piece) for block in kept for piece in block.pieces)
        kept = [replace(block, pieces=_grouped(self._resolved(block.pieces))) for block in kept]
        # A list that nothing refers to is all that the answer cites, or else can only add faults.
        rest = [] if uses_notes else [cite for _, cites in listed for cite in cites]
        if any(piece.cites for block in kept for piece in block.pieces):
            rest = [cite for cite in rest if isinstance(cite, Fault)]
        return [*kept, Block("paragraph", "\n\n", (_citation(rest),))] if rest else kept

    def _cites_in(self, entry: Block) -> Cites:
        pieces = self._resolved([piece for piece in entry.pieces if piece.kind in ("url", "id")])
        return tuple(cite for piece in pieces for cite in piece.cites)

    def _resolved(self, pieces: Sequence[Piece]) -> Iterator[Piece]:
        for index, piece in enumerate(pieces):
            if piece.kind == "url":
                yield from self._url(piece)
            elif piece.kind == "id":
                yield self._id(piece)
            elif piece.kind in ("note", "index"):
                yield from self._note(piece, pieces[index - 1].text[-10:] if index else "")
            elif piece.kind in ("code", "literal"):
                text, value = (URL.sub(self._url_in_code, s) for s in (piece.text, piece.value))
                yield replace(piece, text=text, value=value)
            else:
                yield piece

    def _id(self, piece: Piece) -> Piece:
        if piece.text.startswith("S") and piece.cites[0] not in self._citable:
            return Piece("prose", piece.text)  # With no brackets, it may be a table's name.
        return _citation(
            cite
            if cite in self._citable
            else Fault(f"{cite} is not a {'passage that was shown' if cite[1] else 'read page'}")
            for cite in piece.cites
        )

    def _note(self, piece: Piece, before: str) -> Iterator[Piece]:
        """One number is a footnote; several may as well be a list or an interval."""
        if cites := self._listed(piece):
            word = piece.text.removesuffix(piece.value) if piece.kind == "index" else ""
            yield from (Piece("prose", word), _citation(cites))
        elif piece.value.isdigit() and int(piece.value) and not _BEFORE_VALUE.search(before):
            yield _citation([_NO_ID])
        else:
            yield Piece("literal", piece.text, piece.text)

    def _listed(self, piece: Piece) -> Cites:
        """What the answer's own list gives for a note's numbers, if it gives them all."""
        numbers = re.findall(r"\d+", piece.value) if piece.kind in ("note", "index") else []
        found = [self._notes.get(number, ()) for number in numbers]
        return tuple(cite for cites in found for cite in cites) if all(found) else ()

    def _url(self, piece: Piece) -> Iterator[Piece]:
        url = piece.value
        if piece.text.startswith("]("):
            yield Piece("prose", " ")
        if number := self._numbers.get(canonical(url if ":" in url else f"https://{url}")):
            yield _citation([Reference(number)])
            return
        if is_held := self._is_held(url):
            yield Piece("literal", url, url)
        yield _citation([Fault(_NOT_READ, may_be_copied=is_held)])

    def _url_in_code(self, url: re.Match[str]) -> str:
        if url[0].startswith("docs:") or self._is_held(url[0]):
            return url[0]
        if url[0] not in self.removed_from_code:
            self.removed_from_code.append(url[0])
        return REMOVED_URL

    def _is_held(self, url: str) -> bool:
        # To the letter: what `canonical` ignores, such as a fragment, could carry a secret out.
        whole = re.compile(re.escape(url) + r"(?![\w-]|\.\w)")
        return any(
            url in (read.page.url, *read.aliases)
            or url in read.page.links
            or whole.search(read.page.text)
            for read in self._pages
        )

    def _has_title(self, text: str) -> bool:
        return any(read.page.title and read.page.title in text for read in self._pages)


def _citation(cites: Iterable[Reference | Fault]) -> Piece:
    return Piece("citation", "", cites=tuple(dict.fromkeys(cites)))


def _grouped(pieces: Iterable[Piece]) -> tuple[Piece, ...]:
    """The pieces with neighbouring citations as one, and without the brackets around them."""
    out = [Piece("prose", "")]  # Prose and other pieces take turns.
    for piece in pieces:
        if piece.kind in ("prose", "markup"):
            text = out[-1].text + (piece.text if piece.kind == "prose" else piece.value)
            out[-1] = Piece("prose", text)
        elif piece.cites and out[1:] and out[-2].cites and not out[-1].text.strip(",; "):
            out[-2:] = [_citation(out[-2].cites + piece.cites), Piece("prose", "")]
        else:
            out += [piece, Piece("prose", "")]
    for index in range(1, len(out), 2):
        before, after = out[index - 1].text, out[index + 1].text
        opening, closing = _OPENING.search(before[-40:]), _CLOSING.match(after)
        if out[index].cites and opening and closing:
            out[index - 1] = Piece("prose", before.removesuffix(opening[0]))
            out[index + 1] = Piece("prose", after[closing.end() :])
    return tuple(piece for piece in out if piece.text or piece.cites)
