"""Office files and EPUB, which are ZIP archives of XML."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from pi_web_research.reading.parsing.dates import parse_date
from pi_web_research.reading.parsing.extract import Extract
from pi_web_research.reading.parsing.formats import OLE
from pi_web_research.reading.parsing.office.markup import name_of
from pi_web_research.reading.parsing.office.package import Package, broken, encrypted, unpack
from pi_web_research.types.blocks import Heading
from pi_web_research.types.errors import ReadError
from pi_web_research.types.page import Document

# The stream that each old format keeps its content in.
_OLD_FORMATS = {"WordDocument": "doc", "Workbook": "xls", "PowerPoint Document": "ppt"}
_OPEN_DOCUMENT = {"text": "docx", "spreadsheet": "xlsx", "presentation": "pptx"}
# python-docx, python-pptx and Excel's blank workbook leave their template's time in a new file.
_TEMPLATE_TIMES = ("2013-12-23T23:15:00", "2013-01-27T09:1", "2006-09-16T00:00:00")
_PLACEHOLDER_TITLE = re.compile(
    r"(?i)|word document|powerpoint presentation|untitled|unknown title"
)


def read_office(document: Document) -> Extract:
    """The content, or a `ReadError` that says what the file is or what is wrong with it."""
    with opened(document) as package:
        extract = _read(package, document.url)
    if _PLACEHOLDER_TITLE.fullmatch(extract.title.strip()):
        headings = (block for block in extract.blocks if isinstance(block, Heading))
        titles = (each.text.plain for each in headings if not each.place.sheet)
        return replace(extract, title=next(titles, ""))
    return extract


@contextmanager
def opened(document: Document) -> Iterator[Package]:
    """The file's parts. An error that a malformed part causes becomes a `ReadError`."""
    if document.body.startswith(OLE):
        raise _ole_error(document)
    package = unpack(document)
    try:
        yield package
    except (ReadError, MemoryError, ImportError):  # The last two are no fault of the file.
        raise
    except Exception as error:  # The libraries have no class of error for a malformed file.
        raise broken(document.url) from error


def _read(package: Package, url: str) -> Extract:
    # Each reader is imported when it is needed, since its library is slow to load.
    open_document = re.search(rb"opendocument\.(\w+)", package.parts.get("mimetype", b""))
    if open_document and (suffix := _OPEN_DOCUMENT.get(open_document[1].decode())):
        raise _unsupported(url, "an OpenDocument file", f"Save it as .{suffix} or PDF.")
    if "META-INF/container.xml" in package.parts:
        from pi_web_research.reading.parsing.office.epub import read_epub

        return read_epub(package, url)
    main = package.related("", "officeDocument")
    if not main:
        if "[Content_Types].xml" in package.parts:
            raise broken(url)
        raise _unsupported(url, "a ZIP archive", "Unpack it, and read the files in it.")
    if main[0].endswith(".bin"):
        raise _unsupported(url, "a binary Excel file (.xlsb)", "Save it as .xlsx.")
    kind = name_of(package.xml(main[0]))
    if kind == "workbook":
        from pi_web_research.reading.parsing.office.xlsx import read_xlsx as read
    elif kind == "presentation":
        from pi_web_research.reading.parsing.office.pptx import read_pptx as read
    else:
        from pi_web_research.reading.parsing.office.docx import read_docx as read
    return _with_properties(read(package, main[0]), package)


def _with_properties(extract: Extract, package: Package) -> Extract:
    """The extract with the file's title, its status, and the day on which it was last saved."""
    names = [name for name in package.related("", "core-properties") if name in package.parts]
    if not names:
        return extract
    core = package.xml(names[0])
    times = (each.text or "" for each in core.iterchildren("{*}modified", "{*}created"))
    days = (parse_date(time) for time in times if not time.startswith(_TEMPLATE_TIMES))
    return replace(
        extract,
        title=core.findtext("{*}title") or "",
        published=max(filter(None, days), default=None),
        labels=(*extract.labels, core.findtext("{*}contentStatus") or ""),
    )


def _ole_error(document: Document) -> ReadError:
    def has_stream(name: str) -> bool:
        return f"{name}\0".encode("utf-16-le") in document.body

    if has_stream("EncryptedPackage"):
        return encrypted(document.url)
    if suffix := next((each for name, each in _OLD_FORMATS.items() if has_stream(name)), None):
        what = f"an old binary Office file (.{suffix})"
        return _unsupported(document.url, what, f"Save it as .{suffix}x or PDF.")
    fix = "Save it as .docx, .xlsx, .pptx or PDF, with no password."
    return _unsupported(document.url, "an old binary or encrypted Office file", fix)


def _unsupported(url: str, what: str, fix: str) -> ReadError:
    return ReadError(f"{url} is {what}, which is not read. {fix}", "unsupported")
