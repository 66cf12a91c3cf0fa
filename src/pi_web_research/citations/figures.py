"""The figures that a statement gives, and whether a page gives them too.

A page is reduced to a set of keys. A figure lists the sets of keys that would each confirm it.
"""

import re
import unicodedata
from collections.abc import Iterator, Set
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from pi_web_research.citations.dates import Date, dates_in
from pi_web_research.citations.numerals import (
    CARDINALS,
    HAN_DIGITS,
    HAN_UNITS,
    IMPLIED,
    MONTHS,
    SCALES,
    english_number,
    han_number,
)

_OTHER_DIGIT = re.compile(r"[^\D0-9]")
_PUNCTUATION = str.maketrans("．٫٬\xa0\u2009\u202f‑\n", "..,   - ", "\\")
_SCALE = "|".join(sorted(SCALES, key=len, reverse=True))
_NUMBER = re.compile(
    r"(?P<digits>[1-9]\d{0,2}(?:[ '’_]\d{3}(?!\d)){1,6}(?:[.,]\d++)?"
    r"|(?:(?<![\w.)\]])\.)?\d++(?:[.,]\d++)*+)"
    rf"(?:[ -]?(?P<scale>(?i:{_SCALE}))(?![A-Za-zа-я]))?"
)
_GROUPED = re.compile(r"([1-9]\d{0,2}(?:([., '’_])\d{2,3})??(?:([., '’_])\d{3})+)([.,]\d+)?")
_UNITS = "|".join(word for word, value in CARDINALS.items() if value)
_BELOW_100 = rf"(?:(?:twen|thir|for|fif|six|seven|eigh|nine)ty[ -](?:{_UNITS})|{_UNITS}|zero)\b"
_BIG = r"(?:hundred|thousand|million|billion|trillion)\b"
_IN_WORDS = re.compile(
    rf"(?i)\b(?=[otfsenza](?:ne|w|h[ri]|o[ur]|i[vfxgn]|e[vnr]|l| ))(?:{_BELOW_100}|a(?= {_BIG}))"
    rf"(?:[ -]{_BIG}(?:(?: and)? {_BELOW_100})?){{0,6}}"
)
_IN_HAN = re.compile(
    f"(?<![\\d第])[{''.join(HAN_DIGITS)}十][{''.join(HAN_DIGITS | HAN_UNITS)}]{{0,15}}+"
)
_HAN_MEASURE = re.compile("公[斤里尺]|[个個年岁歲米克吨噸元円人名次倍天秒种種]|分[钟鐘]|小[时時]")
_NAME_BEFORE = re.compile(r"(?:[A-Za-z_^]|[A-Z]{2}-)\Z")
_VERSION_BEFORE = re.compile(r"(?<![A-Za-z])[vV]\Z")
_UNIT_AFTER = re.compile(r" ?(?:[%€°]|(?:[kcm]?[gms]|[KMGT]i?B|percent|dollars|euros)\b)")
_DAY_AFTER = re.compile(r"(?:st|nd|rd|th)\b|\.? [^\W\d]{4,12} [12]\d{3}\b")
_NUMBERING = re.compile(r"(?<!\S)\(\d\)(?= \w)|(?:^|(?<=[:;,] )|(?<=and ))\d\)(?= )")
_FOOTNOTE = re.compile(r"\[\d{1,3}\]")
_HASH = re.compile(r"\b(?=[\d]*+[a-f]++\d++[a-f])[0-9a-f]{7,}+\b")
# Longer runs of digits are ids. They are compared as they stand, never computed with.
_LONGEST_NUMBER = 24


@dataclass(frozen=True)
class Figure:
    """A number, date or version in a statement."""

    written: str
    proofs: tuple[frozenset[str], ...]
    needs_citation: bool = True
    """False for the digits of a name, such as UTF-8."""

    def is_in(self, keys: Set[str]) -> bool:
        """Whether a text with these keys gives the figure."""
        return any(proof <= keys for proof in self.proofs)


