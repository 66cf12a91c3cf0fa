"""Checking what someone else wrote: against the pages that it links, or against stored quotes."""

import asyncio
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import pairwise

from pi_web_research.citations.answers.markdown import Block, parse
from pi_web_research.citations.answers.markers import (
    UNCONFIRMED,
    Fault,
    Piece,
    Reference,
    cleaned,
    defuse,
)
from pi_web_research.citations.answers.resolving import Resolver, absolute, citation
from pi_web_research.citations.answers.sanitising import safe_code
from pi_web_research.citations.answers.statements import Segment, segments_of
from pi_web_research.citations.check import claims_of
from pi_web_research.citations.checked import Checked, assemble
from pi_web_research.citations.quotes import page_of_quotes
from pi_web_research.citations.rules.background import Background
from pi_web_research.citations.rules.claims import Claim
from pi_web_research.citations.rules.evidence import Sentence
from pi_web_research.citations.verdicts import Judge, check_claims, check_claims_now
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.report import Quote, Source, Statement
from pi_web_research.types.urls import canonical

# `[label][name]`, `[name][]` and `[name]`, which are links if the text defines the name.
_NAMED_LINK = re.compile(r"\[([^\[\]\n]{1,300})\](?:\[([^\[\]\n]{0,100})\])?")
_FRONT_MATTER = re.compile(r"\A---\n(?:[\w-]+:.*\n(?:[ -].+(?<!--)\n)*)+---\n")
_LOCAL_LINK = re.compile(r"(?:\]\(<?(?!#|mailto:)|<?(?=file:))([^\s>)]+)")
# A statement repeats another if it has this share of its terms.
_REPEATS = 0.8


@dataclass(frozen=True)
class ParsedText:
    """Markdown, parsed once."""

    blocks: Sequence[Block]

    @property
    def urls(self) -> list[str]:
        """Each page that it links outside code, once and in order. Not all need be HTTP(S)."""
        found = (
            absolute(p.value) for block in self.blocks for p in block.pieces if p.kind == "url"
        )
        urls: dict[str, str] = {}
        for url in found:
            urls.setdefault(canonical(url), url)
        return list(urls.values())


def parse_text(text: str) -> ParsedText:
    """Parse a text. A long one takes a while, so call this in a thread."""
    return ParsedText(list(safe_code(parse(_FRONT_MATTER.sub("", cleaned(text)).strip("\n")))))


async def check_text(
    text: ParsedText,
    pages: Sequence[ReadPage],
    *,
    today: date,
    failures: Mapping[str, str] | None = None,
    for_uncited: Sequence[int] = (),
    judge: Judge | None = None,
) -> Checked:
    """Check each statement against the whole of the pages that it links.

    Args:
        pages: Each with the URLs by which the text names it among its `aliases`.
        failures: Why each other URL could not be read.
        for_uncited: The numbers of the pages against which uncited statements are checked.
    """
    resolver = _TextResolver(pages, failures or {}, numbered=False)
    claims = await asyncio.to_thread(_claims, text, resolver)
    earlier: dict[int, list[int]] = {}  # The pages that each block has cited so far.
    for segment, claim in claims.items():
        cited = earlier.setdefault(id(segment.block), [])
        cited += [reference.page for reference in claim.references if reference.page not in cited]
        # People link a source once, and go on from it.
        if claim.meaning or claim.figures:
            claim = _held_to(claim, [*for_uncited, *(cited if claim.figures else ())])
        claims[segment] = claim
    background = Background("", today)
    findings = await check_claims(list(claims.values()), pages, background, judge, whole_pages=True)
    return await asyncio.to_thread(assemble, dict(zip(claims, findings, strict=True)), pages)


