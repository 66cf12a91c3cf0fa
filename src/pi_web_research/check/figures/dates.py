"""Dates in their many spellings."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pi_web_research.text.numerals import MONTHS


class Date(NamedTuple):
    """A date whose year or day may be unstated."""

    year: int | None
    month: int
    day: int | None


_YEAR = r"[12]\d{3}(?![.,]?\d)"
_DAY = r"(?:3[01]|[12]\d|0?[1-9])(?![.,:]?\d)"
_DAYS = rf"{_DAY}(?:st|nd|rd|th|er|º)?(?:(?: ?[–-] ?| (?:and|to) ){_DAY}(?:st|nd|rd|th)?)?"
_MONTH = "(?i:" + "|".join(sorted(MONTHS, key=len, reverse=True)) + r")(?![^\W\d_])"
_OF = r"(?:,? (?:of |de |del )?|-)"
_DATE = re.compile(
    r"(?<![\d.])(?=\d)(?:"
    r"(?P<iso>[12]\d{3}(?P<a>[-/.])\d\d?(?P=a)\d\d?(?!\.?\d)|[12]\d{3}[-/]0[1-9](?![\d-]))"
    r"|(?P<either>\d\d?(?:(?P<b>[-/.])\d\d?(?P=b)[12]\d{3}|/\d\d?/\d\d)(?![./]?\d))"
    r"|(?:(?P<year3>\d{4}) ?[年년] ?)?(?P<month3>1[0-2]|0?[1-9]) ?[月월]"
    r"(?: ?(?P<days3>\d\d?) ?[日号號일])?"
    rf"|(?P<days1>{_DAYS})\.?{_OF}(?P<month1>{_MONTH})(?:\.?{_OF}(?P<year1>{_YEAR}))?)"
    # Trying every month's name at every word would take most of the time of a scan.
    r"|\b(?=[^\W\d]{3,9}+[ .,-](?:[a-z]{0,3} )?\d)"
    rf"(?P<month2>{_MONTH})\.?(?: (?:the )?(?P<days2>{_DAYS})(?![\w%]))?"
    rf"(?:(?:{_OF}|,)(?P<year2>{_YEAR}))?"
)


def dates_in(text: str) -> Iterator[tuple[re.Match[str], list[list[Date]]]]:
    """Each place that names days or a month, with each of them in all its readings."""
    for match in _DATE.finditer(text):
        if dates := _numeric(match) if match["iso"] or match["either"] else _named(match):
            yield match, dates


def _numeric(match: re.Match[str]) -> list[list[Date]]:
    first, second, *rest = map(int, re.findall(r"\d+", match[0]))
    if match["iso"]:
        readings = [Date(first, second, rest[0] if rest else None)]
    else:
        years = rest if rest[0] >= 1000 else [1900 + rest[0], 2000 + rest[0]]
        orders = ((first, second), (second, first))
        readings = [Date(year, month, day) for year in years for month, day in orders]
    valid = [date for date in readings if 1 <= date.month <= 12 and (date.day or 1) <= 31]
    return [valid] if valid else []


def _named(match: re.Match[str]) -> list[list[Date]]:
    year, name, days = (
        match[f"{part}1"] or match[f"{part}2"] or match[f"{part}3"]
        for part in ("year", "month", "days")
    )
    # "Up to 5 may fail" and "3 mar" name no month.
    if not year and name in ("may", "march", "mar", "dec", "oct", "sep"):
        return []
    month = int(name) if name.isdigit() else MONTHS.get(name.lower())
    if month is None:  # Letters such as "ſ" match "s" when case is ignored.
        return []
    numbers: list[int | None] = [int(day) for day in re.findall(r"\d+", days or "")]
    return [[Date(int(year) if year else None, month, day)] for day in numbers or [None]]


def keys_of(when: Date) -> set[str]:
    """All that a date states."""
    year, month, day = when
    keys = {f"{year}", f"{year}-{month}"} if year else {f"--{month}"}
    if day:
        keys |= {f"day {day}", f"any-{month}-{day}", f"{year or '-'}-{month}-{day}"}
    return keys


def proofs_of(when: Date) -> Iterator[frozenset[str]]:
    """The sets of keys that confirm a date. A page may give the year in another place."""
    year, month, day = when
    if not year:
        yield from [frozenset({f"any-{month}-{day}"})] if day else []
        return
    rest = f"{month}-{day}" if day else f"{month}"
    yield frozenset({f"{year}-{rest}"})
    yield frozenset({f"--{rest}", f"{year}"})
    if day:
        yield frozenset({f"{day} of some month in {year}"})