def figures_in(statement: str) -> list[Figure]:
    """The figures that a statement gives."""
    text = _NUMBERING.sub("", _normal(statement))
    found, rest = _split_dates(text)
    figures = [
        Figure(written, tuple(proof for reading in readings for proof in _date_proofs(reading)))
        for written, readings in found
        if readings[0].year or readings[0].day
    ]
    figures += map(_number_figure, _NUMBER.finditer(rest))
    for match in _IN_WORDS.finditer(rest):
        before = rest[max(0, match.start() - 6) : match.start()].lower()
        # "One of them" and "the two pages" count nothing that a page would state.
        is_pronoun = match[0].lower() == "two" and before.endswith(("the ", "these ", "those "))
        if match[0].lower() not in ("one", "zero") and not is_pronoun:
            is_name = rest[match.end() : match.end() + 1] == "-"
            figures.append(_figure(match[0], {str(english_number(match[0]))}, not is_name))
    for match in _IN_HAN.finditer(rest):
        if match[0] != "一" and _HAN_MEASURE.match(rest, match.end()):
            figures.append(_figure(match[0], {str(han_number(match[0]))}))
    return list(dict.fromkeys(figures))


def keys_in(text: str) -> set[str]:
    """Every figure that a page's text gives, in every reading."""
    found, rest = _split_dates(_normal(_HASH.sub(" ", _FOOTNOTE.sub(" ", text))))
    keys = {key for _, readings in found for reading in readings for key in _date_keys(reading)}
    for match in _NUMBER.finditer(rest):
        keys.update(_number_keys(match))
    for match in _IN_WORDS.finditer(rest):
        keys.add(str(english_number(match[0])))
    keys.update(str(han_number(run)) for run in _IN_HAN.findall(rest.replace("第", " ")))
    written = set(re.findall(r"\w+", rest))
    words = {word.lower() for word in written}
    keys |= {f"--{MONTHS[name]}" for name in words & MONTHS.keys() if name.title() in written}
    return keys | {str(IMPLIED[word]) for word in words & IMPLIED.keys()}


def keys_of_date(day: date) -> set[str]:
    """The keys of a date that is known rather than written."""
    return _date_keys(Date(day.year, day.month, day.day)) | {f"--{day.month}-{day.day}"}


def _normal(text: str) -> str:
    text = _OTHER_DIGIT.sub(lambda digit: str(unicodedata.digit(digit[0])), text)
    return text.replace("**", "").translate(_PUNCTUATION)


def _split_dates(text: str) -> tuple[list[tuple[str, list[Date]]], str]:
    """The dates, and the text without them, so that the 9 of 9 May does not confirm 9 kg."""
    found, rest, done = [], [], 0
    for match, dates in dates_in(text):
        found += [(match[0].rstrip("."), readings) for readings in dates]
        rest.append(text[done : match.start()])
        done = match.end()
    return found, " ; ".join([*rest, text[done:]])


def _date_keys(when: Date) -> set[str]:
    year, month, day = when
    keys = {f"{year}", f"{year}-{month}"} if year else {f"--{month}"}
    if day:
        keys |= {f"day {day}", f"any-{month}-{day}", f"{year or '-'}-{month}-{day}"}
    return keys


def _date_proofs(when: Date) -> Iterator[frozenset[str]]:
    """A page may give the year in one place, and the day or month in another."""
    year, month, day = when
    if not year:
        yield frozenset({f"any-{month}-{day}"})
        return
    rest = f"{month}-{day}" if day else f"{month}"
    yield frozenset({f"{year}-{rest}"})
    yield frozenset({f"--{rest}", f"{year}"})
    if day:
        yield frozenset({f"{day} of some month in {year}"})


def _figure(written: str, keys: set[str], needs_citation: bool = True) -> Figure:
    return Figure(written, tuple(frozenset({key}) for key in sorted(keys)), needs_citation)


