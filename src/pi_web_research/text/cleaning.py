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
_LINE_ENDS = frozenset("\r\x0b\x0c\x85")
_ORDINARY_ASCII = b"\t\n" + bytes(range(0x20, 0x7F))


def without_controls(text: str) -> str:
    """The text with no control character but tab and line feed."""
    if text.isprintable():
        return text
    # Dropping the ordinary bytes is far quicker than searching them, and most text is then empty.
    unusual = text.encode(errors="surrogatepass").translate(None, _ORDINARY_ASCII)
    found = set(_CONTROLS.findall(unusual.decode(errors="surrogatepass")))
    text = text.replace("\r\n", "\n") if "\r" in found else text
    for line_end in found & _LINE_ENDS:
        text = text.replace(line_end, "\n")
    return _CONTROLS.sub("", text) if found - _LINE_ENDS else text


def one_line(text: str, limit: int | None = None) -> str:
    """The text on one line, ending in an ellipsis if it had to be cut to `limit`."""
    line = " ".join(without_controls(text).split())
    if limit is None or len(line) <= limit:
        return line
    return line[: limit - 1].rstrip() + "…"
