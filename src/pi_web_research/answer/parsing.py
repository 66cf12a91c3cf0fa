"""From text to the tree: a draft by the research model, or a text that someone else wrote."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

from pi_web_research.answer.citation_styles import with_standard_citations
from pi_web_research.answer.markdown import AnswerBlock, parse, without_code
from pi_web_research.answer.markers import (
    BEFORE_VALUE,
    NAMES_NO_SOURCE,
    UNCONFIRMED,
    UNJUDGED,
    URL,
    BadCitation,
    Piece,
    Reference,
    cleaned,
    defuse,
)
from pi_web_research.answer.resolving import CitationResolver, Cites, absolute, citation
from pi_web_research.answer.sanitising import safe_code, without_funnel
from pi_web_research.answer.source_list import label_of
from pi_web_research.answer.statements import Segment, segments_of
from pi_web_research.answer.tree import Answer
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.urls import canonical

_WRAPPED_ANSWER = re.compile(r"(?s)\A(`{3,})(?:markdown|md)\n(.*)\n\1\Z")
_FRONT_MATTER = re.compile(
    r"(?m)\A(---|\+\+\+)\n(?=(?:#.*\n)*+[\w-]++ ?[:=])(?:(?:[\w-]++ ?[:=]|[ #\[\]]|- |$).*\n)++\1\n"
)
_LOCAL_LINK = re.compile(r"(?:\]\(<?(?!#|mailto:)|<?(?=file:))([^\s>)]+)")
_BEFORE_LIST = re.compile(r"(?i)(?:\b(?:in|as|be|range|interval|list|array|shape|vector)|:) ?\Z")
# In characters. What is dropped between two words of a statement, such as a link, is shorter.
_LONGEST_MARK = 5_000
_ENTRY_CHARS = 60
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
        numbers: For a source's place in the report, the number that its citations are to show. If
            this is given, no other number is a citation.
    """

    def resolved(piece: Piece) -> Piece:
        if piece.kind != "note" or not re.fullmatch(r"\[\d+\]", piece.text):
            return piece
        place = int(piece.value)
        if numbers is not None and place not in numbers:
            return piece
        shown = f"[{numbers[place]}]" if numbers else piece.text
        return Piece("citation", shown, piece.text, (Reference(place),))

    blocks = [replace(b, pieces=tuple(map(resolved, b.pieces))) for b in parse(cleaned(text))]
    return Answer(blocks, segments_of(blocks), ())


@dataclass(frozen=True)
class ParsedText:
    """Someone else's Markdown, parsed once, with every style of citation in one form."""

    blocks: Sequence[AnswerBlock]
    entries: Sequence[AnswerBlock]
    """Its footnotes, and the entries of its lists of sources."""
    lines: Sequence[str]
    """Its lines as an editor numbers them, without their control characters."""

    @property
    def urls(self) -> list[str]:
        """Each page that it links outside code, once and in order. Not all need be HTTP(S)."""
        pieces = (piece for block in (*self.blocks, *self.entries) for piece in block.pieces)
        urls: dict[str, str] = {}
        for url in dict.fromkeys(absolute(p.value) for p in pieces if p.kind == "url"):
            urls.setdefault(canonical(url), url)
        return list(urls.values())


def parse_text(text: str, base: str | None = None) -> ParsedText:
    """Parse a text. A long one takes a while, so call this in a thread.

    Args:
        base: The text's own address. With none, a relative link is a citation that fails.
    """
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    text = _FRONT_MATTER.sub(lambda matter: "\n" * matter[0].count("\n"), text)
    lines = [cleaned(line) for line in text.split("\n")]
    blocks = list(safe_code(parse("\n".join(lines).rstrip("\n"))))
    return ParsedText(*with_standard_citations(blocks, base), lines)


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
    resolver = _TextResolver(text, pages, failures, numbered=numbered)
    blocks = resolver.resolve_with(text.blocks, text.entries)
    segments = segments_of(blocks)
    _number_lines(segments, text.lines)
    return Answer(blocks, segments, pages)


