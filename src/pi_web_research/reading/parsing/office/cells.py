"""A number as a spreadsheet shows it under its format code.

xlfmt does the formatting. The parts of a code that it gets wrong, such as the year of an era, are
rewritten for it first.
"""

import re
from datetime import date, timedelta
from functools import lru_cache

from xlfmt import format_value

# A literal, a bracketed setting, a word, a run of one date letter, or any other character.
_TOKEN = re.compile(
    r'"[^"]*"?|[\\_*].|\[[^\]]*\]|general|am/pm|a/p|上午/下午|e[+-]|b[12]|(?<=s)\.0+|(?<=s\])\.0+'
    r"|([a-z])\1*|.",
    re.IGNORECASE | re.DOTALL,
)
_DAY_TOKEN = re.compile(r"y+|d+|m{3,}|e+|g+|bb+|a{3,}")
_TIME_TOKEN = re.compile(r"h+|m+|s+|\[(?:h+|m+|s+)\]")
_LOCALE = re.compile(r"\[\$-([^\]]*)\]")

# The last four digits of `[$-1070411]` are a language, and the two before them a calendar.
_LANGUAGE_CALENDARS = {0x411: "japanese", 0x404: "taiwanese"}
_LANGUAGE_TAGS = {"ja": 0x411, "zh-tw": 0x404}
_CALENDARS = {
    **dict.fromkeys((0, 1, 2, 9, 10, 11, 12), "gregorian"),
    3: "japanese",
    4: "taiwanese",
    7: "buddhist",
}
_HIJRI = 6
_BUDDHIST_YEARS_AHEAD = 543
# Each era's first day, and its name for `g`, `gg` and `ggg`. The latest comes first.
_ERAS = {
    "japanese": (
        (date(2019, 5, 1), ("R", "令", "令和")),
        (date(1989, 1, 8), ("H", "平", "平成")),
        (date(1926, 12, 25), ("S", "昭", "昭和")),
        (date(1912, 7, 30), ("T", "大", "大正")),
        (date(1868, 1, 1), ("M", "明", "明治")),
    ),
    "taiwanese": ((date(1912, 1, 1), ("民國", "民國", "中華民國")),),
}
_SHOWS_NO_SIGN = re.compile(r"[^-−(▲△▼1-9]*[1-9][^-−(]*")


def shown(number: float, code: str, *, is_1904: bool = False) -> str:
    """The number in its format: 12.5%, $1,200.00, 5 Mar 2024.

    Args:
        is_1904: Whether the workbook counts its days from 1904, and not from 1900.
    """
    if _LOCALE.sub("", code).lower() in ("", "general", "@"):
        return f"{number:.15g}"  # Only a narrow column shows fewer digits.
    try:
        if _kind(code) == "number":
            return _shown_number(number, code)
        if number >= 0:
            return _shown_moment(number, code, is_1904)
        if is_1904 or _kind(code) == "time":  # Time sheets show a deficit as -6:00.
            return "-" + _shown_moment(-number, code, is_1904)
    except (ValueError, ArithmeticError):
        pass
    return f"{number:.15g}"  # A spreadsheet would show ####.


@lru_cache(maxsize=256)
def _tokens(code: str) -> tuple[str, ...]:
    return tuple(token[0] for token in _TOKEN.finditer(code))


@lru_cache(maxsize=256)
def _kind(code: str) -> str:
    """Whether the code shows a `day`, only a `time`, or a `number`."""
    tokens = [token.lower() for token in _tokens(code)]
    if any(map(_DAY_TOKEN.fullmatch, tokens)):
        return "day"
    return "time" if any(map(_TIME_TOKEN.fullmatch, tokens)) else "number"


def _shown_number(number: float, code: str) -> str:
    formatted = format_value(number, _LOCALE.sub("", code))  # xlfmt prints a locale as `$`.
    text = " ".join(formatted.split())
    # Under `0;[Red]0`, only the colour says that a number is negative.
    lost_its_sign = number < 0 and formatted.color and _SHOWS_NO_SIGN.fullmatch(text)
    return f"-{text}" if lost_its_sign else text


def _shown_moment(serial: float, code: str, is_1904: bool) -> str:
    language, calendar = _locale(code)
    if calendar is None:  # The same day in a calendar that we know is better than a wrong year.
        code = "yyyy-mm-dd hh:mm" if serial % 1 else "yyyy-mm-dd"
    day = (date(1904, 1, 1) if is_1904 else date(1899, 12, 30)) + timedelta(days=int(serial))
    era = calendar if calendar in _ERAS else _LANGUAGE_CALENDARS.get(language)
    rewritten = "".join(_rewritten(token, day, calendar, era) for token in _tokens(code))
    return " ".join(format_value(serial, rewritten, is_1904).split())


@lru_cache(maxsize=256)
def _locale(code: str) -> tuple[int, str | None]:
    """The code's language and calendar, from `[$-107041E]` or `[$-th-TH,107]`."""
    setting = found[1].lower() if (found := _LOCALE.search(code)) else "0"
    if re.fullmatch(r"[\da-f]+", setting):
        language, calendar = int(setting, 16) & 0xFFFF, int(setting, 16) >> 16
    else:
        tag, _, rest = setting.partition(",")
        language = next((n for start, n in _LANGUAGE_TAGS.items() if tag.startswith(start)), 0)
        calendar = int(rest or "0", 16)
    is_hijri = "b2" in map(str.lower, _tokens(code))
    return language, _CALENDARS.get(_HIJRI if is_hijri else calendar & 0x7F)


def _rewritten(token: str, day: date, calendar: str | None, era: str | None) -> str:
    """The token of a date's code as xlfmt understands it."""
    lower = token.lower()
    if lower == "b1" or _LOCALE.fullmatch(token):
        return ""
    if not _DAY_TOKEN.fullmatch(lower):
        return {".": '"."', "上午/下午": "AM/PM"}.get(token, token)  # xlfmt drops a bare dot.
    letter = lower[0]
    if letter == "a":
        return "d" * len(token)  # The weekday.
    if letter == "b" or (letter in "ye" and calendar == "buddhist"):
        year = str(day.year + _BUDDHIST_YEARS_AHEAD)
        return f'"{year if len(token) > 2 or letter == "e" else year[2:]}"'
    if letter not in "ge":
        return token
    for start, names in _ERAS.get(era or "", ()):
        if start <= day:
            year = str(day.year - start.year + 1).zfill(min(len(token), 2))
            return f'"{year if letter == "e" else names[min(len(token), 3) - 1]}"'
    return "yyyy" if letter == "e" else ""
