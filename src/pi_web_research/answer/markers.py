"""What Markdown has no syntax for: passage ids, footnote numbers, labels and bare addresses."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple
from unicodedata import normalize

from pi_web_research.text.cleaning import without_controls

PieceKind = Literal[
    "prose", "markup", "code", "data", "literal", "url", "id", "note", "index", "citation", "label"
]


class Reference(NamedTuple):
    """A page, or one passage of it."""

    page: int
    passage: int | None = None

    def __str__(self) -> str:
        return f"S{self.page}" if self.passage is None else f"S{self.page}.{self.passage}"


class BadCitation(NamedTuple):
    """A citation that names nothing which was read."""

    reason: str
    may_be_copied: bool = False
    """Whether it is no fault beside a sound citation, as with a page's own footnote number."""
    unread_url: str | None = None
    """The address, if it names a page and that page could not be read."""


@dataclass(frozen=True, slots=True)
class Piece:
    """A stretch of Markdown, as it was written. The kinds are:

    - `prose`, and `markup`, which a reader does not see;
    - `code` with its backticks or fence, `data` such as `a[0]`, and a `literal`, which needs
      backticks to be safe;
    - a `url`, a passage `id`, a `note` such as `[1]`, and an `index` such as `word[1]`, each of
      which may resolve to a `citation`;
    - a `label` such as `(calculated)`.
    """

    kind: PieceKind
    text: str
    value: str = ""
    """The address, the content of code, a note's numbers, or what is written in its place."""
    cites: tuple[Reference | BadCitation, ...] = ()


UNCONFIRMED = "(unconfirmed)"
UNJUDGED = "(unjudged)"
CALCULATED = "(calculated)"
NAMES_NO_SOURCE = "names no source"
"""What a statement's `reason` says of a mark that leads nowhere."""
SOURCES_HEADING = (
    r"(?i:(?:cited |key |notes and )?(?:sources?|references?|citations?)"
    r"(?: used| cited| consulted| (?:and|&) (?:further reading|references|sources|notes))?"
    r"|bibliograph(?:y|ie)|bibliograf[ií]a|works cited|literature cited|reference list"
    r"|footnotes|endnotes|literatur(?:verzeichnis)?|quellen?|fuentes?|fontes?|fonti|références"
    r"|referencias|referências|bronnen|źródła|источники?|来源|來源|参考资料|參考資料|参考文献|出典|출처)"
)

_ID = r"[SsＳｓ] ?\d{1,5}(?:[.．]\d{1,6})?"
_JOINT = r"(?: ?[,;，、；&/–—~-] ?| (?:and|to) |, and | )"
_IDS = rf"{_ID}(?:{_JOINT}(?:{_ID}|\d{{1,6}}(?:\.\d{{1,6}})?)){{0,30}}"
_LEAD = r"(?i:(?:see(?: also)?|sources?|passages?|cf\.|refs?\.?|cite|per|from|来源|出典)[:：]? ?)?"
_INSIDE = rf"[ ^#*]{{0,2}}{_LEAD}({_IDS})(?:†[^\]】\n]{{0,40}})?[ *]{{0,2}}"
PASSAGE_IDS = re.compile(
    rf"\\?[\[【［〔]{{1,2}}{_INSIDE}\\?[\]】］〕]{{1,2}}|[(（]{_INSIDE}[)）]"
    r"|(?<![A-Za-z0-9_/.=#-])(S\d{1,5}\.\d{1,6})(?!\.?\d|[A-Za-z])"
)
_ID_PART = re.compile(r"([–—~-] ?|to )?([SsＳｓ] ?)?(\d+)(?:[.．](\d+))?")
# No page shows the subagent this many passages at once, so a longer range is cut to its ends.
_LONGEST_RANGE = 40

