"""A long text, a part at a time."""

from collections.abc import Iterator

# A regular expression holds the GIL while it scans. A part of this size takes only milliseconds.
_SCANNED_AT_ONCE = 20_000
_BREAKS = ("\n\n", "\n", "。", ". ", " ")


def slices(text: str, size: int = _SCANNED_AT_ONCE) -> Iterator[str]:
    """One or more parts that add up to the text, each cut at the best break in its second half."""
    start = 0
    while len(text) - start > size:
        end = start + size
        for mark in _BREAKS:
            if (found := text.rfind(mark, start + size // 2, end)) >= 0:
                end = found + len(mark)
                break
        yield text[start:end]
        start = end
    yield text[start:]
