"""What a page says, in the form in which statements are compared with it. All of it is lazy."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Set
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, zip_longest
from urllib.parse import unquote, urlsplit

from pi_web_research.answer.markers import defuse
from pi_web_research.check.figures.finding import Figure, given_in
from pi_web_research.check.rules.wording import (
    Surroundings,
    content_terms,
    letters_of,
    surroundings,
)
from pi_web_research.reading.passages.context import is_term
from pi_web_research.reading.passages.pieces import part_of
from pi_web_research.reading.passages.units import Unit, units_of
from pi_web_research.text.cleaning import one_line
from pi_web_research.text.words import terms
from pi_web_research.types.blocks import Code, Table, Text, plain_text
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.page import Passage

# A quote is a whole sentence, unless that is longer than this.
_LONGEST_QUOTE = 1_000
_DATELINE = 300
# A label that more rows than this share says little, and comparing them all would be slow.
_MOST_NAMESAKES = 50
_SHORT_SENTENCE = 35
_REFERS_BACK = re.compile(r"\W*(?:It|Its|Th(?:is|at|ese|ose|ey|eir)|He|His|She|Her|But|However)\b")
_REMARK = re.compile(r"(?<=\S) (?:\[[^\]]*+\]|\([^)]*+\))")
# The "5." of "5. Read-Only Databases" in a table of contents counts nothing.
_OUTLINE_NUMBER = re.compile(r"\d{1,2}(?:\.\d{1,2})*\.(?: |\Z)")
_TITLE_CHARS, _ADDRESS_CHARS, _HEADING_CHARS, _HEADINGS = 50, 50, 50, 3
_SECTION_NUMBER = re.compile(r"(?:^|(?<=> ))\d{1,2}(?:\.\d{1,2})*\. ")


@dataclass(frozen=True, eq=False)
class Mention:
    """A figure where a page gives it."""

    figure: Figure
    sentence: "Sentence"
    around: Surroundings
    column: frozenset[str] = frozenset()
    """The terms of its column's name."""
    is_struck: bool = False
    position: int = 0
    """Which cell of its row it is in."""
    cell: str = ""


@dataclass(frozen=True, eq=False)
class Sentence:
    """A sentence, row, term or listing: the least that can be quoted."""

    section: "PageSection"
    unit: Unit
    antecedent: str
    """The sentence before, if this one opens by referring to it."""

    @cached_property
    def text(self) -> str:
        """Its own words, with its lead-in and the names of its columns."""
        return f"{self.unit.lead_in}\n{self.unit.reading}"

    @cached_property
    def for_judge(self) -> str:
        """A line for where it stands, one for any words that introduce it, and then its own."""
        lines = map(one_line, (self.unit.lead_in, self.unit.reading))
        return "\n".join([self.section.place, *map(defuse, filter(None, lines))])

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(terms(self.text))

    @cached_property
    def subject(self) -> frozenset[str]:
        return self.terms | frozenset(terms(self.antecedent))

    @cached_property
    def row_label(self) -> frozenset[str]:
        """The terms of its first cell, without any remark in brackets, if it is a row."""
        block = self.unit.block
        cells = block.rows[0] if isinstance(block, Table) and block.rows else ()
        return content_terms(_REMARK.sub("", cells[0].plain)) if cells else frozenset()

    def is_named_in(self, words: Set[str]) -> bool:
        """Whether it is a row whose whole label is among these terms."""
        return bool(self.row_label) and self.row_label <= words

    @property
    def is_term(self) -> bool:
        return is_term(self.unit.block) and self.unit.start == 0

    @cached_property
    def mentions(self) -> list[Mention]:
        block = self.unit.block
        if isinstance(block, Code):
            return list(self._mentions(Text(block.source), self.unit.lead_in))
        if not isinstance(block, Table):
            number = _OUTLINE_NUMBER.match(block.text.plain) if self.unit.start == 0 else None
            mentions = self._mentions(block.text, self.unit.lead_in)
            return [each for each in mentions if not number or each.figure.end > number.end()]
        row = block.rows[0] if block.rows else ()
        return [
            replace(mention, column=frozenset(terms(name.plain)), position=at, cell=cell.plain)
            for at, (name, cell) in enumerate(zip_longest(block.header, row, fillvalue=Text("")))
            for mention in self._mentions(cell, f"{name.plain}; {row[0].plain if row else ''}")
        ]

    def _mentions(self, text: Text, label: str) -> Iterator[Mention]:
        for figure in given_in(text.plain, label):
            styles = {s.style for s in text.spans if s.start < figure.end and figure.start < s.end}
            if "note" not in styles:
                around = surroundings(text.plain, figure.start, figure.end)
                yield Mention(figure, self, around, is_struck="struck" in styles)


