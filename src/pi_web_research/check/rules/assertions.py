"""What a statement asserts that rules can check: its figures, its code and its quotations."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from pi_web_research.answer.markers import URL, BadCitation, Reference
from pi_web_research.check.figures.comparing import Hedge, hedge_of, is_rival
from pi_web_research.check.figures.finding import Figure, claimed_in
from pi_web_research.check.rules.wording import (
    Surroundings,
    asides,
    content_terms,
    is_in_aside,
    is_limit,
    surroundings,
)
from pi_web_research.text.words import terms

_CODE = re.compile(r"(`++)(.+?)\1(?!`)")
_EMPHASIS = re.compile(r"\*++|\\(?=[^\w\s]|_)")
_EXAMPLE = r"such as|e\.g\.|for example|for instance|example|like|say|z\. ?B\.|par exemple|例如"
_AFTER_EXAMPLE = re.compile(rf"(?i)\b(?:{_EXAMPLE})\b[^;`]{{0,40}}(?:`[^`]*`[^;`]{{0,8}})*\Z")
_AFTER_USAGE = re.compile(r"(?i)\b(?:use|run|call|try|type|write|set|add|pass):? \Z")
_NEXT_IS_EXAMPLE = re.compile(r"(?i)\b(?:such as|e\.g\.|for example|z\. ?B\.),? \Z")
_SUPPOSITION = re.compile(r"(?i)\W*(?:suppose|imagine|for (?:example|instance),? (?:if|to))\b")
_VALUE = re.compile(r"""['"\[]?[-$€£]?\d[\d\s.,_]*+(?:[A-Za-z%/]{1,10})?['"\]]?""")
_OPTION = re.compile(r"(?<![\w-])--?[A-Za-z][\w-]*+")
_ADDRESS = re.compile(
    r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?:[:/]\d+)?"
    r"|(?<![\w:])[\da-f:]{0,39}::[\da-f:/]+\b"
)
# For documentation, by RFC 5737 and RFC 3849.
_RESERVED_ADDRESS = re.compile(r"(?:192\.0\.2|198\.51\.100|203\.0\.113)\.|2001:db8:")
_SOURCE = r"(?:sources?|pages?|passages?|doc(?:s|uments?|umentation)|results?|manual|articles?)"
_ADMISSION = re.compile(
    r"(?i)(?:\b(?:I|we)\b[^.;]{0,20}(?:not|n[’']t|unable to) (?:find|locate|confirm|verify|see)"
    r"|\b(?:I|we) found no(?:thing)?\b|\bcould(?: not|n[’']t) (?:find|be (?:found|confirmed))"
    rf"|\b{_SOURCE}(?: \w+){{0,3}} (?:do|does|did)(?: not|n[’']t) "
    r"(?:say|state|mention|give|specify|cover|list|provide)"
    rf"|\b(?:none of the|no) {_SOURCE} (?:\w+ )?(?:say|state|mention|give|specif|cover|list)"
    r"|\bno (?:figure|information|data|mention|details?)\b[^.;]{0,60}\b(?:found|given|available)"
    r"|\bthere (?:is|was) no (?:figure|information|data|mention) (?:about|on|for|of)\b"
    r"|^(?!.*\b(?:if|when|unless)\b).*\b(?:not |un)"
    r"(?:stated|given|covered|mentioned|specified|found|known)"
    rf"(?: (?:in|by|on) \w+ {_SOURCE}|\W*\Z)"
    r"|^\W*not found\W*[:—–-].*|^(?:this|the following) (?:report|answer|section|summary|guide)"
    r" (?:covers|compares|describes|explains|lists|looks at|has|is divided)\b"
    r"|\bnicht (?:finden|gefunden)|\bkeine (?:Angaben?|Informationen)|\bpas (?:pu )?trouv"
    r"|\bno (?:pude encontrar|encontré|he encontrado)|\bnão (?:encontrei|consegui encontrar)"
    r"|\bnon ho trovato|не (?:удалось найти|наш[её]л)|未能?找到|没有?找到|找不到|見つかりません)"
)
_CONTRAST = re.compile(
    r"(?i);|[,，、] ?(?:and|so)\b|\b(?:but|however|though|although|aber|mais|pero|mas|но)\b|但"
)
_QUOTATION = re.compile(
    r'(?<![\w"])"(?=\S)([^"]++)(?<=\S)"(?!\w)|[“„]([^“”„]++)[”“]|«([^«»]++)»|「([^「」]++)」'
)
# Fewer words in quotation marks are a term or a title. Unspaced scripts are counted in letters.
_QUOTATION_WORDS, _QUOTATION_LETTERS = 4, 14
_NEARBY = 10


