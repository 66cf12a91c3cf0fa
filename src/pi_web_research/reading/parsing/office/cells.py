"""A cell's value as a spreadsheet shows it."""

import re
from datetime import date, time, timedelta

from xlfmt import format_value

# These two built-in formats follow the reader's own locale, so they are shown the unambiguous way.
_LOCAL_DATES = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd hh:mm"}
# Some formats show by colour alone that a number is negative.
_UNSIGNED = re.compile(r"[^-−(▲△▼1-9]*[1-9][^-−(]*")


def shown(value: object, number_format: str | None) -> str:
    """The value in its format: 12.5%, $1,200.00, 5 Mar 2024."""
    if isinstance(value, timedelta):
        value /= timedelta(days=1)
    code = number_format or "General"
    if isinstance(value, time) and code in _LOCAL_DATES:
        code = "General"
    if isinstance(value, date | time) and code == "General":
        return value.isoformat()
    if isinstance(value, int | float) and not isinstance(value, bool) and code == "General":
        return f"{value:.15g}"  # Only a narrow column shows fewer digits.
    try:
        text = " ".join(format_value(value, _LOCAL_DATES.get(code, code)).split())
    except (ValueError, ArithmeticError):  # A format or a value that no spreadsheet could show.
        return str(value)
    is_negative = isinstance(value, int | float) and value < 0
    return (
        f"-{text}"
        if is_negative and "[red]" in code.lower() and _UNSIGNED.fullmatch(text)
        else text
    )
