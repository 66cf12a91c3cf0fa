"""Links that send the reader elsewhere, as "See also" does, and are the source of nothing."""

import re
from collections.abc import Sequence
from functools import cache

from pi_web_research.answer.markers import BadCitation, Piece
from pi_web_research.answer.parsing import ParsedText, resolve_text
from pi_web_research.answer.statements import Segment
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.urls import canonical

_FURTHER = (
    r"see also|(?:further|more|additional|related|recommended|suggested|useful|external|other) "
    r"(?:reading|information|info|details|resources|links|pages|topics|articles|docs|guides)"
    r"|(?:read|learn|find out) more|related|next steps?|what'?s next|(?:table of )?contents"
    r"|siehe auch|weitere informationen|voir aussi|en savoir plus|véase también|ver también"
    r"|veja também|vedi anche|zie ook|см\. также|参见|另请参阅|関連項目"
)
_TITLE = re.compile(rf"(?i)\W*+(?:{_FURTHER}|resources|links)\W*+")
# The patterns see a sentence with this character in place of each link's label.
_LINK = "\x01"
_LABEL = re.compile(r"\[([^\[\]]++)\]\(")
_SEE = (
    r"(?:(?:you can|please|also) )*(?:see|refer to|consult|check out|visit|read|learn more"
    r"|siehe|voir|véase|veja|vedi|zie|см\.|参见|请参阅)"
)
# "See the guide for details" points, and "See the guide, which says that…" claims.
_TARGET = (
    rf":?(?: \w++){{0,4}}? ?(?:{_LINK}(?:\W*+(?:and |or )?{_LINK})*+(?: [a-z]++)?"
    r"(?: (?:for|to|on|about|in|if) .*)?)?\W*+"
)
_POINTS = re.compile(
    rf"(?i)[^\w{_LINK}]*+(?:(?:note|tip)\W++)?(?:"
    rf"(?:{_FURTHER}|next|previous|up|back) ?[:：].*"
    rf"|(?:(?:for|to|if) [^,]{{1,80}}?,? )?{_SEE}{_TARGET}"
    rf"|(?:{_FURTHER}|back to)(?: (?:is|are|can be|on|about) [^{_LINK}]{{0,40}})?{_TARGET})"
)
_MAY_POINT = re.compile(rf"(?i){_SEE}|{_FURTHER}|resources|links|next|previous|up ?[:：]|back")
# "It weighs 47 kg. See the data sheet." names the figure's source, as "See also" does not.
_NAMES_A_SOURCE = re.compile(r"(?i)\W*+(?:see|siehe|voir|véase) (?!also|auch|aussi|también|.*more)")
_LINK_ALONE = re.compile(r"\W*?\[[^\]]*+(?<![.!?。])\]\([^\n]*?\)[*_\s→»]*+")
_OWN_PAGE = re.compile(r"(?i)docs:.*\.(?:md|mdx|markdown|rst)")
# A sentence that quotes or attributes cites the page of the docs that it links.
_RELIES_ON_LINK = re.compile(
    r'(?i)["“«]|\b(?:according|per|says?|said|states?|shows?|reports?|found|source|laut|selon)\b'
)


