"""Who may reach the HTTP server."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from pi_web_research.types.errors import UsageError
from pi_web_research.types.urls import is_loopback

TOKEN_VARIABLE = "PI_WEB_RESEARCH_MCP_TOKEN"
_LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")
_NAME = r"(?P<name>[\w.-]+|\[[\da-f:.]+\])(?::(?P<port>\d{1,5}))?"
_HOST = re.compile(rf"(?:https?://)?{_NAME}(?:/\S*)?", re.ASCII)
_ORIGIN = re.compile(rf"(?P<scheme>[a-z][a-z\d+.-]*)://{_NAME}/?", re.ASCII)
_DEFAULT_PORTS = {"http": "80", "https": "443"}


@dataclass(frozen=True)
class Access:
    """Where the server listens, and what a request has to show."""

    host: str
    port: int
    names: tuple[str, ...]
    """What the `Host` header may say, on any port."""
    origins: tuple[str, ...]
    token: str = field(repr=False)


def parse_access(
    host: str | None, port: int | None, names: Sequence[str], origins: Sequence[str]
) -> Access:
    """From the command's options and the token's variable. Beyond loopback, a token is needed."""
    host = (host or "127.0.0.1").strip("[]").lower()
    known = tuple(dict.fromkeys([*_LOOPBACK_NAMES, in_url(host), *map(_host_name, names)]))
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    # A public name on a loopback address means a reverse proxy, which is as open as 0.0.0.0.
    if not token and (outside := next((name for name in known if not is_loopback(name)), None)):
        raise UsageError(
            f"Serving on {outside} needs a bearer token. "
            f"Set {TOKEN_VARIABLE}, for example to the output of `openssl rand -hex 32`."
        )
    if not re.fullmatch(r"[!-~]*", token):
        raise UsageError(f"{TOKEN_VARIABLE} has to be ASCII with no spaces, to fit in a header.")
    return Access(host, 8765 if port is None else port, known, tuple(map(_origin, origins)), token)


def in_url(host: str) -> str:
    """The host as a URL or a `Host` header writes it."""
    return f"[{host}]" if ":" in host else host


def _host_name(given: str) -> str:
    if match := _HOST.fullmatch(given.strip().lower()):
        return match["name"]
    raise UsageError(f"Invalid --allow-host {given!r}. Give one name, such as mcp.example.com.")


def _origin(given: str) -> str:
    if not (match := _ORIGIN.fullmatch(given.strip().lower())):
        raise UsageError(
            f"Invalid --allow-origin {given!r}. "
            "Give one origin with no path or wildcard, such as https://app.example.com."
        )
    scheme, name, port = match.group("scheme", "name", "port")
    # A browser leaves the default port out.
    return f"{scheme}://{name}" + ("" if port in (None, _DEFAULT_PORTS.get(scheme)) else f":{port}")
