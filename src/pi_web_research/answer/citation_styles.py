"""The ways in which people and chatbots cite, respelled as the links and notes that we resolve."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple
from unicodedata import normalize
from urllib.parse import quote, urljoin

from pi_web_research.answer.markdown import AnswerBlock, inline
from pi_web_research.answer.markers import (
    AUTHOR_YEAR_ENTRY,
    NAMES_NO_SOURCE,
    NOTE,
    NUMBERS,
    SOURCES_HEADING,
    URL,
    YEAR,
    BadCitation,
    Piece,
    is_exponent,
    numbers_in,
)
from pi_web_research.answer.source_list import label_of, split_sources
from pi_web_research.text.numerals import MONTHS
from pi_web_research.text.stopwords import stopwords_of
from pi_web_research.text.words import fold

# The patterns see a block as one string, in which each piece that is not prose is this character.
_OTHER = "\x01"
# They see any gap as one space, be it a wrapped line or the no-break space of "p. 4".
_GAP = re.compile(r"\s(?:\s|(?<=\n)>)*+")
_Respelling = Callable[[re.Match[str]], list[Piece] | None]

# `[name]: target "title"`, and its uses: `[label][name]`, `[name][]` and `[name]`.
_LINK_DEFINITION = re.compile(
    r"""\[([^\[\]^]++)\]:\s*+<?(?=\S*?(?:[/#]|\.\w))([^\s>]++)>?(?:\s++["'(].*)?"""
)
_NAMED_LINK = re.compile(
    r"(?<!\\)\[(?!\^|\d{1,3}\])([^\[\]]{1,300}+)\](?:\[([^\[\]\n]{0,100}+)\]|(?![(:]))"
)
_LINK_TARGET = re.compile(r"\]\(\s*+(?:<([^>]++)>|((?:[^\s()]|\([^\s()]*+\))++))")

_PAGES = r"(?:[,:] ?(?:(?:pp?|S|ch|chap|para|sec|fig|table)\.? ?|§ ?)\w[\w ,.–-]{0,15})"
_WORD = rf"(?:{SOURCES_HEADING}|(?i:cite|see|refs?|notes?|fn|doc|document|web|post))"
# `[cite: 1, 2]`, `[Source 1]`, `(ref. 1)`, `[^1^]`, `【1†L4-L9】`, `[1, p. 4]` and `[1; 2]`.
_WORDED = re.compile(
    rf"\\?[\[【]((?:{_WORD}[.:]? ?#?{NUMBERS}(?:[,;] ?)?)+){_PAGES}?\\?[\]】]"
    rf"|\((?i:see )?((?:(?i:sources?|refs?\.?|references?|cite):? {NUMBERS}(?:[,;] ?| and )?)+)\)"
    rf"|\\?[\[【]\^?({NUMBERS})(?:\^|[†‡][^\]】\n]{{0,80}}|{_PAGES})\\?[\]】]"
    rf"|\\?[\[【]({NUMBERS}(?:(?:[;，、] ?|,? and ){NUMBERS})++)\\?[\]】]|⁽([⁰¹²³⁴-⁹]{{1,3}})⁾"
)
# Marks that meant something only to the program that wrote them, such as ChatGPT's `turn0search3`.
_LEFTOVER = re.compile(
    r" ?(?:\ue200(?:file)?cite\ue202[^\ue201\n]{0,400}\ue201"
    r"|[\ue200-\ue206]?\b(?:(?:file)?cite ?)?(?:[\ue202]?turn\d++[a-z]++\d++)++\ue201?"
    r"|:?contentReference\\?\[oaicite:\d++\\?\](?:\\?\{index=\d++\\?\})?"
    r"|【\d++:\d++†[^】\n]{0,80}】|\\?\[(?:citation needed|attached_file:\d++|@[^\]\n]{1,100})\\?\]"
    r"|\\cite[pt]?\{[^}\n]{1,100}\})"
)
# What a chatbot's own page would have hidden or drawn. Of an entity, the name is shown.
_INVISIBLE = re.compile(
    r'\ue200entity\ue202\\?\["[^"\n]*+", ?"([^"\n]*+)"[^\ue201\n]{0,400}\ue201'
    r"|\ue200[^\ue200\ue201\n]{0,2000}\ue201|[\ue200-\ue206]|\\?\[cite\\?_(?:start|end)\\?\]"
)
# `doi:10.1234/a1`, `arXiv:2301.01234` and `PMID: 1234567`. A rate, "10.1234/hour", is no DOI.
_IDENTIFIER = re.compile(
    r"(?i)(?<![\w./])(?:(?:doi:? ?|(?:dx\.)?doi\.org/)?(?P<doi>10\.\d{4,9}/(?=\S{0,40}?(?:\d|\.\w))"
    r"(?:[^\s\x01()\[\]|\"]|\([\w.-]*+\))+(?<![.,;:!?'*\\]))"
    r"|arxiv: ?(?P<arxiv>\d{4}\.\d{4,5}(?:v\d++)?)|pmid:? ?(?P<pmid>\d{5,9})\b)"
)
_REGISTRIES = {
    "doi": "https://doi.org/",
    "arxiv": "https://arxiv.org/abs/",
    "pmid": "https://pubmed.ncbi.nlm.nih.gov/",
}

_RAISED_DIGITS = "[⁰¹²³⁴-⁹]{1,3}+"
# `^1`, `^1,2^` and `¹⁻³`.
_RAISED = re.compile(
    rf"\^(\d{{1,3}}+(?:[,–-]\d{{1,3}}+)*+)(?:\^|(?![\w/]|\.\d))"
    rf"|(?<![⁻⁰¹²³⁴-⁹])({_RAISED_DIGITS}(?:[,˒⁻–-]{_RAISED_DIGITS})*+)(?!\w)"
)
_BARE = r"([1-9]\d{0,2}+(?:(?:, ?|[–-])[1-9]\d{0,2}+)*+)"
_ENDS_SENTENCE = r"(?=[*_]*+\s*+(?:\Z|\|)|\s++[*_\"“(]*+(?:[^\W\d_a-z]|\x01))"
# Gemini's "47 kg.1 The", and what becomes of a raised number that is pasted as plain text.
_AFTER_STOP = re.compile(
    rf"(?:(?<=[^\s\d.][.!?])|(?<=[.!?][”\")])){_BARE}{_ENDS_SENTENCE}|(?<=[a-z]{{2}}[,;]){_BARE} "
)
# In "Fig.2" and "libc.so.1", the number is no mark.
_NUMBERED_THING = re.compile(
    r"(?i)(?:\b(?:[a-z]|fig|no|nr|pp|vol|ch|sec|art|eq|ver|rev|tab|para|approx|ca|rs)|[./]\w++)\.\Z"
)
_AFTER_FIGURE = re.compile(rf"(?<=\d\.){_BARE}{_ENDS_SENTENCE}")
# "47 kg 1.", "47 kg. 1 The" and "47 kg (1)."
_BEFORE_PUNCTUATION = re.compile(
    rf"(?<=[a-z%)*]) {_BARE}(?=[.,;](?:\s|\Z))|(?<=[\w%]\.) {_BARE}{_ENDS_SENTENCE}"
    rf"|(?<=[\w%])(?: \(|（)({NUMBERS})[)）](?=[.,;。，]|\Z)"
)
# After these, a number is part of the sentence.
_TAKES_A_NUMBER = re.compile(
    r"(?:\b[A-Z]\w*+|\w{2}ed|step|version|phase|stage|level|tier|type|table|figure|page|section"
    r"|chapter|part|option|number|day|week|grade|class|port|rank|equals?|costs?|about|least|most)\Z"
)
# Words that open a sentence, besides the stop words.
_OPENERS = frozenset(
    ["however", "furthermore", "moreover", "additionally", "meanwhile", "therefore", "thus"]
)
_OPENING_NUMBER = re.compile(r"\A(?:Source )?(\d{1,3})(?=:?\s(?:[^\W\d_a-z]|\x01))")
_KEY = re.compile(r"\[([A-Za-z][\w+]{1,20})\]")
_CELL_OF_NUMBERS = re.compile(rf"(?<=\|) *+({NUMBERS}) *+(?=\||\Z)")

_NAME = r"(?:(?:van|von|de[nrl]?|d[aiu]|l[ae]) ){0,2}[^\W\d_a-z][\w’'.-]*+"
_AND_OTHERS = re.compile(r"\b(?:et al\b\.?|and (?:colleagues|others)|u\. ?a\.)")
_NAMES = (
    rf"{_NAME}(?:(?:,? (?:&|and|und|et|y|of|for(?: the)?) |,? ){_NAME}){{0,7}}"
    rf"(?:,? \*?{_AND_OTHERS.pattern}(?:\*\.?)?)?"
)
_YEARS = rf"{YEAR}(?:, {YEAR})*+(?:{_PAGES}|[,:] ?\d{{1,4}}(?:[–-]\d++)?)?"
# One part of "(see Lee & Park, 2020, p. 4; Smith 23)".
_IN_BRACKETS = re.compile(
    r"(?<=[(\[;（])\s?(?i:see(?: also)?,? |e\.g\.,? |cf\. |vgl\. |source: )?"
    rf"[*_]?(?P<names>{_NAMES})[*_]?"
    rf"(?:(?P<comma>,)?\s(?P<years>{_YEARS})|,? (?:pp?\. ?)?\d{{1,3}}(?:[–-]\d++)?)(?=[;)\]）])"
)
_AFTER_NAMES = re.compile(rf" ?[(\[](?P<years>{_YEARS})[)\]]")
_LAST_NAMES = re.compile(rf"(?<!\w)(?P<names>{_NAMES})(?:[’']s)?\Z")
# The first author's surname stands this early in an entry, even after first names.
_FIRST_AUTHOR_WORDS = 5


def with_standard_citations(
    blocks: Sequence[AnswerBlock], base: str | None
) -> tuple[list[AnswerBlock], list[AnswerBlock]]:
    """The text's own blocks, and the entries of its lists of sources.

    In both, whatever cites is now a `url`, a `note`, or a `citation` that names no source.

    Args:
        base: The address of the text, from which its relative links lead.
    """
    blocks = [_with_marks(block) for block in _with_inline_links(blocks, base)]
    body, entries = split_sources(_with_plain_footnotes(_with_keys(blocks)), lambda _: False)
    labels = {label_of(entry) for entry in entries} - {""}
    body = list(_with_listed_numbers(body, labels)) if labels else body
    return _with_authors_and_years(body, list(_with_short_notes(entries)))


def _respelled(block: AnswerBlock, pattern: re.Pattern[str], make: _Respelling) -> AnswerBlock:
    """The block with the pieces that `make` gives, if any, for each match in its prose."""
    outline = _outline(block)
    others = (piece for piece in block.pieces if piece.kind != "prose")
    pieces: list[Piece] = []

    def keep(stretch: str) -> None:
        for part in filter(None, re.split(f"({_OTHER})", stretch)):
            pieces.append(next(others) if part == _OTHER else Piece("prose", part))

    done = 0
    places: list[int] = []  # Where each character that the pattern sees stands in the outline.
    for match in pattern.finditer(_GAP.sub(" ", outline)):
        if _OTHER not in match[0] and (made := make(match)) is not None:
            places = places or [m.start() for m in re.finditer(rf"{_GAP.pattern}|.|\Z", outline)]
            keep(outline[done : places[match.start()]])
            pieces += made
            done = places[match.end()]
    if not done:
        return block
    keep(outline[done:])
    return replace(block, pieces=tuple(pieces))


def _outline(block: AnswerBlock) -> str:
    return "".join(piece.text if piece.kind == "prose" else _OTHER for piece in block.pieces)


def _before(match: re.Match[str]) -> str:
    return match.string[max(0, match.start() - 100) : match.start()]


def _note(label: str) -> Piece:
    return Piece("note", f"[^{label}]", label)


def _notes(match: re.Match[str]) -> list[Piece]:
    return [_note(number) for number in _numbers(match)]


def _numbers(match: re.Match[str]) -> list[str]:
    return numbers_in(normalize("NFKC", match[match.lastindex or 0]).replace("−", "-"))


def _no_source(reason: str, *, may_be_copied: bool = False) -> Piece:
    return Piece("citation", "", cites=(BadCitation(reason, may_be_copied),))


def _with_inline_links(blocks: Sequence[AnswerBlock], base: str | None) -> Iterator[AnswerBlock]:
    """Each `[label][name]` as `[label](target)`, and each relative target joined to the base."""
    defined = {
        index: (found[1].lower(), found[2])
        for index, block in enumerate(blocks)
        if block.kind == "paragraph" and (found := _LINK_DEFINITION.fullmatch(block.text))
    }
    targets = dict(reversed(defined.values()))
    linked = {
        index: _with_targets(_with_named_links(block, targets), base)
        for index, block in enumerate(blocks)
        if index not in defined
    }
    notes = (p for block in linked.values() for p in block.pieces if p.kind in ("note", "index"))
    cited = {label for note in notes for label in (note.value, *numbers_in(note.value))}
    has_links = any(linked[index] is not blocks[index] for index in linked)
    for index, block in enumerate(blocks):
        if index in linked:
            yield linked[index]
        elif (name := defined[index][0]) in cited or (name.isdigit() and not has_links):
            entry = replace(block, pieces=tuple(inline(f"[^{name}]: [](<{targets[name]}>)")))
            yield _with_targets(entry, base)


def _with_named_links(block: AnswerBlock, targets: dict[str, str]) -> AnswerBlock:
    if not targets or block.kind == "code":
        return block
    source, parts, done = block.text, [], 0
    masked = "".join(_OTHER * len(p.text) if p.kind == "code" else p.text for p in block.pieces)
    for link in _NAMED_LINK.finditer(masked):
        label = source[link.start(1) : link.end(1)]
        if target := targets.get(" ".join((link[2] or label).lower().split())):
            parts += [source[done : link.start()], f"[{label}](<{target}>)"]
            done = link.end()
    return replace(block, pieces=tuple(inline("".join(parts) + source[done:]))) if parts else block


def _with_targets(block: AnswerBlock, base: str | None) -> AnswerBlock:
    def written(piece: Piece) -> str:
        link = _LINK_TARGET.match(piece.text) if piece.kind == "markup" else None
        target = link[1] or link[2] if link else ""
        if (identifier := _IDENTIFIER.fullmatch(target)) is not None:
            return f"](<{_registry_link(identifier)[0].value}>)"
        if not (base and target) or re.match(r"#|[A-Za-z][\w+.-]++:", target):
            return piece.text
        return f"](<{urljoin(base, quote(target, safe='%/#?=&:'))}>)"

    source = "".join(map(written, block.pieces))
    return block if source == block.text else replace(block, pieces=tuple(inline(source)))


def _with_marks(block: AnswerBlock) -> AnswerBlock:
    """The marks that can be told from the text's own words without a list of sources."""
    if block.kind == "code":
        return block
    block = replace(block, pieces=tuple(_as_written(block.pieces)))
    block = _respelled(block, _LEFTOVER, _leftover)
    block = _respelled(block, _INVISIBLE, lambda found: [Piece("prose", found[1] or "")])
    block = _respelled(block, _WORDED, _notes)
    block = _respelled(block, NOTE, _notes)  # Those that the end of a line has cut in two.
    block = _respelled(block, _IDENTIFIER, _registry_link)
    block = _respelled(block, _RAISED, _raised_after_stop)
    return _respelled(block, _AFTER_STOP, _bare_after_stop)


def _as_written(pieces: Sequence[Piece]) -> list[Piece]:
    """Without our passage ids, which the writer did not know, and with `[1]–[3]` as one note."""
    joined: list[Piece] = []
    for piece in pieces:
        is_dash = joined[1:] and joined[-1].text in ("-", "–") and joined[-2].kind == "note"
        if piece.kind == "note" and is_dash and (joined[-2].value + piece.value).isdigit():
            numbers = f"{joined[-2].value}-{piece.value}"
            joined[-2:] = [Piece("note", f"[{numbers}]", numbers)]
        elif piece.kind in ("markup", "literal") and piece.value.startswith(("^", "doi:")):
            joined.append(Piece("prose", piece.value))
        else:
            is_prose = piece.kind == "id" or (piece.kind == "note" and piece.text[0] in "¹²³⁴⁵⁶⁷⁸⁹")
            joined.append(Piece("prose", piece.text) if is_prose else piece)
    return joined


def _leftover(match: re.Match[str]) -> list[Piece]:
    """A failed citation, unless a real link is beside it: a chatbot's copy button leaves both."""
    mark = " ".join(re.sub(r"[\ue200-\ue206]", " ", match[0]).replace("\\[", "[").split())
    gap = Piece("prose", " " * match[0].startswith(" "))
    return [gap, _no_source(f"its mark `{mark[:60]}` {NAMES_NO_SOURCE}", may_be_copied=True)]


def _registry_link(match: re.Match[str]) -> list[Piece]:
    kind = match.lastgroup or "doi"
    name = quote(match[kind].replace("\\", ""), safe="%/():;")
    return [Piece("url", match[0], _REGISTRIES[kind] + name)]


def _raised_after_stop(match: re.Match[str]) -> list[Piece] | None:
    """A raised number that follows punctuation or a whole word, or that opens an endnote."""
    before = _before(match)
    is_mark = not before or re.search(r"(?:[.,;:!?”\"%]|[^\W\d_]{4}|\D\))[*_]*+\Z", before)
    return _notes(match) if is_mark and not is_exponent(before, match[0]) else None


def _bare_after_stop(match: re.Match[str]) -> list[Piece] | None:
    if _NUMBERED_THING.search(_before(match)):
        return None
    return [*_notes(match), Piece("prose", " " * match[0].endswith(" "))]


def _with_keys(blocks: list[AnswerBlock]) -> list[AnswerBlock]:
    """A key such as `[RFC9110]` is a note, if a paragraph that opens with it has a link."""
    entries = (block for block in blocks if block.kind == "paragraph" and _has_link(block))
    keys = {found[1] for block in entries if (found := _KEY.match(_outline(block)))}
    return [_respelled(b, _KEY, lambda m: [_note(m[1])] if m[1] in keys else None) for b in blocks]


def _has_link(block: AnswerBlock) -> bool:
    return any(piece.kind == "url" for piece in block.pieces)


def _with_plain_footnotes(blocks: Sequence[AnswerBlock]) -> list[AnswerBlock]:
    """A footnote copied from a page opens with its bare number, as in "2 Kestle, https://…"."""
    cited: set[str] = set()
    result = []
    for block in blocks:
        opening = _OPENING_NUMBER.match(_outline(block))
        if opening and opening[1] in cited and block.kind == "paragraph" and _has_link(block):
            block = _respelled(block, _OPENING_NUMBER, _notes)
        cited.update(n for p in block.pieces if p.kind == "note" for n in numbers_in(p.value))
        result.append(block)
    return result


def _with_listed_numbers(body: Sequence[AnswerBlock], labels: set[str]) -> Iterator[AnswerBlock]:
    """Numbers that may as well be figures. They cite only if the list of sources has them."""

    def listed(is_mark: Callable[[re.Match[str]], object]) -> _Respelling:
        return lambda m: _notes(m) if labels.issuperset(_numbers(m)) and is_mark(m) else None

    # Our own notes are spelled `[^1]`. A writer who types `[1]` does not also cite by a bare 1.
    notes = [p.text for block in body for p in block.pieces if p.kind in ("note", "index")]
    cites_by_links = 2 * sum(map(_has_link, body)) >= len(body)
    is_bare_style = all(note.startswith("[^") for note in notes) and not cites_by_links
    loose = (m for block in body for m in _BEFORE_PUNCTUATION.finditer(_outline(block)))
    has_loose = len(notes) + sum(bool(listed(_stands_loose)(match)) for match in loose) > 1
    column = None
    for block in body:
        if block.kind == "header":
            names = _outline(block).split("|")
            is_sources = partial(re.fullmatch, rf"\W*+{SOURCES_HEADING}\W*+(?:s\W++)?")
            column = next((n for n, name in enumerate(names) if is_sources(name)), None)
        elif block.kind == "row":
            block = _respelled(block, _CELL_OF_NUMBERS, listed(partial(_is_in_column, column)))
        block = _respelled(block, _RAISED, listed(lambda m: not is_exponent(_before(m), m[0])))
        if is_bare_style:
            ends = partial(_ends_sentence, block, has_other_marks=bool(notes))
            block = _respelled(block, _AFTER_FIGURE, listed(ends))
            block = _respelled(
                block, _BEFORE_PUNCTUATION, listed(lambda m: has_loose and _stands_loose(m))
            )
        yield block


def _is_in_column(column: int | None, match: re.Match[str]) -> bool:
    return match.string.count("|", 0, match.start()) == column


def _ends_sentence(block: AnswerBlock, match: re.Match[str], *, has_other_marks: bool) -> bool:
    """Whether the dot of "$450.2" is a full stop. It is not in "2.5 Flash", nor in a cell."""
    before = _before(match)
    following = re.match(r"\W*+(\w*+)", match.string[match.end() : match.end() + 40])
    if not (following and (word := following[1])):
        is_sentence = block.kind == "item" and has_other_marks and len(before.split()) > 4
        return block.kind == "paragraph" or is_sentence
    opens = word.lower() in _OPENERS | stopwords_of([*before.lower().split(), word.lower()])
    is_year = re.search(r"\b(?:in|since|by|until|of) (?:19|20)\d\d\.\Z", before)
    is_price = re.search(r"[$€£][\d,]++(?:\.\d\d)?\.\Z", before) and len(match[0]) == 1
    is_name = word.istitle() and not word.endswith("illion") and len(word) > 1
    return has_other_marks and bool(
        (opens and word.istitle()) or (is_name and (is_year or is_price))
    )


def _stands_loose(match: re.Match[str]) -> bool:
    """Whether a number, as in "47 kg 1." or "47 kg (1).", has no place in its sentence."""
    if match[3]:
        return True
    if match[2]:  # "It rose. 2 Pumps broke" may count, but "It rose. 2 The pump" cannot.
        words = re.findall(r"\w++", match.string[match.end() : match.end() + 80].lower())
        is_between = not words or words[0] in _OPENERS | stopwords_of(words)
        return is_between and not _NUMBERED_THING.search(_before(match))
    words = _before(match).lower().split()
    return not (words[-1] in stopwords_of(words) or _TAKES_A_NUMBER.search(_before(match)))


def _with_short_notes(entries: Sequence[AnswerBlock]) -> Iterator[AnswerBlock]:
    """ "Ibid." gets the link of the note above, and "Lee, *Pumps*, 4" that of the note in full."""
    links = [tuple(piece for piece in entry.pieces if piece.kind == "url") for entry in entries]
    texts = [_outline(entry) for entry in entries]
    words = [{*_words(text), *re.findall(YEAR, text)} - {"p", "pp"} for text in texts]
    in_full: dict[str, set[int]] = defaultdict(set)
    for place in (place for place, linked in enumerate(links) if linked):
        for word in words[place]:
            in_full[word].add(place)
    for place, entry in enumerate(entries):
        if links[place] or not words[place]:
            yield entry
            continue
        if place and words[place] & {"ibid", "ibidem", "ebd", "ebenda"}:
            links[place] = links[place - 1]
        elif len(same := set.intersection(*(in_full[word] for word in words[place]))) == 1:
            links[place] = links[same.pop()]
        yield replace(entry, pieces=(*entry.pieces, *links[place]))


class _Work(NamedTuple):
    """An entry of a list of sources, as an author-year citation finds it."""

    place: int
    authors: list[str]
    """The words before its year, without case and accents."""
    years: list[str]


class _Bibliography:
    """Finds the entries that a citation such as "Smith et al., 2020" names."""

    def __init__(self, entries: Iterable[AnswerBlock]) -> None:
        self._by_first_author: dict[str, list[_Work]] = defaultdict(list)
        for place, entry in enumerate(entries):
            text = _outline(entry)
            authors = re.split(rf"\b{YEAR}", text, maxsplit=1)[0]
            # "World Health Organization" is cited as WHO.
            initials = "".join(re.findall(r"\b[A-Z]", authors.partition(".")[0])).lower()
            work = _Work(place, [*_words(authors), initials], re.findall(rf"\b{YEAR}", text))
            for word in {*work.authors[:_FIRST_AUTHOR_WORDS], initials}:
                self._by_first_author[word].append(work)

    def find(self, names: str, year: str | None) -> list[int]:
        """The places of the entries that fit best. Of "Smith" and "Smith & Lee", only one does."""
        words = _words(re.sub(rf"{_AND_OTHERS.pattern}|\b(?:and|und|et|y)\b|[’']s\Z", " ", names))
        works = [
            work
            for work in self._by_first_author.get(words[0] if words else " ", [])
            if set(words) <= set(work.authors) and (year is None or year in work.years)
        ]
        sign = -1 if _AND_OTHERS.search(names) else 1

        def distance(work: _Work) -> tuple[bool, int, int]:
            return work.years[:1] != [year], work.authors.index(words[0]), sign * len(work.authors)

        least = min(map(distance, works), default=None)
        return [work.place for work in works if distance(work) == least]


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]++", fold(text))


class _AuthorsAndYears:
    """Respells one text's citations by author, and learns from them how its writer cites.

    "(Berlin, 2019)" and "Inception (2010)" are missing works only in a text that cites so.
    """

    def __init__(self, works: Sequence[AnswerBlock], *, has_links: bool) -> None:
        self._bibliography = _Bibliography(works)
        self._has_sources = has_links or bool(works)
        is_apa = any(AUTHOR_YEAR_ENTRY.match(work.text) and not label_of(work) for work in works)
        self._separators: set[str | None] = {","} if is_apa else set()  # Between name and year.
        self.cited: set[int] = set()
        """The places of the works that were cited so far."""

    def respelled(self, block: AnswerBlock) -> AnswerBlock:
        is_sourced = any(piece.kind in ("url", "note") for piece in block.pieces)
        block = _respelled(block, _IN_BRACKETS, partial(self._in_brackets, is_sourced=is_sourced))
        return _respelled(block, _AFTER_NAMES, self._after_names)

    def _notes(self, names: str, years: str | None) -> list[Piece]:
        each_year = re.findall(YEAR, years or "") or [None]
        found = [self._bibliography.find(names, year) for year in each_year]
        self.cited.update(*found)
        return [_note(f"entry {place}") for places in found for place in places] * all(found)

    def _in_brackets(self, match: re.Match[str], *, is_sourced: bool) -> list[Piece] | None:
        names, years, comma = match["names"], match["years"], match["comma"]
        if names.lower().rstrip(".") in MONTHS or (is_sourced and not years):
            return None
        if found := self._notes(names, years):
            self._separators.update([comma] if years else [])
            return found
        if _AND_OTHERS.search(names) or (years and comma in self._separators):
            is_linked = _OTHER in match.string[match.end() : match.end() + 4]
            return [_missing_work(match[0], may_be_copied=is_linked)]
        if years and comma and not self._has_sources:  # Its list may have been left behind.
            return [_no_source(f"the text lists no source “{match[0].strip()}”")]
        return None

    def _after_names(self, match: re.Match[str]) -> list[Piece] | None:
        if not (names := _LAST_NAMES.search(_before(match))):
            return None
        # The sentence's first word has a capital too, as in "As Smith (2020) found".
        words = names["names"].split()
        endings = (" ".join(words[start:]) for start in range(len(words)))
        found = next(filter(None, (self._notes(each, match["years"]) for each in endings)), None)
        if not found and (self.cited or _AND_OTHERS.search(names[0])):
            found = [_missing_work(names[0] + match[0], may_be_copied=True)]
        return found and [Piece("prose", " "), *found]


def _missing_work(mark: str, *, may_be_copied: bool) -> Piece:
    reason = f"its mark {NAMES_NO_SOURCE}: the text lists no source “{mark.strip()}”"
    return _no_source(reason, may_be_copied=may_be_copied)


def _with_authors_and_years(
    body: list[AnswerBlock], entries: list[AnswerBlock]
) -> tuple[list[AnswerBlock], list[AnswerBlock]]:
    """Each "(Smith, 2020)" as a note that names its entry, whatever heading that stands under."""
    unlisted = [
        block
        for block in body
        if AUTHOR_YEAR_ENTRY.match(block.text) and not any(p.kind == "note" for p in block.pieces)
    ]
    works = [*entries, *unlisted]
    marks = _AuthorsAndYears(works, has_links=any(map(_has_link, body)))
    is_unlisted, cited = set(map(id, unlisted)), marks.cited
    for block in body if works else ():  # A missing work may come before the first listed one.
        if id(block) not in is_unlisted:
            marks.respelled(block)
    body = [block if id(block) in is_unlisted else marks.respelled(block) for block in body]
    if max(cited, default=-1) >= len(entries):
        body, entries = [block for block in body if id(block) not in is_unlisted], works
    named = [
        replace(entries[place], pieces=(_note(f"entry {place}"), *_whole(entries, place)))
        for place in sorted(cited)
    ]
    return body, [*entries, *named]


def _whole(entries: Sequence[AnswerBlock], place: int) -> tuple[Piece, ...]:
    """An entry's pieces, with its link if that stands in a block of its own."""
    below = entries[place + 1].pieces if place + 1 < len(entries) else ()
    is_link_alone = [piece.kind for piece in below] == ["url"] and URL.match(below[0].text)
    return (*entries[place].pieces, *(below if is_link_alone else ()))