def _number_lines(segments: Sequence[Segment], lines: Sequence[str]) -> None:
    """Give each segment its line. Its marks are gone, so it is found again by its words."""
    source, ends = "\n".join(lines), list(accumulate(len(line) + 1 for line in lines))
    starts = sorted({len(source), *(segment.block.start for segment in segments)})
    at = 0
    for segment in segments:
        at = max(at, segment.block.start)
        places = []
        block_end = starts[min(bisect_right(starts, segment.block.start), len(starts) - 1)]
        # The address of a page that was not read is shown in our spelling, or comes from a note.
        own = (p.text for p in segment.pieces if p.kind != "literal" or not URL.match(p.text))
        for word in re.findall(r"\w+", "".join(own)):
            if (found := source.find(word, at, min(block_end, at + _LONGEST_MARK))) >= 0:
                places.append(found)
                at = found + len(word)
        segment.line = bisect_right(ends, places[0] if places else at) + 1


class _TextResolver(CitationResolver):
    """The writer knew no passage ids, and its URLs are its own to show."""

    def __init__(
        self,
        text: ParsedText,
        pages: Sequence[ReadPage],
        failures: Mapping[str, str],
        *,
        numbered: bool,
    ) -> None:
        super().__init__(pages)
        self._failures = {canonical(url): cause for url, cause in failures.items()}
        self._sources = {str(read.number): (Reference(read.number),) for read in pages if numbered}
        self._entries = {label_of(each): each for each in reversed(text.entries) if label_of(each)}

    def is_held(self, url: str) -> bool:
        return True

    def _unread(self, url: str) -> BadCitation:
        cause = self._failures.get(canonical(absolute(url)))
        return BadCitation(
            f"its source could not be read: {cause}"
            if cause
            else "it cites a page that was not read",
            unread_url=absolute(url),
        )

    def _numbered(self, label: str) -> Cites:
        # A list of the writer's own cannot give a number another meaning.
        if label in self._sources:
            return self._sources[label]
        if cites := self._notes.get(label):
            # An entry may give both a DOI and a copy, and either will do.
            return tuple(cite for cite in cites if isinstance(cite, Reference)) or cites
        if entry := self._entries.get(label):
            words = "".join(piece.text for piece in entry.pieces if piece.kind != "note")
            name = one_line(words.replace("*", "").strip(":. "), _ENTRY_CHARS)
            return (BadCitation(f"its source, “{name}”, has no link or DOI", may_be_copied=True),)
        if self._sources:
            return (BadCitation(f"source {label} names no page that was read"),)
        return (BadCitation(f"its mark {NAMES_NO_SOURCE}: the text lists no source {label}"),)

    def _is_mark(self, piece: Piece, labels: list[str], before: str) -> bool:
        if piece.text.startswith("[^"):
            return True
        if piece.kind == "index":
            return bool(self._entries) and "0" not in labels
        is_ascending = all(len(a) < len(b) or a < b for a, b in pairwise(labels))
        is_value = BEFORE_VALUE.search(before) or (labels[1:] and _BEFORE_LIST.search(before))
        return is_ascending and "0" not in labels and not is_value

    def _resolved(self, pieces: Sequence[Piece]) -> Iterator[Piece]:
        for piece in super()._resolved(list(map(_as_words, pieces))):
            yield piece
            if piece.kind in ("markup", "literal") and (local := _LOCAL_LINK.match(piece.text)):
                yield citation([BadCitation(f"its source, {local[1]}, is not a web page")])


def _as_words(piece: Piece) -> Piece:
    """What looks like a passage id is only words, and so is the writer's own "(calculated)"."""
    is_label = piece.kind == "label" and piece.text not in (UNCONFIRMED, UNJUDGED)
    return Piece("prose", defuse(piece.text)) if is_label or piece.kind == "prose" else piece


def without_thinking(text: str) -> str:
    """The text without a model's reasoning, even if one of its tags is missing."""
    text = cleaned(text)
    kept: list[str] = []
    start: int | None = 0
    tags = list(_TAG.finditer(without_code(parse(text)))) if _TAG.search(text) else []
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
