"""Replacing secrets in a recording with a placeholder.

`text.secrets` is for messages, and drops whole query strings. Here a URL must still be requested
and a body must still parse, so only the secret itself goes.
"""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote, quote_plus

REDACTED = "REDACTED"
# A shorter value of a header is a placeholder, such as `none`.
_SHORTEST_CREDENTIAL = 6

_CREDENTIAL_HEADER = re.compile(r"auth|key|token|secret|account", re.IGNORECASE)
_SECRET_NAME = r"[\w.-]{0,40}(?:api[_-]?key|token|secret|password)"
_PARAMETER_NAME = rf"(?:{_SECRET_NAME}|key|sig|[\w-]{{0,20}}(?:signature|credential))"
_USER_INFO = re.compile(r"""(?<=://)[^/\s"'\\?#<>]{1,500}@""")
# In each pattern, the captured group is kept, and the rest of the match is replaced.
_SECRETS = (
    # A parameter of a URL or a form, also within HTML or JSON.
    re.compile(rf"""(?i)((?:^|[?&]|&amp;|\\u0026){_PARAMETER_NAME}=)[^&#\s"'<>\\)\]]+"""),
    # A field of JSON, also within a JSON string.
    re.compile(rf'(?i)("{_SECRET_NAME}\\*":\s*\\*")(?:[^"\\\n]|\\[^"\\])+(?=\\*")'),
    # The big vendors' keys, and JSON Web Tokens.
    re.compile(r"(\b|\\n)(?:sk-|as_sk_|tvly-|AIza)(?=[\w-]{0,200}[^\W_]{16})[\w-]+", re.ASCII),
    re.compile(r"(\b|\\n)eyJ[\w-]{8,2000}\.[\w-]{8,}\.[\w-]*", re.ASCII),
)


def credentials_in(headers: Mapping[str, str]) -> list[str]:
    """The keys and tokens that a request's headers carry, wherever its SDK found them."""
    values = (value for name, value in headers.items() if _CREDENTIAL_HEADER.search(name))
    credentials = (value.rpartition(" ")[2] for value in values)
    return [credential for credential in credentials if len(credential) >= _SHORTEST_CREDENTIAL]


class Scrubber:
    """Replaces the known secrets, and whatever is named or shaped like one."""

    def __init__(self, known: Iterable[str]) -> None:
        spellings = {spelling for secret in known if secret for spelling in _spellings(secret)}
        self._known = sorted(spellings, key=len, reverse=True)

    def scrub(self, value: Any) -> Any:
        """A copy of text, bytes, or lists and dicts of them, with no secret."""
        match value:
            case str():
                return self._scrub_text(value)
            case bytes():
                text = self._scrub_text(value.decode(errors="surrogateescape"))
                return text.encode(errors="surrogateescape")
            case list():
                return list(map(self.scrub, value))
            case dict():
                return {
                    self.scrub(name): REDACTED if _is_secret(name, item) else self.scrub(item)
                    for name, item in value.items()
                }
        return value

    def _scrub_text(self, text: str) -> str:
        for secret in self._known:
            text = text.replace(secret, REDACTED)
        for pattern in _SECRETS:
            text = pattern.sub(rf"\1{REDACTED}", text)
        return _USER_INFO.sub("", text)


def _is_secret(name: str, value: object) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(_SECRET_NAME, name, re.IGNORECASE))


def _spellings(secret: str) -> tuple[str, ...]:
    """As it is, in a URL, and in JSON, where some servers escape a slash."""
    in_json = json.dumps(secret)[1:-1]
    in_url = quote(secret), quote(secret, safe=""), quote_plus(secret)
    return secret, *in_url, in_json, in_json.replace("/", r"\/")
