"""What a page says of itself: its title, its date, its kind and the base of its links."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from html import escape, unescape
from typing import Literal

from pi_web_research.reading.parsing.dates import parse_date
from pi_web_research.reading.parsing.hrefs import resolve
from pi_web_research.reading.parsing.html.tree import Element, text_of

Kind = Literal["article", "product", "other"]

_DATE_FIELDS = [
    "article:published_time",
    "datepublished",
    "citation_publication_date",
    "citation_date",
    "dc.date.issued",
    "dcterms.issued",
    "og:published_time",
    "pubdate",
    "publishdate",
    "publish-date",
    "publish_date",
    "publication_date",
    "dc.date",
    "dcterms.created",
    "date",
]
# Structured data is so often invalid JSON that its fields are picked out by pattern.
_LINKED_DATE = re.compile(r'"datePublished"\s*:\s*"([^"]{1,60})"')
_LINKED_TYPE = re.compile(r'"@type"\s*+:[\s\[]*+"(\w+)"')
_LINKED_TEXT = r'"{}"\s*+:\s*+("(?:[^"\\]++|\\.)*+")'
_PAID = re.compile(r'"isAccessibleForFree"\s*+:\s*+"?false', re.IGNORECASE)
_LONGEST_ARTICLE = 50_000  # Characters. Nobody sees structured data, so it may not be endless.
_ARTICLE_TYPE = re.compile(r"\w*NewsArticle|Article|BlogPosting")
_DISCUSSION_TYPES = frozenset({"DiscussionForumPosting", "QAPage"})
_DATED_PATH = re.compile(r"/(\d{4}/\d\d/\d\d)/")
_DATED_ELEMENTS = (
    "//@itemprop[. = 'datePublished']/.. | //time[@pubdate or contains(@class, 'publish')]"
    " | (//article)[1]//time[not(contains(@class, 'update') or contains(@class, 'modif'))]"
)
_SEPARATOR = re.compile(r" [|·•»–—:-]+ ")


@dataclass(frozen=True)
class Metadata:
    title: str
    published: date | None
    base: str
    kind: Kind
    structured_data: str
    """The source of the page's JSON-LD."""


def read_metadata(root: Element, url: str) -> Metadata:
    """Call this before scripts are removed, since structured data is in them."""
    fields: dict[str, str] = {}
    for meta in root.iter("meta"):
        name = meta.get("property") or meta.get("name") or meta.get("itemprop") or ""
        fields.setdefault(name.lower(), meta.get("content", ""))
    scripts = (s for s in root.iter("script") if "ld+json" in s.get("type", ""))
    linked = "".join(script.text or "" for script in scripts)
    bases = (resolve(url, base.get("href", "")) for base in root.iter("base"))
    return Metadata(
        title=_title(root, fields),
        published=_published(root, fields, linked, url),
        base=next((base for base in bases if base and base.startswith("http")), url),
        kind=_kind(fields.get("og:type", ""), set(_LINKED_TYPE.findall(linked))),
        structured_data=linked,
    )


def _kind(open_graph: str, types: set[str]) -> Kind:
    if not types.isdisjoint(_DISCUSSION_TYPES):
        return "other"
    if open_graph == "article" or any(map(_ARTICLE_TYPE.fullmatch, types)):
        return "article"
    return "product" if "product" in open_graph or "Product" in types else "other"


def embedded_article(metadata: Metadata) -> str:
    """The article in the page's structured data, as HTML. One that is for subscribers is left."""
    data = metadata.structured_data
    body = _linked_text(data, "articleBody") or _linked_text(data, "text")
    if not body.strip() or _PAID.search(data):
        return ""
    rest = "<p>(The rest of the article is left out.)" if len(body) > _LONGEST_ARTICLE else ""
    body = body[:_LONGEST_ARTICLE]
    if not re.search(r"</(?:p|div|a|li|h\d)>|<br|<p>", body):
        body = "".join(f"<p>{escape(unescape(line))}" for line in body.splitlines())
    headline = unescape(_linked_text(data, "headline"))[:300]
    return f"<h1>{escape(headline)}</h1>{body}{rest}"


def _linked_text(data: str, field: str) -> str:
    """The longest value of the field."""
    values = [""]
    for literal in re.findall(_LINKED_TEXT.format(field), data):
        with suppress(ValueError):
            # A lone surrogate can be spelled in JSON, but not encoded.
            values.append(json.loads(literal, strict=False).encode(errors="replace").decode())
    return max(values, key=len)


def _title(root: Element, fields: dict[str, str]) -> str:
    """The title, less the site's name when the page says what that is."""
    titles = (
        text_of(title) for title in root.iter("title") if not list(title.iterancestors("svg"))
    )
    title = next(titles, "") or fields.get("og:title", "")
    site = fields.get("og:site_name", "").strip()
    last = next(reversed(list(_SEPARATOR.finditer(title))), None)
    return title[: last.start()] if last and title[last.end() :] == site else title


def _published(root: Element, fields: dict[str, str], linked: str, url: str) -> date | None:
    stated = [fields.get(_DATE_FIELDS[0], ""), *_LINKED_DATE.findall(linked)[:1]]
    stated += [fields.get(name, "") for name in _DATE_FIELDS[1:]]
    if day := next(filter(None, map(parse_date, filter(None, stated))), None):
        return day
    shown = [
        e.get("datetime") or e.get("content") or text_of(e) for e in root.xpath(_DATED_ELEMENTS)[:1]
    ]
    return next(filter(None, map(parse_date, shown + _DATED_PATH.findall(url))), None)