_ADDRESS = (
    r"(?i:(?:https?|ftps?|wss?)\\?:(?:\\?/){2}|(?<![A-Za-z0-9./@-])www\.(?=\w)"
    r"|(?<![\w./@-])[a-z0-9-]++(?:\.[a-z0-9-]++)++/[\w./-]*+\?(?=\w++=))"
)
_PLAIN = r'[^\s<>"`|()\[\]。，、；！？（）「」【】]'
# Brackets belong to a URL only in pairs: a page's name, an IPv6 address or a query's `a[0]=`.
_REST = rf"(?:{_PLAIN}|\({_PLAIN}*+\)|(?<=/)\[[\da-f]*+:[\da-f:.]*+\]|\[\w*+\](?==))"
URL = re.compile(rf"(?:{_ADDRESS}|(?<![\w/])docs:(?=\w)){_REST}+(?<![.,;:!?'*])")
OTHER_ADDRESS = re.compile(
    rf"(?<![A-Za-z0-9_.+-])(?:[A-Za-z][A-Za-z0-9+.-]*+://{_REST}*[\w/]"
    r"|[A-Za-z0-9_.+-]++@[A-Za-z0-9-]++(?:\.[A-Za-z][\w-]*+)++)"
)
NUMBERS = r"\d{1,3}(?: ?[,–-] ?\d{1,3}){0,20}"
NOTE = re.compile(rf"\\?[\[【［][ ^*_]{{0,3}}({NUMBERS})[ *_]{{0,3}}\\?[\]】］]")
YEAR = r"(?:(?:1[5-9]|20)\d\d[a-h]?(?!\w)|n\.d\.)"
AUTHOR_YEAR_ENTRY = re.compile(
    rf"[^\W\d_a-z][^()\n]{{0,300}}?(?<! al)\. \({YEAR}[^()\n]{{0,20}}\)[.,:]? [^a-z\n]"
)
"""How an entry of a reference list opens: "Smith, J. (2020). Title"."""
BEFORE_VALUE = re.compile(r"(?:=|\b(?:is|are|of|to|returns?|gives?)) ?\Z")
"""After these, a number in brackets is a value."""
_ARRAY = re.compile(
    r"""(?:(?<=["']:)|(?<=["']: ))\[[\d\s.,-]*+\]"""
    r"|\[\s*+\[[\d\s.,-]*+\](?:,\s*+\[[\d\s.,-]*+\])++\s*+\]"
)
_INDEXED = re.compile(r"(?<![A-Za-z0-9_.])[A-Za-z_][A-Za-z0-9_.]*+(?<!\.)((?:\[\d{1,3}\])++)")
_ESCAPED_TAG = re.compile(r"\\(</?[A-Za-z][^<>\n]*+>)")
_NAMED_NOTE = re.compile(r"\[\^([^\[\]\s^]{1,40})\^?\]")
_SUPERSCRIPT = re.compile("(?<=[.,;:)])[⁰¹²³⁴-⁹]{1,3}")
# The subagent is asked to write [CALC], since it would translate "calculated". Some still do.
_CALCULATED = (
    "calculated|computed|berechnet|errechnet|calculée?s?|calculad[oa]s?|calcolat[oaie]|berekend"
    "|obliczon[oaey]|рассчитано|вычислено|计算|計算|계산"
)
_LABEL = re.compile(
    rf"\(un(?:confirmed|judged)\)|(?i:[(（\[](?:calc|(?:{_CALCULATED})[値值]?"
    r"(?:(?:[:：]| from | as | aus )[^()\[\]（）\n]{0,100})?)[)）\]])"
)
_LABEL_AMONG_IDS = re.compile(rf"\[(?:CALC[,;]? ({_IDS})|({_IDS})[,;]? CALC)\]")


def cleaned(text: str) -> str:
    """The text with no control characters, and a line feed for every kind of line break."""
    return without_controls(re.sub("[\u2028\u2029]", "\n", text))


def numbers_in(text: str) -> list[str]:
    """The numbers that a note names: `1, 3-5` names four."""
    spans = re.findall(r"(\d{1,3})(?: ?[–-] ?(\d{1,3}))?", text)
    return [str(n) for a, b in spans for n in range(int(a), max(int(a), int(b or a)) + 1)]


def is_exponent(before: str, raised: str) -> bool:
    """Whether a raised number belongs to what it follows, as in 10³, m² and x⁴."""
    base = re.search(r"(?:(?<![\d,.])(?:\d|10)|(?<![^\W\d_])[^\W\d_])\Z", before)
    is_length = re.search(r"(?<![^\W\d_])(?:[kcdmµn]m|ft|in|mi|yd)\Z", before)
    return bool(base or (is_length and normalize("NFKC", raised).strip("^") in ("2", "3")))


