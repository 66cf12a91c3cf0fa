"""JSON, XML and feeds."""

import json
import re
from dataclasses import replace
from html import escape, unescape

from bs4 import BeautifulSoup, Tag

from pi_web_research.reading.parsing.dates import parse_date
from pi_web_research.reading.parsing.extract import Extract
from pi_web_research.reading.parsing.html import read_fragment
from pi_web_research.types.blocks import Code

_FEED = re.compile(r"<(?:rss|feed|rdf:RDF)[\s>]")
_PROLOG = re.compile(
    r"(?:\s++|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^<>]*+>)*+", re.DOTALL | re.IGNORECASE
)
_FEED_TOKEN = re.compile(
    r"(?P<kept><!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z))"
    r"|(?P<bracket></?)(?:[\w.-]++:)?(?P<name>\w[\w.-]*+)"
    r"|&(?!(?:amp|lt|gt|quot|apos|#\w++);)",
    re.DOTALL,
)
_LONG_LINE = 500  # Longer than any line that a person laid out.
# A record's own title, which may say "RETRACTED". One inside a list belongs to something else.
_JSON_TITLE = re.compile(r'\A\s*\{[^\[]{0,5000}?"title"\s*:[\s\[]*"([^"]*)"')
_ARTICLE_TITLE = re.compile(r"<article-title>([^<]*)")
_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|,')


def root_onward(markup: str) -> str:
    """The markup from its first element on, without the declaration and comments before it."""
    prolog = _PROLOG.match(markup)
    return markup[prolog.end() if prolog else 0 :]


def is_feed(markup: str) -> bool:
    """Whether the markup is RSS or Atom."""
    return bool(_FEED.match(root_onward(markup)))


def read_json(source: str) -> Extract:
    """The text as code. It is not parsed and written again, which would round its numbers."""
    minified = any(len(line) > _LONG_LINE for line in source.split("\n"))

    def legible(token: re.Match[str]) -> str:
        if not token[0].startswith('"'):
            return token[0] + "\n" * minified
        try:
            return json.dumps(json.loads(token[0]), ensure_ascii=False)
        except ValueError:
            return token[0]

    code = Code(_JSON_TOKEN.sub(legible, source).strip(), "json")
    return Extract(blocks=(code,), labels=tuple(_JSON_TITLE.findall(source)))


def read_xml(source: str) -> Extract:
    """The text as code, since its tags carry the meaning. No entity is ever expanded."""
    lines = (
        re.sub(r"(</[\w:.-]++>|/>)(?=<)", "\\1\n", line) if len(line) > _LONG_LINE else line
        for line in source.strip().split("\n")
    )
    titles = _ARTICLE_TITLE.findall(source)[:1]  # The later ones are in its references.
    return Extract(blocks=(Code("\n".join(lines), "xml"),), labels=tuple(titles))


def read_feed(source: str, url: str) -> Extract:
    """Each entry under its own heading. Feeds are often malformed, so the parser is lenient."""
    # Each entry is parsed alone, so that an unclosed tag in one does not swallow the later ones.
    parts = _FEED_TOKEN.sub(_mended, root_onward(source)).split("\0")
    soups = (BeautifulSoup(part, "xml") for part in parts)
    head = next(soups).find(["channel", "feed"])
    entries = "".join(_entry(entry) for soup in soups if (entry := soup.find(True)))
    if not entries or head is None:
        return read_xml(source)
    return replace(
        read_fragment(entries, url),
        title=_field(head, "title"),
        published=parse_date(_field(head, "pubDate", "updated", "lastBuildDate", "date")),
    )


def _mended(token: re.Match[str]) -> str:
    """Escape a stray `&`, drop a tag's namespace prefix, and mark an entry's start with a NUL."""
    if not token["name"]:
        return token["kept"] or "&amp;"
    tag = token["bracket"] + token["name"]
    return f"\0{tag}" if tag in ("<item", "<entry") else tag


def _entry(entry: Tag) -> str:
    links = entry.find_all("link", recursive=False)
    pages = (link for link in links if link.get("rel", "alternate") == "alternate")
    href = next((str(link.get("href") or link.get_text()) for link in pages), "")
    day = parse_date(_field(entry, "pubDate", "published", "updated", "date"))
    title = escape(unescape(_field(entry, "title")))
    body = _field(entry, "encoded", "content", "description", "summary", markup=True)
    return f'<h2><a href="{escape(href)}">{title}</a></h2><p>{day or ""}</p><div>{body}</div>'


def _field(parent: Tag, *names: str, markup: bool = False) -> str:
    """The first of the named children that has any text."""
    for name in names:
        child = parent.find(name, recursive=False)
        if child is None or not (text := child.get_text().strip()):
            continue
        if markup and child.find(True):
            return child.decode_contents()
        is_plain = child.get("type", "text" if parent.name == "entry" else "html") == "text"
        return escape(text) if markup and is_plain else text
    return ""
