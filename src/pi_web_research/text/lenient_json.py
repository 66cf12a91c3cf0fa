"""Reading JSON as people type and paste it: with comments, trailing commas or a code fence."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

_FENCE = re.compile(r"^[ \t]*(?:`{3,}|~{3,})[ \t]*\w*[ \t]*$", re.MULTILINE)
_BETWEEN_VALUES = re.compile(r"(?:[\s,]|//[^\n]*|/\*.*?\*/)*+", re.DOTALL)


class JsonError(ValueError):
    """Text that is not JSON, however it is read. The message names the line."""


def read_json(text: str) -> Any:
    """The one value in the text."""
    values = list(read_json_values(text))
    if not values:
        raise JsonError("There is no JSON value")
    if len(values) > 1:
        raise JsonError(f"Line {values[1][0]} starts a second JSON value")
    return values[0][1]


def read_json_values(
    text: str, parse_float: Callable[[str], Any] = float
) -> Iterator[tuple[int, Any]]:
    """Each value in the text, as in JSON Lines, with the line that it starts on."""
    text = _FENCE.sub("", re.sub(r"\r\n?", "\n", text))
    strict, end = json.JSONDecoder(parse_float=parse_float), 0
    while (gap := _BETWEEN_VALUES.match(text, end)) and (start := gap.end()) < len(text):
        try:
            try:  # Hundreds of times faster than json5, which matters for a long file.
                value, end = strict.raw_decode(text, start)
            except json.JSONDecodeError:
                value, end = _json5_value(text, start, parse_float)
        except RecursionError:
            raise JsonError(f"Line {_line(text, start)} is nested too deeply") from None
        yield _line(text, start), value


def _json5_value(text: str, start: int, parse_float: Callable[[str], Any]) -> tuple[Any, int]:
    import json5

    value, error, end = json5.parse(
        text, start=start, consume_trailing=False, parse_float=parse_float
    )
    if error:
        problem = error.partition(" ")[2]  # What follows its own "<string>:LINE".
        raise JsonError(f"Line {_line(text, end)} is not JSON: {problem}")
    return value, end


def _line(text: str, place: int) -> int:
    return text.count("\n", 0, place) + 1