def defuse(text: str) -> str:
    """Page text in which nothing reads as a passage id: `[S1.2]` becomes `[S-1.2]`."""

    def replace(ids: re.Match[str]) -> str:
        return re.sub(r"([SsＳｓ]) ?(?=\d)", r"\1-", ids[0]) if _id(ids) else ids[0]

    # A model reads through characters that have no width.
    visible = re.sub(r"(?<=[\[(Ss\d.])[\xad\u200c-\u200f\u2060]+(?=[\])Ss\d.])", "", cleaned(text))
    return PASSAGE_IDS.sub(replace, visible)


def references_in(ids: str) -> list[Reference]:
    """What ids such as `S1.2-4, S3` name."""
    found: list[Reference] = []
    for dash, letter, first, second in _ID_PART.findall(ids):
        reference = Reference(int(first), int(second) if second else None)
        if found and not letter and not second and found[-1].passage is not None:
            reference = Reference(found[-1].page, int(first))  # The 4 of `S1.2-4` is a passage.
        if dash and found:
            found += _between(found[-1], reference)
        found.append(reference)
    return found


def _between(first: Reference, last: Reference) -> list[Reference]:
    (page, start), (last_page, end) = first, last
    if start is None and end is None and last_page - page <= _LONGEST_RANGE:
        return [Reference(number) for number in range(page + 1, last_page)]
    if start and end and page == last_page and end - start <= _LONGEST_RANGE:
        return [Reference(page, number) for number in range(start + 1, end)]
    return []


def _id(match: re.Match[str]) -> Piece | None:
    """`None` for a name such as `(S3)` and an index such as `row[s1]`."""
    ids = match[1] or match[2] or match[3]
    follows_name = re.fullmatch(r"[\w)]", match.string[match.start() - 1 : match.start()])
    if not re.search("[.．]", ids) and (match[2] or (follows_name and ids.islower())):
        return None
    return Piece("id", match[0], cites=tuple(references_in(ids)))


def _index(match: re.Match[str]) -> Piece:
    """`a[1]` and `my_list[2]` are plainly code, but `4 g[1]` and `claim[1]` may cite."""
    follows_number = re.fullmatch(r"\d ", match.string[max(0, match.start() - 2) : match.start()])
    if re.search(r"^[a-z]\[|_|\[0\]", match[0]) and not follows_number:
        return Piece("data", match[0], match[0])
    return Piece("index", match[0], match[1])


def _label(match: re.Match[str]) -> Piece:
    return Piece("label", match[0], CALCULATED if match[0][1:-1].lower() == "calc" else match[0])


def _label_with_ids(match: re.Match[str]) -> Piece:
    return Piece("label", match[0], CALCULATED, tuple(references_in(match[1] or match[2])))


_Finder = tuple[re.Pattern[str], Callable[[re.Match[str]], Piece | None]]
_FINDERS: Sequence[_Finder] = (
    (_ESCAPED_TAG, lambda match: Piece("literal", match[0], match[1])),
    (URL, lambda match: Piece("url", match[0], match[0].replace("\\", ""))),
    (OTHER_ADDRESS, lambda match: Piece("literal", match[0], match[0])),
    (_LABEL_AMONG_IDS, _label_with_ids),
    (PASSAGE_IDS, _id),
    (_LABEL, _label),
    (_ARRAY, lambda match: Piece("data", match[0], match[0])),
    (_INDEXED, _index),
    (NOTE, lambda match: Piece("note", match[0], match[1])),
    (_SUPERSCRIPT, lambda match: Piece("note", match[0], normalize("NFKC", match[0]))),
    (_NAMED_NOTE, lambda match: Piece("note", match[0], match[1].lower())),
)


def scan(prose: str, finders: Sequence[_Finder] = _FINDERS) -> Iterator[Piece]:
    """Text with no Markdown syntax in it, as pieces. Each finder sees what the earlier left."""
    if not prose:
        return
    if not finders:
        yield Piece("prose", prose)
        return
    (pattern, make), done = finders[0], 0
    for match in pattern.finditer(prose):
        if piece := make(match):
            yield from scan(prose[done : match.start()], finders[1:])
            yield piece
            done = match.end()
    yield from scan(prose[done:], finders[1:])
