"""Where a read goes: checking URLs, and the places that they and their pages point to."""

import re
from urllib.parse import unquote, urljoin, urlsplit

import httpx2
import lxml.etree

from pi_web_research.net.guard import is_name, parse_address
from pi_web_research.types.errors import ReadError
from pi_web_research.types.urls import DomainRules, host_of, is_route, shown

# A page that waits longer means to be read first, or is logging an idle user out.
MAX_REFRESH_SECONDS = 5
# A page that only forwards says so at once.
REFRESH_WINDOW_BYTES = 16_384

_GITHUB_FILE = re.compile(r"(/[^/]+/[^/]+)/(?:blob|raw)(/[^/]+/.+)")
_HOME = re.compile(r"(/[a-z]{2}([-_][a-z]{2})?)?(/(index|home|default)(\.\w+)?)?/?", re.IGNORECASE)
_PAGE_PARAMETERS = frozenset(("id", "p", "page", "page_id", "q", "title"))
_REFRESH = re.compile(
    r"([0-9]{1,9})(?:\.[0-9]*)?[\s;,]++(?:url\s*=\s*)?(.+)", re.IGNORECASE | re.DOTALL
)


def web_url(text: str, base: httpx2.URL | None = None) -> httpx2.URL:
    """The URL in the one form that is both checked and fetched. Refuses all but HTTP(S)."""
    try:
        parts = urlsplit(urljoin(str(base or ""), text.strip()))
        if parts.scheme not in ("http", "https"):
            raise refused(text, "only addresses that start with http:// or https:// are read.")
        if "@" in parts.netloc:
            raise refused(text, "it holds a user name or password. Give it without them.")
        port = "" if parts.port is None else f":{parts.port}"
        route = parts.fragment if is_route(parts.fragment) else ""
        netloc = _host(unquote(parts.hostname or "")) + port
        return httpx2.URL(
            parts._replace(netloc=netloc, path=parts.path or "/", fragment=route).geturl()
        )
    except (ValueError, httpx2.InvalidURL):
        raise refused(text, "it is not a valid URL. Check how it is written.") from None


def check_domains(url: str, domains: DomainRules) -> None:
    """Refuse a URL that the domain rules put out of bounds."""
    if reason := domains.refusal(url):
        raise refused(url, f"{reason}. Use another source, or change the domain lists.")


def refused(url: object, reason: str) -> ReadError:
    """The error for a URL that we will not read."""
    return ReadError(f"Refused to read {shown(url)}: {reason}", "refused")


def raw_file(url: httpx2.URL) -> httpx2.URL | None:
    """The file itself, for a link to GitHub's view of it."""
    match = _GITHUB_FILE.fullmatch(urlsplit(str(url)).path)
    if not match or url.netloc not in (b"github.com", b"www.github.com"):
        return None
    return httpx2.URL(f"https://raw.githubusercontent.com{match[1]}{match[2]}")


def moved_home(asked: httpx2.URL, final: httpx2.URL) -> bool:
    """Whether a link to a certain page ended at a home page."""
    return _is_home(final) and not _is_home(asked)


def refresh_target(headers: httpx2.Headers, body: bytes) -> str | None:
    """Where a `Refresh` header or its `<meta>` form promptly sends a browser."""
    is_html = "html" in headers.get("content-type", "html").lower()
    order = headers.get("refresh") or (_meta_refresh(body) if is_html else "")
    match = _REFRESH.fullmatch(order.strip())
    if not match or int(match[1]) > MAX_REFRESH_SECONDS:
        return None
    return match[2].strip("'\"")


def _meta_refresh(body: bytes) -> str:
    start = body[:REFRESH_WINDOW_BYTES]
    if not re.search(rb"(?i)http-equiv\s*=\s*[\"']?refresh", start):
        return ""
    root = lxml.etree.HTML(start, lxml.etree.HTMLParser(encoding="utf-8"))
    for meta in () if root is None else root.iter("meta"):
        # One in `<noscript>` may lead away from the content, so the parser decides on that.
        is_live = next(meta.iterancestors("noscript", "template"), None) is None
        if is_live and meta.get("http-equiv", "").lower() == "refresh":
            return meta.get("content", "")
    return ""


def _is_home(url: httpx2.URL) -> bool:
    picks_a_page = url.fragment or _PAGE_PARAMETERS.intersection(url.params)
    return bool(_HOME.fullmatch(url.path)) and not picks_a_page


def _host(host: str) -> str:
    name = "" if re.search(r"[/?#@:]", host) else host_of(f"//{host}")
    if address := parse_address(name or host):
        return f"[{address}]" if address.version == 6 else str(address)
    if not is_name(name):
        raise ValueError(host)
    return name
