"""The numbers that Word puts before clauses, headings and items, which a file does not store."""

import re
from collections import defaultdict

from pi_web_research.reading.parsing.html.lists import numeral
from pi_web_research.reading.parsing.html.tree import Element
from pi_web_research.reading.parsing.office.markup import value_of
from pi_web_research.reading.parsing.office.package import Package
from pi_web_research.reading.parsing.office.word_styles import WordStyles

_KINDS = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}
_MOST_LETTERED = 780  # Thirty letters. A file may start a list at any number.


class Numbering:
    """Counts a document's paragraphs, which must be given in order."""

    def __init__(self, package: Package, main: str, styles: WordStyles) -> None:
        self._styles = styles
        roots = [package.xml(name) for name in package.related(main, "numbering")]
        self._lists = {
            value_of(each, attribute="numId"): each
            for root in roots
            for each in root.iter("{*}num")
        }
        self._schemes = {
            value_of(each, attribute="abstractNumId"): _by_level(each, "lvl")
            for root in roots
            for each in root.iter("{*}abstractNum")
        }
        # Lists that share a scheme count on from each other, unless one says where it starts.
        self._counts: dict[str | None, dict[int, int]] = defaultdict(dict)
        self._restarted: set[tuple[Element, int]] = set()

    def label(self, paragraph: Element) -> str:
        """Such as `4.2` or `(b)`; empty for a bullet or a plain paragraph."""
        if (found := self._lists.get(self._setting(paragraph, "numId"))) is None:
            return ""
        level = int(self._setting(paragraph, "ilvl") or 0)
        scheme = value_of(found, "{*}abstractNumId")
        overrides = _by_level(found, "lvlOverride")
        levels, counts = self._schemes.get(scheme, {}).copy(), self._counts[scheme]
        for override in overrides.values():
            levels |= _by_level(override, "lvl")

        def first(level: int) -> int:
            return int(value_of(levels.get(level), "{*}start") or 1)

        counts[level] = counts[level] + 1 if level in counts else first(level)
        restart = value_of(overrides.get(level), "{*}startOverride")
        if restart and (found, level) not in self._restarted:
            self._restarted.add((found, level))
            counts[level] = int(restart)
        for deeper in [each for each in counts if each > level]:
            del counts[deeper]

        def number(placeholder: re.Match[str]) -> str:
            at = int(placeholder[1]) - 1
            return _numeral(counts.get(at, first(at)), value_of(levels.get(at), "{*}numFmt") or "")

        if value_of(levels.get(level), "{*}numFmt") == "bullet":
            return ""
        return re.sub(r"%(\d)", number, value_of(levels.get(level), "{*}lvlText") or "").strip()

    def _setting(self, paragraph: Element, name: str) -> str | None:
        return value_of(self._styles.of_paragraph(paragraph, f"{{*}}numPr/{{*}}{name}"))


def _by_level(parent: Element, tag: str) -> dict[int, Element]:
    children = parent.iterchildren(f"{{*}}{tag}")
    return {int(value_of(child, attribute="ilvl") or 0): child for child in children}


def _numeral(number: int, form: str) -> str:
    if form == "none":
        return ""
    kind = _KINDS.get(form, "")
    if kind in ("a", "A") and 0 < number < _MOST_LETTERED:  # After z, Word has aa, bb and cc.
        rounds, letter = divmod(number - 1, 26)
        return numeral(letter + 1, kind) * (rounds + 1)
    return numeral(number, kind) or str(number)