@dataclass(frozen=True, eq=False)
class PageSection:
    """A passage together with its headings, and its page's title and date."""

    page: "PageEvidence"
    passage: Passage

    @cached_property
    def text(self) -> str:
        return f"{self.passage.heading}\n{plain_text(self.passage.blocks)}"

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(terms(self.text))

    @property
    def above(self) -> str:
        page = self.page.read.page
        return f"{page.title} {page.url} {self.passage.heading}"

    @cached_property
    def topic(self) -> frozenset[str]:
        """The terms of its headings and title, which hold for every sentence of it."""
        return frozenset(terms(f"{self.page.read.page.title} {self.passage.heading}"))

    @cached_property
    def sentences(self) -> list[Sentence]:
        units = _whole_sentences(self.passage)
        return [
            Sentence(self, unit, last.text if last and _refers_back(unit, last) else "")
            for last, unit in zip([None, *units], units, strict=False)
        ]

    @cached_property
    def mentions(self) -> list[Mention]:
        return [mention for sentence in self.sentences for mention in sentence.mentions]

    @cached_property
    def mentions_by_number(self) -> dict[object, list[Mention]]:
        index = defaultdict(list)
        for mention in self.mentions:
            for number in mention.figure.numbers:
                index[number].append(mention)
        return dict(index)

    @cached_property
    def context(self) -> list[Figure]:
        """The figures of its headings, its tables' headers, and the page's own context."""
        headers = [c.plain for b in self.passage.blocks if isinstance(b, Table) for c in b.header]
        heading = _SECTION_NUMBER.sub("", self.passage.heading)
        return given_in(" ; ".join([heading, *headers])) + self.page.context

    @cached_property
    def keys(self) -> frozenset[str]:
        figures = [*(mention.figure for mention in self.mentions), *self.context]
        return frozenset(key for figure in figures for key in figure.keys)

    @cached_property
    def place(self) -> str:
        """Its page and its nearest headings, on one short line."""
        title = self.page.read.page.title
        headings = [each for each in self.passage.heading.split(" > ") if each not in title]
        parts = [
            self.page.name,
            *(one_line(each, _HEADING_CHARS) for each in headings[-_HEADINGS:]),
        ]
        return defuse(" > ".join(parts))


