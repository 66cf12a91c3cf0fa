"""Hiding keys and passwords in text that is shown or kept."""

import re
from collections.abc import Iterable

_PASSWORD = re.compile(r"://[^\s]{1,2000}@")
_QUERY = re.compile(r"(://[^\s?]{1,2000})\?\S+")
# A header's value, and the shapes of the big vendors' keys, whole or with their middle starred.
_CREDENTIAL = re.compile(r"(?i:\bbearer\s+)[^\s'\"]+|\b(?:sk-|tvly-|AIza)[\w*-]{6,}")


def without_secrets(text: str, known: Iterable[str] = ()) -> str:
    """The text without these secrets, anything that looks like a key, or an address's secrets."""
    for secret in sorted(filter(None, known), key=len, reverse=True):
        text = text.replace(secret, "***")
    return _CREDENTIAL.sub("***", _QUERY.sub(r"\1?***", _PASSWORD.sub("://***@", text)))
