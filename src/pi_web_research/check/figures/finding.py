"""Finding the numbers, amounts, versions and dates in a text, each in all its readings."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from itertools import product
from typing import Literal, NamedTuple

from pi_web_research.check.figures.dates import dates_in, keys_of, proofs_of
from pi_web_research.check.figures.measures import (
    CURRENCIES,
    PERCENT,
    Measure,
    currency_before,
    unit_at,
    unit_in,
)
from pi_web_research.text.numerals import (
    FRACTIONS,
    IMPLIED,
    IN_HAN,
    IN_WORDS,
    MONTHS,
    MULTIPLES,
    SCALES,
    english_number,
    han_number,
    readings_of,
)


class Amount(NamedTuple):
    """One reading of a number, with its scale applied."""

    value: Decimal
    unit: Measure | None = None
    per: Measure | None = None


@dataclass(frozen=True)
class Figure:
    """A number, amount, version or date, and where it stands."""

    written: str
    start: int
    end: int
    kind: Literal["number", "year", "version", "date", "name", "word"] = "number"
    """A `name` is the digits of one, as in UTF-8. A `word` is a bare number in letters."""
    amounts: tuple[Amount, ...] = ()
    keys: frozenset[str] = frozenset()
    """What it states as text, to be matched exactly: `2024-5` and `2024` for May 2024."""
    proofs: tuple[frozenset[str], ...] = ()
    """A page's figure confirms this one if its `keys` include any one of these sets."""
    scale: int = 1

    @property
    def numbers(self) -> set[object]:
        """What it must share with another figure in order to repeat it."""
        return {*self.keys, *(amount.value for amount in self.amounts)}

    @cached_property
    def unscaled(self) -> set[Decimal]:
        """Its values without any "million" or "k": the 3 of "3 million"."""
        return {amount.value / self.scale for amount in self.amounts}

    @cached_property
    def dimensions(self) -> set[str]:
        return {amount.unit.dimension for amount in self.amounts if amount.unit}


_OTHER_DIGIT = re.compile(r"[^\D0-9]")
_PUNCTUATION = str.maketrans("．٫٬\xa0\u2009\u202f‑−\n", "..,   -- ")
_DIGITS = re.compile(
    r"[1-9]\d{0,2}(?:[ '’_]\d{3}(?!\d)){1,6}(?:[.,]\d++)?"
    r"|(?:(?<![\w.)\]])\.)?\d++(?:[.,]\d++)*+"
)
_SCALE = re.compile(rf"(?i)[ -]?({'|'.join(sorted(SCALES, key=len, reverse=True))})(?![a-zа-я])")
_POWER_OF_TEN = re.compile(r"(?<=\d)(?:[eE]\+?| ?[×x] ?10\^)(\d\d?)\b")
_SCALE_IN_LABEL = re.compile(r"(?i)(?:\bin |[(,$€£] ?)(thousand|million|billion)s?\b")
_HAN_MEASURE = re.compile("公[斤里尺]|[个個年岁歲米克吨噸元円人名次倍天秒种種]|分[钟鐘]|小[时時]")
_NAME_BEFORE = re.compile(r"(?:(?<![A-Za-z])[^\W\dvV]|[A-Za-z_][A-Za-z_]|\^|[A-Z]{2}-)\Z", re.ASCII)
_DAY_AFTER = re.compile(r"(?:st|nd|rd|th)\b|\.? [^\W\d]{4,12} [12]\d{3}\b")
_RANGE = re.compile(r" ?(?:[–—~-]|-? ?to|and|or|bis|à|a|[x×]) ?")
# Digits that claim nothing: the "(1)" of a list within a sentence, githooks(7), 9:00, a[0].
_NO_FIGURE = re.compile(
    r"(?<!\S)\(\d\)(?= \w)|(?:^|(?<=[:;,] )|(?<=and ))\d\)(?= )|(?<=[a-z])\([1-8]\)|(?<=\d):00\b"
    r"|(?<=[\w\]])\[\d{1,3}\]"
)
_NOT_GIVEN = re.compile(r"(?<=\S)\[\d{1,3}\]|\b(?=\d*+[a-f]++\d++[a-f])[0-9a-f]{7,}+\b")
_ALWAYS_COUNTS = ("once", "twice", "decade", "dozen")
_PARTS = re.compile(r"[ -](?:third|quarter|fourth|fifth|tenth)s\b")
# Longer runs of digits are ids. They are compared as they stand, never computed with.
_LONGEST_NUMBER = 24


