"""The parts of a zipped document, and the links between them."""

import io
import posixpath
import re
import zipfile
import zlib
from dataclasses import dataclass, field
from urllib.parse import unquote

from lxml import etree

from pi_web_research.reading.parsing.html.tree import Element
from pi_web_research.types.errors import ReadError
from pi_web_research.types.page import MAX_PDF_BYTES, MB, Document

# Parts that hold no text are never unpacked, and so do not count toward the size limit.
_MEDIA = re.compile(
    r"(?i)\.(?:png|jpe?g|gif|bmp|tiff?|webp|wdp|[ew]mf|mp[34]|m4[av]|wav|wmv|mov|[ot]tf|woff2?"
    r"|odttf|fntdata|bin)$"
)
_IS_ENCRYPTED = 0x1  # Among a ZIP entry's flags.


@dataclass
class Package:
    """A document's parts by name. Changes to the trees that `xml` gives are kept by `zipped`."""

    url: str
    parts: dict[str, bytes]
    _trees: dict[str, Element] = field(default_factory=dict)

    def xml(self, name: str) -> Element:
        if name not in self._trees:
            parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
            self._trees[name] = etree.fromstring(self.parts[name], parser)
        return self._trees[name]

    def related(self, name: str, kind: str) -> list[str]:
        """The parts of a kind, such as `notesSlide`, that a part refers to. The root is ``""``."""
        links = (link for link in self._links(name) if link.get("Type", "").endswith(f"/{kind}"))
        return [part_name(name, link.get("Target", "")) for link in links]

    def target(self, name: str, element: Element, attribute: str = "id") -> str:
        """The part, or the outside address, that an element of a part refers to."""
        wanted = (v for key, v in element.items() if key.endswith(f"relationships}}{attribute}"))
        identifier = next(wanted, None)
        for link in self._links(name):
            if link.get("Id") == identifier:
                target = link.get("Target", "")
                return target if link.get("TargetMode") == "External" else part_name(name, target)
        return ""

    def zipped(self) -> io.BytesIO:
        """The package as a file for a library to read."""
        file = io.BytesIO()
        with zipfile.ZipFile(file, "w") as archive:
            for name, content in self.parts.items():
                is_parsed = name in self._trees
                archive.writestr(name, etree.tostring(self._trees[name]) if is_parsed else content)
        return file

    def _links(self, name: str) -> list[Element]:
        folder, file = posixpath.split(name)
        links = posixpath.join(folder, "_rels", f"{file}.rels")
        return list(self.xml(links)) if links in self.parts else []


def unpack(document: Document) -> Package:
    """The parts, if together they are within the size limit. Those of media are left empty."""
    try:
        with zipfile.ZipFile(io.BytesIO(document.body)) as archive:
            entries = [entry for entry in archive.infolist() if not _MEDIA.search(entry.filename)]
            if any(entry.flag_bits & _IS_ENCRYPTED for entry in entries):
                raise encrypted(document.url)
            if sum(entry.file_size for entry in entries) > MAX_PDF_BYTES:
                raise ReadError(
                    f"{document.url} is too large: the limit is {MAX_PDF_BYTES // MB} MB after "
                    "unpacking, not counting images. Look for a version in smaller parts.",
                    "too_large",
                )
            parts = dict.fromkeys(archive.namelist(), b"")
            for entry in entries:
                with archive.open(entry) as part:  # A ZIP bomb holds more than it declares.
                    parts[entry.filename] = part.read(entry.file_size)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OSError):
        raise broken(document.url) from None
    named = {name.replace("\\", "/"): content for name, content in parts.items()}
    return Package(document.url, named)


def part_name(source: str, target: str) -> str:
    """The part that a reference in the part `source` leads to."""
    path = posixpath.join("/", posixpath.dirname(source), unquote(target))
    return posixpath.normpath(path).lstrip("/")


def broken(url: str) -> ReadError:
    return ReadError(
        f"{url} is a broken or incomplete Office file, EPUB or ZIP archive. Try another copy."
    )


def encrypted(url: str) -> ReadError:
    return ReadError(f"{url} is encrypted. Use a copy with no password or copy protection.")