def _number_figure(match: re.Match[str]) -> Figure:
    values = _values(match)
    keys = _scaled(match, values) | _full_year(match) | {f"series {match['digits']}"}
    # A table may give 41.2 "in millions", but almost any page has a 5 somewhere.
    if _is_scaled(match) and len(match["digits"]) <= 2:
        keys |= {f"{value} and up" for value in values}
    else:
        keys |= values
    if _starts_range(match):
        keys |= {f"{value} scaled" for value in values}
    if _DAY_AFTER.match(match.string, match.end()):
        keys |= {f"day {value}" for value in values}
    before = _before(match)
    is_name = _NAME_BEFORE.search(before) and not _VERSION_BEFORE.search(before)
    starts_name = re.match(r"(?:D|FA)\b", match.string[match.end() : match.end() + 3])
    return _figure(match[0], keys, not (is_name or starts_name) or "." in match["digits"])


def _number_keys(match: re.Match[str]) -> set[str]:
    values, digits = _values(match), match["digits"]
    keys = _scaled(match, values) | _full_year(match)
    if _starts_range(match):
        keys |= {f"{value} and up" for value in values}
    if _is_scaled(match):  # "5 billion" must not confirm "5".
        return keys | {f"{value} scaled" for value in values}
    if " " in digits and " 0" not in digits:  # "10 200" may be two cells of a table.
        keys.update(digits.split())
    if digits.count(".") > 1 and not _GROUPED.fullmatch(digits):  # 3.11.4 is a release of 3.11.
        parts = digits.split(".")
        keys.update("series " + ".".join(parts[:length]) for length in range(2, min(len(parts), 5)))
    if day := _DAY_AFTER.match(match.string, match.end()):
        keys.add(f"{digits} of some month in {day[0][-4:]}")
    return keys | values


def _values(match: re.Match[str]) -> set[str]:
    """The readings of the digits: `1.250` is a thousand and more, or one and a quarter."""
    digits = match["digits"]
    values = set()
    if grouped := _GROUPED.fullmatch(digits):
        fraction = (grouped[4] or "").replace(",", ".").rstrip("0").rstrip(".")
        values.add(re.sub(r"\D", "", grouped[1]) + fraction)
        if not re.fullmatch(r"\d+[.,]\d+", digits):
            return values
    elif digits.count(",") > 1 or ("," in digits and "." in digits):
        return {part.lstrip("0") or "0" for part in digits.split(",")}
    whole, _, fraction = digits.replace(",", ".").partition(".")
    written = (whole.lstrip("0") or "0") + (f".{fraction}" if fraction else "")
    values.add(written)
    if fraction and not grouped:
        # $2.50 is $2.5 and 3.24.0 is 3.24, but version 3.10 is not version 3.1.
        values.add(re.sub(r"(?:\.0++){1,3}$", "", written))
        if _before(match).endswith(tuple("$€£¥")) or _UNIT_AFTER.match(match.string, match.end()):
            values.add(written.rstrip("0").rstrip("."))
    return values


def _is_scaled(match: re.Match[str]) -> bool:
    """Whether a word such as "million" surely follows; "5 m" may be metres."""
    scale = match["scale"] or ""
    return len(scale) > 2 or not scale.isascii()


def _scaled(match: re.Match[str], values: set[str]) -> set[str]:
    scale = SCALES.get((match["scale"] or "").lower())
    numbers = (v for v in values if v.count(".") < 2 and len(v) <= _LONGEST_NUMBER)
    return {f"{(Decimal(v) * scale).normalize():f}" for v in numbers} if scale else set()


def _full_year(match: re.Match[str]) -> set[str]:
    """The 12 of `2011–12` is also 2012."""
    century = re.search(r"\b([12]\d)\d\d[–/-]\Z", _before(match))
    return {century[1] + match[0]} if century and len(match[0]) == 2 else set()


def _starts_range(match: re.Match[str]) -> bool:
    """The 5 of `5 to 6 million` is scaled too."""
    return bool(re.match(r" ?(?:[–-]|to|and) ?\W?\d", match.string[match.end() : match.end() + 8]))


def _before(match: re.Match[str]) -> str:
    return match.string[max(0, match.start() - 6) : match.start()]
