"""Comparing URLs and domains. Nothing here touches the network."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from ipaddress import ip_address
from typing import Any
from urllib.parse import parse_qsl, quote, unquote_to_bytes, urlencode, urlsplit

from pi_web_research.text.cleaning import one_line
from pi_web_research.types.errors import UsageError

DOCS_SCHEME = "docs:"
# Tells the parsers that a document is a text to verify: its links stay as they were written, and
# each footnote's mark carries the whole note, as Markdown.
DRAFT_SCHEME = "draft:"
# The most of a URL that an error quotes. A site could put a whole text in a redirect's address.
MAX_SHOWN_CHARS = 200

_TRACKING = re.compile(r"utm_\w+|fbclid|gclid|dclid|msclkid|yclid|igshid|mc_[ce]id|_hs(enc|mi)")
_DOMAIN = re.compile(r"[\w-]+(\.[\w-]+)*|[0-9a-f]*:[0-9a-f:.]+")
_URL = re.compile(
    r"(?:https?://|(?<![\w/])docs:(?=[\w%]))[^\s<>\"`。，、；！？（）「」【】]+", re.IGNORECASE
)
_OPENER = {")": "(", "]": "["}


def host_of(url: str) -> str:
    """The host in lower-case ASCII with no final dot; empty when there is none."""
    try:
        host = (urlsplit(url.strip()).hostname or "").rstrip(".")
    except ValueError:
        return ""
    return host if host.isascii() else _in_ascii(host).rstrip(".")


def site_of(url: str) -> str:
    """The registered domain, such as `python.org` for `docs.python.org`; else the host."""
    host = host_of(url)
    if ":" in host or host.replace(".", "").isdigit():
        return host
    return public_suffixes().privatesuffix(host) or host


@lru_cache(maxsize=256)  # A run asks for the key of each of its pages dozens of times.
def canonical(url: str) -> str:
    """A key that is equal for spellings of one page. It is not an address to fetch."""
    try:
        parts = urlsplit(url.strip())
        port, path = parts.port, quote(unquote_to_bytes(parts.path))
        # Latin-1 carries each byte as it is, whatever the site's encoding.
        pairs = parse_qsl(
            parts.query.encode().decode("latin-1"), keep_blank_values=True, encoding="latin-1"
        )
    except ValueError:
        return url
    if parts.scheme not in ("http", "https"):
        return f"{parts.scheme}:{parts.netloc}{path}?{parts.query}".removesuffix("?")
    host = host_of(url).removeprefix("www.")
    if port not in (None, 80, 443):
        host += f":{port}"
    kept = sorted(pair for pair in pairs if not _TRACKING.fullmatch(pair[0]))
    query = f"?{urlencode(kept, encoding='latin-1')}" if kept else ""
    route = f"#{parts.fragment}" if is_route(parts.fragment) else ""
    return host + path.rstrip("/") + query + route


def is_loopback(host: str) -> bool:
    """Whether a name or an address, in brackets or not, can only mean this machine."""
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def is_http(url: str) -> bool:
    """Whether this is an HTTP(S) address with a host."""
    return url.lower().startswith(("http://", "https://")) and bool(host_of(url))


def docs_url(path: str) -> str:
    """The URL of a path in a `--docs` folder. Letters of any script stay readable."""
    return DOCS_SCHEME + re.sub(r"[^\w/]+", lambda run: quote(os.fsencode(run[0])), path)


def docs_path(url: str) -> str:
    """The path that a `docs:` URL spells, which may well lead out of the folder."""
    return os.fsdecode(unquote_to_bytes(re.split("[#?]", url.removeprefix(DOCS_SCHEME))[0]))


def shown(url: object) -> str:
    """A URL as an error may quote it: short, inert and with no password."""
    return one_line(re.sub(r"^([^/]*//)[^/]*@", r"\1", str(url)), MAX_SHOWN_CHARS)


def is_route(fragment: str) -> bool:
    """Whether a fragment picks a page of a single-page app, rather than a place in a page."""
    return fragment.startswith(("/", "!")) and len(fragment) > 1


def find_urls(text: str) -> list[str]:
    """The URLs in prose, without the punctuation and unmatched brackets around them."""
    return [_trim(match[0]) for match in _URL.finditer(text.replace("](", "] ("))]


def parse_domain(pasted: str) -> str:
    """The domain in what people paste: a URL, capitals, `*.`, `www.` or spaces around it."""
    text = re.sub(r"^(\w+://)?\*?\.?", "", pasted.strip())
    host = host_of(f"//{text}").removeprefix("www.")
    if not _DOMAIN.fullmatch(host):
        raise UsageError(f"{pasted!r} is not a domain. Write one like example.com.")
    return host


def in_domains(url: str, domains: Iterable[str]) -> bool:
    """Whether the URL is on one of the domains, or a subdomain of one."""
    host = f".{host_of(url)}"
    return any(host.endswith(f".{domain}") for domain in domains)


@dataclass(frozen=True)
class DomainRules:
    """Which sites a run may see. Pages of a `--docs` folder are on no site, so they pass."""

    blocked: tuple[str, ...] = ()
    allowed: tuple[str, ...] = ()
    """From the settings; empty allows all."""
    asked: tuple[str, ...] = ()
    """From the request, which can narrow `allowed` and never widen it."""

    def refusal(self, url: str) -> str | None:
        """Why the URL is out of bounds, or `None` when it is not."""
        if url.startswith(DOCS_SCHEME):
            return None
        if in_domains(url, self.blocked):
            return "blocked domain"
        if any(domains and not in_domains(url, domains) for domains in (self.allowed, self.asked)):
            return "outside the allowed domains"
        return None


def _in_ascii(host: str) -> str:
    # Not the standard library's codec: its older rules turn faß.de into fass.de, another site.
    import idna

    try:
        return idna.encode(host, uts46=True).decode()
    except UnicodeError:
        return host


def _trim(url: str) -> str:
    depth = dict.fromkeys(_OPENER.values(), 0)
    for index, character in enumerate(url):
        if character in depth:
            depth[character] += 1
        elif character in _OPENER:
            depth[_OPENER[character]] -= 1
            if depth[_OPENER[character]] < 0:
                url = url[:index]
                break
    return url.rstrip(".,;:!?'*")


@cache
def public_suffixes() -> Any:
    """The public suffix list. It is slow to load, so make the first call in a thread."""
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()