def set_aside_pointers(text: ParsedText, segments: Sequence[Segment]) -> set[Segment]:
    """The segments that only point to another page. They stop covering their neighbours."""
    blocks = {block.start: block for block in text.blocks if block.kind != "row"}
    labels = cache(lambda start: _LABEL.findall(blocks[start].text))
    own_labels = cache(lambda start: _own_pages_labels(blocks[start].pieces))
    pointers: set[Segment] = set()
    sources: set[Segment] = set()  # Those that still cover a figure before them.
    is_under_title = False
    for segment in segments:
        start = segment.block.start
        if segment.block.kind == "heading":
            is_under_title = bool(_TITLE.fullmatch(segment.words))
        if not segment.cites:
            continue
        is_listed = is_under_title or _TITLE.fullmatch(segment.subject)
        if is_listed and (start not in blocks or _is_entry(segment, labels(start))):
            pointers.add(segment)
        elif start in blocks and not segment.only_cites:
            is_alone = len(labels(start)) == 1 and _LINK_ALONE.fullmatch(blocks[start].text)
            if is_alone or _points(segment.words, labels(start)):
                pointers.add(segment)
            elif _is_cross_reference(segment, own_labels(start)):
                pointers.add(segment)
                sources.add(segment)
    sources |= {pointer for pointer in pointers if _NAMES_A_SOURCE.match(pointer.words)}
    for segment in segments:
        if any(cover in pointers for cover in segment.covered_by):
            kept = sources if re.search(r"\d", segment.words) else set()
            covers = (each for each in segment.covered_by if each in kept or each not in pointers)
            segment.covered_by = list(covers)
    return pointers


def _own_pages_labels(pieces: Sequence[Piece]) -> list[str]:
    """The words of a block's sentences that link to other pages of the same docs."""
    labels, opening = [], 0
    for index, piece in enumerate(pieces):
        if (piece.kind, piece.text) == ("markup", "["):
            opening = index + 1
        elif piece.text.startswith("](") and _OWN_PAGE.fullmatch(piece.value):
            labels.append(one_line("".join(each.text for each in pieces[opening:index])))
    return labels


def _is_cross_reference(segment: Segment, labels: Sequence[str]) -> bool:
    """As in "It reads the same [settings](settings.md)", where the link only explains a term."""
    prose = _without_labels(segment.words, labels)
    has_figure = re.search(r"\d", _without_labels(segment.words, ()))
    is_all_linked = prose.count(_LINK) >= len(segment.cites)
    return is_all_linked and not (has_figure or _RELIES_ON_LINK.search(prose))


def _is_entry(segment: Segment, labels: Sequence[str]) -> bool:
    """Whether it names a page in a list of links. "More details" may also head cited facts."""
    words = _without_labels(segment.words, labels)
    opens_with_link = re.match(rf"[^\w{_LINK}]*+(?:{_LINK}|\Z)", words)
    is_item = segment.block.kind == "item" and not re.search(r"\d", words)
    return bool(opens_with_link or is_item or segment.only_cites)


def _without_labels(words: str, labels: Sequence[str]) -> str:
    for label in labels:
        words = words.replace(one_line(label), _LINK, 1)
    return re.sub(r" ?`[^`]*+`", "", words)  # A link that was not read shows its address so.


def _points(words: str, labels: Sequence[str]) -> bool:
    """Whether a sentence only tells where to look. One with a figure of its own does more."""
    if not _MAY_POINT.search(words):
        return False
    words = _without_labels(words, labels)
    return not re.search(r"\d", words) and bool(_POINTS.fullmatch(words))


def cited_urls(text: ParsedText) -> list[str]:
    """The text's `urls`, without those that it only points to."""
    if not any(
        _MAY_POINT.search(b.text) or _LINK_ALONE.fullmatch(b.text) or _own_pages_labels(b.pieces)
        for b in text.blocks
        if b.kind not in ("row", "code")
    ):
        return text.urls  # A long table need not be divided into statements twice.
    segments = resolve_text(text, [], {}).segments
    pointers = set_aside_pointers(text, segments)
    others = [segment for segment in segments if segment not in pointers]
    citing = {*others, *(cover for segment in others for cover in segment.covered_by)}
    unneeded = _urls_of(pointers) - _urls_of(citing)
    return [url for url in text.urls if canonical(url) not in unneeded]


def _urls_of(segments: set[Segment]) -> set[str]:
    cites = (cite for segment in segments for cite in segment.cites)
    urls = {cite.unread_url for cite in cites if isinstance(cite, BadCitation)}
    return {canonical(url) for url in urls if url}
