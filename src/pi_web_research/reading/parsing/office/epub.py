"""EPUB: chapters of XHTML, and a list that gives their order."""

import re
from dataclasses import replace
from datetime import date

from pi_web_research.reading.parsing.dates import parse_date
from pi_web_research.reading.parsing.extract import Extract
from pi_web_research.reading.parsing.html import read_fragment
from pi_web_research.reading.parsing.html.tree import Element
from pi_web_research.reading.parsing.office.markup import value_of
from pi_web_research.reading.parsing.office.package import Package, encrypted, part_name
from pi_web_research.text.decoding import decode
from pi_web_research.types.blocks import Block, Place

_STYLE_SHEET = re.compile(r"""<link\b[^<>]*?href=["']([^"'<>]+\.css)["'][^<>]*>""")
_SHIFTED_UP = re.compile(r"(?<![\w-])top: *-0?\.[2-9]\d*em")  # LibreOffice's superscript.
_ENCRYPTION = "META-INF/encryption.xml"
# XML may write any empty element as `<script/>`, which HTML takes to be left open.
_EMPTY_ELEMENT = re.compile(r"<(?!br\b)([\w:]++)([^<>]*?)/>")


def read_epub(package: Package, url: str) -> Extract:
    """The chapters in reading order. The table of contents is marginal."""
    index = value_of(package.xml("META-INF/container.xml"), ".//{*}rootfile", "full-path") or ""
    book = package.xml(index)
    items = {item.get("id"): item for item in book.iter("{*}item")}
    locked = _locked(package)
    blocks: list[Block] = []
    missing = 0
    for entry in book.iter("{*}itemref"):
        item = items.get(entry.get("idref"))
        name = part_name(index, value_of(item, attribute="href") or "")
        if name in locked:
            raise encrypted(url)
        if name not in package.parts:
            missing += 1
            continue
        is_contents = "nav" in (value_of(item, attribute="properties") or "").split()
        blocks += (
            replace(block, place=Place(), marginal=is_contents or block.marginal)
            for block in read_fragment(_html(package, name), "").blocks
        )
    return Extract(
        blocks=tuple(blocks),
        title=book.findtext(".//{*}title") or "",
        published=_published(book),
        notice=f"Chapters that are missing from the file: {missing}." if missing else None,
    )


def _published(book: Element) -> date | None:
    """The day of publication, or else of the last change."""
    dates = sorted(
        book.iter("{*}date"), key=lambda each: value_of(each, ".", "event") != "publication"
    )
    changes = book.findall(".//{*}meta[@property='dcterms:modified']")
    return next(filter(None, (parse_date(each.text or "") for each in dates + changes)), None)


def _html(package: Package, name: str) -> str:
    """The chapter with its style sheets in it, since they may hide, strike or raise its text."""

    def style(link: re.Match[str]) -> str:
        css = decode(package.parts.get(part_name(name, link[1]), b""))
        return f"<style>{_SHIFTED_UP.sub('vertical-align: super !important', css)}</style>"

    html = _STYLE_SHEET.sub(style, decode(package.parts[name], is_markup=True))
    return _EMPTY_ELEMENT.sub(r"<\1\2></\1>", html)


def _locked(package: Package) -> set[str]:
    """The encrypted parts. In a book with no copy protection, they are fonts."""
    if _ENCRYPTION not in package.parts:
        return set()
    references = package.xml(_ENCRYPTION).iter("{*}CipherReference")
    return {part_name("", reference.get("URI", "")) for reference in references}
