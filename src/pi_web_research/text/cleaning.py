"""Keeping text from pages, models and services inert."""

import re

# Terminal escape sequences whole, then what is left of the controls, direction overrides and
# invisible tag characters. Joiners stay: Persian and emoji need them.
_CONTROLS = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff"
    r"\U000e0000-\U000e007f]"
    # Starting with one set of characters makes the search several times quicker.
    r"(?:(?<=\x1b)(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)))?"
)


def without_controls(text: str) -> str:
    """The text with no control character but tab and line feed."""
    for line_end in ("\r\n", "\r", "\x0b", "\x0c", "\x85"):
        text = text.replace(line_end, "\n")
    return _CONTROLS.sub("", text)


def one_line(text: str, limit: int | None = None) -> str:
    """The text on one line, ending in an ellipsis if it had to be cut to `limit`."""
    line = " ".join(without_controls(text).split())
    if limit is None or len(line) <= limit:
        return line
    return line[: limit - 1].rstrip() + "…"
