"""Where a page's links lead, and how they are written in Markdown."""

import posixpath
import re
from urllib.parse import quote, unquote, urljoin, urlsplit

from pi_web_research.types.urls import DOCS_SCHEME, DRAFT_SCHEME, docs_url

_MAX_URL = 2000  # Servers refuse much longer ones, and each would crowd out a passage.
_BREAKS_MARKDOWN = re.compile(r"[\s<>\"`|\\\x00-\x1f\x7f-\x9f]")
_PAIRED = re.compile(r"[^()]*+(?:\([^()]*+\)[^()]*+)*+")
# Most links are like this, and need neither joining nor quoting.
_PLAIN_ADDRESS = re.compile(r"https?://[\w.-]++(?:/[\w./~%?&=#:+,;@-]*+)?", re.ASCII)


def resolve(base: str, href: str) -> str | None:
    """The absolute target of a link, or `None` when it is no page that `base` may point to."""
    if len(href) <= _MAX_URL and _PLAIN_ADDRESS.fullmatch(href):
        return href
    href = re.sub(r"[\t\r\n]", "", href).strip()
    if not href or href.startswith("#") or len(href) > _MAX_URL:
        return None
    if base.startswith(DRAFT_SCHEME):
        return _quoted(href.replace("\\", "/"))
    try:
        if base.startswith(DOCS_SCHEME) and not urlsplit(href).scheme:
            return _in_folder(base, href)
        url = href if href.startswith(("http://", "https://")) else urljoin(base, href)
        parts = urlsplit(url)
    except ValueError:
        return None
    return _quoted(url) if parts.scheme in ("http", "https") and parts.hostname else None


def _in_folder(base: str, href: str) -> str | None:
    path = unquote(urlsplit(href).path).replace("\\", "/")
    if not path or href.startswith("//"):
        return None
    folder = posixpath.dirname(unquote(base.removeprefix(DOCS_SCHEME)))
    target = posixpath.normpath(posixpath.join(folder, path))
    if target.split("/")[0] in ("", ".", ".."):
        return None
    return docs_url(target)


def _quoted(url: str) -> str:
    url = _BREAKS_MARKDOWN.sub(lambda match: quote(match[0]), url)
    return url if _PAIRED.fullmatch(url) else url.replace("(", "%28").replace(")", "%29")
