"""The pages that a page leads on to: where its content really is, and its own next part."""

import re
from collections.abc import Iterator
from urllib.parse import urldefrag, urlsplit

from pi_web_research.reading.parsing.hrefs import resolve
from pi_web_research.reading.parsing.html.tree import Element, vocabulary, words_of

_LONGEST_SCRIPT = 2000  # A longer script is a program, in which a redirect is one branch of many.
_ADDRESS = r"""(?P<quote>["'`])(?P<url>(?:(?!(?P=quote))[^\s${}])++)(?P=quote)"""
_SCRIPT_REDIRECT = re.compile(
    rf"(?<![\w-])(?<!var )(?<!let )(?<!const )location(?:(?:\.href)?\s*=|\.(?:replace|assign)\()\s*"
    rf"(?:{_ADDRESS}|(?P<name>[\w$]++))"
    r"(?=\s*+(?:[;)}\"']|$|\+\s*+(?:window\.)?location\.(?:hash|search))|[ \t]*+\n)"
)
_NOT_AT_ONCE = re.compile(r"\bif\b|click|submit|\.then\(|\bcatch\b")
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|^\s*//[^\n]*", re.DOTALL | re.MULTILINE)
_REFRESH = re.compile(r"\s*\d[\d.]*[\s;,]+(?:url\s*=\s*)?['\"]?([^'\"]+)", re.IGNORECASE)
_MAIN_FRAME = vocabulary("main content contents body article text basefrm")
_SIDE_FRAME = vocabulary(
    "nav navigation menu toc index header head top banner footer left side sidebar list ad ads"
)
_NOT_A_PAGE = re.compile(r"googletagmanager|doubleclick|captcha|/embed/|player\.")
_NEXT_LABEL = re.compile(r"\W*(?:next(?: page)?|older (?:posts|entries))\W*", re.IGNORECASE)
_PAGE_NUMBER = re.compile(r"(?:[/?&_-](?:page|pg|p|start|offset)[/=-]?|/)\d{1,4}(?!\d)|/")


def forwarding_address(root: Element, base: str, *, is_blank: bool) -> str | None:
    """Where a browser would show this page's content from, supposing that it has none itself.

    Call this before scripts are removed. An `<iframe>` counts only on a page that `is_blank`.
    """
    hrefs = [*_frames(root), *_scripted(root), *_refreshes(root)]
    hrefs += _embedded(root) if is_blank else []
    return next(filter(None, (resolve(base, href) for href in hrefs)), None)


def _frames(root: Element) -> Iterator[str]:
    """The frames' addresses, with the likeliest content first: by name, then size, then place."""

    def likelihood(frame: Element) -> tuple[bool, bool, float]:
        names = words_of(" ".join(frame.get(key, "") for key in ("name", "id", "title", "src")))
        return _SIDE_FRAME.isdisjoint(names), not _MAIN_FRAME.isdisjoint(names), _share(frame)

    frames = reversed(list(root.iter("frame")))
    return (frame.get("src", "") for frame in sorted(frames, key=likelihood, reverse=True))


def _share(frame: Element) -> float:
    """Roughly how much of the window the frame fills."""
    frameset = next(frame.iterancestors("frameset"), None)
    if frameset is None:
        return 1
    sizes = (frameset.get("cols") or frameset.get("rows") or "*").split(",")
    parts = list(frameset.iterchildren("frame", "frameset"))
    size = sizes[parts.index(frame) % len(sizes)] if frame in parts else "*"
    number = re.search(r"\d{1,4}", size)
    own = 0.7 if "*" in size or not number else int(number[0]) / (100 if "%" in size else 1000)
    return own * _share(frameset)


def _scripted(root: Element) -> Iterator[str]:
    """Addresses that a script always goes to, as in `location = "/new"`. No script is run."""
    scripts = [
        script.text for script in root.iter("script") if "json" not in script.get("type", "")
    ]
    for script in scripts + [body.get("onload") for body in root.iter("body")]:
        if not script or len(script) > _LONGEST_SCRIPT or "location" not in script:
            continue
        code = _COMMENT.sub("", script)
        found = _SCRIPT_REDIRECT.search(code)
        if not found or _NOT_AT_ONCE.search(re.sub(_ADDRESS, "", code[: found.start()])):
            continue
        if found["name"]:
            found = re.search(rf"\b{re.escape(found['name'])}\s*=\s*{_ADDRESS}(?!\s*\+)", code)
        if found:
            yield found["url"].replace("\\/", "/")


def _refreshes(root: Element) -> Iterator[str]:
    for meta in (meta for noscript in root.iter("noscript") for meta in noscript.iter("meta")):
        is_refresh = meta.get("http-equiv", "").lower() == "refresh"
        if is_refresh and (found := _REFRESH.match(meta.get("content", ""))):
            yield found[1]


def _embedded(root: Element) -> Iterator[str]:
    for frame in root.iter("iframe"):
        style = frame.get("style", "").replace(" ", "")
        is_tiny = frame.get("width") in ("0", "1") or frame.get("height") in ("0", "1")
        is_hidden = frame.get("hidden") is not None or re.search("display:none|y:hidden", style)
        if not (is_tiny or is_hidden or _NOT_A_PAGE.search(frame.get("src", ""))):
            yield frame.get("src", "")


def next_page(root: Element, url: str, base: str) -> str | None:
    """The page of the same site that continues this one."""
    for link in filter(_says_next, root.iter("link", "a")):
        target = urldefrag(resolve(base, link.get("href", "")) or url).url
        if target == url or urlsplit(target).netloc != urlsplit(url).netloc:
            continue
        # Blogs also call the next post "next", so an ordinary link must differ only in its number.
        if link.tag == "link" or _PAGE_NUMBER.sub("", target) == _PAGE_NUMBER.sub("", url):
            return target
    return None


def _says_next(link: Element) -> bool:
    if (rel := link.get("rel")) and "next" in rel.lower().split():
        return True
    label = link.get("aria-label") or link.text
    if not label and len(link):
        label = next((span.text for span in link.iterchildren("span")), None)
    return bool(label and _NEXT_LABEL.fullmatch(label.strip()))