def claimed_in(statement: str, label: str = "") -> list[Figure]:
    """The figures that a statement claims. `label` names its column or field."""
    text = _NO_FIGURE.sub(_blank, _normal(statement))
    figures = [figure for figure in _figures(text, label) if figure.proofs or figure.amounts]
    return [
        figure for figure in figures if re.search(r"\d", figure.written) or _counts(figure, text)
    ]


def given_in(source: str, label: str = "") -> list[Figure]:
    """The figures that a page's text gives, with those that a reader may fairly take from it."""
    text = _NOT_GIVEN.sub(_blank, _normal(source))
    figures = _figures(text, label)
    for figure in list(figures):
        if re.fullmatch(r"\d{1,3}(?: [1-9]\d\d)+", figure.written):  # "10 200" may be two cells.
            figures += [_implied(part, figure.start, int(part)) for part in figure.written.split()]
    if scale := _SCALE_IN_LABEL.search(f"{label} {text}"):
        factor = SCALES[scale[1].lower()]
        figures += [_times(figure, factor) for figure in figures if figure.scale == 1]
    dated = {at for each in figures if each.kind == "date" for at in range(each.start, each.end)}
    return figures + [each for each in _implied_by_words(text) if each.start not in dated]


def _figures(text: str, label: str) -> list[Figure]:
    dates, rest = [], list(text)
    for match, days in dates_in(text):
        written = match[0].rstrip(".")
        for readings in days:
            keys = frozenset(key for reading in readings for key in keys_of(reading))
            proofs = tuple(proof for reading in readings for proof in proofs_of(reading))
            dates.append(Figure(written, *match.span(), "date", keys=keys, proofs=proofs))
        # The 9 of 9 May must not confirm 9 kg.
        rest[match.start() : match.end()] = ";" * len(match[0])
    text = "".join(rest)
    powers = {at for power in _POWER_OF_TEN.finditer(text) for at in range(*power.span())}
    found = [(m, readings_of(m[0])) for m in _DIGITS.finditer(text) if m.start() not in powers]
    found += [(match, {str(english_number(match[0]))}) for match in IN_WORDS.finditer(text)]
    found += [(match, {str(han_number(match[0]))}) for match in IN_HAN.finditer(text)]
    numbers: list[Figure] = []
    default = unit_in(label)
    for match, values in sorted(found, key=lambda each: each[0].start(), reverse=True):
        figure = _number(match, values, default)
        if numbers and numbers[-1].end <= figure.end:  # The 2 of "5 m2" is part of the unit.
            numbers.pop()
        if numbers and _RANGE.fullmatch(text, figure.end, numbers[-1].start):
            figure = _as_start_of_range(figure, numbers[-1])
        numbers.append(figure)
    return sorted(dates + numbers, key=lambda figure: figure.start)


