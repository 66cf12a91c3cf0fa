"""Dates, as pages and feeds write them."""

import re
from datetime import date

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
# 01/02/2024 is left out: it is a different day on each side of the Atlantic.
_FORMS = (
    r"(?<!\d)(?P<year>\d{4})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)(?!\d)",
    r"^(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)(?:$|t)",
    rf"\b{_DAY} {_MONTH},? (?P<year>\d{{4}})",
    rf"\b{_MONTH} {_DAY},? (?P<year>\d{{4}})",
)
_EARLIEST = 1000  # Earlier years are placeholders, such as 0001-01-01.
_EPOCH = date(1970, 1, 1)  # What an unset timestamp prints as.


def parse_date(text: str) -> date | None:
    """The date in a short text, in the writer's own time zone; `None` when there is no sure one."""
    text = " ".join(text[:200].lower().split())
    for form in _FORMS:
        if found := re.search(form, text):
            month = found["month"]
            number = _MONTHS.index(month) + 1 if month in _MONTHS else int(month)
            try:
                day = date(int(found["year"]), number, int(found["day"]))
            except ValueError:
                continue
            return day if day.year >= _EARLIEST and day != _EPOCH else None
    return None
