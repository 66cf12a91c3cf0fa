"""A page's metadata: its title, its date, its kind and the base of its links."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cache
from html import escape, unescape
from itertools import takewhile
from typing import Any, Literal

from pi_web_research.reading.parsing.dates import parse_date
from pi_web_research.reading.parsing.hrefs import resolve
from pi_web_research.reading.parsing.html.tree import (
    BLOCKS,
    Element,
    names_of,
    paragraph_text,
    text_of,
    vocabulary,
)

PageKind = Literal["article", "product", "other"]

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
# JSON-LD is so often invalid that fields are also picked out by pattern.
_LINKED_DATE = re.compile(r'"datePublished"\s*:\s*"([^"]{1,60})"')
_LINKED_TYPE = re.compile(r'"@type"\s*+:[\s\[]*+"(\w+)"')
_LINKED_TEXT = r'"{}"\s*+:\s*+("(?:[^"\\]++|\\.)*+")'
_PAID = re.compile(r'"isAccessibleForFree"\s*+:\s*+"?false', re.IGNORECASE)
_LONGEST_ARTICLE = 50_000  # Characters. Nobody sees structured data, so it may not be endless.
_ARTICLE_TYPE = re.compile(r"\w*NewsArticle|Article|BlogPosting")
_DISCUSSION_TYPES = frozenset({"DiscussionForumPosting", "QAPage"})
_DATED_PATH = re.compile(r"/(\d{4}/\d\d/\d\d)/")
_DATE_ELEMENTS = "//@itemprop[. = 'datePublished']/.. | //time"
# What has a date of its own, which is not the page's.
_OTHER_NAMES = vocabulary(
    """comment comments disqus reply review reviews related recommended latest recent popular
    trending more teaser sidebar event events"""
)
_OTHER_TYPES = re.compile(r"Comment|\bReview|Answer|ItemList|Event|VideoObject|ImageObject")
_PUBLISHED = re.compile(r"publish|pubdate|datecreated|posted|byline", re.IGNORECASE)
_UPDATED = re.compile(r"update|modif|edited", re.IGNORECASE)
_LONGEST_BYLINE = 150  # Characters.
_HEADLINE_WORDS = 4  # A shorter link is more likely the author or the section.
_MOST_DATES = 50  # The page's own date is among the first, and checking each one is slow.
_LABEL_FIELDS = ("og:title", "citation_title", "dc.title", "citation_article_type", "dc.type")
# "RETRACTED" may be a picture. One in a list, a link or a cell marks another work, not the page.
_STAMP_LABELS = "//img/@alt[string-length() < 20][not(ancestor::li|ancestor::a|ancestor::td)]"
_SEPARATOR = re.compile(r" [|·•»–—:-]+ ")


@dataclass(frozen=True)
class Metadata:
    title: str
    published: date | None
    labels: tuple[str, ...]
    """Its other titles, its status and its stamps, which may say that it is retracted."""
    base: str
    kind: PageKind
    structured_data: str
    """The source of the page's JSON-LD."""


def read_metadata(root: Element, url: str) -> Metadata:
    """Call this before scripts are removed, since structured data is in them."""
    fields: dict[str, str] = {}
    for meta in root.iter("meta"):
        is_own = next(meta.iterancestors()).tag == "head"
        name = meta.get("property") or meta.get("name") or (is_own and meta.get("itemprop")) or ""
        fields.setdefault(name.lower(), meta.get("content", ""))
    scripts = (s for s in root.iter("script") if "ld+json" in s.get("type", ""))
    sources = [script.text or "" for script in scripts]
    linked = "".join(sources)
    works = [work for source in sources for work in _works_in(source)]
    labels = [value for name, value in fields.items() if name in _LABEL_FIELDS or "status" in name]
    labels += (name.rpartition("_")[2] for name, value in fields.items() if value == "true")
    labels += (str(work.get("creativeWorkStatus", "")) for work in works)
    labels += root.xpath(_STAMP_LABELS)
    bases = (resolve(url, base.get("href", "")) for base in root.iter("base"))
    return Metadata(
        title=_title(root, fields),
        published=_published(root, fields, works, url),
        labels=tuple(labels),
        base=next((base for base in bases if base and base.startswith("http")), url),
        kind=_kind(fields.get("og:type", ""), set(_LINKED_TYPE.findall(linked))),
        structured_data=linked,
    )


def _kind(open_graph: str, types: set[str]) -> PageKind:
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


