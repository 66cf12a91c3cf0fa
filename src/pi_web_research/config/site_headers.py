"""The form of the `site_headers` setting. No message here quotes a value, which is a secret."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, SecretStr

from pi_web_research.types.urls import host_of

_HOST_AND_PORT = re.compile(r"(?:https?://)?([\w.-]+|\[[0-9a-f:.]+\])(:[0-9]{1,5})?/?")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
# These say where a request goes and where it ends, so a fixed value would break it.
_RESERVED = ("host", "content-length", "transfer-encoding", "connection")


def site_key(host: str, port: int | None = None) -> str:
    """The key of `site_headers` for a host, or for one port of it."""
    name = f"[{host}]" if ":" in host else host
    return f"{name}:{port}" if port else name


def _site(typed: str) -> str:
    if not (match := _HOST_AND_PORT.fullmatch(typed.strip().lower())):
        raise ValueError(
            "each key should be one exact host, such as wiki.corp or wiki.corp:8443, "
            "with no path and no wildcard"
        )
    return site_key(host_of(f"//{match[1]}"), int(match[2][1:]) if match[2] else None)


def _name(typed: str) -> str:
    name = typed.strip()
    if not _HEADER_NAME.fullmatch(name):
        raise ValueError("a header's name should be one word, such as Authorization or Cookie")
    if name.lower() in _RESERVED:
        raise ValueError(f"the header {name} cannot be set")
    return name


def _value(typed: SecretStr) -> SecretStr:
    value = typed.get_secret_value().strip()
    if not re.fullmatch(r"[ -~]+", value):
        raise ValueError("a header's value should be one line of ASCII, and not empty")
    return SecretStr(value)


def _headers_by_host(given: object) -> object:
    if isinstance(given, str):
        with suppress(ValueError):
            given = json.loads(given)
    if not (isinstance(given, Mapping) and all(isinstance(h, Mapping) for h in given.values())):
        raise ValueError('it should be JSON such as {"wiki.corp": {"Authorization": "Bearer …"}}')
    return given


_Headers = dict[Annotated[str, AfterValidator(_name)], Annotated[SecretStr, AfterValidator(_value)]]
SiteHeaders = Annotated[
    dict[Annotated[str, AfterValidator(_site)], _Headers], BeforeValidator(_headers_by_host)
]


def secrets_in(sites: SiteHeaders) -> Iterator[str]:
    """Each header's value, and the parts that a server may echo alone: a token or a cookie's."""
    for headers in sites.values():
        for name, secret in headers.items():
            value = secret.get_secret_value()
            yield value
            if name.lower() == "cookie":
                yield from (cookie.partition("=")[2].strip('"') for cookie in value.split(";"))
            else:
                yield value.rpartition(" ")[2]
