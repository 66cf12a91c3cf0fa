"""From a document's bytes to a page."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Literal
from urllib.parse import unquote, urlsplit

from pi_web_research.reading.parsing import formats
from pi_web_research.reading.parsing.extract import Extract, page_of
from pi_web_research.reading.parsing.grid import read_csv
from pi_web_research.reading.parsing.plain import read_code, read_text
from pi_web_research.text.cleaning import one_line, without_controls
from pi_web_research.text.decoding import decode, is_text
from pi_web_research.text.tables import TableError, is_table
from pi_web_research.types.blocks import plain_text
from pi_web_research.types.errors import ReadError
from pi_web_research.types.page import Document, Page
from pi_web_research.types.urls import DOCS_SCHEME

TextFormat = Literal["html", "markdown", "json", "xml", "table", "code", "text"]

_LONGEST_WALL = 20_000  # Characters, with the targets of its links.
_HEAD = 1024
_SIGNATURES = (
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP", "an image"),
    (rb"\{\\rtf", "an RTF file"),
    (rb"\x1f\x8b|\xfd7zXZ|7z\xbc\xaf|\x28\xb5\x2f\xfd", "a compressed archive"),
    (rb"ID3[\x02-\x04]|OggS\x00|\x00...ftyp|\x1aE\xdf\xa3", "audio or video"),
)

_SUFFIXES: dict[TextFormat, frozenset[str]] = {
    "html": formats.HTML_SUFFIXES,
    "markdown": formats.MARKDOWN_SUFFIXES,
    "json": formats.JSON_SUFFIXES | formats.NOTEBOOK_SUFFIXES,
    "table": formats.TABLE_SUFFIXES,
    "xml": formats.XML_SUFFIXES,
    "code": formats.SOURCE_SUFFIXES | formats.CONFIG_SUFFIXES,
    "text": formats.PLAIN_SUFFIXES,
}
_STARTS_AS_HTML = re.compile(
    r"(?:<\?xml[^<>]*+>|<!--.*?-->|\s++)*+<(?:!doctype html|html|head|body|title|meta|script|style"
    r"|frameset|h[1-6]|p|div|table|main|article|section|[uod]l|pre|a|br?)[\s>]",
    re.IGNORECASE | re.DOTALL,
)


def parse(document: Document) -> Page:
    """The page in the document. Raises `ReadError` when there is none worth citing."""
    if not formats.is_binary_document(document.body):
        return _parse_text(document)
    return page_of(document.url, read_binary(document))


def read_binary(document: Document) -> Extract:
    """The content of a PDF, an Office file or an EPUB."""
    # Each format's libraries are imported when it is met, so that a worker starts quickly.
    if formats.is_pdf(document.body):
        from pi_web_research.reading.parsing.pdf import read_pdf

        extract = read_pdf(document)
    else:
        from pi_web_research.reading.parsing.office import read_office

        extract = read_office(document)
    # Copying a file changes its time, so the date that it records comes first.
    return replace(extract, published=extract.published or document.modified)


def decoded(document: Document) -> tuple[TextFormat, str]:
    """The format and the text of any other document. Raises `ReadError` if it is not text."""
    url, media, suffix = document.url, _media_of(document), _suffix_of(document)
    kind = _kind(media, suffix, _start_of(document, media))
    if kind != "html" and (media == "application/pdf" or (not media and suffix == ".pdf")):
        raise ReadError(f"{url} is a broken or incomplete PDF. Try another copy.")
    if kind != "html" and not media and suffix in formats.BINARY_SUFFIXES:
        raise ReadError(f"{url} is a broken or incomplete {suffix} file. Try another copy.")
    is_markup = kind in ("html", "xml")
    source = decode(document.body, document.content_type, url=url, is_markup=is_markup)
    return kind, without_controls(source.replace("\f", " ")).rstrip()  # A form feed starts no line.


def _media_of(document: Document) -> str:
    return document.content_type.partition(";")[0].strip().lower()


def _suffix_of(document: Document) -> str:
    return PurePosixPath(unquote(urlsplit(document.url).path)).suffix.lower()


def _parse_text(document: Document) -> Page:
    url, media = document.url, _media_of(document)
    kind, source = decoded(document)
    extract = _read(kind, source, document, _suffix_of(document)) if source else Extract()
    page = page_of(url, replace(extract, published=extract.published or document.modified))
    if kind == "markdown" and media.endswith("markdown") and not url.startswith(DOCS_SCHEME):
        _refuse_wall(page)
    return page


def _refuse_wall(page: Page) -> None:
    """Sites and hosted readers turn walls into Markdown as readily as they do articles."""
    if len(page.text) > _LONGEST_WALL:
        return
    from pi_web_research.reading.parsing.html.walls import find_wall_in_text

    if wall := find_wall_in_text(page.url, page.title, one_line(plain_text(page.blocks))):
        raise wall


def _start_of(document: Document, media: str) -> str:
    """Enough of the text to tell its format. Raises `ReadError` if the file is not text."""
    what = next((w for sign, w in _SIGNATURES if re.match(sign, document.body, re.DOTALL)), None)
    if what is None and not media.startswith(("image/", "audio/", "video/", "font/")):
        text = decode(document.body[: 8 * _HEAD], document.content_type)
        if is_text(text):
            return without_controls(text).lstrip()
    what = what or (f"a binary file ({one_line(media, 100)})" if media else "a binary file")
    raise ReadError(
        f"{document.url} is {what}. "
        "Only web pages, text, PDF, .docx, .xlsx, .pptx and EPUB are read.",
        "unsupported",
    )


def _kind(media: str, suffix: str, start: str) -> TextFormat:
    """By the media type when it is specific, then the suffix, then the content."""
    named = next((kind for kind, known in _SUFFIXES.items() if suffix in known), None)
    if media in ("text/html", "application/xhtml+xml"):
        return "xml" if re.match(r"(?:<\?xml[^<>]*>\s*)?<(?:rss|feed)[\s>]", start) else "html"
    if media.endswith("markdown"):
        # Some servers echo the first type that was asked for, whatever they send.
        return "html" if re.match(r"(?i)<!doctype html|<html[\s>]", start) else "markdown"
    if media.endswith("json"):
        return "json"
    if media.endswith("xml"):
        return "html" if re.search(r"<html[\s>]", start[:_HEAD]) else "xml"
    if media in ("text/csv", "text/tab-separated-values"):
        return "table"
    if media == "text/plain" and named == "html":
        return "code"  # A raw file of a repository, which is wanted for its source.
    return named or _sniffed(start)


def _sniffed(start: str) -> TextFormat:
    if _STARTS_AS_HTML.match(start):
        return "html"
    if re.match(r"<(?:\?xml|rss|feed)[\s>]", start):
        return "xml"
    if re.match(r'\{\s*"|\[\s*[{"]', start):
        return "json"
    return "table" if is_table(start) else "text"


def _read(kind: TextFormat, source: str, document: Document, suffix: str) -> Extract:
    url = document.url
    if kind == "html":
        from pi_web_research.reading.parsing.html import read_html

        return read_html(source, url, is_rendered=document.rendered)
    if kind == "markdown":
        from pi_web_research.reading.parsing.markdown_source import read_markdown

        return read_markdown(source, url)
    if kind == "code":
        return read_code(source, suffix[1:])
    if kind == "table":
        with suppress(TableError):  # As text, it still loses nothing.
            return read_csv(source)
    if kind in ("text", "table"):
        return read_text(source, url)
    if kind == "json":
        return _read_json(source, url, is_named_notebook=suffix in formats.NOTEBOOK_SUFFIXES)
    from pi_web_research.reading.parsing import structured

    if structured.is_feed(source):
        return structured.read_feed(source, url)
    return structured.read_xml(source)


def _read_json(source: str, url: str, *, is_named_notebook: bool) -> Extract:
    from pi_web_research.reading.parsing.notebook import read_notebook
    from pi_web_research.reading.parsing.structured import read_json

    if '"nbformat"' in source and (notebook := read_notebook(source, url)):
        return notebook
    if is_named_notebook:
        raise ReadError(f"{url} is a broken notebook, or one from before 2015. Try another copy.")
    return read_json(source)