def check_against_quotes(
    text: ParsedText,
    sources: Sequence[Source],
    *,
    today: date,
    goal: str = "",
    earlier: Sequence[Statement] = (),
) -> Checked:
    """Check a text whose `[n]` is a `Source.number`, with the sources' quotes as its evidence.

    The sources have one number each, which is also that of their `ReadPage` in the result. What
    repeats an `earlier` statement that was unconfirmed or calculated keeps that verdict.
    """
    numbered = {source.number or n: source for n, source in enumerate(sources, 1)}
    pages = [ReadPage(number, page_of_quotes(source)) for number, source in numbered.items()]
    claims = _claims(text, _TextResolver(pages, {}, numbered=True))
    background = Background(goal, today)
    settled = [(Claim(s.text), s) for s in earlier if s.verdict in ("unconfirmed", "calculated")]
    for segment, claim in claims.items():
        claim = _held_to(claim, list(numbered)) if background.in_need(claim) else claim
        claims[segment] = _as_before(claim, settled)
    findings = check_claims_now(list(claims.values()), pages, background)

    def stored(sentence: Sentence) -> Quote:
        section = sentence.section
        return numbered[section.page.read.number].quotes[section.passage.number - 1]

    return assemble(dict(zip(claims, findings, strict=True)), pages, quote=stored)


def _claims(text: ParsedText, resolver: Resolver) -> dict[Segment, Claim]:
    return claims_of(segments_of(resolver.resolve(text.blocks)))


def _held_to(claim: Claim, pages: Sequence[int]) -> Claim:
    if claim.references or claim.faults:
        return claim
    return replace(claim, references=tuple(map(Reference, pages)))


def _as_before(claim: Claim, settled: Sequence[tuple[Claim, Statement]]) -> Claim:
    numbers = {number for each in claim.figures for number in each.figure.numbers}
    for other, statement in settled:
        has_figures = all(each.figure.numbers & numbers for each in other.figures)
        shared, fewest = other.terms & claim.terms, min(len(other.terms), len(claim.terms))
        if not has_figures or not shared or len(shared) < _REPEATS * fewest:
            continue
        if statement.verdict == "unconfirmed":
            return replace(claim, references=(), faults=("the research did not confirm it",))
        known = {number for each in other.figures for number in each.figure.numbers}
        if other.figures and all(each.figure.numbers & known for each in claim.figures):
            claim = replace(claim, is_calculated=True)
    return claim


class _TextResolver(Resolver):
    """The writer knew no passage ids, and its URLs are its own to show."""

    def __init__(
        self, pages: Sequence[ReadPage], failures: Mapping[str, str], *, numbered: bool
    ) -> None:
        super().__init__(pages)
        self._failures = {canonical(url): cause for url, cause in failures.items()}
        self._sources = {str(read.number): (Reference(read.number),) for read in pages if numbered}

    def is_held(self, url: str) -> bool:
        return True

    def _id(self, piece: Piece) -> Piece:
        return Piece("prose", defuse(piece.text))

    def _unread(self, url: str) -> Fault:
        cause = self._failures.get(canonical(absolute(url)))
        return Fault(
            f"its source could not be read: {cause}"
            if cause
            else "it cites a page that was not read"
        )

    def _numbered(self, label: str) -> tuple[Reference | Fault, ...]:
        # A list of the writer's own cannot give a number another meaning.
        if label in self._sources:
            return self._sources[label]
        return self._notes.get(label) or (Fault(f"source {label} names no page that was read"),)

    def _resolved(self, pieces: Sequence[Piece]) -> Iterator[Piece]:
        # The writer's word that a figure is calculated is only more words.
        pieces = [
            Piece("prose", each.text) if each.kind == "label" and each.text != UNCONFIRMED else each
            for each in pieces
        ]
        for piece, after in pairwise([*super()._resolved(pieces), Piece("prose", "")]):
            if piece.kind == "prose" and after.cites:  # The label of `[label][1]`.
                piece = Piece("prose", re.sub(r"\[([^\[\]]+)\]\Z", r"\1 ", piece.text))
            if piece.kind in ("markup", "literal") and (local := _LOCAL_LINK.match(piece.text)):
                yield from (piece, citation([Fault(f"its source, {local[1]}, is not a web page")]))
                continue
            done = 0
            for link in _NAMED_LINK.finditer(piece.text) if piece.kind == "prose" else ():
                if cites := self._notes.get((link[2] or link[1]).lower()):
                    yield Piece("prose", f"{piece.text[done : link.start()]}{link[1]} ")
                    yield citation(cites)
                    done = link.end()
            yield replace(piece, text=piece.text[done:])