@dataclass(frozen=True)
class ClaimedFigure:
    """A figure that a statement asserts, and the words around it."""

    figure: Figure
    hedge: Hedge
    around: Surroundings


@dataclass(frozen=True, eq=False)
class Assertion:
    """A statement as the check sees it, whatever kind of text it is from."""

    text: str
    """Its words, with code in backticks."""
    references: tuple[Reference, ...] = ()
    row_references: tuple[Reference, ...] = ()
    """For a cell: what its row's label cites. The judge reads the two together."""
    subject: str = ""
    """What it is about, where its own words do not say: its row, lead-in or field."""
    label: str = ""
    """The name of its column or field, which may give its unit."""
    meaning: str = ""
    """It and its subject as one statement, for a judge. Empty if it claims nothing."""
    context: str = ""
    """Its heading, and its row or the sentence before it, for a judge."""
    faults: tuple[BadCitation, ...] = ()
    """What is already known to be wrong with its citations."""
    count: int | None = None
    """A number that the layout confirms, as a list of three does for "three"."""
    is_calculated: bool = False
    is_verbatim: bool = False
    """Whether it is a short typed value, such as a name, which must be on the page as it is."""
    shares_citation: bool = False
    """Whether its references are those of a neighbour."""
    is_field: bool = False
    """Whether it is a value of typed output, which always needs a passage."""
    is_title: bool = False
    """Whether it is a heading or a lead-in with no figure, which may or may not claim something."""

    @cached_property
    def plain(self) -> str:
        """What it asserts, without emphasis or any part that admits to finding nothing."""
        parts, done = [], 0
        for code in _CODE.finditer(self.text):
            parts += [_EMPHASIS.sub("", self.text[done : code.start()]), f"`{code[2].strip()}`"]
            done = code.end()
        text = "".join(parts) + _EMPHASIS.sub("", self.text[done:])
        if not _ADMISSION.search(text):
            return text
        return "; ".join(part for part in _CONTRAST.split(text) if not _ADMISSION.search(part))

    @property
    def is_admission(self) -> bool:
        """Whether it only speaks of the research, as in saying that something was not found."""
        return bool(_ADMISSION.search(self.text)) and not re.search(r"\w", self.plain)

    @cached_property
    def terms(self) -> frozenset[str]:
        return content_terms(f"{self.subject} {self.plain}")

    @cached_property
    def figures(self) -> list[ClaimedFigure]:
        if _SUPPOSITION.match(self.plain):
            return []
        text = _ADDRESS.sub(self._unless_example, _CODE.sub(self._values_only, self.plain))
        return [
            ClaimedFigure(
                figure, hedge_of(figure, text), surroundings(self.plain, figure.start, figure.end)
            )
            for figure in claimed_in(text, self.label)
            if str(self.count) not in figure.keys or figure.dimensions
            if not self._is_only_an_example(figure)
        ]

    def field_of(self, claimed: ClaimedFigure) -> frozenset[str]:
        """The terms of its column's or field's name, if that is all that says what a number is."""
        is_bare = self.plain == claimed.figure.written and not claimed.figure.dimensions
        return content_terms(self.label.partition(";")[0]) if is_bare else frozenset()

    def naming(self, claimed: ClaimedFigure) -> frozenset[str]:
        """The terms that may say whose figure it is. In "$5, less than Pro", "Pro" does not."""
        figure = claimed.figure
        if figure.kind in ("year", "name") and is_in_aside(self.plain, figure.start):
            return frozenset()
        others = asides(self.plain, figure.start, figure.end) | set(terms(figure.written))
        beside = self.beside(claimed)
        for each in beside:  # Each figure of "A is 5 and B is 7" has its own subject.
            if is_rival(each.figure, figure):
                others |= each.around.clause - claimed.around.clause
        if is_limit(self.plain, figure.start):  # "The default can be raised to 64."
            others |= set(terms("default"))
        if claimed.around.before == "from":  # In "in 2024, up from 5", the 5 is not 2024's.
            years = (each.figure for each in beside if each.figure.kind == "year")
            others |= {year.written for year in years if year.start < figure.start}
        return self.terms - (others - set(terms(self.subject)))

    def beside(self, claimed: ClaimedFigure) -> list[ClaimedFigure]:
        """The other figures near one. A whole listing of them must not cost its size squared."""
        at = bisect_left(self.figures, claimed.figure.start, key=lambda each: each.figure.start)
        nearby = self.figures[max(0, at - _NEARBY) : at + _NEARBY]
        return [each for each in nearby if each is not claimed]

    @cached_property
    def identifiers(self) -> list[str]:
        """The names in backticks. Of a whole command or call, only its options and its function."""
        if _SUPPOSITION.match(self.plain):
            return []
        # The figure in a row for `max_wal_size` is a claim about that.
        row = re.match(r"`([\w.-]+)`;", self.subject) if self.figures else None
        return list(dict.fromkeys([*self._identifiers(), *(row.groups() if row else ())]))

    @cached_property
    def quotations(self) -> list[str]:
        """What it gives as someone's own words."""
        prose = _CODE.sub(lambda code: code[0].replace('"', "'"), self.plain)
        found = (m for m in _QUOTATION.finditer(prose) if not self._is_example(m.start()))
        quoted = (next(filter(None, m.groups())) for m in found if not self._is_usage(m.start()))
        return [
            words
            for words in quoted
            if len(words.split()) >= _QUOTATION_WORDS
            or (not words.isascii() and " " not in words and len(words) >= _QUOTATION_LETTERS)
        ]

    def _identifiers(self) -> Iterator[str]:
        for code in _CODE.finditer(self.plain):
            text = code[2]
            if self._is_example(code.start()) or _VALUE.fullmatch(text) or URL.search(text):
                continue
            if name := re.fullmatch(r"""['"]?([^\s(=<\['"]*\w)(?:['"]|\(\))?""", text):
                yield name[1]
            elif self._is_usage(code.start()):
                continue
            elif name := re.match(r"([\w.@-]*\w)(?:\(| ?=)", text):
                yield name[1]
            elif re.fullmatch(r"[A-Z_]+(?: [A-Z_]+)+", text):
                yield from text.split()
            else:
                yield from _OPTION.findall(text)

    def _values_only(self, code: re.Match[str]) -> str:
        """Code as blanks of its length, except for the 64 of `64` or of `work_mem = 64`."""
        setting = re.fullmatch(r"[\w.-]+ ?[=:] ?(.+)", code[2])
        value = setting[1] if setting and not self._is_usage(code.start()) else code[2]
        is_claim = _VALUE.fullmatch(value) and not self._is_example(code.start())
        return (f"{value} " if is_claim else ";").rjust(len(code[0]))

    def _unless_example(self, address: re.Match[str]) -> str:
        is_example = _RESERVED_ADDRESS.match(address[0]) or self._is_example(address.start())
        return ";" * len(address[0]) if is_example else address[0]

    def _is_usage(self, start: int) -> bool:
        return bool(_AFTER_USAGE.search(self.plain[max(0, start - 20) : start]))

    def _is_example(self, start: int) -> bool:
        return bool(_AFTER_EXAMPLE.search(self.plain[max(0, start - 120) : start]))

    def _is_only_an_example(self, figure: Figure) -> bool:
        """As in "a port such as 8080". An amount with a unit is advice, and so a claim."""
        is_bare = figure.kind == "number" and not figure.dimensions
        return is_bare and bool(
            _NEXT_IS_EXAMPLE.search(self.plain, max(0, figure.start - 20), figure.start)
        )