def _number(match: re.Match[str], readings: set[str], default: list[Measure]) -> Figure:
    """A number with its currency, sign, scale and unit."""
    text, before = match.string, match.string[max(0, match.start() - 6) : match.start()]
    currency, start = currency_before(text, match.start())
    if re.search(r"(?:^|[\s(=:`])-\Z", before):
        start, readings = start - 1, {f"-{reading}" for reading in readings}
    values = [
        Decimal(r) for r in sorted(readings) if r.count(".") < 2 and len(r) <= _LONGEST_NUMBER
    ]
    if not currency and match[0][0].isdigit() and _NAME_BEFORE.search(before):
        figure = Figure(match[0], *match.span(), amounts=tuple(_amounts(values, [], [])))
        return _spelled_out(figure, match, readings, is_name=True)
    units, pers, end = unit_at(text, match.end())
    if currency and text.startswith("-", match.end()) and re.match(r" ?\d", text[end : end + 2]):
        units, pers, end = [], [], match.end()  # The second sign of "$99-$180" is the 180's.
    currency = [each for each in currency if each in units] or currency  # As in "$20 CAD".
    amounts = _amounts(values, currency or units or default, pers)
    if values and (power := _POWER_OF_TEN.match(text, match.end())):
        units, pers, end = unit_at(text, power.end())
        amounts = _amounts(values, currency or units or default, pers)
        return _times(
            Figure(text[start:end], start, end, amounts=tuple(amounts)), 10 ** int(power[1])
        )
    scale = _SCALE.match(text, match.end())
    if scale and values and not (units and text[scale.end() : end][:1].isalnum()):
        # "5 m" may be metres, and "64K" kilobytes, but "$5m" is only millions.
        kept = [] if currency else amounts if units else _as_bytes(values, scale[1])
        units, pers, end = unit_at(text, scale.end())
        factor = SCALES[scale[1].lower()]
        kept = [each._replace(per=per) for each in kept for per in pers] or kept
        scaled = [value * factor for value in values]
        amounts = kept + _amounts(scaled, currency or units or default, pers)
        return Figure(text[start:end], start, end, amounts=tuple(amounts), scale=factor)
    if re.match(r"(?i)(?::\d\d)? ?p\.?m\b", text[match.end() : match.end() + 8]):
        readings |= {str(value + 12) for value in values}
    if re.fullmatch(r"\d\d", match[0]) and (year := re.search(r"\b([12]\d{3})[–/-]\Z", before)):
        # The 12 of `2011–12` is also 2012, and the 00 of `1999/00` is 2000.
        readings |= {str(int(year[1]) + (int(match[0]) - int(year[1])) % 100)}
    figure = Figure(text[start:end], start, end, amounts=tuple(amounts))
    return _spelled_out(figure, match, readings, is_name=False)


def _spelled_out(
    figure: Figure, match: re.Match[str], readings: set[str], *, is_name: bool
) -> Figure:
    """The figure with its kind and keys. Version 3.24.0 is 3.24, but 3.10 is not 3.1."""
    digits, text = match[0], match.string
    same = readings | {re.sub(r"(?:\.0++){1,3}$", "", reading) for reading in readings}
    keys, proofs = set(same), same | {f"series {digits}"}
    if not figure.amounts:  # 3.11.4 is a release of 3.11.
        parts = digits.split(".")
        keys |= {"series " + ".".join(parts[:length]) for length in range(2, min(len(parts), 5))}
    if day := _DAY_AFTER.match(text, match.end()):
        keys.add(f"{digits} of some month in {day[0][-4:]}")
        proofs.add(f"day {digits}")
    figure = replace(figure, keys=frozenset(keys))
    if figure.dimensions or any(amount.per for amount in figure.amounts):
        return figure
    figure = replace(figure, proofs=tuple(frozenset({proof}) for proof in sorted(proofs)))
    if not digits[-1].isdigit():
        return replace(figure, kind="word")
    follows_version = re.search(r"(?i)(?:\bv|(?:version|release) )\Z", text[: match.start()][-9:])
    if "." in digits and (is_name or follows_version or not figure.amounts):
        return replace(figure, kind="version")
    if is_name or re.match(r"(?:D|FA)\b", text[match.end() : match.end() + 3]):
        return replace(figure, kind="name")
    return replace(figure, kind="year") if re.fullmatch(r"(?:1\d|20)\d\d", digits) else figure


def _amounts(
    values: Sequence[Decimal], units: Sequence[Measure | None], pers: Sequence[Measure | None]
) -> list[Amount]:
    return [Amount(*reading) for reading in product(values, units or [None], pers or [None])]


