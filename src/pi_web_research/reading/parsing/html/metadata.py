"""What a page says of itself: its title, its date, its kind and the base of its links."""

import re
from dataclasses import dataclass
from datetime import date

from pi_web_research.reading.parsing.dates import parse_date
from pi_web_research.reading.parsing.hrefs import resolve
from pi_web_research.reading.parsing.html.tree import Element, text_of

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
    is_article: bool


def read_metadata(root: Element, url: str) -> Metadata:
    """Call this before scripts are removed, since structured data is in them."""
    fields: dict[str, str] = {}
    for meta in root.iter("meta"):
        name = meta.get("property") or meta.get("name") or meta.get("itemprop") or ""
        fields.setdefault(name.lower(), meta.get("content", ""))
    scripts = (s for s in root.iter("script") if "ld+json" in s.get("type", ""))
    linked = "".join(script.text or "" for script in scripts)
    types = set(_LINKED_TYPE.findall(linked))
    is_article = fields.get("og:type") == "article" or any(map(_ARTICLE_TYPE.fullmatch, types))
    bases = (resolve(url, base.get("href", "")) for base in root.iter("base"))
    return Metadata(
        title=_title(root, fields),
        published=_published(root, fields, linked, url),
        base=next((base for base in bases if base and base.startswith("http")), url),
        is_article=is_article and types.isdisjoint(_DISCUSSION_TYPES),
    )


def _title(root: Element, fields: dict[str, str]) -> str:
    """The title, less the site's name when the page says what that is."""
    titles = (text_of(title) for title in root.xpath("//title[not(ancestor::svg)]"))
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