def _works_in(json_ld: str) -> list[dict[str, Any]]:
    """The JSON-LD objects that describe the page, and not its comments or what it links to."""
    try:
        found = [json.loads(json_ld, strict=False)]
    except (ValueError, RecursionError):
        dates = _LINKED_DATE.findall(json_ld)
        return [{"datePublished": dates[0]}] if dates and not _OTHER_TYPES.search(json_ld) else []
    for value in found:  # The list grows as the loop goes through it.
        if isinstance(value, list):
            found += value
        elif isinstance(value, dict):
            found += value.get("@graph"), value.get("mainEntity")
    works = (value for value in found if isinstance(value, dict))
    return [work for work in works if not _OTHER_TYPES.search(str(work.get("@type")))]


def _published(
    root: Element, fields: dict[str, str], works: list[dict[str, Any]], url: str
) -> date | None:
    """The date in the metadata, or else in the byline, or else in the address."""
    linked = [str(work["datePublished"]) for work in works if "datePublished" in work]
    stated = [fields.get(_DATE_FIELDS[0], ""), *linked[:1]]
    stated += [fields.get(name, "") for name in _DATE_FIELDS[1:]]
    if day := next(filter(None, map(parse_date, filter(None, stated))), None):
        return day
    shown = next(_own_dates(root), "")
    return next(filter(None, map(parse_date, [shown, *_DATED_PATH.findall(url)])), None)


def _own_dates(root: Element) -> Iterator[str]:
    """The dates on the page that are marked as its own, or that stand in its article's byline."""
    headline = next(root.iter("h1"), None)
    around_headline = set() if headline is None else set(headline.iterancestors())
    articles = list(root.iter("article"))

    @cache
    def is_main(article: Element) -> bool:
        is_whole_page = article in around_headline or len(articles) == 1
        return is_whole_page or 2 * paragraph_text(article) >= paragraph_text(root)

    for element in root.xpath(_DATE_ELEMENTS)[:_MOST_DATES]:
        around = list(takewhile(lambda e: e not in around_headline, element.iterancestors()))
        article = next(element.iterancestors("article"), None)
        if any(map(_has_own_date, around)) or not (article is None or is_main(article)):
            continue
        if around_headline and any(map(_is_teaser, around[:2])):
            continue
        if article is None and around_headline:  # The box that holds the headline may serve.
            box = next(e for e in element.iterancestors() if e in around_headline)
            article = box if len(text_of(box)) <= 2 * _LONGEST_BYLINE else None
        marks = " ".join([*element.attrib, element.get("class", ""), element.get("itemprop", "")])
        if _PUBLISHED.search(marks) or (
            article is not None and not _UPDATED.search(marks) and _is_in_byline(element, article)
        ):
            yield element.get("datetime") or element.get("content") or text_of(element)


def _has_own_date(element: Element) -> bool:
    if element.tag in ("html", "body"):
        return False
    names = names_of(element)
    is_aside = element.tag in ("aside", "nav", "figure") and "meta" not in names
    return bool(
        is_aside or _OTHER_NAMES & names or _OTHER_TYPES.search(element.get("itemtype", ""))
    )


def _is_teaser(box: Element) -> bool:
    """Whether the box is little but another page's headline and date."""
    words = (sum(map(str.isalpha, text_of(link).split())) for link in box.iter("a"))
    return len(text_of(box)) <= 2 * _LONGEST_BYLINE and max(words, default=0) >= _HEADLINE_WORDS


def _is_in_byline(time: Element, article: Element) -> bool:
    """Whether the date is on a line above the text, and not one that the text mentions."""
    line = next((e for e in time.iterancestors() if e.tag in BLOCKS), article)
    text = text_of(line)
    before = text.partition(text_of(time) or text or " ")[0]
    if _PUBLISHED.search(before[-30:]) and len(before) <= 30:
        return True
    has_other_label = before.strip().endswith(":") and "date" not in before.lower()  # "Deadline:"
    if has_other_label or _UPDATED.search(before[-30:]) or line.tag in ("td", "dt", "blockquote"):
        return False
    is_sentence = line.tag in ("p", "li") and (len(text) > _LONGEST_BYLINE or text.endswith("."))
    above = takewhile(lambda e: e is not time, article.iter("p", "h2", "time"))
    is_below_text = any(text_of(e).endswith(".") for e in above if e is not line)
    is_in_head_or_foot = next(time.iterancestors("header", "footer"), None) is not None
    return not is_sentence and (is_in_head_or_foot or not is_below_text)