class PageEvidence:
    """A read page, and the passages of it that may be cited."""

    def __init__(self, read: ReadPage, writer: str) -> None:
        self.read = read
        self.is_whole = writer != "researcher"
        """Whether every passage counts, because the writer was not shown any by us."""
        self.is_only_quotes = writer == "parent"
        """Whether the passages are only earlier reports' quotes, and the real page says more."""
        self.sections = {
            passage.number: PageSection(self, passage)
            for passage in read.page.passages
            if self.is_whole or passage.number in read.shown
        }

    @cached_property
    def name(self) -> str:
        """Its title, address and date. Often only the address says which product it is about."""
        page = self.read.page
        address = one_line(re.sub(r"^\w+://(?:www\.)?", "", page.url), _ADDRESS_CHARS)
        facts = ", ".join(filter(None, (address, str(page.published or ""))))
        return f"{one_line(page.title, _TITLE_CHARS)} ({facts})".lstrip()

    @cached_property
    def size(self) -> int:
        """The characters that may be cited."""
        return sum(len(section.text) for section in self.sections.values())

    def opening(self, passages: int) -> list[PageSection]:
        return list(islice(self.sections.values(), passages))

    @cached_property
    def context(self) -> list[Figure]:
        # A host's digits and a port say nothing of the subject. In a path, 3_24_0 is a version.
        page, parts = self.read.page, urlsplit(self.read.page.url)
        address = unquote(f"{parts.path} ; {parts.query}")
        figures = given_in(f"{page.title} ; {address} ; {address.replace('_', '.')}")
        # A page that declares no date often has one above its text.
        opening = plain_text(page.passages[0].blocks)[:_DATELINE] if page.passages else ""
        dates = [each for each in given_in(str(page.published or opening)) if each.kind == "date"]
        return figures + dates[:1]

    @cached_property
    def headings(self) -> dict[str, dict[str, frozenset[str]]]:
        """Under each path of headings, the titles that come next, with their terms."""
        tree: defaultdict[str, dict[str, frozenset[str]]] = defaultdict(dict)
        for heading in dict.fromkeys(passage.heading for passage in self.read.page.passages):
            parent, _, title = heading.rpartition(" > ")
            tree[parent][title] = content_terms(_SECTION_NUMBER.sub("", title))
        return tree

    def holds(self, words: str) -> bool:
        """Whether the words are anywhere on the page, shown or not, in any case."""
        return words.casefold() in self._folded

    def has_quotation(self, words: str) -> bool:
        """Whether the page has these words in this order, but for any `…` and `[…]` among them."""
        parts = re.split(r"…|\.{3}|\[[^\]]*\]", words)
        return all(letters_of(part) in self._letters for part in parts)

    def weights(self, wanted: Set[str]) -> dict[str, float]:
        """Each term's share of them all. Those that are rare on the page count for more."""
        rarity = {
            term: math.log(1 + len(self.sections) / max(len(self._index.get(term, ())), 1))
            for term in sorted(wanted)
        }
        total = sum(rarity.values()) or 1
        return {term: weight / total for term, weight in rarity.items()}

    def scores(self, wanted: Set[str]) -> dict[PageSection, float]:
        """The passages that have any of the terms, each with its share of them."""
        scores: defaultdict[PageSection, float] = defaultdict(float)
        for term, weight in self.weights(wanted).items():
            for section in self._index.get(term, ()):
                scores[section] += weight
        return scores

    def rows_named_in(self, words: Set[str]) -> list[Sentence]:
        """The table rows whose whole label is among the terms."""
        rows = (row for term in sorted(words) for row in self._rows.get(term, ())[:_MOST_NAMESAKES])
        return [row for row in rows if row.is_named_in(words)]

    @cached_property
    def _rows(self) -> dict[str, list[Sentence]]:
        """Each row under the rarest term of its label."""
        rows = [
            sentence
            for section in self.sections.values()
            if any(isinstance(block, Table) for block in section.passage.blocks)
            for sentence in section.sentences
            if sentence.row_label
        ]
        counts = Counter(term for row in rows for term in row.row_label)
        index = defaultdict(list)
        for row in rows:
            index[min(sorted(row.row_label), key=counts.__getitem__)].append(row)
        return index

    @cached_property
    def _index(self) -> dict[str, list[PageSection]]:
        index = defaultdict(list)
        for section in self.sections.values():
            for term in section.terms:
                index[term].append(section)
        return index

    @cached_property
    def _letters(self) -> str:
        page = self.read.page
        blocks = page.blocks or [block for each in page.passages for block in each.blocks]
        headings = " ".join(dict.fromkeys(passage.heading for passage in page.passages))
        return letters_of(f"{page.title} {headings} {plain_text(blocks)}")

    @cached_property
    def _folded(self) -> str:
        page = self.read.page
        return f"{page.title} {page.url} {page.text}".replace("\\", "").casefold()


def _refers_back(unit: Unit, last: Unit) -> bool:
    """Whether its subject is that of the sentence before, as in "The default is 5"."""
    is_short = unit.index == last.index and len(unit.text) < _SHORT_SENTENCE
    return not isinstance(unit.block, Table) and (is_short or bool(_REFERS_BACK.match(unit.text)))


def _whole_sentences(passage: Passage) -> list[Unit]:
    """The passage's units, with the parts of a long sentence joined again."""
    units: list[Unit] = []
    for unit in units_of(passage):
        last = units[-1] if units and not isinstance(unit.block, Table | Code) else None
        is_open = (
            last and last.index == unit.index and not re.search(r"[.!?…。！？।؟:]\W*\Z", last.text)
        )
        if last and is_open and unit.end - last.start <= _LONGEST_QUOTE:
            block = part_of(passage.blocks[unit.index], last.start, unit.end)
            units[-1] = replace(last, block=block, text=plain_text([block]), end=unit.end)
        else:
            units.append(unit)
    return [unit for unit in units if re.search(r"\w", unit.text)]