def _as_bytes(values: Sequence[Decimal], scale: str) -> list[Amount]:
    return [Amount(*reading) for reading in product(values, unit_at(f"{scale}B", 0)[0])]


def _as_start_of_range(first: Figure, last: Figure) -> Figure:
    """The 5 of `5 to 6 million dollars a year` shares what follows the 6."""
    if first.kind not in ("number", "word") or not last.amounts:
        return first
    shares_sign = first.dimensions <= CURRENCIES and not last.dimensions  # As in "$5–6 million".
    if first.dimensions and not first.dimensions & last.dimensions and not shares_sign:
        return first
    amounts = [
        Amount(own.value, own.unit or other.unit, own.per or other.per)
        for own in first.amounts
        for other in last.amounts
    ]
    figure = replace(first, amounts=tuple(dict.fromkeys(amounts)))
    if figure.dimensions or any(amount.per for amount in amounts):
        figure = replace(figure, kind="number", proofs=())
    if last.scale == 1 or first.scale != 1:
        return figure
    # In "from 900 to 2 million" the first stands as it is.
    scaled = _times(figure, last.scale)
    fits = scaled.amounts and scaled.amounts[0].value <= max(a.value for a in last.amounts)
    return scaled if fits else figure


def _times(figure: Figure, scale: int) -> Figure:
    amounts = tuple(amount._replace(value=amount.value * scale) for amount in figure.amounts)
    return Figure(figure.written, figure.start, figure.end, amounts=amounts, scale=scale)


def _counts(figure: Figure, text: str) -> bool:
    """Whether a figure in letters claims a number, unlike "one of them" and "the two pages"."""
    word, before = figure.written.lower(), text[max(0, figure.start - 6) : figure.start].lower()
    if han := IN_HAN.match(text, figure.start):
        return han[0] != "一" and before[-1:] != "第" and bool(_HAN_MEASURE.match(text, han.end()))
    is_pronoun = word == "two" and before.endswith(("the ", "these ", "those "))
    return not (word in ("one", "zero") or is_pronoun or _PARTS.match(text, figure.end))


def _implied_by_words(text: str) -> Iterator[Figure]:
    for match in re.finditer(r"[^\W\d]++", text):
        word = match[0].lower()
        if word in MONTHS and match[0].istitle():
            yield Figure(match[0], *match.span(), "word", keys=frozenset({f"--{MONTHS[word]}"}))
        if word in FRACTIONS:
            share = Amount(FRACTIONS[word], PERCENT)
            yield Figure(match[0], *match.span(), "word", amounts=(share,))
        if word in MULTIPLES:
            times = _amounts([Decimal(MULTIPLES[word])], unit_at("x", 0)[0], [])
            yield Figure(match[0], *match.span(), "word", amounts=tuple(times))
        if word in IMPLIED or word in ("a", "an"):
            units = unit_at(text, match.end())[0]
            if word in IMPLIED or (units and text[match.end() + 1 : match.end() + 4].isalpha()):
                figure = _implied(match[0], match.start(), IMPLIED.get(word, 1), units)
                # "First" may give a 1, but not 1 TB.
                yield figure if units or word in _ALWAYS_COUNTS else replace(figure, amounts=())


def _implied(written: str, start: int, value: int, units: Sequence[Measure] = ()) -> Figure:
    amounts = tuple(_amounts([Decimal(value)], units, []))
    return Figure(written, start, start + len(written), "word", amounts, frozenset({str(value)}))


def _normal(text: str) -> str:
    """The text with ASCII digits and separators, and every offset as it was."""
    text = _OTHER_DIGIT.sub(lambda digit: str(unicodedata.digit(digit[0])), text)
    # Digits on two lines are two numbers, where a space might only part thousands.
    return re.sub(r"(?<=\d)\n(?=\d)", ";", text).translate(_PUNCTUATION)


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])
