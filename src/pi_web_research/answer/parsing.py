"""From text to the tree: a draft by the research model, or a text that someone else wrote."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from pi_web_research.answer.markdown import AnswerBlock, parse
from pi_web_research.answer.markers import (
    UNCONFIRMED,
    UNJUDGED,
    BadCitation,
    Piece,
    Reference,
    cleaned,
    defuse,
)
from pi_web_research.answer.resolving import CitationResolver, absolute, citation
from pi_web_research.answer.sanitising import safe_code, without_funnel
from pi_web_research.answer.statements import segments_of
from pi_web_research.answer.tree import Answer
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.urls import canonical

_WRAPPED_ANSWER = re.compile(r"(?s)\A(`{3,})(?:markdown|md)\n(.*)\n\1\Z")
# `[label][name]`, `[name][]` and `[name]`, which are links if the text defines the name.
_NAMED_LINK = re.compile(r"\[([^\[\]\n]{1,300})\](?:\[([^\[\]\n]{0,100})\])?")
_FRONT_MATTER = re.compile(r"\A---\n(?:[\w-]+:.*\n(?:[ -].+(?<!--)\n)*)+---\n")
_LOCAL_LINK = re.compile(r"(?:\]\(<?(?!#|mailto:)|<?(?=file:))([^\s>)]+)")
_THOUGHT = r"(?:think(?:ing)?|thoughts?|reasoning|scratchpad)"
_TAG = re.compile(
    rf"<(/?){_THOUGHT}>|\[(/?)(?-i:THINK)\]|◁(/?)think▷|<\|channel\|>(final)<\|message\|>",
    re.IGNORECASE,
)
_MENTIONED_TAG = re.compile(rf"[a-z] <{_THOUGHT}>(?: [a-z]|[.,] )")


def parse_draft(draft: str, pages: Sequence[ReadPage]) -> Answer:
    """What the research model wrote, which cites passages by ids such as `S1.2`."""
    text = without_funnel(_WRAPPED_ANSWER.sub(r"\2", without_thinking(draft)))
    resolver = CitationResolver(pages)
    blocks = resolver.resolve(list(safe_code(parse(text))))
    return Answer(blocks, segments_of(blocks), pages, removed_urls=[*resolver.removed_from_code])


def parse_published(text: str, numbers: Mapping[int, int] | None = None) -> Answer:
    """A report's own `answer` as a tree again. Each `[2]` cites the report's second source.

    Args:
        numbers: For a source's place in the report, the number that its citations are to show.
    """

    def resolved(piece: Piece) -> Piece:
        if piece.kind != "note" or not re.fullmatch(r"\[\d+\]", piece.text):
            return piece
        place = int(piece.value)
        shown = f"[{numbers[place]}]" if numbers and place in numbers else piece.text
        return Piece("citation", shown, piece.text, (Reference(place),))

    blocks = [replace(b, pieces=tuple(map(resolved, b.pieces))) for b in parse(cleaned(text))]
    return Answer(blocks, segments_of(blocks), ())


@dataclass(frozen=True)
class ParsedText:
    """Markdown, parsed once."""

    blocks: Sequence[AnswerBlock]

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


def resolve_text(
    text: ParsedText,
    pages: Sequence[ReadPage],
    failures: Mapping[str, str],
    *,
    numbered: bool = False,
) -> Answer:
    """Someone else's text, once the pages that it names are at hand.

    Args:
        pages: Each with the URLs by which the text names it among its `aliases`.
        failures: Why each other URL could not be read.
        numbered: Whether `[2]` means the page whose number is 2, as in a parent's answer.
    """
    blocks = _TextResolver(pages, failures, numbered=numbered).resolve(text.blocks)
    return Answer(blocks, segments_of(blocks), pages)


class _TextResolver(CitationResolver):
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

    def _unread(self, url: str) -> BadCitation:
        cause = self._failures.get(canonical(absolute(url)))
        return BadCitation(
            f"its source could not be read: {cause}"
            if cause
            else "it cites a page that was not read",
            unread_url=absolute(url),
        )

    def _numbered(self, label: str) -> tuple[Reference | BadCitation, ...]:
        # A list of the writer's own cannot give a number another meaning.
        if label in self._sources:
            return self._sources[label]
        return self._notes.get(label) or (
            BadCitation(f"source {label} names no page that was read"),
        )

    def _resolved(self, pieces: Sequence[Piece]) -> Iterator[Piece]:
        # The writer's word that a figure is calculated is only more words.
        pieces = [
            Piece("prose", each.text)
            if each.kind == "label" and each.text not in (UNCONFIRMED, UNJUDGED)
            else each
            for each in pieces
        ]
        for piece, after in pairwise([*super()._resolved(pieces), Piece("prose", "")]):
            if piece.kind == "prose" and after.cites:  # The label of `[label][1]`.
                piece = Piece("prose", re.sub(r"\[([^\[\]]+)\]\Z", r"\1 ", piece.text))
            if piece.kind in ("markup", "literal") and (local := _LOCAL_LINK.match(piece.text)):
                yield from (
                    piece,
                    citation([BadCitation(f"its source, {local[1]}, is not a web page")]),
                )
                continue
            done = 0
            for link in _NAMED_LINK.finditer(piece.text) if piece.kind == "prose" else ():
                if cites := self._notes.get((link[2] or link[1]).lower()):
                    yield Piece("prose", f"{piece.text[done : link.start()]}{link[1]} ")
                    yield citation(cites)
                    done = link.end()
            yield replace(piece, text=piece.text[done:])


def without_thinking(text: str) -> str:
    """The text without a model's reasoning, even if one of its tags is missing."""
    text = cleaned(text)
    kept: list[str] = []
    start: int | None = 0
    tags = list(_TAG.finditer(_without_code(text))) if _TAG.search(text) else []
    # Within a sentence and never closed, as in "it emits <think> first", it is the subject.
    if tags and _MENTIONED_TAG.match(text, max(tags[-1].start() - 2, 0)):
        tags.pop()
    for tag in tags:
        if any(tag.groups()):
            kept = kept if start is None else []
            start = tag.end()
        elif start is not None:
            kept.append(text[start : tag.start()])
            start = None
    # An unclosed fence among the thoughts hides their closing tag.
    if start is None and (late := list(_TAG.finditer(text))[-1]) and any(late.groups()):
        start = late.end()
    return ("".join(kept) + ("" if start is None else text[start:])).strip()


def _without_code(text: str) -> str:
    return "".join(
        block.before
        + "".join(" " * len(p.text) if p.kind == "code" else p.text for p in block.pieces)
        for block in parse(text)
    )
