"""From bytes to text."""

import re

from frostwork.encoding import autodetect_encoding
from w3lib.encoding import html_to_unicode

_CONTROL = re.compile(r"[\x00-\x07\x0e-\x19\x1c-\x1f]")
_BINARY_SHARE = 0.03  # Random bytes have 9% of control characters; text has a stray one or none.
_HEAD = 1024  # Characters enough to tell text from binary.


def decode(
    data: bytes, content_type: str = "", *, url: str | None = None, is_markup: bool = False
) -> str:
    """The text as a browser reads it. A byte that fits no character becomes U+FFFD.

    Args:
        content_type: The whole `Content-Type` header, if there is one.
        url: Where the bytes came from. Its country weighs in a guess.
        is_markup: Whether this is HTML or XML, which may declare its own charset.
    """
    if not is_markup:
        # A header outranks any `<meta charset>` that the text quotes. Its first charset counts.
        content_type += f"; charset={autodetect_encoding(data, url=url)}"
    _, text = html_to_unicode(content_type, data, url=url)
    # Windows tools double the byte order mark, and old ones end a file with Ctrl-Z.
    return text.lstrip("\ufeff").rstrip("\x1a\0")


def is_text(decoded: str) -> bool:
    """Whether what `decode` gave was text, and not a binary file."""
    head = decoded[:_HEAD]
    return len(_CONTROL.findall(head)) <= max(1, len(head) * _BINARY_SHARE)
